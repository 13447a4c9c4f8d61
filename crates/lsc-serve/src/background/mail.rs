//! Emails each question for a runner to that runner. A mail that fails is tried again for as long as its run waits,
//! unless the mail server has refused it for good.

use std::time::Duration;

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{Message, SmtpTransport, Transport};
use logicscript::engine::{RequestSummary, RunSummary};
use lsc_project::MailConfig;
use lsc_vm::printable;

use crate::people::PeopleError;
use crate::service::Service;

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
        while let Some(run) = service.engine.queue().take_unnotified()?.filter(|_| !service.workers.is_stopping()) {
            let (Some(request), id) = (&run.request, &run.record.id) else { continue };
            let address = service.people.find(&run.record.runner)?.and_then(|runner| runner.email?.parse().ok());
            match address.map(|to| self.send(service, &run, request, to)) {
                Some(Err(Unsent::Refused(error))) => {
                    tracing::error!(run = %id, error, "a mail was refused, and is not tried again");
                }
                Some(Err(Unsent::Deferred(error))) => {
                    tracing::error!(run = %id, error, "a mail was not sent, and is tried again later");
                    continue;
                }
                Some(Ok(())) => tracing::info!(run = %id, request = request.id, "a mail was sent"),
                None => tracing::info!(run = %id, "the runner has no email address"),
            }
            service.engine.queue().mark_notified(&run)?;
        }
        Ok(())
    }

    fn send(&self, service: &Service, run: &RunSummary, request: &RequestSummary, to: Mailbox) -> Result<(), Unsent> {
        let (record, zone) =
            (&run.record, service.settings().map_err(|refusal| Unsent::Deferred(refusal.message))?.zone());
        let name = printable(record.app.as_ref().unwrap_or(&record.script));
        // A prompt may hold a model's or a stranger's words, so it is set off from ours.
        let quoted: String = request.prompt.lines().map(|line| format!("> {}\n", printable(line))).collect();
        let (url, id, until) = (&service.url, &record.id, lsc_report::facts::second(request.expires_at, &zone));
        let text = format!("Your run of {name} asks:\n\n{quoted}\nAnswer it by {until}, here:\n{url}/inbox/{id}\n");
        let message = Message::builder()
            .message_id(Some(format!("<{id}.{}@{}>", request.id, self.from.email.domain())))
            .from(self.from.clone())
            .to(to)
            .subject(format!("{name} is waiting for your answer"))
            .header(ContentType::TEXT_PLAIN)
            .body(text);
        self.transport.send(&message.map_err(|error| Unsent::Refused(error.to_string()))?)?;
        Ok(())
    }
}
