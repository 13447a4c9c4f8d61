//! `lsc mcp`.

use std::path::{Path, PathBuf};

use lsc_mcp::{ServeError, Setup};
use lsc_report::printable_lines;

use crate::error::UsageError;
use crate::project::{self, Project};
use crate::{Exit, terminal};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc mcp --config /srv/close/lsc.toml")]
pub(crate) struct Arguments {
    /// Answer every connector, model and person from this file
    #[arg(long, value_name = "FILE")]
    fixtures: Option<PathBuf>,
}

pub(crate) fn run(Arguments { fixtures }: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let Project { files, engine, .. } = Project::for_script(config, None, fixtures.as_deref())?;
    // A client starts its servers in a folder of its own choosing.
    if files.config.path.is_none() && fixtures.is_none() {
        return Err(UsageError::new("there is no lsc.toml here, so there is nothing to serve")
            .with_help("Pass --config with the full path of the project's lsc.toml."));
    }
    if terminal::can_prompt() {
        terminal::say("This server speaks MCP, and is for a client to start. Ctrl-D ends it.\n");
    }
    let log = |line: &str| terminal::say(&format!("lsc mcp: {}\n", printable_lines(line)));
    match lsc_mcp::serve(Setup { config: files.config.path, fixtures, engine, user: project::user(), log }) {
        Ok(()) => Ok(Exit::Success),
        Err(ServeError::File(error)) => Err(error.into()),
        Err(error) => Err(UsageError::new(error.to_string())),
    }
}
