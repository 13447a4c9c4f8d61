//! `lsc inbox`.

use std::path::Path;

use jiff::Timestamp;
use logicscript::engine::{Filter, RunSummary, State};

use crate::error::UsageError;
use crate::project::Project;
use crate::{Exit, listing, terminal};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc inbox --by controller")]
pub(crate) struct Arguments {
    /// Only the requests put to this role, or to "runner" or "admin"
    #[arg(long, value_name = "ROLE")]
    by: Option<String>,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(Arguments { by, json }: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let engine = Project::open(config)?.engine;
    let in_state = |state, asked_of| engine.list(&Filter { state: Some(state), asked_of, ..Filter::default() });
    let mut waiting = in_state(State::Waiting, by)?;
    waiting.sort_by_key(|run| run.request.as_ref().map(|request| request.expires_at));
    if json {
        terminal::print_json(&waiting)?;
        return Ok(Exit::Success);
    }
    let rows: Vec<_> = waiting.iter().filter_map(row).collect();
    listing::print(
        ["Run", "Request", "Script", "For", "Time left", "Question"],
        rows.into_iter(),
        "No request is waiting.",
    )?;
    if !waiting.is_empty() {
        terminal::say("\n`lsc answer RUN` asks one of them.\n");
    }
    if waiting.iter().any(|run| run.due_request().is_some()) {
        terminal::say("`lsc expire` lets the runs go on whose time is up.\n");
    }
    for (state, what) in
        [(State::Interrupted, "has a write to settle"), (State::Stopped, "was stopped, and can be resumed")]
    {
        for RunSummary { record, .. } in in_state(state, None)? {
            terminal::say(&format!("The run {} {what}: see `lsc show {}`.\n", record.id, record.id));
        }
    }
    Ok(Exit::Success)
}

fn row(run: &RunSummary) -> Option<[String; 6]> {
    let request = run.request.as_ref()?;
    let left = Timestamp::now().duration_until(request.expires_at);
    Some([
        run.record.id.to_string(),
        request.id.to_string(),
        super::title(&run.record),
        if request.by == "runner" { run.record.runner.clone() } else { request.by.clone() },
        if left.is_positive() { lsc_report::facts::length(left) } else { "overdue".into() },
        lsc_stdlib::wording::one_line(&request.prompt),
    ])
}
