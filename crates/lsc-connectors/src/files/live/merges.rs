//! Merged cells. A workbook stores their value only in the first row and column, though a reader sees it in all.

use calamine::Dimensions;
use lsc_vm::wording::quoted;

use super::cell::{Cell, Mark, Row};
use super::header::{Header, letters};
use super::layout::Layout;

/// The merges of a sheet, for rows that come in order.
#[derive(Default)]
pub(super) struct Merges {
    /// The last to start comes first.
    ahead: Vec<Dimensions>,
    /// Those that reach below the present row, each with its value.
    open: Vec<(Dimensions, Cell<'static>)>,
}

impl Merges {
    pub(super) fn new(mut merges: Vec<Dimensions>) -> Self {
        merges.sort_by_key(|merge| std::cmp::Reverse(merge.start));
        Self { ahead: merges, open: Vec::new() }
    }

    /// Marks the row's merged cells, and repeats the values that are merged into it from above.
    pub(super) fn apply(&mut self, row: &mut Row<'static>) {
        let index = row.place.1 as u32 - 1;
        self.open.retain(|(merge, _)| merge.end.0 >= index);
        for (merge, cell) in &self.open {
            if row.insert(merge.start.1 as usize, cell.clone()) {
                row.marks.push((merge.start.1 as usize, Mark::MergedFromAbove));
            }
        }
        while let Some(merge) = self.ahead.pop_if(|merge| merge.start.0 <= index) {
            if let Some(cell) = row.cell(merge.start.1 as usize).filter(|_| merge.start.0 == index) {
                self.open.push((merge, cell.clone()));
            }
        }
        let wide = self.open.iter().filter(|(merge, _)| merge.end.1 > merge.start.1);
        row.marks.extend(wide.map(|(merge, _)| (merge.start.1 as usize, Mark::MergedUpTo(merge.end.1 as usize))));
    }
}

/// An amount that is merged over several rows counts once. A value that is merged across belongs to its heading.
pub(super) fn resolve(row: &mut Row, header: &Header, layout: &Layout) {
    for (column, mark) in row.marks.clone() {
        match (mark, &header.row) {
            (Mark::MergedFromAbove, _) if layout.is_amount_column(column) => {
                row.cells.retain(|(own, _)| *own != column)
            }
            (Mark::MergedUpTo(last), Some(headings)) => {
                if let [(headed, _)] = headings.between(column, last) {
                    row.move_cell(column, *headed);
                }
            }
            _ => {}
        }
    }
}

/// Under a merged heading that the script names, no value may stand beside the column that is read.
pub(super) fn check(row: &Row, header: &Header) -> Result<(), String> {
    for (name, first, last) in &header.merged {
        let is_read = |column: usize| header.columns.iter().any(|(.., read)| *read == column);
        if let Some((column, cell)) = row.between(*first, *last).iter().find(|(column, _)| !is_read(*column)) {
            return Err(format!(
                "The heading {} is merged over columns {} to {}, and more than one of them has values, such as {} in \
                 column {}. Name the ones to read by their letters, as in \"Column {}\".",
                quoted(name),
                letters(*first),
                letters(*last),
                quoted(&cell.shown()),
                letters(*column),
                letters(*column),
            ));
        }
    }
    Ok(())
}
