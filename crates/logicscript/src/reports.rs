//! A run's result as a file for people, as `lsc run --out` writes it. It needs the feature `reports`.
//!
//! Text from a script, a connector or a model stays text: it cannot become a formula, or make a page run a script.

use lsc_report::{Finished, Form};

use crate::Output;

/// The sorts of file. There is no PDF, since laying one out safely takes a process of its own: print the HTML.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// A workbook, of a result that is tables.
    Xlsx,
    /// Of a result that is one table.
    Csv,
    /// The script's own page if it made one, and otherwise a readable view.
    Html,
    /// Of any result but a page or a picture.
    Markdown,
    /// Of a result that is a picture.
    Svg,
    /// A text result as it is, and any other as a readable view.
    Text,
}

/// A result, ready to be saved or served.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct File {
    /// A safe file name, from the script's. That of a dry run says so.
    pub name: String,
    /// For a `Content-Type` header.
    pub media_type: &'static str,
    /// The contents.
    pub bytes: Vec<u8>,
}

/// A result that does not suit the format, or is too large for it.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error(transparent)]
pub struct ExportError(lsc_report::ExportError);

impl Output {
    /// Writes the result as a file. It needs the feature `reports`.
    pub fn export(&self, format: Format) -> Result<File, ExportError> {
        let form = match format {
            Format::Xlsx => Form::Xlsx,
            Format::Csv => Form::Csv,
            Format::Html => Form::Html,
            Format::Markdown => Form::Markdown,
            Format::Svg => Form::Svg,
            Format::Text => Form::Text,
        };
        let Self { result, history, run } = self;
        let finished = Finished {
            script: history.source.name(),
            run: run.as_deref(),
            result,
            history: &history.kept,
            dry_run: history.dry_run,
        };
        let bytes = finished.to_file(form).map_err(ExportError)?;
        Ok(File { name: format!("{}{form}", finished.file_stem()), media_type: form.media_type(), bytes })
    }
}
