//! The steps that wait for a person.

use lsc_stdlib::{FieldType, ShapeId};
use lsc_syntax::ast;
use lsc_syntax::{Code, Span};

use super::{StepParts, settings};
use crate::resolve::Resolver;
use crate::step::{Request, RequestKind};

impl<'s> Resolver<'s> {
    pub(super) fn request(&mut self, parts: &mut StepParts<'s>) -> Option<Request> {
        let (mut prompt, mut by, mut timeout, mut label, mut subject, mut form) = (None, None, None, None, None, None);
        while let Some((parameter, value)) = parts.next() {
            match parameter {
                "prompt" => prompt = Some(self.operand(parts, value)),
                "by" => by = Some(self.setting(parameter, value)),
                "timeout" => timeout = Some(self.setting(parameter, value)),
                "label" => label = self.label(value),
                "shape" => form = self.step_shape(&value, parts.name).inspect(|&id| self.check_form(value.span, id)),
                _ => subject = Some(self.operand(parts, value)),
            }
        }
        let kind = match parts.name.text {
            "request_confirm" => RequestKind::Confirm,
            "request_input" => RequestKind::Input(form?),
            "approve" => RequestKind::Approve(subject?),
            name => RequestKind::Choose { items: subject?, many: name == "request_choose_many", label },
        };
        Some(Request { kind, prompt, by, timeout })
    }

    fn label(&mut self, written: ast::Expr<'s>) -> Option<String> {
        if let ast::ExprKind::Text(label) = written.kind {
            return Some(label);
        }
        let help = "Write it here with no `f`, as `label=\"{Name}\"`. The names in braces are read from each item.";
        self.refuse_form(
            &written,
            Code::NotWrittenOut,
            "label= is a plain string, not an f-string or a variable.",
            help,
        );
        None
    }

    fn check_form(&mut self, span: Span, id: ShapeId) {
        let mut fields = self.shapes[id].fields.iter().zip(&self.shape_facts[id.0].fields);
        if let Some((field, declared)) = fields.find(|(field, _)| !fits_a_form(&field.kind)) {
            let message = format!("A form cannot collect the field {}.", field.name);
            let help = "Use bool, Enum, list[Enum[…]], str, int, float and Date fields in a form's Shape.";
            self.report(settings::invalid(span, message, help).with_label(*declared, "declared here"));
        }
    }
}

fn fits_a_form(kind: &FieldType) -> bool {
    use FieldType::*;
    match kind {
        List(item) => matches!(**item, Enum(_) | Any),
        // `Any` stands in for a type that was refused.
        other => matches!(other, Bool | Enum(_) | Text | Int | Float | Date | Any),
    }
}
