//! A result as the contents of a file.

use std::path::Path;

use lsc_stdlib::{Data, Deliverable};

use crate::view::{readable, result_view};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Json,
    Text,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a result can be saved as .json or .txt")]
pub struct UnknownFormat;

impl FileFormat {
    pub fn of(path: &Path) -> Result<Self, UnknownFormat> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "json" => Ok(Self::Json),
            Some(extension) if extension == "txt" => Ok(Self::Text),
            _ => Err(UnknownFormat),
        }
    }

    /// A text result is saved exactly as it was returned, and any other as its readable view.
    pub fn write(self, result: &Deliverable) -> String {
        match (self, readable(&result.value)) {
            (Self::Json, Some(data)) => format!("{data:#}\n"),
            (Self::Json, None) => format!("{}\n", result.value),
            (Self::Text, Some(Data::Text(text))) => text,
            (Self::Text, _) => result_view(result, None),
        }
    }
}
