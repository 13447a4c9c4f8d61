//! Writes a file so that it ends up whole or untouched.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lsc_report::BYTE_ORDER_MARK;
use tempfile::NamedTempFile;

use crate::error::UsageError;

/// A file that is replaced keeps its permissions.
pub(crate) fn whole(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(path, contents, path.metadata().ok().map(|file| file.permissions()))
}

/// Only its owner can read it.
pub(crate) fn private(path: &Path, contents: &[u8]) -> io::Result<()> {
    #[cfg(unix)]
    return replace(path, contents, Some(std::os::unix::fs::PermissionsExt::from_mode(0o600)));
    #[cfg(not(unix))]
    whole(path, contents)
}

fn replace(path: &Path, contents: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    filled_beside(path, contents, permissions)?.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Saves in the working folder as `stem.extension`, or else as the first of `stem-2.extension` and so on that is free.
pub(crate) fn as_new(stem: &str, extension: &str, contents: &[u8]) -> io::Result<PathBuf> {
    let (mut path, mut copy) = (PathBuf::from(format!("{stem}.{extension}")), 1);
    let mut scratch = filled_beside(&path, contents, None)?;
    loop {
        match scratch.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => scratch = failed.file,
            Err(failed) => return Err(failed.error),
        }
        copy += 1;
        path = format!("{stem}-{copy}.{extension}").into();
    }
}

fn filled_beside(path: &Path, contents: &[u8], permissions: Option<Permissions>) -> io::Result<NamedTempFile> {
    let mut scratch = scratch_beside(path)?;
    if let Some(permissions) = permissions {
        scratch.as_file().set_permissions(permissions)?;
    }
    scratch.write_all(contents)?;
    scratch.as_file().sync_all()?;
    Ok(scratch)
}

/// Replaces one of the user's own files. A link stays a link: it is its target that is replaced.
pub(crate) fn over(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    if path.metadata()?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    whole(&path, contents)
}

/// `text` with the byte-order mark and the line ends of the file that it replaces.
pub(crate) fn in_style_of(old: &[u8], text: &str) -> Vec<u8> {
    let mark = if old.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
    let line_end = if old.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
    (mark.to_owned() + &text.replace('\n', line_end)).into_bytes()
}

/// Its error leaves out the scratch file's name, which means nothing to the user.
pub(crate) fn scratch_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::Builder::new().make_in(folder, |scratch| File::create_new(scratch)).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    })
}

/// Refuses to save over the script that is being read, under whatever name.
pub(crate) fn keep_apart(out: &Path, script: &Path) -> Result<(), UsageError> {
    if out.canonicalize().is_ok_and(|out| script.canonicalize().is_ok_and(|script| script == out)) {
        return Err(
            UsageError::new(format!("{} is the script itself", out.display())).with_help("Give --out another name.")
        );
    }
    Ok(())
}
