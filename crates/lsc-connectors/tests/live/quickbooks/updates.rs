//! An update changes only what it names.

use serde_json::json;

use super::books;

const GET: &str = "got = QBO.get_invoice(id='1')";
const UPDATE: &str = "QBO.update_invoice(id='1', invoice={'Line': [{'Amount': 6}]})";

#[test]
fn an_update_keeps_the_fields_that_it_does_not_name() {
    let scene = books();
    let invoice = scene.value("QBO.update_invoice(id='1', invoice={'PrivateNote': 'Paid', 'sparse': False})");
    assert_eq!(scene.writes()[0].json(), json!({"PrivateNote": "Paid", "Id": "1", "SyncToken": "3", "sparse": true}));
    assert_eq!(invoice["Invoice"]["DocNumber"], "A-1");

    let bill = scene.value("QBO.update_bill(id='1', bill={'DueDate': '2027-03-01'})");
    let kept = json!({"Id": "1", "SyncToken": "3", "VendorRef": {"value": "1"}, "DueDate": "2027-03-01", "Line": [{"Amount": 40.1}]});
    assert_eq!(bill["Bill"], kept);

    let deposit = scene.value("QBO.update_deposit(id='1', deposit={'PrivateNote': 'Matched'})");
    assert_eq!(deposit["Deposit"]["Line"], json!([{"Amount": 20}]));
}

#[test]
fn a_change_since_the_run_read_the_record_refuses_the_update() {
    let select = "rows = query(QBO.Invoice, select=['Id', 'Line'])";
    let statement = "got = QBO.qbo_query(query='SELECT * FROM Invoice')";
    let cases = [
        (GET, "", false),
        (select, "", false),
        (statement, "", false),
        ("got = QBO.qbo_query(query='select Id, Line from Invoice')", "", false),
        ("got = QBO.qbo_query(query='SELECT Line FROM Invoice MAXRESULTS 5')", "", false),
        ("rows = QBO.list_invoices()", "", false),
        (UPDATE, "", false),
        (GET, select, false),
        (select, GET, false),
        (GET, GET, false),
        ("", select, true),
        ("got = QBO.get_bill(id='1')", "", true),
    ];
    for (before, after, is_made) in cases {
        let scene = books();
        let lines = json!([{"Amount": 8000}]);
        let report = scene.across_pause(
            before,
            |books| books.edit("Invoice", 0, "Line", lines.clone()),
            &format!("{after}\n{UPDATE}"),
        );
        let is_stale =
            report["error"]["message"].as_str().is_some_and(|said| said.contains("Invoice 1 has changed since"));
        let is_kept = scene.service().rows["Invoice"][0]["Line"] == lines;
        assert_eq!((is_stale, is_kept), (!is_made, !is_made), "{before}; {after}: {report}");
    }
    books().assert_not_sent("QBO.update_bill(id='1', bill={'SyncToken': '1', 'DocNumber': 'B'})", "Bill 1 has changed");
}

#[test]
fn the_version_that_a_statement_did_not_select_is_not_in_its_rows() {
    let got = books().value("QBO.qbo_query(query='SELECT Id, Balance FROM Invoice MAXRESULTS 1')");
    assert_eq!(got["QueryResponse"]["Invoice"], json!([{"Id": "1", "Balance": 0}]));
}

#[test]
fn an_update_from_a_copy_that_was_read_again_is_made() {
    for changes in [
        "{'Line': got.Invoice.Line + [{'Amount': 6}]}",
        "{'Line': [{'Amount': 6}], 'SyncToken': got.Invoice.SyncToken}",
        "{'PrivateNote': 'Seen'}",
    ] {
        let after = format!("{GET}\nQBO.update_invoice(id='1', invoice={changes})");
        let report =
            books().across_pause(GET, |books| books.edit("Invoice", 0, "Line", json!([{"Amount": 8}])), &after);
        assert_eq!(report["status"], "done", "{report}");
    }
}

#[test]
fn a_dry_run_knows_that_an_update_uses_up_its_sync_token() {
    let update = "QBO.update_invoice(id='1', invoice={'SyncToken': got.Invoice.SyncToken, 'DocNumber': 'B'})";
    for (between, is_refused) in [("", true), (GET, false)] {
        let (scene, body) = (books(), format!("{GET}\n{update}\n{between}\n{update}\nreturn 1"));
        let (dry, real) = (scene.dry_run_on(None, &body), scene.run(&body));
        assert_eq!([dry["writes"][1]["refused"].is_string(), real["status"] != "done"], [is_refused; 2], "{dry}");
    }
}

#[test]
fn a_change_just_before_the_update_is_refused_by_quickbooks() {
    let scene = books();
    scene.meddle(|books, request| {
        (request.method == "POST").then(|| books.edit("Invoice", 0, "DocNumber", "B".into()));
        None
    });
    scene.assert_refused(UPDATE, "code 5010");
}

#[test]
fn the_runs_own_writes_do_not_make_a_record_stale() {
    let pay =
        "QBO.create_payment(payment={'Line': [{'Amount': 5, 'LinkedTxn': [{'TxnId': '1', 'TxnType': 'Invoice'}]}]})";
    let scene = books();
    scene.result(&format!("{GET}\n{UPDATE}\n{pay}\n{UPDATE}\nreturn 1"));
    let report =
        scene.across_pause(GET, |books| books.edit("Invoice", 0, "DocNumber", "B".into()), &format!("{pay}\n{UPDATE}"));
    assert!(report["error"]["message"].as_str().unwrap().contains("has changed since"), "{report}");
}

#[test]
fn tax_follows_new_lines_unless_the_update_gives_it() {
    let line = |amount| json!([{"Amount": amount, "AccountBasedExpenseLineDetail": {"TaxCodeRef": {"value": "3"}}}]);
    let (by_lines, by_code) = (json!({"TotalTax": 19}), json!({"TotalTax": 19, "TxnTaxCodeRef": {"value": "2"}}));
    let cases = [
        (&by_lines, format!("{{'Line': {}}}", line(1000)), 200),
        (&by_lines, format!("merge(got.Bill, {{'Line': {}}})", line(1000)), 200),
        (&by_code, "{'Line': [{'Amount': 50}]}".into(), 10),
        (&by_lines, format!("{{'Line': {}, 'TxnTaxDetail': {{'TotalTax': 199}}}}", line(1000)), 199),
        (&by_lines, "merge(got.Bill, {'PrivateNote': 'Checked'})".into(), 19),
    ];
    for (old, changes, tax) in cases {
        let scene = books();
        scene.service().edit("Bill", 0, "Line", line(100));
        scene.service().edit("Bill", 0, "TxnTaxDetail", old.clone());
        let body = format!(
            "got = QBO.get_bill(id='1')\nnew = QBO.update_bill(id='1', bill={changes})\nreturn new.Bill.TxnTaxDetail.TotalTax"
        );
        assert_eq!(scene.result(&body), tax, "{changes}");
    }
}

#[test]
fn a_masked_number_is_never_written_back() {
    let scene = books();
    scene.value("QBO.update_vendor(id='1', vendor={'PrintOnCheckName': 'Cedar'})");
    scene.result("got = QBO.get_vendor(id='1')\nQBO.update_vendor(id='1', vendor=got.Vendor)\nreturn 1");
    assert!(scene.writes().iter().all(|write| !write.body.contains("XXXXX")));
    let renamed = "{'BankAccountName': 'Cedar', 'BankAccountNumber': 'XXXXX4321'}";
    scene.assert_not_sent(
        &format!("QBO.update_vendor(id='1', vendor={{'VendorPaymentBankDetail': {renamed}}})"),
        "masked",
    );
    scene.assert_not_sent("QBO.create_vendor(vendor={'DisplayName': 'Copy', 'TaxIdentifier': 'XXXXX6789'})", "masked");
    scene.value("QBO.update_vendor(id='1', vendor={'TaxIdentifier': '111222333'})");
    assert_eq!(scene.service().rows["Vendor"][0]["TaxIdentifier"], "111222333");
}
