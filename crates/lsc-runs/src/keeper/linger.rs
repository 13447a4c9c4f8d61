//! Holds a reply back while the script computes, so that it can share a commit with the next call. If that call does
//! not come within a moment, a thread commits the reply alone, and the script need not stop for it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::store::{Store, StoreError};
use crate::stride::Stride;

/// A reply is held for up to twice this long.
const MOMENT: Duration = Duration::from_millis(2);

/// Its thread ends when it is dropped.
#[derive(Debug)]
pub(super) struct Linger(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    slot: Mutex<Slot>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Slot {
    /// Counts the replies, so that the thread wakes once in a moment and not once for each.
    turn: u64,
    /// The thread has the store no longer than this, so a process that ends still closes it.
    held: Option<(Stride, Arc<dyn Store>)>,
    made: Option<Result<bool, StoreError>>,
    is_closed: bool,
}

impl Linger {
    pub(super) fn start() -> std::io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let watched = shared.clone();
        std::thread::Builder::new().name("linger".into()).spawn(move || watched.watch())?;
        Ok(Self(shared))
    }

    /// Gives what [`Stride::make`] gave, or `None` if `work` was too quick for that.
    pub(super) fn hold(
        &self,
        stride: Stride,
        store: Arc<dyn Store>,
        work: impl FnOnce(),
    ) -> Option<Result<bool, StoreError>> {
        self.0.change(|slot| (slot.turn, slot.held) = (slot.turn + 1, Some((stride, store))));
        work();
        let mut slot = self.0.slot();
        slot.held = None;
        slot.made.take()
    }
}

impl Drop for Linger {
    fn drop(&mut self) {
        self.0.change(|slot| slot.is_closed = true);
    }
}

impl Shared {
    fn slot(&self) -> MutexGuard<'_, Slot> {
        self.slot.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut Slot)) {
        change(&mut self.slot());
        self.changed.notify_one();
    }

    fn watch(&self) {
        let mut seen = 0;
        while let Some(turn) = self.turn_after(seen) {
            seen = turn;
            std::thread::sleep(MOMENT);
            // It is locked during the commit, so the run waits to learn what became of that.
            let mut slot = self.slot();
            if let Some((stride, store)) = (slot.turn == seen).then(|| slot.held.take()).flatten() {
                slot.made = Some(stride.make(&store));
            }
        }
    }

    fn turn_after(&self, seen: u64) -> Option<u64> {
        let slot = self.changed.wait_while(self.slot(), |slot| slot.turn == seen && !slot.is_closed);
        let slot = slot.unwrap_or_else(PoisonError::into_inner);
        (!slot.is_closed).then_some(slot.turn)
    }
}
