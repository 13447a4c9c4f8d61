//! Writes one run to the store, for its owner. What is added waits here until it is saved, all of it or none.

mod calls;
mod group_commit;

use std::sync::Arc;

use jiff::Timestamp;
use lsc_project::Cursors;
use lsc_store::spool::Head;
use lsc_store::tables::audit::{Extension, store_chain};
use lsc_store::tables::documents::{self, CompressedReply};
use lsc_store::tables::parts::Part;
use lsc_store::tables::{journal, parts, runs, writes};
use lsc_store::{
    Access, CancelRequest, ChainHead, Lock, RunId, State, Statement, StoreError, Transaction, Work, tables,
};
use lsc_vm::{Limits, Outcome, RunError, UnfitAnswer, Usage};
use serde::{Deserialize, Serialize};

use crate::audit;
use crate::engine::Engine;
use crate::error::EngineError;
use crate::history::report::{Ending, Report};
use crate::journal::origin::Origin;
use crate::journal::record::{Event, JournalRecord};
use crate::journal::state::{PendingRequest, RunState};
use crate::journal::{due, large_replies};

use self::group_commit::GroupCommit;

/// A finished script with no step keeps its inputs only for a replay, and only if that is cheap.
const LARGEST_IDLE_INPUTS: usize = 64 << 10;
const MOST_ONCE_PER_TRIES: usize = 100;

#[derive(Debug)]
pub(crate) struct JournalWriter {
    pub(crate) engine: Engine,
    pub(crate) origin: Origin,
    /// It includes the unsaved records.
    pub(crate) state: RunState,
    pub(crate) usage: Usage,
    has_steps: bool,
    /// It has failed, and keeps what it needs in order to be resumed.
    can_be_retried: bool,
    /// A run that ends before it is first saved needs no lock.
    lock: Option<Arc<dyn Lock>>,
    /// The lock's term just before the last commit, which showed that the run had no other owner.
    term: u64,
    saved: Saved,
    unsaved: Unsaved,
    group_commit: Option<GroupCommit>,
}

/// What the store knows of the run.
#[derive(Debug, Default)]
struct Saved {
    /// 0 until the run is in the store.
    revision: i64,
    sent: u32,
    write_attempts: u32,
    /// Whether this owner has stored the run as running.
    is_running: bool,
    audit_head: ChainHead,
}

#[derive(Debug, Default)]
struct Unsaved {
    records: Vec<JournalRecord>,
    audit: Vec<tables::audit::Change>,
    /// The position of a write that has been refused, which gives up its claim.
    refused_write: Option<i64>,
    parts: Vec<(Part, Vec<u8>)>,
    decision: Option<lsc_store::Decision>,
    large_replies: Vec<CompressedReply>,
    /// A reply has been left for the commit of the next call.
    has_delayed_reply: bool,
}

/// Where in the journal and in the fixtures a snapshot was taken.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Place {
    #[serde(rename = "moments")]
    pub(crate) journal_length: usize,
    pub(crate) cursors: Option<Cursors>,
}

impl JournalWriter {
    pub(crate) fn for_new_run(engine: &Engine, origin: Origin, has_steps: bool) -> Self {
        let (state, usage, lock, term, saved, unsaved, group_commit) = Default::default();
        let (engine, can_be_retried) = (engine.clone(), false);
        Self { engine, origin, state, usage, has_steps, can_be_retried, lock, term, saved, unsaved, group_commit }
    }

    pub(crate) fn for_stored_run(
        engine: &Engine,
        lock: Box<dyn Lock>,
        origin: Origin,
        state: RunState,
        row: &runs::RunRow,
    ) -> Self {
        let (sent, write_attempts) = (state.sent, state.write_attempts);
        let saved = Saved {
            revision: row.revision,
            sent,
            write_attempts,
            is_running: false,
            audit_head: row.audit_head.clone(),
        };
        let (lock, usage) = (Some(lock.into()), row.summary.usage.clone());
        Self { lock, state, usage, saved, ..Self::for_new_run(engine, origin, true) }
    }

    pub(crate) fn id(&self) -> &RunId {
        &self.origin.record.id
    }

    pub(crate) fn limits(&self) -> &Limits {
        self.state.limits.as_ref().unwrap_or(&self.origin.settings.limits)
    }

    pub(crate) fn add(&mut self, mut record: JournalRecord) {
        self.unsaved.audit.extend(audit::changes(&self.origin, &self.state, &record));
        if self.state.is_refusal(&record) {
            self.unsaved.refused_write = self.state.last_write;
        }
        self.state.add(&record);
        self.unsaved.large_replies.extend(large_replies::take_out(&mut record));
        self.unsaved.records.push(record);
    }

    pub(crate) fn has_unsaved_records(&self) -> bool {
        !self.unsaved.records.is_empty()
    }

    pub(crate) fn put(&mut self, part: Part, body: Vec<u8>) {
        self.unsaved.parts.push((part, body));
    }

    /// It is saved with the answer, in this owner's first commit.
    pub(crate) fn put_decision(&mut self, pending: &PendingRequest, answer: &lsc_vm::Answer, by: &str) {
        self.unsaved.decision = Some(pending.decided(self.id(), answer, by));
    }

    pub(crate) fn put_snapshot(&mut self, snapshot: Vec<u8>, cursors: Option<&Cursors>) -> Result<(), EngineError> {
        let place = Place { journal_length: self.state.journal_length as usize, cursors: cursors.cloned() };
        let place = serde_json::to_vec(&place).map_err(|error| self.failed(error.into()))?;
        self.unsaved.parts.extend([(Part::Snapshot, snapshot), (Part::Place, place)]);
        Ok(())
    }

    /// Commits what is unsaved, and gives any request to cancel the run that another process has left.
    pub(crate) fn save(&mut self, state: State) -> Result<Option<CancelRequest>, EngineError> {
        self.commit(state, &mut |_| Ok(())).map_err(|error| self.failed(error))
    }

    pub(crate) fn enqueue(&mut self, also: Work<'_>) -> Result<(), EngineError> {
        let state = if self.state.request.is_some() { State::Waiting } else { State::Queued };
        self.commit(state, also).map_err(|error| self.failed(error))?;
        self.release_to_workers();
        Ok(())
    }

    pub(crate) fn release_to_workers(&mut self) {
        self.lock = None;
        self.engine.store.notify();
    }

    /// The report comes back even when the store cannot be told.
    pub(crate) fn end(mut self, ending: Ending) -> (Report, Option<EngineError>) {
        let state = ending.state();
        self.can_be_retried = ending.can_be_retried;
        let saved = serde_json::to_vec(&ending).map_err(StoreError::from).and_then(|body| {
            self.put(Part::Ending, body);
            self.commit(state, &mut |_| Ok(()))
        });
        if saved.is_ok() && state.is_over() {
            self.lock.iter().for_each(|lock| lock.retire());
        }
        let unsaved = saved.err().map(|error| self.failed(error));
        (self.into_report(state).ended(ending), unsaved)
    }

    pub(crate) fn cancel(self, request: CancelRequest) -> Result<Report, EngineError> {
        let line = self.state.request.as_ref().map_or(self.state.line(), |pending| pending.request.line);
        self.cancel_at(line, request)
    }

    pub(crate) fn cancel_at(
        mut self,
        line: u32,
        CancelRequest { by, reason }: CancelRequest,
    ) -> Result<Report, EngineError> {
        let message = format!("{by} cancelled the run{}", reason.as_ref().map_or(".".into(), |why| format!(": {why}")));
        let error = RunError::cancelled(message, &self.origin.source(), line);
        self.add(JournalRecord::by(&by, Event::Cancelled { reason }));
        let (report, unsaved) = self.end(Ending::new(Outcome::Failed(error), 0));
        unsaved.map_or(Ok(report), Err)
    }

    pub(crate) fn into_report(self, state: State) -> Report {
        Report::of(&self.origin, self.state, state, self.usage)
    }

    /// Gives the lock's term.
    fn require_lock(&self) -> Result<u64, StoreError> {
        self.lock.as_ref().map_or(Ok(Some(0)), |lock| lock.term())?.ok_or(StoreError::Conflict)
    }

    /// The position of the first record that is not in the store.
    fn first_unsaved(&self) -> i64 {
        self.state.journal_length - self.unsaved.records.len() as i64
    }

    /// What is unsaved of the audit, and then `more`.
    fn extend_audit(&self, more: &[tables::audit::Change]) -> Result<Extension, StoreError> {
        Extension::of(self.id(), &self.saved.audit_head, self.unsaved.audit.iter().chain(more))
    }

    /// For the journal: what is unsaved, and then `call`.
    fn statements<'a>(
        &'a self,
        call: Option<&'a JournalRecord>,
    ) -> impl Iterator<Item = Result<Statement, StoreError>> {
        let records = (self.first_unsaved()..).zip(self.unsaved.records.iter().chain(call));
        let refusal = self.unsaved.refused_write.map(|position| Ok(writes::mark_refused(self.id(), position)));
        records.map(|(position, record)| journal::append(self.id(), position, record)).chain(refusal)
    }

    fn mark_saved(&mut self, state: State, audit_head: ChainHead) {
        let RunState { sent, write_attempts, .. } = self.state;
        let (revision, is_running) = (self.saved.revision + 1, state == State::Running);
        self.saved = Saved { revision, sent, write_attempts, is_running, audit_head };
        self.unsaved = Unsaved::default();
    }

    fn parts_to_keep(&self, state: State) -> impl Iterator<Item = (Part, &[u8])> {
        let outlives_run = |part, body: &[u8]| match part {
            Part::Inputs => self.has_steps || body.len() <= LARGEST_IDLE_INPUTS,
            Part::Origin | Part::Ending | Part::Destination => true,
            Part::Fixtures | Part::Snapshot | Part::Place => false,
        };
        let parts = self.unsaved.parts.iter().map(|(part, body)| (*part, &body[..]));
        parts.filter(move |(part, body)| !state.is_over() || self.can_be_retried || outlives_run(*part, body))
    }

    fn commit(&mut self, state: State, also: Work<'_>) -> Result<Option<CancelRequest>, StoreError> {
        let (is_new, at) = (self.saved.revision == 0, Timestamp::now());
        if is_new {
            self.put(Part::Origin, serde_json::to_vec(&self.origin)?);
        }
        let can_be_spooled = is_new && state.is_over() && !self.has_steps && self.unsaved.audit.is_empty();
        if let Some(spool) = self.engine.spool.as_ref().filter(|_| can_be_spooled) {
            let (parts, bodies): (_, Vec<&[u8]>) = self.parts_to_keep(state).unzip();
            let (record, usage) = (self.origin.record.clone(), self.usage.clone());
            let journal = self.unsaved.records.iter().collect();
            return spool.put(&Head { record, state, ended_at: at, usage, journal, parts }, &bodies).map(|()| None);
        }
        if self.lock.is_none() && !state.is_over() && state != State::Queued {
            self.lock = Some(self.engine.store.lock(self.id().as_str())?.ok_or(StoreError::Conflict)?.into());
        }
        let (term, audit) = (self.require_lock()?, self.extend_audit(&[])?);
        let (store, mut change) = (&self.engine.store, |sql: &mut dyn Transaction| {
            also(sql)?;
            self.origin.uploads.iter().filter(|_| is_new).try_for_each(|upload| upload.store(sql, self.id()))?;
            self.write(sql, state, at, &audit)
        });
        let mut saved = store.with(Access::Write, &mut change);
        // Another run that starts with the same value for `once_per` has taken its turn, so it takes the next.
        for _ in 0..MOST_ONCE_PER_TRIES {
            if is_new && matches!(saved, Err(StoreError::Duplicate(_))) {
                saved = store.with(Access::Write, &mut change);
            }
        }
        let cancel_request = match saved {
            // The revision lets only one of the two tries through.
            Err(StoreError::Unconfirmed(_)) => store.with(Access::Write, &mut change).or_else(|error| {
                let made = store.with(Access::Read, |sql| runs::find_after(sql, self.id(), self.saved.revision, at))?;
                made.map(|row| row.cancel_request).ok_or(error)
            }),
            saved => saved,
        }?;
        self.term = term;
        self.mark_saved(state, audit.head);
        Ok(cancel_request)
    }

    fn write(
        &self,
        sql: &mut dyn Transaction,
        state: State,
        at: Timestamp,
        audit: &Extension,
    ) -> Result<Option<CancelRequest>, StoreError> {
        let (record, RunState { journal_length, sent, .. }) = (&self.origin.record, &self.state);
        let request = self.state.request.as_ref().filter(|_| state == State::Waiting).map(PendingRequest::summary);
        let look_at = due::look_at(state, &self.state, self.engine.is_worker);
        let row = runs::Change {
            state,
            at,
            journal_length: *journal_length,
            sent: *sent,
            request,
            usage: &self.usage,
            look_at,
            audit_head: &audit.head,
        };
        let cancel_request = runs::save(sql, record, self.saved.revision, row)?;
        self.unsaved.large_replies.iter().try_for_each(|reply| documents::put_reply(sql, &record.id, reply))?;
        self.statements(None).try_for_each(|statement| statement?.execute(sql))?;
        audit.statements.iter().try_for_each(|statement| statement.execute(sql))?;
        self.parts_to_keep(state).try_for_each(|(part, body)| parts::put(sql, &record.id, part, body))?;
        self.unsaved.decision.iter().try_for_each(|decision| tables::decisions::add(sql, decision))?;
        let new_inputs = self.origin.bound_inputs.as_ref().filter(|_| self.saved.revision == 0 && record.app.is_some());
        if let Some(text) = new_inputs.and_then(|bound| crate::history::search::stored_search_text(&bound.inputs)) {
            runs::set_inputs(sql, &record.id, &text)?;
        }
        if state.is_over() && !self.can_be_retried && self.saved.revision > 0 {
            parts::delete_working_state(sql, &record.id)?;
        }
        if let Some(job) = &self.origin.job {
            if self.saved.revision == 0 {
                job.begin(sql, &record.id)?;
            }
            if state == State::Done {
                self.state.earlier_runs().chain([&record.id]).try_for_each(|run| job.finish(sql, run))?;
            }
        }
        if state != State::Running {
            store_chain::link(sql, &record.id, &audit.head)?;
        }
        Ok(cancel_request)
    }

    pub(crate) fn unfit(&self, error: UnfitAnswer) -> EngineError {
        EngineError::Unfit { run: self.id().clone(), fixture: None, error }
    }

    fn failed(&self, error: StoreError) -> EngineError {
        let (run, store) = (self.id().clone(), self.engine.store.location());
        match error {
            StoreError::Conflict => EngineError::Busy(run),
            error if self.saved.revision == 0 => EngineError::Store { store, error },
            error => {
                let reply = self.unsaved.audit.iter().find_map(|change| change.reply_before(self.first_unsaved()));
                let made = reply.map(|reply| (self.saved.write_attempts, reply));
                EngineError::Unrecorded { run, store: store.into(), error, sent: self.saved.sent, made }
            }
        }
    }
}
