//! Two configs in one folder have a store each.

use std::fs;
use std::path::{Path, PathBuf};

use lsc_engine::project::{Config, Project};
use lsc_engine::vm::Given;
use lsc_engine::{AuditFilter, Engine, EngineError, Filter, Launch, RunId};

use crate::books::caller;

const SCRIPT: &str =
    "class Params(Parameters):\n    threshold: int = 1\n\ndef run(params):\n    request_confirm('Go on?')\n";

struct Clients(tempfile::TempDir);

impl Clients {
    fn new() -> Self {
        let clients = Self(tempfile::tempdir().unwrap());
        fs::write(clients.path("close.py"), SCRIPT).unwrap();
        for config in ["lsc.toml", "acme.toml"] {
            fs::write(clients.path(config), "[apps.close]\nscript = 'close.py'\n").unwrap();
        }
        clients
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn open(&self, config: &str) -> (Engine, Project) {
        let config = Config::load(&self.path(config)).unwrap();
        (Engine::of_project(&config), Project::new(config, None))
    }

    fn run(&self, config: &str) -> RunId {
        let (engine, project) = self.open(config);
        let confirmed = engine.prepare(project, Path::new("close"), &Launch::default(), "ann").unwrap().confirm(true);
        caller("ann", |caller| engine.start(confirmed.unwrap(), caller)).unwrap().report.run().unwrap().clone()
    }

    fn threshold(&self, config: &str, value: Option<&str>) -> String {
        let ((engine, project), value) = (self.open(config), value.map(|value| Given::Typed(value.into())));
        let changes: Vec<_> = value.map(|value| ("threshold".into(), Some(value))).into_iter().collect();
        engine.apps().set_params(&project, Path::new("close"), &changes, "ann").unwrap()[0].value.to_string()
    }

    fn runs(&self, config: &str) -> Result<Vec<RunId>, EngineError> {
        Ok(self.open(config).0.list(&Filter::default())?.into_iter().map(|run| run.record.id).collect())
    }

    fn audit_length(&self, config: &str) -> usize {
        let mut length = 0;
        let count = |page: Vec<_>| {
            length += page.len();
            Ok::<_, EngineError>(())
        };
        self.open(config).0.audit(&AuditFilter::default(), count).unwrap();
        length
    }
}

#[test]
fn two_configs_share_no_parameter_run_or_audit_whichever_comes_first() {
    for [first, second] in [["lsc.toml", "acme.toml"], ["acme.toml", "lsc.toml"]] {
        let clients = Clients::new();
        clients.threshold(first, Some("250"));
        assert_eq!((&*clients.threshold(second, None), clients.audit_length(second)), ("1", 0));
        let runs = [first, second].map(|config| vec![clients.run(config)]);
        assert_eq!([first, second].map(|config| clients.runs(config).unwrap()), runs);
    }
}

#[test]
fn a_config_that_may_have_been_renamed_is_asked_about() {
    let clients = Clients::new();
    let run = clients.run("acme.toml");
    fs::rename(clients.path("acme.toml"), clients.path("beta.toml")).unwrap();
    let refusal = clients.runs("beta.toml").unwrap_err().to_string();
    assert!(refusal.contains("it serves the config acme.toml, which is gone"), "{refusal}");
    fs::write(clients.path(".lsc/marks/config"), "beta.toml\n").unwrap();
    assert_eq!(clients.runs("beta.toml").unwrap(), [run]);
}

#[test]
fn a_store_that_two_configs_have_shared_is_split_and_each_keeps_its_runs_and_parameters() {
    let clients = Clients::new();
    clients.threshold("lsc.toml", Some("250"));
    let first = clients.run("lsc.toml");
    fs::write(clients.path(".lsc/marks/config"), "acme.toml").unwrap();
    let second = clients.run("acme.toml");
    fs::remove_dir_all(clients.path(".lsc/marks")).unwrap();

    assert_eq!(["lsc.toml", "acme.toml"].map(|config| clients.runs(config).unwrap()), [[first], [second]]);
    assert_eq!(clients.threshold("acme.toml", None), "\"250\"");
    clients.threshold("acme.toml", Some("9"));
    assert_eq!(clients.threshold("lsc.toml", None), "\"250\"");
    for config in ["lsc.toml", "acme.toml"] {
        assert!(clients.open(config).0.check_audit().unwrap().faults.is_empty());
    }
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_serves_one_config() {
    let (clients, store) = (Clients::new(), crate::stores::postgres());
    for config in ["lsc.toml", "acme.toml"] {
        fs::write(clients.path(config), format!("store = '{store}'")).unwrap();
    }
    assert_eq!(clients.runs("acme.toml").unwrap(), []);
    assert!(clients.runs("lsc.toml").unwrap_err().to_string().contains("it serves the config acme.toml"));
}
