//! A list for a person: columns with a heading, and no borders, so that it can be searched and pasted.

use std::io;

use comfy_table::{ContentArrangement, Table, presets};
use lsc_syntax::printable;

use crate::error::UsageError;
use crate::terminal::{self, BOLD};

/// The first column never wraps, since it holds what is copied. A column with nothing in it is left out.
pub(crate) fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    table_within(stdout_width(), headings, rows)
}

pub(crate) fn stdout_width() -> Option<u16> {
    terminal::width(&io::stdout())
}

pub(crate) fn table_within<const N: usize>(
    width: Option<u16>,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().collect();
    let used: Vec<usize> = (0..N).filter(|column| rows.iter().any(|row| !row[*column].is_empty())).collect();
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(used.iter().map(|column| headings[*column]));
    table.add_rows(rows.iter().map(|row| used.iter().map(|column| printable(&row[*column])).collect::<Vec<_>>()));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    if let Some(width) = width {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        table.column_mut(0).map(|column| column.set_constraint(comfy_table::ColumnConstraint::ContentWidth));
    }
    let text = table.trim_fmt();
    let (heading, body) = text.split_once('\n').unwrap_or((&text, ""));
    format!("{BOLD}{heading}{BOLD:#}\n{body}\n")
}

/// `none` goes to standard error when there is no row.
pub(crate) fn print<const N: usize>(
    headings: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
    none: &str,
) -> Result<(), UsageError> {
    if rows.len() == 0 {
        terminal::say(&format!("{}\n", printable(none)));
        return Ok(());
    }
    terminal::print(&table(headings, rows))
}
