use lsc_connectors::LiveHost;
use lsc_vm::{Host, PageRequest};
use serde_json::{Value, json};

use super::{books, invoices};
use crate::common::server::{Request, Response};
use crate::mocks::Scene;
use crate::mocks::quickbooks::Company;

/// How many rows the query gives, and how many different ones.
const COUNT: &str = "rows = query(QBO.Invoice)\nreturn [len(rows), len(unique([row.Id for row in rows]))]";

/// `$` stands for `QBO.Entity.`. Each condition gives the same rows from fixtures.
#[test]
fn conditions_give_the_rows_that_meet_them() {
    let cases = [
        ("Invoice", "$Balance > 0, $Balance <= 100", "2 3"),
        ("Invoice", "$Balance == 12345678901234567.89", "4"),
        ("Invoice", "$CustomerRef == '7'", "1 3"),
        ("Invoice", "$CustomerRef.value in [8, '9']", "2"),
        ("Invoice", "$CustomerRef != '7'", "2 4"),
        ("Invoice", "$CustomerRef.name == 'birch & co'", "2"),
        ("Invoice", "$DocNumber == 'A-4'", "4"),
        ("Invoice", "$DocNumber != 'A-4'", "1 2 3"),
        ("Invoice", "$DocNumber == ' '", "2"),
        ("Invoice", "$DocNumber == None", "3"),
        ("Invoice", "$DocNumber != None", "1 2 4"),
        ("Invoice", "$DocNumber in ['a-1', None]", "1 3"),
        ("Invoice", "$BillEmail != 'ap@birch.example'", "1 3 4"),
        ("Invoice", "$PrivateNote == 'disputed'", "1"),
        ("Invoice", "$DepartmentRef in ['2'], $PrivateNote != 'x', $Balance > 0", "3"),
        ("Invoice", "$MetaData.CreateTime <= '2027-01-31'", "1 2"),
        ("Invoice", "$MetaData.CreateTime > '2027-01-31'", "3 4"),
        ("Invoice", "$ShipDate == None, $BillAddr.City != 'Leeds'", "1 2 3 4"),
        ("Invoice", "$MetaData.CreateTime == '2027-01-31'", "2"),
        ("Invoice", "$MetaData.CreateTime != '2027-01-31'", "1 3 4"),
        ("Invoice", "$MetaData.CreateTime in ['2027-01-31', '2027-02-02']", "2 4"),
        ("Invoice", "$MetaData.CreateTime >= '2027-02-01T09:10:00+01:00'", "3 4"),
        ("Customer", "$DisplayName == \"O'Neil Haulage\"", "7"),
        ("Customer", "$DisplayName == 'Birch & Co + 50% #1 Ü'", "8"),
        ("Customer", r"$DisplayName == 'North\\', $Id == '10'", "10"),
        ("Customer", r#"$DisplayName == "x\\' AND Id > '0""#, ""),
        ("Customer", "$Active != True", "9"),
        ("Customer", "$Active != None", "7 8 9 10"),
        ("Account", "$AcctNum == '4000'", "79"),
        ("Account", "$AcctNum in [1200, '2000']", "84 33"),
    ];
    let scene = books();
    scene.set_timezone("America/Los_Angeles");
    let steps = cases.map(|(entity, conditions, _)| {
        let conditions = conditions.replace('$', &format!("QBO.{entity}."));
        format!("rows = query(QBO.{entity}, where=[{conditions}])\nfound.append(' '.join([row.Id for row in rows]))\n")
    });
    let live = scene.result(&format!("found = []\n{}return found", steps.concat()));
    scene.project.write("fixtures.json", json!({"connectors": {"QBO": {"objects": scene.service().rows}}}).to_string());
    let offline = scene.start(false, Some("fixtures.json")).unwrap();
    for (at, (_, conditions, ids)) in cases.into_iter().enumerate() {
        assert_eq!((&live[at], &offline["value"][at]), (&json!(ids), &json!(ids)), "{conditions}");
    }
    assert!(!scene.statements().iter().any(|statement| statement.contains("' '")));
}

#[test]
fn a_condition_that_cannot_be_applied_is_an_error() {
    let scene = books();
    scene.assert_refused("query(QBO.Invoice, where=[QBO.Invoice.Balanse > 0])", "Property Balanse not found");
    scene.assert_refused("query(QBO.Invoice, where=[QBO.Invoice.Line.Amount > 0])", "filter by it in the script");
    scene.assert_refused("query(QBO.Invoice, where=[QBO.Invoice.Balanse != 0])", "did you mean Balance?");
    scene.assert_refused("query(QBO.invoice)", "Metadata not found");
}

#[test]
fn a_name_that_quickbooks_lacks_is_an_error_on_fixtures_too() {
    let scene = books();
    scene.project.write("fixtures.json", json!({"connectors": {"QBO": {"objects": scene.service().rows}}}).to_string());
    let cases = [
        ("where=[$Status != 'Paid']", "field Status"),
        ("where=[$PaidDate == None]", "field PaidDate"),
        ("where=[$Region in ['North', None]]", "field Region"),
        ("where=[$Id == '99', $Status != 'Paid']", "field Status"),
        ("where=[$BillEmail.Adress != None]", "field Adress"),
        ("select=['Id', 'Balence']", "mean Balance?"),
        ("select=['CustomerRef.nmae']", "field nmae"),
        ("select=['balance']", "spell it Balance"),
        ("select=['shipdate']", "spell it ShipDate"),
    ];
    for ((arguments, words), fixtures) in
        cases.into_iter().flat_map(|case| [(case, None), (case, Some("fixtures.json"))])
    {
        let body = format!("rows = query(QBO.Invoice, {})\nreturn rows", arguments.replace('$', "QBO.Invoice."));
        let report = scene.run_on(fixtures, &body);
        assert!(
            report["error"]["message"].as_str().is_some_and(|said| said.contains(words)),
            "{arguments} {fixtures:?}: {report}"
        );
    }
}

#[test]
fn a_date_that_is_not_iso_does_not_change_a_query_of_fixtures() {
    let scene = books();
    let cases = [
        (json!("01/15/2027"), ">= '2027-01-01'", "but \"01/15/2027\""),
        (json!("15 Jan 2027"), "== '2027-01-15'", "but \"15 Jan 2027\""),
        (json!("2027-1-5"), "in ['2027-01-05']", "but \"2027-1-5\""),
        (json!(46_402), "!= '2027-01-15'", "but 46402"),
        (json!("2027-01-15"), "< '31/01/2027'", "is compared with a date"),
    ];
    for (date, test, words) in cases {
        let rows = json!([{"TxnDate": "2027-02-01"}, {"TxnDate": date}, {}]);
        scene.project.write("fixtures.json", json!({"connectors": {"QBO": {"objects": {"Bill": rows}}}}).to_string());
        let body = format!("rows = query(QBO.Bill, where=[QBO.Bill.TxnDate {test}])\nreturn rows");
        let report = scene.run_on(Some("fixtures.json"), &body);
        assert!(report["error"]["message"].as_str().is_some_and(|said| said.contains(words)), "{report}");
    }
}

#[test]
fn a_field_that_no_row_has_is_no_mistake_if_quickbooks_knows_it() {
    let scene = books();
    scene.service().rows.get_mut("Invoice").unwrap()[0]["Balance2"] = 1.into();
    assert_eq!(scene.ids("query(QBO.Invoice, where=[QBO.Invoice.Id > '2', QBO.Invoice.Balance2 != 1])"), "3 4");
    assert_eq!(scene.statements().len(), 2);
}

#[test]
fn select_trims_rows_after_they_are_filtered() {
    let rows = books().value(
        "query(QBO.Invoice, select=['DocNumber', 'CustomerRef.name'], where=[QBO.Invoice.Balance != 0], limit=2)",
    );
    let expected =
        json!([{"DocNumber": " ", "CustomerRef": {"name": "Birch & Co"}}, {"CustomerRef": {"name": "O'Neil Haulage"}}]);
    assert_eq!(rows, expected);
}

#[test]
fn lists_leave_out_inactive_rows() {
    assert_eq!(books().ids("QBO.list_customers()"), "7 8 10");
}

#[test]
fn every_row_comes_once_wherever_the_pages_end() {
    for count in [0, 999, 1_000, 1_001, 1_999, 2_000, 2_500] {
        let scene = invoices(count);
        assert_eq!(scene.result(COUNT), json!([count, count]));
        assert!(scene.statements().len() <= count / 999 + 2, "{:?}", scene.statements());
    }
}

#[test]
fn a_limit_is_counted_after_local_conditions_and_saves_requests() {
    let scene = invoices(2_500);
    assert_eq!(scene.ids("query(QBO.Invoice, limit=2)"), "1 2");
    assert_eq!(scene.statements(), ["SELECT * FROM Invoice ORDERBY MetaData.CreateTime STARTPOSITION 1 MAXRESULTS 3"]);
    let last =
        scene.result("rows = query(QBO.Invoice, where=[QBO.Invoice.Balance != 0], limit=1000)\nreturn rows[-1].Id");
    assert_eq!(last, "1111");
}

#[test]
fn a_refused_sort_is_left_out() {
    let scene = invoices(1_500);
    scene.service().refuses_to_sort = true;
    assert_eq!(scene.result(COUNT), json!([1_500, 1_500]));
}

#[test]
fn a_sort_or_a_count_may_be_refused_with_no_fault() {
    let no_count = Response::json(200, json!({"QueryResponse": {}}));
    let refusal = Response::text(400, "Bad Request");
    for (words, response) in [("ORDERBY", refusal.clone()), ("count(*)", refusal), ("count(*)", no_count)] {
        let scene = invoices(1_500);
        scene.meddle(move |_, request| request.query["query"].contains(words).then(|| response.clone()));
        assert_eq!(scene.result(COUNT), json!([1_500, 1_500]), "{words}");
    }
}

#[test]
fn a_count_that_breaks_off_is_an_error() {
    let scene = invoices(1_500);
    scene.meddle(|_, request| request.query["query"].contains("count(*)").then_some(Response::HangUp));
    scene.assert_refused("query(QBO.Invoice)", "the connection broke");
}

#[test]
fn pages_are_fetched_with_their_ids() {
    for (fields, sent) in [("Balance", "Balance, Id, SyncToken"), ("SyncToken, id", "SyncToken, id"), ("*", "*")] {
        let scene = invoices(2);
        scene.value(&format!("QBO.qbo_query(query='SELECT {fields} FROM Invoice')"));
        assert!(scene.statements()[0].starts_with(&format!("SELECT {sent} FROM")), "{:?}", scene.statements());
    }
}

#[test]
fn a_company_id_is_any_plain_word() {
    let scene = invoices(0);
    scene.project.write("lsc.toml", scene.project.read("lsc.toml").replace("'1234'", "'test-1'"));
    scene.always("GET", Response::json(200, json!({"QueryResponse": {}})));
    assert_eq!(scene.ids("query(QBO.Invoice)"), "");
    assert!(scene.server.requests()[0].path.contains("/company/test-1/"));
}

fn is_later_page(request: &Request) -> bool {
    request.query["query"].contains("STARTPOSITION") && !request.query["query"].contains("STARTPOSITION 1 ")
}

/// Changes the invoices between the first page and the second.
fn changed_meanwhile(change: fn(&mut Vec<Value>)) -> Value {
    let (scene, mut change) = (invoices(1_500), Some(change));
    scene.meddle(move |company: &mut Company, request| {
        change.take_if(|_| is_later_page(request))?(company.rows.get_mut("Invoice")?);
        None
    });
    scene.result(COUNT)
}

#[test]
fn rows_that_move_between_pages_are_neither_lost_nor_repeated() {
    assert_eq!(changed_meanwhile(|rows| drop(rows.drain(..5))), json!([1_500, 1_500]), "deleted");
    assert_eq!(changed_meanwhile(|rows| rows.swap(10, 1_200)), json!([1_500, 1_500]), "ties in another order");
    assert_eq!(changed_meanwhile(|rows| rows.insert(3, json!({"Id": "new"}))), json!([1_501, 1_501]), "inserted");
}

#[test]
fn rows_that_never_arrive_are_an_error() {
    let scene = invoices(1_500);
    let count = Response::json(200, json!({"QueryResponse": {"totalCount": 1_501}}));
    scene.meddle(move |_, request| request.query["query"].contains("count(*)").then(|| count.clone()));
    scene.assert_refused("query(QBO.Invoice)", "it counts 1,501 and gave 1,500");

    scene.meddle(|company, _| {
        Some(Response::json(200, json!({"QueryResponse": {"Invoice": company.rows["Invoice"][..1_000]}})))
    });
    scene.assert_refused("QBO.list_invoices()", "the same rows on every page");

    scene.meddle(|_, request| is_later_page(request).then_some(Response::HangUp));
    scene.assert_refused("QBO.qbo_query(query='SELECT * FROM Invoice')", "the connection broke");
}

#[test]
fn a_long_list_is_split() {
    let scene = invoices(40);
    let step = "query(QBO.Invoice, where=[QBO.Invoice.Id in [str(n * 10) for n in range(1500)] + ['10'], QBO.Invoice.Balance < 5])";
    assert_eq!(scene.ids(step), "10 20 30 40");
    assert!(scene.statements().len() > 1);
}

#[test]
fn a_statement_is_cut_only_by_its_own_maxresults() {
    let scene = invoices(2_100);
    let cases = [
        ("select * from Invoice;", json!([2_100, "1"])),
        ("SELECT Id FROM Invoice WHERE Balance > '0' ORDERBY Balance", json!([1_890, "1"])),
        ("SELECT * FROM Invoice WHERE Id < 'z\\\\' MAXRESULTS 5'", json!([2_100, "1"])),
        ("SELECT * FROM Invoice STARTPOSITION 501", json!([1_600, "501"])),
        ("SELECT * FROM Invoice STARTPOSITION 11 MAXRESULTS 5", json!([5, "11"])),
        ("SELECT * FROM Invoice STARTPOSITION 11 MAXRESULTS 1500", json!([1_500, "11"])),
    ];
    for (statement, expected) in cases {
        let body = format!(
            "got = QBO.qbo_query(query=\"{statement}\")\nrows = extract_rows(got)\nreturn [len(rows), rows[0].Id]"
        );
        assert_eq!(scene.result(&body), expected, "{statement}");
    }
    assert_eq!(
        scene.value("QBO.qbo_query(query='SELECT count(*) FROM Invoice')")["QueryResponse"]["totalCount"],
        2_100
    );
    scene.assert_refused("QBO.qbo_query(query='Invoice')", "a statement has the form");
    scene.assert_refused("QBO.qbo_query(query='SELECT * FROM Invoice STARTPOSITION 0')", "a whole number from 1");
}

#[test]
fn a_tool_refuses_more_rows_than_a_query_may_have() {
    invoices(50_001).assert_refused("QBO.list_invoices()", "more than 50,000 rows");
}

#[test]
fn another_process_takes_up_a_query_only_if_its_rows_are_the_same() {
    let scene: Scene<Company> = invoices(1_200);
    let fetch = |wanted, cursor| {
        let mut host = LiveHost::new(scene.project.config());
        host.start("QBO").unwrap();
        let (connector, object) = ("QBO".into(), "Invoice".into());
        host.fetch_page(&PageRequest { connector, object, select: None, filters: Vec::new(), wanted, cursor })
    };
    let cursor = fetch(5_000, None).unwrap().next;
    let rest = fetch(4_000, cursor.clone()).unwrap();
    let rows: Vec<Value> = serde_json::from_str(rest.rows.as_str()).unwrap();
    assert_eq!((rows.len(), &rows[0]["Id"], rest.next), (200, &json!("1001"), None));

    scene.service().rows.get_mut("Invoice").unwrap().remove(0);
    assert!(fetch(4_000, cursor).unwrap_err().to_string().contains("its rows have changed"));
}
