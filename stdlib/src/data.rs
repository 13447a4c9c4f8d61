//! A value that lives outside any heap: a literal in a script, a setting, a piece of a fixtures file.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::limits::Sizes;
use crate::value::tag;
use crate::{Growth, Heap, JsonError, JsonText, Kind, Number, Result, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, derive_more::From)]
pub enum Data {
    #[default]
    None,
    Bool(bool),
    #[from]
    Number(Number),
    #[from(&str)]
    Text(String),
    List(Vec<Data>),
    Tuple(Vec<Data>),
    /// In insertion order.
    Dict(Vec<(Data, Data)>),
}

impl Data {
    pub fn from_json(text: &str) -> Result<Self, JsonError> {
        // The limits on size are a run's, and hold when the data is imported into its heap.
        let mut heap = Heap::default();
        heap.sizes = Sizes::at_scale(u64::MAX);
        let value = heap.read_json(text)?;
        Ok(heap.export(value)?)
    }

    pub fn to_json(&self) -> JsonText {
        JsonText::written(self.to_string())
    }

    pub fn record<K: Into<String>>(fields: impl IntoIterator<Item = (K, Data)>) -> Self {
        Self::Dict(fields.into_iter().map(|(name, value)| (Self::Text(name.into()), value)).collect())
    }

    pub fn texts(texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::List(texts.into_iter().map(|text| Self::Text(text.into())).collect())
    }

    /// A record with one more field at its end.
    pub fn with(mut self, name: &str, value: Data) -> Self {
        if let Self::Dict(entries) = &mut self {
            entries.push((name.into(), value));
        }
        self
    }

    /// A text without its quotes, and any other value as JSON.
    pub fn to_plain(&self) -> String {
        self.as_text().map_or_else(|| self.to_string(), String::from)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<Number> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// The items of a list or a tuple.
    pub fn as_items(&self) -> Option<&[Data]> {
        if let Self::List(items) | Self::Tuple(items) = self { Some(items) } else { None }
    }

    /// The entries of a dict that have text keys.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Data)> + Clone {
        let entries = if let Self::Dict(entries) = self { &entries[..] } else { &[] };
        entries.iter().filter_map(|(key, value)| Some((key.as_text()?, value)))
    }

    /// The same JSON with the keys of every object in one order, for comparing where their order means nothing.
    pub fn sorted(&self) -> Self {
        match self {
            Self::Dict(_) => {
                Self::record(self.fields().map(|(key, value)| (key, value.sorted())).collect::<BTreeMap<_, _>>())
            }
            Self::List(items) | Self::Tuple(items) => Self::List(items.iter().map(Self::sorted).collect()),
            plain => plain.clone(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Data> {
        self.fields().find(|(key, _)| *key == name).map(|(_, value)| value)
    }
}

impl Heap {
    /// Makes a value from data. Its texts are never extended in place, since the data may be imported again.
    pub fn import(&mut self, data: &Data) -> Result<Value> {
        Ok(match data {
            Data::None => Value::NONE,
            Data::Bool(truth) => Value::bool(*truth),
            Data::Number(number) => Value::number(*number),
            Data::Text(text) => self.frozen_text(text.as_bytes())?,
            Data::List(items) | Data::Tuple(items) => {
                let items = items.iter().map(|item| self.import(item)).collect::<Result<_>>()?;
                self.sequence_from(if matches!(data, Data::List(_)) { tag::LIST } else { tag::TUPLE }, items)?
            }
            Data::Dict(entries) => {
                let keys = entries.iter().map(|(key, _)| self.import(key)).collect::<Result<Vec<_>>>()?;
                let values = entries.iter().map(|(_, value)| self.import(value)).collect::<Result<Vec<_>>>()?;
                if keys.iter().all(|key| key.is_text()) {
                    return self.record_from(&keys, &values);
                }
                let dict = self.dict();
                keys.into_iter()
                    .zip(values)
                    .try_for_each(|(key, value)| self.insert(dict, key, value, Growth::AsTable))?;
                dict
            }
        })
    }

    /// A value as data. Money becomes its amount.
    pub fn export(&self, value: Value) -> Result<Data> {
        self.export_at(value, 0, &mut 0)
    }

    fn export_at(&self, value: Value, depth: usize, bytes: &mut usize) -> Result<Data> {
        *bytes += size_of::<Data>() + if value.is_text() { value.text_bytes() } else { 0 };
        self.reserve(*bytes)?;
        let mut export_all = |values: &[Value]| -> Result<Vec<Data>> {
            values.iter().map(|value| self.export_at(*value, depth + 1, bytes)).collect()
        };
        Ok(match (value.kind(), value.as_amount()) {
            (Kind::None, _) => Data::None,
            (Kind::Bool, _) => Data::Bool(self.is_true(value)),
            (_, Some((amount, _))) => Data::Number(amount),
            (Kind::Text, _) => Data::Text(self.to_string(value)?),
            (Kind::List, _) => Data::List(export_all(self.descend(value, depth)?)?),
            (Kind::Tuple, _) => Data::Tuple(export_all(self.descend(value, depth)?)?),
            (Kind::Dict, _) => {
                let values = export_all(self.descend(value, depth)?)?;
                Data::Dict(export_all(self.keys_of(value))?.into_iter().zip(values).collect())
            }
            _ => return Err(self.only_a_result(value)),
        })
    }
}

/// Compact JSON, or indented with `{:#}`.
impl fmt::Display for Data {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let json = if out.alternate() { serde_json::to_string_pretty(self) } else { serde_json::to_string(self) };
        out.write_str(&json.map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::None => serializer.serialize_unit(),
            Self::Bool(truth) => serializer.serialize_bool(*truth),
            Self::Number(number) => number.serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) | Self::Tuple(items) => serializer.collect_seq(items),
            Self::Dict(entries) => serializer.collect_map(entries.iter().map(|(key, value)| {
                (key.as_text().map_or_else(|| key.to_string().into(), std::borrow::Cow::Borrowed), value)
            })),
        }
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        JsonText::deserialize(deserializer)?.to_data().map_err(|error| match error {
            // The place within this one value would mislead; the caller knows the place in the file.
            JsonError::Invalid { cause, .. } => de::Error::custom(cause),
            JsonError::Limit(fault) => de::Error::custom(fault),
        })
    }
}
