//! What `run` returns, as a result: its format, its exact JSON, and the layout of its tables.

use serde::{Deserialize, Serialize};

use crate::sheet::{self, Settings};
use crate::wording::grouped;
use crate::{Currency, Data, Fault, Heap, JsonText, Kind, Sheet, Value};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OutputFormat {
    Excel,
    Json,
    Text,
    Html,
    Pdf,
    Csv,
    Markdown,
    Image,
}

impl OutputFormat {
    /// Whether only `lsc` has it, so that a script which uses it is not portable.
    pub fn is_extension(self) -> bool {
        matches!(self, Self::Csv | Self::Markdown | Self::Image)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deliverable {
    pub format: OutputFormat,
    pub value: JsonText,
    /// One for a list of records, and one for each key of a dict of them. Empty for any other result.
    pub sheets: Vec<Sheet>,
    /// Which numbers are money. It is empty for a result with sheets, whose columns record the currencies.
    #[serde(default)]
    pub money: Money,
}

/// Which numbers of a value are money, which JSON cannot say. It has the shape of the value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Money {
    #[default]
    None,
    Amount(Currency),
    /// By the position of each item or field, up to the last that holds money.
    Within(Vec<Money>),
}

impl Deliverable {
    /// The name of the one sheet of a plain list.
    pub const LIST_SHEET: &str = "Result";
    /// A value with more JSON than this is more than anyone would read, and is shown as that JSON.
    pub const READABLE_BYTES: usize = 8 << 20;
    /// What lies deeper in a value is shown as JSON.
    pub const READABLE_DEPTH: usize = 10;
    /// The two keys of a workbook that is an argument of a tool.
    pub const ROWS_KEY: &str = "workbook";
    pub const LAYOUT_KEY: &str = "layout";

    /// The arguments of a write, with each workbook as only its sheets of rows, for a person to read.
    pub fn without_layouts(arguments: Data) -> Data {
        let is_workbook = arguments.fields().map(|(key, _)| key).eq([Self::ROWS_KEY, Self::LAYOUT_KEY]);
        match arguments {
            Data::Dict(mut entries) if is_workbook && Self::sheets_of(&entries[1].1).is_some() => {
                entries.swap_remove(0).1
            }
            Data::Dict(entries) => {
                Data::Dict(entries.into_iter().map(|(key, value)| (key, Self::without_layouts(value))).collect())
            }
            Data::List(items) => Data::List(items.into_iter().map(Self::without_layouts).collect()),
            other => other,
        }
    }

    fn sheets_of(layout: &Data) -> Option<Vec<Sheet>> {
        serde_json::from_str(layout.as_text()?).ok()
    }

    /// The workbook that an argument stands for, if it is one.
    pub fn of_argument(argument: &Data) -> Option<Self> {
        let sheets = Self::sheets_of(argument.get(Self::LAYOUT_KEY)?)?;
        let rows = argument.get(Self::ROWS_KEY)?;
        // A script can also write such a dict by hand.
        let is_whole = |sheet: &Sheet| {
            sheet
                .chart
                .iter()
                .flat_map(|chart| chart.values.iter().chain([&chart.labels]))
                .all(|at| *at < sheet.columns.len())
        };
        (sheets.iter().all(is_whole) && rows.fields().count() == sheets.len()).then(|| Self {
            format: OutputFormat::Excel,
            value: rows.to_json(),
            sheets,
            money: Money::None,
        })
    }
}

impl Money {
    pub fn at(&self, position: usize) -> &Self {
        if let Self::Within(items) = self { items.get(position).unwrap_or(&Self::None) } else { &Self::None }
    }

    pub fn currency(&self) -> Option<Currency> {
        if let Self::Amount(currency) = self { Some(*currency) } else { None }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum OutputError {
    #[error("OUTPUT is \"{format}\", so run must return {expected}, but it returned {found}.")]
    WrongKind { format: OutputFormat, expected: &'static str, found: String },
    #[error("The result has {} cells, and a workbook holds at most {}.", grouped(*cells), grouped(*most))]
    TooManyCells { cells: usize, most: usize },
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl Heap {
    pub fn deliver(
        &mut self,
        value: Value,
        declared: Option<OutputFormat>,
        most_cells: usize,
    ) -> Result<Deliverable, OutputError> {
        let format = declared.unwrap_or_else(|| self.natural_format(value));
        let is_workbook = value.kind() == Kind::Workbook;
        let expected = match format {
            OutputFormat::Excel if !is_workbook && !self.is_tabular(value) => {
                Some("a list of records, a dict of such lists or a workbook")
            }
            OutputFormat::Csv if !self.is_records(value) => Some("a list of records"),
            OutputFormat::Html | OutputFormat::Pdf | OutputFormat::Markdown | OutputFormat::Image
                if !value.is_text() =>
            {
                Some("text")
            }
            _ => None,
        };
        if let Some(expected) = expected {
            return Err(OutputError::WrongKind { format, expected, found: self.describe(value) });
        }

        let tables = match format {
            _ if is_workbook => self.workbook_tables(value)?,
            OutputFormat::Excel | OutputFormat::Csv => self.plain_tables(value)?,
            _ => Vec::new(),
        };
        let cells = tables.iter().map(|(sheet, rows)| sheet.columns.len() * self.items(*rows).len()).sum();
        if format == OutputFormat::Excel && cells > most_cells {
            return Err(OutputError::TooManyCells { cells, most: most_cells });
        }
        let mut written = value;
        if is_workbook {
            written = self.dict();
            for (sheet, rows) in &tables {
                let name = self.text(&sheet.name)?;
                self.set_item(written, name, *rows)?;
            }
        }
        let json = self.write_json(written)?;
        let needs_money = tables.is_empty() && json.as_str().len() <= Deliverable::READABLE_BYTES;
        Ok(Deliverable {
            format,
            value: json,
            sheets: tables.into_iter().map(|(sheet, _)| sheet).collect(),
            money: if needs_money { self.money_of(value, 0) } else { Money::None },
        })
    }

    /// Not charged for: it visits no more than writing the JSON did.
    fn money_of(&self, value: Value, depth: usize) -> Money {
        if !value.is_object() || depth > Deliverable::READABLE_DEPTH {
            return value.as_amount().and_then(|(_, currency)| currency).map_or(Money::None, Money::Amount);
        }
        let mut within = Vec::new();
        for (position, item) in self.items(value).iter().enumerate() {
            let money = self.money_of(*item, depth + 1);
            if money != Money::None {
                within.resize(position, Money::None);
                within.push(money);
            }
        }
        if within.is_empty() { Money::None } else { Money::Within(within) }
    }

    fn natural_format(&self, value: Value) -> OutputFormat {
        match value.kind() {
            Kind::Workbook => OutputFormat::Excel,
            Kind::List | Kind::Tuple | Kind::Dict if self.is_true(value) && self.is_tabular(value) => {
                OutputFormat::Excel
            }
            Kind::List | Kind::Tuple | Kind::Dict => OutputFormat::Json,
            _ => OutputFormat::Text,
        }
    }

    fn is_records(&self, value: Value) -> bool {
        // Past the operation limit the answer no longer matters: writing the result fails next.
        value.is_sequence()
            && (self.meter.charge_items(self.items(value).len()).is_err()
                || self.items(value).iter().all(|row| row.is_dict()))
    }

    fn is_tabular(&self, value: Value) -> bool {
        self.is_records(value) || value.is_dict() && self.items(value).iter().all(|rows| self.is_records(*rows))
    }

    fn plain_tables(&mut self, value: Value) -> Result<Vec<(Sheet, Value)>, Fault> {
        if !value.is_dict() {
            return Ok(vec![sheet::lay_out(self, Deliverable::LIST_SHEET.into(), value, &Settings::default())?]);
        }
        let entries: Vec<_> = self.read_entries(value).collect();
        let table = |(key, rows)| {
            let (sheet, rows) = sheet::lay_out(self, self.to_string(key)?, rows, &Settings::default())?;
            self.hold(sheet.name.len() + sheet.columns.iter().map(sheet::Column::bytes).sum::<usize>());
            self.reserve(0).map(|()| (sheet, rows))
        };
        entries.into_iter().map(table).collect()
    }

    pub(crate) fn workbook_tables(&self, workbook: Value) -> Result<Vec<(Sheet, Value)>, Fault> {
        let table = |sheet: &Value| {
            let [_, layout, rows] = (sheet.kind() == Kind::Sheet).then(|| self.items(*sheet))? else { return None };
            Some((serde_json::from_str(self.as_str(layout)?).ok()?, rows.is_sequence().then_some(*rows)?))
        };
        let unreadable = || Fault::mistake("A sheet of this workbook cannot be read.");
        self.items(workbook).iter().map(|sheet| table(sheet).ok_or_else(unreadable)).collect()
    }
}
