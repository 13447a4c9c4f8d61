//! An operator between a text and a number, which stops the run: nothing is ever converted.

use lsc_stdlib::{BinaryOp, CompareOp};
use lsc_syntax::{Code, Diagnostic, Lint, Span};

use super::{Operand, Rule};
use crate::lints::values::{Analysis, Value};

pub(super) const RULE: Rule =
    Rule { codes: &[TEXT_AND_NUMBER], arithmetic: Some(check_arithmetic), comparison: Some(check_order), ..Rule::NONE };

const TEXT_AND_NUMBER: Code = Code::Lint(&Lint {
    name: "text-and-number",
    text: "No operator converts between text and numbers, so mixing them stops the run. A date is text too.",
    wrong: r#"
def run(bills):
    return "Bills: " + len(bills)"#,
    right: r#"
def run(bills):
    return f"Bills: {len(bills)}""#,
});

fn are_mixed(left: Value<'_>, right: Value<'_>) -> bool {
    matches!((left, right), (Value::Text(_), Value::Number(_)) | (Value::Number(_), Value::Text(_)))
}

/// True when the operands are a text and a number.
fn check_arithmetic(analysis: &mut Analysis<'_>, span: Span, left: Value<'_>, op: BinaryOp, right: Value<'_>) -> bool {
    if !are_mixed(left, right) {
        return false;
    }
    let help = match op {
        BinaryOp::Add => {
            "To build text, write an f-string: `f\"Total {total}\"`. To calculate, write `float(text)`, or \
             `date_add` for a date."
        }
        BinaryOp::Subtract => "Read the number with `float(text)`. For a date, write `date_add(d, days=-30)`.",
        // With the text written in place, these two have been reported already.
        BinaryOp::Multiply | BinaryOp::Remainder if left.exact_text().or(right.exact_text()).is_some() => return true,
        _ => "Read the number with `float(text)`.",
    };
    warn(analysis, span, &op, help);
    true
}

fn check_order(
    analysis: &mut Analysis<'_>,
    span: Span,
    (_, left): Operand<'_>,
    op: CompareOp,
    (_, right): Operand<'_>,
) {
    use CompareOp::{Greater, GreaterOrEqual, Less, LessOrEqual};
    if matches!(op, Less | LessOrEqual | Greater | GreaterOrEqual) && are_mixed(left, right) {
        warn(analysis, span, &op, "Read the number with `float(text)`. Compare a date with a date, as text.");
    }
}

fn warn(analysis: &mut Analysis<'_>, span: Span, op: &dyn std::fmt::Display, help: &str) {
    analysis.warn(|_| {
        let message = format!("This `{op}` has text on one side and a number on the other, so it stops the run.");
        Diagnostic::warning(TEXT_AND_NUMBER, span, message).with_help(help)
    });
}
