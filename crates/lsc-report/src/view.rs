//! Any value as readable text: records as lines of labels and values, and lists of records as tables.

use lsc_stdlib::{Data, Deliverable, JsonText, Money};
use lsc_vm::{History, LogLine, printable};

use crate::table::{Table, plain_text, scalar_text};
use crate::{grid, printable_lines};

pub(crate) const NO_RESULT: &str = "The run finished without a result.";
const INDENT: &str = "  ";
const WIDEST_LABEL: usize = 40;

/// The data to lay out. `None` when there is more than anyone would read, which is then shown as the JSON that it is.
pub fn readable(json: &JsonText) -> Option<Data> {
    let is_text = json.as_str().starts_with('"');
    (is_text || json.as_str().len() <= Deliverable::READABLE_BYTES).then(|| json.to_data().ok())?
}

/// `width` is the terminal's, if there is one.
pub fn result_view(result: &Deliverable, width: Option<u16>) -> String {
    let Some(value) = readable(&result.value) else { return printable_lines(result.value.as_str()) + "\n" };
    let table_view = |table: &Table<'_>, rows| match table.height() {
        0 => "(no rows)\n".into(),
        _ if grid::is_small_enough(table) => grid::draw(table, width),
        _ => value_view(rows, width),
    };
    match &Table::laid_out(result, &value)[..] {
        [] => view_at(&value, &result.money, width, 0),
        [only] if value.as_items().is_some() => table_view(only, &value),
        tables => {
            let titled = |(table, (_, rows)): (&Table<'_>, _)| {
                printable_lines(table.heading()) + "\n" + &table_view(table, rows)
            };
            tables.iter().zip(value.fields()).map(titled).collect::<Vec<_>>().join("\n")
        }
    }
}

/// What stands in for the result of a run that returned nothing.
pub fn no_result_view(history: &History) -> String {
    history.log.iter().fold(format!("{NO_RESULT}\n"), |text, line| format!("{text}{INDENT}{}\n", log_line(line)))
}

pub fn log_line(line: &LogLine) -> String {
    let Some(values) = readable(&line.values) else { return printable(&format!("{}  {}", line.message, line.values)) };
    let values: String = values.fields().map(|(name, value)| format!("  {name}={value}")).collect();
    printable(&format!("{}{values}", line.message))
}

/// Every line of it ends with a line break.
pub fn value_view(value: &Data, width: Option<u16>) -> String {
    view_at(value, &Money::None, width, 0)
}

fn view_at(value: &Data, money: &Money, width: Option<u16>, depth: usize) -> String {
    let narrower = width.map(|width| width.saturating_sub(INDENT.len() as u16));
    let nested = |position, value| view_at(value, money.at(position), narrower, depth + 1);
    match value {
        _ if depth == Deliverable::READABLE_DEPTH && is_container(value) => printable_lines(&value.to_string()) + "\n",
        Data::List(items) | Data::Tuple(items) if !items.is_empty() => {
            let table = Table::if_alike(items, money).filter(|table| are_short(items) && grid::is_small_enough(table));
            let one_by_one = || items.iter().enumerate().map(|(at, item)| bulleted(&nested(at, item))).collect();
            table.map(|table| grid::draw(&table, width)).filter(|it| grid::fits(it, width)).unwrap_or_else(one_by_one)
        }
        Data::Dict(entries) if !entries.is_empty() => labelled(
            value.fields().enumerate().map(|(at, (label, value))| (label, is_container(value), nested(at, value))),
        ),
        Data::None => "None\n".into(),
        Data::List(_) | Data::Tuple(_) | Data::Dict(_) => "(empty)\n".into(),
        _ => printable_lines(scalar_text(value, money).trim_end_matches('\n')) + "\n",
    }
}

/// The view of one item of a list.
pub(crate) fn bulleted(view: &str) -> String {
    format!("- {}", &indented(view)[INDENT.len()..])
}

/// A record, from each field's label, whether it holds other values, and its view.
pub(crate) fn labelled<'a>(fields: impl Iterator<Item = (&'a str, bool, String)>) -> String {
    let fields: Vec<_> = fields.collect();
    let labels = fields.iter().filter(|(_, is_nested, _)| !is_nested).map(|(label, ..)| label.chars().count());
    let pad = labels.max().unwrap_or(0).min(WIDEST_LABEL) + 1;
    let line = |(label, is_nested, view): (&str, bool, String)| match printable(label) + ":" {
        label if is_nested || view.lines().count() > 1 => format!("{label}\n{}", indented(&view)),
        label => format!("{label:pad$} {view}"),
    };
    fields.into_iter().map(line).collect()
}

pub(crate) fn is_container(value: &Data) -> bool {
    value.as_items().is_some_and(|items| !items.is_empty()) || value.fields().next().is_some()
}

/// Records with long texts, such as drafts of letters, read better one under the other.
fn are_short(records: &[Data]) -> bool {
    const LONG_CELL: usize = 80;
    records.iter().flat_map(Data::fields).all(|(_, cell)| plain_text(cell).chars().nth(LONG_CELL).is_none())
}

pub(crate) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("{INDENT}{line}\n")).collect()
}
