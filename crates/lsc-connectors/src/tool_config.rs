//! A tool that is written out in `lsc.toml`, under `tools` of a connector.

use lsc_vm::Data;
use lsc_vm::catalog::{Tool, identifier};
use lsc_vm::json_schema;
use serde::Deserialize;

use crate::settings::ConnectorConfig;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { query = \"…\" } or { get = \"…\" }")]
pub(crate) struct ToolConfig {
    pub(crate) description: Option<String>,

    pub(crate) query: Option<String>,
    pub(crate) execute: Option<String>,

    pub(crate) get: Option<String>,
    pub(crate) post: Option<String>,
    pub(crate) put: Option<String>,
    pub(crate) patch: Option<String>,
    pub(crate) delete: Option<String>,
    /// The arguments that make up the request's JSON.
    pub(crate) body: Option<Vec<String>>,
    /// The path of the list in a reply.
    pub(crate) rows: Option<String>,
    pub(crate) pages: Option<PagesConfig>,
    pub(crate) idempotency_header: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { link = \"links.next\" }")]
pub(crate) struct PagesConfig {
    pub(crate) link: Option<String>,
    pub(crate) cursor: Option<String>,
    pub(crate) last: Option<String>,
    pub(crate) parameter: Option<String>,
    pub(crate) number: Option<String>,
    pub(crate) first: Option<u8>,
    pub(crate) offset: Option<String>,
}

/// A setting that no run could use.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct SettingError {
    /// The connector's key that is at fault. It may be missing.
    pub key: &'static str,
    problem: String,
}

impl SettingError {
    pub(crate) fn new(key: &'static str, problem: impl Into<String>) -> Self {
        Self { key, problem: problem.into() }
    }
}

impl ToolConfig {
    /// No `reads` can make it a read. Some services search by POST, so that may be vouched for.
    pub(crate) fn certainly_writes(&self) -> bool {
        [&self.execute, &self.put, &self.patch, &self.delete].iter().any(|text| text.is_some())
    }

    pub(crate) fn has_http_settings(&self) -> bool {
        let texts = [&self.get, &self.post, &self.put, &self.patch, &self.delete, &self.rows, &self.idempotency_header];
        texts.iter().any(|text| text.is_some()) || self.body.is_some() || self.pages.is_some()
    }

    /// Its catalog entry. Each argument has a name and a JSON Schema, and says whether it is required.
    pub(crate) fn entry(
        &self,
        name: &str,
        read: bool,
        usual_description: &str,
        arguments: Vec<(&str, Data, bool)>,
    ) -> Tool {
        let required = arguments.iter().filter(|(.., is_required)| *is_required).map(|(name, ..)| *name);
        let schema = json_schema::object(arguments.iter().map(|(name, schema, _)| (*name, schema.clone())), required);
        let description = self.description.as_deref().unwrap_or(usual_description).into();
        Tool { name: name.into(), description, read, schema: Some(schema) }
    }
}

/// Reads each of a connector's tools. `example` is a line of `lsc.toml`, for a connector that has none.
pub(crate) fn each_tool<'a, T>(
    config: &'a ConnectorConfig,
    example: &str,
    read: impl Fn(&'a str, &'a ToolConfig) -> Result<T, String>,
) -> Result<Vec<T>, SettingError> {
    if config.tools.is_empty() {
        let problem = format!("it has no tools; write each out, as in {example}. For an MCP server, leave out type");
        return Err(SettingError::new("tools", problem));
    }
    let checked = |(name, tool): (&'a String, _)| {
        let read = if is_name(name) { read(name, tool) } else { Err("needs a name of letters, digits and _".into()) };
        read.map_err(|problem| SettingError::new("tools", format!("its tool {name} {problem}")))
    };
    config.tools.iter().map(checked).collect()
}

/// Whether a script can write it as the name of a tool or an argument.
pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric()) && identifier(name) == name
}
