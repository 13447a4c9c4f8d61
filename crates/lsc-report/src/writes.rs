//! The writes of a run, each with its arguments and what became of it.

use lsc_stdlib::wording::counted;
use lsc_vm::{Deliverable, Write, printable};

use crate::view::{indented, readable, value_view};

/// Empty for a real run that has no write.
pub fn writes_view(writes: &[Write], dry_run: bool, width: Option<u16>) -> String {
    if writes.is_empty() && !dry_run {
        return String::new();
    }
    let mut view = writes_headline(writes, dry_run) + "\n";
    for (number, write) in (1..).zip(writes) {
        let mut details = readable(&write.arguments).map(Deliverable::without_layouts).map_or_else(
            || printable(write.arguments.as_str()) + "\n",
            |arguments| value_view(&arguments, width.map(|width| width.saturating_sub(4))),
        );
        details.extend(write_remarks(write, dry_run).map(|problem| format!("! {}\n", printable(&problem))));
        view += &format!("\n{number}. {}\n{}", printable(&title(write)), indented(&details));
    }
    view
}

pub fn writes_headline(writes: &[Write], dry_run: bool) -> String {
    match (dry_run, writes.len()) {
        (true, 0) => "Dry run: it reached no write.".into(),
        (true, count) => {
            let refused = writes.iter().filter(|write| write.refused.is_some()).count();
            let verdict = if refused == 0 { String::new() } else { format!(" A real run would refuse {refused}.") };
            format!("Dry run: {} not sent.{verdict}", counted(count, "write"))
        }
        (false, _) => format!("This run sent {}.", counted(writes.iter().filter(|write| write.sent).count(), "write")),
    }
}

pub(crate) fn title(write: &Write) -> String {
    format!("{}.{} (line {})", write.connector, write.tool, write.line)
}

pub fn write_remarks(write: &Write, dry_run: bool) -> impl Iterator<Item = String> {
    let verdict = if dry_run { "A real run would refuse it" } else { "Not sent" };
    let refusal = write.refused.iter().map(move |reason| format!("{verdict}: {reason}."));
    let failure = match (&write.error, write.unknown) {
        (Some(error), true) => Some(format!("It may have been made: {error}")),
        (None, true) => Some("It may have been made: no reply is recorded.".into()),
        (error, false) => error.as_ref().map(|error| format!("It failed: {error}")),
    };
    refusal.chain(failure).chain(write.note.clone())
}
