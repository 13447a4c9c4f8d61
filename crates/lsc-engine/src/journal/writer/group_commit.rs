//! Delays the commit of a reply while the script computes, so that it can share a commit with the next call. If that
//! call does not come soon, a thread commits the reply alone, and the script need not wait for it.

use std::sync::Arc;
use std::time::Duration;

use lsc_store::{Append, Store, StoreError};
use parking_lot::{Condvar, Mutex};

/// A commit is delayed for up to twice this long.
const DELAY: Duration = Duration::from_millis(2);

/// Its thread ends when it is dropped.
#[derive(Debug)]
pub(super) struct GroupCommit(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    slot: Mutex<Slot>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Slot {
    /// Counts the replies, so that the thread wakes once in each delay and not once for each reply.
    replies: u64,
    /// The thread holds the store only while this is set, so that the store closes at exit.
    pending: Option<(Append, Arc<dyn Store>)>,
    committed: Option<Result<bool, StoreError>>,
    is_closed: bool,
}

impl GroupCommit {
    pub(super) fn start() -> std::io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let watched = shared.clone();
        std::thread::Builder::new().name("group commit".into()).spawn(move || watched.watch())?;
        Ok(Self(shared))
    }

    /// Gives what [`Append::commit`] gave, or `None` if `work` was too quick for that.
    pub(super) fn delay(
        &self,
        append: Append,
        store: Arc<dyn Store>,
        work: impl FnOnce(),
    ) -> Option<Result<bool, StoreError>> {
        self.0.change(|slot| (slot.replies, slot.pending) = (slot.replies + 1, Some((append, store))));
        work();
        let mut slot = self.0.slot.lock();
        slot.pending = None;
        slot.committed.take()
    }
}

impl Drop for GroupCommit {
    fn drop(&mut self) {
        self.0.change(|slot| slot.is_closed = true);
    }
}

impl Shared {
    fn change(&self, change: impl FnOnce(&mut Slot)) {
        change(&mut self.slot.lock());
        self.changed.notify_one();
    }

    fn watch(&self) {
        let mut seen = 0;
        while let Some(replies) = self.replies_after(seen) {
            seen = replies;
            std::thread::sleep(DELAY);
            // The slot stays locked during the commit, so that the run waits for its result.
            let mut slot = self.slot.lock();
            if let Some((append, store)) = (slot.replies == seen).then(|| slot.pending.take()).flatten() {
                slot.committed = Some(append.commit(&store));
            }
        }
    }

    fn replies_after(&self, seen: u64) -> Option<u64> {
        let mut slot = self.slot.lock();
        self.changed.wait_while(&mut slot, |slot| slot.replies == seen && !slot.is_closed);
        (!slot.is_closed).then_some(slot.replies)
    }
}
