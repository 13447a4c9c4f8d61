//! A read of a step's name straight after an `except` that leaves it without a value.

use lsc_syntax::{Code, Diagnostic, Lint};

use super::{Context, Rule};
use crate::children::statements_in;
use crate::program::{Stmt, StmtKind};

pub(super) const RULE: Rule = Rule { codes: &[UNSET_AFTER_EXCEPT], statement: Some(check), ..Rule::NONE };

const UNSET_AFTER_EXCEPT: Code = Code::Lint(&Lint {
    name: "unset-after-except",
    text: "A step that fails gives its name no value, not even the answer from an earlier pass of the loop. So \
           reading the name after an `except` that neither leaves nor assigns it stops the run.",
    wrong: r#"
def run(ids: list[str]):
    for id in ids:
        try:
            found = QBO.get_invoice(id=id)
        except ConnectorError:
            log(f"No invoice {id}")
        log(found.Invoice.DocNumber)"#,
    right: r#"
def run(ids: list[str]):
    for id in ids:
        try:
            found = QBO.get_invoice(id=id)
        except ConnectorError:
            log(f"No invoice {id}")
            continue
        log(found.Invoice.DocNumber)"#,
});

/// How far past the `try` a read is looked for.
const SEARCHED_STATEMENTS: usize = 20;

/// `statements` are the rest of a block, from a step on.
fn check(context: &Context<'_>, statements: &[Stmt]) -> Option<Diagnostic> {
    let [Stmt { kind: StmtKind::Step { target: Some(target), handlers, .. }, .. }, after @ ..] = statements else {
        return None;
    };
    // Anything that may leave or assign the name may also be what protects the read.
    let may_protect = |block: &[Stmt]| statements_in(block).any(|it| it.leaves() || it.assigns().contains(target));
    let handler =
        handlers.iter().find(|handler| !may_protect(&handler.body)).filter(|_| !context.is_assigned(*target))?;
    for statement in after.iter().take(SEARCHED_STATEMENTS) {
        if let Some((_, read)) = statement.reads(context.program).into_iter().find(|(local, _)| local == target) {
            let name = &context.program.run.locals[target.0].name;
            let message =
                format!("{name} has no value after a failure that this `except` handles, so this can stop the run.");
            let help = format!("End the `except` with `continue` or `return`, or give {name} a value there.");
            let warning = Diagnostic::warning(UNSET_AFTER_EXCEPT, read, message);
            return Some(warning.with_label(handler.span, "the run goes on from here").with_help(help));
        }
        if may_protect(std::slice::from_ref(statement)) || matches!(statement.kind, StmtKind::Assert { .. }) {
            break;
        }
    }
    None
}
