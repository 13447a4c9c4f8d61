//! Visits every statement and expression once, for the rules that need only what is written.

use foldhash::HashSet;
use lsc_stdlib::Data;
use lsc_syntax::Diagnostic;

use super::rules::missing_f::Placeholders;
use super::rules::unused::Uses;
use super::rules::{Check, Rule, checks, no_result};
use crate::catalog::Catalog;
use crate::children::Child;
use crate::program::{Expr, ExprKind, Function, LocalId, Program, Stmt, StmtKind, Target, TemplatePart};
use crate::step::{PromptPart, RequestKind, Step, StepKind};

/// What a rule may know besides the code that it is shown.
pub(super) struct Context<'p> {
    pub(super) program: &'p Program,
    pub(super) catalog: &'p Catalog,
    /// For each helper, whether it returns a value.
    pub(super) returning: Vec<bool>,
    /// Whether the current expression is a statement of its own.
    pub(super) is_discarded: bool,
    assigned: HashSet<LocalId>,
}

impl Context<'_> {
    /// Whether an earlier line assigns the variable, since the start of the function or of the innermost loop.
    pub(super) fn is_assigned(&self, local: LocalId) -> bool {
        self.assigned.contains(&local)
    }
}

struct Visitor<'p, 'a> {
    context: Context<'p>,
    uses: Uses,
    placeholders: Placeholders<'p>,
    warnings: &'a mut Vec<Diagnostic>,
}

pub(super) fn check(program: &Program, catalog: &Catalog, warnings: &mut Vec<Diagnostic>) -> Uses {
    let returning = program.helpers.iter().map(no_result::returns_a_value).collect();
    let context = Context { program, catalog, returning, is_discarded: false, assigned: HashSet::default() };
    let mut visitor = Visitor { context, uses: Uses::new(program), placeholders: Placeholders::new(program), warnings };
    program.helpers.iter().chain([&program.run]).for_each(|function| visitor.function(function));
    visitor.uses.check_inputs(program);
    visitor.placeholders.report(visitor.warnings);
    visitor.uses
}

impl<'p> Visitor<'p, '_> {
    fn apply<Node: ?Sized>(&mut self, pick: impl Fn(&Rule) -> Option<Check<Node>>, node: &Node) {
        self.warnings.extend(checks(pick).filter_map(|check| check(&self.context, node)));
    }

    fn function(&mut self, function: &'p Function) {
        self.uses.enter(function);
        self.context.assigned = (0..function.parameter_count).map(LocalId).collect();
        checks(|rule| rule.function).for_each(|check| check(&self.context, function, self.warnings));
        self.block(&function.body);
        self.placeholders.resolve(function, &mut self.uses);
        self.uses.leave(function);
    }

    fn block(&mut self, body: &'p [Stmt]) {
        self.apply(|rule| rule.block, body);
        for (position, statement) in body.iter().enumerate() {
            self.apply(|rule| rule.statement, &body[position..]);
            self.context.is_discarded = matches!(statement.kind, StmtKind::Expr(_));
            self.statement(statement);
            self.context.assigned.extend(statement.assigns());
        }
    }

    fn statement(&mut self, statement: &'p Stmt) {
        match &statement.kind {
            StmtKind::Expr(value) => self.expr(value),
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
                    self.context.is_discarded = false;
                    self.condition(&branch.condition);
                    self.expr(&branch.condition);
                    self.block(&branch.body);
                }
                self.block(otherwise);
            }
            StmtKind::For { target, items, body } => {
                self.target(target);
                self.expr(items);
                let before = std::mem::replace(&mut self.context.assigned, statement.assigns().into_iter().collect());
                self.block(body);
                self.context.assigned.extend(before);
            }
            StmtKind::Step { id, target, handlers } => {
                target.iter().for_each(|local| self.uses.assign(*local, statement.span));
                self.step(&self.context.program.steps[id.0]);
                handlers.iter().for_each(|handler| self.block(&handler.body));
            }
            StmtKind::Assert { condition, message } => {
                self.condition(condition);
                self.each(message.iter().chain([condition]));
            }
            StmtKind::Return(value) => self.each(value),
            StmtKind::Break | StmtKind::Continue | StmtKind::Pass => {}
        }
    }

    fn condition(&mut self, condition: &Expr) {
        self.uses.condition(condition);
        self.apply(|rule| rule.condition, condition);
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
        self.apply(|rule| rule.expression, expr);
        match &expr.kind {
            ExprKind::Conditional { condition, .. } => self.condition(condition),
            ExprKind::Comprehension(comprehension) => {
                let filters = comprehension.clauses.iter().flat_map(|clause| &clause.filters);
                filters.for_each(|filter| self.condition(filter));
            }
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
            ExprKind::Builtin { builtin, arguments, .. } => self.placeholders.call(builtin, arguments),
            ExprKind::Record { shape, .. } => self.uses.shape(*shape),
            _ => {}
        }
    }
}
