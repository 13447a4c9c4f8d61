//! Turns the rows of a text file or a sheet into records: which rows are data, and whether each is whole.
//!
//! A row is left out unasked only if it cannot be data: a title, a rule, the headings again, or a total that adds up.

use lsc_vm::wording::{counted, quoted};

use super::cell::Row;
use super::columns::Columns;
use super::header::{FIRST_ROWS, Header, letters};
use super::options::{Choice, Options};
use super::totals::{Totals, Verdict};
use super::{Result, Unreadable};

struct Table<'a> {
    options: &'a Options,
    header: Header,
    totals: Totals,
    /// The first line of data, and how many values it has.
    first_line: Option<(usize, usize)>,
}

pub(super) fn records(mut rows: impl Iterator<Item = Result<Row>>, options: &Options) -> Result<String> {
    let first: Vec<Row> = rows.by_ref().take(FIRST_ROWS).collect::<Result<_>>()?;
    let header = Header::find(&first, options)?;
    let above = header.row.as_ref().map_or(0, |row| row.place.1);
    let mut columns = Columns::new(header.columns.iter().map(|(name, kind, _)| (name.clone(), *kind)), options);
    let mut table = Table { options, totals: Totals::new(&header, options), header, first_line: None };
    for row in first.into_iter().skip_while(|row| row.place.1 <= above).map(Ok).chain(rows) {
        let row = row?;
        if table.is_data(&row).map_err(|problem| Unreadable::at(row.place, problem))? {
            columns.write(row.place, table.header.columns.iter().map(|(.., column)| row.cell(*column)))?;
            table.totals.add(&row, columns.numbers());
        }
    }
    columns.finish()
}

impl Table<'_> {
    fn is_data(&mut self, row: &Row) -> Result<bool, String> {
        let is_rule = row.cells.iter().all(|(_, cell)| cell.text().chars().all(|c| "-=_".contains(c)));
        let is_header = self.header.row.as_ref().is_some_and(|header| header.cells == row.cells && row.cells.len() > 1);
        if is_rule || is_header || row.texts().any(|text| self.options.skips(text)) {
            return Ok(false);
        }
        match (self.totals.judge(row), self.options.totals) {
            (Verdict::Data, _) => {}
            (_, Some(Choice::Keep)) => return self.check_shape(row).map(|()| true),
            (Verdict::Total, _) | (Verdict::Doubtful(_), Some(Choice::Skip)) => {
                self.totals.start_again();
                return Ok(false);
            }
            (Verdict::Unclear { label, adds_up }, _) => {
                let why = match adds_up {
                    true => "holds the sum of the rows above, but is filled in like a record",
                    false => "is named like a total, but is not the sum of the rows above",
                };
                let label = quoted(&label);
                return Err(format!(
                    "{label} {why}. Pass totals=\"keep\" to read it, or skip=[{label}] to leave it out."
                ));
            }
            (Verdict::Doubtful(why), None) => {
                return Err(format!(
                    "{why} Pass totals=\"skip\" to leave such rows out, or totals=\"keep\" to read them."
                ));
            }
        }
        match (self.note_in(row), self.options.notes) {
            (None, _) => self.check_shape(row).map(|()| true),
            (Some(_), Some(choice)) => Ok(choice == Choice::Keep),
            (Some(note), None) => Err(format!(
                "{} stands alone, like a note. Pass notes=\"skip\" to leave such rows out, or notes=\"keep\" to read them.",
                quoted(note),
            )),
        }
    }

    /// In a table of two columns, a text on its own is as likely a row with an empty cell.
    fn note_in<'r>(&self, row: &'r Row) -> Option<&'r str> {
        let stands_out = self.header.row.as_ref().map_or(self.header.width, |header| header.cells.len()) > 2
            || row.length.is_some_and(|length| length < self.header.width);
        row.texts().next().filter(|_| stands_out && row.cells.len() == 1 && row.figure().is_none())
    }

    /// A separator too many or too few moves values into their neighbours' columns.
    fn check_shape(&mut self, row: &Row) -> Result<(), String> {
        let (width, ragged) = (self.header.width, self.options.ragged);
        let Some(length) = row.length else { return self.check_nothing_is_lost(row) };
        let room = self.header.row.as_ref().map_or(length, |_| width);
        let headed = self.header.row.as_ref().and_then(|header| header.length).unwrap_or(length);
        let is_extra = |column: usize| column >= headed || column >= room && !self.reads(column);
        if let Some((_, extra)) = row.cells.last().filter(|(column, _)| is_extra(*column)) {
            return Err(format!(
                "It has more values than the {}, up to {}. A value that holds the separator needs quotes around it.",
                counted(width, "heading"),
                quoted(&extra.text()),
            ));
        }
        let (first, usual) = *self.first_line.get_or_insert((row.place.1, length));
        let expected = match length {
            _ if ragged => None,
            _ if length < room => Some(format!("there are {}", counted(room, "heading"))),
            _ => (length != usual).then(|| format!("line {first} has {usual}")),
        };
        expected.map_or_else(
            || self.check_nothing_is_lost(row),
            |expected| {
                Err(format!(
                    "It has {}, but {expected}. See whether the file is cut short, or a value lacks its quotes. If lines \
                     may leave out their last values, pass ragged=True.",
                    counted(length, "value"),
                ))
            },
        )
    }

    /// When every column is read, one that starts late must not be dropped.
    fn check_nothing_is_lost(&self, row: &Row) -> Result<(), String> {
        match row.cells.iter().find(|(column, _)| self.options.columns.is_empty() && !self.reads(*column)) {
            Some((column, cell)) => Err(format!(
                "{} is in column {}, which has no heading. Give it one, or name the columns to read in columns=.",
                quoted(&cell.text()),
                letters(*column),
            )),
            None => Ok(()),
        }
    }

    fn reads(&self, column: usize) -> bool {
        let columns = &self.header.columns;
        match self.options.columns.is_empty() {
            true => columns.binary_search_by_key(&column, |(.., column)| *column).is_ok(),
            false => columns.iter().any(|(.., read)| *read == column),
        }
    }
}
