//! The commands that list, try, lock and record connectors, and what MCP connectors take from the environment.
//! The protocol's own tests are in `lsc-connectors/tests/live/mcp`.

#![cfg(feature = "live")]
#![allow(clippy::unwrap_used, clippy::expect_used, reason = "helpers of tests")]

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod http;
#[path = "../../../lsc-connectors/tests/live/mocks/mcp.rs"]
mod mocks;
mod oauth;
mod official;
mod recording;
mod secrets;
mod stdio;

use common::{Outcome, Project};
use mocks::{configure, ledger, script};
use serde_json::Value;

/// Runs a script whose `run` has this body, with the app's gate open.
fn run(project: &Project, body: &str) -> Value {
    project.write("app.py", script(body));
    let outcome = project.lsc("run app.py --allow-updates --yes --json");
    assert!(outcome.exit != 2, "{outcome:?}");
    outcome.json()
}

#[track_caller]
fn assert_says(outcome: &Outcome, exit: i32, words: &str) {
    assert!(
        outcome.exit == exit && (outcome.err.contains(words) || outcome.out.contains(words)),
        "{}",
        outcome.screen()
    );
}
