//! The `lsc` command.

mod checking;
mod commands;
mod destination;
mod diff;
mod error;
mod help;
mod listing;
mod progress;
mod project;
mod prompt;
mod recording;
mod save;
mod session;
mod signals;
mod summary;
mod terminal;
mod time;
mod verdicts;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Check and run LogicScript.
#[derive(Debug, Parser)]
#[command(name = "lsc", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The project's config [default: the nearest lsc.toml at or above this folder]
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    config: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Start a project, with a sample app and its tests
    Init(commands::init::Arguments),
    /// Find the errors in scripts, without running them
    Check(commands::check::Arguments),
    /// Explain an error or a warning, with an example
    Explain(commands::explain::Arguments),
    /// Draw what a script reads, asks, checks and changes
    Flow(commands::flow::Arguments),
    /// Move a Python script to LogicScript
    Port(commands::port::Arguments),
    /// Run the test cases of scripts, offline
    Test(commands::test::Arguments),
    /// Run a script, or rehearse it with --dry-run
    Run(commands::run::Arguments),
    /// Answer a run that is waiting for a person, and let it go on
    Answer(commands::runs::answer::Arguments),
    /// Go on with a run that was stopped or cut off, or that failed at a limit, a read or an AI call
    Resume(commands::runs::resume::Arguments),
    /// Record whether a write that was cut off was made, and let the run go on
    Settle(commands::runs::settle::Arguments),
    /// End a run for good
    Cancel(commands::runs::cancel::Arguments),
    /// List the requests that wait for a person
    Inbox(commands::runs::inbox::Arguments),
    /// Time out every request that is due, and let those runs go on
    Expire(commands::runs::expire::Arguments),
    /// List the stored runs
    Runs(commands::runs::list::Arguments),
    /// Show a run step by step, with times, costs and answers
    Show(commands::runs::show::Arguments),
    /// Save the result of a finished run as a file
    Export(commands::runs::export::Arguments),
    /// Run a script again from the record of a run, sending nothing
    Replay(commands::runs::replay::Arguments),
    /// Delete old runs that are over
    Prune(commands::runs::prune::Arguments),
    /// Move the runs on this machine into the PostgreSQL store that lsc.toml names
    MoveStore(commands::runs::move_store::Arguments),
    /// Review an app's script, and freeze it as the version that runs
    Approve(commands::apps::approve::Arguments),
    /// List, read or restore an app's approved versions
    Versions(commands::apps::versions::Arguments),
    /// List or store the values of an app's parameters
    Params(commands::apps::params::Arguments),
    /// Check, search, export or seal the record of every write, answer and approval
    Audit(commands::runs::audit::Arguments),
    /// Pack all that is stored of one run into a zip file, for an auditor
    Evidence(commands::runs::evidence::Arguments),
    #[command(flatten)]
    Team(commands::team::Command),
    #[command(flatten)]
    Live(commands::live::Command),
    /// Serve an editor with errors, completion and more
    Lsp(commands::lsp::Arguments),
    /// Print a script that completes lsc's commands in a shell
    Completions(commands::completions::Arguments),
}

const EXIT_CODES: &str = "\
Exit codes:
  0    no errors; the run finished
  1    the script has errors; the run failed
  2    bad usage, config, fixtures, inputs or answer
  3    the run is waiting for a person
  130  the run was stopped, and can be resumed";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    Failure = 1,
    Usage = 2,
    Waiting = 3,
    Stopped = 130,
}

fn main() -> ExitCode {
    let mut command = help::with_groups(Cli::command());
    let cli =
        Cli::from_arg_matches(&command.get_matches_mut()).unwrap_or_else(|error| error.format(&mut command).exit());
    let config = cli.config.as_deref();
    let exit = match cli.command {
        Command::Init(arguments) => commands::init::run(&arguments),
        Command::Check(arguments) => commands::check::run(&arguments, config),
        Command::Explain(arguments) => commands::explain::run(&arguments),
        Command::Flow(arguments) => commands::flow::run(&arguments, config),
        Command::Port(arguments) => commands::port::run(&arguments, config),
        Command::Test(arguments) => commands::test::run(&arguments, config),
        Command::Run(arguments) => commands::run::run(arguments, config),
        Command::Answer(arguments) => commands::runs::answer::run(arguments, config),
        Command::Resume(arguments) => commands::runs::resume::run(arguments, config),
        Command::Settle(arguments) => commands::runs::settle::run(arguments, config),
        Command::Cancel(arguments) => commands::runs::cancel::run(arguments, config),
        Command::Inbox(arguments) => commands::runs::inbox::run(arguments, config),
        Command::Expire(arguments) => commands::runs::expire::run(arguments, config),
        Command::Runs(arguments) => commands::runs::list::run(arguments, config),
        Command::Export(arguments) => commands::runs::export::run(arguments, config),
        Command::Show(arguments) => commands::runs::show::run(arguments, config),
        Command::Replay(arguments) => commands::runs::replay::run(arguments, config),
        Command::Prune(arguments) => commands::runs::prune::run(arguments, config),
        Command::MoveStore(arguments) => commands::runs::move_store::run(arguments, config),
        Command::Approve(arguments) => commands::apps::approve::run(arguments, config),
        Command::Versions(arguments) => commands::apps::versions::run(arguments, config),
        Command::Params(arguments) => commands::apps::params::run(arguments, config),
        Command::Audit(arguments) => commands::runs::audit::run(arguments, config),
        Command::Evidence(arguments) => commands::runs::evidence::run(arguments, config),
        Command::Team(command) => commands::team::run(command, config),
        Command::Live(command) => commands::live::run(command, config),
        Command::Lsp(arguments) => commands::lsp::run(arguments, config),
        Command::Completions(arguments) => commands::completions::run(&arguments),
    };
    let exit = exit.unwrap_or_else(|error| {
        terminal::say(&error.render());
        Exit::Usage
    });
    ExitCode::from(exit as u8)
}
