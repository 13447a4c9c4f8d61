//! The tools of a folder of files.

use std::sync::Arc;

use lsc_stdlib::{Data, date_languages};
use lsc_vm::json_schema;

use lsc_vm::catalog::Tool;

use crate::content;

/// A name, what it takes, and what it means. Only `path` is required.
type Argument = (&'static str, Takes, &'static str);

#[derive(Clone, Copy)]
enum Takes {
    A(&'static str),
    OneOf(&'static [&'static str]),
    Language,
    Texts,
    ColumnTypes,
}

const TEXT: Takes = Takes::A("string");
const SKIP_OR_KEEP: Takes = Takes::OneOf(&["skip", "keep"]);
const PATH: Argument = ("path", TEXT, "The file, from the connector's folder.");
const ENCODING: Argument = ("encoding", TEXT, "The encoding of a file that is not UTF-8, such as windows-1252.");

const READ_ROWS: [Argument; 17] = [
    PATH,
    (
        "columns",
        Takes::ColumnTypes,
        "The headings to read, each with its type. Without it every column is read, as text.",
    ),
    ("sheet", TEXT, "The sheet of a workbook."),
    ("under", TEXT, "The key of the list in a JSON file, such as data.transactions."),
    ("header_row", Takes::A("integer"), "The line or row of the headings, from 1. It is 0 for a file with none."),
    (
        "date_order",
        Takes::OneOf(&["dmy", "mdy", "ymd"]),
        "The order of day, month and year in a date such as 03/04/2027.",
    ),
    ("language", Takes::Language, "The language of the months' names, such as pl."),
    ("decimal", Takes::OneOf(&[".", ","]), "The mark before a number's decimals."),
    ("negative", Takes::OneOf(&["debit", "credit"]), "Which amounts are negative, where they are marked as DR or CR."),
    ENCODING,
    ("separator", Takes::OneOf(&[",", ";", "\t", "|"]), "What stands between the values of a line."),
    ("empty", Takes::Texts, "Values that stand for an empty cell, such as n/a."),
    ("skip", Takes::Texts, "Leaves out the rows that have one of these values. A final * stands for any ending."),
    ("keep", Takes::Texts, "Reads as records the doubtful rows that have one of these values, written as in skip."),
    ("totals", SKIP_OR_KEEP, "What to do with a row that looks like a total."),
    ("notes", SKIP_OR_KEEP, "What to do with a row of words, with no amount or date."),
    ("ragged", Takes::A("boolean"), "Whether lines may leave out their last values."),
];

pub(super) fn tools() -> Arc<[Tool]> {
    Arc::new([
        tool(
            "list_files",
            "The files in the folder and below it, each with its path, size and modified.",
            &[("pattern", TEXT, "Only the paths that fit this, such as bank/2027-*.csv.")],
        ),
        tool("list_sheets", "The names of a workbook's visible sheets.", &[PATH]),
        tool("read_rows", "The rows of a CSV, xlsx or JSON file, as a list of records.", &READ_ROWS),
        tool(
            "read_statement",
            "The statements of an OFX, QFX, CAMT.053 or MT940 file. Each has account, currency, opening, closing, and \
             rows with date, amount (negative for money out), name, memo, reference and id.",
            &[
                PATH,
                ENCODING,
                ("split_batches", Takes::A("boolean"), "Whether a CAMT batch gives a row for each payment."),
            ],
        ),
        tool(
            "read_document",
            "A PDF or an image, as a record with name, media_type, size and sha256. In the data of an ask, the model \
             gets the document itself.",
            &[PATH],
        ),
        save(),
    ])
}

fn save() -> Tool {
    let path = ("path", Data::record([("type", "string".into()), ("description", PATH.2.into())]));
    let schema = json_schema::object([path].into_iter().chain(content::arguments()), ["path", "content"]);
    let description = "Saves a new file, in the form that the end of its name picks, such as .csv, .xlsx or .pdf. It never \
        replaces a file, and gives path, size and sha256.";
    content::tool("save", description, schema)
}

fn tool(name: &str, description: &str, arguments: &[Argument]) -> Tool {
    let properties = arguments.iter().map(|(name, takes, meaning)| {
        (*name, Data::record(takes.keywords().into_iter().chain([("description", (*meaning).into())])))
    });
    let required = arguments.iter().filter(|(name, ..)| *name == PATH.0).map(|(name, ..)| *name);
    let schema = json_schema::object(properties, required);
    Tool { name: name.into(), description: description.into(), read: true, schema: Some(schema) }
}

impl Takes {
    fn keywords(self) -> Vec<(&'static str, Data)> {
        let (kind, more) = match self {
            Self::A(kind) => (kind, None),
            Self::OneOf(texts) => ("string", Some(("enum", Data::texts(texts.iter().copied())))),
            Self::Language => ("string", Some(("enum", Data::texts(date_languages())))),
            Self::Texts => ("array", Some(("items", Data::record(TEXT.keywords())))),
            Self::ColumnTypes => {
                let types = Self::OneOf(&["text", "number", "date", "bool"]);
                ("object", Some(("additionalProperties", Data::record(types.keywords()))))
            }
        };
        [("type", kind.into())].into_iter().chain(more).collect()
    }
}
