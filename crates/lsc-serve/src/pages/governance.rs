//! An app's versions, for admins.

use logicscript::engine::{Review, Version};
use maud::{Markup, html};

use super::app::{effects, heading, path_of};
use super::layout::notices;
use super::{Visit, see};
use crate::http::HttpResult;

pub(super) fn versions(visit: &Visit<'_>) -> HttpResult {
    let app = visit.call.named("app");
    let (versions, review) = (visit.user_session.versions(app)?, visit.user_session.review(app));
    let body = html! {
        (heading(visit, app, "/versions")?)
        (visit.done("approved", "Approved. The next run uses this version."))
        @match &review {
            Ok(review) if review.is_approved() => p.quiet { "The draft is the newest version." },
            Ok(review) => (draft(visit, review)),
            Err(refusal) => (visit.problem(Some(refusal))),
        }
        ul.cards { @for version in &versions { (approved(visit, version)) } }
    };
    Ok(visit.page(&format!("Versions of {app}"), "/apps", body))
}

pub(super) fn approve(visit: &Visit<'_>) -> HttpResult {
    let (app, form) = (visit.call.named("app"), &visit.fields);
    let allow_updates = form.parsed("allow-updates")?.unwrap_or(false);
    visit.user_session.approve(app, form.get("digest").unwrap_or_default(), allow_updates, form.text("note"))?;
    Ok(see(&format!("{}/versions?done=approved", path_of(app))))
}

fn draft(visit: &Visit<'_>, review: &Review) -> Markup {
    let (added, diff) = (if review.approved.is_some() { &review.added[..] } else { &[] }, &review.diff);
    let fields = html! {
        input type="hidden" name="digest" value=(review.digest);
        input type="hidden" name="allow-updates" value=(review.allow_updates);
        label.field { span { "Note" } textarea name="note" rows="1" {} }
        button.primary { "Approve it as version " (review.previous_version.unwrap_or(0) + 1) }
    };
    let tone = |line: &str| match line.as_bytes() {
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        [b'@', ..] => "quiet",
        _ => "",
    };
    html! {
        section.card {
            h2 { "The draft is not approved" }
            (notices(&review.notices))
            (effects(&review.effects, added, &review.removed))
            @if let Some(warning) = review.warning() { p.note.warn { (warning) } }
            @if !diff.is_empty() { pre { @for line in diff.lines().skip(2) { span.(tone(line)) { (lsc_vm::printable(line)) "\n" } } } }
            details open[review.approved.is_none()] { summary { "The whole script" } (script(&review.text)) }
            (visit.form(&format!("{}/versions", path_of(&review.app)), fields))
        }
    }
}

fn approved(visit: &Visit<'_>, version: &Version) -> Markup {
    html! {
        li.card {
            span.title { "Version " (version.number) }
            p.quiet {
                "Approved by " (version.approved_by) " on " (visit.time(version.approved_at))
                @if version.allow_updates { ", with updates allowed" } @else { ", as a report" }
            }
            @if let Some(note) = &version.note { p.text { (note) } }
            details { summary { "Its script" } (script(&version.text)) }
        }
    }
}

/// A character that would hide or reorder code is shown as its escape.
fn script(text: &str) -> Markup {
    html! { pre { "\n" (lsc_report::printable_lines(text)) } }
}
