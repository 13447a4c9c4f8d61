use serde_json::{Value, json};

use super::books;
use crate::common::server::Response;
use crate::mocks::Scene;
use crate::mocks::quickbooks::Company;

const JANUARY: &str = "start_date='2027-01-01', end_date='2027-01-31'";

fn cells(name: &str, id: Option<&str>, amount: &str) -> Value {
    json!({"ColData": [{"value": name, "id": id}, {"value": amount}]})
}

fn reporting(rows: Value) -> Scene<Company> {
    let columns = json!([{"ColTitle": "", "ColType": "Account"}, {"ColTitle": "Total", "ColType": "Money"}]);
    let report = json!({"Header": {"EndPeriod": "2027-01-31"}, "Columns": {"Column": columns}, "Rows": {"Row": rows}});
    let scene = books();
    scene.always("GET", Response::json(200, report));
    scene
}

#[test]
fn a_report_is_rows_that_add_up_to_its_totals() {
    let office = json!({
        "Header": cells("Office", Some("50"), "10.00"),
        "Rows": {"Row": [cells("Travel", Some("51"), ".50"), cells("6300", Some("53"), "")]},
        "Summary": cells("Total Office", None, "10.50"),
    });
    let scene = reporting(json!([
        {"Header": cells("Expenses", None, ""), "Rows": {"Row": [office]}, "Summary": cells("Total Expenses", None, "10.50")},
        {"Summary": cells("Net Income", None, "-10.50"), "group": "NetIncome"},
    ]));
    let options = "options={'accounting_method': 'Cash', 'customer': ['7', 8]}";
    let report = scene.value(&format!("QBO.get_report(report='ProfitAndLoss', {JANUARY}, {options})"));
    let rows = json!([
        {"Section": "Expenses", "Account": "Office", "Account Id": "50", "Total": 10},
        {"Section": "Expenses > Office", "Account": "Travel", "Account Id": "51", "Total": 0.5},
        {"Section": "Expenses > Office", "Account": "6300", "Account Id": "53", "Total": null},
    ]);
    assert_eq!(report["rows"], rows);
    assert_eq!(report["totals"]["Total Expenses"]["Total"], 10.5);
    assert_eq!(report["totals"]["Net Income"]["Total"], -10.5);
    let request = &scene.server.requests()[0];
    assert_eq!(request.path, "/v3/company/1234/reports/ProfitAndLoss");
    assert_eq!([&request.query["accounting_method"], &request.query["customer"]], ["Cash", "7,8"]);
}

#[test]
fn a_column_of_amounts_may_have_its_key_for_a_type() {
    let columns = ["doc_num", "subt_nat_amount", "debt_amt", "subt_open_bal"].map(|key| json!({"ColType": key}));
    let row = json!({"ColData": vec![json!({"value": "12.50"}); 4]});
    let scene = books();
    scene.always(
        "GET",
        Response::json(200, json!({"Header": {}, "Columns": {"Column": columns}, "Rows": {"Row": [row]}})),
    );
    let expected =
        json!({"Section": "", "doc_num": "12.50", "subt_nat_amount": 12.5, "debt_amt": 12.5, "subt_open_bal": 12.5});
    assert_eq!(scene.value("QBO.get_report(report='GeneralLedger')")["rows"][0], expected);
}

#[test]
fn an_aging_is_as_of_its_date() {
    let scene = reporting(json!([]));
    assert_eq!(scene.value("QBO.get_report(report='AgedReceivables', report_date='2027-01-31')")["rows"], json!([]));
    assert_eq!(scene.server.requests()[0].query["aging_method"], "Report_Date");
}

#[test]
fn a_report_that_is_not_the_one_asked_for_is_an_error() {
    let scene = reporting(json!([cells("Unable to display more data. Please reduce the date range.", None, "")]));
    let cases = [
        (JANUARY, "QuickBooks cut it short"),
        ("end_date='2027-01-31'", "give both start_date and end_date"),
        ("report_date='2026-12-31'", "ignored report_date and ran to 2027-01-31"),
        ("report_date='31/12/2026'", "must be YYYY-MM-DD"),
        ("options={'customer': []}", "customer has no value"),
    ];
    for (arguments, words) in cases {
        scene.assert_refused(&format!("QBO.get_report(report='GeneralLedger', {arguments})"), words);
    }
}
