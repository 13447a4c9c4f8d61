//! One run of a script. It does no I/O: it hands out what it needs, and goes on when it is given the reply.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use lsc_check::step::StepKind;
use lsc_check::{Catalog, Source};
use lsc_stdlib::settings::ModelTier;
use lsc_stdlib::{Clock, Context, Deadline, Deliverable, Meter, OutputError, TICKS_PER_OPERATION, Value};
use serde::{Deserialize, Serialize};

use crate::bytecode::StepSite;
use crate::call::{Call, CallError, Preparation, Reply};
use crate::error::{ErrorKind, Problem, RunError};
use crate::inputs::{self, BoundInputs, InputError, Inputs};
use crate::journal::{Entry, StepStatus, Trust};
use crate::limits::{Limits, Spent, Usage};
use crate::machine::{Machine, Stop};
use crate::overlap::EarlyCalls;
use crate::person::{PersonRequest, UnfitAnswer};
use crate::script::Script;
use crate::snapshot::SnapshotError;
use crate::steps::{Pending, Progress, StepRunner};

/// What is fixed when a run starts, and stays fixed across its pauses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// Writes are checked and recorded, and never sent.
    pub dry_run: bool,
    /// The app's write gate.
    pub allow_updates: bool,
    pub limits: Limits,
    pub started_at: Timestamp,
    pub today: Date,
    /// A random number that tells this run's writes from those of any other.
    pub nonce: u64,
}

impl Settings {
    pub(crate) fn write_key(&self, update: u64) -> String {
        format!("{:x}-{:016x}-{update}", self.started_at.as_second().unsigned_abs(), self.nonce)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done(Deliverable),
    Failed(RunError),
}

/// What a run needs next.
#[derive(Debug)]
pub enum Turn<'a> {
    /// Keep these entries of the journal, then advance again. The entry of a call comes last, and is handed out before
    /// the call. The entry of a reply comes first, and is handed out before the run computes any further.
    Record(Vec<Entry>),
    /// Make this call, once, and give its result to [`Run::reply`].
    Call(Call<'a>),
    Ended(Outcome),
}

/// Ends runs from any thread: at once while they compute, and otherwise when the step that they are in is over.
///
/// Its clones share one flag. It can also be made from a flag that something else sets, such as a signal.
#[derive(Clone, Debug, Default, derive_more::From)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// One that has cancelled nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends every run that has it, and any that is given it later.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called, so that a host can give up a slow read.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Debug)]
pub struct Run {
    pub(crate) script: Script,
    pub(crate) settings: Settings,
    /// The script's connectors, with their gates as they are now.
    pub(crate) catalog: Catalog,
    pub(crate) machine: Machine,
    /// The record of `Params`, which a step's settings read.
    pub(crate) params: Value,
    pub(crate) spent: Spent,
    pub(crate) versions: KnownVersions,
    pub(crate) early: EarlyCalls,
    pub(crate) state: State,
    /// The entries that have not been handed out.
    pub(crate) journal: Vec<Entry>,
    pub(crate) clock: Clock,
    canceller: Option<Canceller>,
    /// When time was last added to `spent`.
    timed_until: Duration,
}

/// By connector, the version of each record that the run has seen.
pub(crate) type KnownVersions = BTreeMap<String, Arc<BTreeMap<String, i64>>>;

#[derive(Clone, Debug)]
pub(crate) enum State {
    Computing,
    InStep { step: usize, pending: Box<Pending> },
    Ended(Box<Outcome>),
}

impl Run {
    pub fn start(script: &Script, settings: Settings, inputs: &Inputs<'_>, clock: Clock) -> Result<Self, InputError> {
        let mut run = Self::new(script.clone(), settings, clock);
        let (arguments, params) = inputs::bind(script.program(), &mut run.machine.heap, inputs)?;
        for (register, argument) in script.0.code.variables.iter().zip(arguments) {
            run.machine[*register] = argument;
        }
        run.set_params(params);
        run.begin_counting(0);
        Ok(run)
    }

    /// Restarts a run from its origin, for a replay of its recorded replies. The script is not checked again, since a
    /// stricter checker must not stop a run that has begun.
    pub fn restart(
        source: Source,
        catalog: &Catalog,
        settings: Settings,
        inputs: &Inputs<'_>,
        clock: Clock,
    ) -> Result<Self, SnapshotError> {
        let script = Script::recompile(source, catalog)?;
        Self::start(&script, settings, inputs, clock).map_err(|error| SnapshotError::Damaged(error.to_string()))
    }

    /// Only for a run that has just been started, since the script may change its inputs.
    pub fn bound_inputs(&mut self) -> BoundInputs {
        let arguments = self.script.0.code.variables.iter().map(|register| self.machine[*register]);
        let bound = inputs::bound(self.script.program(), &self.machine.heap, arguments, self.params);
        // The script is not charged for it.
        self.begin_counting(0);
        bound
    }

    pub(crate) fn new(script: Script, settings: Settings, clock: Clock) -> Self {
        let context = Context::new(settings.started_at, settings.today, script.program().patterns.clone());
        let mut machine = Machine::new(&script.0.code, context);
        settings.limits.apply_to(&mut machine.heap);
        Self {
            catalog: script.catalog().clone(),
            script,
            settings,
            machine,
            params: Value::NONE,
            spent: Spent::default(),
            versions: KnownVersions::new(),
            early: EarlyCalls::default(),
            state: State::Computing,
            journal: Vec::new(),
            timed_until: clock.elapsed(),
            clock,
            canceller: None,
        }
    }

    /// For looking ahead. Nothing that the copy does reaches this run.
    pub(crate) fn copy(&self) -> Self {
        let Settings { started_at, today, .. } = self.settings;
        Self {
            script: self.script.clone(),
            settings: self.settings.clone(),
            catalog: self.catalog.clone(),
            machine: self.machine.copy(Context::new(started_at, today, self.script.program().patterns.clone())),
            params: self.params,
            spent: self.spent.clone(),
            versions: self.versions.clone(),
            early: EarlyCalls::default(),
            state: self.state.clone(),
            journal: Vec::new(),
            clock: self.clock.clone(),
            canceller: None,
            timed_until: self.clock.elapsed(),
        }
    }

    /// The record of `Params` gets an extra register, so that the garbage collector keeps it.
    pub(crate) fn set_params(&mut self, params: Value) {
        self.params = params;
        self.machine.registers.push(params);
    }

    /// Loading is over, and was not charged.
    pub(crate) fn begin_counting(&mut self, ticks: i64) {
        self.machine.heap.assume_all_live();
        self.machine.heap.meter = Meter::new(0, self.settings.limits.most_operations());
        self.machine.heap.meter.expect_statements_of(self.script.0.code.longest_statement);
        self.machine.heap.meter.add(ticks);
    }

    pub fn advance(&mut self) -> Turn<'_> {
        self.compute_ahead();
        if !self.journal.is_empty() {
            return Turn::Record(self.take_entries());
        }
        match &self.state {
            State::InStep { pending, .. } => Turn::Call(pending.call()),
            State::Ended(outcome) => Turn::Ended((**outcome).clone()),
            State::Computing => Turn::Record(Vec::new()),
        }
    }

    /// The entries that have not been handed out. It computes nothing.
    pub fn take_entries(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.journal)
    }

    /// Does the computing of the next [`Run::advance`], and hands nothing out.
    pub fn compute_ahead(&mut self) {
        if self.is_computing() && self.journal.is_empty() {
            self.timed(true, Self::compute);
        }
    }

    /// Gives the run the result of the call that it handed out. A reply that does not fit changes nothing.
    pub fn reply(&mut self, reply: Reply) -> Result<(), UnfitAnswer> {
        self.drop_own_early_call();
        let (step, pending) = match std::mem::replace(&mut self.state, State::Computing) {
            State::InStep { step, pending } => (step, pending),
            other => {
                self.state = other;
                return Err(UnfitAnswer("the run is not waiting for anything".into()));
            }
        };
        if !matches!(pending.call(), Call::Person(_)) {
            self.spent.calling += self.clock.elapsed().saturating_sub(self.timed_until);
        }
        let is_preparation = matches!(pending.call(), Call::Prepare(_));
        self.timed(false, |run| {
            let (script, ticks, entry) = (run.script.clone(), run.machine.heap.meter.ticks(), run.journal.len());
            match StepRunner::new(run, &script, step).resume(*pending, &reply) {
                Ok(progress) => {
                    // After an unreadable reply, as after no reply, the outcome of a write is unknown.
                    let is_lost = progress.as_ref().is_err_and(|problem| problem.kind == ErrorKind::WriteInterrupted);
                    let reply = match reply {
                        Reply::Tool(_) if is_lost => {
                            Reply::Failed(CallError::Interrupted("its reply cannot be read".into()))
                        }
                        reply => reply,
                    };
                    if !is_preparation {
                        run.journal.insert(entry, Entry::Reply(reply));
                    }
                    run.proceed(step, progress);
                    Ok(())
                }
                Err((pending, unfit)) => {
                    run.machine.heap.meter.add(ticks - run.machine.heap.meter.ticks());
                    run.state = State::InStep { step, pending };
                    Err(unfit)
                }
            }
        })
    }

    /// The question that the run is waiting on.
    pub fn request(&self) -> Option<&PersonRequest> {
        let State::InStep { pending, .. } = &self.state else { return None };
        if let Call::Person(request) = pending.call() { Some(request) } else { None }
    }

    /// The write that the run is waiting to have prepared. A driver may reply before it records the step's first entries,
    /// and then record them together with the write's own.
    pub fn write_to_prepare(&self) -> Option<&Preparation> {
        let State::InStep { pending, .. } = &self.state else { return None };
        if let Pending::Prepare(write) = &**pending { Some(write) } else { None }
    }

    /// The write whose reply the run is waiting on.
    pub fn pending_write(&self) -> Option<&Preparation> {
        let State::InStep { pending, .. } = &self.state else { return None };
        if let Pending::Write(write) = &**pending { Some(write) } else { None }
    }

    /// The step that the run is in.
    pub(crate) fn step(&self) -> Option<usize> {
        if let State::InStep { step, .. } = self.state { Some(step) } else { None }
    }

    pub(crate) fn is_write(&self, step: usize) -> bool {
        let kind = &self.script.program().steps[step].kind;
        matches!(kind, StepKind::Tool { tool, .. } if self.catalog.is_write(&tool.connector, &tool.tool))
    }

    pub fn script(&self) -> &Script {
        &self.script
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// It includes the calls that have been made ahead of the run.
    pub fn usage(&self) -> Usage {
        let (Spent { ai_calls, connector_calls, cost, .. }, early) = (&self.spent, self.early_usage());
        Usage {
            ai_calls: ai_calls + early.ai_calls,
            connector_calls: connector_calls + early.connector_calls,
            cost: cost.plus(early.cost).unwrap_or(*cost),
            operations: (self.ticks() / TICKS_PER_OPERATION).max(0).unsigned_abs(),
        }
    }

    /// For each of [`Script::points`], whether the run has been there. A snapshot does not keep this.
    pub fn reached(&self) -> Vec<bool> {
        self.script.0.code.points.iter().map(|(_, mark)| !self.machine[*mark].is_unset()).collect()
    }

    /// How many log lines there were beyond those that a run keeps.
    pub fn dropped_log_lines(&self) -> u64 {
        self.machine.context.log.dropped()
    }

    /// From now on, `canceller` ends the run.
    pub fn set_canceller(&mut self, canceller: Canceller) {
        self.canceller = Some(canceller);
    }

    /// Replaces the clock with one that counts from the same moment.
    pub fn set_clock(&mut self, clock: Clock) {
        self.clock = clock;
    }

    /// Whether [`Run::advance`] will compute before it hands anything out.
    pub fn is_computing(&self) -> bool {
        matches!(self.state, State::Computing)
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended(_))
    }

    /// Whether the script keeps the result of the step that it is in.
    pub fn keeps_result(&self) -> bool {
        matches!(self.state, State::InStep { step, .. } if self.script.0.code.steps[step].target.is_some())
    }

    /// Adds the time that the replayed calls took when they were first made.
    pub fn add_calling_time(&mut self, took: Duration) {
        self.spent.calling = self.spent.calling.saturating_add(took);
    }

    /// The tiers that its AI steps use, with its parameters as they are.
    pub fn model_tiers(&mut self) -> Vec<ModelTier> {
        let script = self.script.clone();
        let mut tiers = Vec::new();
        for step in 0..script.program().steps.len() {
            tiers.extend(StepRunner::new(self, &script, step).model_tier().filter(|tier| !tiers.contains(tier)));
        }
        tiers
    }

    /// For tests of the collector: the results must be the same.
    #[doc(hidden)]
    pub fn collect_at_every_safe_point(&mut self) {
        self.machine.heap.collect_at_every_safe_point();
    }

    pub(crate) fn ticks(&self) -> i64 {
        self.machine.heap.meter.ticks() + self.machine.uncounted_ticks(&self.script.0.code)
    }

    fn timed<T>(&mut self, may_cancel: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let (began, (left, fault)) = (self.clock.elapsed(), self.settings.limits.time_left(&self.spent));
        self.machine.heap.meter.set_deadline(Some(Deadline {
            clock: self.clock.clone(),
            at: began.saturating_add(left),
            fault,
            // Reading a reply is never interrupted.
            early: self.canceller.as_ref().filter(|_| may_cancel).map(|canceller| canceller.0.clone()),
        }));
        let result = work(self);
        self.timed_until = self.clock.elapsed();
        self.spent.computing += self.timed_until.saturating_sub(began);
        result
    }

    fn compute(&mut self) {
        let script = self.script.clone();
        while self.is_computing() {
            let stopped = self.machine.run(&script.0.program, &script.0.code, &script.0.code.instructions);
            self.journal.extend(self.machine.context.log.lines.drain(..).map(Entry::Log));
            for ((position, reason), times) in std::mem::take(&mut self.machine.context.log.trusted) {
                let line = Some(script.source().line_of(script.0.code.places[position].span));
                self.journal.push(Entry::Trusted(Trust { line, reason, times }));
            }
            let ended = match stopped {
                _ if self.is_cancelled() => Err(cancelled()),
                Ok(Stop::Step(step)) => {
                    if self.are_notices_due(&script.program().steps[step].kind) {
                        self.raise_notices();
                    }
                    let progress = StepRunner::new(self, &script, step).begin();
                    self.proceed(step, progress);
                    continue;
                }
                Ok(Stop::Returned(value)) => self.deliver(value),
                Ok(Stop::AssertionFailed(message)) => Err(self.failed_assertion(message)),
                Err(fault) => Err(fault.into()),
            };
            self.end(ended);
        }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.canceller.as_ref().is_some_and(Canceller::is_cancelled)
    }

    fn end(&mut self, ended: Result<Deliverable, Problem>) {
        self.raise_notices();
        let outcome = match ended {
            Ok(deliverable) => Outcome::Done(deliverable),
            Err(problem) => {
                // The meter reports a cancellation as a deadline that has passed.
                let early = problem.kind == ErrorKind::RunLimit && self.is_cancelled();
                let problem = if early { cancelled() } else { problem };
                Outcome::Failed(self.machine.locate(problem, &self.script.0.program, &self.script.0.code))
            }
        };
        self.state = State::Ended(Box::new(outcome));
    }

    fn deliver(&mut self, value: Value) -> Result<Deliverable, Problem> {
        let Machine { heap, registers, .. } = &mut self.machine;
        heap.make_room(registers)?;
        let most_cells = self.settings.limits.most_cells();
        heap.deliver(value, self.script.program().output, most_cells).map_err(|error| match error {
            OutputError::Fault(fault) => fault.into(),
            OutputError::WrongKind { .. } => Problem::new(ErrorKind::OutputError, error.to_string()),
            OutputError::TooManyCells { .. } => {
                let problem = Problem::new(ErrorKind::OutputError, error.to_string());
                Problem { limit: Some("cells"), ..problem.with_help("Return totals, or fewer rows or columns.") }
            }
        })
    }

    pub(crate) fn failed_assertion(&self, message: Value) -> Problem {
        if message.is_unset() {
            return Problem::new(ErrorKind::AssertionFailed, "The condition of this assert is false.");
        }
        self.machine
            .heap
            .to_string(message)
            .map_or_else(Problem::from, |message| Problem::new(ErrorKind::AssertionFailed, message))
    }

    /// Acts on how far a step has come: waits, goes on after it, enters its `except`, or fails.
    pub(crate) fn proceed(&mut self, step: usize, progress: Result<Progress, Problem>) {
        let script = self.script.clone();
        let site = &script.0.code.steps[step];
        let (value, status) = match progress {
            Ok(Progress::Waiting(pending)) => return self.state = State::InStep { step, pending },
            Ok(Progress::Done(value)) => (value, StepStatus::Done),
            Ok(Progress::Unsent) => (Value::NONE, StepStatus::Unsent),
            Err(problem) => return self.handle(site, problem),
        };
        self.journal.push(Entry::Ended { status, error: None });
        if let Some(target) = site.target {
            self.machine[target] = value;
        }
        if let Some(origin) = site.origin {
            // Two steps with an `except` are most often alternatives, so the result of one must not pass for that of
            // the other.
            let place = if site.handlers.is_empty() { self.place_of(site) } else { script.source().text().len() };
            self.machine[origin] = Value::count(place);
        }
        self.machine.position += 1;
    }

    fn place_of(&self, site: &StepSite) -> usize {
        self.script.program().steps[site.id.0].span.start as usize
    }

    fn handle(&mut self, site: &StepSite, problem: Problem) {
        let catches = |failures: &[_]| failures.iter().any(|failure| problem.kind == ErrorKind::Step(*failure));
        let handler = site.handlers.iter().find(|handler| catches(&handler.failures));
        let status = if handler.is_some() { StepStatus::Handled } else { StepStatus::Failed };
        self.journal.push(Entry::Ended { status, error: Some(problem.message.clone()) });
        self.machine.heap.hold(problem.message.len());
        let Some(handler) = handler else { return self.end(Err(problem)) };
        if let Some(finding) = problem.if_handled {
            self.observe(*finding);
        }
        // A value from an earlier pass of a loop belongs to another item.
        let place = self.place_of(site);
        if let Some((target, origin)) = site.target.zip(site.origin)
            && self.machine[origin].as_int() >= Some(place as i64)
        {
            (self.machine[target], self.machine[origin]) = (Value::UNSET, Value::count(place));
        }
        if let Some(register) = handler.message {
            // The message may quote a model or another system.
            self.machine.heap.start_tracking_taint();
            match self.machine.heap.text(&problem.message) {
                Ok(message) => self.machine[register] = message.tainted_if(true),
                Err(fault) => return self.end(Err(fault.into())),
            }
        }
        self.machine.take(handler.jump);
    }
}

fn cancelled() -> Problem {
    Problem::new(ErrorKind::Cancelled, "The run was cancelled.")
}
