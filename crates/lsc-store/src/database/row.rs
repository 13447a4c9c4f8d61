//! The values that go into a store and come out of it.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::StoreError;

#[derive(Clone, Debug, PartialEq, Eq, derive_more::From)]
pub enum Cell<'a> {
    Null,
    #[from(i64, u32)]
    Integer(i64),
    #[from(&'a str, String)]
    Text(Cow<'a, str>),
    #[from(&'a [u8], Vec<u8>)]
    Bytes(Cow<'a, [u8]>),
}

/// The parameters of a statement.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { &[$($crate::Cell::from($value)),*] };
}
pub(crate) use cells;

/// Its cells are taken in order.
#[derive(Debug)]
pub struct Row(std::vec::IntoIter<Cell<'static>>);

pub trait FromCell: Sized {
    fn from_cell(cell: Cell<'static>) -> Option<Self>;
}

impl Row {
    pub fn new(cells: Vec<Cell<'static>>) -> Self {
        Self(cells.into_iter())
    }

    pub fn take<T: FromCell>(&mut self) -> Result<T, StoreError> {
        self.0.next().and_then(T::from_cell).ok_or_else(|| StoreError::Damaged("a value is of the wrong kind".into()))
    }

    pub(crate) fn rest(self) -> Vec<Cell<'static>> {
        self.0.collect()
    }

    /// A null is read as JSON's.
    pub fn take_json<T: DeserializeOwned>(&mut self) -> Result<T, StoreError> {
        Ok(serde_json::from_str(self.take::<Option<String>>()?.as_deref().unwrap_or("null"))?)
    }

    /// Bytes, and then the checksum that they must have. `what` names them if they have not.
    pub(crate) fn take_checked(&mut self, what: impl FnOnce() -> String) -> Result<Vec<u8>, StoreError> {
        let (bytes, checksum): (Vec<u8>, i64) = (self.take()?, self.take()?);
        match i64::from(crc32fast::hash(&bytes)) == checksum {
            true => Ok(bytes),
            false => Err(StoreError::Damaged(format!("{} does not match its checksum", what()))),
        }
    }
}

#[cfg(feature = "postgres")]
impl Cell<'_> {
    pub(super) fn to_static(&self) -> Cell<'static> {
        match self {
            Self::Null => Cell::Null,
            Self::Integer(value) => Cell::Integer(*value),
            Self::Text(text) => text.to_string().into(),
            Self::Bytes(bytes) => Cell::Bytes(bytes.to_vec().into()),
        }
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Self::Null | Self::Integer(_) => 0,
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}

impl From<Timestamp> for Cell<'_> {
    fn from(value: Timestamp) -> Self {
        Self::Integer(value.as_microsecond())
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl FromCell for i64 {
    fn from_cell(cell: Cell<'static>) -> Option<Self> {
        if let Cell::Integer(value) = cell { Some(value) } else { None }
    }
}

impl FromCell for u32 {
    fn from_cell(cell: Cell<'static>) -> Option<Self> {
        i64::from_cell(cell)?.try_into().ok()
    }
}

impl FromCell for Timestamp {
    fn from_cell(cell: Cell<'static>) -> Option<Self> {
        Self::from_microsecond(i64::from_cell(cell)?).ok()
    }
}

impl FromCell for String {
    fn from_cell(cell: Cell<'static>) -> Option<Self> {
        if let Cell::Text(value) = cell { Some(value.into_owned()) } else { None }
    }
}

impl FromCell for Vec<u8> {
    fn from_cell(cell: Cell<'static>) -> Option<Self> {
        if let Cell::Bytes(value) = cell { Some(value.into_owned()) } else { None }
    }
}

/// Bytes that SQLite may hold as text, as it does after an edit with `replace`.
pub(crate) struct BytesOrText(pub(crate) Vec<u8>);

impl FromCell for BytesOrText {
    fn from_cell(cell: Cell<'static>) -> Option<Self> {
        match cell {
            Cell::Text(text) => Some(Self(text.into_owned().into_bytes())),
            other => Vec::from_cell(other).map(Self),
        }
    }
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell<'static>) -> Option<Self> {
        if cell == Cell::Null { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}
