//! Calls of tools and pages of queries, and how a call fails.

pub use lsc_vm::CallError;
use lsc_vm::CompareOp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Json;

/// One call of a tool. Its arguments have passed the tool's schema, and a write has passed every gate.
#[derive(Clone, Copy, Debug)]
pub struct ToolCall<'a>(pub(crate) &'a lsc_vm::ToolCall);

/// A write that is about to be sent, or that a dry run will list.
#[derive(Clone, Copy, Debug)]
pub struct Preparation<'a>(pub(crate) &'a lsc_vm::Preparation);

/// What a tool returned.
#[derive(Clone, Debug)]
pub struct ToolReply(pub(crate) lsc_vm::ToolReply);

/// A request for one page of a `query`.
#[derive(Clone, Copy, Debug)]
pub struct PageRequest<'a>(pub(crate) &'a lsc_vm::PageRequest);

/// A condition on the rows of a query.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// Letters, digits, underscores and dots.
    pub field: String,
    /// How the field must compare with the value.
    pub comparison: Comparison,
    /// `null`, a bool, a number or a text; for `In`, a list of them. It may be any text, so never paste it into a query.
    pub value: Json,
}

/// The comparisons of a [`Filter`]. A host must apply every one, so a new one would be a breaking change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// `in`
    In,
    /// `not in`
    NotIn,
}

/// Some of the rows of a query.
#[derive(Clone, Debug)]
pub struct Page(pub(crate) lsc_vm::Page);

impl<'a> ToolCall<'a> {
    /// As the catalog names it, however the script spells it.
    pub fn connector(self) -> &'a str {
        &self.0.connector
    }

    /// As the catalog names it, however the script spells it.
    pub fn tool(self) -> &'a str {
        &self.0.tool
    }

    /// Reads the arguments as a struct, or as [`Json`]. Arguments that do not fit refuse the call.
    pub fn arguments<T: DeserializeOwned>(self) -> Result<T, CallError> {
        self.arguments_json().read().map_err(|error| CallError::Refused(error.to_string()))
    }

    /// The arguments as an object.
    pub fn arguments_json(self) -> Json {
        Json::of(&self.0.arguments)
    }

    /// Whether it may change data.
    pub fn is_write(self) -> bool {
        self.0.write
    }

    /// A write's idempotency key: at most 50 letters, digits and dashes that no other write of any run has.
    pub fn key(self) -> Option<&'a str> {
        self.0.key.as_deref()
    }

    pub(crate) fn answered_by(self, host: &mut impl lsc_vm::Host) -> Result<ToolReply, CallError> {
        host.call_tool(self.0).map(ToolReply)
    }
}

impl<'a> Preparation<'a> {
    /// The write. In a dry run a gate may be closed to it.
    pub fn call(self) -> ToolCall<'a> {
        ToolCall(&self.0.call)
    }

    /// The run's `today()`, as `YYYY-MM-DD`. It does not move while the run waits.
    pub fn today(self) -> String {
        self.0.today.to_string()
    }

    /// The JSON Pointer of each amount of money in the arguments, with the code of its currency.
    pub fn currencies(self) -> impl Iterator<Item = (&'a str, String)> {
        self.0.currencies.iter().map(|(pointer, currency)| (pointer.as_str(), currency.to_string()))
    }

    #[cfg(feature = "config")]
    pub(crate) fn answered_by(self, host: &mut impl lsc_vm::Host) -> Result<(), CallError> {
        host.prepare_write(self.0)
    }
}

impl ToolReply {
    /// Any value, or [`Json`]. One that cannot be written interrupts the call, since a write has been made by then.
    pub fn new(value: &(impl Serialize + ?Sized)) -> Result<Self, CallError> {
        reply(value).map(Self::from)
    }

    /// The script gets the JSON or the rows of the tables that the text holds, or else the text.
    pub fn text(text: impl Into<String>) -> Self {
        Self(lsc_vm::ToolReply::Text(text.into()))
    }

    /// For a write that was made, but whose reply cannot be given. The run goes on unless the script assigns the reply.
    pub fn withheld(cause: impl Into<String>) -> Self {
        Self(lsc_vm::ToolReply::Withheld(cause.into()))
    }
}

impl From<Json> for ToolReply {
    fn from(json: Json) -> Self {
        Self(lsc_vm::ToolReply::Data(json.0))
    }
}

impl<'a> PageRequest<'a> {
    /// As the catalog names it.
    pub fn connector(self) -> &'a str {
        &self.0.connector
    }

    /// What the rows are, such as `Invoice`.
    pub fn object(self) -> &'a str {
        &self.0.object
    }

    /// The fields to fetch, or `None` for all. Each is letters, digits, underscores and dots.
    pub fn select(self) -> Option<&'a [String]> {
        self.0.select.as_deref()
    }

    /// Every row must meet all of these. The run does not apply them again.
    pub fn filters(self) -> Vec<Filter> {
        let comparison = |op| match op {
            CompareOp::Equal | CompareOp::Is => Comparison::Equal,
            CompareOp::NotEqual | CompareOp::IsNot => Comparison::NotEqual,
            CompareOp::Less => Comparison::Less,
            CompareOp::LessOrEqual => Comparison::LessOrEqual,
            CompareOp::Greater => Comparison::Greater,
            CompareOp::GreaterOrEqual => Comparison::GreaterOrEqual,
            CompareOp::In => Comparison::In,
            CompareOp::NotIn => Comparison::NotIn,
        };
        let filter = |lsc_vm::Filter { field, op, value }: &lsc_vm::Filter| Filter {
            field: field.clone(),
            comparison: comparison(*op),
            value: Json(value.to_json()),
        };
        self.0.filters.iter().map(filter).collect()
    }

    /// How many more rows are of use. A page may have more.
    pub fn wanted(self) -> usize {
        self.0.wanted
    }

    /// What the last page gave to [`Page::with_next`]. `None` for the first.
    pub fn cursor(self) -> Option<&'a str> {
        self.0.cursor.as_deref()
    }

    pub(crate) fn answered_by(self, host: &mut impl lsc_vm::Host) -> Result<Page, CallError> {
        host.fetch_page(self.0).map(Page)
    }
}

impl Page {
    /// The last page, from a sequence of rows or a [`Json`] array.
    pub fn new(rows: &(impl Serialize + ?Sized)) -> Result<Self, CallError> {
        Ok(Self(lsc_vm::Page { rows: reply(rows)?.0, next: None, versions: <_>::default() }))
    }

    /// There are more rows, and the request for them will have this cursor.
    #[must_use]
    pub fn with_next(mut self, cursor: impl Into<String>) -> Self {
        self.0.next = Some(cursor.into());
        self
    }
}

fn reply(value: &(impl Serialize + ?Sized)) -> Result<Json, CallError> {
    Json::new(value).map_err(|error| CallError::Interrupted(format!("its reply cannot be read: {error}")))
}
