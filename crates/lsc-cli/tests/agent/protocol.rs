//! The server as a client meets it: both eras, cancelling, calls side by side, and its end.

use serde_json::json;

use crate::client::Client;
use crate::common::Project;
use crate::{LEDGER, assert_has, calls, project, script, wait_until};

const ENDLESS: &str = "n = 0\nfor a in range(100000):\n    for b in range(100000):\n        n += 1";

fn states(project: &Project) -> Vec<String> {
    project
        .lsc("runs --json")
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|run| run["state"].as_str().unwrap().into())
        .collect()
}

#[test]
fn every_revision_is_served() {
    let project = project("");
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let mut client = Client::start(&project, &["mcp"], version);
        let tools: Vec<_> = client.tools().into_keys().collect();
        assert_eq!(tools, ["check_script", "language_reference", "run_script", "run_status", "search_tools"]);
        assert_eq!(client.run("return 0.1 + 0.2").data["value"].to_string(), "0.3");
        assert_eq!(client.close(), Some(0));
        assert_eq!(project.read("log.txt"), "");
    }
}

#[test]
fn a_bad_call_is_answered_and_the_server_goes_on() {
    let project = project("");
    let mut client = Client::live(&project);
    assert_eq!(client.ask("tools/call", json!({"name": "answer"}))["error"]["code"], -32602);
    client.write("this is not JSON");
    let calls = [
        (json!({}), "run_script needs script, as text."),
        (json!({"script": "", "dry_run": false}), "no argument \"dry_run\". It takes: script, inputs."),
        (json!({"script": "", "inputs": [1]}), "inputs must be an object"),
        (json!({"script": ""}), "missing-run"),
        (json!({"script": "def run(a): return a"}), "run needs an input that was not given: a"),
        (json!({"script": script(&format!("return {}1", "-".repeat(150_000)))}), "cannot run"),
        (json!({"script": "#".repeat(3_000_000)}), "size-limit"),
    ];
    for (arguments, words) in calls {
        let reply = client.call("run_script", arguments);
        assert!(reply.is_error && reply.text.len() < 5_000, "{reply:?}");
        assert_has(&reply.text, words);
    }
}

#[test]
fn a_slow_call_holds_up_no_other_and_stops_at_its_next_step_when_cancelled() {
    let project = project(LEDGER);
    let mut client = Client::live(&project);
    let slow = client.begin("run_script", json!({"script": script("Books.echo(act='linger')\nBooks.get_total()")}));
    wait_until(|| calls(&project) == ["echo"]);
    client.notify("notifications/cancelled", json!({"requestId": slow}));
    assert_eq!(client.run("return 7").data["value"], 7);
    project.write("go", "");
    wait_until(|| states(&project) == ["done", "cancelled"]);
    assert_eq!(calls(&project), ["echo"]);
}

#[test]
fn a_run_that_computes_stops_when_it_is_cancelled_or_its_client_leaves() {
    let project = project(&format!("{LEDGER}[mcp]\nlimits = {{ operations = 100000000000, compute_seconds = 900 }}"));
    let mut client = Client::live(&project);
    let arguments = json!({"script": script(&format!("Books.get_total()\n{ENDLESS}"))});
    let first = client.begin("run_script", arguments.clone());
    wait_until(|| calls(&project).len() == 1);
    client.notify("notifications/cancelled", json!({"requestId": first}));
    wait_until(|| states(&project) == ["cancelled"]);

    client.begin("run_script", arguments);
    wait_until(|| calls(&project).len() == 2);
    assert_eq!(client.close(), Some(0));
    assert_ne!(states(&project)[0], "running");
}

#[test]
fn more_calls_than_run_at_once_are_all_answered() {
    let project = project("");
    let mut client = Client::offline(&project);
    let source = "def run(n: int):\n    got = Billing.get_invoice(id='7')\n    return n * int(got.id)";
    let ids: Vec<_> =
        (0..30).map(|n| client.begin("run_script", json!({"script": source, "inputs": {"n": n}}))).collect();
    for (n, id) in ids.into_iter().enumerate() {
        assert_eq!(client.reply(id).data["value"], n * 7);
    }
}

#[test]
fn it_does_not_start_outside_a_project() {
    let project = project("");
    std::fs::remove_file(project.path("lsc.toml")).unwrap();
    let outcome = project.lsc("mcp");
    assert_eq!((outcome.exit, &*outcome.out), (2, ""));
    assert_has(&outcome.err, "Pass --config");
}

#[test]
fn the_reference_has_every_built_in_and_its_examples_work() {
    let project = project("");
    let mut client = Client::offline(&project);
    let reference = client.call("language_reference", json!({})).text;
    assert_eq!(
        client.ask("resources/read", json!({"uri": "lsc://reference"}))["result"]["contents"][0]["text"],
        reference
    );
    lsc_stdlib::Builtin::all().for_each(|builtin| assert_has(&reference, &format!("`{}`", builtin.signature)));
    assert!(reference.len() < 18_000, "a model pays for all {} bytes", reference.len());

    let examples: Vec<_> = reference.split("```").filter_map(|block| block.strip_prefix("python\n")).collect();
    for example in &examples {
        project.write("example.py", example);
        let checked = project.lsc("check example.py --fixtures fixtures.json --allow-updates --deny-warnings");
        assert_eq!(checked.exit, 0, "{}", checked.screen());
    }
    let mut value = |at: usize, inputs| {
        client.call("run_script", json!({"script": examples[at], "inputs": inputs})).data["value"].take()
    };
    assert_eq!(value(0, json!({"as_of": "2027-02-01"})), json!([{"Customer": "Delta Tooling", "Owed": 120.5}]));
    assert_eq!(value(1, json!({})), json!({"open": 0.3, "paid": 7}));
    assert_eq!(value(3, json!({}))["Payables"][0]["Owed"], json!(1840.5));
}

#[test]
#[ignore = "needs .ci/services"]
fn the_official_client_works_in_both_eras() {
    let python = std::env::var("LSC_TEST_MCP_FOLDER").expect("run this test under .ci/services") + "/python/bin/python";
    for (mode, version) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        let project = crate::apps::with_apps("");
        project.write("official.py", include_str!("official.py"));
        let mut command = std::process::Command::new(&python);
        let output =
            command.args(["official.py", env!("CARGO_BIN_EXE_lsc"), mode]).current_dir(project.path("")).output();
        let outcome = crate::common::Outcome::from(output.unwrap());
        assert_eq!((outcome.exit, outcome.out.trim()), (0, version), "{}", outcome.err);
        assert_eq!(states(&project)[0], "cancelled");
    }
}

#[test]
fn a_long_call_reports_progress_until_it_ends() {
    let config = "[connectors.Books]\ncommand = ['python3', 'server.py']\n[apps.slow]\nscript = 'slow.py'";
    let script = crate::script("Books.get_total(act='linger')");
    for version in ["2025-11-25", "2026-07-28"] {
        let files = [
            ("lsc.toml", config),
            ("slow.py", &script),
            ("server.py", include_str!("../../../lsc-connectors/tests/live/mocks/mcp_server.py")),
        ];
        let project = crate::common::Project::with(&files);
        let mut client = Client::start(&project, &["mcp"], version);
        let id = client.send("tools/call", json!({"name": "slow", "_meta": {"progressToken": "p"}}));
        let progress = [(); 2].map(|()| {
            let notice = client.next_message();
            assert!(
                notice["method"] == "notifications/progress" && notice["params"]["progressToken"] == "p",
                "{notice}"
            );
            notice["params"]["progress"].as_f64().unwrap()
        });
        assert!(progress[0] < progress[1]);
        project.write("go", "");
        assert_eq!(client.reply(id).data["status"], "done");
    }
}
