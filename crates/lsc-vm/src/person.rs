//! A question for a person, and the answer to it.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use lsc_stdlib::{Currency, Data, JsonText, Number};
use lsc_stdlib::{json_schema, settings};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PersonRequest {
    pub line: u32,
    pub kind: RequestKind,
    pub prompt: String,
    /// `runner`, `admin` or a role.
    pub by: String,
    pub timeout_seconds: u64,
    /// The label of each item to choose from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<String>>,
    /// The JSON Schema of a form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<JsonText>,
    /// What is to be approved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<JsonText>,
    /// Which numbers of `value` are money, by their JSON Pointers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub currencies: BTreeMap<String, Currency>,
    /// For an approval: the script would not use an edit, so none is taken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
}

/// The sorts of request to a person. Any of them can also time out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Hash, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestKind {
    /// Yes or no.
    Confirm,
    /// One of the options.
    Choose,
    /// Any of the options.
    ChooseMany,
    /// A form to fill in.
    Input,
    /// A value to approve, to edit or to reject.
    Approve,
    /// An agent's question, which takes a text.
    Question,
}

impl PersonRequest {
    /// A request to the runner, with the usual timeout and nothing to show but its prompt.
    pub fn new(line: u32, kind: RequestKind, prompt: String) -> Self {
        Self {
            line,
            kind,
            prompt,
            by: settings::DEFAULT_BY.into(),
            timeout_seconds: settings::DEFAULT_TIMEOUT.as_secs(),
            options: None,
            form: None,
            value: None,
            currencies: BTreeMap::new(),
            read_only: false,
        }
    }

    /// From then on, any answer counts as [`Answer::Timeout`].
    pub fn expiry(&self, asked_at: Timestamp) -> Timestamp {
        asked_at.checked_add(Duration::from_secs(self.timeout_seconds)).unwrap_or(Timestamp::MAX)
    }

    /// An answer of the right form.
    pub fn sample_answer(&self) -> String {
        match self.kind {
            RequestKind::Confirm => r#"{"confirm": true}"#.into(),
            RequestKind::Choose => r#"{"choose": 0}"#.into(),
            RequestKind::ChooseMany => r#"{"choose": [0]}"#.into(),
            RequestKind::Approve => r#"{"approve": true}"#.into(),
            RequestKind::Question => r#"{"text": "…"}"#.into(),
            RequestKind::Input => {
                let form = self.form.as_ref().and_then(|form| form.to_data().ok()).unwrap_or_default();
                let fields = json_schema::required(&form).map(|name| format!("{}: …", Data::from(name)));
                format!(r#"{{"form": {{{}}}}}"#, fields.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// In JSON it is written as `lsc answer` takes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Data", try_from = "JsonText")]
pub enum Answer {
    Confirm(bool),
    /// Positions count from 0.
    Choose(usize),
    ChooseMany(Vec<usize>),
    Form(Data),
    /// Each edit is a JSON Pointer to a text, and its new text.
    Approve {
        edits: Vec<(String, String)>,
    },
    Reject {
        reason: Option<String>,
    },
    Text(String),
    Timeout,
}

/// The run goes on waiting.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
#[error("{0}")]
pub struct UnfitAnswer(pub String);

impl TryFrom<JsonText> for Answer {
    type Error = UnfitAnswer;

    fn try_from(answer: JsonText) -> Result<Self, UnfitAnswer> {
        answer.to_data_without_repeated_keys().map_err(|error| UnfitAnswer(error.to_string()))?.try_into()
    }
}

impl TryFrom<Data> for Answer {
    type Error = UnfitAnswer;

    fn try_from(answer: Data) -> Result<Self, UnfitAnswer> {
        let unfit = |problem: &str| UnfitAnswer(problem.into());
        let position = |data: &Data| usize::try_from(data.as_number()?.to_clamped_whole()?).ok();
        let mut fields: Vec<_> = answer.fields().collect();
        fields.sort_by_key(|(name, _)| *name);
        Ok(match fields[..] {
            [("confirm", Data::Bool(yes))] => Self::Confirm(*yes),
            [("confirm", _)] => return Err(unfit("\"confirm\" is true or false")),
            [("choose", chosen)] => match chosen.as_items() {
                Some(items) => items.iter().map(position).collect::<Option<_>>().map(Self::ChooseMany),
                None => position(chosen).map(Self::Choose),
            }
            .ok_or_else(|| unfit("\"choose\" is a position counted from 0, or a list of them"))?,
            [("form", form @ Data::Dict(_))] => Self::Form(form.clone()),
            [("form", _)] => return Err(unfit("\"form\" is an object with a key for each field")),
            [("approve", Data::Bool(true))] => Self::Approve { edits: Vec::new() },
            [("approve", Data::Bool(true)), ("edits", edits @ Data::Dict(_))] => {
                let edits = edits.fields().map(|(pointer, text)| Some((pointer.into(), text.as_text()?.into())));
                Self::Approve { edits: edits.collect::<Option<_>>().ok_or_else(|| unfit("an edit can only be text"))? }
            }
            [("approve", Data::Bool(false))] => Self::Reject { reason: None },
            [("approve", Data::Bool(false)), ("reason", Data::Text(reason))] => {
                Self::Reject { reason: Some(reason.clone()) }
            }
            [("approve", _), ..] => {
                return Err(unfit(
                    "\"approve\" is true, perhaps with an object of \"edits\", or false, perhaps with a \"reason\"",
                ));
            }
            [("text", Data::Text(text))] => Self::Text(text.clone()),
            [("timeout", Data::Bool(true))] => Self::Timeout,
            _ => {
                return Err(unfit(
                    "an answer is an object with one of \"confirm\", \"choose\", \"form\", \"approve\", \"text\" or \"timeout\": true",
                ));
            }
        })
    }
}

impl From<Answer> for Data {
    fn from(answer: Answer) -> Self {
        let position = |position: usize| Self::Number(Number::from(position));
        Self::record(match answer {
            Answer::Confirm(yes) => vec![("confirm", Self::Bool(yes))],
            Answer::Choose(chosen) => vec![("choose", position(chosen))],
            Answer::ChooseMany(chosen) => vec![("choose", Self::List(chosen.into_iter().map(position).collect()))],
            Answer::Form(form) => vec![("form", form)],
            Answer::Approve { edits } => {
                let edits = Self::record(edits.into_iter().map(|(pointer, text)| (pointer, Self::Text(text))));
                vec![("approve", Self::Bool(true)), ("edits", edits)]
            }
            Answer::Reject { reason } => [("approve", Self::Bool(false))]
                .into_iter()
                .chain(reason.map(|reason| ("reason", Self::Text(reason))))
                .collect(),
            Answer::Text(text) => vec![("text", Self::Text(text))],
            Answer::Timeout => vec![("timeout", Self::Bool(true))],
        })
    }
}
