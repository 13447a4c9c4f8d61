//! Drives the runs that are due, each on a thread of its own, so that one which waits on a connector holds up no other.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use logicscript::engine::{Caller, EngineError, RunId, Session};
use lsc_vm::Canceller;

use crate::service::Service;

/// Few enough that a burst of runs is shared with other servers.
const TAKEN_AT_ONCE: u32 = 8;
const STACK_BYTES: usize = 8 << 20;

#[derive(Debug)]
pub(crate) struct Workers {
    most: u32,
    state: Mutex<State>,
    ended: Condvar,
    stopping: Condvar,
}

#[derive(Debug, Default)]
struct State {
    active: BTreeMap<RunId, Canceller>,
    is_stopping: bool,
}

/// A run's place among the active ones, which is given up however its thread ends.
struct Task {
    service: Arc<Service>,
    id: RunId,
    stop: Canceller,
}

impl Workers {
    pub(crate) fn new(most: u32) -> Self {
        Self { most, state: Mutex::default(), ended: Condvar::new(), stopping: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.state().is_stopping
    }

    /// From now on no run is taken, and none makes a further call.
    pub(crate) fn begin_to_stop(&self) {
        let mut state = self.state();
        state.is_stopping = true;
        state.active.values().for_each(Canceller::cancel);
        self.stopping.notify_all();
    }

    /// Sleeps for this long, or until the server begins to stop.
    pub(super) fn rest(&self, time: Duration) {
        drop(self.stopping.wait_timeout_while(self.state(), time, |state| !state.is_stopping));
    }

    /// Returns when each run has finished its call in flight, and is queued again.
    pub(crate) fn wait_until_idle(&self) {
        drop(self.ended.wait_while(self.state(), |state| !state.active.is_empty()));
    }

    /// Makes a run that this server is computing look at the store at once.
    pub(crate) fn interrupt(&self, id: &RunId) {
        self.state().active.get(id).into_iter().for_each(Canceller::cancel);
    }

    pub(super) fn take_work(service: &Arc<Service>) -> Result<(), EngineError> {
        loop {
            let room = service.workers.room();
            let due = service.engine.queue().take_due(room.min(TAKEN_AT_ONCE))?;
            if due.is_empty() {
                return Ok(());
            }
            for task in due.into_iter().filter_map(|id| Task::take(service, id)) {
                let thread = std::thread::Builder::new().name("run".into()).stack_size(STACK_BYTES);
                if let Err(error) = thread.spawn(move || task.drive()) {
                    tracing::error!(%error, "a run got no thread, and stays queued");
                }
            }
        }
    }

    fn room(&self) -> u32 {
        let state = self.state();
        if state.is_stopping { 0 } else { self.most.saturating_sub(state.active.len() as u32) }
    }
}

impl Task {
    fn take(service: &Arc<Service>, id: RunId) -> Option<Self> {
        let (mut state, stop) = (service.workers.state(), Canceller::default());
        if state.is_stopping || state.active.contains_key(&id) {
            return None;
        }
        state.active.insert(id.clone(), stop.clone());
        Some(Self { service: service.clone(), id, stop })
    }

    fn drive(self) {
        let (engine, run) = (&self.service.engine, self.id.as_str());
        let resumed =
            engine.resume(&self.id, &mut Caller { name: "lsc serve", watch: &mut |_| {}, stop: self.stop.clone() });
        match resumed.and_then(Session::saved) {
            Ok(report) => {
                // The message of a failure may quote a user's data, so it stays with the run.
                let (state, failure) =
                    (report.state.map(|state| state.to_string()), report.error.map(|error| error.kind.to_string()));
                tracing::info!(run, state, failure, "a run came to rest");
            }
            Err(EngineError::Busy(_) | EngineError::NotWaiting { .. } | EngineError::OtherRequest { .. }) => {}
            Err(error @ EngineError::Unrecorded { made: Some((doubt, _)), .. }) => {
                tracing::error!(run, %error, doubt, "a run was stopped; the write with this doubt was made")
            }
            Err(error @ (EngineError::Store { .. } | EngineError::Unrecorded { .. })) => {
                tracing::error!(run, %error, "a run was stopped")
            }
            Err(error) => {
                tracing::error!(run, %error, "a run cannot go on, and is tried again later");
                _ = engine.queue().retry_later(&self.id, &error.to_string());
            }
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        let workers = &self.service.workers;
        let was_full = workers.room() == 0;
        workers.state().active.remove(&self.id);
        workers.ended.notify_all();
        if was_full {
            self.service.engine.store().notify();
        }
    }
}
