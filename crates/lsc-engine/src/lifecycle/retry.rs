//! Resumes a run that failed at a limit, or at a call that changed nothing, from the step in which it failed.
//!
//! The record of the failure stops counting, which leaves the journal as it would be after a crash. So recovery does
//! the rest, and nothing that has a recorded reply is done again.

use lsc_store::tables::parts::{self, Part};
use lsc_store::{RunId, State};
use lsc_vm::{Entry, ErrorKind, Failure, Limits, Number, Outcome, Reply, StepStatus, Turn};

use crate::engine::Engine;
use crate::error::EngineError;
use crate::history::report::Ending;
use crate::journal::record::{Event, JournalRecord};
use crate::journal::state::RunState;
use crate::journal::writer::JournalWriter;
use crate::lifecycle::recovery::Claimed;
use crate::lifecycle::{Caller, Session};

pub(super) fn is_possible(outcome: &Outcome, state: &RunState) -> bool {
    let Outcome::Failed(error) = outcome else { return false };
    let has_failed_call = matches!(error.kind, ErrorKind::Step(Failure::ConnectorError | Failure::ModelError));
    error.limit.is_some() || has_failed_call && state.can_call_again
}

impl Engine {
    /// As [`Engine::resume`], for a person: it also goes on with a failed run that [can be
    /// retried](crate::Report::can_be_retried), and first raises these limits.
    ///
    /// A run that reached a limit goes on only if that is now higher, here or in its app's settings.
    pub fn retry(
        &self,
        id: &RunId,
        limits: &[(String, Number)],
        caller: &mut Caller<'_>,
    ) -> Result<Session, EngineError> {
        match self.summary(id)?.state {
            State::Failed => return self.retry_failed(id, limits, caller),
            state if state.is_over() || limits.is_empty() => {}
            _ => {
                let Claimed { mut writer, state, .. } = Claimed::claim(self, id)?;
                raise_limits(&mut writer, limits, caller.name)?;
                writer.save(if state == State::Stopped && self.is_worker { State::Queued } else { state })?;
            }
        }
        self.resume(id, caller)
    }

    fn retry_failed(
        &self,
        id: &RunId,
        limits: &[(String, Number)],
        caller: &mut Caller<'_>,
    ) -> Result<Session, EngineError> {
        let mut claimed = Claimed::claim_if(self, id, |state| state == State::Failed)?;
        let ending: Ending = self.read(|sql| parts::get_json(sql, id, Part::Ending))?;
        let (Outcome::Failed(error), true) = (ending.outcome, ending.can_be_retried) else {
            return Ok(self.report(id)?.into());
        };
        if let Some(request) = claimed.cancel_request {
            let reason = request.reason.unwrap_or_else(|| format!("{} cancelled it", request.by));
            return Err(EngineError::Replaced { run: id.clone(), reason });
        }
        let (failure, reply) = claimed.forget_failure();
        let before = claimed.writer.limits().clone();
        let mut raised = Vec::new();
        for name in error.limit.iter().flat_map(|name| [name, "scale"]) {
            raised.extend(configured_limit(&claimed.writer, name)?);
        }
        raise_limits(&mut claimed.writer, &[&raised, limits].concat(), caller.name)?;
        if error.limit.as_ref().is_some_and(|name| claimed.writer.limits().in_force(name) == before.in_force(name)) {
            return Ok(self.report(id)?.into());
        }
        let retried = || JournalRecord::by(caller.name, Event::Retried { failure });
        claimed.writer.add(retried());
        claimed.records.push(retried());

        let mut active = claimed.recover(caller)?;
        active.run.set_limits(active.writer.limits().clone());
        if let Some((reply, by)) = reply {
            let script = active.run.script().clone();
            // The backend is fixtures or nothing. Fixtures have given this reply, and go on to their next.
            if let Turn::Call(call) = active.run.advance() {
                active.backend.make_call(call, script.catalog());
            }
            // A reply that came before a limit was reached has been paid for.
            if error.limit.is_some() {
                active.reply(reply, by.as_deref())?;
            }
        }
        active.go_on(caller)
    }
}

impl Claimed {
    /// Empties the record of the failure, if there is one. Gives its position, and the reply that it began with.
    fn forget_failure(&mut self) -> (Option<usize>, Option<(Reply, Option<String>)>) {
        // The calls that were in flight have had their replies recorded since.
        let last = self.records.iter().rposition(|record| !matches!(record.entries(), [Entry::Early(_), ..]));
        let Some(record) = last.map(|last| &mut self.records[last]) else { return (None, None) };
        let has_failed = |entry: &Entry| matches!(entry, Entry::Ended { status: StepStatus::Failed, .. });
        let reply = match record.entries() {
            [Entry::Reply(reply), rest @ ..] if rest.iter().any(has_failed) => Some((reply.clone(), record.by.clone())),
            [] | [Entry::Reply(_), ..] => return (None, None),
            _ => None,
        };
        record.event = Event::Entries(Vec::new());
        self.writer.state = RunState::of(&self.records);
        (last, reply)
    }
}

/// What the run's app now allows, if that is more than the run has.
fn configured_limit(writer: &JournalWriter, name: &str) -> Result<Option<(String, Number)>, EngineError> {
    let (origin, config) = (&writer.origin, writer.engine.config_of(&writer.origin)?);
    let value = origin.record.app.as_ref().and_then(|app| config.apps.get(app)?.limits.get(name));
    // A limit that was lowered for this run alone does not go back to the default by itself.
    let is_default = value == Limits::default().get(name) && origin.own_limits.iter().any(|own| own == name);
    Ok(value.filter(|_| !is_default && value > writer.limits().get(name)).map(|value| (name.into(), value)))
}

fn raise_limits(writer: &mut JournalWriter, raised: &[(String, Number)], by: &str) -> Result<(), EngineError> {
    let mut limits = writer.limits().clone();
    for (name, value) in raised {
        limits.change(name, *value)?;
        if let Some(now) = writer.limits().get(name).filter(|now| now > value) {
            return Err(EngineError::LowerLimit { name: name.clone(), now });
        }
    }
    if limits != *writer.limits() {
        writer.add(JournalRecord::by(by, Event::Limits { limits }));
    }
    Ok(())
}
