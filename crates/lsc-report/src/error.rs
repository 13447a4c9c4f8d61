//! Why a result could not become a file.

use std::path::PathBuf;

use lsc_stdlib::OutputFormat;
use lsc_stdlib::wording::{grouped, listed, quoted};
use strum::VariantArray;

use crate::Form;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("its name must end in one of {}", listed(Form::VARIANTS))]
    UnknownForm,
    #[error("this build of lsc cannot write {0} files, since it lacks the feature \"{feature}\"", feature = .0.extension())]
    NotBuilt(Form),
    #[error("the program that prints PDFs is missing; copy it to {} from the release that lsc came with", .0.display())]
    NoPrinter(PathBuf),
    #[error("a result of the format \"{format}\" cannot be {form}; it can be {}", listed(Form::VARIANTS.iter().filter(|form| form.may_take(*format))))]
    WrongFormat { form: Form, format: OutputFormat },
    #[error("only a list of records, a dict of such lists or a workbook can be {0}")]
    NotTables(Form),
    #[error("a .csv file holds one table, and the result has {0}; save it as .xlsx")]
    NotOneTable(usize),
    #[error("the result is not a picture: it has no <svg> element")]
    NotSvg,
    #[error("{what} has {} {unit}, and {holder} at most {}", grouped(*found), grouped(*most))]
    TooLarge { what: String, found: usize, unit: &'static str, holder: &'static str, most: usize },
    #[error("the page's elements are nested more than {0} deep; look for a tag that a loop opens and never closes")]
    TooDeep(usize),
    #[error("a tag of the page has more than {0} attributes; look for a < in text that lacks html_escape")]
    TooManyAttributes(usize),
    #[error("the page has more than {} parts; return fewer rows", grouped(*.0))]
    TooManyParts(usize),
    #[error("no font on this machine has {} (U+{:04X}); install one that does, such as {font}", quoted(&character.to_string()), u32::from(*character))]
    MissingFont { character: char, font: String },
    #[error("the PDF was not laid out within {0} seconds; return fewer rows, or save it as .html")]
    TooSlow(u64),
    /// The message of a library, or of the process that prints a PDF.
    #[error("{0}")]
    Failed(String),
}

impl ExportError {
    pub(crate) fn failed(cause: impl std::fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }
}
