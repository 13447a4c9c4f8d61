//! Why a run failed.

use std::error::Error;
use std::fmt;

use lsc_syntax::Colour;
use lsc_vm::Failure;
use miette::{LabeledSpan, SourceCode};

use crate::History;
use crate::host::RecordError;

/// A run that ended without a result. `miette` shows the place in the source.
#[derive(Debug)]
pub struct RunError(Box<Failed>);

#[derive(derive_more::Debug)]
struct Failed {
    kind: ErrorKind,
    error: lsc_vm::RunError,
    cause: Option<RecordError>,
    #[debug(skip)]
    history: History,
}

/// The sorts of [`RunError`]. Those from `SchemaError` on are what a script's `except` can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An `assert` was false.
    AssertionFailed,
    /// `validate_in` or `validate_pattern` refused a value.
    ValidationFailed,
    /// A mistake in the script, such as a division by zero.
    RuntimeError,
    /// The run reached one of its [`Limits`](crate::Limits), or one of the language's.
    RunLimit,
    /// What the script returned does not suit its `OUTPUT`.
    OutputError,
    /// A write was sent, and nobody knows whether it was made.
    WriteInterrupted,
    /// AI output that nothing had cleared reached a write.
    TaintViolation,
    /// The host has nothing to answer a call with.
    Unavailable,
    /// [`Host::record`](crate::Host::record) failed. Its error is this one's `source`.
    Unrecorded,
    /// A [`Canceller`](crate::Canceller) ended the run.
    Cancelled,
    /// A model's answers did not fit their Shape.
    SchemaError,
    /// A step reached a limit of its own.
    LimitExceeded,
    /// A model could not be called.
    ModelError,
    /// A model declined to answer.
    Abstain,
    /// A model was less sure than the step requires.
    LowConfidence,
    /// A tool or a query failed, or a gate had closed to a write.
    ConnectorError,
    /// A person did not answer in time.
    TimedOut,
    /// A person refused an approval.
    Rejected,
}

impl RunError {
    pub(crate) fn new(error: lsc_vm::RunError, history: History) -> Self {
        Self(Box::new(Failed { kind: ErrorKind::of(error.kind), error, cause: None, history }))
    }

    /// For a run that the host ended, at the last step that it came to.
    pub(crate) fn of_host(message: String, history: History) -> Self {
        let line = history.kept.steps.last().map_or(1, |step| step.start.line);
        let error = lsc_vm::RunError::cancelled(message, &history.source, line);
        Self(Box::new(Failed { kind: ErrorKind::Unavailable, error, cause: None, history }))
    }

    pub(crate) fn unrecorded(cause: RecordError, history: History) -> Self {
        let mut error = Self::of_host("The run was stopped, since its journal could not be kept.".into(), history);
        (error.0.kind, error.0.cause) = (ErrorKind::Unrecorded, Some(cause));
        error
    }

    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, in the words of the script's author.
    pub fn message(&self) -> &str {
        &self.0.error.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.error.help.as_deref()
    }

    /// The line on which the failing expression or step begins.
    pub fn line(&self) -> u32 {
        self.0.error.line
    }

    /// The name and the shortened value of each variable of the loops around it, and then of each that it read.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let of_loops = self.0.error.loops.iter().flat_map(|at| &at.variables);
        of_loops.chain(&self.0.error.values).map(|variable| (&*variable.name, &*variable.value))
    }

    /// As `lsc run` prints it, with its line of the script and its variables, and without colour.
    pub fn render(&self) -> String {
        lsc_vm::failure_view(&self.0.error, &self.0.history.source, Colour::Plain)
    }

    /// What the run had done by then.
    pub fn history(&self) -> &History {
        &self.0.history
    }
}

impl ErrorKind {
    fn of(kind: lsc_vm::ErrorKind) -> Self {
        use lsc_vm::ErrorKind as Vm;
        match kind {
            Vm::AssertionFailed => Self::AssertionFailed,
            Vm::ValidationFailed => Self::ValidationFailed,
            Vm::RuntimeError => Self::RuntimeError,
            Vm::RunLimit => Self::RunLimit,
            Vm::OutputError => Self::OutputError,
            Vm::WriteInterrupted => Self::WriteInterrupted,
            Vm::TaintViolation => Self::TaintViolation,
            Vm::FixtureMissing => Self::Unavailable,
            Vm::Cancelled => Self::Cancelled,
            Vm::Step(Failure::SchemaError) => Self::SchemaError,
            Vm::Step(Failure::LimitExceeded) => Self::LimitExceeded,
            Vm::Step(Failure::ModelError) => Self::ModelError,
            Vm::Step(Failure::Abstain) => Self::Abstain,
            Vm::Step(Failure::LowConfidence) => Self::LowConfidence,
            Vm::Step(Failure::ConnectorError) => Self::ConnectorError,
            Vm::Step(Failure::TimedOut) => Self::TimedOut,
            Vm::Step(Failure::Rejected) => Self::Rejected,
        }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The message may quote a model or another system.
        out.write_str(&lsc_vm::printable(&format!(
            "{}:{}: {}",
            self.0.history.source.name(),
            self.line(),
            self.message()
        )))
    }
}

impl Error for RunError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.0.cause.as_deref()?)
    }
}

impl miette::Diagnostic for RunError {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(format!("{:?}", self.kind())))
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        self.0.error.help()
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        self.0.error.labels()
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.0.history.source)
    }
}
