//! Any MCP server, as a connector.
//!
//! A write is sent once, and only in a healthy session. After a call that got no answer, the session is dropped, and
//! the next call starts a new one.

mod destination;
mod failure;
mod http;
mod local;
mod oauth;
mod packing;
mod pipes;
mod process;
mod remote;
mod session;
mod translate;

use std::time::{Duration, Instant};

use lsc_vm::catalog::{Tool, matches_tool};
use lsc_vm::{CallError, ToolCall, ToolReply};
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::ClientLifecycleMode;
use tokio::runtime::Runtime;

use self::failure::{Failure, Recovery};
use self::local::Local;
use self::remote::Remote;
use self::session::Session;
use crate::live::consent::Invite;
use crate::live::error::SetupError;
use crate::live::fence::Fence;
use crate::live::retry::{MAX_WAIT, Retries};
use crate::live::service::{Service, Setup, keys_in};
use crate::replies::ReplyContext;
use crate::settings::ConnectorConfig;

/// A server that is silent about the newer protocol is given ten seconds before the older one is tried.
const MIN_START_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub(crate) struct Mcp {
    server: Server,
    session: Option<Session>,
    timeout: Duration,
    /// When the wait that the server last asked for is over.
    throttled_until: Option<Instant>,
    /// The connector's `lists`.
    lists: Vec<String>,
    destination: String,
    fence: Fence,
    runtime: Runtime,
}

#[derive(Debug)]
enum Server {
    Local(Local),
    Remote(Box<Remote>),
}

pub(crate) fn login(setup: &Setup<'_>, redirect: Option<&str>, invite: Invite<'_>) -> Result<(), SetupError> {
    let mut login = || Remote::new(setup)?.login(&runtime()?, redirect, invite);
    login().map_err(|problem| setup.unusable(problem))
}

/// The runtime has its own thread, so that a server's pings are answered between calls.
fn runtime() -> Result<Runtime, String> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_stack_size(8 << 20).enable_all().build();
    runtime.map_err(|error| format!("cannot start a thread for it: {error}"))
}

impl Mcp {
    /// The server is started by the first call.
    pub(crate) fn open(setup: &Setup<'_>) -> Result<Self, SetupError> {
        let server = match setup.config.url {
            Some(_) => Remote::new(setup).map(Box::new).map(Server::Remote),
            None => Local::new(setup).map(Server::Local),
        };
        let server = server.map_err(|problem| setup.unusable(problem))?;
        let (name, settings) = match &server {
            Server::Local(local) => local.identity(),
            Server::Remote(remote) => remote.identity(),
        };
        let destination = destination::destination(setup.config, &name, &settings);
        let runtime = runtime().map_err(|problem| setup.unusable(problem))?;
        Ok(Self {
            server,
            session: None,
            timeout: setup.config.timeout(),
            throttled_until: None,
            lists: setup.config.lists.clone(),
            destination,
            fence: setup.fence.clone(),
            runtime,
        })
    }

    /// Runs `work` in a healthy session. Only work that changes nothing is ever retried.
    fn perform<T>(&mut self, write: bool, work: impl Fn(&mut Session) -> Result<T, Failure>) -> Result<T, CallError> {
        let (mut retries, mut renewed) = (Retries::default(), false);
        // A write that was throttled is not sent again, so the next call does the waiting.
        if let Some(end) = self.throttled_until.take() {
            std::thread::sleep(end.saturating_duration_since(Instant::now()));
        }
        loop {
            let (failure, sent) = match self.healthy_session() {
                Ok(session) => match work(session) {
                    Ok(value) => return Ok(value),
                    Err(failure) => (failure, true),
                },
                Err(failure) => (failure.unsent(), false),
            };
            let renew = matches!(failure.recovery, Recovery::NewSession | Recovery::NewToken);
            if renew || matches!(failure.error, CallError::Interrupted(_)) {
                self.session.iter_mut().for_each(Session::invalidate);
            }
            if let (Recovery::NewToken, Server::Remote(remote)) = (failure.recovery, &mut self.server)
                && (renewed || !remote.drop_token())
            {
                return Err(CallError::Refused(remote.unauthorized_message()));
            }
            let wait = match failure.recovery {
                Recovery::Wait { asked, .. } if write && sent => {
                    self.throttled_until = asked.filter(|wait| *wait <= MAX_WAIT).map(|wait| Instant::now() + wait);
                    None
                }
                _ if write && sent => None,
                Recovery::Wait { is_throttled, asked } => retries.next_wait(is_throttled, asked),
                _ => (renew && !std::mem::replace(&mut renewed, true)).then_some(Duration::ZERO),
            };
            std::thread::sleep(wait.ok_or(failure.error)?);
        }
    }

    fn healthy_session(&mut self) -> Result<&mut Session, Failure> {
        let new_token = match &mut self.server {
            Server::Local(_) => false,
            Server::Remote(remote) => remote.update_token(&self.runtime).map_err(Failure::refused)?,
        };
        let healthy =
            self.session.take().and_then(|mut session| (!new_token && session.is_healthy()).then_some(session));
        let session = healthy.map_or_else(|| self.start_session(), Ok)?;
        Ok(self.session.insert(session))
    }

    fn start_session(&self) -> Result<Session, Failure> {
        let start = |mode| {
            let _inside = self.runtime.enter();
            let (runtime, timeout) = (self.runtime.handle(), self.timeout.max(MIN_START_TIMEOUT));
            match &self.server {
                Server::Local(local) => Session::start(local.connect()?, mode, runtime, timeout),
                Server::Remote(remote) => Session::start(remote.connect()?, mode, runtime, timeout),
            }
        };
        let any_version = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        match start(any_version) {
            // Some older servers crash on a request that they do not know.
            Err(Failure { recovery: Recovery::OlderProtocol, .. }) => start(ClientLifecycleMode::Initialize),
            started => started,
        }
    }
}

impl Service for Mcp {
    fn list_tools(&mut self) -> Result<Option<Vec<Tool>>, CallError> {
        let tools = self.perform(false, |session| Ok(session.tools.clone()))?;
        Ok(Some(translate::tools(&tools)))
    }

    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        let arguments = serde_json::from_str(call.arguments.as_str())
            .map_err(|error| CallError::Refused(format!("its arguments cannot be sent: {error}")))?;
        let (request, timeout) =
            (CallToolRequestParams::new(call.tool.clone()).with_arguments(arguments), self.timeout);
        let fence = call.write.then(|| self.fence.clone());
        let response = self.perform(call.write, |session| {
            fence.iter().try_for_each(Fence::pass).map_err(|held| Failure::refused(held.to_string()))?;
            session.call(request.clone(), timeout)
        })?;
        let is_declared_list = self.lists.iter().any(|pattern| matches_tool(pattern, &call.tool));
        translate::reply(response, ReplyContext { call, is_declared_list })
    }

    fn probe(&mut self) -> Result<String, CallError> {
        self.perform(false, |session| Ok(session.describe()))
    }

    fn destination(&self) -> String {
        self.destination.clone()
    }

    fn credentials(&self, config: &ConnectorConfig) -> Option<String> {
        Some(if let Server::Local(local) = &self.server { local.identity().1 } else { keys_in(config) })
    }

    fn repeatable(&self) -> Vec<String> {
        self.session.as_ref().map(|session| translate::idempotent_tools(&session.tools)).unwrap_or_default()
    }

    fn sign_in(&self) -> Option<&str> {
        if let Server::Remote(remote) = &self.server { remote.sign_in() } else { None }
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        // Closing the session needs the runtime, so the session goes first.
        self.session = None;
    }
}
