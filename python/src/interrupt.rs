//! Stopping a run. Python handles a signal only when its main thread asks, so a run asks while it computes or waits.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use pyo3::prelude::*;

/// Each check takes the GIL, for which a busy program makes it wait 5 ms.
pub(crate) const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

#[pyclass(frozen, module = "logicscript._native")]
pub(crate) struct Canceller(pub(crate) logicscript::Canceller);

#[pymethods]
impl Canceller {
    #[new]
    fn new() -> Self {
        Self(logicscript::Canceller::new())
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}

/// Polls the future on this thread, and calls `check_signals` at intervals while it is pending.
pub(crate) fn block_on<T>(future: impl Future<Output = T>, check_signals: impl Fn()) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        thread::park_timeout(SIGNAL_INTERVAL);
        check_signals();
    }
}
