//! A commit that adds to a run's journal and leaves its state as it is. The one between two calls is of this kind, so
//! it takes one trip to the store.

use std::sync::Arc;

use jiff::Timestamp;

use crate::origin::RunId;
use crate::store::{Access, Statement, Store, StoreError};
use crate::tables::runs;

#[derive(Debug)]
pub(crate) struct Stride {
    pub(crate) run: RunId,
    /// The one that the run has before it.
    pub(crate) revision: i64,
    pub(crate) at: Timestamp,
    /// It changes the run's row, unless something stands in the way.
    pub(crate) guard: Statement,
    pub(crate) changes: Vec<Statement>,
}

impl Stride {
    /// A longer one is rare, and each length is another statement for the database to keep.
    pub(crate) const MOST_CHANGES: usize = 8;

    /// Whether it has been made. If not, nothing has changed.
    pub(crate) fn make(&self, store: &Arc<dyn Store>) -> Result<bool, StoreError> {
        if store.change_if(&self.guard, &self.changes)? {
            return Ok(true);
        }
        // What stood in the way may be its own first try, whose answer was lost with a connection.
        Ok(store.with(Access::Read, |sql| runs::find_after(sql, &self.run, self.revision, self.at))?.is_some())
    }
}
