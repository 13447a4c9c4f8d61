//! A folder of CSV, xlsx and JSON files, read as rows.
//!
//! The script says what type each column has, so the same table gives the same rows in any format, and no value in a
//! file can change a column's type. What could be read in two ways is refused, with the argument that settles it.

mod archive;
mod cell;
mod columns;
mod dates;
mod delimited;
mod ends;
mod evidence;
mod folder;
mod formats;
mod formulas;
mod header;
mod json;
mod json_lists;
mod labels;
mod layout;
mod leading_totals;
mod left_out;
mod merges;
mod notes;
mod numbers;
mod options;
mod quotes;
mod signature;
mod sums;
mod table;
mod totals;
mod workbook;

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use lsc_vm::wording::{counted, quoted};
use lsc_vm::{CallError, JsonText, LeftOut, ToolCall, ToolReply};
use serde_json::json;
use sha2::{Digest, Sha256};

use self::folder::Folder;
use self::options::Options;
use self::workbook::Workbook;
use crate::live::error::SetupError;
use crate::live::secrets;
use crate::live::service::{Service, Setup};

#[derive(Debug)]
pub(crate) struct Files {
    folder: Folder,
    /// As the config has it, so that a run goes on in a project that has been moved.
    named: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Delimited,
    Workbook,
    Json,
    JsonLines,
}

/// What a tool answers.
struct Rows {
    /// A list.
    json: String,
    left_out: Vec<LeftOut>,
}

/// Why a file gives no rows. The problem is whole sentences, and ends with what to do.
#[derive(Debug)]
struct Unreadable {
    sheet: Option<String>,
    place: Option<Place>,
    problem: String,
}

/// A word such as `line`, and its number from 1.
type Place = (&'static str, usize);

type Result<T, E = Unreadable> = std::result::Result<T, E>;

impl Files {
    pub(crate) fn open(setup: &Setup<'_>) -> Result<Self, SetupError> {
        let folder = setup.config.folder.as_deref().ok_or_else(|| {
            setup.unusable("it has no folder").with_help("In lsc.toml, give it one, such as folder = \"data\".")
        })?;
        let named = secrets::expand(folder).map_err(|unset| setup.unusable(unset))?;
        let folder = setup.folder.join(&named);
        Folder::open(&folder).map(|folder| Self { folder, named }).map_err(|cause| {
            setup
                .unusable(format!("its folder {} cannot be opened: {cause}", folder.display()))
                .with_help("The folder is taken from where lsc.toml is.")
        })
    }

    fn answer(&self, tool: &str, options: &Options) -> Result<ToolReply> {
        let whole = |list: serde_json::Value| Rows { json: list.to_string(), left_out: Vec::new() };
        let parsed = |json| JsonText::parse(json).map_err(|error| format!("It is not JSON: {error}."));
        if tool == "list_files" {
            return Ok(ToolReply::Data(parsed(json!(self.folder.list(options.pattern.as_deref())?).to_string())?));
        }
        let (format, bytes) = self.folder.read(&options.path)?;
        let Rows { json, left_out } = match (tool, format) {
            ("list_sheets", Format::Workbook) => Ok(whole(json!(Workbook::open(&bytes)?.visible_sheets()))),
            ("list_sheets", _) => Err("Only a workbook has sheets.".into()),
            (_, Format::Workbook) => Workbook::open(&bytes)?.rows(options),
            (_, Format::Delimited) => delimited::rows(&decode(&bytes, options)?, options),
            (_, Format::Json) => json::rows(&decode(&bytes, options)?, options),
            (_, Format::JsonLines) => json::rows_of_lines(&decode(&bytes, options)?, options),
        }?;
        Ok(ToolReply::Rows { rows: parsed(json)?, left_out, sha256: Some(format!("{:x}", Sha256::digest(&bytes))) })
    }
}

impl Service for Files {
    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        let options = Options::read(call.arguments.as_str()).map_err(CallError::Refused)?;
        self.answer(&call.tool, &options).map_err(|unreadable| CallError::Refused(unreadable.about(&options.path)))
    }

    fn probe(&mut self) -> Result<String, CallError> {
        let files = self.folder.list(None).map_err(|unreadable| CallError::Refused(unreadable.problem))?;
        Ok(format!("{} in {}", counted(files.len(), "file"), self.folder.path().display()))
    }

    fn destination(&self) -> String {
        self.named.clone()
    }
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" | "tsv" | "tab" | "txt" => Some(Self::Delimited),
            "xlsx" | "xlsm" => Some(Self::Workbook),
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            _ => None,
        }
    }
}

/// A byte-order mark wins over the argument.
fn decode<'a>(bytes: &'a [u8], options: &Options) -> Result<std::borrow::Cow<'a, str>> {
    let named = |label: &String| {
        Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| format!("There is no encoding {}. Write it like \"windows-1252\".", quoted(label)))
    };
    let (text, encoding, has_errors) = options.encoding.as_ref().map_or(Ok(UTF_8), named)?.decode(bytes);
    let Some((before, after)) = text.split_once(char::REPLACEMENT_CHARACTER).filter(|_| has_errors) else {
        return Ok(text);
    };
    let (start, end) = (before.rsplit(['\n', ',', ';', '\t']).next(), after.split(['\r', '\n', ',', ';', '\t']).next());
    let problem = format!(
        "{} is not {} text. Name the file's encoding, such as encoding=\"windows-1252\" for Excel in Western Europe and \
         the Americas, or save the file as UTF-8.",
        quoted(&format!("{}?{}", start.unwrap_or_default(), end.unwrap_or_default())),
        encoding.name(),
    );
    Err(Unreadable::at(("line", before.matches('\n').count() + 1), problem))
}

impl Unreadable {
    fn at(place: Place, problem: impl Into<String>) -> Self {
        Self { sheet: None, place: Some(place), problem: problem.into() }
    }

    fn about(self, path: &str) -> String {
        let sheet = self.sheet.map(|sheet| format!(", sheet {}", quoted(&sheet))).unwrap_or_default();
        let place = self.place.map(|(word, number)| format!(", {word} {number}")).unwrap_or_default();
        if path.is_empty() { self.problem } else { format!("{path}{sheet}{place}: {}", self.problem) }
    }
}

impl<T: Into<String>> From<T> for Unreadable {
    fn from(problem: T) -> Self {
        Self { sheet: None, place: None, problem: problem.into() }
    }
}
