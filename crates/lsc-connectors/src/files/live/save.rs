//! `save`: makes a new file in the folder, whole or not at all.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lsc_vm::wording::quoted;
use lsc_vm::{CallError, Preparation, ToolCall, ToolReply};

use super::folder::{Folder, is_hidden};
use crate::arguments::{arguments, money_within, refused, required_text};
use crate::content::{Content, File, digest};
use crate::live::documents::Documents;
use crate::live::fence::Fence;
use crate::live::rest::PreparedWrite;
use crate::live::service::Setup;

pub(super) const TOOL: &str = "save";
/// In bytes, as most file systems have it.
const LONGEST_NAME: usize = 255;

#[derive(Debug)]
pub(super) struct Saver {
    documents: Documents,
    fence: Fence,
    prepared: PreparedWrite<File>,
    /// The files that a dry run or a plan would have saved so far, with each write's key and a hash of its arguments.
    unsent: HashMap<PathBuf, (Option<String>, String)>,
}

/// The checks that need no folder, for a run on fixtures.
pub(crate) fn check(write: &Preparation) -> Result<(), CallError> {
    content_of(write).map(drop)
}

fn content_of(write: &Preparation) -> Result<Content, CallError> {
    let arguments = arguments(&write.call)?;
    let path = required_text(&arguments, "path")?;
    // The same rules hold on every system, so that a script which is tested on one runs on another.
    let is_plain = |name: &str| {
        (1..=LONGEST_NAME).contains(&name.len())
            && !is_hidden(name.as_ref())
            && !name.ends_with([' ', '.'])
            && !name.contains(|sign: char| sign.is_control() || r#"\:*?"<>|"#.contains(sign))
    };
    if !path.trim_start_matches("./").split('/').all(is_plain) {
        return refused(format!(
            "{} is not a path such as \"out/march.csv\", which stays in the connector's folder. No name in it may start \
             with a dot, or hold one of \\ : * ? \" < > |",
            quoted(path)
        ));
    }
    Content::read(path, &arguments, &money_within(write, "")).map_err(CallError::Refused)
}

impl Saver {
    pub(super) fn new(setup: &Setup<'_>) -> Self {
        let (documents, fence) = (setup.documents.clone(), setup.fence.clone());
        Self { documents, fence, prepared: PreparedWrite::new(), unsent: HashMap::new() }
    }

    pub(super) fn prepare(&mut self, folder: &Folder, write: &Preparation) -> Result<(), CallError> {
        let file = content_of(write)?.into_file(&self.documents).map_err(CallError::Refused)?;
        let place = folder.place_for(&file.name).map_err(CallError::Refused)?;
        // A real run finds a taken name only when it saves, so that it can first skip the write as a repeat.
        if write.dry_run {
            refuse_taken(&place, &file)?;
            let (key, arguments) = (write.call.key.clone(), digest(write.call.arguments.as_str().as_bytes()));
            // One write may be checked again: for each plan that has it, and then by the dry run itself.
            let earlier = self.unsent.insert(place, (key.clone(), arguments.clone()));
            if earlier.is_some_and(|earlier| earlier.0 != key && earlier.1 != arguments) {
                return refused(format!("the run saves {} twice, and no file is ever replaced", quoted(&file.name)));
            }
        }
        self.prepared.keep(write, file);
        Ok(())
    }

    pub(super) fn save(&mut self, folder: &Folder, call: &ToolCall) -> Result<ToolReply, CallError> {
        let made = |write: &Preparation| content_of(write)?.into_file(&self.documents).map_err(CallError::Refused);
        let file = self.prepared.take(call, None, made)?;
        let place = folder.place_for(&file.name).map_err(CallError::Refused)?;
        refuse_taken(&place, &file)?;
        self.fence.pass()?;
        create(&place, &file.bytes)
            .or_else(|error| refused(format!("{} cannot be saved: {error}", quoted(&file.name))))?;
        Ok(ToolReply::Data(file.receipt("path").to_json()))
    }
}

fn refuse_taken(place: &Path, file: &File) -> Result<(), CallError> {
    match place.symlink_metadata() {
        Ok(_) => refused(format!("{} exists already, and no file is ever replaced", quoted(&file.name))),
        Err(_) => Ok(()),
    }
}

/// The bytes go to a hidden file first, so that a program which watches the folder never sees a part of them.
fn create(place: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = place.parent().unwrap_or(place);
    fs::create_dir_all(folder)?;
    let mut scratch =
        tempfile::Builder::new().prefix(".lsc-").make_in(folder, |scratch| fs::File::create_new(scratch))?;
    scratch.write_all(bytes)?;
    scratch.as_file().sync_all()?;
    scratch.persist_noclobber(place)?;
    // The file is there by now, and not every system can sync a folder.
    _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
