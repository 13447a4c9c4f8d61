//! Which connectors a script can see: those of the config and its lock, with the fixtures laid over them.

use std::path::Path;

use lsc_vm::Catalog;

use crate::config::Config;
use crate::file::FileError;
use crate::fixtures::Fixtures;

#[derive(Debug, Default)]
pub struct Project {
    pub config: Config,
    pub fixtures: Option<Fixtures>,
}

impl Project {
    /// Without a named config, the nearest one at or above `folder` is used.
    pub fn load(config: Option<&Path>, fixtures: Option<&Path>, folder: &Path) -> Result<Self, FileError> {
        Self::from_files(config.map(Path::to_owned).or_else(|| Config::nearest(folder)).as_deref(), fixtures)
    }

    /// Without a config, the project's is empty.
    pub fn from_files(config: Option<&Path>, fixtures: Option<&Path>) -> Result<Self, FileError> {
        let config = config.map(Config::load).transpose()?.unwrap_or_default();
        Ok(Self::new(config, fixtures.map(Fixtures::load).transpose()?))
    }

    pub fn new(config: Config, fixtures: Option<Fixtures>) -> Self {
        Self { fixtures: fixtures.map(|fixtures| fixtures.for_project(&config)), config }
    }

    pub fn catalog(&self) -> Catalog {
        Self::catalog_of(&self.config, self.fixtures.as_ref())
    }

    /// If neither the config nor the fixtures name a connector, the catalog has the built-in ones and is open to
    /// others.
    pub fn catalog_of(config: &Config, fixtures: Option<&Fixtures>) -> Catalog {
        let mut connectors = config.catalog();
        if let Some(fixtures) = fixtures {
            fixtures.merge_into(&mut connectors);
        }
        if connectors.is_empty() { lsc_connectors::bare_catalog() } else { Catalog { connectors, open: false } }
    }
}
