//! A comparison that runs, and cannot mean what it says: between kinds that are never equal, or with a date that is
//! not in the order of its days.

use lsc_stdlib::CompareOp;
use lsc_stdlib::wording::quoted;
use lsc_syntax::{Code, Diagnostic, Lint, Span};

use super::{Operand, Rule};
use crate::lints::values::{Analysis, Value};

pub(super) const RULE: Rule = Rule { codes: &[DATE_FORM], comparison: Some(check), ..Rule::NONE };

const DATE_FORM: Code = Code::Lint(&Lint {
    name: "date-form",
    text: "Dates are text, and are in the order of their days only when both are written `YYYY-MM-DD`.",
    wrong: r#"
def run(due: Date):
    return due < "31/03/2027""#,
    right: r#"
def run(due: Date):
    return due < "2027-03-31""#,
});

fn check<'p>(analysis: &mut Analysis<'p>, span: Span, (_, left): Operand<'p>, op: CompareOp, (_, right): Operand<'p>) {
    match op {
        CompareOp::Equal | CompareOp::NotEqual => check_kinds(analysis, span, left, right),
        CompareOp::In | CompareOp::NotIn if analysis.heap.is_sequence(right) => {
            let item = analysis.heap.item_of(right);
            check_kinds(analysis, span, left, item);
        }
        CompareOp::In | CompareOp::NotIn | CompareOp::Is | CompareOp::IsNot => {}
        _ => {
            for text in [left, right].into_iter().filter_map(Value::exact_text).filter(|text| is_other_date(text)) {
                let message = format!("{} is compared as text, which is not the order of days.", quoted(text));
                let help = "Write the date as `YYYY-MM-DD`, with two digits for the month and for the day.";
                analysis.warn(|_| Diagnostic::warning(DATE_FORM, span, message).with_help(help));
            }
        }
    }
}

fn check_kinds<'p>(analysis: &mut Analysis<'p>, span: Span, left: Value<'p>, right: Value<'p>) {
    let (text, other) = if matches!(left, Value::Text(_)) { (left, right) } else { (right, left) };
    let (noun, help) = match (text, other) {
        // A test for a blank is often written for values of any kind.
        _ if text.exact_text() == Some("") => return,
        (Value::Text(_), Value::Number(_)) => ("a number", "Put quotes around the number, or write `float(text)`."),
        (Value::Text(_), Value::Bool) => ("True or False", "Test a True or False as it is: `if flag:`."),
        (Value::Text(_), _) if analysis.heap.is_sequence(other) => ("a list", "To look among its items, write `in`."),
        _ => return,
    };
    let message = format!("This compares text with {noun}, and the two are never equal.");
    analysis.warn(|_| Diagnostic::warning(Code::NeverEqual, span, message).with_help(help));
}

/// Three numbers, of which the first or the last is a year, in a form other than ISO's.
fn is_other_date(text: &str) -> bool {
    let is_number = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
    let parts = text.splitn(4, ['/', '.', '-']);
    let lengths: Option<Vec<usize>> = parts.map(|part| Some(part).filter(is_number).map(str::len)).collect();
    matches!(lengths.as_deref(), Some([4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 4]))
        && !(text.len() == "YYYY-MM-DD".len() && text.as_bytes()[4] == b'-')
}
