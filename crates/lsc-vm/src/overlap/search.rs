//! Finds the calls that a run is certain to make next, on a copy that is given the early replies so far.
//!
//! A step that has no reply yet is charged the most calls that it can take. So a call is certain only if the run will
//! still be within `ai_calls` and `connector_calls` when it gets there.

use std::collections::VecDeque;
use std::time::Duration;

use super::early::Place;
use super::{ConcurrentCall, ConcurrentHost, Target};
use crate::error::Problem;
use crate::lookahead::{Lookahead, Region};
use crate::run::{Run, State};
use crate::steps::{Progress, StepRunner};

/// The run's own reply waits for a search to end.
const SEARCH_TIME: Duration = Duration::from_millis(100);
/// For each call that may be in flight, it looks so many steps ahead. One slow reply then holds up no other call
/// unless it takes so many times as long.
const STEPS_PER_CALL: usize = 24;
/// It has found enough with so many calls for each that may be in flight.
const FOUND_PER_CALL: usize = 4;
/// It gives up after so many steps in a row that are not certain.
const MOST_UNCERTAIN_STEPS: usize = 64;
const UNLIMITED: u64 = u64::MAX / 4;

#[derive(Debug, Default)]
pub(super) struct Found {
    /// In the run's order, without those that have been made.
    pub(super) calls: VecDeque<(Place, ConcurrentCall)>,
    /// Each target that the search met.
    pub(super) targets: Vec<Target>,
    /// Whether it passed a step that a reply may make certain.
    pub(super) has_gaps: bool,
}

struct Search<'a> {
    run: &'a Run,
    host: &'a mut dyn ConcurrentHost,
    ahead: Lookahead,
    found: Found,
    /// For each of the targets, its concurrency and the number of its calls that have been found.
    counts: Vec<(usize, usize)>,
    /// A large heap is slow to copy, so the search uses its copy for as long as that took before it has found enough.
    least_until: Duration,
}

pub(super) fn certain_calls(run: &Run, region: &Region, host: &mut dyn ConcurrentHost) -> Found {
    let began = run.clock.elapsed();
    let mut copy = run.copy();
    let least_until = (run.clock.elapsed() * 2).saturating_sub(began);
    (copy.settings.limits.ai_calls, copy.settings.limits.connector_calls) = (UNLIMITED, UNLIMITED);
    let mut ahead = Lookahead::new(copy, region);
    ahead.allow(SEARCH_TIME);
    let mut search = Search { run, host, ahead, found: Found::default(), counts: Vec::new(), least_until };
    search.go();
    search.found
}

impl Search<'_> {
    fn go(&mut self) -> Option<()> {
        let State::InStep { step, pending } = self.ahead.run.state.clone() else { return None };
        self.go_through(step, Ok(Progress::Waiting(pending)))?;
        let (script, mut steps, mut uncertain) = (self.run.script.clone(), 0, 0);
        while uncertain < MOST_UNCERTAIN_STEPS && steps < self.most_steps() {
            let step = self.ahead.next_step().ok().flatten().filter(|_| !self.ahead.has_left())?;
            let passes_are_known = self.ahead.knows_passes(step);
            if self.ahead.is_certain() && passes_are_known && self.ahead.knows_operands(step) {
                let progress = StepRunner::new(&mut self.ahead.run, &script, step).begin();
                self.go_through(step, progress)?;
                uncertain = 0;
            } else {
                self.skip(step, if passes_are_known { 1 } else { UNLIMITED });
                self.found.has_gaps = true;
                uncertain += 1;
            }
            steps += 1;
        }
        None
    }

    /// Takes a step as far as its early replies go. `None` ends the search.
    fn go_through(&mut self, step: usize, mut progress: Result<Progress, Problem>) -> Option<()> {
        let script = self.run.script.clone();
        loop {
            let pending = match progress {
                Ok(Progress::Waiting(pending)) => pending,
                ended => {
                    self.ahead.finish_step(step, ended);
                    return Some(());
                }
            };
            let (place, call) = (self.ahead.run.place_in(step, &pending), ConcurrentCall::of(pending.call())?);
            let target = self.meet(call.target());
            if self.run.early.has_another_call(&place, &call) {
                return None;
            }
            if let Some(reply) = self.run.early.reply(&place) {
                progress = StepRunner::new(&mut self.ahead.run, &script, step).resume(*pending, reply).ok()?;
                continue;
            }

            let (spent, limits) = (&mut self.ahead.run.spent, &self.run.settings.limits);
            let (count, limit) = match call {
                ConcurrentCall::Model(_) => (&mut spent.ai_calls, limits.ai_calls),
                _ => (&mut spent.connector_calls, limits.connector_calls),
            };
            let (concurrency, found) = &mut self.counts[target];
            if !self.run.early.has(&place) && *count <= limit && *concurrency > 1 {
                self.found.calls.push_back((place, call));
                *found += 1;
                if *found >= *concurrency * FOUND_PER_CALL && self.run.clock.elapsed() >= self.least_until {
                    return None;
                }
            }
            // It is among the most that the step can take.
            *count -= 1;
            self.skip(step, 1);
            return Some(());
        }
    }

    /// The step may run so many `times`.
    fn skip(&mut self, step: usize, times: u64) {
        let script = self.run.script.clone();
        let (ai_calls, connector_calls) = StepRunner::new(&mut self.ahead.run, &script, step).most_calls();
        let spent = &mut self.ahead.run.spent;
        for (count, most) in [(&mut spent.ai_calls, ai_calls), (&mut spent.connector_calls, connector_calls)] {
            // The copy's own limit stays out of reach, so that no step of it fails where the run's might not.
            *count = count.saturating_add(most.saturating_mul(times)).min(UNLIMITED / 2);
        }
        self.ahead.run.journal.clear();
        self.ahead.skip_step(step, false);
    }

    /// Gives its position among the targets.
    fn meet(&mut self, target: Target) -> usize {
        self.found.targets.iter().position(|known| *known == target).unwrap_or_else(|| {
            self.counts.push((self.host.concurrency(&target), 0));
            self.found.targets.push(target);
            self.counts.len() - 1
        })
    }

    fn most_steps(&self) -> usize {
        STEPS_PER_CALL * self.counts.iter().map(|(concurrency, _)| concurrency).sum::<usize>()
    }
}
