//! Times the requests to one server, without counting the time that they wait behind each other.
//!
//! A server may serve one request at a time. So a request's time starts again whenever the server is done with another,
//! and only the oldest can time out. After two timeouts in a row the server is taken to be down, and all time out.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How often a request whose time is up looks whether it has become the oldest.
const RECHECK: Duration = Duration::from_millis(10);
/// A request that so many later ones have overtaken is not waiting for its turn, so its time no longer starts again.
const MOST_OVERTAKEN: usize = 256;

/// Its clones share the queue.
#[derive(Clone, Debug, Default)]
pub(crate) struct ServerQueue(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    /// They are numbered in the order in which they were sent.
    in_flight: BTreeMap<u64, Timer>,
    has_timed_out: bool,
}

#[derive(Debug)]
struct Timer {
    since: Instant,
    overtaken: usize,
}

impl ServerQueue {
    /// The one queue of all this process's runs for that server.
    pub(crate) fn of(server: String) -> Self {
        static QUEUES: Mutex<BTreeMap<String, Weak<Mutex<State>>>> = Mutex::new(BTreeMap::new());
        let mut queues = QUEUES.lock();
        let state = queues.get(&server).and_then(Weak::upgrade).unwrap_or_default();
        queues.insert(server, Arc::downgrade(&state));
        Self(state)
    }

    /// `None` if the time is up.
    pub(crate) async fn within<T>(&self, limit: Duration, request: impl Future<Output = T>) -> Option<T> {
        let number = self.0.lock().enter(Instant::now());
        let (mut request, mut wait) = (pin!(request), limit);
        loop {
            let reply = tokio::time::timeout(wait, &mut request).await.ok();
            match self.0.lock().next_wait(number, reply.is_some(), limit, Instant::now()) {
                Some(longer) => wait = longer,
                None => return reply,
            }
        }
    }
}

impl State {
    fn enter(&mut self, now: Instant) -> u64 {
        let number = self.in_flight.last_key_value().map_or(0, |(last, _)| last + 1);
        self.in_flight.insert(number, Timer { since: now, overtaken: 0 });
        number
    }

    /// `None` if the request is over, which takes it out of the queue.
    fn next_wait(&mut self, number: u64, is_answered: bool, limit: Duration, now: Instant) -> Option<Duration> {
        let since = self.in_flight.get(&number)?.since;
        let (left, is_oldest) = (limit.saturating_sub(now - since), self.in_flight.keys().next() == Some(&number));
        if !(is_answered || left.is_zero() && is_oldest) {
            return Some(left.max(RECHECK));
        }
        self.in_flight.remove(&number);
        if is_answered || !self.has_timed_out {
            for (other, timer) in self.in_flight.iter_mut().filter(|(_, timer)| timer.overtaken < MOST_OVERTAKEN) {
                (timer.since, timer.overtaken) = (now, timer.overtaken + usize::from(*other < number));
            }
        }
        self.has_timed_out = !is_answered;
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_that_hangs_times_out_although_other_runs_keep_its_server_busy() {
        let (queue, limit, began) = (ServerQueue::of("busy".into()), Duration::from_secs(10), Instant::now());
        let hanging = queue.0.lock().enter(began);
        let timed_out = (1..1_000).find(|second| {
            let (of_another_run, now) = (ServerQueue::of("busy".into()), began + Duration::from_secs(*second as u64));
            let number = of_another_run.0.lock().enter(now);
            of_another_run.0.lock().next_wait(number, true, limit, now);
            queue.0.lock().next_wait(hanging, false, limit, now).is_none()
        });
        assert_eq!(timed_out, Some(MOST_OVERTAKEN + 10));
    }

    /// With a timeout of ten seconds, on a server that serves one request at a time and drops one that was given up.
    #[test]
    fn only_a_request_that_is_slow_itself_times_out() {
        for (takes, expected) in [
            ([9, 9, 9, 9], [Ok(9), Ok(18), Ok(27), Ok(36)]),
            ([9, 60, 9, 9], [Ok(9), Err(19), Ok(28), Ok(37)]),
            ([60, 9, 60, 9], [Err(10), Ok(19), Err(29), Ok(38)]),
            ([60, 60, 60, 60], [Err(10), Err(20), Err(20), Err(20)]),
        ] {
            let (mut state, began, mut ends) = (State::default(), Instant::now(), Vec::new());
            let numbers = takes.map(|_| state.enter(began));
            for second in 1..60 {
                for (position, number) in numbers.into_iter().enumerate().skip(ends.len()) {
                    let served_since = ends.last().map_or(0, |(Ok(end) | Err(end))| *end);
                    let is_answered = position == ends.len() && second - served_since >= takes[position];
                    let now = began + Duration::from_secs(second);
                    if state.next_wait(number, is_answered, Duration::from_secs(10), now).is_none() {
                        ends.push(if is_answered { Ok(second) } else { Err(second) });
                    }
                }
            }
            assert_eq!(ends, expected);
        }
    }
}
