//! `lsc resume`.

use std::path::Path;

use logicscript::engine::RunId;
use lsc_vm::Number;

use crate::Exit;
use crate::error::UsageError;
use crate::project::Project;
use crate::session::{self, Output};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc resume 6ancdf2vwb --limit max_updates=200")]
pub(crate) struct Arguments {
    /// The run's id, as `lsc runs` lists it
    run: RunId,
    /// Raise a limit of the run, such as max_updates=200
    #[arg(long = "limit", value_name = "NAME=NUMBER", value_parser = crate::commands::run::limit)]
    limits: Vec<(String, Number)>,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn run(Arguments { run, limits, output }: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    output.check_paths()?;
    let project = Project::of_run(config, &run)?.showing_loops(output.json);
    let session = session::drive(output.json, |caller| project.engine.retry(&run, &limits, caller))?;
    match session.run {
        Some(_) => output.see_through(&project, session),
        None => output.report(&project, session, false),
    }
}
