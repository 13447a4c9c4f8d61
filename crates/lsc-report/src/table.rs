//! Records as rows and columns: what each cell holds, how it is shown, and what stands under it.
//!
//! Every form of a result reads its tables from here, so that they agree. It decides nothing about looks.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use lsc_stdlib::{Chart, Money, Number, NumberFormat, Sheet, TotalKind, parse_moment};
use lsc_stdlib::{Column, ColumnFormat, CompareOp, Currencies, Currency, Data, Deliverable, Highlight, HighlightTest};

pub(crate) struct Table<'a> {
    pub(crate) name: &'a str,
    pub(crate) title: Option<&'a str>,
    pub(crate) chart: Option<&'a Chart>,
    pub(crate) columns: Cow<'a, [Column]>,
    highlights: &'a [Highlight],
    records: &'a [Data],
    money: &'a Money,
    positions: HashMap<String, usize>,
    /// Amounts line up when each shows as many places as the longest, up to those of cents and fractions of one.
    common_places: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    pub(crate) value: &'a Data,
    pub(crate) currency: Option<Currency>,
    /// For a list or a dict in the cell.
    pub(crate) money: &'a Money,
}

/// How a number is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Notation {
    /// Every digit, and at least this many places.
    Plain(u32),
    Grouped(u32),
    Percent,
    Money(Currency),
}

/// A cell of the totals row.
#[derive(Clone, Copy)]
pub(crate) enum FooterCell {
    Blank,
    Label,
    Total(Number, Notation),
}

impl<'a> Table<'a> {
    /// The tables that the run laid out, if it did. `value` is the result's.
    pub(crate) fn laid_out(result: &'a Deliverable, value: &'a Data) -> Vec<Self> {
        let table = |(sheet, records): (&'a Sheet, _)| Self {
            title: sheet.title.as_deref(),
            chart: sheet.chart.as_ref(),
            ..Self::new(&sheet.name, Cow::Borrowed(&sheet.columns), &sheet.highlights, records, &Money::None)
        };
        let lists = value.as_items().into_iter().chain(value.fields().filter_map(|(_, rows)| rows.as_items()));
        result.sheets.iter().zip(lists).map(table).collect()
    }

    /// `None` unless the result is a list of records, a dict of such lists or a workbook.
    pub(crate) fn all_of(result: &'a Deliverable, value: &'a Data) -> Option<Vec<Self>> {
        let plain = |name, rows: &'a Data, money| {
            let records = rows.as_items().filter(|rows| rows.iter().all(|row| matches!(row, Data::Dict(_))))?;
            Some(Self::plain(name, records, money))
        };
        match value {
            _ if !result.sheets.is_empty() => Some(Self::laid_out(result, value)),
            Data::Dict(_) => {
                value.fields().enumerate().map(|(at, (name, rows))| plain(name, rows, result.money.at(at))).collect()
            }
            _ => Some(vec![plain(Deliverable::LIST_SHEET, value, &result.money)?]),
        }
    }

    /// `None` unless the items are records with enough in common that their table is not mostly blank.
    pub(crate) fn if_alike(items: &'a [Data], money: &'a Money) -> Option<Self> {
        let are_records = !items.is_empty() && items.iter().all(|item| item.fields().next().is_some());
        let table = are_records.then(|| Self::plain("", items, money))?;
        (table.size() <= items.iter().flat_map(Data::fields).count() * 4).then_some(table)
    }

    /// A table of plain records. The columns are in the order in which they first occur.
    pub(crate) fn plain(name: &'a str, records: &'a [Data], money: &'a Money) -> Self {
        let mut seen = HashSet::new();
        let names = records.iter().flat_map(Data::fields).map(|(name, _)| name).filter(|name| seen.insert(*name));
        let column = |name: &str| Column {
            name: name.into(),
            format: None,
            currencies: Currencies::None,
            total: None,
            width: None,
        };
        Self::new(name, names.map(column).collect(), &[], records, money)
    }

    fn new(
        name: &'a str,
        columns: Cow<'a, [Column]>,
        highlights: &'a [Highlight],
        records: &'a [Data],
        money: &'a Money,
    ) -> Self {
        let positions = columns.iter().map(|column| column.name.clone()).zip(0..).collect();
        let mut places = vec![0; columns.len()];
        let (title, chart, common_places) = Default::default();
        let table = Self { name, title, chart, columns, highlights, records, money, positions, common_places };
        for (column, cell) in (0..records.len()).flat_map(|row| table.cells_of(row)) {
            places[column] = cell.value.as_number().map_or(0, Number::places).max(places[column]);
        }
        Self { common_places: places.into_iter().map(|places| if places <= 4 { places } else { 0 }).collect(), ..table }
    }

    /// What stands above it where a sheet has no tab.
    pub(crate) fn heading(&self) -> &'a str {
        self.title.unwrap_or(self.name)
    }

    pub(crate) fn height(&self) -> usize {
        self.records.len()
    }

    /// How many cells it has, blank ones too.
    pub(crate) fn size(&self) -> usize {
        self.height().saturating_mul(self.columns.len())
    }

    /// Only the cells that a row has, each with its column.
    pub(crate) fn cells_of(&self, row: usize) -> impl Iterator<Item = (usize, Cell<'a>)> {
        self.records[row].fields().enumerate().filter_map(move |(place, (name, value))| {
            let is_in_place = self.columns.get(place).is_some_and(|column| column.name == name);
            let column = if is_in_place { place } else { *self.positions.get(name)? };
            let money = self.money.at(row).at(place);
            let currency = self.columns[column].currencies.of_row(row).or(money.currency());
            Some((column, Cell { value, currency, money }))
        })
    }

    /// Each row, with a cell for every column.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Vec<Cell<'a>>> {
        (0..self.height()).map(|row| {
            let mut cells = vec![Cell { value: &Data::None, currency: None, money: &Money::None }; self.columns.len()];
            self.cells_of(row).for_each(|(column, cell)| cells[column] = cell);
            cells
        })
    }

    pub(crate) fn notation(&self, column: usize, currency: Option<Currency>) -> Notation {
        match (self.columns[column].format, currency) {
            (Some(ColumnFormat::Currency(currency)), _) | (None, Some(currency)) => Notation::Money(currency),
            (Some(ColumnFormat::Integer), _) => Notation::Grouped(0),
            (Some(ColumnFormat::Number), _) => Notation::Grouped(2),
            (Some(ColumnFormat::Percent), _) => Notation::Percent,
            (None, None) => Notation::Plain(self.common_places[column]),
            (Some(ColumnFormat::Date | ColumnFormat::DateTime | ColumnFormat::Text), _) => Notation::Plain(0),
        }
    }

    pub(crate) fn shown(&self, column: usize, cell: Cell<'_>) -> String {
        match cell.value {
            Data::Number(number) => self.notation(column, cell.currency).show(*number),
            other => plain_text(other),
        }
    }

    /// Whether each column holds numbers and nothing else, so that its heading belongs on the right.
    pub(crate) fn numeric_columns(&self) -> Vec<bool> {
        let mut found = vec![None; self.columns.len()];
        for (column, cell) in (0..self.height()).flat_map(|row| self.cells_of(row)).filter(|(_, cell)| !cell.is_blank())
        {
            found[column] = Some(found[column] != Some(false) && cell.value.as_number().is_some());
        }
        let is_numeric =
            |(found, column): (_, &Column)| found == Some(true) && column.format != Some(ColumnFormat::Text);
        found.into_iter().zip(&*self.columns).map(is_numeric).collect()
    }

    /// The first column without a total holds the label.
    pub(crate) fn totals(&self) -> Option<Vec<FooterCell>> {
        let label = self.columns.iter().position(|column| column.total.is_none());
        let foot = |(at, column): (usize, &Column)| match column.total.map(|total| (total.kind, total.value)) {
            Some((TotalKind::Count, Some(count))) => FooterCell::Total(count, Notation::Grouped(0)),
            Some((kind, Some(value))) => {
                let notation = match self.notation(at, column.currencies.of_row(0)) {
                    // An average seldom ends, and its 28 digits would be wider than the rest of the table.
                    Notation::Plain(places) if kind == TotalKind::Average && value.places() > 4 => match value.abs() {
                        size if size >= Number::ONE => Notation::Grouped(places.max(2)),
                        size if Number::parse("0.000001").is_ok_and(|least| size >= least) => {
                            Notation::Grouped(places.max(6))
                        }
                        // Six places would show it as zero.
                        _ => Notation::Plain(places),
                    },
                    notation => notation,
                };
                FooterCell::Total(value, notation)
            }
            None if label == Some(at) => FooterCell::Label,
            _ => FooterCell::Blank,
        };
        let has_totals = self.columns.iter().any(|column| column.total.is_some());
        has_totals.then(|| self.columns.iter().enumerate().map(foot).collect())
    }

    pub(crate) fn highlights_of(&self, column: usize) -> impl Iterator<Item = &'a Highlight> {
        self.highlights.iter().filter(move |rule| rule.column == self.columns[column].name)
    }
}

impl Cell<'_> {
    pub(crate) fn is_blank(self) -> bool {
        *self.value == Data::None || self.value.as_text() == Some("")
    }

    pub(crate) fn meets(self, test: &HighlightTest) -> bool {
        let order = |bound: &Data| match (self.value, bound) {
            (Data::Number(number), Data::Number(bound)) => Some(number.cmp(bound)),
            (Data::Text(text), Data::Text(bound)) if let Some((day, time)) = parse_moment(bound) => {
                let (own_day, own_time) = parse_moment(text)?;
                // A bound with no time of day stands for its whole day.
                Some((own_day, time.map(|_| own_time.unwrap_or_default())).cmp(&(day, time)))
            }
            _ if is_ordered(bound) => None,
            // Other texts are only tested for equality.
            _ => Some(plain_text(self.value).to_lowercase().cmp(&plain_text(bound).to_lowercase())),
        };
        let holds = |op, bound| {
            order(bound).is_some_and(match op {
                CompareOp::Less => Ordering::is_lt,
                CompareOp::LessOrEqual => Ordering::is_le,
                CompareOp::Greater => Ordering::is_gt,
                CompareOp::GreaterOrEqual => Ordering::is_ge,
                CompareOp::NotEqual => Ordering::is_ne,
                _ => Ordering::is_eq,
            })
        };
        !self.is_blank() && comparisons(test).into_iter().all(|(op, bound)| holds(op, bound))
    }
}

/// A cell meets a test when all of these hold.
pub(crate) fn comparisons(test: &HighlightTest) -> Vec<(CompareOp, &Data)> {
    match test {
        HighlightTest::Compare(op, bound) => vec![(*op, bound)],
        HighlightTest::Between(low, high) => vec![(CompareOp::GreaterOrEqual, low), (CompareOp::LessOrEqual, high)],
    }
}

fn is_ordered(bound: &Data) -> bool {
    bound.as_number().is_some() || bound.as_text().and_then(parse_moment).is_some()
}

impl Notation {
    pub(crate) fn show(self, number: Number) -> String {
        match self {
            Self::Plain(places) if places > number.places() => {
                NumberFormat::amount(places).show(number).replace(',', "")
            }
            Self::Plain(_) => number.to_string(),
            Self::Grouped(places) => NumberFormat::amount(places).show(number),
            Self::Percent => NumberFormat::percent(1).show(number),
            Self::Money(currency) => currency.show(number),
        }
    }
}

impl FooterCell {
    pub(crate) fn shown(self) -> String {
        match self {
            Self::Blank => String::new(),
            Self::Label => "Total".into(),
            Self::Total(value, notation) => notation.show(value),
        }
    }
}

/// A value as a person would type it.
pub fn plain_text(value: &Data) -> String {
    match value {
        Data::None => String::new(),
        Data::Text(text) => text.clone(),
        Data::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        _ => value.to_string(),
    }
}

/// As [`plain_text`], with money in its currency.
pub(crate) fn scalar_text(value: &Data, money: &Money) -> String {
    money
        .currency()
        .zip(value.as_number())
        .map_or_else(|| plain_text(value), |(currency, amount)| currency.show(amount))
}
