//! The arguments of `send`, checked, and the message that they make.

use lettre::Message;
use lettre::message::header::{ContentTransferEncoding, ContentType};
use lettre::message::{Attachment, Body, Mailbox, Mailboxes, MultiPart, SinglePart};
use lsc_stdlib::pointer;
use lsc_vm::wording::{listed, quoted};
use lsc_vm::{Data, Document, Preparation};

use crate::arguments::{given, money_within, plain, text};
use crate::content::{self, Content, File};
use crate::live::documents::Documents;
use crate::mail::recipients::allows;

/// Few servers take more, since a mail is a third larger than its files.
const MOST_ATTACHED_BYTES: usize = 25 << 20;

pub(super) struct Draft {
    to: Vec<Mailbox>,
    cc: Vec<Mailbox>,
    subject: String,
    body: String,
    attachments: Vec<Content>,
}

impl Draft {
    pub(super) fn read(write: &Preparation, allowed: &[String]) -> Result<Self, String> {
        let arguments = write.call.arguments.to_data().map_err(|error| error.to_string())?;
        let (to, cc) = (mailboxes(&arguments, "to", allowed)?, mailboxes(&arguments, "cc", allowed)?);
        let [subject, body] = ["subject", "body"].map(|name| text(&arguments, name).unwrap_or_default().to_owned());
        if to.is_empty() {
            return Err("to has no address".into());
        }
        if subject.contains(char::is_control) {
            return Err("the subject must be one line".into());
        }
        Ok(Self { to, cc, subject, body, attachments: attachments(write, &arguments)? })
    }

    /// Also gives the reply for the script. `key` makes the Message-ID, by which a mailbox can tell a repeat.
    pub(super) fn into_message(
        self,
        from: &Mailbox,
        key: Option<&str>,
        documents: &Documents,
    ) -> Result<(Message, Data), String> {
        let files =
            self.attachments.into_iter().map(|content| content.into_file(documents)).collect::<Result<Vec<_>, _>>()?;
        if files.iter().map(|file| file.bytes.len()).sum::<usize>() > MOST_ATTACHED_BYTES {
            return Err(format!("its attachments come to more than {} MB", MOST_ATTACHED_BYTES >> 20));
        }
        let id = key.map(|key| format!("<{key}@{}>", from.email.domain()));
        let recipients = self.to.iter().chain(&self.cc).map(|mailbox| Data::Text(mailbox.email.to_string()));
        let reply = Data::record([
            ("message_id", id.clone().map_or(Data::None, Data::Text)),
            ("recipients", Data::List(recipients.collect())),
            ("attachments", Data::List(files.iter().map(|file| file.receipt("name")).collect())),
        ]);

        let builder = Message::builder().from(from.clone()).subject(self.subject).message_id(id);
        let builder = self.to.into_iter().fold(builder, |builder, mailbox| builder.to(mailbox));
        let builder = self.cc.into_iter().fold(builder, |builder, mailbox| builder.cc(mailbox));
        let body = SinglePart::plain(self.body);
        let message = match files.is_empty() {
            true => builder.singlepart(body),
            false => {
                let parts = files.into_iter().map(attachment).collect::<Result<Vec<_>, _>>()?;
                builder.multipart(parts.into_iter().fold(MultiPart::mixed().singlepart(body), MultiPart::singlepart))
            }
        };
        Ok((message.map_err(|error| error.to_string())?, reply))
    }
}

/// Base64 keeps the line ends, so the file arrives with the hash that the audit has.
fn attachment(file: File) -> Result<SinglePart, String> {
    let kind = ContentType::parse(file.media_type()).map_err(|error| error.to_string())?;
    let body =
        Body::new_with_encoding(file.bytes, ContentTransferEncoding::Base64).map_err(|_| "it cannot be encoded")?;
    Ok(Attachment::new(file.name).body(body, kind))
}

fn mailboxes(arguments: &Data, name: &str, allowed: &[String]) -> Result<Vec<Mailbox>, String> {
    let written =
        given(arguments, name).map_or(&[][..], |given| given.as_items().unwrap_or(std::slice::from_ref(given)));
    let mut all = Vec::new();
    for text in written.iter().map(plain).filter(|text| !text.trim().is_empty()) {
        let parsed = text.trim().parse::<Mailboxes>().ok().filter(|_| !text.trim().contains(char::is_control));
        all.extend(parsed.ok_or_else(|| format!("{} in {name} is not an email address", quoted(&text)))?);
    }
    let is_allowed = |to: &&Mailbox| allowed.iter().any(|pattern| allows(pattern, to.email.user(), to.email.domain()));
    match all.iter().find(|to| !is_allowed(to)) {
        Some(other) => {
            Err(format!("{} is not an allowed recipient; the connector's to has {}", other.email, listed(allowed)))
        }
        None => Ok(all),
    }
}

fn attachments(write: &Preparation, arguments: &Data) -> Result<Vec<Content>, String> {
    let attach = arguments.get("attach").unwrap_or(&Data::None);
    let is_one = Document::of(attach).is_some() || attach.get("content").is_some();
    match attach {
        _ if is_one => Ok(vec![listed_attachment(write, attach, "/attach")?]),
        Data::List(items) => items
            .iter()
            .enumerate()
            .map(|(at, item)| listed_attachment(write, item, &format!("/attach/{at}")))
            .collect(),
        _ => attach.fields().map(|(name, content)| named_attachment(write, name, content)).collect(),
    }
}

const NEEDS_NAME: &str = "each attachment needs a name, as in attach={\"pack.xlsx\": book}";

/// An entry of a dict from names to contents.
fn named_attachment(write: &Preparation, name: &str, content: &Data) -> Result<Content, String> {
    let within = money_within(write, &format!("/attach{}", pointer::segment(name)));
    let pointers: Vec<_> =
        within.into_iter().map(|(pointer, currency)| (format!("/content{pointer}"), currency)).collect();
    let money = pointers.iter().map(|(pointer, currency)| (pointer.as_str(), *currency)).collect();
    Content::read(file_name(name)?, &Data::record([("content", content.clone())]), &money)
}

/// A document, or a dict with `name`, `content` and the options of `Files.save`.
fn listed_attachment(write: &Preparation, item: &Data, place: &str) -> Result<Content, String> {
    if let Some(document) = Document::of(item) {
        return named_attachment(write, &document.name_with_ending(), item);
    }
    let name = text(item, "name").filter(|_| item.get("content").is_some()).ok_or(NEEDS_NAME)?;
    let known = content::arguments();
    for (key, value) in item.fields().filter(|(key, _)| *key != "name") {
        let schema = known.iter().find(|(known, _)| *known == key).map(|(_, schema)| schema);
        let schema = schema.ok_or_else(|| {
            format!("an attachment has no {key}; it takes name, {}", listed(known.iter().map(|(key, _)| key)))
        })?;
        let fits = match (schema.get("enum").and_then(Data::as_items), text(schema, "type")) {
            (Some(choices), _) => choices.contains(value),
            (_, Some("string")) => value.as_text().is_some(),
            (_, Some("boolean")) => matches!(value, Data::Bool(_)),
            _ => true,
        };
        if !fits {
            return Err(format!("the {key} of an attachment cannot be {value}"));
        }
    }
    Content::read(file_name(name)?, item, &money_within(write, place))
}

fn file_name(name: &str) -> Result<&str, String> {
    let is_plain =
        !name.trim().is_empty() && !name.contains(|sign: char| sign.is_control() || matches!(sign, '/' | '\\'));
    if is_plain { Ok(name) } else { Err(format!("{} is not a name for an attachment", quoted(name))) }
}
