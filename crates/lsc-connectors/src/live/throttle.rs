//! Keeps the requests that are in flight at once to what one service can take.
//!
//! A service that throttles one request gets half as many at once, and none until the wait that it asked for is over.
//! The number grows again slowly, and more slowly after each throttle. The requests that it goes on throttling share one
//! set of attempts, so that eight of them fail as soon as one would.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::retry::Retries;

/// After a first throttle, so many requests must pass for each that may be in flight, before one more may be.
const PATIENCE: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Throttle {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    /// `None` until the service has throttled a request.
    width: Option<usize>,
    in_flight: usize,
    not_before: Option<Instant>,
    /// How often the width has been cut.
    cuts: usize,
    passed_since_change: usize,
    entered: u64,
    /// The attempts since a request was last let through.
    streak: Retries,
    /// How often those have run out.
    outages: usize,
}

/// The place of one request in flight.
pub(crate) struct Permit<'a> {
    throttle: &'a Throttle,
    /// The state's counts when it entered.
    entered: u64,
    cuts: usize,
    in_flight: usize,
    is_throttled: bool,
}

impl Throttle {
    /// At most `wanted`.
    pub(crate) fn width(&self, wanted: usize) -> usize {
        self.state().width.map_or(wanted, |width| width.min(wanted))
    }

    /// Waits until the service takes another request.
    pub(crate) fn enter(&self) -> Permit<'_> {
        loop {
            let is_full = |state: &mut State| state.width.is_some_and(|width| state.in_flight >= width);
            let mut state = self.state();
            self.changed.wait_while(&mut state, is_full);
            let Some(wait) = state.not_before.and_then(|moment| moment.checked_duration_since(Instant::now())) else {
                (state.in_flight, state.entered) = (state.in_flight + 1, state.entered + 1);
                let State { entered, cuts, in_flight, .. } = *state;
                return Permit { throttle: self, entered, cuts, in_flight, is_throttled: false };
            };
            drop(state);
            std::thread::sleep(wait);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}

impl Permit<'_> {
    /// Whether another request of ours was in flight beside it.
    pub(crate) fn was_crowded(&self) -> bool {
        self.in_flight > 1 || self.throttle.state().entered != self.entered
    }

    /// As [`Retries::next_wait`]. A throttle that our other requests may have caused uses up no attempt.
    pub(crate) fn next_wait(
        mut self,
        retries: &mut Retries,
        is_throttled: bool,
        asked: Option<Duration>,
    ) -> Option<Duration> {
        if !is_throttled {
            return retries.next_wait(false, asked);
        }
        let was_crowded = self.was_crowded();
        self.is_throttled = true;
        let mut state = self.throttle.state();
        if *retries.outages.get_or_insert(state.outages) != state.outages {
            return None;
        }
        let next = |retries: &mut Retries| match was_crowded {
            true => retries.clone().next_wait(true, asked),
            false => retries.next_wait(true, asked),
        };
        let Some(shared) = next(&mut state.streak) else {
            (state.streak, state.outages) = (Retries::default(), state.outages + 1);
            return None;
        };
        let wait = next(retries)?.max(shared);
        state.not_before = state.not_before.max(Some(Instant::now() + wait));
        // The requests that were sent before the last cut say nothing about the new width.
        if state.cuts == self.cuts {
            let in_flight = state.in_flight.max(self.in_flight).min(state.width.unwrap_or(usize::MAX));
            (state.width, state.cuts) = (Some((in_flight / 2).max(1)), state.cuts + usize::from(was_crowded));
        }
        state.passed_since_change = 0;
        Some(wait)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.throttle.state();
        (state.in_flight, state.passed_since_change) = (state.in_flight - 1, state.passed_since_change + 1);
        if !self.is_throttled {
            state.streak = Retries::default();
        }
        let Some(width) = state.width else { return };
        if state.passed_since_change > width * PATIENCE * state.cuts.max(1) {
            (state.width, state.passed_since_change) = (Some(width + 1), 0);
        }
        self.throttle.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_that_are_always_throttled_give_up_together_and_a_later_one_starts_afresh() {
        let throttle = Throttle::default();
        let attempts = |requests| {
            let (mut waiting, mut attempts) = (vec![Retries::default(); requests], 0);
            while !waiting.is_empty() {
                attempts += waiting.len();
                waiting.retain_mut(|retries| throttle.enter().next_wait(retries, true, Some(Duration::ZERO)).is_some());
            }
            attempts
        };
        assert_eq!([1, 8, 1].map(attempts), [9, 16, 9]);
    }

    #[test]
    fn a_burst_of_throttles_halves_the_width_once_and_uses_up_no_attempt() {
        let (throttle, mut retries) = (Throttle::default(), Retries::default());
        for width in [4, 2, 1] {
            let permits: Vec<_> = (0..width * 2).map(|_| throttle.enter()).collect();
            for permit in permits {
                assert!(permit.next_wait(&mut retries, true, Some(Duration::ZERO)).is_some());
            }
            assert_eq!(throttle.width(8), width);
        }
        (0..PATIENCE * 3).for_each(|_| drop(throttle.enter()));
        assert_eq!(throttle.width(8), 2);
    }
}
