//! The journal: everything that a run did outside itself, in order. A report is a view of it.

use std::fmt;

use lsc_stdlib::settings::ModelTier;
use lsc_stdlib::{JsonText, LogLine};
use serde::{Deserialize, Serialize};

use crate::call::{CallError, PageRequest, Reply, ToolCall};
use crate::person::PersonRequest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Log(LogLine),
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
    /// A write that passed its checks and was not sent.
    Unsent {
        call: ToolCall,
        refused: Option<String>,
    },
    Ended {
        status: StepStatus,
        error: Option<String>,
    },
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Done,
    Failed,
    /// It failed, and an `except` caught that.
    Handled,
    Waiting,
    Unsent,
}

impl fmt::Display for StepKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl fmt::Display for StepStatus {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// What a journal comes to. It keeps none of the replies.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct History {
    pub log: Vec<LogLine>,
    pub writes: Vec<Write>,
    pub steps: Vec<StepRecord>,
}

/// One time that a step ran, whatever its attempts, rounds or pages.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StepRecord {
    #[serde(flatten)]
    pub start: StepStart,
    pub status: StepStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Write {
    pub line: u32,
    pub connector: String,
    pub tool: String,
    pub arguments: JsonText,
    pub sent: bool,
    /// What stopped it, or in a dry run what would.
    pub refused: Option<String>,
    /// The connector's error, if it gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl History {
    pub fn add(&mut self, entry: &Entry) {
        match entry {
            Entry::Log(line) => self.log.push(line.clone()),
            Entry::Started(start) => {
                self.steps.push(StepRecord { start: start.clone(), status: StepStatus::Waiting, error: None })
            }
            Entry::Tool(call) if call.write => self.add_write(call, true, None),
            Entry::Unsent { call, refused } => self.add_write(call, false, refused.clone()),
            Entry::Reply(Reply::Failed(error))
                if self.steps.last().is_some_and(|step| step.start.kind == StepKind::Write) =>
            {
                if let Some(write) = self.writes.last_mut() {
                    write.sent = !matches!(error, CallError::Unavailable(_));
                    write.error = Some(error.to_string());
                }
            }
            Entry::Ended { status, error } => {
                if let Some(step) = self.steps.last_mut() {
                    (step.status, step.error) = (*status, error.clone());
                }
            }
            Entry::Tool(_) | Entry::Page(_) | Entry::Model { .. } | Entry::Person(_) | Entry::Reply(_) => {}
        }
    }

    fn add_write(&mut self, call: &ToolCall, sent: bool, refused: Option<String>) {
        let ToolCall { connector, tool, arguments, .. } = call.clone();
        let line = self.steps.last().map_or(0, |step| step.start.line);
        self.writes.push(Write { line, connector, tool, arguments, sent, refused, error: None });
    }
}
