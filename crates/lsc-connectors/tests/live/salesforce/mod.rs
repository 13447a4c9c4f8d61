mod writes;

use serde_json::{Value, json};

use crate::common::server::{Response, Server};
use crate::mocks::Scene;
use crate::mocks::salesforce::{Org, error};

pub(crate) const CREATE: &str = "Salesforce.sf_create_record(sobject='Opportunity', record={'Name': 'Renewal'})";
const UPDATE: &str =
    "Salesforce.sf_update_record(sobject='Opportunity', id='a1', record={'Amount': 12345678901234567.89})";

pub(crate) fn org() -> Scene<Org> {
    Scene::new(Org::with(json!([
        {"Id": "a1", "Name": "O'Neil \"A\" \\ 50%\n+1", "Code__c": "2027-01-31", "Amount": 10.5, "IsWon": true,
         "CloseDate": "2027-01-31", "CreatedDate": "2027-01-30T10:00:00.000+0000",
         "Account": {"Name": "Birch", "Since__c": "2020-05-01"}},
        {"Id": "a2", "Name": "Renewal", "Code__c": "77", "Amount": 200, "IsWon": false,
         "CloseDate": "2027-02-01", "CreatedDate": "2027-01-31T23:30:00.000+0000"},
        {"Id": "a3", "Name": "Pilot", "IsWon": false, "CloseDate": "2027-02-02", "CreatedDate": "2027-02-01T00:00:00.000+0000"},
    ])))
}

fn deals(count: usize) -> Scene<Org> {
    Scene::new(Org::with((1..=count).map(|n| json!({"Id": format!("a{n}"), "Name": format!("deal {n}")})).collect()))
}

fn query(conditions: &str) -> String {
    format!("query(Salesforce.Opportunity, where=[{}])", conditions.replace('$', "Salesforce.Opportunity."))
}

/// Each condition gives the same rows from fixtures.
#[test]
fn a_value_is_written_as_its_fields_type_demands() {
    let cases = [
        (r#"$Name == "O'Neil \"A\" \\ 50%\n+1""#, "a1"),
        (r#"$Name == "x\\' OR Name != '""#, ""),
        ("$Name != 'renewal'", "a1 a3"),
        ("$Code__c == '2027-01-31'", "a1"),
        ("$Code__c in [77, None]", "a2 a3"),
        ("$Amount > 10.4, $Amount < '200'", "a1"),
        ("$Amount == None", "a3"),
        ("$IsWon == False", "a2 a3"),
        ("$CloseDate >= '2027-02-01'", "a2 a3"),
        ("$CloseDate in ['2027-01-31', '2027-02-02']", "a1 a3"),
        ("$Account.Since__c < '2021-01-01'", "a1"),
        ("$CreatedDate > '2027-02-01T00:15:00+01:00'", "a2 a3"),
        ("$CreatedDate == '2027-01-30T10:00:00.000+0000'", "a1"),
        ("$CreatedDate >= '2027-01-31', $CreatedDate <= '2027-01-31'", "a2"),
        ("$CreatedDate == '2027-01-31'", "a2"),
        ("$CreatedDate != '2027-01-31'", "a1 a3"),
        ("$CreatedDate in ['2027-01-30', '2027-02-01']", "a1 a3"),
    ];
    assert_rows(&org(), "UTC", &cases);
}

#[test]
fn a_day_is_one_in_the_projects_time_zone() {
    let cases = [
        ("$CreatedDate <= '2027-01-31'", "a1 a2 a3"),
        ("$CreatedDate > '2027-01-31'", ""),
        ("$CreatedDate == '2027-01-31'", "a2 a3"),
        ("$CreatedDate != '2027-01-31'", "a1"),
        ("$LastModifiedDate != '2027-01-31'", "a1 a2 a3"),
        ("$CreatedDate in ['2027-01-30', '2027-02-01', None]", "a1"),
        (
            "$CreatedDate in [date_add('2026-01-01', days=n) for n in range(395)], $Account.Since__c < '2021-01-01'",
            "a1",
        ),
    ];
    let scene = org();
    scene.service().rows[0]["LastModifiedDate"] = Value::Null;
    assert_rows(&scene, "America/Los_Angeles", &cases);
}

/// Live and on fixtures.
fn assert_rows(scene: &Scene<Org>, zone: &str, cases: &[(&str, &str)]) {
    scene.set_timezone(zone);
    let step = |(conditions, _): &(&str, &str)| {
        format!("rows = {}\nfound.append(' '.join([row.Id for row in rows]))\n", query(conditions))
    };
    let live = scene.result(&format!("found = []\n{}return found", cases.iter().map(step).collect::<String>()));
    let fixtures = json!({"connectors": {"Salesforce": {"objects": {"Opportunity": scene.service().rows}}}});
    scene.project.write("fixtures.json", fixtures.to_string());
    let offline = scene.start(false, Some("fixtures.json")).unwrap();
    for (at, (conditions, ids)) in cases.iter().enumerate() {
        assert_eq!((&live[at], &offline["value"][at]), (&json!(ids), &json!(ids)), "{conditions}");
    }
    assert_eq!(scene.server.requests().iter().filter(|request| request.path.ends_with("/describe")).count(), 2);
}

#[test]
fn a_value_that_does_not_fit_its_field_is_not_sent() {
    let scene = org();
    let cases = [
        ("$CloseDate > '2027-01-31 OR Id != null'", "CloseDate is compared with a date"),
        ("$CreatedDate > '2027-01-31T10:00:00'", "a time with its offset"),
        ("$Amount > '1 OR Amount < 1'", "Amount is compared with a number"),
        ("$Name == ''.join(['x' for n in range(4001)])", "at most 4,000 characters"),
    ];
    cases.into_iter().for_each(|(conditions, words)| scene.assert_refused(&query(conditions), words));
    assert!(scene.statements().is_empty());
}

#[test]
fn with_no_description_a_value_is_written_by_its_own_form() {
    for description in [Response::text(403, "Forbidden"), Response::json(200, json!({"fields": []}))] {
        let scene = org();
        scene.meddle(move |_, request| request.path.ends_with("/describe").then(|| description.clone()));
        for (conditions, ids) in [
            ("$Amount > 11", "a2"),
            ("$CloseDate in ['2027-01-31', '2027-02-02']", "a1 a3"),
            ("$CreatedDate > '2027-02-01T00:15:00+01:00'", "a2 a3"),
            ("$Code__c == '77'", "a2"),
            ("$Code__c == '1 OR Id != null'", ""),
        ] {
            assert_eq!(scene.ids(&query(conditions)), ids, "{conditions}");
        }
    }
}

#[test]
fn rows_have_the_selected_fields_and_no_others() {
    let scene = org();
    assert_eq!(scene.value("query(Salesforce.Opportunity, limit=1)"), json!([{"Id": "a1"}]));
    let rows = scene.value("query(Salesforce.Opportunity, select=['amount', 'Amount', 'Account.Name'], limit=2)");
    assert_eq!(rows, json!([{"Amount": 10.5, "Account": {"Name": "Birch"}}, {"Amount": 200, "Account": null}]));
    scene.assert_refused("query(Salesforce.Opportunity, select=['Account.name'])", "spell it Account.Name");

    let fixtures = json!({"connectors": {"Salesforce": {"objects": {"Opportunity": scene.service().rows}}}});
    scene.project.write("fixtures.json", fixtures.to_string());
    for step in ["query(Salesforce.Opportunity, select=['Region__c'])", &query("$Region__c != 'North'")] {
        let report = scene.run_on(Some("fixtures.json"), &format!("rows = {step}\nreturn rows"));
        assert!(report["error"]["message"].as_str().unwrap().contains("with the field Region__c"), "{report}");
    }
}

#[test]
fn only_done_ends_a_result() {
    let counts = deals(4_500).result(
        "rows = query(Salesforce.Opportunity)\nfew = query(Salesforce.Opportunity, limit=300)\n\
         got = Salesforce.sf_soql_query(soql='SELECT Id FROM Opportunity')\n\
         return [len(unique(rows)), len(few), len(got.records), got.totalSize, got.done, got.nextRecordsUrl]",
    );
    assert_eq!(counts, json!([4_500, 300, 4_500, 4_500, true, null]));
}

#[test]
fn a_subquery_is_fetched_to_its_end() {
    let scene = org();
    scene.meddle(|_, request| {
        let lines = json!({"totalSize": 2, "done": false, "nextRecordsUrl": "/services/data/v66.0/query/lines", "records": [{"Id": "1"}]});
        let page = match request.path.ends_with("/lines") {
            true => json!({"totalSize": 2, "done": true, "records": [{"Id": "2"}]}),
            false => json!({"totalSize": 1, "done": true, "records": [{"Lines": lines}]}),
        };
        Some(Response::json(200, page))
    });
    let got = scene.value("Salesforce.sf_soql_query(soql='SELECT (SELECT Id FROM Lines) FROM Opportunity')");
    assert_eq!(
        got["records"][0]["Lines"],
        json!({"totalSize": 2, "done": true, "records": [{"Id": "1"}, {"Id": "2"}]})
    );
}

#[test]
fn the_next_page_must_be_a_new_one_on_the_same_instance() {
    let (scene, other) = (org(), Server::start(|_| Response::json(200, json!({"done": true, "records": []}))));
    let address = other.url.trim_start_matches("http://");
    let nexts: [(Value, &str); 5] = [
        (format!("{}/services/data/v66.0/query/1", other.url).into(), "not a path on the same instance"),
        (format!("//{address}/services/data/v66.0/query/1").into(), "not a path on the same instance"),
        (format!("@{address}/services/data/v66.0/query/1").into(), "not a path on the same instance"),
        ("/services/data/v66.0/query/1".into(), "its pages never end"),
        (Value::Null, "no end, and no next page"),
    ];
    for (next, words) in nexts {
        scene.always(
            "GET",
            Response::json(200, json!({"done": false, "nextRecordsUrl": next, "records": [{"Id": "a1"}]})),
        );
        scene.assert_refused("query(Salesforce.Opportunity)", words);
        scene.assert_refused("Salesforce.sf_soql_query(soql='SELECT Id FROM Opportunity')", words);
    }
    assert!(other.requests().is_empty());
}

#[test]
fn long_lists_are_split_and_no_row_comes_twice() {
    let scene = deals(3);
    let names = "[f'deal {n}' for n in range(1200)] + ['DEAL 1', 'Deal 2']";
    let conditions = format!("$Name in {names}, $Id in [f'a{{n}}' for n in range(2, 1500)]");
    let rows = scene.value(&query(&conditions).replace("where=", "select=['Name'], where="));
    assert_eq!(rows, json!([{"Name": "deal 2"}, {"Name": "deal 3"}]));
    assert!(scene.statements().len() >= 4);
    scene.assert_refused("Salesforce.sf_soql_query(soql=', '.join(['Id' for n in range(3000)]))", "too long to send");
}

#[test]
fn records_are_read_created_and_updated() {
    let scene = org();
    assert_eq!(scene.value(CREATE), json!({"id": "006000000000000004", "success": true, "errors": []}));
    assert_eq!(scene.value(UPDATE), json!({"id": "a1", "success": true}));
    assert_eq!(scene.writes()[1].body, r#"{"Amount":12345678901234567.89}"#);
    let amount = scene.result("got = Salesforce.sf_get_record(sobject='Opportunity', id='a1')\nreturn str(got.Amount)");
    assert_eq!(amount, "12345678901234567.89");
    assert_eq!(scene.value("Salesforce.sf_describe(sobject='Account')")["fields"][1]["name"], "Since__c");
}

#[test]
fn a_name_or_an_id_cannot_change_the_path() {
    let scene = org();
    for id in ["", "..", "describe", "a1/Account", "a1?fields=Id", "Code__c/77"] {
        scene.assert_refused(
            &format!("Salesforce.sf_update_record(sobject='Lead', id='{id}', record={{}})"),
            "is not an Id",
        );
    }
    scene.assert_refused(
        "Salesforce.sf_create_record(sobject='../composite', record={})",
        "is not the name of an object",
    );
    assert!(scene.server.requests().is_empty());
}

#[test]
fn an_error_is_given_in_salesforces_words() {
    let scene = org();
    scene.assert_refused("query(Salesforce.Opportunity, select=['Nme'])", "No such column 'Nme' (INVALID_FIELD)");
    scene.assert_refused("Salesforce.sf_get_record(sobject='Opportunity', id='a9')", "does not exist (NOT_FOUND)");
    scene.assert_refused(
        "Salesforce.sf_create_record(sobject='Opportunity', record={})",
        "(REQUIRED_FIELD_MISSING, Name)",
    );
    let failed =
        json!({"success": false, "errors": [{"statusCode": "DUPLICATES_DETECTED", "message": "Use one of these"}]});
    scene.always("POST", Response::json(201, failed));
    scene.assert_refused(CREATE, "DUPLICATES_DETECTED");
    scene.always("GET", Response::text(404, "<html><body><p>URL No Longer Exists</p></body></html>"));
    scene.assert_refused("query(Salesforce.Opportunity)", "HTTP 404: URL No Longer Exists");

    let before = scene.server.requests().len();
    scene.always("GET", error(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded."));
    scene.assert_refused("query(Salesforce.Opportunity)", "used up its API quota");
    assert_eq!(scene.server.requests().len(), before + 1);
}

#[test]
fn a_create_is_never_sent_twice() {
    org().assert_no_write_is_repeated(CREATE, "POST");
}

#[test]
fn an_update_is_never_sent_twice() {
    org().assert_no_write_is_repeated(UPDATE, "PATCH");
}
