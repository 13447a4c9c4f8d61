//! Requests to one QuickBooks company. A fault is an error, whatever HTTP status it comes with.

use jiff::tz::TimeZone;
use lsc_vm::{CallError, Data};
use reqwest::{Method, StatusCode};

use crate::arguments::{plain, word};
use crate::live::rest::{Reply, RestClient, WriteRequest, encoded, missing_in_reply};
use crate::rows::field;

const REPEATED_REQUEST_ID: &str = "600";
const NOT_FOUND: &str = "610";
const WRONG_COMPANY: &str = "3100";

#[derive(Clone, Debug)]
pub(super) struct Api {
    pub(super) rest: RestClient,
    pub(super) company: Company,
    /// The project's. `None` stands for the machine's.
    pub(super) timezone: Option<TimeZone>,
}

#[derive(Clone, Debug)]
pub(super) struct Company {
    pub(super) id: String,
    pub(super) minor_version: String,
}

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) error: CallError,
    /// Whether QuickBooks found the request itself at fault.
    pub(super) is_invalid: bool,
    /// Whether it said that a record does not exist.
    pub(super) is_not_found: bool,
}

impl Company {
    pub(super) fn target(&self, path: &str, parameters: &[(&str, &str)]) -> String {
        let parameters = parameters.iter().map(|(name, value)| format!("{name}={}&", encoded(value)));
        let (parameters, version) = (parameters.collect::<String>(), encoded(&self.minor_version));
        format!("/v3/company/{}/{path}?{parameters}minorversion={version}", self.id)
    }

    pub(super) fn info_path(&self) -> String {
        format!("companyinfo/{}", self.id)
    }
}

impl Api {
    pub(super) fn get(&mut self, path: &str, parameters: &[(&str, &str)]) -> Result<Data, Failure> {
        data(self.rest.read(&self.company.target(path, parameters))?)
    }

    /// What a statement gives under `QueryResponse`.
    pub(super) fn query(&mut self, statement: &str) -> Result<Vec<(Data, Data)>, Failure> {
        let Data::Dict(reply) = self.get("query", &[("query", statement)])? else {
            return Err(missing_in_reply("rows").into());
        };
        match reply.into_iter().find(|(key, _)| key.as_text() == Some("QueryResponse")) {
            Some((_, Data::Dict(response))) => Ok(response),
            _ => Err(missing_in_reply("rows").into()),
        }
    }

    /// Creates or changes one record. QuickBooks acts only once on each `key`.
    pub(super) fn post(&mut self, entity: &str, key: &str, body: Data) -> Result<Data, CallError> {
        let target = self.company.target(&entity.to_ascii_lowercase(), &[("requestid", key)]);
        let request = WriteRequest::json(Method::POST, target, &body);
        wrapping(data(self.rest.write(&request)?)?, entity)
    }

    /// The reply holds the record under the entity's name.
    pub(super) fn record(&mut self, entity: &str, id: &str) -> Result<Data, Failure> {
        let path = format!("{}/{}", entity.to_ascii_lowercase(), word(id, "an Id")?);
        Ok(wrapping(self.get(&path, &[])?, entity)?)
    }
}

/// The reply, if it holds a record of this entity.
pub(super) fn wrapping(reply: Data, entity: &str) -> Result<Data, CallError> {
    if matches!(reply.get(entity), Some(Data::Dict(_))) { Ok(reply) } else { Err(missing_in_reply(entity)) }
}

pub(super) fn data(reply: Reply) -> Result<Data, Failure> {
    let json = reply.json.as_ref().unwrap_or(&Data::None);
    let fault = [Some(json), json.get("QueryResponse")].into_iter().flatten().find_map(|holder| part(holder, "Fault"));
    let is_invalid = reply.status() == StatusCode::BAD_REQUEST;
    let Some(fault) = fault else {
        return reply.data().map_err(|error| Failure { error, is_invalid, is_not_found: false });
    };

    let errors = part(fault, "Error").and_then(Data::as_items).unwrap_or_default();
    let has_code = |code| errors.iter().any(|error| words(error, "code").as_deref() == Some(code));
    let mut said: Vec<String> = errors.iter().map(describe).collect();
    if said.is_empty() {
        said.push("it reported a fault, with no reason".into());
    } else if has_code(WRONG_COMPANY) {
        said.push("check company, and that url and the app's keys are both a sandbox's or both production's".into());
    }
    let error = reply.failure(Some(said.join("; ")));
    let kind = words(fault, "type").unwrap_or_default();
    // After either fault, it is unknown whether a write was made.
    let is_unsure = kind == "SystemFault" || has_code(REPEATED_REQUEST_ID);
    let error = if is_unsure { CallError::Interrupted(error.to_string()) } else { error };
    Err(Failure { error, is_invalid: is_invalid || kind == "ValidationFault", is_not_found: has_code(NOT_FOUND) })
}

pub(super) fn describe(error: &Data) -> String {
    let said = match (words(error, "Message"), words(error, "Detail")) {
        (Some(message), Some(detail)) if !detail.contains(&message) => format!("{message}: {detail}"),
        (message, detail) => detail.or(message).unwrap_or_else(|| "it gave no reason".into()),
    };
    words(error, "code").map_or(said.clone(), |code| format!("{said} (QuickBooks code {code})"))
}

/// A fault's keys are in lower case when it comes with a 401.
fn part<'a>(record: &'a Data, name: &str) -> Option<&'a Data> {
    field(record, name).map(|(_, value)| value).filter(|value| **value != Data::None)
}

fn words(record: &Data, name: &str) -> Option<String> {
    part(record, name).map(plain).filter(|text| !text.is_empty())
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        Self { error, is_invalid: false, is_not_found: false }
    }
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}
