//! Makes a file of what a script passes as its `content`, for `Files.save` and for the attachments of a mail.

#[cfg(feature = "live")]
mod encoding;
#[cfg(feature = "live")]
mod file;
#[cfg(feature = "live")]
mod options;

use lsc_vm::Data;
use lsc_vm::catalog::{TAKES_WORKBOOKS, Tool};

#[cfg(feature = "live")]
pub(crate) use self::file::{Content, File, digest};

/// The JSON Schema of `content`, and of each argument that says how it is written.
pub(crate) fn arguments() -> Vec<(&'static str, Data)> {
    let texts = |texts: &[&str]| Data::texts(texts.iter().copied());
    let of_type = |types: &[&str], meaning: &str| {
        let types = if let [only] = types { (*only).into() } else { texts(types) };
        Data::record([("type", types), ("description", meaning.into())])
    };
    let one_of = |choices: &[&str], meaning: &str| {
        Data::record([("type", "string".into()), ("enum", texts(choices)), ("description", meaning.into())])
    };
    vec![
        ("content", Data::record([("description", "Text, a list of records, a workbook or a document.".into())])),
        ("encoding", of_type(&["string"], "Such as ascii, windows-1252 or utf-16le. The default is utf-8.")),
        ("newline", one_of(&["\r\n", "\n"], "What ends each line.")),
        (
            "bom",
            of_type(&["boolean"], "Whether it starts with a byte order mark, as records in UTF-8 CSV do by default."),
        ),
        ("separator", one_of(&[",", ";", "\t", "|"], "What stands between the values of a CSV line.")),
        ("decimal", one_of(&[".", ","], "The mark before a number's decimals in CSV.")),
        ("decimals", of_type(&["integer", "object"], "The decimal places of every number in CSV, or of some columns.")),
        ("header", of_type(&["boolean"], "Whether CSV has a line of headings.")),
        ("quote_all", of_type(&["boolean"], "Whether every CSV value is quoted, and not only those that need it.")),
        ("escape_formulas", of_type(&["boolean"], "Whether CSV text that a spreadsheet would run gets an apostrophe.")),
    ]
}

/// A write that takes `content`.
pub(crate) fn tool(name: &str, description: &str, schema: Data) -> Tool {
    let schema = Some(schema.with(TAKES_WORKBOOKS, Data::Bool(true)));
    Tool { name: name.into(), description: description.into(), read: false, schema }
}
