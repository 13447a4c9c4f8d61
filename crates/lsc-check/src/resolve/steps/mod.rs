//! Resolves steps, and keeps them visible: each is a whole statement of `run`, inside at most two loops.

mod ask;
mod handlers;
mod query;
mod request;
mod settings;

use std::collections::VecDeque;

use lsc_stdlib::{ShapeId, Signature, limits};
use lsc_syntax::ast::{self, Name};
use lsc_syntax::{Code, Diagnostic, Span};

use super::calls::{Placement, StepCallee};
use super::scope::Meaning;
use super::{Resolver, binding};
use crate::program::{Expr, StepId};
use crate::step::{NamedOperand, Operand, Step, StepKind, ToolArguments, ToolName};

/// A step while it is being resolved.
struct StepParts<'s> {
    name: Name<'s>,
    /// The arguments that are still to do, in source order, each with its parameter's name.
    arguments: VecDeque<(&'static str, ast::Expr<'s>)>,
    operands: Vec<Expr>,
}

impl<'s> StepParts<'s> {
    fn next(&mut self) -> Option<(&'static str, ast::Expr<'s>)> {
        self.arguments.pop_front()
    }

    fn add(&mut self, operand: Expr) -> Operand {
        self.operands.push(operand);
        Operand(self.operands.len() - 1)
    }
}

impl<'s> Resolver<'s> {
    pub(super) fn step(
        &mut self,
        span: Span,
        mut call: ast::Call<'s>,
        callee: StepCallee<'s>,
        placement: Placement,
    ) -> Option<StepId> {
        self.steps_seen += 1;
        call.receiver = None;
        let name = match callee {
            StepCallee::Function(_) => call.name,
            StepCallee::Tool(connector) => {
                let span = connector.span.to(call.name.span);
                Name { span, text: self.source.slice(span) }
            }
        };
        let visible = self.check_placement(name, placement);
        let mut parts = StepParts { name, arguments: VecDeque::new(), operands: Vec::new() };
        let kind = match callee {
            StepCallee::Function(signature) => self.function_step(call, signature, &mut parts),
            StepCallee::Tool(connector) => self.tool_step(call, connector, &mut parts),
        };
        self.sound &= kind.is_some();
        // A misplaced step is kept too, so that its tool is compared with the catalog in the same pass.
        self.steps.push(Step { span, operands: parts.operands, kind: kind? });
        visible.then_some(StepId(self.steps.len() - 1))
    }

    /// Whether the step may stand here at all.
    fn check_placement(&mut self, name: Name<'s>, placement: Placement) -> bool {
        let Name { span, text } = name;
        if self.scope.helper.is_some() {
            let error =
                Diagnostic::error(Code::StepInHelper, span, format!("{text} is a step, which a helper cannot take."));
            self.refuse(error.with_help("Move the step into `run`, and pass its result to the helper."));
            return false;
        }
        if placement == Placement::Nested {
            let error =
                Diagnostic::error(Code::HiddenStep, span, format!("{text} is a step, and must be a line of its own."));
            self.refuse(error.with_help(format!("Write `result = {text}(…)` first, and use `result` here.")));
            return false;
        }
        if placement == Placement::Alone && text == "ask" {
            self.report(unassigned(name));
        }
        if self.scope.loop_depth > limits::STEP_LOOP_DEPTH {
            let message = format!("A step can be inside at most {} nested loops.", limits::STEP_LOOP_DEPTH);
            let help = "Collect the items in one list first, and take the step in a single loop over that.";
            self.report(Diagnostic::error(Code::LoopDepth, span, message).with_help(help));
        }
        true
    }

    fn function_step(
        &mut self,
        call: ast::Call<'s>,
        signature: &Signature,
        parts: &mut StepParts<'s>,
    ) -> Option<StepKind> {
        let binding = binding::bind_signature(&call, signature);
        let Some(positions) = self.bound(binding) else { return self.discard(call) };
        let named = positions.into_iter().zip(call.arguments).map(|(slot, it)| (signature.params[slot].name, it.value));
        parts.arguments.extend(named);
        match signature.name {
            "query" => self.query(parts).map(StepKind::Query),
            "ask" | "agent" => self.ask(parts).map(|ask| StepKind::Ask(Box::new(ask))),
            _ => self.request(parts).map(StepKind::Request),
        }
    }

    fn tool_step(&mut self, call: ast::Call<'s>, connector: Name<'s>, parts: &mut StepParts<'s>) -> Option<StepKind> {
        if let Some(error) = misshapen_tool_call(&call, connector, parts.name) {
            self.refuse(error);
            return self.discard(call);
        }
        if !call.complete {
            return self.discard(call);
        }
        let tool =
            ToolName { span: parts.name.span, connector: connector.text.to_owned(), tool: call.name.text.to_owned() };
        let mut named = Vec::with_capacity(call.arguments.len());
        for argument in call.arguments {
            let value = self.operand(parts, argument.value);
            match argument.name {
                Some(name) => named.push(NamedOperand { span: name.span, name: name.text.to_owned(), value }),
                None => return Some(StepKind::Tool { tool, arguments: ToolArguments::Dict(value) }),
            }
        }
        Some(StepKind::Tool { tool, arguments: ToolArguments::Named(named) })
    }

    fn operand(&mut self, parts: &mut StepParts<'s>, written: ast::Expr<'s>) -> Operand {
        parts.add(self.expr(written))
    }

    fn step_shape(&mut self, written: &ast::Expr<'s>, step: Name<'s>) -> Option<ShapeId> {
        match written.as_name().map(|name| (name, self.meaning(name.text))) {
            Some((_, Meaning::Shape(id))) => return Some(id),
            Some((name, Meaning::Unknown)) => {
                let error = self.unknown(name, false);
                let help = format!("Declare it at the top level: `class {}(Shape):`.", name.text);
                self.refuse(if error.fix.is_some() { error } else { error.with_help(help) });
            }
            _ => {
                let message = format!("{} starts with the name of the Shape that it gives back.", step.text);
                let help = format!("Declare `class Answer(Shape):`, and write `{}(Answer, …)`.", step.text);
                self.refuse_form(written, Code::NotWrittenOut, &message, &help);
            }
        }
        None
    }
}

fn misshapen_tool_call(call: &ast::Call<'_>, connector: Name<'_>, path: Name<'_>) -> Option<Diagnostic> {
    let first = &call.arguments.first().filter(|argument| argument.name.is_none())?.value;
    if query::dotted(first).is_some_and(|(root, fields)| root == connector.text && !fields.is_empty()) {
        let message =
            format!("There is no `{}(object, …)` form: a connector is called through its own tools.", path.text);
        let help = format!("Call the tool by its name, with named arguments: `{}.tool(name=value)`.", connector.text);
        return Some(Diagnostic::error(Code::UnknownTool, path.span, message).with_help(help));
    }
    (call.arguments.len() > 1 || is_never_a_dict(first)).then(|| {
        Diagnostic::error(Code::ToolArguments, first.span, format!("{} takes named arguments, or one dict.", path.text))
            .with_help(format!("Write `{}(name=value, …)`.", path.text))
    })
}

fn is_never_a_dict(written: &ast::Expr<'_>) -> bool {
    use ast::ExprKind::*;
    matches!(written.kind, Bool(_) | Number(_) | Text(_) | Template(_) | List(_) | Tuple(_))
}

pub(super) fn unassigned(Name { span, text }: Name<'_>) -> Diagnostic {
    Diagnostic::error(Code::UnassignedResult, span, format!("The result of {text} must be assigned."))
        .with_help(format!("Write `value = {text}(…)`, and use `value` from here on."))
}
