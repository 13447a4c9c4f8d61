//! The limits of a run, as a builder over the VM's own.

use std::time::Duration;

use crate::{Number, ValueError};

/// What a run may use. One that goes past a limit fails with [`ErrorKind::RunLimit`](crate::ErrorKind::RunLimit).
///
/// The defaults are those of `lsc`. What a run has used stays used across its pauses.
///
/// ```
/// use std::time::Duration;
///
/// let limits = logicscript::Limits::default().memory_mb(64).compute_time(Duration::from_secs(2));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Limits(pub(crate) lsc_vm::Limits);

impl Limits {
    /// Sets a limit by the name that `lsc.toml` and `--limit` give it.
    pub fn set(mut self, name: &str, value: Number) -> Result<Self, ValueError> {
        self.0.set(name, value.0).map_err(ValueError::new)?;
        Ok(self)
    }

    /// Statements, and their like in the work of built-ins. The default is 5,000,000.
    pub fn operations(self, operations: u64) -> Self {
        Self(lsc_vm::Limits { operations, ..self.0 })
    }

    /// Time spent computing, without that spent on calls. The default is 60 seconds.
    pub fn compute_time(self, time: Duration) -> Self {
        Self(lsc_vm::Limits { compute_seconds: seconds(time), ..self.0 })
    }

    /// All time but that spent waiting for people. The default is 30 minutes.
    ///
    /// It is looked at between calls, so a host must bound each call itself.
    pub fn total_time(self, time: Duration) -> Self {
        Self(lsc_vm::Limits { max_seconds: seconds(time), ..self.0 })
    }

    /// The memory of the script's values. The default is 512.
    pub fn memory_mb(self, memory_mb: u64) -> Self {
        Self(lsc_vm::Limits { memory_mb, ..self.0 })
    }

    /// Calls of a model, with retries and an agent's rounds. The default is 50.
    pub fn ai_calls(self, ai_calls: u64) -> Self {
        Self(lsc_vm::Limits { ai_calls, ..self.0 })
    }

    /// The cost of those calls, in US dollars. The default is 5.
    pub fn ai_cost(self, dollars: Number) -> Self {
        Self(lsc_vm::Limits { max_cost: dollars.0, ..self.0 })
    }

    /// Calls of tools, and pages of queries. The default is 500.
    pub fn connector_calls(self, connector_calls: u64) -> Self {
        Self(lsc_vm::Limits { connector_calls, ..self.0 })
    }

    /// The size of all that those calls return. The default is 25.
    pub fn fetched_mb(self, megabytes: u32) -> Self {
        Self(lsc_vm::Limits { fetched_mb: Number::from(megabytes).0, ..self.0 })
    }

    /// Writes. The default is 100.
    pub fn updates(self, max_updates: u64) -> Self {
        Self(lsc_vm::Limits { max_updates, ..self.0 })
    }

    /// The cells of a workbook. The default is 100,000.
    pub fn cells(self, cells: u64) -> Self {
        Self(lsc_vm::Limits { cells, ..self.0 })
    }

    /// Multiplies every limit of size: operations, computing time, memory, fetched data, cells, the rows of a query,
    /// and the length of a list, a text, a `for` or a `range`. The default and the least is 1.
    pub fn scale(self, scale: u64) -> Self {
        Self(lsc_vm::Limits { scale: scale.max(1), ..self.0 })
    }
}

fn seconds(time: Duration) -> lsc_vm::Number {
    let milliseconds = i64::try_from(time.as_millis()).unwrap_or(i64::MAX);
    lsc_vm::Number::new(milliseconds.into(), 3).unwrap_or_default()
}
