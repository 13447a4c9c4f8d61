//! The commit between two calls. The reply to one and the entry of the next share it where they can.

use std::sync::Arc;

use lsc_store::tables::runs;
use lsc_store::tables::writes::Claim;
use lsc_store::{Append, CancelRequest, State, StoreError};
use lsc_vm::{Entry, Usage};

use crate::audit;
use crate::error::EngineError;
use crate::journal::lease::Lease;
use crate::journal::record::JournalRecord;
use crate::journal::writer::JournalWriter;

use super::group_commit::GroupCommit;

impl JournalWriter {
    /// Saves everything, and makes sure that this process still owns the run. Without a cancel request, the call may leave.
    pub(crate) fn save_before_call(&mut self) -> Result<Option<CancelRequest>, EngineError> {
        let mut is_saved = self.saved.is_running && self.unsaved.records.is_empty();
        loop {
            if !is_saved && let Some(cancel_request) = self.save(State::Running)? {
                return Ok(Some(cancel_request));
            }
            // The process may have been frozen since the commit. Only another commit can tell whether it still owns the run.
            is_saved = self.require_lock().map_err(|error| self.failed(error))? == self.term;
            if is_saved {
                return Ok(None);
            }
        }
    }

    /// Adds and saves a record that ends in a call, in one round trip. It gives `false`, and does neither, if the call
    /// needs a closer look: someone has asked to cancel the run, or another write has the turn of its claim.
    pub(crate) fn append_call(
        &mut self,
        record: &JournalRecord,
        claim: Option<&Claim>,
        usage: Usage,
    ) -> Result<bool, EngineError> {
        let enter = || {
            let Some(append) = self.append(Some(record), claim, &usage)? else { return Ok(None) };
            let term = self.require_lock()?;
            Ok(append.commit(&self.engine.store)?.then_some((term, append.audit_head)))
        };
        match enter() {
            Ok(None) => Ok(false),
            Ok(Some((term, audit_head))) => {
                self.state.add(record);
                (self.usage, self.term) = (usage, term);
                self.mark_saved(State::Running, audit_head);
                Ok(true)
            }
            Err(error) => {
                // A disk that is nearly full may still take the reply alone.
                _ = self.save_delayed_reply();
                Err(self.failed(error))
            }
        }
    }

    /// Stores the run as running, unless this owner has done so.
    pub(crate) fn save_as_running(&mut self) -> Result<Option<CancelRequest>, EngineError> {
        if self.saved.is_running { Ok(None) } else { self.save(State::Running) }
    }

    pub(crate) fn lease(&self) -> Option<Arc<Lease>> {
        self.lock.as_ref().map(|lock| Arc::new(Lease::new(Arc::downgrade(lock), self.term)))
    }

    /// The reply that has just been added is saved during `compute` if that takes long. Otherwise it is
    /// left for [`JournalWriter::append_call`] or [`JournalWriter::save_delayed_reply`].
    pub(crate) fn delay_reply_during(&mut self, compute: impl FnOnce()) -> Result<Option<CancelRequest>, EngineError> {
        let append = self.append(None, None, &self.usage).map_err(|error| self.failed(error))?;
        if append.is_some() && self.group_commit.is_none() {
            self.group_commit = GroupCommit::start().ok();
        }
        let Some((append, group_commit)) = append.zip(self.group_commit.as_ref()) else {
            return self.save(State::Running);
        };
        let audit_head = append.audit_head.clone();
        match group_commit
            .delay(append, self.engine.store.clone(), compute)
            .transpose()
            .map_err(|error| self.failed(error))?
        {
            Some(true) => self.mark_saved(State::Running, audit_head),
            Some(false) => return Err(self.failed(StoreError::Conflict)),
            None => {}
        }
        // Even if it has been saved, nobody has looked for a cancel request.
        self.unsaved.has_delayed_reply = true;
        Ok(None)
    }

    /// To be called before anything but a plain call, which may take long or fail.
    pub(crate) fn save_delayed_reply(&mut self) -> Result<Option<CancelRequest>, EngineError> {
        if self.unsaved.has_delayed_reply { self.save(State::Running) } else { Ok(None) }
    }

    /// `None` if what there is to save needs a whole transaction.
    fn append(
        &self,
        call: Option<&JournalRecord>,
        claim: Option<&Claim>,
        usage: &Usage,
    ) -> Result<Option<Append>, StoreError> {
        let audited = call.map(|call| audit::changes(&self.origin, &self.state, call)).unwrap_or_default();
        let is_long = self.unsaved.records.len() + self.unsaved.audit.len() >= Append::MOST_CHANGES;
        let is_large = !self.unsaved.parts.is_empty() || !self.unsaved.large_replies.is_empty();
        if !self.saved.is_running || is_large || is_long {
            return Ok(None);
        }
        let audit = self.extend_audit(&audited)?;
        let progress = runs::Progress {
            at: jiff::Timestamp::now(),
            journal_length: self.state.journal_length + i64::from(call.is_some()),
            sent: self.state.sent + u32::from(call.is_some_and(|call| call.entries().iter().any(Entry::is_write))),
            usage,
            audit_head: &audit.head,
            is_calling: call.is_some(),
        };
        let claim = claim.map(|claim| claim.clone().statement());
        let changes = self.statements(call).chain(audit.statements.into_iter().chain(claim).map(Ok));
        Append::new(self.id(), self.saved.revision, progress, changes).map(Some)
    }
}
