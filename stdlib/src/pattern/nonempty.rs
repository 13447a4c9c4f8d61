//! After an empty match, Python tries the same place again for a match that is not empty. `regex-automata` has no
//! such search, so this one walks its automaton, keeping the threads in the order that the pattern prefers them.

use regex_automata::nfa::thompson::{NFA, State};

use crate::{Meter, Result};

/// The end of the most preferred match that starts at `start` and is not empty.
pub(super) fn end_of_match(nfa: &NFA, text: &[u8], start: usize, meter: &Meter) -> Result<Option<usize>> {
    meter.charge_text(nfa.states().len())?;
    let mut visited_at = vec![usize::MAX; nfa.states().len()];
    let (mut threads, mut end) = (vec![nfa.start_anchored()], None);
    for at in start..=text.len() {
        let mut pending: Vec<_> = threads.drain(..).rev().collect();
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut visited_at[id.as_usize()], at) == at {
                continue;
            }
            meter.charge_text(1)?;
            match nfa.state(id) {
                State::ByteRange { trans } => threads.extend(trans.matches(text, at).then_some(trans.next)),
                State::Sparse(sparse) => threads.extend(sparse.matches(text, at)),
                State::Dense(dense) => threads.extend(dense.matches(text, at)),
                State::Look { look, next } => {
                    pending.extend(nfa.look_matcher().matches(*look, text, at).then_some(next))
                }
                State::Union { alternates } => pending.extend(alternates.iter().rev()),
                State::BinaryUnion { alt1, alt2 } => pending.extend([alt2, alt1]),
                State::Capture { next, .. } => pending.push(*next),
                State::Match { .. } if at > start => {
                    end = Some(at);
                    pending.clear();
                }
                State::Match { .. } | State::Fail => {}
            }
        }
        if threads.is_empty() {
            break;
        }
    }
    Ok(end)
}
