//! The host that reaches real connectors and models.
//!
//! A connector is started only when it is asked for, and stops when the host is dropped. No secret leaves in a reply
//! or in an error.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use lsc_vm::catalog::Tool;
use lsc_vm::{
    CallError, ConcurrentCall, ConcurrentHost, Data, Host, Limits, ModelReply, ModelRequest, ModelTier, Number, Page,
    PageRequest, PendingReply, Preparation, Reply, Target, ToolCall, ToolReply,
};
use sha2::{Digest, Sha256};

use crate::document_store::DocumentStore;
use crate::live::consent::Invite;
use crate::live::documents::Documents;
use crate::live::error::SetupError;
use crate::live::fence::{Fence, MaySend};
use crate::live::guarded::{GuardedModel, GuardedService};
use crate::live::secrets::Secrets;
use crate::live::service::{Service, Setup};
use crate::live::sizes::Sizes;
use crate::live::tokens::{TokenFile, TokenStore};
use crate::models::live::Models;
use crate::registry::types_help;
use crate::settings::Settings;
use crate::started::{Account, Started};

#[derive(Debug)]
pub struct LiveHost {
    config: Settings,
    secrets: Secrets,
    tokens: Arc<dyn TokenStore>,
    services: BTreeMap<String, Running>,
    models: Models,
    fence: Fence,
    documents: Documents,
    sizes: Sizes,
}

#[derive(Debug)]
struct Running {
    service: Box<dyn Service>,
    /// Whether its last read was so quick that overlapping would gain nothing.
    is_quick: Arc<AtomicBool>,
}

impl LiveHost {
    /// No connector is started yet.
    pub fn new(config: impl Into<Settings>) -> Self {
        Self {
            config: config.into(),
            secrets: Secrets::default(),
            tokens: Arc::new(TokenFile::default()),
            services: BTreeMap::new(),
            models: Models::default(),
            fence: Fence::default(),
            documents: Documents::default(),
            sizes: Sizes::default(),
        }
    }

    /// Keeps tokens in this store instead of the user's token file.
    pub fn with_tokens(mut self, tokens: Arc<dyn TokenStore>) -> Self {
        self.tokens = tokens;
        self
    }

    /// Sets the check that is made just before each write is sent.
    pub fn ask_before_writes(&mut self, may_send: MaySend) {
        self.fence.set(may_send);
    }

    /// Keeps the documents that are read from now on in this store, instead of in memory.
    pub fn keep_documents_in(&mut self, store: Arc<dyn DocumentStore>) {
        self.documents.set(store);
    }

    /// Lets files and replies be as large as a run with these limits may need.
    pub fn set_limits(&mut self, limits: &Limits) {
        self.sizes.set(limits);
    }

    /// Starts the connector that the config calls `name`, and lists its tools afresh.
    pub fn start(&mut self, name: &str) -> Result<Started, SetupError> {
        let setup = self.setup(name)?;
        let unreachable = || setup.unusable("it has no command, url or known type").with_help(types_help());
        let mut service = (setup.config.connector_type().ok_or_else(unreachable)?.open)(&setup)?;
        let mut connector = setup.config.connector(name);
        if let Some(tools) = service.list_tools().map_err(|error| setup.unusable(error))? {
            connector.tools = Some(tools.into_iter().map(|tool| self.without_secrets(tool)).collect());
        }
        let account = Account {
            destination: service.destination(),
            id: service.account_id(),
            credentials: service.credentials(setup.config).map(|keys| format!("{:x}", Sha256::digest(keys))),
            sign_in: service.sign_in().map(String::from),
        };
        let repeatable = [service.repeatable(), setup.config.repeatable.clone()].concat();
        self.services.insert(name.into(), Running { service, is_quick: Arc::default() });
        Ok(Started { connector, account, repeatable })
    }

    /// Tests a started connector, and describes the server that answered.
    pub fn probe(&mut self, name: &str) -> Result<String, SetupError> {
        let answer = self.guarded(name).and_then(|guarded| guarded.service.probe());
        let setup = self.setup(name)?;
        answer.map(|answer| self.secrets.redact(answer)).map_err(|error| setup.unusable(error))
    }

    /// Asks a person for their consent, and stores the tokens. `redirect` is the OAuth redirect address.
    pub fn login(&self, name: &str, redirect: Option<&str>, invite: Invite<'_>) -> Result<(), SetupError> {
        let setup = self.setup(name)?;
        match setup.config.connector_type().and_then(|known| known.login) {
            Some(login) => login(&setup, redirect, invite),
            None => Err(setup.unusable(format!("it is {}, which takes no login", setup.config.description()))),
        }
    }

    /// Finds what is wrong with a tier's settings, without calling its model.
    pub fn prepare_model(&mut self, tier: ModelTier) -> Result<(), SetupError> {
        self.models.get(tier, &self.config, &self.secrets).map(drop)
    }

    /// Tests a tier's address and key at no cost, and describes the server that answered.
    pub fn probe_model(&mut self, tier: ModelTier) -> Result<String, SetupError> {
        let found = self.models.get(tier, &self.config, &self.secrets)?.probe();
        found.map_err(|error| SetupError::model(tier, self.secrets.redact(error.to_string())))
    }

    fn setup<'a>(&'a self, name: &'a str) -> Result<Setup<'a>, SetupError> {
        let config = self.config.connectors.get(name);
        let config = config.ok_or_else(|| SetupError::connector(name, "lsc.toml does not have it".into()))?;
        let folder = self.config.folder.as_deref().unwrap_or(".".as_ref());
        Ok(Setup {
            name,
            config,
            folder,
            secrets: &self.secrets,
            tokens: &self.tokens,
            fence: &self.fence,
            documents: &self.documents,
            sizes: &self.sizes,
            timezone: self.config.timezone.as_ref(),
            help: config.misspelt_type_help(),
        })
    }

    /// A server may give a key from its environment as an argument's default.
    fn without_secrets(&self, tool: Tool) -> Tool {
        let redact =
            |text: String| if self.secrets.found_in(&text).is_some() { self.secrets.redact(text) } else { text };
        // A secret in a key or a number cannot be redacted, so such a schema is dropped.
        let is_clean = |schema: &Data| self.secrets.found_in(schema.to_json().as_str()).is_none();
        let schema = tool.schema.map(|schema| each_text(schema, &redact)).filter(is_clean);
        Tool { description: redact(tool.description), schema, ..tool }
    }

    fn guarded(&mut self, name: &str) -> Result<GuardedService<'_>, CallError> {
        let running = self.services.get_mut(name);
        let Running { service, is_quick } =
            running.ok_or_else(|| CallError::Refused(format!("the connector {name} has not been started")))?;
        Ok(GuardedService { service: service.as_mut(), secrets: &self.secrets, is_quick })
    }

    fn model(&mut self, tier: ModelTier) -> Result<GuardedModel, CallError> {
        let model = self.models.get(tier, &self.config, &self.secrets);
        let model = model.map_err(|error| self.secrets.redact_error(CallError::Refused(error.to_string())))?;
        Ok(GuardedModel { model, secrets: self.secrets.clone(), documents: self.documents.clone() })
    }
}

impl Host for LiveHost {
    fn prepare_write(&mut self, write: &Preparation) -> Result<(), CallError> {
        self.guarded(&write.call.connector)?.service.prepare(write).map_err(|error| self.secrets.redact_error(error))
    }

    fn call_tool(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        self.guarded(&call.connector)?.call_tool(call)
    }

    fn fetch_page(&mut self, request: &PageRequest) -> Result<Page, CallError> {
        self.guarded(&request.connector)?.fetch_page(request)
    }

    fn ask_model(&mut self, request: &ModelRequest) -> Result<ModelReply, CallError> {
        self.model(request.tier)?.ask_model(request)
    }
}

impl ConcurrentHost for LiveHost {
    fn concurrency(&mut self, target: &Target) -> usize {
        match target {
            Target::Model(tier) => self.model(*tier).map_or(1, |guarded| guarded.model.concurrency()),
            Target::Connector(name) => match (self.services.get(name), self.config.connectors.get(name)) {
                (Some(running), Some(config)) => running.service.concurrency(config.concurrency()),
                _ => 1,
            },
        }
    }

    fn is_quick(&mut self, target: &Target) -> bool {
        let Target::Connector(name) = target else { return false };
        let running = self.services.get(name);
        running.is_some_and(|running| running.is_quick.load(Ordering::Relaxed) || running.service.reader().is_none())
    }

    fn most_cost(&mut self, request: &ModelRequest) -> Option<Number> {
        Some(self.model(request.tier).ok()?.model.most_cost(request))
    }

    fn start(&mut self, call: ConcurrentCall) -> PendingReply {
        match call.target() {
            Target::Model(tier) if let Ok(mut model) = self.model(tier) => {
                on_thread(move || call.as_call().answered_by(&mut model))
            }
            Target::Connector(name)
                if let Some(Running { service, is_quick }) = self.services.get(&name)
                    && let Some(mut reader) = service.reader() =>
            {
                let (secrets, is_quick) = (self.secrets.clone(), is_quick.clone());
                on_thread(move || {
                    call.as_call().answered_by(&mut GuardedService {
                        service: &mut *reader,
                        secrets: &secrets,
                        is_quick: &is_quick,
                    })
                })
            }
            _ => PendingReply::of(call.as_call().answered_by(self)),
        }
    }
}

/// `work` is dropped before its reply is handed over, so a server that it holds stops with the host.
fn on_thread(work: impl FnOnce() -> Option<Reply> + Send + 'static) -> PendingReply {
    let (sender, pending) = PendingReply::channel();
    // If it cannot start, the sender is dropped, which fails the call.
    _ = std::thread::Builder::new().name("call".into()).stack_size(8 << 20).spawn(move || sender.send(work()));
    pending
}

fn each_text(data: Data, change: &impl Fn(String) -> String) -> Data {
    match data {
        Data::Text(text) => Data::Text(change(text)),
        Data::List(items) => Data::List(items.into_iter().map(|item| each_text(item, change)).collect()),
        Data::Dict(fields) => {
            Data::Dict(fields.into_iter().map(|(name, value)| (name, each_text(value, change))).collect())
        }
        other => other,
    }
}
