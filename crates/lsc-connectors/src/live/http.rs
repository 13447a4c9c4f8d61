//! The HTTP client for REST connectors and models.
//!
//! Every request has a timeout and a size cap, and follows no redirect. A write is sent once. No secret leaves this
//! machine unencrypted.

use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;

use lsc_vm::CallError;
use reqwest::header::HeaderMap;
use reqwest::{Client, ClientBuilder, Request, RequestBuilder, StatusCode};
use url::Url;

use super::retry::{Retries, duration, retry_after};
use super::server_queue::ServerQueue;
use super::service::Setup;
use super::sizes::{Sizes, too_large};
use super::throttle::Throttle;
use super::waiter::Waiter;
use crate::loopback::is_loopback;

const SECRET_HEADERS: [&str; 2] = ["authorization", "x-api-key"];

#[derive(Debug)]
pub(crate) struct Http {
    /// Builds every request, but sends only those to this machine over plain http, which must bypass any proxy.
    pub(crate) client: Client,
    /// For all other requests. It is built on first use, since it loads the machine's certificates.
    outward: OnceLock<Result<Client, String>>,
    timeout: Duration,
    waiter: Waiter,
    pub(crate) throttle: Throttle,
    pub(crate) queue: ServerQueue,
    pub(crate) sizes: Sizes,
}

#[derive(Debug)]
pub(crate) struct Response {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

impl Http {
    pub(crate) fn new(timeout: Duration) -> Result<Self, String> {
        let client = builder(timeout).no_proxy().tls_certs_only([]).build().map_err(|error| cause(&error))?;
        let waiter = Waiter::inline().map_err(|error| cause(&error))?;
        let (outward, throttle, queue, sizes) = Default::default();
        Ok(Self { client, outward, timeout, waiter, throttle, queue, sizes })
    }

    /// A connector's client, whose replies may grow with the run's limits.
    pub(crate) fn for_connector(setup: &Setup<'_>) -> Result<Self, String> {
        Ok(Self { sizes: setup.sizes.clone(), ..Self::new(setup.config.timeout())? })
    }

    fn client_for(&self, request: &Request) -> Result<&Client, String> {
        if is_plain_loopback(request.url()) {
            return Ok(&self.client);
        }
        if SECRET_HEADERS.iter().any(|name| request.headers().contains_key(*name)) {
            check_private(request.url())?;
        }
        let outward = self.outward.get_or_init(|| builder(self.timeout).build().map_err(|error| cause(&error)));
        outward.as_ref().map_err(String::clone)
    }

    /// Sends it once. The error is `Refused` only when nothing can have arrived.
    pub(crate) fn once(&self, request: RequestBuilder) -> Result<Response, CallError> {
        let unsent = |error: reqwest::Error| format!("the request cannot be made: {}", cause(&error.without_url()));
        let request = request.build().map_err(unsent).map_err(CallError::Refused)?;
        let client = self.client_for(&request).map_err(CallError::Refused)?;
        // A write must not be put on a connection that the server has closed.
        self.waiter.catch_up();
        let exchange = exchange(client, request, self.sizes.reply());
        let response = self.waiter.wait(self.queue.within(self.timeout, exchange)).flatten();
        // The connection is now closed or idle, and its idle time counts from here.
        self.waiter.catch_up();
        let too_late = || format!("no reply came within {} seconds", self.timeout.as_secs_f32());
        response.ok_or_else(|| CallError::Interrupted(too_late()))?
    }

    /// For a request that changes nothing. It is retried a few times while the error is transient.
    pub(crate) fn with_retries(
        &self,
        mut request: impl FnMut() -> RequestBuilder,
        is_transient: impl Fn(&Response) -> bool,
    ) -> Result<Response, CallError> {
        let mut retries = Retries::default();
        loop {
            let permit = self.throttle.enter();
            let outcome = self.once(request());
            let wait = match &outcome {
                Ok(response) if is_transient(response) => {
                    let is_busy = response.status == StatusCode::SERVICE_UNAVAILABLE && permit.was_crowded();
                    let is_throttled = is_busy || response.status == StatusCode::TOO_MANY_REQUESTS;
                    permit.next_wait(&mut retries, is_throttled, response.retry_after())
                }
                // A small server turns away the connections that it has no room for.
                Err(CallError::Refused(_)) if permit.was_crowded() => {
                    permit.next_wait(&mut retries, true, Some(Duration::ZERO))
                }
                _ => None,
            };
            match wait {
                Some(wait) => std::thread::sleep(wait),
                None => return outcome,
            }
        }
    }
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        let exact = self.header("retry-after-ms").and_then(|count| duration(count, 0.001));
        exact.or_else(|| retry_after(self.header("retry-after")?))
    }
}

async fn exchange(client: &Client, request: Request, most_bytes: u64) -> Result<Response, CallError> {
    let server = request.url().origin();
    let mut response = client.execute(request).await.map_err(|error| match error.without_url() {
        error if error.is_connect() || error.is_builder() => {
            CallError::Refused(format!("cannot connect to {}: {}", server.ascii_serialization(), cause(&error)))
        }
        error => CallError::Interrupted(format!("the connection broke: {}", cause(&error))),
    })?;
    let cut_off = |error| CallError::Interrupted(format!("its reply was cut off: {}", cause(&error)));
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url).map_err(cut_off)? {
        if (body.len() + chunk.len()) as u64 > most_bytes {
            return Err(CallError::Interrupted(too_large("its reply is", most_bytes)));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Response {
        status: response.status(),
        headers: std::mem::take(response.headers_mut()),
        body: String::from_utf8(body).map_err(|_| CallError::Interrupted("its reply is not text".into()))?,
    })
}

fn builder(timeout: Duration) -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("lsc/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        // Shorter than the overall timeout, since only a connect timeout proves that nothing was sent.
        .connect_timeout((timeout / 2).min(Duration::from_secs(10)))
        // A write on a connection that the server has just dropped would count as interrupted.
        .pool_idle_timeout(Duration::from_secs(4))
}

/// Parses an address, and refuses it unless a secret may be sent there.
pub(crate) fn private_url(address: &str) -> Result<Url, String> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("it is not a web address that starts with https://")?;
    check_private(&url).map(|()| url)
}

fn check_private(url: &Url) -> Result<(), String> {
    if url.scheme() == "https" || is_plain_loopback(url) {
        return Ok(());
    }
    Err(format!("plain http would carry a secret to {} unencrypted; use https", url.host_str().unwrap_or_default()))
}

pub(crate) fn is_plain_loopback(url: &Url) -> bool {
    url.scheme() == "http" && url.host_str().is_some_and(is_loopback)
}

/// The innermost error, which is the one that names what happened.
pub(crate) fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}
