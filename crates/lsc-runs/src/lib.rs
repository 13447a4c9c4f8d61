//! The life of a LogicScript run: preparing it, driving it, keeping its journal, and going on after a pause or a crash.
//! Also what governs runs: versions, stored parameters and the audit.
//!
//! It is written once, over the [`Store`] trait, for every front end.

mod audit;
mod driver;
mod error;
mod event;
mod keeper;
mod listing;
mod location;
mod moving;
mod origin;
mod outside;
mod params;
mod prepare;
mod proposal;
mod queue;
mod recovery;
mod repeats;
mod replay;
mod report;
mod runs;
mod settling;
mod spool;
mod store;
mod story;
mod stride;
mod tables;
mod target;
mod tenure;
#[cfg(feature = "postgres")]
mod tokens;
mod versions;

pub use audit::{AuditFilter, AuditKind, AuditRecord, WriteOutcome};
pub use error::RunsError;
pub use event::Repeats;
pub use listing::{Filter, Listed};
pub use location::store_folder;
pub use moving::Moved;
pub use origin::{Mode, NotAnId, RunId, RunRecord};
pub use outside::Services;
pub use params::{Parameter, ValueSource};
pub use prepare::Prepared;
pub use replay::{Changes, Replayed};
pub use report::{Report, State, Status};
pub use runs::{Caller, Runs, Session};
pub use settling::Settlement;
#[cfg(feature = "postgres")]
pub use store::PostgresStore;
pub use store::{Access, Cell, FromCell, Lock, Row, SqliteStore, Statement, Store, StoreError, Transaction};
pub use story::{Asked, Waiting};
pub use target::{Begun, Launch, Refused, Target};
pub use versions::{Review, Version, effects_not_in, unified_diff};
