//! `lsc.lock`: the tools that connectors listed, so that a script can be checked without reaching them.
//!
//! It holds only what a server said. The config's `reads` and `writes` are applied on top of it, as they are to a live
//! list. The same tools always give the same text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use lsc_vm::Data;
use lsc_vm::catalog::Tool;
use lsc_vm::wording::listed;
use serde::{Deserialize, Serialize};

use crate::file::{FileError, FileKind, read_file};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default)]
pub struct Lock {
    pub connectors: BTreeMap<String, Arc<[Tool]>>,
}

/// One way in which a connector is no longer as it was locked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Drift {
    #[serde(flatten)]
    pub change: Change,
    pub connector: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
}

/// The gravest comes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    BecameWrite,
    BecameRead,
    Removed,
    Arguments { added: Vec<String>, removed: Vec<String>, changed: Vec<String> },
    Added,
    Description,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with version and connectors")]
struct LockFile {
    version: u32,
    connectors: BTreeMap<String, BTreeMap<String, LockedTool>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with read, description and inputSchema")]
struct LockedTool {
    read: bool,
    description: String,
    #[serde(rename = "inputSchema")]
    schema: Option<Data>,
}

impl Lock {
    /// Where there is no file, nothing is locked.
    pub fn load(path: &Path) -> Result<Self, FileError> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object with version and connectors")]
        struct Versioned {
            version: u32,
        }
        if !path.exists() {
            return Ok(Self::default());
        }
        let (kind, name) = (FileKind::Lock, path.to_string_lossy());
        let text = read_file(path, kind)?;
        let invalid = |error| {
            let mut error = FileError::from_serde(kind, &name, &text, &error);
            if let FileError::Invalid { cause, .. } = &mut error {
                cause.push_str("; `lsc lock` writes it anew");
            }
            error
        };
        let Versioned { version } = serde_json::from_str(&text).map_err(invalid)?;
        if version != VERSION {
            let cause = format!("it has format {version}, and this lsc reads format {VERSION}");
            return Err(FileError::invalid(kind, &name, &text, None, cause));
        }
        let file: LockFile = serde_json::from_str(&text).map_err(invalid)?;
        let tool = |(name, LockedTool { read, description, schema })| Tool { name, description, read, schema };
        let connectors = file.connectors.into_iter().map(|(name, tools)| (name, tools.into_iter().map(tool).collect()));
        Ok(Self { connectors: connectors.collect() })
    }

    /// What is different in `now`, the gravest first.
    pub fn drift(&self, now: &Self) -> Vec<Drift> {
        let mut drift = Vec::new();
        for connector in self.connectors.keys().chain(now.connectors.keys()).collect::<BTreeSet<_>>() {
            let mut note = |tool: Option<&str>, change| {
                drift.push(Drift { change, connector: connector.clone(), tool: tool.map(String::from) });
            };
            let (before, after) = match (self.tools_of(connector), now.tools_of(connector)) {
                (Some(before), Some(after)) => (before, after),
                (before, _) => {
                    note(None, if before.is_some() { Change::Removed } else { Change::Added });
                    continue;
                }
            };
            after.keys().filter(|name| !before.contains_key(*name)).for_each(|name| note(Some(name), Change::Added));
            for (name, tool) in before {
                let changes = after.get(name).map_or(vec![Change::Removed], |after| changes(tool, after));
                changes.into_iter().for_each(|change| note(Some(name), change));
            }
        }
        drift.sort();
        drift
    }

    fn tools_of(&self, connector: &str) -> Option<BTreeMap<&str, &Tool>> {
        Some(self.connectors.get(connector)?.iter().map(|tool| (tool.name.as_str(), tool)).collect())
    }
}

fn changes(before: &Tool, after: &Tool) -> Vec<Change> {
    let mut changes = Vec::new();
    if before.read != after.read {
        changes.push(if after.read { Change::BecameRead } else { Change::BecameWrite });
    }
    if before.schema.as_ref().map(canonical) != after.schema.as_ref().map(canonical) {
        let (before, after) = (arguments(before), arguments(after));
        let (changed, added) = after
            .iter()
            .filter(|(name, argument)| before.get(*name) != Some(argument))
            .map(|(name, _)| name.clone())
            .partition(|name| before.contains_key(name));
        let removed = before.into_keys().filter(|name| !after.contains_key(name)).collect();
        changes.push(Change::Arguments { added, removed, changed });
    }
    changes.extend((before.description != after.description).then_some(Change::Description));
    changes
}

/// The schema of each argument, and whether it is required.
fn arguments(tool: &Tool) -> BTreeMap<String, (Data, bool)> {
    let is_required = |name| tool.required_arguments().any(|required| required == name);
    tool.arguments().map(|(name, schema)| (name.into(), (canonical(schema), is_required(name)))).collect()
}

/// Some servers give the keys of a schema, and its required names, in another order each time.
fn canonical(schema: &Data) -> Data {
    match schema {
        Data::Dict(_) => {
            let mut fields: BTreeMap<_, _> = schema.fields().map(|(key, value)| (key, canonical(value))).collect();
            if let Some(Data::List(names)) = fields.get_mut("required") {
                names.sort_by_cached_key(Data::to_string);
            }
            Data::record(fields)
        }
        Data::List(items) => Data::List(items.iter().map(canonical).collect()),
        plain => plain.clone(),
    }
}

/// The text of the file.
impl fmt::Display for Lock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let locked = |Tool { name, description, read, schema }: &Tool| {
            let (description, schema) = (description.clone(), schema.as_ref().map(canonical));
            (name.clone(), LockedTool { read: *read, description, schema })
        };
        let connectors = self.connectors.iter().map(|(name, tools)| (name.clone(), tools.iter().map(locked).collect()));
        let file = LockFile { version: VERSION, connectors: connectors.collect() };
        writeln!(out, "{}", serde_json::to_string_pretty(&file).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.connector)?;
        self.tool.iter().try_for_each(|tool| write!(out, ".{tool}"))?;
        match &self.change {
            Change::BecameWrite => out.write_str(" was a read, and is now a write"),
            Change::BecameRead => out.write_str(" was a write, and now claims to be a read"),
            Change::Removed => out.write_str(" is gone"),
            Change::Added => out.write_str(" is new"),
            Change::Description => out.write_str(" has another description"),
            Change::Arguments { added, removed, changed } => {
                out.write_str(" has other arguments")?;
                let parts = [("new", added), ("gone", removed), ("changed", changed)].into_iter();
                let mut parts = parts.filter(|(_, names)| !names.is_empty());
                parts.try_for_each(|(what, names)| write!(out, "; {what}: {}", listed(names)))
            }
        }
    }
}
