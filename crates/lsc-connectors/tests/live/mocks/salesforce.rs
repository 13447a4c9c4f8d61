//! One Salesforce org, with opportunities and their accounts.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::rfc2822::{DateTimeParser, DateTimePrinter};
use lsc_vm::Number;
use serde_json::{Value, json};

use super::oauth::Issuer;
use super::statement::{Condition, Statement, Token};
use crate::common::server::{Request, Response};
use crate::mocks::Mock;

const ROOT: &str = "/services/data/v66.0/";
const ESCAPES: [(char, char); 8] =
    [('\'', '\''), ('\\', '\\'), ('"', '"'), ('n', '\n'), ('r', '\r'), ('t', '\t'), ('b', '\u{8}'), ('f', '\u{c}')];
const FIELDS: [(&str, &str); 13] = [
    ("Id", "id"),
    ("Name", "string"),
    ("Code__c", "string"),
    ("Amount", "currency"),
    ("IsWon", "boolean"),
    ("CloseDate", "date"),
    ("CreatedDate", "datetime"),
    ("LastModifiedDate", "datetime"),
    ("Due__c", "datetime"),
    ("OwnerId", "reference"),
    ("Rate__c", "currency"),
    ("Account.Name", "string"),
    ("Account.Since__c", "date"),
];

#[derive(Debug, Default)]
pub(crate) struct Org {
    pub(crate) rows: Vec<Value>,
    pub(crate) issuer: Issuer,
    results: Vec<Vec<Value>>,
    /// Its clock, which goes on by a second with each request and each edit.
    seconds: i64,
}

pub(crate) fn error(status: u16, code: &str, message: &str) -> Response {
    Response::json(status, json!([{"message": message, "errorCode": code}]))
}

impl Mock for Org {
    const TABLE: &str = "[connectors.Salesforce]\ntype = 'salesforce'";

    fn answer(&mut self, request: &Request) -> Response {
        self.seconds += 1;
        let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&self.now()).unwrap();
        self.route(request).with_header("Date", &date)
    }
}

impl Org {
    fn route(&mut self, request: &Request) -> Response {
        if request.path == "/services/oauth2/token" {
            return self.issuer.answer(request, false);
        }
        if request.head_size > 16_384 {
            return Response::text(414, "<h1>Bad Message 414</h1>");
        }
        if !self.issuer.accepts(request) {
            return error(401, "INVALID_SESSION_ID", "Session expired or invalid");
        }
        let path: Vec<&str> = request.path.strip_prefix(ROOT).unwrap_or("-").split('/').collect();
        let position = self.rows.iter().position(|row| path.get(2).is_some_and(|id| row["Id"] == *id));
        match (request.method.as_str(), &path[..], position) {
            ("GET", [""], _) => Response::json(200, json!({"query": format!("{ROOT}query")})),
            ("GET", ["query"], _) => self.query(&request.query["q"]).unwrap_or_else(|refusal| refusal),
            ("GET", ["query", locator], _) if request.query.is_empty() => {
                let (result, start) = locator.split_once('-').unwrap();
                self.page(result.parse().unwrap(), start.parse().unwrap())
            }
            ("GET", ["sobjects", object @ ("Opportunity" | "Account"), "describe"], _) => describe(object),
            ("GET", ["sobjects", "Opportunity", _], Some(at)) => Response::json(200, &self.rows[at]),
            ("POST", ["sobjects", "Opportunity"], _) => self.create(request.json()),
            ("PATCH", ["sobjects", "Opportunity", _], Some(at)) => self.update(at, request),
            ("GET", ["sobjects"], _) => {
                Response::json(200, json!({"sobjects": [{"name": "Account"}, {"name": "Opportunity"}]}))
            }
            ("GET", ["connect", "organization"], _) => {
                Response::json(200, json!({"features": {"multiCurrency": false, "defaultCurrencyIsoCode": "EUR"}}))
            }
            _ => error(404, "NOT_FOUND", "The requested resource does not exist"),
        }
    }

    pub(crate) fn with(rows: Value) -> Self {
        Self { rows: serde_json::from_value(rows).unwrap(), ..Self::default() }
    }

    fn query(&mut self, text: &str) -> Result<Response, Response> {
        let malformed = |why: &str| error(400, "MALFORMED_QUERY", why);
        let statement = Statement::parse(text, &ESCAPES).ok_or_else(|| malformed("unexpected token"))?;
        let mut selected = Vec::new();
        for field in &statement.fields {
            let (name, _) = known(field)?;
            if selected.contains(&name) {
                return Err(malformed("duplicate field selected"));
            }
            selected.push(name);
        }
        statement.conditions.iter().chain(statement.groups.iter().flatten().flatten()).try_for_each(check)?;
        let limit = statement.options.get("LIMIT").map_or(usize::MAX, |limit| limit.parse().unwrap());
        let rows = self.rows.iter().filter(|row| statement.matches(row));
        self.results.push(rows.take(limit).map(|row| project(row, &selected)).collect());
        Ok(self.page(self.results.len() - 1, 0))
    }

    /// The first page is short, as one of wide rows is.
    fn page(&self, result: usize, start: usize) -> Response {
        let rows = &self.results[result];
        let end = rows.len().min(if start == 0 { 250 } else { start + 2_000 });
        let mut page = json!({"totalSize": rows.len(), "done": end == rows.len(), "records": rows[start..end]});
        if end < rows.len() {
            page["nextRecordsUrl"] = format!("{ROOT}query/{result}-{end}").into();
        }
        Response::json(200, page)
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + self.seconds).unwrap()
    }

    fn edit(&mut self, at: usize, mut fields: Value) {
        fields["LastModifiedDate"] = self.now().strftime("%Y-%m-%dT%H:%M:%S.000+0000").to_string().into();
        self.rows[at].as_object_mut().unwrap().append(fields.as_object_mut().unwrap());
    }

    /// As a colleague would.
    pub(crate) fn edit_later(&mut self, at: usize, fields: Value) {
        self.seconds += 1;
        self.edit(at, fields);
    }

    fn update(&mut self, at: usize, request: &Request) -> Response {
        let modified = self.rows[at]["LastModifiedDate"].as_str().map(|at| at.parse::<Timestamp>().unwrap());
        let since =
            request.headers.get("if-unmodified-since").map(|date| DateTimeParser::new().parse_timestamp(date).unwrap());
        if modified.zip(since).is_some_and(|(modified, since)| modified > since) {
            return Response::text(412, "");
        }
        let mut fields = request.json();
        if request.header("sforce-auto-assign") != "FALSE" {
            fields["OwnerId"] = "the assignment rule's queue".into();
        }
        self.edit(at, fields);
        Response::text(204, "")
    }

    fn create(&mut self, mut record: Value) -> Response {
        if record.get("Name").is_none() {
            let missing = json!({"message": "Required fields are missing", "errorCode": "REQUIRED_FIELD_MISSING", "fields": ["Name"]});
            return Response::json(400, json!([missing]));
        }
        let id = format!("006{:015}", self.rows.len() + 1);
        record["Id"] = id.as_str().into();
        self.rows.push(record);
        Response::json(201, json!({"id": id, "success": true, "errors": []}))
    }
}

fn known(field: &str) -> Result<(&'static str, &'static str), Response> {
    let found = FIELDS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(field));
    found.ok_or_else(|| error(400, "INVALID_FIELD", &format!("\nERROR at Row:1\nNo such column '{field}'")))
}

fn check(condition: &Condition) -> Result<(), Response> {
    let (_, kind) = known(&condition.field)?;
    let fits = |value: &Token| match (value, kind) {
        (Token::Quoted(text), "string" | "id") => text.chars().count() <= 4_000,
        (Token::Bare(word), _) if word == "null" => true,
        (Token::Bare(word), "boolean") => word == "true" || word == "false",
        (Token::Bare(word), "currency") => Number::parse(word).is_ok(),
        (Token::Bare(word), "date") => word.len() == 10 && word.parse::<Date>().is_ok(),
        (Token::Bare(word), "datetime") => word.parse::<Timestamp>().is_ok(),
        _ => false,
    };
    let unfit = || error(400, "INVALID_FIELD", &format!("value of filter criterion must be of type {kind}"));
    condition.values.iter().all(fits).then_some(()).ok_or_else(unfit)
}

fn describe(object: &str) -> Response {
    let own = |name: &'static str| match object {
        "Account" => name.strip_prefix("Account."),
        _ => (!name.contains('.')).then_some(name),
    };
    let fields = FIELDS.iter().filter_map(|(name, kind)| {
        let (is_writable, scale) =
            (!["Id", "CreatedDate", "LastModifiedDate"].contains(name), if *name == "Rate__c" { 4 } else { 2 });
        Some(json!({"name": own(name)?, "type": kind, "relationshipName": null, "length": 80, "scale": scale,
                    "createable": is_writable, "updateable": is_writable}))
    });
    let account =
        json!({"name": "AccountId", "type": "reference", "relationshipName": "Account", "referenceTo": ["Account"]});
    Response::json(200, json!({"name": object, "fields": fields.chain([account]).collect::<Vec<_>>()}))
}

fn project(row: &Value, fields: &[&str]) -> Value {
    let url = format!("{ROOT}sobjects/Opportunity/{}", row["Id"].as_str().unwrap());
    let mut shown = json!({"attributes": {"type": "Opportunity", "url": url}});
    for field in fields {
        match field.split_once('.') {
            Some((parent, _)) if row[parent].is_null() => shown[parent] = Value::Null,
            Some((parent, name)) => {
                shown[parent]["attributes"] = json!({"type": parent});
                shown[parent][name] = row[parent][name].clone();
            }
            None => shown[field] = row[field].clone(),
        }
    }
    shown
}
