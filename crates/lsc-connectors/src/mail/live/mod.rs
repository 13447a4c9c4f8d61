//! Sends a mail once, to all of its recipients or to none.

mod draft;

use std::time::Duration;

use lettre::message::Mailbox;
use lettre::{Message, SmtpTransport, Transport};
use lsc_vm::catalog::Tool;
use lsc_vm::{CallError, Data, Preparation, ToolCall, ToolReply};
use url::Url;

use self::draft::Draft;
use super::RECIPIENTS;
use crate::arguments::{items, refused};
use crate::live::documents::Documents;
use crate::live::error::SetupError;
use crate::live::fence::Fence;
use crate::live::http::cause;
use crate::live::rest::{PreparedWrite, setting};
use crate::live::secrets::expand_address;
use crate::live::service::{Service, Setup};
use crate::loopback::is_loopback;
use crate::settings::ConnectorConfig;

#[derive(derive_more::Debug)]
#[debug("Mail({:?})", sender.server)]
pub(crate) struct Mail {
    sender: Sender,
    fence: Fence,
    /// With the reply that the script gets once it is sent.
    prepared: PreparedWrite<(Message, Data)>,
}

struct Sender {
    transport: SmtpTransport,
    /// The server's host and port.
    server: String,
    from: Mailbox,
    allowed: Vec<String>,
    documents: Documents,
}

/// `url` may hold `${NAME}`. The error completes "its url …", and quotes no part of it, since it may hold a password.
pub fn smtp_transport(url: &str, timeout: Duration) -> Result<SmtpTransport, String> {
    let mut url = parse(url)?;
    // Neither a password nor a mail leaves this machine unencrypted.
    if url.scheme() == "smtp" && !url.host_str().is_some_and(is_loopback) {
        url.set_query(Some("tls=required"));
    }
    Ok(SmtpTransport::from_url(url.as_str()).map_err(|_| UNFIT_URL)?.timeout(Some(timeout)).build())
}

const UNFIT_URL: &str = "must be like \"smtps://USER:PASSWORD@mail.example.com\"";

fn parse(url: &str) -> Result<Url, String> {
    let expanded = expand_address(url).map_err(|unset| format!("cannot be read: {unset}"))?;
    Url::parse(&expanded).map_err(|_| UNFIT_URL.into())
}

/// The checks that need no server, for a run on fixtures, which reads no variable.
pub(super) fn check(write: &Preparation, tool: &Tool) -> Result<(), CallError> {
    let listed = tool.schema.iter().flat_map(|schema| items(schema, RECIPIENTS)).filter_map(Data::as_text);
    let mut allowed: Vec<String> =
        listed.map(|pattern| if pattern.contains("${") { "*" } else { pattern }.into()).collect();
    if allowed.is_empty() {
        allowed.push("*".into());
    }
    Draft::read(write, &allowed).map(drop).map_err(CallError::Refused)
}

impl Mail {
    pub(crate) fn open(setup: &Setup<'_>) -> Result<Self, SetupError> {
        let (written, unfit) =
            (setup.config.url.as_deref().unwrap_or_default(), |problem| setup.unusable(format!("its url {problem}")));
        let url = parse(written).map_err(unfit)?;
        let password =
            url.password().map(|password| percent_encoding::percent_decode_str(password).decode_utf8_lossy());
        password.iter().for_each(|password| setup.secrets.register(password));
        let transport = smtp_transport(written, setup.config.timeout()).map_err(unfit)?;
        let from = setting(setup, setup.config.text("from"))?.and_then(|from| from.parse().ok());
        let from = from.ok_or_else(|| setup.unusable("its from must be like \"Accounts <accounts@example.com>\""))?;
        let allowed =
            setup.config.to.iter().map(|pattern| setting(setup, Some(pattern)).map(Option::unwrap_or_default));
        let allowed = allowed.collect::<Result<Vec<_>, _>>()?;
        super::recipients::check_patterns(&allowed).map_err(|problem| setup.unusable(problem))?;
        let server = url.authority().rsplit('@').next().unwrap_or_default().into();
        let sender = Sender { transport, server, from, allowed, documents: setup.documents.clone() };
        Ok(Self { sender, fence: setup.fence.clone(), prepared: PreparedWrite::new() })
    }
}

impl Sender {
    fn compose(&self, write: &Preparation) -> Result<(Message, Data), CallError> {
        let draft = Draft::read(write, &self.allowed).map_err(CallError::Refused)?;
        let composed =
            draft.into_message(&self.from, write.call.key.as_deref(), &self.documents).map_err(CallError::Refused)?;
        // A failure here is known to have sent nothing, which one during the sending is not.
        self.sign_in().map(|()| composed)
    }

    fn sign_in(&self) -> Result<(), CallError> {
        match self.transport.test_connection() {
            Ok(true) => Ok(()),
            Ok(false) => refused(format!("{} closed the connection", self.server)),
            Err(error) => refused(format!("cannot use the mail server {}: {}", self.server, words(&error))),
        }
    }
}

impl Service for Mail {
    fn prepare(&mut self, write: &Preparation) -> Result<(), CallError> {
        self.sender.compose(write).map(|composed| self.prepared.keep(write, composed))
    }

    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        if !call.write {
            return refused(format!("a mail server has no tool {} that only reads", call.tool));
        }
        let (message, reply) = self.prepared.take(call, None, |write| self.sender.compose(write))?;
        self.fence.pass()?;
        match self.sender.transport.send(&message) {
            Ok(_) => Ok(ToolReply::Data(reply.to_json())),
            Err(error) if error.status().is_some() || error.is_client() => {
                refused(format!("the mail server did not take it: {}", words(&error)))
            }
            Err(error) => Err(CallError::Interrupted(format!("the mail server did not confirm it: {}", words(&error)))),
        }
    }

    fn probe(&mut self) -> Result<String, CallError> {
        self.sender.sign_in().map(|()| self.destination())
    }

    fn destination(&self) -> String {
        format!("mail from {} through {}", self.sender.from.email, self.sender.server)
    }

    /// A new password sends from the same address.
    fn credentials(&self, _: &ConnectorConfig) -> Option<String> {
        None
    }
}

fn words(error: &lettre::transport::smtp::Error) -> String {
    error.status().map_or_else(|| cause(error), |status| format!("{status} {}", cause(error)))
}
