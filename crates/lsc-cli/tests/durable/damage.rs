//! A SQLite store that is damaged, newer, or on a full disk; and how much is stored.

use rusqlite::Connection;
use serde_json::json;

use crate::common::Project;
use crate::common::crm::{Crm, TASKS, YES, assert_refused, calls, json_of, text};

const STORE: &str = ".lsc/runs.sqlite";

fn waiting() -> (Project, String) {
    let project =
        Project::with(&[("a.py", "def run():\n    log(\"kept\")\n    go = request_confirm(\"Go?\")\n    return go\n")]);
    let id = text(&json_of(&project, "run a.py")["run"]);
    (project, format!("answer {id} --answer {YES}"))
}

#[test]
fn damaged_or_newer_data_is_refused_by_name() {
    let flipped = "CAST(substr(body, 1, 40) || 'X' || substr(body, 42) AS BLOB)";
    let cases = [
        (
            "UPDATE parts SET body = substr(body, 1, length(body) / 2) WHERE name = 'snapshot'".into(),
            "the snapshot of the run",
        ),
        (format!("UPDATE parts SET body = {flipped} WHERE name = 'origin'"), "the origin of the run"),
        (format!("UPDATE journal SET body = {flipped}"), "entry 1 of the journal"),
        ("DELETE FROM journal".into(), "is not whole"),
        ("DELETE FROM parts WHERE name = 'snapshot'".into(), "is missing"),
        ("UPDATE runs SET state = 'wailing'".into(), "state cannot be read"),
        ("PRAGMA user_version = 99".into(), "has format 99, from a newer lsc"),
    ];
    for (damage, cause) in cases {
        let (project, answer) = waiting();
        Connection::open(project.path(STORE)).unwrap().execute_batch(&damage).unwrap();
        assert_refused(&project.lsc(&answer), cause);
    }
}

#[test]
fn a_store_that_has_lost_its_end_or_everything_is_not_taken_for_an_empty_one() {
    for length in [0, 100, 9_000] {
        let (project, answer) = waiting();
        std::fs::File::options().write(true).open(project.path(STORE)).unwrap().set_len(length).unwrap();
        for line in [&*answer, "runs", "run a.py"] {
            assert_refused(&project.lsc(line), "runs.sqlite is damaged");
        }
    }
}

#[test]
fn a_flipped_byte_anywhere_gives_the_right_result_or_an_error() {
    let (project, answer) = waiting();
    let whole = std::fs::read(project.path(STORE)).unwrap();
    let used: Vec<usize> = (0..whole.len()).filter(|at| whole[*at] != 0).collect();
    let (mut random, mut refused) = (fastrand::Rng::with_seed(6), 0);
    for _ in 0..150 {
        let (mut bytes, at) = (whole.clone(), used[random.usize(..used.len())]);
        bytes[at] ^= 1 << random.u8(..8);
        project.write(STORE, bytes);
        let outcome = project.lsc(&answer);
        assert!(outcome.exit == 2 || (outcome.exit, &*outcome.out) == (0, "True\n"), "byte {at}: {outcome:?}");
        refused += usize::from(outcome.exit == 2);
        _ = std::fs::remove_file(project.path(".lsc/runs.sqlite-wal"));
    }
    assert!(refused > 30);
}

#[test]
fn a_run_whose_snapshot_is_damaged_can_still_be_read_and_cancelled() {
    let (project, answer) = waiting();
    Connection::open(project.path(STORE))
        .unwrap()
        .execute_batch("UPDATE parts SET checksum = 1 WHERE name = 'snapshot'")
        .unwrap();
    let report = json_of(&project, &format!("cancel {}", answer.split(' ').nth(1).unwrap()));
    assert_eq!((&report["state"], &report["log"][0]["message"]), (&json!("cancelled"), &json!("kept")));
}

/// A limit on the size of a file fails a write just as a full disk does.
#[cfg(unix)]
#[test]
fn on_a_full_disk_nothing_is_sent_that_is_not_recorded_and_the_run_goes_on_later() {
    for blocks in (720..960).step_by(40) {
        let crm = Crm::new(TASKS, |_| None);
        let lsc = env!("CARGO_BIN_EXE_lsc");
        let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec '{lsc}' run tasks --yes --input count=40");
        let mut shell = std::process::Command::new("sh");
        let full = shell.args(["-c", &limited]).current_dir(crm.project.path("")).env_remove("LSC_STATE").output();
        let full: crate::common::Outcome = full.unwrap().into();
        assert_refused(&full, "lsc resume");

        let (id, sent) = (crm.last_run().unwrap().0, crm.received().len());
        if crm.json(&format!("resume {id}"))["state"] == "interrupted" {
            assert_eq!(crm.received().len(), sent);
            let command = format!(r#"lsc settle {id} --doubt {sent} --made --result '{{"id":"Call {}""#, sent - 1);
            assert!(full.err.lines().any(|line| line.trim_start().starts_with(&command)), "{full:?}");
            crm.json(&format!("settle {id} --made --result {{}}"));
        }
        assert_eq!((crm.last_run().unwrap().1, crm.received()), ("done".into(), calls(0..40)));
    }
}

#[test]
fn what_a_step_stores_does_not_grow_with_the_heap() {
    let script = "def run(rows: int):\n    data = [f\"row {n} of a large ledger\" for n in range(rows)]\n    \
                  for n in range(100):\n        QBO.create_invoice(invoice={\"n\": n})\n    return len(data)\n";
    let fixtures = r#"{"connectors": {"QBO": {"type": "quickbooks", "allow_updates": true}}}"#;
    let stored = [1, 100_000].map(|rows| {
        let project = Project::with(&[("a.py", script), ("f.json", fixtures)]);
        assert_eq!(
            project.lsc(&format!("run a.py --fixtures f.json --allow-updates --yes --input rows={rows}")).exit,
            0
        );
        assert!(!project.path(&format!("{STORE}-wal")).exists(), "the store was not closed");
        project.path(STORE).metadata().unwrap().len()
    });
    assert!(stored[1] <= stored[0] + 8_192 && stored[0] < 410_000, "{stored:?}");
}

#[test]
fn a_run_with_no_step_enters_the_store_once_when_it_is_looked_for_unless_it_is_damaged() {
    let project = Project::with(&[("a.py", "def run():\n    log(\"kept\")\n    return 7\n")]);
    let ids = [(); 2].map(|()| text(&json_of(&project, "run a.py")["run"]));
    assert!(!project.path(STORE).exists());
    let files = ids.each_ref().map(|id| project.path(&format!(".lsc/finished/{id}")));
    let whole = std::fs::read(&files[0]).unwrap();
    std::fs::write(&files[0], &whole[..whole.len() - 1]).unwrap();
    assert_refused(&project.lsc("runs"), &format!("{} cannot be read", ids[0]));

    for _ in 0..2 {
        std::fs::write(&files[0], &whole).unwrap();
        assert_eq!(json_of(&project, "runs").as_array().unwrap().len(), 2);
    }
    let report = json_of(&project, &format!("show {}", ids[0]));
    assert_eq!((&report["value"], &report["log"][0]["message"], files[1].exists()), (&json!(7), &json!("kept"), false));
}
