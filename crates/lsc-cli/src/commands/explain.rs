//! `lsc explain`.

use lsc_check::{code_named, codes};
use lsc_stdlib::closest;
use lsc_syntax::{Code, Explanation, Severity};

use crate::error::UsageError;
use crate::terminal::{BOLD, ERROR, GOOD};
use crate::{Exit, terminal};

/// Columns of a paragraph.
const WIDTH: usize = 80;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc explain tainted-write")]
pub(crate) struct Arguments {
    /// The code in the brackets of an error, a warning or a notice, such as while-loop [default: list them all]
    code: Option<String>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<Exit, UsageError> {
    let text = match &arguments.code {
        Some(name) => explanation(find(name)?),
        None => list(),
    };
    terminal::print(&text).map(|()| Exit::Success)
}

fn find(name: &str) -> Result<Code, UsageError> {
    code_named(name).ok_or_else(|| {
        let names = || codes().map(|code| code.name());
        let shares_part = |known: &&str| name.len() > 2 && (known.contains(name) || name.contains(known));
        let help = match closest(name, names()).or_else(|| names().find(shares_part)) {
            Some(guess) => format!("Did you mean `{guess}`?"),
            None => "`lsc explain` lists the codes.".to_owned(),
        };
        UsageError::new(format!("no error, warning or notice is called {name}")).with_help(help)
    })
}

fn explanation(code: Code) -> String {
    let Explanation { text, wrong, right } = code.explanation();
    let (text, wrong, right) =
        (textwrap::fill(text, WIDTH), textwrap::indent(wrong, "    "), textwrap::indent(right, "    "));
    let mut shown = format!(
        "{BOLD}{}[{code}]{BOLD:#}\n\n{text}\n\n{ERROR}Instead of{ERROR:#}\n\n{wrong}\n\n{GOOD}write{GOOD:#}\n\n{right}\n",
        code.severity()
    );
    if code.can_be_accepted() {
        shown += &format!("\nTo accept it on one line, end that line with `# lsc: allow({code})`.\n");
    }
    shown
}

fn list() -> String {
    let section = |title: &str, severity| {
        let mut names: Vec<_> = codes().filter(|code| code.severity() == severity).map(|it| it.name()).collect();
        names.sort_unstable();
        format!("{BOLD}{title}{BOLD:#}\n  {}\n\n", names.join("\n  "))
    };
    let sections = [("Errors", Severity::Error), ("Warnings", Severity::Warning), ("Notices", Severity::Notice)];
    sections.map(|(title, severity)| section(title, severity)).concat() + "`lsc explain CODE` explains one.\n"
}
