//! The HTTP client for a server at a url. It follows no redirect, and repeats no request.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{Client, Method, StatusCode};
use url::Url;

use crate::live::http::is_plain_loopback;

/// The status of the latest POST, if that failed. The protocol's own errors do not carry the status.
#[derive(Clone, Debug, Default)]
pub(super) struct LastErrorStatus(Arc<Mutex<Option<StatusCode>>>);

impl LastErrorStatus {
    pub(super) fn take(&self) -> Option<StatusCode> {
        self.replace(None)
    }

    fn replace(&self, status: Option<StatusCode>) -> Option<StatusCode> {
        std::mem::replace(&mut self.0.lock(), status)
    }
}

pub(super) fn client(url: &Url, refusal: LastErrorStatus) -> reqwest::Result<Client> {
    // A retry policy is the one place that sees every status. This one notes it, and never retries.
    let host = url.host_str().unwrap_or_default().to_owned();
    let note_status = reqwest::retry::for_host(host).no_budget().classify_fn(move |exchange| {
        if exchange.method() == Method::POST {
            refusal.replace(exchange.status().filter(|status| !status.is_success()));
        }
        exchange.success()
    });
    let builder = Client::builder()
        .user_agent(concat!("lsc/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(note_status)
        .connect_timeout(Duration::from_secs(10))
        // A write on a connection that the server has just dropped would count as interrupted.
        .pool_idle_timeout(Duration::from_secs(1));
    if is_plain_loopback(url) { builder.no_proxy().tls_certs_only([]).build() } else { builder.build() }
}
