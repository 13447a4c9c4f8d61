//! The arguments of the tools. The run has already checked them against the catalog.

use lsc_vm::{AmountNotation, DateOrder, Side};
use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};

use super::cell::Row;
use crate::live::sizes::Sizes;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Options {
    pub(super) pattern: Option<String>,
    pub(super) path: String,
    /// In the script's order. Empty for every column.
    #[serde(deserialize_with = "in_order")]
    pub(super) columns: Vec<(String, Type)>,
    pub(super) sheet: Option<String>,
    pub(super) under: Option<String>,
    #[serde(deserialize_with = "row_number")]
    pub(super) header_row: Option<usize>,
    pub(super) date_order: Option<DateOrder>,
    pub(super) language: Option<String>,
    pub(super) decimal: Option<char>,
    pub(super) negative: Option<Side>,
    pub(super) encoding: Option<String>,
    pub(super) separator: Option<char>,
    pub(super) empty: Vec<String>,
    pub(super) skip: Vec<String>,
    pub(super) keep: Vec<String>,
    pub(super) totals: Option<Choice>,
    pub(super) notes: Option<Choice>,
    pub(super) ragged: bool,
    pub(super) split_batches: bool,
    #[serde(skip)]
    pub(super) sizes: Sizes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Type {
    Text,
    Number,
    Date,
    Bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Choice {
    Skip,
    Keep,
}

impl Options {
    pub(super) fn read(arguments: &str) -> Result<Self, String> {
        let read = serde_json::from_str::<Value>(arguments).and_then(Self::deserialize);
        let mut options = read.map_err(|error| format!("the arguments do not fit: {error}"))?;
        let values = options.empty.iter_mut().chain(&mut options.skip).chain(&mut options.keep);
        values.for_each(|text| *text = text.trim().to_lowercase());
        Ok(options)
    }

    pub(super) fn notation(&self) -> AmountNotation {
        if self.decimal == Some(',') { AmountNotation::Comma } else { AmountNotation::Point }
    }

    pub(super) fn is_empty(&self, text: &str) -> bool {
        !self.empty.is_empty() && self.empty.contains(&text.to_lowercase())
    }

    pub(super) fn skips(&self, row: &Row) -> bool {
        names(&self.skip, row)
    }

    pub(super) fn keeps(&self, row: &Row) -> bool {
        names(&self.keep, row)
    }

    /// What to pass as `skip=` or `keep=` to name these values.
    pub(super) fn list_of(values: &[String]) -> String {
        const LONGEST: usize = 60;
        let pattern = |value: &String| {
            value.char_indices().nth(LONGEST).map_or(value.clone(), |(end, _)| format!("{}*", &value[..end]))
        };
        values.iter().map(pattern).collect::<Value>().to_string()
    }
}

/// A final `*` stands for any ending.
fn names(patterns: &[String], row: &Row) -> bool {
    !patterns.is_empty()
        && row.cells.iter().any(|(_, cell)| {
            let text = cell.text().to_lowercase();
            patterns
                .iter()
                .any(|pattern| pattern.strip_suffix('*').map_or(text == *pattern, |start| text.starts_with(start)))
        })
}

fn in_order<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<(String, Type)>, D::Error> {
    let typed = |(name, kind)| Ok((name, Type::deserialize(kind).map_err(de::Error::custom)?));
    Map::<String, Value>::deserialize(from)?.into_iter().map(typed).collect()
}

fn row_number<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
    let number = Value::deserialize(from)?.as_f64().filter(|number| *number >= 0.0);
    number.map(|number| Some(number as usize)).ok_or(de::Error::custom("header_row must be 0 or more"))
}
