//! Servers that lsc starts.

use serde_json::json;

use crate::common::{Outcome, Project};
use crate::{assert_says, ledger, run};

#[test]
fn both_eras_are_spoken() {
    for (mode, version) in [("plain", "2025-06-18"), ("modern", "2026-07-28"), ("fragile", "2025-06-18")] {
        let project = ledger(&[mode], "");
        assert_says(&project.lsc("doctor"), 0, &format!("ledger 1.0, MCP {version}, 11 tools"));
        assert_eq!(project.lsc("call Books.get_total --json").json(), json!({"call": 1}));
    }
}

#[test]
fn numbers_keep_every_digit_both_ways() {
    let numbers = "[12345678901234567.89,0.1,-0.000000000000000000000000007,18446744073709551616,-9223372036854775809]";
    let outcome = ledger(&[], "").lsc(&format!("call Books.echo amounts={numbers} --json"));
    assert_says(&outcome, 0, &format!(r#""amounts":{numbers}"#));
}

#[test]
fn an_unknown_type_is_answered_with_those_that_exist() {
    for settings in ["", "url = 'http://127.0.0.1'\ncompany = '1'", "tools.due = { query = 'select 1' }"] {
        let project = Project::with(&[("lsc.toml", format!("[connectors.Books]\ntype = 'quickbook'\n{settings}"))]);
        assert_says(&project.lsc("tools"), 2, "quickbooks, salesforce, files, sql, http and mail");
    }
}

#[test]
fn a_tool_is_a_write_unless_something_says_otherwise() {
    for (settings, tool, exit) in [
        ("", "post", 2),
        ("reads = ['po*']", "post", 0),
        ("", "get_total", 0),
        ("writes = ['get-total']", "get_total", 2),
        ("reads = ['*']\nwrites = ['get_*']", "get_total", 2),
    ] {
        let project = ledger(&[], settings);
        assert_eq!(project.lsc(&format!("call Books.{tool}")).exit, exit, "{settings}");
        assert_eq!(project.path("calls.txt").exists(), exit == 0);
    }
}

#[test]
fn a_script_is_checked_against_the_live_tools_before_its_first_step() {
    for (settings, call, words) in [
        ("", "Books.acount(code='1')", "has no tool acount"),
        ("", "Books.account(cod='1')", "has no argument cod"),
        ("", "Books.lookup_id()", "could be any of the tools lookup-id, lookup.id"),
        ("access = 'read-only'", "Books.post()", "read-only"),
    ] {
        let project = ledger(&[], settings);
        let report = run(&project, &format!("Books.get_total()\n{call}"));
        assert!(report["status"] == "invalid" && report["diagnostics"].to_string().contains(words), "{report}");
        assert!(!project.path("calls.txt").exists());
    }
}

#[test]
fn a_server_that_does_not_start_is_explained() {
    for (command, words) in [
        ("['no-such-server']", "there is no program no-such-server; install it"),
        ("['python3 server.py']", "make each word an item"),
        (
            "['python3', '-c', 'exit(\"No licence.\\nCall sales.\")']",
            "status: 1; it printed:\n  | No licence.\n  | Call sales.\n",
        ),
    ] {
        let project = Project::with(&[("lsc.toml", format!("[connectors.Books]\ncommand = {command}"))]);
        assert_says(&project.lsc("tools"), 2, words);
    }
}

#[test]
fn a_server_runs_in_the_folder_of_its_config() {
    let project = ledger(&[], "");
    project.write("apps/note.txt", "");
    assert_eq!(project.lsc_in("apps", "call Books.get_total").exit, 0);
    assert_eq!(project.read("calls.txt"), "get-total\n");
}

#[cfg(target_os = "linux")]
mod endings {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};
    use std::time::Duration;

    use super::*;

    fn eventually(holds: impl Fn() -> bool) {
        let mut tries = (0..6_000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
        assert!(tries.any(|_| holds()));
    }

    fn all_have_ended(project: &Project) -> bool {
        let is_alive =
            |pid| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
        !project.read("pids.txt").split(' ').any(is_alive)
    }

    /// It leads a process group, as it does at a terminal.
    fn in_mid_write(project: &Project) -> Child {
        project.write("app.py", crate::script("Books.post(act='linger')\nBooks.post()"));
        let mut lsc = project.command(&["run", "app.py", "--allow-updates", "--yes", "--json"]);
        let lsc = lsc.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        eventually(|| project.path("calls.txt").exists());
        lsc
    }

    #[test]
    fn nothing_outlives_lsc() {
        let project = ledger(&["stubborn"], "");
        assert_eq!(project.lsc("tools").exit, 0);
        eventually(|| all_have_ended(&project));
    }

    #[test]
    fn nothing_outlives_an_lsc_that_is_killed() {
        let project = ledger(&["stubborn"], "");
        let mut lsc = in_mid_write(&project);
        assert!(!all_have_ended(&project));
        lsc.kill().and_then(|()| lsc.wait()).unwrap();
        eventually(|| all_have_ended(&project));
    }

    #[test]
    fn ctrl_c_lets_a_write_finish() {
        let project = ledger(&[], "");
        let lsc = in_mid_write(&project);
        assert!(Command::new("sh").args(["-c", &format!("kill -INT -{}", lsc.id())]).status().unwrap().success());
        project.write("go", "");
        let report = Outcome::from(lsc.wait_with_output().unwrap()).json();
        assert_eq!((&report["steps"][0]["status"], &report["writes"][0]["sent"]), (&json!("done"), &json!(true)));
        eventually(|| all_have_ended(&project));
    }
}
