//! Turns the rows of a text file or a sheet into records: which rows are data, and whether each is whole.

use lsc_vm::wording::{counted, quoted};

use super::cell::Row;
use super::columns::Columns;
use super::header::{FIRST_ROWS, Header, letters};
use super::layout::{Layout, SAMPLE_ROWS};
use super::left_out::{LeftOutRows, Reason};
use super::notes::Note;
use super::options::{Choice, Options, Type};
use super::totals::Totals;
use super::{Result, Rows, Unreadable, merges};

struct Table<'a> {
    options: &'a Options,
    header: Header<'a>,
    totals: Totals<'a>,
    /// The first line of data, and how many values it has.
    first_line: Option<(usize, usize)>,
    /// The number of the row before, and whether it was a note.
    previous: (usize, bool),
    /// About a note that was taken for the footer, in case a record follows it.
    footer: Option<Unreadable>,
}

pub(super) fn records<'a>(mut rows: impl Iterator<Item = Result<Row<'a>>>, options: &'a Options) -> Result<Rows> {
    let mut sample: Vec<Row> = rows.by_ref().take(SAMPLE_ROWS).collect::<Result<_>>()?;
    let header = Header::find(&sample[..sample.len().min(FIRST_ROWS)], options)?;
    let header_number = header.row.as_ref().map_or(0, |row| row.place.1);
    let mut left_out = LeftOutRows::default();
    for row in sample.extract_if(.., |row| row.place.1 <= header_number).filter(|row| row.place.1 < header_number) {
        left_out.add(&row, Reason::Title);
    }
    let types: Vec<_> = header.columns.iter().map(|(_, kind, column)| (*column, *kind)).collect();
    let totals = Totals::new(Layout::of(&sample, &types, options), options);
    let mut columns = Columns::new(header.columns.iter().map(|(name, kind, _)| (name.clone(), *kind)), options);
    let mut table = Table { options, header, totals, first_line: None, previous: (header_number, false), footer: None };
    for row in sample.into_iter().map(Ok).chain(rows) {
        let mut row = row?;
        merges::resolve(&mut row, &table.header, &table.totals.records.layout);
        table.fill_ditto_marks(&mut row);
        if let Some(reason) = table.reason_to_leave_out(&row)? {
            left_out.add(&row, reason);
            continue;
        }
        columns.write(row.place, table.header.columns.iter().map(|(.., column)| row.cell(*column)))?;
        table.totals.records.add_record(row);
    }
    let rows = lsc_vm::Rows::Batch(columns.finish()?);
    table.totals.finish()?;
    Ok(Rows { rows, left_out: left_out.finish() })
}

impl<'a> Table<'a> {
    fn reason_to_leave_out(&mut self, row: &Row<'a>) -> Result<Option<Reason>> {
        let at_row = |problem: String| Unreadable::at(row.place, problem);
        let (previous, follows_note) = std::mem::replace(&mut self.previous, (row.place.1, false));
        let follows_gap = row.place.1 > previous + 1;
        let filler = match row.is_rule() {
            true => Some(Reason::Rule),
            false => self.header.is_repeated_in(row).map_err(at_row)?.then_some(Reason::Headings),
        };
        if follows_gap || filler.is_some() {
            self.totals.records.add_break();
        }
        if filler.is_some() {
            return Ok(filler);
        }

        let note = Note::in_row(row, &self.header, &self.totals.records.layout, follows_gap || follows_note);
        if let Some(note) = note.filter(|_| !self.options.skips(row)) {
            self.previous.1 = true;
            return self.reason_to_leave_out_note(row, &note);
        }
        let reason = self.totals.reason_to_leave_out(row)?;
        if reason.is_none() {
            self.footer.take().map_or(Ok(()), Err)?;
            self.check_shape(row).map_err(at_row)?;
            merges::check(row, &self.header).map_err(at_row)?;
        }
        Ok(reason)
    }

    fn reason_to_leave_out_note(&mut self, row: &Row<'a>, note: &Note) -> Result<Option<Reason>> {
        if self.options.notes == Some(Choice::Keep) || self.options.keeps(row) {
            self.totals.records.examine(row);
            return Ok(None);
        }
        self.totals.records.add_heading(row);
        if self.options.notes == Some(Choice::Skip) {
            return Ok(Some(Reason::Note));
        }
        if note.mentions_money {
            let text = row.texts().max_by_key(|text| text.len()).unwrap_or_default();
            let problem = format!(
                "{} has an amount among its words. If it is a record, put its values in their columns. If not, pass \
                 skip={}.",
                quoted(text),
                Options::list_of(&[text.into()]),
            );
            return Err(Unreadable::at(row.place, problem));
        }
        let problem = format!(
            "{} stands alone, like a note. Pass notes=\"skip\" to leave such rows out, or notes=\"keep\" to read them.",
            quoted(row.texts().next().unwrap_or_default()),
        );
        let question = Unreadable::at(row.place, problem);
        if !note.may_be_footer {
            return Err(question);
        }
        self.footer.get_or_insert(question);
        Ok(Some(Reason::Footer))
    }

    /// In a column of dates or numbers, a ditto mark can only mean the value above. In a text it could mean inches.
    fn fill_ditto_marks(&self, row: &mut Row<'a>) {
        for (column, cell) in row.cells.iter_mut().filter(|(_, cell)| cell.is_ditto()) {
            let is_typed = self.header.columns.iter().any(|(_, kind, read)| read == column && *kind != Type::Text);
            if let Some(above) = self.totals.records.last().and_then(|last| last.cell(*column)).filter(|_| is_typed) {
                *cell = above.clone();
            }
        }
    }

    /// A separator too many or too few moves values into their neighbours' columns.
    fn check_shape(&mut self, row: &Row<'a>) -> Result<(), String> {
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
    fn check_nothing_is_lost(&self, row: &Row<'a>) -> Result<(), String> {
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
