//! Rows as a table of text, with a sheet's formats and totals.

use comfy_table::{Cell, CellAlignment, ContentArrangement, LineStyle, Table, presets};
use lsc_stdlib::{Column, ColumnFormat, Currencies, Currency, Data, Number, NumberFormat, TotalKind};

use crate::printable_lines;

/// The columns of rows that have no layout, in the order in which they are first seen.
pub(crate) fn plain_columns(rows: &[Data]) -> Vec<Column> {
    let mut seen = std::collections::HashSet::new();
    let names = rows.iter().flat_map(Data::fields).map(|(name, _)| name).filter(|name| seen.insert(*name));
    names
        .map(|name| Column { name: name.into(), format: None, currencies: Currencies::None, total: None, width: None })
        .collect()
}

/// Every line of a table is as wide as its widest, so one large cell can make it vast.
pub(crate) fn is_small_enough(columns: &[Column], rows: &[Data]) -> bool {
    const MOST_COLUMNS: usize = 250;
    const MOST_CELL_LINES: usize = 1_000_000;
    const MOST_BYTES: usize = 100 << 20;
    if columns.len() > MOST_COLUMNS || columns.len() * rows.len() > MOST_CELL_LINES {
        return false;
    }
    let mut widths: Vec<usize> = columns.iter().map(|column| column.name.len()).collect();
    let mut height = columns.iter().map(|column| column.name.lines().count()).max().unwrap_or(0);
    for row in rows {
        let mut lines = 1;
        for (column, width) in columns.iter().zip(&mut widths) {
            let text = row.get(&column.name).map(plain_text).unwrap_or_default();
            (*width, lines) = (text.len().max(*width), text.lines().count().max(lines));
        }
        height += lines;
    }
    height * columns.len() <= MOST_CELL_LINES && height * widths.iter().sum::<usize>() <= MOST_BYTES
}

/// Cells wrap to keep the table within `width`, if there is one and the columns can stay readable.
pub(crate) fn render(columns: &[Column], rows: &[Data], width: Option<u16>) -> String {
    const NARROWEST_COLUMN: usize = 12;
    let mut table = Table::new();
    table.load_style(presets::UTF8_FULL_CONDENSED.with_solid_inner_borders().row_separator(LineStyle::none()));
    if let Some(width) = width.filter(|width| usize::from(*width) >= columns.len() * NARROWEST_COLUMN) {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
    }
    table.set_header(columns.iter().map(|column| printable_lines(&column.name)));

    let places: Vec<u32> = columns.iter().map(|column| common_places(column, rows)).collect();
    for (position, row) in rows.iter().enumerate() {
        table.add_row(columns.iter().zip(&places).map(|(column, places)| match row.get(&column.name) {
            Some(Data::Number(number)) => {
                number_cell(*number, column.format, column.currencies.of_row(position), *places)
            }
            cell => Cell::new(printable_lines(&cell.map(plain_text).unwrap_or_default()).replace('\t', " ")),
        }));
    }
    if columns.iter().any(|column| column.total.is_some()) {
        let label = columns.iter().position(|column| column.total.is_none());
        table.add_row(columns.iter().zip(&places).enumerate().map(|(position, (column, places))| match column.total {
            Some(total) if total.kind == TotalKind::Count => {
                number_cell(total.value.unwrap_or_default(), None, None, 0)
            }
            Some(total) => {
                let currency = (0..rows.len()).find_map(|row| column.currencies.of_row(row));
                total.value.map_or(Cell::new(""), |value| number_cell(value, column.format, currency, *places))
            }
            None => Cell::new(if label == Some(position) { "Total" } else { "" }),
        }));
    }
    table.to_string() + "\n"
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

/// Amounts line up when each shows as many places as the longest, up to those of cents and fractions of one.
fn common_places(column: &Column, rows: &[Data]) -> u32 {
    let numbers = rows.iter().filter_map(|row| row.get(&column.name)?.as_number());
    numbers.map(Number::places).max().filter(|places| *places <= 4).unwrap_or(0)
}

fn number_cell(number: Number, format: Option<ColumnFormat>, currency: Option<Currency>, places: u32) -> Cell {
    let text = match (format, currency) {
        (Some(ColumnFormat::Currency(currency)), _) | (None, Some(currency)) => currency.show(number),
        (Some(ColumnFormat::Integer), _) => NumberFormat::amount(0).show(number),
        (Some(ColumnFormat::Number), _) => NumberFormat::amount(2).show(number),
        (Some(ColumnFormat::Percent), _) => NumberFormat::percent(1).show(number),
        (None, None) if places > number.places() => NumberFormat::amount(places).show(number).replace(',', ""),
        _ => number.to_string(),
    };
    Cell::new(text).set_alignment(CellAlignment::Right)
}
