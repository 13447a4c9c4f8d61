//! A run that waits for a person: answering it, and turning it into bytes and back.
//!
//! No run comes back from bytes without the gates as they are now, and no answer counts once its time is up.

use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use jiff::Timestamp;
use lsc_vm::JsonText;
use serde::{Deserialize, Serialize};

use crate::host::Blocking;
use crate::start::clock;
use crate::{Answer, Catalog, History, Host, Plan, Request, Run};

/// A run that waits for a person. It is `Send`, and holds no thread and no host.
#[derive(derive_more::Debug)]
#[debug("Waiting({:?})", self.request().prompt())]
pub struct Waiting(Box<Paused>);

struct Paused {
    run: Run,
    request: Request,
    expires_at: Timestamp,
    unfit: Option<String>,
}

/// What a waiting run's bytes hold besides the VM's snapshot.
#[derive(Serialize, Deserialize)]
struct Note {
    expires_at: Timestamp,
    log: Vec<lsc_vm::LogLine>,
    writes: Vec<lsc_vm::Write>,
    #[serde(default)]
    notices: Vec<lsc_vm::Notice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    plan: Option<lsc_vm::Plan>,
}

/// The write gates as they are now, for a run that started earlier. They can close a gate, and never open one.
///
/// A connector that is no longer in the catalog is closed. So is one with a read that has become a write.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Gates<'a> {
    catalog: &'a Catalog,
    allow_updates: bool,
}

/// An answer that does not fit its request. The run is unchanged, and [`into_waiting`](Self::into_waiting) gives it back.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{problem}")]
pub struct AnswerError {
    problem: String,
    /// An error must be `Sync` to be reported, and a run is not.
    waiting: Mutex<Waiting>,
}

/// Why a waiting run could not be turned into bytes, or back.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
#[non_exhaustive]
pub enum SnapshotError {
    /// The bytes are something else.
    #[error("these bytes are not from Waiting::to_bytes")]
    NotASnapshot,
    /// A later version of this library wrote them.
    #[error("{0}")]
    Newer(String),
    /// They have been cut short or changed.
    #[error("{0}")]
    Damaged(String),
}

impl Waiting {
    pub(crate) fn new(run: Run, request: Request, expires_at: Timestamp, unfit: Option<String>) -> Self {
        Self(Box::new(Paused { run, request, expires_at, unfit }))
    }

    /// What it asks.
    pub fn request(&self) -> &Request {
        &self.0.request
    }

    /// When the request times out. Nothing happens by itself then: give it [`Answer::timeout`].
    pub fn expires_at(&self) -> SystemTime {
        system_time(self.0.expires_at)
    }

    /// What was wrong with the last answer that it was given, such as one from [`Host::ask_person`].
    pub fn unfit_answer(&self) -> Option<&str> {
        self.0.unfit.as_deref()
    }

    /// What the run has done so far.
    pub fn history(&self) -> History {
        self.0.run.history_so_far()
    }

    /// What a yes would send with these edits, and the gates as they are now. The host is only asked to
    /// [prepare](Host::prepare_write) each write. `None` if the request has no plan, or does not take these edits.
    pub fn plan_with_edits<'a>(
        &self,
        edits: impl IntoIterator<Item = (&'a str, &'a str)>,
        host: &mut (impl Host + ?Sized),
    ) -> Option<Plan> {
        let edits: Vec<_> = edits.into_iter().map(|(pointer, text)| (pointer.into(), text.into())).collect();
        let planner = self.0.run.machine.planner(&edits)?.ok()?;
        Some(Plan(lsc_vm::block_on(crate::plan::checked(planner, &mut Blocking(host)))))
    }

    /// Gives the run, to be driven on. An answer that comes after [its time](Self::expires_at) counts as a timeout.
    pub fn answer(mut self, answer: Answer) -> Result<Run, AnswerError> {
        match self.0.run.machine.reply(answer.into_reply(self.0.expires_at)) {
            Ok(()) => Ok(self.0.run),
            Err(unfit) => {
                self.0.unfit = Some(unfit.0.clone());
                Err(AnswerError { problem: unfit.0, waiting: Mutex::new(self) })
            }
        }
    }

    /// Closes any gate that has been closed since the run started. A write that meets one fails, and is not sent.
    pub fn close_gates(&mut self, gates: Gates<'_>) {
        self.0.run.machine.close_gates(gates.allow_updates, &gates.catalog.0);
    }

    /// The whole run: its script, its values, its limits and what it has used, and whether it is a dry run.
    ///
    /// The bytes are not encrypted, and their checksum finds damage but not forgery. Keep them where only your program
    /// can read or change them.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SnapshotError> {
        let Paused { run: Run { machine, history }, request, expires_at, .. } = &*self.0;
        let (log, writes, notices) = (history.log.clone(), history.writes.clone(), history.notices.clone());
        let note = Note { expires_at: *expires_at, log, writes, notices, plan: request.plan.clone() };
        let note = serde_json::to_string(&note).and_then(|note| serde_json::from_str::<JsonText>(&note));
        machine.snapshot_with_note(Some(note.map_err(damaged)?)).map_err(SnapshotError::of)
    }

    /// The run that [`to_bytes`](Self::to_bytes) wrote, in this or an earlier version. It keeps the script that it
    /// started with, which is not checked again, so neither an edit nor a stricter checker strands it.
    ///
    /// Going on from the same bytes twice makes the writes after the pause twice, with the same
    /// [keys](crate::host::ToolCall::key). Claim the bytes in your store first.
    pub fn from_bytes(bytes: &[u8], gates: Gates<'_>) -> Result<Self, SnapshotError> {
        let (machine, note) = lsc_vm::Run::resume_with_note(bytes, clock()).map_err(SnapshotError::of)?;
        let (note, asked) = note.zip(machine.request().cloned()).ok_or(SnapshotError::NotASnapshot)?;
        let Note { expires_at, log, writes, notices, plan } = serde_json::from_str(note.as_str()).map_err(damaged)?;
        let run = Run { history: lsc_vm::History { log, writes, notices, ..Default::default() }, ..Run::new(machine) };
        let mut waiting = Self::new(run, Request { asked, plan }, expires_at, None);
        waiting.close_gates(gates);
        Ok(waiting)
    }
}

impl<'a> Gates<'a> {
    /// The connectors' gates are those of this catalog, and the run's own is closed.
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, allow_updates: false }
    }

    /// Leaves the run's own gate open, if it was.
    pub fn allow_updates(self, allow_updates: bool) -> Self {
        Self { allow_updates, ..self }
    }
}

impl AnswerError {
    /// The run, which still waits.
    pub fn into_waiting(self) -> Waiting {
        self.waiting.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SnapshotError {
    fn of(error: lsc_vm::SnapshotError) -> Self {
        match error {
            lsc_vm::SnapshotError::NotASnapshot => Self::NotASnapshot,
            lsc_vm::SnapshotError::Newer(_) => Self::Newer(error.to_string()),
            _ => Self::Damaged(error.to_string()),
        }
    }
}

/// Every system can hold the deadline of a request, which is at most weeks away.
pub(crate) fn system_time(moment: Timestamp) -> SystemTime {
    moment.try_into().unwrap_or(SystemTime::UNIX_EPOCH)
}

fn damaged(cause: serde_json::Error) -> SnapshotError {
    SnapshotError::of(lsc_vm::SnapshotError::Damaged(cause.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ErrorKind, Script};

    #[test]
    fn an_approval_that_comes_too_late_is_a_timeout_in_any_process() {
        let (catalog, source) = (Catalog::new(), "def run():\n    amount = approve(5, 'Pay?')\n    return amount\n");
        let run = Script::compile("pay.py", source, &catalog).unwrap().run().start().unwrap();
        let mut waiting = run.drive(&mut ()).unwrap().waiting().unwrap();
        waiting.0.expires_at = Timestamp::UNIX_EPOCH;

        let waiting = Waiting::from_bytes(&waiting.to_bytes().unwrap(), Gates::new(&catalog)).unwrap();
        let error = waiting.answer(Answer::approve()).unwrap().drive(&mut ()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
    }
}
