//! What a failure of the protocol means: whether a write may have been made, and whether a read is worth repeating.
//!
//! A failure is `Interrupted` unless it shows that the server did nothing.

use std::error::Error;
use std::time::Duration;

use lsc_vm::CallError;
use reqwest::StatusCode;
use rmcp::model::ErrorCode;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::{ErrorData, ServiceError};

use crate::live::http::cause;
use crate::live::retry::retry_after;
use crate::live::sizes::too_large;

const UNREADABLE: &str = "its reply is not one that MCP allows";
/// The MCP project's libraries give these for a request that got no reply, and a proxy passes them on.
const REQUEST_TIMEOUT: ErrorCode = ErrorCode(-32001);
const CONNECTION_CLOSED: ErrorCode = ErrorCode(-32000);

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) error: CallError,
    pub(super) recovery: Recovery,
    /// Whether the server gave no reason of its own.
    pub(super) unanswered: bool,
    pub(super) in_handshake: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Recovery {
    None,
    MoreTime,
    Wait { is_throttled: bool, asked: Option<Duration> },
    NewSession,
    NewToken,
    OlderProtocol,
}

impl Failure {
    pub(super) fn refused(cause: String) -> Self {
        Self { error: CallError::Refused(cause), recovery: Recovery::None, unanswered: true, in_handshake: false }
    }

    fn interrupted(cause: impl Into<String>) -> Self {
        Self {
            error: CallError::Interrupted(cause.into()),
            recovery: Recovery::None,
            unanswered: true,
            in_handshake: false,
        }
    }

    pub(super) fn timeout(limit: Duration) -> Self {
        let cause = format!("no reply came within {} seconds, which is its timeout", limit.as_secs_f32());
        Self { recovery: Recovery::MoreTime, ..Self::interrupted(cause) }
    }

    pub(super) fn of_request(error: &ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::of_server(error),
            ServiceError::TransportSend(error) => Self::of_transport(error),
            ServiceError::TransportClosed => Self::interrupted("the connection ended before a reply came"),
            ServiceError::ListPaginationExceeded { .. } => Self::interrupted("its list of tools has no end"),
            ServiceError::Cancelled { .. } => Self::interrupted("the server cancelled the call"),
            ServiceError::ResponseDecode { path, source, .. } => {
                Self::interrupted(format!("{UNREADABLE}: at {path}, {source}"))
            }
            _ => Self::interrupted(UNREADABLE),
        }
    }

    pub(super) fn of_handshake(error: &ClientInitializeError) -> Self {
        let broken = |failure: Self| match (&failure.error, failure.recovery) {
            (CallError::Interrupted(_), Recovery::None) => Self { recovery: Recovery::OlderProtocol, ..failure },
            _ => failure,
        };
        let failure = match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => Self::of_handshake(fallback),
            ClientInitializeError::JsonRpcError(error) => Self::of_server(error),
            ClientInitializeError::TransportError { error, .. } => broken(Self::of_transport(error)),
            ClientInitializeError::ConnectionClosed(_) => {
                broken(Self::interrupted("it did not answer as an MCP server"))
            }
            ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => {
                let versions = lsc_vm::wording::listed(server_supported);
                broken(Self::interrupted(format!("it speaks only versions of MCP that lsc does not: {versions}")))
            }
            _ => broken(Self::interrupted(UNREADABLE)),
        };
        Self { in_handshake: true, ..failure }
    }

    /// An internal error is the protocol's own 500: the tool may have got half way.
    fn of_server(error: &ErrorData) -> Self {
        let said = error.message.to_string();
        let failure = match error.code {
            ErrorCode::INTERNAL_ERROR => Self::interrupted(format!("something went wrong at the server: {said}")),
            // Servers use the second code for refusals of their own too.
            code if code == REQUEST_TIMEOUT
                || code == CONNECTION_CLOSED && said.to_lowercase().contains("connection closed") =>
            {
                Self::interrupted(format!("the server got no reply itself: {said}"))
            }
            ErrorCode::PARSE_ERROR | ErrorCode::INVALID_REQUEST | ErrorCode::METHOD_NOT_FOUND => Self::refused(said),
            // The TypeScript SDK also gives this code when a tool has run, and its output is not valid.
            ErrorCode::INVALID_PARAMS
                if !said.contains("Output validation") && !said.contains("structured content") =>
            {
                Self::refused(said)
            }
            _ => Self { error: CallError::Failed(said), ..Self::interrupted("") },
        };
        Self { unanswered: false, ..failure }
    }

    fn of_transport(error: &DynamicTransportError) -> Self {
        let error: &(dyn Error + 'static) = error.error.as_ref();
        match error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
            Some(StreamableHttpError::Client(error)) if error.is_connect() => {
                Self::refused(format!("cannot connect: {}", cause(error)))
            }
            Some(StreamableHttpError::Client(error)) => {
                Self::interrupted(format!("the connection broke: {}", cause(error)))
            }
            Some(StreamableHttpError::SessionExpired) => {
                Self { recovery: Recovery::NewSession, ..Self::refused("the server had ended the session".into()) }
            }
            Some(StreamableHttpError::HttpStatus(status)) => {
                let asked = status.retry_after.as_deref().and_then(retry_after);
                Self { recovery: Recovery::Wait { is_throttled: false, asked }, ..Self::interrupted(UNREADABLE) }
            }
            Some(StreamableHttpError::InsufficientScope(denied)) => {
                let scope = denied.required_scope.as_deref().unwrap_or("that it asks for");
                let advice = format!("add the scope {scope} to the connector's scopes, and log in again");
                Self { unanswered: false, ..Self::refused(advice) }
            }
            Some(StreamableHttpError::ResponseBodyTooLarge { max_size }) => {
                Self::interrupted(too_large("its reply is", *max_size as u64))
            }
            Some(StreamableHttpError::ReservedHeaderConflict(name)) => {
                Self::refused(format!("the header {name} belongs to MCP; take it out of headers"))
            }
            Some(_) => Self::interrupted(UNREADABLE),
            None => Self::interrupted("the server stopped listening"),
        }
    }

    /// The status outranks whatever the body said.
    pub(super) fn with_status(self, status: StatusCode) -> Self {
        let detail = match status {
            _ if status.is_redirection() => "; lsc follows no redirect, so url must be the final address".into(),
            _ if self.unanswered => String::new(),
            _ => format!(": {}", self.error),
        };
        let cause = format!("the server answered {status}{detail}");
        let recovery = match (status.as_u16(), self.recovery) {
            (_, Recovery::NewSession) => return self,
            (401, _) => Recovery::NewToken,
            (code @ (429 | 502..=504), earlier) => {
                let asked = if let Recovery::Wait { asked, .. } = earlier { asked } else { None };
                Recovery::Wait { is_throttled: code == 429, asked }
            }
            // Some older servers answer so to a request that they do not know.
            (500 | 501, _) if self.in_handshake => Recovery::OlderProtocol,
            (_, Recovery::OlderProtocol) => Recovery::OlderProtocol,
            _ => Recovery::None,
        };
        let definite = status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT;
        Self {
            error: if definite { CallError::Refused(cause) } else { CallError::Interrupted(cause) },
            recovery,
            ..self
        }
    }

    pub(super) fn with_detail(self, detail: &str) -> Self {
        self.reworded(|cause| format!("{cause}{detail}"))
    }

    /// A step's failure is shown as one line.
    pub(super) fn on_one_line(self) -> Self {
        self.reworded(|cause| cause.replace(":\n", ": ").replace('\n', " | "))
    }

    fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        let (CallError::Refused(cause)
        | CallError::Failed(cause)
        | CallError::Interrupted(cause)
        | CallError::Unavailable(cause)) = &mut self.error;
        *cause = reword(cause);
        self
    }

    /// For a failure that came before the call itself was sent.
    pub(super) fn unsent(self) -> Self {
        Self { error: CallError::Refused(self.error.to_string()), ..self }
    }
}
