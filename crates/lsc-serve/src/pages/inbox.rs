//! The alerts and the requests that wait for this person.

use jiff::Timestamp;
use logicscript::engine::{Filter, RunSummary};
use lsc_report::facts;
use maud::{Markup, html};

use super::history::PAGE;
use super::layout::{marks, name_of, tabs};
use super::wording::without_commands;
use super::{Visit, alerts};
use crate::http::HttpResult;
use crate::service::addressee;

const URGENT_HOURS: i64 = 24;

/// The most urgent first.
pub(super) fn page(visit: &Visit<'_>) -> HttpResult {
    let due_after = Some(visit.fields.parsed("due_after")?.unwrap_or(Timestamp::UNIX_EPOCH));
    let mut waiting = visit.user_session.inbox(&Filter { due_after, most: Some(PAGE + 1), ..Filter::default() })?;
    let has_more = waiting.drain(waiting.len().min(PAGE as usize)..).next().is_some();
    let alerts = if visit.fields.get("due_after").is_none() { visit.user_session.alerts()? } else { Vec::new() };
    let body = html! {
        (heading("/"))
        @if !alerts.is_empty() { (alerts::list(visit, &alerts)) }
        @if waiting.is_empty() && alerts.is_empty() { p.empty { "Nothing is waiting for you." } }
        ul.cards data-perishable { @for run in &waiting { (entry(visit, run)) } }
        @if let Some(last) = waiting.last().and_then(|run| run.request.as_ref()).filter(|_| has_more) {
            p.more { a.button href={ "?due_after=" (last.expires_at) } { "Less urgent" } }
        }
    };
    Ok(visit.page("Inbox", "/", body))
}

pub(super) fn heading(here: &str) -> Markup {
    html! { h1 { "Inbox" } (tabs("The Inbox", here, &[("/", "Waiting"), ("/decisions", "Your decisions")])) }
}

fn entry(visit: &Visit<'_>, RunSummary { record, request, .. }: &RunSummary) -> Markup {
    let Some(request) = request else { return html! {} };
    let (left, bar) =
        (Timestamp::now().duration_until(request.expires_at), visit.user_session.reason_to_refuse(record, request));
    html! {
        li.card {
            @match &bar {
                None => a.title.text href={ "/inbox/" (record.id) } { (without_commands(&request.prompt)) },
                Some(_) => span.title.text { (without_commands(&request.prompt)) },
            }
            p.quiet {
                b { (name_of(record)) } (marks(record)) " · started by " (record.runner) " · for " (addressee(record, &request.by)) " · "
                span.badge.warn[left.as_hours() < URGENT_HOURS] { @if left.is_positive() { (facts::length(left)) " left" } @else { "its time is up" } }
                @if let Some(why) = bar { " · " (why) }
            }
        }
    }
}
