//! The live host of an agent's script. It passes on only reads that are in scope, as a second defence behind the
//! checker and the dry run.

use std::collections::BTreeSet;

use logicscript::engine::vm::{
    CallError, Catalog, Host, ModelReply, ModelRequest, ModelTier, Page, PageRequest, Preparation, ToolCall, ToolReply,
};
use logicscript::engine::{EngineError, Services};
use lsc_connectors::{LiveHost, SetupError, Started};

use crate::scope::Scope;

#[derive(Debug)]
pub(crate) struct Guard {
    host: LiveHost,
    scope: Scope,
    log: fn(&str),
    /// The allowed calls, each as a started connector and one of its tools.
    reads: BTreeSet<(String, String)>,
    started: Catalog,
}

impl Guard {
    pub(crate) fn new(host: LiveHost, scope: Scope, log: fn(&str)) -> Self {
        Self { host, scope, log, reads: BTreeSet::new(), started: Catalog::default() }
    }
}

impl Services for Guard {
    fn start(&mut self, name: &str) -> Result<Started, EngineError> {
        if !self.scope.shows(name) {
            return Err(EngineError::NoConnector(name.into()));
        }
        let started = self.host.start(name)?;
        let connector = &started.connector;
        if let Err(error) = self.scope.check_hidden(connector) {
            (self.log)(&error.to_string());
            let problem = "a mistake in the settings closes it, and the server's log describes that".into();
            return Err(SetupError::connector(name, problem).into());
        }
        let tools = connector.known_tools().iter();
        let reads = tools.filter(|tool| connector.only_reads(&tool.name) && self.scope.shows_tool(name, tool));
        self.reads.extend(reads.map(|tool| (name.to_owned(), tool.name.clone())));
        self.started.connectors.push(connector.clone());
        Ok(started)
    }

    fn prepare_model(&mut self, tier: ModelTier) -> Result<(), EngineError> {
        Services::prepare_model(&mut self.host, tier)
    }

    fn keep_documents_in(&mut self, store: std::sync::Arc<dyn lsc_connectors::DocumentStore>) {
        self.host.keep_documents_in(store);
    }
}

impl Host for Guard {
    /// A refused write quotes the records that were looked up, so lookups are made only if the script may also query
    /// the connector.
    fn prepare_write(&mut self, write: &Preparation) -> Result<(), CallError> {
        match self.scope.may_query(&write.call.connector) {
            true => self.host.prepare_write(write),
            false => lsc_connectors::check_write(&self.started, write),
        }
    }

    fn call_tool(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        let is_read = !call.write && self.reads.contains(&(call.connector.clone(), call.tool.clone()));
        if is_read { self.host.call_tool(call) } else { Err(withheld()) }
    }

    fn fetch_page(&mut self, request: &PageRequest) -> Result<Page, CallError> {
        if self.scope.may_query(&request.connector) { self.host.fetch_page(request) } else { Err(withheld()) }
    }

    fn ask_model(&mut self, request: &ModelRequest) -> Result<ModelReply, CallError> {
        self.host.ask_model(request)
    }
}

fn withheld() -> CallError {
    CallError::Unavailable("An agent's script may not make this call.".into())
}
