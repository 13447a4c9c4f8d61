//! Carries a run's calls to Python, and decides what an exception means.
//!
//! Invariant: once a write's function has been called, only `Refused` counts as "nothing changed".

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use futures_channel::oneshot;
use logicscript::host::{CallError, ModelReply, ModelRequest, Preparation, ToolCall, ToolReply};
use logicscript::{AsyncHost, Canceller};
use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyDict, PyTuple};

use crate::{decode, encode, imported, records};

pyo3::import_exception!(logicscript._errors, Refused);
pyo3::import_exception!(logicscript._errors, Unavailable);

#[derive(Clone)]
pub(crate) struct Host(Arc<Shared>);

struct Shared {
    /// A `logicscript._calls.Calls`. Each method gives its result, or a `concurrent.futures.Future` of it.
    calls: Py<PyAny>,
    canceller: Canceller,
    /// By the message that the run was given for each.
    exceptions: Mutex<HashMap<String, PyErr>>,
}

/// How far a call has come when its function returns.
enum Started<T> {
    Done(T),
    Pending(Py<PyAny>, oneshot::Receiver<()>),
}

impl Host {
    pub(crate) fn new(calls: Py<PyAny>, canceller: Canceller) -> Self {
        Self(Arc::new(Shared { calls, canceller, exceptions: Mutex::default() }))
    }

    pub(crate) fn check_signals(&self) {
        Python::attach(|py| py.check_signals().unwrap_or_else(|error| self.interrupt(py, error)));
    }

    /// The exception behind a run's failure.
    pub(crate) fn cause_of(&self, message: &str) -> Option<PyErr> {
        let exceptions = std::mem::take(&mut *self.0.exceptions.lock().unwrap_or_else(PoisonError::into_inner));
        let quoted = exceptions.into_iter().filter(|(text, _)| message.ends_with(text));
        quoted.max_by_key(|(text, _)| text.len()).map(|(_, error)| error)
    }

    /// Ends the run, after which the error is raised to its caller.
    fn interrupt(&self, py: Python<'_>, error: PyErr) {
        self.0.canceller.cancel();
        if let Err(error) = self.0.calls.call_method1(py, intern!(py, "interrupt"), (error,)) {
            error.write_unraisable(py, None);
        }
    }

    /// `otherwise` is what an exception means, unless it says that nothing changed.
    async fn carry<T>(
        &self,
        start: impl for<'py> FnOnce(&Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>>,
        read: impl Fn(&Bound<'_, PyAny>) -> PyResult<T>,
        otherwise: fn(String) -> CallError,
    ) -> Result<T, CallError> {
        let started = Python::attach(|py| {
            // After Ctrl-C, the function must not be entered, or a write that never began would count as unknown.
            self.check_signals();
            if self.0.canceller.is_cancelled() {
                return Err(CallError::Unavailable("The run was stopped.".into()));
            }
            let started = start(self.0.calls.bind(py)).and_then(|result| match when_done(&result)? {
                Some(done) => Ok(Started::Pending(result.unbind(), done)),
                None => read(&result).map(Started::Done),
            });
            started.map_err(|error| self.failure(py, error, otherwise))
        });
        match started? {
            Started::Done(reply) => Ok(reply),
            Started::Pending(future, done) => {
                _ = done.await;
                Python::attach(|py| {
                    let result = future.into_bound(py).call_method0(intern!(py, "result"));
                    result.and_then(|result| read(&result)).map_err(|error| self.failure(py, error, otherwise))
                })
            }
        }
    }

    fn failure(&self, py: Python<'_>, error: PyErr, otherwise: fn(String) -> CallError) -> CallError {
        let text = error.value(py).to_string();
        if error.is_instance_of::<Unavailable>(py) {
            return CallError::Unavailable(text);
        }
        let kind = error.get_type(py).name().map(|name| name.to_string()).unwrap_or_default();
        let failure = match (error.is_instance_of::<Refused>(py), text.is_empty()) {
            (true, is_empty) => CallError::Refused(if is_empty { kind } else { text }),
            (false, true) => otherwise(kind),
            (false, false) => otherwise(format!("{kind}: {text}")),
        };
        if error.is_instance_of::<PyException>(py) {
            // Dropping an exception may run Python code, so the one that is replaced outlives the lock.
            let _replaced =
                self.0.exceptions.lock().unwrap_or_else(PoisonError::into_inner).insert(failure.to_string(), error);
        } else {
            self.interrupt(py, error);
        }
        failure
    }
}

impl AsyncHost for Host {
    async fn prepare_write(&mut self, write: Preparation<'_>) -> Result<(), CallError> {
        self.carry(|calls| start_call(calls, true, write.call()), |_| Ok(()), CallError::Refused).await
    }

    async fn call_tool(&mut self, call: ToolCall<'_>) -> Result<ToolReply, CallError> {
        let read = |reply: &Bound<'_, PyAny>| match encode::json(reply, "reply") {
            Ok(json) => Ok(ToolReply::from(json)),
            // The function has returned, so the write was made.
            Err(error) if call.is_write() => {
                let cause = format!("its reply cannot be given to the script: {}", error.value(reply.py()));
                if !error.is_instance_of::<PyException>(reply.py()) {
                    self.interrupt(reply.py(), error);
                }
                Ok(ToolReply::withheld(cause))
            }
            Err(error) => Err(error),
        };
        let otherwise = if call.is_write() { CallError::Interrupted } else { CallError::Failed };
        self.carry(|calls| start_call(calls, false, call), read, otherwise).await
    }

    async fn ask_model(&mut self, request: ModelRequest<'_>) -> Result<ModelReply, CallError> {
        self.carry(
            |calls| {
                calls.call_method1(intern!(calls.py(), "ask_model"), (records::model_request(calls.py(), request)?,))
            },
            records::read_model_reply,
            CallError::Failed,
        )
        .await
    }
}

fn start_call<'py>(calls: &Bound<'py, PyAny>, only_prepare: bool, call: ToolCall<'_>) -> PyResult<Bound<'py, PyAny>> {
    let py = calls.py();
    let method = if only_prepare { intern!(py, "prepare_write") } else { intern!(py, "call_tool") };
    calls.call_method1(method, (call.connector(), call.tool(), decode::value(py, &call.arguments_json())?, call.key()))
}

/// `None` unless the result is a future.
fn when_done(result: &Bound<'_, PyAny>) -> PyResult<Option<oneshot::Receiver<()>>> {
    let py = result.py();
    if !result.get_type().is(imported!(py, "concurrent.futures", "Future")) {
        return Ok(None);
    }
    let (sender, done) = oneshot::channel();
    let sender = Mutex::new(Some(sender));
    let notify = move |_: &Bound<'_, PyTuple>, _: Option<&Bound<'_, PyDict>>| {
        _ = sender.lock().unwrap_or_else(PoisonError::into_inner).take().map(|sender| sender.send(()));
    };
    result.call_method1(intern!(py, "add_done_callback"), (PyCFunction::new_closure(py, None, None, notify)?,))?;
    Ok(Some(done))
}
