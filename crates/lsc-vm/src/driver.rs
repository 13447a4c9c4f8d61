//! The one loop that takes a run through its steps. With a store or without, sync or async, every run goes through it.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use crate::call::{Call, Reply};
use crate::host::Host;
use crate::journal::Entry;
use crate::overlap::{ConcurrentHost, Overlap};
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

    /// With one, reads and AI calls may overlap, and then do not come to [`Driver::call`].
    fn concurrent_host(&mut self) -> Option<&mut dyn ConcurrentHost> {
        None
    }

    /// The run is about to wait on that host, which may start calls meanwhile.
    fn before_waiting(&mut self) -> Result<(), Self::Stop> {
        Ok(())
    }

    /// Each entry is an [`Entry::Early`]. They still come after the driver has stopped the run.
    fn record_early(&mut self, run: &mut Run, entries: Vec<Entry>) -> impl Future<Output = Result<(), Self::Stop>> {
        self.record(run, entries)
    }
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
    /// It returns with no call in flight.
    pub async fn drive_with<D: Driver>(&mut self, driver: &mut D) -> Result<Halt, D::Stop> {
        let mut overlap = Overlap::default();
        let halt = self.take_turns(driver, &mut overlap).await;
        let landed = overlap.land(self, driver).await;
        halt.and_then(|halt| landed.map(|()| halt))
    }

    async fn take_turns<D: Driver>(&mut self, driver: &mut D, overlap: &mut Overlap) -> Result<Halt, D::Stop> {
        loop {
            match self.advance() {
                Turn::Record(entries) => driver.record(self, entries).await?,
                Turn::Call(_) => {
                    let mut reply = overlap.reply_to(self, driver).await?;
                    if let (None, Turn::Call(call)) = (&reply, self.advance()) {
                        reply = driver.call(call).await?;
                    }
                    let Some(reply) = reply else { return Ok(Halt::Waiting) };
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

/// Runs a future that needs no async runtime: one that blocks, or waits only for other threads.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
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
