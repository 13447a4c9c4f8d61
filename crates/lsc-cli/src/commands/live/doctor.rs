//! `lsc doctor`. It changes nothing at any connector.

#[cfg(feature = "serve")]
mod server;

use logicscript::engine::{Engine, Filter};
use lsc_connectors::SetupError;
use lsc_project::{Config, Lock};
use lsc_vm::catalog::Connector;
use lsc_vm::wording::{counted, listed};
use lsc_vm::{ModelTier, printable};
use miette::Diagnostic;
use serde::Serialize;
use strum::VariantArray;

use crate::commands::runs::audit::{REMEDY, faults_of};
use crate::error::UsageError;
use crate::terminal::{BOLD, ERROR, GOOD, NOTICE};
use crate::{Exit, save, terminal};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc doctor --json")]
pub(crate) struct Arguments {
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Serialize)]
struct Finding {
    subject: String,
    status: Status,
    message: String,
    help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Warning,
    Error,
}

pub(crate) fn run(arguments: &Arguments, config: &Config) -> Result<Exit, UsageError> {
    let mut findings = Vec::new();
    let mut note = |finding: Finding| {
        let shown = if arguments.json { Ok(()) } else { terminal::print(&finding.render()) };
        findings.push(finding);
        shown
    };
    note(match &config.path {
        Some(path) => Finding::new("config", Status::Ok, path.display()),
        None => Finding::new("config", Status::Warning, "there is no lsc.toml at or above this folder"),
    })?;
    let mut listed = Vec::new();
    for name in config.connectors.keys() {
        let (subject, mut host) = (format!("connector {name}"), super::host(config));
        match host.start(name).and_then(|started| Ok((host.probe(name)?, started.connector))) {
            Ok((answer, connector)) => {
                let gates = if connector.closed_gates(true).next().is_none() { "open" } else { "closed" };
                note(Finding::new(&subject, Status::Ok, format!("{answer}; {gates} to writes")))?;
                idle_patterns(&subject, &connector).map(&mut note).transpose()?;
                listed.push(connector);
            }
            Err(error) => note(Finding::failed(&subject, Status::Error, &error))?,
        }
    }
    for &tier in ModelTier::VARIANTS {
        note(model(config, tier))?;
    }
    lock(config, listed).map(&mut note).transpose()?;
    let store = store(config);
    let is_readable = store.status == Status::Ok;
    note(store)?;
    if is_readable {
        note(audit(config))?;
        #[cfg(feature = "serve")]
        server::findings(config).into_iter().try_for_each(&mut note)?;
    }
    if arguments.json {
        terminal::print_json(&findings)?;
    }
    Ok(if findings.iter().any(|finding| finding.status == Status::Error) { Exit::Failure } else { Exit::Success })
}

/// A misspelt entry of `writes` would leave a write to pass for a read.
fn idle_patterns(subject: &str, connector: &Connector) -> Option<Finding> {
    let tools = connector.tools.as_deref()?;
    let matches_none = |pattern: &&String| !tools.iter().any(|tool| tool.matches(pattern));
    let idle: Vec<_> = connector.reads.iter().chain(&connector.writes).filter(matches_none).collect();
    (!idle.is_empty()).then(|| {
        Finding::new(subject, Status::Warning, format!("in reads or writes, no tool matches {}", listed(idle)))
            .with_help(format!("`lsc tools {}` lists them.", connector.identifier()))
    })
}

fn model(config: &Config, tier: ModelTier) -> Finding {
    let subject = format!("model {tier}");
    let mut host = super::host(config);
    let is_wanted = config.models.contains_key(&tier.to_string()) || host.prepare_model(tier).is_ok();
    match host.probe_model(tier) {
        Ok(answer) => Finding::new(&subject, Status::Ok, answer),
        Err(error) if is_wanted => Finding::failed(&subject, Status::Error, &error),
        // A project may have no use for a model.
        Err(error) => Finding::failed(&subject, Status::Warning, &error),
    }
}

/// A connector that did not answer is not compared.
fn lock(config: &Config, listed: Vec<Connector>) -> Option<Finding> {
    let lists = |name: &String| config.connectors.get(name).is_some_and(|config| config.lists_its_tools());
    let path = config.lock_path().filter(|path| path.exists() || config.connectors.keys().any(lists))?;
    let mend = |status, message: String| Some(Finding::new("lock", status, message).with_help("Run `lsc lock`."));
    let locked = match Lock::load(&path) {
        Ok(_) if !path.exists() => return mend(Status::Warning, "there is none, so checks know no MCP tools".into()),
        Ok(locked) => locked,
        Err(error) => return mend(Status::Error, error.to_string()),
    };
    let mut now = locked.clone();
    now.connectors.retain(|name, _| lists(name));
    let listed = listed.into_iter().filter(|connector| lists(&connector.name));
    now.connectors.extend(listed.map(|connector| (connector.name, connector.tools.unwrap_or_default())));
    match &locked.drift(&now)[..] {
        [] => Some(Finding::new("lock", Status::Ok, "it agrees with the connectors that answered")),
        [only] => mend(Status::Warning, only.to_string()),
        [gravest, rest @ ..] => {
            mend(Status::Warning, format!("{gravest}, and {}", counted(rest.len(), "other change")))
        }
    }
}

fn store(config: &Config) -> Finding {
    let engine = Engine::of_project(config);
    match engine.list(&Filter { most: Some(1), ..Filter::default() }).and_then(|_| engine.require_moved()) {
        Err(error) => {
            let help = error.help().map(|help| help.to_string());
            return Finding { help, ..Finding::new("run store", Status::Error, error) };
        }
        Ok(()) if config.store.is_some() => return Finding::new("run store", Status::Ok, engine.store().location()),
        Ok(()) => {}
    }
    let folder = engine.folder().unwrap_or(".".as_ref());
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder);
    match save::scratch_beside(&nearest.join("probe")) {
        Ok(_) => Finding::new("run store", Status::Ok, folder.display()),
        Err(cause) => {
            Finding::new("run store", Status::Error, format!("cannot write in {}: {cause}", nearest.display()))
                .with_help("Set LSC_STATE to a folder that you can write in.")
        }
    }
}

fn audit(config: &Config) -> Finding {
    let check = match Engine::of_project(config).check_audit() {
        Ok(check) => check,
        Err(error) => return Finding::new("audit", Status::Error, error),
    };
    match faults_of(&check) {
        None => Finding::new("audit", Status::Ok, format!("{}, unchanged", counted(check.records as usize, "record"))),
        Some(faults) => {
            Finding::new("audit", Status::Error, format!("it has been changed\n{faults}")).with_help(REMEDY)
        }
    }
}

impl Finding {
    fn new(subject: &str, status: Status, message: impl ToString) -> Self {
        Self { subject: subject.into(), status, message: message.to_string(), help: None }
    }

    fn failed(subject: &str, status: Status, error: &SetupError) -> Self {
        Self { help: error.help().map(|help| help.to_string()), ..Self::new(subject, status, error.problem()) }
    }

    fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    fn render(&self) -> String {
        let (style, status) = match self.status {
            Status::Ok => (GOOD, "ok"),
            Status::Warning => (NOTICE, "warning"),
            Status::Error => (ERROR, "error"),
        };
        let help = self.help.iter().map(|help| printable(&format!("help: {help}")));
        let lines = self.message.lines().map(printable).chain(help).collect::<Vec<_>>().join("\n         ");
        format!("{style}{status:<8}{style:#} {BOLD}{}{BOLD:#}: {lines}\n", printable(&self.subject))
    }
}
