//! A use of the result of a call that has none.

use lsc_stdlib::Type;
use lsc_syntax::{Code, Diagnostic, Lint};

use super::{Context, Rule};
use crate::children::statements_in;
use crate::program::{Expr, ExprKind, Function, StmtKind};

pub(super) const RULE: Rule = Rule { codes: &[NO_RESULT], expression: Some(check), ..Rule::NONE };

const NO_RESULT: Code = Code::Lint(&Lint {
    name: "no-result",
    text: "`sort`, `append` and `extend` change a list and give `None`, and so does a helper with no `return` of a \
           value.",
    wrong: "
def run(fees: list[float]):
    fees = fees.sort()
    return fees",
    right: "
def run(fees: list[float]):
    fees = sorted(fees)
    return fees",
});

pub(in crate::lints) fn returns_a_value(helper: &Function) -> bool {
    statements_in(&helper.body).any(|statement| matches!(statement.kind, StmtKind::Return(Some(_))))
}

fn check(context: &Context<'_>, used: &Expr) -> Option<Diagnostic> {
    let (message, help) = match &used.kind {
        _ if context.is_discarded => return None,
        ExprKind::Builtin { builtin, .. } if builtin.signature.returns == Type::None => {
            let instead = if builtin.name() == "sort" { "`sorted(items)`" } else { "`items + [item]`" };
            (
                format!("`{}` changes its list and gives None.", builtin.name()),
                format!("Call it on a line of its own, or make a new list with {instead}."),
            )
        }
        ExprKind::Helper { id, .. } if !context.returning[id.0] => {
            let name = &context.program.helpers[id.0].name;
            (format!("{name} returns no value, so this is None."), format!("End {name} with `return` and its result."))
        }
        _ => return None,
    };
    Some(Diagnostic::warning(NO_RESULT, used.span, message).with_help(help))
}
