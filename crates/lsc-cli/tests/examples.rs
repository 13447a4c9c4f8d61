//! The apps in `examples/`. They are found by listing that folder, so a new one fails until it has its cases and its snapshot.

#![cfg(test)]

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use common::{Outcome, Project};
use walkdir::WalkDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn folder() -> PathBuf {
    Path::new(ROOT).join("examples")
}

fn folders() -> impl Iterator<Item = String> {
    let folders = fs::read_dir(folder()).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir());
    folders.map(|entry| entry.file_name().into_string().unwrap()).filter(|name| !name.starts_with('.'))
}

/// Those that run on fixtures. One with a config of its own has real connectors, and a test of its own below.
fn apps() -> Vec<String> {
    let apps: Vec<String> = folders().filter(|name| !folder().join(name).join("lsc.toml").exists()).collect();
    assert!(!apps.is_empty());
    apps
}

/// A copy of the examples, so that the checkout stays clean.
fn copy() -> Project {
    let scratch = Project::with::<&str>(&[]);
    fs::remove_file(scratch.path("lsc.toml")).unwrap();
    let sources = WalkDir::new(folder()).into_iter().filter_entry(|entry| entry.file_name() != ".lsc");
    for file in sources.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()) {
        scratch.write(file.strip_prefix(ROOT).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
    }
    scratch
}

fn lsc(working_folder: &str, line: &str) -> Outcome {
    copy().lsc_in(working_folder, &line.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn run(app: &str, flags: &str) -> Outcome {
    let inputs = format!("{app}/inputs.json");
    let inputs = if folder().join(&inputs).exists() { format!("--inputs {inputs}") } else { String::new() };
    let outcome = lsc("examples", &format!("run {app} --fixtures {app}/fixtures.json {inputs} {flags}"));
    assert_eq!(outcome.exit, 0, "{}", outcome.screen());
    outcome
}

#[test]
fn each_app_checks_without_a_warning() {
    for app in apps() {
        let outcome = lsc("examples", &format!("check {app} --fixtures {app}/fixtures.json --deny-warnings"));
        assert_eq!(outcome.exit, 0, "{}", outcome.screen());
    }
}

#[test]
fn each_dry_run_shows_its_writes_and_its_result() {
    for app in apps() {
        insta::assert_snapshot!(app.as_str(), run(&app, "--dry-run").screen());
    }
}

#[test]
fn each_app_has_cases_that_pass_and_reach_all_of_it() {
    let outcome = lsc("examples", "test --deny-warnings --json");
    assert_eq!(outcome.exit, 0, "{}", lsc("examples", "test").screen());
    assert_eq!(outcome.json()["coverage"].as_array().unwrap().len(), apps().len());
}

#[test]
fn a_refused_revaluation_entry_does_not_stop_the_run() {
    insta::assert_snapshot!(run("fx-revaluation", "--yes").screen());
}

#[test]
fn together_they_take_every_kind_of_step() {
    let mut kinds = BTreeSet::new();
    for app in apps() {
        let report = run(&app, "--dry-run --json").json();
        kinds.extend(report["steps"].as_array().unwrap().iter().map(|step| step["kind"].as_str().unwrap().to_owned()));
    }
    let all = ["agent", "approve", "ask", "choose", "choose_many", "confirm", "input", "query", "read", "write"];
    assert_eq!(Vec::from_iter(kinds), all);
}

#[test]
fn the_readme_command_prints_what_the_readme_shows() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap().replace("\\\n", "");
    let line = readme
        .lines()
        .find_map(|line| line.strip_prefix("cargo run --locked --no-default-features --bin lsc -- "))
        .unwrap();
    let outcome = lsc("", line);
    assert_eq!(outcome.exit, 0, "{}", outcome.screen());

    let screen = outcome.screen();
    let (shown, _) = readme.split_once("```text\n").and_then(|(_, rest)| rest.split_once("```")).unwrap();
    for line in shown.lines().filter(|line| *line != "…") {
        assert!(screen.lines().any(|printed| printed == line), "the README shows {line}\n{screen}");
    }
}

#[test]
fn each_app_with_a_config_of_its_own_checks_and_tests_without_a_warning() {
    for app in folders().filter(|name| !apps().contains(name)) {
        for command in ["check", "test"] {
            let outcome = lsc(&format!("examples/{app}"), &format!("{command} --deny-warnings"));
            assert_eq!(outcome.exit, 0, "{}", outcome.screen());
        }
    }
}

#[cfg(feature = "live")]
#[test]
fn the_reconciliation_is_the_same_from_either_file_of_the_bank() {
    let [csv, mt940] = ["csv", "sta"].map(|ending| {
        lsc(
            "examples/bank-reconciliation",
            &format!("run bank-reconciliation --input statement=data/statement.{ending}"),
        )
    });
    assert_eq!(csv.out, mt940.out);
    insta::assert_snapshot!("bank-reconciliation", mt940.screen());
}

#[cfg(feature = "live")]
#[test]
fn the_fixtures_of_payables_describe_its_pdfs() {
    let fixtures: serde_json::Value =
        serde_json::from_slice(&fs::read(folder().join("payables/fixtures.json")).unwrap()).unwrap();
    let answer = &fixtures["connectors"]["Files"]["tools"]["read_document"]["answers"][1];
    let read = lsc(
        "examples/payables",
        &format!("call Files.read_document path={}", answer["when"]["path"].as_str().unwrap()),
    );
    assert_eq!(read.json(), answer["result"]);
}

#[cfg(feature = "live")]
#[test]
fn a_payment_file_is_made_once_for_the_bills_of_the_database() {
    let (scratch, app) = (copy(), "examples/payment-file");
    let erp = rusqlite::Connection::open(scratch.path(&format!("{app}/erp.sqlite"))).unwrap();
    erp.execute_batch(&scratch.read(&format!("{app}/erp.sql"))).unwrap();
    let run = |day: &str| scratch.lsc_in(app, &format!("run payment-file --yes --json --input pay_on={day}")).json();

    let waiting = run("2027-04-08");
    let done = scratch
        .lsc_in(app, &format!(r#"answer {} --answer {{"approve":true}} --json"#, waiting["run"].as_str().unwrap()));
    assert_eq!(done.exit, 0, "{}", done.screen());
    let file = scratch.read(&format!("{app}/outbox/PAY-2027-04-08.xml"));
    assert!(file.contains("<NbOfTxs>2</NbOfTxs><CtrlSum>4075.90</CtrlSum>"), "{file}");
    assert_eq!(run("2027-04-09")["value"]["Paid"], serde_json::json!([]));
}

#[cfg(all(feature = "live", feature = "pdf"))]
#[test]
#[ignore = "needs an SMTP server"]
fn each_client_is_mailed_its_own_pack() {
    let (scratch, app) = (copy(), "examples/management-pack");
    let config = scratch.read(&format!("{app}/lsc.toml")).replace("SMTP_URL", "LSC_TEST_SMTP");
    scratch.write(&format!("{app}/lsc.toml"), config);
    for (client, words) in [("acme", "is $49,270.25."), ("birch", "X-RcptTo: owner@birch.example\n")] {
        let waiting =
            scratch.lsc_in(app, &format!("run {client}-pack --yes --json --input period_end=2027-03-31")).json();
        let id = waiting["run"].as_str().unwrap();
        let done = scratch.lsc_in(app, &format!(r#"answer {id} --answer {{"approve":true}} --json"#));
        assert_eq!(done.exit, 0, "{}", done.screen());
        let maildir = Path::new(&std::env::var("LSC_TEST_MAILDIR").unwrap()).join("new");
        let mut mails = fs::read_dir(maildir).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        // Every PDF starts with these characters in base64.
        assert!(
            mails.any(|mail| mail.contains(words) && mail.contains("JVBERi0") && mail.contains("pack.xlsx")),
            "{client}"
        );
    }
}
