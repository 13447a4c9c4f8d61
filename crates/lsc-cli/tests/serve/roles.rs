//! An app's `roles`: for anyone without one, the app and its runs do not exist.

use reqwest::Method;
use serde_json::{Value, json};

use crate::common::crm::text;
use crate::schedules::schedule;
use crate::team::{Team, User, eventually};

const ASKING: &str = r#"
def run():
    first = request_confirm("Pay Elm?", by="controller")
    second = request_confirm("Pay Oak?", by="controller")
"#;

/// The app `tasks` is for the role acme, which the clerk has and the controller lacks. `open` is for everyone.
fn team_with_two_apps() -> Team {
    let team = Team::new(ASKING);
    team.crm.configure("[apps.tasks]", "[apps.open]\nscript = \"tasks.py\"\n[apps.tasks]\nroles = [\"acme\"]");
    team.crm.project.lsc("users set clerk --role acme");
    team
}

fn yes(request: u32) -> Value {
    json!({"request": request, "answer": {"confirm": true}})
}

#[track_caller]
fn assert_hidden(team: &Team, user: &User, id: &str) {
    let described = team.web.get(&team.admin, "openapi.json").1;
    for (path, methods) in described["paths"].as_object().unwrap() {
        let path = path.trim_start_matches("/api/");
        for method in methods.as_object().unwrap().keys().map(|it| it.to_uppercase().parse::<Method>().unwrap()) {
            let body = if path.ends_with("answer") { yes(2) } else { Value::Null };
            let send = |app, run| {
                team.web.send(user, method.clone(), &path.replace("{app}", app).replace("{run}", run), body.clone())
            };
            let answer = send("tasks", id);
            assert_eq!(answer, send("unknown", "aaaaaaaaaa"), "{method} {path}");
            assert!(path == "openapi.json" || !answer.1.to_string().contains("\"tasks\""), "{path}: {answer:?}");
        }
    }
    let visitor = team.web.sign_in(user);
    for path in ["/", "/apps", "/runs", "/runs?app=tasks", "/decisions", "/schedules"] {
        assert!(!visitor.page(path).contains(">tasks<"), "{path}");
    }
    for path in ["/apps/tasks", "/runs/RUN", "/runs/RUN/flow", "/inbox/RUN", "/decisions/RUN"] {
        assert_eq!(visitor.open(&path.replace("RUN", id)).status(), 404, "{path}");
    }
    assert_eq!(visitor.submit("/apps/tasks", &[]).status(), 404);
    assert_eq!(visitor.submit(&format!("/inbox/{id}"), &[("request", "2"), ("yes", "true")]).status(), 404);
}

#[test]
fn an_app_and_its_runs_exist_only_for_those_who_have_one_of_its_roles_now() {
    let team = team_with_two_apps();
    let insider = User::add(&team.crm.project, "insider --role controller --role acme");
    let id = team.run_until(json!({}), "waiting");
    assert_eq!(team.web.post(&insider, &format!("runs/{id}/answer"), yes(1)).0, 200);
    team.report(&id, "waiting");
    assert_hidden(&team, &team.controller, &id);

    for user in [&team.clerk, &insider] {
        assert_eq!(team.web.get(user, "apps").1.as_array().unwrap().len(), 2);
        team.crm.project.lsc(&format!("users set {} --no-role acme", user.name));
        assert_hidden(&team, user, &id);
    }
    assert_eq!(team.report(&id, "waiting")["request"]["id"], 2);
}

#[test]
fn a_run_stays_hidden_when_its_app_is_taken_out_or_the_config_is_broken() {
    let team = team_with_two_apps();
    let id = team.run_until(json!({}), "waiting");
    let statuses = || {
        [(&team.controller, "/request"), (&team.clerk, "")]
            .map(|(user, end)| team.web.get(user, &format!("runs/{id}{end}")).0)
    };
    team.crm.configure("[apps.tasks]", "[apps.renamed]");
    assert_eq!(statuses(), [404, 200]);
    team.crm.configure("[apps.tasks]", "[apps.tasks");
    assert_eq!(statuses(), [503, 503]);
    team.crm.configure("", "");
    assert_eq!(statuses(), [200, 200]);
}

#[test]
fn hidden_runs_take_up_no_room_in_a_list() {
    let team = team_with_two_apps();
    let open = || {
        let id = text(&team.web.post(&team.clerk, "apps/open/runs", json!({})).1["run"]);
        team.report(&id, "waiting")["run"].clone()
    };
    let hidden = || (0..2).for_each(|_| drop(team.run_until(json!({}), "waiting")));
    let ((), first, (), second, ()) = (hidden(), open(), hidden(), open(), hidden());
    let listed = |query| {
        let runs = team.web.get(&team.controller, &format!("inbox?{query}")).1;
        runs.as_array().unwrap().iter().map(|run| run["id"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(listed("limit=2"), [second.clone(), first.clone()]);
    assert_eq!(listed("limit=2&due_after=2000-01-01T00:00:00Z"), [first, second]);
    assert_eq!([listed("limit=1").len(), listed("limit=0").len()], [1, 0]);
}

#[test]
fn a_schedule_whose_owner_lacks_the_role_is_skipped_and_only_admins_hear_of_it() {
    let team = Team::new(ASKING);
    team.crm.configure("[connectors", &schedule(""));
    team.crm.project.write("next.toml", team.crm.project.read("lsc.toml") + "roles = []\n");
    std::fs::rename(team.crm.project.path("next.toml"), team.crm.project.path("lsc.toml")).unwrap();
    let has_cause = |path, key: &str| {
        team.web.get(&team.admin, path).1[0][key].as_str()?.contains("has none of the app's roles").then_some(())
    };
    eventually(|| has_cause("alerts", "reason").and(has_cause("schedules", "flaw")));
    assert_eq!(["alerts", "schedules"].map(|path| team.web.get(&team.clerk, path).1), [json!([]), json!([])]);
}
