//! What counts as a secret, and what becomes of a reply that holds one.

use serde_json::{Value, json};

use crate::common::{Outcome, Project};
use crate::{assert_says, ledger, script};

const KEY: &str = "k3y/of+the\"ledger";
const COMPANY: &str = "9130357992221046";

fn lsc(project: &Project, line: &str) -> Outcome {
    let variables = [("LEDGER", KEY), ("BOOKS_COMPANY", COMPANY), ("BANK_PASSWORD", "for another")];
    project.command(&line.split(' ').collect::<Vec<_>>()).envs(variables).output().unwrap().into()
}

fn assert_key_is_in_no_file(project: &Project) {
    let files = walkdir::WalkDir::new(project.0.path()).into_iter();
    for bytes in files.filter_map(|file| std::fs::read(file.ok()?.path()).ok()) {
        assert!(!String::from_utf8_lossy(&bytes).contains("of+the"));
    }
}

#[test]
fn a_server_gets_only_its_own_environment_and_no_secret_comes_back() {
    let project = ledger(&[], "env = { API_KEY = '${LEDGER}' }");
    assert_says(&lsc(&project, "call Books.environment"), 1, "withheld, since it holds the secret ${LEDGER}");
    assert_says(&lsc(&project, "call Books.crash"), 1, "it printed: the ledger is locked for [secret]");

    project.write(
        "app.py",
        script("try:\n    Books.environment()\nexcept ConnectorError as e:\n    log(str(e))\nBooks.crash()"),
    );
    for line in ["lock", "tools --json", "doctor", "run app.py", "run app.py --json --record recorded.json"] {
        assert!(!lsc(&project, line).screen().contains("of+the"), "{line}");
    }
    assert_key_is_in_no_file(&project);
    assert!(project.read("recorded.json").contains("withheld"));
    assert!(project.read("lsc.lock").contains(r#""default": "[secret]""#));
    assert_says(&project.lsc("tools"), 2, "the environment variable LEDGER is not set");
}

#[test]
fn what_is_public_or_stands_in_the_config_is_data_whatever_its_name() {
    let env = "env = { PROJECT_KEY = 'FIN-2027', COMPANY = '${BOOKS_COMPANY}', FROM = '${PATH}' }";
    assert_says(&lsc(&ledger(&[], env), "call Books.environment"), 1, r#"add public = ["BOOKS_COMPANY"]"#);
    let seen = lsc(&ledger(&[], &format!("{env}\npublic = ['BOOKS_COMPANY']")), "call Books.environment --json").json();
    let expected = [json!("FIN-2027"), json!(COMPANY), Value::Null];
    assert_eq!(["PROJECT_KEY", "COMPANY", "BANK_PASSWORD"].map(|name| seen[name].clone()), expected);
}

#[test]
fn a_message_hides_a_secret_in_base64_and_names_a_setting_for_its_value() {
    let project = ledger(&[], "env = { DB_PW = '${LEDGER}', SITE = 'north-wind' }");
    assert_says(&lsc(&project, "call Books.get_total act=quote"), 1, "Basic b3BzOm[secret] is wrong for [env.SITE]");
}

#[test]
fn a_write_whose_reply_holds_a_secret_was_made() {
    let project = ledger(&[], "env = { API_KEY = '${LEDGER}' }");
    let kept = "try:\n    made = Books.post(act='environment', n=2)\nexcept ConnectorError:\n    made = Books.post()\nreturn made";
    project.write("app.py", script(&format!("Books.post(act='environment')\n{kept}")));
    let report = lsc(&project, "run app.py --allow-updates --yes --json").json();
    let message = report["error"]["message"].as_str().unwrap();
    assert!(message.starts_with("Books.post made its change, but its reply was withheld"), "{report}");
    assert_eq!(project.read("calls.txt"), "post\npost\n");
    assert_eq!(project.lsc("audit --json").out.matches(r#""made""#).count(), 2);
    assert_key_is_in_no_file(&project);
}

#[test]
fn a_secret_is_not_put_on_a_command_line_unasked() {
    for (settings, exit) in [("", 2), ("public = ['LEDGER']", 0), ("allow_secrets_in_command = true", 1)] {
        let project = ledger(&["--key=${LEDGER}"], &format!("env = {{ API_KEY = '${{LEDGER}}' }}\n{settings}"));
        assert_eq!(lsc(&project, "call Books.environment").exit, exit, "{settings}");
        assert_eq!(project.path("pids.txt").exists(), exit != 2);
    }
}

#[cfg(unix)]
#[test]
fn a_recording_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::with(&[("app.py", script("return 1")), ("earlier.json", "{}".into())]);
    for file in ["earlier.json", "new.json"] {
        project.lsc(&format!("run app.py --record {file}"));
        assert_eq!(project.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

/// The digest is the one that release 0.1.0 stored for these settings.
#[test]
fn a_run_that_an_earlier_release_left_waiting_finds_the_same_destination() {
    let env = "env = { API_KEY = '${LEDGER}', COMPANY = '${BOOKS_COMPANY}', DB_PW = '${BANK_PASSWORD}', PROJECT_KEY = 'FIN-2027', \
               SORT_KEY = 'customer', DATABASE = 'postgres://ops:plain%40words@db.example/books' }";
    let project = ledger(&["--token", "first-secret"], env);
    project.write("app.py", script("request_confirm('Go on?')\nBooks.get_total()"));
    assert_eq!(lsc(&project, "run app.py").exit, 3);
    let store = std::fs::read(project.path(".lsc/runs.sqlite")).unwrap();
    assert!(
        String::from_utf8_lossy(&store).contains("15d61b9fca9a94d47f43feec0dba5990a54e7bf20e184d51c23f8b80a832e23d")
    );
}

#[test]
fn a_waiting_run_asks_after_any_change_that_may_lead_to_another_account() {
    let settings = |variable: &str, company| format!("env = {{ API_KEY = '${{{variable}}}', COMPANY = '{company}' }}");
    for (variable, company, key, change) in [
        ("KEY_IE", 1, "first-secret", None),
        ("KEY_IE", 1, "second-secret", Some("Books has been given another key")),
        ("KEY_IE", 2, "first-secret", Some("the settings of Books have changed")),
        ("KEY_UK", 1, "first-secret", Some("the settings of Books have changed")),
    ] {
        let project = ledger(&[], &settings("KEY_IE", 1));
        project.write("wait.py", crate::script("request_confirm('Go on?')\nBooks.get_total()"));
        let lsc = |words: &[&str], key: &str| -> Outcome {
            project.command(words).envs([("KEY_IE", key), ("KEY_UK", "other-secret")]).output().unwrap().into()
        };
        let waiting = lsc(&["run", "wait.py", "--json"], "first-secret").json();
        let id = waiting["run"].as_str().unwrap();
        let answer = |request| lsc(&["answer", id, "--request", request, "--answer", r#"{"confirm":true}"#], key);
        crate::configure(&project, &[], &settings(variable, company));
        change.inspect(|change| assert_says(&answer("1"), 3, change));
        assert_eq!(answer(if change.is_some() { "2" } else { "1" }).exit, 0);
    }
}
