//! A check just before each write is sent. Signing in and lookups can take so long that another process has taken over
//! the run.

use std::sync::Arc;

use lsc_vm::CallError;
use parking_lot::Mutex;

pub(crate) type MaySend = Arc<dyn Fn() -> bool + Send + Sync>;

/// Clones share one check. Until a check is set, every write passes.
#[derive(Clone, Default, derive_more::Debug)]
#[debug("Fence")]
pub(crate) struct Fence(Arc<Mutex<Option<MaySend>>>);

impl Fence {
    pub(crate) fn set(&self, may_send: MaySend) {
        *self.0.lock() = Some(may_send);
    }

    pub(crate) fn pass(&self) -> Result<(), CallError> {
        match self.0.lock().as_ref().is_none_or(|may_send| may_send()) {
            true => Ok(()),
            false => Err(CallError::Unavailable("it was held back, and nothing was sent".into())),
        }
    }
}
