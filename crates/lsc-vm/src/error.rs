//! Why a run failed.

use std::fmt;

use lsc_check::Span;
use lsc_check::step::Failure;
use lsc_stdlib::{Fault, FaultKind, Finding};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
pub enum ErrorKind {
    AssertionFailed,
    ValidationFailed,
    RuntimeError,
    RunLimit,
    OutputError,
    WriteInterrupted,
    TaintViolation,
    /// The host has nothing to answer a call with.
    FixtureMissing,
    Cancelled,
    /// The only kind that an `except` can catch.
    #[serde(untagged)]
    Step(Failure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct RunError {
    pub kind: ErrorKind,
    pub message: String,
    /// Where the failing expression or step begins.
    pub line: u32,
    pub help: Option<String>,
    /// The name of the limit that it reached, if that can be raised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
    pub span: Span,
    /// The variables that it read, other than those of `loops`.
    pub values: Vec<Variable>,
    /// Outermost first.
    pub loops: Vec<LoopItem>,
    /// The calls of helpers that led here, innermost first.
    pub calls: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[display("{name} = {value}")]
pub struct Variable {
    pub name: String,
    /// Cut short if it is long.
    pub value: String,
}

/// Where a loop was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoopItem {
    pub line: u32,
    pub span: Span,
    /// Counted from 1. A loop over a `range` has only its variable.
    pub item: Option<usize>,
    pub of: Option<usize>,
    pub variables: Vec<Variable>,
}

impl RunError {
    /// For a run that was ended from outside, at a step.
    pub fn cancelled(message: String, source: &lsc_check::Source, line: u32) -> Self {
        let (values, loops, calls) = Default::default();
        Self {
            kind: ErrorKind::Cancelled,
            message,
            line,
            help: None,
            limit: None,
            span: source.line_span(line),
            values,
            loops,
            calls,
        }
    }
}

impl miette::Diagnostic for RunError {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.kind))
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = miette::LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(miette::LabeledSpan::underline(self.span.range()))))
    }
}

/// An error whose position in the script has not been added yet.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) limit: Option<&'static str>,
    /// The notice to raise if an `except` catches it.
    pub(crate) if_handled: Option<Box<Finding>>,
}

impl Problem {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, limit: None, if_handled: None }
    }

    pub(crate) fn step(failure: Failure, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Step(failure), message)
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        let kind = match fault.kind() {
            FaultKind::Mistake => ErrorKind::RuntimeError,
            FaultKind::Limit | FaultKind::Memory => ErrorKind::RunLimit,
            FaultKind::Validation => ErrorKind::ValidationFailed,
        };
        Self { help: fault.help().map(String::from), limit: fault.limit_name(), ..Self::new(kind, fault.message()) }
    }
}

impl From<lsc_stdlib::settings::SettingError> for Problem {
    fn from(error: lsc_stdlib::settings::SettingError) -> Self {
        Self::new(ErrorKind::RuntimeError, error.to_string())
    }
}
