//! A server at a url, over streamable HTTP.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use tokio::runtime::Runtime;
use url::Url;

use super::failure::Failure;
use super::http::{LastErrorStatus, client};
use super::oauth::OAuth;
use super::packing::PackingClient;
use super::session::{Connection, Peer};
use crate::live::consent::Invite;
use crate::live::http::{cause, private_url};
use crate::live::remote::RemoteSettings;
use crate::live::service::Setup;
use crate::live::sizes::Sizes;

#[derive(derive_more::Debug)]
#[debug("Remote")]
pub(super) struct Remote {
    name: String,
    url: Url,
    headers: Vec<(HeaderName, HeaderValue)>,
    token: Option<String>,
    /// `None` when the config has a credential of its own, or the address could not keep a token private.
    oauth: Option<OAuth>,
    sizes: Sizes,
}

impl Remote {
    pub(super) fn new(setup: &Setup<'_>) -> Result<Self, String> {
        let RemoteSettings { url, headers, token } = RemoteSettings::read(setup)?;
        let has_credential = token.is_some() || headers.iter().any(|(name, _)| name == AUTHORIZATION);
        if has_credential && setup.config.client_id.is_some() {
            return Err("it has more than one of token, client_id and an Authorization header; keep one".into());
        }
        let private = private_url(url.as_str()).ok().filter(|_| !has_credential);
        let oauth = private.map(|url| OAuth::new(setup, url, &headers)).transpose()?;
        Ok(Self { name: setup.name.into(), url, headers, token, oauth, sizes: setup.sizes.clone() })
    }

    /// The server's display name, and the settings that decide which system it reaches.
    pub(super) fn identity(&self) -> (String, String) {
        let headers = self.headers.iter().filter(|(name, _)| name != AUTHORIZATION);
        let headers: String =
            headers.map(|(name, value)| format!("\n{name}: {}", String::from_utf8_lossy(value.as_bytes()))).collect();
        (self.url.origin().ascii_serialization(), format!("{}{headers}\n", self.url))
    }

    pub(super) fn sign_in(&self) -> Option<&str> {
        self.oauth.as_ref().map(OAuth::sign_in)
    }

    pub(super) fn login(&self, runtime: &Runtime, redirect: Option<&str>, invite: Invite<'_>) -> Result<(), String> {
        private_url(self.url.as_str())?;
        let oauth = self.oauth.as_ref().ok_or("its token is in lsc.toml, so it needs no login")?;
        oauth.login(runtime, redirect, invite)
    }

    /// Whether the token has changed.
    pub(super) fn update_token(&mut self, runtime: &Runtime) -> Result<bool, String> {
        let Some(oauth) = &mut self.oauth else { return Ok(false) };
        let token = oauth.token(runtime)?;
        Ok(std::mem::replace(&mut self.token, token) != self.token)
    }

    /// Forgets a token that the server rejected, and says whether a new one can be requested.
    pub(super) fn drop_token(&mut self) -> bool {
        self.oauth.as_mut().map(|oauth| oauth.reject(self.token.clone())).is_some()
    }

    pub(super) fn unauthorized_message(&self) -> String {
        match (&self.oauth, private_url(self.url.as_str())) {
            (Some(_), _) => format!("the server wants a sign-in; run `lsc login {:?}`, or set its token", self.name),
            (None, Ok(_)) => "the server does not accept the token that lsc.toml gives it".into(),
            (None, Err(problem)) => format!("the server wants a sign-in, but {problem}"),
        }
    }

    pub(super) fn connect(&self) -> Result<Connection<StreamableHttpClientTransport<PackingClient>>, Failure> {
        let refusal = LastErrorStatus::default();
        let client = client(&self.url, refusal.clone()).map_err(|error| Failure::refused(cause(&error)))?;
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str())
            .custom_headers(HashMap::from_iter(self.headers.clone()))
            .reinit_on_expired_session(false);
        config.auth_header.clone_from(&self.token);
        // This only resumes listening for a reply, and sends no request again.
        let mut resuming = ExponentialBackoff::default();
        (resuming.max_times, resuming.base_duration) = (Some(3), Duration::from_millis(250));
        config.retry_config = Arc::new(resuming);
        let transport =
            StreamableHttpClientTransport::with_client(PackingClient { client, sizes: self.sizes.clone() }, config);
        Ok(Connection { transport, peer: Peer::Http(refusal) })
    }
}
