//! Sends the mail in the outbox. One that fails is tried again for as long as it is needed, unless the mail server has
//! refused it for good.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{Message, SmtpTransport, Transport};
use logicscript::engine::State;
use logicscript::engine::store::tables::alerts::{self, AlertKind};
use logicscript::engine::store::tables::outbox::{self, Mail, Topic};
use lsc_project::MailConfig;

use crate::people::{PeopleError, Person};
use crate::service::Service;

/// Longer than sending a mail can take, so no other server sends it meanwhile.
const RETRY_DELAY: SignedDuration = SignedDuration::from_mins(2);
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Mailer {
    transport: SmtpTransport,
    from: Mailbox,
}

enum Unsent {
    Refused(String),
    Deferred(String),
}

impl From<lettre::transport::smtp::Error> for Unsent {
    fn from(error: lettre::transport::smtp::Error) -> Self {
        // A 53x reply is about the sign-in and not the mail, which can go once the password is corrected.
        let is_about_sign_in = error.status().is_some_and(|code| u16::from(code) / 10 == 53);
        if error.is_permanent() && !is_about_sign_in {
            Self::Refused(error.to_string())
        } else {
            Self::Deferred(error.to_string())
        }
    }
}

impl Mailer {
    /// The error quotes no part of the address, which may hold a password.
    pub(crate) fn new(settings: &MailConfig) -> Result<Self, String> {
        let transport = lsc_connectors::smtp_transport(&settings.url, PATIENCE);
        let transport = transport.map_err(|problem| format!("url under [serve.mail] {problem}"))?;
        let from = settings.from.parse().map_err(|_| "from under [serve.mail] must be an email address")?;
        Ok(Self { transport, from })
    }

    pub(super) fn send_due(&self, service: &Service) -> Result<(), PeopleError> {
        let engine = &service.engine;
        while !service.workers.is_stopping() && engine.read(|sql| outbox::has_due(sql, Timestamp::now()))? {
            let now = Timestamp::now();
            let Some(mail) = engine.write(|sql| outbox::take(sql, now, now + RETRY_DELAY))? else { break };
            let (about, to) = (mail.topic.key(), &*mail.recipient);
            match address_if_needed(service, &mail)?.map(|address| self.send(&mail, address)) {
                Some(Err(Unsent::Refused(error))) => {
                    tracing::error!(about, to, error, "a mail was refused, and is not tried again");
                }
                Some(Err(Unsent::Deferred(error))) => {
                    tracing::error!(about, to, error, "a mail was not sent, and is tried again later");
                    continue;
                }
                Some(Ok(())) => tracing::info!(about, to, "a mail was sent"),
                None => {}
            }
            engine.write(|sql| outbox::delete(sql, &mail))?;
        }
        Ok(())
    }

    fn send(&self, mail: &Mail, to: Mailbox) -> Result<(), Unsent> {
        let message = Message::builder()
            .message_id(Some(format!("<{}@{}>", mail.topic.key(), self.from.email.domain())))
            .from(self.from.clone())
            .to(to)
            .subject(&mail.subject)
            .header(ContentType::TEXT_PLAIN)
            .body(mail.text.clone());
        self.transport.send(&message.map_err(|error| Unsent::Refused(error.to_string()))?)?;
        Ok(())
    }
}

/// `None` if the matter has been dealt with, or is no longer this person's, or if they have no address.
fn address_if_needed(service: &Service, mail: &Mail) -> Result<Option<Mailbox>, PeopleError> {
    let Some(person @ Person { email: Some(_), .. }) = service.people.find(&mail.recipient)? else { return Ok(None) };
    // An admin hears of an alert even while the config cannot be read.
    let user = if person.admin { Some(service.session(person)) } else { service.sessions(vec![person])?.pop() };
    let Some(user) = user else { return Ok(None) };
    let is_needed = match &mail.topic {
        Topic::Request { run, number } => service.engine.find(run)?.is_some_and(|run| {
            run.request.is_some_and(|asked| asked.id == *number && user.reason_to_refuse(&run.record, &asked).is_none())
        }),
        Topic::Alert { id, .. } => match service.engine.read(|sql| alerts::find(sql, id))? {
            Some((alert, is_open)) if user.may_see_alert(&alert) => {
                // An alert is closed during each retry of its run, and is not mailed anew if that fails too.
                let run = alert.run.filter(|_| !is_open && alert.kind == AlertKind::Failed);
                let run = run.map(|run| service.engine.find(&run)).transpose()?.flatten();
                is_open || run.is_some_and(|run| matches!(run.state, State::Queued | State::Running))
            }
            _ => false,
        },
    };
    Ok(user.person.email.filter(|_| is_needed).and_then(|email| email.parse().ok()))
}
