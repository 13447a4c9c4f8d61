//! The web server, and its users.

mod memory;
mod users;

use std::path::{Path, PathBuf};

use lsc_serve::Options;

use crate::Exit;
use crate::error::UsageError;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Serve the Inbox, apps and runs to a team, as web pages and a JSON API
    #[command(after_help = "Example:\n  lsc users add controller --admin\n  lsc serve --listen 127.0.0.1:8080")]
    Serve {
        /// Where to listen
        #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
        listen: String,
        /// Answer every connector, model and person from this file
        #[arg(long, value_name = "FILE")]
        fixtures: Option<PathBuf>,
    },
    /// Manage the web server's users, their roles and their API tokens
    #[command(subcommand, after_help = "Example:\n  lsc users add payables --role ap_manager --email ap@example.com")]
    Users(users::Command),
}

pub(crate) fn run(command: Command, config: Option<&Path>) -> Result<Exit, UsageError> {
    let config = super::load_project(config, None)?.config;
    match command {
        Command::Serve { listen, fixtures } => {
            memory::keep_small();
            lsc_serve::serve(Options { listen, config, fixtures }).map_err(UsageError::explained)?;
        }
        Command::Users(command) => users::run(command, &config)?,
    }
    Ok(Exit::Success)
}
