//! Decides who must hear of a run that waits or has gone wrong, and puts that in the alerts and the outbox.

use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use logicscript::engine::store::tables::alerts::{self, Alert, AlertKind};
use logicscript::engine::store::tables::outbox::{self, Mail, Topic};
use logicscript::engine::store::tables::runs;
use logicscript::engine::{Filter, RequestSummary, RunRecord, RunSummary, State};
use lsc_vm::printable;

use super::alerts::{of_run, raise};
use super::schedules::met_outage;
use crate::people::{PeopleError, Person};
use crate::service::{Service, UserSession, addressee};

const TAKEN_AT_ONCE: u32 = 16;
const BETWEEN_SEARCHES: Duration = Duration::from_secs(30);
/// Whoever has just answered is led on to the run's next request, so they are mailed only if they leave it this long.
const STILL_THERE: SignedDuration = SignedDuration::from_mins(2);

#[derive(Default)]
pub(super) struct Notifier {
    searched_at: Option<Instant>,
}

impl Notifier {
    pub(super) fn notify_due(&mut self, service: &Service) -> Result<(), PeopleError> {
        let mut notified = Ok(());
        while !service.workers.is_stopping() {
            let due = service.engine.queue().take_unnotified(TAKEN_AT_ONCE)?;
            if due.is_empty() {
                break;
            }
            // A run that is damaged holds up no other.
            notified = due.iter().map(|run| notify(service, run)).fold(notified, Result::and);
        }
        if self.searched_at.is_none_or(|at| at.elapsed() > BETWEEN_SEARCHES) {
            self.searched_at = Some(Instant::now());
            find_cut_off_writes(service)?;
        }
        notified
    }
}

fn notify(service: &Service, run: &RunSummary) -> Result<(), PeopleError> {
    let alert = alert_for(service, run)?;
    let request = run.request.as_ref().filter(|_| service.sends_mail && alert.is_none());
    let mails = request.map(|request| mails_for(service, &run.record, request)).transpose()?.unwrap_or_default();
    Ok(service.engine.write(|sql| {
        if !runs::mark_notified(sql, run)? {
            return Ok(());
        }
        mails.iter().try_for_each(|(mail, due_at)| outbox::add(sql, mail, *due_at))?;
        alert.iter().try_for_each(|alert| raise(sql, service, alert, Some(run.updated_at)))
    })?)
}

/// A command line that is killed during a write leaves no word in the store, and no worker takes its run over.
fn find_cut_off_writes(service: &Service) -> Result<(), PeopleError> {
    let engine = &service.engine;
    for run in engine.list(&Filter { state: Some(State::Stopped), ..Filter::default() })? {
        if let Some(alert) = unknown_write(service, &run)?
            && !engine.read(|sql| alerts::find(sql, &alert.id))?.is_some_and(|(_, is_open)| is_open)
        {
            engine.write(|sql| raise(sql, service, &alert, Some(run.updated_at)))?;
        }
    }
    Ok(())
}

fn alert_for(service: &Service, run: &RunSummary) -> Result<Option<Alert>, PeopleError> {
    let explained = |alert, reason: &str, detail| Some(Alert { reason: Some(reason.into()), detail, ..alert });
    Ok(match (unknown_write(service, run)?, &run.problem, &run.record.schedule) {
        (Some(alert), ..) => Some(alert),
        (None, Some(problem), _) => explained(
            of_run(AlertKind::Stuck, run.record.id.as_str(), run),
            "It is tried again by itself, until it can go on or someone cancels it.",
            Some(problem.clone()),
        ),
        (None, None, Some(schedule)) if matches!(run.state, State::Failed | State::Cancelled) => {
            let cancelled = if run.state == State::Cancelled { "It was cancelled. " } else { "" };
            let sent = match run.writes_sent {
                0 => "no write".into(),
                sent => lsc_vm::wording::counted(sent as usize, "write"),
            };
            let report = service.engine.report(&run.record.id)?;
            let outage = " A system did not answer it as it should, so it is tried again by itself for up to an hour.";
            let reason = format!("{cancelled}It had sent {sent}.{}", if met_outage(&report) { outage } else { "" });
            explained(of_run(AlertKind::Failed, schedule, run), &reason, report.error.map(|error| error.message))
        }
        _ => None,
    })
}

fn unknown_write(service: &Service, run: &RunSummary) -> Result<Option<Alert>, PeopleError> {
    if run.writes_sent == 0 || !matches!(run.state, State::Stopped | State::Interrupted | State::Cancelled) {
        return Ok(None);
    }
    let reason = "An admin must look for it in the other system, and then say on the run's page what they found.";
    Ok(service.engine.report(&run.record.id)?.doubt.map(|doubt| Alert {
        reason: Some(reason.into()),
        ..of_run(AlertKind::UnknownWrite, &format!("{} {doubt}", run.record.id), run)
    }))
}

/// Each with the time at which to send it.
fn mails_for(
    service: &Service,
    run: &RunRecord,
    request: &RequestSummary,
) -> Result<Vec<(Mail, Timestamp)>, PeopleError> {
    let people = service.sessions(service.people.list()?)?;
    let (zone, recipients) =
        (people.first().map_or(TimeZone::UTC, UserSession::zone), recipients(people, run, request));
    let steps = (request.id > 1 && !recipients.is_empty()).then(|| service.engine.report(&run.id)).transpose()?;
    let steps = steps.map(|report| report.history.steps).unwrap_or_default();
    let last_answer = steps.iter().rev().find_map(|step| step.detail.answered_by.as_ref().zip(step.detail.ended_at));

    let now = Timestamp::now();
    let (url, id, until) = (&service.url, &run.id, lsc_report::facts::second(request.expires_at, &zone));
    let name = printable(run.app.as_ref().unwrap_or(&run.script));
    let (noun, rehearsal) = if run.dry_run { ("dry run", " (dry run)") } else { ("run", "") };
    // A prompt may hold a model's or a stranger's words, so it is set off from ours.
    let quoted: String = request.prompt.lines().map(|line| format!("> {}\n", printable(line))).collect();
    let mail = |recipient: String| {
        let (runner, asked) = (printable(&run.runner), printable(&addressee(run, &request.by)));
        let opening = match (recipient == run.runner, &*request.by) {
            (true, "runner") => format!("Your {noun} of {name} asks"),
            (false, "runner") => format!("A {noun} of {name}, started by {runner}, needs an admin's answer"),
            _ => format!("A {noun} of {name}, started by {runner}, asks {asked}"),
        };
        let due_at = last_answer.filter(|(by, _)| **by == recipient).map_or(now, |(_, at)| at + STILL_THERE);
        let mail = Mail {
            topic: Topic::Request { run: id.clone(), number: request.id },
            recipient,
            subject: format!("{name}{rehearsal} is waiting for your answer"),
            text: format!("{opening}:\n\n{quoted}\nAnswer it by {until}, here:\n{url}/inbox/{id}\n"),
        };
        (mail, due_at)
    };
    Ok(recipients.into_iter().map(mail).collect())
}

/// Those to whom the request is put, and who may answer it. If none of them can be mailed, the admins who may.
fn recipients(everyone: Vec<UserSession<'_>>, run: &RunRecord, request: &RequestSummary) -> Vec<String> {
    let (may_answer, barred): (Vec<_>, Vec<_>) =
        everyone.into_iter().partition(|user| user.reason_to_refuse(run, request).is_none());
    let is_runner_barred = barred.iter().any(|user| user.person.name == run.runner)
        || logicscript::engine::needs_another_approver(run, &run.runner, request.kind, &request.by);
    let mut people: Vec<_> = may_answer.into_iter().map(|user| user.person).collect();
    let is_put_to = |person: &Person| match &*request.by {
        "runner" => person.name == run.runner,
        role => person.all_roles().contains(&role),
    };
    // Someone who has just started a run by hand knows that it may ask them.
    let is_runners_own = request.by == "runner" && run.schedule.is_none() && !is_runner_barred;
    people.retain(|person| person.email.is_some());
    let falls_to_admins = !is_runners_own && !people.iter().any(is_put_to);
    people.retain(|person| if falls_to_admins { person.admin } else { is_put_to(person) });
    people.into_iter().map(|person| person.name).collect()
}
