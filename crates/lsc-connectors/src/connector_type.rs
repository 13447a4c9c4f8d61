//! What a system's folder supplies to the rest of `lsc`.

use std::sync::{Arc, LazyLock};

use lsc_vm::catalog::{System, Tool};
use lsc_vm::{CallError, Preparation};

#[cfg(feature = "live")]
use crate::live::service::{Login, Open};
use crate::names::Schema;
use crate::rows::Missing;
use crate::settings::{Access, ConnectorConfig};
use crate::tool_config::SettingError;

type ConfiguredTools = fn(&ConnectorConfig) -> Result<Vec<Tool>, SettingError>;

pub(crate) struct ConnectorType {
    /// Completes a sentence such as "Books is …".
    pub(crate) description: &'static str,
    /// The settings that it takes, besides those of every connector. A new one is read with `ConnectorConfig::text`.
    pub(crate) keys: &'static [&'static str],
    pub(crate) default_access: Access,
    /// `None` if the server lists its own tools.
    pub(crate) built_in: Option<BuiltIn>,
    #[cfg(feature = "live")]
    pub(crate) open: Open,
    #[cfg(feature = "live")]
    pub(crate) login: Option<Login>,
}

/// The part of a system that is known without connecting to it.
pub(crate) struct BuiltIn {
    /// As messages spell it. The `type` in `lsc.toml` is this name, in any letter case.
    pub(crate) name: &'static str,
    /// Another name by which a script can call a connector of this type.
    pub(crate) alias: Option<&'static str>,
    pub(crate) tools: LazyLock<Arc<[Tool]>>,
    /// For a system whose tools depend on its settings. They take the place of `tools`.
    pub(crate) configured_tools: Option<ConfiguredTools>,
    /// The checks of a write that need no lookup, for runs on fixtures. A live run calls `Service::prepare` instead,
    /// which must make the same checks with what its lookups add.
    pub(crate) check_write: fn(&Preparation, &Tool) -> Result<(), CallError>,
    /// `None` if `query` cannot be used with it.
    pub(crate) query: Option<QueryRules>,
}

/// How a system answers `query`. Fixtures follow the same rules.
#[derive(Debug)]
pub struct QueryRules {
    /// For a model that writes scripts.
    pub description: &'static str,
    pub page_size: usize,
    /// If not, a page is fetched without its `!=` conditions, and filtered afterwards.
    pub supports_not_equal: bool,
    /// If not, only a short page is known to be the last.
    pub marks_last_page: bool,
    /// The fields that a query without `select=` gives. Empty if it gives all of them.
    pub default_fields: &'static [&'static str],
    /// The read tools that can reach any kind of record, as `query` can. `lsc mcp` closes them together with it.
    pub general_reads: &'static [&'static str],
    pub missing: Missing,
    pub schema: Schema,
}

impl BuiltIn {
    pub(crate) fn system(&self) -> System {
        System {
            name: self.name.into(),
            alias: self.alias.map(String::from),
            writes: self.tools.iter().filter(|tool| !tool.read).map(|tool| tool.name.clone()).collect(),
            takes_queries: self.query.is_some(),
            default_fields: self
                .query
                .iter()
                .flat_map(|query| query.default_fields)
                .map(|name| (*name).into())
                .collect(),
        }
    }
}
