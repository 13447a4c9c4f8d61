//! A SQLite or PostgreSQL database, with a statement in `lsc.toml` for each tool. A script only supplies values.

#[cfg(feature = "live")]
mod live;
#[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only a real connector sends a statement"))]
mod statement;

use std::sync::{Arc, LazyLock};

use lsc_vm::Data;
use lsc_vm::catalog::Tool;

use self::statement::Statement;
use crate::connector_type::{BuiltIn, ConnectorType};
use crate::settings::{Access, ConnectorConfig};
use crate::tool_config::{SettingError, ToolConfig, each_tool};

const EXAMPLE: &str = r#"tools.due = { query = "select id from bills where day <= :day" }"#;

pub(crate) static TYPE: ConnectorType = ConnectorType {
    description: "a SQL database",
    keys: &["url", "tools"],
    default_access: Access::ReadWrite,
    built_in: Some(BuiltIn {
        name: "SQL",
        alias: None,
        tools: LazyLock::new(|| Arc::new([])),
        configured_tools: Some(tools),
        check_write: |_, _| Ok(()),
        query: None,
    }),
    #[cfg(feature = "live")]
    open: |setup| Ok(Box::new(live::Sql::open(setup)?)),
    #[cfg(feature = "live")]
    login: None,
};

fn tools(config: &ConnectorConfig) -> Result<Vec<Tool>, SettingError> {
    each_tool(config, EXAMPLE, |name, tool| {
        let statement = statement_of(tool)?;
        let arguments = statement.names().into_iter().map(|name| (name, Data::Dict(Vec::new()), true)).collect();
        let text = tool.query.iter().chain(&tool.execute).flat_map(|text| text.split_whitespace());
        Ok(tool.entry(name, !statement.writes, &text.collect::<Vec<_>>().join(" "), arguments))
    })
}

fn statement_of(tool: &ToolConfig) -> Result<Statement, String> {
    match (&tool.query, &tool.execute) {
        _ if tool.has_http_settings() => Err("takes only query or execute, and description".into()),
        (Some(text), None) => Statement::parse(text, false),
        (None, Some(text)) => Statement::parse(text, true),
        _ => Err("needs either query, which reads, or execute, which writes".into()),
    }
}
