//! What can be done to a run, in each of its states.
//!
//! | State | Command | What follows |
//! |---|---|---|
//! | None yet | [`Engine::start`] | It is driven, or held until a person confirms its start |
//! | Waiting | [`Engine::answer`] | The answer goes to the script or releases the hold, and the run is driven |
//! | Waiting, past its time | [`Engine::resume`] | The same, with a timeout for an answer |
//! | Queued, Stopped | [`Engine::resume`] | It is driven, or Interrupted if a write has no recorded reply |
//! | Interrupted | [`Engine::settle`] | The write gets its reply or is sent again, and the run is driven |
//! | Failed, at a limit or a call that changed nothing | [`Engine::retry`] | It is driven from the step that failed |
//! | Any that is not over | [`Engine::cancel`] | Cancelled |
//!
//! A run that is driven is Running, until it is Waiting, Queued, Stopped, Interrupted, Done or Failed. Each command first claims
//! the run, which makes this process its only owner.

pub(crate) mod driver;
mod plan;
pub(crate) mod progress;
pub(crate) mod recovery;
mod retry;
pub(crate) mod settle;
mod trial;

use lsc_store::tables::runs;
use lsc_store::{CancelRequest, RunId, RunRecord, State};
use lsc_vm::{Answer, Canceller, Entry, Reply, RequestKind, Run};

use crate::engine::Engine;
use crate::error::EngineError;
use crate::history::report::Report;
use crate::journal::state::PendingRequest;
use crate::launch::prepare::Confirmed;
use crate::lifecycle::driver::ActiveRun;
use crate::lifecycle::recovery::Claimed;

/// The name in the audit for a timeout.
const NOBODY: &str = "nobody";

/// Who moves a run on.
#[derive(derive_more::Debug)]
pub struct Caller<'a> {
    /// For the audit.
    pub name: &'a str,
    /// Sees each new entry of the journal. After a pause it first sees the start of the step that the run is in.
    #[debug(skip)]
    pub watch: &'a mut dyn FnMut(&Entry),
    /// Stops the run between two steps, and leaves it to be resumed.
    pub stop: Canceller,
}

/// What came of one command on a run: its report, and anything that kept the command from finishing.
#[derive(Debug)]
pub struct Session {
    pub report: Report,
    /// The run ended as the report says, but the store could not be told.
    pub unsaved: Option<EngineError>,
    /// Why the run is queued instead of going on, such as a connector that is down.
    pub obstacle: Option<EngineError>,
    /// Its memory. A process that is about to end can leave the freeing of it to the system.
    pub run: Option<Run>,
    /// The request's time was up, so it timed out in the place of the answer.
    pub was_late: bool,
}

impl Engine {
    pub fn start(&self, confirmed: Confirmed, caller: &mut Caller<'_>) -> Result<Session, EngineError> {
        let active = ActiveRun::new(self, confirmed);
        if active.writer.state.request.is_some() { active.suspend(State::Waiting) } else { active.drive(caller) }
    }

    /// `request` names the request that is meant, and only a run's first needs no name. An answer that comes after its
    /// time is up counts as a timeout.
    ///
    /// If the caller has already been told to stop, the answer is stored and the run goes no further.
    pub fn answer(
        &self,
        id: &RunId,
        request: Option<u32>,
        answer: Answer,
        caller: &mut Caller<'_>,
    ) -> Result<Session, EngineError> {
        let not_waiting = |state| EngineError::NotWaiting { run: id.clone(), state };
        let claimed = match Claimed::claim(self, id) {
            Err(EngineError::Over { state, .. }) => return Err(not_waiting(state)),
            claimed => claimed?,
        };
        // The answer is already stored, but a connector was down. Giving the same answer again retries the run.
        let is_same = |(id, stored): &(u32, Answer)| *id == request.unwrap_or(1) && *stored == answer;
        if claimed.is_blocked && claimed.writer.state.last_answer.as_ref().is_some_and(is_same) {
            return claimed.recover(caller)?.go_on(caller);
        }
        let pending = claimed.writer.state.request.clone().filter(|_| claimed.state == State::Waiting);
        let pending = pending.ok_or_else(|| not_waiting(claimed.state))?;
        if let Some(named) = request.filter(|named| *named != pending.id) {
            return Err(EngineError::OtherRequest { run: id.clone(), named, waiting: pending.id });
        }
        // The same command, given twice, would answer a request that nobody has seen.
        if request.is_none() && pending.id > 1 {
            return Err(EngineError::UnnamedRequest { run: id.clone(), waiting: pending.id });
        }
        let was_late = pending.is_due();
        let session = take_answer(claimed, pending, (!was_late).then_some(answer), caller)?;
        Ok(Session { was_late, ..session })
    }

    /// Goes on with a run that is queued, was stopped or cut off, or whose request is due. Any other is only reported.
    pub fn resume(&self, id: &RunId, caller: &mut Caller<'_>) -> Result<Session, EngineError> {
        let summary = self.summary(id)?;
        if let Some(request) = summary.due_request() {
            return self.answer(id, Some(request), Answer::Timeout, caller);
        }
        let is_unfinished = matches!(summary.state, State::Queued | State::Running | State::Stopped);
        // Once it is claimed, a run in any of these states is `Stopped`.
        let claimed = match is_unfinished.then(|| Claimed::claim(self, id)) {
            Some(Ok(claimed)) if claimed.state == State::Stopped => claimed,
            None | Some(Ok(_) | Err(EngineError::Over { .. })) => return Ok(self.report(id)?.into()),
            Some(Err(error)) => return Err(error),
        };
        if let Some(request) = claimed.cancel_request {
            return Ok(claimed.writer.cancel(request)?.into());
        }
        let mut session = claimed.recover(caller)?.go_on(caller)?;
        session.obstacle.take().map_or(Ok(session), Err)
    }

    /// Ends a run for good. One that another process is working on ends after the step that it is in, and is reported
    /// as it is now.
    pub fn cancel(&self, id: &RunId, by: &str, reason: Option<String>) -> Result<Report, EngineError> {
        let request = CancelRequest { by: by.into(), reason };
        match Claimed::claim(self, id) {
            Err(EngineError::Busy(_)) => {
                self.write(|sql| runs::request_cancel(sql, id, &request))?;
                self.report(id)
            }
            claimed => claimed?.writer.cancel(request),
        }
    }
}

/// With no answer, the request has timed out.
fn take_answer(
    mut claimed: Claimed,
    pending: PendingRequest,
    answer: Option<Answer>,
    caller: &mut Caller<'_>,
) -> Result<Session, EngineError> {
    if let Some(request) = claimed.cancel_request {
        return Ok(claimed.writer.cancel(request)?.into());
    }
    let (run, request) = (&claimed.writer.origin.record, &pending.request);
    if answer.is_some() && needs_another_approver(run, caller.name, request.kind, &request.by) {
        return Err(EngineError::OwnRun { run: run.id.clone() });
    }
    let (answer, by) = answer.map_or((Answer::Timeout, NOBODY), |answer| (answer, caller.name));
    claimed.writer.put_decision(&pending, &answer, by);
    if let Some(hold) = &pending.hold
        && let Some(reason) = hold.take_answer(&mut claimed.writer, request, answer.clone(), by)?
    {
        return Ok(claimed
            .writer
            .cancel_at(request.line, CancelRequest { by: by.into(), reason: Some(reason) })?
            .into());
    }
    let mut active = claimed.recover(caller)?;
    if pending.hold.is_none() {
        active.reply(Reply::Person(answer), Some(by))?;
    }
    active.go_on(caller)
}

/// Whether `person` may not answer a request of this kind for the role `asked_of`, because they started the run.
pub fn needs_another_approver(run: &RunRecord, person: &str, kind: RequestKind, asked_of: &str) -> bool {
    run.separate_approver && run.runner == person && (kind == RequestKind::Approve || asked_of != "runner")
}

impl Session {
    /// For a caller that has no use for a report which the store lacks.
    pub fn saved(self) -> Result<Report, EngineError> {
        self.unsaved.map_or(Ok(self.report), Err)
    }

    pub(crate) fn of(mut report: Report, run: Run, unsaved: Option<EngineError>) -> Self {
        let script = run.script();
        report.diagnostics = script.warnings().iter().map(|warning| warning.to_record(script.source())).collect();
        Self { unsaved, run: Some(run), ..report.into() }
    }
}

impl From<Report> for Session {
    fn from(report: Report) -> Self {
        Self { report, unsaved: None, obstacle: None, run: None, was_late: false }
    }
}
