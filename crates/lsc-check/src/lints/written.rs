//! Visits every statement and expression once, for the rules that need only what is written.

use lsc_stdlib::Data;
use lsc_syntax::Diagnostic;

use super::rules::missing_f::Placeholders;
use super::rules::unused::{self, Uses};
use super::rules::{unanchored_pattern, unreachable_code};
use crate::children::Child;
use crate::program::{Expr, ExprKind, Function, Program, Stmt, StmtKind, Target, TemplatePart};
use crate::step::{PromptPart, RequestKind, Step, StepKind};

struct Visitor<'p, 'a> {
    program: &'p Program,
    uses: Uses,
    placeholders: Placeholders<'p>,
    warnings: &'a mut Vec<Diagnostic>,
}

pub(super) fn check(program: &Program, warnings: &mut Vec<Diagnostic>) -> Uses {
    let mut visitor = Visitor { program, uses: Uses::new(program), placeholders: Placeholders::new(program), warnings };
    program.helpers.iter().chain([&program.run]).for_each(|function| visitor.function(function));
    visitor.placeholders.report(visitor.warnings);
    visitor.uses
}

impl<'p> Visitor<'p, '_> {
    fn function(&mut self, function: &'p Function) {
        self.uses.enter(function);
        self.block(&function.body);
        self.placeholders.resolve(function, &mut self.uses);
        self.uses.leave(function);
    }

    fn block(&mut self, body: &'p [Stmt]) {
        self.warnings.extend(unreachable_code::check(body));
        body.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &'p Stmt) {
        match &statement.kind {
            StmtKind::Expr(value) => {
                self.warnings.extend(unused::discarded_value(value));
                self.expr(value);
            }
            StmtKind::Assign { target, value } => {
                if let Target::Local(local) = target {
                    self.uses.assign(*local, statement.span);
                }
                self.target(target);
                self.expr(value);
            }
            StmtKind::Update { target, value, .. } => {
                if let Target::Local(local) = target {
                    self.uses.read(*local);
                }
                self.target(target);
                self.expr(value);
            }
            StmtKind::If { branches, otherwise } => {
                for branch in branches {
                    self.expr(&branch.condition);
                    self.block(&branch.body);
                }
                self.block(otherwise);
            }
            StmtKind::For { target, items, body } => {
                self.target(target);
                self.expr(items);
                self.block(body);
            }
            StmtKind::Step { id, target, handlers } => {
                target.iter().for_each(|local| self.uses.assign(*local, statement.span));
                self.step(&self.program.steps[id.0]);
                handlers.iter().for_each(|handler| self.block(&handler.body));
            }
            StmtKind::Assert { condition, message } => self.each(message.iter().chain([condition])),
            StmtKind::Return(value) => self.each(value),
            StmtKind::Break | StmtKind::Continue | StmtKind::Pass => {}
        }
    }

    fn step(&mut self, step: &'p Step) {
        self.each(&step.operands);
        match &step.kind {
            StepKind::Ask(ask) => {
                self.uses.shape(ask.shape);
                ask.examples.iter().for_each(|examples| self.uses.constant(*examples));
                for part in &ask.prompt {
                    if let PromptPart::Text(text) = part {
                        self.placeholders.text(text, step.span);
                    }
                }
            }
            StepKind::Request(request) if let RequestKind::Input(form) = request.kind => self.uses.shape(form),
            _ => {}
        }
    }

    fn target(&mut self, target: &'p Target) {
        self.visit(Child::Target(target));
    }

    fn each(&mut self, expressions: impl IntoIterator<Item = &'p Expr>) {
        expressions.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &'p Expr) {
        self.visit(Child::Expr(expr));
    }

    fn visit(&mut self, node: Child<'p>) {
        if let Child::Expr(expr) = node {
            self.note(expr);
        }
        node.for_each_inside(&mut |child| self.visit(child));
    }

    fn note(&mut self, expr: &'p Expr) {
        match &expr.kind {
            ExprKind::Literal(Data::Text(text)) => self.placeholders.text(text, expr.span),
            ExprKind::Local(local) => self.uses.read(*local),
            ExprKind::Constant(constant) => self.uses.constant(*constant),
            ExprKind::Template(parts) => {
                for part in parts {
                    if let TemplatePart::Text(text) = part {
                        self.placeholders.text(text, expr.span);
                    }
                }
            }
            ExprKind::Compare { first, rest } => {
                rest.iter()
                    .map(|(_, operand)| operand)
                    .chain([&**first])
                    .for_each(|operand| self.placeholders.looked_for(operand));
            }
            ExprKind::Helper { id, .. } => self.uses.call(*id),
            ExprKind::Builtin { builtin, arguments, .. } => {
                self.warnings.extend(unanchored_pattern::check(self.program, builtin, arguments));
                self.placeholders.call(builtin, arguments);
            }
            ExprKind::Record { shape, .. } => self.uses.shape(*shape),
            _ => {}
        }
    }
}
