//! Any value as readable text: records as lines of labels and values, and lists of records as tables.

use lsc_stdlib::{Data, Deliverable, JsonText, Sheet};

use crate::printable_lines;
use crate::table::{self, plain_text};

const INDENT: &str = "  ";
/// What lies deeper is shown as JSON.
const DEEPEST: usize = 10;
const WIDEST_LABEL: usize = 40;

/// The data to lay out. `None` when there is more than anyone would read, which is then shown as the JSON that it is.
pub fn readable(json: &JsonText) -> Option<Data> {
    const MOST_BYTES: usize = 8 << 20;
    let is_text = json.as_str().starts_with('"');
    (is_text || json.as_str().len() <= MOST_BYTES).then(|| json.to_data().ok())?
}

/// `width` is the terminal's, if there is one.
pub fn result_view(result: &Deliverable, width: Option<u16>) -> String {
    let Some(value) = readable(&result.value) else { return printable_lines(result.value.as_str()) + "\n" };
    let sheet_view = |sheet: &Sheet, rows: &Data| match rows.as_items().unwrap_or_default() {
        [] => "(no rows)\n".into(),
        rows if table::is_small_enough(&sheet.columns, rows) => table::render(&sheet.columns, rows, width),
        _ => value_view(rows, width),
    };
    match &result.sheets[..] {
        [] => value_view(&value, width),
        [only] if value.as_items().is_some() => sheet_view(only, &value),
        sheets => {
            let titled = |(sheet, (name, rows))| printable_lines(name) + "\n" + &sheet_view(sheet, rows);
            sheets.iter().zip(value.fields()).map(titled).collect::<Vec<_>>().join("\n")
        }
    }
}

/// Every line of it ends with a line break.
pub fn value_view(value: &Data, width: Option<u16>) -> String {
    view_at(value, width, 0)
}

fn view_at(value: &Data, width: Option<u16>, depth: usize) -> String {
    let nested = |value| view_at(value, width.map(|width| width.saturating_sub(INDENT.len() as u16)), depth + 1);
    match value {
        _ if depth == DEEPEST && is_container(value) => printable_lines(&value.to_string()) + "\n",
        Data::List(items) | Data::Tuple(items) if !items.is_empty() => {
            let table = is_table(items).then(|| table::render(&table::plain_columns(items), items, width));
            // Its top border is as wide as it is.
            let fits = |table: &String| {
                width.is_none_or(|width| table.chars().take(usize::from(width) + 1).any(|sign| sign == '\n'))
            };
            let one_by_one =
                || items.iter().map(|item| format!("- {}", &indented(&nested(item))[INDENT.len()..])).collect();
            table.filter(fits).unwrap_or_else(one_by_one)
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
    let fits =
        |columns: &[_]| columns.len() * items.len() <= cells().count() * 4 && table::is_small_enough(columns, items);
    items.iter().all(|item| item.fields().next().is_some())
        && !items.is_empty()
        && cells().all(is_short)
        && fits(&table::plain_columns(items))
}

pub(crate) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("{INDENT}{line}\n")).collect()
}
