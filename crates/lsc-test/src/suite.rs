//! A test file: what its cases share, and what each one gives and expects.
//!
//! A key that it does not know is an error, since a misspelt expectation would check nothing.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use logicscript::engine::project::{FileError, FileKind, Fixtures, read_file};
use logicscript::engine::vm::wording::{closest, listed};
use logicscript::engine::vm::{Data, Limits, Number, Source, Span};
use toml_edit::{Document, Item, TableLike, TomlError};

use crate::expectation::{Expected, Part};
use crate::value::{self, ReadError};

/// What the name of a test file ends in.
pub const ENDING: &str = ".test.toml";

const FIXTURE_KEYS: [&str; 4] = ["now", "connectors", "model", "person"];
const RUN_KEYS: [&str; 6] = ["fixtures", "inputs", "params", "limits", "dry_run", "allow_updates"];

#[derive(Debug)]
pub(crate) struct Suite {
    pub(crate) path: PathBuf,
    pub(crate) source: Source,
    /// A path, or else the name of an app.
    pub(crate) script: PathBuf,
    pub(crate) shared: Setup,
    pub(crate) cases: Vec<Case>,
}

#[derive(Debug)]
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) line: u32,
    pub(crate) setup: Setup,
    pub(crate) expected: Expected,
}

/// The settings that a file gives all its cases, or one case's overrides of them.
#[derive(Debug, Default)]
pub(crate) struct Setup {
    pub(crate) fixtures: Option<PathBuf>,
    /// Parts of a fixtures file, as a dict.
    pub(crate) changes: Vec<(Data, Data)>,
    pub(crate) inputs: Vec<(String, Data)>,
    pub(crate) params: Vec<(String, Data)>,
    pub(crate) limits: Vec<(String, Number)>,
    pub(crate) dry_run: Option<bool>,
    pub(crate) allow_updates: Option<bool>,
}

struct Reader<'a> {
    source: &'a Source,
    folder: &'a Path,
}

impl Suite {
    pub(crate) fn load(path: &Path) -> Result<Self, FileError> {
        Self::parse(path, &read_file(path, FileKind::Tests)?)
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, FileError> {
        // With one kind of line end, a text of several lines means the same however the file was saved.
        let source = Source::new(path.to_string_lossy(), text);
        let reader = Reader { source: &source, folder: path.parent().unwrap_or(Path::new("")) };
        let document = Document::parse(source.text()).map_err(|error| not_toml(source.text(), &error));
        document
            .and_then(|document| reader.suite(path, document.as_table()))
            .map_err(|(place, cause)| FileError::invalid(FileKind::Tests, source.name(), source.text(), place, cause))
    }
}

/// Adds advice for the TOML mistakes that come from habits in Python, JSON or spreadsheets.
fn not_toml(text: &str, error: &TomlError) -> ReadError {
    let rest = error.span().and_then(|place| text.get(place.start..)).unwrap_or_default();
    let cause = match (rest.split(|next: char| !next.is_alphanumeric()).next(), rest.as_bytes()) {
        (Some("None" | "null"), _) => "write None as nan".into(),
        (Some("True" | "False"), _) => "write true and false in lower case".into(),
        (_, [b',', b'0'..=b'9', ..] | [b'$', ..]) => "write a number with only its digits and a point".into(),
        _ if rest.starts_with('\u{a0}') => "this is a no-break space; type an ordinary one".into(),
        _ if rest.starts_with(['“', '”', '‘', '’']) => "this is a curly quote; type a straight one".into(),
        (_, [b':', ..]) => "write a field as name = value".into(),
        _ => format!("this is not TOML: {}", error.message()),
    };
    (error.span(), cause)
}

fn place_of(table: &dyn TableLike, key: &str) -> Option<Range<usize>> {
    table.key(key)?.span()
}

fn unknown_key<'a>(key: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match closest(key, known.clone()) {
        Some(meant) => format!("there is no key {key} here; did you mean {meant}?"),
        None => format!("there is no key {key} here; the keys are {}", listed(known)),
    }
}

impl Reader<'_> {
    fn suite(&self, path: &Path, table: &dyn TableLike) -> Result<Suite, ReadError> {
        let (mut shared, mut script, mut cases) = (Setup::default(), None, Vec::new());
        for (key, item) in table.iter() {
            let at_key = |cause: String| (place_of(table, key), cause);
            match (key, item) {
                ("case", Item::ArrayOfTables(tables)) => {
                    let mut names = HashSet::new();
                    for table in tables {
                        let case = self.case(table, table.span())?;
                        if !names.insert(case.name.clone()) {
                            return Err((place_of(table, "name"), format!("two cases are named \"{}\"", case.name)));
                        }
                        cases.push(case);
                    }
                }
                ("case", _) => return Err(at_key("each case begins with a line [[case]]".into())),
                ("script" | "app", _) if script.is_some() => return Err(at_key("give script or app, not both".into())),
                ("script" | "app", _) => {
                    let name = item.as_str().ok_or_else(|| at_key(format!("{key} is a text between quotes")))?;
                    // A path that is only a name could be taken for an app.
                    let folder = if self.folder.as_os_str().is_empty() { Path::new(".") } else { self.folder };
                    script = Some(if key == "app" { name.into() } else { folder.join(name) });
                }
                _ if key == "name" || key.parse::<Part>().is_ok() => {
                    return Err(at_key(format!("{key} belongs to one case, so put it under a line [[case]]")));
                }
                _ => self.setting(&mut shared, table, key, &["script", "app", "case"])?,
            }
        }
        let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(ENDING));
        let beside = stem.map(|stem| path.with_file_name(format!("{stem}.py"))).filter(|script| script.exists());
        let script = script.or(beside).ok_or_else(|| {
            let beside = stem.map_or("no script of the same name".into(), |stem| format!("no {stem}.py"));
            (None, format!("there is {beside} beside it; name its script with a first line script = \"….py\""))
        })?;
        if cases.is_empty() {
            return Err((None, "there is no case; each one begins with a line [[case]]".into()));
        }
        Ok(Suite { path: path.into(), source: self.source.clone(), script, shared, cases })
    }

    fn case(&self, table: &dyn TableLike, header: Option<Range<usize>>) -> Result<Case, ReadError> {
        let (mut setup, mut expected) = (Setup::default(), Expected::default());
        for (key, item) in table.iter().filter(|(key, _)| *key != "name") {
            match key.parse() {
                Ok(part) => {
                    let data = value::read(item, self.source.text())?;
                    expected.add(part, data).map_err(|cause| (place_of(table, key), cause))?;
                }
                Err(_) => self.setting(&mut setup, table, key, &["name", "result", "writes", "failure", "question"])?,
            }
        }
        let name = table.get("name").and_then(Item::as_str).filter(|name| !name.trim().is_empty());
        let name = name.ok_or_else(|| (header.clone(), "this case needs a line name = \"what it shows\"".into()))?;
        let start = header.unwrap_or_default().start;
        Ok(Case { name: name.into(), line: self.source.line_of(Span::new(start, start)), setup, expected })
    }

    /// `others` are the keys that the table may have besides.
    fn setting(&self, setup: &mut Setup, table: &dyn TableLike, key: &str, others: &[&str]) -> Result<(), ReadError> {
        let at_key = |cause: String| (place_of(table, key), cause);
        let fields = |data: &Data| data.fields().map(|(name, value)| (name.to_owned(), value.clone())).collect();
        match (key, value::read(table.get(key).unwrap_or(&Item::None), self.source.text())?) {
            ("fixtures", Data::Text(file)) => setup.fixtures = Some(self.folder.join(file)),
            ("inputs", Data::Text(file)) => setup.inputs = fields(&self.inputs(&file).map_err(at_key)?),
            ("inputs", inputs @ Data::Dict(_)) => setup.inputs = fields(&inputs),
            ("params", params @ Data::Dict(_)) => setup.params = fields(&params),
            ("limits", limits @ Data::Dict(_)) => {
                for (name, value) in limits.fields() {
                    let number = value.as_number().ok_or_else(|| at_key(format!("the limit {name} is a number")))?;
                    Limits::default().set(name, number).map_err(|error| at_key(error.to_string()))?;
                    setup.limits.push((name.into(), number));
                }
            }
            ("dry_run", Data::Bool(truth)) => setup.dry_run = Some(truth),
            ("allow_updates", Data::Bool(truth)) => setup.allow_updates = Some(truth),
            ("fixtures", _) => return Err(at_key("fixtures is the path of a JSON file, between quotes".into())),
            ("inputs" | "params" | "limits", _) => return Err(at_key(format!("write {key} = {{ name = value }}"))),
            ("dry_run" | "allow_updates", _) => return Err(at_key(format!("{key} is true or false"))),
            (_, part) if FIXTURE_KEYS.contains(&key) => {
                let change = (Data::from(key), part);
                Fixtures::default().with(std::slice::from_ref(&change)).map_err(at_key)?;
                setup.changes.push(change);
            }
            _ => return Err(at_key(unknown_key(key, others.iter().chain(&RUN_KEYS).chain(&FIXTURE_KEYS).copied()))),
        }
        Ok(())
    }

    fn inputs(&self, file: &str) -> Result<Data, String> {
        let text = read_file(&self.folder.join(file), FileKind::Inputs).map_err(|error| error.to_string())?;
        match Data::from_json(&text).map_err(|error| format!("in the inputs {file}: {error}"))? {
            inputs @ Data::Dict(_) => Ok(inputs),
            _ => Err(format!("the inputs {file} must be one JSON object, with a key for each input")),
        }
    }
}
