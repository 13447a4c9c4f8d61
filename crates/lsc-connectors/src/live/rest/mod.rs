//! A client for JSON over HTTP with a bearer token.
//!
//! A throttled request is retried. A read is also retried after a 401 or a 5xx, but a write is not. So a write goes
//! with a token that has just worked, and is `Refused` only if it was not sent or the service rejected it.

mod clauses;
mod paging;
mod prepared;
mod rate_limit;
mod reply;
mod settings;
mod sign_in;

use std::sync::Arc;
use std::time::{Duration, Instant};

use lsc_vm::{CallError, Data, ToolReply, Versions};
use parking_lot::{Mutex, MutexGuard};
use reqwest::RequestBuilder;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Method, StatusCode};
use url::Url;

pub(crate) use self::clauses::{Clause, conditions, day_start, encoded, field_path, whole_day};
pub(crate) use self::paging::{Batch, MAX_ROWS, PagedQuery, Pager, too_many_rows};
pub(crate) use self::prepared::PreparedWrite;
pub(crate) use self::rate_limit::{RateLimit, RateLimiter};
pub(crate) use self::reply::{JSON, Reply, is_transient, missing_in_reply, stale, unsent};
pub(crate) use self::settings::{address, setting};
use self::sign_in::AccessToken;
pub(crate) use self::sign_in::{ClientAuth, GrantType, OAuthClient, SignIn};
use super::error::SetupError;
use super::fence::Fence;
use super::http::{Http, Response};
use super::retry::Retries;
use super::secrets::Secrets;
use super::service::Setup;
use super::sizes::too_large;
use crate::arguments::refused;

/// How long a token that has worked is trusted with a write.
const TOKEN_CHECK_INTERVAL: Duration = Duration::from_secs(60);

/// Its clones share their connections and their sign-in.
#[derive(Clone, derive_more::Debug)]
#[debug("RestClient({:?})", url.host_str())]
pub(crate) struct RestClient {
    http: Arc<Http>,
    /// The base address, unless the sign-in names another instance.
    pub(crate) url: Url,
    sign_in: SignIn,
    secrets: Secrets,
    fence: Fence,
    /// A cheap read that shows whether the token works.
    token_check_path: String,
    last_accepted: Arc<Mutex<Option<Instant>>>,
    /// The bytes that the current call has fetched, over all its pages.
    fetched: u64,
    /// The versions of the records that the current call has read or written.
    pub(crate) versions: Versions,
    pub(crate) rate_limiter: Option<RateLimiter>,
}

/// A write that is ready to send.
#[derive(Debug)]
pub(crate) struct WriteRequest {
    pub(crate) method: Method,
    pub(crate) target: String,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) content_type: String,
    pub(crate) body: Vec<u8>,
}

impl WriteRequest {
    pub(crate) fn json(method: Method, target: String, body: &Data) -> Self {
        Self { method, target, headers: Vec::new(), content_type: JSON.into(), body: body.to_string().into() }
    }
}

impl RestClient {
    pub(crate) fn new(
        setup: &Setup<'_>,
        url: Url,
        sign_in: SignIn,
        token_check_path: String,
    ) -> Result<Self, SetupError> {
        let http = Arc::new(Http::for_connector(setup).map_err(|problem| setup.unusable(problem))?);
        let (secrets, fence) = (setup.secrets.clone(), setup.fence.clone());
        let (last_accepted, fetched, versions, rate_limiter) = Default::default();
        Ok(Self {
            http,
            url,
            sign_in,
            secrets,
            fence,
            token_check_path,
            last_accepted,
            fetched,
            versions,
            rate_limiter,
        })
    }

    pub(crate) fn concurrency(&self, wanted: usize) -> usize {
        self.http.throttle.width(wanted)
    }

    pub(crate) fn begin_call(&mut self) {
        (self.fetched, self.versions) = Default::default();
    }

    pub(crate) fn end_call(&mut self, data: &Data) -> ToolReply {
        match std::mem::take(&mut self.versions) {
            versions if versions.is_empty() => ToolReply::Data(data.to_json()),
            versions => ToolReply::Versioned(data.to_json(), versions),
        }
    }

    /// `target` is a path from the root, with any query.
    pub(crate) fn read(&mut self, target: &str) -> Result<Reply, CallError> {
        let access = self.sign_in.access(&self.http)?;
        let mut response = self.get(&access, target)?;
        if response.status == StatusCode::UNAUTHORIZED && self.sign_in.discard(&access) {
            let access = self.sign_in.access(&self.http)?;
            response = self.get(&access, target)?;
        }
        self.fetched += response.body.len() as u64;
        if self.fetched > self.http.sizes.reply() {
            return refused(too_large("its pages together are", self.http.sizes.reply()));
        }
        Ok(self.reply(response))
    }

    /// A throttled write was not acted on, so it is safe to send again.
    pub(crate) fn write(&mut self, write: &WriteRequest) -> Result<Reply, CallError> {
        let mut retries = Retries::default();
        loop {
            let response = self.send(write)?;
            let is_throttled = response.status == StatusCode::TOO_MANY_REQUESTS;
            match is_throttled.then(|| retries.next_wait(true, response.retry_after())).flatten() {
                Some(wait) => std::thread::sleep(wait),
                None => return Ok(self.reply(response)),
            }
        }
    }

    fn send(&mut self, write: &WriteRequest) -> Result<Response, CallError> {
        if self.sign_in.can_renew() && self.last_accepted().is_none_or(|at| at.elapsed() > TOKEN_CHECK_INTERVAL) {
            self.read(&self.token_check_path.clone()).map_err(unsent)?;
        }
        self.wait_for_slot();
        let access = self.sign_in.newest_access(&self.http).map_err(unsent)?;
        let request =
            self.request(write.method.clone(), &access, &write.target).header(CONTENT_TYPE, &write.content_type);
        let request = write.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        self.fence.pass()?;
        let response = self.http.once(request.body(write.body.clone()))?;
        if response.status == StatusCode::UNAUTHORIZED {
            self.sign_in.discard(&access);
        }
        Ok(response)
    }

    fn get(&self, access: &AccessToken, target: &str) -> Result<Response, CallError> {
        let request = || {
            self.wait_for_slot();
            self.request(Method::GET, access, target)
        };
        self.http.with_retries(request, is_transient)
    }

    fn last_accepted(&self) -> MutexGuard<'_, Option<Instant>> {
        self.last_accepted.lock()
    }

    fn wait_for_slot(&self) {
        self.rate_limiter.iter().for_each(RateLimiter::wait_for_slot);
    }

    fn request(&self, method: Method, access: &AccessToken, target: &str) -> RequestBuilder {
        let root = access.instance.as_ref().unwrap_or(&self.url).as_str().trim_end_matches('/');
        self.http.client.request(method, format!("{root}{target}")).bearer_auth(&access.token).header(ACCEPT, JSON)
    }

    fn reply(&mut self, response: Response) -> Reply {
        *self.last_accepted() = (response.status != StatusCode::UNAUTHORIZED).then(Instant::now);
        Reply::new(response, &self.secrets)
    }
}
