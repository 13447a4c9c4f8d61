//! A ledger, a model and a store, in a process that dies at a chosen point between them.

use std::sync::{Arc, Mutex};

use lsc_engine::store::{Access, Lock, Statement, Store, StoreError, Transaction};
use lsc_engine::{Account, EngineError, Services, Started};
use lsc_vm::catalog::{Connector, Tool};
use lsc_vm::{CallError, Data, Host, JsonText, ModelReply, ModelRequest, ModelTier, Number, Said, ToolCall, ToolReply};

/// What outlives a process.
#[derive(Debug, Default)]
pub struct Outside {
    pub posted: Vec<String>,
    pub keys: Vec<String>,
    pub model_calls: usize,
    /// Those whose reply never reached the store.
    pub model_calls_lost: usize,
    has_unsaved_reply: bool,
    /// The store's answer to each commit is lost, and the commit is tried again.
    pub tries_twice: bool,
    pub is_down: bool,
    /// The connector's settings have been changed.
    pub is_edited: bool,
}

/// Once it has burnt down, the process is dead: nothing that it does has any effect.
#[derive(Clone, Debug)]
pub struct Process {
    fuse: Arc<Mutex<usize>>,
    pub outside: Arc<Mutex<Outside>>,
}

#[derive(Debug)]
pub struct Mortal(pub Arc<dyn Store>, pub Process);

impl Process {
    /// It passes this many points, and dies at the next.
    pub fn new(points: usize, outside: &Arc<Mutex<Outside>>) -> Self {
        let mut state = outside.lock().unwrap();
        state.model_calls_lost += usize::from(std::mem::take(&mut state.has_unsaved_reply));
        Self { fuse: Arc::new(Mutex::new(points + 1)), outside: outside.clone() }
    }

    pub fn is_dead(&self) -> bool {
        *self.fuse.lock().unwrap() == 0
    }

    fn pass_commit(&self) -> Result<(), StoreError> {
        self.outside.lock().unwrap().has_unsaved_reply = false;
        self.pass(StoreError::Unusable)
    }

    fn pass<E>(&self, death: fn(String) -> E) -> Result<(), E> {
        let mut fuse = self.fuse.lock().unwrap();
        *fuse = fuse.saturating_sub(1);
        if *fuse == 0 { Err(death("dead".into())) } else { Ok(()) }
    }
}

pub fn receipt(number: usize) -> JsonText {
    Data::record([("Id", Number::from(number).into())]).to_json()
}

impl Store for Mortal {
    fn transact(
        &self,
        access: Access,
        work: &mut dyn FnMut(&mut dyn Transaction) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        if access == Access::Read {
            return self.0.transact(access, work);
        }
        self.0.transact(access, &mut |sql| work(sql).and_then(|()| self.1.pass(StoreError::Unusable)))?;
        self.1.pass_commit()?;
        let is_lost = self.1.outside.lock().unwrap().tries_twice;
        if is_lost { Err(StoreError::Unconfirmed("its answer was lost".into())) } else { Ok(()) }
    }

    fn change_if(&self, guard: &Statement, changes: &[Statement]) -> Result<bool, StoreError> {
        self.1.pass(StoreError::Unusable)?;
        if !self.0.change_if(guard, changes)? {
            return Ok(false);
        }
        self.1.pass_commit()?;
        if self.1.outside.lock().unwrap().tries_twice { self.0.change_if(guard, changes) } else { Ok(true) }
    }

    fn lock(&self, name: &str) -> Result<Option<Box<dyn Lock>>, StoreError> {
        self.0.lock(name)
    }

    fn is_locked(&self, name: &str) -> Result<bool, StoreError> {
        self.0.is_locked(name)
    }

    fn notify(&self) {
        self.0.notify()
    }

    fn wait_for_notification(&self, seen: u64, most: std::time::Duration) -> u64 {
        self.0.wait_for_notification(seen, most)
    }

    fn compact(&self) -> Result<(), StoreError> {
        self.0.compact()
    }

    fn location(&self) -> String {
        self.0.location()
    }
}

impl Services for Process {
    fn start(&mut self, name: &str) -> Result<Started, EngineError> {
        let tool = |name: &str, read| Tool { name: name.into(), description: String::new(), read, schema: None };
        let tools = Some([tool("post", false), tool("count", true)].into());
        let connector = Connector { tools, allow_updates: true, ..Connector::named(name) };
        let Outside { is_down, is_edited, .. } = *self.outside.lock().unwrap();
        if is_down {
            return Err(EngineError::NoConnector(name.into()));
        }
        let account = Account { destination: is_edited.to_string(), ..Account::default() };
        Ok(Started { connector, account, repeatable: Vec::new() })
    }

    fn prepare_model(&mut self, _: ModelTier) -> Result<(), EngineError> {
        Ok(())
    }
}

impl Host for Process {
    fn call_tool(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        self.pass(CallError::Interrupted)?;
        let mut outside = self.outside.lock().unwrap();
        if call.arguments.as_str().contains("closed period") {
            return Err(CallError::Refused("the period is closed".into()));
        }
        if call.write {
            outside.posted.push(call.arguments.to_string());
            outside.keys.extend(call.key.clone());
        }
        let reply = ToolReply::Data(receipt(outside.posted.len()));
        self.pass(CallError::Interrupted).map(|()| reply)
    }

    fn ask_model(&mut self, request: &ModelRequest) -> Result<ModelReply, CallError> {
        self.pass(CallError::Interrupted)?;
        let mut outside = self.outside.lock().unwrap();
        (outside.model_calls, outside.has_unsaved_reply) = (outside.model_calls + 1, true);
        let said = if request.transcript.is_empty() { "no JSON" } else { r#"{"account": "rent"}"# };
        let reply = ModelReply { said: Said::Answer(said.into()), cost: Number::parse("0.25").unwrap(), raw: None };
        self.pass(CallError::Interrupted).map(|()| reply)
    }
}
