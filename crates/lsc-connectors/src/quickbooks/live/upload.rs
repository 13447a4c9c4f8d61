//! Uploads a document and links it to a record, in one request.

use lsc_vm::{CallError, Data, ToolCall};
use reqwest::Method;

use super::api::{Api, data, describe, wrapping};
use crate::arguments::{arguments, items, refused};
use crate::live::documents::Documents;
use crate::live::rest::{WriteRequest, missing_in_reply, unsent};
use crate::quickbooks::attachment::Attachment;

/// Makes sure that the run has the document, and that the record exists.
pub(super) fn prepare(api: &mut Api, documents: &Documents, call: &ToolCall) -> Result<(), CallError> {
    let arguments = arguments(call)?;
    let Attachment { entity, id, document, .. } = Attachment::parse(&arguments)?;
    documents.bytes(&document).map_err(CallError::Refused)?;
    match api.record(entity, id) {
        Ok(_) => Ok(()),
        Err(failure) if failure.is_not_found => refused(format!("there is no {entity} with the Id {id}")),
        Err(failure) => Err(unsent(failure.error)),
    }
}

/// The reply holds the new record under `Attachable`.
pub(super) fn send(api: &mut Api, documents: &Documents, call: &ToolCall, key: &str) -> Result<Data, CallError> {
    let arguments = arguments(call)?;
    let attachment = Attachment::parse(&arguments)?;
    let bytes = documents.bytes(&attachment.document).map_err(CallError::Refused)?;
    // No file holds its own hash.
    let boundary = &attachment.document.sha256;
    let reply = data(api.rest.write(&WriteRequest {
        method: Method::POST,
        target: api.company.target("upload", &[("requestid", key)]),
        headers: Vec::new(),
        content_type: format!("multipart/form-data; boundary={boundary}"),
        body: form(&attachment, &bytes, boundary),
    })?)?;
    let result = items(&reply, "AttachableResponse").first().ok_or_else(|| missing_in_reply("Attachable"))?;
    match result.get("Fault") {
        Some(fault) => refused(items(fault, "Error").iter().map(describe).collect::<Vec<_>>().join("; ")),
        None => wrapping(result.clone(), "Attachable"),
    }
}

fn form(Attachment { entity, id, document, note }: &Attachment<'_>, bytes: &[u8], boundary: &str) -> Vec<u8> {
    let name =
        document.name_with_ending().replace(|sign: char| sign.is_control() || matches!(sign, '"' | '\\' | '/'), "_");
    let link = Data::record([("EntityRef", Data::record([("type", (*entity).into()), ("value", (*id).into())]))]);
    let fields = [
        ("AttachableRef", Data::List(vec![link])),
        ("FileName", name.as_str().into()),
        ("ContentType", document.media_type.as_str().into()),
    ];
    let metadata = Data::record(fields.into_iter().chain(note.map(|note| ("Note", note.into()))));
    let head = |part: &str, file: &str, kind: &str| {
        format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{part}\"; filename=\"{file}\"\r\nContent-Type: {kind}\r\n\r\n"
        )
    };
    let start = format!(
        "{}{metadata}\r\n{}",
        head("file_metadata_01", "attachment.json", "application/json; charset=UTF-8"),
        head("file_content_01", &name, &document.media_type)
    );
    [start.as_bytes(), bytes, format!("\r\n--{boundary}--\r\n").as_bytes()].concat()
}
