//! What every page has around it, and the small parts that pages share.

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use jiff::Timestamp;
use logicscript::engine::{Mode, RunRecord, State};
use lsc_vm::hidden;
use maud::{DOCTYPE, Markup, html};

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

    /// The browser neither restores old values into it nor checks it, so that the server names all its mistakes at once.
    pub(super) fn form(&self, action: &str, fields: Markup) -> Markup {
        html! { form method="post" action=(action) autocomplete="off" novalidate { input type="hidden" name=(TOKEN_FIELD) value=(self.token); (fields) } }
    }

    pub(super) fn problem(&self, refusal: Option<&Refusal>) -> Markup {
        html! {
            @if let Some(refusal) = refusal {
                div.note.bad role="alert" {
                    p { (refusal.sentence()) }
                    @if let Some(help) = refusal.help.as_ref().filter(|_| self.user_session.person.admin) { p { (help) } }
                }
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
    html! { @for notice in notices { p.note { (notice.trim_end_matches('.')) @if !notice.ends_with('?') { "." } } } }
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
