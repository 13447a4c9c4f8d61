mod attachments;
mod preparation;
mod queries;
mod reports;
mod updates;
mod writes;

use serde_json::{Value, json};

use crate::common::server::Response;
use crate::mocks::FIXED_TOKEN;
use crate::mocks::Scene;
use crate::mocks::quickbooks::{Company, books, fault};

fn invoices(count: usize) -> Scene<Company> {
    let rows: Vec<Value> = (1..=count).map(|id| json!({"Id": id.to_string(), "Balance": id % 10})).collect();
    Scene::new(Company::with(json!({"Invoice": rows})))
}

#[test]
fn every_entity_can_be_listed_and_fetched() {
    let entities = lsc_connectors::quickbooks::ENTITIES;
    let rows = entities.map(|entity| (entity.name.to_owned(), json!([{"Id": "1", "Kind": entity.name}])));
    let scene = Scene::new(Company::with(Value::Object(rows.into_iter().collect())));
    let steps = entities.map(|entity| {
        let (name, one, all) = (entity.name, entity.singular, entity.plural);
        format!("one = QBO.get_{one}(id='1')\nrows = QBO.list_{all}()\nkinds.append([one.{name}.Kind, rows[0].Kind])\n")
    });
    let kinds = scene.result(&format!("kinds = []\n{}return kinds", steps.concat()));
    assert_eq!(kinds, json!(entities.map(|entity| [entity.name; 2])));
    assert_eq!(scene.value("QBO.get_company_info()")["CompanyInfo"]["CompanyName"], "Delta Tooling");
}

#[test]
fn a_number_arrives_with_every_digit() {
    let balances = books().result(
        "one = QBO.get_invoice(id='4')\nrows = query(QBO.Invoice, where=[QBO.Invoice.Id == '4'])\n\
         return [str(one.Invoice.Balance), str(rows[0].Balance)]",
    );
    assert_eq!(balances, json!(["12345678901234567.89", "12345678901234567.89"]));
}

#[test]
fn an_id_cannot_change_the_path() {
    let scene = books();
    for id in ["", "..", "1/pdf", "1?operation=delete", "1#", "%31"] {
        scene.assert_refused(&format!("QBO.get_invoice(id='{id}')"), "is not an Id");
        scene.assert_refused(&format!("QBO.get_report(report='{id}')"), "is not the name of a report");
    }
    assert!(scene.server.requests().is_empty());
}

#[test]
fn a_fault_is_an_error_however_it_comes() {
    let scene = books();
    scene.assert_refused("QBO.get_invoice(id='99')", "Object Not Found (QuickBooks code 610)");
    let fault = fault("ValidationFault", "6000", "A business validation error", "The period is closed");
    let replies = [
        (Response::json(200, &fault), "A business validation error: The period is closed (QuickBooks code 6000)"),
        (Response::json(200, json!({"QueryResponse": fault})), "The period is closed"),
        (Response::json(200, "{}"), "its reply has no rows"),
        (Response::text(401, "<Fault><Message>AuthenticationFailed</Message></Fault>"), "401): AuthenticationFailed"),
        (Response::text(403, format!("{FIXED_TOKEN} may not")), "HTTP 403: [secret] may not"),
        (Response::json(403, json!({"fault": {"error": [{"code": "3100"}]}})), "both a sandbox's or both production's"),
        (Response::Cut, "cut off"),
    ];
    for (reply, words) in replies {
        scene.always("GET", reply);
        scene.assert_refused("query(QBO.Invoice)", words);
    }
    scene.meddle(|_, _| None);
    scene.configure("token = 'an-old-token-123'");
    scene.assert_refused("query(QBO.Invoice)", "Token expired (QuickBooks code 3200)");
}

#[test]
fn a_throttled_read_is_tried_again_a_few_times() {
    let scene = books();
    let mut refusals = vec![
        Response::text(503, "").with_header("Retry-After", "0"),
        Response::text(429, "").with_header("Retry-After", "0"),
    ];
    scene.meddle(move |_, _| refusals.pop());
    assert_eq!(scene.ids("query(QBO.Invoice, limit=1)"), "1");
    assert_eq!(scene.server.requests().len(), 3);

    scene.always("GET", Response::text(429, "").with_header("Retry-After", "0"));
    scene.assert_refused("query(QBO.Invoice)", "too many requests");
    assert_eq!(scene.server.requests().len(), 3 + 9);
}
