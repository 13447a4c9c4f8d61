//! How the text of an MCP reply is read: as data, as text, or as a failure.

use lsc_connectors::replies::{ReplyContext, read};
use lsc_vm::{CallError, JsonText, ToolCall, ToolReply};

/// The data as JSON, or else how the reply was taken. A tool whose name starts with `create` is a write.
fn outcome(tool: &str, blocks: &[&str]) -> String {
    let (arguments, write) = (JsonText::parse("{}").unwrap(), tool.starts_with("create"));
    let call = ToolCall { connector: "Books".into(), tool: tool.into(), arguments, write, key: None };
    match read(blocks, ReplyContext { call: &call, is_declared_list: tool == "declared" }) {
        Ok(ToolReply::Data(json)) => json.to_data().map_or("unreadable".into(), |data| data.to_json().as_str().into()),
        Ok(_) => "text".into(),
        Err(CallError::Refused(_) | CallError::Failed(_)) => "refused".into(),
        Err(_) => "unknown".into(),
    }
}

#[track_caller]
fn check(cases: &[(&str, &[&str], &str)]) {
    for (tool, blocks, expected) in cases {
        assert_eq!(outcome(tool, blocks), *expected, "{tool}: {blocks:?}");
    }
}

const BILL: &str = r#"{"Id":"7","Line":[{"Amount":1},{"Amount":2}]}"#;

#[test]
fn a_block_for_each_row_gives_a_list_of_any_length() {
    let (one, two) = (format!("[{BILL}]"), format!("[{BILL},{BILL}]"));
    check(&[
        ("bills", &["Found 0 bills:"], "[]"),
        ("bills", &["Found 1 bills:", BILL], &one),
        ("bills", &["Found 2 bills (page 3):", BILL, BILL, "Ask for page 4."], &two),
        ("bills", &["Found 1,250 bills, showing 1", BILL], &one),
        ("bills", &[&format!("1 bill found:\n```json\n{BILL}\n```")], &one),
        ("bills", &[&format!("{BILL}\n{BILL}\n")], &two),
        ("bills", &["The query returned 0 rows."], "[]"),
        ("bills", &["No bills were found."], "[]"),
        ("searchBills", &[BILL], &one),
        ("list_bills", &["null"], "[]"),
        ("declared", &[r#"{"total":5}"#], r#"[{"total":5}]"#),
        ("declared", &[&one], &one),
    ]);
}

#[test]
fn one_record_or_an_envelope_is_not_a_row() {
    for (tool, lead_in, json) in [
        ("get_bill", "", BILL),
        ("create_bills_list", "Found 1 bill, and made it:", BILL),
        ("list_bills", "", r#"{"total":0}"#),
        ("list_bills", "", r#"{"id":"job-1","rows":[{"a":1}]}"#),
        ("find", "Found 1 bills:", r#"{"Bills":[{"a":1}],"more":false}"#),
        ("find", "Found 1 bills:", r#"{"QueryResponse":{"Bill":[{"a":1}]}}"#),
        ("soql", "SOQL query results:\n\n", r#"{"records":[],"done":true}"#),
        ("soql", "Results: ", r#"[{"a":1.5}]"#),
    ] {
        check(&[(tool, &[&format!("{lead_in}{json}")], json), (tool, &[lead_in, json], json)]);
    }
}

#[test]
fn named_lines_are_rows() {
    let (first, second) = ("Bill ID: 7\nDue: 2027-01-31 09:00", "Bill ID: 8\nDue:");
    let rows = r#"[{"Bill ID":"7","Due":"2027-01-31 09:00"},{"Bill ID":"8","Due":null}]"#;
    check(&[
        ("bills", &["Found 2 bills:", first, second], rows),
        ("bills", &["Found 2 bills:", first, second, "There are no more."], rows),
        ("bills", &[first, second], rows),
        ("bills", &[&format!("Found 2 bills:\n{first}\n{second}")], rows),
        ("bills", &[&format!("Open bills\r\n\r\n{first}\r\n---\r\n{second}")], rows),
        (
            "bills",
            &["Found 2 bills\n1. **Bill ID:** 7\n   - Due: 2027-01-31 09:00\n\n2. **Bill ID**: 8\n   - Due:"],
            rows,
        ),
        ("list_bills", &[second], r#"[{"Bill ID":"8","Due":null}]"#),
        (
            "bills",
            &["Found 1 bills:", "Memo: Rent\nTotal: 0\nNo email\n\nTotal: 900"],
            r#"[{"Memo":"Rent","Total":["0","900"],"Other":["No email"]}]"#,
        ),
    ]);
}

#[test]
fn what_is_not_understood_whole_stays_text() {
    for blocks in [
        &["Found 2 bills:"][..],
        &["Found 2 bills:", BILL, r#"{"Id":"8","Li"#],
        &["Found 3 bills:\nB-1: 100\nB-2: 200\nB-3: 300"],
        &["Found 2 bills:", "ID: 1, Total: 5", "ID: 2, Total: 6"],
        &["No credentials found."],
        &["Name: Delta\nCity: Cork"],
        &["From: a\nTo: b\nPlease pay.\n\nFrom: b\nTo: a\nPaid."],
        &["Found 1 bill:\n| Memo |\n|---|\n| a: b |"],
        &["Error rate: 2%"],
        &["Cannot pay before March."],
        &["See note: [1]"],
        &["[{'sent': datetime.date(2027, 1, 4)}]"],
    ] {
        check(&[("bills", blocks, "text")]);
    }
}

#[test]
fn what_python_prints_is_read() {
    let printed = r#"[{'a': "O'Neil (True)\n\xa0é\\", 'b': None, 'c': (True,), 'd': 12345678901234567.89, 'e': Decimal('-0.5'), 'f': 1e-05}]"#;
    let json = "[{\"a\":\"O'Neil (True)\\n\u{a0}é\\\\\",\"b\":null,\"c\":[true],\"d\":12345678901234567.89,\"e\":-0.5,\"f\":0.00001}]";
    check(&[("read_query", &[printed], json)]);
}

#[test]
fn a_number_that_is_too_large_does_not_turn_data_into_text() {
    for text in [r#"[{"a": 1e400}]"#, "Here:\n\n```json\n[1e400]\n```\nDone."] {
        check(&[("bills", &[text], "unreadable")]);
    }
}

#[test]
fn a_failure_in_plain_words_is_a_failure() {
    for said in [
        "Error creating manual journal: Account code is required",
        "Error while updating tracking category: Forbidden",
        "Error: Missing arguments",
        "Database error: no such table: bills",
        "ValueError: the period is closed",
        "❌ **Error:** the period is closed",
        "Failed to post the bill",
        r#"Error searching bills: {"Fault": {"Error": [{"code": "4000"}]}}"#,
    ] {
        check(&[("create", &[said], "refused"), ("list_bills", &[said], "refused")]);
    }
    check(&[
        ("create", &["Could not find the account 6100."], "refused"),
        ("create", &["Journal creation failed."], "refused"),
        ("create", &[r#"{"error": {"message": "Closed"}, "code": 400}"#], "refused"),
        ("create", &[r#"{"success": false, "id": null}"#], "refused"),
        ("create", &["Error creating bill: timeout of 30000ms exceeded"], "unknown"),
        ("create", &["Error creating bill: Request failed with status code 504"], "unknown"),
        ("create", &["Error creating bill: An error occurred while communicating with Xero."], "unknown"),
        ("create", &["Created bill 1", "Error creating bill 2: Closed"], "unknown"),
    ]);
}

#[test]
fn a_write_that_only_mentions_a_failure_was_made() {
    for said in
        ["Manual journal created: Error correction (ID: 7)", "Failed: 0\nCreated: 5", "Payment marked as failed."]
    {
        check(&[("create", &[said], "text")]);
    }
    for json in [r#"{"id":7,"status":"failed","error":"declined"}"#, r#"{"errors":[],"message":"Done"}"#] {
        check(&[("create", &["Payment created:", json], json)]);
    }
}

#[test]
fn a_row_is_told_from_an_envelope_by_its_id() {
    for row in [
        r#"{"BillID":"1","LineItems":[{"Total":4},{"Total":5}]}"#,
        r#"{"bill_id":"1","items":[{"Total":4}]}"#,
        r#"{"InvoiceID":"1","Lines":[{"Total":4}]}"#,
        r#"{"invoice_id":"1","Total":9}"#,
    ] {
        check(&[("list_open_bills", &[row], &format!("[{row}]"))]);
    }
    for (lead_in, envelope) in [
        ("Found 1 invoice:", r#"{"invoices":[{"id":1}]}"#),
        ("Found 1 entry:", r#"{"entries":[{"id":1}],"more":false}"#),
        ("", r#"{"vendor_id":"1","bills":[{"id":1}]}"#),
        ("", r#"{"vendor_id":"1","payables":[]}"#),
        ("", r#"{"request_id":"r1","total":0}"#),
    ] {
        check(&[("list_open_bills", &[lead_in, envelope], envelope)]);
    }
}

#[test]
fn a_read_that_lacks_rows_fails_unless_it_is_one_page() {
    let (two, error, row) = (format!("[{BILL},{BILL}]"), "Error: page 2 failed", "ID: 7\nError: none");
    check(&[
        ("bills", &["Found 2 bills:", BILL, error], "unknown"),
        ("bills", &[&format!("```json\n{BILL}\n```\n{error}")], "unknown"),
        ("bills", &[BILL, r#"{"error":"page 2 failed"}"#], "unknown"),
        ("bills", &["| ID |\n|---|\n| 7 |", error], "unknown"),
        ("bills", &["Found 1 bills:", row, error], "unknown"),
        ("bills", &["Found 1 bills:", row], r#"[{"ID":"7","Error":"none"}]"#),
        ("bills", &["Found 3 bills:", BILL, BILL], "refused"),
        ("bills", &["Found 3 bills:", &two], "refused"),
        ("bills", &["Found 3 bills:", row, row], "refused"),
        ("bills", &["Found 3 bills (page 1):", BILL, BILL], &two),
        ("bills", &["Found 3 bills:", BILL, BILL, "Next cursor: 8"], &two),
    ]);
    let arguments = JsonText::parse(r#"{"per_page":1}"#).unwrap();
    let call = ToolCall { connector: "Books".into(), tool: "list_bills".into(), arguments, write: false, key: None };
    assert!(read(&["Found 3 bills:", BILL], ReplyContext { call: &call, is_declared_list: false }).is_ok());
}

#[test]
fn a_write_is_refused_only_if_nothing_can_have_been_made() {
    check(&[
        ("create", &[r#"{"error":{"message":"Closed"},"request_id":"r1"}"#], "refused"),
        ("create", &[r#"{"errors":[{"message":"Closed"}],"data":null}"#], "refused"),
        ("create", &[r#"{"errors":[{"message":"Closed"}],"data":{"billCreate":null}}"#], "refused"),
        ("create", &[r#"[{"success":false,"errors":["Closed"]}]"#], "refused"),
        ("create", &[r#"{"result":{"ok":false}}"#], "refused"),
        ("create", &["Invalid account specified"], "refused"),
        ("create", &["Error: the bill was not created"], "refused"),
        ("create", &[r#"[{"success":true},{"success":false}]"#], "unknown"),
        ("create", &[r#"{"errors":["Row 3"],"created":2}"#], "unknown"),
        ("create", &[r#"{"bill_id":"7","error":"No such bill"}"#], "unknown"),
        ("create", &["Invalid lines skipped: 0. Invoice 7 created"], "unknown"),
        ("create", &["Invalid entries purged"], "unknown"),
        ("create", &["Failed to email it, but invoice 7 was created"], "unknown"),
        ("create", &["Invalid-address flag cleared on customer 5"], "text"),
    ]);
}
