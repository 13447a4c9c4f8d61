//! Finds a table's headings among its first rows, and each column that the script asks for among them.
//!
//! With `columns=`, the header is the first row that has all their names. Without, it is the first row of about the
//! table's width, and only if no other row could be.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lsc_vm::wording::{closest, listed, one_line, quoted};

use super::cell::{Cell, Row};
use super::options::{Options, Type};
use super::{Result, Unreadable};

/// How many rows that are not empty are searched.
pub(super) const FIRST_ROWS: usize = 100;

pub(super) struct Header<'a> {
    /// `None` for a table that has no headings.
    pub(super) row: Option<Row<'a>>,
    /// What is read, each with its column.
    pub(super) columns: Vec<(String, Type, usize)>,
    /// Past the last column that has a name.
    pub(super) width: usize,
    /// The merged headings that the script names, each with its first and last column.
    pub(super) merged: Vec<(String, usize, usize)>,
}

/// The headings of a row by their columns, and their columns by their keys.
struct Names {
    names: BTreeMap<usize, String>,
    columns: HashMap<String, Vec<usize>>,
}

impl<'a> Header<'a> {
    pub(super) fn find(rows: &[Row<'a>], options: &Options) -> Result<Self> {
        let position = match options.header_row {
            _ if rows.is_empty() => return Err("It has no rows.".into()),
            Some(0) => None,
            Some(number) => Some(rows.iter().position(|row| row.place.1 == number).ok_or_else(|| {
                format!("header_row={number} is empty, or is not among the first {FIRST_ROWS} rows that hold anything.")
            })?),
            None if options.columns.is_empty() => Some(by_shape(rows)?),
            None => Some(by_names(rows, options)),
        };
        let (row, below) = position.map_or((None, rows), |position| (Some(&rows[position]), &rows[position + 1..]));
        let mut aligned = row.cloned();
        aligned.iter_mut().for_each(|headings| align_headings(headings, below));
        let row = aligned.as_ref();
        let names = Names::of(row, below);
        let columns: Result<Vec<_>, String> = if options.columns.is_empty() {
            Ok(names.names.iter().map(|(column, name)| (name.clone(), Type::Text, *column)).collect())
        } else {
            options.columns.iter().map(|(name, kind)| Ok((name.clone(), *kind, names.column(name)?))).collect()
        };
        let columns =
            columns.map_err(|problem| Unreadable { sheet: None, place: row.map(|row| row.place), problem })?;
        let last = row.map_or(names.names.keys().last(), |row| row.cells.last().map(|(column, _)| column));
        let width = last.map_or(0, |last| last + 1);
        let merged = row.iter().flat_map(|row| row.merged_across()).filter_map(|(first, last)| {
            let is_under = |name: &str, column| (first..=last).contains(column) && column_lettered(name).is_none();
            let (name, ..) = columns.iter().find(|(name, _, column)| is_under(name, column))?;
            Some((name.clone(), first, last))
        });
        Ok(Self { merged: merged.collect(), row: aligned, columns, width })
    }

    /// How many headings there are.
    pub(super) fn count(&self) -> usize {
        self.row.as_ref().map_or(self.width, |row| row.cells.len())
    }

    /// Whether the row is the headings again, as at the top of a page or where two exports are joined.
    pub(super) fn is_repeated_in(&self, row: &Row) -> Result<bool, String> {
        let Some(Row { cells: headings, .. }) = self.row.as_ref().filter(|_| self.count() > 1) else {
            return Ok(false);
        };
        let is_same = |one: &Cell, other: &Cell| match (one, other) {
            (Cell::Text(one), Cell::Text(other)) => one.eq_ignore_ascii_case(other),
            _ => one == other,
        };
        if row.cells.len() != headings.len() {
            return Ok(false);
        }
        if row
            .cells
            .iter()
            .zip(headings)
            .all(|((at, cell), (column, heading))| is_same(cell, heading) && (at == column || !row.marks.is_empty()))
        {
            return Ok(true);
        }
        match row.cells.iter().all(|(_, cell)| !cell.is_figure() && headings.iter().any(|(_, it)| is_same(cell, it))) {
            true => Err("The headings come again here, in other columns. Split the file at this row.".into()),
            false => Ok(false),
        }
    }
}

/// Whether these are the first rows of the table that the script asks for.
pub(super) fn is_in(rows: &[Row], options: &Options) -> bool {
    match options.columns.len() {
        // A page of notes has one column.
        0 => rows.iter().any(|row| row.cells.len() > 1),
        count => rows.iter().any(|row| count_named(row, options) == count),
    }
}

pub(super) fn is_partly_in(rows: &[Row], options: &Options) -> bool {
    rows.iter().any(|row| count_named(row, options) > 0)
}

/// The first of the rows with the most of the names. If that is not all, it is the one to show in the error.
fn by_names(rows: &[Row], options: &Options) -> usize {
    let fit = |row: &Row| match count_named(row, options) {
        0 if row.figure().is_none() => (0, row.cells.len()),
        count => (count, 0),
    };
    rows.iter().enumerate().rev().max_by_key(|(_, row)| fit(row)).map_or(0, |(position, _)| position)
}

fn count_named(row: &Row, options: &Options) -> usize {
    let names = Names::of(Some(row), &[]);
    options.columns.iter().filter(|(name, _)| names.columns.contains_key(&key(name))).count()
}

fn by_shape(rows: &[Row]) -> Result<usize> {
    let widest = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let position = rows.iter().position(|row| 2 * row.cells.len() > widest).unwrap_or(0);
    let (row, (word, number)) = (&rows[position], rows[position].place);
    let rival = rows[position..].iter().find(|other| other.cells.len() > row.cells.len() && other.figure().is_none());
    let problem = match (rival, row.figure()) {
        (None, None) => return Ok(position),
        (Some(rival), _) => format!(
            "The headings could be here or in {word} {0}. Pass header_row={number} or header_row={0}, or name them in \
             columns=.",
            rival.place.1,
        ),
        (None, Some(figure)) => format!(
            "{} looks like a value, not a heading. Pass header_row={number} if the headings are here, or header_row=0 if \
             there are none.",
            quoted(&figure.text()),
        ),
    };
    Err(Unreadable::at(row.place, problem))
}

impl Names {
    /// A heading that comes twice is numbered, and a column that has values but no heading is named by its letter.
    fn of(header: Option<&Row>, below: &[Row]) -> Self {
        let filled = header.into_iter().chain(below).flat_map(|row| &row.cells).map(|(column, _)| *column);
        let heading = |column| match header.and_then(|header| header.cell(column)) {
            Some(Cell::Broken(_)) | None => format!("Column {}", letters(column)),
            Some(cell) => one_line(&cell.text()),
        };
        let mut names: BTreeMap<usize, String> =
            filled.collect::<BTreeSet<_>>().into_iter().map(|column| (column, heading(column))).collect();
        let mut columns = HashMap::<String, Vec<usize>>::new();
        names.iter().for_each(|(column, name)| columns.entry(key(name)).or_default().push(*column));
        let repeated: BTreeSet<Vec<usize>> = columns.values().filter(|same| same.len() > 1).cloned().collect();
        for same in repeated {
            let mut count = 0;
            for column in same {
                let Some(name) = names.get_mut(&column) else { continue };
                let heading = std::mem::take(name);
                while name.is_empty() || columns.contains_key(&key(name)) {
                    count += 1;
                    *name = format!("{heading} ({count})");
                }
                columns.insert(key(name), vec![column]);
            }
        }
        Self { names, columns }
    }

    fn column(&self, wanted: &str) -> Result<usize, String> {
        let names = || self.names.values().map(String::as_str);
        match self.columns.get(&key(wanted)).map(Vec::as_slice) {
            Some([column]) => Ok(*column),
            Some(same) => {
                let names = listed(same.iter().filter_map(|column| self.names.get(column)).map(|name| quoted(name)));
                Err(format!("Several columns are headed {}. Name one of {names}.", quoted(wanted)))
            }
            // A column with no heading may be empty in one file and not in the next.
            None if let Some(column) = column_lettered(wanted) => Ok(column),
            None => Err(no_such_column(wanted, names)),
        }
    }
}

/// The column of a name such as `Column C`.
fn column_lettered(name: &str) -> Option<usize> {
    let letters = name.strip_prefix("Column ").filter(|letters| (1..=3).contains(&letters.len()))?;
    let number = |number, letter: u8| letter.is_ascii_uppercase().then(|| number * 26 + usize::from(letter - b'A') + 1);
    letters.bytes().try_fold(0, number).map(|number| number - 1)
}

pub(super) fn no_such_column<'a, I: Iterator<Item = &'a str>>(wanted: &str, names: impl Fn() -> I) -> String {
    let near = closest(wanted, names()).map(|near| format!(" The nearest is {}.", quoted(near))).unwrap_or_default();
    format!("There is no column {}, only {}.{near}", quoted(wanted), listed(names().map(quoted)))
}

/// Names with the same key differ only in capitals, spaces, dashes and underscores.
pub(super) fn key(name: &str) -> String {
    let letters = unicode_normalization::UnicodeNormalization::nfkc(name).flat_map(char::to_lowercase);
    letters.filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).collect()
}

/// Moves each merged heading to the one column below it that has values.
fn align_headings(headings: &mut Row, below: &[Row]) {
    for (first, last) in headings.merged_across().collect::<Vec<_>>() {
        let is_merged_alike = |row: &Row| row.merged_across().any(|merge| merge == (first, last));
        let columns = below
            .iter()
            .filter(|row| row.cells.len() > 1 && !is_merged_alike(row))
            .flat_map(|row| row.between(first, last));
        let mut columns = columns.map(|(column, _)| *column);
        if let Some(only) = columns.next().filter(|only| columns.all(|column| column == *only)) {
            headings.move_cell(first, only);
        }
    }
}

/// As a spreadsheet names a column: A to Z, then AA.
pub(super) fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    (column / 26).checked_sub(1).map_or(last.into(), |rest| format!("{}{last}", letters(rest)))
}
