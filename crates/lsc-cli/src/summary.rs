//! A run's report, for a person: its writes, then its result, its failure or its question.

use std::io;

use logicscript::engine::{PendingRequest, Report, State, Status};
use lsc_report::{failure_view, log_line, no_result_view, result_view, writes_view};
use lsc_stdlib::wording::{counted, listed};
use lsc_vm::Usage;

use crate::destination::Saved;
use crate::error::UsageError;
use crate::project::Project;
use crate::prompt;
use crate::terminal::{self, DIM};

pub(crate) fn show(
    report: &Report,
    saved: Option<&Saved>,
    was_prompted: bool,
    project: &Project,
) -> Result<(), UsageError> {
    let (history, is_done) = (&report.history, report.status() == Status::Done);
    // A real run's writes matter here only when it stopped halfway, or when one is not as the script alone would have it.
    let has_notes = history.writes.iter().any(|write| write.note.is_some());
    let with_writes = if is_done { report.dry_run || has_notes } else { !history.writes.is_empty() };
    terminal::say(if history.steps.is_empty() && history.log.is_empty() { "" } else { "\n" });
    show_parts(report, with_writes, !saved.is_some_and(Saved::stands_for_result))?;
    say_what_next(report, was_prompted, project);
    if let Some(saved) = saved {
        terminal::say(&format!("{saved}\n"));
    }
    say_last_line(report);
    Ok(())
}

/// For a run whose steps were not watched: with its log and all its writes.
pub(crate) fn show_in_full(report: &Report, project: &Project) -> Result<(), UsageError> {
    let log: String = report.history.log.iter().map(|line| format!("  {}\n", log_line(line))).collect();
    let is_shown_as_result = report.result.as_ref().is_some_and(|result| result.value.as_str() == "null");
    terminal::print(&if log.is_empty() || is_shown_as_result { "\n".into() } else { format!("\nLog:\n{log}\n") })?;
    show_parts(report, !report.history.writes.is_empty(), true)?;
    say_what_next(report, false, project);
    say_last_line(report);
    Ok(())
}

/// Only its result or its failure.
pub(crate) fn show_end(report: &Report) -> Result<(), UsageError> {
    show_parts(report, false, true)
}

fn show_parts(report: &Report, with_writes: bool, with_result: bool) -> Result<(), UsageError> {
    let (width, history) = (terminal::width(&io::stdout()), &report.history);
    let writes = with_writes.then(|| writes_view(&history.writes, report.dry_run, width));
    let result = report.result.as_ref().filter(|_| with_result).map(|result| match result.value.as_str() {
        "null" => no_result_view(history),
        _ => result_view(result, width),
    });
    let sections: Vec<String> = writes.into_iter().chain(result).collect();
    terminal::print(&sections.join("\n"))?;
    terminal::say(if sections.is_empty() { "" } else { "\n" });
    say_script_notices(report);
    report.error.iter().for_each(|error| terminal::say(&failure_view(error, &report.source, terminal::COLOUR)));
    Ok(())
}

pub(crate) fn say_script_notices(report: &Report) {
    for notice in &report.history.notices {
        terminal::say(&notice.to_diagnostic().render(&report.source, terminal::COLOUR));
    }
}

fn say_what_next(report: &Report, was_prompted: bool, project: &Project) {
    let Some(run) = report.run() else { return };
    let command = |name| project.command(name, run);
    terminal::say(&match (&report.request, report.state) {
        (Some(asked), _) if asked.is_due() => {
            format!(
                "{}\nIts time is up. `{}` lets the run go on.\n\n",
                prompt::describe(&asked.request),
                command("resume")
            )
        }
        (Some(PendingRequest { id, request, .. }), _) => {
            let (described, answer) = (
                if was_prompted { String::new() } else { prompt::describe(request) + &prompt::plan::view(report) },
                command("answer"),
            );
            let sample = request.sample_answer();
            format!(
                "{described}\nAnswer it at a terminal with `{answer}`, or with\n  {answer} --request {id} --answer '{sample}'\n\n"
            )
        }
        (_, Some(State::Interrupted)) => {
            let settle = format!("{} --doubt {}", command("settle"), report.doubt.unwrap_or(1));
            format!("When you have looked, let the run go on with one of\n  {settle} --made\n  {settle} --not-made\n\n")
        }
        (_, Some(State::Queued)) => {
            format!("It goes on when a server or `lsc expire` takes it up, or with `{}`.\n\n", command("resume"))
        }
        (_, Some(State::Stopped)) => format!("Go on with `{}`.\n\n", command("resume")),
        _ => return,
    });
}

fn say_last_line(report: &Report) {
    if report.dropped_log_lines > 0 {
        let dropped = counted(report.dropped_log_lines as usize, "line");
        terminal::say(&format!("The log was full, and dropped {dropped}.\n"));
    }
    let Some((id, state)) = report.run().zip(report.state) else { return };
    let state = match state {
        State::Done => "finished",
        State::Waiting => "is waiting",
        State::Queued => "is queued",
        State::Running => "is running",
        State::Stopped => "was stopped",
        State::Interrupted => "was interrupted",
        State::Cancelled => "was cancelled",
        State::Failed => "failed",
    };
    let noun = if report.dry_run { "Dry run" } else { "Run" };
    terminal::say(&format!("{DIM}{noun} {id} {state}: {}.{DIM:#}\n", usage(report)));
}

fn usage(report: &Report) -> String {
    let Usage { ai_calls, connector_calls, cost, operations } = report.usage;
    let sent = report.history.writes.iter().filter(|write| write.sent).count();
    let parts = [
        (connector_calls > 0).then(|| counted(connector_calls as usize, "connector call")),
        (sent > 0).then(|| format!("{} sent", counted(sent, "write"))),
        (ai_calls > 0).then(|| format!("{} (${cost})", counted(ai_calls as usize, "AI call"))),
        Some(counted(operations as usize, "operation")),
    ];
    listed(parts.into_iter().flatten())
}
