//! Why a run failed: what happened and whom to ask for anyone, and the detail for admins.

use logicscript::engine::Report;
use lsc_vm::wording::counted;
use lsc_vm::{ErrorKind, Failure, RunError};
use maud::{Markup, html};

use super::Visit;
use super::value::text;
use super::wording::without_commands;

/// What a failure means to someone who cannot read the script.
struct Meaning {
    headline: &'static str,
    /// Whether its own message is written for them.
    is_readable: bool,
    needs_an_admin: bool,
}

pub(super) fn note(visit: &Visit<'_>, report: &Report, error: &RunError) -> Markup {
    let Meaning { headline, is_readable, needs_an_admin } = meaning(error.kind);
    let writes = &report.history.writes;
    let made = writes.iter().filter(|write| write.sent && !write.unknown && write.error.is_none()).count();
    let may_be_made = writes.iter().any(|write| write.unknown);
    html! {
        div.note.bad #failure {
            p { b { (headline) } }
            @if let Some(message) = plain_part(&error.message).filter(|_| is_readable) { p { (text(&message)) } }
            p {
                @if made > 0 { "It had made " (counted(made, "change")) ", listed below. Nothing has been undone." }
                @else if may_be_made { "It had made no other change." }
                @else { "It changed nothing." }
            }
            @if needs_an_admin { (visit.whom_to_ask()) }
            @if visit.user_session.person.admin && error.kind != ErrorKind::Cancelled {
                details #failure-detail open[needs_an_admin && !is_readable] {
                    summary { "Detail for admins" }
                    p.text { b { (error.kind) } " at line " (error.line) ": " (without_commands(&error.message)) }
                    pre { (report.source.slice(report.source.line_span(error.line)).trim()) }
                    @for variable in error.loops.iter().flat_map(|at| &at.variables).chain(&error.values) { p { code { (variable) } } }
                    @if let Some(help) = &error.help { p.text { (without_commands(help)) } }
                }
            }
        }
    }
}

/// An error as this person is shown it.
pub(super) fn error_text(visit: &Visit<'_>, error: &str) -> String {
    match visit.user_session.person.admin {
        true => without_commands(error),
        false => plain_part(error).unwrap_or_else(|| "The system gave an error, which an admin can see.".into()),
    }
}

/// `None` for what a program printed as it crashed, or for a page of markup.
fn plain_part(message: &str) -> Option<String> {
    const LONGEST: usize = 600;
    const SIGNS: [&str; 6] = ["Traceback", "\n ", "\n\t", "Exception", "panicked at", "</"];
    let is_plain =
        message.len() <= LONGEST && message.lines().count() <= 3 && !SIGNS.iter().any(|sign| message.contains(sign));
    is_plain.then(|| without_commands(message))
}

fn meaning(kind: ErrorKind) -> Meaning {
    use Failure::{Abstain, ConnectorError, LimitExceeded, LowConfidence, ModelError, Rejected, SchemaError, TimedOut};
    let (headline, is_readable, needs_an_admin) = match kind {
        ErrorKind::Cancelled => ("The run was cancelled.", true, false),
        ErrorKind::Step(Rejected) => ("The run ended because a request was turned down.", true, false),
        ErrorKind::Step(TimedOut) => ("The run ended because a request was not answered in time.", true, false),
        ErrorKind::AssertionFailed => ("The app stopped at one of its own checks.", true, true),
        ErrorKind::ValidationFailed => ("The app met a value that it does not allow.", true, true),
        ErrorKind::Step(ConnectorError) => ("A connected system refused a step, or did not answer.", true, true),
        ErrorKind::WriteInterrupted => ("Nobody knows whether the run's last change was made.", false, false),
        ErrorKind::RunLimit | ErrorKind::Step(LimitExceeded) => {
            ("The run reached a limit that is set for this app.", true, true)
        }
        ErrorKind::Step(ModelError | SchemaError) => ("The AI gave no answer that the app could use.", false, true),
        ErrorKind::Step(Abstain | LowConfidence) => ("The AI was not sure enough to answer.", false, true),
        ErrorKind::FixtureMissing => ("This rehearsal has no answer for one of the app's steps.", false, true),
        ErrorKind::RuntimeError | ErrorKind::OutputError | ErrorKind::TaintViolation => {
            ("The app met something that its script does not handle.", false, true)
        }
    };
    Meaning { headline, is_readable, needs_an_admin }
}
