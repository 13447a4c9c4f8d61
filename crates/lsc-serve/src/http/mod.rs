//! From HTTP to plain functions. Each runs on a thread that may block, with its whole body read and bounded.

mod call;
pub(crate) mod connections;
mod multipart;
mod session;

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::Router;
use axum::extract::{ConnectInfo, FromRequestParts, RawPathParams, Request, State};
use axum::http::header::{self, HeaderValue};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use logicscript::engine::Upload;
use lsc_vm::Document;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::sync::Semaphore;

pub(crate) use self::call::{Call, Fields};
pub(crate) use self::session::{cookie, forgery_token, is_same_origin, session_of};
use crate::refusal::Refusal;
use crate::service::{File, KeptFile, Service};
use crate::{api, pages};

pub(crate) const LARGEST_BODY: usize = 8 << 20;
/// For a request that brings no credential, and is no form of a page whose sign-in has lapsed.
const LARGEST_OPEN_BODY: usize = 8 << 10;
/// No page runs a script but ours, and none can be framed.
const PAGE_POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self' data:; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const PDF_POLICY: &str = "script-src 'none'; form-action 'none'; frame-ancestors 'self'";

/// Bounds the memory of a crowd: further requests to read wait without a thread. A request that changes something may
/// itself wait for a connector or a password check, so it takes no turn from the pages.
static READERS: Semaphore = Semaphore::const_new(8);

pub(crate) type HttpResult = Result<Response, Refusal>;

pub(crate) fn router(service: Arc<Service>) -> Router {
    let filter = |method: &Method| MethodFilter::try_from(method.clone()).unwrap_or(MethodFilter::GET);
    let mut router = Router::new();
    for page in pages::ROUTES {
        let serve = move |State(service), request| answer(service, request, move |call| pages::serve(page, call));
        router = router.route(page.path, on(filter(&page.method), serve));
    }
    for operation in api::OPERATIONS {
        let serve =
            move |State(service), request| answer(service, request, move |call| api::serve(Some(operation), call));
        router = router.route(operation.path, on(filter(&operation.method), serve));
    }
    // Even that a path does not exist is told only after sign-in.
    let unknown = |State(service), request| {
        answer(service, request, |call| match call.parts.uri.path().starts_with("/api/") {
            true => api::serve(None, call),
            false => pages::serve(&pages::UNKNOWN, call),
        })
    };
    router.method_not_allowed_fallback(unknown).fallback(unknown).with_state(service)
}

async fn answer(
    service: Arc<Service>,
    request: Request,
    serve: impl FnOnce(&Call) -> Response + Send + 'static,
) -> Response {
    let (began, (mut parts, body)) = (Instant::now(), request.into_parts());
    let (method, path, is_secure) = (parts.method.clone(), parts.uri.path().to_owned(), service.is_secure());
    let has_credential = [header::AUTHORIZATION, header::COOKIE].iter().any(|name| parts.headers.contains_key(name));
    let is_form = parts.headers.contains_key(header::ORIGIN) && pages::keeps_fields(&path);
    let takes_files = path.trim_start_matches("/api").starts_with("/apps/");
    let files = if takes_files && multipart::boundary(&parts.headers).is_some() { Upload::MOST_BYTES } else { 0 };
    let most = if has_credential || is_form { LARGEST_BODY + files } else { LARGEST_OPEN_BODY };
    let body = connections::read_body(body, most).await;
    let names = RawPathParams::from_request_parts(&mut parts, &()).await;
    let names = names.iter().flatten().map(|(name, value)| (name.into(), value.into())).collect();
    let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
    let call = Call { service, parts, names, body, peer, user: OnceLock::new() };
    let turn = if method == Method::GET && path != "/healthz" { READERS.acquire().await.ok() } else { None };
    let served = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        (serve(&call), call.user.into_inner())
    });
    let served = served.await;
    let (mut response, user) = served.unwrap_or_else(|_| (StatusCode::INTERNAL_SERVER_ERROR.into_response(), None));

    let usual = [
        (header::CONTENT_SECURITY_POLICY, PAGE_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in
        usual.into_iter().chain(is_secure.then_some((header::STRICT_TRANSPORT_SECURITY, "max-age=31536000")))
    {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    if path != "/healthz" {
        let (status, ms) = (response.status().as_u16(), began.elapsed().as_millis() as u64);
        tracing::info!(%method, path, status, ms, user, "request");
    }
    response
}

/// What a script or a run has made. It is shown in a sandbox: in an origin of its own, with no script, no form, and
/// nothing from elsewhere.
pub(crate) fn sandboxed(media_type: &'static str, contents: impl IntoResponse) -> Response {
    let policy = format!("sandbox; {}; frame-ancestors 'self'", lsc_report::CONTENT_POLICY);
    ([(header::CONTENT_TYPE, media_type.into()), (header::CONTENT_SECURITY_POLICY, policy)], contents).into_response()
}

pub(crate) fn download(File { form, name, contents }: File) -> Response {
    (disposition("attachment", &name), sandboxed(form.media_type(), contents)).into_response()
}

/// Whatever the file holds, a browser only saves it.
pub(crate) fn download_kept(KeptFile { name, bytes }: KeptFile) -> Response {
    (disposition("attachment", &name), sandboxed("application/octet-stream", bytes)).into_response()
}

/// Shows the file if its own bytes make it a PDF or a picture, neither of which a browser takes for a page.
pub(crate) fn show_document(file: KeptFile) -> Response {
    let shown = disposition("inline", &file.name);
    match Document::media_type_of(&file.bytes) {
        // A browser opens no PDF in a sandbox.
        Some(Document::PDF) => {
            let headers = [(header::CONTENT_TYPE, Document::PDF), (header::CONTENT_SECURITY_POLICY, PDF_POLICY)];
            (shown, headers, file.bytes).into_response()
        }
        Some(picture) => (shown, sandboxed(picture, file.bytes)).into_response(),
        None => download_kept(file),
    }
}

fn disposition(kind: &str, name: &str) -> [(header::HeaderName, String); 1] {
    [(header::CONTENT_DISPOSITION, format!("{kind}; filename*=UTF-8''{}", encoded(name)))]
}

/// For one part of an address.
pub(crate) fn encoded(text: &str) -> String {
    const KEPT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, KEPT).to_string()
}
