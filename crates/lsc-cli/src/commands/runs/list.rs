//! `lsc runs`.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use logicscript::engine::{Filter, RunSummary, State};
use lsc_stdlib::wording::shortened;
use lsc_vm::{BoundInputs, Data};
use serde::Serialize;
use strum::VariantNames;

use crate::error::UsageError;
use crate::project::Project;
use crate::time::Zone;
use crate::{Exit, listing, terminal};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc runs --app accruals --state failed")]
pub(crate) struct Arguments {
    /// Only the runs of this app
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// Only the runs in this state
    #[arg(long, value_parser = PossibleValuesParser::new(State::VARIANTS).try_map(|name| name.parse::<State>()))]
    state: Option<State>,
    /// How many, from the newest back
    #[arg(long, short = 'n', value_name = "NUMBER", default_value_t = 50)]
    last: u32,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Serialize)]
pub(super) struct Listed<'a> {
    #[serde(flatten)]
    pub(super) run: &'a RunSummary,
    #[serde(flatten)]
    pub(super) bound: BoundInputs,
}

pub(crate) fn run(Arguments { app, state, last, json }: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let project = Project::open(config)?;
    let none = if app.is_some() || state.is_some() { "There is no such run." } else { "There is no run yet." };
    let mut runs =
        project.engine.list(&Filter { app, state, most: Some(last.saturating_add(1)), ..Filter::default() })?;
    let has_more = runs.len() > last as usize;
    runs.truncate(last as usize);
    // A run whose inputs are damaged, or that has been pruned meanwhile, is listed without them.
    let with_inputs = |run| Listed { bound: project.engine.inputs(run).unwrap_or_default(), run };
    let runs: Vec<Listed<'_>> = runs.iter().map(with_inputs).collect();
    if json {
        terminal::print_json(&runs)?;
    } else {
        print(&runs, &Zone::of(&project.files.config), none)?;
    }
    if has_more {
        terminal::say("There are older runs. --last NUMBER lists more.\n");
    }
    Ok(Exit::Success)
}

pub(super) fn print(runs: &[Listed<'_>], zone: &Zone, none: &str) -> Result<(), UsageError> {
    let row = |Listed { run, bound }: &Listed<'_>| {
        [
            run.record.id.to_string(),
            zone.minute(run.record.started_at),
            super::title(&run.record),
            if run.due_request().is_some() { "waiting, overdue".into() } else { run.state.to_string() },
            super::starter(&run.record),
            if run.writes_sent == 0 { String::new() } else { run.writes_sent.to_string() },
            lsc_report::facts::dollars(run.usage.cost),
            in_brief(&bound.inputs),
            in_brief(&bound.params),
        ]
    };
    let headings = ["Run", "Started", "Script", "State", "By", "Writes", "AI cost", "Inputs", "Parameters"];
    listing::print(headings, runs.iter().map(row), none)
}

/// `period=2027-03-31 limit=250`.
fn in_brief(values: &Data) -> String {
    const LONGEST_VALUE: usize = 30;
    const LONGEST: usize = 80;
    let pair = |(name, value): (&str, &Data)| format!("{name}={}", shortened(&value.to_plain(), LONGEST_VALUE));
    shortened(&values.fields().map(pair).collect::<Vec<_>>().join(" "), LONGEST)
}
