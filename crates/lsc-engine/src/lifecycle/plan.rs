//! Gives an approval or a confirmation its plan. The VM finds the writes; here they get their connector's checks and
//! the engine's own. Nothing is sent.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use lsc_store::{RunId, State};
use lsc_vm::{Answer, Call, Canceller, Catalog, Check, Plan, Planner, Preparation, Reply};

use crate::engine::Engine;
use crate::error::EngineError;
use crate::holds::guard::WriteGuard;
use crate::journal::record::{Event, JournalRecord};
use crate::journal::writer::JournalWriter;
use crate::launch::backend::Backend;
use crate::lifecycle::Caller;
use crate::lifecycle::driver::ActiveRun;
use crate::lifecycle::recovery::Claimed;

impl Engine {
    /// What a yes to this request would send, with these edits and the gates as they are now. It records nothing.
    /// `None` for a request that has no plan.
    pub fn plan(&self, id: &RunId, request: u32, edits: &[(String, String)]) -> Result<Option<Plan>, EngineError> {
        let claimed = Claimed::claim(self, id)?;
        let pending = claimed.writer.state.request.as_ref().filter(|_| claimed.state == State::Waiting);
        let pending = pending.ok_or_else(|| EngineError::NotWaiting { run: id.clone(), state: claimed.state })?;
        if pending.id != request {
            return Err(EngineError::OtherRequest { run: id.clone(), named: request, waiting: pending.id });
        }
        if pending.hold.is_some() {
            return Ok(None);
        }
        let mut active = claimed.recover(&mut Caller { name: "", watch: &mut |_| {}, stop: Canceller::default() })?;
        // With a connector down, the writes can still be listed.
        _ = active.reconnect();
        active.last_plan(edits)
    }
}

impl ActiveRun {
    /// For a run that is about to wait.
    pub(super) fn add_plan(&mut self) -> Result<(), EngineError> {
        let plan = self.last_plan(&[])?;
        plan.into_iter().for_each(|plan| self.writer.add(JournalRecord::now(Event::Planned { plan })));
        Ok(())
    }

    /// The audit of a yes has the plan that the yes was for. Edits change it, and an older `lsc` made none.
    pub(super) fn plan_for(&mut self, reply: &Reply) -> Result<(), EngineError> {
        let edits = match reply {
            Reply::Person(Answer::Approve { edits }) => &edits[..],
            Reply::Person(Answer::Confirm(true)) => &[],
            _ => return Ok(()),
        };
        if edits.is_empty() && self.writer.state.request.as_ref().is_some_and(|asked| asked.plan.is_some()) {
            return Ok(());
        }
        // The reply itself reports an edit that does not fit.
        if let Some(Ok(planner)) = self.run.planner(edits) {
            let catalog = self.run.script().catalog();
            let plan =
                checked(planner, &self.writer, &mut self.guard, |write, _| check(&mut self.backend, write, catalog))?;
            self.writer.add(JournalRecord::now(Event::Planned { plan }));
        }
        Ok(())
    }

    /// This is the last use of the run's connectors. So they go to a thread, which is left behind if one of them hangs.
    fn last_plan(&mut self, edits: &[(String, String)]) -> Result<Option<Plan>, EngineError> {
        let planner = self.run.planner(edits).transpose().map_err(|error| self.writer.unfit(error))?;
        let Some(mut planner) = planner else { return Ok(None) };
        let catalog = self.run.script().catalog();
        if !matches!(self.backend, Backend::Live(_)) || planner.next_write().is_none() {
            return checked(planner, &self.writer, &mut self.guard, |write, _| {
                check(&mut self.backend, write, catalog)
            })
            .map(Some);
        }
        let (mut backend, catalog) = (std::mem::replace(&mut self.backend, Backend::Nobody), catalog.clone());
        let ((ask, asked), (answer, answered)) = (mpsc::channel(), mpsc::channel());
        let thread = std::thread::Builder::new().name("plan".into());
        let thread =
            thread.spawn(move || asked.iter().try_for_each(|write| answer.send(check(&mut backend, &write, &catalog))));
        let mut is_late = false;
        let plan = checked(planner, &self.writer, &mut self.guard, |write, time_left| {
            let check = ask.send(write.clone()).ok().and_then(|()| answered.recv_timeout(time_left).ok());
            is_late |= check.is_none();
            check.unwrap_or(Check::NotMade)
        });
        drop(ask);
        thread.into_iter().filter(|_| !is_late).for_each(|thread| _ = thread.join());
        plan.map(Some)
    }
}

/// `by_connector` is also given the time that is left.
fn checked(
    mut planner: Planner,
    writer: &JournalWriter,
    guard: &mut WriteGuard,
    mut by_connector: impl FnMut(&Preparation, Duration) -> Check,
) -> Result<Plan, EngineError> {
    let began = Instant::now();
    while let Some(write) = planner.next_write()
        && let Some(time_left) = Planner::CHECKING_TIME.checked_sub(began.elapsed())
    {
        let check = match by_connector(write, time_left) {
            refused @ Check::Refused(_) => refused,
            check => guard.foresee(writer, &write.call)?.unwrap_or(check),
        };
        planner.checked(check);
    }
    Ok(planner.finish())
}

fn check(backend: &mut Backend, write: &Preparation, catalog: &Catalog) -> Check {
    if matches!(backend, Backend::Nobody) {
        return Check::NotMade;
    }
    match backend.make_call(Call::Prepare(write), catalog) {
        Some(Reply::Prepared) => Check::Passed,
        Some(Reply::Failed(error)) => Check::from(Err(error)),
        _ => Check::NotMade,
    }
}
