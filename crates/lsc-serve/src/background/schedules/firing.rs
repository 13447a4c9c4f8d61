//! Starts the runs of schedules. A slot fires once, however many servers there are: its run is stored in the
//! transaction that passes it. A slot that is passed without a run raises an alert in that transaction.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use logicscript::engine::store::StoreError;
use logicscript::engine::store::tables::schedules::{self, Retry, ScheduleRow};
use logicscript::engine::{Caller, Confirmed, EngineError, Report, RunId, State};
use lsc_project::Config;
use lsc_vm::{Canceller, StepKind};

use super::{LATEST, Schedule, UNCONFIRMED, require_role};
use crate::background::alerts;
use crate::people::fingerprint;
use crate::refusal::Refusal;
use crate::service::Service;

/// A slot is given up when its outage has lasted this long.
const LONGEST_OUTAGE: SignedDuration = SignedDuration::from_hours(1);
const RETRY_DELAYS: [SignedDuration; 2] = [SignedDuration::from_secs(5), SignedDuration::from_mins(5)];
/// Slots that pass during a shorter absence of the server, as for a restart, are not worth an alert.
const LONG_ABSENCE: SignedDuration = SignedDuration::from_mins(30);

/// A schedule whose row has been read. Each change of the row does nothing if another server has been first.
struct Firing<'a> {
    schedule: Schedule<'a>,
    service: &'a Service,
    stored: ScheduleRow,
    now: Timestamp,
}

pub(in crate::background) fn fire_due(service: &Service) -> Result<(), String> {
    let config = Config::load(&service.config).map_err(|error| error.to_string())?;
    let fire = |name: &String| fire_if_due(Schedule::read(&config, name)?, service).map_err(|error| error.to_string());
    // One that is wrong holds up no other.
    config.schedules.keys().map(fire).fold(Ok(()), Result::and)
}

fn fire_if_due(schedule: Schedule<'_>, service: &Service) -> Result<(), EngineError> {
    let (engine, name, now) = (&service.engine, schedule.name, Timestamp::now());
    let times = format!("{} {:?}", schedule.settings.cron, schedule.zone.iana_name());
    let Some(stored) = engine.read(|sql| schedules::find(sql, name))?.filter(|stored| stored.times == times) else {
        // A schedule that is new, or has new times, owes nothing to the past.
        return engine.write(|sql| schedules::start(sql, name, &times, now));
    };
    let due = schedule.due(stored.slot, now);
    let firing = Firing { schedule, service, stored, now };
    due.map_or_else(|| firing.retry_last_run(), |slot| firing.fire(slot))
}

impl Firing<'_> {
    fn fire(&self, slot: Timestamp) -> Result<(), EngineError> {
        let (engine, stored) = (&self.service.engine, &self.stored);
        match (stored.retry.filter(|retry| retry.slot > stored.slot), self.schedule.after(stored.slot)) {
            (Some(retry), _) if retry.slot < slot => {
                return self
                    .skip(retry.slot, &Refusal::conflict("it had not been able to start when the next slot came"));
            }
            (Some(retry), _) if self.now < retry.next_at => return Ok(()),
            // The slots that were missed count as one, the latest.
            (None, Some(first)) if first + LONG_ABSENCE <= slot => {
                let why = "no server was firing schedules, so this slot and any others before the latest were missed";
                return self.pass_without_run(slot - SignedDuration::from_secs(1), first, &Refusal::conflict(why));
            }
            _ => {}
        }
        // It only spares the other servers the start of the app's connectors.
        let Ok(Some(_turn)) = engine.store().lock(&fingerprint(self.schedule.name)) else { return Ok(()) };
        let last = stored.run.as_ref().map(|run| engine.find(run)).transpose()?.flatten();
        let prepared = match last.filter(|last| matches!(last.state, State::Queued | State::Running | State::Stopped)) {
            Some(last) => Err(Refusal::conflict(format!("the run {} had not finished", last.record.id))),
            None if slot < self.now - LATEST => Err(Refusal::conflict("no server was firing schedules for over a day")),
            None => self.prepare(slot),
        };
        match prepared {
            Ok((id, confirmed)) => self.enqueue(slot, id, confirmed),
            // That is the status of a connector or a store that cannot be reached.
            Err(refusal) if refusal.status.is_server_error() => self.try_again(slot, &refusal),
            Err(refusal) => self.skip(slot, &refusal),
        }
    }

    fn prepare(&self, slot: Timestamp) -> Result<(RunId, Confirmed), Refusal> {
        let (service, settings) = (self.service, self.schedule.settings);
        let (owner, project) = (service.people.get(&settings.owner)?, service.project().map_err(Refusal::trouble)?);
        require_role(&owner, &project.config, &settings.app).map_err(Refusal::conflict)?;
        let prepared =
            service.engine.prepare(project, Path::new(&settings.app), &self.schedule.launch(slot), &owner.name)?;
        let id = prepared.record().id.clone();
        Ok((id, prepared.confirm(settings.confirmed).map_err(|_| Refusal::conflict(UNCONFIRMED))?))
    }

    fn enqueue(&self, slot: Timestamp, id: RunId, confirmed: Confirmed) -> Result<(), EngineError> {
        let (name, stored) = (self.schedule.name, &self.stored);
        let passed = ScheduleRow { slot, run: Some(id), problem: None, retry: None, ..stored.clone() };
        let enqueued = self.service.engine.queue().enqueue(confirmed, &mut |sql| {
            schedules::replace(sql, name, stored, &passed)?.then_some(()).ok_or(StoreError::Conflict)
        });
        match enqueued {
            Ok(run) => tracing::info!(schedule = name, %slot, %run, "a schedule fired"),
            Err(EngineError::Busy(_)) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn try_again(&self, slot: Timestamp, refusal: &Refusal) -> Result<(), EngineError> {
        let Some(retry) = self.next_retry(slot) else { return self.skip(slot, refusal) };
        let problem =
            format!("The slot at {} could not start, and is tried again. {}", self.shown(slot), refusal.sentence());
        let waiting = ScheduleRow { problem: Some(problem), retry: Some(retry), ..self.stored.clone() };
        self.service.engine.write(|sql| schedules::replace(sql, self.schedule.name, &self.stored, &waiting)).map(drop)
    }

    /// Many connectors start without a call, so an outage shows only when the run's first read fails.
    fn retry_last_run(&self) -> Result<(), EngineError> {
        let (engine, stored) = (&self.service.engine, &self.stored);
        let is_due = stored.problem.is_none() && stored.retry.is_none_or(|retry| retry.next_at <= self.now);
        let Some(last) = stored.run.as_ref().filter(|_| is_due).map(|id| engine.find(id)).transpose()?.flatten() else {
            return Ok(());
        };
        let retry = match last.state {
            // After a longer time, as when no server was running, a person decides.
            State::Failed if self.now < last.updated_at + LONGEST_OUTAGE => {
                self.next_retry(stored.slot).filter(|_| engine.report(&last.record.id).is_ok_and(|it| met_outage(&it)))
            }
            state if state.is_over() => None,
            _ => return Ok(()),
        };
        let never = Retry { slot: stored.slot, first_failed_at: self.now, next_at: Timestamp::MAX };
        let row = ScheduleRow { retry: Some(retry.unwrap_or(never)), ..stored.clone() };
        let is_first = engine.write(|sql| schedules::replace(sql, self.schedule.name, stored, &row))?;
        // When the failure is first seen, only the time of the first retry is set.
        if is_first && retry.is_some() && stored.retry.is_some() {
            let (name, stop) = (format!("the schedule {}", self.schedule.name), Canceller::default());
            // The run is only queued, for a worker.
            stop.cancel();
            match engine.retry(&last.record.id, &[], &mut Caller { name: &name, watch: &mut |_| {}, stop }) {
                Ok(_) => tracing::info!(schedule = self.schedule.name, run = %last.record.id, "a run is tried again"),
                Err(EngineError::Busy(_) | EngineError::Replaced { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The delay grows with the outage. `None` when that has lasted too long.
    fn next_retry(&self, slot: Timestamp) -> Option<Retry> {
        let first_failed_at =
            self.stored.retry.filter(|retry| retry.slot == slot).map_or(self.now, |retry| retry.first_failed_at);
        let (outage, [shortest, longest]) = (first_failed_at.duration_until(self.now), RETRY_DELAYS);
        let next_at = self.now + (outage / 2).clamp(shortest, longest);
        (outage < LONGEST_OUTAGE).then_some(Retry { slot, first_failed_at, next_at })
    }

    fn skip(&self, slot: Timestamp, refusal: &Refusal) -> Result<(), EngineError> {
        self.pass_without_run(slot, slot, refusal)
    }

    /// Moves the schedule on to `passed`, and says that `slot` was skipped.
    fn pass_without_run(&self, passed: Timestamp, slot: Timestamp, refusal: &Refusal) -> Result<(), EngineError> {
        let (Schedule { name, settings, .. }, why) = (&self.schedule, refusal.sentence());
        let problem = format!("The slot at {} was skipped. {why}", self.shown(slot));
        let alert = alerts::of_skipped_slot(name, settings, problem.clone(), refusal.help.clone());
        let row = ScheduleRow { slot: passed, problem: Some(problem), retry: None, ..self.stored.clone() };
        let is_first = self.service.engine.write(|sql| {
            Ok(schedules::replace(sql, name, &self.stored, &row)?
                && alerts::raise(sql, self.service, &alert, None).map(|()| true)?)
        })?;
        if is_first {
            tracing::warn!(schedule = name, %slot, why, "a slot was skipped");
        }
        Ok(())
    }

    fn shown(&self, slot: Timestamp) -> String {
        lsc_report::facts::second(slot, &self.schedule.zone)
    }
}

/// Whether it failed at a read or at a call of a model. A write that was refused, or a limit, needs a person.
pub(in crate::background) fn met_outage(report: &Report) -> bool {
    report.can_be_retried
        && report.error.as_ref().is_some_and(|error| error.limit.is_none())
        && report.history.steps.last().is_some_and(|step| step.start.kind != StepKind::Write)
}
