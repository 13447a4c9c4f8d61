//! Records that all have the same keys, packed column by column. A connector hands a file's rows over in this form, so
//! they reach the heap, and the store, with no JSON between.
//!
//! A column has a code for each record, and a list of texts. Each code is a varint whose low two bits give its kind.
//!
//! | kind | the rest of the code |
//! |---|---|
//! | 0 | 0 for `None`, 1 for `False`, 2 for `True` |
//! | 1 | a number: its scale in five bits, then its sign, then its mantissa |
//! | 2 | the length of the next text in the list, which gets the next text number |
//! | 3 | the number of an earlier text. Numbering starts again after [`NUMBERED_TEXTS`] texts |

mod build;
mod read;

use std::borrow::Cow;
use std::sync::Arc;

pub use build::{BatchBuilder, ColumnBuilder};
pub(crate) use read::Item;

/// Few enough for the processor's cache, and for a code of two bytes to name most of them.
const NUMBERED_TEXTS: usize = 16_384;
/// No JSON text starts with this byte.
const MARK: u8 = 0;

mod kind {
    pub(super) const CONSTANT: u128 = 0;
    pub(super) const NUMBER: u128 = 1;
    pub(super) const NEW_TEXT: u128 = 2;
    pub(super) const KNOWN_TEXT: u128 = 3;
}

/// Clones share their data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordBatch {
    length: usize,
    columns: Arc<[Column]>,
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Column {
    name: String,
    codes: Vec<u8>,
    /// Each stands between quotes, so that one search can find a whole value.
    texts: String,
}

impl RecordBatch {
    /// In bytes.
    pub fn size(&self) -> usize {
        self.columns.iter().map(|column| column.name.len() + column.codes.len() + column.texts.len()).sum()
    }

    /// Between them they hold every key and every text, each value between quotes.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().flat_map(|column| [column.name.as_str(), &column.texts])
    }

    /// Its stored form, in pieces: a mark, the count of records, and then each column's name, codes and texts. Each of
    /// those follows its length.
    pub fn to_bytes(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        let count = |count: usize| Cow::from((count as u64).to_le_bytes().to_vec());
        let parts = self.columns.iter().flat_map(|it| [it.name.as_bytes(), &it.codes, it.texts.as_bytes()]);
        [Cow::from(&[MARK]), count(self.length)]
            .into_iter()
            .chain(parts.flat_map(move |part| [count(part.len()), part.into()]))
    }

    /// `None` unless the bytes are a batch, whole.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        fn count(bytes: &mut &[u8]) -> Option<usize> {
            u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?).try_into().ok()
        }
        fn part(bytes: &mut &[u8]) -> Option<Vec<u8>> {
            let length = count(bytes)?;
            bytes.split_off(..length).map(Vec::from)
        }
        let mut rest = bytes.strip_prefix(&[MARK])?;
        let (length, mut columns) = (count(&mut rest)?, Vec::new());
        while !rest.is_empty() {
            let [name, codes, texts] = [part(&mut rest)?, part(&mut rest)?, part(&mut rest)?];
            let column = Column { name: name.try_into().ok()?, codes, texts: texts.try_into().ok()? };
            column.has_length(length).then(|| columns.push(column))?;
        }
        (!columns.is_empty()).then(|| Self { length, columns: columns.into() })
    }
}
