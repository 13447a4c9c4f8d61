//! The writes of a run, each with its arguments and what became of it.

use lsc_stdlib::wording::counted;
use lsc_vm::{Write, printable};

use crate::view::{indented, readable, value_view};

/// Empty for a real run that has no write.
pub fn writes_view(writes: &[Write], dry_run: bool, width: Option<u16>) -> String {
    let mut view = match (dry_run, writes.len()) {
        (true, 0) => return "Dry run: it reached no write.\n".into(),
        (false, 0) => return String::new(),
        (true, count) => format!("Dry run: {} not sent.\n", counted(count, "write")),
        (false, _) => {
            format!("This run sent {}.\n", counted(writes.iter().filter(|write| write.sent).count(), "write"))
        }
    };
    for (number, write) in (1..).zip(writes) {
        let mut details = readable(&write.arguments).map_or_else(
            || printable(write.arguments.as_str()) + "\n",
            |arguments| value_view(&arguments, width.map(|width| width.saturating_sub(4))),
        );
        if let Some(reason) = &write.refused {
            details += &format!(
                "! {}: {}.\n",
                if dry_run { "A real run would refuse it" } else { "Not sent" },
                printable(reason)
            );
        }
        if let Some(error) = &write.error {
            details += &format!("! It failed: {}\n", printable(error));
        }
        let tool = printable(&format!("{}.{}", write.connector, write.tool));
        view += &format!("\n{number}. {tool} (line {})\n{}", write.line, indented(&details));
    }
    view
}
