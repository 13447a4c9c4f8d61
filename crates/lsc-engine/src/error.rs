//! Why a run could not be started or moved on. A run that fails is not one of these: it has a report.

use std::path::PathBuf;

use lsc_project::FileError;
use lsc_store::{RunId, State, StoreError};
use lsc_vm::wording::{counted, listed};
use lsc_vm::{Diagnostic, InputError, JsonText, LimitError, Number, SnapshotError, Source, UnfitAnswer};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum EngineError {
    #[error(transparent)]
    File(#[from] FileError),
    /// The script did not pass the checker or the gates.
    #[error(transparent)]
    Refused(#[from] Refused),
    #[error("a run that can write must be confirmed, and this one can call {}", .0.join(", "))]
    Unconfirmed(Vec<String>),
    #[error("there is no script or app {name}{}", the_apps(apps))]
    NoScript { name: String, apps: Vec<String> },
    #[error("there is no app {name}{}", the_apps(apps))]
    #[diagnostic(help("An app is a table in lsc.toml: [apps.NAME], with script = \"PATH\"."))]
    NoApp { name: String, apps: Vec<String> },
    #[error("{} is the script of several apps: {}", script.display(), listed(apps))]
    #[diagnostic(help("Give one of them by its name."))]
    SeveralApps { script: PathBuf, apps: Vec<String> },
    #[error("{error}")]
    Input {
        error: InputError,
        #[help]
        help: Option<String>,
    },
    #[error("the app {app} runs once_per {input}, but its script takes no such input")]
    NoSuchInput { app: String, input: String },
    #[error("the input {input} {problem}")]
    Upload { input: String, problem: String },
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[cfg(feature = "live")]
    #[error(transparent)]
    #[diagnostic(transparent)]
    Setup(#[from] lsc_connectors::SetupError),
    #[error("this script calls a connector or the AI, and this build of lsc answers those calls only from fixtures")]
    #[diagnostic(help("Run it on fixtures, or build with the feature `live`."))]
    NeedsFixtures,
    #[error("the script uses the connector {0}, and lsc.toml does not set it up")]
    #[diagnostic(help("Add [connectors.{0}] to lsc.toml, or run it on fixtures."))]
    NoConnector(String),

    #[error("only an approved version of an app runs for real here, and {script} is the script of no app")]
    #[diagnostic(help("Try it in a dry run, or add it to lsc.toml as an app and approve that."))]
    NotAnApp { script: String },
    #[error("the app {app} has no approved version")]
    #[diagnostic(help("Try the draft in a dry run, and approve it with `lsc approve {app}`."))]
    NotApproved { app: String },
    #[error("version {version} of {app} was not approved to change data with {}", listed(tools))]
    #[diagnostic(help("With allow_updates = true for the app, approve it again: `lsc approve {app}`."))]
    NotApprovedToWrite { app: String, version: u32, tools: Vec<String> },
    #[error("the app {app} has no version {number}")]
    NoVersion { app: String, number: u32 },
    #[error("another version of {app} was approved during this review")]
    #[diagnostic(help("Review it again."))]
    ApprovedMeanwhile { app: String },
    #[error("someone else has changed {} meanwhile, so nothing was saved", listed(.0))]
    ParamsChanged(Vec<String>),

    #[error("{}", if *has_target { format!("there is no store {store} to move") } else { "lsc.toml names no store to move to".into() })]
    #[diagnostic(help("Where the runs are kept, set store = \"postgres://…\" in lsc.toml, and then move them."))]
    NothingToMove { store: String, has_target: bool },
    #[error("the run store {store} {error}")]
    Store { store: String, error: StoreError },
    #[error("the run {run} was stopped, because the run store {store} {error}")]
    #[diagnostic(help(
        "It had sent {}, and sends none twice. When the store works again, `lsc resume {run}` goes on.",
        counted(*sent as usize, "write")
    ))]
    Unrecorded {
        run: RunId,
        store: Box<str>,
        error: StoreError,
        sent: u32,
        /// A write that was made, and whose reply the store may lack: the number and the reply that settle it.
        made: Option<(u32, JsonText)>,
    },
    #[error("the run {run} is in {store}, which has not been moved to the store that lsc.toml names")]
    #[diagnostic(help(
        "Until then its writes could be sent again unasked. Move it with `lsc move-store`, or take that file away if its runs do not matter."
    ))]
    NotMoved { run: RunId, store: String },
    #[error("there is no run {run} in {store}")]
    #[diagnostic(help("`lsc runs` lists them. Use the config and the store that the run was started with."))]
    NoRun { run: RunId, store: String },
    #[error("another process is working on the run {0}")]
    #[diagnostic(help("Nothing was changed by this one. `lsc show {0}` says how far the run has come."))]
    Busy(RunId),
    #[error("the run {run} is not waiting for an answer: it {}", in_words(*state))]
    NotWaiting { run: RunId, state: State },
    #[error("the run {run} is waiting on request {waiting}, not on request {named}")]
    #[diagnostic(help("This answer was not used. `lsc show {run}` shows what the run asks now."))]
    OtherRequest { run: RunId, named: u32, waiting: u32 },
    #[error("a request of the run {run} has been answered before, so the one that is meant must be named")]
    #[diagnostic(help("This answer was not used. The run now waits on request {waiting}."))]
    UnnamedRequest { run: RunId, waiting: u32 },
    #[error("{} does not fit: {error}", fixture.map_or("the answer".into(), |entry| format!("\"person\" entry {entry} of the fixtures")))]
    #[diagnostic(help("The run {run} is still waiting."))]
    Unfit { run: RunId, fixture: Option<usize>, error: UnfitAnswer },
    #[error("this request of the run {run} must be answered by someone other than its runner")]
    OwnRun { run: RunId },
    #[error("the write of the run {0} that was looked for has been settled, and another is now in doubt")]
    #[diagnostic(help("Nothing was changed. `lsc show {0}` says what to look for now."))]
    OtherDoubt(RunId),
    #[error("a write of the run {0} has been settled before, so the one that is meant must be named")]
    #[diagnostic(help("Nothing was changed. `lsc show {0}` says what to look for now, and gives its number."))]
    UnnamedDoubt(RunId),
    #[error("the run is a live one, and this server runs only on fixtures")]
    OnlyFixtures,
    #[error("the run {run} has no write to settle: it {}", in_words(*state))]
    NothingToSettle { run: RunId, state: State },
    #[error("the script may go on with the result of the write at line {line}")]
    #[diagnostic(help("Give what the connector would have answered as JSON, or null for None."))]
    NeedsResult { line: u32 },
    #[error("the script cannot use that reply, and would fail at line {line}: {cause}")]
    #[diagnostic(help(
        "Nothing was changed. Correct the reply. If it is right as it is, cancel the run and then settle the write."
    ))]
    UnusableResult { line: u32, cause: String },
    #[error("the write cannot be sent now: {reason}")]
    GateClosed {
        reason: String,
        #[help]
        help: String,
    },
    #[error("the run {run} cannot be cancelled: it {}", in_words(*state))]
    Over { run: RunId, state: State },
    #[error("the run {run} cannot go on: {error}")]
    Snapshot { run: RunId, error: SnapshotError },
    #[error("the run {run} cannot go on: at line {line} it does not do what its journal says that it did")]
    #[diagnostic(help("Nothing was sent. Resume it with the version of lsc that started it, or cancel it."))]
    Diverged { run: RunId, line: u32 },
    #[error("the run {run} cannot go on: the connector {connector} leads to another account than when the run started")]
    #[diagnostic(help("Put its settings back, or cancel the run."))]
    Redirected { run: RunId, connector: String },
    #[error("the run {run} cannot be resumed: {reason}")]
    Replaced { run: RunId, reason: String },
    #[error("the limit {name} of a run can only be raised, and it is {now}")]
    LowerLimit { name: String, now: Number },
    #[error("the run {0} cannot be replayed: it had no step, and its inputs were too large to keep")]
    InputsNotKept(RunId),
}

/// A script that may not run.
#[derive(Debug, derive_more::Display)]
#[display("the script cannot run{}", self.first_error().unwrap_or_default())]
pub struct Refused {
    pub source: Source,
    pub diagnostics: Vec<Diagnostic>,
    pub(crate) dry_run: bool,
}

impl std::error::Error for Refused {}

impl Refused {
    fn first_error(&self) -> Option<String> {
        let error = self.diagnostics.iter().find(|diagnostic| diagnostic.is_error())?;
        Some(format!(": at line {}, {}", self.source.line_of(error.span), error.message))
    }
}

fn the_apps(apps: &[String]) -> String {
    if apps.is_empty() { String::new() } else { format!("; the apps are {}", listed(apps)) }
}

fn in_words(state: State) -> &'static str {
    match state {
        State::Queued => "is queued",
        State::Running => "is running",
        State::Waiting => "is waiting for a person",
        State::Stopped => "was stopped, and `lsc resume` goes on with it",
        State::Interrupted => "has a write whose outcome is unknown, for `lsc settle`",
        State::Done => "is done",
        State::Failed => "has failed",
        State::Cancelled => "was cancelled",
    }
}
