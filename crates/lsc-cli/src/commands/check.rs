//! `lsc check`.

use std::path::{Path, PathBuf};

use crate::checking::{self, Checker, Fixing, Format, Tally};
use crate::error::UsageError;
use crate::{Exit, terminal};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc check\n  lsc check apps/ --deny-warnings --format github")]
pub(crate) struct Arguments {
    /// Scripts, or folders of them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to print the errors and warnings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Take the connectors and their tools from a fixtures file
    #[arg(long, value_name = "FILE")]
    fixtures: Option<PathBuf>,
    /// Accept scripts that write, as allow_updates does for an app
    #[arg(long)]
    allow_updates: bool,
    /// Exit with 1 when there is a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Correct the errors that can be corrected without changing what a script means
    #[arg(long)]
    fix: bool,
    /// Show what --fix would change, and change nothing
    #[arg(long, conflicts_with = "format")]
    diff: bool,
}

pub(crate) fn run(arguments: &Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let config = super::chosen_config(config, &arguments.paths);
    let files = super::load_project(config.as_deref(), arguments.fixtures.as_deref())?;
    let fixing = match (arguments.diff, arguments.fix) {
        (true, _) => Fixing::Show,
        (false, true) => Fixing::Apply,
        (false, false) => Fixing::Off,
    };
    let checker =
        Checker { config: &files.config, catalog: files.catalog(), allow_updates: arguments.allow_updates, fixing };
    let findings = checker.check(&arguments.paths)?;
    match fixing {
        Fixing::Show => checking::print_diffs(&findings)?,
        Fixing::Apply | Fixing::Off => arguments.format.print(&findings)?,
    }
    findings.troubles.iter().for_each(|trouble| terminal::say(&UsageError::new(trouble).render()));

    let tally = Tally::of(&findings);
    if !matches!(arguments.format, Format::Json | Format::Sarif) {
        terminal::say(&tally.summary(fixing, arguments.deny_warnings));
    }
    if !findings.troubles.is_empty() {
        return Ok(Exit::Usage);
    }
    Ok(if tally.fails(arguments.deny_warnings) { Exit::Failure } else { Exit::Success })
}
