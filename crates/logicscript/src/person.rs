//! A question for a person, and the answer to it.

use jiff::Timestamp;
pub use lsc_vm::RequestKind;
use serde::{Deserialize, Serialize};

use crate::{Json, Plan, ValueError};

/// What a script asks of a person. It serializes as the `request` of `lsc run --json`.
///
/// Its texts may come from a model or another system, so show them as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Request {
    #[serde(flatten)]
    pub(crate) asked: lsc_vm::PersonRequest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) plan: Option<lsc_vm::Plan>,
}

/// A person's answer. In JSON it is written as `lsc answer` takes it, such as `{"confirm": true}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Answer(pub(crate) lsc_vm::Answer);

impl Request {
    /// What sort of answer it takes.
    pub fn kind(&self) -> RequestKind {
        self.asked.kind
    }

    /// The question.
    pub fn prompt(&self) -> &str {
        &self.asked.prompt
    }

    /// Who is to answer: `runner`, `admin` or a role. The library knows no users, so your program must see to that.
    pub fn by(&self) -> &str {
        &self.asked.by
    }

    /// Whether it is an approval whose texts may be edited. They may not where the script would not use the edits.
    pub fn takes_edits(&self) -> bool {
        self.asked.kind == RequestKind::Approve && !self.asked.read_only
    }

    /// Where the script asks it.
    pub fn line(&self) -> u32 {
        self.asked.line
    }

    /// The label of each item to choose from.
    pub fn options(&self) -> &[String] {
        self.asked.options.as_deref().unwrap_or_default()
    }

    /// The JSON Schema of the form to fill in.
    pub fn form(&self) -> Option<Json> {
        self.asked.form.as_ref().map(Json::of)
    }

    /// What is to be approved. Approval clears it for writes, so the person must be shown all of it.
    pub fn value(&self) -> Option<Json> {
        self.asked.value.as_ref().map(Json::of)
    }

    /// For an approval or a confirmation: what a yes would send. Show it beside the value.
    pub fn plan(&self) -> Option<Plan> {
        self.plan.clone().map(Plan)
    }
}

impl Answer {
    /// Yes or no.
    pub fn confirm(yes: bool) -> Self {
        Self(lsc_vm::Answer::Confirm(yes))
    }

    /// One of the [options](Request::options), counted from 0.
    pub fn choose(position: usize) -> Self {
        Self(lsc_vm::Answer::Choose(position))
    }

    /// Any of the [options](Request::options), counted from 0.
    pub fn choose_many(positions: impl IntoIterator<Item = usize>) -> Self {
        Self(lsc_vm::Answer::ChooseMany(positions.into_iter().collect()))
    }

    /// A struct or a map, with the fields of the [form](Request::form).
    pub fn form(fields: &(impl Serialize + ?Sized)) -> Result<Self, ValueError> {
        Ok(Self(lsc_vm::Answer::Form(Json::new(fields)?.to_data()?)))
    }

    /// Approves the value as it is.
    pub fn approve() -> Self {
        Self::approve_with_edits([])
    }

    /// Approves the value with some of its texts replaced. Each edit is a JSON Pointer, and the new text.
    pub fn approve_with_edits<'a>(edits: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let edits = edits.into_iter().map(|(pointer, text)| (pointer.into(), text.into())).collect();
        Self(lsc_vm::Answer::Approve { edits })
    }

    /// Refuses an approval.
    pub fn reject(reason: Option<&str>) -> Self {
        Self(lsc_vm::Answer::Reject { reason: reason.map(String::from) })
    }

    /// Answers an agent's question.
    pub fn text(text: &str) -> Self {
        Self(lsc_vm::Answer::Text(text.into()))
    }

    /// Nobody answered in time.
    pub fn timeout() -> Self {
        Self(lsc_vm::Answer::Timeout)
    }

    /// An answer that comes after its time counts as a timeout.
    pub(crate) fn into_reply(self, expires_at: Timestamp) -> lsc_vm::Reply {
        lsc_vm::Reply::Person(if expires_at <= Timestamp::now() { lsc_vm::Answer::Timeout } else { self.0 })
    }
}
