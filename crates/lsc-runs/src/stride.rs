//! A commit that adds to a run's journal and leaves its state as it is. The one between two calls is of this kind, so
//! it takes one trip to the store.

use std::sync::Arc;

use jiff::Timestamp;

use crate::origin::RunId;
use crate::store::{Access, Statement, Store, StoreError};
use crate::tables::runs::{self, Progress};

#[derive(Debug)]
pub(crate) struct Stride {
    run: RunId,
    /// The one that the run has before it.
    revision: i64,
    at: Timestamp,
    /// It changes the run's row, unless something stands in the way.
    guard: Statement,
    changes: Vec<Statement>,
}

impl Stride {
    /// A longer one is rare, and each length is another statement for the database to keep.
    pub(crate) const MOST_CHANGES: usize = 8;

    pub(crate) fn new(
        run: &RunId,
        revision: i64,
        progress: Progress<'_>,
        changes: impl Iterator<Item = Result<Statement, StoreError>>,
    ) -> Result<Self, StoreError> {
        let (at, guard) = (progress.at, runs::advance(run, revision, progress)?);
        Ok(Self { run: run.clone(), revision, at, guard, changes: changes.collect::<Result<_, _>>()? })
    }

    /// Whether it has been made. If not, nothing has changed.
    pub(crate) fn make(&self, store: &Arc<dyn Store>) -> Result<bool, StoreError> {
        if store.change_if(&self.guard, &self.changes)? {
            return Ok(true);
        }
        // What stood in the way may be its own first try, whose answer was lost with a connection.
        Ok(store.with(Access::Read, |sql| runs::find_after(sql, &self.run, self.revision, self.at))?.is_some())
    }
}
