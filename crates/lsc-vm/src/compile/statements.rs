//! Statements, and the targets of assignments.

use lsc_check::Span;
use lsc_check::program::{Branch, Expr, ExprKind, Handler, LocalId, StepId, Stmt, StmtKind, Target};
use lsc_stdlib::{BinaryOp, Data};

use super::{Compiler, PointKind, UNSET};
use crate::bytecode::{HandlerSite, Instruction, Reg, StepSite};

impl Compiler<'_> {
    pub(super) fn block(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.count_operation();
            self.scoped(|compiler| compiler.statement(statement));
        }
    }

    fn statement(&mut self, Stmt { span, kind }: &Stmt) {
        let span = *span;
        match kind {
            StmtKind::Expr(expr) => self.for_effect(expr),
            StmtKind::Assign { target, value } => self.assignment(target, value),
            StmtKind::Update { target, op, value } => self.update(span, target, *op, value),
            StmtKind::If { branches, otherwise } => self.branches(span, branches, otherwise),
            StmtKind::For { target, items, body } => {
                self.for_each(target, items, holds_step(body), &mut |compiler, _| {
                    compiler.branch(PointKind::Loop, items.span, |compiler| compiler.block(body));
                });
            }
            StmtKind::Step { id, target, handlers } => self.step(*id, *target, handlers),
            StmtKind::Assert { condition, message } => {
                let holds = self.label();
                self.jump_if(condition, true, holds);
                let message = message.as_ref().map_or(UNSET, |message| self.value(message));
                self.emit(span.first(0).to(condition.span), Instruction::FailAssertion { message });
                self.place(holds);
            }
            StmtKind::Return(value) => self.leave(value.as_ref(), span),
            StmtKind::Break | StmtKind::Continue => {
                if let Some(open) = self.frame.loops.last() {
                    self.jump_to(span, if matches!(kind, StmtKind::Break) { open.end } else { open.next });
                }
                self.frame.assigned.never_reached();
            }
            StmtKind::Pass => {}
        }
    }

    pub(super) fn leave(&mut self, value: Option<&Expr>, span: Span) {
        let from = match value {
            Some(value) => self.value(value),
            None => self.literal(&Data::None),
        };
        let ticks = self.frame.ticks;
        self.emit(
            span,
            if self.frame.is_run { Instruction::Finish { from } } else { Instruction::Return { from, ticks } },
        );
        self.frame.assigned.never_reached();
    }

    fn branches(&mut self, span: Span, branches: &[Branch], otherwise: &[Stmt]) {
        if let ([Branch { condition, body }], [], Some(open)) = (branches, otherwise, self.frame.loops.last())
            && let [Stmt { kind: StmtKind::Continue, .. }] = &body[..]
            && self.optimises()
        {
            return self.jump_if(condition, true, open.continued);
        }
        let (end, before) = (self.label(), self.frame.assigned.clone());
        let (mut after, outer) = (before.clone(), self.within);
        after.never_reached();
        for (position, Branch { condition, body }) in branches.iter().enumerate() {
            let next = self.label();
            self.jump_if(condition, false, next);
            self.branch(PointKind::True, condition.span, |compiler| compiler.block(body));
            if position + 1 < branches.len() || !otherwise.is_empty() || !self.optimises() {
                self.jump_to(span, end);
            }
            after.meet(&std::mem::replace(&mut self.frame.assigned, before.clone()));
            self.place(next);
            self.mark(PointKind::False, condition.span);
        }
        self.block(otherwise);
        self.within = outer;
        self.frame.assigned.meet(&after);
        self.place(end);
    }

    fn step(&mut self, id: StepId, target: Option<LocalId>, handlers: &[Handler]) {
        let step = &self.program.steps[id.0];
        let operands = step.operands.iter().map(|operand| self.value(operand)).collect();
        self.branch(PointKind::Step, step.span, |_| {});
        let labels: Vec<_> = handlers.iter().map(|_| self.label()).collect();
        let site = |(handler, label): (&Handler, &super::Label)| HandlerSite {
            failures: handler.failures.clone(),
            message: handler.message.map(|local| self.local(local)),
            jump: self.jump(*label),
        };
        self.code.steps.push(StepSite {
            id,
            position: self.position(),
            operands,
            target: target.map(|local| self.local(local)),
            origin: target.and_then(|local| self.origin_of(local)),
            handlers: handlers.iter().zip(&labels).map(site).collect(),
            loops: self.frame.loops.iter().filter_map(|open| open.walk).collect(),
        });
        self.emit(step.span, Instruction::Step { id: id.0 as u32 });

        let (end, before) = (self.label(), self.frame.assigned.clone());
        target.inspect(|local| self.frame.assigned.add(*local));
        for (handler, label) in handlers.iter().zip(labels) {
            self.jump_to(step.span, end);
            let after = std::mem::replace(&mut self.frame.assigned, before.clone());
            self.place(label);
            handler.message.inspect(|local| self.assigned(*local, handler.span));
            self.branch(PointKind::Handler, handler.span, |compiler| compiler.block(&handler.body));
            self.frame.assigned.meet(&after);
        }
        self.place(end);
    }

    fn assignment(&mut self, target: &Target, value: &Expr) {
        match (target, &value.kind) {
            (Target::Local(local), _) => {
                self.value_into(value, self.local(*local));
                self.assigned(*local, value.span);
            }
            // `a, b = b, a` needs no tuple.
            (Target::Unpack { targets, .. }, ExprKind::Tuple(items)) if targets.len() == items.len() => {
                let values: Vec<Reg> = items.iter().map(|item| self.value_in_temporary(item)).collect();
                targets.iter().zip(values).for_each(|(target, from)| self.assign(target, from, value.span));
            }
            _ => {
                let from = self.value(value);
                self.assign(target, from, value.span);
            }
        }
    }

    /// Where a value bound for `target` can be put directly.
    pub(super) fn landing(&mut self, target: &Target) -> Reg {
        if let Target::Local(local) = target { self.local(*local) } else { self.temporary() }
    }

    pub(super) fn assign(&mut self, target: &Target, from: Reg, origin: Span) {
        match target {
            Target::Local(local) => {
                self.emit_move(origin, self.local(*local), from);
                self.assigned(*local, origin);
            }
            Target::Item { span, object, key } => {
                let (object, key_register) = (self.value(object), self.value(key));
                self.emit(*span, store_item(object, key, key_register, from));
            }
            Target::Slice { span, slice } => {
                let (object, bounds) = self.slice_operands(slice);
                self.emit(*span, Instruction::StoreSlice { object, bounds, from });
            }
            Target::Unpack { span, targets } => {
                // Other targets may read a name that is assigned later, so only plain names are filled at once.
                let plain = targets.iter().all(|target| matches!(target, Target::Local(_)));
                let landings: Vec<Reg> =
                    targets.iter().map(|target| if plain { self.landing(target) } else { self.temporary() }).collect();
                let run = self.operands(landings.iter().copied());
                self.emit(*span, Instruction::Unpack { from, targets: run });
                targets.iter().zip(landings).for_each(|(target, from)| self.assign(target, from, *span));
            }
        }
    }

    fn update(&mut self, span: Span, target: &Target, op: BinaryOp, value: &Expr) {
        let change = |compiler: &mut Self, held: Reg| {
            let (to, left, right) = (held, held, compiler.value(value));
            let in_place = Instruction::AddInPlace { to, left, right };
            compiler.emit(
                span,
                if op == BinaryOp::Add { in_place } else { super::expressions::binary(op, to, left, right) },
            );
        };
        match target {
            Target::Local(local) => {
                let held = self.read_local(*local, span.first(self.frame.function.locals[local.0].name.len()));
                change(self, held);
            }
            Target::Item { span: place, object, key } => {
                let (object, key_register, held) = (self.value(object), self.value(key), self.temporary());
                self.emit(*place, super::expressions::item(held, object, key, key_register));
                change(self, held);
                self.emit(*place, store_item(object, key, key_register, held));
            }
            Target::Slice { span: place, slice } => {
                let ((object, bounds), held) = (self.slice_operands(slice), self.temporary());
                self.emit(*place, Instruction::Slice { to: held, object, bounds });
                change(self, held);
                self.emit(*place, Instruction::StoreSlice { object, bounds, from: held });
            }
            Target::Unpack { .. } => {}
        }
    }
}

fn store_item(object: Reg, key: &Expr, key_register: Reg, from: Reg) -> Instruction {
    match key.kind {
        ExprKind::Literal(Data::Text(_)) => Instruction::StoreNamedItem { object, name: key_register, from },
        _ => Instruction::StoreItem { object, key: key_register, from },
    }
}

fn holds_step(statements: &[Stmt]) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StmtKind::Step { .. } => true,
        StmtKind::For { body, .. } => holds_step(body),
        StmtKind::If { branches, otherwise } => {
            branches.iter().any(|branch| holds_step(&branch.body)) || holds_step(otherwise)
        }
        _ => false,
    })
}
