//! The life of a LogicScript run: launching it, driving it, keeping its journal, and going on after a pause or a crash.
//! Also what governs runs: versions, stored parameters and the audit.
//!
//! Everything starts from an [`Engine`]. Programs reach this crate as `logicscript::engine`, and through it the
//! [`project`], [`vm`] and [`store`] whose types it takes and gives.

mod apps;
mod audit;
mod clock;
mod documents;
mod engine;
mod error;
mod history;
mod holds;
mod journal;
mod launch;
mod lifecycle;
mod queue;
mod shared_store;
mod store_folder;

pub use lsc_connectors::{Account, Started};
pub use lsc_project as project;
pub use lsc_store as store;
pub use lsc_store::tables::audit::check::{AuditCheck, AuditFault};
pub use lsc_store::tables::documents::StoredFile;
pub use lsc_store::{AuditFilter, AuditKind, AuditRecord, Filter, Mode, RequestSummary, RunId, RunRecord, RunSummary};
pub use lsc_store::{ChainEntry, Seal};
pub use lsc_store::{Decision, State, Version, WriteOutcome};
pub use lsc_vm as vm;

pub use self::apps::Apps;
pub use self::apps::params::{Parameter, ValueSource};
pub use self::apps::versions::{Review, effects_not_in, unified_diff};
pub use self::audit::reading::SealVerdict;
pub use self::engine::Engine;
pub use self::error::{EngineError, Refused};
pub use self::history::GivenInputs;
pub use self::history::exchanges::{Exchange, StepExchanges};
pub use self::history::replay::{Changes, Replayed};
pub use self::history::report::{Report, Status};
pub use self::journal::hold::Hold;
pub use self::journal::record::Repeats;
pub use self::journal::state::PendingRequest;
pub use self::launch::backend::Services;
pub use self::launch::prepare::{Confirmed, Prepared};
pub use self::launch::target::{Begun, Launch, Target, Upload, required_inputs};
pub use self::lifecycle::settle::Settlement;
pub use self::lifecycle::{Caller, Session, needs_another_approver};
pub use self::queue::WorkQueue;
pub use self::shared_store::moving::Moved;
