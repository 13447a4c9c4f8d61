//! One QuickBooks company, with the Id 1234.

mod saving;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::oauth::Issuer;
use super::statement::{Condition, Statement, Token};
use crate::common::server::{Request, Response};
use crate::mocks::{Mock, Scene};

const UNFILTERABLE: [&str; 4] = ["AcctNum", "PrivateNote", "DepartmentRef", "Line.Amount"];

#[derive(Debug, Default)]
pub(crate) struct Company {
    /// By entity, oldest first.
    pub(crate) rows: BTreeMap<String, Vec<Value>>,
    pub(crate) preferences: Value,
    pub(crate) issuer: Issuer,
    pub(crate) refuses_to_sort: bool,
    /// By `requestid`.
    answered: BTreeMap<String, Response>,
}

pub(crate) fn fault(kind: &str, code: &str, message: &str, detail: &str) -> Value {
    json!({"Fault": {"Error": [{"Message": message, "Detail": detail, "code": code}], "type": kind}})
}

fn invalid(code: &str, detail: &str) -> Response {
    Response::json(400, fault("ValidationFault", code, "Invalid request", detail))
}

impl Mock for Company {
    const TABLE: &str = "[connectors.QBO]\ntype = 'quickbooks'\ncompany = '1234'\ntoken_url = 'URL/token'";

    fn answer(&mut self, request: &Request) -> Response {
        if request.path == "/token" {
            return self.issuer.answer(request, true);
        }
        if !self.issuer.accepts(request) {
            let error = json!({"message": "message=AuthenticationFailed", "detail": "Token expired", "code": "3200"});
            return Response::json(
                401,
                json!({"fault": {"error": [error], "type": "AUTHENTICATION"}, "queryResponse": null}),
            );
        }
        if request.header("accept") != "application/json" {
            return Response::text(200, "<IntuitResponse/>");
        }
        if request.query.get("minorversion").is_none_or(|version| version != "75") || request.head_size > 8_192 {
            return invalid("2010", "Unsupported request");
        }
        let path: Vec<&str> = request.path.strip_prefix("/v3/company/1234/").unwrap_or_default().split('/').collect();
        let entity = self.rows.keys().find(|entity| entity.to_lowercase() == path[0]).cloned();
        match (request.method.as_str(), &path[..], entity) {
            ("GET", ["query"], _) => self.query(&request.query["query"]).unwrap_or_else(|refusal| refusal),
            ("GET", ["companyinfo", "1234"], _) => {
                Response::json(200, json!({"CompanyInfo": {"CompanyName": "Delta Tooling"}}))
            }
            ("GET", ["preferences"], _) => Response::json(200, json!({"Preferences": self.preferences})),
            ("GET", [_, id], Some(entity)) => match self.rows[&entity].iter().find(|row| row["Id"] == *id) {
                Some(row) => {
                    Response::json(200, json!({entity: saving::masked(row), "time": "2027-01-04T09:00:00-08:00"}))
                }
                None => invalid("610", "Object Not Found"),
            },
            ("POST", [_], Some(entity)) if request.header("content-type") == "application/json" => {
                let Some(key) = request.query.get("requestid").filter(|key| key.len() <= 50) else {
                    return invalid("2010", "Bad request id");
                };
                let response = self
                    .answered
                    .get(key)
                    .cloned()
                    .unwrap_or_else(|| self.save(&entity, request.json()).unwrap_or_else(|refusal| refusal));
                self.answered.entry(key.clone()).or_insert(response).clone()
            }
            _ => invalid("500", "Unsupported Operation"),
        }
    }
}

impl Company {
    pub(crate) fn with(rows: Value) -> Self {
        let preferences = json!({"CurrencyPrefs": {"MultiCurrencyEnabled": false, "HomeCurrency": {"value": "USD"}}});
        Self { rows: serde_json::from_value(rows).unwrap(), preferences, ..Self::default() }
    }

    fn query(&self, text: &str) -> Result<Response, Response> {
        let unparsed = || invalid("4000", "QueryParserError: Invalid content");
        let statement = Statement::parse(text, &[('\'', '\''), ('\\', '\\')])
            .filter(|statement| statement.groups.is_empty())
            .ok_or_else(unparsed)?;
        let rows = self.rows.get(&statement.from).ok_or_else(|| invalid("4001", "Metadata not found for Entity"))?;
        for Condition { field, op, values, .. } in &statement.conditions {
            let is_unquoted = |value: &Token| matches!(value, Token::Bare(word) if word != "true" && word != "false");
            if op == "!=" || values.iter().any(is_unquoted) {
                return Err(unparsed());
            }
            if UNFILTERABLE.contains(&field.as_str()) {
                return Err(invalid("4001", &format!("QueryValidationError: property '{field}' is not queryable")));
            }
            if field.ends_with(".value") || rows.iter().all(|row| row.get(field.split('.').next().unwrap()).is_none()) {
                return Err(invalid("4001", &format!("QueryValidationError: Property {field} not found")));
            }
        }
        let number = |name: &str, usual| statement.options.get(name).map_or(Ok(usual), |given| given.parse::<usize>());
        let (start, size) = number("STARTPOSITION", 1).ok().zip(number("MAXRESULTS", 100).ok()).ok_or_else(unparsed)?;
        let is_known = |name: &String| ["ORDERBY", "STARTPOSITION", "MAXRESULTS"].contains(&name.as_str());
        if start == 0 || !(1..=1_000).contains(&size) || !statement.options.keys().all(is_known) {
            return Err(unparsed());
        }
        if statement.options.get("ORDERBY").is_some_and(|field| field == "Id" || self.refuses_to_sort) {
            return Err(invalid("4001", "QueryValidationError: property is not sortable"));
        }

        let shows_inactive = statement.conditions.iter().any(|condition| condition.field == "Active");
        let rows = rows.iter().filter(|row| shows_inactive || row["Active"] != false);
        let rows = rows.filter(|row| statement.matches(row));
        let is_selected =
            |name: &str| name == "Id" || statement.fields.iter().any(|field| field == "*" || field == name);
        let selected = |row: &Value| -> Value {
            let fields = row.as_object().unwrap().iter().filter(|(name, _)| is_selected(name));
            fields.map(|(name, value)| (name.clone(), value.clone())).collect()
        };
        let response = match statement.fields[0].as_str() {
            "count" => json!({"totalCount": rows.count()}),
            _ => match rows.skip(start - 1).take(size).map(selected).collect::<Vec<_>>() {
                page if page.is_empty() => json!({}),
                page => json!({&statement.from: page, "startPosition": start, "maxResults": page.len()}),
            },
        };
        Ok(Response::json(200, json!({"QueryResponse": response})))
    }
}

pub(crate) fn books() -> Scene<Company> {
    Scene::new(Company::with(serde_json::from_str(include_str!("company.json")).unwrap()))
}
