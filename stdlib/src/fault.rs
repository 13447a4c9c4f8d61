//! What goes wrong while a script computes. The VM adds the place.

use std::fmt;

use crate::wording::grouped;

pub type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A mistake in the script, or data that it did not expect.
    Mistake,
    Limit,
    /// The memory cap. Nothing has changed yet, so the VM may collect garbage and try once more.
    Memory,
    /// A clearing function refused its value.
    Validation,
}

/// Boxed, so that a `Result` stays small on the paths where nothing goes wrong.
#[derive(Clone, Debug)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: FaultKind,
    message: String,
    help: Option<String>,
    limit: Option<&'static str>,
}

impl Fault {
    #[cold]
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), help: None, limit: None }))
    }

    #[cold]
    pub fn mistake(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Mistake, message)
    }

    #[cold]
    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Limit, message)
    }

    /// Reads as "A list holds" "at most 1,000,000" "items".
    #[cold]
    pub fn at_most(subject: &str, most: usize, unit: &str) -> Self {
        Self::limit(format!("{subject} at most {} {unit}.", grouped(most)))
    }

    #[cold]
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Names the limit that was reached, for one that a run may set.
    #[cold]
    #[must_use]
    pub fn of_limit(mut self, name: &'static str) -> Self {
        self.0.limit = Some(name);
        self
    }

    pub fn limit_name(&self) -> Option<&'static str> {
        self.0.limit
    }

    pub fn kind(&self) -> FaultKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.message())?;
        self.help().map_or(Ok(()), |help| write!(out, " {help}"))
    }
}

impl std::error::Error for Fault {}
