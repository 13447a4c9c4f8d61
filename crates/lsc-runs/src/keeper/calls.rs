//! Keeps a run between two of its calls. The reply to one and the entry of the next share a commit where they can.

use std::sync::Arc;

use lsc_vm::{Entry, Usage};

use super::Keeper;
use super::linger::Linger;
use crate::audit;
use crate::error::RunsError;
use crate::event::{Cancellation, Moment};
use crate::report::State;
use crate::store::StoreError;
use crate::stride::Stride;
use crate::tables::runs;
use crate::tenure::Tenure;

impl Keeper {
    /// Unless it gives a wish, all that is noted is saved and the run is still this owner's, so its call may leave.
    pub(crate) fn save_to_call(&mut self) -> Result<Option<Cancellation>, RunsError> {
        let mut is_saved = self.is_running && self.moments.is_empty();
        loop {
            if !is_saved && let Some(wish) = self.save(State::Running)? {
                return Ok(Some(wish));
            }
            // The process may have been frozen since the commit. Only another one can tell whether it was overtaken.
            is_saved = self.require_lock().map_err(|error| self.failed(error))? == self.term;
            if is_saved {
                return Ok(None);
            }
        }
    }

    /// The usual way to note and save a moment that ends in a call. It gives `false`, and does neither, if the call
    /// needs a closer look: someone wishes the run cancelled, or another run has sent the same write.
    pub(crate) fn enter_call(&mut self, moment: &Moment, usage: Usage) -> Result<bool, RunsError> {
        let enter = || {
            let Some(stride) = self.stride(Some(moment), &usage)? else { return Ok(None) };
            let term = self.require_lock()?;
            Ok(stride.make(&self.store)?.then_some(term))
        };
        match enter() {
            Ok(None) => Ok(false),
            Ok(Some(term)) => {
                self.story.add(moment);
                (self.usage, self.term) = (usage, term);
                self.forget_saved(State::Running);
                Ok(true)
            }
            Err(error) => {
                // A disk that is nearly full may still take the reply alone.
                _ = self.save_held_reply();
                Err(self.failed(error))
            }
        }
    }

    pub(crate) fn tenure(&self) -> Option<Arc<Tenure>> {
        self.lock.as_ref().map(|lock| Arc::new(Tenure::new(Arc::downgrade(lock), self.term)))
    }

    /// The reply that has just been noted is saved during `compute` if that takes more than a moment. Otherwise it is
    /// held for [`Keeper::enter_call`] or [`Keeper::save_held_reply`].
    pub(crate) fn hold_reply_during(&mut self, compute: impl FnOnce()) -> Result<Option<Cancellation>, RunsError> {
        let stride = self.stride(None, &self.usage).map_err(|error| self.failed(error))?;
        if stride.is_some() && self.linger.is_none() {
            self.linger = Linger::start().ok();
        }
        let Some((stride, linger)) = stride.zip(self.linger.as_ref()) else { return self.save(State::Running) };
        match linger.hold(stride, self.store.clone(), compute).transpose().map_err(|error| self.failed(error))? {
            Some(true) => self.forget_saved(State::Running),
            Some(false) => return Err(self.failed(StoreError::Overtaken)),
            None => {}
        }
        // Even if it has been saved, nobody has looked for a wish.
        self.holds_reply = true;
        Ok(None)
    }

    /// Before anything but a usual call, since that may take long or fail.
    pub(crate) fn save_held_reply(&mut self) -> Result<Option<Cancellation>, RunsError> {
        if self.holds_reply { self.save(State::Running) } else { Ok(None) }
    }

    /// `None` if what there is to save needs a whole transaction.
    fn stride(&self, call: Option<&Moment>, usage: &Usage) -> Result<Option<Stride>, StoreError> {
        let audited = call.map(|call| audit::changes(&self.origin, &self.story, call)).unwrap_or_default();
        let mut amended = self.audit.iter().chain(&audited).filter_map(|change| change.amends());
        let touches_row_twice =
            amended.next().is_some_and(|position| position >= self.first_unsaved()) || amended.next().is_some();
        let is_long = self.moments.len() + self.audit.len() + audited.len() >= Stride::MOST_CHANGES;
        if !self.is_running || !self.parts.is_empty() || touches_row_twice || is_long {
            return Ok(None);
        }
        let progress = runs::Progress {
            at: jiff::Timestamp::now(),
            moments: self.story.moments + i64::from(call.is_some()),
            sent: self.story.sent + u32::from(call.is_some_and(|call| call.entries().iter().any(Entry::is_write))),
            usage,
            is_calling: call.is_some(),
            digest: audited.iter().find_map(|change| change.digest()),
        };
        Stride::new(self.id(), self.revision, progress, self.statements(call, &audited)).map(Some)
    }
}
