//! The outside world of a LogicScript run, with a folder for each system.
//!
//! Without the feature `live`, this crate has only what is known offline: each system's tools, its settings and its
//! checks before a write, except the checks of mail and files. To add a system, give its folder a `ConnectorType`,
//! declare its module here, and list the type in `registry.rs`.

mod files;
mod http;
mod mail;
mod mcp;
mod models;
pub mod quickbooks;
mod salesforce;
mod sql;

mod amounts;
mod arguments;
mod connector_type;
mod content;
mod document_store;
#[cfg(feature = "live")]
mod host;
#[cfg(feature = "live")]
mod live;
mod loopback;
pub mod names;
#[cfg(feature = "postgres")]
pub mod postgres;
mod registry;
pub mod replies;
pub mod rows;
mod settings;
mod started;
mod tool_config;
mod tools;

pub use connector_type::QueryRules;
pub use document_store::{DocumentStore, UPLOAD_PREFIX, reads_upload};
#[cfg(feature = "live")]
pub use host::LiveHost;
#[cfg(feature = "live")]
pub use live::{
    consent::{Invitation, Invite},
    error::SetupError,
    secrets::{Unset, expand, expand_address},
    tokens::{TokenFile, TokenStore},
    waiter::Waiter,
};
pub use loopback::is_loopback;
#[cfg(feature = "live")]
pub use mail::smtp_transport;
pub use models::{ModelConfig, OpenAiApi, Price, Provider};
pub use registry::{bare_catalog, check_write, connector, query_rules};
pub use settings::{Access, Concurrency, ConnectorConfig, Seconds, Settings};
pub use started::{Account, Started};
pub use tool_config::SettingError;
