//! Gives an access token: the configured one, or one that OAuth issues and renews.
//!
//! A refresh token is spent only under the token store's lock, and its successor is saved before anything else is done.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use lsc_vm::{CallError, Data};
use parking_lot::Mutex;
use reqwest::header::{ACCEPT, AUTHORIZATION};
use serde::{Deserialize, Serialize};
use url::Url;

use super::reply::{JSON, excerpt, is_transient};
use super::settings::{address, setting};
use crate::arguments::text;
use crate::live::error::SetupError;
use crate::live::http::{Http, private_url};
use crate::live::secrets::Secrets;
use crate::live::service::Setup;
use crate::live::tokens::{self, TokenStore};
use crate::rows::number;

/// Salesforce does not say how long a token lasts. This is the shortest session that an org can set.
const DEFAULT_LIFETIME_SECONDS: i64 = 15 * 60;
const MAX_LIFE_SECONDS: i64 = 24 * 60 * 60;

#[derive(Clone)]
pub(crate) enum SignIn {
    Token(String),
    OAuth(Arc<Mutex<Session>>),
}

pub(crate) struct Session {
    app: OAuthClient,
    grant_type: GrantType,
    held: Option<Grant>,
    /// The last access token that the service turned away.
    rejected: Option<String>,
}

/// The app registration with which `lsc` signs in.
pub(crate) struct OAuthClient {
    pub(crate) client_id: String,
    client_secret: String,
    client_auth: ClientAuth,
    token_url: Url,
    secrets: Secrets,
}

/// Where a service wants the client's id and secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ClientAuth {
    Header,
    Form,
}

pub(crate) enum GrantType {
    ClientCredentials,
    Refresh {
        store: Arc<dyn TokenStore>,
        key: String,
        /// The refresh token in `lsc.toml`. It is used if none is stored, or the stored one no longer works.
        configured: Option<String>,
        /// Advice for the user when neither token works.
        remedy: String,
    },
}

pub(super) struct AccessToken {
    pub(super) token: String,
    pub(super) instance: Option<Url>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Grant {
    access_token: String,
    refresh_token: Option<String>,
    instance_url: Option<String>,
    renew_at: Timestamp,
}

enum TokenError {
    /// The refresh token or the authorization code has expired or was revoked.
    InvalidGrant(String),
    Other(String),
}

impl SignIn {
    /// `None` if the connector has no `token`.
    pub(crate) fn by_token(setup: &Setup<'_>) -> Result<Option<Self>, SetupError> {
        if setup.config.token.is_some() && setup.config.client_id.is_some() {
            return Err(setup.unusable("it has both token and client_id").with_help("Keep the one to sign in with."));
        }
        Ok(secret(setup, setup.config.token.as_deref())?.map(Self::Token))
    }

    pub(crate) fn by_oauth(app: OAuthClient, grant_type: GrantType) -> Self {
        Self::OAuth(Arc::new(Mutex::new(Session { app, grant_type, held: None, rejected: None })))
    }

    pub(super) fn can_renew(&self) -> bool {
        matches!(self, Self::OAuth(_))
    }

    pub(super) fn access(&mut self, http: &Http) -> Result<AccessToken, CallError> {
        match self {
            Self::Token(token) => Ok(AccessToken { token: token.clone(), instance: None }),
            Self::OAuth(session) => {
                session.lock().access(http).map_err(|problem| CallError::Refused(format!("cannot sign in: {problem}")))
            }
        }
    }

    /// Reads the store again, since a refresh by another process may have revoked the cached token.
    pub(super) fn newest_access(&mut self, http: &Http) -> Result<AccessToken, CallError> {
        if let Self::OAuth(session) = self
            && let mut session = session.lock()
            && matches!(session.grant_type, GrantType::Refresh { .. })
        {
            session.held = None;
        }
        self.access(http)
    }

    /// Forgets a rejected token, and says whether a new one can be requested.
    pub(super) fn discard(&mut self, access: &AccessToken) -> bool {
        // Another read may have renewed it already.
        if let Self::OAuth(session) = self
            && let mut session = session.lock()
            && session.held.as_ref().is_none_or(|held| held.access_token == access.token)
        {
            (session.held, session.rejected) = (None, Some(access.token.clone()));
        }
        self.can_renew()
    }
}

impl Session {
    fn access(&mut self, http: &Http) -> Result<AccessToken, String> {
        let grant = match self.held.take().filter(Grant::is_current) {
            Some(grant) => grant,
            None => self.renew(http)?,
        };
        let unfit = |problem| format!("the instance that it named is unfit: {problem}");
        let instance = grant.instance_url.as_deref().map(private_url).transpose().map_err(unfit)?;
        // A service may issue the same token again.
        self.rejected = None;
        Ok(AccessToken { token: self.held.insert(grant).access_token.clone(), instance })
    }

    fn renew(&self, http: &Http) -> Result<Grant, String> {
        let GrantType::Refresh { store, key, configured, remedy } = &self.grant_type else {
            return self.app.request(http, &[("grant_type", "client_credentials")]).map_err(TokenError::text);
        };
        tokens::update(store.as_ref(), key, |stored: &mut Option<Grant>| {
            stored.iter().for_each(|grant| grant.register_in(&self.app.secrets));
            let is_usable = |grant: &Grant| grant.is_current() && self.rejected.as_ref() != Some(&grant.access_token);
            if let Some(grant) = stored.clone().filter(is_usable) {
                return Ok(grant);
            }
            let newest = stored.as_ref().and_then(|grant| grant.refresh_token.clone());
            let first = configured.clone().filter(|first| Some(first) != newest.as_ref());
            let mut problem = String::from("there is no refresh token");
            for token in newest.into_iter().chain(first) {
                match self.app.request(http, &[("grant_type", "refresh_token"), ("refresh_token", &token)]) {
                    Ok(grant) => {
                        let refresh_token = grant.refresh_token.or(Some(token));
                        return Ok(stored.insert(Grant { refresh_token, ..grant }).clone());
                    }
                    Err(TokenError::InvalidGrant(said)) => {
                        problem = format!("the refresh token no longer works ({said})")
                    }
                    Err(other) => return Err(other.text()),
                }
            }
            Err(format!("{problem}. {remedy}"))
        })
    }
}

impl OAuthClient {
    pub(crate) fn new(setup: &Setup<'_>, usual_token_url: &str, client_auth: ClientAuth) -> Result<Self, SetupError> {
        let config = setup.config;
        let client = setting(setup, config.client_id.as_deref())?.zip(secret(setup, config.client_secret.as_deref())?);
        let (client_id, client_secret) = client.ok_or_else(|| {
            setup
                .unusable("it has nothing to sign in with")
                .with_help("Give it client_id and client_secret in lsc.toml.")
        })?;
        let token_url = address(setup, "token_url", config.token_url.as_deref().unwrap_or(usual_token_url))?;
        let app = Self { client_id, client_secret, client_auth, token_url, secrets: setup.secrets.clone() };
        app.secrets.register(&app.basic());
        Ok(app)
    }

    /// A stored token is used only with the addresses and the client that it was issued for.
    pub(crate) fn key(&self, account: &str) -> String {
        format!("{account} as {} through {}", self.client_id, self.token_url)
    }

    /// Trades the code of a person's consent for tokens, and stores them.
    pub(crate) fn redeem(&self, setup: &Setup<'_>, key: &str, code: &str, redirect: &str) -> Result<(), String> {
        let http = Http::new(setup.config.timeout())?;
        self.secrets.register(code);
        tokens::update(setup.tokens.as_ref(), key, |stored: &mut Option<Grant>| {
            let form = [("grant_type", "authorization_code"), ("code", code), ("redirect_uri", redirect)];
            self.request(&http, &form).map(|grant| *stored = Some(grant)).map_err(TokenError::text)
        })
    }

    fn basic(&self) -> String {
        BASE64_STANDARD.encode(format!("{}:{}", self.client_id, self.client_secret))
    }

    fn request(&self, http: &Http, grant: &[(&str, &str)]) -> Result<Grant, TokenError> {
        let request = || {
            let request = http.client.post(self.token_url.clone()).header(ACCEPT, JSON);
            let client = [("client_id", self.client_id.as_str()), ("client_secret", self.client_secret.as_str())];
            match self.client_auth {
                ClientAuth::Header => request.header(AUTHORIZATION, format!("Basic {}", self.basic())).form(grant),
                ClientAuth::Form => request.form(&[grant, &client].concat()),
            }
        };
        let response =
            http.with_retries(request, is_transient).map_err(|error| TokenError::Other(error.to_string()))?;
        let reply = Data::from_json(&response.body).unwrap_or_default();
        if let Some(grant) = Grant::read(&reply).filter(|_| response.status.is_success()) {
            grant.register_in(&self.secrets);
            return Ok(grant);
        }
        let said = || ["error", "error_description"].iter().filter_map(|name| text(&reply, name)).collect::<Vec<_>>();
        Err(match text(&reply, "error") {
            Some("invalid_grant") => TokenError::InvalidGrant(said().join(": ")),
            Some("invalid_client" | "invalid_client_id") => {
                TokenError::Other(format!("client_id or client_secret is wrong ({})", said().join(": ")))
            }
            Some(_) => TokenError::Other(said().join(": ")),
            // The body is not quoted, since it may hold a token.
            None if response.status.is_success() => TokenError::Other("the reply has no access token".into()),
            None => {
                let page = excerpt(&self.secrets.redact(response.body));
                TokenError::Other(format!("{} answered HTTP {} {page}", self.token_url, response.status.as_u16()))
            }
        })
    }
}

impl GrantType {
    /// `None` if no refresh token is configured or stored.
    pub(crate) fn by_refresh(setup: &Setup<'_>, key: String, remedy: String) -> Result<Option<Self>, SetupError> {
        let configured = secret(setup, setup.config.refresh_token.as_deref())?;
        let is_stored = tokens::update(setup.tokens.as_ref(), &key, |stored: &mut Option<Grant>| Ok(stored.is_some()));
        let is_known = is_stored.map_err(|problem| setup.unusable(problem))? || configured.is_some();
        Ok(is_known.then(|| Self::Refresh { store: setup.tokens.clone(), key, configured, remedy }))
    }
}

impl Grant {
    fn read(reply: &Data) -> Option<Self> {
        let field = |name| text(reply, name).filter(|text| !text.is_empty()).map(String::from);
        let life = reply.get("expires_in").and_then(number).and_then(|seconds| seconds.to_clamped_whole());
        let life = life.unwrap_or(DEFAULT_LIFETIME_SECONDS).clamp(0, MAX_LIFE_SECONDS);
        Some(Self {
            access_token: field("access_token")?,
            refresh_token: field("refresh_token"),
            instance_url: field("instance_url"),
            renew_at: Timestamp::now().checked_add(SignedDuration::from_secs(life * 4 / 5)).ok()?,
        })
    }

    fn is_current(&self) -> bool {
        Timestamp::now() < self.renew_at
    }

    fn register_in(&self, secrets: &Secrets) {
        self.refresh_token.iter().chain([&self.access_token]).for_each(|token| secrets.register(token));
    }
}

impl TokenError {
    fn text(self) -> String {
        let (Self::InvalidGrant(text) | Self::Other(text)) = self;
        text
    }
}

fn secret(setup: &Setup<'_>, written: Option<&str>) -> Result<Option<String>, SetupError> {
    Ok(setting(setup, written)?.inspect(|secret| setup.secrets.register(secret)))
}
