//! The audit's chains, its seals and its search.

use serde_json::{Value, json};

use crate::common::crm::{Crm, YES, assert_refused, json_of, text};
use crate::common::{Outcome, Project};

/// The chain of its run is: a write, its outcome, an answer, a write, its outcome.
const SCRIPT: &str = r#"
class Params(Parameters):
    fee: float = 1

def run(name: str, params: Params):
    Crm.sf_create_record(sobject="Task", record={"Subject": f"{name} first", "Priority": "Owed 1,250.50."})
    go = request_confirm("Go on?")
    Crm.sf_create_record(sobject="Task", record={"Subject": f"{name} Müller"})
"#;

fn start(crm: &Crm, name: &str) -> String {
    text(&crm.json(&format!("run tasks --yes --input name={name}"))["run"])
}

fn finish(crm: &Crm, name: &str) -> String {
    let id = start(crm, name);
    assert_eq!(crm.json(&format!("answer {id} --answer {YES}"))["status"], "done");
    id
}

/// With a change of parameters and one finished run.
fn audited() -> (Crm, String) {
    let crm = Crm::new(SCRIPT, |_| None);
    crm.json("params tasks fee=2");
    let id = finish(&crm, "a");
    (crm, id)
}

pub fn seal(project: &Project) -> String {
    let sealed = project.lsc("audit --seal");
    assert!(sealed.exit == 0 && sealed.out.lines().count() == 1, "{sealed:?}");
    sealed.out.trim().into()
}

#[track_caller]
pub fn assert_holds(project: &Project, seal: &str) {
    let verified = project.run(&["audit", "--verify", seal]);
    assert!(verified.exit == 0 && verified.out.contains("The seal holds"), "{verified:?}");
}

#[track_caller]
fn assert_fails(outcome: &Outcome, cause: &str) {
    assert!(
        outcome.exit == 1 && (outcome.err.clone() + &outcome.out).contains(cause),
        "expected {cause:?}: {outcome:?}"
    );
}

fn lines(project: &Project, line: &str) -> Vec<Value> {
    project.lsc(line).out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_record_that_is_edited_deleted_moved_or_put_in_is_named() {
    let of_run = "WHERE chain = 'RUN' AND number";
    let copy = |chain: &str, number: u32, hash: &str| {
        format!(
            "INSERT INTO audit SELECT '{chain}', {number}, kind, at, run, position, turn, app, body, outcome, reply, \
             linked_hash, {hash} FROM audit {of_run} = 1"
        )
    };
    let cases = [
        (
            format!("UPDATE audit SET outcome = 'refused' {of_run} = 2"),
            "record 2 of the run RUN (the outcome of a write",
        ),
        (format!("UPDATE audit SET reply = replace(reply, 'true', 'false') {of_run} = 5"), "record 5 of the run RUN"),
        (format!("UPDATE audit SET at = at + 1 {of_run} = 3"), "record 3 of the run RUN (answer: Go on?"),
        (
            format!("UPDATE audit SET app = 'other' {of_run} = 1"),
            "record 1 of the run RUN (write: Crm.sf_create_record",
        ),
        (format!("UPDATE audit SET kind = 'hidden' {of_run} = 4"), "record 4 of the run RUN does not match"),
        (format!("UPDATE audit SET body = (SELECT body FROM audit {of_run} = 1) {of_run} = 4"), "record 4 of the run"),
        (format!("UPDATE audit SET hash = '' {of_run} = 5"), "record 5 of the run RUN"),
        (format!("DELETE FROM audit {of_run} = 1"), "record 1 of the run RUN is missing"),
        (format!("DELETE FROM audit {of_run} > 3"), "records 4 to 5 of the run RUN are missing"),
        (
            format!(
                "UPDATE audit SET number = number + 10 {of_run} IN (1, 4); UPDATE audit SET number = 15 - number {of_run} > 10"
            ),
            "record 4 of the run RUN (write",
        ),
        ("DELETE FROM audit WHERE chain = 'RUN'; DELETE FROM runs".into(), "records 1 to 5 of the run RUN are missing"),
        ("DELETE FROM audit WHERE run = 'RUN'; DELETE FROM runs".into(), "records 2 to 3 of the chain store-"),
        ("UPDATE audit SET app = NULL WHERE run IS NULL".into(), "(parameters: Parameters of tasks"),
        ("DELETE FROM audit".into(), "records 1 to 3 of the chain store-"),
        ("DELETE FROM audit; DELETE FROM runs; DELETE FROM store_chains".into(), "the store's own chain is missing"),
        (copy("RUN", 6, "hash"), "record 6 of the run RUN (write"),
        (copy("RUN", 0, "''"), "record 0 of the run RUN"),
        (copy("", 1, "''"), "record 1 of the run"),
    ];
    for (change, cause) in cases {
        let (crm, id) = audited();
        crm.change_store(&change.replace("RUN", &id));
        for line in ["audit", "audit --json --app none", "audit --seal", "doctor"] {
            assert_fails(&crm.project.lsc(line), &cause.replace("RUN", &id));
        }
    }
}

#[test]
fn what_is_left_of_a_changed_audit_is_still_exported_and_one_edit_is_one_fault() {
    let (crm, id) = audited();
    crm.change_store(&format!("UPDATE audit SET outcome = 'refused' WHERE chain = '{id}' AND number = 2"));
    let exported = crm.project.lsc("audit --json");
    assert_eq!((exported.out.lines().count(), exported.err.matches("does not match").count()), (4, 1), "{exported:?}");
    assert_fails(&crm.project.lsc(&format!("evidence {id} --out a.zip")), "the audit has been changed");
    assert_eq!(crm.project.lsc("audit --seal").out, "");
}

#[test]
fn a_write_is_exported_with_its_outcome_which_is_stored_as_a_record_of_its_own() {
    let (crm, id) = audited();
    let outcomes = |line: &str| -> Vec<Value> {
        lines(&crm.project, line).iter().map(|record| json!([record["kind"], record["outcome"]])).collect()
    };
    assert_eq!(
        json!(outcomes(&format!("audit --run {id} --json"))),
        json!([["write", "made"], ["answer", null], ["write", "made"]])
    );
    assert_eq!(
        json!(outcomes(&format!("audit --run {id} --chains"))[..2]),
        json!([["event", "unknown"], ["outcome", "made"]])
    );
}

#[test]
fn a_seal_holds_through_later_runs_and_pruning() {
    let (crm, _) = audited();
    let waiting = start(&crm, "b");
    let first = seal(&crm.project);
    assert_eq!(seal(&crm.project), first);
    crm.json(&format!("answer {waiting} --answer {YES}"));
    assert_eq!(crm.json("prune --older-than 0s").as_array().unwrap().len(), 2);
    let second = seal(&crm.project);
    assert_ne!(second, first);
    let (start, end) = first.split_at(40);
    [&first, &second, &format!(" {}\r\n{end}\n", start.to_uppercase())]
        .iter()
        .for_each(|seal| assert_holds(&crm.project, seal));

    assert_refused(&crm.project.run(&["audit", "--verify", start]), "a seal is the whole line");
    let altered = format!("{}{}", &first[..first.len() - 64], "0".repeat(64));
    assert_fails(&crm.project.run(&["audit", "--verify", &altered]), "another history");
    assert_fails(&audited().0.project.run(&["audit", "--verify", &first]), "nothing of the audit that was sealed");
}

#[test]
fn a_seal_covers_a_run_that_is_in_the_middle_of_a_write() {
    let (crm, has_arrived, release) = Crm::holding(SCRIPT, "a first");
    let mut running = crm.spawn("run tasks --yes --input name=a");
    has_arrived.recv().unwrap();
    let sealed = seal(&crm.project);
    running.kill().and_then(|()| running.wait()).unwrap();
    drop(release);
    assert_holds(&crm.project, &sealed);
    crm.change_store("DELETE FROM audit WHERE kind = 'event'; DELETE FROM runs");
    assert_fails(&crm.project.run(&["audit", "--verify", &sealed]), "record 1 of the run");
}

/// Whoever knows the format can make the audit agree with itself again. Only a seal shows that.
#[test]
fn a_seal_shows_an_audit_that_was_cut_back_with_care() {
    let (crm, _) = audited();
    let earlier = lines(&crm.project, "audit --chains").into_iter().rfind(|entry| entry["kind"] == "link").unwrap();
    let (id, sealed) = (finish(&crm, "b"), seal(&crm.project));
    let (chain, length, hash) = (text(&earlier["chain"]), &earlier["number"], text(&earlier["hash"]));
    crm.change_store(&format!(
        "DELETE FROM audit WHERE chain = '{id}' OR chain = '{chain}' AND number > {length};
         DELETE FROM runs WHERE id = '{id}'; UPDATE store_chains SET length = {length}, hash = '{hash}'"
    ));
    assert_eq!(crm.project.lsc("audit").exit, 0);
    assert_fails(&crm.project.run(&["audit", "--verify", &sealed]), "ends before the seal");
}

/// The program in the manual is the format's definition for auditors.
#[test]
fn the_manuals_program_verifies_a_seal_from_the_exported_chains() {
    let manual = include_str!("../../../../docs/reference/audit.md");
    let program = manual.split_once("```python\n").unwrap().1.split_once("```").unwrap().0;
    let (crm, _) = audited();
    let (sealed, chains) = (seal(&crm.project), crm.project.lsc("audit --chains").out);
    crm.project.write("verify.py", program);
    let passes = |chains: &str| {
        crm.project.write("chains.jsonl", chains);
        let mut python = std::process::Command::new("python3");
        python
            .args(["verify.py", "chains.jsonl", &sealed])
            .current_dir(crm.project.path(""))
            .output()
            .unwrap()
            .status
            .success()
    };
    let without_last_outcome: Vec<&str> =
        chains.lines().filter(|line| !line.contains(r#""number":5,"kind":"outcome""#)).collect();
    assert!(
        passes(&chains) && !passes(&chains.replace("Müller", "Miller")) && !passes(&without_last_outcome.join("\n"))
    );
}

#[test]
fn records_are_found_by_a_text_or_an_amount() {
    let (crm, _) = audited();
    for (search, kinds) in [
        ("--search MÜLLER", "answerwrite"),
        ("--search Subject", ""),
        ("--search on?", "answer"),
        ("--amount 1250.5", "write"),
        ("--amount -$1,250.50 --search first", "write"),
        ("--amount 1250.5 --search Müller", ""),
        ("--amount 250.5", ""),
        ("--amount 2.00", "parameters"),
    ] {
        let found = lines(&crm.project, &format!("audit --json {search}"));
        assert_eq!(found.iter().map(|record| text(&record["kind"])).collect::<String>(), kinds, "{search}");
    }
    assert_refused(&crm.project.lsc("audit --amount 1.250,50"), "write the amount as");
}

#[test]
fn an_audit_of_many_pages_is_exported_and_checked_whole() {
    let script = "def run():\n    for n in range(2500):\n        x = trust(n, reason=f\"item {n}\")\n";
    let project = Project::with(&[("a.py", script)]);
    project.lsc("run a.py");
    assert_eq!((lines(&project, "audit --json").len(), lines(&project, "audit --chains").len()), (2_500, 2_501));
    assert_eq!(json_of(&project, "audit --amount 2499")["subject"], "item 2499");
    let store = rusqlite::Connection::open(project.path(".lsc/runs.sqlite")).unwrap();
    store.execute_batch("DELETE FROM audit WHERE number = 1001").unwrap();
    assert_fails(&project.lsc("audit"), "record 1001 of the run");
}
