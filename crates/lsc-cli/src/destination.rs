//! Where a result is saved. `lsc_report` chooses the form and makes the bytes; only paths are decided here.
//!
//! A file is replaced only when `--out` names it.

use std::fmt;
use std::path::{Path, PathBuf};

use logicscript::engine::{Engine, EngineError, Report};
use lsc_report::{ExportError, Finished, Form};
use lsc_vm::{OutputFormat, Script, printable};

use crate::error::UsageError;
use crate::save;

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct Destination {
    /// Save the result as .xlsx, .csv, .pdf, .html, .view.html, .json, .txt, .md or .svg
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Debug)]
pub(crate) enum Saved {
    AsAsked(PathBuf),
    Unasked(PathBuf, Form),
    /// Nobody asked for the file, so a build that cannot write it has not failed.
    NotInThisBuild(ExportError),
}

impl Destination {
    /// Refuses a file that could not be written, or that the script's result could not become.
    pub(crate) fn check(&self, script: &Script) -> Result<(), UsageError> {
        self.check_for(script.program().output)
    }

    /// As much of [`Destination::check`] as needs no script.
    pub(crate) fn check_path(&self) -> Result<(), UsageError> {
        self.check_for(None)
    }

    fn check_for(&self, format: Option<OutputFormat>) -> Result<(), UsageError> {
        let Some(path) = &self.out else { return Ok(()) };
        Form::of(path).and_then(|form| form.check(format)).map_err(|cause| cannot_save(path, cause))?;
        if path.is_dir() {
            return Err(cannot_save(path, "it is a folder"));
        }
        save::scratch_beside(path).map(drop).map_err(|cause| cannot_save(path, cause))
    }

    /// `--out` as an absolute path, for a later command in another folder.
    pub(crate) fn to_remember(&self) -> Option<String> {
        Some(std::path::absolute(self.out.as_ref()?).ok()?.to_str()?.into())
    }

    /// For a run that has just been moved on. With no `--out`, the one of an earlier command counts. A new one is kept
    /// for later while the run has no result.
    pub(crate) fn of_run(&self, engine: &Engine, report: &Report) -> Result<Self, EngineError> {
        // A run with no step cannot have paused, and has not opened the store.
        let Some(run) = report.run().filter(|_| !report.history.steps.is_empty()) else { return Ok(self.clone()) };
        match (self.to_remember(), &report.result) {
            (None, Some(_)) if self.out.is_none() => Ok(Self { out: engine.destination(run)?.map(PathBuf::from) }),
            (Some(path), None) => engine.set_destination(run, &path).map(|()| self.clone()),
            _ => Ok(self.clone()),
        }
    }

    pub(crate) fn is_given(&self) -> bool {
        self.out.is_some()
    }

    /// Saves the result of a run that has just ended, if it has one and a file is wanted. `json` is `--json`.
    pub(crate) fn deliver(&self, report: &Report, json: bool) -> Result<Option<Saved>, UsageError> {
        let Some(format) = report.result.as_ref().map(|result| result.format) else { return Ok(None) };
        let form = Form::natural(format);
        if self.out.is_none() {
            if json || matches!(form, Form::Json | Form::Text) {
                return Ok(None);
            }
            if let Err(cause) = form.check(Some(format)) {
                return Ok(Some(Saved::NotInThisBuild(cause)));
            }
        }
        let path = self.export(report).map_err(|error| match report.run() {
            Some(id) => error.with_help(format!("The result is kept. Save it with `lsc export {id} --out FILE`.")),
            None => error,
        })?;
        Ok(path.map(|path| if self.out.is_some() { Saved::AsAsked(path) } else { Saved::Unasked(path, form) }))
    }

    /// Saves the result as `--out`, or else in its own form under a name that is free. `None` if the run has none.
    pub(crate) fn export(&self, report: &Report) -> Result<Option<PathBuf>, UsageError> {
        let Some(result) = &report.result else { return Ok(None) };
        let run = Finished {
            script: report.source.name(),
            run: report.run().map(|id| id.as_str()),
            result,
            history: &report.history,
            dry_run: report.dry_run,
        };
        let (stem, natural) = (run.file_stem(), Form::natural(result.format));
        let path = self.out.clone().unwrap_or_else(|| format!("{stem}{natural}").into());
        let contents = Form::of(&path).and_then(|form| run.to_file(form)).map_err(|cause| cannot_save(&path, cause))?;
        let saved = match self.out {
            Some(_) => save::whole(&path, &contents).map(|()| path.clone()),
            None => save::as_new(&stem, natural.extension(), &contents),
        };
        saved.map(Some).map_err(|cause| cannot_save(&path, cause))
    }
}

impl Saved {
    /// Whether the result need not be shown as well. A table is worth a look, but a page's HTML is not.
    pub(crate) fn stands_for_result(&self) -> bool {
        matches!(self, Self::AsAsked(_) | Self::Unasked(_, Form::Html | Form::Pdf | Form::Svg))
    }
}

impl fmt::Display for Saved {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AsAsked(path) | Self::Unasked(path, _) => {
                write!(out, "Saved the result as {}.", printable(&path.to_string_lossy()))
            }
            Self::NotInThisBuild(cause) => write!(out, "No file was saved: {cause}."),
        }
    }
}

fn cannot_save(path: &Path, cause: impl fmt::Display) -> UsageError {
    UsageError::new(format!("cannot save the result as {}: {cause}", path.display()))
}
