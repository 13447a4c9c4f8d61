//! How a table of a result is laid out: its columns, their formats and totals, and its highlights.
//!
//! The cells themselves are in the result's JSON. A layout adds what JSON cannot say, such as a currency.

mod chart;
mod lay_out;
mod settings;

use serde::{Deserialize, Serialize};

pub use chart::{Chart, ChartKind};
pub(crate) use lay_out::lay_out;
pub(crate) use settings::Settings;

use crate::{Currency, Data, Number};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    pub name: String,
    pub columns: Vec<Column>,
    pub highlights: Vec<Highlight>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart: Option<Chart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its key in each row.
    pub name: String,
    pub format: Option<ColumnFormat>,
    pub currencies: Currencies,
    pub total: Option<Total>,
    pub width: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnFormat {
    Integer,
    Number,
    Currency(Currency),
    Percent,
    Date,
    DateTime,
    Text,
}

/// Which of a column's numbers are money.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Currencies {
    None,
    All(Currency),
    ByRow(Vec<Option<Currency>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Total {
    pub kind: TotalKind,
    /// `None` for an average, a least or a greatest of nothing.
    pub value: Option<Number>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TotalKind {
    Sum,
    Average,
    Count,
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Highlight {
    pub column: String,
    pub test: HighlightTest,
    pub style: HighlightStyle,
}

/// Its values are numbers, dates, or (only for equality) other texts and bools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HighlightTest {
    Compare(crate::CompareOp, Data),
    Between(Data, Data),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HighlightStyle {
    Red,
    Amber,
    Green,
    Bold,
}

impl Column {
    /// About what it takes in memory, together with its JSON.
    pub(crate) fn bytes(&self) -> usize {
        let rows = if let Currencies::ByRow(currencies) = &self.currencies { currencies.len() } else { 0 };
        2 * (size_of::<Self>() + self.name.len()) + 16 * rows
    }
}

impl Currencies {
    pub fn of_row(&self, row: usize) -> Option<Currency> {
        match self {
            Self::None => None,
            Self::All(currency) => Some(*currency),
            Self::ByRow(currencies) => currencies.get(row).copied().flatten(),
        }
    }
}
