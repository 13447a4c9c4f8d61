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
mod tool_call;
mod translate;

use std::sync::Arc;
use std::time::{Duration, Instant};

use lsc_vm::catalog::{Tool, matches_tool};
use lsc_vm::{CallError, ToolCall, ToolReply};
use parking_lot::{Mutex, MutexGuard};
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
use crate::live::server_queue::ServerQueue;
use crate::live::service::{Service, Setup, keys_in};
use crate::live::throttle::Throttle;
use crate::replies::ReplyContext;
use crate::settings::ConnectorConfig;

/// A server that is silent about the newer protocol is given ten seconds before the older one is tried.
const MIN_START_TIMEOUT: Duration = Duration::from_secs(15);

/// Its clones share the server and its sessions.
#[derive(Clone, Debug)]
pub(crate) struct Mcp(Arc<Client>);

#[derive(Debug)]
struct Client {
    /// Closing a session needs the runtime, so this comes first.
    state: Mutex<State>,
    timeout: Duration,
    throttle: Throttle,
    queue: ServerQueue,
    /// The connector's `lists`.
    lists: Vec<String>,
    destination: String,
    sign_in: Option<String>,
    fence: Fence,
    runtime: Runtime,
}

#[derive(Debug)]
struct State {
    server: Server,
    /// A local server has one, for all calls. Over HTTP a session has one call at a time, so that the status of a
    /// failure is known to be that call's.
    sessions: Vec<Arc<Session>>,
    /// When the wait that the server last asked of a write is over.
    throttled_until: Option<Instant>,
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
        let sign_in = if let Server::Remote(remote) = &server { remote.sign_in().map(String::from) } else { None };
        Ok(Self(Arc::new(Client {
            state: Mutex::new(State { server, sessions: Vec::new(), throttled_until: None }),
            timeout: setup.config.timeout(),
            throttle: Throttle::default(),
            queue: ServerQueue::default(),
            lists: setup.config.lists.clone(),
            destination,
            sign_in,
            fence: setup.fence.clone(),
            runtime,
        })))
    }
}

impl Client {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Runs `work` in a healthy session. Only work that changes nothing is ever retried.
    fn perform<T>(&self, write: bool, work: impl Fn(&Session) -> Result<T, Failure>) -> Result<T, CallError> {
        let (mut retries, mut renewed) = (Retries::default(), false);
        // A write that was throttled is not sent again, so the next call does the waiting.
        let throttled_until = self.state().throttled_until;
        if let Some(end) = throttled_until {
            std::thread::sleep(end.saturating_duration_since(Instant::now()));
        }
        loop {
            let permit = self.throttle.enter();
            let (failure, session) = match self.healthy_session() {
                Ok(session) => match work(&session) {
                    Ok(value) => return Ok(value),
                    Err(failure) => (failure, Some(session)),
                },
                Err(failure) => (failure.unsent(), None),
            };
            let (renew, sent) =
                (matches!(failure.recovery, Recovery::NewSession | Recovery::NewToken), session.is_some());
            if renew || matches!(failure.error, CallError::Interrupted(_)) {
                session.iter().for_each(|session| session.invalidate());
            }
            drop(session);
            if let (Recovery::NewToken, Server::Remote(remote)) = (failure.recovery, &mut self.state().server)
                && (renewed || !remote.drop_token())
            {
                return Err(CallError::Refused(remote.unauthorized_message()));
            }
            let wait = match failure.recovery {
                Recovery::Wait { asked, .. } if write && sent => {
                    self.state().throttled_until =
                        asked.filter(|wait| *wait <= MAX_WAIT).map(|wait| Instant::now() + wait);
                    None
                }
                _ if write && sent => None,
                Recovery::Wait { is_throttled, asked } => permit.next_wait(&mut retries, is_throttled, asked),
                // Another read may have brought the server down. With fewer at once, only that one fails.
                Recovery::None if matches!(failure.error, CallError::Interrupted(_)) && permit.was_crowded() => {
                    permit.next_wait(&mut retries, true, Some(Duration::ZERO))
                }
                _ => (renew && !std::mem::replace(&mut renewed, true)).then_some(Duration::ZERO),
            };
            std::thread::sleep(wait.ok_or(failure.error)?);
        }
    }

    fn healthy_session(&self) -> Result<Arc<Session>, Failure> {
        let State { server, sessions, .. } = &mut *self.state();
        let (is_shared, new_token) = match server {
            Server::Local(_) => (true, false),
            Server::Remote(remote) => (false, remote.update_token(&self.runtime).map_err(Failure::refused)?),
        };
        sessions.retain(|session| !new_token && session.is_healthy());
        if let Some(session) = sessions.iter().find(|session| is_shared || Arc::strong_count(session) == 1) {
            return Ok(session.clone());
        }
        let session = Arc::new(self.start_session(server)?);
        sessions.push(session.clone());
        Ok(session)
    }

    fn start_session(&self, server: &Server) -> Result<Session, Failure> {
        let start = |mode| {
            let _inside = self.runtime.enter();
            let (runtime, timeout) = (self.runtime.handle(), self.timeout.max(MIN_START_TIMEOUT));
            match server {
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
        let tools = self.0.perform(false, |session| Ok(session.tools.clone()))?;
        Ok(Some(translate::tools(&tools)))
    }

    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        let arguments = serde_json::from_str(call.arguments.as_str())
            .map_err(|error| CallError::Refused(format!("its arguments cannot be sent: {error}")))?;
        let Client { timeout, queue, fence, lists, .. } = &*self.0;
        let request = CallToolRequestParams::new(call.tool.clone()).with_arguments(arguments);
        let fence = call.write.then(|| fence.clone());
        let response = self.0.perform(call.write, |session| {
            fence.iter().try_for_each(Fence::pass).map_err(|held| Failure::refused(held.to_string()))?;
            session.call(request.clone(), *timeout, queue)
        })?;
        let is_declared_list = lists.iter().any(|pattern| matches_tool(pattern, &call.tool));
        translate::reply(response, ReplyContext { call, is_declared_list })
    }

    fn probe(&mut self) -> Result<String, CallError> {
        self.0.perform(false, |session| Ok(session.describe()))
    }

    fn reader(&self) -> Option<Box<dyn Service>> {
        Some(Box::new(self.clone()))
    }

    fn concurrency(&self, wanted: usize) -> usize {
        self.0.throttle.width(wanted)
    }

    fn destination(&self) -> String {
        self.0.destination.clone()
    }

    fn credentials(&self, config: &ConnectorConfig) -> Option<String> {
        Some(if let Server::Local(local) = &self.0.state().server { local.identity().1 } else { keys_in(config) })
    }

    fn repeatable(&self) -> Vec<String> {
        self.0.state().sessions.first().map(|session| translate::idempotent_tools(&session.tools)).unwrap_or_default()
    }

    fn sign_in(&self) -> Option<&str> {
        self.0.sign_in.as_deref()
    }
}
