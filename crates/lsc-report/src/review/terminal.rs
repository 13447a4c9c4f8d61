//! The value in a terminal: like records as a table if that fits, and otherwise one under the other.

use lsc_stdlib::Deliverable;
use lsc_vm::printable;

use super::{Entries, Node, TotalsRow, figure};
use crate::grid::{self, GridCell};
use crate::printable_lines;
use crate::view::{bulleted, labelled};

/// `width` is the terminal's, if there is one. Every line ends with a line break.
pub fn review_view(value: &Node<'_>, width: Option<u16>) -> String {
    view("", value, width, 0)
}

fn view(name: &str, value: &Node<'_>, width: Option<u16>, depth: usize) -> String {
    let inner = |name, value| view(name, value, width.map(|width| width.saturating_sub(2)), depth + 1);
    match value {
        _ if !value.is_nested() => printable_lines(&leaf_text(name, value)) + "\n",
        // Further indenting would leave no room, so each value is named by its path.
        _ if depth == Deliverable::READABLE_DEPTH => {
            let mut lines = String::new();
            value.each_leaf(&mut |place, leaf| {
                let place = lsc_stdlib::wording::shortened(place, 80);
                lines += &(printable(&format!("{place}: {}", leaf_text(&place, leaf))) + "\n");
            });
            lines
        }
        Node::List(items) => Entries::of(items).and_then(|entries| table(&entries, width)).unwrap_or_else(|| {
            let totals = totals_lines(&Entries::totals_across(&items.iter().collect::<Vec<_>>()));
            items.iter().map(|item| bulleted(&inner(name, item))).chain([totals]).collect()
        }),
        Node::Record(fields) => {
            labelled(fields.iter().map(|(name, field)| (*name, field.is_nested(), inner(name, field))))
        }
        _ => String::new(),
    }
}

fn leaf_text(name: &str, leaf: &Node<'_>) -> String {
    match leaf {
        Node::None => "None".into(),
        Node::Bool(yes) => if *yes { "True" } else { "False" }.into(),
        Node::Number(number, currency) => figure(name, *number, *currency),
        Node::Text { text, .. } => (*text).into(),
        Node::Document(document) => {
            format!("{} ({}, SHA-256 {:.12}…)", document.name, crate::facts::file_size(document.size), document.sha256)
        }
        Node::List(_) | Node::Record(_) => "(empty)".into(),
    }
}

/// `None` if it is too wide, or has long texts, which read better one under the other.
fn table(entries: &Entries<'_>, width: Option<u16>) -> Option<String> {
    const LONG_CELL: usize = 80;
    let cell = |(column, cell): (usize, &Option<&Node<'_>>)| match cell {
        Some(Node::Number(number, currency)) => Some(GridCell::number(entries.figure(column, *number, *currency))),
        Some(Node::Text { text, .. }) if text.chars().nth(LONG_CELL).is_some() => None,
        None | Some(Node::None) => Some(GridCell::text(String::new())),
        Some(leaf) => Some(GridCell::text(leaf_text("", leaf))),
    };
    entries.columns.iter().all(|column| column.name.len() <= LONG_CELL).then_some(())?;
    let rows = entries.rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect::<Option<_>>()?;
    let totals = entries.totals();
    let label_column = (0..entries.columns.len()).find(|at| totals.iter().all(|row| row.cells[*at].is_empty()));
    let footer = |TotalsRow { label, cells }: TotalsRow| {
        let cell = |(at, sums): (usize, Vec<String>)| match Some(at) == label_column {
            true => GridCell::text(label.clone()),
            false => GridCell::number(sums.join("\n")),
        };
        cells.into_iter().enumerate().map(cell).collect()
    };
    let headings = entries.columns.iter().map(|column| &*column.name).collect();
    let (footers, below) = match label_column {
        Some(_) => (totals.into_iter().map(footer).collect(), String::new()),
        None => (Vec::new(), totals_lines(&entries.labelled_totals())),
    };
    Some(grid::draw_cells(headings, rows, footers, width) + &below).filter(|drawn| grid::fits(drawn, width))
}

fn totals_lines(totals: &[(String, String)]) -> String {
    labelled(totals.iter().map(|(label, sum)| (&**label, false, format!("{sum}\n"))))
}
