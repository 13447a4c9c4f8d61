//! What the table of runs holds for each run.

use jiff::Timestamp;
use lsc_vm::{RequestKind, Usage};
use serde::{Deserialize, Serialize};

use super::RunId;

/// What never changes about a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunRecord {
    pub id: RunId,
    /// The script's path.
    pub script: String,
    pub app: Option<String>,
    /// Which approved version it runs.
    pub version: Option<u32>,
    pub dry_run: bool,
    pub mode: Mode,
    pub runner: String,
    /// The program whose agent asked for it, on the runner's behalf.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The schedule that started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub separate_approver: bool,
    /// Its app's roles when it started. They count once the app is gone from the config.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roles: Option<Vec<String>>,
    pub started_at: Timestamp,
}

/// What answers a run's calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Live,
    Fixtures,
}

/// Where a stored run is in its life.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    /// It waits for a worker: to start, to go on after an answer or a stop, or to try a connector again.
    Queued,
    /// Some process is working on it.
    Running,
    /// It needs a person's answer.
    Waiting,
    /// It was asked to stop, or its process died. It can be resumed.
    Stopped,
    /// The outcome of its last write is unknown, until a person settles it.
    Interrupted,
    /// It has a result.
    Done,
    /// It has an error.
    Failed,
    /// Someone ended it for good.
    Cancelled,
}

impl State {
    /// It has ended. Only a retry can move it on, and only after some failures.
    pub fn is_over(self) -> bool {
        matches!(self, Self::Done | Self::Failed | Self::Cancelled)
    }
}

/// As much of a run as a list shows.
#[derive(Clone, Debug, Serialize)]
pub struct RunSummary {
    #[serde(flatten)]
    pub record: RunRecord,
    pub state: State,
    pub updated_at: Timestamp,
    pub usage: Usage,
    pub writes_sent: u32,
    pub request: Option<RequestSummary>,
    /// Why the last worker could not go on with it.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub state: Option<State>,
    pub app: Option<String>,
    pub runner: Option<String>,
    /// The `by=` of the request that it waits on.
    pub asked_of: Option<String>,
    pub started_since: Option<Timestamp>,
    pub started_before: Option<Timestamp>,
    /// A text that one of its inputs holds, in any letter case.
    pub input: Option<String>,
    pub due_by: Option<Timestamp>,
    /// Only requests that expire later. They then come in the order in which they expire.
    pub due_after: Option<Timestamp>,
    pub most: Option<u32>,
}

impl RunSummary {
    /// The id of its request, if that has run out of time.
    pub fn due_request(&self) -> Option<u32> {
        self.request.as_ref().filter(|request| request.expires_at <= Timestamp::now()).map(|request| request.id)
    }
}

/// As much of a request as a list shows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestSummary {
    pub id: u32,
    pub line: u32,
    pub kind: RequestKind,
    pub prompt: String,
    pub by: String,
    pub expires_at: Timestamp,
}

/// Left for the run's owner by another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CancelRequest {
    pub by: String,
    pub reason: Option<String>,
}
