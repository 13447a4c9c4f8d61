//! Looking back: runs, show, replay, audit and prune.

use serde_json::{Value, json};

use crate::common::crm::{assert_refused, json_of, text};
use crate::common::{Outcome, Project};

const SCRIPT: &str = r#"class Coding(Shape):
    account: Enum["rent", "fees"]
    memo: str

def run(least: float):
    bills = query(QBO.Bill)
    posted = []
    for bill in [bill for bill in bills if bill.TotalAmt >= least]:
        coding = ask(Coding, "Which account?", data={"vendor": bill.Vendor})
        memo = trust(coding.memo, reason="only staff read it")
        try:
            entry = approve({"account": coding.account, "amount": bill.TotalAmt}, "=Post it?", by="controller")
        except Rejected:
            continue
        QBO.create_journal_entry(debit_account=entry.account, credit_account="2000", amount=entry.amount, memo=memo)
        posted.append(entry)
    return {"posted": len(posted), "total": sum(entry.amount for entry in posted)}
"#;

const FIXTURES: &str = r#"{"connectors": {"QBO": {"type": "quickbooks", "allow_updates": true, "objects": {"Bill": [
    {"Vendor": "Harbor Bank", "TotalAmt": 12.5}, {"Vendor": "Elm Properties", "TotalAmt": 900}, {"Vendor": "Oak Bank", "TotalAmt": 40}]}}},
  "model": [{"answer": {"account": "fees", "memo": "Wire"}, "cost": 0.002}, {"answer": {"account": "rent", "memo": "May"}, "cost": 0.002},
            {"answer": {"account": "fees", "memo": "Card"}}],
  "person": [{"approve": true}, {"approve": true}]}"#;

fn as_user(project: &Project, user: &str, arguments: &[&str]) -> Outcome {
    project.command(arguments).env("LSC_USER", user).output().unwrap().into()
}

pub fn finished() -> (Project, String) {
    let config = "timezone = \"UTC\"\n[apps.bills]\nscript = \"bills.py\"\nallow_updates = true\n";
    let project = Project::with(&[("bills.py", SCRIPT), ("f.json", FIXTURES), ("lsc.toml", config)]);
    let started = as_user(&project, "clerk", &["run", "bills", "--fixtures", "f.json", "--yes", "--input", "least=0"]);
    let id = started.run_id().unwrap().to_owned();
    let answered = as_user(
        &project,
        "controller",
        &["answer", &id, "--request", "3", "--answer", r#"{"approve": false, "reason": "Paid twice"}"#],
    );
    assert_eq!(answered.exit, 0, "{answered:?}");
    (project, id)
}

/// With each time, and the room that it takes in a column, made the same.
pub fn timeless(screen: &str, id: &str) -> String {
    let times =
        regex_automata::meta::Regex::new(r"[0-9]{4}-[0-9-]{5}[ T][0-9:.]+( UTC|Z)?|[0-9.]+ (ms|s)\b *|Took *").unwrap();
    let (mut text, mut done) = (String::new(), 0);
    for found in times.find_iter(screen) {
        text.extend([&screen[done..found.start()], "TIME "]);
        done = found.end();
    }
    (text + &screen[done..]).replace(id, "RUN")
}

#[test]
fn show_gives_each_step_with_its_cost_and_its_answer() {
    let (project, id) = finished();
    let screens =
        [format!("show {}", id.to_uppercase()), "runs".into()].map(|line| timeless(&project.lsc(&line).screen(), &id));
    insta::assert_snapshot!(screens.join("\n"));
    let shown = json_of(&project, &format!("show {id}"));
    assert_eq!((&shown["record"]["runner"], &shown["step_details"][1]["cost"]), (&json!("clerk"), &json!(0.002)));
    project.write("bills.py", "edited");
    assert_eq!(project.lsc(&format!("show {id} --script")).out, SCRIPT);
    assert_eq!(json_of(&project, "runs --state failed"), json!([]));
}

#[test]
fn the_audit_has_every_write_answer_approval_and_trust_and_outlives_the_run() {
    let (project, id) = finished();
    as_user(&project, "admin", &["approve", "bills", "--yes"]);
    let waiting = text(&json_of(&project, "run bills --fixtures f.json --dry-run --input least=0")["run"]);
    assert_eq!(json_of(&project, "prune --older-than 1d"), json!([]));
    assert_eq!(json_of(&project, "prune --older-than 0s --dry-run")[0]["id"], id);
    assert_eq!(json_of(&project, "prune --older-than 0s").as_array().unwrap().len(), 1);
    assert_refused(&project.lsc(&format!("show {id}")), "there is no run");
    assert_eq!(json_of(&project, "runs")[0]["id"], waiting);

    let csv = project.lsc("audit --since 2020-01-01").out;
    insta::assert_snapshot!(timeless(
        &csv.lines().filter(|line| !line.contains(&waiting)).collect::<Vec<_>>().join("\n"),
        &id
    ));
    let lines = project.lsc(&format!("audit --run {id} --json")).out;
    let kinds: Vec<String> =
        lines.lines().map(|line| text(&serde_json::from_str::<Value>(line).unwrap()["kind"])).collect();
    assert_eq!(kinds, ["trust", "answer", "write", "trust", "answer", "write", "trust", "answer"]);
    assert_eq!(project.lsc("audit --until 2020-01-01 --json").out, "");
}

#[test]
fn a_trust_is_audited_when_the_log_is_full() {
    let script = "def run():\n    for n in range(700):\n        x = trust(n, reason=\"a number\")\n";
    let project = Project::with(&[("a.py", script)]);
    project.lsc("run a.py");
    let record = json_of(&project, "audit");
    assert_eq!((&record["line"], &record["detail"]), (&json!(3), &json!({"times": 700})));
}

#[test]
fn a_replay_needs_only_the_record_and_stores_nothing() {
    let (project, id) = finished();
    std::fs::remove_file(project.path("f.json")).unwrap();
    let replayed = json_of(&project, &format!("replay {id}"));
    assert_eq!(
        (&replayed["changes"]["same"], &replayed["value"]),
        (&json!(true), &json!({"posted": 2, "total": 912.5}))
    );
    assert!(replayed["writes"].as_array().unwrap().iter().all(|write| write["sent"] == false));
    assert_eq!(json_of(&project, "runs").as_array().unwrap().len(), 1);
}

#[test]
fn after_an_edit_each_item_still_gets_its_own_answers() {
    let (project, id) = finished();
    project.write("bills.py", SCRIPT.replace(">= least", ">= 20").replace("\"2000\"", "\"2100\""));
    insta::assert_snapshot!(project.lsc(&format!("replay {id} --script bills")).screen().replace(&id, "RUN"));

    project.write("bills.py", SCRIPT.replace("Which account?", "Which one?"));
    let error = &json_of(&project, &format!("replay {id} --script bills.py"))["error"];
    assert_eq!((&error["kind"], &error["line"]), (&json!("FixtureMissing"), &json!(9)));
}
