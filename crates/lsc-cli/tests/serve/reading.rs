//! What the pages tell a clerk: of answers, of mistakes in a form, of past runs and of failures.

use serde_json::{Value, json};

use crate::common::crm::{Crm, TASKS, text};
use crate::common::server::Response;
use crate::team::{Team, User, assert_says, eventually, header, hidden, words};

const TWO_FOR_THE_ROLE: &str = r#"
def run(wait: str):
    memo = approve({"Memo": "Fee"}, f"Post within {wait}?", by="controller", timeout="2h")
    vendor = request_choose(["Elm", "Oak"], prompt="Which vendor?", by="controller")
    return [memo, vendor]
"#;

#[test]
fn whoever_answers_second_is_told_who_was_first_and_the_first_is_led_on() {
    let team = Team::new(TWO_FOR_THE_ROLE);
    let deputy = User::add(&team.crm.project, "deputy --role controller");
    let id = team.run_until(json!({"wait": "a day"}), "waiting");
    let (path, controller) = (format!("/inbox/{id}"), team.web.sign_in(&team.controller));
    let approval = [("request", "1"), ("yes", "true"), ("text-1-1", "Toll")];
    let forms = [(); 3].map(|()| controller.form(&path, &approval));
    let mut replies =
        std::thread::scope(|scope| forms.map(|form| scope.spawn(|| form.send().unwrap())).map(|it| it.join().unwrap()));
    replies.sort_by_key(|reply| reply.status());
    let [first, again, _] = replies;
    assert_says(&again.text().unwrap(), &["You had already answered this request on", "Approved with 1 edit"]);

    let late = team.web.sign_in(&deputy).submit(&path, &[("request", "1"), ("yes", "false"), ("reason", "No")]);
    assert_says(&late.text().unwrap(), &["controller answered this request first", "Your answer was not recorded"]);
    let (status, refusal) =
        team.web.post(&deputy, &format!("runs/{id}/answer"), json!({"request": 1, "answer": {"approve": true}}));
    assert!(status == 409 && text(&refusal["error"]).contains("controller answered it on"), "{refusal}");

    team.report(&id, "waiting");
    assert_says(
        &controller.page(&header(&first, "location")),
        &["has been recorded", "Which vendor?", "Go to the next request"],
    );
    controller.submit(&path, &[("request", "2"), ("option", "1")]);
    team.report(&id, "done");
    assert_says(&controller.page("/decisions"), &["Chose Oak", "Approved with 1 edit", "done"]);
    assert_says(&controller.page(&path), &["The run has finished"]);
    assert_says(
        &team.web.sign_in(&team.clerk).page(&format!("/runs/{id}")),
        &["Waita day", "Chose Oak · controller", "MemoToll"],
    );
    let own = |user| {
        team.web.get(user, "decisions").1.as_array().unwrap().iter().map(|it| it["state"].clone()).collect::<Vec<_>>()
    };
    assert_eq!([own(&team.controller), own(&deputy)], [vec![json!("done"); 2], vec![]]);
    let stranger = User::add(&team.crm.project, "stranger");
    assert_eq!(team.web.sign_in(&stranger).open(&format!("/decisions/{id}")).status(), 404);
}

#[test]
fn the_inbox_has_the_most_urgent_first() {
    let team = Team::new("");
    for wait in ["2d", "1h", "9d"] {
        team.crm
            .project
            .write("tasks.py", format!("def run():\n    request_confirm('Within {wait}?', timeout='{wait}')\n"));
        team.run_until(json!({}), "waiting");
    }
    let inbox = words(&team.web.sign_in(&team.clerk).page("/"));
    assert_eq!(inbox.split("Within ").skip(1).map(|rest| &rest[..2]).collect::<Vec<_>>(), ["1h", "2d", "9d"]);
}

#[test]
fn a_mistake_is_named_by_its_label_and_its_field_is_marked() {
    let script = r#"
class Signoff(Shape):
    left: float = field(label="Difference left")
    note: str = field(label="Remark", pattern="[a-z]+")
    basis: Enum["cash", "accrual"]
def run():
    form = request_input(Signoff)
    signed = approve([form])
    return signed
"#;
    let team = Team::new(script);
    let (id, clerk) = (team.run_until(json!({}), "waiting"), team.web.sign_in(&team.clerk));
    let send = |fields: &[_]| clerk.submit(&format!("/inbox/{id}"), fields).text().unwrap();
    let page = send(&[("request", "1"), ("field-left", "1,250"), ("field-note", "1; 2"), ("field-basis", "cash")]);
    assert_says(&page, &["Difference left has a comma that could be read two ways", "Remark must match"]);
    assert_eq!(page.matches("aria-invalid").count(), 2);

    send(&[("request", "1"), ("field-left", "1,250.00"), ("field-note", "ok"), ("field-basis", "cash")]);
    team.report(&id, "waiting");
    let page = send(&[("request", "2"), ("yes", "true"), ("text-2-2", "barter")]);
    assert_says(&page, &["Your edit of Entry 1, basis does not fit"]);
    assert_eq!(page.matches("aria-invalid").count(), 1);
}

#[test]
fn a_blank_input_is_refused_everywhere_unless_the_app_calls_it_optional() {
    let team = Team::new("def run(memo):\n    return f'{memo}'\n");
    let start =
        |memo: Value| team.web.start_run(&team.clerk, json!({"inputs": {"memo": memo}})).map_err(|(status, _)| status);
    assert_eq!([start(Value::Null), start(json!(" "))], [Err(422), Err(422)]);
    crate::common::crm::assert_refused(&team.crm.project.lsc("run tasks --input memo="), "memo is required");
    team.crm.configure("script =", "optional = [\"memo\"]\nscript =");
    assert_eq!(team.report(&start(Value::Null).unwrap(), "done")["value"], "None");
}

#[test]
fn runs_are_found_by_input_date_and_runner_and_a_dry_run_offers_the_real_one() {
    let team =
        Team::new("def run(fee: Money, vendor):\n    for n in range(503):\n        log(vendor)\n    return fee\n");
    team.run_until(json!({"fee": 1250, "vendor": "Élm 50%"}), "done");
    let dry = team
        .web
        .start_run(&team.admin, json!({"inputs": {"fee": "7.50 EUR", "vendor": "Oak"}, "dry_run": true}))
        .unwrap();
    let today = text(&team.report(&dry, "done")["record"]["started_at"])[..10].to_owned();
    team.crm.configure("[connectors", "timezone = \"UTC\"\n[connectors");
    team.crm.project.lsc("run tasks --input fee=3 --input vendor=Ash");
    let admin = team.web.sign_in(&team.admin);
    for (query, expected) in [
        ("input=%C3%A9LM", "Élm"),
        ("input=$1,250.00", "Élm"),
        ("input=%25", "Élm"),
        ("input=ash", "Ash"),
        ("input=vendor", ""),
        ("runner=admin", "Oak"),
        (&format!("from={today}&to={today}&input=oak"), "Oak"),
        ("to=2020-01-01", ""),
        ("from=2999-01-01", ""),
    ] {
        let listed = words(&admin.page(&format!("/runs?{query}")));
        assert_eq!(
            ["Élm", "Oak", "Ash"].into_iter().filter(|it| listed.contains(it)).collect::<String>(),
            expected,
            "{query}"
        );
    }

    assert_says(
        &admin.page(&format!("/runs/{dry}")),
        &["Fee€7.50", "Run it for real", "cut after 500 lines, and lacks 3 more"],
    );
    let form = admin.page(&format!("/apps/tasks?like={dry}"));
    assert_eq!(["field-fee", "currency-fee", "field-vendor"].map(|name| hidden(&form, name)), ["7.50", "EUR", "Oak"]);
    assert_eq!(team.web.sign_in(&team.clerk).open(&format!("/apps/tasks?like={dry}")).status(), 404);
}

#[test]
fn a_failure_tells_a_clerk_what_happened_and_whom_to_ask_and_an_admin_the_detail() {
    let team = Team::new(&TASKS.replace("return {\"ids\": ids}", "return len(ids) / 0"));
    let path = format!("/runs/{}", team.run_until(json!({"count": 2}), "failed"));
    let [clerk, admin] = [&team.clerk, &team.admin].map(|user| team.web.sign_in(user).page(&path));
    assert_says(&clerk, &["its script does not handle", "It had made 2 changes", "Ask an admin: admin."]);
    assert!(!clerk.contains("RuntimeError"), "{clerk}");
    assert_says(&admin, &["RuntimeError at line 7", "return len(ids) / 0"]);

    team.crm.configure("allow_updates = true\n[apps", "[apps");
    let [clerk, admin] = [&team.clerk, &team.admin]
        .map(|user| team.web.sign_in(user).submit("/apps/tasks", &[("field-count", "1")]).text().unwrap());
    assert_says(&clerk, &["until an admin has mended", "Ask an admin"]);
    assert!(!clerk.contains("line 5") && admin.contains("line 5"), "{clerk} {admin}");
}

#[test]
fn a_reply_that_the_script_cannot_use_is_refused_and_a_cancelled_run_is_settled_from_its_page() {
    let team = Team::of(Crm::new(&TASKS.replace("made.id", "made['id']"), |_| Some(Response::HangUp)));
    let (id, admin) = (team.run_until(json!({"count": 2}), "interrupted"), team.web.sign_in(&team.admin));
    let path = format!("/runs/{id}");
    assert_says(
        &team.web.sign_in(&team.clerk).page(&path),
        &["Was this change made in Crm?", "Call 0", "Ask an admin"],
    );
    let settle = |doubt, made, result| {
        admin.submit(&format!("{path}/settle"), &[("doubt", doubt), ("made", made), ("result", result)])
    };
    assert_says(&settle("1", "true", r#"{"Id": "7"}"#).text().unwrap(), &["cannot use that reply", r#"{"Id": "7"}"#]);
    assert_eq!(settle("1", "true", r#"{"id": "7"}"#).status(), 303);

    eventually(|| (team.report(&id, "interrupted")["doubt"] == 2).then_some(()));
    assert_eq!([(); 2].map(|()| admin.submit(&format!("{path}/cancel"), &[]).status()), [303, 303]);
    assert_says(&admin.page(&path), &["Call 1", "The run stays cancelled"]);
    assert_eq!(settle("2", "false", "").status(), 303);
    assert_says(
        &settle("2", "false", "").text().unwrap(),
        &["already been settled", "admin found that it had not been made"],
    );
    assert_eq!(team.crm.received().len(), 2);
}
