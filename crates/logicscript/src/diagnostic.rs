//! What the checker says of a script, with the source that it points into.

use std::fmt;

use lsc_syntax::{Colour, Position};
use lsc_vm::Source;
use serde::{Serialize, Serializer};

/// An error or a warning, in the words of the script's author.
///
/// It serializes as an entry of `lsc check --format json`, which also has its other places and any suggested fix.
#[derive(Clone, derive_more::Debug, thiserror::Error, miette::Diagnostic)]
#[error("{found}")]
#[diagnostic(forward(found))]
pub struct Diagnostic {
    found: lsc_vm::Diagnostic,
    #[source_code]
    #[debug(skip)]
    script: Source,
}

/// A script that may not run. It prints each error on a line; `miette` shows them in the source.
#[derive(Clone, Debug, miette::Diagnostic)]
pub struct CompileError {
    #[related]
    diagnostics: Vec<Diagnostic>,
}

impl Diagnostic {
    pub(crate) fn all(found: impl IntoIterator<Item = lsc_vm::Diagnostic>, source: &Source) -> Vec<Self> {
        found.into_iter().map(|found| Self { found, script: source.clone() }).collect()
    }

    /// Its stable name, such as `tainted-write`. `lsc explain` describes each.
    pub fn code(&self) -> &'static str {
        self.found.code.name()
    }

    /// Whether it stops the script from running. Otherwise it is a warning.
    pub fn is_error(&self) -> bool {
        self.found.is_error()
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.found.message
    }

    /// What to write instead.
    pub fn help(&self) -> Option<&str> {
        self.found.help.as_deref()
    }

    /// Counted from 1.
    pub fn line(&self) -> u32 {
        self.position().line
    }

    /// Counted in characters, from 1.
    pub fn column(&self) -> u32 {
        self.position().column
    }

    /// As `lsc check` prints it, with the lines that it is about, and without colour.
    pub fn render(&self) -> String {
        self.found.render(&self.script, Colour::Plain)
    }

    fn position(&self) -> Position {
        self.script.position(self.found.span.start)
    }
}

impl CompileError {
    pub(crate) fn new(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics }
    }

    /// The errors and the warnings, in the order of their places.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        let line = |error: &Diagnostic| format!("{}:{}:{}: {error}", error.script.name(), error.line(), error.column());
        out.write_str(&errors.map(|error| lsc_vm::printable(&line(error))).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for CompileError {}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.found.to_record(&self.script).serialize(serializer)
    }
}
