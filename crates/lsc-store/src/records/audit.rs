//! What the audit holds.

use jiff::Timestamp;
use lsc_vm::{CallError, Data, JsonText, Number, Reply, ToolReply};
use serde::{Deserialize, Serialize};

use super::{Mode, RunId};

/// A write, by its place in the journal of its run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WriteRef {
    pub run: RunId,
    pub position: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AuditRecord {
    pub at: Timestamp,
    pub kind: AuditKind,
    /// Who answered or decided. For a write or a `trust`, who started the run.
    pub by: String,
    pub app: Option<String>,
    pub version: Option<u32>,
    pub script: Option<String>,
    pub run: Option<RunId>,
    pub mode: Option<Mode>,
    pub dry_run: bool,
    pub line: Option<u32>,
    /// The tool, the question, the reason to trust, or the decision.
    pub subject: String,
    /// A write's arguments, an answer, or what a decision was about.
    pub detail: JsonText,
    pub outcome: Option<WriteOutcome>,
    /// What the connector said to a write.
    pub reply: Option<JsonText>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AuditKind {
    Write,
    Answer,
    Trust,
    /// Of a version.
    Approval,
    Parameters,
    Settlement,
    Repeat,
    Cancellation,
    /// A failed run was resumed, or a run's limits were raised.
    Resumption,
    /// A change to a user of the web server.
    Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WriteOutcome {
    Made,
    Refused,
    /// It got an error that does not prove that nothing was made.
    Failed,
    Unknown,
    /// An earlier run had made it.
    Skipped,
}

#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub app: Option<String>,
    pub run: Option<RunId>,
    /// Text that the record holds, in any letter case.
    pub text: Option<String>,
    /// An amount that the record holds, with either sign.
    pub amount: Option<Number>,
}

impl AuditRecord {
    /// For a decision that is not about a run.
    pub fn new(kind: AuditKind, by: &str, subject: String, detail: JsonText) -> Self {
        let (app, version, script, run, mode, dry_run, line, outcome, reply) = Default::default();
        let (at, by) = (Timestamp::now(), by.into());
        Self { at, kind, by, app, version, script, run, mode, dry_run, line, subject, detail, outcome, reply }
    }

    pub(crate) fn with_outcome(self, outcome: Option<WriteOutcome>, reply: Option<Reply>) -> Self {
        Self { outcome, reply: reply.and_then(reply_as_json), ..self }
    }
}

/// What a connector said.
pub(crate) fn reply_as_json(reply: Reply) -> Option<JsonText> {
    match reply {
        Reply::Tool(ToolReply::Data(json) | ToolReply::Versioned(json, _)) => Some(json),
        Reply::Tool(ToolReply::Rows { rows, .. }) => Some(rows.to_json()),
        Reply::Tool(ToolReply::Text(text) | ToolReply::Withheld(text)) => Some(Data::Text(text).to_json()),
        Reply::Failed(error) => Some(Data::Text(error.to_string()).to_json()),
        _ => None,
    }
}

impl WriteOutcome {
    pub fn of(reply: &Reply) -> Self {
        match reply {
            Reply::Failed(CallError::Interrupted(_)) => Self::Unknown,
            Reply::Failed(CallError::Failed(_)) => Self::Failed,
            Reply::Failed(_) => Self::Refused,
            _ => Self::Made,
        }
    }
}
