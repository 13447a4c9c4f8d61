//! Lets a thread that blocks wait for the futures of a client library.

use std::io;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::task::yield_now;

/// A tokio runtime. The `Option` is emptied only by `drop`.
#[derive(Debug)]
pub struct Waiter(Option<Runtime>);

impl Waiter {
    /// Tasks run only while the calling thread waits. Handing each call to another thread would cost more than a local
    /// call does.
    pub fn inline() -> io::Result<Self> {
        Ok(Self(Some(Builder::new_current_thread().enable_all().build()?)))
    }

    /// For a connection that must be listened to all the time.
    pub fn with_thread(name: &str) -> io::Result<Self> {
        Ok(Self(Some(Builder::new_multi_thread().worker_threads(1).thread_name(name).enable_all().build()?)))
    }

    /// `None` if the time is up first.
    pub fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.0.as_ref()?.block_on(async { tokio::time::timeout(limit, work).await.ok() })
    }

    /// For work that has a time limit of its own.
    pub(crate) fn wait<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        Some(self.0.as_ref()?.block_on(work))
    }

    /// Lets tasks handle pending events, such as a server closing an idle connection.
    pub fn catch_up(&self) {
        // The first turn reads the events, and the second runs the tasks that they woke.
        let two_turns = || async { (yield_now().await, yield_now().await) };
        self.0.iter().for_each(|runtime| _ = runtime.block_on(two_turns()));
    }
}

impl Drop for Waiter {
    /// Dropping a runtime would wait for DNS lookups, and panics inside another runtime.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
