//! The rules of `try`: it holds one step, names failures that the step can have, and invents no person's answer.

use lsc_stdlib::wording::listed;
use lsc_syntax::ast::{self, Name};
use lsc_syntax::{Code, Diagnostic, Span};

use crate::program::{Handler, Stmt, StmtKind};
use crate::resolve::Resolver;
use crate::step::{Failure, RequestKind, StepKind};

impl<'s> Resolver<'s> {
    pub(in crate::resolve) fn try_block(
        &mut self,
        span: Span,
        body: Vec<ast::Stmt<'s>>,
        written: Vec<ast::Handler<'s>>,
    ) -> Stmt {
        let has_refused_part = body.iter().any(|statement| matches!(statement.kind, ast::StmtKind::Refused { .. }));
        let steps_before = self.steps_seen;
        let mut body = self.block(body);
        let is_step =
            |statement: &Stmt| matches!(&statement.kind, StmtKind::Step { handlers, .. } if handlers.is_empty());
        let step = body.iter().position(is_step).map(|at| body.remove(at));
        match body.first() {
            _ if has_refused_part => {}
            Some(_) if self.steps_seen == steps_before => self.refuse(no_step(span.first("try".len()))),
            Some(extra) if step.is_some() || body.len() > 1 || holds_block(extra) => {
                let error = Diagnostic::error(Code::TryBody, extra.span, "A `try` holds one step and nothing else.");
                self.refuse(error.with_help("Move this outside the `try`. Another step needs a `try` of its own."));
            }
            // What is left is a step that was refused for a reason of its own.
            _ => {}
        }

        let mut step = step.unwrap_or(Stmt { span, kind: StmtKind::Pass });
        let StmtKind::Step { id, handlers, .. } = &mut step.kind else {
            written.into_iter().for_each(|handler| _ = self.block(handler.body));
            return step;
        };
        let possible = possible_failures(&self.steps[id.0].kind);
        let mut handled = Vec::new();
        for handler in written {
            if handler.failures.is_empty() {
                self.refuse(bad_except(handler.span, "An `except` must name the failures that it handles.", possible));
            }
            let first = handled.len();
            for name in handler.failures {
                let failure = self.failure(name, possible, &handled);
                handled.extend(failure);
            }
            let failures = handled[first..].to_vec();
            let message = handler.message.map(|name| self.local(name));
            handlers.push(Handler { span: handler.span, failures, message, body: self.block(handler.body) });
        }
        handlers.iter().for_each(|handler| self.check_leaves(handler));
        step
    }

    fn failure(&mut self, name: Name<'s>, possible: &[Failure], handled: &[Failure]) -> Option<Failure> {
        let Name { span, text } = name;
        let error = match text.parse::<Failure>().ok() {
            Some(failure) if handled.contains(&failure) => {
                Diagnostic::warning(Code::ExceptClause, span, format!("{text} is already handled above."))
                    .with_help("Remove it here.")
            }
            Some(failure) if possible.contains(&failure) => return Some(failure),
            Some(Failure::LowConfidence) if possible.contains(&Failure::Abstain) => Diagnostic::error(
                Code::ExceptClause,
                span,
                "A step with no min_confidence= cannot fail with LowConfidence.",
            )
            .with_help("Add a setting such as `min_confidence=0.8` to the step, or remove LowConfidence here."),
            Some(_) => bad_except(span, &format!("This step cannot fail with {text}."), possible),
            None => bad_except(span, &format!("{text} is not a failure that a script can handle."), possible),
        };
        self.report(error);
        None
    }

    fn check_leaves(&mut self, handler: &Handler) {
        let by_person =
            handler.failures.iter().find(|failure| matches!(failure, Failure::TimedOut | Failure::Rejected));
        if let Some(failure) = by_person.filter(|_| !handler.body.iter().any(Stmt::leaves)) {
            let message = format!("After {failure}, the script cannot carry on as if the person had answered.");
            let error = Diagnostic::error(Code::PersonFallback, handler.span, message);
            self.report(error.with_help("End every path through this block with `return`, `continue` or `break`."));
        }
    }
}

fn possible_failures(step: &StepKind) -> &'static [Failure] {
    use Failure::*;
    match step {
        StepKind::Tool { .. } | StepKind::Query(_) => &[ConnectorError],
        StepKind::Ask(ask) if ask.min_confidence.is_some() => {
            &[SchemaError, LimitExceeded, ModelError, Abstain, LowConfidence]
        }
        StepKind::Ask(_) => &[SchemaError, LimitExceeded, ModelError, Abstain],
        StepKind::Request(request) if matches!(request.kind, RequestKind::Approve(_)) => &[TimedOut, Rejected],
        StepKind::Request(_) => &[TimedOut],
    }
}

fn holds_block(statement: &Stmt) -> bool {
    matches!(statement.kind, StmtKind::If { .. } | StmtKind::For { .. } | StmtKind::Step { .. })
}

fn no_step(span: Span) -> Diagnostic {
    Diagnostic::error(Code::TryBody, span, "A `try` must hold a step: a call to a connector, the AI or a person.")
        .with_help("Test the value with `if` instead. `to_number(text)` gives `None` where `float(text)` would fail.")
}

fn bad_except(span: Span, message: &str, possible: &[Failure]) -> Diagnostic {
    Diagnostic::error(Code::ExceptClause, span, message)
        .with_help(format!("Write `except` with one or more of this step's failures: {}.", listed(possible)))
}
