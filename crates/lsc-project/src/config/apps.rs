//! `[apps.NAME]`: a script with its settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsc_vm::catalog::{Connector, identifier};
use lsc_vm::wording::listed;
use lsc_vm::{Catalog, Given, Limits};
use serde::Deserialize;
use toml::Spanned;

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
    /// The script's name for a connector, and the project's.
    pub connectors: BTreeMap<String, String>,
    /// Who may see and run it on the server. `None` stands for every user.
    pub roles: Option<Vec<String>>,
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
    connectors: BTreeMap<Spanned<String>, Spanned<String>>,
    roles: Option<Vec<String>>,
    #[serde(default)]
    separate_approver: bool,
    #[serde(default)]
    once_per: Vec<String>,
    #[serde(default)]
    repeatable: Vec<String>,
}

impl AppConfig {
    /// Gives each connector the name that the app's script calls it by.
    pub fn bind(&self, catalog: &mut Catalog) {
        for (own_name, name) in &self.connectors {
            // Without an entry, the script's name could come to mean another client's connector of that type.
            if catalog.connectors.iter().all(|known| known.name != *name) {
                catalog.connectors.push(Connector::named(name));
            }
            for connector in catalog.connectors.iter_mut().filter(|known| known.name == *name) {
                connector.bound_names.retain(|bound| bound != own_name);
                connector.bound_names.push(own_name.clone());
            }
        }
    }
}

/// A config with no connectors leaves them to fixtures.
fn binding(
    (own_name, name): (Spanned<String>, Spanned<String>),
    known: &[&str],
) -> Result<(String, String), SpannedError> {
    if identifier(own_name.as_ref()) != *own_name.as_ref() {
        let problem = "this must be the name that the script uses, as in connectors = { QBO = \"Acme Ltd\" }";
        return Err((own_name.span(), problem.into()));
    }
    if !known.is_empty() && !known.contains(&name.as_ref().as_str()) {
        return Err((name.span(), format!("there is no connector {name}; the config has {}", listed(known))));
    }
    Ok((own_name.into_inner(), name.into_inner()))
}

impl AppFile {
    /// `connectors` are the names of the project's.
    pub(super) fn read(self, folder: &Path, connectors: &[&str], text: &str) -> Result<AppConfig, SpannedError> {
        Ok(AppConfig {
            connectors: self
                .connectors
                .into_iter()
                .map(|names| binding(names, connectors))
                .collect::<Result<_, _>>()?,
            roles: self.roles,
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
