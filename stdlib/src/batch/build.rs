//! Packs records into a batch.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Column, NUMBERED_TEXTS, RecordBatch, kind};
use crate::{Number, varint};

#[derive(Debug)]
pub struct BatchBuilder {
    length: usize,
    columns: Vec<ColumnBuilder>,
}

#[derive(Debug, Default)]
pub struct ColumnBuilder {
    column: Column,
    numbered: HashTable<NumberedText>,
    hasher: RandomState,
    /// Neighbouring records often share a text, such as the date of an entry's lines.
    last: Option<NumberedText>,
}

#[derive(Clone, Debug)]
struct NumberedText {
    place: Range<usize>,
    number: u16,
}

impl NumberedText {
    #[inline]
    fn among<'a>(&self, texts: &'a str) -> &'a [u8] {
        &texts.as_bytes()[self.place.clone()]
    }
}

impl BatchBuilder {
    pub fn new(keys: impl IntoIterator<Item = String>) -> Self {
        let column = |name| Column { name, codes: Vec::new(), texts: "\"".into() };
        let builder = |name| ColumnBuilder { column: column(name), ..ColumnBuilder::default() };
        Self { length: 0, columns: keys.into_iter().map(builder).collect() }
    }

    /// The caller pushes one value to each column.
    pub fn add_record(&mut self) -> &mut [ColumnBuilder] {
        self.length += 1;
        &mut self.columns
    }

    /// In bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.columns.iter().map(|it| it.column.codes.len() + it.column.texts.len()).sum()
    }

    pub fn finish(self) -> RecordBatch {
        RecordBatch { length: self.length, columns: self.columns.into_iter().map(|it| it.column).collect() }
    }
}

impl ColumnBuilder {
    #[inline]
    pub fn push_none(&mut self) {
        self.push_code(kind::CONSTANT, 0);
    }

    pub fn push_bool(&mut self, truth: bool) {
        self.push_code(kind::CONSTANT, 1 + u128::from(truth));
    }

    #[inline]
    pub fn push_number(&mut self, number: Number) {
        let (mantissa, scale) = number.parts();
        self.push_code(kind::NUMBER, mantissa.unsigned_abs() << 6 | u128::from(mantissa < 0) << 5 | u128::from(scale));
    }

    #[inline]
    pub fn push_text(&mut self, text: &str) {
        let is_same = |known: &NumberedText| known.among(&self.column.texts) == text.as_bytes();
        if let Some(last) = self.last.as_ref().filter(|last| is_same(last)) {
            return self.push_code(kind::KNOWN_TEXT, last.number.into());
        }
        let hash = self.hasher.hash_one(text.as_bytes());
        self.last = self.numbered.find(hash, is_same).cloned();
        match &self.last {
            Some(known) => self.push_code(kind::KNOWN_TEXT, known.number.into()),
            None => self.push_new_text(text, hash),
        }
    }

    fn push_new_text(&mut self, text: &str, hash: u64) {
        if self.numbered.len() == NUMBERED_TEXTS {
            self.numbered.clear();
        }
        let (texts, number) = (&mut self.column.texts, self.numbered.len() as u16);
        let known = NumberedText { place: texts.len()..texts.len() + text.len(), number };
        texts.push_str(text);
        texts.push('"');
        self.last = Some(known.clone());
        self.numbered.insert_unique(hash, known, |known| self.hasher.hash_one(known.among(texts)));
        self.push_code(kind::NEW_TEXT, text.len() as u128);
    }

    #[inline]
    fn push_code(&mut self, kind: u128, rest: u128) {
        varint::write(rest << 2 | kind, &mut self.column.codes);
    }
}
