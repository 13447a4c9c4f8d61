//! CSV and its kin: which separator a file has, and its lines as rows.

use std::borrow::Cow;

use lsc_vm::wording::{grouped, quoted};

use super::cell::{Cell, Row};
use super::header::{self, FIRST_ROWS};
use super::options::Options;
use super::{Result, Rows, Unreadable, quotes, table};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// As many as a spreadsheet has.
const MOST_COLUMNS: usize = 16_384;
/// Room for this many is made in advance. A wider table is mostly empty cells.
const MOST_EXPECTED_CELLS: usize = 64;
/// How much of a file is tried with each separator.
const SAMPLE_BYTES: usize = 256 << 10;

pub(super) fn rows(text: &str, options: &Options) -> Result<Rows> {
    if text.bytes().take(2).any(|byte| byte == 0) {
        return Err("It is not UTF-8 text. Name its encoding, such as encoding=\"utf-16le\".".into());
    }
    // A first line such as `sep=;` is there for Excel.
    let (hinted, text) = match text.as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', hint, b'\r' | b'\n', ..] => (Some(*hint), &text[5..]),
        _ => (None, text),
    };
    let given = options.separator.and_then(|separator| u8::try_from(separator).ok().filter(u8::is_ascii)).or(hinted);
    let separator = given.map_or_else(|| separator(text, options), Ok)?;
    table::records(Lines::new(text, separator), options)
}

/// The one that shows the script's columns, and then the one that gives the most lines of one length.
fn separator(text: &str, options: &Options) -> Result<u8> {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let fit = |separator| {
        let rows: Vec<Row> = Lines::new(sample, separator).map_while(Result::ok).take(FIRST_ROWS).collect();
        let lengths = || rows.iter().filter_map(|row| row.length).filter(|length| *length > 1);
        let commonest = lengths().map(|length| (lengths().filter(|other| *other == length).count(), length)).max();
        (header::is_in(&rows, options), commonest)
    };
    let mut fits = SEPARATORS.map(|separator| (std::cmp::Reverse(fit(separator)), separator));
    fits.sort_by_key(|(fit, _)| *fit);
    match fits {
        [(best, one), (next, other), ..] if best == next && best.0.1.is_some() => {
            let [one, other] = [one, other].map(|separator| quoted(&char::from(separator).to_string()));
            Err(format!("Its values could be separated in two ways. Pass separator={one} or separator={other}.").into())
        }
        [(_, best), ..] => Ok(best),
    }
}

/// The lines that hold anything. Their cells borrow from the text, which is what makes a large file quick to read.
struct Lines<'a> {
    rest: &'a str,
    separator: u8,
    /// Of the next line, from 1.
    number: usize,
    /// How many values the last line had that had several.
    usual_length: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Result<Row<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            match self.line() {
                Ok(row) if row.cells.is_empty() => {}
                row => return Some(row),
            }
        }
        None
    }
}

impl<'a> Lines<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        Self { rest: text, separator, number: 1, usual_length: 0 }
    }

    fn line(&mut self) -> Result<Row<'a>> {
        // Where two exports are joined, the second has its own byte-order mark.
        self.rest = self.rest.strip_prefix('\u{feff}').unwrap_or(self.rest);
        let (line, place, mut has_ditto_marks) = (self.rest, ("line", self.number), None);
        let mut cells = Vec::with_capacity(self.usual_length.min(MOST_EXPECTED_CELLS));
        for column in 0..MOST_COLUMNS {
            let cell = match self.rest.as_bytes() {
                [b'"' | b' ' | b'\t' | b'=', ..] => match self.rest.trim_start_matches(' ').strip_prefix('"') {
                    Some(value) => self.quoted_cell(value, line, &mut has_ditto_marks)?,
                    None => Cell::from_text(unguarded(self.up_to_separator())),
                },
                _ => Cell::from_text(self.up_to_separator()),
            };
            if let Some(cell) = cell {
                cells.push((column, cell));
            }
            let ending = self.rest.as_bytes();
            let is_last = ending.first() != Some(&self.separator);
            self.rest = self.rest.get(if ending.starts_with(b"\r\n") { 2 } else { 1 }..).unwrap_or_default();
            if is_last {
                self.number += 1;
                self.usual_length = if column > 0 { column + 1 } else { self.usual_length };
                return Ok(Row { length: Some(column + 1), ..Row::new(place, cells) });
            }
        }
        Err(Unreadable::at(place, format!("It has over {} values.", grouped(MOST_COLUMNS))))
    }

    #[inline]
    fn up_to_separator(&mut self) -> &'a str {
        let end = memchr::memchr3(self.separator, b'\r', b'\n', self.rest.as_bytes());
        let value;
        (value, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        value
    }

    /// `value` follows the opening quote, and `line` is the text from the start of the row on.
    fn quoted_cell(
        &mut self,
        value: &'a str,
        line: &str,
        has_ditto_marks: &mut Option<bool>,
    ) -> Result<Option<Cell<'a>>> {
        let separator = char::from(self.separator);
        let is_ditto = quotes::ends_value(value, separator)
            && *has_ditto_marks
                .get_or_insert_with(|| quotes::are_lone_quotes_values(line, separator, self.usual_length));
        let found = if is_ditto { Some(("\"".into(), value)) } else { quotes::read(value, separator) };
        let (mut inner, after) = found.ok_or_else(|| {
            let problem =
                "A value starts with a quote here, and does not end with one. Close it, and double any quote inside.";
            Unreadable::at(("line", self.number), problem)
        })?;
        self.number += memchr::memchr_iter(b'\n', inner.as_bytes()).count();
        self.rest = after.trim_start_matches(' ');
        inner += self.up_to_separator();
        Ok(match inner {
            Cow::Borrowed(inner) => Cell::from_text(inner),
            Cow::Owned(inner) => Cell::copy_of(unguarded(&inner)),
        })
    }
}

/// Exports write `="0042"` to keep Excel from dropping the zeros.
fn unguarded(value: &str) -> &str {
    let guarded = value.trim().strip_prefix("=\"").and_then(|value| value.strip_suffix('"'));
    guarded.filter(|value| !value.contains('"')).unwrap_or(value)
}
