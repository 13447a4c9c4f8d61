//! Lines after a statement that always leaves their block, and an `elif` whose cases have all been taken.

use lsc_stdlib::{CompareOp, Data, Number};
use lsc_syntax::{Code, Diagnostic, Lint};

use super::{Context, Rule};
use crate::program::{Expr, ExprKind, Program, Stmt, StmtKind};

pub(super) const RULE: Rule =
    Rule { codes: &[UNREACHABLE_CODE], block: Some(check), statement: Some(check_branches), ..Rule::NONE };

const UNREACHABLE_CODE: Code = Code::Lint(&Lint {
    name: "unreachable-code",
    text: "Nothing runs after a `return`, `break` or `continue` in the same block, or after an `if` whose branches \
           all leave. Nor does an `elif` whose cases an earlier test has taken.",
    wrong: r#"
def run(bills):
    return bills
    log("Done")"#,
    right: r#"
def run(bills):
    log("Done")
    return bills"#,
});

fn check(_: &Context<'_>, body: &[Stmt]) -> Option<Diagnostic> {
    let [leaving, next] = body.array_windows().find(|[statement, _]| statement.leaves())?;
    let why = match leaving.kind {
        StmtKind::If { .. } => "every branch of this `if` leaves",
        _ => "nothing goes on past this line",
    };
    let warning = Diagnostic::warning(UNREACHABLE_CODE, next.span, "This line can never run.");
    Some(warning.with_label(leaving.span, why).with_help("Move it above the line that leaves, or remove it."))
}

/// Thresholds in the wrong order, as in `if days > 30` and then `elif days > 60`.
fn check_branches(&Context { program, .. }: &Context<'_>, statements: &[Stmt]) -> Option<Diagnostic> {
    let StmtKind::If { branches, .. } = &statements[0].kind else { return None };
    branches.array_windows().find_map(|[earlier, later]| {
        let (first, second) = (threshold(program, &earlier.condition)?, threshold(program, &later.condition)?);
        let is_covered = (first.subject, first.is_floor) == (second.subject, second.is_floor)
            && if first.is_floor { second.bound > first.bound } else { second.bound < first.bound };
        is_covered.then(|| {
            Diagnostic::warning(UNREACHABLE_CODE, later.condition.span, "This branch can never run.")
                .with_label(earlier.condition.span, "this test has taken all its cases")
                .with_help("Put the narrower test first.")
        })
    })
}

struct Threshold<'p> {
    subject: &'p str,
    /// Whether the test holds above the bound.
    is_floor: bool,
    bound: Number,
}

fn threshold<'p>(program: &'p Program, condition: &Expr) -> Option<Threshold<'p>> {
    let ExprKind::Compare { first, rest } = &condition.kind else { return None };
    let [(op, Expr { kind: ExprKind::Literal(Data::Number(bound)), .. })] = &rest[..] else { return None };
    let is_floor = match op {
        CompareOp::Greater | CompareOp::GreaterOrEqual => true,
        CompareOp::Less | CompareOp::LessOrEqual => false,
        _ => return None,
    };
    Some(Threshold { subject: program.source.slice(first.span), is_floor, bound: *bound })
}
