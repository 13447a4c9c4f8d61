//! What goes wrong: for the person who set the server up, and for the agent.

use logicscript::engine::EngineError;
use logicscript::engine::project::FileError;

/// Why the server cannot start or go on. It may name what is hidden, so the agent is never shown it.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("in the [mcp] table of lsc.toml, {0}")]
    Table(String),
    #[error(
        "the app {app} cannot be offered to an agent, because there is already a tool {tool}; rename the app, or leave it out of apps under [mcp]"
    )]
    NameTaken { app: String, tool: String },
    #[error("the connection to the client failed: {0}")]
    Connection(String),
}

/// Why a call was not carried out, in words for the agent.
#[derive(Debug)]
pub(crate) struct Refusal(pub(crate) String);

impl From<EngineError> for Refusal {
    fn from(error: EngineError) -> Self {
        Self(format!("Nothing was run: {error}"))
    }
}
