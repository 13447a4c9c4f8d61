//! What a server does by itself, and what becomes of that when it is stopped or killed.

use serde_json::{Value, json};

use crate::common::crm::{Crm, TASKS, assert_refused, calls, signal, text};
use crate::common::server::Response;
use crate::schedules::schedule;
use crate::team::{Team, User, Web, eventually};

pub const READING: &str = r#"
def run():
    Crm.sf_create_record(sobject="Task", record={"Subject": "Call 0"})
    found = Crm.sf_get_record(sobject="Task", id="00T000000000001")
    Crm.sf_create_record(sobject="Task", record={"Subject": "Call 1"})
"#;
pub const READ: &str = "/services/data/v66.0/sobjects/Task/00T000000000001";

#[test]
fn a_shutdown_lets_the_write_in_flight_finish_and_the_next_server_goes_on() {
    let (crm, has_arrived, release) = Crm::holding(TASKS, "Call 1");
    let mut team = Team::of(crm);
    let id = team.web.start_run(&team.clerk, json!({"inputs": {"count": 4}})).unwrap();
    has_arrived.recv().unwrap();
    assert!(team.web.sign_in(&team.clerk).page(&format!("/runs/{id}")).contains("data-refresh=\"1\""));
    signal(&team.web.child, "TERM");
    eventually(|| team.web.logged("stopping").pop());
    drop(release);
    assert!(team.web.child.wait().unwrap().success());
    assert_eq!((team.crm.last_run().unwrap().1, team.crm.received()), ("queued".into(), calls(0..2)));

    team.web = Web::start(&team.crm.project);
    team.report(&id, "done");
    assert_eq!(team.crm.received(), calls(0..4));
}

#[test]
fn killed_and_started_again_a_server_goes_on_with_its_runs_and_says_what_holds_one_up() {
    let (crm, has_arrived, release) = Crm::holding(READING, READ);
    let mut team = Team::of(crm);
    let id = team.web.start_run(&team.clerk, json!({})).unwrap();
    has_arrived.recv().unwrap();
    team.web.child.kill().and_then(|()| team.web.child.wait()).unwrap();
    drop(release);
    team.crm.configure("a-token-for-tests", "${NO_SUCH_TOKEN}");
    team.web = Web::start(&team.crm.project);
    let problem = eventually(|| team.web.get(&team.clerk, "runs").1[0]["problem"].as_str().map(String::from));
    assert!(problem.contains("NO_SUCH_TOKEN"), "{problem}");

    team.crm.configure("", "");
    assert_eq!(team.web.post(&team.clerk, &format!("runs/{id}/resume"), Value::Null).0, 200);
    team.report(&id, "done");
    assert_eq!(team.crm.received(), ["Call 0", READ, READ, "Call 1"]);
}

#[test]
fn a_request_expires_by_itself_and_a_run_that_computes_can_be_cancelled() {
    let script = "def run():\n    try:\n        go = request_confirm(\"Go?\", timeout=\"1s\")\n    except TimedOut:\n        \
                  return len([a for a in range(100000) for b in range(100000) if b < 0])\n";
    let team = Team::new(script);
    team.crm.configure("script =", "limits = { operations = 99000000000, compute_seconds = 900 }\nscript =");
    let id = text(&team.crm.json("run tasks")["run"]);
    assert_eq!(team.report(&id, "running")["step_details"][0]["answered_by"], "nobody");
    assert_eq!(team.web.post(&team.admin, &format!("runs/{id}/cancel"), json!({"reason": "Too long"})).0, 200);
    assert_eq!(team.report(&id, "cancelled")["error"]["message"], "admin cancelled the run: Too long");
}

#[test]
fn runs_that_wait_on_a_connector_hold_up_no_page() {
    const RUNS: usize = 40;
    let script = "def run():\n    found = Crm.sf_get_record(sobject=\"Task\", id=\"00T000000000001\")\n";
    let team = Team::of(Crm::new(script, |_| Some(Response::Silence)));
    (0..RUNS).for_each(|_| drop(team.web.start_run(&team.clerk, json!({})).unwrap()));
    eventually(|| (team.crm.received().len() == RUNS).then_some(()));
    assert_eq!(team.web.sign_in(&team.clerk).page("/runs").matches(">running</span>").count(), RUNS);
}

#[test]
fn wrong_settings_are_refused_at_the_start() {
    let crm = Crm::new(TASKS, |_| None);
    for (settings, cause) in [
        (schedule("").replace("* * * * * *", "daily"), "the schedule often needs a cron line"),
        (schedule("").replace("* * * * * *", "0 6 31 2 *"), "would never fire"),
        (schedule("inputs = { day = { date = \"last month\" } }"), "write a date that depends on the slot"),
        (schedule("").replace("timezone = \"UTC\"", ""), "needs a timezone"),
        (schedule("").replace("app = \"tasks\"", "app = \"gone\""), "names no app"),
        ("[serve]\nurl = \"lsc.example.com\"\n[connectors".into(), "url under [serve]"),
        (
            "[serve.mail]\nurl = \"http://u:hunter2@127.0.0.1\"\nfrom = \"a@example.com\"\n[connectors".into(),
            "url under [serve.mail]",
        ),
    ] {
        crm.configure("[connectors", &settings);
        let outcome = crm.project.lsc("serve --listen 127.0.0.1:0");
        assert_refused(&outcome, cause);
        assert!(!outcome.err.contains("hunter2"));
    }
}

#[test]
fn a_server_on_fixtures_sends_nothing_for_a_live_run() {
    let script = "def run():\n    request_confirm(\"Go on?\")\n    \
                  Crm.sf_create_record(sobject=\"Task\", record={\"Subject\": \"Call 0\"})\n";
    let crm = Crm::new(script, |_| None);
    let id = text(&crm.json("run tasks --yes")["run"]);
    crm.project.write("f.json", "{}");
    let admin = User::add(&crm.project, "admin --admin");
    let web = Web::start_with(&crm.project, &["--fixtures", "f.json"]);
    let (status, refusal) =
        web.post(&admin, &format!("runs/{id}/answer"), json!({"request": 1, "answer": {"confirm": true}}));
    assert!(status == 409 && refusal.to_string().contains("--fixtures"), "{status} {refusal}");
    assert_eq!((crm.last_run(), crm.received()), (Some((id, "waiting".into())), calls([])));
}
