//! What every kind of connector does once it is live, and what it is given to start with.

use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;

use jiff::tz::TimeZone;
use lsc_vm::catalog::Tool;
use lsc_vm::{CallError, Page, PageRequest, Preparation, ToolCall, ToolReply};

use super::consent::Invite;
use super::documents::Documents;
use super::error::SetupError;
use super::fence::Fence;
use super::secrets::{Secrets, expand};
use super::sizes::Sizes;
use super::tokens::TokenStore;
use crate::settings::ConnectorConfig;

/// Reads a connector's settings, and gives its client.
pub(crate) type Open = fn(&Setup<'_>) -> Result<Box<dyn Service>, SetupError>;

/// Asks a person for their consent, and stores the tokens. The text is the redirect address, if one was chosen.
pub(crate) type Login = fn(&Setup<'_>, Option<&str>, Invite<'_>) -> Result<(), SetupError>;

/// The client of one connector. It sends a write once, and reports `Interrupted` unless it knows the outcome.
pub(crate) trait Service: Debug + Send {
    /// `None` for a kind whose catalog is built in.
    fn list_tools(&mut self) -> Result<Option<Vec<Tool>>, CallError> {
        Ok(None)
    }

    /// Makes the checks and lookups that come before a write, with those of the type's `check_write`. It must change
    /// nothing: no call follows in a dry run, for a plan, or when the write is held or skipped.
    fn prepare(&mut self, _write: &Preparation) -> Result<(), CallError> {
        Ok(())
    }

    /// A write calls `Setup::fence`'s `pass` just before it leaves. [`CallError`] says which error fits which failure.
    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError>;

    fn page(&mut self, request: &PageRequest) -> Result<Page, CallError> {
        Err(CallError::Refused(format!("{} takes no query", request.connector)))
    }

    /// A client for one read or one page on another thread. It shares this one's sign-in and connections.
    /// Without one, its reads are made one at a time on the run's own thread.
    fn reader(&self) -> Option<Box<dyn Service>> {
        None
    }

    /// How many reads it takes at once just now. `wanted` is the connector's `concurrency`.
    fn concurrency(&self, wanted: usize) -> usize {
        wanted
    }

    /// Tests the connector with one cheap read, and describes the server that answered.
    fn probe(&mut self) -> Result<String, CallError>;

    /// Which system and account it reaches, without any secret.
    fn destination(&self) -> String;

    /// The system's own name for the account, if the settings give it.
    fn account_id(&self) -> Option<String> {
        None
    }

    /// The keys that may choose the account. `None` if the destination alone decides it.
    fn credentials(&self, config: &ConnectorConfig) -> Option<String> {
        Some(keys_in(config))
    }

    /// The write tools of which a second equal call changes nothing more. `*` stands for any characters.
    fn repeatable(&self) -> Vec<String> {
        Vec::new()
    }

    /// Identifies the current login, if the account is chosen at `lsc login`. Each login may choose another account.
    fn sign_in(&self) -> Option<&str> {
        None
    }
}

/// The settings with which a connector signs in over the network, with their variables expanded.
pub(crate) fn keys_in(config: &ConnectorConfig) -> String {
    let settings = [&config.url, &config.token, &config.client_id, &config.refresh_token];
    let written = settings.into_iter().flatten().chain(config.headers.values());
    written.flat_map(|setting| expand(setting)).collect::<Vec<_>>().join("\n")
}

pub(crate) struct Setup<'a> {
    pub(crate) name: &'a str,
    pub(crate) config: &'a ConnectorConfig,
    /// The config's folder.
    pub(crate) folder: &'a Path,
    pub(crate) secrets: &'a Secrets,
    pub(crate) tokens: &'a Arc<dyn TokenStore>,
    /// To be checked just before each write is sent.
    pub(crate) fence: &'a Fence,
    pub(crate) documents: &'a Documents,
    pub(crate) sizes: &'a Sizes,
    /// `None` stands for the machine's.
    pub(crate) timezone: Option<&'a TimeZone>,
    /// Goes with any error that has no help of its own.
    pub(crate) help: Option<String>,
}

impl Setup<'_> {
    pub(crate) fn unusable(&self, problem: impl ToString) -> SetupError {
        let error = SetupError::connector(self.name, self.secrets.redact(problem.to_string()));
        self.help.iter().fold(error, SetupError::with_help)
    }
}
