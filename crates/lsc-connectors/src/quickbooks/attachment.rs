//! What a call of `attach_document` asks for.

use lsc_vm::wording::quoted;
use lsc_vm::{CallError, Data, Document};

use super::catalog::ENTITIES;
use crate::arguments::{refused, required_text, text, word};

pub(crate) struct Attachment<'a> {
    /// As QuickBooks spells it.
    pub(crate) entity: &'static str,
    pub(crate) id: &'a str,
    pub(crate) document: Document,
    pub(crate) note: Option<&'a str>,
}

impl<'a> Attachment<'a> {
    pub(crate) const TOOL: &'static str = "attach_document";

    pub(crate) fn parse(arguments: &'a Data) -> Result<Self, CallError> {
        let named = required_text(arguments, "entity")?;
        let Some(entity) =
            ENTITIES.iter().find(|entity| entity.name.eq_ignore_ascii_case(named) || entity.singular == named)
        else {
            return refused(format!("{} is not a kind of QuickBooks record, such as \"Bill\"", quoted(named)));
        };
        let Some(document) = arguments.get("document").and_then(Document::of) else {
            return refused("document must be a record that read_document gave");
        };
        if document.media_type == "image/webp" {
            return refused("QuickBooks takes no WebP image; save it as a PNG or a JPEG");
        }
        let id = word(required_text(arguments, "id")?, "an Id")?;
        Ok(Self { entity: entity.name, id, document, note: text(arguments, "note") })
    }
}
