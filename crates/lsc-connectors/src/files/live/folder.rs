//! The one folder that a connector reads and saves in. No path leads out of it, by `..` or by a link, or to a hidden file in it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use globset::GlobBuilder;
use jiff::Timestamp;
use lsc_vm::wording::{closest, grouped, quoted};
use serde::Serialize;
use walkdir::WalkDir;

use super::Result;

const MOST_ENTRIES: usize = 100_000;

/// With every link in its path resolved.
#[derive(Debug)]
pub(super) struct Folder(PathBuf);

#[derive(Debug, Serialize)]
pub(super) struct Listed {
    path: String,
    size: u64,
    modified: Option<String>,
}

impl Folder {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        fs::read_dir(path)?;
        path.canonicalize().map(Self)
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// In the order of their paths.
    pub(super) fn list(&self, pattern: Option<&str>) -> Result<Vec<Listed>> {
        let pattern = pattern.unwrap_or("**");
        let glob = GlobBuilder::new(pattern).case_insensitive(true).literal_separator(true).build();
        let glob = glob.map_err(|error| format!("{} is not a pattern: {}.", quoted(pattern), error.kind()))?;
        let (glob, mut files) = (glob.compile_matcher(), Vec::new());
        let entries = WalkDir::new(&self.0).min_depth(1).into_iter();
        for (count, entry) in entries.filter_entry(|entry| !is_hidden(entry.file_name())).enumerate() {
            if count == MOST_ENTRIES {
                return Err(
                    format!("The folder holds over {} files. Name a smaller one.", grouped(MOST_ENTRIES)).into()
                );
            }
            let entry = entry.map_err(|error| format!("The folder cannot be listed: {error}."))?;
            let parts = entry.path().strip_prefix(&self.0).into_iter().flatten().map(OsStr::to_string_lossy);
            let path = parts.collect::<Vec<_>>().join("/");
            if glob.is_match(&path)
                && let Ok(Ok(about)) = self.resolve(&path).map(|file| file.metadata())
                && about.is_file()
            {
                let modified = about.modified().ok().and_then(|time| Timestamp::try_from(time).ok());
                files.push(Listed { path, size: about.len(), modified: modified.map(|time| format!("{time:.0}")) });
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    pub(super) fn read(&self, path: &str, most_bytes: u64) -> Result<Vec<u8>> {
        let file = self.resolve(path).map_err(|refusal| refusal.unwrap_or_else(|| self.not_found(path)))?;
        // Opening a pipe would wait for ever.
        if !file.is_file() {
            return Err("That is not a file. list_files() shows what the folder holds.".into());
        }
        let mut bytes = Vec::new();
        let size = File::open(file).and_then(|file| match file.metadata()?.len() {
            size if size > most_bytes => Ok(size),
            _ => file.take(most_bytes.saturating_add(1)).read_to_end(&mut bytes).map(|size| size as u64),
        });
        match size.map_err(|error| format!("The file cannot be read: {error}."))? {
            size if size > most_bytes => {
                Err(format!("The file is over {} MB. Split it, or raise the limit scale.", most_bytes >> 20).into())
            }
            _ => Ok(bytes),
        }
    }

    /// Where a new file at `path` would be. The folders on the way need not exist yet.
    pub(super) fn place_for(&self, path: &str) -> Result<PathBuf, String> {
        let is_there = |part: &&Path| self.0.join(part).symlink_metadata().is_ok();
        let existing = Path::new(path).ancestors().skip(1).find(is_there).unwrap_or("".as_ref());
        let missing = Path::new(path).strip_prefix(existing).unwrap_or("".as_ref());
        match self.resolve(&existing.to_string_lossy()) {
            Ok(folder) if folder.is_dir() => Ok(folder.join(missing)),
            _ => Err(format!("{} is not a folder within the connector's own", quoted(&existing.to_string_lossy()))),
        }
    }

    /// The error is `None` when there is no such file.
    fn resolve(&self, path: &str) -> Result<PathBuf, Option<String>> {
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(path).components().all(is_plain) {
            return Err(Some(
                "A path starts in the connector's folder and stays there, as in \"bank/march.csv\".".into(),
            ));
        }
        let file = self.0.join(path).canonicalize().map_err(|error| {
            (error.kind() != io::ErrorKind::NotFound).then(|| format!("The file cannot be read: {error}."))
        })?;
        match file.strip_prefix(&self.0).map(|inside| inside.iter().any(is_hidden)) {
            Ok(false) => Ok(file),
            Ok(true) => Err(Some("Hidden files are not read.".into())),
            Err(_) => Err(Some("It is a link that leads out of the connector's folder. Copy the file in.".into())),
        }
    }

    fn not_found(&self, path: &str) -> String {
        let files = self.list(None).unwrap_or_default();
        match closest(path, files.iter().map(|file| file.path.as_str())) {
            Some(near) => {
                format!("There is no such file in {}. The nearest name is {}.", self.0.display(), quoted(near))
            }
            None => format!("There is no such file in {}.", self.0.display()),
        }
    }
}

/// Excel keeps a `~$` file beside each workbook that is open.
pub(super) fn is_hidden(name: &OsStr) -> bool {
    [".", "~$"].iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
}
