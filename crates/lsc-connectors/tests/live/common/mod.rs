//! A scratch project, and the engine run on it. The tests of `lsc-cli` use `project` and `server` too.

#![allow(dead_code, unreachable_pub, reason = "helpers that other crates' tests share")]

mod project;
pub mod server;

use std::sync::Arc;

use lsc_connectors::{LiveHost, TokenFile};
use lsc_engine::store::SqliteStore;
use lsc_engine::{Caller, Engine, EngineError, Launch, Session};
use lsc_project::{Config, Fixtures};
use lsc_vm::{Answer, Canceller};
use serde_json::Value;

pub use self::project::Project;

const USER: &str = "tester";

impl Project {
    pub fn config(&self) -> Config {
        Config::load(&self.path("lsc.toml")).unwrap()
    }

    /// The run's report, as `lsc run --json` prints it. The error says why the run did not start.
    pub fn start(&self, script: &str, launch: &Launch, fixtures: Option<&str>) -> Result<Value, EngineError> {
        let fixtures = fixtures.map(|name| Fixtures::load(&self.path(name)).unwrap());
        let project = lsc_project::Project::new(self.config(), fixtures);
        self.drive(|engine, caller| {
            engine.start(engine.prepare(project, &self.path(script), launch, USER)?.confirm(true)?, caller)
        })
    }

    /// `waiting` is the report of a run that waits for a person.
    pub fn answer(&self, waiting: &Value, answer: Answer) -> Value {
        let run = waiting["run"].as_str().unwrap().parse().unwrap();
        self.drive(|engine, caller| engine.answer(&run, None, answer, caller)).unwrap()
    }

    /// Each call has a new engine and new connectors, as a new process would.
    fn drive(
        &self,
        work: impl FnOnce(&Engine, &mut Caller<'_>) -> Result<Session, EngineError>,
    ) -> Result<Value, EngineError> {
        let tokens = Arc::new(TokenFile { path: Some(self.path("tokens.json")) });
        let engine = Engine::new(Arc::new(SqliteStore::in_folder(self.path(".lsc"))), Some(self.path("lsc.toml")))
            .with_services(move |config| Ok(Box::new(LiveHost::new(config.clone()).with_tokens(tokens.clone()))));
        let report =
            work(&engine, &mut Caller { name: USER, watch: &mut |_| {}, stop: Canceller::default() })?.saved()?;
        Ok(serde_json::from_str(&serde_json::to_string(&report).unwrap()).unwrap())
    }
}
