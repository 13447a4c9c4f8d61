//! Takes an agent's call, and hands it to the tool that it names. The service is blocking, and any number of threads
//! can share it.
//!
//! The config is read again for each call, so hiding a tool or closing a gate needs no restart.

use std::path::PathBuf;

use logicscript::engine::project;
use logicscript::engine::vm::{Canceller, Number};
use logicscript::engine::{Caller, Engine, Prepared, Report, RunId, State};
use lsc_stdlib::wording::listed;
use parking_lot::Mutex;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool};
use serde_json::{Value, json};

use crate::apps;
use crate::error::{Refusal, ServeError};
use crate::scope::Scope;
use crate::toolbox::Toolbox;

const SEARCH: &str = "search_tools";
const CHECK: &str = "check_script";
const RUN: &str = "run_script";
const REFERENCE: &str = "language_reference";
const STATUS: &str = "run_status";
pub(crate) const OWN_TOOLS: [&str; 5] = [SEARCH, CHECK, RUN, REFERENCE, STATUS];

/// What the server is started with.
#[derive(Debug)]
pub struct Setup {
    pub config: Option<PathBuf>,
    /// Fixtures, if given, stand in for every connector, model and person, except the person who confirms a start.
    pub fixtures: Option<PathBuf>,
    pub engine: Engine,
    /// The user for whom the agent works.
    pub user: String,
    /// Logs a line for the person who set the server up.
    pub log: fn(&str),
}

#[derive(Debug)]
pub(crate) struct Service {
    pub(crate) setup: Setup,
    pub(crate) toolbox: Toolbox,
    /// What all the agent's scripts have spent on the AI. A script that uses the AI holds this lock while it runs.
    pub(crate) spent: Mutex<Number>,
    /// Held from the search for an identical waiting run until the new run is stored.
    pub(crate) proposing: Mutex<()>,
}

/// The project as it is at one call.
#[derive(Debug)]
pub(crate) struct Project {
    pub(crate) files: project::Project,
    pub(crate) scope: Scope,
    /// The tool name and the app name of each offered app.
    pub(crate) apps: Vec<(String, String)>,
}

#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) tool: String,
    pub(crate) arguments: JsonObject,
    /// The name that the MCP client gives for itself.
    pub(crate) client: String,
    pub(crate) stop: Canceller,
}

impl Service {
    /// It starts no connector.
    pub(crate) fn open(setup: Setup) -> Result<Self, ServeError> {
        let (toolbox, spent, proposing) = Default::default();
        let service = Self { setup, toolbox, spent, proposing };
        service.load().map(|_| service)
    }

    fn load(&self) -> Result<Project, ServeError> {
        let files = project::Project::from_files(self.setup.config.as_deref(), self.setup.fixtures.as_deref())?;
        Ok(Project { scope: Scope::of(&files)?, apps: apps::offered(&files.config)?, files })
    }

    pub(crate) fn project(&self) -> Result<Project, Refusal> {
        self.load().map_err(|error| {
            (self.setup.log)(&error.to_string());
            Refusal("The server's settings have a mistake, which its log describes. A person must correct it.".into())
        })
    }

    pub(crate) fn tools(&self) -> Result<Vec<Tool>, Refusal> {
        let project = self.project()?;
        let own = own_tools().filter(|tool| project.files.config.mcp.scripts || tool.name == STATUS);
        Ok(own.chain(self.app_tools(&project)).collect())
    }

    /// `None` if there is no such tool.
    pub(crate) fn call(&self, call: &Call) -> Option<CallToolResult> {
        let result = self.project().and_then(|project| {
            let scripts = project.files.config.mcp.scripts;
            let app = project.apps.iter().find(|(tool, _)| *tool == call.tool).map(|(_, app)| app.clone());
            Ok(Some(match (&*call.tool, app) {
                (_, Some(app)) => self.call_app(project, &app, call)?,
                (SEARCH, _) if scripts => self.search(&project, call.text("query", &[])?),
                (CHECK, _) if scripts => self.check(&project, call.text("script", &[])?),
                (RUN, _) if scripts => self.run(project, call.text("script", &["inputs"])?, call.inputs()?, call)?,
                (REFERENCE, _) if scripts => CallToolResult::success(vec![ContentBlock::text(project.reference())]),
                (STATUS, _) => {
                    let report = self.own_run(&project, call.text("run", &[])?)?;
                    let mut result = self.outcome(&report, &project.files.config.mcp);
                    result.is_error = Some(false);
                    result
                }
                _ => return Ok(None),
            }))
        });
        result.unwrap_or_else(|Refusal(why)| Some(CallToolResult::error(vec![ContentBlock::text(why)])))
    }

    /// Any other run gets the same error as a run that does not exist.
    pub(crate) fn own_run(&self, project: &Project, id: &str) -> Result<Report, Refusal> {
        let unknown = || Refusal("No run with that id was started through this server.".into());
        let id: RunId = id.parse().map_err(|_| unknown())?;
        let unread = |error| Refusal(format!("The run cannot be read: {error}"));
        let record = self.setup.engine.find(&id).map_err(unread)?.ok_or_else(unknown)?.record;
        let is_offered = match &record.app {
            Some(name) => project.apps.iter().any(|(_, app)| app == name),
            None => project.files.config.mcp.scripts,
        };
        let is_own = record.agent.is_some() && record.runner == self.setup.user && is_offered;
        if is_own { self.setup.engine.report(&id).map_err(unread) } else { Err(unknown()) }
    }

    /// Cancelling a call cancels its run too, so that nobody resumes or confirms an unwanted run.
    pub(crate) fn start(&self, engine: &Engine, prepared: Prepared, call: &Call) -> Result<Report, Refusal> {
        let mut caller = Caller { name: &self.setup.user, watch: &mut |_| {}, stop: call.stop.clone() };
        let session = engine.start(prepared.confirm(false)?, &mut caller)?;
        session.unsaved.iter().for_each(|error| (self.setup.log)(&error.to_string()));
        self.unless_cancelled(session.report, call)
    }

    pub(crate) fn unless_cancelled(&self, report: Report, call: &Call) -> Result<Report, Refusal> {
        match report.run().filter(|_| call.stop.is_cancelled() && !report.state.is_some_and(State::is_over)) {
            Some(id) => Ok(self.setup.engine.cancel(id, "the agent", Some("its call was cancelled".into()))?),
            None => Ok(report),
        }
    }
}

impl Call {
    /// The tool's required text argument. Any argument besides it and `others` is refused.
    fn text(&self, name: &str, others: &[&str]) -> Result<&str, Refusal> {
        let (tool, known) = (&self.tool, [&[name], others].concat());
        if let Some(unknown) = self.arguments.keys().find(|key| !known.contains(&key.as_str())) {
            let unknown = lsc_stdlib::wording::quoted(unknown);
            return Err(Refusal(format!("{tool} has no argument {unknown}. It takes: {}.", listed(known))));
        }
        self.arguments
            .get(name)
            .and_then(Value::as_str)
            .ok_or_else(|| Refusal(format!("{tool} needs {name}, as text.")))
    }

    fn inputs(&self) -> Result<Option<String>, Refusal> {
        match self.arguments.get("inputs") {
            None | Some(Value::Null) => Ok(None),
            Some(inputs @ Value::Object(_)) => Ok(Some(inputs.to_string())),
            Some(_) => Err(Refusal("inputs must be an object, with a key for each parameter of run.".into())),
        }
    }
}

pub(crate) fn tool(name: &str, description: String, schema: Value, only_reads: bool) -> Tool {
    let schema = if let Value::Object(schema) = schema { schema } else { JsonObject::new() };
    Tool::new(name.to_owned(), description, schema).annotate(rmcp::model::ToolAnnotations::new().read_only(only_reads))
}

fn own_tools() -> impl Iterator<Item = Tool> {
    let text = |description: &str| json!({"type": "string", "description": description});
    let script = text("The whole text of a LogicScript, with its def run(…).");
    let inputs = json!({"type": "object", "description": "A value for each parameter of run, if it has any."});
    let tools = [
        (
            SEARCH,
            "Finds the connector tools that a script can call, with their arguments. Use it before writing a script.",
            json!({"query": text("A few words, such as \"open invoices\". An empty text lists every tool.")}),
        ),
        (
            REFERENCE,
            "The reference for LogicScript, the Python dialect of run_script. Read it once, before your first script.",
            json!({}),
        ),
        (
            CHECK,
            "Checks a LogicScript without running it. Each error has its line and says what to write instead.",
            json!({"script": script}),
        ),
        (
            RUN,
            "Checks and runs a LogicScript, and gives what its `def run():` returns. Use it to page through large \
             connector results and total them exactly, returning only a small summary. LogicScript is Python without \
             import, while or print, in which each connector call is a statement of its own: \
             `reply = Connector.tool(name=value)`. It only reads: a write is listed in the result, and not sent.",
            json!({"script": script, "inputs": inputs}),
        ),
        (
            STATUS,
            "Says how a run that was started through this server stands, and gives its result once it is done. Only a \
             person can answer a run that waits, which may take days, so tell the user instead of polling.",
            json!({"run": text("The run's id.")}),
        ),
    ];
    tools.into_iter().map(|(name, description, properties)| {
        let required: Vec<_> = properties.as_object().and_then(|all| all.keys().next()).into_iter().collect();
        let schema =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        tool(name, description.into(), schema, true)
    })
}
