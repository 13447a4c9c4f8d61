//! Gives each cell its column's type, and packs the records. An empty cell is `None` in a column of any type.

use lsc_vm::wording::quoted;
use lsc_vm::{BatchBuilder, ColumnBuilder, RecordBatch};

use super::cell::{Cell, remedies};
use super::dates::Dates;
use super::numbers::Numbers;
use super::options::{Options, Type};
use super::{Place, Result, Unreadable};

pub(super) struct Columns<'a> {
    options: &'a Options,
    columns: Vec<Column>,
    records: BatchBuilder,
}

struct Column {
    name: String,
    kind: Type,
    numbers: Numbers,
    dates: Dates,
}

impl<'a> Columns<'a> {
    pub(super) fn new(columns: impl IntoIterator<Item = (String, Type)>, options: &'a Options) -> Self {
        let column = |(name, kind)| Column { name, kind, numbers: Numbers::default(), dates: Dates::default() };
        let columns: Vec<Column> = columns.into_iter().map(column).collect();
        Self { options, records: BatchBuilder::new(columns.iter().map(|column| column.name.clone())), columns }
    }

    /// There is a cell, or none, for each column.
    pub(super) fn write<'c>(&mut self, place: Place, cells: impl Iterator<Item = Option<&'c Cell<'c>>>) -> Result<()> {
        for ((column, values), cell) in self.columns.iter_mut().zip(self.records.add_record()).zip(cells) {
            match cell.filter(|cell| !matches!(cell, Cell::Text(text) if self.options.is_empty(text))) {
                Some(cell) => column
                    .write(cell, place, self.options, values)
                    .map_err(|problem| Unreadable::at(place, format!("{} is {problem}", quoted(&column.name))))?,
                None => values.push_none(),
            }
        }
        if self.records.size() as u64 > self.options.sizes.reply() { Err(too_much(self.options)) } else { Ok(()) }
    }

    pub(super) fn finish(self) -> Result<RecordBatch> {
        let doubt = |column: &Column| column.numbers.doubt(&column.name).or_else(|| column.dates.doubt(&column.name));
        self.columns.iter().find_map(doubt).map_or(Ok(self.records.finish()), Err)
    }
}

impl Column {
    /// The error is what follows the column's name and "is".
    fn write(
        &mut self,
        cell: &Cell,
        place: Place,
        options: &Options,
        values: &mut ColumnBuilder,
    ) -> Result<(), String> {
        let written = match (self.kind, cell) {
            (_, Cell::Broken(problem)) => return Err(problem.to_string()),
            (Type::Text, Cell::Text(text)) if !options.columns.is_empty() && is_shortened_code(text) => Err(
                "a long number whose last digits a spreadsheet has dropped. Export the file again, and do not save \
                     it from a spreadsheet."
                    .into(),
            ),
            (Type::Text, _) => {
                values.push_text(&cell.text());
                Ok(())
            }
            (Type::Number, _) => self.numbers.read(cell, options, place).map(|number| values.push_number(number)),
            (Type::Date, _) => self.dates.read(&cell.text(), options, place).map(|date| values.push_text(date)),
            (Type::Bool, _) => truth_of(&cell.text()).map(|truth| values.push_bool(truth)),
        };
        written.map_err(|problem| format!("{}, {problem}", quoted(&cell.text())))
    }
}

fn truth_of(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "y" | "1" => Ok(true),
        "false" | "no" | "n" | "0" => Ok(false),
        _ => Err(format!("which is not true, false, yes, no, 1 or 0. {}", remedies(text))),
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

pub(super) fn too_much(options: &Options) -> Unreadable {
    format!("Its rows come to over {} MB. Name fewer columns, or raise the limit scale.", options.sizes.reply() >> 20)
        .into()
}
