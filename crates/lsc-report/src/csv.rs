//! One table as CSV that a spreadsheet opens rightly. No text in it can become a formula.

use lsc_stdlib::wording::{counted, quoted};
use lsc_stdlib::{Data, Number};

use crate::ExportError;
use crate::table::{Notation, Table, plain_text};

/// Without this mark, Excel reads the file in the machine's legacy code page.
pub const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// The details that a bank's upload format may prescribe. The default suits a spreadsheet.
#[derive(Clone, Debug)]
pub struct CsvStyle {
    pub separator: u8,
    /// If not, a line ends in a line feed alone.
    pub has_carriage_returns: bool,
    pub has_header: bool,
    pub quotes_all: bool,
    pub has_decimal_comma: bool,
    pub places: Places,
    pub escapes_formulas: bool,
}

/// How many decimal places numbers are written with. A number that has more is an error, and is never rounded.
#[derive(Clone, Debug)]
pub enum Places {
    All(u32),
    /// The other columns have as many as each number needs.
    ByColumn(Vec<(String, u32)>),
}

impl Default for CsvStyle {
    fn default() -> Self {
        Self {
            separator: b',',
            has_carriage_returns: true,
            has_header: true,
            quotes_all: false,
            has_decimal_comma: false,
            places: Places::ByColumn(Vec::new()),
            escapes_formulas: true,
        }
    }
}

/// Without a byte order mark.
pub(crate) fn write(tables: &[Table<'_>], style: &CsvStyle) -> Result<String, ExportError> {
    let [table] = tables else { return Err(ExportError::NotOneTable(tables.len())) };
    if table.columns.is_empty() {
        return Ok(String::new());
    }
    let (mixed, places, mut writer) = (mixed_currencies(table), style.places.of_columns(table)?, style.writer());
    let headings = table.columns.iter().zip(&mixed).flat_map(|(column, is_mixed)| {
        [column.name.clone()].into_iter().chain(is_mixed.then(|| format!("{} currency", column.name)))
    });
    if style.has_header {
        writer.write_record(headings.map(|heading| style.text(heading))).map_err(ExportError::failed)?;
    }
    for row in table.rows() {
        let mut fields = Vec::new();
        for (column, cell) in row.into_iter().enumerate() {
            fields.push(match cell.value {
                Data::Bool(truth) => if *truth { "TRUE" } else { "FALSE" }.into(),
                Data::Number(number) => style.number(*number, places[column], &table.columns[column].name)?,
                value => style.text(plain_text(value)),
            });
            fields.extend(mixed[column].then(|| cell.currency.map(String::from).unwrap_or_default()));
        }
        writer.write_record(fields).map_err(ExportError::failed)?;
    }
    finish(writer)
}

impl CsvStyle {
    fn writer(&self) -> csv::Writer<Vec<u8>> {
        let line_end = if self.has_carriage_returns { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
        let quotes = if self.quotes_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        csv::WriterBuilder::new()
            .delimiter(self.separator)
            .terminator(line_end)
            .quote_style(quotes)
            .from_writer(Vec::new())
    }

    fn text(&self, text: String) -> String {
        if self.escapes_formulas { escape_formulas(text) } else { text }
    }

    fn number(&self, number: Number, places: Option<u32>, column: &str) -> Result<String, ExportError> {
        if let Some(places) = places.filter(|places| number.places() > *places) {
            let (column, places) = (quoted(column), counted(places as usize, "decimal place"));
            return Err(ExportError::Failed(format!(
                "{number} in the column {column} has more than {places}; round it in the script"
            )));
        }
        let digits = Notation::Plain(places.unwrap_or(0)).show(number);
        Ok(if self.has_decimal_comma { digits.replace('.', ",") } else { digits })
    }
}

impl Places {
    fn of_columns(&self, table: &Table<'_>) -> Result<Vec<Option<u32>>, ExportError> {
        let named = match self {
            Self::All(places) => return Ok(vec![Some(*places); table.columns.len()]),
            Self::ByColumn(named) => named,
        };
        let mut all = vec![None; table.columns.len()];
        for (name, places) in named {
            let unknown = || ExportError::Failed(format!("decimals names {}, which is no column", quoted(name)));
            all[table.columns.iter().position(|column| column.name == *name).ok_or_else(unknown)?] = Some(*places);
        }
        Ok(all)
    }
}

/// For a table that is written a part at a time, after a [`BYTE_ORDER_MARK`].
pub fn csv_lines<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Result<String, ExportError> {
    let mut writer = CsvStyle::default().writer();
    rows.into_iter().try_for_each(|row| writer.write_record(row.map(escape_formulas))).map_err(ExportError::failed)?;
    finish(writer)
}

fn finish(writer: csv::Writer<Vec<u8>>) -> Result<String, ExportError> {
    String::from_utf8(writer.into_inner().map_err(ExportError::failed)?).map_err(ExportError::failed)
}

/// Amounts in different currencies must not look as if they could be added up, so such a column gets a currency column
/// beside it.
fn mixed_currencies(table: &Table<'_>) -> Vec<bool> {
    let (mut first, mut mixed) = (vec![None; table.columns.len()], vec![false; table.columns.len()]);
    for (column, cell) in (0..table.height()).flat_map(|row| table.cells_of(row)) {
        if let Some(currency) = cell.currency {
            mixed[column] |= *first[column].get_or_insert(currency) != currency;
        }
    }
    mixed
}

/// Puts an apostrophe before text that a spreadsheet would take for a formula. A spreadsheet that expects another
/// separator starts new cells inside the text, so those places get an apostrophe too.
fn escape_formulas(text: String) -> String {
    const BREAKS: [char; 4] = [';', '\t', '\n', '\r'];
    let mut guarded = String::from(if is_formula(&text) { "'" } else { "" });
    for (at, piece) in text.split_inclusive(BREAKS).enumerate() {
        // At the start of such a cell, a quote would be read as the start of a quoted cell.
        if at > 0 && is_formula(piece.trim_end_matches(BREAKS).trim_start_matches([' ', '"'])) {
            guarded.push('\'');
        }
        guarded.push_str(piece);
    }
    guarded
}

/// A signed number is harmless.
fn is_formula(text: &str) -> bool {
    let start = text.trim_start_matches(|sign: char| sign.is_whitespace() || sign.is_control());
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && Number::parse(text).is_err()
}
