//! Why a run could not be started or answered. A run that fails is not one of these: it has a report.

use std::path::PathBuf;

use lsc_host::FileError;
use lsc_vm::wording::{counted, listed};
use lsc_vm::{InputError, LimitError, SnapshotError, UnfitAnswer};

use crate::report::Status;
use crate::store::{RunId, StoreError};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum RunsError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("there is no script or app {name}{}", if apps.is_empty() { String::new() } else { format!("; the apps are {}", listed(apps)) })]
    NoScript { name: String, apps: Vec<String> },
    #[error("{} is the script of several apps: {}", script.display(), listed(apps))]
    #[diagnostic(help("Run one of them by its name."))]
    SeveralApps { script: PathBuf, apps: Vec<String> },
    #[error("{error}")]
    Input {
        error: InputError,
        #[help]
        help: Option<String>,
    },
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error("this script calls a connector or the AI, and lsc answers those calls only from fixtures")]
    #[diagnostic(help("Pass --fixtures FILE. docs/fixtures.md describes the file."))]
    NeedsFixtures,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the run {run} was stopped, because its next step could not be recorded: {error}")]
    #[diagnostic(help("It had sent {}. Those changes stay made.", counted(*sent, "write")))]
    Unrecorded { run: RunId, sent: usize, error: StoreError },
    #[error("there is no run {run} in {store}")]
    #[diagnostic(help(
        "Answer a run from the folder in which it was started, or with the same --config or LSC_STATE."
    ))]
    NoRun { run: RunId, store: String },
    #[error("the run {run} is not waiting for an answer: it is {}", status.map_or("running, or was cut off", Status::in_words))]
    NotWaiting { run: RunId, status: Option<Status> },
    #[error("the run {run} cannot go on: {error}")]
    Snapshot { run: RunId, error: SnapshotError },
    #[error("{} does not fit: {error}", fixture.map_or("the answer".into(), |entry| format!("\"person\" entry {entry} of the fixtures")))]
    #[diagnostic(help("The run {run} is still waiting."))]
    Unfit { run: RunId, fixture: Option<usize>, error: UnfitAnswer },
}
