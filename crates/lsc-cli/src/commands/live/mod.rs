//! The commands that reach real connectors and models outside a run.

mod call;
mod doctor;
mod generate;
mod lock;
mod login;
mod mcp;
mod tools;

use std::path::Path;

use logicscript::engine::Engine;
use lsc_connectors::LiveHost;
use lsc_connectors::SetupError;
use lsc_project::Config;
use lsc_vm::Catalog;
use lsc_vm::catalog::Unresolved;
use lsc_vm::wording::listed;

use crate::Exit;
use crate::error::UsageError;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// List the tools of connectors, with their arguments
    Tools(tools::Arguments),
    /// Try one read of a connector, and print what a script would get
    Call(call::Arguments),
    /// Save the connectors' tools in lsc.lock, so that scripts can be checked offline
    Lock(lock::Arguments),
    /// Sign in to a connector in the browser
    Login(login::Arguments),
    /// Try every connector and model, and say what to fix
    Doctor(doctor::Arguments),
    /// Have a model write or change a script, from a description
    Generate(generate::Arguments),
    /// Serve scripts and apps to an AI agent, over MCP
    Mcp(mcp::Arguments),
}

pub(crate) fn run(command: Command, config: Option<&Path>) -> Result<Exit, UsageError> {
    // Most of these ask the connectors themselves, and a damaged lock must not stop the one that mends it.
    let without_lock = || {
        let path = config.map(Path::to_owned).or_else(|| Config::nearest(Path::new(".")));
        path.map_or(Ok(Config::default()), |path| Config::load_without_lock(&path))
    };
    match command {
        Command::Tools(arguments) => tools::run(&arguments, &without_lock()?),
        Command::Call(arguments) => call::run(&arguments, &without_lock()?),
        Command::Lock(arguments) => lock::run(&arguments, &without_lock()?),
        Command::Login(arguments) => login::run(&arguments, &without_lock()?),
        Command::Doctor(arguments) => doctor::run(&arguments, &without_lock()?),
        Command::Generate(arguments) => generate::run(&arguments, config),
        Command::Mcp(arguments) => mcp::run(arguments, config),
    }
}

fn all_connectors(config: &Config) -> Result<Vec<String>, UsageError> {
    if config.connectors.is_empty() {
        let missing = if config.path.is_some() { "lsc.toml has no connectors" } else { "there is no lsc.toml here" };
        return Err(
            UsageError::new(missing).with_help("Add [connectors.NAME] to lsc.toml, with a command, url or type.")
        );
    }
    Ok(config.connectors.keys().cloned().collect())
}

/// The config's name for a connector that is given by that name, or as a script would write it.
fn find_connector(config: &Config, given: &str) -> Result<String, UsageError> {
    let all = all_connectors(config)?;
    match (Catalog { connectors: config.catalog(), open: false }).connector(given) {
        _ if config.connectors.contains_key(given) => Ok(given.into()),
        Ok(connector) => Ok(connector.name.clone()),
        Err(Unresolved::Ambiguous(names)) => Err(UsageError::new(format!("{given} could be any of {}", listed(names)))),
        Err(Unresolved::Unknown) => {
            Err(UsageError::new(format!("lsc.toml has no connector {given}"))
                .with_help(format!("It has {}.", listed(all))))
        }
    }
}

impl From<SetupError> for UsageError {
    fn from(error: SetupError) -> Self {
        Self::explained(error)
    }
}

/// With the tokens that the project's runs use.
fn host(config: &Config) -> LiveHost {
    Engine::of_project(config).live_host(config)
}
