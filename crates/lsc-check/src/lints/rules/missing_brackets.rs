//! `a or 0 - b`, where the default was meant to stand for `a` alone.

use lsc_stdlib::Data;
use lsc_syntax::{Code, Diagnostic, Lint};

use super::{Context, Rule};
use crate::program::{Expr, ExprKind};

pub(super) const RULE: Rule = Rule { codes: &[MISSING_BRACKETS], expression: Some(check), ..Rule::NONE };

const MISSING_BRACKETS: Code = Code::Lint(&Lint {
    name: "missing-brackets",
    text: "`or` binds more loosely than arithmetic and comparison, so a default needs brackets around it.",
    wrong: "
def run(bill):
    return bill.Total or 0 - bill.Paid",
    right: "
def run(bill):
    return (bill.Total or 0) - bill.Paid",
});

fn check(&Context { program, .. }: &Context<'_>, expr: &Expr) -> Option<Diagnostic> {
    let ExprKind::Or(operands) = &expr.kind else { return None };
    operands.array_windows().find_map(|[value, rest]| {
        let default = match &rest.kind {
            ExprKind::Binary { first, .. } => first,
            // `flag or 0 < n < 5` is a test of its own.
            ExprKind::Compare { first, rest }
                if rest.len() == 1 && !matches!(value.kind, ExprKind::Compare { .. } | ExprKind::Unary { .. }) =>
            {
                first
            }
            _ => return None,
        };
        let is_zero = matches!(&default.kind, ExprKind::Literal(Data::Number(number)) if number.is_zero());
        let meant = value.span.to(default.span);
        let written = program.source.slice(meant);
        (is_zero && written.ends_with("or 0")).then(|| {
            let message = "What follows the 0 applies only to the 0, and is left out whenever there is a value.";
            Diagnostic::warning(MISSING_BRACKETS, meant, message).with_help(format!("Write `({written})`."))
        })
    })
}
