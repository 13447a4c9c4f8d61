//! One run: its progress, its result, its flow, and what can be done about it.

use axum::response::IntoResponse;
use logicscript::engine::{Report, RunSummary, Settlement, State};
use lsc_report::{Form, facts};
use lsc_vm::wording::shortened;
use lsc_vm::{JsonText, OutputFormat, StepRecord, StepStatus, Write};
use maud::{Markup, html};

use super::layout::{badge, marks, name_of, notices, table};
use super::{Visit, see, writes};
use crate::http::{self, HttpResult};
use crate::refusal::Refusal;
use crate::service::{File, addressee};

const LONGEST_CELL: usize = 300;
/// While a run moves, the page is loaded again and again, so it shows only the newest steps.
const LIVE_STEPS: usize = 15;

pub(super) fn page(visit: &Visit<'_>) -> HttpResult {
    let id = visit.call.run()?;
    let (listed, report) = (visit.user_session.own_run(&id)?, visit.user_session.report(&id)?);
    let (state, path, history) = (report.state.unwrap_or(listed.state), format!("/runs/{id}"), &report.history);
    let is_moving = matches!(state, State::Queued | State::Running);
    let steps = &history.steps[if is_moving { history.steps.len().saturating_sub(LIVE_STEPS) } else { 0 }..];
    let body = html! {
        (heading(visit, &listed, state, ""))
        (notices(&report.all_notices()))
        @if let Some(problem) = &listed.problem { p.note.warn { "It cannot go on now, and is tried again by itself: " (problem) "." } }
        @if let Some(error) = &report.error {
            div.note.bad { p.text { b { (error.kind) } " at line " (error.line) ": " (error.message) } @if let Some(help) = &error.help { p.text { (help) } } }
        }
        (next_step(visit, &listed, &report, &path))
        @if let Some(result) = &report.result {
            section {
                div.heading { h2 { "Result" } (downloads(&path, result.format, !result.sheets.is_empty())) }
                iframe sandbox title="The result" src={ (path) "/view" } {}
            }
        }
        @if !steps.is_empty() {
            section {
                h2 { "Steps" @if steps.len() < history.steps.len() { " (the last " (steps.len()) " of " (history.steps.len()) ")" } }
                (table(["Step", "What", "Status", "Took", "Cost", "Answer or error"], steps.iter().map(|step| step_row(step, is_moving))))
            }
        }
        @if !is_moving && !history.writes.is_empty() {
            section {
                h2 { (lsc_report::writes_headline(&history.writes, report.dry_run).trim_end_matches('.')) }
                (writes::tables(&history.writes, Some(&format!("{path}/writes")), |write| remarks(write, report.dry_run)))
            }
        }
        @if !is_moving && !history.log.is_empty() {
            section { h2 { "Log" } pre { @for line in &history.log { (lsc_report::log_line(line)) "\n" } } }
        }
        @if !state.is_over() {
            (visit.form(&format!("{path}/cancel"), html! {
                div.actions { button.danger { "Cancel the run" } span.quiet { "Any change that it has made stays made." } }
            }))
        }
    };
    let page = visit.page(&format!("{}: {state}", name_of(&listed.record)), "/runs", body);
    let seconds = if is_moving { Some("1") } else { (state == State::Waiting).then_some("20") };
    Ok((seconds.map(|seconds| [("refresh", seconds)]), page).into_response())
}

fn heading(visit: &Visit<'_>, RunSummary { record, usage, .. }: &RunSummary, state: State, here: &str) -> Markup {
    html! {
        h1 { (name_of(record)) " " (badge(state)) (marks(record)) }
        p.quiet {
            "Run " (record.id) " · started by " (record.runner) " on " (visit.time(record.started_at))
            @if !usage.cost.is_zero() { " · AI cost " (facts::dollars(usage.cost)) }
        }
        nav.tabs aria-label="This run" {
            @for (end, words) in [("", "Overview"), ("/flow", "Flow")] {
                a href={ "/runs/" (record.id) (end) } aria-current=[(end == here).then_some("page")] { (words) }
            }
        }
    }
}

fn next_step(
    visit: &Visit<'_>,
    RunSummary { record, request, .. }: &RunSummary,
    report: &Report,
    path: &str,
) -> Markup {
    let settling = |doubt| {
        html! {
            input type="hidden" name="doubt" value=(doubt);
            label.field { span { "What you saw" } textarea name="note" rows="1" {} }
            label.field {
                span { "If it was made: what the system would have answered" }
                textarea.code name="result" rows="2" placeholder="JSON" {}
                small { "Needed only if the script uses that answer." }
            }
            div.actions { button name="made" value="true" { "It was made" } button.danger name="made" value="false" { "It was not made: send it" } }
        }
    };
    html! {
        @if let Some(request) = request {
            div.note.warn {
                p { "It is waiting for " (addressee(record, &request.by)) ", until " (visit.time(request.expires_at)) ":" }
                p.text { b { (request.prompt) } }
                @if visit.user_session.reason_to_refuse(record, request).is_none() { p { a.button.primary href={ "/inbox/" (record.id) } { "Answer" } } }
            }
        } @else if let Some(doubt) = report.doubt.filter(|_| report.state != Some(State::Cancelled)) {
            section.card.column {
                h2 { "Was its last write made?" }
                @if visit.user_session.person.admin { (visit.form(&format!("{path}/settle"), settling(doubt))) }
                @else { p { "An admin must look in the connected system, and say so here. Then the run goes on." } }
            }
        } @else if report.state == Some(State::Stopped) {
            (visit.form(&format!("{path}/resume"), html! { div.actions { button.primary { "Go on with the run" } } }))
        }
    }
}

fn downloads(path: &str, format: OutputFormat, has_tables: bool) -> Markup {
    let natural = Form::natural(format);
    let others = [has_tables.then_some(Form::Xlsx), Some(Form::Pdf), Some(Form::Json)].into_iter().flatten();
    let others = others.filter(|form| *form != natural && form.check(Some(format)).is_ok());
    html! {
        div.actions {
            a.button.primary href={ (path) "/download" } { "Download " (natural) }
            @for form in others { a.button href={ (path) "/download?format=" (form.extension()) } { (form) } }
        }
    }
}

fn step_row(step: &StepRecord, is_moving: bool) -> [Markup; 6] {
    let (tone, status) = match step.status {
        StepStatus::Done => ("good", "done"),
        StepStatus::Failed => ("bad", "failed"),
        StepStatus::Handled => ("warn", "handled"),
        StepStatus::Unsent => ("", "not sent"),
        StepStatus::Waiting if is_moving => ("busy", "running"),
        StepStatus::Waiting => ("warn", "waiting"),
    };
    let said = facts::said(step, LONGEST_CELL);
    [
        html! { b { (step.start.kind.to_string().replace('_', " ")) } " " span.quiet { "line\u{A0}" (step.start.line) } },
        html! { span.text { (shortened(&step.start.subject, LONGEST_CELL)) } },
        html! { span.badge.(tone) { (status) } },
        html! { (facts::took(&step.detail).replace(' ', "\u{A0}")) },
        html! { (facts::dollars(step.detail.cost)) },
        html! {
            @if !said.is_empty() { code { (said) } }
            @if !step.left_out.is_empty() {
                details {
                    summary { "Rows left out" }
                    ul { @for row in &step.left_out { li.text { (facts::left_out(row)) } } }
                }
            }
        },
    ]
}

fn remarks(write: &Write, dry_run: bool) -> Vec<String> {
    lsc_report::write_remarks(write, dry_run).collect()
}

pub(super) fn download_writes(visit: &Visit<'_>) -> HttpResult {
    let id = visit.call.run()?;
    let report = visit.user_session.report(&id)?;
    let contents =
        writes::csv(&report.history.writes, |write| remarks(write, report.dry_run)).map_err(Refusal::conflict)?;
    Ok(http::download(File { form: Form::Csv, name: format!("writes-{id}.csv"), contents }))
}

pub(super) fn view(visit: &Visit<'_>) -> HttpResult {
    let file = visit.user_session.result(&visit.call.run()?, Some(Form::Html.extension()))?;
    Ok(http::sandboxed(file.form.media_type(), file.contents))
}

pub(super) fn download(visit: &Visit<'_>) -> HttpResult {
    Ok(http::download(visit.user_session.result(&visit.call.run()?, visit.fields.get("format"))?))
}

pub(super) fn flow_page(visit: &Visit<'_>) -> HttpResult {
    let listed = visit.user_session.own_run(&visit.call.run()?)?;
    let body = html! {
        (heading(visit, &listed, listed.state, "/flow"))
        iframe.tall sandbox title="The run on the flow of its script" src={ "/runs/" (listed.record.id) "/picture" } {}
    };
    Ok(visit.page(&format!("The flow of {}", name_of(&listed.record)), "/runs", body))
}

pub(super) fn picture(visit: &Visit<'_>) -> HttpResult {
    Ok(http::sandboxed(Form::Html.media_type(), visit.user_session.flow(&visit.call.run()?, |picture| picture.html())?))
}

pub(super) fn cancel(visit: &Visit<'_>) -> HttpResult {
    let id = visit.call.run()?;
    visit.user_session.cancel(&id, None).map(|_| see(&format!("/runs/{id}")))
}

pub(super) fn resume(visit: &Visit<'_>) -> HttpResult {
    let id = visit.call.run()?;
    visit.user_session.resume(&id).map(|_| see(&format!("/runs/{id}")))
}

pub(super) fn settle(visit: &Visit<'_>) -> HttpResult {
    let (id, form) = (visit.call.run()?, &visit.fields);
    let result = form.text("result").map(JsonText::parse).transpose();
    let settlement = match form.parsed("made")?.ok_or_else(|| Refusal::unfit("say whether it was made"))? {
        true => Settlement::Made(result.map_err(|error| Refusal::unfit(format!("the answer is not JSON: {error}")))?),
        false => Settlement::NotMade,
    };
    visit.user_session.settle(&id, form.parsed("doubt")?.unwrap_or(0), settlement, form.text("note"))?;
    Ok(see(&format!("/runs/{id}")))
}
