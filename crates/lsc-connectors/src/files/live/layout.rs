//! Which columns of a table hold amounts and dates, judged from its first rows. This only serves to tell records from
//! other rows, also when every column is read as text. It never changes a value.

use std::collections::BTreeMap;

use lsc_vm::{Amount, AmountNotation, DateError, DateOrder, Number, Side, WrittenDate};

use super::cell::{Cell, Row};
use super::options::{Options, Type};

/// How many rows are judged.
pub(super) const SAMPLE_ROWS: usize = 1_000;
/// Of each kind. It bounds the work for each row of a very wide table.
const MOST_COLUMNS: usize = 64;

pub(super) struct Layout {
    /// The columns whose sums are followed.
    pub(super) amounts: Vec<(usize, AmountNotation)>,
    /// They hold only whole numbers and are not read as numbers, so they may be codes.
    pub(super) are_amounts_guessed: bool,
    /// Empty unless most rows with an amount have a date.
    pub(super) dates: Vec<usize>,
    /// Whether the script reads one of them as dates, so that a misspelt date gets its own error.
    pub(super) are_dates_read: bool,
    /// The columns that many rows fill.
    pub(super) usual: Vec<usize>,
    /// By column: whether it holds amounts, or a value that never changes.
    undescriptive: Vec<bool>,
}

#[derive(Default)]
struct Tally<'a> {
    first: Option<&'a Cell<'a>>,
    varies: bool,
    filled: usize,
    dates: usize,
    /// What reads as an amount with either decimal mark.
    numbers: Vec<Number>,
    has_decimal_comma: bool,
    /// It has decimals, a sign or a currency.
    is_money: bool,
}

impl Layout {
    /// `read` has the type of each column that the script reads.
    pub(super) fn of(sample: &[Row], read: &[(usize, Type)], options: &Options) -> Self {
        let is_narrow = sample.iter().all(|row| row.cells.len() == 1);
        let rows: Vec<&Row> = sample.iter().filter(|row| is_narrow || row.cells.len() > 1).collect();
        let types: BTreeMap<usize, Type> = read.iter().copied().collect();
        let mut tallies: BTreeMap<usize, Tally<'_>> = types.keys().map(|column| (*column, Tally::default())).collect();
        for (column, cell) in rows.iter().flat_map(|row| &row.cells) {
            tallies.entry(*column).or_default().add(cell);
        }
        let columns = |is_wanted: &dyn Fn(Option<Type>, &Tally<'_>) -> bool| -> Vec<usize> {
            let wanted = tallies.iter().filter(|(column, tally)| is_wanted(types.get(column).copied(), tally));
            wanted.map(|(column, _)| *column).take(MOST_COLUMNS).collect()
        };

        let is_money = |kind, tally: &Tally<'_>| match kind {
            Some(Type::Number) => true,
            Some(Type::Date | Type::Bool) => false,
            Some(Type::Text) | None => tally.has_numbers() && tally.is_money,
        };
        let money = columns(&is_money);
        let are_amounts_guessed = money.is_empty();
        let choices = [
            columns(&|kind, tally| kind.is_some() && is_money(kind, tally)),
            money.clone(),
            columns(&|kind, tally| matches!(kind, Some(Type::Text) | None) && tally.has_numbers() && !tally.counts()),
        ];
        let summed = choices.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default();
        let notation = |column| match options.decimal {
            None if types.get(column) != Some(&Type::Number) && tallies[column].has_decimal_comma => {
                AmountNotation::Comma
            }
            _ => options.notation(),
        };
        let constant = columns(&|_, tally| tally.filled > 2 && !tally.varies && tally.dates == 0);
        let mut undescriptive = vec![false; tallies.keys().last().map_or(0, |last| last + 1)];
        money.iter().chain(&summed).chain(&constant).for_each(|column| undescriptive[*column] = true);

        let mut layout = Self {
            amounts: summed.iter().map(|column| (*column, notation(column))).collect(),
            are_amounts_guessed,
            dates: columns(&|kind, tally| kind == Some(Type::Date) || kind != Some(Type::Number) && tally.has_dates()),
            are_dates_read: types.values().any(|kind| *kind == Type::Date),
            usual: columns(&|_, tally| 3 * tally.filled >= rows.len()),
            undescriptive,
        };
        let with_amount = rows.iter().filter(|row| layout.has_amount(row));
        let (dated, undated): (Vec<&&Row>, Vec<_>) = with_amount.partition(|row| layout.has_date(row));
        // Each record may have a subtotal, and the table a few balances.
        if dated.is_empty() || undated.len() > dated.len() + dated.len().min(3) {
            layout.dates.clear();
        }
        layout
    }

    /// One for each of `amounts`. A debit counts as negative.
    pub(super) fn amounts_in(&self, row: &Row) -> impl Iterator<Item = Option<Number>> {
        self.amounts.iter().map(|(column, notation)| {
            let Amount { number, side, .. } = row.cell(*column)?.amount(*notation)?;
            Some(if side == Some(Side::Debit) { -number } else { number })
        })
    }

    pub(super) fn is_amount_column(&self, column: usize) -> bool {
        self.amounts.iter().any(|(own, _)| *own == column)
    }

    fn has_amount(&self, row: &Row) -> bool {
        self.amounts_in(row).any(|amount| amount.is_some())
    }

    pub(super) fn date_cells<'r>(&self, row: &'r Row) -> impl Iterator<Item = &'r Cell<'r>> {
        self.dates.iter().filter_map(|column| row.cell(*column))
    }

    pub(super) fn has_date(&self, row: &Row) -> bool {
        self.date_cells(row).any(|cell| cell.is_figure() || cell.is_ditto() || is_date(&cell.text()))
    }

    /// The cells that say which record this is: dates, names, references.
    pub(super) fn descriptive<'r>(&self, row: &'r Row) -> impl Iterator<Item = &'r (usize, Cell<'r>)> {
        row.cells.iter().filter(|(column, _)| self.describes(*column))
    }

    pub(super) fn describes(&self, column: usize) -> bool {
        self.undescriptive.get(column) != Some(&true)
    }
}

impl<'a> Tally<'a> {
    fn add(&mut self, cell: &'a Cell<'a>) {
        self.filled += 1;
        self.varies |= *self.first.get_or_insert(cell) != cell;
        if matches!(cell, Cell::Broken(_)) || !cell.has_digit() {
            return;
        }
        let text = cell.text();
        // Six digits are more often a code or an amount.
        if text.len() > 6 && is_date(&text) {
            self.dates += 1;
            return;
        }
        let (with_point, with_comma) = (cell.amount(AmountNotation::Point), cell.amount(AmountNotation::Comma));
        let is_code = text.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && text.len() > 1
            && text.starts_with(|c: char| c == '0' || c.is_alphabetic());
        if let Some(amount) = with_point.or(with_comma).filter(|_| !is_code) {
            self.numbers.push(amount.number);
            self.has_decimal_comma |= with_point.is_none();
            self.is_money |= !text.bytes().all(|byte| byte.is_ascii_digit());
        }
    }

    fn has_dates(&self) -> bool {
        self.dates > 0 && 3 * self.dates >= self.filled
    }

    fn has_numbers(&self) -> bool {
        !self.numbers.is_empty() && 2 * self.numbers.len() >= self.filled
    }

    /// Whether it starts like 1, 2, 3 or 1000, 2000, 3000, 4000.
    fn counts(&self) -> bool {
        let steps: Vec<_> = self.numbers.windows(2).take(3).map(|pair| pair[1].minus(pair[0]).ok()).collect();
        match steps[..] {
            [one, two, ..] if one == Some(Number::ONE) && two == one => true,
            [one, two, three] => one == two && two == three && one != Some(Number::ZERO),
            _ => false,
        }
    }
}

fn is_date(text: &str) -> bool {
    match WrittenDate::read(text, None) {
        Ok(written) => [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd].into_iter().any(|order| {
            let date = written.order(Some(order)).and_then(|order| written.in_order(order));
            date.is_some_and(|date| (1_900..2_200).contains(&date.year()))
        }),
        Err(error) => error != DateError::Unreadable,
    }
}
