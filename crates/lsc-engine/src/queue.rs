//! The work of servers: runs that are queued, runs whose worker may have died, and requests that are due.
//!
//! Each such run has a time at which a worker should look at it. Looking is [`Engine::resume`], which does what is
//! needed, or finds that the run has an owner. So a worker keeps no state, and any number of them can share a store.

use std::time::Duration;

use jiff::Timestamp;
use lsc_store::tables::runs;
use lsc_store::tables::runs::Queue;
use lsc_store::{RunId, RunSummary, Work};

use crate::engine::Engine;
use crate::error::EngineError;
use crate::journal::due::{VISIBILITY_TIMEOUT, after};
use crate::launch::prepare::Confirmed;
use crate::lifecycle::driver::ActiveRun;

/// For a run that cannot go on until someone mends something, such as a connector's settings.
const RETRY_DELAY: Duration = Duration::from_secs(30);
/// People are told of such a run when its problem has lasted this long.
const LASTING_PROBLEM: Duration = Duration::from_secs(10 * 60);
/// How long a server has to note whom it must tell of a run.
const NOTIFY_TIMEOUT: Duration = Duration::from_secs(30);

/// From [`Engine::queue`].
#[derive(Clone, Copy, Debug)]
pub struct WorkQueue<'a> {
    pub(crate) engine: &'a Engine,
}

impl Engine {
    pub fn queue(&self) -> WorkQueue<'_> {
        WorkQueue { engine: self }
    }
}

impl WorkQueue<'_> {
    /// Stores a run for any worker to start.
    ///
    /// `also` runs in the same transaction. If it fails, as with [`lsc_store::StoreError::Conflict`], no run is stored.
    pub fn enqueue(&self, confirmed: Confirmed, also: Work<'_>) -> Result<RunId, EngineError> {
        let mut writer = ActiveRun::new(self.engine, confirmed).writer;
        writer.enqueue(also).map(|()| writer.id().clone())
    }

    /// Runs to resume, the longest due first. For a while, no other worker is given them.
    pub fn take_due(&self, most: u32) -> Result<Vec<RunId>, EngineError> {
        Ok(self.take(Queue::Resume, VISIBILITY_TIMEOUT, most)?.into_iter().map(|run| run.record.id).collect())
    }

    /// Runs that may need a person, of which nobody has been told. Each is given again after a while, until it is
    /// [marked](runs::mark_notified).
    pub fn take_unnotified(&self, most: u32) -> Result<Vec<RunSummary>, EngineError> {
        self.take(Queue::Notify, NOTIFY_TIMEOUT, most)
    }

    fn take(&self, queue: Queue, timeout: Duration, most: u32) -> Result<Vec<RunSummary>, EngineError> {
        let now = Timestamp::now();
        if most == 0 || !self.engine.read(|sql| queue.has_due(sql, now))? {
            return Ok(Vec::new());
        }
        self.engine.write(|sql| queue.take(sql, now, after(now, timeout), most))
    }

    /// For a run that could not be resumed.
    pub fn retry_later(&self, id: &RunId, problem: &str) -> Result<(), EngineError> {
        let now = Timestamp::now();
        self.engine.write(|sql| runs::retry_at(sql, id, after(now, RETRY_DELAY), problem, after(now, LASTING_PROBLEM)))
    }

    /// Returns when a run has been queued since `seen`, or after `most`. It gives the next value of `seen`.
    pub fn wait_for_work(&self, seen: u64, most: Duration) -> u64 {
        self.engine.store.wait_for_notification(seen, most)
    }
}
