//! What a run asks of the outside world, and what comes back.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::Date;
use lsc_stdlib::settings::ModelTier;
use lsc_stdlib::{CompareOp, Currency, Data, Document, JsonText, Number, RecordBatch};
use serde::{Deserialize, Serialize};

use crate::person::{Answer, PersonRequest};
use crate::rows::Rows;

#[derive(Clone, Copy, Debug)]
pub enum Call<'a> {
    /// It changes nothing, so it has no entry in the journal unless it is refused.
    Prepare(&'a Preparation),
    Tool(&'a ToolCall),
    Page(&'a PageRequest),
    Model(&'a ModelRequest),
    Person(&'a PersonRequest),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Prepared,
    Tool(ToolReply),
    Page(Page),
    Model(ModelReply),
    Person(Answer),
    Failed(CallError),
}

impl Reply {
    pub(crate) fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Model(ModelReply { said: Said::Error(_), .. }))
    }
}

/// How a call failed. For a write, the choice decides whether the script may go on, and whether it counts as sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, miette::Diagnostic)]
#[serde(rename_all = "snake_case")]
pub enum CallError {
    /// The other side said no, or the call was never sent. Nothing was changed, and the script can catch it.
    #[error("{0}")]
    Refused(String),
    /// The other side ran the call and reported an error, which does not prove that nothing was changed. The script
    /// can catch it, and a stored run asks before it sends the same write again.
    #[error("{0}")]
    Failed(String),
    /// No readable reply came, as after a timeout. A write may have been made, so it ends the run.
    #[error("{0}")]
    Interrupted(String),
    /// The host has nothing to answer with. It ends the run.
    #[error("{0}")]
    Unavailable(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The names are the catalog's, not the script's spelling of them.
    pub connector: String,
    pub tool: String,
    /// An object.
    pub arguments: JsonText,
    pub write: bool,
    /// For a write: at most 50 letters, digits and dashes that no other write of any run has. It is the same each
    /// time that this write is handed out, so a service can tell a repeat by it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// A write to check before it is sent, with what the run knows beyond its arguments. A dry run makes the same checks.
#[derive(Clone, Debug)]
pub struct Preparation {
    pub call: ToolCall,
    /// The write itself will not be sent.
    pub dry_run: bool,
    /// The run's `today()`.
    pub today: Date,
    /// The JSON Pointer of each amount of money in the arguments, with its currency.
    pub currencies: Vec<(String, Currency)>,
    /// The version of each of the connector's records that the run has seen.
    pub versions: Arc<BTreeMap<String, i64>>,
}

/// The versions of the records in a reply, under names that the host chooses. A later version is a larger number.
///
/// The run keeps them across pauses, so that a host can refuse to overwrite a change that the script never saw.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Versions {
    /// Versions of records that the script fetched singly, or has just written. They replace the known versions.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub current: BTreeMap<String, i64>,
    /// Versions of the rows of a list. They never replace a known version, since the script may still be working from
    /// its earlier copy.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub listed: BTreeMap<String, i64>,
}

impl Versions {
    pub fn is_empty(&self) -> bool {
        self.current.is_empty() && self.listed.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolReply {
    Data(JsonText),
    /// Data that holds records which a write may update.
    Versioned(JsonText, Versions),
    /// JSON, a report that holds records, or plain text. The run finds out which.
    Text(String),
    /// Why the reply to a write that was made cannot be given to the script. A step that keeps the reply fails,
    /// and no `except` catches that.
    Withheld(String),
    /// What was read from a file. The script gets `rows`, and the journal also has the rest.
    Rows {
        rows: Rows,
        left_out: Vec<LeftOut>,
        /// Of the file's bytes, in hexadecimal.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sha256: Option<String>,
    },
}

impl ToolReply {
    /// Between them they hold all the text of the reply.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let (text, batch, left_out) = match self {
            Self::Data(json) | Self::Versioned(json, _) => (Some(json.as_str()), None, &[][..]),
            Self::Text(text) | Self::Withheld(text) => (Some(text.as_str()), None, &[][..]),
            Self::Rows { rows: Rows::Json(json), left_out, .. } => (Some(json.as_str()), None, &left_out[..]),
            Self::Rows { rows: Rows::Batch(batch), left_out, .. } => (None, Some(batch), &left_out[..]),
        };
        let in_batch = batch.into_iter().flat_map(RecordBatch::texts);
        text.into_iter().chain(in_batch).chain(left_out.iter().map(|row| row.text.as_str()))
    }

    /// In bytes, as the limit on fetched data counts it.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Rows { rows: Rows::Batch(batch), .. } => batch.size(),
            _ => self.text().len(),
        }
    }

    pub(crate) fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Data(json) | Self::Versioned(json, _) | Self::Rows { rows: Rows::Json(json), .. } => {
                json.as_str().into()
            }
            Self::Rows { rows: Rows::Batch(batch), .. } => batch.to_json().to_string().into(),
            Self::Text(text) | Self::Withheld(text) => text.into(),
        }
    }
}

/// A row of a file that the script did not get.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    /// Such as `line 12`, or `250 more rows` where there are too many to list.
    pub place: String,
    /// Its values, cut short.
    pub text: String,
    pub why: String,
}

/// One page of a `query`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageRequest {
    pub connector: String,
    pub object: String,
    /// Each is letters, digits, underscores and dots.
    pub select: Option<Vec<String>>,
    /// All must hold. The host applies any that the service cannot.
    pub filters: Vec<Filter>,
    /// How many more rows the script needs. A page may have more. One extra row shows that the limit cut the query
    /// short.
    pub wanted: usize,
    /// What the last page gave as `next`.
    pub cursor: Option<String>,
}

impl PageRequest {
    /// The rows that the script needs, plus one to show whether there are more.
    pub fn rows_to_fetch(&self) -> usize {
        // A query with no limit asks for that extra row already, unless its run is scaled.
        self.wanted + usize::from(self.wanted != lsc_stdlib::limits::QUERY_ROWS + 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    pub field: String,
    pub op: CompareOp,
    /// For `in`, a list of at least one item. Otherwise, and in that list: `None`, a bool, a number or a text.
    pub value: Data,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// An array.
    pub rows: JsonText,
    pub next: Option<String>,
    #[serde(default, skip_serializing_if = "Versions::is_empty")]
    pub versions: Versions,
}

/// One attempt of an `ask`, or one round of an `agent`. Only `transcript` changes between them, and only by growing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelRequest {
    pub tier: ModelTier,
    /// The script's docstring.
    pub background: Option<String>,
    /// Only what the author wrote. A value stands in it as `{name}`, and is in `data` under that name.
    pub instruction: String,
    /// An object, to be shown as content and never as instructions.
    pub data: JsonText,
    /// The JSON Schema of the answer.
    pub schema: JsonText,
    /// An array of `[input, answer]` pairs.
    pub examples: Option<JsonText>,
    /// `None` for an `ask`. An agent may also put a question to the runner.
    pub tools: Option<Vec<OfferedTool>>,
    pub transcript: Vec<Message>,
}

impl ModelRequest {
    /// Its length in bytes as JSON, and that of its documents.
    pub fn size(&self) -> usize {
        let json = serde_json::to_vec(self).map_or(0, |json| json.len());
        self.documents().iter().fold(json, |size, document| size.saturating_add(document.size))
    }

    /// Those that its data names.
    pub fn documents(&self) -> Vec<Document> {
        let data = self.data.as_str().contains("\"sha256\"").then(|| self.data.to_data().ok()).flatten();
        data.iter().flat_map(Document::all_in).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OfferedTool {
    /// As the script writes it: `Connector.tool`.
    pub name: String,
    pub description: String,
    pub schema: Option<Data>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    Model(ModelReply),
    /// What was wrong with the last answer.
    Correction(String),
    /// What came of the action with this id.
    Outcome {
        id: String,
        text: String,
        failed: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelReply {
    pub said: Said,
    /// In US dollars.
    pub cost: Number,
    /// Whatever the host needs in order to send this turn back as it came.
    pub raw: Option<JsonText>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Said {
    /// Text that should be the JSON of the answer.
    Answer(String),
    Actions(Vec<Action>),
    /// An error that may still have cost something.
    Error(String),
}

/// Something that an agent wants done before it answers. The run decides whether it may.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// A call of a tool.
    Tool {
        /// Any text, which its outcome will repeat.
        id: String,
        /// The name of a tool that was offered.
        name: String,
        /// As the model wrote them. They should be a JSON object.
        arguments: String,
    },
    /// A question for the person who started the run.
    Question {
        /// Any text, which its outcome will repeat.
        id: String,
        /// The question.
        text: String,
    },
}
