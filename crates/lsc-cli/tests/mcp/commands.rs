//! `lsc tools`, `call`, `lock` and `doctor`.

use serde_json::json;

use crate::common::Project;
use crate::{assert_says, configure, ledger, run, script};

#[test]
fn tools_are_listed_as_a_script_calls_them() {
    let project = ledger(&[], "");
    insta::assert_snapshot!(project.lsc("tools").out);
    let total = &project.lsc("tools Books --json").json()[4];
    assert_eq!(
        [&total["tool"], &total["call"], &total["read"]],
        [&json!("get-total"), &json!("Books.get_total"), &json!(true)]
    );
}

#[test]
fn a_call_is_typed_and_checked_by_its_schema() {
    let project = ledger(&[], "");
    let reply = project.lsc("call Books.account code=1200 count=2 --json").json();
    assert_eq!(reply, json!({"call": 1, "code": "1200", "count": 2}));
    for (line, exit, words) in [
        ("call Books.account code=1 count=two", 1, "the argument count must be a whole number"),
        ("call Books.account", 1, "the argument code is required"),
        ("call Books.acount", 2, "Did you mean account?"),
        ("call Boks.account", 2, "It has Books."),
        ("call Books", 2, "CONNECTOR.TOOL"),
        ("login Books", 2, "takes no login"),
    ] {
        assert_says(&project.lsc(line), exit, words);
    }
    assert_eq!(project.read("calls.txt"), "account\n");
}

#[test]
fn the_lock_lets_a_script_be_checked_and_rehearsed_with_no_server() {
    let project = ledger(&[], "");
    assert_says(&project.lsc("lock"), 0, "Wrote lsc.lock, with 11 tools of 1 connector.");
    std::fs::remove_file(project.path("server.py")).unwrap();
    for (call, exit) in [("Books.account(code='1')", 0), ("Books.account(cod='1')", 1), ("Books.post()", 1)] {
        project.write("app.py", script(call));
        assert_eq!(project.lsc("check app.py --deny-warnings").exit, exit, "{call}");
    }
    project.write("app.py", script("found = Books.account(code='1')\nreturn found"));
    project
        .write("fixtures.json", r#"{"connectors": {"Books": {"tools": {"account": {"answers": [{"result": 7}]}}}}}"#);
    assert_eq!(project.lsc("run app.py --fixtures fixtures.json --json").json()["value"], 7);

    project.write("app.py", script("found = Books.get_total()\nreturn found"));
    for name in ["get-total", "get_total"] {
        let tools = json!({name: {"answers": [{"result": 8}]}});
        project.write("fixtures.json", json!({"connectors": {"Books": {"tools": tools}}}).to_string());
        assert_eq!(project.lsc("run app.py --fixtures fixtures.json --json").json()["value"], 8);
    }

    let locked = project.read("lsc.lock");
    assert_eq!((project.lsc("lock").exit, project.read("lsc.lock")), (2, locked));
}

#[test]
fn drift_is_shown_with_the_gravest_first() {
    let project = ledger(&[], "");
    assert_says(&project.lsc("lock --check"), 1, "Books is new");
    project.lsc("lock");
    assert_says(&project.lsc("lock --check"), 0, "lsc.lock is up to date.");
    let locked = project.read("lsc.lock");

    configure(&project, &["changed"], "");
    let outcome = project.lsc("lock --check");
    insta::assert_snapshot!(outcome.out, @r"
    Books.account was a read, and is now a write
    Books.post is gone
    Books.account has other arguments; new: limit; gone: count
    Books.void is new
    lsc.lock is out of date. Run `lsc lock`, and then `lsc check`.
    ");
    assert_eq!((outcome.exit, project.read("lsc.lock")), (1, locked));
    let gravest = json!({"change": "became_write", "connector": "Books", "tool": "account"});
    assert_eq!(project.lsc("lock --check --json").json()["drift"][0], gravest);
    assert_says(&project.lsc("doctor"), 0, "Books.account was a read, and is now a write, and 3 other changes");
    // A run goes by the server, and not by the lock.
    assert_eq!(run(&project, "Books.void()")["status"], "done");
    project.write("app.py", script("Books.account(code='1')"));
    assert_eq!(project.lsc("run app.py --json").json()["status"], "invalid");
}

#[test]
fn a_damaged_lock_is_named_and_can_be_written_again() {
    for (text, words) in [("<<<<<<< ours\n", "lsc.lock:1:1"), (r#"{"version": 2, "servers": []}"#, "it has format 2")] {
        let project = ledger(&[], "");
        project.write("app.py", script("return 1"));
        project.write("lsc.lock", text);
        assert_says(&project.lsc("check app.py"), 2, words);
        assert_eq!([project.lsc("doctor").exit, project.lsc("lock").exit, project.lsc("check app.py").exit], [1, 0, 0]);
    }
}

#[test]
fn the_doctor_reports_on_everything_although_one_part_fails() {
    let project = ledger(&[], "writes = ['psot']\n[connectors.Bank]\nurl = '${BANK_URL}'");
    let outcome = project.lsc("doctor --json");
    let findings = outcome.json();
    let findings =
        findings.as_array().unwrap().iter().map(|finding| format!("{} {}", finding["status"], finding["subject"]));
    let findings: Vec<_> = findings.map(|line| line.replace('"', "")).filter(|line| !line.contains("model")).collect();
    let expected = [
        "ok config",
        "error connector Bank",
        "ok connector Books",
        "warning connector Books",
        "warning lock",
        "ok run store",
        "ok audit",
    ];
    assert_eq!((outcome.exit, findings), (1, expected.map(String::from).to_vec()));
    assert!(!project.path("calls.txt").exists() && !project.path(".lsc").exists());
}

#[test]
fn a_setting_that_would_have_no_effect_is_refused() {
    for (settings, words) in [
        ("command = ['a']\nurl = 'https://books.example'", "started by a command, which has no setting url"),
        ("url = 'https://books.example'\nenv = {}", "at a url, which has no setting env"),
        ("type = 'salesforce'\ncompany = '1'", "a Salesforce connector, which has no setting company"),
        ("command = ['a']\ntimeout = '30s'", "a number of seconds"),
        ("command = ['a']\ntimeout = 0", "a number of seconds"),
    ] {
        assert_says(&Project::with(&[("lsc.toml", format!("[connectors.Books]\n{settings}"))]).lsc("check"), 2, words);
    }
}
