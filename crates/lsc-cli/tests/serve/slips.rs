//! The slips that people make in a real browser, none of which may post what they did not mean.

use reqwest::Method;
use serde_json::json;

use crate::common::crm::Crm;
use crate::team::eventually;
use crate::walk::{ENTER, Walk};

const ONE_BY_ONE: &str = r#"
def run():
    for number, account in enumerate(["6100", "7100"]):
        entry = approve({"Account": account, "Memo": "Accrual for March 2027 usage"}, f"Post entry {number + 1}?")
        Crm.sf_create_record(sobject="Task", record={"Subject": f"{entry.Account}: {entry.Memo}"})
"#;
const FEE: &str = r#"
class Params(Parameters):
    times: int = 1
    label: str = "Fee"

def run(amount: Money, vendor: str, memo: str, params: Params):
    Crm.sf_create_record(sobject="Task", record={"Subject": f"{params.label} {amount * params.times} {vendor} {memo or '-'}"})
"#;
const APPROVE: &str = "button[value=true]";

/// The clerk has the run's first request before them.
fn at_first_request(script: &str, prompt: &str) -> (Walk, String) {
    let walk = Walk::new(script);
    let id = walk.team.run_until(json!({}), "waiting");
    walk.sign_in(&walk.team.clerk, &format!("/inbox/{id}"));
    walk.look(prompt);
    (walk, id)
}

/// The clerk has filled in the app's form and pressed Run.
fn at_confirmation() -> Walk {
    let walk = Walk::new(FEE);
    walk.sign_in(&walk.team.clerk, "/apps/tasks");
    walk.browser.type_into("#field-amount", "1,250.00");
    walk.browser.type_into("#field-vendor", &format!("Elm{ENTER}"));
    walk.look("$1,250.00");
    walk
}

/// An approval with edits shows their plan first.
fn approve_edits(walk: &Walk) {
    walk.browser.click(APPROVE);
    walk.look("What you changed");
    walk.browser.click(APPROVE);
}

fn received(walk: &Walk, count: usize) -> Vec<String> {
    eventually(|| Some(walk.team.crm.received()).filter(|received| received.len() >= count))
}

#[test]
#[ignore = "needs .ci/services"]
fn after_back_the_next_entry_has_its_own_account() {
    let (walk, id) = at_first_request(ONE_BY_ONE, "Post entry 1?");
    walk.retype("input.edit", "6200");
    approve_edits(&walk);
    walk.look("Post entry 2?");
    walk.back();
    eventually(|| (walk.browser.value("all('#question')[0]?.innerText") == "Post entry 2?").then_some(()));
    assert_eq!(walk.browser.value("all('input.edit')[0].value"), "7100");
    walk.browser.click(APPROVE);
    walk.team.report(&id, "done");
    assert_eq!(received(&walk, 2).iter().map(|subject| &subject[..4]).collect::<Vec<_>>(), ["6200", "7100"]);
}

#[test]
#[ignore = "needs .ci/services"]
fn after_back_other_inputs_start_another_run_and_the_same_ones_do_not() {
    let walk = Walk::new("def run(amount: Money):\n    return amount\n");
    walk.sign_in(&walk.team.clerk, "/apps/tasks");
    walk.browser.value("window.isFromTheCache = true");
    for (amount, words) in [("100", "$100.00"), ("200", "$200.00"), ("200", "had already started this run")] {
        walk.retype("#field-amount", &format!("{amount}{ENTER}"));
        walk.look(words);
        walk.back();
        walk.look("Start a run");
        assert_eq!(walk.browser.value("window.isFromTheCache"), true);
    }
    assert_eq!(walk.team.web.get(&walk.team.clerk, "runs").1.as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs .ci/services"]
fn an_empty_form_names_and_marks_the_fields_that_are_needed() {
    let walk = Walk::new(FEE);
    walk.sign_in(&walk.team.clerk, "/apps/tasks");
    walk.browser.click("button.primary");
    walk.look("Amount is required.\nVendor is required.");
    assert_eq!(walk.browser.value("all('[aria-invalid]').map(it => it.id)"), json!(["field-amount", "field-vendor"]));
    assert_eq!(walk.team.web.get(&walk.team.admin, "runs").1, json!([]));
}

#[test]
#[ignore = "needs .ci/services"]
fn two_admins_who_save_parameters_keep_both_changes_or_are_told_of_the_conflict() {
    let walk = Walk::new(FEE);
    let Walk { team, .. } = &walk;
    let meanwhile = |values| assert_eq!(team.web.send(&team.admin, Method::PATCH, "apps/tasks/params", values).0, 200);
    let stored = || {
        team.web
            .get(&team.admin, "apps/tasks/params")
            .1
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["value"].clone())
            .collect::<Vec<_>>()
    };
    walk.sign_in(&team.admin, "/apps/tasks/params");
    meanwhile(json!({"label": "Toll"}));
    walk.retype("#field-times", &format!("2{ENTER}"));
    walk.look("Saved");
    assert_eq!(stored(), ["2", "Toll"]);

    meanwhile(json!({"times": "3"}));
    walk.retype("#field-times", &format!("4{ENTER}"));
    walk.look("Times has just been changed by someone else.");
    walk.look("Now 3");
    assert_eq!(stored(), ["3", "Toll"]);
    walk.browser.click("button.primary");
    walk.look("Saved");
    assert_eq!(stored(), ["4", "Toll"]);
}

#[test]
#[ignore = "needs .ci/services"]
fn a_parameter_that_changes_under_a_confirmation_makes_it_ask_again() {
    let walk = at_confirmation();
    walk.team.web.send(&walk.team.admin, Method::PATCH, "apps/tasks/params", json!({"times": 77}));
    walk.browser.click("button.primary");
    walk.look("It has not been started");
    walk.look("77");
    assert_eq!(walk.team.web.get(&walk.team.admin, "runs").1, json!([]));
    walk.browser.click("button.primary");
    assert_eq!(received(&walk, 1), ["Fee $96,250.00 Elm -"]);
}

#[test]
#[ignore = "needs .ci/services"]
fn enter_is_no_part_of_an_edit_and_a_reason_beside_approve_is_asked_about() {
    for runs_scripts in [true, false] {
        let (walk, id) = at_first_request(ONE_BY_ONE, "Post entry 1?");
        walk.run_scripts(runs_scripts);
        walk.open(&format!("/inbox/{id}"));
        walk.retype("input.edit", &format!("6200{ENTER}"));
        walk.retype("textarea.edit", &format!("April{ENTER}"));
        walk.browser.type_into("[name=reason]", &format!("Wrong month{ENTER}"));
        walk.browser.click(APPROVE);
        walk.look("Which do you mean?");
        assert_eq!(walk.team.report(&id, "waiting")["request"]["id"], 1);
        approve_edits(&walk);
        assert_eq!(received(&walk, 1), ["6200: April"]);
    }
}

#[test]
#[ignore = "needs .ci/services"]
fn hidden_characters_are_marked_and_go_only_where_an_edit_leaves_their_mark() {
    let script = r#"
def run():
    pay = approve(["\u202e87654321", "E\u200blm", "O\u200bak"], "Pay\u200b these?")
    Crm.sf_create_record(sobject="Task", record={"Subject": " ".join(pay)})
"#;
    let (walk, _) = at_first_request(script, "Pay‹U+200B› these?");
    walk.look("holds hidden characters");
    assert_eq!(
        walk.browser.value("all('.edit').map(it => it.value)"),
        json!(["‹U+202E›87654321", "E‹U+200B›lm", "O‹U+200B›ak"])
    );
    walk.retype("[name=text-1-1]", "12345678");
    walk.browser.type_into("[name=text-1-2]", "s");
    approve_edits(&walk);
    assert_eq!(received(&walk, 1), ["12345678 E\u{200b}lms O\u{200b}ak"]);
}

#[test]
#[ignore = "needs .ci/services"]
fn a_lapsed_sign_in_keeps_the_edits_of_a_long_list_whose_decision_stays_in_reach() {
    let script = r#"
def run():
    rows = approve([{"Bill": f"INV-{n}", "Account": "6100", "Amount": money(1000000 + n)} for n in range(300)], "Post?")
    Crm.sf_create_record(sobject="Task", record={"Subject": rows[277].Account})
"#;
    let (walk, _) = at_first_request(script, "$300,044,850.00");
    let is_in_sight = format!("all('{APPROVE}')[0].getBoundingClientRect().bottom <= innerHeight");
    assert_eq!(
        walk.browser.value(&format!("[{is_in_sight}, document.body.scrollHeight < 2 * innerHeight]")),
        json!([true, true])
    );
    walk.browser.type_into(".search", "1000277");
    walk.look("1 shown. The totals and your decision cover all 300.");
    walk.retype(".entry:not([hidden]) [aria-label^=Account]", "6200");
    walk.devtools("Network.clearBrowserCookies", json!({}));
    walk.browser.click(APPROVE);
    walk.look("nothing was recorded");
    walk.give_password(&walk.team.clerk);
    walk.look("Nothing has been recorded");
    assert_eq!(
        (walk.browser.value("all('.edited').map(it => it.value)"), walk.team.crm.received()),
        (json!(["6200"]), vec![])
    );
    approve_edits(&walk);
    assert_eq!(received(&walk, 1), ["6200"]);
}

#[test]
#[ignore = "needs .ci/services"]
fn the_page_of_a_run_keeps_the_focus_while_it_is_brought_up_to_date() {
    let script = "def run():\n    Crm.sf_create_record(sobject='Task', record={'Subject': 'Call 0'})\n    request_confirm('Go?')\n";
    let (crm, has_arrived, release) = Crm::holding(script, "Call 0");
    let walk = Walk::of(crm);
    let id = walk.team.web.start_run(&walk.team.clerk, json!({})).unwrap();
    has_arrived.recv().unwrap();
    walk.sign_in(&walk.team.clerk, &format!("/runs/{id}"));
    walk.look("running");
    walk.browser.value("all('button.danger')[0].focus()");
    drop(release);
    walk.look("It is waiting for clerk");
    assert_eq!(walk.browser.value("document.activeElement.innerText"), "Cancel the run");
}
