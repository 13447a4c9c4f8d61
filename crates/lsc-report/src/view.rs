//! Any value as readable text: records as lines of labels and values, and lists of records as tables.

use lsc_stdlib::{Data, Deliverable};

use crate::printable_lines;
use crate::table::{self, plain_text};

const INDENT: &str = "  ";
const WIDEST_LABEL: usize = 40;

/// `width` is the terminal's, if there is one.
pub fn result_view(result: &Deliverable, width: Option<u16>) -> String {
    let Ok(value) = result.value.to_data() else { return printable_lines(result.value.as_str()) + "\n" };
    if result.sheets.is_empty() {
        return value_view(&value, width);
    }
    let views = result.sheets.iter().map(|sheet| {
        let rows = value.get(&sheet.name).unwrap_or(&value).as_items().unwrap_or_default();
        let title = if value.as_items().is_some() { String::new() } else { printable_lines(&sheet.name) + "\n" };
        title + &if rows.is_empty() { "(no rows)\n".into() } else { table::render(&sheet.columns, rows, width) }
    });
    views.collect::<Vec<_>>().join("\n")
}

/// Every line of it ends with a line break.
pub fn value_view(value: &Data, width: Option<u16>) -> String {
    let nested = |value| value_view(value, width.map(|width| width.saturating_sub(INDENT.len() as u16)));
    match value {
        Data::List(items) | Data::Tuple(items) if is_table(items) => {
            table::render(&table::plain_columns(items), items, width)
        }
        Data::List(items) | Data::Tuple(items) if !items.is_empty() => {
            items.iter().map(|item| format!("- {}", &indented(&nested(item))[INDENT.len()..])).collect()
        }
        Data::Dict(entries) if !entries.is_empty() => {
            let labels =
                value.fields().filter(|(_, value)| !is_container(value)).map(|(label, _)| label.chars().count());
            let pad = labels.max().unwrap_or(0).min(WIDEST_LABEL) + 1;
            let entry = |(label, value)| match (lsc_vm::printable(label) + ":", nested(value)) {
                (label, view) if is_container(value) || view.lines().count() > 1 => {
                    format!("{label}\n{}", indented(&view))
                }
                (label, view) => format!("{label:pad$} {view}"),
            };
            value.fields().map(entry).collect()
        }
        Data::None => "None\n".into(),
        Data::List(_) | Data::Tuple(_) | Data::Dict(_) => "(empty)\n".into(),
        _ => printable_lines(plain_text(value).trim_end_matches('\n')) + "\n",
    }
}

fn is_container(value: &Data) -> bool {
    value.as_items().is_some_and(|items| !items.is_empty()) || value.fields().next().is_some()
}

/// Records with long texts, such as drafts of letters, read better one under the other. So do records that have
/// little in common, whose table would be mostly blank.
fn is_table(items: &[Data]) -> bool {
    const LONG_CELL: usize = 80;
    let cells = || items.iter().flat_map(Data::fields).map(|(_, cell)| cell);
    let is_short = |cell: &Data| plain_text(cell).chars().nth(LONG_CELL).is_none();
    items.iter().all(|item| item.fields().next().is_some())
        && !items.is_empty()
        && cells().all(is_short)
        && table::plain_columns(items).len() * items.len() <= cells().count() * 4
}

pub(crate) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("{INDENT}{line}\n")).collect()
}
