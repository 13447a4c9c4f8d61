//! Values as a test file writes them.
//!
//! A number is read from its digits and never through a float. TOML has no null, so `nan`, which no script can give,
//! stands for `None`. A date is its text.

use std::ops::Range;

use logicscript::engine::vm::{Data, Number};
use toml_edit::{Array, InlineTable, Item, TableLike, Value};

/// A place in the file, and what is wrong there.
pub(crate) type ReadError = (Option<Range<usize>>, String);

/// Columns that a value may take before it is spread over several lines.
const WIDTH: usize = 100;
pub(crate) const INDENT: &str = "  ";

/// `text` is the whole file.
pub(crate) fn read(item: &Item, text: &str) -> Result<Data, ReadError> {
    match item {
        Item::None => Ok(Data::None),
        Item::Value(value) => read_value(value, text),
        Item::Table(table) => read_table(table, text),
        Item::ArrayOfTables(tables) => {
            tables.iter().map(|table| read_table(table, text)).collect::<Result<_, _>>().map(Data::List)
        }
    }
}

fn read_table(table: &dyn TableLike, text: &str) -> Result<Data, ReadError> {
    let fields = table.iter().map(|(name, item)| Ok((name.into(), read(item, text)?)));
    fields.collect::<Result<_, _>>().map(Data::Dict)
}

fn read_value(value: &Value, text: &str) -> Result<Data, ReadError> {
    let written = value.span().and_then(|span| text.get(span)).unwrap_or_default();
    Ok(match value {
        Value::String(string) => string.value().as_str().into(),
        Value::Boolean(truth) => Data::Bool(*truth.value()),
        Value::Datetime(_) => written.into(),
        Value::Float(_) if written == "nan" => Data::None,
        Value::Integer(_) | Value::Float(_) => Number::parse_literal(written)
            .map_err(|_| (value.span(), format!("{written} is not a number that a script can hold")))?
            .into(),
        Value::Array(items) => Data::List(items.iter().map(|item| read_value(item, text)).collect::<Result<_, _>>()?),
        Value::InlineTable(table) => read_table(table, text)?,
    })
}

/// The value on one line.
pub(crate) fn flat(data: &Data) -> Value {
    let parsed = |written: String| written.parse().unwrap_or_else(|_| Value::from(written));
    match data {
        Data::None => parsed("nan".into()),
        Data::Bool(truth) => (*truth).into(),
        // TOML's whole numbers end at 64 bits.
        Data::Number(number) if number.is_whole() && number.to_string().parse::<i64>().is_err() => {
            parsed(format!("{number}.0"))
        }
        Data::Number(number) => parsed(number.to_string()),
        // Text in JSON is text in TOML too, and stays on its line.
        Data::Text(text) => data.to_string().parse().unwrap_or_else(|_| text.into()),
        Data::List(items) | Data::Tuple(items) => Array::from_iter(items.iter().map(flat)).into(),
        Data::Dict(_) => InlineTable::from_iter(data.fields().map(|(name, value)| (name, flat(value)))).into(),
    }
}

/// The value laid out for a line with this indent. Each row gets a line, and long text keeps its line breaks.
pub(crate) fn laid_out(data: &Data, indent: &str) -> Value {
    let is_rows = |data: &Data| data.as_items().is_some_and(|items| items.iter().any(|it| matches!(it, Data::Dict(_))));
    let inner = format!("{indent}{INDENT}");
    let part = |data: &Data, indent: &str| if data.as_text().is_some() { flat(data) } else { laid_out(data, indent) };
    let on_a_line = |data: &Data| part(data, &inner).decorated(format!("\n{inner}"), "");
    match data {
        Data::Text(text) if text.contains('\n') => text.into(),
        Data::List(items) if is_rows(data) || items.len() > 1 && flat(data).to_string().len() > WIDTH => {
            let mut array = Array::new();
            items.iter().for_each(|item| array.push_formatted(on_a_line(item)));
            array.set_trailing_comma(true);
            array.set_trailing(format!("\n{indent}"));
            array.into()
        }
        Data::Dict(_) => InlineTable::from_iter(data.fields().map(|(name, value)| (name, part(value, indent)))).into(),
        _ => flat(data),
    }
}
