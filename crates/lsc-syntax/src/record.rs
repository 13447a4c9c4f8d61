//! A diagnostic as other programs read it: self-contained, with lines and columns in place of offsets.

use serde::{Deserialize, Serialize};

use crate::{Applicability, Diagnostic, Severity, Source, Span};

/// One entry of `lsc check --format json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiagnosticRecord {
    pub file: String,
    pub severity: Severity,
    pub code: String,
    pub message: String,
    pub help: Option<String>,
    #[serde(flatten)]
    pub region: Region,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<LabelRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<FixRecord>,
}

/// Lines and columns count from 1, and the end is just past the last character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LabelRecord {
    pub message: String,
    #[serde(flatten)]
    pub region: Region,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixRecord {
    pub applicability: Applicability,
    pub replacement: String,
    #[serde(flatten)]
    pub region: Region,
}

impl Region {
    pub fn of(source: &Source, span: Span) -> Self {
        let (start, end) = (source.position(span.start), source.position(span.end));
        Self { line: start.line, column: start.column, end_line: end.line, end_column: end.column }
    }
}

impl Diagnostic {
    pub fn to_record(&self, source: &Source) -> DiagnosticRecord {
        let region = |span| Region::of(source, span);
        let labels = self.labels.iter();
        DiagnosticRecord {
            file: source.name().to_owned(),
            severity: self.severity,
            code: self.code.name().to_owned(),
            message: self.message.clone(),
            help: self.help.clone(),
            region: region(self.span),
            labels: labels.map(|it| LabelRecord { message: it.message.clone(), region: region(it.span) }).collect(),
            notes: self.notes.clone(),
            fix: self.fix.as_ref().map(|fix| FixRecord {
                applicability: fix.applicability,
                replacement: fix.replacement.clone(),
                region: region(fix.span),
            }),
        }
    }
}
