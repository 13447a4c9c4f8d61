//! What a server does by itself: it drives runs, fires schedules, raises alerts and sends mail. All that is due is in the store.

mod alerts;
mod mail;
mod notify;
mod schedules;
mod workers;

use std::fmt::Display;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub(crate) use self::alerts::headline;
pub(crate) use self::mail::Mailer;
pub use self::schedules::schedule_flaws;
pub(crate) use self::schedules::{ScheduleStatus, check_schedules, schedule_statuses};
pub(crate) use self::workers::Workers;
use crate::service::{Service, forget_old_uploads};

const TICK: Duration = Duration::from_millis(500);
const SWEEP: Duration = Duration::from_secs(60);

pub(crate) fn start(service: &Arc<Service>, mailer: Option<Mailer>) -> std::io::Result<Vec<JoinHandle<()>>> {
    let mut seen = 0;
    let take_work = move |service: &Arc<Service>| {
        let taken = Workers::take_work(service);
        seen = service.engine.queue().wait_for_work(seen, TICK);
        taken
    };
    let mut threads = vec![repeat("workers", service, Duration::ZERO, take_work)?];
    // A slot fires once, and must not be spent on fixtures.
    if service.fixtures.is_none() {
        threads.push(repeat("schedules", service, TICK, |service| schedules::fire_due(service))?);
    }
    threads.push(repeat("uploads", service, SWEEP, |service| forget_old_uploads(&service.engine))?);
    let mut notifier = notify::Notifier::default();
    threads.push(repeat("notify", service, TICK, move |service| notifier.notify_due(service))?);
    threads.extend(
        mailer.map(|mailer| repeat("mail", service, TICK, move |service| mailer.send_due(service))).transpose()?,
    );
    Ok(threads)
}

/// An error that lasts is logged once.
fn repeat<E: Display>(
    task: &'static str,
    service: &Arc<Service>,
    rest: Duration,
    mut work: impl FnMut(&Arc<Service>) -> Result<(), E> + Send + 'static,
) -> std::io::Result<JoinHandle<()>> {
    let service = service.clone();
    thread::Builder::new().name(task.into()).spawn(move || {
        let mut last = None;
        while !service.workers.is_stopping() {
            let error = work(&service).err().map(|error| error.to_string());
            if let Some(error) = error.as_ref().filter(|_| error != last) {
                tracing::error!(task, error, "background work failed, and is tried again");
            }
            last = error;
            service.workers.rest(rest);
        }
    })
}
