//! The project that a command works in: its config, its run store, and who is at the keyboard.

use std::path::{Path, PathBuf};

use logicscript::engine::{Engine, Report, RunId};
use lsc_stdlib::wording::shell_quoted;
use lsc_syntax::printable;

use crate::error::UsageError;

#[derive(Debug)]
pub(crate) struct Project {
    pub(crate) files: lsc_project::Project,
    pub(crate) engine: Engine,
    /// The config, when a later command must be told where it is.
    named: Option<PathBuf>,
}

impl Project {
    /// A long loop then says how far it has come, unless `silent`.
    pub(crate) fn showing_loops(self, silent: bool) -> Self {
        if silent { self } else { Self { engine: self.engine.with_progress(crate::progress::show_loop), ..self } }
    }

    pub(crate) fn open(config: Option<&Path>) -> Result<Self, UsageError> {
        Self::for_script(config, None, None)
    }

    /// With the store that has this run. One on fixtures is on this machine, even where the others are shared.
    pub(crate) fn of_run(config: Option<&Path>, run: &RunId) -> Result<Self, UsageError> {
        Self::open(config)?.with_store_of(run)
    }

    pub(crate) fn with_store_of(self, run: &RunId) -> Result<Self, UsageError> {
        let local = Engine::on_this_machine(&self.files.config);
        let is_local = self.files.config.store.is_some() && local.find(run)?.is_some();
        Ok(if is_local { Self { engine: local, ..self } } else { self })
    }

    /// From outside any project, it is the one that holds the script.
    pub(crate) fn for_script(
        config: Option<&Path>,
        script: Option<&PathBuf>,
        fixtures: Option<&Path>,
    ) -> Result<Self, UsageError> {
        let named = crate::commands::chosen_config(config, script.map(std::slice::from_ref).unwrap_or_default());
        let files = crate::commands::load_project(named.as_deref(), fixtures)?;
        // Whatever a stranger's config says, a run with fixtures uses no network.
        let engine =
            if fixtures.is_some() { Engine::on_this_machine(&files.config) } else { Engine::of_project(&files.config) };
        Ok(Self { files, engine, named })
    }

    /// An app's versions and parameters are kept in the project's store, even if fixtures stand for its connectors.
    pub(crate) fn for_app(config: Option<&Path>, app: &PathBuf, fixtures: Option<&Path>) -> Result<Self, UsageError> {
        let project = Self::for_script(config, Some(app), fixtures)?;
        Ok(Self { engine: Engine::of_project(&project.files.config), ..project })
    }

    /// Ends the help of a run's failure with the command that goes on from there, if there is one.
    pub(crate) fn add_advice(&self, report: &mut Report) {
        let resume = report.run().filter(|_| report.can_be_retried).map(|run| self.command("resume", run));
        let Some((resume, error)) = resume.zip(report.error.as_mut()) else { return };
        let advice = match &error.limit {
            Some(limit) => format!("To go on from here with a higher limit, use `{resume} --limit {limit}=NUMBER`."),
            None => format!("Once the cause is mended, `{resume}` goes on from this step."),
        };
        error.help = Some(error.help.take().map_or_else(|| advice.clone(), |help| format!("{help} {advice}")));
    }

    /// A command about a run, ready to be pasted.
    pub(crate) fn command(&self, name: &str, run: &RunId) -> String {
        let flag = self.named.as_ref().map(|path| format!(" --config {}", shell_quoted(&path.to_string_lossy())));
        printable(&format!("lsc {name} {run}{}", flag.unwrap_or_default()))
    }
}

/// The name that the audit has for whoever gave this command.
pub(crate) fn user() -> String {
    let named = std::env::var("LSC_USER").ok().filter(|name| !name.trim().is_empty());
    named.or_else(|| whoami::username().ok()).unwrap_or_else(|| "an unknown user".into())
}
