//! A JSON API, with a request in `lsc.toml` for each tool. A script only supplies values.

#[cfg(feature = "live")]
mod live;
#[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only a real connector sends a request"))]
mod route;

use std::sync::{Arc, LazyLock};

use lsc_vm::Data;
use lsc_vm::catalog::Tool;

use self::route::{Body, Route};
use crate::connector_type::{BuiltIn, ConnectorType};
use crate::settings::{Access, ConnectorConfig};
use crate::tool_config::{SettingError, each_tool};

const EXAMPLE: &str = r#"tools.rate = { get = "/rates/{currency}" }"#;

pub(crate) static TYPE: ConnectorType = ConnectorType {
    description: "an HTTP API",
    keys: &["url", "token", "headers", "public", "tools"],
    default_access: Access::ReadWrite,
    built_in: Some(BuiltIn {
        name: "HTTP",
        alias: None,
        tools: LazyLock::new(|| Arc::new([])),
        configured_tools: Some(tools),
        check_write: |_, _| Ok(()),
        query: None,
    }),
    #[cfg(feature = "live")]
    open: |setup| Ok(Box::new(live::Api::open(setup)?)),
    #[cfg(feature = "live")]
    login: None,
};

fn tools(config: &ConnectorConfig) -> Result<Vec<Tool>, SettingError> {
    let of_types = |types: &[&str]| Data::record([("type", Data::texts(types.iter().copied()))]);
    let anything = || Data::Dict(Vec::new());
    each_tool(config, EXAMPLE, |name, tool| {
        let route = Route::of(tool)?;
        let in_path = route.path.iter().flat_map(|segment| segment.names());
        let in_path = in_path.map(|name| (name, of_types(&["string", "number"]), true));
        let in_query =
            route.query.iter().flat_map(|(_, value)| value.names().map(|name| (name, value.only_name().is_some())));
        let in_query = in_query.map(|(name, is_whole_value)| match is_whole_value {
            true => (name, of_types(&["string", "number", "boolean", "array", "null"]), true),
            false => (name, of_types(&["string", "number", "boolean"]), true),
        });
        let in_body = match &route.body {
            Body::None => Vec::new(),
            Body::Argument => vec![(Body::ARGUMENT, anything(), false)],
            Body::Fields(names) => names.iter().map(|name| (name.as_str(), anything(), true)).collect(),
        };
        let mut arguments: Vec<(&str, Data, bool)> = Vec::new();
        for argument in in_path.chain(in_query).chain(in_body) {
            if arguments.iter().all(|(known, ..)| *known != argument.0) {
                arguments.push(argument);
            }
        }
        // A query may hold a key, so only the path is shown.
        let path = route.written.split('?').next().unwrap_or_default();
        Ok(tool.entry(name, route.method == "GET", &format!("{} {path}", route.method), arguments))
    })
}
