//! When the workers should next look at a run. It is stored with each change of the run's state.

use std::time::Duration;

use jiff::Timestamp;
use lsc_store::State;

use super::state::RunState;

/// How long a run that a worker has taken is left to it, before another looks whether it has an owner.
pub(crate) const VISIBILITY_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) fn look_at(state: State, run_state: &RunState, is_worker: bool) -> Option<Timestamp> {
    match state {
        State::Queued => Some(Timestamp::now()),
        State::Running if is_worker => Some(after(Timestamp::now(), VISIBILITY_TIMEOUT)),
        State::Waiting => run_state.request.as_ref().map(|asked| asked.expires_at),
        _ => None,
    }
}

pub(crate) fn after(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_add(duration).unwrap_or(Timestamp::MAX)
}
