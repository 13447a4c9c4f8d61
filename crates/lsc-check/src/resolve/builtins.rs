//! Calls of the standard library, whose patterns, types and `key=` are not ordinary values.

use lsc_stdlib::wording::listed;
use lsc_stdlib::{Builtin, Flow, Passing, Type, TypeSet};
use lsc_syntax::ast::{self, Name};
use lsc_syntax::{Code, Diagnostic, Span};

use super::calls::Placement;
use super::scope::Meaning;
use super::{Resolver, binding, steps};
use crate::program::{Argument, Expr, ExprKind, KeyFunction};

/// The parameter of the lambda that `key=name` stands for. No script can spell it.
const KEY_ITEM: &str = "each item";

impl<'s> Resolver<'s> {
    pub(super) fn builtin(
        &mut self,
        span: Span,
        mut call: ast::Call<'s>,
        builtin: &'static Builtin,
        placement: Placement,
    ) -> Option<ExprKind> {
        if builtin.clears_taint() {
            self.check_clearing(call.name, builtin, placement);
        }
        let binding = binding::bind_signature(&call, &builtin.signature);
        let Some(positions) = self.bound(binding) else { return self.discard(call) };
        if matches!(builtin.flow, Flow::GroupBy | Flow::IndexBy | Flow::CountBy) {
            self.check_grouping(&call);
        }
        let mut arguments = Vec::with_capacity(positions.len() + 1);
        if let Some(receiver) = self.optional(call.receiver.take()) {
            if builtin.changes_receiver() {
                self.check_changeable(span, &receiver);
            }
            arguments.push(Argument { slot: 0, value: receiver });
        }
        let mut key = None;
        let params = builtin.signature.params;
        let repeated = params.iter().position(|param| param.passing == Passing::Repeated);
        for (slot, ast::Argument { name, value }) in positions.into_iter().zip(call.arguments) {
            let param = repeated.filter(|_| name.is_none()).map_or(slot, |repeated| slot.min(repeated));
            if let Some(name) = name.filter(|_| params[param].is_extension) {
                let message = format!("{}= is an addition of lsc, which other runtimes may refuse.", name.text);
                let warning = Diagnostic::warning(Code::OutputExtension, name.span, message);
                self.report(warning.with_help("If the script must run there too, leave it out."));
            }
            match params[param].takes {
                Type::Key => key = self.key_function(value),
                Type::Pattern => arguments.push(Argument { slot, value: self.pattern_argument(&value) }),
                Type::Types => arguments.push(Argument { slot, value: self.types_argument(&value) }),
                _ => arguments.push(Argument { slot, value: self.expr(value) }),
            }
        }
        Some(ExprKind::Builtin { builtin, arguments, key })
    }

    fn check_grouping(&mut self, call: &ast::Call<'s>) {
        let is_left_out = |it: &&ast::Argument<'s>| it.name.is_some() && matches!(it.value.kind, ast::ExprKind::None);
        if call.arguments.iter().filter(|argument| !is_left_out(argument)).count() != 2 {
            let Name { span, text } = call.name;
            let error = Diagnostic::error(Code::Arguments, span, format!("{text} takes either a field or key=."));
            self.report(
                error.with_help(format!("Write `{text}(items, \"field\")` or `{text}(items, key=lambda x: …)`.")),
            );
        }
    }

    fn check_clearing(&mut self, name: Name<'s>, builtin: &Builtin, placement: Placement) {
        match placement {
            Placement::Assigned(_) => {}
            Placement::Alone => self.report(steps::unassigned(name)),
            Placement::Nested => {
                let message = format!("The result of {} must go straight to a plain name.", name.text);
                let help = format!("Write `value = {}(…)` on a line of its own, and use `value` here.", name.text);
                self.report(Diagnostic::error(Code::HiddenStep, name.span, message).with_help(help));
            }
        }
        if builtin.flow == Flow::ClearedCopy {
            let warning =
                Diagnostic::warning(Code::TrustedValue, name.span, "`trust` clears a value without checking it.");
            self.report(
                warning.with_help("Where you can, use `validate_in`, `validate_pattern` or `approve` instead."),
            );
        }
    }

    fn pattern_argument(&mut self, written: &ast::Expr<'s>) -> Expr {
        let Some(pattern) = self.pattern(written) else { return self.invalid(written.span) };
        Expr { span: written.span, kind: ExprKind::Pattern(pattern) }
    }

    fn types_argument(&mut self, written: &ast::Expr<'s>) -> Expr {
        Expr { span: written.span, kind: ExprKind::Types(self.types(written)) }
    }

    fn types(&mut self, written: &ast::Expr<'s>) -> TypeSet {
        match &written.kind {
            ast::ExprKind::Tuple(each) => each.iter().fold(TypeSet::default(), |all, one| all.union(self.types(one))),
            ast::ExprKind::Name(name)
                if let (Some(set), Meaning::Builtin(_) | Meaning::Unknown) =
                    (TypeSet::named(name), self.meaning(name)) =>
            {
                set
            }
            _ => {
                let help = format!("Write one of {}, or several in brackets: `(int, float)`.", listed(TypeSet::NAMES));
                self.refuse_form(written, Code::Arguments, "This is not a type that isinstance knows.", &help);
                TypeSet::default()
            }
        }
    }

    fn key_function(&mut self, written: ast::Expr<'s>) -> Option<Box<KeyFunction>> {
        let span = written.span;
        let (item, body) = match written.kind {
            ast::ExprKind::None => return None,
            ast::ExprKind::Lambda { parameters, body } if parameters.len() == 1 => (parameters[0], *body),
            ast::ExprKind::Lambda { .. } => {
                let error = Diagnostic::error(Code::Lambda, span, "The lambda of a key= takes one item.");
                self.refuse(
                    error.with_help("Write `key=lambda item: …`. The parts of a pair are `item[0]` and `item[1]`."),
                );
                return None;
            }
            _ => (Name { span, text: KEY_ITEM }, self.call_on_item(&written)?),
        };
        let inner = self.scope.open();
        let key = KeyFunction { item: self.declare_inner(inner, item), body: self.expr(body) };
        self.scope.close(inner);
        Some(Box::new(key))
    }

    /// `len` as `len(item)`, and `str.lower` as `item.lower()`.
    fn call_on_item(&mut self, function: &ast::Expr<'s>) -> Option<ast::Expr<'s>> {
        let span = function.span;
        let item = ast::Expr { span, kind: ast::ExprKind::Name(KEY_ITEM) };
        let call = match (&function.kind, function.as_name()) {
            (_, Some(name)) if !matches!(self.meaning(name.text), Meaning::Local(_) | Meaning::Constant(_)) => {
                ast::Call {
                    receiver: None,
                    name,
                    arguments: vec![ast::Argument { name: None, value: item }],
                    complete: true,
                }
            }
            (ast::ExprKind::Field { object, name }, _) if matches!(object.kind, ast::ExprKind::Name("str")) => {
                let name = span.last(name.len());
                let name = Name { span: name, text: self.source.slice(name) };
                ast::Call { receiver: Some(item), name, arguments: Vec::new(), complete: true }
            }
            _ => {
                let message = "key= takes a lambda, or the name of a helper or a built-in.";
                let help = "Write `key=lambda item: item.field`, or `key=lambda item: table.get(item)`.";
                self.refuse_form(function, Code::Arguments, message, help);
                return None;
            }
        };
        Some(ast::Expr { span, kind: ast::ExprKind::Call(Box::new(call)) })
    }
}
