//! Scripts that a model writes: through `lsc mcp`, and with `lsc generate`.

#![cfg(feature = "live")]
#![allow(clippy::unwrap_used, clippy::expect_used, reason = "helpers of tests")]

mod apps;
mod client;
#[path = "../common/mod.rs"]
mod common;
mod generate;
mod model;
mod protocol;
mod scope;
mod scripts;
mod trial;

use common::Project;
use serde_json::{Value, json};

/// The connector `Books` of a project that has `ledger.py`.
const LEDGER: &str = "[connectors.Books]\ncommand = ['python3', 'ledger.py']\nallow_updates = true\n";

fn fixtures() -> Value {
    let page = |page, rows| json!({"when": {"page": page}, "result": {"invoices": rows}});
    let schema = json!({"type": "object", "properties": {"page": {"type": "integer", "description": "From 1."}}});
    let pages = [
        page(1, json!([{"status": "open", "total": "0.10"}, {"status": "paid", "total": "7"}])),
        page(2, json!([{"status": "open", "total": "0.20"}])),
        page(3, json!([])),
    ];
    let invoices =
        json!([{"Id": "1", "Balance": 120.5, "DueDate": "2027-01-15", "CustomerRef": {"name": "Delta Tooling"}}]);
    json!({"connectors": {
        "QBO": {"type": "quickbooks", "allow_updates": true, "objects": {"Invoice": invoices}},
        "Billing": {"allow_updates": true, "tools": {
            "list_invoices": {"read": true, "description": "One page of invoices.", "inputSchema": schema, "answers": pages},
            "get_invoice": {"read": true, "answers": [{"result": {"id": "7"}}]},
            "list-cards": {"read": true, "answers": [{"result": ["4111"]}]},
            "send_reminder": {}}},
        "Payroll (UK)": {"type": "hr", "tools": {"salaries": {"read": true, "answers": [{"result": [61000]}]}}}}})
}

fn project(config: &str) -> Project {
    let ledger = include_str!("../../../lsc-connectors/tests/live/mocks/mcp_server.py");
    Project::with(&[("lsc.toml", config), ("fixtures.json", &fixtures().to_string()), ("ledger.py", ledger)])
}

fn script(body: &str) -> String {
    format!("def run():\n{}\n", textwrap::indent(body, "    "))
}

/// The tools that the ledger server has been asked to call.
fn calls(project: &Project) -> Vec<String> {
    std::fs::read_to_string(project.path("calls.txt")).unwrap_or_default().lines().map(String::from).collect()
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    let pause = || std::thread::sleep(std::time::Duration::from_millis(20));
    assert!((0..3_000).any(|_| is_so() || (pause(), false).1), "it never came about");
}
