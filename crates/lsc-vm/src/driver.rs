//! The one loop that takes a run through its steps. With a store or without, sync or async, every run goes through it.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crate::call::{Call, Reply};
use crate::host::Host;
use crate::journal::Entry;
use crate::person::UnfitAnswer;
use crate::run::{Outcome, Run, Turn};

/// Keeps a run's journal, and makes its calls.
pub trait Driver {
    /// Why the driver stops a run before its end.
    type Stop;

    /// A call is made only after this has accepted its entry.
    fn record(&mut self, run: &mut Run, entries: Vec<Entry>) -> impl Future<Output = Result<(), Self::Stop>>;

    /// `None` when a person is needed and there is none.
    fn call(&mut self, call: Call<'_>) -> impl Future<Output = Result<Option<Reply>, Self::Stop>>;
}

/// Why the loop returned, unless the driver stopped it.
#[derive(Debug)]
pub enum Halt {
    Ended(Outcome),
    /// The run waits for a person.
    Waiting,
    /// The reply did not fit, and the run still waits for one.
    Unfit(UnfitAnswer),
}

impl Run {
    pub async fn drive_with<D: Driver>(&mut self, driver: &mut D) -> Result<Halt, D::Stop> {
        loop {
            match self.advance() {
                Turn::Record(entries) => driver.record(self, entries).await?,
                Turn::Call(call) => {
                    let Some(reply) = driver.call(call).await? else { return Ok(Halt::Waiting) };
                    if let Err(unfit) = self.reply(reply) {
                        return Ok(Halt::Unfit(unfit));
                    }
                }
                Turn::Ended(outcome) => return Ok(Halt::Ended(outcome)),
            }
        }
    }

    /// Drives the run on a host, and gives `record` the journal as it grows. If that fails, drop the run.
    pub fn drive<E>(
        &mut self,
        host: &mut dyn Host,
        record: &mut dyn FnMut(Vec<Entry>) -> Result<(), E>,
    ) -> Result<Halt, E> {
        block_on(self.drive_with(&mut HostDriver { host, record }))
    }
}

/// Runs a future that never yields, which needs no async runtime.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
    }
}

struct HostDriver<'a, E> {
    host: &'a mut dyn Host,
    record: &'a mut dyn FnMut(Vec<Entry>) -> Result<(), E>,
}

impl<E> Driver for HostDriver<'_, E> {
    type Stop = E;

    async fn record(&mut self, _: &mut Run, entries: Vec<Entry>) -> Result<(), E> {
        (self.record)(entries)
    }

    async fn call(&mut self, call: Call<'_>) -> Result<Option<Reply>, E> {
        Ok(call.answered_by(self.host))
    }
}
