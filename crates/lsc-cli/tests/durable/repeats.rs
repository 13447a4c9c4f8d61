//! Running an app again.

use serde_json::json;

use crate::common::crm::{Crm, TASKS, assert_refused, calls, text, wait};
use crate::common::server::Response;

const RUN: &str = "run tasks --yes --input count=3";

/// The first run has failed at its third write, or been cut off there.
fn after(response: Response) -> (Crm, String) {
    let mut response = Some(response);
    let crm = Crm::new(TASKS, move |subject| response.take_if(|_| subject == "Call 2"));
    let report = crm.json(RUN);
    assert_eq!((&report["status"], crm.received()), (&json!("failed"), calls(0..3)));
    (crm, text(&report["run"]))
}

fn refusal() -> Response {
    Response::json(400, json!([{"message": "locked", "errorCode": "ENTITY_IS_LOCKED"}]))
}

#[test]
fn yes_does_not_confirm_a_repeated_write() {
    let (crm, first) = after(refusal());
    let held = crm.project.lsc(RUN);
    let screen = held.screen().replace(&first, "FIRST");
    let when = screen.find("arguments, by ").unwrap()..screen.find(" UTC").unwrap();
    insta::assert_snapshot!(screen.replace(&screen[when], "arguments, by RUNNER on TIME"));
    let answer = format!("answer {} --answer", held.run_id().unwrap());
    assert_refused(&crm.project.lsc(&format!("{answer} {{\"confirm\":true}}")), "choose one of the 3 options");
    assert_eq!(crm.json(&format!("{answer} {{\"choose\":0}}"))["state"], "cancelled");
    assert_eq!((crm.project.lsc(&format!("{RUN} --dry-run")).exit, crm.received()), (0, calls(0..3)));
}

#[test]
fn skipping_gives_the_script_the_earlier_replies_and_sends_only_the_rest() {
    for by_flag in [false, true] {
        let (crm, _) = after(refusal());
        let report = match by_flag {
            true => crm.json(&format!("{RUN} --repeats skip")),
            false => crm.json(&format!("answer {} --answer {{\"choose\":2}}", text(&crm.json(RUN)["run"]))),
        };
        let sent: Vec<_> = report["writes"].as_array().unwrap().iter().map(|write| write["sent"].clone()).collect();
        assert_eq!((&report["value"]["ids"], json!(sent)), (&json!(calls(0..3)), json!([false, false, true])));
        assert_eq!(crm.received(), calls([0, 1, 2, 2]));
        assert_eq!(crm.json(RUN)["request"]["hold"], "repeat");
    }
}

#[test]
fn each_earlier_write_stands_against_one_later_write() {
    let script = "def run(count: int, fail: bool):\n    for n in range(count):\n        \
                  Crm.sf_create_record(sobject=\"Task\", record={\"Subject\": \"Call 0\", \"Priority\": 1})\n    assert not fail\n";
    let crm = Crm::new(script, |_| None);
    assert_eq!(crm.project.lsc("run tasks --yes --input count=1 --input fail=true").exit, 1);
    assert_eq!(crm.json("prune --older-than 0s").as_array().unwrap().len(), 1);
    let reordered =
        script.replace("\"Subject\": \"Call 0\", \"Priority\": 1", "\"Priority\": 1.0, \"Subject\": \"Call 0\"");
    crm.project.write("tasks.py", reordered);
    assert_eq!(crm.project.lsc("run tasks --yes --input count=3 --input fail=false --repeats skip").exit, 0);
    assert_eq!(crm.received(), calls([0, 0, 0]));
}

#[test]
fn what_may_not_have_been_made_cannot_be_skipped_and_a_run_that_is_replaced_cannot_go_on() {
    let (crm, first) = after(Response::HangUp);
    let held = crm.json(&format!("{RUN} --repeats skip"));
    assert_eq!((held["request"]["options"].as_array().unwrap().len(), &held["request"]["by"]), (2, &json!("admin")));
    assert!(text(&held["request"]["prompt"]).contains("settle that write first"));

    assert_eq!(crm.json(&format!("answer {} --answer {{\"choose\":1}}", text(&held["run"])))["status"], "done");
    assert_eq!(crm.json(&format!("settle {first} --not-made"))["state"], "cancelled");
    assert_eq!(crm.received(), calls([0, 1, 2, 0, 1, 2]));
}

#[test]
fn of_two_runs_that_skip_the_same_writes_only_one_does_the_rest() {
    let (crm, _) = after(refusal());
    let held = [RUN, RUN].map(|line| text(&crm.json(line)["run"]));
    let states = held.map(|id| crm.json(&format!("answer {id} --answer {{\"choose\":2}}"))["state"].clone());
    assert_eq!((json!(states), crm.received()), (json!(["done", "done"]), calls([0, 1, 2, 2])));
}

#[test]
fn the_write_of_a_cancelled_run_can_be_settled_and_then_skipped() {
    for (found, sent) in [("--made --result {\"id\":\"found\"}", &[0, 1, 2][..]), ("--not-made", &[0, 1, 2, 2])] {
        let (crm, first) = after(Response::HangUp);
        crm.json(&format!("cancel {first}"));
        let settle = format!("settle {first} {found}");
        assert_refused(&crm.project.lsc(&format!("{settle} --doubt 2")), "another is now in doubt");
        assert_eq!(crm.json(&format!("show {first}"))["doubt"], 3);
        assert_eq!(crm.json(&settle)["state"], "cancelled");
        let write = &crm.json(&format!("show {first}"))["writes"][2];
        assert_eq!((&write["unknown"], write["error"].is_null()), (&json!(null), found != "--not-made"), "{write}");
        assert!(text(&write["note"]).contains("found that it"), "{write}");
        assert_refused(&crm.project.lsc(&settle), "no write to settle");
        assert_eq!(crm.json(&format!("{RUN} --repeats skip"))["state"], "done");
        assert_eq!(crm.received(), calls(sent.iter().copied()));
    }
}

#[test]
fn a_settlement_that_is_given_twice_does_not_land_on_the_next_write() {
    let crm = Crm::new(TASKS, |subject| (subject != "Call 2").then_some(Response::HangUp));
    let settle = format!("settle {} --made --result {{\"id\":\"found\"}}", text(&crm.json(RUN)["run"]));
    assert_eq!(crm.json(&settle)["state"], "interrupted");
    assert_refused(&crm.project.lsc(&settle), "must be named");
    assert_refused(&crm.project.lsc(&format!("{settle} --doubt 1")), "another is now in doubt");
    assert_eq!((&crm.json(&format!("{settle} --doubt 2"))["state"], crm.received()), (&json!("done"), calls(0..3)));
}

#[test]
fn only_an_admin_is_asked_to_take_the_place_of_another_persons_run() {
    let (crm, _) = after(refusal());
    let mut command = crm.project.command(&format!("{RUN} --json").split(' ').collect::<Vec<_>>());
    let held: serde_json::Value =
        serde_json::from_slice(&command.env("LSC_USER", "other").output().unwrap().stdout).unwrap();
    assert_eq!((&held["request"]["by"], &crm.json(RUN)["request"]["by"]), (&json!("admin"), &json!("runner")));
}

#[test]
fn of_six_equal_runs_at_once_one_writes() {
    let crm = Crm::new(TASKS, |_| None);
    let runs = [(); 6].map(|()| crm.spawn(RUN));
    let mut exits = runs.map(|run| wait(run).exit);
    exits.sort();
    assert_eq!((exits, crm.received()), ([0, 3, 3, 3, 3, 3], calls(0..3)));
}

#[test]
fn a_write_of_a_store_of_format_1_counts_as_sent() {
    let kept = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stores/format-1-live/runs.sqlite");
    let crm = Crm { store: None, ..Crm::new(TASKS, |_| None) };
    crm.configure("", "");
    crm.project.write(".lsc/runs.sqlite", std::fs::read(kept).unwrap());
    // Its first run has been pruned, and its second is done.
    let report = crm.json("run tasks --yes --input count=5 --repeats skip");
    assert_eq!((&report["value"]["ids"], crm.received()), (&json!(calls(0..5)), calls([4])));
}
