//! One script for several clients: an app's `connectors`, and lists and tables as its parameters.

#![cfg(test)]

mod common;

use common::Project;
use serde_json::json;

const CONFIG: &str = r#"
[connectors.QBO]
type = "quickbooks"
[connectors."Birch Ltd"]
type = "quickbooks"
[connectors.Crm]
type = "salesforce"

[apps.own]
script = "post.py"
allow_updates = true
[apps.birch]
script = "post.py"
allow_updates = true
connectors = { QBO = "Birch Ltd" }
params.caps = [0.1234567890123456789, 2_000]
[apps.birch.params.accounts]
Rent = { id = "61", from = 2027-01-01 }
Power.id = "62"
"#;

const SCRIPT: &str = r#"
class Params(Parameters):
    accounts: dict = {}
    caps: list[float] = []

def run(params: Params):
    bills = query(QBO.Bill)
    request_confirm("Post?")
    QBO.create_journal_entry(debit_account="1", credit_account="2", amount=bills[0].TotalAmt)
    return str([params.accounts, params.caps])
"#;

const FIXTURES: &str = r#"{"connectors": {
  "QBO": {"allow_updates": true, "objects": {"Bill": [{"TotalAmt": 1}]}},
  "Birch Ltd": {"allow_updates": true, "objects": {"Bill": [{"TotalAmt": 2}]}}}}"#;

fn project(config: &str) -> Project {
    Project::with(&[("lsc.toml", config), ("post.py", SCRIPT), ("books.json", FIXTURES)])
}

#[test]
fn each_app_reads_and_writes_its_own_books_across_a_pause() {
    let project = project(CONFIG);
    let birch = "[{'Rent': {'id': '61', 'from': '2027-01-01'}, 'Power': {'id': '62'}}, [0.1234567890123456789, 2000]]";
    for (app, connector, amount, params) in [("own", "QBO", 1, "[{}, []]"), ("birch", "Birch Ltd", 2, birch)] {
        let waiting = project.lsc(&format!("run {app} --yes --fixtures books.json --json")).json();
        let id = waiting["run"].as_str().unwrap();
        let done = project.lsc(&format!(r#"answer {id} --answer {{"confirm":true}} --json"#)).json();
        let write = &done["writes"][0];
        assert_eq!((&write["connector"], &write["arguments"]["amount"]), (&json!(connector), &json!(amount)), "{done}");
        assert_eq!(done["value"], params);
    }
}

#[test]
fn a_script_is_checked_under_each_of_its_apps() {
    assert_eq!(project(CONFIG).lsc("check --deny-warnings").exit, 0);
    let outcome = project(&CONFIG.replace("QBO = \"Birch Ltd\"", "QBO = \"Crm\"")).lsc("check");
    assert!(outcome.exit == 1 && outcome.out.contains("create_journal_entry"), "{}", outcome.screen());
}

#[test]
fn a_binding_that_names_no_connector_never_falls_back_to_another() {
    let outcome = project(&CONFIG.replace("QBO = \"Birch Ltd\"", "QBO = \"Birch\"")).lsc("check");
    assert!(outcome.exit == 2 && outcome.err.contains("there is no connector Birch;"), "{}", outcome.screen());

    let on_fixtures_alone = project("[apps.a]\nscript = 'post.py'\nconnectors = { QBO = 'Birch' }");
    let outcome = on_fixtures_alone.lsc("run a --dry-run --fixtures books.json --json");
    assert!(outcome.exit == 1 && outcome.json()["usage"]["connector_calls"] == 0, "{}", outcome.screen());
}
