//! Where two values differ, by row and field. The order of a list matters, and that of a record's fields does not.

use std::collections::HashMap;
use std::fmt;
use std::time::{Duration, Instant};

use logicscript::engine::vm::Data;
use serde::Serialize;
use similar::{Algorithm, DiffTag};

use crate::value::flat;

/// The time limit for pairing rows. After it, the pairing may not have the fewest differences.
const PAIRING_TIMEOUT: Duration = Duration::from_secs(1);
/// Characters of a value that a line shows.
const SHOWN: usize = 160;

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// Such as `result, row 2 ("L-2291"), Accrual`.
    pub place: String,
    /// A value is `None` if its side has no such row or field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Data>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<Data>,
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [expected, actual] = [&self.expected, &self.actual].map(|it| it.as_ref().map(|it| flat(it).to_string()));
        // Long values are shown from a little before the first character in which they differ.
        let alike =
            expected.iter().zip(&actual).flat_map(|(a, b)| a.chars().zip(b.chars())).take_while(|(a, b)| a == b);
        let start = Some(alike.count()).filter(|alike| *alike > SHOWN * 3 / 4).map_or(0, |alike| alike - SHOWN / 4);
        let cut = |written: String| {
            let mut rest = written.chars().skip(start);
            let shown: String = rest.by_ref().take(SHOWN).collect();
            format!("{}{shown}{}", if start > 0 { "…" } else { "" }, if rest.next().is_some() { "…" } else { "" })
        };
        match (expected.map(cut), actual.map(cut)) {
            (Some(expected), Some(actual)) => write!(out, "{}: expected {expected}, got {actual}", self.place),
            (Some(expected), None) => write!(out, "{}: missing {expected}", self.place),
            (None, actual) => write!(out, "{}: unexpected {}", self.place, actual.unwrap_or_default()),
        }
    }
}

/// Pairs the positions of the two lists. A row with no counterpart stands alone, so one added row is one difference.
pub(crate) fn paired(old: &[Data], new: &[Data]) -> Vec<(Option<usize>, Option<usize>)> {
    let [old, new] = [old, new].map(|items| items.iter().map(Data::sorted).collect::<Vec<_>>());
    let mut pairs = Vec::new();
    for change in
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PAIRING_TIMEOUT))
    {
        let (tag, mut olds, mut news) = change.as_tag_tuple();
        while !olds.is_empty() || !news.is_empty() {
            // If one side has more rows, a row stays unpaired when the next row matches its counterpart better.
            let likeness = |at_old: usize, at_new: usize| shared_fields(&old[at_old], &new[at_new]);
            let may_skip = tag == DiffTag::Replace && !olds.is_empty() && !news.is_empty();
            let (at_old, at_new) = (olds.start, news.start);
            pairs.push(
                if may_skip && olds.len() > news.len() && likeness(at_old + 1, at_new) > likeness(at_old, at_new) {
                    (olds.next(), None)
                } else if may_skip && news.len() > olds.len() && likeness(at_old, at_new + 1) > likeness(at_old, at_new)
                {
                    (None, news.next())
                } else {
                    (olds.next(), news.next())
                },
            );
        }
    }
    pairs
}

/// How many fields, at any depth, are the same in two values whose keys are sorted.
fn shared_fields(first: &Data, second: &Data) -> usize {
    match first {
        Data::Dict(_) => first.fields().zip(second.fields()).map(|((_, a), (_, b))| shared_fields(a, b)).sum(),
        _ => usize::from(first == second),
    }
}

pub(crate) fn find(place: &str, expected: &Data, actual: &Data, found: &mut Vec<Difference>) {
    let mut compare = |place: String, expected: Option<&Data>, actual: Option<&Data>| match (expected, actual) {
        (Some(expected), Some(actual)) => find(&place, expected, actual, found),
        _ => found.push(Difference { place, expected: expected.cloned(), actual: actual.cloned() }),
    };
    let mut compare_items = |noun: &str, old: &[Data], new: &[Data]| {
        for (at_old, at_new) in paired(old, new) {
            let (expected, actual) = (at_old.map(|at| &old[at]), at_new.map(|at| &new[at]));
            let (number, name) = (at_new.or(at_old).unwrap_or(0) + 1, expected.zip(actual).and_then(name_of_row));
            compare(format!("{place}, {noun} {number}{}", name.unwrap_or_default()), expected, actual);
        }
    };
    let lines = |text: &str| text.split('\n').map(Data::from).collect::<Vec<_>>();
    match (expected, actual) {
        _ if expected == actual => {}
        (Data::List(old), Data::List(new)) => compare_items(
            if old.iter().chain(new).all(|it| matches!(it, Data::Dict(_))) { "row" } else { "item" },
            old,
            new,
        ),
        (Data::Text(old), Data::Text(new)) if old.contains('\n') || new.contains('\n') => {
            compare_items("line", &lines(old), &lines(new))
        }
        (Data::Dict(_), Data::Dict(_)) => {
            let mut unmet: HashMap<&str, &Data> = actual.fields().collect();
            for (name, wanted) in expected.fields() {
                compare(format!("{place}, {name}"), Some(wanted), unmet.remove(name));
            }
            for (name, extra) in actual.fields().filter(|(name, _)| unmet.contains_key(name)) {
                compare(format!("{place}, {name}"), None, Some(extra));
            }
        }
        _ => found.push(Difference {
            place: place.into(),
            expected: Some(expected.clone()),
            actual: Some(actual.clone()),
        }),
    }
}

/// The row's first field, which usually identifies the row. It is used only if both sides have the same value there.
fn name_of_row((expected, actual): (&Data, &Data)) -> Option<String> {
    let (name, value) = actual.fields().next()?;
    let text = value.as_text().filter(|text| text.len() <= SHOWN / 4 && expected.get(name) == Some(value))?;
    Some(format!(" ({text})"))
}
