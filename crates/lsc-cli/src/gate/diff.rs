//! Shows the fixes as a unified diff: exact when a program reads it, coloured and harmless on a terminal.

use std::io::{self, IsTerminal};
use std::time::Duration;

use anstyle::Style;
use lsc_syntax::printable;
use similar::TextDiff;

use super::Findings;
use crate::error::UsageError;
use crate::terminal::{self, BOLD, DIM, ERROR, GOOD};

/// After this, the diff of one file is still right but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) fn print_diffs(findings: &Findings) -> Result<(), UsageError> {
    let mut text = String::new();
    for script in &findings.scripts {
        let (Some(fixed), name) = (&script.fixed, printable(script.source.name())) else { continue };
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&fixed.before, &fixed.after);
        // The tab tells `patch` where a name with spaces ends.
        let name = if name.contains(' ') { name + "\t" } else { name };
        text += &diff.unified_diff().header(&name, &name).to_string();
    }
    if io::stdout().is_terminal() {
        terminal::print(&text.lines().map(coloured).collect::<String>())
    } else {
        terminal::print_exactly(&text)
    }
}

fn coloured(line: &str) -> String {
    let style = match line.as_bytes() {
        [b'-', b'-', b'-', ..] | [b'+', b'+', b'+', ..] => BOLD,
        [b'-', ..] => ERROR,
        [b'+', ..] => GOOD,
        [b'@', ..] => DIM,
        _ => Style::new(),
    };
    format!("{style}{}{style:#}\n", printable(line))
}
