//! Raises alerts. Each is in the Inbox of its owner and of the admins, and is mailed to them.
//!
//! The same trouble again adds to its alert, so a schedule that fails every minute floods nobody.

use jiff::{SignedDuration, Timestamp};
use logicscript::engine::RunSummary;
use logicscript::engine::store::tables::alerts::{self, Alert, AlertKind};
use logicscript::engine::store::tables::outbox::{self, Mail, Topic};
use logicscript::engine::store::tables::users;
use logicscript::engine::store::{StoreError, Transaction};
use lsc_project::ScheduleConfig;
use lsc_vm::printable;

use crate::people::fingerprint;
use crate::service::Service;

/// An alert that is still open is mailed again if its trouble comes back after this long.
const QUIET_TIME: SignedDuration = SignedDuration::from_hours(12);

/// `about` tells this trouble from others of its kind.
fn new(kind: AlertKind, about: &str, app: &str, owner: &str) -> Alert {
    const ID_LENGTH: usize = 16;
    let id = fingerprint(&format!("{kind:?} {about}")).chars().take(ID_LENGTH).collect();
    let (schedule, run, reason, detail, mailed_at) = Default::default();
    let (app, owner) = (app.into(), owner.into());
    Alert { id, kind, app, schedule, owner, run, at: Timestamp::now(), times: 1, reason, detail, mailed_at }
}

pub(super) fn of_run(kind: AlertKind, about: &str, RunSummary { record, .. }: &RunSummary) -> Alert {
    let alert = new(kind, about, record.app.as_ref().unwrap_or(&record.script), &record.runner);
    Alert { schedule: record.schedule.clone(), run: Some(record.id.clone()), ..alert }
}

pub(super) fn of_skipped_slot(name: &str, settings: &ScheduleConfig, reason: String, detail: Option<String>) -> Alert {
    let alert = new(AlertKind::Skipped, name, &settings.app, &settings.owner);
    Alert { schedule: Some(name.into()), reason: Some(reason), detail, ..alert }
}

/// `as_of` is when its run last changed. The alert closes when that run next moves on, unless it also stands for others.
pub(super) fn raise(
    sql: &mut dyn Transaction,
    service: &Service,
    alert: &Alert,
    as_of: Option<Timestamp>,
) -> Result<(), StoreError> {
    let is_same_run = |earlier: &Alert| alert.run.is_some() && earlier.run == alert.run;
    let earlier = alerts::find(sql, &alert.id)?.filter(|(earlier, is_open)| *is_open || is_same_run(earlier));
    let (times, mailed_at) = earlier.map_or((1, None), |(earlier, is_open)| {
        let times = if is_open { earlier.times.saturating_add(u32::from(!is_same_run(&earlier))) } else { 1 };
        (times, earlier.mailed_at)
    });
    let must_mail = service.sends_mail && mailed_at.is_none_or(|mailed_at| mailed_at + QUIET_TIME <= alert.at);
    let alert = Alert { times, mailed_at: if must_mail { Some(alert.at) } else { mailed_at }, ..alert.clone() };
    alerts::delete_closed_before(sql, alert.at - QUIET_TIME)?;
    alerts::put(sql, &alert, as_of.filter(|_| times == 1))?;
    if must_mail {
        for person in users::list(sql)?.into_iter().filter(|person| person.admin || person.name == alert.owner) {
            outbox::add(sql, &mail(&alert, &service.url, person.name), alert.at)?;
        }
    }
    Ok(())
}

pub(crate) fn headline(Alert { kind, app, schedule, .. }: &Alert) -> String {
    let schedule = schedule.as_deref().unwrap_or_default();
    printable(&match kind {
        AlertKind::UnknownWrite => format!("A write of {app} was cut off, and may or may not have been made"),
        AlertKind::Stuck => format!("A run of {app} cannot go on"),
        AlertKind::Failed => format!("The run of {app} on the schedule {schedule} failed"),
        AlertKind::Skipped => format!("The run of {app} on the schedule {schedule} was skipped"),
    })
}

/// It leaves out the detail, which may quote a connector or a user's data.
fn mail(alert: &Alert, url: &str, recipient: String) -> Mail {
    let subject = headline(alert);
    let reason = alert.reason.as_ref().map(|reason| format!("\n{}\n", printable(reason))).unwrap_or_default();
    let page = alert.run.as_ref().map_or_else(|| "schedules".into(), |run| format!("runs/{run}"));
    let text = format!("{subject}.\n{reason}\nThere is more here:\n{url}/{page}\n");
    Mail { topic: Topic::Alert { id: alert.id.clone(), at: alert.at }, recipient, subject, text }
}
