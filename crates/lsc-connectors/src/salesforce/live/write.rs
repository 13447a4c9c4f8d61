//! Prepares and sends the creation or the update of one record. An update changes only what it names.
//!
//! If a lookup fails that only predicts a refusal by Salesforce, the write is still sent, and Salesforce decides.

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::tz::TimeZone;
use lsc_vm::{CallError, Currency, Data, Preparation};
use reqwest::{Method, StatusCode};

use super::api::{Api, data, object_path, record_path};
use super::{fields, versions};
use crate::arguments::{arguments, refused, text};
use crate::live::rest::{WriteRequest, missing_in_reply, stale};
use crate::rows::field;
use crate::salesforce::write::{CURRENCY_FIELD, Write};

#[derive(Debug)]
pub(super) struct PreparedRequest {
    request: WriteRequest,
    object: String,
    /// `None` for a new record.
    id: Option<String>,
    /// Whether the run has read the record.
    has_version: bool,
}

pub(super) fn prepare(api: &mut Api, run: &Preparation) -> Result<PreparedRequest, CallError> {
    let arguments = arguments(&run.call)?;
    let write = Write::parse(&run.call.tool, &arguments)?;
    let path = write.id.map_or_else(|| object_path(write.object), |id| record_path(write.object, id))?;
    let seen = write.id.and_then(|id| run.versions.get(&versions::key(id))).copied();

    let mut amounts = write.amounts(run);
    let zone = api.timezone.clone().unwrap_or_else(TimeZone::system);
    let description = api.description_for_writes(write.object)?;
    fields::check(description, &write)?;
    fields::add_amounts(description, &write, &mut amounts);
    let body = fields::with_offsets(description, write.fields, &zone);
    let default_currency = fields::default_currency(description);
    let current = write.id.map(|id| current(api, write.object, id, seen)).transpose()?.unwrap_or_default();
    if !amounts.numbers.is_empty() {
        let own = text(&current, CURRENCY_FIELD).and_then(|code| Currency::parse(code).ok());
        amounts.check(write.currency.or(own).or(default_currency).or_else(|| api.only_currency()))?;
    }

    let mut headers = Vec::new();
    // Otherwise the org's assignment rules would choose the owner of a case or a lead anew.
    if write.id.is_some() || field(write.fields, "OwnerId").is_some() {
        headers.push(("Sforce-Auto-Assign", "FALSE".into()));
    }
    headers.extend(seen.and_then(http_date).map(|date| ("If-Unmodified-Since", date)));
    let method = if write.id.is_some() { Method::PATCH } else { Method::POST };
    let request = WriteRequest { headers, ..WriteRequest::json(method, api.target(&path), &body) };
    Ok(PreparedRequest {
        request,
        object: write.object.into(),
        id: write.id.map(String::from),
        has_version: seen.is_some(),
    })
}

pub(super) fn send(
    api: &mut Api,
    PreparedRequest { request, object, id, has_version }: PreparedRequest,
) -> Result<Data, CallError> {
    let reply = api.rest.write(&request)?;
    let Some(id) = id else {
        let created = data(reply)?;
        return if text(&created, "id").is_some() { Ok(created) } else { Err(missing_in_reply("id")) };
    };
    let date = reply.date;
    match reply.status() {
        StatusCode::PRECONDITION_FAILED => return Err(changed(&object, &id)),
        StatusCode::NO_CONTENT => {}
        _ if data(reply)?.get("success") != Some(&Data::Bool(true)) => return Err(missing_in_reply("word of success")),
        _ => {}
    }
    api.rest.versions.current.extend(date.filter(|_| has_version).map(|date| (versions::key(&id), date.as_second())));
    // To a script, `None` means that nothing was sent.
    Ok(Data::record([("id", Data::Text(id)), ("success", Data::Bool(true))]))
}

/// The record as it is now, unless it has changed since the second `seen`. `Data::None` if it cannot be read.
fn current(api: &mut Api, object: &str, id: &str, seen: Option<i64>) -> Result<Data, CallError> {
    let Ok(reply) = api.rest.read(&api.target(&record_path(object, id)?)) else { return Ok(Data::None) };
    if reply.status() == StatusCode::NOT_FOUND {
        return refused(format!("no {object} has the Id {id}"));
    }
    let current = data(reply).unwrap_or_default();
    match seen.zip(versions::of(&current, None)) {
        Some((seen, now)) if now > seen => Err(changed(object, id)),
        _ => Ok(current),
    }
}

fn changed(object: &str, id: &str) -> CallError {
    stale(&format!("{object} {id}"), "sf_get_record")
}

fn http_date(second: i64) -> Option<String> {
    DateTimePrinter::new().timestamp_to_rfc9110_string(&Timestamp::from_second(second).ok()?).ok()
}
