//! The files of an `lsc` project, and the hosts that they describe. It needs the feature `config`.

use std::path::Path;
use std::sync::Arc;

use lsc_project::{Cursors, FileError, FixturesHost, Project};
use lsc_vm::Host as _;
use miette::{LabeledSpan, MietteDiagnostic, Report};

use crate::host::{CallError, ModelReply, ModelRequest, Page, PageRequest, Preparation, ToolCall, ToolReply};
use crate::{Answer, Catalog, Host, Request};

/// An `lsc.toml`, with the `lsc.lock` beside it. Loading it starts nothing.
#[derive(Clone, Debug, Default)]
pub struct Config(pub(crate) lsc_project::Config);

/// A host that answers from a fixtures file, which plays every connector, model and person.
///
/// It goes through the file's lists of answers once, so give each run a clone of the one that you loaded.
#[derive(Clone, Debug)]
pub struct Fixtures {
    pub(crate) file: Arc<lsc_project::Fixtures>,
    catalog: Catalog,
    cursors: Cursors,
}

/// A host for the real connectors and models of a [`Config`]. It needs the feature `live`.
///
/// Its calls block, and so do connecting and dropping it. In an async program, keep it on a thread that may block.
#[cfg(feature = "live")]
#[derive(Debug)]
pub struct Live {
    host: lsc_connectors::LiveHost,
    catalog: Catalog,
}

/// A file that cannot be used, or a connector that cannot be started. It shows no secret.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{0}")]
#[diagnostic(forward(0))]
pub struct ProjectError(Report);

impl Config {
    /// Reads the config at this path.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ProjectError> {
        lsc_project::Config::load(path.as_ref()).map(Self).map_err(ProjectError::of_file)
    }

    /// Its connectors, with their gates and with the tools that are built in or locked.
    pub fn catalog(&self) -> Catalog {
        Catalog(lsc_vm::Catalog { connectors: self.0.catalog(), open: false })
    }

    /// The names of its connectors.
    pub fn connectors(&self) -> impl Iterator<Item = &str> {
        self.0.connectors.keys().map(String::as_str)
    }

    /// Its `timezone`, for [`RunBuilder::time_zone`](crate::RunBuilder::time_zone).
    pub fn time_zone(&self) -> Option<&str> {
        self.0.timezone.as_ref()?.iana_name()
    }
}

impl Fixtures {
    /// Reads a fixtures file, whose connectors are laid over those of `config`. That may be `Config::default()`.
    pub fn load(path: impl AsRef<Path>, config: &Config) -> Result<Self, ProjectError> {
        let file = lsc_project::Fixtures::load(path.as_ref()).map_err(ProjectError::of_file)?.for_project(&config.0);
        let catalog = Catalog(lsc_vm::Catalog { open: false, ..Project::catalog_of(&config.0, Some(&file)) });
        Ok(Self { file: Arc::new(file), catalog, cursors: Cursors::default() })
    }

    /// The connectors to compile against.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn answer<T>(&mut self, ask: impl FnOnce(&mut FixturesHost<'_>) -> T) -> T {
        let mut host = FixturesHost { fixtures: &self.file, catalog: &self.catalog.0, cursors: self.cursors };
        let answer = ask(&mut host);
        self.cursors = host.cursors;
        answer
    }
}

impl Host for Fixtures {
    fn prepare_write(&mut self, write: Preparation<'_>) -> Result<(), CallError> {
        self.answer(|host| write.answered_by(host))
    }

    fn call_tool(&mut self, call: ToolCall<'_>) -> Result<ToolReply, CallError> {
        self.answer(|host| call.answered_by(host))
    }

    fn fetch_page(&mut self, request: PageRequest<'_>) -> Result<Page, CallError> {
        self.answer(|host| request.answered_by(host))
    }

    fn ask_model(&mut self, request: ModelRequest<'_>) -> Result<ModelReply, CallError> {
        self.answer(|host| request.answered_by(host))
    }

    fn ask_person(&mut self, request: &Request) -> Option<Answer> {
        self.answer(|host| host.ask_person(&request.asked)).map(Answer)
    }
}

#[cfg(feature = "live")]
impl Live {
    /// Starts these connectors of the config, and no other. They stop when it is dropped.
    pub fn connect<'a>(config: &Config, connectors: impl IntoIterator<Item = &'a str>) -> Result<Self, ProjectError> {
        let mut host = lsc_connectors::LiveHost::new(config.0.clone());
        let started = connectors.into_iter().map(|name| host.start(name).map(|started| started.connector));
        let connectors = started.collect::<Result<_, _>>().map_err(|error| ProjectError(Report::new(error)))?;
        Ok(Self { host, catalog: Catalog(lsc_vm::Catalog { connectors, open: false }) })
    }

    /// For runs whose limits are raised: lets files and replies be as large as they may need.
    pub fn with_limits(mut self, limits: &crate::Limits) -> Self {
        self.host.set_limits(&limits.0);
        self
    }

    /// The connectors that it started, with the tools that they have now.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }
}

#[cfg(feature = "live")]
impl Host for Live {
    fn prepare_write(&mut self, write: Preparation<'_>) -> Result<(), CallError> {
        write.answered_by(&mut self.host)
    }

    fn call_tool(&mut self, call: ToolCall<'_>) -> Result<ToolReply, CallError> {
        call.answered_by(&mut self.host)
    }

    fn fetch_page(&mut self, request: PageRequest<'_>) -> Result<Page, CallError> {
        request.answered_by(&mut self.host)
    }

    fn ask_model(&mut self, request: ModelRequest<'_>) -> Result<ModelReply, CallError> {
        request.answered_by(&mut self.host)
    }

    fn concurrent(&mut self) -> Option<&mut dyn lsc_vm::ConcurrentHost> {
        Some(&mut self.host)
    }
}

impl ProjectError {
    fn of_file(error: FileError) -> Self {
        let FileError::Invalid { file, span, .. } = &error else { return Self(Report::new(error)) };
        let place = span.map(|span| LabeledSpan::underline(span.range()));
        Self(Report::new(MietteDiagnostic::new(error.to_string()).with_labels(place)).with_source_code(file.clone()))
    }
}
