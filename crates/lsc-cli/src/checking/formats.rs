//! The forms in which findings go to standard output.

use lsc_syntax::{DiagnosticRecord, Region, printable};

use super::{Findings, github, sarif};
use crate::error::UsageError;
use crate::terminal;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Each with its line of the script, and what to write instead
    #[default]
    Human,
    /// One line each
    Short,
    /// One JSON array
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A SARIF 2.1.0 log, for code scanning
    Sarif,
}

impl Format {
    pub(crate) fn print(self, findings: &Findings) -> Result<(), UsageError> {
        match self {
            Self::Human => findings
                .diagnostics()
                .try_for_each(|(source, diagnostic)| terminal::print(&diagnostic.render(source, terminal::COLOUR))),
            Self::Short => {
                terminal::print(&findings.records().map(|record| one_line(&record) + "\n").collect::<String>())
            }
            Self::Json => terminal::print_json(&findings.records().collect::<Vec<_>>()),
            Self::Github => terminal::print_exactly(&github::commands(findings)),
            Self::Sarif => terminal::print_json(&sarif::log(findings)),
        }
    }
}

pub(super) fn one_line(record: &DiagnosticRecord) -> String {
    let DiagnosticRecord { file, severity, code, message, region: Region { line, column, .. }, .. } = record;
    printable(&format!("{file}:{line}:{column}: {severity}[{code}]: {message}"))
}

/// What follows the message where there is no excerpt to carry it, a line for each part.
pub(super) fn details(record: &DiagnosticRecord) -> String {
    let labels = record.labels.iter().map(|label| format!("line {}: {}", label.region.line, label.message));
    let notes = record.notes.iter().flat_map(|note| note.lines().map(String::from));
    let help = record.help.iter().map(|help| format!("help: {help}"));
    labels.chain(notes).chain(help).map(|line| format!("\n{}", printable(&line))).collect()
}

/// With forward slashes, and from the working folder if it lies inside it: a code host looks for it in the checkout.
pub(super) fn checkout_path(file: &str) -> String {
    let path = std::path::Path::new(file);
    let in_working_folder = || path.strip_prefix(std::env::current_dir().ok()?).ok();
    let inside = if path.is_absolute() { in_working_folder() } else { path.strip_prefix(".").ok() };
    inside.unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
