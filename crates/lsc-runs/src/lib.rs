//! The life of a LogicScript run: preparing it, driving it, keeping its journal, and going on after a pause.
//!
//! It is written once, over the [`Store`] trait, for every front end.

mod error;
mod prepare;
mod report;
mod runs;
mod store;

pub use error::RunsError;
pub use prepare::{Launch, Prepared, Refused, prepare};
pub use report::{Report, Status};
pub use runs::{Runs, Session};
pub use store::{Change, Ending, Pause, RunId, RunRecord, SqliteStore, Store, StoreError, StoredRun};
