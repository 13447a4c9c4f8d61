use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::books;
use crate::common::server::Response;
use crate::mocks::quickbooks::fault;

const CREATE: &str = "QBO.create_invoice(invoice={'CustomerRef': {'value': '7'}, 'Line': []})";

pub(super) fn entry(debit: &str, credit: &str, rest: &str) -> String {
    format!("QBO.create_journal_entry(debit_account='{debit}', credit_account='{credit}', {rest})")
}

/// Each line's side, account and party.
fn lines(reply: &Value) -> Vec<String> {
    let line = |line: &Value| {
        let (detail, party) = (&line["JournalEntryLineDetail"], &line["JournalEntryLineDetail"]["Entity"]);
        let parts =
            [&detail["PostingType"], &detail["AccountRef"]["value"], &party["Type"], &party["EntityRef"]["value"]];
        parts.iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(" ")
    };
    reply["JournalEntry"]["Line"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_journal_entry_is_sent_with_every_digit() {
    let scene = books();
    scene.value(&entry(
        "1200",
        "Sales",
        "amount=12345678901234567.89, date='2027-01-31', memo='Q4', doc_number='JE-7', customer_id='7'",
    ));
    let expected = r#"{"TxnDate": "2027-01-31", "DocNumber": "JE-7", "PrivateNote": "Q4", "Line": [
        {"Amount": 12345678901234567.89, "Description": "Q4", "DetailType": "JournalEntryLineDetail", "JournalEntryLineDetail":
            {"PostingType": "Debit", "AccountRef": {"value": "84"}, "Entity": {"Type": "Customer", "EntityRef": {"value": "7"}}}},
        {"Amount": 12345678901234567.89, "Description": "Q4", "DetailType": "JournalEntryLineDetail", "JournalEntryLineDetail":
            {"PostingType": "Credit", "AccountRef": {"value": "79"}}}]}"#;
    assert_eq!(scene.writes()[0].body, expected.split_whitespace().collect::<String>());
}

#[test]
fn accounts_and_parties_go_on_the_right_lines() {
    let scene = books();
    let cases = [
        ("Field:Travel", "79", "", ["Debit 52", "Credit 79"]),
        ("Rent", "2000", "vendor_id='1', customer_id='7'", ["Debit 6200", "Credit 33 Vendor 1"]),
        ("Payables", "1200", "vendor_id='1', customer_id='7'", ["Debit 33 Vendor 1", "Credit 84 Customer 7"]),
        ("6100", "Rent", "customer_id='7'", ["Debit 51 Customer 7", "Credit 6200 Customer 7"]),
    ];
    for (debit, credit, parties, expected) in cases {
        assert_eq!(lines(&scene.value(&entry(debit, credit, &format!("amount=5, {parties}")))), expected);
    }
}

#[test]
fn an_entry_that_is_unclear_or_unfit_is_not_sent() {
    let scene = books();
    let cases = [
        (
            "Travel",
            "amount=5",
            "fits 2 accounts: Office:Travel (number 6100, Id 51), Field:Travel (number 6200, Id 52)",
        ),
        ("6200", "amount=5", "Field:Travel (number 6200, Id 52), Rent (Id 6200)"),
        ("Sale", "amount=5", "did you mean \"Sales\"?"),
        ("sales", "amount=5", "no active account"),
        ("6900", "amount=5", "no active account"),
        ("1200", "amount=5, vendor_id='1'", "needs customer_id"),
        ("2000", "amount=5, vendor_id=''", "needs vendor_id"),
        ("Rent", "amount=5, vendor_id='1', customer_id='7'", "not both"),
        ("1200", "amount=5, customer_id='70'", "customer_id is \"70\", and no customer has that Id"),
        ("1200", "amount=5, customer_id='9'", "\"Gone Ltd\", which is inactive"),
        ("Rent", "amount=5, class_name='Retale'", "no active class has the name or Id \"Retale\" (did you mean"),
        ("Rent", "amount=5, location='York'", "no active location"),
    ];
    for (debit, rest, words) in cases {
        scene.assert_not_sent(&entry(debit, "4000", rest), words);
    }
    assert!(scene.writes().is_empty());
}

#[test]
fn the_date_is_today_in_the_projects_time_zone() {
    let scene = books();
    let config = scene.project.read("lsc.toml");
    for zone in ["Pacific/Kiritimati", "Pacific/Pago_Pago"] {
        scene.project.write("lsc.toml", format!("timezone = '{zone}'\n{config}"));
        let today = || json!(Timestamp::now().to_zoned_datetime(TimeZone::get(zone).unwrap()).date());
        let (before, reply) = (today(), scene.value(&entry("Rent", "4000", "amount=5")));
        assert!([before, today()].contains(&reply["JournalEntry"]["TxnDate"]), "{reply}");
    }
}

#[test]
fn a_compound_entry_must_balance() {
    let scene = books();
    let step = |last: &str| {
        let lines =
            "{'account': 'Rent', 'debit': 0.1, 'credit': 0}, {'account': '1200', 'debit': 0.2, 'customer_id': '8'}";
        format!("QBO.create_compound_journal_entry(lines=[{lines}, {{'account': 'Sales', {last}}}])")
    };
    scene.assert_refused(&step("'credit': 0.31"), "the debits are 0.3 and the credits 0.31");
    scene.assert_refused(&step("'credit': 1, 'debit': 0.7"), "lines[2] needs either a debit or a credit");
    scene.assert_refused(&step("'credt': 0.3"), "lines[2].credt is not one that the tool takes");
    assert_eq!(lines(&scene.value(&step("'credit': 0.3"))), ["Debit 6200", "Debit 84 Customer 8", "Credit 79"]);
    assert_eq!(scene.writes().len(), 1);
}

#[test]
fn each_write_of_each_run_has_a_request_id_of_its_own() {
    let scene = books();
    for _ in 0..2 {
        scene.result(&format!("for n in range(3):\n    {CREATE}\nreturn 1"));
    }
    let keys: BTreeSet<String> = scene.writes().iter().map(|write| write.query["requestid"].clone()).collect();
    assert_eq!((keys.len(), scene.service().rows["Invoice"].len()), (6, 4 + 6));
}

#[test]
fn a_throttled_write_follows_with_the_same_request_id() {
    let scene = books();
    scene.throttle_once("POST");
    scene.value(CREATE);
    let keys: Vec<String> = scene.writes().iter().map(|write| write.query["requestid"].clone()).collect();
    assert!(matches!(&keys[..], [first, second] if first == second), "{keys:?}");
    assert_eq!(scene.service().rows["Invoice"].len(), 4 + 1);
}

#[test]
fn an_entry_takes_classes_locations_and_tax() {
    let scene = books();
    let reply = scene.value(
        "QBO.create_compound_journal_entry(class_name='Online', location='Leeds', lines=[\
         {'account': 'Rent', 'debit': 100, 'tax_code': '20.0% S', 'tax_amount': 20, 'class_name': 'Trade:Retail'}, \
         {'account': 'Payables', 'credit': 120, 'vendor_id': '1'}])",
    );
    let [rent, payable] = [0, 1].map(|at| &reply["JournalEntry"]["Line"][at]["JournalEntryLineDetail"]);
    let expected = json!({
        "PostingType": "Debit", "AccountRef": {"value": "6200"}, "ClassRef": {"value": "5"}, "DepartmentRef": {"value": "2"},
        "TaxCodeRef": {"value": "3"}, "TaxApplicableOn": "Purchase", "TaxAmount": 20,
    });
    assert_eq!((rent, &payable["ClassRef"]["value"]), (&expected, &json!("6")));
    scene.assert_not_sent(
        "QBO.create_compound_journal_entry(lines=[{'account': 'Rent', 'debit': 6}, \
         {'account': 'Payables', 'credit': 5, 'vendor_id': '1', 'tax_code': '3', 'tax_amount': 1}])",
        "needs tax_on",
    );
}

#[test]
fn a_write_is_never_sent_twice() {
    books().assert_no_write_is_repeated(CREATE, "POST");
}

#[test]
fn a_fault_says_whether_a_write_can_have_been_made() {
    let scene = books();
    scene.assert_refused(
        "QBO.create_customer(customer={'DisplayName': 'Gone Ltd'})",
        "already exists. (QuickBooks code 6240)",
    );
    let faults = [
        (200, "ValidationFault", "6000", "ConnectorError"),
        (400, "ValidationFault", "2500", "ConnectorError"),
        (400, "ValidationFault", "600", "WriteInterrupted"),
        (200, "SystemFault", "10000", "WriteInterrupted"),
        (500, "ValidationFault", "6000", "WriteInterrupted"),
    ];
    for (status, kind, code, expected) in faults {
        scene.always("POST", Response::json(status, fault(kind, code, "No", "Not now")));
        scene.assert_fails(CREATE, expected, &format!("code {code})"));
    }
}

#[test]
fn a_failed_lookup_is_not_an_interrupted_write() {
    let scene = books();
    scene.always("GET", Response::HangUp);
    scene.assert_refused(&entry("Rent", "4000", "amount=5"), "was not sent: a lookup before the write failed");
    scene.assert_refused(
        "QBO.update_invoice(id='1', invoice={'DocNumber': 'B'})",
        "was not sent: a lookup before the write failed",
    );
    assert!(scene.writes().is_empty());
}
