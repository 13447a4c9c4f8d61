//! Says whether the calls of a loop's passes overlap, and why not.
//!
//! A run decides that from its values. This goes by names, so it misses what passes through an alias or a helper.

use foldhash::HashSet;

use crate::Catalog;
use crate::answers::is_write;
use crate::children::{Child, statements_in};
use crate::program::{Expr, ExprKind, LocalId, Program, Stmt, StmtKind, Target};
use crate::step::StepKind;

/// `None` for a loop with no read and no AI step.
pub(super) fn verdict(program: &Program, catalog: &Catalog, each: &Stmt) -> Option<String> {
    let StmtKind::For { body, .. } = &each.kind else { return None };
    let line = |statement: &Stmt| program.source.line_of(statement.span);
    let (mut has_call, mut barrier) = (false, None);
    for statement in statements_in(body) {
        let StmtKind::Step { id, .. } = statement.kind else { continue };
        let what = match program.steps[id.0].kind {
            StepKind::Request(_) => Some("asks a person"),
            _ => is_write(program, catalog, id).then_some("writes"),
        };
        has_call |= what.is_none();
        barrier =
            barrier.or(what.map(|what| format!("line {} {what}", program.source.line_of(program.steps[id.0].span))));
    }
    let mut pass = Pass { program, unknown: HashSet::default(), leaves: None, waits: None, has_free_call: false };
    // A later pass starts with what those before it have left unknown.
    for _ in 0..3 {
        (pass.waits, pass.has_free_call) = (None, false);
        each.assigns().iter().for_each(|name| _ = pass.unknown.remove(name));
        pass.block(body, false, false);
    }
    let reason = barrier
        .or(pass.leaves.map(|statement| format!("line {} leaves on an answer", line(statement))))
        .or(pass.waits.filter(|_| !pass.has_free_call).map(|line| format!("line {line} needs an earlier answer")));
    has_call.then(|| reason.map_or("its passes overlap".into(), |reason| format!("one pass at a time: {reason}")))
}

/// One pass of the loop, with no reply known.
struct Pass<'p> {
    program: &'p Program,
    /// The names whose values depend on a reply.
    unknown: HashSet<LocalId>,
    leaves: Option<&'p Stmt>,
    /// The line of the first call that depends on a reply.
    waits: Option<u32>,
    has_free_call: bool,
}

impl<'p> Pass<'p> {
    /// `is_decided` says that a reply decides whether the block runs. Gives whether one decides what runs after it.
    fn block(&mut self, block: &'p [Stmt], mut is_decided: bool, is_inner_loop: bool) -> bool {
        let mut may_jump = false;
        for statement in block {
            let depends =
                is_decided || statement.reads(self.program).iter().any(|(name, _)| self.unknown.contains(name));
            for name in statement.assigns() {
                _ = if depends { self.unknown.insert(name) } else { self.unknown.remove(&name) };
            }
            if depends {
                self.unknown.extend(changed_in_place(self.program, statement));
            }
            let mut inside = |is_decided| {
                statement
                    .blocks()
                    .into_iter()
                    .fold(false, |any, inner| self.block(inner, is_decided, is_inner_loop) | any)
            };
            let jumps = match &statement.kind {
                StmtKind::If { .. } => inside(depends),
                StmtKind::For { body, .. } => {
                    self.block(body, depends, true);
                    false
                }
                StmtKind::Step { id, target, handlers } => {
                    self.has_free_call |= !depends;
                    let line = self.program.source.line_of(self.program.steps[id.0].span);
                    self.waits = self.waits.or(depends.then_some(line));
                    self.unknown.extend(target.iter().chain(handlers.iter().flat_map(|handler| &handler.message)));
                    handlers.iter().fold(false, |any, handler| self.block(&handler.body, true, is_inner_loop) | any)
                }
                StmtKind::Continue => is_decided,
                StmtKind::Break if is_inner_loop => is_decided,
                StmtKind::Break | StmtKind::Return(_) => {
                    self.leaves = self.leaves.or(is_decided.then_some(statement));
                    false
                }
                _ => false,
            };
            (may_jump, is_decided) = (may_jump || jumps, is_decided || jumps);
        }
        may_jump
    }
}

/// The names that `total += …`, `row["x"] = …` and `rows.append(…)` start from.
fn changed_in_place(program: &Program, statement: &Stmt) -> Vec<LocalId> {
    fn root(expr: &Expr) -> Option<LocalId> {
        match &expr.kind {
            ExprKind::Field { object, .. } | ExprKind::Item { object, .. } => root(object),
            ExprKind::Builtin { builtin, arguments, .. } if builtin.signature.is_method() => {
                root(&arguments.first()?.value)
            }
            _ => expr.as_local(),
        }
    }
    let mut changed = Vec::new();
    for part in statement.parts(program) {
        part.walk(&mut |child| {
            changed.extend(match child {
                Child::Target(Target::Local(local)) if matches!(statement.kind, StmtKind::Update { .. }) => {
                    Some(*local)
                }
                Child::Target(Target::Item { object, .. }) => root(object),
                Child::Target(Target::Slice { slice, .. }) => root(&slice.object),
                Child::Expr(call @ Expr { kind: ExprKind::Builtin { builtin, .. }, .. })
                    if builtin.changes_receiver() =>
                {
                    root(call)
                }
                _ => None,
            })
        });
    }
    changed
}
