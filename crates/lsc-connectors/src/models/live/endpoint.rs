//! Sends a tier's requests, tries again where that may help, and says what a refusal means.

use std::time::Duration;

use lsc_vm::{CallError, ModelTier};
use reqwest::Method;
use serde_json::Value;
use url::Url;

use super::address::Address;
use super::stream;
use crate::live::error::SetupError;
use crate::live::http::{Http, Response};
use crate::live::retry::MAX_WAIT;
use crate::live::secrets::Secrets;
use crate::live::server_queue::ServerQueue;
use crate::models::ModelConfig;

/// A slow model takes this long to write the usual cap of tokens.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(900);
const MAX_MESSAGE: usize = 600;

#[derive(Debug, derive_more::Display)]
#[display("{}", address.base.origin().ascii_serialization())]
pub(super) struct Endpoint {
    tier: ModelTier,
    address: Address,
    http: Http,
    secrets: Secrets,
}

pub(super) enum PostError {
    /// The server objects to something in the request, so another form of it may work.
    BadRequest(String),
    Other(CallError),
}

impl From<PostError> for CallError {
    fn from(error: PostError) -> Self {
        match error {
            PostError::BadRequest(objection) => Self::Refused(objection),
            PostError::Other(error) => error,
        }
    }
}

impl Endpoint {
    pub(super) fn new(tier: ModelTier, config: &ModelConfig, secrets: &Secrets) -> Result<Self, SetupError> {
        let address = Address::new(tier, config, secrets, |name| std::env::var(name).ok())?;
        let mut http =
            Http::new(config.timeout.unwrap_or(DEFAULT_TIMEOUT)).map_err(|cause| SetupError::model(tier, cause))?;
        // The calls of other tiers and other runs wait at the same server.
        http.queue = ServerQueue::of(address.base.origin().ascii_serialization());
        Ok(Self { tier, address, http, secrets: secrets.clone() })
    }

    pub(super) fn is_official_api(&self) -> bool {
        self.address.is_official_api
    }

    pub(super) fn concurrency(&self, wanted: usize) -> usize {
        self.http.throttle.width(wanted)
    }

    pub(super) fn post(&self, path: &[&str], body: &str) -> Result<String, PostError> {
        self.send(path, Some(body))
    }

    pub(super) fn get(&self, path: &[&str]) -> Result<String, CallError> {
        Ok(self.send(path, None)?)
    }

    /// The body of a reply that is a success.
    fn send(&self, path: &[&str], body: Option<&str>) -> Result<String, PostError> {
        let url = self.url(path);
        let request = || {
            let start = |method| self.http.client.request(method, url.clone()).headers(self.address.headers.clone());
            match body {
                Some(body) => start(Method::POST).header("content-type", "application/json").body(body.to_owned()),
                None => start(Method::GET),
            }
        };
        match self.http.with_retries(request, is_transient).map_err(PostError::Other)? {
            response if response.status.is_success() => Ok(response.body),
            response if matches!(response.status.as_u16(), 400 | 422) => {
                Err(PostError::BadRequest(self.refusal(&url, &response)))
            }
            response => Err(PostError::Other(CallError::Refused(self.refusal(&url, &response)))),
        }
    }

    fn url(&self, path: &[&str]) -> Url {
        let mut url = self.address.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        url
    }

    fn refusal(&self, url: &Url, response: &Response) -> String {
        let message = serde_json::from_str(&response.body).ok().and_then(|reply| message_in(&reply));
        // The key is hidden first, since a part of one would not be recognised.
        let message: String = self.secrets.redact(message.unwrap_or_default()).chars().take(MAX_MESSAGE).collect();
        let (status, tier) = (response.status.as_u16(), self.tier);
        let advice = match (status, &self.address.key_source) {
            (300..=399, _) => "A redirect is not followed: give the new address as the url.".into(),
            (401, Some(source)) => format!("Check {source}."),
            (401 | 403, None) => format!("No key was sent: set api_key under [models.{tier}] in lsc.toml."),
            (404, _) => format!("Check the model's name, and that {} is the right path.", url.path()),
            (429, _) if let Some(wait) = response.retry_after().filter(|wait| *wait > MAX_WAIT) => {
                format!("It asks for a wait of {} minutes.", wait.as_secs().div_ceil(60))
            }
            _ => String::new(),
        };
        let message = if message.is_empty() { message } else { format!(": {}", message.trim_end_matches('.')) };
        format!("{self} answered {status}{message}. {advice}").trim_end().into()
    }
}

/// What a server says of an error, wherever it puts that.
pub(super) fn message_in(reply: &Value) -> Option<String> {
    let places = [&reply["error"]["message"], &reply["error"], &reply["message"], &reply["detail"]];
    places.into_iter().find_map(Value::as_str).map(String::from)
}

fn is_transient(response: &Response) -> bool {
    // A limit on spending is a 429 too, but no wait mends it.
    let is_out_of_money = || {
        let body = response.body.to_lowercase();
        response.header("retry-after").is_none()
            && ["insufficient_quota", "spend", "monthly", "usage limit"].iter().any(|sign| body.contains(sign))
    };
    match (response.header("x-should-retry"), response.status.as_u16()) {
        (_, 200) => stream::failed_transiently(&response.body),
        (Some("false"), _) | (_, ..400) => false,
        (Some("true"), _) | (_, 408 | 409 | 500..) => true,
        (_, status) => status == 429 && !is_out_of_money(),
    }
}
