//! `[apps.NAME]`: a script with its settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsc_vm::{Given, Limits};
use serde::Deserialize;

use super::values::{SpannedError, SpannedValue, arguments, limits};

#[derive(Clone, Debug)]
pub struct AppConfig {
    /// Joined to the config's folder.
    pub script: PathBuf,
    /// For an agent that may call it.
    pub description: Option<String>,
    pub allow_updates: bool,
    pub params: Vec<(String, Given)>,
    /// Inputs that may be left blank, besides those that the script tests for that.
    pub optional: Vec<String>,
    pub limits: Limits,
    /// The runner may not answer its approvals, nor its requests to others.
    pub separate_approver: bool,
    /// The inputs for whose values there is to be one live run.
    pub once_per: Vec<String>,
    /// The writes that it may send as another run has, without asking. Each is `Connector` or `Connector.tool`.
    pub repeatable: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of an app's settings")]
pub(super) struct AppFile {
    script: PathBuf,
    description: Option<String>,
    #[serde(default)]
    allow_updates: bool,
    #[serde(default)]
    params: BTreeMap<String, SpannedValue>,
    #[serde(default)]
    optional: Vec<String>,
    #[serde(default)]
    limits: BTreeMap<String, SpannedValue>,
    #[serde(default)]
    separate_approver: bool,
    #[serde(default)]
    once_per: Vec<String>,
    #[serde(default)]
    repeatable: Vec<String>,
}

impl AppFile {
    pub(super) fn read(self, folder: &Path, text: &str) -> Result<AppConfig, SpannedError> {
        Ok(AppConfig {
            script: folder.join(self.script),
            description: self.description,
            allow_updates: self.allow_updates,
            params: arguments(self.params, text)?,
            optional: self.optional,
            limits: limits(&self.limits, text)?,
            separate_approver: self.separate_approver,
            once_per: self.once_per,
            repeatable: self.repeatable,
        })
    }
}
