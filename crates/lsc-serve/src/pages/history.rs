//! The lists of runs and of schedules.

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use logicscript::engine::{Filter, RunSummary, State};
use lsc_report::facts;
use maud::html;
use strum::VariantNames;

use super::app::path_of;
use super::layout::{badge, marks, name_of, table};
use super::wording::without_commands;
use super::{Visit, given};
use crate::background::ScheduleStatus;
use crate::http::{Fields, HttpResult};
use crate::refusal::Refusal;

pub(super) const PAGE: u32 = 50;
const FILTERS: [&str; 6] = ["input", "app", "state", "runner", "from", "to"];

pub(super) fn runs(visit: &Visit<'_>) -> HttpResult {
    let (fields, user_session) = (&visit.fields, &visit.user_session);
    let asked = fields.filter(PAGE)?;
    let (since, until) = (start_of_day(visit, "from", 0)?, start_of_day(visit, "to", 1)?);
    let started_before = asked.started_before.into_iter().chain(until).min();
    let filter = Filter { most: Some(PAGE + 1), started_since: since, started_before, due_after: None, ..asked };
    let (mut runs, apps) = (user_session.history(filter.clone())?, &user_session.settings()?.apps);
    let has_more = runs.drain(runs.len().min(PAGE as usize)..).next().is_some();
    let row = |run: &RunSummary| {
        [
            html! { a href={ "/runs/" (run.record.id) } { (name_of(&run.record)) } (marks(&run.record)) },
            given::in_short(&user_session.service.engine.inputs(run).unwrap_or_default()),
            badge(run.state),
            visit.time(run.record.started_at),
            html! { (run.record.runner) },
            html! { @if run.writes_sent > 0 { (run.writes_sent) } },
            html! { (facts::dollars(run.usage.cost)) },
        ]
    };
    let kept = Fields::encoded(
        FILTERS.into_iter().filter_map(|name| Some((name, fields.get(name).filter(|it| !it.is_empty())?))),
    );
    let body = html! {
        h1 { "Runs" }
        form.filters {
            label { "Input" input type="search" name="input" value=[fields.get("input")] placeholder="Search"; }
            label {
                "App"
                select name="app" {
                    option value="" { "Every app" }
                    @for app in apps.keys().filter(|app| user_session.may_see_app(app)) { option selected[filter.app.as_ref() == Some(app)] value=(app) { (app) } }
                }
            }
            label {
                "State"
                select name="state" {
                    option value="" { "Any state" }
                    @for &state in State::VARIANTS { option selected[fields.get("state") == Some(state)] { (state) } }
                }
            }
            @if user_session.person.admin { label { "Started by" input name="runner" value=[fields.get("runner")] placeholder="Anyone" list="people"; } }
            label { "From" input type="date" name="from" value=[fields.get("from")]; }
            label { "To" input type="date" name="to" value=[fields.get("to")]; }
            button { "Show" }
        }
        @if user_session.person.admin {
            datalist #people { @for person in user_session.service.people.list()? { option value=(person.name) {} } }
        }
        @if runs.is_empty() { p.empty { @if kept.is_empty() { "There is no run yet." } @else { "No run matches. " a href="/runs" { "Show all" } } } }
        @else { (table(["App", "Inputs", "State", "Started", "By", "Writes", "AI cost"], runs.iter().map(row))) }
        @if let Some(last) = runs.last().filter(|_| has_more) {
            p.more { a.button href={ "?before=" (last.record.started_at) "&" (kept) } { "Older" } }
        }
    };
    Ok(visit.page("Runs", "/runs", body))
}

/// The start of the day that lies this many days after the date in a field.
fn start_of_day(visit: &Visit<'_>, field: &str, days: i64) -> Result<Option<Timestamp>, Refusal> {
    let start =
        |day: Date| day.checked_add(days.days())?.to_zoned_datetime(visit.zone.clone()).map(|start| start.timestamp());
    visit.fields.parsed(field)?.map(start).transpose().map_err(Refusal::unfit)
}

pub(super) fn schedules(visit: &Visit<'_>) -> HttpResult {
    let schedules = visit.user_session.schedules()?;
    let row = |schedule: &ScheduleStatus| {
        [
            html! { b { (schedule.name) } },
            html! { a href=(path_of(&schedule.app)) { (schedule.app) } },
            html! { code { (schedule.cron) } " " (schedule.timezone) },
            html! { (schedule.owner) },
            html! {
                @if let Some(next) = schedule.next_at { (visit.time(next)) }
                @if let Some(flaw) = &schedule.flaw { p.wrong { b { "It cannot work: " } (without_commands(flaw).trim_end_matches('.')) "." } }
            },
            html! {
                @if let (Some(run), Some(state), Some(at)) = (&schedule.last_run, schedule.last_state, schedule.last_started_at) {
                    (badge(state)) " " a href={ "/runs/" (run) } { (visit.time(at)) }
                }
                @if let Some(problem) = &schedule.problem { p.wrong { (without_commands(problem)) } }
            },
        ]
    };
    let body = html! {
        h1 { "Schedules" }
        @if schedules.is_empty() { p.empty { "You have no schedule. They are set in lsc.toml." } }
        @else { (table(["Schedule", "App", "When", "Owner", "Next", "Last run"], schedules.iter().map(row))) }
    };
    Ok(visit.page("Schedules", "/schedules", body))
}
