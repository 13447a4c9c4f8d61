//! Compiling a script, and starting, resuming and driving its runs. Whatever computes does so without the GIL.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use logicscript::{Answer, AsyncHost, Catalog, CompileError, Connector, Gates, Limits, Outcome, StartError, Waiting};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::host::Host;
use crate::interrupt::{Canceller, SIGNAL_INTERVAL, block_on};
use crate::{decode, encode, imported, records};

pyo3::import_exception!(logicscript._errors, AnswerError);
pyo3::import_exception!(logicscript._errors, InputError);
pyo3::import_exception!(logicscript._errors, SnapshotError);

#[pyclass(frozen, module = "logicscript._native")]
pub(crate) struct Tool(logicscript::Tool);

/// It holds no Python object, so it can be in no cycle that the collector cannot see.
#[pyclass(frozen, module = "logicscript._native")]
pub(crate) struct Script {
    script: logicscript::Script,
    catalog: Catalog,
}

/// A run that is ready to go on. It can be driven once.
#[pyclass(frozen, module = "logicscript._native")]
pub(crate) struct Run(Mutex<Option<logicscript::Run>>);

#[pymethods]
impl Tool {
    #[new]
    fn new(name: &str, description: &str, writes: bool, schema: &Bound<'_, PyAny>) -> PyResult<Self> {
        let tool = if writes { logicscript::Tool::write(name) } else { logicscript::Tool::read(name) };
        let tool = tool.description(description).schema(&encode::json(schema, "schema")?);
        tool.map(Self).map_err(|error| PyValueError::new_err(error.to_string()))
    }
}

#[pymethods]
impl Script {
    #[new]
    fn new(py: Python<'_>, name: &str, source: &str, connectors: Vec<(String, Vec<Py<Tool>>)>) -> PyResult<Self> {
        // Listing a write opens its connector's gate. The run's own gate stays closed until `allow_updates`.
        let catalog = connectors.iter().fold(Catalog::new(), |catalog, (name, tools)| {
            let connector = tools.iter().map(|tool| tool.get().0.clone()).fold(Connector::new(name), Connector::tool);
            catalog.connector(connector.allow_updates(true))
        });
        match py.detach(|| logicscript::Script::compile(name, source, &catalog)) {
            Ok(script) => Ok(Self { script, catalog }),
            Err(error) => Err(check_error(imported!(py, "logicscript._errors", "CheckError"), &error)?),
        }
    }

    fn warnings<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        records::diagnostics(py, &self.script.warnings())
    }

    fn effects<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        records::effects(py, self.script.effects())
    }

    fn inputs_schema<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        decode::schema(py, Some(self.script.inputs_schema()))
    }

    fn params_schema<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        decode::schema(py, self.script.params_schema())
    }

    /// `now` is in seconds since 1970.
    #[expect(clippy::too_many_arguments)]
    fn start(
        &self,
        inputs: &Bound<'_, PyAny>,
        params: &Bound<'_, PyDict>,
        limits: &Bound<'_, PyDict>,
        dry_run: bool,
        allow_updates: bool,
        now: Option<f64>,
        time_zone: Option<&str>,
    ) -> PyResult<Run> {
        let py = inputs.py();
        let unfit = |error| as_error::<InputError>(py, error);
        // A dry run sends nothing. With its gate closed, it would list that as the refusal of every write.
        let mut run = self.script.run().dry_run(dry_run).allow_updates(allow_updates || dry_run);
        run = run.inputs_json(encode::text(inputs, "inputs").map_err(unfit)?);
        run = run.limits(read_limits(limits).map_err(unfit)?);
        for (name, value) in params {
            let name: &str = name.extract()?;
            run = run.param(name, &encode::json(&value, &format!("params['{name}']")).map_err(unfit)?);
        }
        if let Some(seconds) = now {
            let now = Duration::try_from_secs_f64(seconds).ok().and_then(|since| UNIX_EPOCH.checked_add(since));
            run = run.now(now.ok_or_else(|| InputError::new_err("now cannot be before 1970"))?);
        }
        if let Some(name) = time_zone {
            run = run.time_zone(name);
        }
        match py.detach(|| run.start()) {
            Ok(run) => Ok(Run::from(run)),
            Err(StartError::GateClosed(error)) => {
                Err(check_error(imported!(py, "logicscript._errors", "GateError"), &error)?)
            }
            Err(error) => Err(InputError::new_err(error.to_string())),
        }
    }

    fn load<'py>(&self, py: Python<'py>, data: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        records::outcome(py, &Outcome::Waiting(py.detach(|| self.waiting(data, false))?))
    }

    fn resume(&self, data: &[u8], answer: &Bound<'_, PyAny>, allow_updates: bool) -> PyResult<Run> {
        let py = answer.py();
        let answer = encode::json(answer, "answer").map_err(|error| as_error::<AnswerError>(py, error))?;
        let answer: Answer = answer.read().map_err(|error| AnswerError::new_err(error.to_string()))?;
        py.detach(|| match self.waiting(data, allow_updates)?.answer(answer) {
            Ok(run) => Ok(Run::from(run)),
            Err(error) => Err(AnswerError::new_err(error.to_string())),
        })
    }
}

impl Script {
    fn waiting(&self, data: &[u8], allow_updates: bool) -> PyResult<Waiting> {
        let gates = Gates::new(&self.catalog);
        let mut waiting = Waiting::from_bytes(data, gates.allow_updates(true)).map_err(snapshot_error)?;
        if !allow_updates && !waiting.history().is_dry_run() {
            waiting.close_gates(gates);
        }
        Ok(waiting)
    }
}

#[pymethods]
impl Run {
    /// Gives an `Outcome`, or a `RunError` that has not been raised. Functions are called on this thread.
    fn drive<'py>(
        &self,
        calls: Bound<'py, PyAny>,
        canceller: &Canceller,
        concurrency: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = calls.py();
        let run = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        let run = run.ok_or_else(|| PyRuntimeError::new_err("the run has been driven already"))?;
        let host = Host::new(calls.unbind(), canceller.0.clone());
        let watcher = host.clone();
        let run =
            run.with_canceller(&canceller.0).with_progress_handler(SIGNAL_INTERVAL, move || watcher.check_signals());
        let ended = py.detach(|| match concurrency {
            0 | 1 => block_on(run.drive_async(&mut host.clone()), || host.check_signals()),
            _ => block_on(run.drive_async(&mut host.clone().with_concurrency(concurrency)), || host.check_signals()),
        });
        // A signal that is left for later would be raised while the report is built, and the report would be lost.
        host.check_signals();
        match ended {
            Ok(outcome) => records::outcome(py, &outcome),
            Err(error) => {
                let exception = records::run_error(py, &error)?;
                exception.setattr("__cause__", host.cause_of(error.message()))?;
                Ok(exception)
            }
        }
    }
}

impl From<logicscript::Run> for Run {
    fn from(run: logicscript::Run) -> Self {
        Self(Mutex::new(Some(run)))
    }
}

fn read_limits(given: &Bound<'_, PyDict>) -> PyResult<Limits> {
    // A list of records counts as a workbook, but here no workbook is written.
    let defaults = Limits::default().cells(u32::MAX.into());
    given.iter().try_fold(defaults, |limits, (name, value)| {
        let name: &str = name.extract()?;
        let value = encode::number(&value, &format!("the limit {name}"))?;
        limits.set(name, value).map_err(|error| PyValueError::new_err(error.to_string()))
    })
}

fn check_error(class: &Bound<'_, PyAny>, error: &CompileError) -> PyResult<PyErr> {
    class.call1((records::diagnostics(class.py(), error.diagnostics())?,)).map(PyErr::from_value)
}

pub(crate) fn snapshot_error(error: logicscript::SnapshotError) -> PyErr {
    match error {
        logicscript::SnapshotError::NotASnapshot => SnapshotError::new_err("these bytes are not from Outcome.dump()"),
        error => SnapshotError::new_err(error.to_string()),
    }
}

/// Ctrl-C stays what it is.
fn as_error<E: pyo3::PyTypeInfo>(py: Python<'_>, error: PyErr) -> PyErr {
    match error.is_instance_of::<pyo3::exceptions::PyException>(py) {
        true => PyErr::new::<E, _>(error.value(py).to_string()),
        false => error,
    }
}
