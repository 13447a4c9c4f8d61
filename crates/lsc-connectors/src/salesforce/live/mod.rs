//! Salesforce: its settings, its sign-in, and which code answers each built-in tool.

mod api;
mod fields;
mod literals;
mod query;
mod versions;
mod write;

use lsc_vm::{CallError, Page, PageRequest, Preparation, ToolCall, ToolReply};
use url::Url;

use self::api::Api;
use self::query::Query;
use crate::arguments::{arguments, refused, required_text};
use crate::live::error::SetupError;
use crate::live::rest::{self, ClientAuth, GrantType, OAuthClient, Pager, PreparedWrite, RestClient, SignIn};
use crate::live::service::{Service, Setup, keys_in};
use crate::settings::ConnectorConfig;

const API_VERSION: &str = "66.0";
/// An org refuses any more long requests at once, from all its clients together.
const MOST_AT_ONCE: usize = 25;
const MY_DOMAIN: &str = "Set url to the org's My Domain address, such as \"https://acme.my.salesforce.com\".";

#[derive(Debug)]
struct Salesforce {
    api: Api,
    pager: Pager<Query>,
    prepared: PreparedWrite<write::PreparedRequest>,
    version: String,
}

pub(crate) fn open(setup: &Setup<'_>) -> Result<Box<dyn Service>, SetupError> {
    let url = setup.config.url.as_deref().ok_or_else(|| setup.unusable("it has no url").with_help(MY_DOMAIN))?;
    let url = rest::address(setup, "url", url)?;
    if url.host_str().is_some_and(|host| host.ends_with(".lightning.force.com")) {
        return Err(setup.unusable("its url is that of the web pages, which take no API calls").with_help(MY_DOMAIN));
    }
    let sign_in = match SignIn::by_token(setup)? {
        Some(token) => token,
        None => oauth(setup, &url)?,
    };
    let version = version(setup)?;
    let root = api::root(&version);
    let rest = RestClient::new(setup, url, sign_in, root.clone())?;
    let api = Api::new(rest, root, setup.timezone.cloned());
    Ok(Box::new(Salesforce { api, pager: Pager::new(), prepared: PreparedWrite::new(), version }))
}

fn oauth(setup: &Setup<'_>, url: &Url) -> Result<SignIn, SetupError> {
    let token_url = format!("{}/services/oauth2/token", url.as_str().trim_end_matches('/'));
    let app = OAuthClient::new(setup, &token_url, ClientAuth::Form)?;
    let remedy = "Set refresh_token to a new one, or leave it out to sign in with client credentials";
    let refresh = match setup.config.refresh_token {
        Some(_) => GrantType::by_refresh(setup, app.key(&destination(url)), remedy.into())?,
        None => None,
    };
    Ok(SignIn::by_oauth(app, refresh.unwrap_or(GrantType::ClientCredentials)))
}

fn version(setup: &Setup<'_>) -> Result<String, SetupError> {
    let written = rest::setting(setup, setup.config.text("api_version"))?.unwrap_or(API_VERSION.into());
    let release = written.trim_start_matches('v').trim_end_matches(".0").parse::<u16>();
    release
        .map(|release| format!("{release}.0"))
        .map_err(|_| setup.unusable(format!("its api_version must be like \"{API_VERSION}\"")))
}

impl Service for Salesforce {
    fn prepare(&mut self, write: &Preparation) -> Result<(), CallError> {
        self.api.rest.begin_call();
        write::prepare(&mut self.api, write).map(|ready| self.prepared.keep(write, ready))
    }

    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        self.api.rest.begin_call();
        let (api, arguments) = (&mut self.api, arguments(call)?);
        let text = |name| required_text(&arguments, name);
        let reply = match (call.tool.as_str(), call.write) {
            ("sf_soql_query", _) => query::soql(api, text("soql")?),
            ("sf_get_record", _) => api.get_record(text("sobject")?, text("id")?),
            ("sf_describe", _) => api.describe(text("sobject")?).cloned(),
            (_, true) => {
                let ready = self.prepared.take(call, None, |write| write::prepare(api, write))?;
                write::send(api, ready)
            }
            (tool, false) => refused(format!("Salesforce has no tool {tool} that only reads")),
        };
        Ok(self.api.rest.end_call(&reply?))
    }

    fn page(&mut self, request: &PageRequest) -> Result<Page, CallError> {
        self.api.rest.begin_call();
        let page = self.pager.page(&mut self.api, request)?;
        Ok(Page { versions: std::mem::take(&mut self.api.rest.versions), ..page })
    }

    fn reader(&self) -> Option<Box<dyn Service>> {
        let (api, pager, version) = (self.api.clone(), self.pager.clone(), self.version.clone());
        Some(Box::new(Self { api, pager, prepared: PreparedWrite::new(), version }))
    }

    fn concurrency(&self, wanted: usize) -> usize {
        self.api.rest.concurrency(wanted.min(MOST_AT_ONCE))
    }

    fn probe(&mut self) -> Result<String, CallError> {
        self.api.get("").map(|_| format!("Salesforce API {}", self.version))
    }

    fn destination(&self) -> String {
        destination(&self.api.rest.url)
    }

    /// An access token works only at its own org's address, but a sign-in may lead to any org.
    fn credentials(&self, config: &ConnectorConfig) -> Option<String> {
        config.token.is_none().then(|| keys_in(config))
    }

    fn repeatable(&self) -> Vec<String> {
        vec!["sf_update_record".into()]
    }
}

fn destination(url: &Url) -> String {
    format!("Salesforce at {}", url.as_str().trim_end_matches('/'))
}
