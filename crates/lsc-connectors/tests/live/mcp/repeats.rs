//! Whether a second run is held before a write that an earlier run sent to the server.

use serde_json::json;

use super::run;
use crate::common::Project;
use crate::mocks::mcp::ledger;

/// Runs the step twice. Gives the second run's hold, if any, and how many calls reached the server.
fn twice(project: &Project, step: &str) -> (Option<String>, usize) {
    let [_, second] = [step, step].map(|step| run(project, step));
    (second["request"]["hold"].as_str().map(String::from), project.read("calls.txt").lines().count())
}

#[test]
fn an_error_counts_as_sent_unless_it_proves_that_nothing_was_made() {
    let tool_error = |text: &str| ("result", json!({"isError": true, "content": [{"type": "text", "text": text}]}));
    let protocol_error = |code: i32, message: &str| ("error", json!({"code": code, "message": message}));
    for ((member, value), counts_as_sent) in [
        (tool_error("The period is closed."), true),
        (tool_error("Error executing tool post: 'total'"), true),
        (("result", json!({"content": [{"type": "text", "text": "Error creating bill: Closed"}]})), true),
        (("result", json!({"structuredContent": {"success": false}})), true),
        (protocol_error(-32000, "Period closed"), true),
        (protocol_error(-32602, "Output validation error: total is missing"), true),
        (tool_error("Input validation error: 'amount' is a required property"), false),
        (protocol_error(-32602, "No such account"), false),
        (protocol_error(-32601, "Method not found"), false),
    ] {
        let step = format!("Books.post(act='reply', member={})", json!(format!("\"{member}\": {value}")));
        let expected = if counts_as_sent { (Some("repeat".into()), 1) } else { (None, 2) };
        assert_eq!(twice(&ledger(&[], ""), &step), expected, "{value}");
    }
}

#[test]
fn only_a_tool_that_is_marked_idempotent_repeats_without_a_question() {
    let again = |modes| twice(&ledger(modes, ""), "Books.post(id=7)");
    assert_eq!(again(&["hinted", "idempotent"]), (None, 2));
    assert_eq!(again(&["hinted"]), (Some("repeat".into()), 1));
    assert_eq!(again(&[]), (Some("repeat".into()), 1));
}
