//! Reads the kinds of value that several tables of `lsc.toml` have.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::tz::TimeZone;
use lsc_vm::{Data, Given, Limits, Number};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// A value with its position, so that a decimal can be read exactly from its digits.
pub(super) type SpannedValue = Spanned<toml::Value>;
/// The byte range of a mistake, and its message.
pub(super) type SpannedError = (Range<usize>, String);

pub(super) fn zone(name: Spanned<String>) -> Result<TimeZone, SpannedError> {
    let unknown = |_| (name.span(), format!("there is no time zone {name}; write it like \"Europe/Berlin\""));
    TimeZone::get(name.as_ref()).map_err(unknown)
}

pub(super) fn number<T>(written: &Spanned<T>, text: &str) -> Result<Number, SpannedError> {
    let digits = text.get(written.span()).unwrap_or_default();
    Number::parse_literal(digits).map_err(|_| (written.span(), format!("expected a number, found {digits}")))
}

pub(super) fn positive<T: TryFrom<i64>>(written: SpannedValue) -> Result<T, SpannedError> {
    let count = written.as_ref().as_integer().filter(|count| *count > 0).and_then(|count| count.try_into().ok());
    count.ok_or((written.span(), "this must be a whole number above 0".into()))
}

pub(super) fn limits(given: &BTreeMap<String, SpannedValue>, text: &str) -> Result<Limits, SpannedError> {
    let mut limits = Limits::default();
    for (name, written) in given {
        limits.set(name, number(written, text)?).map_err(|error| (written.span(), error.to_string()))?;
    }
    Ok(limits)
}

/// Parameters or inputs.
pub(super) fn arguments(
    table: BTreeMap<String, SpannedValue>,
    text: &str,
) -> Result<Vec<(String, Given)>, SpannedError> {
    let value = |(name, written): (String, SpannedValue)| {
        let given = match written.as_ref() {
            toml::Value::String(typed) => Given::Typed(typed.clone()),
            toml::Value::Datetime(date) => Given::Typed(date.to_string()),
            toml::Value::Boolean(truth) => Given::Data(Data::Bool(*truth)),
            toml::Value::Integer(_) | toml::Value::Float(_) => Given::Data(number(&written, text)?.into()),
            toml::Value::Array(_) | toml::Value::Table(_) => Given::Data(nested(&written, text)?),
        };
        Ok((name, given))
    };
    table.into_iter().map(value).collect()
}

/// A list or a table. A `toml::Value` has lost the digits of its numbers and the order of its keys, so the value is
/// looked up by its place in the file's own tree.
fn nested(written: &SpannedValue, text: &str) -> Result<Data, SpannedError> {
    let file = DeTable::parse(text).map_err(|error| (written.span(), error.message().to_owned()))?;
    let mut left: Vec<&Spanned<DeValue<'_>>> = file.get_ref().values().collect();
    while let Some(value) = left.pop() {
        if value.span() == written.span() {
            return data(value, text);
        }
        left.extend(value.get_ref().as_table().into_iter().flat_map(DeTable::values));
    }
    Err((written.span(), "this value cannot be read".into()))
}

fn data(value: &Spanned<DeValue<'_>>, text: &str) -> Result<Data, SpannedError> {
    Ok(match value.get_ref() {
        DeValue::String(string) => Data::from(&**string),
        DeValue::Boolean(truth) => Data::Bool(*truth),
        DeValue::Datetime(date) => Data::Text(date.to_string()),
        DeValue::Integer(_) | DeValue::Float(_) => number(value, text)?.into(),
        DeValue::Array(items) => Data::List(items.iter().map(|item| data(item, text)).collect::<Result<_, _>>()?),
        DeValue::Table(table) => {
            let mut entries: Vec<_> = table.iter().collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let fields = entries.into_iter().map(|(key, value)| Ok((Data::from(&**key.get_ref()), data(value, text)?)));
            Data::Dict(fields.collect::<Result<_, SpannedError>>()?)
        }
    })
}
