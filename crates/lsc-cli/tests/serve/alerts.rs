//! What has gone wrong is in the Inbox of those who can act on it, for as long as it needs them.

use serde_json::{Value, json};

use crate::common::crm::{Crm, TASKS, text};
use crate::common::server::Response;
use crate::schedules::{schedule, status};
use crate::team::{Team, Web, eventually, hidden};

fn alert(team: &Team, is_it: impl Fn(&Value) -> bool) -> Value {
    eventually(|| team.web.get(&team.admin, "alerts").1.as_array()?.iter().find(|alert| is_it(alert)).cloned())
}

#[test]
fn the_failures_of_a_schedule_are_one_alert_for_its_owner_and_the_admins_until_it_is_dismissed() {
    let team = Team::new("def run():\n    assert 1 > 2, \"The <books> do not balance\"\n");
    team.run_until(json!({}), "failed");
    team.crm.configure("[connectors", &schedule(""));
    status(&team, |schedule| schedule["last_state"] == "failed");
    alert(&team, |alert| alert["kind"] == "failed" && alert["times"].as_u64() > Some(1));
    team.crm.configure("", "");
    // A slot may have been skipped on a busy machine, and the last run may have yet to fail.
    let count = |state| team.web.get(&team.admin, &format!("runs?state={state}")).1.as_array().unwrap().len();
    let failed = eventually(|| {
        std::thread::sleep(std::time::Duration::from_secs(1));
        let failed = alert(&team, |alert| alert["kind"] == "failed");
        (count("queued") + count("running") == 0 && failed["times"] == count("failed") - 1).then_some(failed)
    });

    let [clerk, controller, admin] = [&team.clerk, &team.controller, &team.admin].map(|user| team.web.sign_in(user));
    let (headline, cause) = ("The run of tasks on the schedule often failed", "The &lt;books&gt; do not balance");
    let sees =
        [&clerk, &controller, &admin].map(|it| it.page("/")).map(|page| [headline, cause].map(|it| page.contains(it)));
    assert_eq!(sees, [[true, false], [false, false], [true, true]]);

    let dismiss = format!("/alerts/{}/dismiss", text(&failed["id"]));
    let page = clerk.page("/");
    let seen = hidden(page.split_once(&dismiss).unwrap().1, "at");
    controller.submit(&dismiss, &[("at", &seen)]);
    clerk.submit(&dismiss, &[("at", "2020-01-01T00:00:00Z")]);
    assert!(admin.page("/").contains(headline));
    clerk.submit(&dismiss, &[("at", &seen)]);
    assert!(!admin.page("/").contains(headline));
}

#[test]
fn a_skipped_slot_raises_an_alert_that_says_why() {
    let team = Team::new(TASKS);
    team.crm.configure("[connectors", &schedule("inputs = { count = 1 }"));
    let skipped = alert(&team, |alert| alert["kind"] == "skipped");
    assert!(text(&skipped["reason"]).contains("lacks confirmed = true"), "{skipped}");
    assert!(team.web.sign_in(&team.clerk).page("/").contains("on the schedule often was skipped"));
}

#[test]
fn a_write_in_doubt_has_an_alert_until_it_is_settled_even_if_its_run_is_cancelled() {
    let team = Team::of(Crm::new(TASKS, |_| Some(Response::json(503, json!([])))));
    let id = team.run_until(json!({"count": 1}), "interrupted");
    let doubt = alert(&team, |alert| alert["kind"] == "unknown_write" && alert["run"] == id);
    assert_eq!(team.web.post(&team.admin, &format!("alerts/{}/dismiss", text(&doubt["id"])), json!({})).0, 409);
    team.web.post(&team.clerk, &format!("runs/{id}/cancel"), json!({}));
    alert(&team, |alert| alert["id"] == doubt["id"] && alert["at"] != doubt["at"]);
    assert!(team.web.sign_in(&team.clerk).page("/").contains("A write of tasks was cut off"));
    assert_eq!(team.web.post(&team.admin, &format!("runs/{id}/settle"), json!({"doubt": 1, "made": false})).0, 200);
    assert_eq!(team.web.get(&team.admin, "alerts").1, json!([]));
}

#[test]
fn a_command_line_that_was_killed_during_a_write_raises_an_alert() {
    let (crm, has_arrived, _release) = Crm::holding(TASKS, "Call 0");
    let mut running = crm.spawn("run tasks --yes --input count=1");
    has_arrived.recv().unwrap();
    running.kill().and_then(|()| running.wait()).unwrap();
    alert(&Team::of(crm), |alert| alert["kind"] == "unknown_write");
}

#[test]
fn a_run_that_workers_cannot_go_on_with_raises_an_alert_when_that_lasts() {
    let mut team = Team::new(&TASKS.replace("    ids = []", "    request_confirm(\"Go?\")\n    ids = []"));
    let id = team.run_until(json!({"count": 1}), "waiting");
    team.crm.configure("a-token-for-tests", "${NO_SUCH_TOKEN}");
    team.web.post(&team.clerk, &format!("runs/{id}/answer"), json!({"request": 1, "answer": {"confirm": true}}));
    eventually(|| team.web.get(&team.clerk, "runs").1[0]["problem"].as_str().map(drop));
    assert_eq!(team.web.get(&team.admin, "alerts").1, json!([]));

    team.crm.change_store("UPDATE runs SET tell_at = tell_at - 600000000");
    team.web = Web::start(&team.crm.project);
    assert!(text(&alert(&team, |alert| alert["kind"] == "stuck")["detail"]).contains("NO_SUCH_TOKEN"));
    team.crm.configure("", "");
    team.web.post(&team.clerk, &format!("runs/{id}/resume"), Value::Null);
    team.report(&id, "done");
    assert_eq!(team.web.get(&team.admin, "alerts").1, json!([]));
}
