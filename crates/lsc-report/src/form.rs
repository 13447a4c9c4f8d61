//! The forms that a result can be saved in, and which results can take each.

use std::path::Path;

use lsc_stdlib::OutputFormat;
use strum::VariantArray;

use crate::ExportError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, derive_more::Display)]
#[display(".{}", self.extension())]
pub enum Form {
    Xlsx,
    Csv,
    Pdf,
    /// The script's own page if it made one, and otherwise the readable view.
    Html,
    /// The readable view, of any result.
    View,
    Json,
    Text,
    Markdown,
    Svg,
}

impl Form {
    /// By the end of a file's name, in any letter case.
    pub fn of(path: &Path) -> Result<Self, ExportError> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let fitting = Self::VARIANTS.iter().copied().filter(|form| name.ends_with(&form.to_string()));
        fitting.max_by_key(|form| form.extension().len()).ok_or(ExportError::UnknownForm)
    }

    /// The form that a script's `OUTPUT` asks for.
    pub fn natural(format: OutputFormat) -> Self {
        match format {
            OutputFormat::Excel => Self::Xlsx,
            OutputFormat::Json => Self::Json,
            OutputFormat::Text => Self::Text,
            OutputFormat::Html => Self::Html,
            OutputFormat::Pdf => Self::Pdf,
            OutputFormat::Csv => Self::Csv,
            OutputFormat::Markdown => Self::Markdown,
            OutputFormat::Image => Self::Svg,
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Xlsx => "xlsx",
            Self::Csv => "csv",
            Self::Pdf => "pdf",
            Self::Html => "html",
            Self::View => "view.html",
            Self::Json => "json",
            Self::Text => "txt",
            Self::Markdown => "md",
            Self::Svg => "svg",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Pdf => "application/pdf",
            Self::Html | Self::View => "text/html; charset=utf-8",
            Self::Json => "application/json",
            Self::Text => "text/plain; charset=utf-8",
            Self::Markdown => "text/markdown; charset=utf-8",
            Self::Svg => "image/svg+xml",
        }
    }

    /// Refuses what is bound to fail whatever the value. `format` is `None` for a script that declares no `OUTPUT` and
    /// has not run yet.
    pub fn check(self, format: Option<OutputFormat>) -> Result<(), ExportError> {
        match (self, format) {
            (Self::Xlsx, _) if !cfg!(feature = "xlsx") => Err(ExportError::NotBuilt(self)),
            (Self::Pdf, _) if !cfg!(feature = "pdf") => Err(ExportError::NotBuilt(self)),
            (_, Some(format)) if !self.may_take(format) => Err(ExportError::WrongFormat { form: self, format }),
            #[cfg(feature = "pdf")]
            (Self::Pdf, _) => crate::pdf::printer().map(drop),
            _ => Ok(()),
        }
    }

    pub(crate) fn may_take(self, format: OutputFormat) -> bool {
        use OutputFormat::{Csv, Excel, Html, Image, Json, Pdf, Text};
        match self {
            Self::Xlsx | Self::Csv => matches!(format, Excel | Csv | Json),
            Self::Svg => matches!(format, Image | Text),
            Self::Markdown => !matches!(format, Html | Pdf | Image),
            Self::Pdf | Self::Html | Self::View | Self::Json | Self::Text => true,
        }
    }
}
