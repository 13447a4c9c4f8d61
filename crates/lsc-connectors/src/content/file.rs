//! The ending of a file's name picks its form. Text is written as it is, except where it would be a page.

use std::collections::HashMap;
use std::path::Path;

use lsc_report::{ExportError, Finished, Form};
use lsc_stdlib::{Money, pointer};
use lsc_vm::wording::quoted;
use lsc_vm::{Currency, Data, Deliverable, Document, History, Number, OutputFormat};
use sha2::{Digest, Sha256};

use super::encoding::TextEncoding;
use super::options::{FOR_CSV, FOR_TEXT, csv_style, flag, refuse};
use crate::arguments::text;
use crate::live::documents::Documents;

/// Content that has passed every check which needs no other program and no store.
#[derive(Debug)]
pub(crate) struct Content {
    name: String,
    source: Source,
}

#[derive(Debug)]
enum Source {
    Bytes(Vec<u8>),
    Pdf(Deliverable),
    Document(Document),
}

#[derive(Debug)]
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

impl Content {
    /// `arguments` holds `content` and its options. `money` has the currency at each JSON Pointer within them.
    pub(crate) fn read(name: &str, arguments: &Data, money: &HashMap<&str, Currency>) -> Result<Self, String> {
        let source = source(name, arguments, money).map_err(|problem| about(name, problem))?;
        Ok(Self { name: name.into(), source })
    }

    pub(crate) fn into_file(self, documents: &Documents) -> Result<File, String> {
        let bytes = match self.source {
            Source::Bytes(bytes) => Ok(bytes),
            Source::Pdf(result) => export(&self.name, &result, |run| run.to_file(Form::Pdf)),
            Source::Document(document) => documents.bytes(&document),
        };
        Ok(File { bytes: bytes.map_err(|problem| about(&self.name, problem))?, name: self.name })
    }
}

impl File {
    /// For the reply, and so for the audit. `name_key` is what the tool calls the name.
    pub(crate) fn receipt(&self, name_key: &str) -> Data {
        Data::record([
            (name_key, self.name.as_str().into()),
            ("size", Number::from(self.bytes.len()).into()),
            ("sha256", Data::Text(digest(&self.bytes))),
        ])
    }

    /// Without a character set, since the script may have chosen any.
    pub(crate) fn media_type(&self) -> &'static str {
        let by_name = || Form::of(Path::new(&self.name)).ok()?.media_type().split(';').next();
        by_name().or_else(|| Document::media_type_of(&self.bytes)).unwrap_or("application/octet-stream")
    }
}

/// SHA-256, in hexadecimal.
pub(crate) fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn about(name: &str, problem: String) -> String {
    format!("{} cannot be written: {problem}", quoted(name))
}

fn source(name: &str, arguments: &Data, money: &HashMap<&str, Currency>) -> Result<Source, String> {
    let ending = Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let form = match ending.as_str() {
        "tsv" => Some(Form::Csv),
        "htm" | "xhtml" => Some(Form::Html),
        _ => Form::of(Path::new(name)).ok(),
    };
    let content = arguments.get("content").unwrap_or(&Data::None);
    let is_table = matches!(content, Data::List(_) | Data::Dict(_));
    if !(is_table && form == Some(Form::Csv)) {
        refuse(arguments, &FOR_CSV, "records that are written as CSV")?;
    }
    let document = Document::of(content);
    if document.is_some() || matches!(form, Some(Form::Xlsx | Form::Pdf | Form::Html | Form::View | Form::Svg)) {
        refuse(arguments, &FOR_TEXT, "plain text and CSV")?;
    }
    if let Some(document) = document {
        return match document.endings().contains(&ending.as_str()) {
            true => Ok(Source::Document(document)),
            false => Err(format!(
                "the document is {}, so the name must end in .{}",
                document.media_type,
                document.endings()[0]
            )),
        };
    }

    let (result, form) = match (content, form) {
        (Data::Text(_), Some(Form::Xlsx)) => return Err(ExportError::NotTables(Form::Xlsx).to_string()),
        (Data::Text(_), Some(form @ (Form::Pdf | Form::Html | Form::View | Form::Svg))) => (page(content, form), form),
        (Data::Text(text), _) => return encoded(&with_newlines(text, arguments), arguments, false),
        (_, Some(form)) if is_table => {
            (Deliverable::of_argument(content).unwrap_or_else(|| records(content, money)), form)
        }
        (_, None) if is_table => {
            return Err(
                "for records or a workbook, the name must end in .csv, .tsv, .xlsx, .pdf, .html, .json, .md or .txt"
                    .into(),
            );
        }
        _ => return Err(format!("its content must be text, records, a workbook or a document, not {content}")),
    };
    match form {
        Form::Pdf => Ok(Source::Pdf(result)),
        Form::Csv => {
            let style = csv_style(arguments, if ending == "tsv" { b'\t' } else { b',' })?;
            encoded(&export(name, &result, |run| run.to_csv(&style))?, arguments, true)
        }
        Form::Json | Form::Text | Form::Markdown => {
            let bytes = export(name, &result, |run| run.to_file(form))?;
            encoded(&with_newlines(&String::from_utf8_lossy(&bytes), arguments), arguments, false)
        }
        _ => export(name, &result, |run| run.to_file(form)).map(Source::Bytes),
    }
}

fn export<T>(
    name: &str,
    result: &Deliverable,
    write: impl FnOnce(Finished<'_>) -> Result<T, ExportError>,
) -> Result<T, String> {
    let history = &History::default();
    write(Finished { script: name, run: None, result, history, dry_run: false }).map_err(|error| error.to_string())
}

/// Text with no tag in it would lose its lines as HTML.
fn page(content: &Data, form: Form) -> Deliverable {
    let is_markup = content
        .as_text()
        .is_some_and(|text| text.contains("</") || text.contains("/>") || text.trim_start().starts_with('<'));
    let format = match form {
        Form::Svg => OutputFormat::Image,
        _ if is_markup => OutputFormat::Html,
        _ => OutputFormat::Text,
    };
    Deliverable { format, value: content.to_json(), sheets: Vec::new(), money: Money::None }
}

fn records(content: &Data, money: &HashMap<&str, Currency>) -> Deliverable {
    let money = if money.is_empty() { Money::None } else { money_at(content, "/content".into(), money) };
    Deliverable { format: OutputFormat::Json, value: content.to_json(), sheets: Vec::new(), money }
}

fn money_at(value: &Data, place: String, money: &HashMap<&str, Currency>) -> Money {
    let within = |key: &str, part| money_at(part, format!("{place}{}", pointer::segment(key)), money);
    match value {
        Data::Number(_) => money.get(place.as_str()).copied().map_or(Money::None, Money::Amount),
        Data::List(items) => {
            Money::Within(items.iter().enumerate().map(|(at, item)| within(&at.to_string(), item)).collect())
        }
        Data::Dict(_) => Money::Within(value.fields().map(|(key, field)| within(key, field)).collect()),
        _ => Money::None,
    }
}

fn with_newlines(content: &str, arguments: &Data) -> String {
    text(arguments, "newline").map_or_else(|| content.into(), |end| content.replace("\r\n", "\n").replace('\n', end))
}

/// `is_for_spreadsheet` gives Unicode a byte order mark by default.
fn encoded(content: &str, arguments: &Data, is_for_spreadsheet: bool) -> Result<Source, String> {
    let encoding = TextEncoding::named(text(arguments, "encoding").unwrap_or("utf-8"))?;
    let has_mark = flag(arguments, "bom", is_for_spreadsheet && encoding.is_unicode() || encoding.needs_mark());
    encoding.encode(content, has_mark).map(Source::Bytes)
}
