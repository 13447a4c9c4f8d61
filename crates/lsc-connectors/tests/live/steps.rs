//! Runs a few lines of script in a project, for the connectors that need no stand-in of a service.

use lsc_engine::Launch;
use serde_json::Value;

use crate::common::Project;

impl Project {
    /// `body` is that of `run()`, without its indent.
    pub(crate) fn report(&self, body: &str, dry_run: bool, fixtures: Option<&str>) -> Value {
        let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
        self.write("script.py", format!("OUTPUT = \"json\"\ndef run():\n{body}"));
        // A run that finds its write in an earlier one would ask about it.
        let _ = std::fs::remove_dir_all(self.path(".lsc"));
        let launch = Launch { dry_run, allow_updates: true, ..Launch::default() };
        self.start("script.py", &launch, fixtures).unwrap_or_else(|error| panic!("{error}\n{body}"))
    }

    /// What the last line of `body` gives, which is a step.
    #[track_caller]
    pub(crate) fn value(&self, body: &str) -> Value {
        let (before, step) = body.rsplit_once('\n').unwrap_or(("", body));
        let mut report = self.report(&format!("{before}\ngot = {step}\nreturn got"), false, None);
        assert_eq!(report["status"], "done", "{body}\n{report}");
        report["value"].take()
    }

    #[track_caller]
    pub(crate) fn assert_fails(&self, body: &str, kind: &str, words: &str) {
        let error = &self.report(body, false, None)["error"];
        assert!(error["kind"] == kind && error["message"].as_str().unwrap().contains(words), "{body}\n{error}");
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, body: &str, words: &str) {
        self.assert_fails(body, "ConnectorError", words);
    }

    /// A dry run gives the same reason for its last write as the real run does.
    #[track_caller]
    pub(crate) fn assert_not_sent(&self, body: &str, words: &str) {
        let dry = self.report(body, true, None);
        let reason = dry["writes"].as_array().unwrap().last().and_then(|write| write["refused"].as_str());
        assert!(reason.is_some_and(|reason| reason.contains(words)), "{body}\n{dry}");
        self.assert_refused(body, words);
    }
}

/// Why a config is refused when it is loaded.
pub(crate) fn config_error(config: &str) -> String {
    lsc_project::Config::load(&Project::with(&[("lsc.toml", config)]).path("lsc.toml")).unwrap_err().to_string()
}
