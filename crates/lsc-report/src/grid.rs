//! A table drawn in characters.

use comfy_table::{Cell, CellAlignment, ColumnConstraint, Width, presets};
use unicode_width::UnicodeWidthStr;

use crate::printable_lines;
use crate::table::{FooterCell, Table, plain_text};

/// Every line of a table is padded to the widest line, so one large cell can make the whole table huge.
pub(crate) fn is_small_enough(table: &Table<'_>) -> bool {
    const MOST_COLUMNS: usize = 250;
    const MOST_CELL_LINES: usize = 1_000_000;
    const MOST_BYTES: usize = 100 << 20;
    let columns = &table.columns;
    if columns.len() > MOST_COLUMNS || table.size() > MOST_CELL_LINES {
        return false;
    }
    let mut widths: Vec<usize> = columns.iter().map(|column| column.name.len()).collect();
    let mut height = columns.iter().map(|column| column.name.lines().count()).max().unwrap_or(0);
    for row in table.rows() {
        let mut lines = 1;
        for (cell, width) in row.iter().zip(&mut widths) {
            let text = plain_text(cell.value);
            (*width, lines) = (text.len().max(*width), text.lines().count().max(lines));
        }
        height += lines;
    }
    height * columns.len() <= MOST_CELL_LINES && height * widths.iter().sum::<usize>() <= MOST_BYTES
}

pub(crate) struct GridCell {
    text: String,
    is_number: bool,
}

impl GridCell {
    pub(crate) fn text(text: String) -> Self {
        Self { text: printable_lines(&text).replace('\t', " "), is_number: false }
    }

    pub(crate) fn number(text: String) -> Self {
        Self { text, is_number: true }
    }

    fn new(text: String, is_number: bool) -> Self {
        if is_number { Self::number(text) } else { Self::text(text) }
    }

    /// The least width that breaks no number and no word with a digit in it, and the width that breaks nothing.
    fn widths(&self) -> (usize, usize) {
        /// A longer word of letters may be broken.
        const LONGEST_WORD: usize = 12;
        let whole = self.text.lines().map(str::width).max().unwrap_or(0);
        let unbroken = |word: &str| match word.contains(|it: char| it.is_numeric()) {
            true => word.width(),
            false => word.width().min(LONGEST_WORD),
        };
        (if self.is_number { whole } else { self.text.split([' ', '\n']).map(unbroken).max().unwrap_or(0) }, whole)
    }
}

pub(crate) fn draw(table: &Table<'_>, width: Option<u16>) -> String {
    let row = |row: Vec<crate::table::Cell<'_>>| {
        let cells = row.into_iter().enumerate();
        cells.map(|(column, cell)| GridCell::new(table.shown(column, cell), cell.value.as_number().is_some())).collect()
    };
    let foot = |foot: FooterCell| GridCell::new(foot.shown(), matches!(foot, FooterCell::Total(..)));
    let footers = table.totals().into_iter().map(|totals| totals.into_iter().map(foot).collect()).collect();
    draw_cells(
        table.columns.iter().map(|column| &*column.name).collect(),
        table.rows().map(row).collect(),
        footers,
        width,
    )
}

/// Cells wrap to keep the table within `width`, if there is one and no number has to be broken for that.
pub(crate) fn draw_cells(
    headings: Vec<&str>,
    rows: Vec<Vec<GridCell>>,
    footers: Vec<Vec<GridCell>>,
    width: Option<u16>,
) -> String {
    let headings: Vec<GridCell> = headings.into_iter().map(|name| GridCell::text(name.into())).collect();
    let widths = width.and_then(|width| fitted(headings.len(), rows.iter().chain(&footers).chain([&headings]), width));
    let aligned = |GridCell { text, is_number }| {
        Cell::new(text).set_alignment(if is_number { CellAlignment::Right } else { CellAlignment::Left })
    };
    let (mut grid, footer_count) = (comfy_table::Table::new(), footers.len());
    grid.set_header(headings.into_iter().map(aligned));
    grid.add_rows(rows.into_iter().chain(footers).map(|row| row.into_iter().map(aligned)));
    grid.set_constraints(widths.into_iter().flatten().map(|width| ColumnConstraint::Absolute(Width::Fixed(width))));
    if footer_count == 0 {
        let style = presets::UTF8_FULL_CONDENSED.with_solid_inner_borders();
        grid.load_style(style.row_separator(comfy_table::LineStyle::none()));
        return grid.to_string() + "\n";
    }

    // The library rules off every row or none, so all but the rule above the totals are left out.
    grid.load_style(presets::UTF8_FULL.with_solid_inner_borders());
    let (lines, is_rule) = (grid.lines().collect::<Vec<_>>(), |line: &String| line.starts_with('├'));
    let kept_rule = (0..lines.len()).rev().filter(|at| is_rule(&lines[*at])).nth(footer_count - 1);
    let kept = lines.into_iter().enumerate().filter(|(at, line)| !is_rule(line) || Some(*at) == kept_rule);
    kept.map(|(_, line)| line + "\n").collect()
}

/// Whether a table that has been drawn is no wider than this. Its top border is as wide as it is.
pub(crate) fn fits(drawn: &str, width: Option<u16>) -> bool {
    width.is_none_or(|width| drawn.chars().take(usize::from(width) + 1).any(|sign| sign == '\n'))
}

/// The width of each column with its padding. The widest texts give way first. `None` if they cannot give enough.
fn fitted<'a>(columns: usize, rows: impl Iterator<Item = &'a Vec<GridCell>>, width: u16) -> Option<Vec<u16>> {
    const PADDING: usize = 2;
    let mut bounds = vec![(1, 1); columns];
    for (bound, (least, most)) in rows.flat_map(|row| row.iter().map(GridCell::widths).enumerate()) {
        bounds[bound] = (bounds[bound].0.max(least), bounds[bound].1.max(most));
    }
    let cut_to = |cap: usize| bounds.iter().map(move |(least, most)| cap.min(*most).max(*least) + PADDING);
    let cap = (1..usize::from(width)).rev().find(|cap| cut_to(*cap).sum::<usize>() + columns < usize::from(width))?;
    cut_to(cap).map(|width| u16::try_from(width).ok()).collect()
}
