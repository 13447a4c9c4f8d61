//! The settings of connectors and models, as `lsc.toml` gives them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::tz::TimeZone;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};

use crate::models::ModelConfig;
use crate::tool_config::ToolConfig;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// A connector's system has other clients too, and the smallest Salesforce org takes five long requests at once.
const DEFAULT_CONCURRENCY: usize = 4;

/// The part of `lsc.toml` that a live host needs.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub connectors: BTreeMap<String, ConnectorConfig>,
    pub models: BTreeMap<String, ModelConfig>,
    /// Where relative paths start.
    pub folder: Option<PathBuf>,
    /// `None` stands for the machine's.
    pub timezone: Option<TimeZone>,
}

/// The settings as they are written, with any `${NAME}` still in them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, expecting = "a table of a connector's settings")]
pub struct ConnectorConfig {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub access: Option<Access>,
    pub allow_updates: bool,
    /// Tools that only read, whatever their server says. `*` stands for any characters.
    pub reads: Vec<String>,
    /// Tools that write, whatever their server or `reads` says.
    pub writes: Vec<String>,
    /// Write tools that a run may call as another run has, without asking.
    pub repeatable: Vec<String>,
    timeout: Option<Seconds>,
    concurrency: Option<Concurrency>,

    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// For a server that takes a secret in no other way.
    pub allow_secrets_in_command: bool,
    /// The environment variables that are no secrets.
    pub public: Vec<String>,
    /// Tools whose reply is always a list of rows.
    pub lists: Vec<String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub folder: Option<String>,
    pub(crate) tools: BTreeMap<String, ToolConfig>,
    /// The only addresses that mail may go to.
    pub(crate) to: Vec<String>,

    pub token: Option<String>,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub refresh_token: Option<String>,
    pub token_url: Option<String>,
    pub scopes: Vec<String>,

    /// The settings that have no field here. A type of connector adds one by listing its key.
    #[serde(flatten)]
    others: BTreeMap<String, OtherSetting>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
enum OtherSetting {
    Text(String),
    Invalid(IgnoredAny),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub Duration);

/// How many calls may be in flight at once.
#[derive(Clone, Copy, Debug)]
pub struct Concurrency(pub usize);

impl ConnectorConfig {
    /// How many reads may be in flight at once, unless its service takes fewer.
    pub fn concurrency(&self) -> usize {
        self.concurrency.map_or(DEFAULT_CONCURRENCY, |concurrency| concurrency.0)
    }

    /// How long one call may take.
    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(DEFAULT_TIMEOUT, |seconds| seconds.0)
    }

    /// A setting that has no field of its own.
    pub fn text(&self, key: &str) -> Option<&str> {
        if let OtherSetting::Text(text) = self.others.get(key)? { Some(text) } else { None }
    }

    /// Whether a setting with no field of its own is given as something other than text.
    pub fn is_invalid(&self, key: &str) -> bool {
        matches!(self.others.get(key), Some(OtherSetting::Invalid(_)))
    }
}

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(written: D) -> Result<Self, D::Error> {
        match f64::deserialize(written) {
            Ok(seconds @ 0.001..=86_400.0) => Ok(Self(Duration::from_secs_f64(seconds))),
            _ => Err(Error::custom("this must be a number of seconds, above 0 and up to 86400")),
        }
    }
}

impl<'de> Deserialize<'de> for Concurrency {
    fn deserialize<D: Deserializer<'de>>(written: D) -> Result<Self, D::Error> {
        match usize::deserialize(written) {
            Ok(count @ 1..=256) => Ok(Self(count)),
            _ => Err(Error::custom("this must be a whole number from 1 to 256")),
        }
    }
}
