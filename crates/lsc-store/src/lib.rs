//! Every table of `lsc` and all of its SQL, on SQLite or PostgreSQL. It knows no rule of a run.
//!
//! A [`Store`] offers transactions and locks. The functions in [`tables`] run in such a transaction.

mod append;
mod compression;
mod database;
mod digest;
pub mod marks;
mod records;
pub mod spool;
pub mod tables;

pub use append::Append;
#[cfg(feature = "postgres")]
pub use database::PostgresStore;
pub use database::{Access, Cell, FromCell, Lock, Row, SqliteStore, Statement, Store, StoreError, Transaction};
pub use database::{UnusableStore, Work};
pub use digest::digest;
pub use records::{AuditFilter, AuditKind, AuditRecord, CancelRequest, Filter, Mode, NotAnId, Person, RequestSummary};
pub use records::{ChainEntry, ChainHead, EntryKind, NotASeal, Seal};
pub use records::{Decision, RunId, RunRecord, RunSummary, State, Version, WriteOutcome, WriteRef};
