//! What every page has around it, and the small parts that pages share.

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use jiff::Timestamp;
use logicscript::engine::{Mode, RunRecord, State};
use lsc_vm::hidden;
use lsc_vm::wording::counted;
use maud::{DOCTYPE, Markup, html};

use super::wording::without_commands;
use super::{TOKEN_FIELD, Visit};
use crate::http::{Call, HttpResult};
use crate::refusal::Refusal;

pub(super) fn style(_: &Call) -> HttpResult {
    asset("text/css; charset=utf-8", concat!(include_str!("style.css"), include_str!("value.css")))
}

pub(super) fn script(_: &Call) -> HttpResult {
    asset("text/javascript; charset=utf-8", include_str!("script.js"))
}

fn asset(media_type: &'static str, text: &'static str) -> HttpResult {
    Ok(([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=600")], text).into_response())
}

/// Whatever put a hidden character into the page, a mark is shown for it. A form's marks are read back in `Visit::of`.
pub(super) fn document(title: &str, navigation: Markup, body: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · lsc" }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="/style.css";
                script src="/script.js" defer {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header { a.brand href="/" { "lsc" } (navigation) }
                main #main { (body) }
            }
        }
    };
    Html(hidden::marked(&page.0).into_owned())
}

impl Visit<'_> {
    /// `section` is the path of the entry of the navigation that it belongs to.
    pub(super) fn page(&self, title: &str, section: &str, body: Markup) -> Response {
        let current = |path| (path == section).then_some("page");
        let navigation = html! {
            nav aria-label="Main" {
                @for (path, name) in [("/", "Inbox"), ("/apps", "Apps"), ("/runs", "Runs"), ("/schedules", "Schedules")] {
                    a href=(path) aria-current=[current(path)] { (name) }
                }
            }
            a.account href="/account" aria-current=[current("/account")] { (self.user_session.person.name) }
        };
        document(title, navigation, body).into_response()
    }

    /// A page whose form may have just been refused.
    pub(super) fn form_page(&self, title: &str, section: &str, refusal: Option<&Refusal>, body: Markup) -> HttpResult {
        Ok((refusal.map_or(StatusCode::OK, |refusal| refusal.status), self.page(title, section, body)).into_response())
    }

    /// The browser is told not to restore old values into it.
    pub(super) fn form(&self, action: &str, fields: Markup) -> Markup {
        let encoding = fields.0.contains(r#"type="file""#).then_some("multipart/form-data");
        html! {
            form method="post" action=(action) enctype=[encoding] autocomplete="off" {
                input type="hidden" name=(TOKEN_FIELD) value=(self.token);
                (fields)
            }
        }
    }

    pub(super) fn problem(&self, refusal: Option<&Refusal>) -> Markup {
        let Some(refusal) = refusal else { return html! {} };
        let is_admin = self.user_session.person.admin;
        let message = Some(without_commands(&refusal.sentence())).filter(|message| !message.is_empty());
        let message = message.unwrap_or_else(|| "That cannot be done as things stand now.".into());
        let tone = if refusal.status.is_success() { "warn" } else { "bad" };
        html! {
            div.note.(tone) role="alert" {
                @if let Some(plain) = refusal.plain { p { (plain) } }
                @if is_admin || refusal.plain.is_none() { p.text { (message) } }
                @if let Some(help) = refusal.help.as_ref().filter(|_| is_admin) { p.text { (without_commands(help)) } }
                @if refusal.needs_an_admin() { (self.whom_to_ask()) }
            }
        }
    }

    /// Names the admins, to someone who is not one.
    pub(super) fn whom_to_ask(&self) -> Markup {
        const MOST_NAMED: usize = 5;
        if self.user_session.person.admin {
            return html! {};
        }
        let people = self.user_session.service.people.list().unwrap_or_default();
        html! {
            p {
                "Ask an admin"
                @for (position, admin) in people.iter().filter(|person| person.admin).take(MOST_NAMED).enumerate() {
                    (if position == 0 { ": " } else { " or " }) b { (admin.name) }
                    @if let Some(address) = &admin.email { " (" a href={ "mailto:" (address) } { (address) } ")" }
                }
                "."
            }
        }
    }

    /// Says what was done, if the address has this word under `done`. The text is never the address's own.
    pub(super) fn done(&self, word: &str, text: &str) -> Markup {
        html! { @if self.fields.get("done") == Some(word) { p.note.good role="status" { (text) } } }
    }

    pub(super) fn time(&self, moment: Timestamp) -> Markup {
        let shown = moment.to_zoned_datetime(self.zone.clone()).strftime("%-d %b %Y, %H:%M %Z").to_string();
        html! { time datetime=(moment) title=(lsc_report::facts::second(moment, &self.zone)) { (shown) } }
    }
}

pub(super) fn notices(notices: &[String]) -> Markup {
    let notices = notices.iter().map(|notice| without_commands(notice)).filter(|notice| !notice.is_empty());
    html! { @for notice in notices { p.note { (notice.trim_end_matches('.')) @if !notice.ends_with('?') { "." } } } }
}

/// Makes the page of a run in this state bring itself up to date. Without the script, it is loaded again instead.
pub(super) fn refresh(state: State) -> Markup {
    let seconds = if is_moving(state) { Some(1) } else { (state == State::Waiting).then_some(20) };
    html! {
        @if let Some(seconds) = seconds {
            div hidden data-refresh=(seconds) { @if is_moving(state) { noscript { meta http-equiv="refresh" content="2"; } } }
        }
    }
}

pub(super) fn is_moving(state: State) -> bool {
    matches!(state, State::Queued | State::Running)
}

/// The links between pages that belong together.
pub(super) fn tabs(label: &str, here: &str, tabs: &[(&str, &str)]) -> Markup {
    html! {
        nav.tabs aria-label=(label) {
            @for (path, words) in tabs { a href=(path) aria-current=[(*path == here).then_some("page")] { (words) } }
        }
    }
}

pub(super) fn name_of(run: &RunRecord) -> &str {
    run.app.as_ref().unwrap_or(&run.script)
}

/// What sets a run apart from a real one of the draft.
pub(super) fn marks(run: &RunRecord) -> Markup {
    html! {
        @if let Some(version) = run.version { " " span.tag { "v" (version) } }
        @if run.dry_run { " " span.tag { "Dry run" } }
        @if run.mode == Mode::Fixtures { " " span.tag { "Fixtures" } }
    }
}

pub(super) fn badge(state: State) -> Markup {
    let tone = match state {
        State::Done => "good",
        State::Waiting | State::Stopped => "warn",
        State::Failed | State::Interrupted => "bad",
        State::Queued | State::Running => "busy",
        State::Cancelled => "",
    };
    html! { span.badge.(tone) { (state) } }
}

/// The content, behind a line that opens it if it is long.
pub(super) fn folded(id: &str, count: usize, noun: &str, content: Markup) -> Markup {
    const FEW: usize = 20;
    html! { @if count > FEW { details #(id) { summary { "Show " (counted(count, noun)) } (content) } } @else { (content) } }
}

/// On a narrow screen each row becomes a card, with the headings beside its cells.
pub(super) fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [Markup; N]>) -> Markup {
    let rows: Vec<_> = rows.into_iter().collect();
    let used: Vec<usize> = (0..N).filter(|column| rows.iter().any(|row| !row[*column].0.is_empty())).collect();
    html! {
        table.list {
            thead { tr { @for column in &used { th scope="col" { (headings[*column]) } } } }
            tbody { @for row in &rows { tr { @for column in &used { td data-label=(headings[*column]) { div { (row[*column]) } } } } } }
        }
    }
}
