//! One dry run of a script that a model wrote. It is not stored, sends no write and asks nobody.
//!
//! The trial stops before a request to a person, before an agent, and before any call that would exceed its limits.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use logicscript::engine::vm::Failure;
use logicscript::engine::vm::{
    Call, Data, Deliverable, ErrorKind, History, Host, JsonText, Number, Outcome, Reply, Run, RunError,
};
use logicscript::engine::vm::{Driver, Entry, Halt, Source, ToolReply, block_on};
use lsc_stdlib::wording::shortened;
use lsc_syntax::Colour;
use serde::Serialize;

use crate::sample::sample;

pub(crate) const MOST_SECONDS: u8 = 60;
const MOST_AI_CALLS: u64 = 5;
const LONGEST_FAILURE: usize = 2_500;
const MOST_SAMPLES: usize = 5;

#[derive(Debug, Serialize)]
pub struct Trial {
    #[serde(flatten)]
    pub end: TrialEnd,
    #[serde(flatten)]
    pub history: History,
    /// The latest reply at each line that reads.
    #[serde(skip)]
    replies: BTreeMap<u32, JsonText>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum TrialEnd {
    Done {
        #[serde(flatten)]
        result: Deliverable,
    },
    Failed {
        error: RunError,
    },
    /// The trial stopped although the script did nothing wrong. The reason follows "it stopped because".
    Stopped {
        line: Option<u32>,
        reason: String,
    },
}

impl Trial {
    pub(crate) fn not_started(reason: String) -> Self {
        Self { end: TrialEnd::Stopped { line: None, reason }, history: History::default(), replies: BTreeMap::new() }
    }

    /// `run` is a dry run. `watch` sees its journal.
    pub(crate) fn of(run: &mut Run, host: &mut dyn Host, watch: &mut dyn FnMut(&Entry)) -> Self {
        let (began, most_cost, cost) = (Instant::now(), run.settings().limits.max_cost, Number::ZERO);
        let (history, replies, ai_calls) = Default::default();
        let mut driver = TrialDriver { host, watch, began, most_cost, cost, ai_calls, history, replies };
        let halt = block_on(run.drive_with(&mut driver));
        let stopped = |reason: String| TrialEnd::Stopped { line: driver.line(), reason };
        let end = match halt {
            Ok(Halt::Ended(Outcome::Done(result))) => TrialEnd::Done { result },
            Ok(Halt::Ended(Outcome::Failed(error))) => match error.kind {
                ErrorKind::RunLimit if let Err(late) = driver.require_time() => stopped(late),
                ErrorKind::RunLimit if driver.cost >= most_cost && driver.cost > Number::ZERO => stopped(SPENT.into()),
                ErrorKind::FixtureMissing | ErrorKind::Step(Failure::ModelError) => {
                    stopped(format!("a call got no answer: {error}"))
                }
                _ => TrialEnd::Failed { error },
            },
            Ok(Halt::Waiting) => stopped("a try asks nobody".into()),
            Ok(Halt::Unfit(unfit)) => stopped(unfit.to_string()),
            Err(reason) => stopped(reason),
        };
        Self { end, history: driver.history, replies: driver.replies }
    }

    /// What the model is told about a failed trial. Nothing else from a trial is sent to the model.
    pub(crate) fn evidence(&self, source: &Source) -> Option<String> {
        let TrialEnd::Failed { error } = &self.end else { return None };
        let mut text = shortened(&lsc_report::failure_view(error, source, Colour::Plain), LONGEST_FAILURE);
        if !self.history.writes.is_empty() {
            text += "Its writes were not sent, so each gave None. In a real run they give the connector's reply.\n";
        }
        let mut nearest: Vec<_> = self.replies.iter().collect();
        nearest.sort_by_key(|(line, _)| line.abs_diff(error.line));
        for (line, reply) in nearest.into_iter().take(MOST_SAMPLES) {
            text += &format!("The last reply at line {line} began: {}\n", sample(reply));
        }
        Some(text)
    }
}

struct TrialDriver<'a> {
    host: &'a mut dyn Host,
    watch: &'a mut dyn FnMut(&Entry),
    began: Instant,
    most_cost: Number,
    cost: Number,
    ai_calls: u64,
    history: History,
    replies: BTreeMap<u32, JsonText>,
}

impl TrialDriver<'_> {
    fn line(&self) -> Option<u32> {
        self.history.steps.last().map(|step| step.start.line)
    }

    fn require_time(&self) -> Result<(), String> {
        let is_late = self.began.elapsed() >= Duration::from_secs(MOST_SECONDS.into());
        if is_late { Err(format!("a try lasts at most {MOST_SECONDS} seconds")) } else { Ok(()) }
    }
}

impl Driver for TrialDriver<'_> {
    type Stop = String;

    async fn record(&mut self, run: &mut Run, entries: Vec<Entry>) -> Result<(), String> {
        self.cost = run.usage().cost;
        for entry in &entries {
            (self.watch)(entry);
            self.history.add(entry);
        }
        Ok(())
    }

    async fn call(&mut self, call: Call<'_>) -> Result<Option<Reply>, String> {
        self.require_time()?;
        match call {
            Call::Tool(call) if call.write => return Err("a try changes no data".into()),
            Call::Person(_) => return Ok(None),
            Call::Model(request) if request.tools.is_some() => return Err("a try starts no agent".into()),
            Call::Model(_) if self.ai_calls == MOST_AI_CALLS => {
                return Err(format!("a try makes at most {MOST_AI_CALLS} AI calls"));
            }
            Call::Model(_) if self.cost >= self.most_cost => return Err(SPENT.into()),
            Call::Model(_) => self.ai_calls += 1,
            Call::Prepare(_) | Call::Tool(_) | Call::Page(_) => {}
        }
        let reply = call.answered_by(self.host);
        self.replies.extend(self.line().zip(reply.as_ref().and_then(fetched)));
        Ok(reply)
    }
}

const SPENT: &str = "the cost cap was reached";

fn fetched(reply: &Reply) -> Option<JsonText> {
    match reply {
        Reply::Tool(ToolReply::Data(json) | ToolReply::Versioned(json, _)) => Some(json.clone()),
        Reply::Tool(ToolReply::Rows { rows, .. }) => Some(rows.to_json()),
        Reply::Tool(ToolReply::Text(text)) => {
            // The usual sample of a text is too short to show a report, so the first lines are shown instead.
            let lines =
                || Data::record((1..).map(|n| format!("text line {n}")).zip(text.lines().take(8).map(Data::from)));
            Some(JsonText::parse(text.as_str()).unwrap_or_else(|_| lines().to_json()))
        }
        Reply::Page(page) => Some(page.rows.clone()),
        Reply::Tool(ToolReply::Withheld(_))
        | Reply::Prepared
        | Reply::Model(_)
        | Reply::Person(_)
        | Reply::Failed(_) => None,
    }
}
