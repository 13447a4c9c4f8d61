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
            Some((cost, size)) if request.size() <= size.saturating_mul(MARGIN) => cost.times(MARGIN.into()).ok(),
            _ => host.most_cost(request),
        }
    }
}

#[cfg(test)]
mod tests {
    use lsc_stdlib::settings::ModelTier;
    use lsc_stdlib::{Data, Document};

    use super::*;
    use crate::{ModelReply, ModelRequest, PendingReply, Said, Target};

    struct NoPrices;

    impl ConcurrentHost for NoPrices {
        fn concurrency(&mut self, _: &Target) -> usize {
            8
        }

        fn start(&mut self, _: ConcurrentCall) -> PendingReply {
            PendingReply::of(None)
        }
    }

    fn about_a_scan_of(size: usize) -> ConcurrentCall {
        let scan = Document { name: "a.pdf".into(), media_type: Document::PDF.into(), size, sha256: "0".repeat(64) };
        let (background, instruction, examples, tools, transcript) = Default::default();
        let (tier, data, schema) = (ModelTier::Fast, scan.to_record().to_json(), Data::None.to_json());
        ConcurrentCall::Model(ModelRequest { tier, background, instruction, data, schema, examples, tools, transcript })
    }

    #[test]
    fn a_small_document_says_nothing_of_a_large_one_s_cost() {
        let (mut costs, said) = (Costs::default(), Said::Answer("{}".into()));
        costs.learn(&about_a_scan_of(10_000), &Reply::Model(ModelReply { said, cost: Number::whole(1), raw: None }));
        assert_eq!(costs.estimate(&mut NoPrices, &about_a_scan_of(15_000)), Some(Number::whole(2)));
        assert_eq!(costs.estimate(&mut NoPrices, &about_a_scan_of(90_000)), None);
    }
}
