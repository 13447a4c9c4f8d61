//! Small files outside the database: which config a store's folder serves, and the last write that was sent.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::database::{StoreError, private_folder};
use crate::records::WriteRef;

const FOLDER: &str = "marks";
/// Every mark of a write is this long, so that it replaces the last in one write to the file.
const MARK_BYTES: usize = 64;

/// A file that names the last write that a store recorded. A store that lacks that write has gone back in time.
#[derive(Clone, Debug)]
pub enum WriteMark {
    /// In the store's folder.
    Beside(PathBuf),
    /// The path of a file elsewhere, which is still there when the whole folder has been restored.
    Apart(PathBuf),
}

/// The files of some marks, open for writing.
#[derive(Debug, Default)]
pub struct OpenMarks(Vec<File>);

impl WriteMark {
    pub fn read(&self) -> Option<(WriteRef, Timestamp)> {
        let text = fs::read_to_string(self.path()).ok()?;
        let mut words = text.split_whitespace();
        let write = WriteRef { run: words.next()?.parse().ok()?, position: words.next()?.parse().ok()? };
        Some((write, Timestamp::from_microsecond(words.next()?.parse().ok()?).ok()?))
    }

    fn path(&self) -> PathBuf {
        match self {
            Self::Beside(store) => store.join(FOLDER).join("last-write"),
            Self::Apart(path) => path.clone(),
        }
    }

    fn open(&self) -> io::Result<File> {
        match self {
            Self::Beside(store) => create_folder(store).map(drop),
            Self::Apart(path) => path.parent().map_or(Ok(()), fs::create_dir_all),
        }?;
        File::options().create(true).truncate(false).write(true).open(self.path())
    }
}

impl OpenMarks {
    /// A mark that cannot be written is left out: a service's user may have no home folder.
    pub fn of(marks: &[WriteMark]) -> Self {
        Self(marks.iter().flat_map(WriteMark::open).collect())
    }

    /// To be called after the write's commit, and before it is sent.
    pub fn set(&self, write: &WriteRef, at: Timestamp) {
        let text = format!("{:MARK_BYTES$}", format!("{} {} {}", write.run, write.position, at.as_microsecond()));
        for mut file in &self.0 {
            _ = file.rewind().and_then(|()| file.write_all(text.as_bytes()));
        }
    }
}

/// It has the file name of the config that the store in this folder serves.
pub fn owner_path(store: &Path) -> PathBuf {
    store.join(FOLDER).join("config")
}

pub fn owner(store: &Path) -> Option<String> {
    fs::read_to_string(owner_path(store)).ok().map(|name| name.trim().into())
}

/// Makes `config` the owner of the store in this folder. It fails if another config has been first.
pub fn take_ownership(store: &Path, config: &str) -> Result<(), StoreError> {
    if owner(store).is_none() {
        let mut file = tempfile::NamedTempFile::new_in(create_folder(store)?)?;
        writeln!(file, "{config}")?;
        // It fails if another process has just made it.
        _ = file.persist_noclobber(owner_path(store));
    }
    owner(store).filter(|owner| owner != config).map_or(Ok(()), |owner| {
        Err(StoreError::Unusable(format!("the config {owner} has just begun to use it; try again")))
    })
}

fn create_folder(store: &Path) -> io::Result<PathBuf> {
    let folder = private_folder(store, FOLDER)?;
    // The store's own list may be older than this folder.
    let ignored = folder.join(".gitignore");
    if !ignored.exists() {
        fs::write(ignored, "*\n")?;
    }
    Ok(folder)
}
