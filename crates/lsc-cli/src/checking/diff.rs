//! Shows the fixes as a unified diff: exact when a program reads it, coloured and harmless on a terminal.

use std::io::{self, IsTerminal};

use lsc_syntax::printable;

use super::Findings;
use crate::error::UsageError;
use crate::{diff, terminal};

pub(crate) fn print_diffs(findings: &Findings) -> Result<(), UsageError> {
    let mut text = String::new();
    for script in &findings.scripts {
        let (Some(fixed), name) = (&script.fixed, printable(script.source.name())) else { continue };
        // The tab tells `patch` where a name with spaces ends.
        let name = if name.contains(' ') { name + "\t" } else { name };
        text += &diff::unified((&name, &fixed.before), (&name, &fixed.after));
    }
    if io::stdout().is_terminal() { terminal::print(&diff::coloured(&text)) } else { terminal::print_exactly(&text) }
}
