//! Requests to one Salesforce org, and the reading of a query's pages.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::tz::TimeZone;
use lsc_vm::wording::{one_line, quoted};
use lsc_vm::{CallError, Currency, Data};
use parking_lot::Mutex;

use super::versions;
use crate::arguments::{items, refused, suggestion, text, word};
use crate::live::rest::{Batch, Reply, RestClient, encoded, missing_in_reply};

/// Salesforce takes 16,384 bytes of URL and headers together.
pub(super) const MAX_QUERY_BYTES: usize = 14_000;
const MAX_PAGES: usize = 5_000;
const DATA_ROOT: &str = "/services/data/";

#[derive(Clone, Debug)]
pub(super) struct Api {
    pub(super) rest: RestClient,
    root: String,
    /// The project's. `None` stands for the machine's.
    pub(super) timezone: Option<TimeZone>,
    /// By the object's name in lower case.
    described: Descriptions,
    /// Those that any clone has fetched.
    shared_descriptions: Arc<Mutex<Descriptions>>,
    undescribed: HashSet<String>,
    only_currency: Option<Currency>,
}

type Descriptions = HashMap<String, Arc<Data>>;

/// The pages of one result.
#[derive(Debug)]
pub(super) struct Results {
    next: String,
    visited: HashSet<String>,
}

/// `version` is such as `66.0`.
pub(super) fn root(version: &str) -> String {
    format!("{DATA_ROOT}v{version}/")
}

impl Api {
    pub(super) fn new(rest: RestClient, root: String, timezone: Option<TimeZone>) -> Self {
        let (described, shared_descriptions, undescribed, only_currency) = Default::default();
        Self { rest, root, timezone, described, shared_descriptions, undescribed, only_currency }
    }

    pub(super) fn get(&mut self, path: &str) -> Result<Data, CallError> {
        data(self.rest.read(&self.target(path))?)
    }

    pub(super) fn describe(&mut self, object: &str) -> Result<&Data, CallError> {
        let key = object.to_ascii_lowercase();
        if !self.described.contains_key(&key) {
            let shared = self.shared_descriptions.clone();
            let description = match shared.lock().entry(key.clone()) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => {
                    new.insert(self.get(&format!("{}/describe", object_path(object)?))?.into()).clone()
                }
            };
            self.described.insert(key.clone(), description);
        }
        self.described
            .get(&key)
            .map(Arc::as_ref)
            .filter(|object| object.get("fields").is_some())
            .ok_or_else(|| missing_in_reply("fields"))
    }

    /// `Data::None` for an object that may exist, but whose description cannot be had. That is asked for only once.
    pub(super) fn description_for_writes(&mut self, object: &str) -> Result<&Data, CallError> {
        if !self.undescribed.contains(object) && self.describe(object).is_err() {
            let listed = self.get("sobjects").unwrap_or_default();
            let names: Vec<&str> = items(&listed, "sobjects").iter().filter_map(|known| text(known, "name")).collect();
            if !names.is_empty() && !names.iter().any(|name| name.eq_ignore_ascii_case(object)) {
                return refused(format!("the org has no object {object}{}", suggestion(object, names)));
            }
            self.undescribed.insert(object.into());
        }
        Ok(self.described.get(&object.to_ascii_lowercase()).map_or(&Data::None, Arc::as_ref))
    }

    /// The currency of an org that has only one.
    pub(super) fn only_currency(&mut self) -> Option<Currency> {
        if self.only_currency.is_none() {
            let organization = self.get("connect/organization").ok()?;
            self.only_currency = Currency::parse(text(organization.get("features")?, "defaultCurrencyIsoCode")?).ok();
        }
        self.only_currency
    }

    pub(super) fn target(&self, path: &str) -> String {
        format!("{}{path}", self.root)
    }

    pub(super) fn get_record(&mut self, object: &str, id: &str) -> Result<Data, CallError> {
        let reply = self.rest.read(&self.target(&record_path(object, id)?))?;
        let (date, record) = (reply.date, data(reply)?);
        self.rest.versions.current.extend(versions::of(&record, date).map(|version| (versions::key(id), version)));
        Ok(record)
    }

    pub(super) fn results(&self, soql: &str) -> Result<Results, CallError> {
        match encoded(soql) {
            long if long.len() > MAX_QUERY_BYTES => {
                refused("the query is too long to send; query() splits a long `in` list")
            }
            soql => Ok(Results { next: format!("{}query?q={soql}", self.root), visited: HashSet::new() }),
        }
    }
}

impl Results {
    /// The pages after one that came inside a record.
    pub(super) fn after(page: &Data) -> Result<Option<Self>, CallError> {
        Ok(next_path(page)?.map(|next| Self { next, visited: HashSet::new() }))
    }

    /// The next page, and the number of rows in the whole result.
    pub(super) fn next(&mut self, api: &mut Api) -> Result<(Batch, Data), CallError> {
        if !self.visited.insert(self.next.clone()) || self.visited.len() > MAX_PAGES {
            return refused("its pages never end");
        }
        let reply = api.rest.read(&self.next)?;
        let (date, mut page) = (reply.date, data(reply)?);
        versions::add_listed(&page, date, &mut api.rest.versions.listed);
        let next = next_path(&page)?;
        let rows = take_records(&mut page).ok_or_else(|| missing_in_reply("records"))?;
        let batch = Batch { rows, more: next.is_some() };
        self.next = next.unwrap_or_default();
        Ok((batch, page.get("totalSize").cloned().unwrap_or_default()))
    }
}

pub(super) fn take_records(page: &mut Data) -> Option<Vec<Data>> {
    let Data::Dict(fields) = page else { return None };
    fields.iter_mut().find_map(|field| match field {
        (Data::Text(name), Data::List(rows)) if name == "records" => Some(std::mem::take(rows)),
        _ => None,
    })
}

/// Only `done` ends a result. The token goes with the next request, so that must be a path on the same instance.
fn next_path(page: &Data) -> Result<Option<String>, CallError> {
    let is_local = |path: &str| path.starts_with(DATA_ROOT) && !path.contains("..");
    match (page.get("done"), text(page, "nextRecordsUrl")) {
        (Some(Data::Bool(true)), _) => Ok(None),
        (_, Some(path)) if is_local(path) => Ok(Some(path.into())),
        (_, Some(other)) => refused(format!("its next page is not a path on the same instance: {}", quoted(other))),
        _ => Err(missing_in_reply("end, and no next page")),
    }
}

pub(super) fn object_path(object: &str) -> Result<String, CallError> {
    Ok(format!("sobjects/{}", word(object, "the name of an object")?))
}

pub(super) fn record_path(object: &str, id: &str) -> Result<String, CallError> {
    // Words such as `describe` name other things in this place. Every Id has a digit.
    if !id.contains(|character: char| character.is_ascii_digit()) {
        return refused(format!("{} is not an Id", quoted(id)));
    }
    Ok(format!("{}/{}", object_path(object)?, word(id, "an Id")?))
}

pub(super) fn data(reply: Reply) -> Result<Data, CallError> {
    let errors = match &reply.json {
        Some(Data::List(errors)) => errors,
        Some(result) if result.get("success") == Some(&Data::Bool(false)) => items(result, "errors"),
        _ => &[][..],
    };
    match errors.iter().filter_map(describe_error).collect::<Vec<_>>() {
        said if said.is_empty() => reply.data(),
        said => Err(reply.failure(Some(said.join("; ")))),
    }
}

fn describe_error(error: &Data) -> Option<String> {
    let code = text(error, "errorCode").or(text(error, "statusCode"))?;
    let message = one_line(text(error, "message").unwrap_or_default());
    let about: Vec<&str> = [code].into_iter().chain(items(error, "fields").iter().filter_map(Data::as_text)).collect();
    let meaning = if code == "REQUEST_LIMIT_EXCEEDED" { "the org has used up its API quota: " } else { "" };
    Some(format!("{meaning}{message} ({})", about.join(", ")))
}
