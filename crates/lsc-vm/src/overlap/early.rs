//! The calls that have been made ahead of a run, and their replies. They count in its usage from when they leave.

use std::collections::BTreeMap;

use lsc_stdlib::{Heap, Number};
use serde::{Deserialize, Serialize};

use super::ConcurrentCall;
use crate::call::Reply;
use crate::journal::Entry;
use crate::limits::Usage;
use crate::run::{Run, State};
use crate::steps::Pending;

/// Tells one call of a run from every other, before the run gets there.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    step: usize,
    /// Of each loop around the step, outermost first.
    passes: Vec<usize>,
    /// How many messages the step's conversation has had.
    turn: usize,
    /// Of a query's page.
    cursor: Option<String>,
}

/// A reply that came before the run had made its call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlyReply {
    place: Place,
    pub call: ConcurrentCall,
    pub reply: Reply,
}

#[derive(Debug, Default)]
pub(crate) struct EarlyCalls {
    /// A call in flight has no reply.
    calls: BTreeMap<Place, (ConcurrentCall, Option<Reply>)>,
    used: Usage,
    fetched_bytes: u64,
    in_flight: usize,
    /// Whether they count against the run's limits. A replay must meet only the limits that the run met then.
    are_counted: bool,
}

/// How far the outermost loop around a run's step has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopProgress {
    pub line: u32,
    /// The passes that are over.
    pub done: usize,
    pub of: usize,
    pub calls_in_flight: usize,
    /// Of the whole run, in US dollars.
    pub cost: Number,
}

impl EarlyCalls {
    pub(super) fn start_counting(&mut self) {
        self.are_counted = true;
    }

    pub(super) fn fetched_bytes(&self) -> u64 {
        self.fetched_bytes
    }

    pub(super) fn has(&self, place: &Place) -> bool {
        self.calls.contains_key(place)
    }

    pub(super) fn has_another_call(&self, place: &Place, call: &ConcurrentCall) -> bool {
        self.call(place).is_some_and(|made| made != call)
    }

    pub(super) fn call(&self, place: &Place) -> Option<&ConcurrentCall> {
        self.calls.get(place).map(|(call, _)| call)
    }

    pub(super) fn reply(&self, place: &Place) -> Option<&Reply> {
        self.calls.get(place)?.1.as_ref()
    }

    pub(super) fn add(&mut self, place: Place, call: ConcurrentCall) {
        self.remove(&place);
        *counter(&mut self.used, &call) += 1;
        self.in_flight += 1;
        self.calls.insert(place, (call, None));
    }

    pub(super) fn answer(&mut self, place: &Place, reply: Reply) {
        if let Some((_, slot @ None)) = self.calls.get_mut(place) {
            self.used.cost = self.used.cost.plus(cost_of(&reply)).unwrap_or(self.used.cost);
            self.fetched_bytes += bytes_fetched_by(&reply);
            self.in_flight -= 1;
            *slot = Some(reply);
        }
    }

    pub(super) fn entry(&self, place: &Place) -> Option<Entry> {
        self.early_reply(place).map(|early| Entry::Early(Box::new(early)))
    }

    /// For a snapshot, which is taken with no call in flight.
    pub(crate) fn replies(&self) -> Vec<EarlyReply> {
        self.calls.keys().filter_map(|place| self.early_reply(place)).collect()
    }

    pub(crate) fn restore(&mut self, EarlyReply { place, call, reply }: EarlyReply) {
        self.add(place.clone(), call);
        self.answer(&place, reply);
    }

    fn early_reply(&self, place: &Place) -> Option<EarlyReply> {
        Some(EarlyReply { place: place.clone(), call: self.call(place)?.clone(), reply: self.reply(place)?.clone() })
    }

    /// Gives what it had used.
    fn remove(&mut self, place: &Place) -> Usage {
        let mut used = Usage::default();
        if let Some((call, reply)) = self.calls.remove(place) {
            *counter(&mut used, &call) += 1;
            *counter(&mut self.used, &call) -= 1;
            self.in_flight -= usize::from(reply.is_none());
            self.fetched_bytes -= reply.as_ref().map_or(0, bytes_fetched_by);
            used.cost = reply.as_ref().map_or(Number::ZERO, cost_of);
            self.used.cost = self.used.cost.minus(used.cost).unwrap_or_default();
        }
        used
    }
}

fn counter<'a>(usage: &'a mut Usage, call: &ConcurrentCall) -> &'a mut u64 {
    if matches!(call, ConcurrentCall::Model(_)) { &mut usage.ai_calls } else { &mut usage.connector_calls }
}

fn cost_of(reply: &Reply) -> Number {
    if let Reply::Model(reply) = reply { reply.cost.max(Number::ZERO) } else { Number::ZERO }
}

fn bytes_fetched_by(reply: &Reply) -> u64 {
    match reply {
        Reply::Tool(reply) => reply.size() as u64,
        Reply::Page(page) => page.rows.as_str().len() as u64,
        _ => 0,
    }
}

impl Run {
    /// Gives a run that is about to be replayed an early reply from its journal. A call that got none is made again.
    ///
    /// `is_before_retry` says that the run failed afterwards, and that a person has resumed it. They may have mended the
    /// data or the model meanwhile, so only an AI's answer is kept.
    pub fn restore_early(&mut self, early: &EarlyReply, is_before_retry: bool) {
        let is_kept = match &early.reply {
            Reply::Failed(_) => false,
            Reply::Model(_) if !early.reply.is_failure() => true,
            _ => !is_before_retry,
        };
        if is_kept {
            self.early.restore(early.clone());
        }
    }

    /// `None` outside a loop.
    pub fn loop_progress(&self) -> Option<LoopProgress> {
        let code = &self.script.0.code;
        let site = &code.steps[self.step()?];
        let [source, cursor] = *site.loops.first()?;
        let outermost = code.loops.iter().rfind(|around| around.body.contains(&site.position))?;
        Some(LoopProgress {
            line: self.script.source().line_of(outermost.span),
            done: Heap::walked(self.machine[cursor]).saturating_sub(1),
            of: self.machine.heap.length(self.machine[source])?.as_int()?.try_into().ok()?,
            calls_in_flight: self.early.in_flight
                + usize::from(self.place().is_some_and(|place| !self.early.has(&place))),
            cost: self.usage().cost,
        })
    }

    /// What the calls made ahead have used. The one that the run waits on, it has counted itself.
    pub(crate) fn early_usage(&self) -> Usage {
        let mut used = self.early.used.clone();
        if let Some(own) = self.own_early_place().and_then(|place| self.early.call(&place)) {
            *counter(&mut used, own) -= 1;
        }
        used
    }

    /// The calls that have been made for other steps than this one. They leave it so much less of each limit.
    pub(crate) fn calls_ahead_of(&self, step: usize) -> Usage {
        if !self.early.are_counted || self.early.calls.is_empty() {
            return Usage::default();
        }
        let (mut used, first) = (self.early.used.clone(), self.first_place_of(step));
        let own = self.early.calls.range(&first..).take_while(|(at, _)| (at.step, &at.passes) == (step, &first.passes));
        own.for_each(|(_, (call, _))| *counter(&mut used, call) -= 1);
        used
    }

    /// The run is about to be given the reply to its call.
    pub(crate) fn drop_own_early_call(&mut self) {
        self.own_early_place().iter().for_each(|place| _ = self.early.remove(place));
    }

    /// The call that the run waits on, if it changes nothing.
    pub(super) fn concurrent_call(&self) -> Option<(Place, ConcurrentCall)> {
        let State::InStep { pending, .. } = &self.state else { return None };
        ConcurrentCall::of(pending.call()).and_then(|call| Some((self.place()?, call)))
    }

    /// Its reply will not be used, and it is still charged.
    pub(super) fn waste_early_call(&mut self, place: &Place) {
        let (used, spent) = (self.early.remove(place), &mut self.spent);
        spent.ai_calls += used.ai_calls;
        spent.connector_calls += used.connector_calls;
        spent.cost = spent.cost.plus(used.cost).unwrap_or(spent.cost);
    }

    /// A person may take days to answer, and the script is to read the data as they are after that.
    pub(super) fn waste_early_reads(&mut self) {
        let reads = self.early.calls.iter().filter(|(_, (call, _))| !matches!(call, ConcurrentCall::Model(_)));
        let places: Vec<Place> = reads.map(|(place, _)| place.clone()).collect();
        places.iter().for_each(|place| self.waste_early_call(place));
    }

    pub(super) fn place_in(&self, step: usize, pending: &Pending) -> Place {
        let (turn, cursor) = pending.turn();
        Place { turn, cursor: cursor.map(String::from), ..self.first_place_of(step) }
    }

    fn own_early_place(&self) -> Option<Place> {
        if self.early.calls.is_empty() || self.request().is_some() { None } else { self.place() }
    }

    fn place(&self) -> Option<Place> {
        if let State::InStep { step, pending } = &self.state { Some(self.place_in(*step, pending)) } else { None }
    }

    fn first_place_of(&self, step: usize) -> Place {
        let cursors = self.script.0.code.steps[step].loops.iter().map(|[_, cursor]| self.machine[*cursor]);
        Place { step, passes: cursors.map(Heap::walked).collect(), ..Place::default() }
    }
}
