//! The whole walk in a real browser.

use serde_json::json;

use crate::team::eventually;
use crate::walk::Walk;

const REMINDERS: &str = r#""""Calls customers whose invoices are overdue."""

class Params(Parameters):
    least: float = field(default=100, ge=0, label="Least amount to chase")

def run(as_of: Date, params: Params):
    due = [{"Customer": "Elm Properties", "Owed": money(1200.5)}, {"Customer": "Oak Freight", "Owed": money(310)}]
    drafts = [merge(row, {"Subject": f"Call {row.Customer} about {as_of}"}) for row in due if row.Owed.amount > params.least]
    calls = approve(drafts, "Make these calls?", by="controller")
    for call in calls:
        Crm.sf_create_record(sobject="Task", record={"Subject": call.Subject})
    return workbook(sheet("Calls", calls, totals={"Owed": "sum"}))
"#;

#[test]
#[ignore = "needs .ci/services"]
fn a_clerk_starts_a_run_a_controller_edits_and_approves_it_and_the_clerk_downloads_the_workbook() {
    let walk = Walk::new(REMINDERS);
    let Walk { browser, team } = &walk;
    walk.sign_in(&team.clerk, "/apps");
    walk.look("Calls customers");
    browser.click("a.title");
    walk.look("Start a run");
    browser.value("all('[name=field-as_of]')[0].value = '2027-03-31'");
    browser.click("button.primary");
    walk.look("This run can change data");
    browser.click("button.primary");
    walk.look("It is waiting for the role controller");
    let id = team.crm.last_run().unwrap().0;
    walk.open(&format!("/inbox/{id}"));
    walk.look("This request is for the role controller");

    walk.sign_in(&team.controller, "/");
    walk.look("Make these calls?");
    browser.click("a.title");
    walk.look("$1,200.50");
    assert_eq!(
        browser.value("all('tr.entry:not(#plan *)').map(card => card.querySelectorAll('textarea, input').length)"),
        json!([2, 2])
    );
    walk.look("A yes sends 2 writes");
    browser.type_into("[name=text-1-4]", ", gently");
    browser.click("button.primary");
    walk.look("Nothing has been sent yet");
    assert!(browser.value("all('#plan')[0].innerText").as_str().unwrap().contains("2027-03-31, gently"));
    assert!(team.crm.received().is_empty());
    browser.click("button.primary");
    walk.look("Your answer has been recorded");
    team.report(&id, "done");
    assert_eq!(
        team.crm.received(),
        ["Call Elm Properties about 2027-03-31", "Call Oak Freight about 2027-03-31, gently"]
    );

    walk.sign_in(&team.clerk, &format!("/runs/{id}"));
    walk.look("Result");
    let folder = json!({"behavior": "allow", "downloadPath": team.crm.project.path("downloads")});
    browser.post("/goog/cdp/execute", json!({"cmd": "Browser.setDownloadBehavior", "params": folder}));
    browser.click("a.button.primary");
    let mut workbook: calamine::Xlsx<_> =
        eventually(|| calamine::open_workbook(team.crm.project.path("downloads/tasks.xlsx")).ok());
    let rows = calamine::Reader::worksheet_range(&mut workbook, "Calls").unwrap();
    assert_eq!((rows[(2, 2)].to_string(), rows[(3, 1)].to_string()), (team.crm.received()[1].clone(), "1510.5".into()));

    browser.click("nav.tabs a:last-child");
    walk.look("Flow");
    browser.post("/frame", json!({"id": 0}));
    eventually(|| (browser.value("all('.box.write').length") == 1).then_some(()));
}
