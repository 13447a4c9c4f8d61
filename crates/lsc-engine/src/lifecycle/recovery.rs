//! Brings a stored run back to where its journal ends: from its last snapshot, or else from its start, it is given
//! the recorded replies again. Nothing is sent meanwhile, and a call that differs from its record is an error.

use std::collections::VecDeque;
use std::time::Duration;

use lsc_project::{Config, Fixtures, Project};
use lsc_store::tables::parts::Part;
use lsc_store::tables::{parts, runs};
use lsc_store::{CancelRequest, RunId, State};
use lsc_vm::{Call, CallError, Catalog, Driver, Entry, Limits, PersonRequest, Reply, Run, Script, block_on};
use serde::Serialize;

use crate::clock::clock;
use crate::engine::Engine;
use crate::error::EngineError;
use crate::holds::guard::WriteGuard;
use crate::holds::{Question, account};
use crate::journal::origin::Origin;
use crate::journal::record::{self, Event, JournalRecord};
use crate::journal::state::RunState;
use crate::journal::writer::{JournalWriter, Place};
use crate::launch::backend::{Backend, start_connectors};
use crate::lifecycle::Caller;
use crate::lifecycle::driver::ActiveRun;

/// A stored run that this process owns, and has not brought into memory.
pub(crate) struct Claimed {
    pub(crate) writer: JournalWriter,
    /// A run that is stored as `Running` or `Queued` is `Stopped` here, since no other process has its lock.
    pub(crate) state: State,
    /// It is queued because its connectors could not be started.
    pub(crate) is_blocked: bool,
    pub(crate) cancel_request: Option<CancelRequest>,
    pub(super) records: Vec<JournalRecord>,
}

enum Recorded {
    Entry(Box<Entry>),
    Gates(bool, Catalog),
    Limits(Limits),
}

/// Gives a run its recorded replies, and stops it where they end.
struct RecoveryDriver<'a> {
    recorded: VecDeque<Recorded>,
    backend: &'a mut Backend,
    script: Script,
    /// The line of the last step that has started.
    line: u32,
}

enum Recovery {
    CaughtUp,
    Diverged,
}

impl Claimed {
    /// Fails with `Over` for a run that is over, and with `Busy` for one that has an owner.
    pub(crate) fn claim(engine: &Engine, id: &RunId) -> Result<Self, EngineError> {
        Self::claim_if(engine, id, |state| !state.is_over())
    }

    pub(super) fn claim_if(engine: &Engine, id: &RunId, can_go_on: fn(State) -> bool) -> Result<Self, EngineError> {
        let over = |state: State| match state.is_over() {
            true => EngineError::Over { run: id.clone(), state },
            false => EngineError::Busy(id.clone()),
        };
        let state = engine.summary(id)?.state;
        if !can_go_on(state) {
            return Err(over(state));
        }
        let lock = engine.store.lock(id.as_str()).map_err(|error| engine.failed(error))?;
        let lock = lock.ok_or_else(|| EngineError::Busy(id.clone()))?;
        let stored = engine.read(|sql| {
            let Some(row) = runs::find(sql, id)? else { return Ok(None) };
            let origin = Origin::read(sql, id)?;
            Ok(Some((record::read(sql, id, row.journal_length)?, origin, row)))
        })?;
        let (records, origin, row) = stored.ok_or_else(|| engine.no_run(id))?;
        let state = match row.summary.state {
            state if !can_go_on(state) => {
                state.is_over().then(|| lock.retire());
                return Err(over(state));
            }
            State::Running | State::Queued => State::Stopped,
            state => state,
        };
        let writer = JournalWriter::for_stored_run(engine, lock, origin, RunState::of(&records), &row);
        let is_blocked = row.summary.problem.is_some() && state == State::Stopped && row.cancel_request.is_none();
        Ok(Self { writer, state, is_blocked, cancel_request: row.cancel_request, records })
    }

    /// Brings the run to where its journal ends. It has no connector yet.
    pub(crate) fn recover(self, caller: &mut Caller<'_>) -> Result<ActiveRun, EngineError> {
        let Self { writer, mut records, .. } = self;
        let engine = &writer.engine;
        let (id, origin) = (writer.id(), &writer.origin);
        let (place, start, fixtures) = engine.read(|sql| {
            let place: Option<Place> =
                parts::find(sql, id, Part::Place)?.map(|body| serde_json::from_slice(&body)).transpose()?;
            let start =
                if place.is_some() { Some(Part::Snapshot) } else { origin.has_inputs_file.then_some(Part::Inputs) };
            let start = start.map(|part| parts::get(sql, id, part)).transpose()?;
            let fixtures = origin.fixtures.as_ref().map(|_| parts::text(parts::get(sql, id, Part::Fixtures)?));
            Ok((place, start, fixtures.transpose()?))
        })?;
        let run = match (&place, start) {
            (Some(_), Some(snapshot)) => {
                Run::resume_beside_journal(&snapshot, records.iter().flat_map(JournalRecord::entries), clock())
            }
            (_, inputs) => {
                let file = inputs.map(parts::text).transpose().map_err(|error| engine.failed(error))?;
                Run::restart(
                    origin.source(),
                    &origin.catalog,
                    origin.settings.clone(),
                    &origin.inputs(file.as_deref()),
                    clock(),
                )
            }
        };
        let run = run.map_err(|error| EngineError::Snapshot { run: id.clone(), error })?;

        let Place { journal_length: done, cursors } = place.unwrap_or_default();
        let backend = match origin.fixtures.as_deref().zip(fixtures) {
            Some((path, text)) => Backend::Fixtures {
                fixtures: Box::new(Fixtures::parse(path, text)?),
                cursors: cursors.unwrap_or_default(),
            },
            None => Backend::Nobody,
        };
        let mut active =
            ActiveRun { run, writer, backend, guard: WriteGuard::default(), obstacle: None, replied_by: None };
        active.catch_up(records.split_off(done.min(records.len())))?;
        if let Some(step) = active.writer.state.history.steps.last().filter(|_| !active.run.is_computing()) {
            (caller.watch)(&Entry::Started(step.start.clone()));
        }
        Ok(active)
    }
}

impl ActiveRun {
    fn catch_up(&mut self, records: Vec<JournalRecord>) -> Result<(), EngineError> {
        let took = records.iter().fold(Duration::ZERO, |sum, record| sum.saturating_add(record.took));
        // The replay must not run out of time where the run was given more. A script can catch the end of its AI calls,
        // so that limit rises only where it did then.
        let ai_calls = self.run.settings().limits.ai_calls;
        self.run.set_limits(Limits { ai_calls, ..self.writer.limits().clone() });
        let last_retry = records.iter().rposition(|record| matches!(record.event, Event::Retried { .. }));
        for (position, record) in records.iter().enumerate() {
            for entry in record.entries() {
                if let Entry::Early(early) = entry {
                    self.run.restore_early(early, Some(position) < last_retry);
                }
            }
        }
        let (recorded, script) = (recorded(records), self.run.script().clone());
        let mut driver = RecoveryDriver { recorded, backend: &mut self.backend, script, line: 1 };
        let stopped = driver.apply_changes(&mut self.run).and_then(|()| block_on(self.run.drive_with(&mut driver)));
        if !matches!(stopped, Err(Recovery::CaughtUp)) {
            return Err(EngineError::Diverged { run: self.writer.id().clone(), line: driver.line });
        }
        self.run.add_calling_time(took);
        Ok(())
    }

    /// Reads the config again, starts the run's connectors, and closes any gate that is now closed.
    ///
    /// If a connector may lead to another account, the run gets no connectors, and this gives the question to ask.
    pub(crate) fn reconnect(&mut self) -> Result<Option<Question>, EngineError> {
        let origin = &self.writer.origin;
        let config = self.writer.engine.config_of(origin)?;
        let app = origin.record.app.as_ref().and_then(|name| config.apps.get(name));
        let mut catalog;
        if let Backend::Fixtures { fixtures, .. } = &mut self.backend {
            **fixtures = std::mem::take(&mut **fixtures).for_project(&config);
            catalog = Project::catalog_of(&config, Some(fixtures));
            // The run keeps the fixtures that it started with, but a gate that their file now closes is closed.
            if let Ok(now) = Fixtures::load(fixtures.path()) {
                catalog
                    .connectors
                    .iter_mut()
                    .for_each(|connector| connector.allow_updates &= !now.closes(&connector.name));
            }
        } else {
            catalog = Project::catalog_of(&config, None);
            if self.run.script().needs_services() {
                let mut services = self.writer.engine.services(&config)?;
                services.keep_documents_in(self.writer.engine.documents_of(&origin.record.id));
                let started = start_connectors(services.as_mut(), &config, &origin.catalog.connectors, &mut catalog)?;
                self.guard = WriteGuard::new(started, app, origin.settings.nonce);
                for (connector, now) in self.guard.accounts() {
                    if let question @ Some(_) = account::check(&self.writer, connector, now)? {
                        return Ok(question);
                    }
                }
                self.run.model_tiers().into_iter().try_for_each(|tier| services.prepare_model(tier))?;
                self.backend = Backend::Live(services);
            }
        }
        if self.run.close_gates(origin.allowed_by_flag || app.is_some_and(|app| app.allow_updates), &catalog) {
            let (allow_updates, catalog) = (self.run.settings().allow_updates, self.run.catalog().clone());
            self.writer.add(JournalRecord::now(Event::Gates { allow_updates, catalog }));
        }
        Ok(None)
    }
}

impl Engine {
    /// As it is now. A project that has been moved or copied takes its runs along, and its settings are the ones that count.
    pub(super) fn config_of(&self, origin: &Origin) -> Result<Config, EngineError> {
        let path = origin.config.as_deref().map(|path| self.config.as_deref().unwrap_or(path));
        Ok(path.map(Config::load).transpose()?.unwrap_or_default())
    }
}

impl RecoveryDriver<'_> {
    /// Applies the gates and the limits that changed at this point of the journal, and stops the run if it ends here.
    fn apply_changes(&mut self, run: &mut Run) -> Result<(), Recovery> {
        loop {
            match self.recorded.front() {
                Some(Recorded::Gates(allow_updates, catalog)) => _ = run.close_gates(*allow_updates, catalog),
                Some(Recorded::Limits(limits)) => {
                    run.set_limits(Limits { ai_calls: limits.ai_calls, ..run.settings().limits.clone() })
                }
                Some(Recorded::Entry(_)) | None => break,
            }
            self.recorded.pop_front();
        }
        if self.recorded.is_empty() { Err(Recovery::CaughtUp) } else { Ok(()) }
    }
}

impl Driver for RecoveryDriver<'_> {
    type Stop = Recovery;

    async fn record(&mut self, run: &mut Run, mut entries: Vec<Entry>) -> Result<(), Recovery> {
        if run.write_to_prepare().is_some() {
            let after_start = self.recorded.get(entries.iter().filter(|entry| is_exchange(entry)).count());
            run.reply(preparation_reply(after_start)).map_err(|_| Recovery::Diverged)?;
            entries.extend(run.take_entries());
        }
        for entry in entries.iter().filter(|entry| is_exchange(entry)) {
            self.line = if let Entry::Started(start) = entry { start.line } else { self.line };
            if !matches!(self.recorded.pop_front(), Some(Recorded::Entry(record)) if same(entry, &record)) {
                return Err(Recovery::Diverged);
            }
        }
        self.apply_changes(run)
    }

    async fn call(&mut self, call: Call<'_>) -> Result<Option<Reply>, Recovery> {
        let Some(Recorded::Entry(entry)) = self.recorded.front() else { return Err(Recovery::Diverged) };
        let Entry::Reply(reply) = &**entry else { return Err(Recovery::Diverged) };
        // The backend is fixtures or nothing. Fixtures must come as far through their lists as they did then.
        self.backend.make_call(call, self.script.catalog());
        Ok(Some(reply.clone()))
    }
}

/// Only a refusal is recorded. The checks are not made again, since the books and the checks may both have changed.
fn preparation_reply(recorded: Option<&Recorded>) -> Reply {
    match recorded {
        Some(Recorded::Entry(entry)) if let Entry::Refused { reason, .. } = &**entry => {
            Reply::Failed(CallError::Refused(reason.clone()))
        }
        _ => Reply::Prepared,
    }
}

/// What the run must do again, and the gates and limits that changed on the way.
fn recorded(records: Vec<JournalRecord>) -> VecDeque<Recorded> {
    let mut recorded = VecDeque::new();
    for record in records {
        match record.event {
            Event::Entries(entries) => {
                recorded.extend(entries.into_iter().filter(is_exchange).map(|entry| Recorded::Entry(Box::new(entry))))
            }
            Event::Gates { allow_updates, catalog } => recorded.push_back(Recorded::Gates(allow_updates, catalog)),
            Event::Limits { limits } => recorded.push_back(Recorded::Limits(limits)),
            _ => {}
        }
        // A write's end is not final while its outcome is unknown: a person can still settle it.
        let mut entries = recorded.iter().enumerate().rev().filter_map(|(at, recorded)| match recorded {
            Recorded::Entry(entry) => Some((at, &**entry)),
            Recorded::Gates(..) | Recorded::Limits(_) => None,
        });
        if let (Some((at, Entry::Reply(reply))), Some((_, call))) = (entries.next(), entries.next())
            && call.is_write()
            && matches!(reply, Reply::Failed(CallError::Interrupted(_)))
        {
            recorded.remove(at);
        }
    }
    recorded
}

/// Whether an entry must match its record. The wording of a log line or an error may differ between versions of `lsc`.
fn is_exchange(entry: &Entry) -> bool {
    !matches!(
        entry,
        Entry::Log(_)
            | Entry::Trusted(_)
            | Entry::Notice(_)
            | Entry::Unsent { .. }
            | Entry::Ended { .. }
            | Entry::Early(_)
    )
}

fn same(entry: &Entry, record: &Entry) -> bool {
    match (entry, record) {
        // The reply came from the record.
        (Entry::Reply(_), Entry::Reply(_)) => true,
        // Whether an approval takes edits is the checker's verdict, which may differ between versions of `lsc`.
        (Entry::Person(asked), Entry::Person(recorded)) => {
            is_same_json(&PersonRequest { read_only: recorded.read_only, ..asked.clone() }, recorded)
        }
        _ => is_same_json(entry, record),
    }
}

/// In JSON a tuple has become a list.
fn is_same_json<T: Serialize>(left: &T, right: &T) -> bool {
    serde_json::to_vec(left).is_ok_and(|left| serde_json::to_vec(right).is_ok_and(|right| left == right))
}
