//! A write that comes out the same whatever a person has answered.

use lsc_syntax::{Code, Diagnostic, Lint};

use super::{Context, Rule};
use crate::answers;
use crate::children::statements_in;
use crate::program::{Expr, ExprKind, LocalId, Stmt, StmtKind, UnaryOp};
use crate::step::{RequestKind, StepKind};

pub(super) const RULE: Rule = Rule { codes: &[IGNORED_ANSWER], statement: Some(check), ..Rule::NONE };

const IGNORED_ANSWER: Code = Code::Lint(&Lint {
    name: "ignored-answer",
    text: "The write comes out the same whatever the person answers: a No only logs a line, the loop goes through \
           all the options and not the chosen ones, or a part of it comes from the original and not the approved \
           copy.",
    wrong: r#"
def run():
    go = request_confirm("Post the fee?")
    if not go:
        log("Not posted")
    QBO.create_journal_entry(debit_account="6100", credit_account="2100", amount=5)"#,
    right: r#"
def run():
    go = request_confirm("Post the fee?")
    if not go:
        return "Not posted"
    QBO.create_journal_entry(debit_account="6100", credit_account="2100", amount=5)"#,
});

/// How many statements past a request are looked at.
const SEARCHED_STATEMENTS: usize = 200;

/// `statements` are the rest of a block, from a step on.
fn check(&Context { program, catalog, .. }: &Context<'_>, statements: &[Stmt]) -> Option<Diagnostic> {
    let [Stmt { kind: StmtKind::Step { id, target: Some(answer), .. }, .. }, after @ ..] = statements else {
        return None;
    };
    let step = &program.steps[id.0];
    let StepKind::Request(request) = &step.kind else { return None };
    let after = &after[..after.len().min(SEARCHED_STATEMENTS)];
    let writes = |it: &Stmt| matches!(it.kind, StmtKind::Step { id, .. } if answers::is_write(program, catalog, id));
    let has_write = |statement: &Stmt| statements_in(std::slice::from_ref(statement)).any(writes);
    let reads = |statement: &Stmt| {
        statements_in(std::slice::from_ref(statement))
            .any(|it| it.reads(program).iter().any(|(local, _)| local == answer))
    };

    if let RequestKind::Approve(value) = request.kind {
        let original = step.operands[value.0].as_local().filter(|original| original != answer)?;
        let unchanged = statements_in(after).take_while(|it| !it.assigns().contains(&original));
        let mut arguments = unchanged.filter(|it| writes(it)).flat_map(|it| it.reads(program));
        let (_, read) = arguments.find(|(local, _)| *local == original)?;
        let [original, copy] = [original, *answer].map(|local| &program.run.locals[local.0].name);
        let message = format!("This writes {original} as it was before the approval, without the approver's edits.");
        let warning = Diagnostic::warning(IGNORED_ANSWER, read, message).with_help(format!("Write `{copy}` here."));
        // Where the copy is never written, the approval takes no edits, so none is lost.
        return answers::takes_edits(program, catalog, *id).then(|| warning.with_label(step.span, "approved here"));
    }

    let position = after.iter().position(has_write)?;
    let (before, write) = (&after[..position], &after[position]);
    let mut uses = before.iter().filter(|statement| reads(statement)).peekable();
    // An answer that nothing has read yet may be meant for a later write.
    let later = &after[position + 1..];
    let is_only_reported = later.iter().any(reads) && !later.iter().any(has_write);
    if reads(write) || uses.peek().is_none() && !is_only_reported {
        return None;
    }
    let name = &program.run.locals[answer.0].name;
    let (message, help) = match (&request.kind, &write.kind) {
        (RequestKind::Confirm, _) if uses.all(only_logs) => (
            "This write is made after a No too.".into(),
            format!("Leave with `return` or `continue` under `if not {name}:`, or put the write under `if {name}:`."),
        ),
        (RequestKind::Choose { items, many: true, .. }, StmtKind::For { items: walked, .. })
            if walked.as_local().is_some()
                && walked.as_local() == step.operands[items.0].as_local()
                && uses.all(|it| only_logs(it) || is_test_for_none(it, *answer))
                && !statements_in(before)
                    .any(|it| it.assigns().into_iter().any(|it| Some(it) == walked.as_local())) =>
        {
            (
                format!("This loop writes for all of {}, chosen or not.", program.source.slice(walked.span)),
                format!("Go through `{name}` instead."),
            )
        }
        _ => return None,
    };
    let warning = Diagnostic::warning(IGNORED_ANSWER, write.span, message);
    Some(warning.with_label(step.span, "the person answers here").with_help(help))
}

fn only_logs(statement: &Stmt) -> bool {
    statements_in(std::slice::from_ref(statement)).all(|it| {
        matches!(
            it.kind,
            StmtKind::If { .. } | StmtKind::Pass | StmtKind::Expr(Expr { kind: ExprKind::Log { .. }, .. })
        )
    })
}

/// `if not chosen:`, which says nothing about which items were chosen.
fn is_test_for_none(statement: &Stmt, chosen: LocalId) -> bool {
    let StmtKind::If { branches, otherwise } = &statement.kind else { return false };
    let is_test = |condition: &Expr| matches!(&condition.kind, ExprKind::Unary { op: UnaryOp::Not, operand } if operand.as_local() == Some(chosen));
    otherwise.is_empty() && branches.iter().all(|branch| is_test(&branch.condition))
}
