//! Schedules: each slot fires once, or is tried again, or someone is told.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::common::crm::{Crm, TASKS, calls, text};
use crate::common::server::Response;
use crate::team::{Team, User, Web, eventually};
use crate::work::{READ, READING};

pub fn schedule(more: &str) -> String {
    format!(
        "[schedules.often]\napp = \"tasks\"\ncron = \"* * * * * *\"\ntimezone = \"UTC\"\nowner = \"clerk\"\n{more}\n[connectors"
    )
}

/// Its slot was at midnight today, and the server comes to it now. It gives that day.
pub fn with_slot_due(team: &Team, settings: &str, days_away: i64) -> jiff::civil::Date {
    // The test must not meet a midnight.
    let hour = Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).hour();
    let zone = if (2..22).contains(&hour) { "UTC" } else { "Asia/Tokyo" };
    let settings = settings.replace("* * * * * *", "0 0 * * *").replace("UTC", zone);
    team.crm.configure("[connectors", &settings);
    let passed = Timestamp::now() - (24 * days_away).hours();
    let (times, passed) = (format!("0 0 * * * Some(\"{zone}\")"), passed.as_microsecond());
    team.crm.change_store(&format!(
        "INSERT INTO schedules (name, times, slot) VALUES ('often', '{times}', {passed})
         ON CONFLICT (name) DO UPDATE SET times = excluded.times, slot = excluded.slot"
    ));
    Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::get(zone).unwrap()).date()
}

pub fn status(team: &Team, is_it: impl Fn(&Value) -> bool) -> Value {
    eventually(|| Some(team.web.get(&team.clerk, "schedules").1[0].clone()).filter(&is_it))
}

#[test]
fn a_slot_fires_once_among_several_servers_and_across_a_kill() {
    let crm = Crm::new("def run(word: str):\n    return word\n", |_| None);
    crm.configure("[connectors", &schedule("inputs = { word = \"close\" }"));
    let mut team = Team::of(crm);
    let others = [(); 2].map(|()| Web::start(&team.crm.project));
    let fired = |web: &Web| web.logged("a schedule fired").iter().map(|event| text(&event["slot"])).collect::<Vec<_>>();
    eventually(|| (team.web.get(&team.clerk, "runs?state=done").1.as_array().unwrap().len() >= 4).then_some(()));
    let mut slots = Vec::new();
    for mut web in others.into_iter().chain([std::mem::replace(&mut team.web, Web::start(&team.crm.project))]) {
        web.child.kill().and_then(|()| web.child.wait()).unwrap();
        slots.extend(fired(&web));
    }
    let before = fired(&team.web).len();
    slots.extend(eventually(|| Some(fired(&team.web)).filter(|fired| fired.len() > before)));
    assert_eq!(slots.iter().collect::<BTreeSet<_>>().len(), slots.len(), "{slots:?}");
    let last = text(&team.web.get(&team.clerk, "schedules").1[0]["last_run"]);
    assert_eq!(
        (team.report(&last, "done")["value"].clone(), team.web.get(&team.controller, "schedules").1),
        (json!("close"), json!([]))
    );
}

#[test]
fn a_slot_is_skipped_without_a_confirmation_and_while_the_last_run_is_computing() {
    let (crm, has_arrived, _release) = Crm::holding(READING, READ);
    crm.configure("[connectors", &schedule(""));
    let team = Team::of(crm);
    let problem_has = |words: &str| {
        eventually(|| team.web.get(&team.clerk, "schedules").1[0]["problem"].as_str()?.contains(words).then_some(()))
    };
    problem_has("lacks confirmed = true");
    team.crm.configure("[connectors", &schedule("confirmed = true"));
    has_arrived.recv().unwrap();
    problem_has("had not finished");
    assert_eq!(team.web.get(&team.admin, "runs").1.as_array().unwrap().len(), 1);
}

#[test]
fn a_slot_that_meets_an_outage_is_tried_again_with_the_dates_of_its_own_day() {
    let mut team = Team::new(&TASKS.replace("count: int", "count: int, day: Date"));
    let settings = schedule("confirmed = true\ninputs = { count = 1, day = { date = \"end of last month\" } }");
    team.crm.token = "${NO_SUCH_TOKEN}";
    let day = with_slot_due(&team, &settings, 1);
    status(&team, |schedule| schedule["problem"].as_str().is_some_and(|problem| problem.contains("is tried again")));
    team.crm.project.write("lsc.toml", team.crm.project.read("lsc.toml").replace(team.crm.token, "a-token-for-tests"));

    let done = status(&team, |schedule| schedule["last_state"] == "done");
    let report = team.report(&text(&done["last_run"]), "done");
    assert_eq!(report["inputs"]["day"], (day.first_of_month() - 1.day()).to_string());
    assert_eq!((&report["record"]["schedule"], &done["problem"]), (&json!("often"), &Value::Null));
    assert_eq!((team.crm.received(), team.web.get(&team.admin, "alerts").1), (calls([0]), json!([])));
}

#[test]
fn a_scheduled_run_whose_read_meets_an_outage_goes_on_by_itself_and_repeats_no_write() {
    let is_down = Arc::new(AtomicBool::new(true));
    let outage = is_down.clone();
    let refusal =
        || Response::json(403, json!([{"errorCode": "SERVER_UNAVAILABLE", "message": "Down for maintenance"}]));
    let team = Team::of(Crm::new(READING, move |asked| (asked == READ && outage.load(Ordering::SeqCst)).then(refusal)));
    with_slot_due(&team, &schedule("confirmed = true"), 1);
    eventually(|| team.web.get(&team.clerk, "alerts").1[0]["reason"].as_str()?.contains("tried again").then_some(()));
    is_down.store(false, Ordering::SeqCst);
    status(&team, |schedule| schedule["last_state"] == "done");
    let writes: Vec<String> = team.crm.received().into_iter().filter(|asked| asked != READ).collect();
    assert_eq!((writes, team.web.get(&team.admin, "alerts").1), (calls(0..2), json!([])));
}

#[test]
fn slots_that_were_missed_while_no_server_ran_raise_an_alert_and_the_latest_fires() {
    let team = Team::new("def run():\n    return 1\n");
    with_slot_due(&team, &schedule(""), 3);
    status(&team, |schedule| schedule["last_state"] == "done");
    let alerts = team.web.get(&team.clerk, "alerts").1;
    assert!(text(&alerts[0]["reason"]).contains("No server was firing schedules") && alerts[1].is_null(), "{alerts}");
    assert_eq!(team.web.get(&team.admin, "runs").1.as_array().unwrap().len(), 1);
}

#[test]
fn a_schedule_that_cannot_work_is_flagged_before_its_slot() {
    let crm = Crm::new(TASKS, |_| None);
    let (admin, web) = (User::add(&crm.project, "clerk --admin"), Web::start(&crm.project));
    let sound = schedule("confirmed = true\ninputs = { count = 1 }").replace("* * * * * *", "0 0 29 2 *");
    for (usual, instead, flaw) in [
        ("", "", None),
        ("confirmed = true", "", Some("lacks confirmed = true")),
        ("count = 1", "", Some("an input that was not given: count")),
        ("count = 1", "count = { date = \"today\" }", Some("the input count")),
        ("\"clerk\"", "\"gone\"", Some("there is no user gone")),
        ("29 2", "31 2", Some("would never fire")),
        ("[schedules", "require_approval = true\n[schedules", Some("has no approved version")),
        ("allow_updates = true", "", Some("the script cannot run")),
    ] {
        crm.configure("[connectors", &sound);
        crm.project.write("lsc.toml", crm.project.read("lsc.toml").replacen(usual, instead, 1));
        let findings = crm.json("doctor");
        let finding = findings.as_array().unwrap().iter().find(|it| it["subject"] == "schedule often").unwrap();
        let listed = &web.get(&admin, "schedules").1[0]["flaw"];
        assert_eq!(
            (finding["status"] == "ok", listed.is_null()),
            (flaw.is_none(), flaw.is_none()),
            "{finding} {listed}"
        );
        if let Some(flaw) = flaw {
            assert!(text(&finding["message"]).contains(flaw) && text(listed).contains(flaw), "{finding} {listed}");
            assert!(web.sign_in(&admin).page("/schedules").contains("It cannot work"));
        }
    }
}
