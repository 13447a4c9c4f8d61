//! Finds the fixture answers that no case used, and the steps and branches that no case reached.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use logicscript::engine::project::{AnswerList, Answers};
use logicscript::engine::vm::wording::{one_line, shortened};
use logicscript::engine::vm::{Point, PointKind, Script, Span};

use crate::report::{Count, Coverage, Unreached, Unused};

/// One place that gives answers: a fixtures file, the top of a test file, or a case.
#[derive(Debug)]
pub(crate) struct Layer {
    pub(crate) file: String,
    pub(crate) case: Option<String>,
    /// How many entries the layer has in each list.
    pub(crate) lists: BTreeMap<AnswerList, usize>,
}

/// The answers that one run used, and the places that it reached.
#[derive(Debug)]
pub(crate) struct Trace {
    pub(crate) script: Script,
    /// Whether the run reached each of the script's coverage points.
    pub(crate) reached: Vec<bool>,
    /// A list of a later layer replaces that of an earlier one.
    pub(crate) layers: Vec<Arc<Layer>>,
    pub(crate) used: Answers,
}

pub(crate) fn unused<'a>(traces: impl Iterator<Item = &'a Trace>) -> Vec<Unused> {
    let mut layers: BTreeMap<_, (&Layer, BTreeSet<(&AnswerList, usize)>)> = BTreeMap::new();
    for trace in traces {
        let mut unclaimed: Vec<_> = trace.used.iter().map(|(list, entry)| (list, *entry)).collect();
        for layer in trace.layers.iter().rev() {
            let (_, used) = layers.entry((&layer.file, &layer.case)).or_insert_with(|| (layer, BTreeSet::new()));
            used.extend(unclaimed.extract_if(.., |(list, _)| layer.lists.contains_key(*list)));
        }
    }
    let mut found = Vec::new();
    for (layer, used) in layers.into_values() {
        for (list, length) in &layer.lists {
            let mut entries: Vec<usize> =
                (0..*length).filter(|at| !used.contains(&(list, *at))).map(|at| at + 1).collect();
            if !entries.is_empty() {
                entries.retain(|_| !matches!(list, AnswerList::Rows { .. }));
                found.push(Unused {
                    file: layer.file.clone(),
                    case: layer.case.clone(),
                    list: list.to_string(),
                    entries,
                });
            }
        }
    }
    found
}

pub(crate) fn coverage<'a>(traces: impl Iterator<Item = &'a Trace>) -> Vec<Coverage> {
    let mut scripts: BTreeMap<&str, (&Script, Vec<bool>)> = BTreeMap::new();
    for trace in traces {
        let name = trace.script.source().name();
        let (_, reached) = scripts.entry(name).or_insert_with(|| (&trace.script, trace.reached.clone()));
        reached.iter_mut().zip(&trace.reached).for_each(|(ever, now)| *ever |= now);
    }
    scripts.into_values().map(|(script, reached)| of_script(script, &reached)).collect()
}

fn of_script(script: &Script, reached: &[bool]) -> Coverage {
    let (mut steps, mut branches, mut unreached) = (Count::default(), Count::default(), Vec::new());
    for (point, is_reached) in script.points().iter().zip(reached) {
        let count = if point.kind == PointKind::Step { &mut steps } else { &mut branches };
        *count = Count { reached: count.reached + usize::from(*is_reached), total: count.total + 1 };
        if !is_reached && (point.kind == PointKind::Step || point.within.is_none_or(|outer| reached[outer])) {
            unreached.push(Unreached { line: script.source().line_of(point.span), message: in_words(script, point) });
        }
    }
    unreached.sort_by_key(|point| point.line);
    Coverage { script: script.source().name().into(), steps, branches, unreached }
}

fn in_words(script: &Script, point: &Point) -> String {
    let code = quoted(script, point.span);
    match point.kind {
        PointKind::Step => format!("the step `{}` is never taken", code.split('(').next().unwrap_or_default()),
        PointKind::True => format!("`{code}` is never true"),
        PointKind::False => format!("`{code}` is never false"),
        PointKind::Loop => format!("`{code}` never has an item"),
        PointKind::Handler => format!("`{code}` never handles a failure"),
        PointKind::Helper => format!("`{code}` is never called"),
    }
}

fn quoted(script: &Script, span: Span) -> String {
    const SHOWN: usize = 70;
    shortened(&one_line(script.source().slice(span)), SHOWN)
}
