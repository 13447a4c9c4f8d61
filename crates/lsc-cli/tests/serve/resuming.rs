//! Going on with a run that failed at a limit or at a read.

use serde_json::{Value, json};

use crate::common::crm::{Crm, TASKS, calls, text};
use crate::common::server::Response;
use crate::team::{Team, assert_says};
use crate::work::{READ, READING};

/// Each key of the value has a place in this schema of the API's description.
#[track_caller]
fn assert_described(team: &Team, schema: &str, value: &Value) {
    let described = &team.web.get(&team.admin, "openapi.json").1["components"]["schemas"][schema]["properties"];
    let missing: Vec<_> = value.as_object().unwrap().keys().filter(|key| described.get(key).is_none()).collect();
    assert!(missing.is_empty(), "{schema} lacks {missing:?}");
}

#[test]
fn only_an_admin_raises_a_limit_and_then_no_write_is_sent_twice() {
    let team = Team::new(TASKS);
    team.crm.configure("script =", "limits = { max_updates = 2 }\nscript =");
    let id = team.run_until(json!({"count": 5}), "failed");
    let (report, path) = (team.report(&id, "failed"), format!("runs/{id}/resume"));
    assert_eq!((&report["resumable"], &report["error"]["limit"]), (&json!(true), &json!("max_updates")));
    assert_described(&team, "Report", &report);
    assert_described(&team, "Failure", &report["error"]);
    for (user, limits, status, cause) in [
        (&team.controller, json!({}), 404, "no such run"),
        (&team.clerk, json!({}), 409, "an admin has raised its limit max_updates"),
        (&team.clerk, json!({"max_updates": 9}), 403, "only an admin can raise a limit"),
        (&team.admin, json!({"max_updates": 1}), 422, "can only be raised"),
        (&team.admin, json!({"max_updates": 2.5}), 422, "a whole number"),
        (&team.admin, json!({"updates": 9}), 422, "there is no limit updates"),
    ] {
        let (found, refusal) = team.web.post(user, &path, json!({"limits": limits}));
        assert!(found == status && text(&refusal["error"]).contains(cause), "{limits}: {found} {refusal}");
    }
    assert_eq!(team.web.post(&team.admin, &path, json!({"limits": {"max_updates": 3}})).0, 200);
    team.report(&id, "failed");

    let [clerk, admin] = [&team.clerk, &team.admin].map(|user| team.web.sign_in(user));
    let raise = |value| [("limit", "max_updates"), ("value", value)];
    assert_says(&clerk.page(&format!("/runs/{id}")), &["An admin must raise its limit first"]);
    assert_says(&admin.page(&format!("/runs/{id}")), &["New limit for max_updates", "It is 3 now"]);
    assert_eq!(clerk.submit(&format!("/{path}"), &raise("4")).status(), 403);
    assert_eq!(["many", "4"].map(|value| admin.submit(&format!("/{path}"), &raise(value)).status()), [422, 303]);
    team.report(&id, "failed");

    team.crm.configure("script =", "limits = { max_updates = 5 }\nscript =");
    assert_eq!(clerk.submit(&format!("/{path}"), &[]).status(), 303);
    team.report(&id, "done");
    assert_eq!(team.crm.received(), calls(0..5));
}

#[test]
fn a_run_that_ran_out_of_operations_goes_on_with_more() {
    let team = Team::new("def run():\n    return sum([n for n in range(5000)])\n");
    team.crm.configure("script =", "limits = { operations = 100 }\nscript =");
    let id = team.run_until(json!({}), "failed");
    let raised = team.web.post(&team.admin, &format!("runs/{id}/resume"), json!({"limits": {"operations": 100_000}}));
    assert_eq!(raised.0, 200, "{raised:?}");
    assert_eq!(team.report(&id, "done")["value"], 12_497_500);
}

#[test]
fn a_clerk_goes_on_after_a_failed_read_and_not_after_a_mistake_of_the_script() {
    let mut is_down = true;
    let fail_once = move |subject: &str| {
        (subject == READ && std::mem::take(&mut is_down)).then(|| Response::json(400, json!([{"message": "Not now"}])))
    };
    let team = Team::of(Crm::new(READING, fail_once));
    let (id, clerk) = (team.run_until(json!({}), "failed"), team.web.sign_in(&team.clerk));
    assert_says(&clerk.page(&format!("/runs/{id}")), &["the step that failed is tried again", "Go on with the run"]);
    assert_eq!(clerk.submit(&format!("/runs/{id}/resume"), &[]).status(), 303);
    team.report(&id, "done");
    assert_eq!(team.crm.received(), ["Call 0", READ, READ, "Call 1"]);

    team.crm.project.write("tasks.py", "def run(count: int):\n    return 1 / count\n");
    let id = team.run_until(json!({"count": 0}), "failed");
    assert!(!clerk.page(&format!("/runs/{id}")).contains("Go on with the run"));
    assert_eq!(team.web.post(&team.clerk, &format!("runs/{id}/resume"), Value::Null).0, 409);
}

#[test]
fn a_hold_is_named_in_its_request_as_the_description_says() {
    let team = Team::new(TASKS);
    let first = team.run_until(json!({"count": 1}), "done");
    let second = team.run_until(json!({"count": 1}), "waiting");
    let request = &team.web.get(&team.clerk, &format!("runs/{second}/request")).1["request"];
    assert_eq!((&request["hold"], &request["repeats_run"]), (&json!("repeat"), &json!(first)));
    assert_described(&team, "Asked", request);
}
