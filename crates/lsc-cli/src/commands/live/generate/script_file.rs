//! Where a generated script is saved. A file is replaced only on request, and only if it is still as it was at the start.

use std::fs;
use std::path::{Path, PathBuf};

use logicscript::engine::Target;
use lsc_syntax::printable;

use super::Arguments;
use crate::error::UsageError;
use crate::{prompt, save, terminal};

#[derive(Debug)]
pub(super) struct ScriptFile {
    path: Option<PathBuf>,
    /// What the file held, if there was one.
    before: Option<Vec<u8>>,
    force: bool,
    may_ask: bool,
}

impl ScriptFile {
    pub(super) fn new(arguments: &Arguments, target: &Target) -> Result<Self, UsageError> {
        let (force, may_ask) = (arguments.force, !arguments.json && terminal::can_prompt());
        let path = arguments.out.clone().or_else(|| arguments.update.as_ref().map(|_| target.shown_path().into()));
        let Some(place) = &path else { return Ok(Self { path, before: None, force, may_ask }) };
        if arguments.out.is_some() && place.symlink_metadata().is_ok() && !force {
            return Err(UsageError::new(format!("{} exists already", place.display()))
                .with_help("Change it with --update, give --out another name, or pass --force to replace it."));
        }
        save::scratch_beside(place).map_err(|cause| cannot_save(place, cause))?;
        let before = place.exists().then(|| fs::read(place)).transpose().map_err(|cause| cannot_save(place, cause))?;
        Ok(Self { path, before, force, may_ask })
    }

    pub(super) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Gives the path if the script was saved. A replaced file keeps its line ends, and a link stays a link.
    pub(super) fn save(&self, script: &str) -> Result<Option<&Path>, UsageError> {
        let Some(path) = self.path() else { return Ok(None) };
        let question = || format!("Save it over {}?", printable(&path.to_string_lossy()));
        if self.before.is_some() && !(self.force || self.may_ask && prompt::confirm(&question()) == Some(true)) {
            return Ok(None);
        }
        if fs::read(path).ok() != self.before {
            return Err(cannot_save(path, "that file has changed in the meantime"));
        }
        let contents = save::in_style_of(self.before.as_deref().unwrap_or_default(), script);
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        save::whole(&real, &contents).map(|()| Some(path)).map_err(|cause| cannot_save(path, cause))
    }
}

fn cannot_save(path: &Path, cause: impl std::fmt::Display) -> UsageError {
    UsageError::new(format!("cannot save the script as {}: {cause}", path.display()))
}
