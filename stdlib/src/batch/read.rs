//! Unpacks a batch, into the heap or as JSON.

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::{Column, NUMBERED_TEXTS, RecordBatch, kind};
use crate::{Fault, Heap, JsonText, Number, Result, Value, varint};

const MOST_YOUNG_RECORDS: usize = 10_000;

/// Reads a column from its top. `T` is what the reader makes of a text, once for all the records that have it.
pub(crate) struct Cursor<'a, T> {
    codes: &'a [u8],
    texts: &'a str,
    numbered: Vec<T>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Item<T> {
    None,
    Bool(bool),
    Number(Number),
    Text(T),
}

impl Column {
    fn cursor<T>(&self) -> Cursor<'_, T> {
        Cursor { codes: &self.codes, texts: self.texts.get(1..).unwrap_or_default(), numbered: Vec::new() }
    }

    pub(super) fn has_length(&self, length: usize) -> bool {
        let mut cursor = self.cursor();
        (0..length).all(|_| cursor.next(|_| Some(())).is_some()) && cursor.codes.is_empty()
    }
}

impl<'a, T: Copy> Cursor<'a, T> {
    #[inline(always)]
    pub(crate) fn next(&mut self, make_text: impl FnOnce(&'a str) -> Option<T>) -> Option<Item<T>> {
        let code = varint::read(&mut self.codes)?;
        Some(match (code & 3, code >> 2) {
            (kind::KNOWN_TEXT, number) => Item::Text(*self.numbered.get(number as usize)?),
            (kind::NEW_TEXT, length) => {
                let (text, rest) = self.texts.split_at_checked(length as usize)?;
                self.texts = rest.get(1..)?;
                if self.numbered.len() == NUMBERED_TEXTS {
                    self.numbered.clear();
                }
                let made = make_text(text)?;
                self.numbered.push(made);
                Item::Text(made)
            }
            (kind::NUMBER, packed) => {
                let (magnitude, scale) = ((packed >> 6) as i128, packed as i32 & 31);
                Item::Number(Number::new(if packed & 32 == 0 { magnitude } else { -magnitude }, scale).ok()?)
            }
            (_, 0) => Item::None,
            (_, truth) => Item::Bool(truth == 2),
        })
    }
}

impl Heap {
    /// A list of its records. As with JSON, reading is not charged as operations.
    pub fn read_batch(&mut self, batch: &RecordBatch) -> Result<Value> {
        self.make_room_for_list(batch.length)?;
        self.expect_objects(batch.length + 1);
        let keys = batch.columns.iter().map(|it| self.frozen_text(it.name.as_bytes())).collect::<Result<Vec<_>>>()?;
        let (layout, mut values) = (self.layout(&keys), keys.clone());
        let mut cursors = batch.cursors::<Value>();
        let (mut records, mut fault) = (Vec::with_capacity(batch.length), None);
        for _ in 0..batch.length {
            for (value, cursor) in values.iter_mut().zip(&mut cursors) {
                *value = match cursor.next(|text| self.text(text).map_err(|error| fault = Some(error)).ok()) {
                    Some(Item::None) => Value::NONE,
                    Some(Item::Bool(truth)) => Value::bool(truth),
                    Some(Item::Number(number)) => Value::number(number),
                    Some(Item::Text(text)) => text,
                    None => return Err(fault.unwrap_or_else(|| Fault::mistake("A record lacks one of its values."))),
                };
            }
            self.reserve(0)?;
            records.push(match layout {
                Some(layout) => self.record(layout, &values),
                None => self.record_from(&keys, &values)?,
            });
        }
        let list = self.list(&records);
        // A few records are left for the collector to find, so that a loop of small reads leaves no old garbage.
        if batch.length > MOST_YOUNG_RECORDS {
            self.assume_all_live();
            layout.into_iter().for_each(|layout| self.remember_batch(batch, layout, &records));
        }
        Ok(list)
    }
}

impl RecordBatch {
    pub(crate) fn cursors<T>(&self) -> Vec<Cursor<'_, T>> {
        self.columns.iter().map(Column::cursor).collect()
    }

    pub fn to_json(&self) -> JsonText {
        JsonText::written(serde_json::to_string(self).unwrap_or_default())
    }
}

/// As a list of objects.
impl Serialize for RecordBatch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Record<'a>(Vec<(&'a str, Option<Item<&'a str>>)>);
        impl Serialize for Record<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
            }
        }
        let mut cursors: Vec<_> = self.columns.iter().map(|column| (column.name.as_str(), column.cursor())).collect();
        let mut list = serializer.serialize_seq(Some(self.length))?;
        for _ in 0..self.length {
            list.serialize_element(&Record(cursors.iter_mut().map(|(key, it)| (*key, it.next(Some))).collect()))?;
        }
        list.end()
    }
}
