//! What the box of each kind of step says.

use lsc_stdlib::wording::{listed, one_line};
use lsc_stdlib::{Data, ShapeId};
use lsc_syntax::Span;

use super::build::Builder;
use super::{Kind, Node, StepBox};
use crate::program::{Expr, ExprKind, Handler, LocalId, StepId, TemplatePart};
use crate::step::{Ask, Operand, PromptPart, Query, Request, RequestKind, Setting, Step, StepKind};
use crate::step::{ToolArguments, ToolName};

struct Description {
    kind: Kind,
    calls: String,
    subject: String,
    details: Vec<String>,
}

impl Builder<'_> {
    pub(super) fn step(&mut self, span: Span, id: StepId, target: Option<LocalId>, handlers: &[Handler]) -> Node {
        let step = &self.program.steps[id.0];
        let Description { kind, calls, subject, details } = match &step.kind {
            StepKind::Tool { tool, arguments } => self.tool(step, tool, arguments),
            StepKind::Query(query) => self.query(step, query),
            StepKind::Ask(ask) => self.ask(step, ask),
            StepKind::Request(request) => self.request(step, request),
        };
        let result = target.map(|local| self.program.run.locals[local.0].name.clone());
        let wording = self.written(step.span).replace('\'', "\"").split_whitespace().collect();
        let step = Some(StepBox { step: id.0, calls, result, wording });
        let mut node = Node { details, step, ..self.node(kind, span, subject) };
        for handler in handlers {
            let path = self.node(Kind::Except, handler.span, listed(&handler.failures));
            node.paths.push(Node { body: self.block(&handler.body), ..path });
        }
        node
    }

    fn tool(&self, step: &Step, tool: &ToolName, arguments: &ToolArguments) -> Description {
        let is_write = self.catalog.is_write(&tool.connector, &tool.tool);
        let is_known = self.catalog.connector(&tool.connector).is_ok_and(|it| it.tool(&tool.tool).is_some());
        let given = match arguments {
            ToolArguments::Named(named) => listed(named.iter().map(|argument| &argument.name)),
            ToolArguments::Dict(operand) => self.operand(step, *operand),
        };
        let mut details = Vec::from_iter((!given.is_empty()).then(|| format!("with {given}")));
        details.extend((is_write && !is_known).then(|| "counts as a write until its tools are known".to_owned()));
        let kind = if is_write { Kind::Write } else { Kind::Read };
        Description { kind, calls: tool.to_string(), subject: tool.to_string(), details }
    }

    fn query(&self, step: &Step, query: &Query) -> Description {
        let calls = format!("{}.{}", query.connector, query.object);
        let mut details = Vec::new();
        for condition in &query.conditions {
            let (joint, value) =
                (if details.is_empty() { "where" } else { "and" }, self.operand(step, condition.value));
            details.push(format!("{joint} {} {} {value}", condition.field, condition.op));
        }
        details.extend(query.limit.map(|limit| format!("at most {} rows", self.operand(step, limit))));
        Description { kind: Kind::Read, subject: calls.clone(), calls, details }
    }

    fn ask(&self, step: &Step, ask: &Ask) -> Description {
        let prompt = ask.prompt.iter().map(|part| match part {
            PromptPart::Text(text) => text.clone(),
            PromptPart::Value { value, .. } => format!("{{{}}}", self.operand(step, *value)),
        });
        let calls = self.shape_name(ask.shape);
        let model = ask.model.as_ref().map(|model| format!(", {} model", setting(model))).unwrap_or_default();
        let mut details = vec![format!("gives {calls}{model}")];
        details.extend(ask.min_confidence.as_ref().map(|least| format!("confidence at least {}", setting(least))));
        if let Some(agent) = &ask.agent {
            details.push(format!("up to {} rounds of {}", setting(&agent.steps), listed(&agent.tools)));
        }
        let kind = if ask.agent.is_some() { Kind::Agent } else { Kind::Ask };
        Description { kind, calls, subject: one_line(&String::from_iter(prompt)), details }
    }

    fn request(&self, step: &Step, request: &Request) -> Description {
        let (kind, calls, does) = match &request.kind {
            RequestKind::Confirm => (Kind::Person, "request_confirm", "says yes or no".to_owned()),
            RequestKind::Choose { items, many: false, .. } => {
                (Kind::Person, "request_choose", format!("picks one of {}", self.operand(step, *items)))
            }
            RequestKind::Choose { items, many: true, .. } => {
                (Kind::Person, "request_choose_many", format!("picks any of {}", self.operand(step, *items)))
            }
            RequestKind::Input(shape) => {
                (Kind::Person, "request_input", format!("fills in {}", self.shape_name(*shape)))
            }
            RequestKind::Approve(value) => {
                (Kind::Approve, "approve", format!("reviews {}", self.operand(step, *value)))
            }
        };
        let mut details = vec![format!("{} {does}", request.by.as_ref().map_or("runner".to_owned(), setting))];
        details.extend(request.timeout.as_ref().map(|timeout| format!("within {}", setting(timeout))));
        let subject = request.prompt.map(|prompt| self.prose(&step.operands[prompt.0])).unwrap_or_default();
        Description { kind, calls: calls.to_owned(), subject, details }
    }

    /// A text as its reader sees it, with `{…}` around what is computed.
    pub(super) fn prose(&self, text: &Expr) -> String {
        let computed = |value: &Expr| format!("{{{}}}", self.written(value.span));
        match &text.kind {
            ExprKind::Literal(Data::Text(text)) => one_line(text),
            ExprKind::Template(parts) => one_line(&String::from_iter(parts.iter().map(|part| match part {
                TemplatePart::Text(text) => text.clone(),
                TemplatePart::Value { value, .. } => computed(value),
            }))),
            _ => computed(text),
        }
    }

    fn operand(&self, step: &Step, operand: Operand) -> String {
        self.written(step.operands[operand.0].span)
    }

    fn shape_name(&self, shape: ShapeId) -> String {
        self.program.shapes.0[shape.0].name.clone()
    }
}

fn setting(setting: &Setting) -> String {
    match setting {
        Setting::Literal(Data::Text(text)) => one_line(text),
        Setting::Literal(value) => value.to_string(),
        Setting::Param(name) => format!("params.{name}"),
    }
}
