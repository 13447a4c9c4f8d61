//! A commit that adds to a run's journal and keeps the run's state. It takes one round trip to the database.

use std::sync::Arc;

use jiff::Timestamp;

use crate::database::{Access, Statement, Store, StoreError};
use crate::records::{ChainHead, RunId};
use crate::tables::runs::{self, Progress};

#[derive(Debug)]
pub struct Append {
    run: RunId,
    /// The run's revision before this commit.
    revision: i64,
    at: Timestamp,
    /// Updates the run's row if the run may go on. The changes are made only then.
    guard: Statement,
    changes: Vec<Statement>,
    /// The head of the run's audit after this commit.
    pub audit_head: ChainHead,
}

impl Append {
    /// More are rare, and each count is another statement for the database to prepare.
    pub const MOST_CHANGES: usize = 8;

    pub fn new(
        run: &RunId,
        revision: i64,
        progress: Progress<'_>,
        changes: impl Iterator<Item = Result<Statement, StoreError>>,
    ) -> Result<Self, StoreError> {
        let (at, audit_head, guard) =
            (progress.at, progress.audit_head.clone(), runs::advance(run, revision, progress)?);
        Ok(Self { run: run.clone(), revision, at, guard, audit_head, changes: changes.collect::<Result<_, _>>()? })
    }

    /// False if the guard refused it, or another run has claimed its write. Then nothing has changed.
    pub fn commit(&self, store: &Arc<dyn Store>) -> Result<bool, StoreError> {
        match store.change_if(&self.guard, &self.changes) {
            Ok(false) => {}
            Err(StoreError::Duplicate(_)) => return Ok(false),
            result => return result,
        }
        // The guard also refuses a retry of a commit that was made, but whose reply was lost with the connection.
        Ok(store.with(Access::Read, |sql| runs::find_after(sql, &self.run, self.revision, self.at))?.is_some())
    }
}
