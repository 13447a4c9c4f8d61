//! A test, or a `key=`, that comes out the same whatever the data.

use lsc_stdlib::wording::quoted;
use lsc_stdlib::{CompareOp, Data};
use lsc_syntax::{Code, Diagnostic, Lint, Span};

use super::{Context, Rule};
use crate::children::Child;
use crate::lints::values::{Analysis, Text, Value};
use crate::program::{Expr, ExprKind};

pub(super) const RULE: Rule = Rule {
    codes: &[CONSTANT_CONDITION],
    condition: Some(|_, condition| check_condition(condition)),
    expression: Some(check),
    tested_value: Some(check_value),
    ..Rule::NONE
};

pub(super) const CONSTANT_CONDITION: Code = Code::Lint(&Lint {
    name: "constant-condition",
    text: "This test comes out the same whatever the data, so it does not test what it seems to.",
    wrong: r#"
def run(stage: str):
    return "closed" if stage == "won" or "lost" else "open""#,
    right: r#"
def run(stage: str):
    return "closed" if stage in ("won", "lost") else "open""#,
});

fn warning(span: Span, message: &str, help: &str) -> Option<Diagnostic> {
    Some(Diagnostic::warning(CONSTANT_CONDITION, span, message).with_help(help))
}

/// For an expression that decides an `if`, an `assert` or a filter.
fn check_condition(condition: &Expr) -> Option<Diagnostic> {
    match &condition.kind {
        ExprKind::Tuple(items) if !items.is_empty() => warning(
            condition.span,
            "The brackets and the comma make this a tuple, which is always true.",
            "Remove the brackets: `assert condition, \"message\"`.",
        ),
        ExprKind::Builtin { builtin, .. } if builtin.name() == "find" => warning(
            condition.span,
            "`find` gives -1 when the part is missing, which is true, and 0 at the start, which is false.",
            "Write `part in text`.",
        ),
        ExprKind::And(operands) | ExprKind::Or(operands) => operands.iter().find_map(check_condition),
        ExprKind::Unary { operand, .. } => check_condition(operand),
        _ => None,
    }
}

/// For any expression.
fn check(&Context { program, .. }: &Context<'_>, expr: &Expr) -> Option<Diagnostic> {
    match &expr.kind {
        ExprKind::Or(operands) => {
            let is_choice = |test: &Expr| match &test.kind {
                ExprKind::Compare { rest, .. } => matches!(rest[..], [(CompareOp::Equal | CompareOp::In, _)]),
                _ => false,
            };
            let constant = operands.array_windows().find_map(|[first, second]| match () {
                () if is_true_literal(first) => Some(first),
                () if is_choice(first) && is_true_literal(second) => Some(second),
                () => None,
            })?;
            let help = "Write the whole test on each side of `or`, or `x in (\"a\", \"b\")`.";
            warning(constant.span, "This value is always true, so the `or` always is.", help)
        }
        ExprKind::Compare { first, rest } => {
            let [(op, second)] = &rest[..] else { return None };
            if matches!(op, CompareOp::Equal | CompareOp::NotEqual | CompareOp::In | CompareOp::NotIn)
                && let Some(found) = check_case(first, second).or_else(|| check_case(second, first))
            {
                return Some(found);
            }
            let is_variable = matches!(first.kind, ExprKind::Local(_) | ExprKind::Field { .. } | ExprKind::Item { .. });
            (is_variable && program.source.slice(first.span) == program.source.slice(second.span)).then_some(())?;
            warning(expr.span, "This compares a value with itself.", "Name the other value on one side.")
        }
        ExprKind::Builtin { key: Some(key), .. } => {
            let is_unused = Child::Expr(&key.body).reads().iter().all(|(local, _)| *local != key.item);
            let help = "Read the key from the lambda's own item: `key=lambda row: row.Balance`.";
            warning(key.body.span, "This key is the same for every item.", help).filter(|_| is_unused)
        }
        _ => None,
    }
}

/// A text in one case against written texts, of which one has a letter of the other case.
fn check_case(changed: &Expr, written: &Expr) -> Option<Diagnostic> {
    let ExprKind::Builtin { builtin, .. } = &changed.kind else { return None };
    let change = match builtin.name() {
        "lower" => str::to_lowercase,
        "upper" => str::to_uppercase,
        _ => return None,
    };
    let texts = match &written.kind {
        ExprKind::List(items) | ExprKind::Tuple(items) => items,
        _ => std::slice::from_ref(written),
    };
    texts.iter().find_map(|text| match &text.kind {
        ExprKind::Literal(Data::Text(written)) if change(written) != *written => warning(
            text.span,
            &format!("After `{}()`, no text has these letters.", builtin.name()),
            &format!("Write `{}`.", quoted(&change(written))),
        ),
        _ => None,
    })
}

/// For the value of a condition.
fn check_value<'p>(analysis: &mut Analysis<'p>, span: Span, value: Value<'p>) {
    let Value::Text(Text::OneOf(members)) = value else { return };
    let means_no = |member: &&String| ["no", "false"].iter().any(|word| member.eq_ignore_ascii_case(word));
    if let Some(no) = members.0.iter().find(means_no).map(|no| quoted(no)) {
        let (message, help) =
            (format!("Any text but the empty one is true, {no} too."), format!("Add `!= {no}` to it."));
        analysis.warn(|_| Diagnostic::warning(CONSTANT_CONDITION, span, message).with_help(help));
    }
}

fn is_true_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(Data::Text(text)) => !text.is_empty(),
        ExprKind::Literal(Data::Number(number)) => !number.is_zero(),
        _ => false,
    }
}
