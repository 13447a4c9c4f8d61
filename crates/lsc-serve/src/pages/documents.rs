//! The documents beside an approval, and the files of a run.

use logicscript::engine::{RunId, StoredFile};
use lsc_connectors::UPLOAD_PREFIX;
use lsc_report::facts::file_size;
use lsc_vm::Document;
use maud::{Markup, html};

use super::Visit;
use super::layout::{folded, table};
use super::value::text;
use crate::http::{self, HttpResult};

/// Those of a request that can be opened.
pub(super) struct Documents<'a> {
    pub(super) run: &'a RunId,
    pub(super) kept: Vec<Document>,
}

impl Documents<'_> {
    /// It opens in a new tab, unless the page's script puts it into the [`viewer`](Self::viewer).
    pub(super) fn link(&self, document: &Document) -> Option<Markup> {
        let position = self.kept.iter().position(|kept| kept.sha256 == document.sha256)?;
        Some(html! {
            a.document href=(self.address(document)) target="_blank" data-type=(document.media_type)
                aria-current=[(position == 0).then_some("true")] { (text(&document.name)) }
        })
    }

    /// It begins with the first document.
    pub(super) fn viewer(&self) -> Markup {
        let Some(first) = self.kept.first() else { return html! {} };
        let address = self.address(first);
        html! {
            aside #viewer aria-label="The document" {
                p { a href=(address) target="_blank" { (text(&first.name)) } }
                @if first.media_type == Document::PDF { iframe title=(first.name) src=(address) loading="lazy" {} }
                @else { img alt=(first.name) src=(address) loading="lazy"; }
            }
        }
    }

    fn address(&self, document: &Document) -> String {
        format!("/inbox/{}/documents/{}", self.run, document.sha256)
    }
}

pub(super) fn show(visit: &Visit<'_>) -> HttpResult {
    Ok(http::show_document(visit.user_session.document(&visit.call.run()?, visit.call.named("sha256"))?))
}

pub(super) fn download(visit: &Visit<'_>) -> HttpResult {
    Ok(http::download_kept(visit.user_session.file(&visit.call.run()?, visit.call.named("sha256"))?))
}

pub(super) fn files(run: &RunId, files: &[StoredFile]) -> Markup {
    let row = |StoredFile { name, sha256, size }: &StoredFile| {
        [
            html! { a href={ "/runs/" (run) "/files/" (sha256) } { (text(name.trim_start_matches(UPLOAD_PREFIX))) } },
            html! { @if name.starts_with(UPLOAD_PREFIX) { "Uploaded" } @else { "Read by the run" } },
            html! { span.number { (file_size(*size as usize)) } },
        ]
    };
    html! {
        @if !files.is_empty() {
            section #files {
                h2 { "Files" }
                (folded("all-files", files.len(), "file", table(["File", "From", "Size"], files.iter().map(row))))
            }
        }
    }
}
