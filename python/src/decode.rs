//! JSON to Python values. Every number is a `Decimal`.

use jiter::{Jiter, JiterError, Peek};
use logicscript::{Json, Number};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyString};

use crate::imported;

const MOST_SLOTS: usize = 4_096;

pub(crate) fn value<'py>(py: Python<'py>, json: &Json) -> PyResult<Bound<'py, PyAny>> {
    let json = json.as_str();
    let slots = (json.len() / 256).min(MOST_SLOTS).next_power_of_two();
    let decimal = imported!(py, "decimal", "Decimal");
    let mut decoder =
        Decoder { json: Jiter::new(json.as_bytes()), decimal, texts: Recent::new(slots), numbers: Recent::new(slots) };
    let peek = decoder.json.peek().map_err(unreadable)?;
    decoder.value(peek)
}

pub(crate) fn optional<'py>(py: Python<'py>, json: Option<Json>) -> PyResult<Option<Bound<'py, PyAny>>> {
    json.map(|json| value(py, &json)).transpose()
}

/// With ints and floats, so that it can be passed to any library that takes a JSON Schema.
pub(crate) fn schema<'py>(py: Python<'py>, json: Option<Json>) -> PyResult<Option<Bound<'py, PyAny>>> {
    json.map(|json| imported!(py, "json", "loads").call1((json.as_str(),))).transpose()
}

pub(crate) fn number(py: Python<'_>, number: Number) -> PyResult<Bound<'_, PyAny>> {
    imported!(py, "decimal", "Decimal").call1((number.to_string(),))
}

struct Decoder<'a, 'py> {
    json: Jiter<'a>,
    decimal: &'a Bound<'py, PyAny>,
    texts: Recent<'py>,
    numbers: Recent<'py>,
}

impl<'py> Decoder<'_, 'py> {
    /// The run has bounded the depth.
    fn value(&mut self, peek: Peek) -> PyResult<Bound<'py, PyAny>> {
        let py = self.decimal.py();
        match peek {
            Peek::String => self.texts.string(py, self.json.known_str().map_err(unreadable)?),
            Peek::Object => self.dict(py),
            Peek::Array => self.list(py),
            Peek::Null => self.json.known_null().map(|()| py.None().into_bound(py)).map_err(unreadable),
            Peek::True | Peek::False => {
                Ok(PyBool::new(py, self.json.known_bool(peek).map_err(unreadable)?).to_owned().into_any())
            }
            _ => {
                let digits = self.json.known_number_bytes(peek).map_err(unreadable)?;
                self.numbers.get_or_make(digits, || self.decimal.call1((PyString::from_bytes(py, digits)?,)))
            }
        }
    }

    fn list(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (list, mut next) = (PyList::empty(py), self.json.known_array().map_err(unreadable)?);
        while let Some(peek) = next {
            list.append(self.value(peek)?)?;
            next = self.json.array_step().map_err(unreadable)?;
        }
        Ok(list.into_any())
    }

    fn dict(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (dict, mut next) = (PyDict::new(py), self.json.known_object().map_err(unreadable)?);
        while let Some(key) = next {
            let key = self.texts.string(py, key)?;
            let peek = self.json.peek().map_err(unreadable)?;
            dict.set_item(key, self.value(peek)?)?;
            next = self.json.next_key().map_err(unreadable)?;
        }
        Ok(dict.into_any())
    }
}

/// The objects last made from short texts, so that records share their keys and the values that they repeat.
struct Recent<'py>(Vec<Option<(u128, Bound<'py, PyAny>)>>);

impl<'py> Recent<'py> {
    fn new(slots: usize) -> Self {
        Self(vec![None; slots])
    }

    fn string(&mut self, py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
        self.get_or_make(text.as_bytes(), || Ok(PyString::new(py, text).into_any()))
    }

    fn get_or_make(
        &mut self,
        text: &[u8],
        make: impl FnOnce() -> PyResult<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if text.len() >= size_of::<u128>() {
            return make();
        }
        let key = text.iter().fold(1, |key: u128, byte| key << 8 | u128::from(*byte));
        let hash = (key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        let position = hash as usize & (self.0.len() - 1);
        match &mut self.0[position] {
            Some((known, object)) if *known == key => Ok(object.clone()),
            slot => Ok(slot.insert((key, make()?)).1.clone()),
        }
    }
}

#[cold]
fn unreadable(error: JiterError) -> PyErr {
    PyValueError::new_err(error.to_string())
}
