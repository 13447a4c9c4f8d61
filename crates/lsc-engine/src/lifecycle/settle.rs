//! Records what a person found when they looked for a write whose outcome was unknown.

use lsc_store::tables::audit::{Extension, store_chain};
use lsc_store::tables::{journal, runs, writes};
use lsc_store::{Append, RunId, State};
use lsc_vm::{Call, CallError, Data, JsonText, Reply, ToolReply};

use crate::audit;
use crate::engine::Engine;
use crate::error::EngineError;
use crate::journal::record::{Event, JournalRecord};
use crate::journal::state::RunState;
use crate::lifecycle::driver::Obstacle;
use crate::lifecycle::recovery::Claimed;
use crate::lifecycle::{Caller, Session};

/// What a person found when they looked for a write whose outcome is unknown.
#[derive(Debug)]
pub enum Settlement {
    /// With what the connector would have answered, if the script needs it.
    Made(Option<JsonText>),
    NotMade,
}

impl Engine {
    /// A write that was not made is sent again, with its idempotency key. `doubt` is the number of the write attempt
    /// that is being settled, from the report.
    pub fn settle(
        &self,
        id: &RunId,
        doubt: Option<u32>,
        settlement: Settlement,
        note: Option<String>,
        caller: &mut Caller<'_>,
    ) -> Result<Session, EngineError> {
        if let Settlement::Made(Some(result)) = &settlement {
            self.try_reply(id, doubt, result)?;
        }
        let nothing = |state| EngineError::NothingToSettle { run: id.clone(), state };
        let claimed = match Claimed::claim(self, id) {
            Err(EngineError::Over { state: State::Cancelled, .. }) => {
                return self.settle_cancelled(id, doubt, settlement, note, caller.name);
            }
            Err(EngineError::Over { state, .. }) => return Err(nothing(state)),
            claimed => claimed?,
        };
        if !claimed.writer.state.has_unknown_write() || claimed.state == State::Waiting {
            return Err(nothing(claimed.state));
        }
        require_same_doubt(id, doubt, &claimed.writer.state)?;
        let (state, line) = (claimed.state, claimed.writer.state.line());
        let mut active = claimed.recover(caller)?;
        let write = active.run.pending_write().cloned().ok_or_else(|| nothing(state))?;
        if let Settlement::Made(result) = settlement {
            if result.is_none() && active.run.keeps_result() {
                return Err(EngineError::NeedsResult { line });
            }
            active.writer.add(JournalRecord::by(caller.name, Event::Settled { made: true, note }));
            active.reply(Reply::Tool(ToolReply::Data(result.unwrap_or_else(|| Data::None.to_json()))), None)?;
            return active.go_on(caller);
        }
        if let Some(question) = active.reconnect()? {
            let mut session = active.wait_for(Obstacle::Hold(question), line)?;
            session
                .report
                .notices
                .push("The write was not sent. Answer this question, and then settle it again".into());
            return Ok(session);
        }
        if let Some(gate) = active.run.gates_closed_to(&write.call).next() {
            let (reason, help) = (gate.reason(&write.call.connector), gate.remedy().into());
            return Err(EngineError::GateClosed { reason, help });
        }
        active.writer.add(JournalRecord::by(caller.name, Event::Settled { made: false, note }));
        // This host has not prepared it, and the books may have changed since it was first sent.
        let prepared = active.backend.make_call(Call::Prepare(&write), active.run.script().catalog());
        if let Some(refusal @ Reply::Failed(_)) = prepared {
            active.reply(refusal, None)?;
        }
        active.drive(caller)
    }

    /// The run stays cancelled. A later one can then skip what was made, and is given the result.
    fn settle_cancelled(
        &self,
        id: &RunId,
        doubt: Option<u32>,
        settlement: Settlement,
        note: Option<String>,
        by: &str,
    ) -> Result<Session, EngineError> {
        let stored = self.stored(id)?;
        let run_state = RunState::of(&stored.records);
        let nothing = || EngineError::NothingToSettle { run: id.clone(), state: State::Cancelled };
        if !run_state.has_unknown_write() {
            return Err(nothing());
        }
        require_same_doubt(id, doubt, &run_state)?;
        let reply = match settlement {
            Settlement::Made(None) => return Err(EngineError::NeedsResult { line: run_state.line() }),
            Settlement::Made(Some(result)) => Reply::Tool(ToolReply::Data(result)),
            Settlement::NotMade => Reply::Failed(CallError::Refused("it was not made.".into())),
        };
        let found = JournalRecord::by(by, Event::Found { reply, note });
        let (journal_length, sent, usage) = (run_state.journal_length + 1, run_state.sent, &stored.summary.usage);
        let audited = audit::changes(&stored.origin, &run_state, &found);
        let Extension { statements, head } =
            Extension::of(id, &stored.audit_head, &audited).map_err(|error| self.failed(error))?;
        let progress =
            runs::Progress { at: found.at, journal_length, sent, usage, audit_head: &head, is_calling: false };
        let refusal = run_state.last_write.filter(|_| run_state.is_refusal(&found));
        let refusal = refusal.map(|position| writes::mark_refused(id, position));
        let changes = std::iter::once(journal::append(id, run_state.journal_length, &found))
            .chain(statements.into_iter().chain(refusal).map(Ok));
        let made = Append::new(id, stored.revision, progress, changes).and_then(|append| append.commit(&self.store));
        if !made.map_err(|error| self.failed(error))? {
            return Err(nothing());
        }
        self.write(|sql| store_chain::link(sql, id, &head))?;
        let mut report = self.report(id)?;
        report.notices.push("What you found has been recorded. The run stays cancelled".into());
        Ok(report.into())
    }
}

fn require_same_doubt(id: &RunId, doubt: Option<u32>, run_state: &RunState) -> Result<(), EngineError> {
    match doubt {
        Some(doubt) if doubt != run_state.write_attempts => Err(EngineError::OtherDoubt(id.clone())),
        // The same command, given twice, would settle a write that nobody has looked for.
        None if run_state.has_been_settled => Err(EngineError::UnnamedDoubt(id.clone())),
        _ => Ok(()),
    }
}
