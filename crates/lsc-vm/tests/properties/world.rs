//! Runs a script against a model, connectors and a person whose answers follow from a seed.
//!
//! All that the model says, every failure's message and every reply to a lookup of those is made of a marker.

use std::convert::Infallible;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::catalog::{Connector, Tool};
use crate::{Action, Answer, CallError, Catalog, Clock, Data, Entry, ErrorKind, Halt, Host, Inputs, JsonText, Limits};
use crate::{ModelReply, ModelRequest, Number, Outcome, Page, PageRequest, PersonRequest, Reply, RequestKind, Run};
use crate::{Plan, Said, Script, Settings, ToolCall, ToolReply};

/// A script writes neither of them itself. Each character of a marked text is the marker, so a slice keeps it.
const MARKER: &str = "~";
const MARKED_NUMBER: i64 = 7_395_017;

fn is_marked(text: &str) -> bool {
    text.contains(MARKER) || text.contains(&MARKED_NUMBER.to_string())
}

/// `Books` has the reads `row`, `rows` and `report`, and the write `post`.
pub(super) fn catalog() -> Catalog {
    let tool = |name: &str| Tool { name: name.into(), description: String::new(), read: name != "post", schema: None };
    let tools = Some(["row", "rows", "report", "post"].map(tool).into());
    let mut connectors = lsc_connectors::bare_catalog().connectors;
    connectors.push(Connector { tools, allow_updates: true, ..Connector::named("Books") });
    Catalog { connectors, open: false }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Straight,
    /// Goes through a snapshot at every request.
    Pausing,
    Collecting,
    /// Makes the plan of each request.
    Planning,
}

#[derive(Debug, PartialEq)]
pub(super) struct Record {
    pub(super) outcome: Outcome,
    pub(super) operations: u64,
    pub(super) journal: Vec<Entry>,
    /// Each with the length of the journal when it was made.
    pub(super) plans: Vec<(usize, Plan)>,
}

impl Record {
    /// The line of the write that the run-time check stopped.
    pub(super) fn tripped(&self) -> Option<u32> {
        let Outcome::Failed(error) = &self.outcome else { return None };
        (error.kind == ErrorKind::TaintViolation).then_some(error.line)
    }

    /// The arguments of each write up to the first `approve` or `trust`, which may let a marker through.
    pub(super) fn uncleared_writes(&self) -> impl Iterator<Item = &str> {
        let clears = |entry: &Entry| match entry {
            Entry::Log(line) => line.message.starts_with("Trusted"),
            other => matches!(other, Entry::Reply(Reply::Person(Answer::Approve { .. }))),
        };
        self.journal.iter().take_while(move |entry| !clears(entry)).filter_map(|entry| match entry {
            Entry::Tool(call) if call.write => Some(call.arguments.as_str()),
            _ => None,
        })
    }

    pub(super) fn leak(&self) -> Option<&str> {
        self.uncleared_writes().find(|arguments| is_marked(arguments))
    }

    pub(super) fn requests(&self) -> usize {
        self.journal.iter().filter(|entry| matches!(entry, Entry::Person(_))).count()
    }
}

pub(super) fn stopped_clock() -> Clock {
    Clock::new(|| Duration::ZERO)
}

pub(super) fn usual_limits() -> Limits {
    Limits { operations: 5_000, max_updates: 500, ..Limits::default() }
}

pub(super) fn start(script: &Script, limits: Limits) -> Run {
    let (started_at, today) = (jiff::Timestamp::UNIX_EPOCH, jiff::civil::Date::ZERO);
    let settings = Settings { dry_run: false, allow_updates: true, limits, started_at, today, nonce: 0 };
    let given = json!({"given": [row("in", 4), row("put", 5)]}).to_string();
    let inputs = Inputs { json: Some(&given), ..Inputs::default() };
    Run::start(script, settings, &inputs, stopped_clock()).unwrap()
}

pub(super) fn run(script: &Script, seed: u64, manner: Manner) -> Record {
    let mut run = start(script, usual_limits());
    if manner == Manner::Collecting {
        run.collect_at_every_safe_point();
    }
    let (absent, mut plans) = (matches!(manner, Manner::Pausing | Manner::Planning), Vec::new());
    let (mut world, mut journal) = (World { random: Rng::with_seed(seed), absent }, vec![]);
    loop {
        let mut keep = |entries| {
            journal.extend(entries);
            Ok::<_, Infallible>(())
        };
        match run.drive(&mut world, &mut keep).unwrap() {
            Halt::Ended(outcome) => return Record { outcome, operations: run.usage().operations, journal, plans },
            Halt::Waiting => {
                let planner = (manner == Manner::Planning).then(|| run.planner(&[])).flatten();
                plans.extend(planner.map(|planner| (journal.len(), planner.unwrap().finish())));
                run = Run::resume(&run.snapshot().unwrap(), stopped_clock()).unwrap();
                let answer = world.answer(run.request().unwrap());
                run.reply(Reply::Person(answer)).unwrap();
            }
            Halt::Unfit(unfit) => panic!("{unfit}"),
        }
    }
}

fn row(text: &str, number: i64) -> Value {
    json!({"a": text, "b": text.repeat(20), "n": number, "tags": [text]})
}

fn json_text(value: &Value) -> JsonText {
    JsonText::parse(value.to_string()).unwrap()
}

/// A system may repeat what it was asked for.
fn found_by(question: &str) -> Value {
    if is_marked(question) { row(MARKER, MARKED_NUMBER) } else { row("found", 6) }
}

pub(super) struct World {
    pub(super) random: Rng,
    /// Whether the person leaves every request waiting.
    pub(super) absent: bool,
}

impl World {
    /// A step that says it is risky is in a `try`.
    fn fails(&mut self, step: &str) -> bool {
        step.contains("risky") && self.random.bool()
    }

    fn answer(&mut self, request: &PersonRequest) -> Answer {
        let options = request.options.as_ref().map_or(0, Vec::len);
        match request.kind {
            // No script reads the answer, so a No would end its run.
            RequestKind::Confirm => Answer::Confirm(true),
            RequestKind::Choose => Answer::Choose(self.random.usize(..options)),
            RequestKind::ChooseMany => Answer::ChooseMany((self.random.usize(..options)..options).collect()),
            RequestKind::Input => Answer::Form(Data::record([("a", "typed".into()), ("b", "in".into())])),
            RequestKind::Approve if self.fails(&request.prompt) => Answer::Reject { reason: Some(MARKER.into()) },
            RequestKind::Approve => Answer::Approve { edits: Vec::new() },
            RequestKind::Question => Answer::Text("the first".into()),
        }
    }
}

impl Host for World {
    fn call_tool(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        if self.fails(call.arguments.as_str()) {
            return Err(CallError::Refused(MARKER.into()));
        }
        let found = found_by(call.arguments.as_str());
        Ok(ToolReply::Data(json_text(&match call.tool.as_str() {
            "rows" => json!([found, row("other", 7)]),
            "report" => json!({"page": 1, "data": {"deals": [{"deal": found}, {"deal": row("other", 7)}]}}),
            _ => found,
        })))
    }

    fn fetch_page(&mut self, request: &PageRequest) -> Result<Page, CallError> {
        Ok(Page {
            rows: json_text(&json!([found_by(&format!("{:?}", request.filters))])),
            next: None,
            versions: <_>::default(),
        })
    }

    fn ask_model(&mut self, request: &ModelRequest) -> Result<ModelReply, CallError> {
        let (text, row) = (MARKER.repeat(self.random.usize(1..30)), row(MARKER, MARKED_NUMBER));
        let answer = json!({
            "text": text, "column": "a", "score": MARKED_NUMBER, "index": 0, "flag": self.random.bool(),
            "kind": "b", "kinds": ["a", "b"], "words": [text, MARKER], "row": row, "rows": [row, row],
            "extra": {"kind": "a", "why": text},
            "notes_by_name": {"a": text, "b": text}, "kinds_by_name": {"a": "a", "b": "a", MARKER: "b"},
        });
        let said = if self.fails(&request.instruction) {
            Said::Error(MARKER.into())
        } else if request.tools.is_some() && request.transcript.is_empty() {
            Said::Actions(vec![Action::Question { id: "1".into(), text }])
        } else {
            Said::Answer(answer.to_string())
        };
        Ok(ModelReply { said, cost: Number::ZERO, raw: None })
    }

    fn ask_person(&mut self, request: &PersonRequest) -> Option<Answer> {
        (!self.absent).then(|| self.answer(request))
    }
}
