//! QuickBooks Online: its settings, its sign-in, and which code answers each built-in tool.

mod api;
mod journal;
mod lookups;
mod prepare;
mod query;
mod records;
mod report;
mod scan;
mod statement;
mod upload;
mod versions;

use crate::quickbooks::attachment::Attachment;
use crate::quickbooks::catalog::ENTITIES;
use lsc_vm::wording::shell_quoted;
use lsc_vm::{CallError, Data, Page, PageRequest, Preparation, ToolCall, ToolReply};
use url::Url;

use self::api::{Api, Company, wrapping};
use self::lookups::Lookups;
use self::prepare::{Post, Preparer};
use self::query::Query;
use self::scan::Scan;
use crate::arguments::{arguments, refused, required_text, text, word};
use crate::live::consent::{Consent, DEFAULT_REDIRECT, Invite, new_state};
use crate::live::documents::Documents;
use crate::live::error::SetupError;
use crate::live::rest::{
    self, ClientAuth, GrantType, OAuthClient, Pager, PreparedWrite, RateLimit, RateLimiter, RestClient, SignIn,
};
use crate::live::service::{Service, Setup};
use crate::settings::ConnectorConfig;

const PRODUCTION: &str = "https://quickbooks.api.intuit.com";
const TOKEN_URL: &str = "https://oauth.platform.intuit.com/oauth2/v1/tokens/bearer";
const CONSENT_URL: &str = "https://appcenter.intuit.com/connect/oauth2";
const SCOPE: &str = "com.intuit.quickbooks.accounting";
const MINOR_VERSION: &str = "75";
/// What a company takes, with a margin for the journey.
const RATES: &[RateLimit] =
    &[RateLimit { requests: 10, milliseconds: 1_100 }, RateLimit { requests: 500, milliseconds: 61_000 }];

/// A company throttles any more requests at once.
const MOST_AT_ONCE: usize = 10;

#[derive(Debug)]
struct QuickBooks {
    api: Api,
    pager: Pager<Query>,
    lookups: Lookups,
    prepared: PreparedWrite<Post>,
    documents: Documents,
}

pub(crate) fn open(setup: &Setup<'_>) -> Result<Box<dyn Service>, SetupError> {
    let log_in = format!("Run `lsc login {}`", shell_word(setup.name));
    let (url, id) = (address(setup)?, company_id(setup)?);
    let sign_in = match SignIn::by_token(setup)? {
        Some(token) => token,
        None => {
            let app = OAuthClient::new(setup, TOKEN_URL, ClientAuth::Header)?;
            let grant_type = GrantType::by_refresh(setup, app.key(&destination(&url, &id)), log_in.clone())?;
            let nobody = || setup.unusable("nobody has signed in to it").with_help(format!("{log_in}."));
            SignIn::by_oauth(app, grant_type.ok_or_else(nobody)?)
        }
    };
    let minor_version = rest::setting(setup, setup.config.text("api_version"))?.unwrap_or(MINOR_VERSION.into());
    let company = Company { id, minor_version };
    let mut rest = RestClient::new(setup, url, sign_in, company.target(&company.info_path(), &[]))?;
    rest.rate_limiter = Some(RateLimiter::new(&destination(&rest.url, &company.id), RATES));
    let api = Api { rest, company, timezone: setup.timezone.cloned() };
    Ok(Box::new(QuickBooks {
        api,
        pager: Pager::new(),
        lookups: Lookups::default(),
        prepared: PreparedWrite::new(),
        documents: setup.documents.clone(),
    }))
}

/// Asks a person for their consent, and stores the tokens that it gives.
pub(crate) fn login(setup: &Setup<'_>, redirect: Option<&str>, invite: Invite<'_>) -> Result<(), SetupError> {
    if setup.config.token.is_some() {
        let help = "To log in, give it client_id and client_secret in place of token.";
        return Err(setup.unusable("it has a fixed token").with_help(help));
    }
    let (url, id) = (address(setup)?, company_id(setup)?);
    let app = OAuthClient::new(setup, TOKEN_URL, ClientAuth::Header)?;
    let mut ask = || -> Result<(), String> {
        let consent = Consent::new(redirect.unwrap_or(DEFAULT_REDIRECT))?;
        let (redirect, state) = (consent.redirect.clone(), new_state()?);
        let asked = [("client_id", app.client_id.as_str()), ("response_type", "code"), ("scope", SCOPE)];
        let page = Url::parse_with_params(
            CONSENT_URL,
            asked.into_iter().chain([("redirect_uri", &*redirect), ("state", &state)]),
        );
        let granted = consent.ask(&page.map_err(|error| error.to_string())?, invite)?;
        let chosen = granted.get("realmId").filter(|id| is_company_id(id)).ok_or("no company was chosen")?;
        if chosen != id {
            return Err(format!("company {chosen} was chosen in the browser, but lsc.toml names company {id}"));
        }
        app.redeem(setup, &app.key(&destination(&url, &id)), &granted.get("code").unwrap_or_default(), &redirect)
    };
    ask().map_err(|problem| setup.unusable(problem))
}

impl Service for QuickBooks {
    fn prepare(&mut self, write: &Preparation) -> Result<(), CallError> {
        self.api.rest.begin_call();
        if write.call.tool == Attachment::TOOL {
            return upload::prepare(&mut self.api, &self.documents, &write.call);
        }
        let post = Preparer { api: &mut self.api, lookups: &mut self.lookups, run: write }.prepare()?;
        self.prepared.keep(write, post);
        Ok(())
    }

    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        self.api.rest.begin_call();
        let reply = match &call.key {
            Some(key) if call.write && call.tool == Attachment::TOOL => {
                upload::send(&mut self.api, &self.documents, call, key)
            }
            Some(key) if call.write => self.write(call, key),
            None if call.write => refused("a write needs a key, by which QuickBooks can tell a repeat"),
            _ => self.read(&call.tool, &arguments(call)?),
        };
        self.lookups.note_reads(&self.api.rest.versions);
        Ok(self.api.rest.end_call(&reply?))
    }

    fn page(&mut self, request: &PageRequest) -> Result<Page, CallError> {
        self.api.rest.begin_call();
        let page = self.pager.page(&mut self.api, request)?;
        self.lookups.note_reads(&self.api.rest.versions);
        Ok(Page { versions: std::mem::take(&mut self.api.rest.versions), ..page })
    }

    fn reader(&self) -> Option<Box<dyn Service>> {
        let (api, pager, lookups) = (self.api.clone(), self.pager.clone(), self.lookups.for_reader());
        Some(Box::new(Self { api, pager, lookups, prepared: PreparedWrite::new(), documents: self.documents.clone() }))
    }

    fn concurrency(&self, wanted: usize) -> usize {
        self.api.rest.concurrency(wanted.min(MOST_AT_ONCE))
    }

    fn probe(&mut self) -> Result<String, CallError> {
        let info = self.company_info()?;
        let name = info.get("CompanyInfo").and_then(|info| text(info, "CompanyName"));
        Ok(name.unwrap_or("a company with no name").into())
    }

    fn destination(&self) -> String {
        destination(&self.api.rest.url, &self.api.company.id)
    }

    fn account_id(&self) -> Option<String> {
        Some(self.api.company.id.clone())
    }

    fn credentials(&self, _: &ConnectorConfig) -> Option<String> {
        None
    }

    fn repeatable(&self) -> Vec<String> {
        vec!["update_*".into()]
    }
}

impl QuickBooks {
    fn read(&mut self, tool: &str, arguments: &Data) -> Result<Data, CallError> {
        let api = &mut self.api;
        let one = ENTITIES.iter().find(|entity| tool.strip_prefix("get_") == Some(entity.singular));
        let all = ENTITIES.iter().find(|entity| tool.strip_prefix("list_") == Some(entity.plural));
        match (tool, one, all) {
            ("qbo_query", ..) => statement::run(api, required_text(arguments, "query")?),
            ("get_report", ..) => report::run(api, arguments),
            ("get_company_info", ..) => self.company_info(),
            (_, Some(entity), _) => {
                let reply = api.record(entity.name, required_text(arguments, "id")?)?;
                if let Some((key, version)) = reply.get(entity.name).and_then(|one| versions::of(entity.name, one)) {
                    api.rest.versions.current.insert(versions::latest_key(&key), version);
                    api.rest.versions.listed.insert(key, version);
                }
                Ok(reply)
            }
            (_, _, Some(entity)) => {
                let rows = Scan::new(entity.name.into()).collect(api, None)?;
                api.rest.versions.listed.extend(rows.iter().filter_map(|row| versions::of(entity.name, row)));
                Ok(Data::List(rows))
            }
            _ => refused(format!("QuickBooks has no tool {tool} that only reads")),
        }
    }

    fn write(&mut self, call: &ToolCall, key: &str) -> Result<Data, CallError> {
        let (zone, api, lookups) = (self.api.timezone.clone(), &mut self.api, &mut self.lookups);
        let Post { entity, body, linked } =
            self.prepared.take(call, zone.as_ref(), |run| Preparer { api, lookups, run }.prepare())?;
        self.lookups.forget(entity);
        let reply = self.api.post(entity, key, body)?;
        self.api.rest.versions.current = linked;
        self.api.rest.versions.current.extend(reply.get(entity).and_then(|record| versions::of(entity, record)));
        Ok(reply)
    }

    fn company_info(&mut self) -> Result<Data, CallError> {
        wrapping(self.api.get(&self.api.company.info_path(), &[])?, "CompanyInfo")
    }
}

fn address(setup: &Setup<'_>) -> Result<Url, SetupError> {
    rest::address(setup, "url", setup.config.url.as_deref().unwrap_or(PRODUCTION))
}

/// QuickBooks shows it in groups of four digits.
fn company_id(setup: &Setup<'_>) -> Result<String, SetupError> {
    let id = rest::setting(setup, setup.config.text("company"))?.map(|id| id.replace(' ', ""));
    id.filter(|id| is_company_id(id)).ok_or_else(|| {
        let help = "QuickBooks shows it under Settings, in Additional info.";
        setup.unusable("its company must be the Company ID, which is all digits").with_help(help)
    })
}

fn is_company_id(id: &str) -> bool {
    word(id, "a Company ID").is_ok()
}

fn destination(url: &Url, company: &str) -> String {
    format!("QuickBooks company {company} at {}", url.as_str().trim_end_matches('/'))
}

fn shell_word(name: &str) -> String {
    if word(name, "").is_ok() { name.into() } else { shell_quoted(name) }
}
