//! Gives each cell its column's type, and writes the rows as JSON. An empty cell is `None` in a column of any type.

use std::fmt::Write;

use lsc_vm::wording::quoted;
use serde_json::Value;

use super::cell::{Cell, remedies};
use super::dates::Dates;
use super::numbers::Numbers;
use super::options::{Options, Type};
use super::{Place, Result, Unreadable};
use crate::live::http::LARGEST_REPLY;

pub(super) struct Columns<'a> {
    options: &'a Options,
    columns: Vec<Column>,
    json: String,
}

struct Column {
    name: String,
    /// The name as JSON, with its colon.
    key: String,
    kind: Type,
    numbers: Numbers,
    dates: Dates,
}

impl<'a> Columns<'a> {
    pub(super) fn new(columns: impl IntoIterator<Item = (String, Type)>, options: &'a Options) -> Self {
        let column = |(name, kind): (String, Type)| {
            let key = format!("{}:", Value::from(name.as_str()));
            Column { name, key, kind, numbers: Numbers::default(), dates: Dates::default() }
        };
        Self { options, columns: columns.into_iter().map(column).collect(), json: "[".into() }
    }

    /// There is a cell, or none, for each column.
    pub(super) fn write<'c>(&mut self, place: Place, cells: impl Iterator<Item = Option<&'c Cell>>) -> Result<()> {
        self.json.push_str(if self.json.len() > 1 { ",{" } else { "{" });
        for (position, (column, cell)) in self.columns.iter_mut().zip(cells).enumerate() {
            self.json.extend([if position > 0 { "," } else { "" }, &column.key]);
            match cell.filter(|cell| !matches!(cell, Cell::Text(text) if self.options.is_empty(text))) {
                Some(cell) => column
                    .write(cell, place, self.options, &mut self.json)
                    .map_err(|problem| Unreadable::at(place, format!("{} is {problem}", quoted(&column.name))))?,
                None => self.json.push_str("null"),
            }
        }
        self.json.push('}');
        if self.json.len() as u64 > LARGEST_REPLY {
            return Err(too_much());
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<String> {
        let doubt = |column: &Column| column.numbers.doubt(&column.name).or_else(|| column.dates.doubt(&column.name));
        self.columns.iter().find_map(doubt).map_or(Ok(self.json + "]"), Err)
    }
}

impl Column {
    /// Adds the JSON of the value. The error is what follows the column's name and "is".
    fn write(&mut self, cell: &Cell, place: Place, options: &Options, json: &mut String) -> Result<(), String> {
        let written = match (self.kind, cell) {
            (_, Cell::Broken(problem)) => return Err(problem.clone()),
            (Type::Text, Cell::Text(text)) if !options.columns.is_empty() && is_shortened_code(text) => Err(
                "a long number whose last digits a spreadsheet has dropped. Export the file again, and do not save \
                     it from a spreadsheet."
                    .into(),
            ),
            (Type::Text, _) => Ok(write_text(&cell.text(), json)),
            (Type::Number, _) => self.numbers.read(cell, options, place).map(|number| write!(json, "{number}")),
            (Type::Date, _) => self.dates.read(&cell.text(), options, place).map(|date| write!(json, "\"{date}\"")),
            (Type::Bool, _) => match cell.text().to_lowercase().as_str() {
                "true" | "yes" | "y" | "1" => Ok(json.write_str("true")),
                "false" | "no" | "n" | "0" => Ok(json.write_str("false")),
                _ => Err(format!("which is not true, false, yes, no, 1 or 0. {}", remedies(&cell.text()))),
            },
        };
        written.map(drop).map_err(|problem| format!("{}, {problem}", quoted(&cell.text())))
    }
}

fn write_text(text: &str, json: &mut String) -> std::fmt::Result {
    match text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        true => write!(json, "{}", Value::from(text)),
        false => write!(json, "\"{text}\""),
    }
}

/// Excel saves an account number of twelve digits or more to CSV as it shows it, such as `4.00123E+15`.
fn is_shortened_code(text: &str) -> bool {
    match text.as_bytes() {
        [b'1'..=b'9', b'.' | b',', digits @ .., b'E', b'+', tens @ b'1'..=b'9', ones] => {
            digits.len() <= 5 && digits.iter().chain([ones]).all(u8::is_ascii_digit) && [*tens, *ones] > *b"10"
        }
        _ => false,
    }
}

pub(super) fn too_much() -> Unreadable {
    format!("Its rows come to over {} MB. Name fewer columns, or split the file.", LARGEST_REPLY >> 20).into()
}
