//! The values that the tables hold. Their JSON is part of the store's format.

mod audit;
mod chain;
mod decision;
mod run;
mod run_id;

use jiff::Timestamp;
use lsc_vm::Effect;
use serde::{Deserialize, Serialize};

pub(crate) use self::audit::reply_as_json;
pub use self::audit::{AuditFilter, AuditKind, AuditRecord, WriteOutcome, WriteRef};
pub use self::chain::{ChainEntry, ChainHead, EntryKind, NotASeal, Seal};
pub use self::decision::Decision;
pub use self::run::{CancelRequest, Filter, Mode, RequestSummary, RunRecord, RunSummary, State};
pub use self::run_id::{NotAnId, RunId};

/// An app's script, as an approval froze it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    pub app: String,
    /// Counted from 1.
    pub number: u32,
    pub approved_by: String,
    pub approved_at: Timestamp,
    pub note: Option<String>,
    /// Whether the app's gate was open. If not, it was approved as a report.
    pub allow_updates: bool,
    /// Of the text.
    pub digest: String,
    pub effects: Vec<Effect>,
    pub text: String,
}

/// Someone who can sign in to the web server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub name: String,
    pub email: Option<String>,
    pub admin: bool,
    pub roles: Vec<String>,
}

impl Person {
    /// With `admin` first, for one who is.
    pub fn all_roles(&self) -> Vec<&str> {
        self.admin.then_some("admin").into_iter().chain(self.roles.iter().map(String::as_str)).collect()
    }

    /// Whether they may see and run an app that has these `roles`.
    pub fn is_admitted_by(&self, roles: Option<&[String]>) -> bool {
        self.admin || roles.is_none_or(|roles| roles.iter().any(|role| self.roles.contains(role)))
    }
}
