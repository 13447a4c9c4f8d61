//! Rows as every format gives them, before any column has a type.

use std::borrow::Cow;

use lsc_vm::wording::quoted;
use lsc_vm::{Amount, AmountNotation, Number, Side};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::Place;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cell<'a> {
    /// Never empty. A workbook's date is here as ISO text.
    Text(Cow<'a, str>),
    /// One that its format stores as a number, so that its spelling is not in doubt.
    Number(Box<Number>),
    Formatted(Box<Formatted>),
    /// What it holds instead of a value, and what to do about that. It matters only in a column that is read.
    Broken(Box<str>),
}

/// A workbook's number whose format adds to its meaning.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Formatted {
    pub(super) number: Number,
    pub(super) text: String,
    pub(super) currency: Option<String>,
    pub(super) side: Option<Side>,
    /// The number's own sign is enough, whatever its side.
    pub(super) is_signed: bool,
}

/// What a workbook says of a cell, beyond its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    /// Its formula adds up its column with `SUM` or the like.
    Sum,
    /// Its formula adds or subtracts cells of its column.
    Arithmetic,
    MergedFromAbove,
    /// With the last column of the merge.
    MergedUpTo(usize),
}

/// It has at least one cell.
#[derive(Clone, Debug)]
pub(super) struct Row<'a> {
    pub(super) place: Place,
    /// Those that are not empty, in order, each with its column from 0.
    pub(super) cells: Vec<(usize, Cell<'a>)>,
    /// How many values a line of text has, with the empty ones.
    pub(super) length: Option<usize>,
    /// Each with its column.
    pub(super) marks: Vec<(usize, Mark)>,
}

impl<'a> Cell<'a> {
    /// Texts that look the same are made the same. `None` for one that looks empty.
    #[inline]
    pub(super) fn from_text(text: &'a str) -> Option<Self> {
        match text.as_bytes() {
            [] => None,
            [b'!'..=b'~', .., b'!'..=b'~'] if text.is_ascii() => Some(Self::Text(text.into())),
            _ => Self::from_untidy_text(text),
        }
    }

    fn from_untidy_text(text: &'a str) -> Option<Self> {
        const SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];
        let text =
            text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{feff}' | '\u{200b}'));
        match text {
            "" => None,
            _ if is_nfc(text) && !text.contains(SPACES) => Some(Self::Text(text.into())),
            _ => Some(Self::Text(text.nfc().map(|c| if SPACES.contains(&c) { ' ' } else { c }).collect())),
        }
    }

    /// Boxed, so that the cells of a text file stay small.
    pub(super) fn number(number: Number) -> Self {
        Self::Number(Box::new(number))
    }

    /// As [`Cell::from_text`], for a text that does not outlive the call.
    pub(super) fn copy_of(text: &str) -> Option<Self> {
        Some(Self::Text(Cell::from_text(text)?.text().into_owned().into()))
    }

    #[inline]
    pub(super) fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.as_ref().into(),
            Self::Broken(text) => text.as_ref().into(),
            Self::Number(number) => number.to_string().into(),
            Self::Formatted(formatted) => formatted.text.as_str().into(),
        }
    }

    /// For a message.
    pub(super) fn shown(&self) -> Cow<'_, str> {
        if matches!(self, Self::Broken(_)) { "?".into() } else { self.text() }
    }

    pub(super) fn amount(&self, notation: AmountNotation) -> Option<Amount<'_>> {
        match self {
            Self::Text(text) => Amount::read(text, notation),
            Self::Number(number) => Some(Amount { number: **number, currency: None, side: None }),
            Self::Formatted(formatted) => Some(formatted.amount(false)),
            Self::Broken(_) => None,
        }
    }

    pub(super) fn has_digit(&self) -> bool {
        let Self::Text(text) = self else { return true };
        text.bytes().any(|byte| byte.is_ascii_digit())
    }

    pub(super) fn is_ditto(&self) -> bool {
        matches!(self, Self::Text(text) if text.len() <= 3 && matches!(text.as_ref(), "\"" | "''" | "-\"-" | "〃" | "”" | "„"))
    }

    /// A number or a date, by the look of it.
    pub(super) fn is_figure(&self) -> bool {
        let Self::Text(text) = self else { return true };
        let is_plain = text.bytes().fold(true, |is_plain, byte| is_plain & (byte < b'A'));
        self.has_digit() && (is_plain || !text.contains(|c: char| c.is_alphabetic() && c != 'T'))
    }
}

impl Formatted {
    /// `wants_side` is for a script that says which side is negative.
    pub(super) fn amount(&self, wants_side: bool) -> Amount<'_> {
        let currency = self.currency.as_deref();
        match self.side {
            side @ Some(_) if self.is_signed && wants_side => Amount { number: self.number.abs(), currency, side },
            side => Amount { number: self.number, currency, side: side.filter(|_| !self.is_signed) },
        }
    }
}

impl<'a> Row<'a> {
    pub(super) fn new(place: Place, cells: Vec<(usize, Cell<'a>)>) -> Self {
        Self { place, cells, length: None, marks: Vec::new() }
    }

    #[inline]
    pub(super) fn cell(&self, column: usize) -> Option<&Cell<'a>> {
        // No cell lies further along than its column, and most lie at or just before it.
        let (own, cell) = match &self.cells[..self.cells.len().min(column + 1)] {
            [.., last] if last.0 <= column => last,
            [.., before, _] if before.0 <= column => before,
            cells => cells.get(cells.partition_point(|(own, _)| *own < column))?,
        };
        (*own == column).then_some(cell)
    }

    /// The cells from the one column to the other, with both.
    pub(super) fn between(&self, first: usize, last: usize) -> &[(usize, Cell<'a>)] {
        let from_first = &self.cells[self.cells.partition_point(|(column, _)| *column < first)..];
        &from_first[..from_first.partition_point(|(column, _)| *column <= last)]
    }

    /// Whether the column was empty, and so took the cell.
    pub(super) fn insert(&mut self, column: usize, cell: Cell<'a>) -> bool {
        let free = self.cells.binary_search_by_key(&column, |(column, _)| *column).err();
        free.map(|position| self.cells.insert(position, (column, cell))).is_some()
    }

    /// Unless the other column has a cell.
    pub(super) fn move_cell(&mut self, from: usize, to: usize) {
        if self.cell(from).cloned().is_some_and(|cell| self.insert(to, cell)) {
            self.cells.retain(|(column, _)| *column != from);
        }
    }

    /// The first and last column of each merge.
    pub(super) fn merged_across(&self) -> impl Iterator<Item = (usize, usize)> {
        self.marks.iter().filter_map(|(first, mark)| match mark {
            Mark::MergedUpTo(last) => Some((*first, *last)),
            Mark::Sum | Mark::Arithmetic | Mark::MergedFromAbove => None,
        })
    }

    /// A single dash is no rule: it stands for zero, or for no value.
    pub(super) fn is_rule(&self) -> bool {
        let is_line = |cell: &Cell| matches!(cell, Cell::Text(text) if text.bytes().all(|byte| matches!(byte, b'-' | b'=' | b'_')));
        self.cells.iter().all(|(_, cell)| is_line(cell)) && self.texts().any(|text| text.len() > 1)
    }

    pub(super) fn has_value(&self, value: &str) -> bool {
        self.cells.iter().any(|(_, cell)| cell.text().to_lowercase() == value.to_lowercase())
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().filter_map(|(_, cell)| if let Cell::Text(text) = cell { Some(text.as_ref()) } else { None })
    }

    pub(super) fn figure(&self) -> Option<&Cell<'a>> {
        self.cells.iter().map(|(_, cell)| cell).find(|cell| cell.is_figure())
    }
}

/// For a value that does not fit its column. One with a digit may be an amount or a date, so the advice never drops it.
pub(super) fn remedies(text: &str) -> String {
    if text.contains(char::is_numeric) {
        return "Correct it, or read the column as \"text\" and convert it in the script.".into();
    }
    format!("Correct it or, if it stands for no value, pass empty=[{}] to read it as None.", quoted(text))
}
