//! Ctrl-C, cancelling, and requests that run out of time.

use std::time::Duration;

use serde_json::json;

use crate::common::Project;
use crate::common::crm::{Crm, TASKS, YES, assert_refused, calls, json_of, signal, text, wait};

#[cfg(unix)]
#[test]
fn ctrl_c_lets_the_write_in_flight_finish_and_leaves_the_run_to_be_resumed() {
    use std::io::{BufRead, BufReader};
    let (crm, has_arrived, release) = Crm::holding(TASKS, "Call 1");
    let mut child = crm.spawn("run tasks --yes --input count=4 --limit max_updates=3 --json");
    has_arrived.recv().unwrap();
    signal(&child, "INT");
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("Stopping after this step")));
    drop(release);
    let stopped = wait(child);
    let report = stopped.json();
    assert_eq!((stopped.exit, &report["state"], crm.received()), (130, &json!("stopped"), calls(0..2)));

    let report = crm.json(&format!("resume {}", text(&report["run"])));
    assert_eq!((&report["error"]["kind"], crm.received()), (&json!("RunLimit"), calls(0..3)));
}

#[cfg(unix)]
#[test]
fn a_run_that_is_computing_stops_at_once() {
    let script = "def run():\n    Crm.sf_create_record(sobject=\"Task\", record={\"Subject\": \"Call 0\"})\n    \
                  for a in range(100000):\n        for b in range(100000):\n            pass\n";
    let (crm, has_arrived, release) = Crm::holding(script, "Call 0");
    let child = crm.spawn("run tasks --yes --limit operations=99000000000 --limit compute_seconds=900");
    has_arrived.recv().unwrap();
    drop(release);
    let id = crm.last_run().unwrap().0;
    while crm.json(&format!("show {id}"))["steps"][0]["status"] != "done" {}
    signal(&child, "TERM");
    let stopped = wait(child);
    assert!(stopped.exit == 130 && stopped.err.contains(&format!("lsc resume {id}")), "{stopped:?}");
}

#[test]
fn a_run_that_is_cancelled_while_it_runs_takes_no_further_step() {
    let (crm, has_arrived, release) = Crm::holding(TASKS, "Call 1");
    let child = crm.spawn("run tasks --yes --input count=4 --json");
    has_arrived.recv().unwrap();
    let id = crm.last_run().unwrap().0;
    assert_eq!(crm.json(&format!("cancel {id} --reason wrong-month"))["state"], "running");
    drop(release);
    let report = wait(child).json();
    assert_eq!((&report["error"]["kind"], crm.received()), (&json!("Cancelled"), calls(0..2)));
    assert!(text(&report["error"]["message"]).ends_with("cancelled the run: wrong-month"));
    assert_eq!((report["writes"].as_array().unwrap().len(), &report["writes"][1]["unknown"]), (2, &json!(null)));
}

#[test]
fn a_cancelled_run_takes_no_answer() {
    let project = Project::with(&[("a.py", "def run():\n    return_it = request_confirm(\"Go?\")\n")]);
    let id = text(&json_of(&project, "run a.py")["run"]);
    assert_eq!(json_of(&project, &format!("cancel {id}"))["state"], "cancelled");
    assert_refused(&project.lsc(&format!("answer {id} --answer {YES}")), "it was cancelled");
    assert_refused(&project.lsc(&format!("cancel {id}")), "cannot be cancelled");
    assert_eq!((project.lsc(&format!("resume {id}")).exit, json_of(&project, "inbox")), (1, json!([])));
}

#[test]
fn a_request_that_is_due_expires_when_its_run_is_touched_or_with_all_the_others() {
    let script = "def run():\n    try:\n        go = request_confirm(\"Go?\", timeout=\"1s\")\n    \
                  except TimedOut:\n        return \"late\"\n";
    let project = Project::with(&[("a.py", script), ("b.py", &script.replace("1s", "1d"))]);
    let ids = ["a", "a", "a", "b"].map(|name| text(&json_of(&project, &format!("run {name}.py"))["run"]));
    std::thread::sleep(Duration::from_millis(1_100));
    assert_eq!(project.lsc("inbox").out.matches("overdue").count(), 3);
    assert_eq!(json_of(&project, &format!("resume {}", ids[0]))["value"], "late");

    let expired = |id: &str| json!({"run": id, "request": 1, "state": "done", "error": null});
    assert_eq!(json_of(&project, "expire"), json!([expired(&ids[1]), expired(&ids[2])]));
    assert_eq!(json_of(&project, "inbox")[0]["id"], ids[3]);
    assert_eq!(json_of(&project, &format!("show {}", ids[1]))["step_details"][0]["answered_by"], "nobody");
}

#[test]
fn a_late_answer_is_told_that_it_was_not_used() {
    let script = "def run():\n    try:\n        go = request_confirm(\"Go?\", timeout=\"1s\")\n    \
                  except TimedOut:\n        return \"late\"\n";
    let project = Project::with(&[("a.py", script)]);
    let id = text(&json_of(&project, "run a.py")["run"]);
    std::thread::sleep(Duration::from_millis(1_100));
    let report = json_of(&project, &format!("answer {id} --answer {{\"confirm\":true}}"));
    assert_eq!(report["value"], "late");
    assert_eq!(report["notices"], json!(["The time was up, so this answer was not used"]));
}

#[test]
fn a_run_that_reached_a_limit_gives_the_command_that_goes_on_and_saves_where_it_was_first_told_to() {
    let crm = Crm::new(TASKS, |_| None);
    let failed = crm.json("run tasks --yes --input count=3 --limit max_updates=2 --out ids.json");
    let resume = format!("resume {} --limit max_updates=", text(&failed["run"]));
    assert!(failed["resumable"] == true && text(&failed["error"]["help"]).contains(&format!("`lsc {resume}NUMBER`")));

    crm.project.write("elsewhere/empty.txt", "");
    assert_eq!(crm.project.lsc_in("elsewhere", &format!("{resume}3")).exit, 0);
    assert_eq!((crm.project.read("ids.json").matches("Call").count(), crm.received()), (3, calls(0..3)));
    std::fs::remove_file(crm.project.path("ids.json")).unwrap();
    assert_eq!((crm.project.lsc(&format!("{resume}3")).exit, crm.project.path("ids.json").exists()), (0, false));
}

#[test]
fn an_answer_outlasts_a_broken_connector_and_expire_goes_on_with_its_run() {
    let crm = Crm::new(&TASKS.replace("    ids = []", "    request_confirm(\"Go?\")\n    ids = []"), |_| None);
    let id = text(&crm.json("run tasks --yes --input count=1 --out ids.json")["run"]);
    let twice = crm.project.lsc(&format!(r#"answer {id} --answer {{"confirm":false,"confirm":true}}"#));
    assert_refused(&twice, "the key \"confirm\" is given twice");

    crm.configure("a-token-for-tests", "${NOT_SET}");
    let kept = crm.project.lsc(&format!("answer {id} --answer {YES}"));
    assert!(kept.exit == 1 && kept.err.contains("NOT_SET") && kept.err.contains("is queued"), "{kept:?}");
    assert_eq!(crm.project.lsc("expire").exit, 1);
    crm.configure("", "");
    assert_eq!((&crm.json("expire")[0]["state"], crm.received()), (&json!("done"), calls(0..1)));
    assert!(crm.project.read("ids.json").contains("Call 0"));
}
