//! Sends the request of a tool. A write is sent once, and a read again while its failure may pass.

mod address;
mod pages;

use std::collections::BTreeMap;
use std::sync::Arc;

use lsc_vm::{CallError, Data, JsonText, Preparation, ToolCall, ToolReply};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, StatusCode};
use url::Url;

use super::EXAMPLE;
use super::route::{Body, Route};
use crate::arguments::{arguments, given, refused};
use crate::live::error::SetupError;
use crate::live::fence::Fence;
use crate::live::http::{Http, Response};
use crate::live::remote::RemoteSettings;
use crate::live::rest::{JSON, Reply, is_transient};
use crate::live::retry::Retries;
use crate::live::secrets::Secrets;
use crate::live::service::{Service, Setup};
use crate::replies::{self, ReplyContext};
use crate::tool_config::each_tool;

/// Its clones share their connections.
#[derive(Clone, derive_more::Debug)]
#[debug("Api({:?})", url.host_str())]
pub(crate) struct Api {
    http: Arc<Http>,
    url: Url,
    headers: HeaderMap,
    routes: Arc<BTreeMap<String, Route>>,
    secrets: Secrets,
    fence: Fence,
}

/// What a call sends. Its later pages differ only in the address.
struct Request<'a> {
    route: &'a Route,
    url: Url,
    body: Option<String>,
}

impl Api {
    pub(crate) fn open(setup: &Setup<'_>) -> Result<Self, SetupError> {
        let open = || {
            let routes = each_tool(setup.config, EXAMPLE, |name, tool| Ok((name.to_owned(), Route::of(tool)?)));
            let routes = Arc::new(routes.map_err(|error| error.to_string())?.into_iter().collect());
            let RemoteSettings { url, headers, token } = RemoteSettings::read(setup)?;
            let mut headers = HeaderMap::from_iter(headers);
            if let Some(token) = token {
                let bearer = format!("Bearer {token}")
                    .parse()
                    .map_err(|_| "its token has a character that no header can have")?;
                headers.insert(AUTHORIZATION, bearer);
            }
            headers.entry(ACCEPT).or_insert(HeaderValue::from_static(JSON));
            let (http, secrets, fence) =
                (Arc::new(Http::for_connector(setup)?), setup.secrets.clone(), setup.fence.clone());
            Ok::<_, String>(Self { http, url, headers, routes, secrets, fence })
        };
        open().map_err(|problem| setup.unusable(problem))
    }

    fn request(&self, call: &ToolCall) -> Result<Request<'_>, CallError> {
        let Some(route) = self.routes.get(&call.tool) else {
            return refused(format!("lsc.toml has no tool {}", call.tool));
        };
        if !call.write && !matches!(route.method, "GET" | "POST") {
            return refused(format!("{} has become a write since the run began", call.tool));
        }
        let arguments = arguments(call)?;
        let body = match &route.body {
            Body::None => None,
            Body::Argument => given(&arguments, Body::ARGUMENT).cloned(),
            Body::Fields(names) => {
                Some(Data::record(names.iter().filter_map(|name| Some((name, arguments.get(name)?.clone())))))
            }
        };
        Ok(Request { route, url: address::of(&self.url, route, &arguments)?, body: body.map(|body| body.to_string()) })
    }

    fn build(&self, request: &Request<'_>) -> RequestBuilder {
        let method = Method::from_bytes(request.route.method.as_bytes()).unwrap_or_default();
        let builder = self.http.client.request(method, request.url.clone());
        let builder = match &request.body {
            Some(body) => builder.header(CONTENT_TYPE, JSON).body(body.clone()),
            None => builder,
        };
        builder.headers(self.headers.clone())
    }

    fn read(&self, request: &Request<'_>) -> Result<Response, CallError> {
        self.successful(self.http.with_retries(|| self.build(request), is_transient)?)
    }

    /// A throttled write was not acted on, so it is safe to send again.
    fn write(&self, request: &Request<'_>, key: Option<&String>) -> Result<Response, CallError> {
        let mut retries = Retries::default();
        loop {
            let keyed = request.route.idempotency_header.iter().zip(key);
            let builder = keyed.fold(self.build(request), |builder, (header, key)| builder.header(header, key));
            self.fence.pass()?;
            let response = self.http.once(builder)?;
            let is_throttled = response.status == StatusCode::TOO_MANY_REQUESTS;
            match is_throttled.then(|| retries.next_wait(true, response.retry_after())).flatten() {
                Some(wait) => std::thread::sleep(wait),
                None => return self.successful(response),
            }
        }
    }

    fn successful(&self, response: Response) -> Result<Response, CallError> {
        if response.status.is_success() { Ok(response) } else { Err(Reply::new(response, &self.secrets).failure(None)) }
    }

    /// JSON, or text that does not claim to be JSON. A web page is more likely a sign-in form than an answer.
    fn content(&self, response: Response) -> Result<ToolReply, CallError> {
        let kind = response.header("content-type").unwrap_or_default().to_lowercase();
        let body = response.body.trim_start_matches('\u{FEFF}');
        match JsonText::parse(if body.trim().is_empty() { "null" } else { body }) {
            Ok(json) => Ok(ToolReply::Data(json)),
            Err(_) if kind.contains("json") || kind.contains("html") => {
                Err(Reply::new(response, &self.secrets).failure(None))
            }
            Err(_) => Ok(ToolReply::Text(response.body)),
        }
    }
}

impl Service for Api {
    fn prepare(&mut self, write: &Preparation) -> Result<(), CallError> {
        self.request(&write.call).map(drop)
    }

    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        let request = self.request(call)?;
        if !call.write {
            return pages::read_all(self, request);
        }
        match self.content(self.write(&request, call.key.as_ref())?)? {
            // Some services report a failure with HTTP 200.
            ToolReply::Data(json) => {
                replies::data_reply(json.to_string(), ReplyContext { call, is_declared_list: false })
            }
            reply => Ok(reply),
        }
    }

    fn reader(&self) -> Option<Box<dyn Service>> {
        Some(Box::new(self.clone()))
    }

    fn concurrency(&self, wanted: usize) -> usize {
        self.http.throttle.width(wanted)
    }

    /// Any answer shows that the server is there, but only a tool's own path can show that the token works.
    fn probe(&mut self) -> Result<String, CallError> {
        let response = self.http.once(self.http.client.head(self.url.clone()).headers(self.headers.clone()))?;
        Ok(format!(
            "{}, which answers HTTP {} at its url",
            self.url.origin().ascii_serialization(),
            response.status.as_u16()
        ))
    }

    fn destination(&self) -> String {
        self.secrets.redact(format!("{}{}", self.url.origin().ascii_serialization(), self.url.path()))
    }
}
