//! How alike two texts are, by the method of Python's `difflib`: find the longest run that both have, then do the
//! same on each side of it.

use std::ops::Range;

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::{Fault, Meter, Number, Result, Value, limits};

/// From this length of the second text on, its common characters cannot start a run.
const COMMON_FROM_CHARS: usize = 200;

pub(super) static BUILTINS: &[Builtin] = &[Builtin {
    signature: Signature {
        name: "similarity",
        group: Group::Text,
        params: &[Param::new("a", Type::Text), Param::new("b", Type::Text)],
        returns: Type::Number,
        doc: "From 0 for texts with nothing in common to 1 for equal ones: the ratio of Python's `SequenceMatcher`. \
              Each may have up to 1,000 characters.",
    },
    flow: Flow::Scalar,
    example: r#"similarity("Norda", "Norde") == 0.8"#,
    run: similarity,
}];

fn similarity(call: &mut Call<'_>) -> Result<Value> {
    let (a, b) = (characters(call, 0)?, characters(call, 1)?);
    if a.len() + b.len() == 0 {
        return Ok(Value::int(1));
    }
    let matched = Matcher::new(&a, &b).matched(&call.heap.meter)?;
    Ok(Value::number(Number::from(2 * matched).divided_by(Number::from(a.len() + b.len()))?))
}

fn characters(call: &Call<'_>, slot: usize) -> Result<Vec<char>> {
    let text = call.text(slot)?;
    if text.text_chars() > limits::SIMILARITY_CHARS {
        return Err(Fault::at_most("similarity() compares texts of", limits::SIMILARITY_CHARS, "characters")
            .with_help("Compare their beginnings, with a slice."));
    }
    Ok(call.heap.str(&text).chars().collect())
}

struct Matcher<'a> {
    a: &'a [char],
    b: &'a [char],
    /// The positions of `b`, ordered by their characters.
    positions: Vec<usize>,
    /// For each position of `a`: which of `positions` have its character.
    candidates: Vec<Range<usize>>,
    /// For each position of `b`, plus one: the last run that ended there, as its turn and its length.
    runs: Vec<(usize, usize)>,
    turn: usize,
}

impl<'a> Matcher<'a> {
    fn new(a: &'a [char], b: &'a [char]) -> Self {
        let mut positions: Vec<usize> = (0..b.len()).collect();
        positions.sort_by_key(|position| b[*position]);
        let with_character = |character: &char| {
            let start = positions.partition_point(|position| b[*position] < *character);
            let end = positions.partition_point(|position| b[*position] <= *character);
            if b.len() >= COMMON_FROM_CHARS && end - start > b.len() / 100 + 1 { 0..0 } else { start..end }
        };
        let candidates = a.iter().map(with_character).collect();
        Self { a, b, positions, candidates, runs: vec![(0, 0); b.len() + 1], turn: 0 }
    }

    fn matched(mut self, meter: &Meter) -> Result<usize> {
        meter.charge_items(self.a.len() + self.b.len())?;
        let mut matched = 0;
        let mut pending = vec![(0..self.a.len(), 0..self.b.len())];
        while let Some((in_a, in_b)) = pending.pop() {
            meter.charge_text(self.candidates[in_a.clone()].iter().map(|candidates| 1 + candidates.len()).sum())?;
            let (i, j, length) = self.longest_run(in_a.clone(), in_b.clone());
            matched += length;
            let sides = [(in_a.start..i, in_b.start..j), (i + length..in_a.end, j + length..in_b.end)];
            pending.extend(sides.into_iter().filter(|(in_a, in_b)| length > 0 && !in_a.is_empty() && !in_b.is_empty()));
        }
        Ok(matched)
    }

    /// Where it starts in each text, and its length. Of equal runs, the earliest in `a` and then in `b`.
    fn longest_run(&mut self, in_a: Range<usize>, in_b: Range<usize>) -> (usize, usize, usize) {
        let (mut start_a, mut start_b, mut longest) = (in_a.start, in_b.start, 0);
        self.turn += 1;
        for i in in_a.clone() {
            self.turn += 1;
            // Going backwards, the run that ends just before a position is still the one of the last turn.
            for &j in self.positions[self.candidates[i].clone()].iter().rev().filter(|j| in_b.contains(j)) {
                let (turn, length) = self.runs[j];
                let length = if turn + 1 == self.turn { length + 1 } else { 1 };
                self.runs[j + 1] = (self.turn, length);
                if length > longest || length == longest && i + 1 - length == start_a {
                    (start_a, start_b, longest) = (i + 1 - length, j + 1 - length, length);
                }
            }
        }
        let (a, b) = (self.a, self.b);
        while start_a > in_a.start && start_b > in_b.start && a[start_a - 1] == b[start_b - 1] {
            (start_a, start_b, longest) = (start_a - 1, start_b - 1, longest + 1);
        }
        while start_a + longest < in_a.end
            && start_b + longest < in_b.end
            && a[start_a + longest] == b[start_b + longest]
        {
            longest += 1;
        }
        (start_a, start_b, longest)
    }
}
