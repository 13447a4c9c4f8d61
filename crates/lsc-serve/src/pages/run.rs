//! One run: its progress, its result, its flow, and what can be done about it.

use logicscript::engine::{Report, RunSummary, State};
use lsc_report::{Form, facts};
use lsc_vm::{OutputFormat, Write};
use maud::{Markup, html};

use super::layout::{badge, is_moving, marks, name_of, notices, refresh, tabs};
use super::value::text;
use super::wording::without_commands;
use super::{Visit, app, decisions, documents, failure, given, resume, see, settle, steps, writes};
use crate::http::{self, HttpResult};
use crate::refusal::Refusal;
use crate::service::{File, addressee};

pub(super) fn page(visit: &Visit<'_>) -> HttpResult {
    show(visit, None)
}

pub(super) fn show_again(visit: &Visit<'_>, refusal: &Refusal) -> HttpResult {
    show(visit, Some(refusal))
}

fn show(visit: &Visit<'_>, refusal: Option<&Refusal>) -> HttpResult {
    let (id, user_session) = (visit.call.run()?, &visit.user_session);
    let (listed, report) = (user_session.own_run(&id)?, user_session.report(&id)?);
    let (state, path, history) = (report.state.unwrap_or(listed.state), format!("/runs/{id}"), &report.history);
    let body = html! {
        @if refusal.is_none() { (refresh(state)) }
        (heading(visit, &listed, state, ""))
        (visit.problem(refusal))
        (visit.done("settled", "What you found has been recorded."))
        @if visit.fields.get("done") == Some("earlier") {
            p.note { "That form had already started this run, so no second one was started. " (run_again(&listed, "Start another")) }
        }
        (notices(&report.all_notices()))
        @if let Some(problem) = &listed.problem { (held_up(visit, problem)) }
        @if let Some(error) = &report.error { (failure::note(visit, &report, error)) }
        (next_step(visit, &listed, &report, &path)?)
        (given::cards(&user_session.service.engine.inputs(&listed)?, &report.source))
        @if let Some(result) = &report.result {
            section #result {
                div.heading { h2 { "Result" } (downloads(&path, result.format, !result.sheets.is_empty())) }
                iframe.tall[result.sheets.iter().any(|sheet| sheet.chart.is_some())] sandbox title="The result" src={ (path) "/view" } {}
            }
        }
        (decisions::section(visit, &user_session.decisions(&id)?.1))
        @if !is_moving(state) && !history.writes.is_empty() {
            section #writes {
                h2 { (lsc_report::writes_headline(&history.writes, report.dry_run).trim_end_matches('.')) }
                (writes::tables(&history.writes, Some(&format!("{path}/writes")), |write| remarks(visit, write, report.dry_run)))
            }
        }
        (documents::files(&id, &user_session.files(&id)?))
        (steps::steps(visit, &history.steps, is_moving(state)))
        @if !is_moving(state) { (steps::log(&report)) }
        @if !state.is_over() {
            (visit.form(&format!("{path}/cancel"), html! {
                div.actions { button.danger { "Cancel the run" } span.quiet { "Any change that it has made stays made." } }
            }))
        }
    };
    visit.form_page(&format!("{}: {state}", name_of(&listed.record)), "/runs", refusal, body)
}

fn heading(visit: &Visit<'_>, RunSummary { record, usage, .. }: &RunSummary, state: State, here: &str) -> Markup {
    let path = format!("/runs/{}", record.id);
    html! {
        h1 { (name_of(record)) " " (badge(state)) (marks(record)) }
        p.quiet {
            "Run " (record.id) " · started by " (record.runner) " on " (visit.time(record.started_at))
            @if !usage.cost.is_zero() { " · AI cost " (facts::dollars(usage.cost)) }
        }
        (tabs("This run", &format!("{path}{here}"), &[(&path, "Overview"), (&format!("{path}/flow"), "Flow")]))
    }
}

fn held_up(visit: &Visit<'_>, problem: &str) -> Markup {
    html! {
        div.note.warn {
            p { "The run cannot go on just now. Nothing is lost, and it is tried again by itself." }
            @if visit.user_session.person.admin { p.text { (lsc_vm::wording::capitalised(&without_commands(problem))) } }
            (visit.whom_to_ask())
        }
    }
}

/// A link to the app's form, with this run's inputs in it.
fn run_again(RunSummary { record, .. }: &RunSummary, words: &str) -> Markup {
    html! { @if let Some(app) = &record.app { a href={ (app::path_of(app)) "?like=" (record.id) } { (words) } } }
}

fn next_step(visit: &Visit<'_>, listed: &RunSummary, report: &Report, path: &str) -> Result<Markup, Refusal> {
    let RunSummary { record, request, .. } = listed;
    Ok(html! {
        @if let Some(request) = request {
            div.note.warn #request {
                p { "It is waiting for " (addressee(record, &request.by)) ", until " (visit.time(request.expires_at)) ":" }
                p { b { (text(&without_commands(&request.prompt))) } }
                @if visit.user_session.reason_to_refuse(record, request).is_none() { p { a.button.primary href={ "/inbox/" (record.id) } { "Answer" } } }
            }
        } @else if report.doubt.is_some() {
            (settle::card(visit, report, path))
        } @else if report.state == Some(State::Stopped) || report.can_be_retried {
            (resume::card(visit, &record.id, report)?)
        } @else if report.state == Some(State::Done) && report.dry_run && record.app.is_some() {
            p.note #real { "This was a dry run, so nothing was changed. " b { (run_again(listed, "Run it for real with these inputs")) } }
        }
    })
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

fn remarks(visit: &Visit<'_>, write: &Write, dry_run: bool) -> Vec<String> {
    let shown = Write { error: write.error.as_ref().map(|error| failure::error_text(visit, error)), ..write.clone() };
    lsc_report::write_remarks(&shown, dry_run).map(|remark| without_commands(&remark)).collect()
}

pub(super) fn download_writes(visit: &Visit<'_>) -> HttpResult {
    let id = visit.call.run()?;
    let report = visit.user_session.report(&id)?;
    let contents = writes::csv(&report.history.writes, |write| remarks(visit, write, report.dry_run))
        .map_err(Refusal::conflict)?;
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
    match visit.user_session.cancel(&id, None) {
        // After a double click, the run is as its sender wanted it.
        Err(refusal) if visit.user_session.own_run(&id)?.state != State::Cancelled => show_again(visit, &refusal),
        _ => Ok(see(&format!("/runs/{id}"))),
    }
}
