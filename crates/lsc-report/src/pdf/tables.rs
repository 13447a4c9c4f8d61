//! The parts of a table that the PDF engine would put in the wrong place.

use std::collections::BTreeSet;

use ego_tree::NodeId;
use scraper::{ElementRef, Html, Node};

use super::{dom, style};
use crate::ExportError;

/// The engine numbers rows with 15 bits.
const MOST_ROWS: usize = 30_000;
const MOST_COLUMNS: usize = 1_000;
/// Far more than a page holds.
const LONG_TABLE_ROWS: usize = 500;

/// Gives the CSS that stands for the tables' `cellpadding`.
pub(super) fn adapt(page: &mut Html, css: &str) -> Result<String, ExportError> {
    let mut paddings = BTreeSet::new();
    for id in dom::named(page, "table") {
        let Some(table) = dom::element(page, id) else { continue };
        paddings.extend(table.attr("cellpadding").and_then(|padding| padding.parse::<u8>().ok()));
        let rows = table.child_elements().flat_map(|section| section.child_elements()).count();
        if rows > MOST_ROWS {
            return Err(too_large(rows, "rows", MOST_ROWS));
        }
        let fillers = table.child_elements().map(fillers).collect::<Result<Vec<_>, _>>()?;
        let feet: Vec<_> =
            table.child_elements().filter(|part| part.value().name() == "tfoot").map(|foot| foot.id()).collect();

        if rows > LONG_TABLE_ROWS {
            let is_item =
                table.parent().and_then(ElementRef::wrap).is_some_and(|up| style::may_be_flex_or_grid(up, css));
            dom::edit(page, id, |table| dom::set_attribute(table, "data-lsc-long", ""));
            if is_item {
                put_in_block(page, id);
            }
        }
        fillers.into_iter().flatten().for_each(|filler| filler.insert(page));
        let Some(mut table) = page.tree.get_mut(id) else { continue };
        for foot in feet {
            table.append_id(foot);
        }
    }
    for id in ["td", "th"].into_iter().flat_map(|name| dom::named(page, name)).collect::<Vec<_>>() {
        if dom::element(page, id).is_some_and(may_outgrow_page) {
            dom::edit(page, id, |cell| dom::add_style(cell, "break-inside:auto"));
        }
    }
    let rule = |padding| format!(":where(table[cellpadding='{padding}'] > * > tr > *) {{ padding: {padding}px; }}\n");
    Ok(paddings.into_iter().map(rule).collect())
}

/// A flex or grid box gives its items a height, into which the rows of a long table could be squeezed. A block gives
/// none, so one takes the table's place as the item, with its attributes and its CSS.
fn put_in_block(page: &mut Html, id: NodeId) {
    let (Some(table), Node::Element(mut block)) = (dom::element(page, id), dom::new_element(style::TABLE_BLOCK, ""))
    else {
        return;
    };
    block.attrs.clone_from(&table.value().attrs);
    // The engine reads this attribute only on a table.
    let width = table.attr("width").map(|width| if width.ends_with('%') { width.into() } else { format!("{width}px") });
    dom::add_style(&mut block, &format!("display:block !important;width:{}", width.unwrap_or_default()));
    dom::wrap(page, &[id], Node::Element(block));
    // The engine takes a table's percentage from its parent's width with the padding.
    dom::wrap(page, &[id], dom::new_element("div", "all:unset !important;display:block !important"));
    let fills_block = "all:unset !important;display:table !important;width:100% !important";
    dom::edit(page, id, |table| dom::set_attribute(table, "style", fills_block));
}

/// Cells are kept whole, but one that is taller than a page would then be cut off.
fn may_outgrow_page(cell: ElementRef<'_>) -> bool {
    const LONG_TEXT: usize = 600;
    const MANY_LINES: usize = 25;
    let lines = cell.text().map(|text| text.lines().count()).sum::<usize>();
    lines > MANY_LINES || cell.text().map(str::len).sum::<usize>() > LONG_TEXT
}

/// An empty cell under one with a `rowspan`. The engine ignores that, and would shift the rest of the row to the left.
struct Filler {
    row: NodeId,
    before: Option<NodeId>,
}

fn fillers(section: ElementRef<'_>) -> Result<Vec<Filler>, ExportError> {
    let mut fillers = Vec::new();
    // For each column, the first row that no cell from above reaches into.
    let mut free_from: Vec<usize> = Vec::new();
    for (number, row) in section.child_elements().filter(|row| row.value().name() == "tr").enumerate() {
        let mut column = 0;
        for cell in row.child_elements().map(Some).chain([None]) {
            while free_from.get(column).is_some_and(|free| *free > number) {
                fillers.push(Filler { row: row.id(), before: cell.map(|cell| cell.id()) });
                column += 1;
            }
            let Some(cell) = cell else { break };
            let span = |name| cell.attr(name).and_then(|span| span.trim().parse::<u16>().ok()).map_or(1, usize::from);
            let end = column + span("colspan").max(1);
            if end > MOST_COLUMNS {
                return Err(too_large(end, "columns", MOST_COLUMNS));
            }
            free_from.resize(free_from.len().max(end), 0);
            free_from[column..end].fill(if span("rowspan") == 0 { usize::MAX } else { number + span("rowspan") });
            column = end;
        }
    }
    Ok(fillers)
}

impl Filler {
    fn insert(self, page: &mut Html) {
        let cell = dom::new_element("td", "");
        let Some(mut neighbour) = page.tree.get_mut(self.before.unwrap_or(self.row)) else { return };
        if self.before.is_some() {
            neighbour.insert_before(cell)
        } else {
            neighbour.append(cell)
        };
    }
}

fn too_large(found: usize, unit: &'static str, most: usize) -> ExportError {
    ExportError::TooLarge { what: "a table of the page".into(), found, unit, holder: "a PDF takes", most }
}
