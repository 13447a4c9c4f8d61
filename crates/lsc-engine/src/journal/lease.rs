//! Lets a connector make sure, just before a write leaves, that the run has had no other owner since its last commit.
//!
//! The connector sees it as a `Fence`. It has no time limit: it lasts as long as the run's lock is unbroken.

use std::sync::Weak;
use std::sync::atomic::{AtomicBool, Ordering};

use lsc_store::Lock;

#[derive(Debug)]
pub(crate) struct Lease {
    lock: Weak<dyn Lock>,
    term: u64,
    has_refused: AtomicBool,
}

impl Lease {
    pub(crate) fn new(lock: Weak<dyn Lock>, term: u64) -> Self {
        Self { lock, term, has_refused: AtomicBool::new(false) }
    }

    pub(crate) fn may_send(&self) -> bool {
        let is_unbroken = self.lock.upgrade().is_some_and(|lock| lock.term().is_ok_and(|term| term == Some(self.term)));
        self.has_refused.fetch_or(!is_unbroken, Ordering::Relaxed);
        is_unbroken
    }

    /// If so, the write has not left, whatever the connector says.
    pub(crate) fn has_refused(&self) -> bool {
        self.has_refused.load(Ordering::Relaxed)
    }
}
