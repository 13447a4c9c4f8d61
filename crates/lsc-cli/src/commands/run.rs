//! `lsc run`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use logicscript::engine::{EngineError, Launch, Prepared, Repeats};
use lsc_vm::{Canceller, Given, Number};

use crate::error::UsageError;
use crate::project::{self, Project};
use crate::session::{self, Output};
use crate::{Exit, prompt, signals, terminal};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc run accruals --dry-run --input period_end=2027-03-31")]
pub(crate) struct Arguments {
    /// A script's path, or the name of an app in lsc.toml
    script: PathBuf,
    /// Read and ask as usual, but only list the writes
    #[arg(long)]
    dry_run: bool,
    /// Answer every connector, model and person from this file
    #[arg(long, value_name = "FILE")]
    fixtures: Option<PathBuf>,
    /// One input of run, which for a File is its path; nothing after = leaves it blank
    #[arg(long = "input", value_name = "KEY=TEXT", value_parser = given)]
    inputs: Vec<(String, Given)>,
    /// A JSON object of inputs
    #[arg(long = "inputs", value_name = "FILE")]
    inputs_file: Option<PathBuf>,
    /// One field of the script's Params
    #[arg(long = "param", value_name = "KEY=TEXT", value_parser = given)]
    params: Vec<(String, Given)>,
    /// One of: operations, compute_seconds, memory_mb, ai_calls, connector_calls, fetched_mb, cells, max_cost,
    /// max_seconds, max_updates, or scale, which multiplies every limit of size
    #[arg(long = "limit", value_name = "NAME=NUMBER", value_parser = limit)]
    limits: Vec<(String, Number)>,
    /// Open the app's write gate
    #[arg(long)]
    allow_updates: bool,
    /// Start a run that can write without being asked to confirm it
    #[arg(long, short)]
    yes: bool,
    /// What to do with a write that another run has already sent [default: wait, and ask]
    #[arg(long, value_parser = PossibleValuesParser::new(["skip", "send"]).map(repeats))]
    repeats: Option<Repeats>,
    #[command(flatten)]
    output: Output,
}

fn repeats(name: String) -> Repeats {
    if name == "skip" { Repeats::Skip } else { Repeats::Send }
}

pub(super) fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.trim().into(), value.into()))
        .ok_or("it needs a name, then =, then the value")
}

pub(super) fn limit(text: &str) -> Result<(String, Number), String> {
    let (name, value) = pair(text)?;
    let value = Number::parse_literal(value.trim()).map_err(|_| format!("{value} is not a number"))?;
    lsc_vm::Limits::default().set(&name, value).map_err(|error| error.to_string())?;
    Ok((name, value))
}

pub(crate) fn given(text: &str) -> Result<(String, Given), &'static str> {
    pair(text).map(|(name, typed)| (name, Given::Typed(typed)))
}

pub(crate) fn run(arguments: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let Arguments {
        script,
        dry_run,
        fixtures,
        inputs,
        inputs_file,
        params,
        limits,
        allow_updates,
        yes,
        repeats,
        output,
    } = arguments;
    output.check_paths()?;
    let mut project = Project::for_script(config, Some(&script), fixtures.as_deref())?.showing_loops(output.json);
    let destination = output.destination.to_remember();
    let (launch, user) = (
        Launch {
            dry_run,
            allow_updates,
            inputs_file,
            inputs,
            params,
            limits,
            repeats,
            destination,
            reads_paths: true,
            ..Launch::default()
        },
        project::user(),
    );
    let prepared = match project.engine.prepare(std::mem::take(&mut project.files), &script, &launch, &user) {
        Err(EngineError::Refused(refused)) => {
            return session::refusal(&refused, output.json, "The script was not run.");
        }
        prepared => prepared?,
    };
    output.destination.check(prepared.script())?;
    if !output.json {
        let script = prepared.script();
        script.warnings().iter().for_each(|warning| terminal::say(&warning.render(script.source(), terminal::COLOUR)));
    }
    session::say_notices(prepared.notices());
    // With no step there is nothing to stop between, and nothing is lost by ending at once.
    let has_steps = !prepared.script().program().steps.is_empty();
    let is_confirmed = yes || ask_to_start(&prepared, &output)?;
    let confirmed = prepared.confirm(is_confirmed).map_err(|_| UsageError::new("the run was not started"))?;
    let start = |stop| session::drive_until(stop, &user, output.json, |caller| project.engine.start(confirmed, caller));
    let started = if has_steps { signals::stopping_between_steps(start) } else { start(Canceller::default()) };
    output.see_through(&project, started?)
}

fn ask_to_start(prepared: &Prepared, output: &Output) -> Result<bool, UsageError> {
    let Some(warning) = prepared.warning() else { return Ok(false) };
    if !output.is_interactive() {
        return Err(UsageError::new("a run that can write must be confirmed")
            .with_help(format!("{warning} Pass --yes, or try it with --dry-run.")));
    }
    terminal::say(&format!("{warning}\n"));
    Ok(prompt::confirm("Start it?") == Some(true))
}
