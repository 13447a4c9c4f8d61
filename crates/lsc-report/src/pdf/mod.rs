//! A clean page as a PDF, with no browser.
//!
//! The engine prints to standard output, and a page could make it panic or run for hours. So it works in a process of
//! its own, `lsc-pdf FOLDER`, which reads the page from that folder and leaves the PDF or an error there. Only that
//! program may call [`print_pdf`]: any other caller links the engine too, and starts more slowly for it.

mod adapt;
mod dom;
mod fonts;
mod inline;
mod layout;
mod pictures;
mod style;
mod tables;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, io, thread};

use crate::ExportError;

const MOST_SECONDS: u64 = 120;
const PAGE_FILE: &str = "page.html";
const SUBJECT_FILE: &str = "subject.txt";
const PDF_FILE: &str = "page.pdf";
const ERROR_FILE: &str = "error.txt";

/// The path of `lsc-pdf`, which is installed in the folder of the running program.
pub(crate) fn printer() -> Result<PathBuf, ExportError> {
    let running = env::current_exe().map_err(ExportError::failed)?;
    // On macOS that may be a link to the installed file.
    let running = running.canonicalize().unwrap_or(running);
    let printer = running.with_file_name(format!("lsc-pdf{}", env::consts::EXE_SUFFIX));
    if printer.is_file() { Ok(printer) } else { Err(ExportError::NoPrinter(printer)) }
}

pub(crate) fn print(html: &str, subject: Option<&str>) -> Result<Vec<u8>, ExportError> {
    let failed = |cause: io::Error| ExportError::Failed(format!("the PDF could not be printed: {cause}"));
    let folder = tempfile::Builder::new().prefix("lsc-pdf-").tempdir().map_err(failed)?;
    #[cfg(unix)]
    fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)).map_err(failed)?;
    fs::write(folder.path().join(PAGE_FILE), html).map_err(failed)?;
    subject.map(|subject| fs::write(folder.path().join(SUBJECT_FILE), subject)).transpose().map_err(failed)?;
    let mut command = Command::new(printer()?);
    command.arg(folder.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let status = command.status().map_err(failed)?;
    match fs::read_to_string(folder.path().join(ERROR_FILE)) {
        Ok(message) => Err(ExportError::Failed(message)),
        Err(_) if status.success() => fs::read(folder.path().join(PDF_FILE)).map_err(failed),
        Err(_) => Err(cannot_lay_out(status)),
    }
}

/// The process must end when this returns: after the time limit, that is what stops the engine.
pub fn print_pdf(folder: &Path) -> io::Result<()> {
    /// Layout recurses through every level of the page.
    const STACK_BYTES: usize = 256 << 20;
    let html = fs::read_to_string(folder.join(PAGE_FILE))?;
    let subject = fs::read_to_string(folder.join(SUBJECT_FILE)).ok();
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || sender.send(adapt::for_engine(&html).and_then(|page| layout::print(page, subject))))?;
    let printed = receiver.recv_timeout(Duration::from_secs(MOST_SECONDS)).unwrap_or_else(|cause| match cause {
        RecvTimeoutError::Timeout => Err(ExportError::TooSlow(MOST_SECONDS)),
        RecvTimeoutError::Disconnected => Err(cannot_lay_out("it stopped halfway")),
    });
    match printed {
        Ok(pdf) => fs::write(folder.join(PDF_FILE), pdf),
        Err(error) => fs::write(folder.join(ERROR_FILE), error.to_string()),
    }
}

fn cannot_lay_out(cause: impl std::fmt::Display) -> ExportError {
    ExportError::Failed(format!(
        "the page could not be laid out as a PDF ({cause}); simplify its CSS, or save it as .html"
    ))
}
