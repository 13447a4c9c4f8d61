//! One session with a server, from the handshake to its close. Every wait has a timeout.

use std::time::{Duration, Instant};

use futures::TryFutureExt;
use lsc_vm::wording::counted;
use parking_lot::Mutex;
use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ClientConfig, Implementation, ProtocolVersion, Tool};
use rmcp::service::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::Transport;
use tokio::runtime::Handle;

use super::failure::{Failure, Recovery};
use super::http::LastErrorStatus;
use super::process::Process;
use crate::live::server_queue::ServerQueue;

const MAX_PAGES_OF_TOOLS: usize = 1_000;
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
/// A server may forget a session that is idle, and a write that finds this out is not sent again.
const MAX_IDLE: Duration = Duration::from_secs(30);

pub(super) struct Connection<T> {
    pub(super) transport: T,
    pub(super) peer: Peer,
}

/// The server's process or HTTP status, which tell more about a failure than the protocol does.
#[derive(Debug)]
pub(super) enum Peer {
    Process(Mutex<Process>),
    Http(LastErrorStatus),
}

#[derive(Debug)]
pub(super) struct Session {
    pub(super) tools: Vec<Tool>,
    client: RunningService<RoleClient, ClientConfig>,
    peer: Peer,
    runtime: Handle,
    /// `None` once the session is invalidated.
    last_used: Mutex<Option<Instant>>,
}

impl Session {
    pub(super) fn start(
        Connection { transport, peer }: Connection<impl Transport<RoleClient> + 'static>,
        mode: ClientLifecycleMode,
        runtime: &Handle,
        timeout: Duration,
    ) -> Result<Self, Failure> {
        let client_config =
            ClientConfig::new(Default::default(), Implementation::new("lsc", env!("CARGO_PKG_VERSION")))
                .with_protocol_version(ProtocolVersion::V_2025_11_25);
        let handshake =
            client_config.serve_with_lifecycle(transport, mode).map_err(|error| Failure::of_handshake(&error));
        let client = peer.wait(runtime, timeout, handshake)?;
        let mut session = Self { tools: Vec::new(), client, peer, runtime: runtime.clone(), last_used: None.into() };
        // Every session lists the tools, since their schemas say which arguments also travel as headers.
        let listed = session.peer.wait(runtime, timeout, async {
            session.client.set_response_cache_config(ClientCacheConfig::disabled()).await;
            session
                .client
                .list_all_tools_with_max_pages(MAX_PAGES_OF_TOOLS)
                .await
                .map_err(|error| Failure::of_request(&error))
        })?;
        (session.tools, session.last_used) = (listed.items, Some(Instant::now()).into());
        Ok(session)
    }

    pub(super) fn call(
        &self,
        request: CallToolRequestParams,
        limit: Duration,
        queue: &ServerQueue,
    ) -> Result<CallToolResponse, Failure> {
        // `call_tool` would send it again for as long as the server asks for more input.
        let call = self.client.call_tool_once(request).map_err(|error| Failure::of_request(&error));
        let outcome = self.runtime.block_on(queue.within(limit, call));
        self.last_used.lock().iter_mut().for_each(|last_used| *last_used = Instant::now());
        self.peer.explained(outcome, limit).map_err(Failure::on_one_line)
    }

    /// The calls that are under way in it go on.
    pub(super) fn invalidate(&self) {
        *self.last_used.lock() = None;
    }

    pub(super) fn is_healthy(&self) -> bool {
        let last_used = *self.last_used.lock();
        let Some(last_used) = last_used.filter(|_| !self.client.is_transport_closed()) else { return false };
        match &self.peer {
            Peer::Process(process) => process.lock().is_running(),
            Peer::Http(_) => last_used.elapsed() < MAX_IDLE,
        }
    }

    pub(super) fn describe(&self) -> String {
        let server = self.client.peer_info().map(|info| {
            let name = info.server_info.as_ref().map(|server| format!("{} {}", server.name, server.version));
            format!("{}, MCP {}", name.as_deref().map_or("a server", str::trim), info.protocol_version)
        });
        format!("{}, {}", server.unwrap_or_default(), counted(self.tools.len(), "tool"))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // If this fails, a local server is still stopped, and a remote one expires the session.
        let _ = self.runtime.block_on(self.client.close_with_timeout(CLOSE_TIMEOUT));
    }
}

impl Peer {
    fn wait<T>(
        &self,
        runtime: &Handle,
        limit: Duration,
        request: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        self.explained(within(runtime, limit, request), limit)
    }

    /// Adds to a failure what is known outside the protocol. `None` is a timeout.
    fn explained<T>(&self, outcome: Option<Result<T, Failure>>, limit: Duration) -> Result<T, Failure> {
        outcome.unwrap_or_else(|| Err(Failure::timeout(limit))).map_err(|failure| self.explain(failure))
    }

    fn explain(&self, failure: Failure) -> Failure {
        match self {
            Self::Process(process) if failure.unanswered => {
                let exit_details = process.lock().exit_details();
                failure.with_detail(&exit_details)
            }
            Self::Process(_) => failure,
            Self::Http(refusal) => match refusal.take() {
                // After a timeout, a refusal belongs to the cancellation and not to the call.
                Some(status) if failure.recovery != Recovery::MoreTime => failure.with_status(status),
                _ => failure,
            },
        }
    }
}

/// `None` on a timeout, which cancels the request at the server. Progress notifications do not extend the limit.
pub(super) fn within<T>(runtime: &Handle, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    runtime.block_on(async { tokio::time::timeout(limit, work).await }).ok()
}
