//! The value as CSV, for checking it in a spreadsheet.

use std::collections::HashSet;

use lsc_stdlib::{Data, Money};

use super::Node;
use crate::table::Table;
use crate::{ExportError, csv};

impl Node<'_> {
    /// A row for each item of a list, with a column for each value in it, however deep that lies. Items with too little
    /// in common, and any other value, get a row for each value instead.
    pub fn to_csv(&self) -> Result<Vec<u8>, ExportError> {
        let items = if let Self::List(items) = self { &items[..] } else { &[] };
        let rows: Vec<_> = items.iter().map(Self::cells).collect();
        let columns: HashSet<&str> = rows.iter().flatten().map(|(name, ..)| &**name).collect();
        let is_alike = !rows.is_empty() && rows.len() * columns.len() <= rows.iter().flatten().count() * 4;
        let by_itself = |(name, value, money): (String, Data, Money)| {
            vec![("Field".into(), Data::Text(name), Money::None), ("Value".into(), value, money)]
        };
        let rows = if is_alike { rows } else { self.cells().into_iter().map(by_itself).collect() };
        let split = |row: Vec<(String, Data, Money)>| {
            let (fields, money): (Vec<_>, _) =
                row.into_iter().map(|(name, value, money)| ((name, value), money)).unzip();
            (Data::record(fields), Money::Within(money))
        };
        let (records, money): (Vec<_>, _) = rows.into_iter().map(split).unzip();
        let lines = csv::write(&[Table::plain("", &records, &Money::Within(money))], &csv::CsvStyle::default())?;
        Ok(format!("{}{lines}", csv::BYTE_ORDER_MARK).into_bytes())
    }

    fn cells(&self) -> Vec<(String, Data, Money)> {
        const LONGEST_NAME: usize = 200;
        let mut cells = Vec::new();
        self.each_leaf(&mut |place, leaf| {
            // Each cell has its own copy of the keys above it.
            let is_cut = place.len() > LONGEST_NAME;
            let name = match place {
                "" => "Value".into(),
                _ if is_cut => format!("{}… {}", &place[..place.floor_char_boundary(LONGEST_NAME)], cells.len()),
                _ => lsc_stdlib::pointer::to_path(place).trim_start_matches('.').into(),
            };
            cells.push(match leaf {
                Self::Bool(yes) => (name, Data::Bool(*yes), Money::None),
                Self::Number(number, currency) => {
                    (name, Data::Number(*number), currency.map_or(Money::None, Money::Amount))
                }
                Self::Text { text, .. } => (name, Data::from(&*lsc_stdlib::hidden::marked(text)), Money::None),
                Self::Document(document) => {
                    let text = format!("{} (SHA-256 {})", lsc_stdlib::hidden::marked(&document.name), document.sha256);
                    (name, Data::Text(text), Money::None)
                }
                _ => (name, Data::None, Money::None),
            });
        });
        cells
    }
}
