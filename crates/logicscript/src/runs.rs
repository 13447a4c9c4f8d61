//! Runs that are kept in a project's store, by the same code as those of `lsc`. It needs the feature `runs`.
//!
//! Each write is stored before it is sent, and only one process at a time can move a run on. Approved versions, stored
//! parameters and the audit all apply, and `lsc runs`, `lsc answer` and `lsc show` see the same runs. Calls are answered
//! by a fixtures file or, with the feature `live`, by the config's connectors and models. Every method blocks.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use lsc_engine::State;
use lsc_engine::{Caller, Engine, EngineError, Filter, RunId, Session, Settlement};
use lsc_project::Project;
use lsc_vm::Given;
use serde::Serialize;

use crate::project::Config;
use crate::start::named_value;
use crate::waiting::system_time;
use crate::{Answer, Canceller, CompileError, Diagnostic, History, Json, Output, Request, RunError, ValueError};

/// The runs of one project. Its clones share the store.
#[derive(Clone, Debug)]
pub struct Runs {
    engine: Engine,
    config: Option<PathBuf>,
    stop: Canceller,
}

/// What to run. Its gates and limits are those of its app in `lsc.toml`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch {
    app: PathBuf,
    fixtures: Option<PathBuf>,
    launch: lsc_engine::Launch,
    is_confirmed: bool,
}

/// A stored run. With `serde_json` it is written as `lsc run --json` prints it.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Report(Box<lsc_engine::Report>);

/// Why a run could not be started or moved on. A run that fails is not one of these: it has a [`Report`].
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[non_exhaustive]
pub enum RunsError {
    /// The script did not pass the checker or the gates.
    #[error(transparent)]
    #[diagnostic(transparent)]
    Refused(CompileError),
    /// The script can change data with these tools, and the launch was not [confirmed](Launch::confirmed).
    #[error("a run that can write must be confirmed, and this one can call {}", .0.join(", "))]
    Unconfirmed(Vec<String>),
    /// The store has no run with this id.
    #[error("there is no run {0}")]
    NoRun(String),
    /// Another process is working on the run. Nothing was changed.
    #[error("{0}")]
    Busy(String),
    /// The run is not waiting on that request, or the answer does not fit it. Nothing was changed.
    #[error("{0}")]
    Answer(String),
    /// Anything else, such as a file, an input, a connector or the store.
    #[error("{0}")]
    #[diagnostic(forward(0))]
    Other(miette::Report),
}

impl Runs {
    /// The runs that are kept in `folder`, for this config. `lsc` keeps them in `.lsc` beside the config.
    ///
    /// The config is read again whenever a run starts or goes on, so a gate that has been closed is closed.
    pub fn new(config: &Config, folder: impl Into<PathBuf>) -> Self {
        let config = config.0.path.clone();
        Self { engine: Engine::in_folder(&folder.into(), config.clone()), config, stop: Canceller::new() }
    }

    /// Once `stop` is cancelled, runs stop between two steps and are left to be resumed. It is for shutting down.
    #[must_use]
    pub fn stopping_on(self, stop: &Canceller) -> Self {
        Self { stop: stop.clone(), ..self }
    }

    /// The engine behind these runs, for what they have no method for.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Starts a run, and takes it as far as it goes. Here and below, `by` is the name that the audit gets.
    pub fn start(&self, launch: &Launch, by: &str) -> Result<Report, RunsError> {
        let project = Project::from_files(self.config.as_deref(), launch.fixtures.as_deref()).map_err(RunsError::of)?;
        let prepared = self.engine.prepare(project, &launch.app, &launch.launch, by);
        let prepared = prepared.and_then(|prepared| prepared.confirm(launch.is_confirmed)).map_err(RunsError::of)?;
        self.drive(by, |caller| self.engine.start(prepared, caller))
    }

    /// Answers the request with this [number](Report::request_number), so that no answer is taken for a later one.
    pub fn answer(&self, run: &str, request: u32, answer: Answer, by: &str) -> Result<Report, RunsError> {
        let run = id(run)?;
        self.drive(by, |caller| self.engine.answer(&run, Some(request), answer.0, caller))
    }

    /// Goes on with a run that was stopped or cut off, or whose request has timed out. It also retries one that failed
    /// at a read or an AI call, or at a limit that its app's settings have since raised. Any other is only reported.
    pub fn resume(&self, run: &str, by: &str) -> Result<Report, RunsError> {
        let run = id(run)?;
        self.drive(by, |caller| self.engine.retry(&run, &[], caller))
    }

    /// Says what became of an interrupted write: `Some` of what the connector would have answered if it was made, and
    /// `None` if it was not. Then it is sent again, with the key that it had.
    ///
    /// The [number of the doubt](Report::doubt) keeps it from being taken for a later write.
    pub fn settle(&self, run: &str, doubt: u32, made: Option<Json>, by: &str) -> Result<Report, RunsError> {
        let (run, settlement) = (id(run)?, made.map_or(Settlement::NotMade, |reply| Settlement::Made(Some(reply.0))));
        self.drive(by, |caller| self.engine.settle(&run, Some(doubt), settlement, None, caller))
    }

    /// Ends a run for good. One that another process is working on ends after the step that it is in.
    pub fn cancel(&self, run: &str, by: &str) -> Result<Report, RunsError> {
        self.engine.cancel(&id(run)?, by, None).map(Report::new).map_err(RunsError::of)
    }

    /// A run as it is now.
    pub fn report(&self, run: &str) -> Result<Report, RunsError> {
        self.engine.report(&id(run)?).map(Report::new).map_err(RunsError::of)
    }

    /// The id and the state of every run, the newest first.
    pub fn list(&self) -> Result<Vec<(String, State)>, RunsError> {
        let listed = self.engine.list(&Filter::default()).map_err(RunsError::of)?;
        Ok(listed.into_iter().map(|run| (run.record.id.to_string(), run.state)).collect())
    }

    fn drive(
        &self,
        by: &str,
        work: impl FnOnce(&mut Caller<'_>) -> Result<Session, EngineError>,
    ) -> Result<Report, RunsError> {
        let session = work(&mut Caller { name: by, watch: &mut |_| {}, stop: self.stop.clone() });
        session.and_then(Session::saved).map(Report::new).map_err(RunsError::of)
    }
}

fn id(run: &str) -> Result<RunId, RunsError> {
    run.parse().map_err(|_| RunsError::NoRun(lsc_vm::printable(run)))
}

impl Launch {
    /// The app with this name, or else the script at this path.
    pub fn new(app: impl AsRef<Path>) -> Self {
        Self { app: app.as_ref().into(), fixtures: None, launch: Default::default(), is_confirmed: false }
    }

    /// Gives one input of the script's `run`.
    pub fn input(mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<Self, ValueError> {
        self.launch.inputs.push((name.into(), Given::Data(named_value(name, value)?)));
        Ok(self)
    }

    /// Gives the file for an input that is annotated `File`. `name` is the file's, with its ending.
    pub fn file(mut self, input: &str, name: &str, bytes: &[u8]) -> Self {
        self.launch.uploads.push(lsc_engine::Upload { input: input.into(), name: name.into(), bytes: bytes.into() });
        self
    }

    /// Sets one field of the script's `Parameters` class.
    pub fn param(mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<Self, ValueError> {
        self.launch.params.push((name.into(), Given::Data(named_value(name, value)?)));
        Ok(self)
    }

    /// Answers every connector, model and person from this file. Such a run can never go on live.
    pub fn fixtures(self, path: impl Into<PathBuf>) -> Self {
        Self { fixtures: Some(path.into()), ..self }
    }

    /// Only lists the writes.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.launch.dry_run = dry_run;
        self
    }

    /// Whoever starts the run knows that it can change data, as with `lsc run --yes`. It opens no gate.
    pub fn confirmed(self, is_confirmed: bool) -> Self {
        Self { is_confirmed, ..self }
    }
}

impl Report {
    fn new(report: lsc_engine::Report) -> Self {
        Self(Box::new(report))
    }

    /// The run's id.
    pub fn id(&self) -> &str {
        self.0.run().map_or("", RunId::as_str)
    }

    /// Where it is in its life.
    pub fn state(&self) -> State {
        self.0.state.unwrap_or(State::Failed)
    }

    /// Its result, once it is done.
    pub fn output(&self) -> Option<Output> {
        Some(Output {
            result: self.0.result.clone()?,
            history: self.history(),
            run: self.0.run().map(RunId::to_string),
        })
    }

    /// Why it failed, was interrupted or was cancelled.
    pub fn error(&self) -> Option<RunError> {
        Some(RunError::new(self.0.error.clone()?, self.history()))
    }

    /// What it waits on.
    pub fn request(&self) -> Option<Request> {
        self.0.request.as_ref().map(|asked| Request { asked: asked.request.clone(), plan: asked.plan.clone() })
    }

    /// Which of the run's requests that is, for [`Runs::answer`].
    pub fn request_number(&self) -> Option<u32> {
        self.0.request.as_ref().map(|asked| asked.id)
    }

    /// Which write's outcome is unknown, for [`Runs::settle`].
    pub fn doubt(&self) -> Option<u32> {
        self.0.doubt
    }

    /// When that request times out. Nothing happens by itself then: call [`Runs::resume`].
    pub fn expires_at(&self) -> Option<SystemTime> {
        self.0.request.as_ref().map(|asked| system_time(asked.expires_at))
    }

    /// What it has done so far.
    pub fn history(&self) -> History {
        let lsc_engine::Report { source, dry_run, history, usage, .. } = &*self.0;
        History { source: source.clone(), dry_run: *dry_run, kept: Box::new(history.clone()), usage: usage.clone() }
    }
}

impl RunsError {
    fn of(error: impl Into<EngineError>) -> Self {
        use EngineError::{Busy, NoRun, NotWaiting, OtherRequest, Refused, Unconfirmed, Unfit};
        match error.into() {
            Refused(refused) => Self::Refused(CompileError::new(Diagnostic::all(refused.diagnostics, &refused.source))),
            Unconfirmed(writes) => Self::Unconfirmed(writes),
            NoRun { run, .. } => Self::NoRun(run.to_string()),
            error @ Busy(_) => Self::Busy(error.to_string()),
            error @ (NotWaiting { .. } | OtherRequest { .. } | Unfit { .. }) => Self::Answer(error.to_string()),
            error => Self::Other(miette::Report::new(error)),
        }
    }
}
