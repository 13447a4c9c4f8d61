//! The journal: everything that a run did outside itself, in order. A report is a view of it.

use lsc_stdlib::settings::ModelTier;
use lsc_stdlib::{JsonText, LogLine};
use serde::{Deserialize, Serialize};

use crate::call::{PageRequest, Reply, ToolCall};
use crate::notice::Notice;
use crate::overlap::EarlyReply;
use crate::person::PersonRequest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Log(LogLine),
    /// Unlike a line of the log, it is never dropped.
    Trusted(Trust),
    Notice(Notice),
    Started(StepStart),
    /// A call is entered before it is made, and its reply follows. For a write, this is the record of intent.
    Tool(ToolCall),
    Page(PageRequest),
    /// The rest of the request is in the step's start and in the replies since.
    Model {
        tier: ModelTier,
        attempt: u32,
    },
    Person(PersonRequest),
    Reply(Reply),
    /// It is entered when it comes. If the run gets to its call, that call and this reply are entered as any other.
    Early(Box<EarlyReply>),
    /// A write that the host refused to prepare.
    Refused {
        call: ToolCall,
        reason: String,
    },
    /// A write that a closed gate or a dry run kept back.
    Unsent {
        call: ToolCall,
        refused: Option<String>,
    },
    Ended {
        status: StepStatus,
        error: Option<String>,
    },
}

/// How often, since the last step, one place in the script cleared a value without a check. Each reason has its own
/// entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trust {
    /// Runs stored by earlier versions lack this field.
    pub line: Option<u32>,
    pub reason: String,
    pub times: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepStart {
    /// Which of the script's steps it is, counted in source order.
    pub step: usize,
    pub line: u32,
    pub kind: StepKind,
    /// The tool, the object queried, the Shape asked for, or the prompt put to a person.
    pub subject: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<JsonText>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepKind {
    Read,
    Write,
    Query,
    Ask,
    Agent,
    Confirm,
    Choose,
    ChooseMany,
    Input,
    Approve,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepStatus {
    Done,
    Failed,
    /// It failed, and an `except` caught that.
    Handled,
    Waiting,
    Unsent,
}

impl Entry {
    /// Whether it is the record of intent of a write.
    pub fn is_write(&self) -> bool {
        matches!(self, Self::Tool(call) if call.write)
    }
}

impl StepKind {
    /// Whether it calls a connector or a model.
    pub fn needs_services(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Query | Self::Ask | Self::Agent)
    }
}
