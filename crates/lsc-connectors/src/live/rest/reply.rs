//! A REST service's reply, and the errors that it leads to.

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use lsc_vm::{CallError, Data};
use reqwest::StatusCode;

use crate::live::http::Response;
use crate::live::secrets::Secrets;

pub(crate) const JSON: &str = "application/json";
const MAX_EXCERPT: usize = 300;

pub(crate) struct Reply {
    status: StatusCode,
    /// When it was sent, by the service's clock.
    pub(crate) date: Option<Timestamp>,
    /// `None` if the body is not JSON.
    pub(crate) json: Option<Data>,
    /// The start of the body, if that is an error or is not JSON.
    excerpt: String,
}

impl Reply {
    pub(crate) fn new(response: Response, secrets: &Secrets) -> Self {
        let date = response.header("date").and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
        let Response { status, body, .. } = response;
        let json = Data::from_json(&body).ok();
        let is_data = status.is_success() && json.is_some();
        Self { status, date, json, excerpt: if is_data { String::new() } else { excerpt(&secrets.redact(body)) } }
    }

    pub(crate) fn status(&self) -> StatusCode {
        self.status
    }

    /// The data of a reply in which the service reports no error of its own.
    pub(crate) fn data(self) -> Result<Data, CallError> {
        match self.json {
            Some(data) if self.status.is_success() => Ok(data),
            _ => Err(self.failure(None)),
        }
    }

    /// `said` is the service's own error message.
    pub(crate) fn failure(&self, said: Option<String>) -> CallError {
        let (status, is_explained) = (self.status, said.is_some());
        let meaning = match status.as_u16() {
            200..=299 if !is_explained => Some("its reply cannot be read".into()),
            200..=299 | 400 | 403 | 404 if is_explained => None,
            300..=399 => Some(format!("it answered with a redirect (HTTP {}), which is not followed", status.as_u16())),
            401 => Some("it did not accept the token (HTTP 401)".into()),
            429 => Some("it is getting too many requests (HTTP 429)".into()),
            other => Some(format!("it answered HTTP {other}")),
        };
        let detail = said.or_else(|| (!self.excerpt.is_empty()).then(|| self.excerpt.clone()));
        let message = [meaning, detail].into_iter().flatten().collect::<Vec<String>>().join(": ");
        let said_no = status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT;
        match said_no || status.is_success() && is_explained {
            true => CallError::Refused(message),
            false => CallError::Interrupted(message),
        }
    }
}

pub(crate) fn is_transient(response: &Response) -> bool {
    matches!(response.status.as_u16(), 408 | 429 | 500 | 502..=504)
}

/// The first words of a page, without its tags.
pub(super) fn excerpt(body: &str) -> String {
    let texts = body.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    let words = texts.flat_map(str::split_whitespace).flat_map(|word| word.chars().chain([' ']));
    words.take(MAX_EXCERPT).collect::<String>().trim_end().into()
}

/// For a failure on the way to a write, which has therefore not been sent.
pub(crate) fn unsent(error: CallError) -> CallError {
    CallError::Refused(format!("a lookup before the write failed: {error}"))
}

/// For an update of a record that has changed since the run read it.
pub(crate) fn stale(record: &str, reading_tool: &str) -> CallError {
    CallError::Refused(format!(
        "{record} has changed since this run read it; run the script again, or have it call {reading_tool} and build \
         the update from that copy"
    ))
}

/// For JSON that is not what the service's documents describe.
pub(crate) fn missing_in_reply(what: &str) -> CallError {
    CallError::Interrupted(format!("its reply has no {what}"))
}
