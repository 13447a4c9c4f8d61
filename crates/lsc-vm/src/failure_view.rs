//! Why a run failed: the place in its script, how far its loops had come, and the values that it read.

use lsc_stdlib::wording::{grouped, listed};
use lsc_syntax::{Colour, Excerpt, Label, Severity, Source};

use crate::{LoopItem, RunError};

pub fn failure_view(error: &RunError, source: &Source, colour: Colour) -> String {
    let calls = error.calls.iter().map(|call| Label::new(*call, "called from here"));
    let labels = std::iter::once(Label::new(error.span, "")).chain(calls).collect();
    let values = error.values.iter().map(|variable| format!("where {variable}"));
    let notes =
        error.loops.iter().map(loop_note).chain(values).chain(error.help.iter().map(|help| format!("help: {help}")));
    let code = error.kind.to_string();
    Excerpt {
        severity: Severity::Error,
        code: Some(&code),
        title: &error.message,
        source,
        labels,
        notes: notes.collect(),
    }
    .render(colour)
}

fn loop_note(at: &LoopItem) -> String {
    let position = at.item.zip(at.of).map(|(item, of)| format!(", on item {} of {}", grouped(item), grouped(of)));
    format!("in the loop at line {}{}: {}", at.line, position.unwrap_or_default(), listed(&at.variables))
}
