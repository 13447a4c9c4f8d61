//! What a server does by itself, and what becomes of that when it is stopped or killed.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::common::crm::{Crm, TASKS, assert_refused, calls, signal, text};
use crate::common::server::Response;
use crate::common::stores::service;
use crate::team::{Team, User, Web, eventually};

const READING: &str = r#"
def run():
    Crm.sf_create_record(sobject="Task", record={"Subject": "Call 0"})
    found = Crm.sf_get_record(sobject="Task", id="00T000000000001")
    Crm.sf_create_record(sobject="Task", record={"Subject": "Call 1"})
"#;
const READ: &str = "/services/data/v66.0/sobjects/Task/00T000000000001";

fn schedule(more: &str) -> String {
    format!(
        "[schedules.often]\napp = \"tasks\"\ncron = \"* * * * * *\"\ntimezone = \"UTC\"\nowner = \"clerk\"\n{more}\n[connectors"
    )
}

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
fn a_slot_fires_once_among_several_servers_and_across_a_kill() {
    let crm = Crm::new("def run(word: str):\n    return word\n", |_| None);
    crm.configure("[connectors", &schedule("inputs = { word = \"close\" }"));
    let mut team = Team::of(crm);
    let others = [(); 2].map(|()| Web::start(&team.crm.project));
    let fired = |web: &Web| web.logged("a schedule fired").iter().map(|event| text(&event["slot"])).collect::<Vec<_>>();
    eventually(|| (team.web.get(&team.clerk, "runs?state=done").1.as_array().unwrap().len() >= 4).then_some(()));
    let mut slots = Vec::new();
    for mut web in others.into_iter().chain([std::mem::replace(&mut team.web, Web::start(&team.crm.project))]) {
        web.child.kill().and_then(|()| web.child.wait()).unwrap();
        slots.extend(fired(&web));
    }
    let before = fired(&team.web).len();
    slots.extend(eventually(|| Some(fired(&team.web)).filter(|fired| fired.len() > before)));
    assert_eq!(slots.iter().collect::<BTreeSet<_>>().len(), slots.len(), "{slots:?}");
    let last = text(&team.web.get(&team.clerk, "schedules").1[0]["last_run"]);
    assert_eq!(
        (team.report(&last, "done")["value"].clone(), team.web.get(&team.controller, "schedules").1),
        (json!("close"), json!([]))
    );
}

#[test]
fn a_slot_is_skipped_without_a_confirmation_and_while_the_last_run_is_computing() {
    let (crm, has_arrived, _release) = Crm::holding(READING, READ);
    crm.configure("[connectors", &schedule(""));
    let team = Team::of(crm);
    let problem_has = |words: &str| {
        eventually(|| team.web.get(&team.clerk, "schedules").1[0]["problem"].as_str()?.contains(words).then_some(()))
    };
    problem_has("lacks confirmed = true");
    team.crm.configure("[connectors", &schedule("confirmed = true"));
    has_arrived.recv().unwrap();
    problem_has("had not finished");
    assert_eq!(team.web.get(&team.admin, "runs").1.as_array().unwrap().len(), 1);
}

#[test]
fn wrong_settings_are_refused_at_the_start() {
    let crm = Crm::new(TASKS, |_| None);
    for (settings, cause) in [
        (schedule("").replace("* * * * * *", "daily"), "the schedule often needs a cron line"),
        (schedule("").replace("* * * * * *", "0 6 31 2 *"), "would never fire"),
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
#[ignore = "needs .ci/services"]
fn a_question_for_the_runner_is_emailed_once_and_one_for_a_role_is_not() {
    let script = "def run():\n    a = request_confirm(\"For the role?\", by=\"controller\")\n    \
                  b = request_confirm(\"Close März?\\r\\nBcc: thief@example.com\\r\\n.\\r\\n\")\n";
    let (crm, address) = (Crm::new(script, |_| None), format!("runner-{}@example.com", fastrand::u64(..)));
    let mail = format!(
        "[serve.mail]\nurl = \"{}\"\nfrom = \"Close <lsc@example.com>\"\n[connectors",
        service("LSC_TEST_SMTP")
    );
    crm.configure("[connectors", &mail);
    let (runner, team) = (User::add(&crm.project, &format!("runner --email {address}")), Team::of(crm));
    let (_other, id) = (Web::start(&team.crm.project), team.web.start_run(&runner, json!({})).unwrap());
    team.report(&id, "waiting");
    team.web.post(&team.controller, &format!("runs/{id}/answer"), json!({"request": 1, "answer": {"confirm": true}}));

    let mails = || {
        let files = std::fs::read_dir(format!("{}/new", service("LSC_TEST_MAILDIR"))).unwrap();
        let mails = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
        mails.filter(|mail| mail.contains(&address)).collect::<Vec<_>>()
    };
    eventually(|| mails().pop());
    std::thread::sleep(std::time::Duration::from_millis(1_200));
    let [mail] = &mails()[..] else { panic!("{:?}", mails()) };
    let parts = [
        &format!("X-RcptTo: {address}\n"),
        "Subject: tasks is waiting for your answer",
        "> Bcc: thief",
        &format!("/inbox/{id}"),
    ];
    assert!(parts.iter().all(|part| mail.contains(part)), "{mail}");
}

/// A mail server that takes one password, and has no mailboxes. Gives its port.
fn smtp_without_mailboxes(password: &'static str) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let login = format!("AUTH PLAIN {}", BASE64_STANDARD.encode(format!("\0ops@example.com\0{password}")));
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let replies = BufReader::new(&client).lines().map_while(Result::ok).map(|line| match line.get(..4) {
                Some("EHLO") => "250-mail\r\n250 AUTH PLAIN",
                Some("AUTH") if line == login => "235 2.7.0 Signed in",
                Some("AUTH") => "535 5.7.8 Wrong password",
                Some("RCPT") => "550 5.1.1 No such mailbox",
                _ => "250 OK",
            });
            _ = ["220 mail"].into_iter().chain(replies).try_for_each(|reply| write!(&client, "{reply}\r\n"));
        }
    });
    port
}

#[test]
fn a_mail_is_given_up_when_its_mailbox_is_refused_but_not_when_the_password_is() {
    let port = smtp_without_mailboxes("a/b+c?d#e@f:g h");
    for (password, logged, code) in [
        ("a/b+c?d#e@f:g h", "a mail was refused, and is not tried again", "550"),
        ("wrong", "a mail was not sent, and is tried again later", "535"),
    ] {
        let crm = Crm::new("def run():\n    go = request_confirm(\"Go?\")\n", |_| None);
        let url = format!("smtp://ops@example.com:{password}@127.0.0.1:{port}");
        crm.configure("[connectors", &format!("[serve.mail]\nurl = '{url}'\nfrom = 'lsc@example.com'\n[connectors"));
        let (runner, team) = (User::add(&crm.project, "runner --email runner@example.com"), Team::of(crm));
        team.web.start_run(&runner, json!({})).unwrap();
        let event = eventually(|| team.web.logged(logged).pop());
        assert!(event["error"].to_string().contains(code), "{event}");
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
