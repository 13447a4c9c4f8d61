//! What an AI call that has not been answered may cost.

use lsc_stdlib::Number;

use super::{ConcurrentCall, ConcurrentHost};
use crate::call::Reply;

/// A call is taken to cost up to this many times the dearest so far, if it is at most so many times the largest.
const MARGIN: usize = 2;

/// For each tier that has answered: the highest cost, and the size of the largest request.
#[derive(Debug, Default)]
pub(super) struct Costs([Option<(Number, usize)>; 3]);

impl Costs {
    pub(super) fn learn(&mut self, call: &ConcurrentCall, reply: &Reply) {
        if let (ConcurrentCall::Model(request), Reply::Model(answer), false) = (call, reply, reply.is_failure()) {
            let (cost, size) = self.0[request.tier as usize].get_or_insert_default();
            (*cost, *size) = (answer.cost.max(*cost), request.size().max(*size));
        }
    }

    /// `None` if nobody can say.
    pub(super) fn estimate(&self, host: &mut dyn ConcurrentHost, call: &ConcurrentCall) -> Option<Number> {
        let ConcurrentCall::Model(request) = call else { return Some(Number::ZERO) };
        match self.0[request.tier as usize] {
            Some((cost, size)) if request.size() <= size * MARGIN => cost.times(MARGIN.into()).ok(),
            _ => host.most_cost(request),
        }
    }
}
