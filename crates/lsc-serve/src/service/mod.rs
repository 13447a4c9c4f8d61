//! What a person may see and do. The pages and the API both go through here, and decide nothing themselves.
//!
//! A run is seen by its runner and by admins. A request is seen by whoever may answer it, and shows nothing else of its
//! run. What a person may not see is not found, as if it did not exist.

mod alerts;
mod apps;
mod decisions;
mod files;
mod inbox;
mod roles;
mod runs;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::tz::TimeZone;
use logicscript::engine::{Caller, Engine, EngineError, Session, State};
use lsc_project::{Config, FileError, Project};
use lsc_vm::Canceller;

pub(crate) use self::alerts::can_be_dismissed;
pub(crate) use self::apps::{App, Start, Started};
pub(crate) use self::decisions::PastDecision;
pub(crate) use self::files::{KeptFile, forget_old_uploads};
pub(crate) use self::inbox::{Request, addressee};
pub(crate) use self::runs::File;
use crate::background::Workers;
use crate::people::{People, Person};
use crate::refusal::Refusal;

type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) struct Service {
    pub(crate) engine: Engine,
    pub(crate) people: People,
    pub(crate) workers: Workers,
    pub(crate) config: PathBuf,
    pub(crate) fixtures: Option<PathBuf>,
    /// Where people reach it, without a slash at the end.
    pub(crate) url: String,
    pub(crate) behind_proxy: bool,
    pub(crate) sends_mail: bool,
}

/// The service, as one person who has signed in may use it.
#[derive(Debug)]
pub(crate) struct UserSession<'a> {
    pub(crate) service: &'a Service,
    pub(crate) person: Person,
    /// As it was when the request came.
    config: Result<Arc<Config>>,
}

impl Service {
    /// As the files are now, so a gate that is closed holds at once.
    pub(crate) fn project(&self) -> Result<Project, FileError> {
        Project::load(Some(&self.config), self.fixtures.as_deref(), ".".as_ref())
    }

    pub(crate) fn session(&self, person: Person) -> UserSession<'_> {
        let config = Config::load(&self.config).map(Arc::new).map_err(|error| match &error {
            FileError::Invalid { file, span: Some(span), .. } => {
                Refusal::trouble(format!("{error} (line {})", file.line_of(*span)))
            }
            _ => Refusal::trouble(error),
        });
        UserSession { service: self, person, config }
    }

    /// For background work, which waits for a config that cannot be read instead of taking it for a refusal.
    pub(crate) fn sessions(&self, people: Vec<Person>) -> Result<Vec<UserSession<'_>>, EngineError> {
        let config = Arc::new(Config::load(&self.config)?);
        Ok(people.into_iter().map(|person| UserSession { service: self, person, config: Ok(config.clone()) }).collect())
    }

    pub(crate) fn is_secure(&self) -> bool {
        self.url.starts_with("https://")
    }
}

impl UserSession<'_> {
    pub(crate) fn settings(&self) -> Result<&Config> {
        self.config.as_deref().map_err(Refusal::clone)
    }

    pub(crate) fn zone(&self) -> TimeZone {
        self.settings().map_or(TimeZone::UTC, Config::zone)
    }

    pub(crate) fn require_admin(&self, to: &str) -> Result<()> {
        if self.person.admin { Ok(()) } else { Err(Refusal::forbidden(format!("only an admin can {to}"))) }
    }

    /// The name whose schedules and alerts this person sees. An admin sees everyone's.
    fn only_own(&self) -> Option<&str> {
        (!self.person.admin).then_some(&*self.person.name)
    }

    /// Stores what this person has decided, and leaves the rest of the run to a worker.
    fn hand_over(
        &self,
        decide: impl FnOnce(&mut Caller<'_>) -> Result<Session, EngineError>,
    ) -> Result<Option<State>, EngineError> {
        // The caller is stopped from the start, so the engine stores the decision and queues the run before its next step.
        let stop = Canceller::default();
        stop.cancel();
        let session = decide(&mut Caller { name: &self.person.name, watch: &mut |_| {}, stop })?;
        Ok(session.saved()?.state)
    }
}
