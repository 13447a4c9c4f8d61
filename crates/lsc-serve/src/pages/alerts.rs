//! The alerts at the top of the Inbox.

use logicscript::engine::store::tables::alerts::Alert;
use maud::{Markup, html};

use super::wording::without_commands;
use super::{Visit, see};
use crate::background::headline;
use crate::http::HttpResult;
use crate::refusal::Refusal;
use crate::service::can_be_dismissed;

const LONGEST_DETAIL: usize = 500;

pub(super) fn list(visit: &Visit<'_>, alerts: &[Alert]) -> Markup {
    html! { ul.cards aria-label="What needs attention" { @for alert in alerts { (entry(visit, alert)) } } }
}

fn entry(visit: &Visit<'_>, alert: &Alert) -> Markup {
    let page = alert.run.as_ref().map_or_else(|| "/schedules".into(), |run| format!("/runs/{run}"));
    let detail = alert.detail.as_deref().map(without_commands).filter(|detail| !detail.is_empty());
    let dismissal = html! { input type="hidden" name="at" value=(alert.at); button { "Dismiss" } };
    html! {
        li.card.alert {
            div {
                a.title.text href=(page) { (headline(alert)) }
                @if let Some(reason) = &alert.reason { p.text { (without_commands(reason)) } }
                @if let Some(detail) = detail { p.text.quiet { (lsc_vm::wording::shortened(&detail, LONGEST_DETAIL)) } }
                p.quiet {
                    @if alert.times > 1 { span.badge.bad { (lsc_vm::wording::grouped(alert.times as usize)) " times" } " last on " }
                    (visit.time(alert.at)) " · " @if alert.schedule.is_some() { "owned by " } @else { "started by " } (alert.owner)
                }
            }
            @if can_be_dismissed(alert) { (visit.form(&format!("/alerts/{}/dismiss", alert.id), dismissal)) }
        }
    }
}

pub(super) fn dismiss(visit: &Visit<'_>) -> HttpResult {
    let seen = visit.fields.parsed("at")?.ok_or_else(|| Refusal::unfit("the form lacks the alert's time"))?;
    visit.user_session.dismiss(visit.call.named("alert"), seen).map(|()| see("/"))
}
