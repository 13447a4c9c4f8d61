//! The LogicScript virtual machine: bytecode, limits, the rules of each step, snapshots and the journal.
//!
//! A [`Script`] is checked and compiled once. A [`Run`] of it computes until a step, hands out a [`Call`], and goes
//! on when it is given the [`Reply`]. [`Run::drive_with`] is the loop that does that. Nothing here does I/O.

mod bytecode;
mod call;
mod compile;
mod driver;
mod error;
mod failure_view;
mod gates;
mod history;
mod host;
mod inputs;
mod journal;
mod limits;
mod lookahead;
mod machine;
mod notice;
mod overlap;
mod person;
mod plan;
#[cfg(test)]
#[path = "../tests/properties/mod.rs"]
mod properties;
mod rows;
mod run;
mod script;
mod snapshot;
mod steps;

pub use call::{Action, Call, CallError, Filter, Message, ModelReply, ModelRequest, OfferedTool, Page, PageRequest};
pub use call::{LeftOut, Preparation, Reply, Said, ToolCall, ToolReply, Versions};
pub use compile::{Point, PointKind};
pub use driver::{Driver, Halt, block_on};
pub use error::{ErrorKind, LoopItem, RunError, Variable};
pub use failure_view::failure_view;
pub use history::{History, StepDetail, StepRecord, Write};
pub use host::Host;
pub use inputs::{BoundInputs, Given, InputError, Inputs, schema as input_schema};
pub use journal::{Entry, StepKind, StepStart, StepStatus, Trust};
pub use limits::{LimitError, Limits, Usage};
pub use lsc_check::catalog::{self, Catalog, Gates};
pub use lsc_check::effects::{Effect, EffectKind};
pub use lsc_check::step::Failure;
pub use lsc_check::{Code, Diagnostic, DiagnosticRecord, Source, Span, printable};
pub use lsc_stdlib::Document;
pub use lsc_stdlib::hidden;
pub use lsc_stdlib::json_schema;
pub use lsc_stdlib::limits::QUERY_ROWS;
pub use lsc_stdlib::settings::ModelTier;
pub use lsc_stdlib::{Amount, AmountNotation, DateError, DateOrder, Side, WrittenDate, schema_sample};
pub use lsc_stdlib::{BatchBuilder, ColumnBuilder, RecordBatch};
pub use lsc_stdlib::{
    Clock, CompareOp, Currency, Data, Deliverable, JsonError, JsonText, LogLine, Number, OutputFormat, pointer, wording,
};
pub use notice::Notice;
pub use overlap::{ConcurrentCall, ConcurrentHost, EarlyReply, LoopProgress, PendingReply, ReplySender, Target};
pub use person::{Answer, PersonRequest, RequestKind, UnfitAnswer};
pub use plan::{Check, Plan, PlannedTotal, Planner, UnknownWrite};
pub use rows::Rows;
pub use run::{Canceller, Outcome, Run, Settings, Turn};
pub use script::Script;
pub use snapshot::SnapshotError;
pub use steps::{fenced_json, has_pipe_table};
