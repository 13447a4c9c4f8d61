//! A finished run with no step and nothing to audit is left as one file, and enters the store when that is next used.
//! Opening SQLite would take longer than such a run does.
//!
//! The file is a format number, a checksum, and sections with their lengths: a head in JSON, and then each part.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use lsc_vm::Usage;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::database::{self, Access, Store, StoreError, Transaction};
use crate::records::{RunRecord, State};
use crate::tables::parts::Part;
use crate::tables::{journal, parts, runs};

const FOLDER: &str = "finished";
const FORMAT: u32 = 1;
const AT_ONCE: usize = 200;

#[derive(Clone, Debug)]
pub struct Spool {
    /// The store's.
    pub folder: PathBuf,
    /// The file name of the config that owns the folder from its first use.
    pub config: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Head<R> {
    pub record: RunRecord,
    pub state: State,
    pub ended_at: Timestamp,
    pub usage: Usage,
    #[serde(rename = "moments")]
    pub journal: Vec<R>,
    pub parts: Vec<Part>,
}

impl Spool {
    pub fn put(&self, head: &Head<impl Serialize>, bodies: &[&[u8]]) -> Result<(), StoreError> {
        self.config.iter().try_for_each(|config| crate::marks::take_ownership(&self.folder, config))?;
        let (folder, json) = (database::private_folder(&self.folder, FOLDER)?, serde_json::to_vec(head)?);
        let sections = || [&json[..]].into_iter().chain(bodies.iter().copied());
        let lengths: Vec<_> = sections().map(|section| (section.len() as u64).to_le_bytes()).collect();
        let pieces = || lengths.iter().zip(sections()).flat_map(|(length, section)| [&length[..], section]);
        let mut checksum = crc32fast::Hasher::new();
        pieces().for_each(|piece| checksum.update(piece));

        let mut file = io::BufWriter::new(tempfile::NamedTempFile::new_in(&folder)?);
        let start = [FORMAT.to_le_bytes(), checksum.finalize().to_le_bytes()].concat();
        [&start[..]].into_iter().chain(pieces()).try_for_each(|piece| file.write_all(piece))?;
        let file = file.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.as_file().sync_data()?;
        Ok(file.persist(folder.join(head.record.id.as_str())).map(drop).map_err(|failed| failed.error)?)
    }

    pub fn empty_into(&self, store: &dyn Store) -> Result<(), StoreError> {
        let entries = match fs::read_dir(self.folder.join(FOLDER)) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(());
            }
            entries => entries?.collect::<io::Result<Vec<_>>>()?,
        };
        // A file that is still being written begins with a dot.
        let is_whole = |entry: &&fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let paths: Vec<PathBuf> = entries.iter().filter(is_whole).map(fs::DirEntry::path).collect();
        for some in paths.chunks(AT_ONCE) {
            store.transact(Access::Write, &mut |sql| some.iter().try_for_each(|path| import(sql, path)))?;
            // Another process may have been first.
            some.iter().for_each(|path| _ = fs::remove_file(path));
        }
        Ok(())
    }
}

fn import(sql: &mut dyn Transaction, path: &Path) -> Result<(), StoreError> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        bytes => bytes?,
    };
    let damaged =
        || StoreError::Damaged(format!("the finished run in {} cannot be read; delete it to go on", path.display()));
    let sections = sections(&bytes).ok_or_else(damaged)?;
    let (head, bodies) = sections.split_first().ok_or_else(damaged)?;
    let Head { record, state, ended_at, usage, journal, parts }: Head<Box<RawValue>> = serde_json::from_slice(head)?;
    if runs::find(sql, &record.id)?.is_some() {
        return Ok(());
    }
    let journal_length = journal.len() as i64;
    let change = runs::Change {
        state,
        at: ended_at,
        journal_length,
        sent: 0,
        request: None,
        usage: &usage,
        look_at: None,
        audit_head: &Default::default(),
    };
    runs::save(sql, &record, 0, change)?;
    (0..).zip(&journal).try_for_each(|(position, entry)| journal::append(&record.id, position, entry)?.execute(sql))?;
    parts.into_iter().zip(bodies).try_for_each(|(part, body)| parts::put(sql, &record.id, part, body))
}

fn sections(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let (checksum, mut rest) = bytes.strip_prefix(&FORMAT.to_le_bytes())?.split_first_chunk()?;
    (u32::from_le_bytes(*checksum) == crc32fast::hash(rest)).then_some(())?;
    let mut sections = Vec::new();
    while let Some((length, after)) = rest.split_first_chunk() {
        let (section, after) = after.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        sections.push(section);
        rest = after;
    }
    Some(sections)
}
