//! Answers that have been given: a person's own, and those of one run with what has become of it.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use logicscript::engine::{Decision, RunId, RunSummary, State};
use lsc_report::decisions::{in_words, place_in_words};
use lsc_vm::wording::counted;
use lsc_vm::{Answer, Data};
use maud::{Markup, html};

use super::history::PAGE;
use super::layout::{badge, marks, name_of, refresh, table};
use super::value::{read_only, text};
use super::wording::{label_for, without_commands};
use super::{Visit, inbox};
use crate::http::HttpResult;
use crate::service::{PastDecision, addressee};

pub(super) fn list(visit: &Visit<'_>) -> HttpResult {
    let mut past = visit.user_session.past_decisions(visit.fields.parsed("before")?, PAGE + 1)?;
    let has_more = past.drain(past.len().min(PAGE as usize)..).next().is_some();
    let row = |PastDecision { decision, run, .. }: &PastDecision| {
        [
            html! { a href={ "/decisions/" (decision.run) } { (prompt(decision)) } },
            html! { (name_of(&run.record)) (marks(&run.record)) },
            text(&in_words(&decision.answer, &decision.chosen)),
            visit.time(decision.at),
            badge(run.state),
        ]
    };
    let body = html! {
        (inbox::heading("/decisions"))
        @if past.is_empty() { p.empty { "You have not answered a request yet." } }
        @else { (table(["Request", "App", "Answer", "When", "The run"], past.iter().map(row))) }
        @if let Some(last) = past.last().filter(|_| has_more) { p.more { a.button href={ "?before=" (last.decision.at) } { "Older" } } }
    };
    Ok(visit.page("Your decisions", "/", body))
}

pub(super) fn page(visit: &Visit<'_>) -> HttpResult {
    show(visit, &visit.call.run()?, None)
}

/// For an answer to a request that was no longer waiting.
pub(super) fn too_late(visit: &Visit<'_>, id: &RunId, request: u32) -> HttpResult {
    Ok((StatusCode::CONFLICT, show(visit, id, Some(request))?).into_response())
}

fn show(visit: &Visit<'_>, id: &RunId, missed: Option<u32>) -> HttpResult {
    let (run, decisions) = visit.user_session.decisions(id)?;
    let record = &run.record;
    let body = html! {
        // A page that came of sending a form has no address from which to get it again.
        @if missed.is_none() { (refresh(run.state)) }
        h1 data-perishable[missed.is_none()] { (name_of(record)) " " (badge(run.state)) (marks(record)) }
        p.quiet {
            "Started by " (record.runner) " on " (visit.time(record.started_at))
            @if visit.user_session.own_run(id).is_ok() { " · " a href={ "/runs/" (id) } { "See the run" } }
        }
        (visit.done("answered", "Your answer has been recorded."))
        @if let Some(number) = missed { (why_missed(visit, &run, decisions.iter().find(|it| it.request.id == number))) }
        (outcome(visit, &run))
        (section(visit, &decisions))
        p.more { a href="/" { "Go to the Inbox" } @if missed.is_some() { " · " a href={ "/decisions/" (id) } { "Follow this run" } } }
    };
    Ok(visit.page(&format!("Decisions on {}", name_of(record)), "/", body))
}

fn why_missed(visit: &Visit<'_>, run: &RunSummary, decision: Option<&Decision>) -> Markup {
    let said =
        |it: &Decision| html! { " on " (visit.time(it.at)) ": " b { (text(&in_words(&it.answer, &it.chosen))) } "." };
    html! {
        p.note.warn role="alert" {
            @match decision {
                Some(Decision { answer: Answer::Timeout, .. }) => "The time for this request was up, so your answer was not recorded.",
                Some(own) if own.by == visit.user_session.person.name => {
                    "You had already answered this request" (said(own)) " That answer stands, and nothing more was recorded."
                }
                Some(other) => { b { (other.by) } " answered this request first," (said(other)) " Your answer was not recorded." }
                None if run.state == State::Cancelled => "The run had been cancelled, so your answer was not recorded.",
                None => "This request was no longer waiting, so your answer was not recorded.",
            }
        }
    }
}

/// As much of a run's state as someone who answered one of its requests may know.
fn outcome(visit: &Visit<'_>, RunSummary { record, state, request, writes_sent, .. }: &RunSummary) -> Markup {
    let sent = match writes_sent {
        0 => "It sent no change.".into(),
        count => format!("It sent {}.", counted(*count as usize, "change")),
    };
    html! {
        div.card #outcome role="status" {
            @match (state, request) {
                (_, Some(request)) if visit.user_session.reason_to_refuse(record, request).is_none() => {
                    p { "This run has another request for you:" }
                    p { b { (text(&without_commands(&request.prompt))) } }
                    p { a.button.primary href={ "/inbox/" (record.id) } { "Go to the next request" } }
                }
                (_, Some(request)) => p { "The run is now waiting for " (addressee(record, &request.by)) "." },
                (State::Queued | State::Running | State::Waiting, _) => p { "The run is going on." },
                (State::Done, _) => p { "The run has finished. " (sent) },
                (State::Cancelled, _) => p { "The run was cancelled. " (sent) },
                (State::Failed, _) => p { "The run ended before its work was done. " (sent) " " (record.runner) " can see why." },
                (State::Stopped | State::Interrupted, _) => p { "The run has stopped part-way, and needs someone's help to go on. " (sent) },
            }
        }
    }
}

pub(super) fn section(visit: &Visit<'_>, decisions: &[Decision]) -> Markup {
    html! {
        @if !decisions.is_empty() {
            section #decisions {
                h2 { "Decisions" }
                ul.cards {
                    @for decision in decisions {
                        li.card.value {
                            p.quiet { (prompt(decision)) }
                            p {
                                b { (text(&in_words(&decision.answer, &decision.chosen))) } " · "
                                @if decision.answer != Answer::Timeout { (decision.by) ", " }
                                (visit.time(decision.at))
                            }
                            (details(&decision.answer))
                        }
                    }
                }
            }
        }
    }
}

/// What [`in_words`] leaves out.
fn details(answer: &Answer) -> Markup {
    let fields: Vec<(String, Data)> = match answer {
        Answer::Form(form) => form.fields().map(|(name, value)| (label_for(name), value.clone())).collect(),
        Answer::Approve { edits } => edits.iter().map(|(at, text)| (place_in_words(at), Data::from(&**text))).collect(),
        _ => Vec::new(),
    };
    html! { @if !fields.is_empty() { (read_only(&Data::record(fields))) } }
}

fn prompt(decision: &Decision) -> Markup {
    text(without_commands(&decision.request.prompt).trim())
}
