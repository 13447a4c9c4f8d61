//! How much a connector takes in at once, before the run can count it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use lsc_vm::Limits;

/// Each size is well above what a run may fetch, since a reply is smaller than its wrapping, and grows with that limit.
/// Clones share one setting, since connectors are started before a run's limits are known.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sizes {
    scale: Arc<AtomicU64>,
}

impl Sizes {
    pub(crate) fn set(&self, limits: &Limits) {
        self.scale.store(limits.fetched_bytes().div_ceil(Limits::default().fetched_bytes()), Ordering::Relaxed);
    }

    /// In bytes, as are the others.
    pub(crate) fn reply(&self) -> u64 {
        self.scaled(128)
    }

    pub(crate) fn file(&self) -> u64 {
        self.scaled(100)
    }

    pub(crate) fn unpacked_workbook(&self) -> u64 {
        self.scaled(400)
    }

    fn scaled(&self, megabytes: u64) -> u64 {
        self.scale.load(Ordering::Relaxed).max(1).saturating_mul(megabytes << 20)
    }
}

/// `subject` ends in its verb, as "its reply is" does.
pub(crate) fn too_large(subject: &str, most_bytes: u64) -> String {
    format!("{subject} larger than {} MB; ask for less, or raise the limit scale", most_bytes >> 20)
}
