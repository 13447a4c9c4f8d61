//! Which connectors and tools an agent's scripts have, by `tools` and `hide` in the `[mcp]` table.
//!
//! A hidden name is removed from the catalog, so it gives the same error as a name that never existed. Entries are
//! resolved to the connectors' own names, so an alias cannot bypass them.

use logicscript::engine::project::Project;
use logicscript::engine::vm::Catalog;
use logicscript::engine::vm::catalog::{Connector, Tool, Unresolved};
use lsc_stdlib::wording::listed;

use crate::error::ServeError;

/// The tool name that stands for a connector's `query` in the `[mcp]` table.
const QUERY: &str = "query";

#[derive(Clone, Debug)]
pub(crate) struct Scope {
    allowed: Vec<Entry>,
    hidden: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    connector: String,
    /// `None` for the whole connector.
    tools: Option<String>,
}

impl Scope {
    pub(crate) fn of(files: &Project) -> Result<Self, ServeError> {
        let (mut catalog, table) = (files.catalog(), &files.config.mcp);
        // A project with no connectors gets placeholder connectors, which cannot be called.
        if catalog.open {
            catalog.connectors.clear();
        }
        let entries =
            |written: &[String]| written.iter().map(|one| Entry::read(one, &catalog)).collect::<Result<_, _>>();
        let whole = |connector: &Connector| Entry { connector: connector.name.clone(), tools: None };
        let allowed =
            table.tools.as_deref().map_or_else(|| Ok(catalog.connectors.iter().map(whole).collect()), entries)?;
        let mut scope = Self { allowed, hidden: entries(&table.hide)? };
        for connector in &catalog.connectors {
            check_entries("tools", &scope.allowed, connector)?;
            scope.check_hidden(connector)?;
            scope.close_queries(connector);
        }
        Ok(scope)
    }

    pub(crate) fn narrow(&self, catalog: &mut Catalog) {
        catalog.open = false;
        catalog.connectors.retain(|connector| self.shows(&connector.name));
        for connector in &mut catalog.connectors {
            let shown =
                |tools: &[Tool]| tools.iter().filter(|tool| self.shows_tool(&connector.name, tool)).cloned().collect();
            connector.tools = connector.tools.as_deref().map(shown);
        }
    }

    pub(crate) fn shows(&self, connector: &str) -> bool {
        self.allowed.iter().any(|entry| entry.connector == connector)
            && !self.hidden.iter().any(|entry| entry.connector == connector && entry.tools.is_none())
    }

    pub(crate) fn shows_tool(&self, connector: &str, tool: &Tool) -> bool {
        let covers = |entry: &Entry| entry.covers(connector, tool);
        self.allowed.iter().any(covers) && !self.hidden.iter().any(covers)
    }

    pub(crate) fn may_query(&self, connector: &str) -> bool {
        self.shows_tool(connector, &query())
    }

    /// An entry of `hide` that fits no tool is likely misspelt, and would leave open what it was meant to close.
    pub(crate) fn check_hidden(&self, connector: &Connector) -> Result<(), ServeError> {
        check_entries("hide", &self.hidden, connector)
    }

    /// A query tool can read the same data as a hidden read tool. So once a read is hidden, each query tool must be
    /// allowed by name.
    fn close_queries(&mut self, connector: &Connector) {
        let (name, mut reads) = (&connector.name, tools_of(connector));
        reads.retain(|tool| tool.read);
        let hides_a_read = reads.iter().any(|tool| !self.shows_tool(name, tool));
        let Some(rules) = lsc_connectors::query_rules(connector).filter(|_| hides_a_read) else { return };
        let is_query = |tool: &Tool| tool.name == QUERY || rules.general_reads.contains(&&*tool.name);
        let entry = |tool: Tool| Entry { connector: name.clone(), tools: Some(tool.name) };
        let queries = reads.into_iter().filter(is_query).map(entry);
        self.hidden.extend(queries.filter(|entry| !self.allowed.contains(entry)));
    }
}

impl Entry {
    fn read(written: &str, catalog: &Catalog) -> Result<Self, ServeError> {
        let is_whole_name = catalog.connectors.iter().any(|connector| connector.name == written);
        let (name, tools) = written.split_once('.').filter(|_| !is_whole_name).unwrap_or((written, "*"));
        let connector = catalog.connector(name).map_err(|unresolved| match unresolved {
            Unresolved::Ambiguous(names) => ServeError::Table(format!("{name} could be any of {}", listed(names))),
            Unresolved::Unknown => {
                let known = listed(catalog.connectors.iter().map(Connector::identifier));
                let known = if known.is_empty() { "there are none".into() } else { format!("they are {known}") };
                ServeError::Table(format!("{name} is not one of the connectors; {known}"))
            }
        })?;
        Ok(Self { connector: connector.name.clone(), tools: (tools != "*").then(|| tools.into()) })
    }

    fn covers(&self, connector: &str, tool: &Tool) -> bool {
        self.connector == connector && self.tools.as_ref().is_none_or(|pattern| tool.matches(pattern))
    }
}

fn check_entries(key: &str, entries: &[Entry], connector: &Connector) -> Result<(), ServeError> {
    let tools = tools_of(connector);
    let own = entries.iter().filter(|entry| entry.connector == connector.name);
    match own.filter_map(|entry| entry.tools.as_ref()).find(|pattern| !tools.iter().any(|tool| tool.matches(pattern))) {
        Some(pattern) if connector.tools.is_some() => Err(ServeError::Table(format!(
            "{key} has {}.{pattern}, which fits no tool; its tools are {}",
            connector.identifier(),
            listed(tools.iter().map(Tool::identifier))
        ))),
        _ => Ok(()),
    }
}

/// The connector's tools, including its `query` if it has one.
fn tools_of(connector: &Connector) -> Vec<Tool> {
    connector.takes_queries().then(query).into_iter().chain(connector.known_tools().to_vec()).collect()
}

fn query() -> Tool {
    Tool { name: QUERY.into(), read: true, ..Tool::default() }
}
