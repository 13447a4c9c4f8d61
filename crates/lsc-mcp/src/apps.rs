//! Each app of the config as a tool. The agent chooses its inputs and nothing else: no parameter, limit or gate.

use std::collections::BTreeSet;
use std::path::Path;

use logicscript::engine::project::Config;
use logicscript::engine::vm::{EffectKind, PersonRequest, Source, input_schema};
use logicscript::engine::{EngineError, Filter, Hold, Launch, Prepared, Report, RunSummary, State, Target};
use lsc_check::{Program, effects::effects};
use lsc_stdlib::wording::{grouped, listed, shortened};
use rmcp::model::{CallToolResult, Tool};
use serde_json::Value;

use crate::error::{Refusal, ServeError};
use crate::outcome::to_json;
use crate::service::{Call, OWN_TOOLS, Project, Service, tool};

const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1_000;
/// With more runs than this waiting, a person would confirm them without reading.
const MOST_WAITING: usize = 20;
const LONGEST_PROPOSAL: usize = 50_000;

/// The tool name and the app name of each offered app. A tool name has only characters that every model accepts.
pub(crate) fn offered(config: &Config) -> Result<Vec<(String, String)>, ServeError> {
    let mut offered: Vec<(String, String)> = Vec::new();
    for app in config.apps.keys().filter(|app| config.mcp.apps.as_ref().is_none_or(|listed| listed.contains(app))) {
        let plain =
            |character: char| if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' };
        let tool: String = app.chars().take(LONGEST_NAME).map(plain).collect();
        if OWN_TOOLS.contains(&&*tool) || offered.iter().any(|(taken, _)| *taken == tool) {
            return Err(ServeError::NameTaken { app: app.clone(), tool });
        }
        offered.push((tool, app.clone()));
    }
    match config.mcp.apps.iter().flatten().find(|app| !config.apps.contains_key(*app)) {
        Some(unknown) => Err(ServeError::Table(format!("apps has {unknown}, which is not an app"))),
        None => Ok(offered),
    }
}

impl Service {
    /// An app that cannot run is left out, and the log says why.
    pub(crate) fn app_tools(&self, project: &Project) -> Vec<Tool> {
        let described = |(name, app): &(String, String)| {
            let program = self.program(&project.files.config, app);
            let program = program.inspect_err(|why| (self.setup.log)(&format!("the app {app} is not offered: {why}")));
            Some(describe(project, name, app, &program.ok()?))
        };
        project.apps.iter().filter_map(described).collect()
    }

    /// The script that a call would run. Where approval is required, that is the approved version.
    fn program(&self, config: &Config, app: &str) -> Result<Program, String> {
        let source = || -> Result<Source, EngineError> {
            if !config.require_approval {
                return Target::find(config, Path::new(app))?.read();
            }
            let version = self.setup.engine.apps().newest_version(app)?;
            Ok(Source::new(app, version.ok_or_else(|| EngineError::NotApproved { app: app.into() })?.text))
        };
        let program = lsc_check::resolve(source().map_err(|error| error.to_string())?).program;
        program.ok_or_else(|| "its script has an error, which `lsc check` shows".into())
    }

    pub(crate) fn call_app(&self, project: Project, app: &str, call: &Call) -> Result<CallToolResult, Refusal> {
        let (engine, table) = (&self.setup.engine, project.files.config.mcp.clone());
        let inputs_json = Some(Value::Object(call.arguments.clone()).to_string());
        let launch = Launch { inputs_json, agent: Some(call.client.clone()), ..Launch::default() };
        let prepared = engine.prepare(project.files, Path::new(app), &launch, &self.setup.user).map_err(|error| {
            let EngineError::Refused(refused) = error else { return error.into() };
            let errors = refused.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).take(3);
            let errors: Vec<_> = errors.map(|error| error.message.as_str()).collect();
            Refusal(format!("{app} cannot run until a person has put this right: {}", errors.join(" ")))
        })?;
        let report = match prepared.proposal() {
            Some(request) => self.propose(prepared, &request, call)?,
            None => {
                if prepared.script().effects().iter().any(|effect| effect.kind == EffectKind::Person) {
                    self.waiting().and_then(|waiting| has_room(&waiting))?;
                }
                self.start(engine, prepared, call)?
            }
        };
        Ok(self.outcome(&report, &table))
    }

    /// An agent that repeats its call gets the run that is already waiting, or a person might confirm both.
    fn propose(&self, prepared: Prepared, request: &PersonRequest, call: &Call) -> Result<Report, Refusal> {
        if request.value.as_ref().is_some_and(|inputs| inputs.as_str().len() > LONGEST_PROPOSAL) {
            let most = grouped(LONGEST_PROPOSAL);
            return Err(Refusal(format!(
                "Nothing was run: a person must read these inputs, so they may have {most} bytes."
            )));
        }
        let _one_at_a_time = self.proposing.lock();
        let (waiting, record) = (self.waiting()?, prepared.record());
        for other in waiting.iter().filter(|other| (&other.record.app, other.record.mode) == (&record.app, record.mode))
        {
            let report = self.setup.engine.report(&other.record.id)?;
            let asked = report.request.as_ref().filter(|asked| asked.hold == Some(Hold::Start));
            let is_same_script = report.source.text() == prepared.script().source().text();
            if is_same_script && asked.is_some_and(|asked| in_any_order(&asked.request) == in_any_order(request)) {
                return Ok(report);
            }
        }
        has_room(&waiting)?;
        self.start(&self.setup.engine, prepared, call)
    }

    /// The runs of this user's agents that a person can still answer.
    fn waiting(&self) -> Result<Vec<RunSummary>, Refusal> {
        let filter = Filter { state: Some(State::Waiting), runner: Some(self.setup.user.clone()), ..Filter::default() };
        let mut waiting = self.setup.engine.list(&filter)?;
        waiting.retain(|run| run.record.agent.is_some() && run.due_request().is_none());
        Ok(waiting)
    }
}

fn has_room(waiting: &[RunSummary]) -> Result<(), Refusal> {
    let full = || Refusal(format!("Nothing was run: {MOST_WAITING} runs are already waiting for a person."));
    (waiting.len() < MOST_WAITING).then_some(()).ok_or_else(full)
}

/// The order of an object's keys does not matter in the comparison.
fn in_any_order(request: &PersonRequest) -> Value {
    to_json(&request.value)
}

fn describe(project: &Project, name: &str, app: &str, program: &Program) -> Tool {
    let mut catalog = project.files.catalog();
    project.files.config.apps.get(app).iter().for_each(|app| app.bind(&mut catalog));
    let effects = effects(program, &catalog);
    let of_kind = |kind| effects.iter().filter(move |effect| effect.kind == kind).map(|effect| &effect.what);
    let writes: BTreeSet<_> = of_kind(EffectKind::Write).collect();
    let written = project.files.config.apps.get(app).and_then(|app| app.description.as_ref());
    let about = written.or(program.background.as_ref()).map(|text| shortened(text.trim(), LONGEST_DESCRIPTION));
    let caution = match (writes.is_empty(), of_kind(EffectKind::Person).next()) {
        (false, _) => {
            format!("It may change data with {}, so it first waits for a person to confirm the start.", listed(&writes))
        }
        (true, Some(_)) => "It changes no data, and may wait for a person.".into(),
        (true, None) => "It changes no data.".into(),
    };
    let description = format!("{}\n\n{caution}", about.unwrap_or_else(|| format!("Runs the app {app}.")));
    tool(name, description, to_json(&input_schema(program)), writes.is_empty())
}
