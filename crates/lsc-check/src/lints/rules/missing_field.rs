//! A read of a field that its record never has: one that a query does not select, that a class does not declare, or
//! that is misspelt.

use lsc_stdlib::wording::{is_near_miss, listed, quoted};
use lsc_stdlib::{Shape, ShapeId};
use lsc_syntax::{Code, Diagnostic, Lint, Span};

use super::Rule;
use crate::catalog::System;
use crate::lints::values::{Analysis, Kind, Value};
use crate::step::{Step, StepKind};

pub(super) const RULE: Rule = Rule { codes: &[UNSELECTED_FIELD, UNKNOWN_FIELD], ..Rule::NONE };

const UNSELECTED_FIELD: Code = Code::Lint(&Lint {
    name: "unselected-field",
    text: "A query's rows have only the fields in its `select=`, and any other field reads as `None`. Without \
           `select=`, Salesforce gives only `Id`.",
    wrong: r#"
def run():
    bills = query(QBO.Bill, select=["Id", "Balance"])
    return [bill.Id for bill in bills if bill.DueDate]"#,
    right: r#"
def run():
    bills = query(QBO.Bill, select=["Id", "DueDate"])
    return [bill.Id for bill in bills if bill.DueDate]"#,
});

const UNKNOWN_FIELD: Code = Code::Lint(&Lint {
    name: "unknown-field",
    text: "A record of a Shape, like `params`, has only the fields of its class, and any other field reads as \
           `None`. So does a misspelt key of a dict that the script builds.",
    wrong: "
class Params(Parameters):
    grace_days: int = 5
def run(params: Params):
    return params.grace_day",
    right: "
class Params(Parameters):
    grace_days: int = 5
def run(params: Params):
    return params.grace_days",
});

/// Each costs a search of the label, so only the first are checked.
const LABEL_FIELDS: usize = 100;

/// `place` holds the name.
pub(in crate::lints) fn check<'p>(analysis: &mut Analysis<'p>, record: Value<'p>, name: &'p str, place: Span) {
    match analysis.heap.kind(record) {
        // Salesforce adds `attributes` to each row.
        Some(Kind::Row(step)) if name != "attributes" && analysis.heap.lacks(record, name) => {
            analysis.warn(|analysis| unselected(analysis, step, record, name, analysis.place_of(name, place)));
        }
        Some(Kind::Record(shape)) if analysis.heap.lacks(record, name) => {
            analysis.warn(|analysis| undeclared(analysis, shape, name, analysis.place_of(name, place)));
        }
        // A script may well look for a key that it has not stored, so only a near miss is a slip.
        Some(Kind::Dict)
            if analysis.heap.lacks(record, name)
                && let Some(guess) = analysis.guess(name, analysis.heap.names(record))
                && is_near_miss(name, guess) =>
        {
            analysis.warn(|analysis| {
                let (span, message) = (analysis.place_of(name, place), format!("This dict never has the key {name}."));
                analysis.suggesting(Diagnostic::warning(UNKNOWN_FIELD, span, message), name, guess)
            });
        }
        _ => {}
    }
}

/// The names in the braces of a `label=` are read from each item.
pub(in crate::lints) fn check_label<'p>(analysis: &mut Analysis<'p>, item: Value<'p>, label: &'p str, step: Span) {
    let place = analysis.place_of(label, step);
    for field in label.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).take(LABEL_FIELDS) {
        let name = field.split(['.', ':']).next().unwrap_or(field);
        if name != "item" && !name.is_empty() {
            check(analysis, item, name, place);
        }
    }
}

fn unselected<'p>(analysis: &Analysis<'p>, step: &Step, row: Value<'p>, name: &str, span: Span) -> Diagnostic {
    let warning = Diagnostic::warning(UNSELECTED_FIELD, span, format!("The query does not fetch {name}."));
    let (warning, add) = match &step.kind {
        StepKind::Query(query) if let Some(select) = query.select => (
            warning.with_label(step.operands[select.0].span, "its rows have only these fields"),
            format!("Add \"{name}\" to `select=`."),
        ),
        StepKind::Query(query) if let Some(System { name: system, default_fields, .. }) = analysis.system(query) => (
            warning.with_label(step.span, format!("without select=, {system} gives only {}", listed(default_fields))),
            format!("Add `select=[{}, \"{name}\"]` to the query.", listed(default_fields.iter().map(|it| quoted(it)))),
        ),
        _ => return warning,
    };
    match analysis.guess(name, analysis.heap.names(row)) {
        // The name may be a real field that only looks like a selected one.
        Some(guess) => analysis.suggesting(warning, name, guess).with_help(format!("{add} Or did you mean `{guess}`?")),
        None => warning.with_help(add),
    }
}

fn undeclared(analysis: &Analysis<'_>, shape: ShapeId, name: &str, span: Span) -> Diagnostic {
    let Shape { name: class, fields } = &analysis.program.shapes[shape];
    let known = fields.iter().map(|field| field.name.as_str());
    let message = format!("{class} has no field {name}. It has: {}.", listed(known.clone()));
    let warning = Diagnostic::warning(UNKNOWN_FIELD, span, message);
    match analysis.guess(name, known) {
        Some(guess) => analysis.suggesting(warning, name, guess),
        None => warning.with_help(format!("Read one of those, or declare {name} in `class {class}`.")),
    }
}
