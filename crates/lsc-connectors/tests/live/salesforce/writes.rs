use serde_json::json;

use super::org;
use crate::common::server::Response;

const GET: &str = "got = Salesforce.sf_get_record(sobject='Opportunity', id='a1')";

fn update(record: &str) -> String {
    format!("Salesforce.sf_update_record(sobject='Opportunity', id='a1', record={{{record}}})")
}

#[test]
fn a_dry_run_refuses_what_a_real_run_would() {
    let scene = org();
    scene.assert_never_sent(&update("'Amount': money(10, currency='EUR') / 3"), "record.Amount is 3.333");
    scene.assert_never_sent(&update("'Amount': money(5), 'Rate__c': money(5, currency='GBP')"), "is in");
    let cases = [
        ("'Amount': 10 / 3", "write round(…, 2)"),
        ("'Rate__c': 0.12345", "write round(…, 4)"),
        ("'Amount': money(5, currency='JPY')", "record.Amount is in JPY, but the record is in EUR"),
        ("'Amuont': 5", "Opportunity has no field Amuont (did you mean \"Amount\"?)"),
        ("'CreatedDate': '2027-01-31'", "cannot be changed"),
        ("'CloseDate': '31/01/2027'", "takes an ISO date"),
        ("'CloseDate': '2027-01-31 or so'", "takes an ISO date"),
        ("'CloseDate': 46000", "takes an ISO date"),
        ("'Due__c': '2027-01-31T25:00'", "takes an ISO date, or date and time"),
        ("'Amount': '1,200.00'", "takes a number"),
        ("'IsWon': 'yes'", "takes True or False"),
        ("'Name': ['A']", "takes text"),
        ("'Name': ''.join(['x' for n in range(81)])", "at most 80 characters"),
    ];
    cases.into_iter().for_each(|(record, words)| scene.assert_not_sent(&update(record), words));
    scene.assert_not_sent(&update("'Name': 'B'").replace("a1", "a9"), "no Opportunity has the Id a9");
    scene.assert_not_sent(&super::CREATE.replace("Opportunity", "Oportunity"), "the org has no object Oportunity (did");
    scene.value(&update("'amount': money(5.25, currency='EUR'), 'Rate__c': 0.1234, 'CloseDate': None"));

    scene.service().rows[0]["CurrencyIsoCode"] = "GBP".into();
    scene.assert_not_sent(&update("'Amount': money(5, currency='EUR')"), "the record is in GBP");
}

#[test]
fn a_time_with_no_offset_is_in_the_projects_time_zone() {
    let scene = org();
    scene.set_timezone("America/New_York");
    for (written, sent) in [
        ("2027-01-31", "2027-01-31T05:00:00.000Z"),
        ("2027-07-31T17:00:00", "2027-07-31T21:00:00.000Z"),
        ("2027-01-31T17:00:00+01:00", "2027-01-31T17:00:00+01:00"),
    ] {
        scene.value(&update(&format!("'Due__c': '{written}', 'CloseDate': '2027-01-31'")));
        assert_eq!(scene.writes().last().unwrap().json(), json!({"Due__c": sent, "CloseDate": "2027-01-31"}));
    }
}

#[test]
fn an_update_runs_no_assignment_rule() {
    let scene = org();
    scene.service().rows[0]["OwnerId"] = "u1".into();
    scene.value(&update("'Name': 'B'"));
    assert_eq!(scene.service().rows[0]["OwnerId"], "u1");
}

#[test]
fn a_change_since_the_run_read_the_record_refuses_the_update() {
    let query = "rows = query(Salesforce.Opportunity, select=['Id', 'Amount'])";
    let soql = "got = Salesforce.sf_soql_query(soql='SELECT Id, LastModifiedDate FROM Opportunity')";
    let twice = format!("{GET}\n{0}\n{0}", update("'Amount': 1"));
    let cases = [
        (GET, "", false),
        (query, "", false),
        (soql, "", false),
        ("rows = query(Salesforce.Opportunity, select=['Amount'])", "", false),
        ("got = Salesforce.sf_soql_query(soql='SELECT Amount FROM Opportunity')", "", false),
        (&twice, "", false),
        (query, GET, true),
        ("", "", true),
    ];
    for (before, after, is_made) in cases {
        let scene = org();
        scene.service().edit_later(0, json!({}));
        let after = format!("{after}\n{}", update("'Amount': 2"));
        let report = scene.across_pause(before, |org| org.edit_later(0, json!({"Amount": 8000})), &after);
        let is_stale = report["error"]["message"]
            .as_str()
            .is_some_and(|said| said.contains("was not sent: Opportunity a1 has changed"));
        assert_eq!((is_stale, scene.service().rows[0]["Amount"] == 2), (!is_made, is_made), "{before}: {report}");
    }
}

#[test]
fn a_change_just_before_the_update_is_refused_by_salesforce() {
    let scene = org();
    scene.meddle(|org, request| {
        (request.method == "PATCH").then(|| org.edit_later(0, json!({"Amount": 8000})));
        None
    });
    let report = scene.run(&format!("{GET}\n{}", update("'Amount': 2")));
    assert!(report["error"]["message"].as_str().unwrap().contains("has changed since"), "{report}");
    assert_eq!(scene.service().rows[0]["Amount"], 8000);
}

#[test]
fn a_throttled_write_is_waited_out() {
    let scene = org();
    scene.throttle_once("POST");
    scene.value(super::CREATE);
    assert_eq!((scene.writes().len(), scene.service().rows.len()), (2, 3 + 1));
}

#[test]
fn a_description_that_cannot_be_had_is_asked_for_once_and_stops_no_write() {
    let scene = org();
    scene.meddle(|_, request| request.path.ends_with("/describe").then(|| Response::text(403, "")));
    scene.result(&format!("for n in range(3):\n    {}\nreturn 1", super::CREATE));
    assert_eq!((scene.writes().len(), scene.server.requests().len()), (3, 3 + 2));
}
