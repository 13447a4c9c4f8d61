//! One request, and the values in its path, its query and its body.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::net::IpAddr;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::http::request::Parts;
use logicscript::engine::{Filter, RunId, Upload};
use serde::de::DeserializeOwned;

use super::multipart;
use crate::people::Kind;
use crate::refusal::Refusal;
use crate::service::{Service, UserSession};

pub(crate) struct Call {
    pub(crate) service: Arc<Service>,
    pub(crate) parts: Parts,
    pub(super) names: BTreeMap<String, String>,
    pub(super) body: Result<Bytes, StatusCode>,
    pub(super) peer: Option<IpAddr>,
    /// For the log.
    pub(super) user: OnceLock<String>,
}

/// Those of a query or a form.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fields {
    values: BTreeMap<String, Vec<String>>,
    /// Each is under the name of its field.
    pub(crate) uploads: Vec<Upload>,
}

impl Call {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.parts.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn user_session(&self, secret: Option<&str>, kind: Kind) -> Result<Option<UserSession<'_>>, Refusal> {
        let person = secret.map(|secret| self.service.people.holder(secret, kind)).transpose()?.flatten();
        person.iter().for_each(|person| _ = self.user.set(person.name.clone()));
        Ok(person.map(|person| self.service.session(person)))
    }

    /// The client's address. A proxy adds the one that it saw after any that the client claims.
    pub(crate) fn client(&self) -> String {
        let forwarded =
            self.parts.headers.get_all("x-forwarded-for").iter().next_back().filter(|_| self.service.behind_proxy);
        let forwarded = forwarded.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        match forwarded.or(self.peer).map(|address: IpAddr| address.to_canonical()) {
            // One customer of a network has all the addresses of a /64.
            Some(IpAddr::V6(address)) => format!("{:x}", address.to_bits() >> 64),
            address => format!("{address:?}"),
        }
    }

    /// A named part of the path.
    pub(crate) fn named(&self, name: &str) -> &str {
        self.names.get(name).map_or("", String::as_str)
    }

    pub(crate) fn run(&self) -> Result<RunId, Refusal> {
        self.named("run").parse().map_err(|_| Refusal::not_found("run"))
    }

    pub(crate) fn query(&self) -> Fields {
        Fields::read(self.parts.uri.query().unwrap_or_default().as_bytes())
    }

    pub(crate) fn form(&self) -> Result<Fields, Refusal> {
        match multipart::boundary(&self.parts.headers) {
            Some(boundary) => multipart::read(self.body()?.clone(), boundary),
            None => Ok(Fields::read(self.body()?)),
        }
    }

    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        from_json(self.body()?)
    }

    /// A body with files has its JSON in the part of this name.
    pub(crate) fn json_with_files<T: DeserializeOwned>(&self, part: &str) -> Result<(T, Vec<Upload>), Refusal> {
        if multipart::boundary(&self.parts.headers).is_none() {
            return Ok((self.json()?, Vec::new()));
        }
        let form = self.form()?;
        if let Some((other, _)) = form.iter().find(|(name, _)| *name != part) {
            return Err(Refusal::unfit(format!(
                "the part {other} is no file; all else goes as JSON in the part {part}"
            )));
        }
        Ok((from_json(form.get(part).unwrap_or_default().as_bytes())?, form.uploads))
    }

    fn body(&self) -> Result<&Bytes, Refusal> {
        self.body.as_ref().map_err(|status| match *status {
            StatusCode::PAYLOAD_TOO_LARGE => {
                let (body, files) = (super::LARGEST_BODY >> 20, Upload::MOST_BYTES >> 20);
                Refusal::new(*status, format!("a request holds at most {body} MB, and files of {files} MB"))
            }
            _ => Refusal::new(*status, "the request did not arrive in time"),
        })
    }
}

/// An empty text is an empty object.
fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Refusal> {
    let json: &[u8] = if json.is_empty() { b"{}" } else { json };
    serde_json::from_slice(json).map_err(|error| Refusal::unfit(format!("in the body, {error}")))
}

impl Fields {
    pub(crate) fn read(encoded: &[u8]) -> Self {
        let mut fields = Self::default();
        for (name, value) in url::form_urlencoded::parse(encoded) {
            fields.add_typed(name.into(), &value);
        }
        fields
    }

    /// A browser sends each line break as two characters.
    pub(super) fn add_typed(&mut self, name: String, value: &str) {
        self.add(name, value.replace("\r\n", "\n"));
    }

    /// As a query or a form holds them.
    pub(crate) fn encoded<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
    }

    /// A page shows a mark for each hidden character, and so its form sends one.
    pub(crate) fn unmarked(mut self) -> Self {
        self.values.values_mut().flatten().for_each(|value| *value = lsc_vm::hidden::unmarked(value));
        self
    }

    pub(crate) fn add(&mut self, name: String, value: String) {
        self.values.entry(name).or_default().push(value);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().flat_map(|(name, values)| values.iter().map(move |value| (&**name, &**value)))
    }

    pub(crate) fn all(&self, name: &str) -> &[String] {
        self.values.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last().map(String::as_str)
    }

    /// `None` if it is blank.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(str::trim).filter(|text| !text.is_empty()).map(String::from)
    }

    pub(crate) fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Refusal> {
        self.text(name)
            .map(|text| text.parse().map_err(|error| Refusal::unfit(format!("{name} cannot be read: {error}"))))
            .transpose()
    }

    /// The runs that a query asks for: at most `usual`, unless it gives a `limit`.
    pub(crate) fn filter(&self, usual: u32) -> Result<Filter, Refusal> {
        const MOST: u32 = 500;
        let name = |field| self.text(field).map(|name| name.replace('\0', ""));
        Ok(Filter {
            state: self.parsed("state")?,
            app: name("app"),
            runner: name("runner"),
            input: name("input"),
            started_since: self.parsed("since")?,
            started_before: self.parsed("before")?,
            due_after: self.parsed("due_after")?,
            most: Some(self.parsed("limit")?.unwrap_or(usual).min(MOST)),
            ..Filter::default()
        })
    }
}
