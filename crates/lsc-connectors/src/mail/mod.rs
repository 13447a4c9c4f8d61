//! Mail through an SMTP server, to the recipients that `lsc.toml` allows.

#[cfg(feature = "live")]
mod live;
mod recipients;

use std::sync::{Arc, LazyLock};

use lsc_vm::Data;
use lsc_vm::catalog::Tool;

#[cfg(feature = "live")]
pub use self::live::smtp_transport;
use crate::connector_type::{BuiltIn, ConnectorType};
use crate::content;
use crate::settings::{Access, ConnectorConfig};
use crate::tool_config::SettingError;
use crate::tools::{record, text};

/// The keyword of the tool's schema that lists the allowed recipients, so that a run on fixtures keeps to them too.
const RECIPIENTS: &str = "x-recipients";

pub(crate) static TYPE: ConnectorType = ConnectorType {
    description: "a mail server",
    keys: &["url", "from", "to"],
    default_access: Access::ReadWrite,
    built_in: Some(BuiltIn {
        name: "Mail",
        alias: None,
        tools: LazyLock::new(|| Arc::new([send(&["*".into()])])),
        configured_tools: Some(tools),
        #[cfg(feature = "live")]
        check_write: live::check,
        #[cfg(not(feature = "live"))]
        check_write: |_, _| Ok(()),
        query: None,
    }),
    #[cfg(feature = "live")]
    open: |setup| Ok(Box::new(live::Mail::open(setup)?)),
    #[cfg(feature = "live")]
    login: None,
};

fn tools(config: &ConnectorConfig) -> Result<Vec<Tool>, SettingError> {
    recipients::check_patterns(&config.to).map_err(|problem| SettingError::new("to", problem))?;
    Ok(vec![send(&config.to)])
}

fn send(allowed: &[String]) -> Tool {
    let addresses = |name| (name, Data::record([("type", Data::texts(["string", "array"])), ("items", text("").1)]));
    let meaning =
        "A dict of each file's name and its content, or a list of documents and of dicts with name and content.";
    let attach = Data::record([("type", Data::texts(["object", "array", "null"])), ("description", meaning.into())]);
    let schema = record([addresses("to"), text("subject"), text("body")], [addresses("cc"), ("attach", attach)]);
    let schema = schema.with(RECIPIENTS, Data::texts(allowed));
    content::tool("send", &format!("Sends one mail in plain text. It can go only to {}.", allowed.join(", ")), schema)
}
