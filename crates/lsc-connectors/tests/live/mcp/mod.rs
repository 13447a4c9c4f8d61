//! MCP connectors.

mod http;
mod repeats;
mod stdio;

use lsc_engine::Launch;
use serde_json::Value;

use crate::common::Project;
use crate::mocks::mcp::script;

/// The report of a script whose `run` has this body, with the app's gate open.
fn run(project: &Project, body: &str) -> Value {
    run_on(None, project, body)
}

fn run_on(fixtures: Option<&str>, project: &Project, body: &str) -> Value {
    project.write("app.py", script(body));
    project.start("app.py", &Launch { allow_updates: true, ..Launch::default() }, fixtures).unwrap()
}

/// What one step gives, as JSON, or the message with which it fails.
fn call(project: &Project, step: &str) -> Result<String, String> {
    let report = run(project, &format!("got = {step}\nreturn [got]"));
    match report["status"].as_str().unwrap() {
        "done" => Ok(report["value"][0].to_string()),
        _ => Err(report["error"]["message"].as_str().unwrap().into()),
    }
}
