//! Servers that are started as a command.

use serde_json::{Value, json};

use super::{call, run, run_on};
use crate::common::Project;
use crate::mocks::mcp::ledger;

/// What a script gets when the server answers with this `result`.
fn reply(project: &Project, result: &Value) -> String {
    call(project, &format!("Books.reply(member={})", json!(format!("\"result\": {result}")))).unwrap()
}

#[test]
fn a_reply_is_unwrapped() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "data": "AA==", "mimeType": "image/png"});
    let resource = json!({"type": "resource", "resource": {"uri": "ledger://1", "text": "[1]"}});
    let weighted = json!({"type": "text", "text": "[2]", "annotations": {"priority": 0.5}});
    let project = ledger(&[], "");
    for (result, expected) in [
        (json!({"content": [text("[1]")], "structuredContent": {"z": 1, "a": 2}}), json!({"z": 1, "a": 2})),
        (json!({"content": [text("[1]")], "structuredContent": null}), json!([1])),
        (json!({"content": [text("| Code |\n|---|\n| 0100 |")]}), json!([{"Code": "0100"}])),
        (json!({"content": [text("{\"id\": 1}"), text("{\"id\": 2}")]}), json!([{"id": 1}, {"id": 2}])),
        (json!({"content": [text("Found one:"), text("[{\"id\": 1}]")]}), json!([{"id": 1}])),
        (json!({"content": [text("Closed."), text("Try later.")]}), json!("Closed.\nTry later.")),
        (json!({"content": [text("Found 1 bills:"), text("{\"id\": 1}")]}), json!([{"id": 1}])),
        (json!({"structuredContent": {"result": "[{\"id\": 1}]"}}), json!([{"id": 1}])),
        (json!({"structuredContent": {"result": [text("Found 0 bills")]}}), json!([])),
        (json!({"structuredContent": {"result": "Due:\n| a |\n|---|\n| 1 |"}}), json!([{"a": "1"}])),
        (json!({"structuredContent": {"result": [{"id": 1}]}}), json!({"result": [{"id": 1}]})),
        (json!({"structuredContent": {"result": "[]", "next": 2}}), json!({"result": "[]", "next": 2})),
        (json!({"structuredContent": {"result": "0100"}}), json!({"result": "0100"})),
        (json!({"structuredContent": {"content": "Error: a log"}}), json!({"content": "Error: a log"})),
        (json!({"structuredContent": {"content": "Terms\n|a|\n|-|"}}), json!({"content": "Terms\n|a|\n|-|"})),
        (json!({"content": [resource]}), json!([1])),
        (json!({"content": [weighted]}), json!([2])),
        (json!({"content": [image]}), json!([image])),
        (json!({"content": []}), Value::Null),
    ] {
        assert_eq!(reply(&project, &result), expected.to_string(), "{result}");
    }
}

#[test]
fn a_tool_that_is_declared_a_list_always_gives_one() {
    let project = ledger(&[], "lists = ['rep*']");
    for (content, expected) in [(json!([]), "[]"), (json!([{"type": "text", "text": "{\"a\": 1}"}]), "[{\"a\":1}]")] {
        assert_eq!(reply(&project, &json!({"content": content})), expected);
    }
}

#[test]
fn a_fixture_of_text_is_read_as_a_server_would_be() {
    let tools = json!({
        "bills": {"read": true, "answers": [{"text": "Found 1 bills:\nID: 7\nTotal: 5"}]},
        "post": {"answers": [{"text": "Error creating bill: Closed"}]},
    });
    let fixtures = json!({"connectors": {"Books": {"allow_updates": true, "tools": tools}}}).to_string();
    let project = Project::with(&[("f.json", fixtures)]);
    let report = run_on(Some("f.json"), &project, "bills = Books.bills()\nBooks.post(id=bills[0].ID)");
    assert_eq!(report["error"]["message"], "Books.post failed: Error creating bill: Closed", "{report}");
}

#[test]
fn a_reply_may_be_as_large_as_a_run_can_hold() {
    let report = run(&ledger(&[], ""), "reply = Books.rows(count=20000)\nreturn len(reply.rows)");
    assert_eq!(report["value"], 20000, "{report}");
}

#[test]
fn a_failed_write_is_a_refusal_only_when_the_server_says_so() {
    let member = |member: &str| format!("act='reply', member={}", json!(member));
    for (arguments, kind, words) in [
        (
            member(r#""result": {"isError": true, "content": [{"type": "text", "text": "Closed."}]}"#),
            "ConnectorError",
            "Closed.",
        ),
        (
            member(r#""result": {"content": [{"type": "text", "text": "Error creating bill: No"}]}"#),
            "ConnectorError",
            "No",
        ),
        (member(r#""result": {"structuredContent": {"result": "Error: Closed"}}"#), "ConnectorError", "Closed"),
        (member(r#""result": {"structuredContent": {"result": "Error: timed out"}}"#), "WriteInterrupted", "timed out"),
        (member(r#""error": {"code": -32602, "message": "No such account"}"#), "ConnectorError", "No such account"),
        (member(r#""error": {"code": -32603, "message": "Deadlock"}"#), "WriteInterrupted", "Deadlock"),
        (member(r#""error": {"code": -32001, "message": "Request timed out"}"#), "WriteInterrupted", "timed out"),
        (
            member(r#""error": {"code": -32000, "message": "MCP error -32000: Connection closed"}"#),
            "WriteInterrupted",
            "Connection closed",
        ),
        (member(r#""error": {"code": -32000, "message": "Period closed"}"#), "ConnectorError", "Period closed"),
        (member(r#""result": {"content": 7}"#), "WriteInterrupted", "not one that MCP allows"),
        (
            member(r#""result": {"resultType": "input_required", "requestState": "a"}"#),
            "WriteInterrupted",
            "more input",
        ),
        (member(r#""result": {"structuredContent": {"rate": NaN}}"#), "WriteInterrupted", "cannot be read"),
        (
            member(r#""result": {"content": [{"type": "text", "text": "\ud83d"}]}"#),
            "WriteInterrupted",
            "cannot be read",
        ),
        ("act='flood'".into(), "WriteInterrupted", "larger than 128 MB"),
        ("act='crash'".into(), "WriteInterrupted", "the ledger is locked"),
    ] {
        let project = ledger(&[], "");
        let error = &run(&project, &format!("Books.post({arguments})"))["error"];
        assert!(error["kind"] == kind && error["message"].to_string().contains(words), "{arguments}: {error}");
        assert_eq!(project.read("calls.txt"), "post\n");
    }
}

#[test]
fn a_write_that_times_out_is_interrupted() {
    let project = ledger(&[], "timeout = 1");
    assert_eq!(run(&project, "Books.post(act='hang')")["error"]["kind"], "WriteInterrupted");
    assert_eq!(project.read("calls.txt"), "post\n");
}

#[test]
fn a_server_that_failed_a_read_is_started_again() {
    for (tool, settings) in [("crash", ""), ("hang", "timeout = 3")] {
        let body = format!(
            "try:\n    Books.{tool}()\nexcept ConnectorError:\n    log('lost')\nsent = Books.post()\nreturn sent"
        );
        let report = run(&ledger(&[], settings), &body);
        assert_eq!((&report["log"][0]["message"], &report["value"]), (&json!("lost"), &json!({"call": 2})), "{report}");
    }
}

#[test]
fn only_the_connectors_that_a_script_uses_are_started() {
    let project = ledger(&[], "[connectors.Other]\ncommand = ['python3', '-c', 'open(\"started\", \"w\")']");
    assert_eq!(run(&project, "Books.get_total()")["status"], "done");
    assert!(!project.path("started").exists());
}
