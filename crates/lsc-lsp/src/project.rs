//! What `lsc check` would know about a file: its config, its connectors' tools, its gate and whether it is left out.
//!
//! A project is read again whenever one of its files has changed on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use lsc_check::{Catalog, Diagnostic, Gates, Source};
use lsc_project::{Config, Discovery};

/// The options of `lsc check` that bear on its findings.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The path of `lsc.toml`. By default, each file uses the nearest config above it.
    pub config: Option<PathBuf>,
    pub fixtures: Option<PathBuf>,
    pub allow_updates: bool,
}

pub(crate) struct Projects {
    options: Options,
    by_config: HashMap<Option<PathBuf>, (Stamps, Rc<Project>)>,
}

/// When the config, the lock and the fixtures were written, and their lengths.
type Stamps = [Option<(SystemTime, u64)>; 3];

#[derive(Default)]
pub(crate) struct Project {
    catalog: Catalog,
    /// Why the project's files could not be read. The catalog then has only the built-in connectors.
    pub(crate) load_error: Option<String>,
    config: Config,
    discovery: Discovery,
    allow_updates: bool,
}

/// How a file belongs to its project, which helps to decide whether the file is LogicScript.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Membership {
    App,
    /// `lsc check` would check it.
    Member,
    Excluded,
    /// There is no config.
    NoProject,
}

impl Projects {
    pub(crate) fn new(options: Options) -> Self {
        Self { options, by_config: HashMap::new() }
    }

    /// The project of a file. The same `Rc` is returned until one of the project's files changes.
    pub(crate) fn of(&mut self, file: Option<&Path>) -> Rc<Project> {
        // The file may not have been saved yet, nor its folder made.
        let nearest = || Config::nearest(file?.ancestors().find(|place| place.exists())?);
        let config = self.options.config.clone().or_else(nearest);
        let files = [config.clone(), config.as_deref().map(Config::lock_of), self.options.fixtures.clone()];
        let stamps = files.map(|file| file?.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok());
        if let Some((_, project)) = self.by_config.get(&config).filter(|(known, _)| *known == stamps) {
            return project.clone();
        }
        let project = Rc::new(Project::load(config.as_deref(), &self.options).unwrap_or_else(|load_error| Project {
            catalog: lsc_connectors::bare_catalog(),
            load_error: Some(load_error.to_string()),
            ..Project::default()
        }));
        self.by_config.insert(config, (stamps, project.clone()));
        project
    }
}

impl Project {
    fn load(config: Option<&Path>, options: &Options) -> Result<Self, Box<dyn std::error::Error>> {
        let project = lsc_project::Project::from_files(config, options.fixtures.as_deref())?;
        Ok(Self {
            catalog: project.catalog(),
            load_error: None,
            discovery: Discovery::of(&project.config)?,
            config: project.config,
            allow_updates: options.allow_updates,
        })
    }

    pub(crate) fn membership(&self, file: Option<&Path>) -> Membership {
        match file {
            Some(file) if !self.config.apps_of(file).is_empty() => Membership::App,
            Some(file) if self.discovery.leaves_out(file) => Membership::Excluded,
            Some(_) if self.config.path.is_some() => Membership::Member,
            _ => Membership::NoProject,
        }
    }

    /// With the names that the file's first app has for connectors.
    pub(crate) fn catalog(&self, file: Option<&Path>) -> Catalog {
        self.config.catalogs_for(file, &self.catalog).swap_remove(0).into_owned()
    }

    pub(crate) fn check(&self, file: Option<&Path>, source: &Source) -> Vec<Diagnostic> {
        let allow_updates = self.allow_updates || file.is_some_and(|file| self.config.allows_updates(file));
        self.config.check_script(file, source, &self.catalog, Gates::App { allow_updates })
    }
}
