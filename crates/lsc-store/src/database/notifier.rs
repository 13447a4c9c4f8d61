//! Wakes the threads of this process that wait for work.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

#[derive(Debug, Default)]
pub(super) struct Notifier {
    count: Mutex<u64>,
    changed: Condvar,
}

impl Notifier {
    pub(super) fn notify(&self) {
        *self.count.lock() += 1;
        self.changed.notify_all();
    }

    /// Waits until the count of notifications differs from `seen`, or the time is up. Gives that count.
    pub(super) fn wait(&self, seen: u64, most: Duration) -> u64 {
        let mut count = self.count.lock();
        self.changed.wait_while_for(&mut count, |count| *count == seen, most);
        *count
    }
}
