//! Carries a structured result through `rmcp` as one text.
//!
//! `rmcp` builds several trees of each message, which take thirty times its size. A run wants the JSON as it came, so it
//! is packed into a string before `rmcp` reads the message, and taken out afterwards. On the same way in, fields that
//! `rmcp` requires and servers leave out are filled in.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use futures::stream::{BoxStream, StreamExt, TryStreamExt};
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Client, RequestBuilder};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ServerJsonRpcMessage, ServerResult, Tool};
use rmcp::transport::streamable_http_client::{SseError, StreamableHttpClient, StreamableHttpError};
use rmcp::transport::streamable_http_client::{StreamableHttpPostResponse, StreamableHttpResponseLimits};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use sse_stream::Sse;

use super::tool_call;
use crate::live::sizes::Sizes;

const PACKED: &str = "lsc/json";

#[derive(Deserialize)]
struct Response<'a> {
    id: Value,
    #[serde(borrow)]
    result: Outline<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outline<'a> {
    #[serde(borrow)]
    structured_content: Option<&'a RawValue>,
    is_error: Option<bool>,
    result_type: Option<String>,
    supported_versions: Option<IgnoredAny>,
    server_info: Option<IgnoredAny>,
    tools: Option<IgnoredAny>,
}

/// A message stays as it is, unless it is a tool's structured success or lacks a field that has a default.
pub(super) fn pack(message: &str) -> Cow<'_, str> {
    match serde_json::from_str(message) {
        Ok(Response {
            id,
            result: Outline { structured_content: Some(json), is_error: None | Some(false), result_type, .. },
        }) if result_type.as_deref().is_none_or(|kind| kind == "complete") => {
            json!({"jsonrpc": "2.0", "id": id, "result": {"structuredContent": {PACKED: json.get()}}})
                .to_string()
                .into()
        }
        Ok(Response { id, result }) if result.supported_versions.or(result.server_info).or(result.tools).is_some() => {
            let whole = serde_json::from_str::<Value>(message).ok();
            let result = whole.and_then(|whole| completed(whole.get("result")?));
            result.map_or(message.into(), |result| {
                json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string().into()
            })
        }
        _ => message.into(),
    }
}

/// Fills the missing defaults into a handshake's result or a list of tools. `None` if nothing was missing.
fn completed(given: &Value) -> Option<Value> {
    fn fill(record: &mut Value, name: &str, default: Value) {
        if let Some(record) = record.as_object_mut().filter(|record| record.get(name).is_none_or(Value::is_null)) {
            record.insert(name.into(), default);
        }
    }
    let mut result = given.clone();
    if given.get("supportedVersions").is_some() {
        fill(&mut result, "resultType", json!("complete"));
        fill(&mut result, "ttlMs", json!(0));
        fill(&mut result, "cacheScope", json!("private"));
        fill(&mut result, "capabilities", json!({}));
    }
    for place in ["/serverInfo", "/_meta/io.modelcontextprotocol~1serverInfo"] {
        if let Some(server) = result.pointer_mut(place) {
            fill(server, "version", json!(""));
        }
    }
    if let Some(tools) = result.get_mut("tools").and_then(Value::as_array_mut) {
        *tools = tools.drain(..).filter_map(well_formed).collect();
    }
    (result != *given).then_some(result)
}

/// One malformed tool must not spoil the list. It keeps the parts that are sound, and is a write unless its hint is
/// exactly `true`. `None` if it has no name.
fn well_formed(tool: Value) -> Option<Value> {
    if Tool::deserialize(&tool).is_ok() {
        return Some(tool);
    }
    Some(json!({
        "name": tool["name"].as_str()?,
        "description": tool["description"].as_str(),
        "inputSchema": Some(&tool["inputSchema"]).filter(|schema| schema.is_object()).unwrap_or(&json!({"type": "object"})),
        "annotations": {"readOnlyHint": tool["annotations"]["readOnlyHint"] == true},
    }))
}

/// The JSON of a structured result, whether it was packed or not.
pub(super) fn unpack(mut structured: Value) -> String {
    match structured.get_mut(PACKED) {
        Some(Value::String(json)) => std::mem::take(json),
        _ => structured.to_string(),
    }
}

/// Packs the replies of a server at a url.
#[derive(Clone)]
pub(super) struct PackingClient {
    pub(super) client: Client,
    pub(super) sizes: Sizes,
}

type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;
pub(super) type Sent<T> = Result<T, StreamableHttpError<reqwest::Error>>;

pub(super) fn packed(events: Events) -> Events {
    events.map_ok(|event| Sse { data: event.data.as_deref().map(|data| pack(data).into_owned()), ..event }).boxed()
}

impl StreamableHttpClient for PackingClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        url: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Sent<StreamableHttpPostResponse> {
        let (mut limits, largest) = (StreamableHttpResponseLimits::default(), self.sizes.reply() as usize);
        if matches!(&message, ClientJsonRpcMessage::Request(it) if matches!(it.request, ClientRequest::CallToolRequest(_)))
        {
            let request = self.client.post(&*url).headers(headers.into_iter().collect()).json(&message);
            return tool_call::post(token.iter().fold(request, RequestBuilder::bearer_auth), session, largest).await;
        }
        (limits.max_json_response_size, limits.max_sse_event_size) = (largest, largest);
        Ok(match self.client.post_message_with_response_limits(url, message, session, token, headers, limits).await? {
            StreamableHttpPostResponse::Sse(events, session) => {
                StreamableHttpPostResponse::Sse(packed(events), session)
            }
            StreamableHttpPostResponse::Json(ServerJsonRpcMessage::Response(mut response), session) => {
                // A result that `rmcp` did not recognise is still as it came.
                if let ServerResult::CustomResult(given) = &response.result
                    && let Some(result) = completed(&given.0).and_then(|result| serde_json::from_value(result).ok())
                {
                    response.result = result;
                }
                StreamableHttpPostResponse::Json(ServerJsonRpcMessage::Response(response), session)
            }
            whole => whole,
        })
    }

    async fn get_stream(
        &self,
        url: Arc<str>,
        session: Option<Arc<str>>,
        after: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Sent<Events> {
        let largest = self.sizes.reply() as usize;
        self.client.get_stream_with_max_sse_event_size(url, session, after, token, headers, largest).await.map(packed)
    }

    async fn delete_session(
        &self,
        url: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Sent<()> {
        self.client.delete_session(url, session, token, headers).await
    }
}
