//! A project whose app `close` works on a ledger in memory.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use lsc_engine::project::{Config, Project};
use lsc_engine::vm::catalog::{Connector, Tool};
use lsc_engine::vm::{Answer, CallError, Canceller, Data, Given, Host, ModelReply, ModelRequest, ModelTier, Number};
use lsc_engine::vm::{Said, ToolCall, ToolReply};
use lsc_engine::{Account, Caller, Engine, EngineError, Launch, Report, Services, Started, State};
use serde_json::Value;

pub const YES: Answer = Answer::Confirm(true);
pub const SEND: Answer = Answer::Choose(1);
pub const SKIP: Answer = Answer::Choose(2);

#[derive(Debug, Default)]
pub struct Ledger {
    /// The `n` of each write that has reached it.
    pub posted: Vec<i64>,
    pub reads: usize,
    pub model_calls: usize,
    /// What the next calls get, whatever they are. With `None`, or once these are used up, a call succeeds.
    pub errors: VecDeque<Option<CallError>>,
    pub is_down: bool,
    pub destination: &'static str,
    pub company: Option<&'static str>,
}

#[derive(Clone, Debug, Default)]
struct Connection(Arc<Mutex<Ledger>>);

pub struct Books {
    pub folder: tempfile::TempDir,
    store: Option<String>,
    ledger: Connection,
}

pub fn caller<T>(name: &str, work: impl FnOnce(&mut Caller<'_>) -> T) -> T {
    work(&mut Caller { name, watch: &mut |_| {}, stop: Canceller::default() })
}

/// `done`, `failed` and so on, or for a waiting run the reason of its hold.
pub fn standing(report: &Report) -> String {
    let json: Value = serde_json::to_value(report).unwrap();
    json["request"]["hold"].as_str().map_or_else(|| report.state.unwrap().to_string(), String::from)
}

pub fn prompt(report: &Report) -> &str {
    &report.request.as_ref().unwrap().request.prompt
}

impl Books {
    /// `settings` are the app's.
    pub fn new(script: &str, settings: &str) -> Self {
        let books =
            Self { folder: tempfile::tempdir().unwrap(), store: crate::stores::chosen(), ledger: Default::default() };
        books.write("close.py", script);
        books.configure(settings);
        books
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    pub fn configure(&self, settings: &str) {
        let store = self.store.as_ref().map(|store| format!("store = '{store}'\n")).unwrap_or_default();
        let connectors = "[connectors.Ledger]\nallow_updates = true\n[connectors.Other]\nallow_updates = true\n";
        let app = "[apps.close]\nscript = 'close.py'\nallow_updates = true\n";
        self.write("lsc.toml", &format!("{store}{connectors}{app}{settings}"));
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.0.lock().unwrap()
    }

    /// After `calls` calls, one gets this error.
    pub fn fail_after(&self, calls: usize, error: fn(String) -> CallError) {
        self.ledger().errors = std::iter::repeat_n(None, calls).chain([Some(error("no luck".into()))]).collect();
    }

    pub fn engine(&self) -> Engine {
        let (config, ledger) = (Config::load(&self.folder.path().join("lsc.toml")).unwrap(), self.ledger.clone());
        let engine = Engine::of_project(&config).with_marks_in(self.folder.path().join("home"));
        engine.with_services(move |_| Ok(Box::new(ledger.clone())))
    }

    /// `inputs` are such as `count=3 period=March`.
    pub fn run(&self, inputs: &str) -> Report {
        self.launch("ann", inputs, Launch::default()).unwrap()
    }

    pub fn launch(&self, runner: &str, inputs: &str, launch: Launch) -> Result<Report, EngineError> {
        let input = |pair: &str| pair.split_once('=').map(|(name, text)| (name.into(), Given::Typed(text.into())));
        let launch = Launch { inputs: inputs.split(' ').filter_map(input).collect(), ..launch };
        let (engine, project) = (self.engine(), Project::load(None, None, self.folder.path())?);
        let confirmed = engine.prepare(project, Path::new("close"), &launch, runner)?.confirm(true)?;
        caller(runner, |caller| engine.start(confirmed, caller))?.saved()
    }

    pub fn answer(&self, waiting: &Report, answer: Answer) -> Report {
        let (run, request) = (waiting.run().unwrap(), waiting.request.as_ref().map(|request| request.id));
        assert_eq!(waiting.state, Some(State::Waiting));
        caller("ben", |caller| self.engine().answer(run, request, answer, caller)).unwrap().report
    }

    pub fn retry(&self, run: &Report, limits: &[(&str, i64)]) -> Result<Report, EngineError> {
        let limits: Vec<_> = limits.iter().map(|(name, value)| ((*name).into(), Number::whole(*value))).collect();
        caller("ben", |caller| self.engine().retry(run.run().unwrap(), &limits, caller))?.saved()
    }

    pub fn now(&self, run: &Report) -> Report {
        self.engine().report(run.run().unwrap()).unwrap()
    }

    pub fn posted(&self) -> Vec<i64> {
        self.ledger().posted.clone()
    }
}

impl Services for Connection {
    fn start(&mut self, name: &str) -> Result<Started, EngineError> {
        let ledger = self.0.lock().unwrap();
        if ledger.is_down {
            return Err(EngineError::NoConnector(name.into()));
        }
        let tool =
            |name: &str| Tool { name: name.into(), description: String::new(), read: name == "get", schema: None };
        let tools = Some(["get", "post", "note", "set"].map(tool).into());
        let (destination, id) = (format!("{name} {}", ledger.destination), ledger.company.map(String::from));
        Ok(Started {
            connector: Connector { tools, allow_updates: true, ..Connector::named(name) },
            account: Account { destination, id, ..Account::default() },
            repeatable: vec!["set".into()],
        })
    }

    fn prepare_model(&mut self, _: ModelTier) -> Result<(), EngineError> {
        Ok(())
    }
}

impl Host for Connection {
    fn call_tool(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        let mut ledger = self.0.lock().unwrap();
        let error = ledger.errors.pop_front().flatten();
        let n = call.arguments.to_data().unwrap().get("n").and_then(|n| n.as_number()?.to_clamped_whole());
        match &error {
            _ if !call.write => ledger.reads += 1,
            Some(CallError::Refused(_)) => {}
            _ => ledger.posted.extend(n),
        }
        let reply =
            Data::record([("Id", Number::from(ledger.posted.len()).into()), ("Memo", "x".repeat(99).as_str().into())]);
        error.map_or(Ok(ToolReply::Data(reply.to_json())), Err)
    }

    fn ask_model(&mut self, _: &ModelRequest) -> Result<ModelReply, CallError> {
        let mut ledger = self.0.lock().unwrap();
        ledger.model_calls += 1;
        let reply = ModelReply { said: Said::Answer(r#"{"kind": "rent"}"#.into()), cost: Number::whole(1), raw: None };
        ledger.errors.pop_front().flatten().map_or(Ok(reply), Err)
    }
}
