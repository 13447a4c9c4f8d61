//! Values on their way into and out of a run. They travel as JSON text, so no number passes through a float unasked.

mod number;
mod read;
mod write;

use std::str::FromStr;

use lsc_vm::{Data, JsonError, JsonText};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use number::Number;
pub(crate) use write::write;

/// A value of a script, as JSON with every digit kept.
///
/// | Rust | Into a script | Out of a script |
/// |---|---|---|
/// | [`Decimal`](crate::Decimal), [`Number`] | A number. A 29th significant digit is rounded. | Exact |
/// | Integers | A number. One that a script cannot hold is an error. | Exact. A fraction or an overflow is an error. |
/// | `f64`, `f32` | The shortest decimal that reads back as it: `0.1` is 0.1. NaN and infinity are errors. | The nearest float |
/// | `String` | Text | Text, or a number's digits |
/// | Structs, maps, sequences, `Option`, enums | As `serde_json` writes them | As `serde_json` reads them |
///
/// A script's money comes out as its amount, and its dates as text.
///
/// `serde_json::Value` has no decimals. `json!` turns a `Decimal` into text, so use a struct or [`Json::from_str`].
/// When a number is read into a type that takes anything, it is a float if that has the same digits, and else text.
/// A `Decimal` is known by its type, so behind `Box` or `#[serde(transparent)]` it is text too; a [`Number`] never is.
///
/// ```
/// use logicscript::{Decimal, Json};
///
/// let amounts: Vec<Decimal> = vec!["12345678901234567.89".parse()?];
/// let json = Json::new(&amounts)?;
/// assert_eq!(json.as_str(), "[12345678901234567.89]");
/// assert_eq!(json.read::<Vec<Decimal>>()?, amounts);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, derive_more::Display, derive_more::Debug)]
#[serde(transparent)]
#[debug("{_0}")]
pub struct Json(pub(crate) JsonText);

/// A value that cannot be written for a script, or read as the type that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
#[error("{0}")]
pub struct ValueError(String);

impl Json {
    /// Writes any value that `serde` can.
    pub fn new(value: &(impl Serialize + ?Sized)) -> Result<Self, ValueError> {
        Ok(Self(JsonText::parse(write(value)?).map_err(ValueError::without_place)?))
    }

    /// Reads it as a `T`. An error names the field that does not fit.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, ValueError> {
        read::read(&self.to_data()?)
    }

    /// Its JSON text.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub(crate) fn to_data(&self) -> Result<Data, ValueError> {
        self.0.to_data().map_err(ValueError::without_place)
    }

    pub(crate) fn of(text: &JsonText) -> Self {
        Self(text.clone())
    }
}

/// Takes JSON text as it is, such as the body of a service's reply.
impl FromStr for Json {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        text.to_owned().try_into()
    }
}

/// As [`from_str`](Json::from_str), without a copy.
impl TryFrom<String> for Json {
    type Error = ValueError;

    fn try_from(text: String) -> Result<Self, ValueError> {
        JsonText::parse(text).map(Self).map_err(ValueError::new)
    }
}

impl ValueError {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }

    /// For text that the caller never saw, in which a line and a column would mislead.
    pub(crate) fn without_place(error: JsonError) -> Self {
        match error {
            JsonError::Invalid { cause, .. } => Self(cause),
            JsonError::Limit(fault) => Self::new(fault),
        }
    }
}
