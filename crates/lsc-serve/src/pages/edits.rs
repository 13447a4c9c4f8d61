//! The boxes in which an approver edits a value's texts, and the edits that come back in them.
//!
//! A box is named by its request and by its text's place in reading order, so that a browser which restores a form cannot
//! put one request's edit into another's. A box that comes back as it was shown is no edit.

use lsc_report::decisions::place_in_words;
use lsc_report::review::Node;
use lsc_vm::hidden;
use lsc_vm::wording::quoted;
use maud::{Markup, html};

use crate::http::Fields;
use crate::refusal::Refusal;

/// Up to this long, a text fits a box of one line on a phone.
const LONGEST_INPUT: usize = 22;
/// Up to this long, a text with no line break is a name or a memo, and an edit cannot give it one.
const LONGEST_LINE: usize = 120;

pub(super) struct Boxes<'a> {
    pub(super) request: u32,
    pub(super) typed: &'a Fields,
    /// The position of the text whose edit was refused.
    pub(super) refused: Option<usize>,
}

impl Boxes<'_> {
    pub(super) fn around(&self, original: &str, position: usize, label: &str) -> Markup {
        let (name, shown) = (self.name(position), as_a_browser_has_it(original));
        let text = self.typed.get(&name).unwrap_or(&shown);
        let (length, is_line) = (hidden::marked(text).chars().count(), is_one_line(original));
        let (is_marked, is_edited) = (hidden::has_any(text), self.edited(original, position).is_some());
        let invalid = (self.refused == Some(position)).then_some("true");
        html! {
            @if is_line && length <= LONGEST_INPUT {
                input.edit.marked[is_marked].edited[is_edited] name=(name) value=(text) size=(length.max(4) + 1)
                    aria-label=(label) aria-invalid=[invalid] autofocus[invalid.is_some()];
            } @else {
                // Tall enough on a phone, where a browser cannot size it to its text.
                @let rows: usize = text.split('\n').map(|line| 1 + line.chars().count() / 24).sum();
                // A browser drops a line break at the very start.
                textarea.edit.line[is_line].marked[is_marked].edited[is_edited] name=(name) rows=(rows)
                    aria-label=(label) aria-invalid=[invalid] autofocus[invalid.is_some()] { "\n" (text) }
            }
        }
    }

    /// Each text that was changed, under its JSON Pointer.
    pub(super) fn edits(&self, value: &Node<'_>) -> Vec<(String, String)> {
        let mut edits = Vec::new();
        value.each_leaf(&mut |pointer, leaf| {
            if let Node::Text { text, position } = leaf {
                edits.extend(self.edited(text, *position).map(|edited| (pointer.into(), edited)));
            }
        });
        edits
    }

    fn edited(&self, original: &str, position: usize) -> Option<String> {
        let shown = as_a_browser_has_it(original);
        let is_edit = |typed: &&str| hidden::marked(typed) != hidden::marked(&shown);
        let typed = self.typed.get(&self.name(position)).filter(is_edit)?;
        // Enter is pressed to finish an edit, and is no part of it.
        let edited = match is_one_line(original) {
            true => typed.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" "),
            false if original.ends_with('\n') => typed.into(),
            false => typed.trim_end_matches('\n').into(),
        };
        is_edit(&&*edited).then_some(edited)
    }

    fn name(&self, position: usize) -> String {
        format!("text-{}-{position}", self.request)
    }
}

/// The position of the text whose edit this refuses, and the refusal with that place in words.
pub(super) fn refused(value: &Node<'_>, refusal: &Refusal) -> Option<(usize, Refusal)> {
    let about_an_edit = refusal.message.strip_prefix("the edit at ")?;
    let mut found = None;
    value.each_leaf(&mut |pointer, leaf| {
        if let (Node::Text { position, .. }, Some(problem)) = (leaf, about_an_edit.strip_prefix(&quoted(pointer))) {
            let (place, problem) = (place_in_words(pointer), problem.replace(", not the text ", ", not "));
            found = Some((
                *position,
                Refusal::unfit(format!("nothing has been recorded yet. Your edit of {place}{problem}")),
            ));
        }
    });
    found
}

fn is_one_line(text: &str) -> bool {
    !text.contains('\n') && text.chars().nth(LONGEST_LINE).is_none()
}

fn as_a_browser_has_it(text: &str) -> String {
    text.replace("\r\n", "\n")
}
