//! `lsc settle`.

use std::path::Path;

use logicscript::engine::{RunId, Settlement, State};
use lsc_vm::JsonText;

use crate::Exit;
use crate::error::UsageError;
use crate::project::Project;
use crate::session::{self, Output};

#[derive(Debug, clap::Args)]
#[command(
    group = clap::ArgGroup::new("found").required(true),
    after_help = "Example:\n  lsc settle 6ancdf2vwb --made --result '{\"JournalEntry\": {\"Id\": \"318\"}}' --note 'Entry 318 is there'"
)]
pub(crate) struct Arguments {
    /// The run that stopped with WriteInterrupted
    run: RunId,
    /// You found the change in the connected system. It is not sent again
    #[arg(long, group = "found")]
    made: bool,
    /// You looked, and the change is not there. It is sent now
    #[arg(long, group = "found")]
    not_made: bool,
    /// The number that lsc gave with the write to look for. It is needed once a write of the run has been settled
    #[arg(long, value_name = "NUMBER")]
    doubt: Option<u32>,
    /// What the connector would have answered, for a script that uses it
    #[arg(long, value_name = "JSON", conflicts_with = "not_made", value_parser = result)]
    result: Option<JsonText>,
    /// For the audit: what you saw
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    output: Output,
}

fn result(json: &str) -> Result<JsonText, String> {
    JsonText::parse(json.trim()).map_err(|error| format!("it is not JSON: {error}"))
}

pub(crate) fn run(arguments: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let Arguments { run, made, doubt, result, note, output, .. } = arguments;
    output.check_paths()?;
    let project = Project::of_run(config, &run)?.showing_loops(output.json);
    let settlement = if made { Settlement::Made(result) } else { Settlement::NotMade };
    let session = session::drive(output.json, |caller| project.engine.settle(&run, doubt, settlement, note, caller))?;
    if session.report.state == Some(State::Cancelled) {
        session::say_notices(&session.report.notices);
    }
    output.see_through(&project, session)
}
