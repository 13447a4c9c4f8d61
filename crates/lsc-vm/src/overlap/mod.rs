//! Makes a run's later reads and AI calls while it waits for an earlier one.
//!
//! The run itself stays serial. A look-ahead finds the calls that it is certain to make, a host carries them at once,
//! and their replies wait in a table. The run takes one from there only for exactly that call, at that place.
//! A look-ahead never goes past a write or a request to a person.

mod costs;
mod early;
mod host;
mod search;

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use lsc_check::step::StepKind;
use lsc_stdlib::Number;

use self::costs::Costs;
pub(crate) use self::early::EarlyCalls;
use self::early::Place;
pub use self::early::{EarlyReply, LoopProgress};
pub use self::host::{ConcurrentCall, ConcurrentHost, PendingReply, ReplySender, Target};
use self::search::Found;
use crate::call::Reply;
use crate::driver::Driver;
use crate::journal::Entry;
use crate::lookahead::{Interest, Region};
use crate::run::Run;

/// Looking ahead gets one part in so many of the time, and far less while it finds nothing.
const TIME_SHARE: u32 = 4;
const IDLE_TIME_SHARE: u32 = 50;
/// It may be this far ahead of its share, since replies come in bursts.
const BURST: Duration = Duration::from_millis(500);

/// The calls in flight of one drive of a run.
#[derive(Debug, Default)]
pub(crate) struct Overlap {
    flights: BTreeMap<Place, Flight>,
    /// What the last search found, less the calls that have been made since.
    found: Found,
    /// Where a read or an AI step can follow. It is worked out at the first call that could overlap.
    region: Option<Region>,
    /// By the run's clock, when the searches so far will have had no more than their share of the time.
    paid_off_at: Duration,
    costs: Costs,
}

#[derive(Debug)]
struct Flight {
    reply: PendingReply,
    target: Target,
    /// `None` if nobody can say what it may cost.
    cost: Option<Number>,
}

impl Overlap {
    /// The reply to the call that the run waits on. `None` leaves that call to [`Driver::call`].
    pub(crate) async fn reply_to<D: Driver>(
        &mut self,
        run: &mut Run,
        driver: &mut D,
    ) -> Result<Option<Reply>, D::Stop> {
        if driver.concurrent_host().is_none() {
            return Ok(None);
        }
        let Some((place, call)) = run.concurrent_call() else {
            // Only an agent's question can come before calls that have been made.
            self.land(run, driver).await?;
            run.waste_early_reads();
            return Ok(None);
        };
        self.found.calls.retain(|(queued, _)| *queued != place);
        run.early.start_counting();
        if run.early.has_another_call(&place, &call) {
            self.land(run, driver).await?;
            run.waste_early_call(&place);
        }
        if !run.early.has(&place) && !self.is_worth_starting(run, driver, &call) {
            return Ok(None);
        }

        let mut arrived = self.poll(run, &mut Context::from_waker(Waker::noop()));
        if run.early.reply(&place).is_none() {
            let checked = driver.before_waiting();
            if checked.is_err() {
                _ = record(run, driver, arrived, None).await;
                return checked.map(|()| None);
            }
        }
        loop {
            let is_answered = run.early.reply(&place).is_some();
            if let Some(host) = driver.concurrent_host() {
                if !run.early.has(&place) && self.has_room(host, &call) {
                    self.start(run, host, place.clone(), call.clone());
                }
                // The run's own reply may end it, and then nothing more is to leave.
                if run.early.has(&place) && !arrived.contains(&place) && !run.is_cancelled() {
                    if !is_answered {
                        self.search(run, host);
                    }
                    self.start_queued(run, host);
                }
            }
            if let Err(stop) = record(run, driver, arrived, Some(&place)).await {
                _ = record(run, driver, vec![place], None).await;
                return Err(stop);
            }
            if is_answered {
                return Ok(run.early.reply(&place).cloned());
            }
            arrived = self.wait(run).await;
        }
    }

    /// Waits for every call in flight, and records its reply. They have been paid for, whatever becomes of the run.
    pub(crate) async fn land<D: Driver>(&mut self, run: &mut Run, driver: &mut D) -> Result<(), D::Stop> {
        self.found.calls.clear();
        let mut recorded = Ok(());
        while !self.flights.is_empty() {
            let arrived = self.wait(run).await;
            let next = record(run, driver, arrived, None).await;
            recorded = recorded.and(next);
        }
        recorded
    }

    /// A call with nothing beside it is quicker to make directly.
    fn is_worth_starting(&mut self, run: &Run, driver: &mut impl Driver, call: &ConcurrentCall) -> bool {
        let Some((host, step)) = driver.concurrent_host().zip(run.step()) else { return false };
        let code = &run.script.0.code;
        let region = self.region.get_or_insert_with(|| {
            Region::new(code, |step| match run.script.program().steps[step].kind {
                StepKind::Request(_) => Interest::Barrier,
                _ if run.is_write(step) => Interest::Barrier,
                _ => Interest::Wanted,
            })
        });
        let target = call.target();
        !self.flights.is_empty()
            || region.follows(&code.steps[step]) && host.concurrency(&target) > 1 && !host.is_quick(&target)
    }

    fn search(&mut self, run: &Run, host: &mut dyn ConcurrentHost) {
        let began = run.clock.elapsed();
        let is_due = began + BURST >= self.paid_off_at && self.may_gain_from_search(host);
        let Some(region) = self.region.as_ref().filter(|_| is_due) else { return };
        self.found = search::certain_calls(run, region, host);
        let share = if self.found.calls.is_empty() && self.flights.len() < 2 { IDLE_TIME_SHARE } else { TIME_SHARE };
        self.paid_off_at = self.paid_off_at.max(began) + run.clock.elapsed().saturating_sub(began) * share;
    }

    fn may_gain_from_search(&self, host: &mut dyn ConcurrentHost) -> bool {
        let Found { calls, targets, has_gaps } = &self.found;
        let is_short = |target: &Target| {
            let wanted = host.concurrency(target);
            calls.iter().filter(|(_, call)| call.target() == *target).nth(wanted.saturating_sub(1)).is_none()
        };
        (*has_gaps || calls.is_empty() || targets.iter().any(is_short))
            && self.flights.values().any(|flight| !host.is_quick(&flight.target))
    }

    /// A call that must wait holds back the later ones to its target.
    fn start_queued(&mut self, run: &mut Run, host: &mut dyn ConcurrentHost) {
        let mut full: Vec<Target> = Vec::new();
        for (place, call) in std::mem::take(&mut self.found.calls) {
            let target = call.target();
            if !full.contains(&target) && self.has_room(host, &call) && self.is_affordable(run, host, &call) {
                self.start(run, host, place, call);
            } else {
                full.extend((!full.contains(&target)).then_some(target));
                self.found.calls.push_back((place, call));
            }
        }
    }

    fn has_room(&self, host: &mut dyn ConcurrentHost, call: &ConcurrentCall) -> bool {
        let target = call.target();
        self.flights.values().filter(|flight| flight.target == target).count() < host.concurrency(&target).max(1)
    }

    /// Whether the run's limits hold, even if this call and all those in flight cost as much as they may.
    fn is_affordable(&self, run: &Run, host: &mut dyn ConcurrentHost, call: &ConcurrentCall) -> bool {
        let (used, limits) = (run.usage(), &run.settings.limits);
        if !matches!(call, ConcurrentCall::Model(_)) {
            return used.connector_calls < limits.connector_calls
                && run.spent.fetched_bytes + run.early.fetched_bytes() <= limits.fetched_bytes();
        }
        let mut costs = self.flights.values().map(|flight| flight.cost).chain([self.costs.estimate(host, call)]);
        let total = costs.try_fold(used.cost, |total, cost| total.plus(cost?).ok());
        used.ai_calls < limits.ai_calls && total.is_some_and(|total| total <= limits.max_cost)
    }

    fn start(&mut self, run: &mut Run, host: &mut dyn ConcurrentHost, place: Place, call: ConcurrentCall) {
        let (target, cost) = (call.target(), self.costs.estimate(host, &call));
        self.flights.insert(place.clone(), Flight { reply: host.start(call.clone()).begun(), target, cost });
        run.early.add(place, call);
    }

    /// Some call is in flight.
    async fn wait(&mut self, run: &mut Run) -> Vec<Place> {
        poll_fn(|context| {
            let arrived = self.poll(run, context);
            if arrived.is_empty() { Poll::Pending } else { Poll::Ready(arrived) }
        })
        .await
    }

    /// Puts each reply that has come in the run's table, and gives their places.
    fn poll(&mut self, run: &mut Run, context: &mut Context<'_>) -> Vec<Place> {
        let mut arrived = Vec::new();
        self.flights.retain(|place, flight| {
            let Poll::Ready(reply) = flight.reply.poll(context) else { return true };
            // It may end the run. The next search finds out whether the rest is still certain.
            if reply.is_failure() {
                self.found.calls.clear();
            }
            run.early.call(place).into_iter().for_each(|call| self.costs.learn(call, &reply));
            run.early.answer(place, reply);
            arrived.push(place.clone());
            false
        });
        arrived
    }
}

/// The reply at `own` is left out, since the run enters it in its journal at once.
async fn record<D: Driver>(
    run: &mut Run,
    driver: &mut D,
    arrived: Vec<Place>,
    own: Option<&Place>,
) -> Result<(), D::Stop> {
    let early = arrived.iter().filter(|place| Some(*place) != own);
    let entries: Vec<Entry> = early.filter_map(|place| run.early.entry(place)).collect();
    if entries.is_empty() { Ok(()) } else { driver.record_early(run, entries).await }
}
