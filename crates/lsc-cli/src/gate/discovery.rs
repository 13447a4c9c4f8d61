//! Finds the scripts that some paths stand for. A path that is named is never left out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};
use lsc_host::Config;
use lsc_stdlib::wording::listed;
use walkdir::{DirEntry, WalkDir};

use crate::error::UsageError;

/// Folders that hold other people's packages.
const PACKAGE_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "__pycache__"];

/// What shows a folder to be a virtual environment, whatever its name.
const ENVIRONMENT_MARKS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];

#[derive(Debug, Default)]
pub(super) struct Found {
    /// In the order of the paths, and by name within a folder.
    pub(super) scripts: Vec<PathBuf>,
    pub(super) troubles: Vec<String>,
}

pub(super) fn scripts(paths: &[PathBuf], config: &Config) -> Result<Found, UsageError> {
    let exclusions = Exclusions::of(config)?;
    let mut found = Found::default();
    for path in paths {
        if path.is_dir() { found.add_folder(path, &exclusions) } else { found.scripts.push(path.clone()) }
    }
    if paths.len() > 1 {
        let mut seen = HashSet::new();
        found.scripts.retain(|script| seen.insert(script.canonicalize().unwrap_or_else(|_| script.clone())));
    }
    if found.scripts.is_empty() && found.troubles.is_empty() {
        let message = format!("no script was found in {}", listed(paths.iter().map(|path| path.display())));
        return Err(UsageError::new(message).with_help(
            "A script's name ends in .py. Hidden folders, virtual environments and the `exclude` list of lsc.toml \
             are left out.",
        ));
    }
    Ok(found)
}

impl Found {
    fn add_folder(&mut self, folder: &Path, exclusions: &Exclusions) {
        let is_excluded = exclusions.under(folder);
        let is_wanted = |entry: &DirEntry| entry.depth() == 0 || is_candidate(entry) && !is_excluded(entry.path());
        // Entries of one folder differ only in their names, and whole paths are much quicker to get at.
        let walk =
            WalkDir::new(folder).sort_by(|first, second| first.path().as_os_str().cmp(second.path().as_os_str()));
        for entry in walk.into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => {}
                Ok(entry) => self.scripts.push(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned()),
                Err(error) => {
                    let place = error.path().unwrap_or(folder).display();
                    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    self.troubles.push(format!("cannot list the folder {place}: {cause}"));
                }
            }
        }
    }
}

/// Whether it is a script, or a folder that may hold some.
fn is_candidate(entry: &DirEntry) -> bool {
    let (name, path, kind) = (entry.file_name(), entry.path(), entry.file_type());
    if name.as_encoded_bytes().starts_with(b".") {
        return false;
    }
    if kind.is_dir() {
        let is_environment = || ENVIRONMENT_MARKS.iter().any(|mark| path.join(mark).exists());
        return !PACKAGE_FOLDERS.iter().any(|folder| name == *folder) && !is_environment();
    }
    // A broken link is reported. A pipe or a device could keep the check waiting for ever.
    let is_file = || kind.is_file() || kind.is_symlink() && (path.is_file() || !path.exists());
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py")) && is_file()
}

/// The `exclude` globs of the config.
struct Exclusions {
    globs: GlobSet,
    /// What they start from. `None` when there are none.
    root: Option<PathBuf>,
}

impl Exclusions {
    fn of(config: &Config) -> Result<Self, UsageError> {
        let patterns = &config.check.exclude;
        let globs = patterns.iter().map(|pattern| Glob::new(pattern.trim_start_matches("./").trim_matches('/')));
        let globs = globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new).map_err(|error| {
            let pattern = error.glob().unwrap_or_default();
            UsageError::new(format!("in the config, cannot exclude \"{pattern}\": {}", error.kind()))
                .with_help("Write a path from the config's folder, with * for any characters: \"tools/*.py\".")
        })?;
        let root = config.folder().filter(|_| !patterns.is_empty()).and_then(|folder| folder.canonicalize().ok());
        Ok(Self { globs, root })
    }

    /// The test for the paths inside `folder`.
    fn under(&self, folder: &Path) -> impl Fn(&Path) -> bool {
        let places = self.root.as_ref().and_then(|root| Some((root, folder.canonicalize().ok()?)));
        move |path| {
            let (Some((root, real_folder)), Ok(inside)) = (&places, path.strip_prefix(folder)) else { return false };
            real_folder.join(inside).strip_prefix(root).is_ok_and(|path| self.globs.is_match(path))
        }
    }
}
