//! The connectors that an embedder offers to scripts. Every gate starts closed.

use lsc_vm::json_schema;
use lsc_vm::{Data, catalog};

use crate::{Json, ValueError};

/// The connectors that scripts may use. A script that names any other connector or tool does not compile.
///
/// ```
/// use logicscript::{Catalog, Connector, Tool};
///
/// let bank = Connector::new("Bank")
///     .tool(Tool::read("balance").arguments(["account"]))
///     .tool(Tool::write("transfer").arguments(["account", "amount"]))
///     .allow_updates(true);
/// let catalog = Catalog::new().connector(bank).connector(Connector::quickbooks("QBO"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Catalog(pub(crate) catalog::Catalog);

/// An outside system, with its tools and its write gate.
#[derive(Clone, Debug)]
#[must_use]
pub struct Connector(catalog::Connector);

/// Something that a script can call, as `Connector.tool(…)`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tool(catalog::Tool);

impl Catalog {
    /// With no connector.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a connector, in place of any with its name.
    #[must_use]
    pub fn connector(mut self, connector: Connector) -> Self {
        self.0.connectors.retain(|known| known.name != connector.0.name);
        self.0.connectors.push(connector.0);
        self
    }
}

impl Connector {
    /// With no tool. A script writes each run of spaces and punctuation in the name as one `_`.
    pub fn new(name: &str) -> Self {
        Self(catalog::Connector { tools: Some([].into()), ..catalog::Connector::named(name) })
    }

    /// With the built-in tools of QuickBooks Online. A script can also `query` it.
    pub fn quickbooks(name: &str) -> Self {
        Self(lsc_connectors::connector(name, Some("quickbooks")))
    }

    /// With the built-in tools of Salesforce. A script can also `query` it.
    pub fn salesforce(name: &str) -> Self {
        Self(lsc_connectors::connector(name, Some("salesforce")))
    }

    /// Adds a tool, in place of any with its name.
    pub fn tool(mut self, tool: Tool) -> Self {
        let others = self.0.known_tools().iter().filter(|known| known.name != tool.0.name);
        self.0.tools = Some(others.cloned().chain([tool.0.clone()]).collect());
        self
    }

    /// Opens the connector's write gate. A run has [a gate of its own](crate::RunBuilder::allow_updates), too.
    pub fn allow_updates(mut self, allow: bool) -> Self {
        self.0.allow_updates = allow;
        self
    }
}

impl Tool {
    /// A tool that changes nothing. It passes no gate, is called in a dry run, and may be given AI output.
    pub fn read(name: &str) -> Self {
        Self(catalog::Tool { read: true, ..Self::write(name).0 })
    }

    /// A tool that may change something.
    pub fn write(name: &str) -> Self {
        Self(catalog::Tool { name: name.into(), ..Default::default() })
    }

    /// What an agent is told of it.
    pub fn description(mut self, description: &str) -> Self {
        self.0.description = description.into();
        self
    }

    /// It needs these arguments, of any type, and takes no other. Without this or a schema it takes any.
    pub fn arguments<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.into_iter().collect();
        self.0.schema =
            Some(json_schema::object(names.iter().map(|name| (*name, Data::Dict(Vec::new()))), names.clone()));
        self
    }

    /// Its arguments, as the JSON Schema of an object.
    pub fn schema(mut self, schema: &Json) -> Result<Self, ValueError> {
        match schema.to_data()? {
            schema @ Data::Dict(_) => self.0.schema = Some(schema),
            _ => return Err(ValueError::new(format_args!("the schema of {} must be a JSON object", self.0.name))),
        }
        Ok(self)
    }
}
