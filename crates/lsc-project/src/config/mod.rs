//! `lsc.toml`. Reading it starts nothing and expands no `${NAME}`.

mod apps;
mod connectors;
mod mcp;
mod models;
mod relative_date;
mod serve;
mod values;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use lsc_connectors::{ConnectorConfig, ModelConfig, Settings};
use lsc_vm::catalog::Connector;
use lsc_vm::{Catalog, Diagnostic, Gates, Script, Source};
use serde::Deserialize;
use toml::Spanned;

pub use self::apps::AppConfig;
use self::apps::AppFile;
pub use self::mcp::McpConfig;
use self::mcp::McpFile;
use self::models::ModelFile;
pub use self::relative_date::RelativeDate;
use self::serve::ScheduleFile;
pub use self::serve::{MailConfig, ScheduleConfig, ServeConfig};
use self::values::{SpannedError, zone};
use crate::file::{FileError, FileKind, read_file};
use crate::lock::Lock;

const FILE_NAME: &str = "lsc.toml";

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Absolute. `None` when there is no file.
    pub path: Option<PathBuf>,
    pub timezone: Option<TimeZone>,
    /// Only an approved version of an app runs for real.
    pub require_approval: bool,
    /// The address of a PostgreSQL database, as it is written.
    pub store: Option<String>,
    pub connectors: BTreeMap<String, ConnectorConfig>,
    pub models: BTreeMap<String, ModelConfig>,
    pub apps: BTreeMap<String, AppConfig>,
    pub check: CheckConfig,
    pub mcp: McpConfig,
    pub serve: ServeConfig,
    pub schedules: BTreeMap<String, ScheduleConfig>,
    pub lock: Lock,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of settings for lsc check")]
pub struct CheckConfig {
    /// Files that are not LogicScript, as globs from the config's folder.
    pub exclude: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConfigFile {
    timezone: Option<Spanned<String>>,
    require_approval: bool,
    store: Option<String>,
    connectors: BTreeMap<String, ConnectorConfig>,
    models: BTreeMap<Spanned<String>, ModelFile>,
    apps: BTreeMap<String, AppFile>,
    check: CheckConfig,
    mcp: McpFile,
    serve: ServeConfig,
    schedules: BTreeMap<String, ScheduleFile>,
}

impl Config {
    pub fn nearest(path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()?.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())
    }

    /// Also loads the lock beside the config.
    pub fn load(path: &Path) -> Result<Self, FileError> {
        let config = Self::load_without_lock(path)?;
        let lock = config.lock_path().map_or(Ok(Lock::default()), |path| Lock::load(&path))?;
        Ok(Self { lock, ..config })
    }

    pub fn load_without_lock(path: &Path) -> Result<Self, FileError> {
        let (kind, text) = (FileKind::Config, read_file(path, FileKind::Config)?);
        let invalid = |place, cause: &str| {
            FileError::invalid(kind, &path.to_string_lossy(), &without_secrets(&text), place, cause)
        };
        let file: ConfigFile =
            toml::from_str(&text).map_err(|error| invalid(error.span(), &without_values(error.message())))?;
        let absolute =
            std::path::absolute(path).map_err(|cause| FileError::Unreadable { kind, path: path.into(), cause })?;
        file.read(absolute, &text).map_err(|(place, cause)| invalid(Some(place), &cause))
    }

    /// The configured time zone, or else the machine's.
    pub fn zone(&self) -> TimeZone {
        self.timezone.clone().unwrap_or_else(TimeZone::system)
    }

    pub fn folder(&self) -> Option<&Path> {
        self.path.as_deref()?.parent()
    }

    pub fn lock_path(&self) -> Option<PathBuf> {
        self.path.as_deref().map(Self::lock_of)
    }

    /// The lock of the config at this path.
    pub fn lock_of(config: &Path) -> PathBuf {
        config.with_extension("lock")
    }

    /// Its connectors, each with its built-in or locked tools.
    pub fn catalog(&self) -> Vec<Connector> {
        let connector = |(name, config): (&String, &ConnectorConfig)| {
            let connector = config.connector(name);
            Connector {
                tools: connector.tools.clone().or_else(|| self.lock.connectors.get(name).cloned()),
                ..connector
            }
        };
        self.connectors.iter().map(connector).collect()
    }

    /// The errors and warnings of a script under each of its apps, each once.
    pub fn check_script(
        &self,
        path: Option<&Path>,
        source: &Source,
        catalog: &Catalog,
        gates: Gates,
    ) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for catalog in self.catalogs_for(path, catalog) {
            let mut more = Script::check(source.clone(), &catalog, gates);
            more.retain(|diagnostic| !found.contains(diagnostic));
            found.extend(more);
        }
        found
    }

    /// Whether some app with this script has its gate open.
    pub fn allows_updates(&self, script: &Path) -> bool {
        self.apps_of(script).iter().any(|(_, app)| app.allow_updates)
    }

    /// What a script's names mean, as each of its apps binds them. It gives at least one catalog, and none twice.
    pub fn catalogs_for<'a>(&self, script: Option<&Path>, catalog: &'a Catalog) -> Vec<Cow<'a, Catalog>> {
        let mut apps: Vec<&AppConfig> =
            script.iter().flat_map(|script| self.apps_of(script)).map(|(_, app)| app).collect();
        apps.sort_by_key(|app| Reverse(&app.connectors));
        apps.dedup_by_key(|app| &app.connectors);
        if apps.iter().all(|app| app.connectors.is_empty()) {
            return vec![Cow::Borrowed(catalog)];
        }
        let bound = |app: &AppConfig| {
            let mut catalog = catalog.clone();
            app.bind(&mut catalog);
            Cow::Owned(catalog)
        };
        apps.into_iter().map(bound).collect()
    }

    /// Every app whose script is this file.
    pub fn apps_of(&self, script: &Path) -> Vec<(&String, &AppConfig)> {
        let named_alike = |app: &AppConfig| {
            app.script.file_name() == script.file_name() || script.is_symlink() || app.script.is_symlink()
        };
        let same_file = |app: &AppConfig| {
            app.script.canonicalize().is_ok_and(|app| script.canonicalize().is_ok_and(|path| path == app))
        };
        self.apps.iter().filter(|(_, app)| named_alike(app) && same_file(app)).collect()
    }
}

impl From<Config> for Settings {
    fn from(config: Config) -> Self {
        let folder = config.folder().map(Path::to_owned);
        Self { connectors: config.connectors, models: config.models, folder, timezone: config.timezone }
    }
}

impl ConfigFile {
    fn read(self, path: PathBuf, text: &str) -> Result<Config, SpannedError> {
        connectors::check_keys(&self.connectors, text)?;
        let folder = path.parent().unwrap_or(&path);
        let connectors: Vec<&str> = self.connectors.keys().map(String::as_str).collect();
        let apps = self.apps.into_iter().map(|(name, app)| Ok((name, app.read(folder, &connectors, text)?)));
        let apps = apps.collect::<Result<_, SpannedError>>()?;
        let schedules = self.schedules.into_iter().map(|(name, schedule)| Ok((name, schedule.read(text)?)));
        Ok(Config {
            timezone: self.timezone.map(zone).transpose()?,
            require_approval: self.require_approval,
            store: self.store,
            connectors: self.connectors,
            models: models::read(self.models, text)?,
            apps,
            check: self.check,
            mcp: self.mcp.read(text)?,
            serve: self.serve,
            schedules: schedules.collect::<Result<_, SpannedError>>()?,
            lock: Lock::default(),
            path: Some(path),
        })
    }
}

/// The text for an excerpt, with stars over every value: any of them may be a secret, or one in the wrong place.
fn without_secrets(text: &str) -> String {
    let is_key = |key: &str| {
        key.trim().len() < 24 && key.trim().bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.".contains(&byte))
    };
    let mask = |line: &str| {
        if ["[connectors", "[models", "[apps", "[check", "[mcp", "[serve", "[schedules"]
            .iter()
            .any(|header| line.starts_with(header))
        {
            return line.to_owned();
        }
        let shown = line.find('=').filter(|end| is_key(&line[..*end])).unwrap_or(0);
        let hidden =
            line[shown..].bytes().map(|byte| if b" =\"'[]{},\r\n".contains(&byte) { char::from(byte) } else { '*' });
        line[..shown].chars().chain(hidden).collect()
    };
    text.split_inclusive('\n').map(mask).collect()
}

/// Removes the value that serde quotes in a type error, since the value may be a secret.
fn without_values(message: &str) -> String {
    let quotes_value =
        ["invalid type", "invalid value", "unknown variant"].iter().any(|start| message.starts_with(start));
    match message.rsplit_once(", expected ").filter(|_| quotes_value) {
        Some((_, expected)) => {
            format!("this must be {}", expected.replace("a sequence", "a list").replace("a map", "a table"))
        }
        None => message.into(),
    }
}
