//! Drives a run on its backend, and stores its journal as it goes.
//!
//! No call leaves until its entry is durable. The reply to a write, a model or a person is durable with the
//! entry of the next call, or sooner if that call does not come at once.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use lsc_store::tables::parts::Part;
use lsc_store::tables::writes::Claim;
use lsc_store::{CancelRequest, State};
use lsc_vm::{
    Call, CallError, ConcurrentHost, Driver, Entry, Halt, Outcome, Reply, Run, Script, StepKind, StepStart, ToolCall,
    block_on,
};

use crate::engine::Engine;
use crate::error::EngineError;
use crate::history::report::{Ending, Report};
use crate::holds::Question;
use crate::holds::guard::{Verdict, WriteGuard};
use crate::journal::large_replies;
use crate::journal::record::{Event, JournalRecord, Repeats};
use crate::journal::writer::JournalWriter;
use crate::launch::backend::Backend;
use crate::launch::prepare::{Confirmed, Prepared};
use crate::lifecycle::progress::LoopTimer;
use crate::lifecycle::{Caller, Session, retry};

/// The name in the audit for an answer from the fixtures.
const FIXTURES: &str = "fixtures";

/// A run that this process owns, and has in memory.
#[derive(Debug)]
pub(crate) struct ActiveRun {
    pub(crate) run: Run,
    pub(crate) writer: JournalWriter,
    pub(crate) backend: Backend,
    pub(crate) guard: WriteGuard,
    /// It stops the run at its next step that needs a connector or a model.
    pub(crate) obstacle: Option<Obstacle>,
    /// Who gave the reply that the run has not handed out for its journal yet.
    pub(crate) replied_by: Option<String>,
}

/// Why a recovered run has no connectors.
#[derive(Debug)]
pub(crate) enum Obstacle {
    /// A connector cannot be started, or the config cannot be read.
    Error(EngineError),
    /// A connector may now lead to another account.
    Hold(Question),
}

struct DurableDriver<'a, 'c> {
    writer: &'a mut JournalWriter,
    backend: &'a mut Backend,
    guard: &'a mut WriteGuard,
    obstacle: Option<Obstacle>,
    caller: &'a mut Caller<'c>,
    script: Script,
    /// Who gave the last reply, and how long it took.
    last_reply: (Option<String>, Duration),
    /// When the run began to wait for a call that overlaps others.
    waiting_since: Option<Instant>,
    loop_timer: LoopTimer,
}

#[derive(derive_more::From)]
enum Stop {
    Suspend(State),
    Cancel(CancelRequest),
    /// With the line of the step that could not be taken.
    Blocked(Box<Obstacle>, u32),
    #[from(EngineError)]
    Failed(Box<EngineError>),
}

impl ActiveRun {
    pub(crate) fn new(engine: &Engine, Confirmed(prepared): Confirmed) -> Self {
        let confirmation = prepared.proposal();
        let Prepared { run, origin, inputs_file, destination, backend, guard } = prepared;
        let mut writer = JournalWriter::for_new_run(engine, origin, !run.script().program().steps.is_empty());
        if let Some(request) = confirmation {
            writer.add(JournalRecord::now(Event::Proposed { request }));
        }
        if let Some(inputs) = inputs_file {
            writer.put(Part::Inputs, inputs.into_bytes());
        }
        if let Some(destination) = destination {
            writer.put(Part::Destination, destination.into_bytes());
        }
        if let Backend::Fixtures { fixtures, .. } = &backend {
            writer.put(Part::Fixtures, fixtures.text().into());
        }
        Self { run, writer, backend, guard, obstacle: None, replied_by: None }
    }

    /// A reply that does not fit changes nothing.
    pub(crate) fn reply(&mut self, reply: Reply, by: Option<&str>) -> Result<(), EngineError> {
        self.plan_for(&reply)?;
        self.replied_by = by.map(String::from);
        self.run.reply(reply).map_err(|error| self.writer.unfit(error))
    }

    /// Drives a recovered run. The answer that the run has just been given is stored before any connector is started,
    /// since a connector may be down. If `caller.stop` is set, none is started, and `drive` suspends the run before
    /// its next step.
    pub(crate) fn go_on(mut self, caller: &mut Caller<'_>) -> Result<Session, EngineError> {
        let entries = self.run.take_entries();
        if !entries.is_empty() {
            entries.iter().for_each(|entry| (caller.watch)(entry));
            self.writer.usage = self.run.usage();
            self.writer
                .add(JournalRecord { by: self.replied_by.take(), ..JournalRecord::now(Event::Entries(entries)) });
        }
        if self.writer.state.has_unknown_write() && !self.run.has_ended() {
            let cut_off = CallError::Interrupted("lsc was stopped before it had recorded a reply.".into());
            self.reply(Reply::Failed(cut_off), None)?;
        }
        if !self.run.has_ended() && !caller.stop.is_cancelled() {
            if self.writer.has_unsaved_records()
                && let Some(request) = self.writer.save(State::Running)?
            {
                return Ok(self.writer.cancel(request)?.into());
            }
            self.obstacle =
                self.reconnect().map_or_else(|error| Some(Obstacle::Error(error)), |it| it.map(Obstacle::Hold));
        }
        self.drive(caller)
    }

    pub(crate) fn drive(mut self, caller: &mut Caller<'_>) -> Result<Session, EngineError> {
        self.run.set_canceller(caller.stop.clone());
        self.backend.set_limits(self.writer.limits());
        let (script, last_reply) = (self.run.script().clone(), (self.replied_by.take(), Duration::ZERO));
        let Self { run, writer, backend, guard, obstacle, .. } = &mut self;
        let mut driver = DurableDriver {
            writer,
            backend,
            guard,
            obstacle: obstacle.take(),
            caller,
            script,
            last_reply,
            waiting_since: None,
            loop_timer: LoopTimer::default(),
        };
        match block_on(run.drive_with(&mut driver)) {
            Ok(Halt::Ended(outcome)) => self.end(outcome),
            Ok(Halt::Waiting) => self.pause(),
            Ok(Halt::Unfit(error)) if self.run.request().is_some() => {
                let (run, fixture) = (self.writer.id().clone(), self.backend.cursors().map(|cursors| cursors.person));
                self.pause().and(Err(EngineError::Unfit { run, fixture, error }))
            }
            Ok(Halt::Unfit(error)) => Err(self.writer.unfit(error)),
            Err(Stop::Suspend(state)) => self.suspend(state),
            Err(Stop::Cancel(request)) => Ok(self.writer.cancel(request)?.into()),
            Err(Stop::Blocked(obstacle, line)) => self.wait_for(*obstacle, line),
            Err(Stop::Failed(error)) => Err(*error),
        }
    }

    /// After an error the run is queued, so that a worker or `lsc expire` tries it again.
    pub(crate) fn wait_for(mut self, obstacle: Obstacle, line: u32) -> Result<Session, EngineError> {
        let error = match obstacle {
            Obstacle::Error(error) => error,
            Obstacle::Hold(question) => {
                self.writer.add(question.into_record(line, None));
                return self.suspend(State::Waiting);
            }
        };
        if let Some(request) = self.writer.save(State::Queued)? {
            return Ok(self.writer.cancel(request)?.into());
        }
        self.writer.engine.queue().retry_later(self.writer.id(), &error.to_string())?;
        let mut report = self.writer.into_report(State::Queued);
        report.notices.push(format!("What was decided is stored, but the run cannot go on yet: {error}"));
        Ok(Session { obstacle: Some(error), ..Session::of(report, self.run, None) })
    }

    fn pause(mut self) -> Result<Session, EngineError> {
        let snapshot = self
            .run
            .snapshot_beside_journal()
            .map_err(|error| EngineError::Snapshot { run: self.writer.id().clone(), error })?;
        self.writer.put_snapshot(snapshot, self.backend.cursors())?;
        self.add_plan()?;
        self.suspend(State::Waiting)
    }

    /// Stores the run in a state from which it can go on. On a server a stopped run is queued, so that a worker takes
    /// it up. That is how an answer from a web page reaches a worker.
    pub(crate) fn suspend(mut self, state: State) -> Result<Session, EngineError> {
        let state = if state == State::Stopped && self.writer.engine.is_worker { State::Queued } else { state };
        if let Some(request) = self.writer.save(state)? {
            return Ok(self.writer.cancel(request)?.into());
        }
        if state == State::Queued {
            self.writer.release_to_workers();
        }
        let report = Report { dropped_log_lines: self.run.dropped_log_lines(), ..self.writer.into_report(state) };
        Ok(Session::of(report, self.run, None))
    }

    fn end(mut self, outcome: Outcome) -> Result<Session, EngineError> {
        if let Some(request) = self.writer.save_delayed_reply()? {
            return Ok(self.writer.cancel(request)?.into());
        }
        self.writer.usage = self.run.usage();
        let can_be_retried = retry::is_possible(&outcome, &self.writer.state);
        let ending = Ending { can_be_retried, ..Ending::new(outcome, self.run.dropped_log_lines()) };
        // The VM reports a run that was stopped for now as cancelled.
        if ending.state() == State::Cancelled {
            return self.suspend(State::Stopped);
        }
        let (report, unsaved) = self.writer.end(ending);
        match unsaved {
            Some(error @ EngineError::Busy(_)) => Err(error),
            unsaved => Ok(Session::of(report, self.run, unsaved)),
        }
    }
}

impl Driver for DurableDriver<'_, '_> {
    type Stop = Stop;

    /// Entries that are not added to the journal here are computed again when the run goes on.
    async fn record(&mut self, run: &mut Run, mut entries: Vec<Entry>) -> Result<(), Stop> {
        if let Some(step) = started_step(&entries).filter(|step| step.kind.needs_services()) {
            self.stop_at_obstacle(step.line)?;
        }
        prepare_write(run, self.backend);
        entries.extend(run.take_entries());
        let is_reply = matches!(entries.first(), Some(Entry::Reply(_)));
        if !is_reply && self.caller.stop.is_cancelled() {
            return Err(Stop::Suspend(State::Stopped));
        }
        self.last_reply.1 += self.waiting_since.take().map_or(Duration::ZERO, |since| since.elapsed());
        self.loop_timer.tick(&self.writer.engine, run);
        let (by, took) = if is_reply { std::mem::take(&mut self.last_reply) } else { Default::default() };
        let mut record = JournalRecord { by, took, ..JournalRecord::now(Event::Entries(entries)) };
        if let Some(Entry::Tool(call)) = record.entries().last().filter(|entry| entry.is_write())
            && let Some(claim) = self.guard.claim(self.writer, call)
        {
            let call = call.clone();
            return self.record_write(run, record, &call, claim);
        }
        let is_call = matches!(record.entries().last(), Some(Entry::Tool(_) | Entry::Page(_) | Entry::Model { .. }));
        if is_call && !large_replies::is_in(&mut record) && self.writer.append_call(&record, None, run.usage())? {
            self.show(&record);
            return Ok(());
        }
        unless_cancelled(self.writer.save_delayed_reply()?)?;
        self.add(run, record);

        // A read can be made again, so its reply waits for the next save.
        let step = self.writer.state.history.steps.last();
        let must_be_kept = step.is_some_and(|step| !matches!(step.start.kind, StepKind::Read | StepKind::Query));
        if is_reply && must_be_kept && run.is_computing() {
            unless_cancelled(self.writer.delay_reply_during(|| {
                run.compute_ahead();
                prepare_write(run, self.backend);
            })?)?;
        }
        Ok(())
    }

    fn concurrent_host(&mut self) -> Option<&mut dyn ConcurrentHost> {
        self.backend.concurrent()
    }

    fn before_waiting(&mut self) -> Result<(), Stop> {
        self.waiting_since = Some(Instant::now());
        self.save_before_call(false)
    }

    /// They are stored at once, so that a crash pays for none of them twice.
    async fn record_early(&mut self, run: &mut Run, entries: Vec<Entry>) -> Result<(), Stop> {
        self.loop_timer.tick(&self.writer.engine, run);
        self.writer.usage = run.usage();
        self.writer.add(JournalRecord::now(Event::Entries(entries)));
        unless_cancelled(self.writer.save_before_call()?)
    }

    async fn call(&mut self, call: Call<'_>) -> Result<Option<Reply>, Stop> {
        let (is_person, is_write) = (matches!(call, Call::Person(_)), matches!(call, Call::Tool(call) if call.write));
        loop {
            if !is_person {
                self.stop_at_obstacle(self.writer.state.line())?;
                self.save_before_call(is_write)?;
            }
            let lease = is_write.then(|| self.writer.lease()).flatten();
            lease.iter().for_each(|lease| self.backend.send_writes_within(lease.clone()));
            let began = Instant::now();
            let reply = self.backend.make_call(call, self.script.catalog());
            // A write that the lease held back has not left. The next save finds out who owns the run.
            if !lease.is_some_and(|lease| lease.has_refused()) {
                self.last_reply = (is_person.then(|| FIXTURES.into()), began.elapsed());
                return Ok(reply);
            }
        }
    }
}

impl DurableDriver<'_, '_> {
    fn show(&mut self, record: &JournalRecord) {
        record.entries().iter().for_each(|entry| (self.caller.watch)(entry));
    }

    fn add(&mut self, run: &Run, record: JournalRecord) {
        self.show(&record);
        self.writer.usage = run.usage();
        self.writer.add(record);
    }

    fn stop_at_obstacle(&mut self, line: u32) -> Result<(), Stop> {
        self.obstacle.take().map_or(Ok(()), |obstacle| Err(Stop::Blocked(obstacle.into(), line)))
    }

    /// Commits a live write's record with its claim, or else skips the write or holds the run. `record` ends in `call`.
    fn record_write(
        &mut self,
        run: &mut Run,
        mut record: JournalRecord,
        call: &ToolCall,
        mut claim: Claim,
    ) -> Result<(), Stop> {
        // A held run must show its notices, although the rest of the record waits.
        let notices: Vec<Entry> =
            record.entries().iter().filter(|it| matches!(it, Entry::Notice(_))).cloned().collect();
        if !notices.is_empty() {
            self.writer.add(JournalRecord::now(Event::Entries(notices)));
        }
        unless_cancelled(self.writer.save_as_running()?)?;
        let mut is_routine = self.guard.is_routine(self.writer, &claim);
        loop {
            let verdict = match std::mem::take(&mut is_routine) {
                true => Verdict::Send { turn: 0, earlier: None },
                false => self.guard.judge(self.writer, call, &claim, run.keeps_result())?,
            };
            // Its time must come after that of any decision that the verdict has added.
            record.at = Timestamp::now();
            match verdict {
                Verdict::Hold(question) => {
                    let line = started_step(record.entries()).map_or(1, |step| step.line);
                    self.writer.add(question.into_record(line, Some(&call.arguments)));
                    return Err(Stop::Suspend(State::Waiting));
                }
                Verdict::Skip { earlier, reply } => {
                    self.add(run, record);
                    self.writer.add(JournalRecord::now(Event::Repeated { earlier, repeats: Repeats::Skip }));
                    return Ok(run.reply(reply).map_err(|error| self.writer.unfit(error))?);
                }
                Verdict::Send { turn, earlier } => {
                    (claim.write.position, claim.at, claim.turn) = (self.writer.state.journal_length, record.at, turn);
                    if self.writer.append_call(&record, Some(&claim), run.usage())? {
                        self.guard.mark(&claim);
                        self.show(&record);
                        if let Some(earlier) = earlier {
                            self.writer.add(JournalRecord::now(Event::Repeated { earlier, repeats: Repeats::Send }));
                        }
                        return Ok(());
                    }
                    unless_cancelled(self.writer.save(State::Running)?)?;
                }
            }
        }
    }

    fn save_before_call(&mut self, is_write: bool) -> Result<(), Stop> {
        // A recorded write is sent even after a stop. Otherwise recovery would take its outcome for unknown.
        if !is_write && self.caller.stop.is_cancelled() {
            return Err(Stop::Suspend(State::Stopped));
        }
        unless_cancelled(self.writer.save_before_call()?).inspect_err(|_| {
            let unsent = Reply::Failed(CallError::Unavailable("the run was cancelled before it was sent.".into()));
            self.writer.add(JournalRecord::now(Event::Entries(vec![Entry::Reply(unsent)])));
        })
    }
}

/// A write is prepared before the entries of its step are stored, so that they share one commit with its own entry.
fn prepare_write(run: &mut Run, backend: &mut Backend) {
    let reply =
        run.write_to_prepare().and_then(|write| backend.make_call(Call::Prepare(write), run.script().catalog()));
    // Every reply fits a preparation.
    reply.into_iter().for_each(|reply| _ = run.reply(reply));
}

fn started_step(entries: &[Entry]) -> Option<&StepStart> {
    entries.iter().rev().find_map(|entry| if let Entry::Started(start) = entry { Some(start) } else { None })
}

fn unless_cancelled(request: Option<CancelRequest>) -> Result<(), Stop> {
    request.map_or(Ok(()), |request| Err(Stop::Cancel(request)))
}
