//! What a yes would send, on a live connector.

use serde_json::{Value, json};

use crate::common::crm::{Crm, calls, text};
use crate::common::server::Response;

const APPROVED: &str = r#"
def run(field):
    tasks = approve([{"Subject": f"Call {n}"} for n in range(3)], "Make these calls?")
    for task in tasks:
        made = Crm.sf_create_record(sobject="Task", record=merge(task, {field: "High"}))
"#;
const RUN: &str = "run tasks --yes --input field=Priority";

fn refusals(plan: &Value) -> Vec<&str> {
    plan["writes"].as_array().unwrap().iter().map(|write| write["refused"].as_str().unwrap_or_default()).collect()
}

#[test]
fn the_plan_is_shown_costs_nothing_follows_an_edit_and_is_audited() {
    let crm = Crm::new(APPROVED, |_| None);
    let report = crm.json(RUN);
    let (id, plan) = (text(&report["run"]), &report["request"]["plan"]);
    assert_eq!((&plan["complete"], &plan["count"], &plan["unchecked"]), (&json!(true), &json!(3), &json!(0)));
    assert_eq!((&report["usage"]["connector_calls"], &report["writes"]), (&json!(0), &json!([])));
    assert!(crm.received().is_empty());
    assert!(crm.project.lsc(&format!("show {id}")).err.contains("A yes sends 3 writes."));

    let answered =
        crm.project.lsc(&format!(r#"answer {id} --answer {{"approve":true,"edits":{{"/1/Subject":"Visit"}}}}"#));
    insta::assert_snapshot!(answered.screen());
    assert_eq!(crm.received(), ["Call 0", "Visit", "Call 2"]);
    let audit = crm.project.lsc("audit --json").out;
    let answer: Value = serde_json::from_str(audit.lines().next().unwrap()).unwrap();
    assert_eq!(answer["detail"]["plan"]["writes"][1]["arguments"]["record"]["Subject"], "Visit");
}

#[test]
fn the_plan_has_the_refusals_of_the_connector_and_the_repeats_of_another_run() {
    let mut refusal = Some(Response::json(400, json!([{"message": "locked", "errorCode": "ENTITY_IS_LOCKED"}])));
    let crm = Crm::new(APPROVED, move |subject| refusal.take_if(|_| subject == "Call 1"));
    let misspelt = crm.json("run tasks --yes --input field=Priorty");
    assert!(refusals(&misspelt["request"]["plan"])[0].contains("Priority"), "{misspelt}");

    let first = text(&crm.json(RUN)["run"]);
    assert_eq!(crm.json(&format!(r#"answer {first} --answer {{"approve":true}}"#))["status"], "failed");
    let again = crm.json(RUN);
    let refusals = refusals(&again["request"]["plan"]);
    assert!(refusals[0].contains(&first) && refusals[1..] == ["", ""], "{refusals:?}");
    assert_eq!(crm.received(), calls(0..2));
}
