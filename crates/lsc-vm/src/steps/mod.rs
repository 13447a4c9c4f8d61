//! The rules of each step. Every guard on what leaves a run, or enters it, is here.
//!
//! A step begins, and then is resumed with each reply until it is done or fails. What it must remember meanwhile is
//! a [`Pending`], which holds no heap value: those stay in the step's operands.

mod agent;
mod arguments;
mod ask;
mod label;
mod pipe_tables;
mod query;
mod request;
mod tool;
mod unwrap;
mod write;

use lsc_check::Program;
use lsc_check::step::{self, Operand, Setting, Step};
use lsc_stdlib::settings::{self, SettingError};
use lsc_stdlib::{Data, Heap, Value};
use serde::{Deserialize, Serialize};

use self::ask::Conversation;
pub use self::pipe_tables::has_pipe_table;
pub use self::unwrap::fenced_json;
use crate::bytecode::StepSite;
use crate::call::{Call, PageRequest, Preparation, Reply, ToolCall};
use crate::error::{ErrorKind, Problem};
use crate::journal::{Entry, StepKind, StepStart};
use crate::limits::reached;
use crate::machine::Machine;
use crate::person::{PersonRequest, UnfitAnswer};
use crate::run::Run;
use crate::script::Script;

/// What the entries of one step take up in memory, besides their data.
const STEP_BYTES: usize = 1024;

/// The call that a step is waiting on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pending {
    Tool(ToolCall),
    // A snapshot is never taken within a write.
    #[serde(skip)]
    Prepare(Preparation),
    /// It has been prepared, and is in the journal.
    #[serde(skip)]
    Write(Preparation),
    /// The rows so far are in the machine's scratch register.
    Page(PageRequest),
    Person(PersonRequest),
    Model(Conversation),
    AgentTool {
        conversation: Conversation,
        id: String,
        call: ToolCall,
    },
    AgentQuestion {
        conversation: Conversation,
        id: String,
        request: PersonRequest,
    },
}

pub(crate) enum Progress {
    Waiting(Box<Pending>),
    Done(Value),
    /// A write in a dry run.
    Unsent,
}

type Stepped = Result<Progress, Problem>;

/// Why a step did not accept what a model or a person gave it.
enum NotAccepted {
    /// What is wrong with it. The step goes on, so that the model or the person can try again.
    Unfit(String),
    /// The step fails.
    Failed(Problem),
}

impl<E: Into<Problem>> From<E> for NotAccepted {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl Pending {
    /// How far its step has come: the length of a conversation, and the cursor of a query.
    pub(crate) fn turn(&self) -> (usize, Option<&str>) {
        match self {
            Self::Model(conversation) | Self::AgentTool { conversation, .. } => {
                (conversation.request.transcript.len(), None)
            }
            Self::Page(request) => (0, request.cursor.as_deref()),
            _ => (0, None),
        }
    }

    pub(crate) fn call(&self) -> Call<'_> {
        match self {
            Self::Prepare(write) => Call::Prepare(write),
            Self::Tool(call) | Self::Write(Preparation { call, .. }) | Self::AgentTool { call, .. } => Call::Tool(call),
            Self::Page(request) => Call::Page(request),
            Self::Person(request) | Self::AgentQuestion { request, .. } => Call::Person(request),
            Self::Model(conversation) => Call::Model(&conversation.request),
        }
    }
}

pub(crate) struct StepRunner<'a> {
    run: &'a mut Run,
    program: &'a Program,
    step: &'a Step,
    site: &'a StepSite,
}

impl<'a> StepRunner<'a> {
    pub(crate) fn new(run: &'a mut Run, script: &'a Script, step: usize) -> Self {
        Self { run, program: &script.0.program, step: &script.0.program.steps[step], site: &script.0.code.steps[step] }
    }

    pub(crate) fn begin(mut self) -> Stepped {
        let (kind, subject) = match &self.step.kind {
            step::StepKind::Tool { tool, .. } => {
                let write = self.run.catalog.is_write(&tool.connector, &tool.tool);
                (if write { StepKind::Write } else { StepKind::Read }, tool.to_string())
            }
            step::StepKind::Query(query) => (StepKind::Query, format!("{}.{}", query.connector, query.object)),
            step::StepKind::Ask(ask) => (
                if ask.agent.is_some() { StepKind::Agent } else { StepKind::Ask },
                self.program.shapes[ask.shape].name.clone(),
            ),
            step::StepKind::Request(request) => (request::kinds(&request.kind).0, String::new()),
        };
        let start = StepStart { step: self.site.id.0, line: self.line(), kind, subject, instruction: None, data: None };
        self.run.journal.push(Entry::Started(start));
        let Machine { heap, registers, .. } = &mut self.run.machine;
        heap.hold(STEP_BYTES);
        heap.make_room(registers)?;

        match &self.step.kind {
            step::StepKind::Tool { tool, arguments } => self.begin_tool(tool, arguments),
            step::StepKind::Query(query) => self.begin_query(query),
            step::StepKind::Ask(ask) => self.begin_ask(ask),
            step::StepKind::Request(request) => self.begin_request(request),
        }
    }

    /// The outer error gives the pending call back, when the reply does not fit it.
    pub(crate) fn resume(mut self, pending: Pending, reply: &Reply) -> Result<Stepped, (Box<Pending>, UnfitAnswer)> {
        use step::StepKind::{Ask, Query, Request};
        Ok(match (pending, reply, &self.step.kind) {
            (Pending::Prepare(write), Reply::Prepared, _) => self.finish_preparation(write, None),
            (Pending::Prepare(write), Reply::Failed(error), _) => {
                self.finish_preparation(write, Some(error.to_string()))
            }
            (Pending::Write(write), Reply::Tool(reply), _) => self.finish_write(write, Ok(reply)),
            (Pending::Write(write), Reply::Failed(error), _) => self.finish_write(write, Err(error)),
            (Pending::Tool(call), Reply::Tool(reply), _) => self.finish_tool(&call, Ok(reply)),
            (Pending::Tool(call), Reply::Failed(error), _) => self.finish_tool(&call, Err(error)),
            (Pending::Page(request), Reply::Page(page), Query(query)) => self.add_page(query, request, page),
            (Pending::Page(request), Reply::Failed(error), _) => {
                Err(tool::failed_read(&format!("The query of {}.{}", request.connector, request.object), error))
            }
            (Pending::Model(conversation), Reply::Model(reply), Ask(ask)) => self.take_reply(ask, conversation, reply),
            (Pending::Model(_), Reply::Failed(error), _) => Err(ask::failed_call(error)),
            (Pending::AgentTool { conversation, id, .. }, Reply::Tool(reply), Ask(ask)) => {
                self.finish_agent_tool(ask, conversation, id, Ok(reply))
            }
            (Pending::AgentTool { conversation, id, .. }, Reply::Failed(error), Ask(ask)) => {
                self.finish_agent_tool(ask, conversation, id, Err(error))
            }
            (Pending::AgentQuestion { conversation, id, .. }, Reply::Person(answer), Ask(ask))
                if let Some(outcome) = agent::outcome_of_question(answer) =>
            {
                self.add_outcome(ask, conversation, id, outcome)
            }
            (Pending::Person(asked), Reply::Person(answer), Request(request)) => {
                match self.take_answer(request, &asked, answer) {
                    Ok(value) => Ok(Progress::Done(value)),
                    Err(NotAccepted::Unfit(why)) => return Err((Box::new(Pending::Person(asked)), UnfitAnswer(why))),
                    Err(NotAccepted::Failed(problem)) => Err(problem),
                }
            }
            (pending, ..) => {
                let unfit = match pending.call() {
                    Call::Person(request) => request::wrong_kind(request),
                    _ => "the reply is not of the kind that the run asked for".into(),
                };
                return Err((Box::new(pending), UnfitAnswer(unfit)));
            }
        })
    }

    /// The most AI calls and connector calls that the step takes. No rule bounds a query's pages or an agent's reads,
    /// so for those it is what a usual one stays within.
    pub(crate) fn most_calls(&self) -> (u64, u64) {
        const PAGES: u64 = lsc_stdlib::limits::QUERY_ROWS as u64 / 1_000 + 1;
        const READS_PER_ROUND: u64 = 4;
        match &self.step.kind {
            step::StepKind::Ask(ask) if let Some(agent) = &ask.agent => {
                let rounds = self.setting(Some(&agent.steps), settings::steps).ok().flatten().map_or(1, u64::from);
                (rounds, rounds * READS_PER_ROUND)
            }
            step::StepKind::Ask(ask) => {
                let retries = self.setting(ask.retries.as_ref(), settings::retries).ok().flatten();
                (1 + u64::from(retries.unwrap_or(settings::DEFAULT_RETRIES)), 0)
            }
            step::StepKind::Query(_) => (0, PAGES),
            step::StepKind::Tool { .. } | step::StepKind::Request(_) => (0, 1),
        }
    }

    fn heap(&mut self) -> &mut Heap {
        &mut self.run.machine.heap
    }

    fn line(&self) -> u32 {
        self.program.source.line_of(self.step.span)
    }

    fn operand(&self, operand: Operand) -> Value {
        self.run.machine[self.site.operands[operand.0]]
    }

    /// For an argument where `None` means the same as leaving it out.
    fn given(&self, operand: Option<Operand>) -> Option<Value> {
        operand.map(|operand| self.operand(operand)).filter(|value| !value.is_none())
    }

    fn setting<T>(
        &self,
        setting: Option<&Setting>,
        read: fn(&Data) -> Result<T, SettingError>,
    ) -> Result<Option<T>, Problem> {
        let heap = &self.run.machine.heap;
        Ok(match setting {
            None => None,
            Some(Setting::Literal(data)) => Some(read(data)?),
            Some(Setting::Param(name)) => {
                Some(read(&heap.export(heap.lookup_name(self.run.params, name).unwrap_or(Value::NONE))?)?)
            }
        })
    }

    /// The entry of this step's start, while the step is beginning.
    fn start_entry(&mut self) -> Option<&mut StepStart> {
        if let Some(Entry::Started(start)) = self.run.journal.last_mut() { Some(start) } else { None }
    }

    /// Enters a call in the journal, and waits on it. No call leaves once the run is out of time.
    fn wait(&mut self, entry: Entry, pending: Pending) -> Stepped {
        self.run.machine.heap.meter.check()?;
        let ahead = self.run.calls_ahead_of(self.site.id.0).connector_calls;
        let (spent, limits) = (&mut self.run.spent, &self.run.settings.limits);
        match pending.call() {
            Call::Tool(_) | Call::Page(_) if spent.connector_calls + ahead >= limits.connector_calls => {
                let fault = reached("connector_calls", format_args!("{} connector calls", limits.connector_calls));
                return Err(fault.with_help("Fetch many rows with one call, instead of one row with each.").into());
            }
            Call::Person(_) if spent.pauses >= lsc_stdlib::limits::PAUSES => {
                let message = format!("A run may wait for a person at most {} times.", lsc_stdlib::limits::PAUSES);
                return Err(Problem::new(ErrorKind::RunLimit, message).with_help("Ask about a whole list at once."));
            }
            Call::Tool(_) | Call::Page(_) => spent.connector_calls += 1,
            Call::Prepare(_) => {}
            Call::Model(_) => spent.ai_calls += 1,
            Call::Person(_) => spent.pauses += 1,
        }
        self.run.journal.push(entry);
        Ok(Progress::Waiting(Box::new(pending)))
    }

    fn count_fetched(&mut self, bytes: usize) -> Result<(), Problem> {
        let (spent, limits) = (&mut self.run.spent, &self.run.settings.limits);
        spent.fetched_bytes = spent.fetched_bytes.saturating_add(bytes as u64);
        if spent.fetched_bytes > limits.fetched_bytes() {
            let fault = reached("fetched_mb", format_args!("{} MB of fetched data", limits.most_fetched_mb()));
            return Err(fault.with_help("Fetch only the rows and fields that the script uses.").into());
        }
        Ok(())
    }
}
