//! Everything that there is to say about a run, as `--json` prints it.

use lsc_vm::{Deliverable, DiagnosticRecord, History, PersonRequest, RunError, Usage};
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::store::RunId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    Failed,
    Waiting,
    /// Refused before its first step.
    Invalid,
}

#[derive(Debug)]
pub struct Report {
    pub status: Status,
    pub run: Option<RunId>,
    pub dry_run: bool,
    pub result: Option<Deliverable>,
    pub history: History,
    pub dropped_log_lines: u64,
    pub request: Option<PersonRequest>,
    pub error: Option<RunError>,
    pub diagnostics: Vec<DiagnosticRecord>,
    pub usage: Usage,
}

impl Status {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Failed | Self::Invalid => "over, and failed",
            Self::Waiting => "waiting",
        }
    }
}

impl Report {
    pub(crate) fn new(status: Status, dry_run: bool) -> Self {
        Self {
            status,
            run: None,
            dry_run,
            result: None,
            history: History::default(),
            dropped_log_lines: 0,
            request: None,
            error: None,
            diagnostics: Vec::new(),
            usage: Usage::default(),
        }
    }
}

/// Every key is always there, as `null` when it does not apply.
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("status", &self.status)?;
        map.serialize_entry("run", &self.run)?;
        map.serialize_entry("dry_run", &self.dry_run)?;
        map.serialize_entry("output", &self.result.as_ref().map(|result| result.format))?;
        map.serialize_entry("value", &self.result.as_ref().map(|result| &result.value))?;
        map.serialize_entry("log", &self.history.log)?;
        map.serialize_entry("log_dropped", &self.dropped_log_lines)?;
        map.serialize_entry("writes", &self.history.writes)?;
        map.serialize_entry("steps", &self.history.steps)?;
        map.serialize_entry("request", &self.request)?;
        map.serialize_entry("error", &self.error)?;
        map.serialize_entry("diagnostics", &self.diagnostics)?;
        map.serialize_entry("usage", &self.usage)?;
        map.end()
    }
}
