//! Lines after a statement that always leaves their block.

use lsc_syntax::{Code, Diagnostic};

use crate::program::{Stmt, StmtKind};

pub(in crate::lints) fn check(body: &[Stmt]) -> Option<Diagnostic> {
    let [leaving, next] = body.array_windows().find(|[statement, _]| statement.leaves())?;
    let why = match leaving.kind {
        StmtKind::If { .. } => "every branch of this `if` leaves",
        _ => "nothing goes on past this line",
    };
    let warning = Diagnostic::warning(Code::UnreachableCode, next.span, "This line can never run.");
    Some(warning.with_label(leaving.span, why).with_help("Move it above the line that leaves, or remove it."))
}
