//! A setting of `sheet` that names a column which its rows do not have, or which `columns=` leaves out.

use lsc_stdlib::wording::{listed, quoted};
use lsc_syntax::{Code, Diagnostic, Lint, Span};

use super::Rule;
use crate::lints::values::{Analysis, Key, Value};

pub(super) const RULE: Rule = Rule { codes: &[UNKNOWN_COLUMN], ..Rule::NONE };

const UNKNOWN_COLUMN: Code = Code::Lint(&Lint {
    name: "unknown-column",
    text: "The settings of a sheet name its columns exactly. Any other name stops the run, after all its work is \
           done.",
    wrong: r#"
def run(bills):
    rows = [{"Payee": bill.name, "Owed": bill.net} for bill in bills]
    return workbook(sheet("Bills", rows, totals={"owed": "sum"}))"#,
    right: r#"
def run(bills):
    rows = [{"Payee": bill.name, "Owed": bill.net} for bill in bills]
    return workbook(sheet("Bills", rows, totals={"Owed": "sum"}))"#,
});

/// `argument` gives the place and the value of the call's argument for a parameter.
pub(in crate::lints) fn check<'p>(analysis: &mut Analysis<'p>, argument: impl Fn(&str) -> Option<(Span, Value<'p>)>) {
    let row = argument("rows").map_or(Value::Unknown, |(_, rows)| analysis.heap.item_of(rows));
    let shown = argument("columns").and_then(|(place, columns)| Some((place, analysis.heap.texts(columns)?)));
    let mut named: Vec<(Span, &str)> = Vec::new();
    named.extend(shown.iter().flat_map(|(place, columns)| columns.iter().map(|column| (*place, *column))));
    for (place, setting) in ["formats", "totals", "widths"].into_iter().filter_map(&argument) {
        named.extend(analysis.heap.names(setting).map(|column| (place, column)));
    }
    if let Some((place, rules)) = argument("highlight") {
        for rule in analysis.heap.separate_items(rules) {
            named.extend(analysis.heap.load(rule, Key::Name("column")).exact_text().map(|column| (place, column)));
        }
    }

    for (place, column) in named {
        analysis.heap.work += analysis.heap.names(row).count() + shown.as_ref().map_or(0, |(_, shown)| shown.len());
        if analysis.heap.lacks(row, column) && analysis.heap.names(row).next().is_some() {
            analysis.warn(|analysis| {
                let help = "Name one of those, or add this one to each row.";
                unknown(analysis, "The rows have", column, place, analysis.heap.names(row), help)
            });
        } else if let Some((_, shown)) = shown.as_ref().filter(|(_, shown)| !shown.contains(&column)) {
            let help = "Add it to `columns=`, or remove this setting.";
            analysis.warn(|analysis| unknown(analysis, "The sheet shows", column, place, shown.iter().copied(), help));
        }
    }
}

fn unknown<'p>(
    analysis: &Analysis<'p>,
    subject: &str,
    column: &str,
    place: Span,
    known: impl Iterator<Item = &'p str> + Clone,
    otherwise: &str,
) -> Diagnostic {
    let message = format!("{subject} no column {}, only: {}.", quoted(column), listed(known.clone()));
    let warning = Diagnostic::warning(UNKNOWN_COLUMN, analysis.place_of(column, place), message);
    match analysis.guess(column, known) {
        Some(guess) => analysis.suggesting(warning, column, guess),
        None => warning.with_help(otherwise),
    }
}
