//! JSON and JSON Lines. Without `columns=` the records stay as they are, since JSON says what type each value has.

use std::collections::{BTreeMap, BTreeSet};

use lsc_vm::Number;
use lsc_vm::wording::quoted;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::cell::{Cell, Row};
use super::columns::Columns;
use super::header::{key, no_such_column};
use super::json_lists::{Fields, fields, rows_in};
use super::layout::{Layout, SAMPLE_ROWS};
use super::left_out::LeftOutRows;
use super::options::{Options, Type};
use super::totals::Totals;
use super::{Result, Rows, Unreadable};

/// Gives each key a column: first those that the script names, in its order, then the others as they are met.
struct Keys<'a> {
    options: &'a Options,
    others: BTreeMap<String, Option<usize>>,
    unseen: BTreeSet<&'a str>,
}

pub(super) fn rows(text: &str, options: &Options) -> Result<Rows> {
    let value = rows_in(serde_json::from_str(text).map_err(|error| invalid(text, &error))?, options)?;
    if value.get().starts_with('{') {
        return records(&[value], options);
    }
    if value.get() == "null" && options.under.is_some() {
        return records(&[], options);
    }
    records(&serde_json::from_str::<Vec<&RawValue>>(value.get()).map_err(|_| "It holds no list of records.")?, options)
}

pub(super) fn rows_of_lines(text: &str, options: &Options) -> Result<Rows> {
    records(
        &Deserializer::from_str(text)
            .into_iter()
            .collect::<Result<Vec<&RawValue>, _>>()
            .map_err(|error| invalid(text, &error))?,
        options,
    )
}

fn records(items: &[&RawValue], options: &Options) -> Result<Rows> {
    if let Some(position) = items.iter().position(|item| !item.get().starts_with('{')) {
        let problem = format!("{} is not a record, which is written in braces.", quoted(items[position].get()));
        return Err(Unreadable::at(("item", position + 1), problem));
    }
    let unseen = options.columns.iter().map(|(name, _)| name.as_str()).collect();
    let mut keys = Keys { options, others: BTreeMap::new(), unseen };
    let mut rows = (1..).zip(items).map(|(number, item)| keys.row(number, item));
    let sample: Vec<Row> = rows.by_ref().take(SAMPLE_ROWS).collect::<Result<_>>()?;
    let types: Vec<(usize, Type)> = options.columns.iter().map(|(_, kind)| *kind).enumerate().collect();
    let mut totals = Totals::new(Layout::of(&sample, &types, options), options);
    let mut columns = Columns::new(options.columns.iter().cloned(), options);
    let (mut as_written, mut left_out) = (Vec::new(), LeftOutRows::default());
    for (row, item) in sample.into_iter().map(Ok).chain(rows).zip(items) {
        let row = row?;
        match totals.reason_to_leave_out(&row)? {
            Some(reason) => {
                left_out.add(&row, reason);
                continue;
            }
            None if types.is_empty() => as_written.push(item.get()),
            None => columns.write(row.place, (0..types.len()).map(|column| row.cell(column)))?,
        }
        totals.records.add_record(row);
    }
    if let (Some(name), Some(first)) = (keys.unseen.first(), items.first().and_then(|first| fields(first))) {
        return Err(no_such_column(name, || first.keys().map(String::as_str)).into());
    }
    let rows = match types.is_empty() {
        true => Rows::whole(format_args!("[{}]", as_written.join(",")))?.rows,
        false => lsc_vm::Rows::Batch(columns.finish()?),
    };
    totals.finish()?;
    Ok(Rows { rows, left_out: left_out.finish() })
}

impl Keys<'_> {
    fn row<'a>(&mut self, number: usize, item: &'a RawValue) -> Result<Row<'a>> {
        let (place, named) = (("record", number), &self.options.columns);
        let fields = fields(item).ok_or_else(|| Unreadable::at(place, "One of its keys is not valid text."))?;
        let mut cells = Vec::with_capacity(fields.len());
        for (column, (name, _)) in named.iter().enumerate() {
            let Some(value) = field(&fields, name) else { continue };
            self.unseen.remove(name.as_str());
            cells.extend(cell(value).map(|cell| (column, cell)));
        }
        for (name, value) in fields.into_iter().filter(|(_, value)| !value.get().starts_with(['[', '{'])) {
            let next = named.len() + self.others.len();
            let unless_named = |name: &String| named.iter().all(|(own, _)| key(own) != key(name)).then_some(next);
            let column = *self.others.entry(name).or_insert_with_key(unless_named);
            cells.extend(column.and_then(|column| Some((column, cell(value)?))));
        }
        cells.sort_by_key(|(column, _)| *column);
        Ok(Row::new(place, cells))
    }
}

/// `amount.value` reaches into a record, unless a key has that very name.
fn field<'a>(record: &Fields<'a>, name: &str) -> Option<&'a RawValue> {
    let alike = |wanted: String| record.iter().find(|(own, _)| key(own) == wanted).map(|(_, value)| *value);
    record.get(name).copied().or_else(|| alike(key(name))).or_else(|| {
        let mut steps = name.split('.');
        steps
            .next()
            .and_then(|first| record.get(first).copied())
            .filter(|_| name.contains('.'))
            .and_then(|outer| steps.try_fold(outer, |outer, step| fields(outer)?.get(step).copied()))
    })
}

fn cell(value: &RawValue) -> Option<Cell<'_>> {
    let broken = |problem: &str| Some(Cell::Broken(problem.into()));
    let json = value.get();
    match json.as_bytes() {
        [b'n', ..] => None,
        [b'"', ..] if !json.contains('\\') => Cell::from_text(&json[1..json.len() - 1]),
        [b'"', ..] => serde_json::from_str::<String>(json)
            .map_or_else(|_| broken("not a valid value."), |text| Cell::copy_of(&text)),
        [b'[' | b'{', ..] => {
            broken("a list or a record. Name a value in it, as in \"amount.value\", or leave out columns=.")
        }
        // A bool is text, and so is an id too long to be a number.
        _ => Number::parse(json).map_or_else(|_| Cell::from_text(json), |number| Some(Cell::number(number))),
    }
}

fn invalid(text: &str, error: &serde_json::Error) -> Unreadable {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let (before, at) = line.split_at(line.floor_char_boundary(error.column().saturating_sub(1)));
    let problem = match at {
        _ if error.is_eof() => "The JSON stops short. See whether the file was cut off.".into(),
        _ => format!(
            "It is not JSON from {} on, in column {}. JSON has no comments, no NaN and no comma after a last item.",
            quoted(at),
            before.chars().count() + 1,
        ),
    };
    Unreadable::at(("line", error.line()), problem)
}
