//! The arguments that say how a file is written. The run has already checked their types.

use lsc_report::{CsvStyle, Places};
use lsc_vm::Data;

use crate::arguments::{given, text};

pub(super) const FOR_TEXT: [&str; 3] = ["encoding", "newline", "bom"];
pub(super) const FOR_CSV: [&str; 6] = ["separator", "decimal", "decimals", "header", "quote_all", "escape_formulas"];
const MOST_PLACES: u32 = 28;

/// An option that would have no effect is an error, since a bank would get a file that it cannot read.
pub(super) fn refuse(arguments: &Data, names: &[&str], applies_to: &str) -> Result<(), String> {
    let given = names.iter().find(|name| given(arguments, name).is_some());
    given.map_or(Ok(()), |name| Err(format!("{name} applies only to {applies_to}")))
}

pub(super) fn flag(arguments: &Data, name: &str, usual: bool) -> bool {
    if let Some(Data::Bool(truth)) = arguments.get(name) { *truth } else { usual }
}

pub(super) fn csv_style(arguments: &Data, usual_separator: u8) -> Result<CsvStyle, String> {
    let count = |given: &Data| {
        let whole = given.as_number().filter(|number| number.is_whole()).and_then(|number| number.to_clamped_whole());
        let count = whole.and_then(|whole| u32::try_from(whole).ok()).filter(|count| *count <= MOST_PLACES);
        count.ok_or_else(|| format!("decimals must be whole numbers from 0 to {MOST_PLACES}, not {given}"))
    };
    let usual = CsvStyle::default();
    let places = match given(arguments, "decimals") {
        None => usual.places,
        Some(by_column @ Data::Dict(_)) => {
            let places = by_column.fields().map(|(column, places)| Ok((column.to_owned(), count(places)?)));
            Places::ByColumn(places.collect::<Result<_, String>>()?)
        }
        Some(all) => Places::All(count(all)?),
    };
    Ok(CsvStyle {
        separator: text(arguments, "separator").and_then(|sign| sign.bytes().next()).unwrap_or(usual_separator),
        has_carriage_returns: text(arguments, "newline") != Some("\n"),
        has_header: flag(arguments, "header", usual.has_header),
        quotes_all: flag(arguments, "quote_all", usual.quotes_all),
        has_decimal_comma: text(arguments, "decimal") == Some(","),
        places,
        escapes_formulas: flag(arguments, "escape_formulas", usual.escapes_formulas),
    })
}
