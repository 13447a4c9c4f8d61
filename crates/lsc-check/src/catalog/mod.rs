//! What is known about connectors before a run: their tools, what each takes, and whether it may write.
//!
//! A tool is a write unless its connector says that it only reads.

mod upgrade;

use std::sync::Arc;

use lsc_stdlib::{Data, json_schema};
use serde::{Deserialize, Serialize};

/// Marks the schema of an argument that goes beyond the language guide.
pub const EXTENSION: &str = "x-extension";
/// Marks the schema of a tool that makes files, and so can be given a workbook.
pub const TAKES_WORKBOOKS: &str = "x-takes-workbooks";

/// Which write gates a check enforces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gates {
    /// A dry run, which starts whatever the gates say.
    None,
    /// `lsc check`: the app's gate belongs with the script, while a connector's may differ where it runs.
    App { allow_updates: bool },
    /// A real run: the app's gate, and those of each connector that it writes to.
    All { allow_updates: bool },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    #[serde(deserialize_with = "upgrade::connectors")]
    pub connectors: Vec<Connector>,
    /// Whether connectors may exist that are not listed, as for a script that is checked on its own.
    #[serde(skip)]
    pub open: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Connector {
    /// As the config spells it, such as `Billing (EU)`.
    pub name: String,
    /// What the app's script calls it. These names come before those of any other connector.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bound_names: Vec<String>,
    /// The config's `type`.
    pub kind: Option<String>,
    /// `None` unless its type is built in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<System>,
    /// `None` while its tools are unknown.
    pub tools: Option<Arc<[Tool]>>,
    /// Names of tools that the config vouches for as reads. `*` stands for any characters.
    pub reads: Vec<String>,
    /// Names of tools that count as writes whatever else says that they read.
    pub writes: Vec<String>,
    pub allow_updates: bool,
    pub read_only: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub read: bool,
    /// A JSON Schema of its arguments. Without one it takes any.
    pub schema: Option<Data>,
}

/// What the checker and the VM need to know about a built-in type of connector. Runs store it with their catalog.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct System {
    /// As messages spell it.
    pub name: String,
    /// Another name by which a script can call a connector of this type.
    pub alias: Option<String>,
    /// The names of its built-in write tools. `*` stands for any characters.
    pub writes: Vec<String>,
    pub takes_queries: bool,
    /// The fields that a query without `select=` gives. Empty if it gives all of them.
    pub default_fields: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unresolved {
    Unknown,
    /// The names of the connectors that it could mean.
    Ambiguous(Vec<String>),
}

/// A gate that would refuse a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClosedGate {
    App,
    Connector,
    Connection,
}

impl Catalog {
    /// Looks a connector up by the app's binding, then by name, and then by type. A type must fit only one connector.
    pub fn connector(&self, identifier: &str) -> Result<&Connector, Unresolved> {
        let is_bound = |connector: &&Connector| connector.bound_names.iter().any(|name| name == identifier);
        if let Some(bound) = self.connectors.iter().find(is_bound) {
            return Ok(bound);
        }
        let only = |matches: &dyn Fn(&Connector) -> bool| {
            let found: smallvec::SmallVec<[_; 1]> = self.connectors.iter().filter(|it| matches(it)).collect();
            match found[..] {
                [] => Err(Unresolved::Unknown),
                [connector] => Ok(connector),
                _ => Err(Unresolved::Ambiguous(found.iter().map(|connector| connector.name.clone()).collect())),
            }
        };
        match only(&|connector| spells(identifier, &connector.name)) {
            Err(Unresolved::Unknown) => only(&|connector| connector.has_type(identifier)),
            by_name => by_name,
        }
    }

    /// Takes from `other` the connectors that are missing here, or whose tools are not known.
    pub fn fill_in_from(&mut self, other: &Self) {
        for connector in &other.connectors {
            match self.connectors.iter_mut().find(|own| own.name == connector.name) {
                Some(own) if own.tools.is_none() => own.clone_from(connector),
                Some(_) => {}
                None => self.connectors.push(connector.clone()),
            }
        }
    }

    /// Each connector under its own name as a script writes it, and under its other names too.
    pub fn names(&self) -> impl Iterator<Item = (String, &Connector)> {
        let mut names: Vec<String> = self.connectors.iter().map(Connector::identifier).collect();
        let bound = self.connectors.iter().flat_map(|connector| &connector.bound_names).map(String::as_str);
        for alias in bound.chain(self.connectors.iter().filter_map(Connector::alias)) {
            if !names.iter().any(|name| name == alias) {
                names.push(alias.into());
            }
        }
        names.into_iter().filter_map(|name| self.connector(&name).ok().map(|connector| (name, connector)))
    }

    /// Whether a call counts as a write. It does unless something says that it only reads.
    pub fn is_write(&self, connector: &str, tool: &str) -> bool {
        !self.connector(connector).is_ok_and(|connector| connector.only_reads(tool))
    }
}

impl Connector {
    /// A connector with no type, unknown tools and closed gates.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// How a script writes its name.
    pub fn identifier(&self) -> String {
        identifier(&self.name)
    }

    /// Empty while its tools are unknown.
    pub fn known_tools(&self) -> &[Tool] {
        self.tools.as_deref().unwrap_or_default()
    }

    /// Whether `query` can be used with it.
    pub fn takes_queries(&self) -> bool {
        self.system.as_ref().is_some_and(|system| system.takes_queries)
    }

    fn alias(&self) -> Option<&str> {
        self.system.as_ref()?.alias.as_deref()
    }

    fn has_type(&self, name: &str) -> bool {
        self.kind.as_deref().is_some_and(|kind| kind.eq_ignore_ascii_case(name)) || self.alias() == Some(name)
    }

    /// The tool that a script means by this identifier: the one with that very name, or the only one spelt so.
    pub fn tool(&self, identifier: &str) -> Option<&Tool> {
        let tools = self.tools.as_deref()?;
        let mut spelt = tools.iter().filter(|tool| spells(identifier, &tool.name));
        tools.iter().find(|tool| tool.name == identifier).or_else(|| spelt.next().filter(|_| spelt.next().is_none()))
    }

    /// The config cannot turn a built-in write into a read.
    pub fn only_reads(&self, identifier: &str) -> bool {
        let tool = self.tool(identifier);
        let name = tool.map_or(identifier, |tool| &tool.name);
        let listed = |patterns: &[String]| patterns.iter().any(|pattern| matches_tool(pattern, name));
        let is_built_in_write = || self.system.as_ref().is_some_and(|system| listed(&system.writes));
        !listed(&self.writes) && (tool.is_some_and(|tool| tool.read) || listed(&self.reads) && !is_built_in_write())
    }

    pub fn closed_gates(&self, app_allows_updates: bool) -> impl Iterator<Item = ClosedGate> + use<> {
        let gates = [
            (!app_allows_updates, ClosedGate::App),
            (!self.allow_updates, ClosedGate::Connector),
            (self.read_only, ClosedGate::Connection),
        ];
        gates.into_iter().filter_map(|(closed, gate)| closed.then_some(gate))
    }
}

impl ClosedGate {
    /// A clause such as `Allow updates is off for the app`.
    pub fn reason(self, connector: &str) -> String {
        match self {
            Self::App => "Allow updates is off for the app".into(),
            Self::Connector => format!("Allow updates is off for the connector {connector}"),
            Self::Connection => format!("the connection to {connector} is read-only, so it takes no updates"),
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::App => "Pass --allow-updates, or set allow_updates = true for the app in lsc.toml.",
            Self::Connector => "Set allow_updates to true for the connector, in lsc.toml or in the fixtures.",
            Self::Connection => "Set access = \"read-write\" for the connector in lsc.toml.",
        }
    }
}

impl Tool {
    /// How a script writes its name.
    pub fn identifier(&self) -> String {
        identifier(&self.name)
    }

    /// Whether an entry of `reads` or `writes` means it.
    pub fn matches(&self, pattern: &str) -> bool {
        matches_tool(pattern, &self.name)
    }

    /// The only arguments that it takes, or `None` if it takes others too.
    pub fn argument_names(&self) -> Option<impl Iterator<Item = &str> + Clone> {
        closed_properties(self.schema.as_ref()?).map(|properties| properties.fields().map(|(name, _)| name))
    }

    /// The name and the schema of each argument that the tool lists.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, &Data)> {
        self.schema.iter().flat_map(json_schema::properties)
    }

    pub fn takes_workbooks(&self) -> bool {
        self.schema.as_ref().is_some_and(|schema| schema.get(TAKES_WORKBOOKS).is_some())
    }

    pub fn required_arguments(&self) -> impl Iterator<Item = &str> {
        self.schema.iter().flat_map(json_schema::required)
    }

    /// `path` is how the script calls the tool.
    pub fn no_such_argument(&self, path: &str, argument: &str) -> String {
        let schema_of = |name: &str| self.schema.as_ref()?.get("properties")?.get(name);
        let is_extension = |name: &&str| schema_of(name).is_some_and(|schema| schema.get(EXTENSION).is_some());
        let (extensions, names): (Vec<&str>, Vec<&str>) =
            self.argument_names().into_iter().flatten().partition(is_extension);
        let also = if extensions.is_empty() { String::new() } else { format!(" Also: {}.", extensions.join(", ")) };
        match names.is_empty() {
            true => format!("{path} has no argument {argument}. It takes none."),
            false => format!("{path} has no argument {argument}. It takes: {}.{also}", names.join(", ")),
        }
    }
}

/// A tool's arguments are closed unless its schema opens them, since a misspelt one would be dropped in silence.
fn closed_properties(schema: &Data) -> Option<&Data> {
    let open = matches!(schema.get("additionalProperties"), Some(Data::Bool(true) | Data::Dict(_)));
    schema.get("properties").filter(|_| !open && schema.get("patternProperties").is_none())
}

/// Each run of spaces and punctuation is one underscore, and there is none at either end.
pub fn identifier(name: &str) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// `*` in the pattern stands for any characters.
pub fn matches_tool(pattern: &str, name: &str) -> bool {
    matches_stars(pattern, name) || matches_stars(pattern, &identifier(name))
}

fn matches_stars(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |inner, part| Some(inner.split_once(part)?.1))).is_some()
}

fn spells(written: &str, name: &str) -> bool {
    written == name || name.contains(|c: char| !c.is_alphanumeric() && c != '_') && identifier(name) == written
}
