//! Like records as rows and columns, with their totals. A field of an inner record is a column of its own.

use lsc_stdlib::{Currency, Number};

use super::Node;
use super::figures::{Meaning, words};

/// A table with more is no longer read across.
const MOST_COLUMNS: usize = 24;
/// More rows of totals would say less than none.
const MOST_TOTALS: usize = 12;

#[derive(Debug)]
pub struct Entries<'a> {
    pub columns: Vec<EntryColumn>,
    /// A cell for each column. `None` where the record lacks the field.
    pub rows: Vec<Vec<Option<&'a Node<'a>>>>,
}

#[derive(Debug)]
pub struct EntryColumn {
    /// The field's name, after as many of the names above it as tell it from the others.
    pub name: String,
    /// Whether it has numbers and no text.
    pub is_numeric: bool,
    meaning: Meaning,
    places: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct TotalsRow {
    /// `Total`, or such as `Total Debit EUR` where the rows cannot all be added up.
    pub label: String,
    /// For each column, its total in each of its currencies.
    pub cells: Vec<Vec<String>>,
}

type Path<'a> = Vec<&'a str>;

/// The fields of a record and of the records in it, each under the names that lead to it.
#[derive(Default)]
struct Flat<'a> {
    leaves: Vec<(Path<'a>, &'a Node<'a>)>,
    lists: Vec<(Path<'a>, &'a [Node<'a>])>,
}

impl<'a> Entries<'a> {
    /// `None` unless these are several records that hold no list, and have most of their fields in common.
    pub fn of(records: impl IntoIterator<Item = &'a Node<'a>>) -> Option<Self> {
        Self::from_rows(records.into_iter().map(|record| Flat::of(record).filter(|flat| flat.lists.is_empty())))
    }

    /// For records that are no table because they hold lists, such as journal entries with their lines: the totals of
    /// their own fields, and those of all their lines. Each is a label and an amount.
    pub fn totals_across(records: &[&'a Node<'a>]) -> Vec<(String, String)> {
        let Some(records) = records.iter().map(|record| Flat::of(record)).collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        let lines_under = |path: &Path<'a>| {
            let lines = records.iter().flat_map(|record| {
                // A line is in the currency of its entry.
                let currencies = record.leaves.iter().filter(|(path, _)| path.iter().any(|name| names_currency(name)));
                let lines = record.lists.iter().filter(|(at, _)| at == path).flat_map(|(_, lines)| *lines);
                lines.map(move |line| Flat::of(line).map(|line| line.with(currencies.clone().cloned())))
            });
            Self::from_rows(lines)
        };
        let first_lists = records.first().filter(|_| records.len() > 1).into_iter().flat_map(|first| &first.lists);
        let lines: Vec<_> = first_lists.filter_map(|(path, _)| lines_under(path)).collect();
        Self::from_rows(records.into_iter().map(Some)).iter().chain(&lines).flat_map(Self::labelled_totals).collect()
    }

    /// Such as `Total Debit, Amount` and `$1,250.00`.
    pub(super) fn labelled_totals(&self) -> Vec<(String, String)> {
        let labelled = |TotalsRow { label, cells }| {
            let sums = self
                .columns
                .iter()
                .zip(cells)
                .flat_map(|(column, sums)| sums.into_iter().map(move |sum| (column, sum)));
            sums.map(move |(column, sum)| (format!("{label}, {}", column.name), sum))
        };
        self.totals().into_iter().flat_map(labelled).collect()
    }

    fn from_rows(records: impl Iterator<Item = Option<Flat<'a>>>) -> Option<Self> {
        let (mut paths, mut rows, mut filled) = (Vec::<Path<'a>>::new(), Vec::new(), 0);
        for record in records {
            let mut row = vec![None; paths.len()];
            for (path, leaf) in record?.leaves {
                let column = paths.iter().position(|known| *known == path).unwrap_or_else(|| {
                    paths.push(path);
                    row.push(None);
                    paths.len() - 1
                });
                (row[column], filled) = (Some(leaf), filled + 1);
            }
            (paths.len() <= MOST_COLUMNS).then_some(())?;
            rows.push(row);
        }
        (rows.len() > 1 && rows.len() * paths.len() <= filled * 2).then_some(())?;
        rows.iter_mut().for_each(|row| row.resize(paths.len(), None));
        let column = |(at, path)| EntryColumn::of(name_among(path, &paths), rows.iter().filter_map(|row| row[at]));
        Some(Self { columns: paths.iter().enumerate().map(column).collect(), rows })
    }

    /// A number as its column shows it.
    pub fn figure(&self, column: usize, number: Number, currency: Option<Currency>) -> String {
        let EntryColumn { meaning, places, .. } = self.columns[column];
        meaning.show(number, currency, places)
    }

    /// Debits are not added to credits, nor one currency to another. Empty if no column can be added up.
    pub fn totals(&self) -> Vec<TotalsRow> {
        let dividers: Vec<usize> = (0..self.columns.len()).filter(|column| self.divides_totals(*column)).collect();
        let mut groups: Vec<(String, Vec<usize>)> = Vec::new();
        for (position, row) in self.rows.iter().enumerate() {
            let label = dividers.iter().filter_map(|column| text_of(row[*column]));
            let label = label.fold(String::from("Total"), |label, word| format!("{label} {word}"));
            match groups.iter().position(|(known, _)| *known == label) {
                Some(group) => groups[group].1.push(position),
                None if groups.len() == MOST_TOTALS => return Vec::new(),
                None => groups.push((label, vec![position])),
            }
        }
        let row = |(label, rows): (String, Vec<usize>)| {
            let cells = (0..self.columns.len()).map(|column| self.sums(column, &rows).unwrap_or_default());
            TotalsRow { label, cells: cells.collect() }
        };
        groups.into_iter().map(row).filter(|row| row.cells.iter().any(|sums| !sums.is_empty())).collect()
    }

    fn divides_totals(&self, column: usize) -> bool {
        let texts = || self.rows.iter().filter_map(|row| text_of(row[column]));
        let is_currency = names_currency(&self.columns[column].name);
        let is_side = |text: &str| ["debit", "credit", "dr", "cr"].iter().any(|side| text.eq_ignore_ascii_case(side));
        texts().all(|text| is_side(text) || is_currency)
    }

    /// `None` for a column that is not added up, or whose sum is too large.
    fn sums(&self, column: usize, rows: &[usize]) -> Option<Vec<String>> {
        let EntryColumn { is_numeric, meaning, .. } = self.columns[column];
        (is_numeric && meaning == Meaning::Quantity).then_some(())?;
        let mut sums: Vec<(Option<Currency>, Number)> = Vec::new();
        for row in rows {
            let Some(Node::Number(number, currency)) = self.rows[*row][column] else { continue };
            match sums.iter_mut().find(|(known, _)| known == currency) {
                Some((_, sum)) => *sum = sum.plus(*number).ok()?,
                None => sums.push((*currency, *number)),
            }
            (sums.len() <= MOST_TOTALS).then_some(())?;
        }
        // A plain 0 may stand among money.
        if sums.len() > 1 {
            sums.retain(|(currency, sum)| currency.is_some() || !sum.is_zero());
        }
        Some(sums.into_iter().map(|(currency, sum)| self.figure(column, sum, currency)).collect())
    }
}

impl EntryColumn {
    fn of<'a>(name: String, cells: impl Iterator<Item = &'a Node<'a>>) -> Self {
        let (mut places, mut has_money, mut has_numbers, mut has_others) = (0, false, false, false);
        for cell in cells {
            match cell {
                Node::Number(number, currency) => {
                    (places, has_money, has_numbers) =
                        (number.places().max(places), has_money || currency.is_some(), true);
                }
                Node::None | Node::Text { text: "", .. } => {}
                _ => has_others = true,
            }
        }
        let meaning = match Meaning::of(&name, places) {
            Meaning::Identifier if has_money => Meaning::Quantity,
            meaning => meaning,
        };
        Self { name, is_numeric: has_numbers && !has_others, meaning, places }
    }
}

fn text_of<'a>(cell: Option<&Node<'a>>) -> Option<&'a str> {
    if let Node::Text { text, .. } = cell? { Some(text) } else { None }
}

fn names_currency(name: &str) -> bool {
    words(name).iter().any(|word| word.starts_with("currency") || word == "ccy")
}

impl<'a> Flat<'a> {
    /// `None` unless it is a record, with few enough fields.
    fn of(record: &'a Node<'a>) -> Option<Self> {
        let mut flat = Self::default();
        flat.add(record, &mut Vec::new()).map(|()| flat)
    }

    fn add(&mut self, record: &'a Node<'a>, path: &mut Path<'a>) -> Option<()> {
        let Node::Record(fields) = record else { return None };
        for (name, field) in fields {
            path.push(name);
            match field {
                _ if !field.is_nested() => self.leaves.push((path.clone(), field)),
                Node::List(items) => self.lists.push((path.clone(), items)),
                _ => self.add(field, path)?,
            }
            path.pop();
            (self.leaves.len() + self.lists.len() <= MOST_COLUMNS).then_some(())?;
        }
        (!fields.is_empty()).then_some(())
    }

    /// Its own fields win.
    fn with(self, inherited: impl Iterator<Item = (Path<'a>, &'a Node<'a>)>) -> Self {
        Self { leaves: inherited.chain(self.leaves).collect(), ..self }
    }
}

fn name_among(path: &Path<'_>, all: &[Path<'_>]) -> String {
    // The `value` and the `name` of a reference say nothing by themselves.
    let least = if path.last().is_some_and(|last| matches!(&*last.to_lowercase(), "value" | "name" | "id" | "type")) {
        2
    } else {
        1
    };
    let mut endings = (least..path.len()).map(|length| &path[path.len() - length..]);
    endings.find(|ending| all.iter().filter(|other| other.ends_with(ending)).count() == 1).unwrap_or(path).join(" ")
}
