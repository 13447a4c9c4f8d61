//! Python values to JSON, with every digit kept. Types that JSON lacks go through `logicscript._values.simplified`.

use logicscript::{Json, Number};
use pyo3::exceptions::{PyException, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::imported;

/// That of a script's values. It also ends the walk of a value that contains itself.
const DEPTH: usize = 200;
/// A small value can have a vast text, if it holds the same list many times.
const MOST_BYTES: usize = 1 << 30;
const BYTES_BETWEEN_SIGNAL_CHECKS: usize = 1 << 20;
/// How many keys and positions of the path to a fault are shown.
const SHOWN_PATH: usize = 8;

/// The JSON text of a value, with every digit of each `Decimal`.
#[pyfunction]
#[pyo3(signature = (value, /))]
pub(crate) fn to_json(value: &Bound<'_, PyAny>) -> PyResult<String> {
    text(value, "value")
}

pub(crate) fn json(value: &Bound<'_, PyAny>, name: &str) -> PyResult<Json> {
    Json::try_from(text(value, name)?).map_err(|error| PyValueError::new_err(format!("{name}: {error}")))
}

/// An error gives the path to the fault, which begins with `name`.
pub(crate) fn text(value: &Bound<'_, PyAny>, name: &str) -> PyResult<String> {
    let py = value.py();
    let decimal = imported!(py, "decimal", "Decimal");
    let mut encoder = Encoder { out: String::new(), next_check: BYTES_BETWEEN_SIGNAL_CHECKS, decimal };
    match encoder.value(value, 0) {
        Ok(()) => Ok(encoder.out),
        Err(fault) => Err(fault.into_error(py, name)),
    }
}

struct Fault {
    error: PyErr,
    /// Innermost first.
    path: Vec<String>,
}

type Encoded = Result<(), Box<Fault>>;

impl From<PyErr> for Box<Fault> {
    #[cold]
    fn from(error: PyErr) -> Self {
        Box::new(Fault { error, path: Vec::new() })
    }
}

impl Fault {
    #[cold]
    fn within(mut self: Box<Self>, place: std::fmt::Arguments<'_>) -> Box<Self> {
        self.path.push(format!("[{place}]"));
        self
    }

    fn into_error(self, py: Python<'_>, name: &str) -> PyErr {
        if !self.error.is_instance_of::<PyException>(py) {
            return self.error;
        }
        let path: String = self.path.iter().rev().take(SHOWN_PATH).map(String::as_str).collect();
        let more = if self.path.len() > SHOWN_PATH { "…" } else { "" };
        let message = format!("{name}{path}{more}: {}", self.error.value(py));
        match self.error.is_instance_of::<PyTypeError>(py) {
            true => PyTypeError::new_err(message),
            false => PyValueError::new_err(message),
        }
    }
}

fn unfit(problem: impl Into<String>) -> Encoded {
    Err(PyValueError::new_err(problem.into()).into())
}

struct Encoder<'a, 'py> {
    out: String,
    next_check: usize,
    decimal: &'a Bound<'py, PyAny>,
}

impl<'py> Encoder<'_, 'py> {
    fn value(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> Encoded {
        if self.out.len() > self.next_check {
            self.check(value.py())?;
        }
        if let Ok(text) = value.cast_exact::<PyString>() {
            self.string(text.to_str()?);
        } else if value.get_type_ptr().cast() == self.decimal.as_ptr() {
            self.number(value.str()?.to_str()?)?;
        } else if let Ok(whole) = value.cast_exact::<PyInt>() {
            self.whole(whole)?;
        } else if value.is_none() {
            self.out.push_str("null");
        } else if let Ok(truth) = value.cast_exact::<PyBool>() {
            self.out.push_str(if truth.is_true() { "true" } else { "false" });
        } else if let Ok(float) = value.cast_exact::<PyFloat>() {
            // The shortest digits that read back as it, as in `repr`.
            self.number(&format!("{:?}", float.value()))?;
        } else if depth >= DEPTH {
            return unfit(format!("it is nested more than {DEPTH} deep, or contains itself"));
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.dict(dict, depth)?;
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            self.list(list.iter(), depth)?;
        } else if let Ok(tuple) = value.cast_exact::<PyTuple>() {
            self.list(tuple.iter(), depth)?;
        } else {
            self.value(&simplified(value)?, depth + 1)?;
        }
        Ok(())
    }

    #[cold]
    fn check(&mut self, py: Python<'_>) -> Encoded {
        if self.out.len() > MOST_BYTES {
            return unfit("it is larger than 1 GB as JSON");
        }
        self.next_check = self.out.len() + BYTES_BETWEEN_SIGNAL_CHECKS;
        Ok(py.check_signals()?)
    }

    fn string(&mut self, text: &str) {
        if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            self.out.push_str(&serde_json::Value::from(text).to_string());
        } else {
            self.out.push('"');
            self.out.push_str(text);
            self.out.push('"');
        }
    }

    fn whole(&mut self, whole: &Bound<'py, PyInt>) -> Encoded {
        if let Ok(small) = whole.extract::<i64>() {
            self.out.push_str(itoa::Buffer::new().format(small));
            return Ok(());
        }
        match whole.extract::<i128>() {
            Ok(large) => self.number(itoa::Buffer::new().format(large)),
            Err(_) => unfit(TOO_LARGE),
        }
    }

    fn number(&mut self, digits: &str) -> Encoded {
        let is_short = digits.len() < 28 && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
        if !is_short && digits.parse::<Number>().is_err() {
            let is_finite = digits.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit());
            return if is_finite { unfit(TOO_LARGE) } else { unfit(format!("a script has no number {digits}")) };
        }
        self.out.push_str(digits);
        Ok(())
    }

    fn list(&mut self, items: impl Iterator<Item = Bound<'py, PyAny>>, depth: usize) -> Encoded {
        self.out.push('[');
        for (position, item) in items.enumerate() {
            if position > 0 {
                self.out.push(',');
            }
            self.value(&item, depth + 1).map_err(|fault| fault.within(format_args!("{position}")))?;
        }
        self.out.push(']');
        Ok(())
    }

    fn dict(&mut self, dict: &Bound<'py, PyDict>, depth: usize) -> Encoded {
        let (size, mut entries) = (dict.len(), dict.iter());
        self.out.push('{');
        for position in 0..size {
            // Another thread may run while a value is simplified, and PyO3 panics at a dict whose size has changed.
            let Some((key, item)) = (dict.len() == size).then(|| entries.next()).flatten() else {
                return unfit("the dict changed while it was being read");
            };
            if position > 0 {
                self.out.push(',');
            }
            // As text, the key 1 would not be found by `row[1]`.
            let Ok(key) = key.cast::<PyString>() else {
                return Err(PyTypeError::new_err(format!("a key must be a str, not {}", key.repr()?)).into());
            };
            self.string(key.to_str()?);
            self.out.push(':');
            self.value(&item, depth + 1).map_err(|fault| fault.within(format_args!("{key:?}")))?;
        }
        self.out.push('}');
        Ok(())
    }
}

const TOO_LARGE: &str = "a script's numbers have at most 28 digits before the point";

fn simplified<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    imported!(value.py(), "logicscript._values", "simplified").call1((value,))
}

/// A `Decimal`, an `int` or a `float`.
pub(crate) fn number(value: &Bound<'_, PyAny>, name: &str) -> PyResult<Number> {
    text(value, name)?.parse().or_else(|_| {
        let kind = value.get_type().getattr(intern!(value.py(), "__name__"))?;
        Err(PyTypeError::new_err(format!("{name} must be a number, not a {kind}")))
    })
}
