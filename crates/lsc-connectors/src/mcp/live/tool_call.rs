//! Posts a tool call to a server at a url. `rmcp` posts every other message, but would read a plain JSON reply before
//! it could be [packed](super::packing).

use std::io;
use std::sync::Arc;

use futures::{Stream, StreamExt, TryStreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use reqwest::{RequestBuilder, Response, StatusCode};
use rmcp::model::ServerJsonRpcMessage;
use rmcp::transport::auth::WWWAuthenticateParams;
use rmcp::transport::common::http_header::{EVENT_STREAM_MIME_TYPE, HEADER_SESSION_ID, JSON_MIME_TYPE};
use rmcp::transport::streamable_http_client::{
    HttpStatusError, InsufficientScopeError, StreamableHttpError, StreamableHttpPostResponse,
};
use sse_stream::SseStream;

use super::packing::{Sent, pack, packed};

pub(super) async fn post(
    request: RequestBuilder,
    session: Option<Arc<str>>,
    most_bytes: usize,
) -> Sent<StreamableHttpPostResponse> {
    let request = session.iter().fold(request, |request, session| request.header(HEADER_SESSION_ID, &**session));
    let request = request.header(ACCEPT, [EVENT_STREAM_MIME_TYPE, JSON_MIME_TYPE].join(", "));
    let response = request.send().await.map_err(StreamableHttpError::Client)?;
    let (status, header) =
        (response.status(), |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_owned()));
    let failed = StreamableHttpError::HttpStatus(HttpStatusError::new(status.as_u16(), header(RETRY_AFTER.as_str())));
    match (status, header(WWW_AUTHENTICATE.as_str())) {
        (StatusCode::ACCEPTED | StatusCode::NO_CONTENT, _) => return Ok(StreamableHttpPostResponse::Accepted),
        (StatusCode::NOT_FOUND, _) if session.is_some() => return Err(StreamableHttpError::SessionExpired),
        (StatusCode::FORBIDDEN, Some(challenge)) => {
            let scope = WWWAuthenticateParams::parse(&challenge, response.url()).scope;
            return Err(StreamableHttpError::InsufficientScope(InsufficientScopeError::new(challenge, scope)));
        }
        (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS, _) => return Err(failed),
        _ => {}
    }

    let (session, kind) = (header(HEADER_SESSION_ID), header(CONTENT_TYPE.as_str()).unwrap_or_default());
    let chunks = chunks_within(response, most_bytes);
    if status.is_success() && kind.to_ascii_lowercase().starts_with(EVENT_STREAM_MIME_TYPE) {
        return Ok(StreamableHttpPostResponse::Sse(packed(SseStream::from_bytes_stream(chunks).boxed()), session));
    }
    let body = chunks.map_ok(io::Cursor::into_inner).try_concat().await?;
    match str::from_utf8(&body).ok().and_then(|body| serde_json::from_str(&pack(body)).ok()) {
        Some(message) if status.is_success() || matches!(message, ServerJsonRpcMessage::Error(_)) => {
            Ok(StreamableHttpPostResponse::Json(message, session))
        }
        _ if status.is_success() => Err(StreamableHttpError::UnexpectedContentType(Some(kind))),
        _ => Err(failed),
    }
}

fn chunks_within(response: Response, max_size: usize) -> impl Stream<Item = Sent<io::Cursor<Vec<u8>>>> + Send {
    let mut size = 0;
    response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(StreamableHttpError::Client)?;
        size += chunk.len();
        if size > max_size {
            Err(StreamableHttpError::ResponseBodyTooLarge { max_size })
        } else {
            Ok(io::Cursor::new(chunk.into()))
        }
    })
}
