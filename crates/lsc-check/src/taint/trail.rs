//! Why a value is tainted: a chain of hops that leads back to its source.

use lsc_stdlib::Field;
use lsc_syntax::Span;

/// `None` is clean. Otherwise the last hop of the first path that was found.
pub(super) type Taint = Option<HopId>;

#[derive(Clone, Copy, Debug)]
pub(super) struct HopId(u32);

#[derive(Clone, Copy, Debug)]
pub(super) struct Hop<'p> {
    pub(super) span: Span,
    pub(super) event: Event<'p>,
    previous: Taint,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Event<'p> {
    /// A source: this field of an AI's answer.
    Answered(&'p Field),
    /// A source: the message of a failure, under this name.
    Failed(&'p str),
    Named(&'p str),
    Stored,
    UsedAsKey,
    UsedAsOrder,
    SentToRead,
    PassedTo(&'p str),
    /// Given to a helper whose worst case was taken.
    LostIn(&'p str),
    /// Given to all that a loop writes.
    Spread,
}

#[derive(Default)]
pub(super) struct Trail<'p>(Vec<Hop<'p>>);

impl<'p> Trail<'p> {
    pub(super) fn source(&mut self, span: Span, event: Event<'p>) -> Taint {
        self.push(Hop { span, event, previous: None })
    }

    /// A clean value stays clean.
    pub(super) fn hop(&mut self, previous: Taint, span: Span, event: Event<'p>) -> Taint {
        previous.and_then(|_| self.push(Hop { span, event, previous }))
    }

    fn push(&mut self, hop: Hop<'p>) -> Taint {
        self.0.push(hop);
        Some(HopId(self.0.len() as u32 - 1))
    }

    /// From the source to `last`.
    pub(super) fn path(&self, last: HopId) -> Vec<Hop<'p>> {
        let hop = |id: HopId| self.0[id.0 as usize];
        let mut path: Vec<_> = std::iter::successors(Some(hop(last)), |later| later.previous.map(hop)).collect();
        path.reverse();
        path
    }
}
