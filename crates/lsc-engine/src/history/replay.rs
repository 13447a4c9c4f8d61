//! Runs a script against the record of a past run. It starts no connector, asks nobody and stores nothing.
//!
//! A call gets the reply that the same call got. So after an edit, an answer never lands on another item.

use std::collections::{BTreeMap, VecDeque};
use std::convert::Infallible;

use lsc_project::Project;
use lsc_store::tables::parts;
use lsc_store::tables::parts::Part;
use lsc_store::{RunId, State};
use lsc_vm::{
    Answer, CallError, Catalog, Data, Entry, Gates, Given, Halt, History, Host, JsonText, Message, ModelReply,
};
use lsc_vm::{
    ModelRequest, Page, PageRequest, PersonRequest, Preparation, Reply, Run, Script, Source, ToolCall, ToolReply, Write,
};
use serde::Serialize;

use crate::clock::clock;
use crate::engine::Engine;
use crate::error::{EngineError, Refused};
use crate::history::Stored;
use crate::history::report::{Ending, Report};
use crate::journal::state::RunState;

#[derive(Debug, Serialize)]
pub struct Replayed {
    /// None of its writes is sent.
    #[serde(flatten)]
    pub report: Report,
    pub changes: Changes,
}

/// How a replay differs from the run that it replays.
#[derive(Debug, Serialize)]
pub struct Changes {
    pub of: RunId,
    pub same: bool,
    pub same_end: bool,
    pub value_before: Option<JsonText>,
    pub writes_added: Vec<Write>,
    pub writes_removed: Vec<Write>,
}

/// The replies of a journal, each under what its call said.
#[derive(Default)]
struct RecordedHost {
    replies: BTreeMap<String, VecDeque<Reply>>,
    /// The recorded requests that the replay has not asked yet, with their keys. A changed request is matched here.
    requests: VecDeque<(String, PersonRequest)>,
    /// What came of preparing each write: the reason if it was refused.
    preparations: BTreeMap<String, VecDeque<Option<String>>>,
    /// For the checks of a write that the run did not make.
    catalog: Catalog,
    notices: Vec<String>,
}

impl Engine {
    /// `edited` is another text to run. `params` win over those that the run had.
    pub fn replay(
        &self,
        id: &RunId,
        project: &Project,
        edited: Option<Source>,
        params: &[(String, Given)],
    ) -> Result<Replayed, EngineError> {
        let Stored { summary, origin, records, ending, .. } = self.stored(id)?;
        let file = self.read(|sql| parts::find(sql, id, Part::Inputs)?.map(parts::text).transpose())?;
        if origin.has_inputs_file && file.is_none() {
            return Err(EngineError::InputsNotKept(id.clone()));
        }
        let source = edited.unwrap_or_else(|| origin.source());
        let script = Script::compile(source.clone(), &widened(&origin.catalog, project.catalog()), Gates::None)
            .map_err(|diagnostics| Refused { source: source.clone(), diagnostics, dry_run: origin.record.dry_run })?;
        let mut inputs = origin.inputs(file.as_deref());
        inputs.params.retain(|(name, value)| script.check_param(name, value).is_ok());
        inputs.params.extend_from_slice(params);
        let state = RunState::of(&records);
        let limits = state.limits.clone().unwrap_or_else(|| origin.settings.limits.clone());
        let mut run = Run::start(&script, lsc_vm::Settings { limits, ..origin.settings.clone() }, &inputs, clock())
            .map_err(|error| EngineError::Input { error, help: None })?;
        let bound = run.bound_inputs();

        let before = Report::of(&origin, state, summary.state, summary.usage);
        let before = ending.into_iter().fold(before, Report::ended);
        let (mut record, mut history) =
            (RecordedHost::of(crate::journal::record::entries(records), script.catalog()), History::default());
        let Ok(halt) = run.drive(&mut record, &mut |entries| {
            entries.iter().for_each(|entry| history.add(entry));
            Ok::<(), Infallible>(())
        });
        history.writes.iter_mut().for_each(|write| (write.sent, write.unknown) = (false, false));
        if let Some(request) = run.request() {
            record.notices.push(format!("The record has no answer to the request at line {}", request.line));
        }
        let report = Report {
            state: Some(State::Waiting),
            inputs: bound.inputs,
            params: bound.params,
            history,
            notices: record.notices,
            usage: run.usage(),
            ..Report::new(source, origin.record.dry_run)
        };
        let report = match halt {
            Halt::Ended(outcome) => report.ended(Ending::new(outcome, run.dropped_log_lines())),
            Halt::Waiting | Halt::Unfit(_) => report,
        };
        Ok(Replayed { changes: Changes::between(id, before, &report), report })
    }
}

/// The run's connectors as they were, with the other tools and connectors that are known today.
fn widened(then: &Catalog, mut now: Catalog) -> Catalog {
    for connector in &then.connectors {
        let today =
            now.connectors.iter().position(|known| known.name == connector.name).map(|at| now.connectors.remove(at));
        let built_in = lsc_connectors::connector(&connector.name, connector.kind.as_deref());
        let others = today.and_then(|today| today.tools).or(built_in.tools).unwrap_or_default();
        let others = others.iter().filter(|tool| connector.tool(&tool.name).is_none());
        let tools = connector.tools.as_ref().map(|tools| tools.iter().chain(others).cloned().collect());
        now.connectors.push(lsc_vm::catalog::Connector { tools, ..connector.clone() });
    }
    Catalog { open: false, ..now }
}

impl Changes {
    fn between(of: &RunId, before: Report, after: &Report) -> Self {
        let without = |writes: &[Write], others: &[Write]| {
            let key = |write: &Write| tool_key(&write.connector, &write.tool, &write.arguments);
            let mut spare: BTreeMap<String, usize> = BTreeMap::new();
            others.iter().for_each(|write| *spare.entry(key(write)).or_default() += 1);
            let mut is_matched = |write: &Write| {
                spare.get_mut(&key(write)).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
            };
            writes.iter().filter(|write| !is_matched(write)).cloned().collect::<Vec<_>>()
        };
        let (old, new) = (&before.history.writes, &after.history.writes);
        let (writes_added, writes_removed) = (without(new, old), without(old, new));
        let failure = |report: &Report| report.error.as_ref().map(|error| (error.kind, error.message.clone()));
        let same_end =
            before.state == after.state && before.result == after.result && failure(&before) == failure(after);
        let same = same_end && writes_added.is_empty() && writes_removed.is_empty();
        let value_before = before.result.filter(|_| !same_end).map(|result| result.value);
        Self { of: of.clone(), same, same_end, value_before, writes_added, writes_removed }
    }
}

fn tool_key(connector: &str, tool: &str, arguments: &JsonText) -> String {
    format!("{connector}.{tool} {}", arguments.sorted())
}

fn page_key(request: &PageRequest) -> String {
    let PageRequest { connector, object, select, filters, wanted, cursor } = request;
    let filters: Vec<_> = filters.iter().map(|filter| (&filter.field, filter.op, filter.value.to_json())).collect();
    format!("{:?}", (connector, object, select, filters, wanted, cursor))
}

fn model_key(instruction: &str, data: &JsonText, attempt: usize) -> String {
    format!("{:?}", (instruction, data, attempt))
}

fn person_key(request: &PersonRequest) -> String {
    format!("{:?}", (request.kind, &request.prompt, &request.options, &request.form, &request.value))
}

impl RecordedHost {
    fn of(entries: Vec<Entry>, catalog: &Catalog) -> Self {
        let (mut record, mut step, mut key) = (Self { catalog: catalog.clone(), ..Self::default() }, None, None);
        let mut follows_refusal = false;
        for entry in entries {
            match &entry {
                Entry::Refused { call, reason } => record.add_preparation(call, Some(reason.clone())),
                Entry::Tool(call) | Entry::Unsent { call, .. } if call.write && !follows_refusal => {
                    record.add_preparation(call, None)
                }
                _ => {}
            }
            follows_refusal = matches!(entry, Entry::Refused { .. });
            match entry {
                Entry::Started(start) => step = start.instruction.zip(start.data),
                Entry::Tool(call) => key = Some(tool_key(&call.connector, &call.tool, &call.arguments)),
                Entry::Page(request) => key = Some(page_key(&request)),
                Entry::Model { attempt, .. } => {
                    key = step.as_ref().map(|(instruction, data)| model_key(instruction, data, attempt as usize))
                }
                Entry::Person(request) => {
                    key = Some(person_key(&request));
                    record.requests.push_back((person_key(&request), request));
                }
                Entry::Reply(reply) => {
                    record.replies.entry(key.take().unwrap_or_default()).or_default().push_back(reply)
                }
                _ => {}
            }
        }
        record
    }

    fn add_preparation(&mut self, call: &ToolCall, refusal: Option<String>) {
        let key = tool_key(&call.connector, &call.tool, &call.arguments);
        self.preparations.entry(key).or_default().push_back(refusal);
    }

    fn reply(&mut self, key: &str) -> Option<Reply> {
        next_of(self.replies.get_mut(key)?)
    }

    fn replay<T>(&mut self, key: &str, what: &str, of_kind: fn(Reply) -> Option<T>) -> Result<T, CallError> {
        match self.reply(key) {
            Some(Reply::Failed(error)) => Err(error),
            reply => reply.and_then(of_kind).ok_or_else(|| {
                CallError::Unavailable(format!("The recorded run has no reply to {what}, and a replay calls nothing."))
            }),
        }
    }
}

/// Equal calls get their replies in order, and any further one the last again.
fn next_of<T: Clone>(replies: &mut VecDeque<T>) -> Option<T> {
    if replies.len() > 1 { replies.pop_front() } else { replies.front().cloned() }
}

impl Host for RecordedHost {
    fn prepare_write(&mut self, write: &Preparation) -> Result<(), CallError> {
        let key = tool_key(&write.call.connector, &write.call.tool, &write.call.arguments);
        match self.preparations.get_mut(&key).and_then(next_of) {
            Some(refusal) => refusal.map(CallError::Refused).map_or(Ok(()), Err),
            None => lsc_connectors::check_write(&self.catalog, write),
        }
    }

    fn call_tool(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        let key = tool_key(&call.connector, &call.tool, &call.arguments);
        if call.write && !self.replies.contains_key(&key) {
            return Ok(ToolReply::Data(Data::None.to_json()));
        }
        let what = format!("{}.{} with these arguments", call.connector, call.tool);
        self.replay(&key, &what, |reply| if let Reply::Tool(reply) = reply { Some(reply) } else { None })
    }

    fn fetch_page(&mut self, request: &PageRequest) -> Result<Page, CallError> {
        let what = format!("this query of {}.{}", request.connector, request.object);
        self.replay(&page_key(request), &what, |reply| if let Reply::Page(page) = reply { Some(page) } else { None })
    }

    fn ask_model(&mut self, request: &ModelRequest) -> Result<ModelReply, CallError> {
        let attempt = 1 + request.transcript.iter().filter(|message| matches!(message, Message::Model(_))).count();
        let key = model_key(&request.instruction, &request.data, attempt);
        self.replay(&key, "this prompt with this data", |reply| {
            if let Reply::Model(reply) = reply { Some(reply) } else { None }
        })
    }

    fn ask_person(&mut self, request: &PersonRequest) -> Option<Answer> {
        let key = person_key(request);
        let exact = self.requests.iter().position(|(known, _)| *known == key);
        let is_alike = |asked: &PersonRequest| {
            (asked.kind, &asked.options, &asked.form) == (request.kind, &request.options, &request.form)
        };
        let position = exact.or_else(|| self.requests.iter().position(|(_, asked)| is_alike(asked)))?;
        let (key, asked) = self.requests.remove(position)?;
        let Reply::Person(answer) = self.reply(&key)? else { return None };
        if exact.is_some() {
            return Some(answer);
        }
        self.notices.push(format!(
            "The request at line {} is not what was asked then. It got the answer to {}",
            request.line,
            lsc_vm::wording::quoted(&asked.prompt)
        ));
        // An edit names a place in the value that was shown then.
        Some(if matches!(answer, Answer::Approve { .. }) && asked.value != request.value {
            Answer::Approve { edits: Vec::new() }
        } else {
            answer
        })
    }
}
