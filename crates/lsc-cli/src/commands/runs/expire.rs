//! `lsc expire`.

use std::path::Path;

use jiff::Timestamp;
use logicscript::engine::{EngineError, Filter, RunId, Session, State};
use lsc_vm::Answer;
use serde::Serialize;

use crate::destination::Destination;
use crate::error::UsageError;
use crate::project::Project;
use crate::{Exit, listing, session, terminal};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example, for cron:\n  lsc expire --config /srv/close/lsc.toml")]
pub(crate) struct Arguments {
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Expired {
    run: RunId,
    /// `None` for a run that was waiting for its connectors.
    request: Option<u32>,
    /// What became of the run.
    state: Option<State>,
    error: Option<String>,
    #[serde(skip)]
    prompt: String,
}

pub(crate) fn run(Arguments { json }: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let engine = Project::open(config)?.engine;
    let due =
        engine.list(&Filter { state: Some(State::Waiting), due_by: Some(Timestamp::now()), ..Filter::default() })?;
    let mut blocked = engine.list(&Filter { state: Some(State::Queued), ..Filter::default() })?;
    blocked.retain(|run| run.problem.is_some());
    let mut expired = Vec::new();
    session::drive(true, |caller| {
        for listed in due.into_iter().rev().chain(blocked.into_iter().rev()) {
            let (run, request) = (listed.record.id, listed.request.as_ref().map(|request| request.id));
            let moved = match request {
                Some(_) => engine.answer(&run, request, Answer::Timeout, caller),
                None => engine.resume(&run, caller),
            };
            let (state, error) = match moved {
                Ok(Session { obstacle: Some(error), .. }) => (None, Some(error.to_string())),
                Ok(Session { report, .. }) => {
                    let destination = Destination::default().of_run(&engine, &report).map_err(UsageError::from);
                    if let Err(error) = destination.and_then(|destination| destination.deliver(&report, true)) {
                        terminal::say(&error.render());
                    }
                    (report.state, report.error.map(|error| error.message))
                }
                // Someone else has just dealt with it.
                Err(EngineError::Busy(_) | EngineError::NotWaiting { .. } | EngineError::OtherRequest { .. }) => {
                    continue;
                }
                Err(error) => (None, Some(error.to_string())),
            };
            let prompt = listed.request.map(|request| request.prompt).unwrap_or_default();
            expired.push(Expired { run, request, state, error, prompt });
            if caller.stop.is_cancelled() {
                break;
            }
        }
    });
    if json {
        terminal::print_json(&expired)?;
    } else {
        let row = |expired: &Expired| {
            let state = expired.state.map_or("could not go on".into(), |state| state.to_string());
            [expired.run.to_string(), expired.prompt.clone(), state, expired.error.clone().unwrap_or_default()]
        };
        listing::print(["Run", "Request", "Now", "Why"], expired.iter().map(row), "No request is due.")?;
    }
    Ok(if expired.iter().all(|expired| expired.state.is_some()) { Exit::Success } else { Exit::Failure })
}
