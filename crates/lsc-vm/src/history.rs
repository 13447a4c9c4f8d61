//! The summary of a journal: the run's log, writes, steps and notices. It keeps no reply of a connector.

use jiff::Timestamp;
use lsc_stdlib::{Data, JsonText, LogLine, Number};
use serde::{Deserialize, Serialize};

use crate::call::{CallError, LeftOut, ModelReply, Reply, Said, ToolCall, ToolReply};
use crate::journal::{Entry, StepKind, StepStart, StepStatus};
use crate::notice::Notice;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct History {
    pub log: Vec<LogLine>,
    pub writes: Vec<Write>,
    pub steps: Vec<StepRecord>,
    pub notices: Vec<Notice>,
}

/// One execution of a step, with all of its attempts, rounds or pages.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StepRecord {
    #[serde(flatten)]
    pub start: StepStart,
    pub status: StepStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The rows of a file that it did not read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// Left out of the report, so that repeating a run gives the same report.
    #[serde(skip)]
    pub detail: StepDetail,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct StepDetail {
    pub began_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Its pages, attempts or rounds.
    pub calls: u32,
    /// In US dollars.
    pub cost: Number,
    /// The last answer of the model or the person.
    pub answer: Option<JsonText>,
    pub answered_by: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// It was sent, and nobody knows whether it was made.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unknown: bool,
    /// What a person decided about it, in a sentence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl History {
    pub fn add(&mut self, entry: &Entry) {
        self.add_with(entry, None, None);
    }

    /// `at` is when it was recorded, and `by` who answered, if it is an answer.
    pub fn add_with(&mut self, entry: &Entry, at: Option<Timestamp>, by: Option<&str>) {
        match entry {
            Entry::Log(line) => self.log.push(line.clone()),
            // A run that resumes after a crash may raise its last notices again.
            Entry::Notice(notice) if self.notices.iter().any(|it| (it.code, it.span) == (notice.code, notice.span)) => {
            }
            Entry::Notice(notice) => self.notices.push(notice.clone()),
            Entry::Started(start) => {
                let detail = StepDetail { began_at: at, ..StepDetail::default() };
                let (status, error, left_out) = (StepStatus::Waiting, None, Vec::new());
                self.steps.push(StepRecord { start: start.clone(), status, error, left_out, detail })
            }
            Entry::Tool(call) if call.write => self.add_write(call, true, None),
            Entry::Unsent { call, refused } => self.add_write(call, false, refused.clone()),
            Entry::Reply(reply) => self.add_reply(reply, by),
            Entry::Ended { status, error } => {
                if let Some(step) = self.steps.last_mut() {
                    (step.status, step.error, step.detail.ended_at) = (*status, error.clone(), at);
                }
            }
            Entry::Page(_) | Entry::Model { .. } => {
                self.steps.last_mut().into_iter().for_each(|step| step.detail.calls += 1)
            }
            Entry::Tool(_) | Entry::Refused { .. } | Entry::Person(_) | Entry::Trusted(_) | Entry::Early(_) => {}
        }
    }

    /// Reopens the last write, whose outcome was unknown, so that its reply can be added.
    pub fn reopen_last_write(&mut self) {
        if let (Some(write), Some(step)) = (self.writes.last_mut(), self.steps.last_mut()) {
            (write.error, write.unknown) = (None, true);
            (step.status, step.error, step.detail.ended_at) = (StepStatus::Waiting, None, None);
        }
    }

    fn add_reply(&mut self, reply: &Reply, by: Option<&str>) {
        let Some(StepRecord { start, left_out, detail, .. }) = self.steps.last_mut() else { return };
        match (reply, self.writes.last_mut().filter(|_| start.kind == StepKind::Write)) {
            (Reply::Failed(error), Some(write)) => {
                write.sent &= !matches!(error, CallError::Unavailable(_));
                write.unknown = matches!(error, CallError::Interrupted(_));
                write.error = Some(error.to_string());
            }
            (_, Some(write)) => write.unknown = false,
            (Reply::Model(ModelReply { said, cost, .. }), _) => {
                detail.cost = detail.cost.plus(*cost).unwrap_or(detail.cost);
                if let Said::Answer(text) = said {
                    detail.answer =
                        Some(JsonText::parse(text.trim()).unwrap_or_else(|_| Data::from(&**text).to_json()));
                }
            }
            (Reply::Tool(ToolReply::Rows { left_out: rows, .. }), _) => left_out.extend_from_slice(rows),
            (Reply::Person(answer), _) => {
                detail.answer = Some(Data::from(answer.clone()).to_json());
                detail.answered_by = by.map(String::from);
            }
            _ => {}
        }
    }

    fn add_write(&mut self, call: &ToolCall, sent: bool, refused: Option<String>) {
        let line = self.steps.last().map_or(0, |step| step.start.line);
        self.writes.push(Write { sent, refused, unknown: sent, ..Write::unsent(line, call.clone()) });
    }
}

impl Write {
    pub(crate) fn unsent(line: u32, ToolCall { connector, tool, arguments, .. }: ToolCall) -> Self {
        Self { line, connector, tool, arguments, sent: false, refused: None, error: None, unknown: false, note: None }
    }
}
