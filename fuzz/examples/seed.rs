//! Fills `corpus/` from the project's end-to-end cases and examples.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use lsc_fuzz::{Person, drive, start};
use lsc_vm::Halt;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The magic, the version and the checksum.
const BEFORE_HEADER_LENGTH: usize = 12;
/// Longer inputs slow the search down more than they widen it.
const MOST_BYTES: usize = 4_096;

fn main() -> Result<()> {
    for path in files_in_folders("../tests/cases")? {
        let file: toml::Table = fs::read_to_string(path)?.parse()?;
        for case in file.get("case").and_then(toml::Value::as_array).into_iter().flatten() {
            let text = |key| case.get(key).and_then(toml::Value::as_str);
            text("script").map(keep_script).transpose()?;
            for json in ["fixtures", "inputs", "value"].into_iter().filter_map(text) {
                keep("json", json.as_bytes())?;
            }
        }
    }
    for path in files_in_folders("../examples")? {
        if path.extension().is_some_and(|extension| extension == "py") {
            keep_script(&fs::read_to_string(path)?)?;
        }
    }
    Ok(())
}

fn beside_manifest(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn files_in_folders(parent: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in fs::read_dir(beside_manifest(parent))? {
        let folder = folder?.path();
        if folder.is_dir() {
            for file in fs::read_dir(folder)? {
                files.push(file?.path());
            }
        }
    }
    Ok(files)
}

/// Keeps the script, its raw strings as patterns, and its snapshot if it pauses.
fn keep_script(source: &str) -> Result<()> {
    keep("source", source.as_bytes())?;
    for (pattern, rest) in source.split("(r\"").skip(1).filter_map(|after| after.split_once('"')) {
        keep("pattern", format!("{pattern}\n{}", rest.lines().next().unwrap_or_default()).as_bytes())?;
    }
    if let Some(mut run) = start(source)
        && let Halt::Waiting = drive(&mut run, Person::Absent)
    {
        let snapshot = run.snapshot()?;
        let (length, rest) = snapshot[BEFORE_HEADER_LENGTH..].split_first_chunk().ok_or("the snapshot is short")?;
        let (header, image) = rest.split_at(u64::from_le_bytes(*length).try_into()?);
        keep("snapshot", &[header, &[0], image].concat())?;
    }
    Ok(())
}

fn keep(target: &str, input: &[u8]) -> Result<()> {
    if input.len() <= MOST_BYTES {
        let folder = beside_manifest("corpus").join(target);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{:08x}", crc32fast::hash(input))), input)?;
    }
    Ok(())
}
