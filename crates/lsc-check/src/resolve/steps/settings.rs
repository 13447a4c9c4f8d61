//! The settings of a step, which are fixed before the run: each is a literal or a parameter.

use lsc_stdlib::{Data, settings};
use lsc_syntax::ast::{self, Name};
use lsc_syntax::{Code, Diagnostic, Span};

use crate::guess::with_guess;
use crate::resolve::Resolver;
use crate::resolve::scope::Meaning;
use crate::step::Setting;

impl<'s> Resolver<'s> {
    /// After an error, the setting is still there as a stand-in.
    pub(super) fn setting(&mut self, name: &'static str, written: ast::Expr<'s>) -> Setting {
        let span = written.span;
        let literal = match written.kind {
            ast::ExprKind::Text(text) => Some(Data::Text(text)),
            ast::ExprKind::Field { object, name: field } if self.is_params(&object) => {
                self.check_parameter(name, Name { span: span.last(field.len()), text: &field });
                return Setting::Param(field);
            }
            _ => self.scalar(&written).or_else(|| {
                let message = format!("{name}= must be written out, or read from a parameter.");
                let help = format!("Write the value itself here, or `{name}=params.{name}` with a Parameters class.");
                self.refuse_form(&written, Code::NotWrittenOut, &message, &help);
                None
            }),
        };
        if let Some(Err(problem)) = literal.as_ref().map(|value| settings::check(name, value)) {
            self.report(invalid(span, problem.to_string(), &format!("Write {}.", problem.expected)));
        }
        Setting::Literal(literal.unwrap_or_default())
    }

    fn is_params(&self, written: &ast::Expr<'s>) -> bool {
        let meaning = written.as_name().map(|name| self.meaning(name.text));
        matches!(meaning, Some(Meaning::Local(id)) if self.scope.params.contains(&id))
    }

    fn check_parameter(&mut self, setting: &'static str, name: Name<'_>) {
        let Some(id) = self.params else { return };
        let (params, facts) = (&self.shapes[id], &self.shape_facts[id.0]);
        match params.fields.iter().zip(&facts.fields).find(|(field, _)| field.name == name.text) {
            Some(_) if !self.param_settings.insert((name.text.into(), setting)) => {}
            Some((field, declared)) => {
                if let Some(Err(problem)) = field.default.as_ref().map(|default| settings::check(setting, default)) {
                    let help = format!("Make the default of {} {}.", name.text, problem.expected);
                    self.report(
                        invalid(name.span, problem.to_string(), &help).with_label(*declared, "the default is set here"),
                    );
                }
            }
            None if facts.complete => {
                let error =
                    Diagnostic::error(Code::UnknownName, name.span, format!("There is no parameter {}.", name.text));
                let known = params.fields.iter().map(|field| field.name.as_str());
                self.refuse(with_guess(error, name, known, &format!("Add it to {}, with a default.", params.name)));
            }
            None => {}
        }
    }
}

pub(super) fn invalid(span: Span, message: String, help: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidSetting, span, message).with_help(help)
}
