//! What the table of decisions holds.

use jiff::Timestamp;
use lsc_vm::Answer;
use serde::{Deserialize, Serialize};

use super::{RequestSummary, RunId};

/// The answer to one request of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub run: RunId,
    pub request: RequestSummary,
    pub by: String,
    pub at: Timestamp,
    pub answer: Answer,
    /// The labels of the options that the answer chose.
    pub chosen: Vec<String>,
}
