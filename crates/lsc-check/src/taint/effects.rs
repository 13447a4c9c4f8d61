//! What the syntax alone says: whether a script has a source of taint, and which helpers can change a container.

use lsc_stdlib::BinaryOp;

use crate::program::{Expr, ExprKind, HelperId, Program, Stmt, StmtKind, Target, TemplatePart, Yield};

/// Whether there is an `except … as name`.
pub(super) fn names_a_failure(block: &[Stmt]) -> bool {
    block.iter().any(|statement| match &statement.kind {
        StmtKind::If { branches, otherwise } => {
            branches.iter().any(|branch| names_a_failure(&branch.body)) || names_a_failure(otherwise)
        }
        StmtKind::For { body, .. } => names_a_failure(body),
        StmtKind::Step { handlers, .. } => {
            handlers.iter().any(|handler| handler.message.is_some() || names_a_failure(&handler.body))
        }
        _ => false,
    })
}

/// For each helper, whether it or any that it leads to has a store.
pub(super) fn storing_helpers(program: &Program) -> Vec<bool> {
    let mut callers = vec![Vec::new(); program.helpers.len()];
    let mut pending = Vec::new();
    for (position, helper) in program.helpers.iter().enumerate() {
        let mut effects = Effects::default();
        effects.block(&helper.body);
        effects.calls.iter().for_each(|callee| callers[callee.0].push(position));
        pending.extend(effects.stores.then_some(position));
    }
    let mut stores = vec![false; program.helpers.len()];
    while let Some(helper) = pending.pop() {
        stores[helper] = true;
        pending.append(&mut callers[helper]);
    }
    stores
}

#[derive(Default)]
struct Effects {
    stores: bool,
    calls: Vec<HelperId>,
}

impl Effects {
    fn block(&mut self, block: &[Stmt]) {
        for statement in block {
            match &statement.kind {
                StmtKind::Expr(value) | StmtKind::Assert { condition: value, .. } => self.expr(value),
                StmtKind::Assign { target, value } => self.assignment(target, value),
                StmtKind::Update { target, op, value } => {
                    self.stores |= *op == BinaryOp::Add;
                    self.assignment(target, value);
                }
                StmtKind::If { branches, otherwise } => {
                    for branch in branches {
                        self.expr(&branch.condition);
                        self.block(&branch.body);
                    }
                    self.block(otherwise);
                }
                StmtKind::For { target, items, body } => {
                    self.assignment(target, items);
                    self.block(body);
                }
                StmtKind::Return(value) => self.all(value),
                StmtKind::Step { .. } | StmtKind::Break | StmtKind::Continue | StmtKind::Pass => {}
            }
        }
    }

    fn assignment(&mut self, target: &Target, value: &Expr) {
        fn is_store(target: &Target) -> bool {
            match target {
                Target::Local(_) => false,
                Target::Item { .. } | Target::Slice { .. } => true,
                Target::Unpack { targets, .. } => targets.iter().any(is_store),
            }
        }
        self.stores |= is_store(target);
        self.expr(value);
    }

    fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Local(_) | ExprKind::Constant(_) => {}
            ExprKind::Pattern(_) | ExprKind::Types(_) => {}
            ExprKind::Template(parts) => {
                for part in parts {
                    if let TemplatePart::Value { value, .. } = part {
                        self.expr(value);
                    }
                }
            }
            ExprKind::List(items) | ExprKind::Tuple(items) | ExprKind::And(items) | ExprKind::Or(items) => {
                self.all(items);
            }
            ExprKind::Dict(entries) => self.all(entries.iter().flat_map(|(key, value)| [key, value])),
            ExprKind::Comprehension(comprehension) => {
                for clause in &comprehension.clauses {
                    self.assignment(&clause.target, &clause.items);
                    self.all(&clause.filters);
                }
                match &comprehension.yields {
                    Yield::List(item) | Yield::Generator(item) => self.expr(item),
                    Yield::Dict(key, value) => self.all([key, value]),
                }
            }
            ExprKind::Field { object: operand, .. } | ExprKind::Unary { operand, .. } => self.expr(operand),
            ExprKind::Item { object, key } => self.all([&**object, key]),
            ExprKind::Slice(slice) => {
                self.expr(&slice.object);
                self.all([&slice.start, &slice.stop, &slice.step].into_iter().flatten());
            }
            ExprKind::Binary { first, rest } => self.all(rest.iter().map(|(_, next)| next).chain([&**first])),
            ExprKind::Compare { first, rest } => self.all(rest.iter().map(|(_, next)| next).chain([&**first])),
            ExprKind::Conditional { condition, then, otherwise } => self.all([&**condition, then, otherwise]),
            ExprKind::Helper { id, arguments } => {
                self.calls.push(*id);
                self.all(arguments.iter().map(|argument| &argument.value));
            }
            ExprKind::Builtin { builtin, arguments, key } => {
                self.stores |= builtin.changes_receiver();
                self.all(arguments.iter().map(|argument| &argument.value).chain(key.as_ref().map(|key| &key.body)));
            }
            ExprKind::Record { arguments, .. } => self.all(arguments.iter().map(|argument| &argument.value)),
            ExprKind::Log { message, values } => self.all(values.iter().map(|(_, value)| value).chain([&**message])),
        }
    }
}
