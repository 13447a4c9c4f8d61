//! Driving a run on a host.
//!
//! Driving takes the run by value. So a run whose journal failed, or whose future was dropped during a call, is gone,
//! and nothing can make it hand out the same write again.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use lsc_vm::{Call, Canceller, Clock, Deliverable, Driver, Halt, Reply, block_on};

use crate::host::concurrent::carry;
use crate::host::{Blocking, Entry, RecordError};
use crate::start::clock;
use crate::{AsyncHost, History, Host, Json, Request, RunError, Waiting};

/// A run that is ready to go on. It is `Send`.
#[derive(derive_more::Debug)]
#[must_use = "a run does nothing until it is driven"]
#[debug("Run({:?})", machine.script().source().name())]
pub struct Run {
    pub(crate) machine: Box<lsc_vm::Run>,
    pub(crate) history: lsc_vm::History,
}

/// How far a run came without failing.
#[derive(Debug)]
#[must_use]
pub enum Outcome {
    /// The script returned.
    Done(Output),
    /// The script needs a person, and the host had none.
    Waiting(Waiting),
}

/// What a script returned, and what it did on the way.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) result: Deliverable,
    pub(crate) history: History,
    /// The id of a run that is stored.
    #[cfg_attr(not(feature = "reports"), expect(dead_code))]
    pub(crate) run: Option<String>,
}

impl Run {
    pub(crate) fn new(machine: lsc_vm::Run) -> Self {
        Self { machine: Box::new(machine), history: Default::default() }
    }

    /// Lets `canceller` end this run. That lasts across pauses, but not through [`Waiting::to_bytes`].
    pub fn with_canceller(mut self, canceller: &Canceller) -> Self {
        self.machine.set_canceller(canceller.clone());
        self
    }

    /// Calls `handler` about once an `interval` while the run computes, on the thread that drives it.
    ///
    /// It is for a program that must poll in order to learn of a signal, and can then use a [`Canceller`].
    pub fn with_progress_handler(mut self, interval: Duration, handler: impl Fn() + Send + Sync + 'static) -> Self {
        let (clock, millis) = (clock(), |time: Duration| u64::try_from(time.as_millis()).unwrap_or(u64::MAX));
        let last_call = AtomicU64::new(millis(clock.elapsed()));
        // A run reads its clock wherever it looks at its limits of time.
        self.machine.set_clock(Clock::new(move || {
            let now = clock.elapsed();
            if now >= Duration::from_millis(last_call.load(Ordering::Relaxed)).saturating_add(interval) {
                last_call.store(millis(now), Ordering::Relaxed);
                handler();
            }
            now
        }));
        self
    }

    /// Runs the script until it ends, or needs a person whom the host does not have. `&mut ()` is a host with nothing.
    pub fn drive(self, host: &mut (impl Host + ?Sized)) -> Result<Outcome, RunError> {
        block_on(self.drive_async(&mut Blocking(host)))
    }

    /// As [`drive`](Self::drive), on any async runtime. The future is `Send` if the host is.
    ///
    /// Between two steps the script computes within `poll`, for as long as its [`Limits`](crate::Limits) allow. Give a
    /// script that computes for long a thread of its own.
    ///
    /// Dropping the future ends the run at once, and a write that was on its way may or may not have been made.
    /// A [`Canceller`] waits for the write's reply.
    pub async fn drive_async(mut self, host: &mut impl AsyncHost) -> Result<Outcome, RunError> {
        let mut driver = HostDriver { host, history: &mut self.history, expires_at: Timestamp::MAX, plan: None };
        let halt = self.machine.drive_with(&mut driver).await;
        let HostDriver { expires_at, plan, .. } = driver;
        let unfit = match halt {
            Ok(Halt::Ended(lsc_vm::Outcome::Done(result))) => {
                return Ok(Outcome::Done(Output { result, history: self.into_history(), run: None }));
            }
            Ok(Halt::Ended(lsc_vm::Outcome::Failed(error))) => return Err(RunError::new(error, self.into_history())),
            Err(cause) => return Err(RunError::unrecorded(cause, self.into_history())),
            Ok(Halt::Waiting) => None,
            Ok(Halt::Unfit(unfit)) => Some(unfit.0),
        };
        match self.machine.request().cloned() {
            Some(asked) => Ok(Outcome::Waiting(Waiting::new(self, Request { asked, plan }, expires_at, unfit))),
            None => Err(RunError::of_host(unfit.unwrap_or_default(), self.into_history())),
        }
    }

    pub(crate) fn history_so_far(&self) -> History {
        History::of(&self.machine, self.history.clone())
    }

    fn into_history(self) -> History {
        History::of(&self.machine, self.history)
    }
}

struct HostDriver<'a, H> {
    host: &'a mut H,
    history: &'a mut lsc_vm::History,
    /// When the last request to a person times out.
    expires_at: Timestamp,
    /// Of that request.
    plan: Option<lsc_vm::Plan>,
}

impl<H: AsyncHost> Driver for HostDriver<'_, H> {
    type Stop = RecordError;

    async fn record(&mut self, run: &mut lsc_vm::Run, entries: Vec<lsc_vm::Entry>) -> Result<(), RecordError> {
        self.plan = match run.planner(&[]) {
            Some(Ok(planner)) => Some(crate::plan::checked(planner, self.host).await),
            _ => None,
        };
        let entries: Vec<Entry> = entries.into_iter().map(Entry).collect();
        let recorded = self.host.record(&entries).await;
        // A write that could not be recorded is never sent.
        let happened = entries.iter().filter(|entry| recorded.is_ok() || !entry.0.is_write());
        happened.for_each(|entry| self.history.add(&entry.0));
        recorded
    }

    async fn call(&mut self, call: Call<'_>) -> Result<Option<Reply>, RecordError> {
        let Call::Person(request) = call else { return Ok(carry(self.host, call).await) };
        self.expires_at = request.expiry(Timestamp::now());
        let answer = self.host.ask_person(&Request { asked: request.clone(), plan: self.plan.clone() }).await;
        Ok(answer.map(|answer| answer.into_reply(self.expires_at)))
    }

    fn concurrent_host(&mut self) -> Option<&mut dyn lsc_vm::ConcurrentHost> {
        self.host.concurrent()
    }
}

impl Outcome {
    /// `None` for a run that is waiting, which is dropped.
    pub fn done(self) -> Option<Output> {
        if let Self::Done(output) = self { Some(output) } else { None }
    }

    /// `None` for a run that is done.
    pub fn waiting(self) -> Option<Waiting> {
        if let Self::Waiting(waiting) = self { Some(waiting) } else { None }
    }
}

impl Output {
    /// What the script returned. A workbook is an object with the rows of each sheet.
    pub fn value(&self) -> Json {
        Json::of(&self.result.value)
    }

    /// The script's `OUTPUT`, such as `excel`, `json` or `html`, or else the format that suits its value.
    pub fn format(&self) -> String {
        self.result.format.to_string()
    }

    /// Its log, its writes and what it used.
    pub fn history(&self) -> &History {
        &self.history
    }
}
