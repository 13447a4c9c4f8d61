use std::process::Stdio;
use std::thread;

use serde_json::json;

use crate::common::Outcome;
use crate::common::server::{Response, Server};
use crate::mocks::Scene;
use crate::mocks::oauth::{UNTRUSTED, refreshing};
use crate::mocks::quickbooks::{Company, books};

const READ: &str = "query(QBO.Invoice, limit=1)";

fn entry(debit: &str) -> String {
    format!("QBO.create_journal_entry(debit_account='{debit}', credit_account='4000', amount=5)")
}

fn run(scene: &Scene<Company>, flags: &str, body: &str) -> Outcome {
    scene.write_script(body);
    scene.project.lsc(&format!("run script.py --json --allow-updates {flags}"))
}

#[track_caller]
fn succeeds(scene: &Scene<Company>, step: &str) {
    let outcome = run(scene, "--yes", &format!("got = {step}\nreturn got"));
    assert_eq!(outcome.exit, 0, "{}", outcome.screen());
}

#[test]
fn runs_at_the_same_time_spend_a_refresh_token_once() {
    let scene = refreshing();
    scene.project.write("script.py", format!("def run():\n    rows = {READ}\n    return len(rows)\n"));
    scene.meddle(|_, request| {
        // It gives the others time to want the token too.
        thread::sleep(std::time::Duration::from_millis(if request.path == "/token" { 300 } else { 0 }));
        None
    });
    let start = |n: u8| {
        let mut command = scene.project.command(&["run", "script.py"]);
        command.env("LSC_STATE", format!("state{n}")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    assert!([1, 2, 3, 4].map(start).iter_mut().all(|run| run.wait().unwrap().success()));
    assert_eq!(scene.server.requests().iter().filter(|request| request.path == "/token").count(), 1);
}

#[test]
fn settings_that_cannot_work_stop_a_run_before_its_first_step() {
    let scene = refreshing();
    let (sound, url) = (scene.project.read("lsc.toml"), &scene.server.url);

    let exposed = url.replace("127.0.0.1", UNTRUSTED);
    let cases = [
        (sound.replace(&format!("'{url}'"), &format!("'{exposed}'")), "plain http would carry a secret"),
        (sound.replace(&format!("{url}/token"), &format!("{exposed}/token")), "its token_url is unfit"),
        (sound.replace("'1234'", "'12/34'"), "all digits"),
        (sound.replace("refresh_token = 'refresh-token-0'", ""), "nobody has signed in"),
        (sound.replace("client_id = 'app'", ""), "nothing to sign in with"),
        (sound.replace("refresh_token", "token"), "both token and client_id"),
        (sound.replace("client-secret-42", "${LSC_TEST_UNSET}"), "LSC_TEST_UNSET is not set"),
    ];
    let assert_stops = |words: &str| {
        let outcome = run(&scene, "--yes", &format!("rows = {READ}\nreturn rows"));
        assert!(
            outcome.exit == 2 && outcome.err.contains(words) && !outcome.err.contains("-token-"),
            "{}",
            outcome.screen()
        );
    };
    for (config, words) in cases {
        scene.project.write("lsc.toml", config);
        assert_stops(words);
    }
    scene.project.write("lsc.toml", sound);
    scene.project.write("tokens.json", "[\"refresh-token-3\"");
    assert_stops("damaged");
    assert!(scene.server.requests().is_empty());
}

#[test]
fn plain_http_does_not_go_through_a_proxy() {
    let (scene, proxy) = (books(), Server::start(|_| Response::text(502, "")));
    succeeds(&scene, READ);
    let mut command = scene.project.command(&["run", "script.py"]);
    let output = command.env("HTTP_PROXY", &proxy.url).env_remove("NO_PROXY").env_remove("no_proxy").output().unwrap();
    assert!(output.status.success() && proxy.requests().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn every_request_of_every_run_takes_its_turn_in_one_file() {
    let scene = books();
    succeeds(&scene, "QBO.get_invoice(id='1')");
    succeeds(&scene, &entry("Rent"));
    assert_eq!((scene.project.read(".cache/lsc/pace").lines().count(), scene.server.requests().len()), (4, 4));
}

#[test]
fn a_refused_write_is_not_audited_or_counted_and_is_replayed() {
    let scene = books();
    let step = "QBO.create_journal_entry(debit_account=name, credit_account='Sales', amount=5)";
    let body = format!(
        "failed = []\nfor name in ['Rnet', 'Rent']:\n    try:\n        {step}\n    except ConnectorError:\n        failed.append(name)\nreturn failed"
    );
    let report = run(&scene, "--yes --limit max_updates=1 --record saved.json", &body).json();
    assert_eq!((&report["value"], report["writes"].as_array().unwrap().len()), (&json!(["Rnet"]), 1));
    assert!(!scene.project.lsc("audit").screen().contains("Rnet"));

    let replayed = scene.project.lsc(&format!("replay {} --json", report["run"].as_str().unwrap())).json();
    assert_eq!(replayed["changes"]["same"], true, "{replayed}");
    assert_eq!(run(&scene, "--yes --fixtures saved.json", &body).json()["value"], json!(["Rnet"]));
}

#[test]
fn a_run_is_recovered_through_a_refusal_without_asking_again() {
    let scene = books();
    let (unknown, known) = (entry("Fuel"), entry("Rent"));
    scene.always("POST", Response::HangUp);
    let report = run(
        &scene,
        "--yes",
        &format!("try:\n    {unknown}\nexcept ConnectorError:\n    log('skipped')\n{known}\nreturn 1"),
    )
    .json();
    assert_eq!(report["error"]["kind"], "WriteInterrupted");

    scene.meddle(|_, _| None);
    scene.service().rows.get_mut("Account").unwrap().push(json!({"Id": "90", "Name": "Fuel"}));
    let settled = scene.project.lsc(&format!("settle {} --not-made --json", report["run"].as_str().unwrap()));
    assert_eq!(settled.exit, 0, "{}", settled.screen());
    assert_eq!(scene.service().rows["JournalEntry"].len(), 1);
}
