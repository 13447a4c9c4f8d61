//! Finds the columns of some rows, fits a sheet's settings to them, and works out its totals exactly.

use foldhash::HashMap;

use super::{Column, ColumnFormat, Currencies, Settings, Sheet, Total, TotalKind, chart};
use crate::wording::{listed, quoted};
use crate::{Fault, Heap, Kind, Number, Result, Value};

/// One column as the rows have it.
pub(super) struct Cells {
    pub(super) name: String,
    key: Value,
    /// Each cell that is not blank, with its row.
    pub(super) filled: Vec<(usize, Value)>,
}

/// The layout, and the rows with only its columns.
pub(crate) fn lay_out(heap: &mut Heap, name: String, rows: Value, settings: &Settings) -> Result<(Sheet, Value)> {
    let row_count = heap.items(rows).len();
    let mut found = find_columns(heap, rows)?;
    let mut shown_rows = rows;
    if let Some(names) = settings.columns()? {
        found = choose(heap, found, &names, row_count)?;
        shown_rows = project(heap, rows, &found)?;
    }
    let mut bytes = 0;
    let column = |cells: &Cells| {
        heap.meter.charge_text(row_count)?;
        let currencies = currencies(cells, row_count);
        let column = Column { name: cells.name.clone(), format: None, currencies, total: None, width: None };
        bytes += column.bytes();
        heap.reserve(bytes).map(|()| column)
    };
    let mut columns = found.iter().map(column).collect::<Result<Vec<_>>>()?;

    let position = |name: &str| match found.iter().position(|cells| cells.name == name) {
        None if row_count > 0 => Err(no_such_column(name, &found)),
        position => heap.meter.charge_items(found.len()).map(|()| position),
    };
    for (name, format) in settings.formats()? {
        if let Some(position) = position(&name)? {
            check_currency(&found[position], format)?;
            columns[position].format = Some(format);
        }
    }
    for (name, kind) in settings.totals()? {
        if let Some(position) = position(&name)?.filter(|_| row_count > 0) {
            columns[position].total = Some(Total { kind, value: total(heap, &found[position], kind)? });
        }
    }
    for (name, width) in settings.widths()? {
        if let Some(position) = position(&name)? {
            columns[position].width = Some(width);
        }
    }
    let highlights = settings.highlights()?;
    highlights.iter().try_for_each(|rule| position(&rule.column).map(drop))?;
    let chart = settings.chart.as_ref().map(|given| chart::fit(heap, given, &found, row_count)).transpose()?.flatten();
    Ok((Sheet { name, columns, highlights, title: settings.title()?, chart }, shown_rows))
}

/// In the order in which they are first seen.
fn find_columns(heap: &Heap, rows: Value) -> Result<Vec<Cells>> {
    let mut columns: Vec<Cells> = Vec::new();
    let mut positions = HashMap::<String, usize>::default();
    let mut bytes = 0;
    for (row_number, row) in heap.items(rows).iter().enumerate() {
        if !row.is_dict() {
            return Err(Fault::mistake(format!(
                "Each row of a sheet is a record, but one is {}.",
                heap.describe(*row)
            )));
        }
        bytes += heap.items(*row).len() * size_of::<(usize, Value)>();
        for (place, (key, cell)) in heap.keys_of(*row).iter().zip(heap.descend(*row, 0)?).enumerate() {
            let position = match columns.get(place) {
                Some(column) if key.is_short_text() && column.key.is_identical(*key) => place,
                _ => *positions.entry(heap.to_string(*key)?).or_insert_with_key(|name| {
                    bytes += 2 * (size_of::<Cells>() + name.len());
                    columns.push(Cells { name: name.clone(), key: *key, filled: Vec::new() });
                    columns.len() - 1
                }),
            };
            heap.reserve(bytes)?;
            if !cell.is_none() && !cell.is_identical(Value::EMPTY_TEXT) {
                columns[position].filled.push((row_number, *cell));
            }
        }
    }
    Ok(columns)
}

fn choose(heap: &Heap, mut found: Vec<Cells>, names: &[String], row_count: usize) -> Result<Vec<Cells>> {
    let mut chosen: Vec<Cells> = Vec::new();
    for name in names {
        heap.meter.charge_items(found.len() + chosen.len())?;
        if chosen.iter().any(|cells| cells.name == *name) {
            return Err(Fault::mistake(format!("columns= names {} twice.", quoted(name))));
        }
        let (key, filled) = match found.iter_mut().find(|cells| cells.name == *name) {
            Some(cells) => (cells.key, std::mem::take(&mut cells.filled)),
            None if row_count == 0 => (Value::NONE, Vec::new()),
            None => return Err(no_such_column(name, &found)),
        };
        chosen.push(Cells { name: name.clone(), key, filled });
    }
    Ok(chosen)
}

fn project(heap: &mut Heap, rows: Value, columns: &[Cells]) -> Result<Value> {
    let mut projected = heap.items(rows).to_vec();
    for row in &mut projected {
        heap.meter.charge_items(columns.len())?;
        let shown = heap.dict();
        for column in columns {
            if let Some(cell) = heap.lookup(*row, column.key)? {
                heap.insert(shown, column.key, cell, crate::Growth::AsRecord)?;
            }
        }
        heap.reserve(0)?;
        *row = shown;
    }
    heap.list_from(projected)
}

pub(super) fn no_such_column(name: &str, columns: &[Cells]) -> Fault {
    const LONGEST_NAME: usize = 100;
    let names = listed(columns.iter().map(|cells| &cells.name[..cells.name.floor_char_boundary(LONGEST_NAME)]));
    Fault::mistake(format!("This sheet has no column {}. Its columns are: {names}.", quoted(name)))
}

fn currencies(cells: &Cells, row_count: usize) -> Currencies {
    let amounts = || cells.filled.iter().filter_map(|(row, cell)| Some((*row, cell.as_amount()?)));
    let Some(first) = amounts().find_map(|(_, (_, currency))| currency) else { return Currencies::None };
    if amounts().all(|(_, (amount, currency))| currency.map_or(amount.is_zero(), |currency| currency == first)) {
        return Currencies::All(first);
    }
    let mut by_row = vec![None; row_count];
    amounts().for_each(|(row, (_, currency))| by_row[row] = currency);
    Currencies::ByRow(by_row)
}

fn check_currency(cells: &Cells, format: ColumnFormat) -> Result<()> {
    let ColumnFormat::Currency(shown) = format else { return Ok(()) };
    match cells.filled.iter().filter_map(|(_, cell)| cell.as_amount()?.1).find(|held| *held != shown) {
        Some(held) => {
            Err(Fault::mistake(format!("The column {} holds {held}, but its format is {shown}.", quoted(&cells.name)))
                .with_help("Leave the format out: money is shown in its own currency."))
        }
        None => Ok(()),
    }
}

fn total(heap: &Heap, cells: &Cells, kind: TotalKind) -> Result<Option<Number>> {
    let count = Number::from(cells.filled.len());
    if kind == TotalKind::Count {
        return Ok(Some(count));
    }
    let currency = cells.filled.iter().find_map(|(_, cell)| cell.as_amount()?.1);
    let amount = |(row, cell): &(usize, Value)| match cell.as_amount() {
        Some((amount, own)) if cell.kind() != Kind::Bool && (own == currency || own.is_none() && amount.is_zero()) => {
            Ok(amount)
        }
        _ => {
            let (name, found) = (quoted(&cells.name), heap.describe(*cell));
            Err(Fault::mistake(format!("The column {name} cannot be totalled: row {} holds {found}.", row + 1))
                .with_help("A total needs numbers, or money of one currency. Blank cells are skipped."))
        }
    };
    let amounts = cells.filled.iter().map(amount).collect::<Result<Vec<_>>>()?;
    let sum = || amounts.iter().try_fold(Number::ZERO, |sum, amount| sum.plus(*amount));
    Ok(match kind {
        TotalKind::Min => amounts.iter().min().copied(),
        TotalKind::Max => amounts.iter().max().copied(),
        TotalKind::Average if amounts.is_empty() => None,
        TotalKind::Average => Some(sum()?.divided_by(count)?),
        TotalKind::Sum | TotalKind::Count => Some(sum()?),
    })
}
