//! The tools of a folder. Most of these modules read CSV, xlsx and JSON files as rows.
//!
//! The script says what type each column has, so the same table gives the same rows in any format, and no value in a
//! file can change a column's type. What could be read in two ways is refused, with the argument that settles it.

mod archive;
mod cell;
mod columns;
mod dates;
mod delimited;
mod document;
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
mod save;
mod signature;
mod statement;
mod sums;
mod table;
mod totals;
mod workbook;

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use lsc_vm::wording::{counted, quoted};
use lsc_vm::{CallError, JsonText, LeftOut, Preparation, ToolCall, ToolReply};
use serde_json::json;

use self::folder::Folder;
use self::options::Options;
use self::save::Saver;
pub(super) use self::save::check as check_save;
use self::workbook::Workbook;
use crate::content::digest;
use crate::document_store::UPLOAD_PREFIX;
use crate::live::documents::Documents;
use crate::live::error::SetupError;
use crate::live::secrets;
use crate::live::service::{Service, Setup};
use crate::live::sizes::Sizes;

#[derive(Debug)]
pub(crate) struct Files {
    folder: Folder,
    /// As the config has it, so that a run goes on in a project that has been moved.
    named: String,
    documents: Documents,
    saver: Saver,
    sizes: Sizes,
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
    rows: lsc_vm::Rows,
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
        let (documents, saver, sizes) = (setup.documents.clone(), Saver::new(setup), setup.sizes.clone());
        Folder::open(&folder).map(|folder| Self { folder, named, documents, saver, sizes }).map_err(|cause| {
            setup
                .unusable(format!("its folder {} cannot be opened: {cause}", folder.display()))
                .with_help("The folder is taken from where lsc.toml is.")
        })
    }

    fn answer(&self, tool: &str, options: &Options) -> Result<ToolReply> {
        if tool == "list_files" {
            return Ok(ToolReply::Data(parsed(json!(self.folder.list(options.pattern.as_deref())?))?));
        }
        let bytes = self.read(&options.path)?;
        let sha256 = digest(&bytes);
        let Rows { rows, left_out } = match tool {
            "read_document" => {
                Rows::whole(document::keep(&options.path, &bytes, &sha256, &self.documents)?.to_record())?
            }
            "read_statement" => statement::read(&bytes, options)?,
            _ => read_table(tool, &bytes, options)?,
        };
        Ok(ToolReply::Rows { rows, left_out, sha256: Some(sha256) })
    }

    /// A file of the folder, or one that the runner gave.
    fn read(&self, path: &str) -> Result<Vec<u8>> {
        let bytes = match path.starts_with(UPLOAD_PREFIX) {
            true => self
                .documents
                .store()
                .upload(path)?
                .ok_or("This run was given no such file. Pass a File input as it is.")?,
            false => self.folder.read(path, self.sizes.file())?,
        };
        if bytes.is_empty() { Err("The file is empty. Export it again.".into()) } else { Ok(bytes) }
    }
}

fn read_table(tool: &str, bytes: &[u8], options: &Options) -> Result<Rows> {
    let format = Format::of(options.path.as_ref()).ok_or_else(|| match statement::is_statement(bytes) {
        true => "It is a bank statement. Read it with read_statement.",
        false => "Only CSV, xlsx and JSON files are read. Save it as one of those, with that ending to its name.",
    })?;
    signature::check(format, bytes)?;
    match (tool, format) {
        ("list_sheets", Format::Workbook) => Rows::whole(json!(Workbook::open(bytes, options)?.visible_sheets())),
        ("list_sheets", _) => Err("Only a workbook has sheets.".into()),
        (_, Format::Workbook) => Workbook::open(bytes, options)?.rows(),
        (_, Format::Delimited) => delimited::rows(&decode(bytes, options.encoding.as_deref())?, options),
        (_, Format::Json) => json::rows(&decode(bytes, options.encoding.as_deref())?, options),
        (_, Format::JsonLines) => json::rows_of_lines(&decode(bytes, options.encoding.as_deref())?, options),
    }
}

impl Rows {
    fn whole(json: impl ToString) -> Result<Self> {
        Ok(Self { rows: parsed(json)?.into(), left_out: Vec::new() })
    }
}

fn parsed(json: impl ToString) -> Result<JsonText> {
    Ok(JsonText::parse(json.to_string()).map_err(|error| format!("It is not JSON: {error}."))?)
}

impl Service for Files {
    fn prepare(&mut self, write: &Preparation) -> Result<(), CallError> {
        if write.call.tool == save::TOOL { self.saver.prepare(&self.folder, write) } else { Ok(()) }
    }

    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        if call.tool == save::TOOL && call.write {
            return self.saver.save(&self.folder, call);
        }
        let options = Options::read(call.arguments.as_str()).map_err(CallError::Refused)?;
        let options = Options { sizes: self.sizes.clone(), ..options };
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
fn decode<'a>(bytes: &'a [u8], encoding: Option<&str>) -> Result<std::borrow::Cow<'a, str>> {
    let named = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| format!("There is no encoding {}. Write it like \"windows-1252\".", quoted(label)))
    };
    let (text, encoding, has_errors) = encoding.map_or(Ok(UTF_8), named)?.decode(bytes);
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
