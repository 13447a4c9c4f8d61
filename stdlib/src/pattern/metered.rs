//! A search that walks a pattern's automaton itself, and charges the meter as it goes.
//!
//! It does two things that `regex-automata` cannot: stop halfway when the run is out of time, and find a match that
//! is not empty, as Python does after an empty one. Its threads are kept in the order that the pattern prefers them.

use std::ops::Range;

use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::primitives::StateID;

use crate::{Meter, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// The first match from the start on.
    First,
    /// One that begins at the start, and is not empty.
    NotEmpty,
    /// One that begins at the start, and ends with the text.
    Whole,
}

/// Where the match, and then its first group, start and end.
#[derive(Clone, Copy, Default)]
pub(super) struct Captures([Option<u32>; 4]);

impl Captures {
    /// Group 0 is the whole match.
    pub(super) fn group(self, group: usize) -> Option<Range<usize>> {
        Some(self.0[2 * group]? as usize..self.0[2 * group + 1]? as usize)
    }
}

pub(super) fn search(nfa: &NFA, text: &[u8], start: usize, wanted: Wanted, meter: &Meter) -> Result<Option<Captures>> {
    meter.charge_text(nfa.states().len())?;
    let mut visited_at = vec![usize::MAX; nfa.states().len()];
    let first = if wanted == Wanted::First { nfa.start_unanchored() } else { nfa.start_anchored() };
    let (mut threads, mut found) = (vec![(first, Captures::default())], None);
    let mut pending: Vec<(StateID, Captures)> = Vec::new();
    for at in start..=text.len() {
        pending.extend(threads.drain(..).rev());
        while let Some((id, mut captures)) = pending.pop() {
            if std::mem::replace(&mut visited_at[id.as_usize()], at) == at {
                continue;
            }
            meter.charge_text(1)?;
            let to = |next: StateID| (next, captures);
            match nfa.state(id) {
                State::ByteRange { trans } => threads.extend(trans.matches(text, at).then_some(trans.next).map(to)),
                State::Sparse(sparse) => threads.extend(sparse.matches(text, at).map(to)),
                State::Dense(dense) => threads.extend(dense.matches(text, at).map(to)),
                State::Look { look, next } => {
                    pending.extend(nfa.look_matcher().matches(*look, text, at).then_some(*next).map(to))
                }
                State::Union { alternates } => pending.extend(alternates.iter().rev().copied().map(to)),
                State::BinaryUnion { alt1, alt2 } => pending.extend([*alt2, *alt1].map(to)),
                State::Capture { next, slot, .. } => {
                    captures.0[slot.as_usize()] = Some(at as u32);
                    pending.push((*next, captures));
                }
                State::Match { .. } if wanted == Wanted::NotEmpty && at == start => {}
                State::Match { .. } if wanted == Wanted::Whole && at < text.len() => {}
                State::Match { .. } => {
                    found = Some(captures);
                    pending.clear();
                }
                State::Fail => {}
            }
        }
        if threads.is_empty() {
            break;
        }
    }
    Ok(found)
}
