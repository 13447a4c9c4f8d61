//! The documents in an `ask`'s data, which go to the model beside that data.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lsc_vm::Document;
use lsc_vm::ModelRequest;
use lsc_vm::wording::{listed, quoted};
use serde_json::{Value, json};

use crate::live::documents::Documents;
use crate::models::Provider;

pub(super) struct Attachment {
    pub(super) document: Document,
    pub(super) base64: String,
}

impl Attachment {
    /// Refuses more than the provider takes in one request, before any of it is paid for.
    pub(super) fn all_of(
        request: &ModelRequest,
        documents: &Documents,
        provider: Provider,
    ) -> Result<Vec<Self>, String> {
        let (provider, most_megabytes) = match provider {
            Provider::Anthropic => ("Anthropic", 32),
            Provider::OpenAi => ("OpenAI", 50),
        };
        let (mut attachments, mut size) = (Vec::new(), 0);
        for document in request.documents() {
            let base64 = BASE64_STANDARD.encode(documents.bytes(&document)?);
            size += base64.len();
            attachments.push(Self { document, base64 });
            if size > most_megabytes << 20 {
                return Err(format!(
                    "with {}, the request is over the {most_megabytes} MB that {provider} takes, which is {} MB of \
                     files. Pass fewer documents, or smaller ones.",
                    names(&attachments),
                    most_megabytes * 3 / 4
                ));
            }
        }
        Ok(attachments)
    }

    pub(super) fn is_pdf(&self) -> bool {
        self.document.media_type == Document::PDF
    }

    pub(super) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.document.media_type, self.base64)
    }
}

/// The content of the message that holds the data. `text_type` and `part` give an API's form of a text and a document.
pub(super) fn data_content(
    data: &str,
    attachments: &[Attachment],
    text_type: &str,
    part: fn(&Attachment) -> Value,
) -> Value {
    if attachments.is_empty() {
        return data.into();
    }
    let text = |text: &str| json!({"type": text_type, "text": text});
    // An image has no name of its own, so its record goes before it.
    let labelled = |attachment: &Attachment| [text(&attachment.document.to_record().to_string()), part(attachment)];
    attachments.iter().flat_map(labelled).chain([text(data)]).collect()
}

pub(super) fn names(attachments: &[Attachment]) -> String {
    listed(attachments.iter().map(|attachment| quoted(&attachment.document.name)))
}
