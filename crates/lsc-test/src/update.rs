//! Writes new expectations into a test file. Only what differs is touched, so comments and layout stay.

use std::collections::HashMap;

use logicscript::engine::vm::Data;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value};

use crate::difference::paired;
use crate::expectation::Part;
use crate::value::{INDENT, laid_out};

/// A case's position, and each of its parts with the old value and the new.
pub(crate) type CaseUpdate<'a> = (usize, &'a [(Part, Option<Data>, Data)]);

pub(crate) fn updated(text: &str, updates: &[CaseUpdate<'_>]) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let cases = document.get_mut("case")?.as_array_of_tables_mut()?;
    for (position, parts) in updates {
        let case = cases.get_mut(*position)?;
        for (part, old, new) in *parts {
            match old {
                Some(old) => entry(case, &part.to_string(), old, new, ""),
                None => drop(case.insert(&part.to_string(), fresh(new))),
            }
        }
    }
    Some(document.to_string())
}

/// A record that would not fit a line gets a line for each field, as `result.Total = …`.
fn fresh(data: &Data) -> Item {
    const WIDTH: usize = 90;
    let value = laid_out(data, "");
    if data.fields().next().is_none() || value.to_string().len() <= WIDTH && !value.to_string().contains('\n') {
        return Item::Value(value);
    }
    let mut table = Table::from_iter(data.fields().map(|(name, value)| (name, laid_out(value, ""))));
    table.set_dotted(true);
    Item::Table(table)
}

fn is_same(old: &Data, new: &Data) -> bool {
    old == new || old.sorted() == new.sorted()
}

/// `indent` is that of the line on which the value begins.
fn entry(table: &mut dyn TableLike, key: &str, old: &Data, new: &Data, indent: &str) {
    let Some(item) = table.get_mut(key).filter(|_| !is_same(old, new)) else { return };
    let (has_fields, new_rows) = (new.fields().next().is_some(), new.as_items().unwrap_or_default());
    match item {
        Item::Value(Value::InlineTable(dotted)) if dotted.is_dotted() && !has_fields => {
            *item = laid_out(new, indent).into()
        }
        Item::Value(written) => value(written, old, new, indent),
        Item::Table(written) if has_fields => fields(written, old, new, indent),
        Item::ArrayOfTables(tables)
            if !new_rows.is_empty() && new_rows.iter().all(|it| matches!(it, Data::Dict(_))) =>
        {
            *tables = rows(tables, old.as_items().unwrap_or_default(), new_rows);
        }
        _ => {
            *item = laid_out(new, indent).into();
            table.key_mut(key).into_iter().for_each(|mut key| key.fmt());
        }
    }
}

fn fields(table: &mut dyn TableLike, old: &Data, new: &Data, indent: &str) {
    let mut gone: HashMap<&str, &Data> = old.fields().collect();
    for (name, new) in new.fields() {
        match gone.remove(name) {
            Some(old) => entry(table, name, old, new, indent),
            None => drop(table.insert(name, laid_out(new, indent).into())),
        }
    }
    gone.into_keys().for_each(|name| drop(table.remove(name)));
}

fn rows(tables: &ArrayOfTables, old: &[Data], new: &[Data]) -> ArrayOfTables {
    let row = |(at_old, at_new): (Option<usize>, Option<usize>)| {
        let mut table = at_old.and_then(|at| tables.get(at)).cloned().unwrap_or_default();
        fields(&mut table, at_old.map_or(&Data::None, |at| &old[at]), &new[at_new?], "");
        Some(table)
    };
    paired(old, new).into_iter().filter_map(row).collect()
}

fn value(written: &mut Value, old: &Data, new: &Data, indent: &str) {
    match (&mut *written, old, new) {
        _ if is_same(old, new) => {}
        (Value::InlineTable(table), _, Data::Dict(_)) => inline_fields(table, old, new, indent),
        (Value::Array(array), Data::List(old), Data::List(new)) if !old.is_empty() => items(array, old, new, indent),
        _ => {
            let decor = written.decor().clone();
            *written = laid_out(new, indent);
            *written.decor_mut() = decor;
        }
    }
}

fn inline_fields(table: &mut InlineTable, old: &Data, new: &Data, indent: &str) {
    let last_key = |table: &InlineTable| table.iter().last().map(|(key, _)| key.to_owned());
    let last_before = last_key(table);
    fields(table, old, new, indent);
    // The space before the closing brace is kept with the last value.
    if let Some((before, after)) = last_before.zip(last_key(table)).filter(|(before, after)| before != after) {
        for (key, suffix) in [(before, ""), (after, " ")] {
            if let Some(value) = table.get_mut(&key).filter(|it| !raw(it.decor().suffix()).contains('\n')) {
                value.decor_mut().set_suffix(suffix);
            }
        }
    }
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

/// What follows a comma, as the rest of that line and the lines after it.
fn split_gap(gap: &str) -> (&str, &str) {
    gap.split_at(gap.find('\n').unwrap_or(0))
}

/// A comment stays with the item that it follows on a line, or else with the item below it.
fn items(array: &mut Array, old: &[Data], new: &[Data], indent: &str) {
    let before: Vec<Value> = array.iter().cloned().collect();
    let mut gaps: Vec<String> = before.iter().map(|item| raw(item.decor().prefix()).to_owned()).collect();
    let last_suffix = before.last().filter(|_| !array.trailing_comma()).map(|last| raw(last.decor().suffix()));
    gaps.push(format!("{}{}", last_suffix.unwrap_or_default(), raw(Some(array.trailing()))));
    let own_line = gaps[..before.len()].iter().find_map(|gap| Some(gap.rsplit_once('\n')?.1));
    let inner = own_line.map_or_else(|| format!("{indent}{INDENT}"), String::from);

    array.clear();
    let mut line_end = split_gap(&gaps[0]).0;
    for (at_old, at_new) in paired(old, new) {
        let Some(new) = at_new.map(|at| &new[at]) else { continue };
        let mut item = at_old.map_or_else(|| laid_out(new, &inner), |at| before[at].clone());
        at_old.inspect(|at| value(&mut item, &old[*at], new, &inner));
        let lead = match (at_old.map(|at| split_gap(&gaps[at]).1), own_line) {
            (Some(lead), _) if lead.contains('\n') => lead.to_owned(),
            (Some(_), _) | (None, None) if line_end.is_empty() => if array.is_empty() { "" } else { " " }.into(),
            _ => format!("\n{inner}"),
        };
        array.push_formatted(item.decorated(format!("{line_end}{lead}"), ""));
        line_end = at_old.map_or("", |at| split_gap(&gaps[at + 1]).0);
    }
    let closing = split_gap(&gaps[before.len()]).1;
    let line_break = if line_end.is_empty() || closing.contains('\n') { "" } else { "\n" };
    array.set_trailing(format!("{line_end}{line_break}{closing}"));
}
