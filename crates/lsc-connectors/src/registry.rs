//! The list of built-in systems, and everything that is looked up in it.

use lsc_vm::catalog::{Connector, Tool};
use lsc_vm::{CallError, Catalog, Preparation};

use crate::connector_type::{BuiltIn, ConnectorType, QueryRules};
use crate::mcp;
use crate::settings::{Access, ConnectorConfig};
use crate::tool_config::SettingError;

static BUILT_IN: &[&ConnectorType] = &[
    &crate::quickbooks::TYPE,
    &crate::salesforce::TYPE,
    &crate::files::TYPE,
    &crate::sql::TYPE,
    &crate::http::TYPE,
    &crate::mail::TYPE,
];

/// The settings that every connector takes.
const COMMON_KEYS: [&str; 8] =
    ["type", "access", "allow_updates", "reads", "writes", "repeatable", "timeout", "concurrency"];

/// A connector with closed gates, and the built-in tools of its type if there are any.
pub fn connector(name: &str, kind: Option<&str>) -> Connector {
    let built_in = built_in(kind);
    Connector {
        kind: kind.map(String::from),
        system: built_in.map(BuiltIn::system),
        tools: built_in.map(|built_in| built_in.tools.clone()).filter(|tools| !tools.is_empty()),
        ..Connector::named(name)
    }
}

/// For a script with no config. It has the systems that take queries, and others may exist.
pub fn bare_catalog() -> Catalog {
    let connectors = systems()
        .filter(|system| system.query.is_some())
        .map(|system| connector(system.alias.unwrap_or(system.name), Some(&system.name.to_lowercase())));
    Catalog { connectors: connectors.collect(), open: true }
}

/// `None` if `query` cannot be used with the connector.
pub fn query_rules(connector: &Connector) -> Option<&'static QueryRules> {
    built_in(connector.kind.as_deref())?.query.as_ref()
}

/// Refuses a write that its system would refuse whatever the books hold. It knows only the built-in tools.
pub fn check_write(catalog: &Catalog, write: &Preparation) -> Result<(), CallError> {
    let system = || {
        let connector = catalog.connectors.iter().find(|connector| connector.name == write.call.connector)?;
        let system = built_in(connector.kind.as_deref())?;
        let original = system.tools.iter().find(|tool| tool.name == write.call.tool && !tool.read)?;
        // Fixtures may give a built-in tool other arguments.
        let tool = connector.tool(&write.call.tool)?;
        original.required_arguments().eq(tool.required_arguments()).then_some((system, tool))
    };
    system().map_or(Ok(()), |(system, tool)| (system.check_write)(write, tool))
}

impl ConnectorConfig {
    /// The catalog entry for these settings.
    pub fn connector(&self, name: &str) -> Connector {
        // Xero is reached through MCP, but holds books as the built-in systems do.
        let is_xero = self.kind.as_deref().is_some_and(|kind| kind.eq_ignore_ascii_case("xero"));
        let default_access =
            if is_xero { Some(Access::ReadOnly) } else { self.connector_type().map(|known| known.default_access) };
        let known = connector(name, self.kind.as_deref());
        let certain_writes = self.tools.iter().filter(|(_, tool)| tool.certainly_writes()).map(|(name, _)| name);
        Connector {
            tools: self.configured_tools().ok().flatten().map(Into::into).or(known.tools),
            reads: self.reads.clone(),
            writes: self.writes.iter().chain(certain_writes).cloned().collect(),
            allow_updates: self.allow_updates,
            read_only: self.access.or(default_access) == Some(Access::ReadOnly),
            ..known
        }
    }

    /// The tools that these settings describe, for a type that has such tools.
    pub fn configured_tools(&self) -> Result<Option<Vec<Tool>>, SettingError> {
        built_in(self.kind.as_deref()).and_then(|system| system.configured_tools).map(|tools| tools(self)).transpose()
    }

    /// Whether its tools are learnt by asking it, and so belong in the lock.
    pub fn lists_its_tools(&self) -> bool {
        self.connector_type().is_some_and(|known| known.built_in.is_none())
    }

    /// Refuses a key that belongs to another type of connector, since it would have no effect.
    pub fn check_key(&self, name: &str, key: &str) -> Result<(), String> {
        let keys = [self.connector_type().map_or(&[][..], |known| known.keys), &COMMON_KEYS].concat();
        if keys.contains(&key) {
            return Ok(());
        }
        let (description, keys) = (self.description(), keys.join(", "));
        let help = self.misspelt_type_help().map(|help| format!(". {help}")).unwrap_or_default();
        Err(format!("{name} is {description}, which has no setting {key}; it takes {keys}{help}"))
    }

    /// `None` if it cannot be reached. Scripts can still be checked against it, and run on fixtures.
    pub(crate) fn connector_type(&self) -> Option<&'static ConnectorType> {
        find_type(self.kind.as_deref())
            .or((!self.command.is_empty()).then_some(&mcp::LOCAL))
            .or(self.url.is_some().then_some(&mcp::REMOTE))
    }

    pub(crate) fn description(&self) -> &'static str {
        self.connector_type().map_or("a connector with no command, url or known type", |known| known.description)
    }

    /// For a type that is not built in, with no command to show that it is an MCP server.
    pub(crate) fn misspelt_type_help(&self) -> Option<String> {
        (self.kind.is_some() && self.command.is_empty() && built_in(self.kind.as_deref()).is_none()).then(types_help)
    }
}

pub(crate) fn types_help() -> String {
    let mut types: Vec<String> = systems().map(|system| system.name.to_lowercase()).collect();
    let last = types.pop().unwrap_or_default();
    let types = types.join(", ");
    format!("The types that lsc has built in are {types} and {last}. Any other is an MCP server, with command or url.")
}

fn find_type(kind: Option<&str>) -> Option<&'static ConnectorType> {
    let is_named = |system: &BuiltIn| kind.is_some_and(|kind| kind.eq_ignore_ascii_case(system.name));
    BUILT_IN.iter().copied().find(|known| known.built_in.as_ref().is_some_and(is_named))
}

fn built_in(kind: Option<&str>) -> Option<&'static BuiltIn> {
    find_type(kind)?.built_in.as_ref()
}

fn systems() -> impl Iterator<Item = &'static BuiltIn> {
    BUILT_IN.iter().filter_map(|known| known.built_in.as_ref())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_catalog_stored_without_its_systems_means_the_same() {
        let mut today = bare_catalog();
        for connector in &mut today.connectors {
            (connector.name, connector.reads) = (format!("{} (EU)", connector.name), vec!["*".into()]);
        }
        let mut old = today.clone();
        for connector in &mut old.connectors {
            // The release that stored no systems had no such tool.
            let tools = connector.tools.iter().flat_map(|tools| tools.iter()).filter(|it| it.name != "attach_document");
            (connector.system, connector.tools) = (None, Some(tools.cloned().collect()));
        }
        for stored in [&old, &today] {
            let opened: Catalog = serde_json::from_str(&serde_json::to_string(stored).unwrap()).unwrap();
            for name in ["QBO", "salesforce"] {
                let connector = opened.connector(name).unwrap();
                assert!(connector.takes_queries());
                for tool in connector.tools.as_deref().unwrap() {
                    assert_eq!(connector.only_reads(&tool.name), tool.read, "{}", tool.name);
                }
            }
        }
    }
}
