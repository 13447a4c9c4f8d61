//! The process is killed, or a write is cut off.

use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use serde_json::json;

use crate::common::crm::{Crm, TASKS, assert_refused, calls, text};
use crate::common::server::Response;

/// Each kill comes a random few hundred microseconds after a random write has arrived, so that the kills fall all over
/// the cycle of reply, record, compute, record and send, however fast the machine is.
#[test]
fn killed_hundreds_of_times_a_run_sends_each_write_once_and_in_order() {
    // Each command takes far longer to sign in to a database than to open a file.
    let (writes, enough) = if std::env::var_os("LSC_TEST_STORE").is_some() { (30, 40) } else { (120, 250) };
    let trial = |seed: u64| {
        let (arrived, arrivals) = std::sync::mpsc::channel();
        let crm = Crm::new(TASKS, move |_| arrived.send(()).ok().and(None));
        let (mut random, mut kills) = (fastrand::Rng::with_seed(seed), 0);
        let start = format!("run tasks --yes --input count={writes} --limit max_updates={writes}");
        loop {
            let line = match crm.last_run() {
                None => start.clone(),
                Some((id, state)) if state == "done" => {
                    break assert_eq!(crm.json(&format!("resume {id}"))["value"]["ids"], json!(calls(0..writes)));
                }
                Some((id, state)) if state == "stopped" => format!("resume {id}"),
                Some((id, state)) => {
                    assert_eq!(state, "interrupted");
                    let report = crm.json(&format!("show {id}"));
                    let subject =
                        text(&report["writes"].as_array().unwrap().last().unwrap()["arguments"]["record"]["Subject"]);
                    let made =
                        format!("--made --result {}", json!({"id": subject}).to_string().replace(' ', "\\u0020"));
                    let found = if crm.received().contains(&subject) { &made } else { "--not-made" };
                    format!("settle {id} --doubt {} {found}", report["doubt"])
                }
            };
            arrivals.try_iter().for_each(drop);
            let mut child = crm.spawn(&line);
            while child.try_wait().unwrap().is_none() {
                if arrivals.recv_timeout(Duration::from_millis(5)).is_ok() {
                    std::thread::sleep(Duration::from_micros(random.u64(..2_500)));
                    child.kill().unwrap();
                    kills += usize::from(child.wait().unwrap().code().is_none());
                }
            }
            crm.server.finish_reading();
        }
        assert_eq!(crm.received(), calls(0..writes), "seed {seed}");
        kills
    };
    let (mut kills, mut seeds) = (0, 0..);
    while kills < enough {
        kills += std::thread::scope(|scope| {
            let trials: Vec<_> = seeds.by_ref().take(2).map(|seed| scope.spawn(move || trial(seed))).collect();
            trials.into_iter().map(|trial| trial.join().unwrap()).sum::<usize>()
        });
    }
}

#[test]
fn a_run_killed_in_a_write_says_what_to_look_for_and_goes_on_once_that_is_settled() {
    let (crm, has_arrived, release) = Crm::holding(TASKS, "Call 1");
    let mut child = crm.spawn("run tasks --yes --input count=3");
    has_arrived.recv().unwrap();
    let (id, state) = crm.last_run().unwrap();
    assert_eq!(state, "running");
    assert_refused(&crm.project.lsc(&format!("resume {id}")), "another process is working on");
    child.kill().and_then(|()| child.wait()).unwrap();
    drop(release);

    let resumed = crm.project.lsc(&format!("resume {id}"));
    assert_eq!(crm.json(&format!("resume {id}"))["error"]["kind"], "WriteInterrupted");
    assert_refused(&crm.project.lsc(&format!("settle {id} --made")), "--result JSON");
    let mut settle =
        crm.project.command(&["settle", &id, "--made", "--result", r#"{"id": "T1"}"#, "--note", "It is there"]);
    let settled: crate::common::Outcome = settle.env("LSC_USER", "controller").output().unwrap().into();
    insta::assert_snapshot!(format!("{}\n{}", resumed.screen(), settled.screen()));

    assert_eq!(crm.received(), calls(0..3));
    assert_refused(&crm.project.lsc(&format!("settle {id} --not-made")), "no write to settle: it is done");
    let audit = crm.project.lsc("audit --json").out;
    assert!(
        audit
            .lines()
            .any(|line| ["\"settlement\"", "\"controller\"", "It is there"].iter().all(|part| line.contains(part))),
        "{audit}"
    );
}

#[test]
fn a_reply_is_saved_while_the_script_computes_on_so_a_kill_leaves_no_doubt() {
    let script = "def run():\n    for n in range(3):\n        \
                  Crm.sf_create_record(sobject=\"Task\", record={\"Subject\": f\"Call {n}\"})\n    \
                  for a in range(100000):\n        for b in range(100000):\n            pass\n";
    let (crm, has_arrived, release) = Crm::holding(script, "Call 2");
    let mut child = crm.spawn("run tasks --yes --limit operations=99000000000 --limit compute_seconds=900");
    has_arrived.recv().unwrap();
    drop(release);
    let id = crm.last_run().unwrap().0;
    while crm.json(&format!("show {id}"))["steps"][2]["status"] != "done" {}
    child.kill().and_then(|()| child.wait()).unwrap();
    while crm.last_run().unwrap().1 == "running" {}
    assert_eq!(crm.last_run().unwrap().1, "stopped");
    assert_eq!(crm.project.lsc("audit --json").out.matches(r#""outcome":"made""#).count(), 3);
}

/// The first connection is closed while the run waits for the other connector.
#[test]
fn a_write_is_not_put_on_a_connection_that_the_server_has_closed() {
    let script = r#"
def run():
    Crm.sf_create_record(sobject="Task", record={"Subject": "Call 0"})
    Other.sf_create_record(sobject="Task", record={"Subject": "Call 1"})
    Crm.sf_create_record(sobject="Task", record={"Subject": "Call 2"})
"#;
    let closing = Arc::new(Barrier::new(2));
    let crm = Crm::new(script, move |subject| match subject {
        "Call 0" => Some(Response::ClosedUnsaid(json!({"id": "1", "success": true}).to_string(), closing.clone())),
        "Call 1" => {
            closing.wait();
            closing.wait();
            None
        }
        _ => None,
    });
    let config = crm.project.read("lsc.toml");
    let connector = &config[config.find("[connectors").unwrap()..config.find("[apps").unwrap()];
    crm.configure("[apps", &(connector.replace("Crm", "Other") + "[apps"));
    let report = crm.json("run tasks --yes");
    assert_eq!((&report["status"], crm.received()), (&json!("done"), calls(0..3)), "{report}");
}

#[test]
fn a_write_that_was_not_made_is_sent_again_only_through_open_gates_to_the_same_place() {
    let is_down = Arc::new(Mutex::new(true));
    let down = is_down.clone();
    let crm =
        Crm::new(TASKS, move |subject| (subject == "Call 1" && *down.lock().unwrap()).then(|| Response::text(503, "")));
    let report = crm.json("run tasks --yes --input count=3");
    assert_eq!(
        (&report["status"], &report["state"], &report["writes"][1]["unknown"]),
        (&json!("failed"), &json!("interrupted"), &json!(true))
    );
    let settle = format!("settle {} --not-made", text(&report["run"]));
    *is_down.lock().unwrap() = false;

    crm.configure("read-write", "read-only");
    assert_refused(&crm.project.lsc(&settle), "the connection to Crm is read-only");
    crm.configure("127.0.0.1", "localhost");
    assert_eq!(crm.json(&settle)["request"]["hold"], "account");
    assert_refused(&crm.project.lsc(&settle), "no write to settle: it is waiting");
    let confirmed = crm.json(&format!("answer {} --answer {}", text(&report["run"]), crate::common::crm::YES));
    assert_eq!((&confirmed["state"], crm.received()), (&json!("interrupted"), calls(0..2)));

    assert_eq!(crm.json(&settle)["value"]["ids"], json!(calls(0..3)));
    assert_eq!(crm.received(), calls([0, 1, 1, 2]));
}

#[test]
fn a_copy_of_a_project_goes_on_under_its_own_gates_and_with_its_own_files() {
    let script = "def run():\n    request_confirm(\"Go on?\")\n    rows = Data.list_files()\n    \
                  Crm.sf_create_record(sobject=\"Task\", record={\"Subject\": len(rows)})\n";
    let crm = Crm::new(script, |_| None);
    crm.configure("[connectors", "[connectors.Data]\ntype = \"files\"\nfolder = \".\"\n[connectors");
    let id = text(&crm.json("run tasks --yes")["run"]);
    let config = std::fs::read_to_string(crm.project.path("lsc.toml")).unwrap();
    let copy = crate::common::Project::with(&[("lsc.toml", config.replace("read-write", "read-only"))]);
    let mut answer = copy.command(&["answer", &id, "--answer", crate::common::crm::YES]);
    let outcome = crate::common::Outcome::from(answer.env("LSC_STATE", crm.project.path(".lsc")).output().unwrap());
    assert!(outcome.err.contains("read-only") && crm.received().is_empty(), "{outcome:?}");
}

#[test]
fn a_gate_that_closed_before_a_crash_is_still_closed_in_the_replay_and_after_it() {
    let script = r#"
def run():
    go = request_confirm("Go on?")
    try:
        Crm.sf_create_record(sobject="Task", record={"Subject": "Call 0"})
    except ConnectorError:
        log("refused")
    found = Crm.sf_get_record(sobject="Task", id="00T000000000001")
    Crm.sf_create_record(sobject="Task", record={"Subject": "Call 1"})
"#;
    let (crm, has_arrived, release) = Crm::holding(script, "/services/data/v66.0/sobjects/Task/00T000000000001");
    let id = text(&crm.json("run tasks --yes")["run"]);
    crm.configure("read-write", "read-only");
    let mut child = crm.spawn(&format!("answer {id} --answer {}", crate::common::crm::YES));
    has_arrived.recv().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    drop(release);

    crm.configure("", "");
    let report = crm.json(&format!("resume {id}"));
    assert_eq!((&report["error"]["line"], report["log"].as_array().unwrap().len()), (&json!(9), 1), "{report}");
    assert!(crm.server.requests().iter().all(|request| request.method == "GET"));
}
