//! Findings as the workflow commands that GitHub Actions turns into annotations.
//!
//! Invariant: each is one line, and nothing in a script or a file's name can end it or add a property.

use lsc_syntax::{DiagnosticRecord, Region, printable};

use super::Findings;
use super::formats::{checkout_path, details, one_line};

pub(super) fn commands(findings: &Findings) -> String {
    let troubles =
        findings.troubles.iter().map(|trouble| format!("::error title=lsc::{}\n", data(&printable(trouble))));
    findings.records().map(|record| annotation(&record)).chain(troubles).collect()
}

fn annotation(record: &DiagnosticRecord) -> String {
    let Region { line, column, end_line, end_column } = record.region;
    // GitHub takes columns only within one line.
    let columns = if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    let file = property(&printable(&checkout_path(&record.file)));
    // The job's log shows only the message, so that repeats the place.
    let message = data(&(one_line(record) + &details(record)));
    let DiagnosticRecord { severity, code, .. } = record;
    format!("::{severity} file={file},line={line},endLine={end_line}{columns},title=lsc {code}::{message}\n")
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
