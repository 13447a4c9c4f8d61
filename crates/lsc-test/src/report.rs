//! The report of `lsc test`, as `--json` prints it.

use std::path::PathBuf;

use logicscript::engine::project::FileError;
use logicscript::engine::vm::wording::counted;
use logicscript::engine::vm::{Diagnostic, DiagnosticRecord, Notice, RunError, Source};
use serde::{Serialize, Serializer};

use crate::difference::Difference;

/// Differences that are shown for one case. The JSON has them all.
const SHOWN_DIFFERENCES: usize = 20;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// In the order of the files, and of the cases in each.
    pub cases: Vec<CaseReport>,
    /// The files that could not be read.
    pub troubles: Vec<UnreadableFile>,
    /// These two are empty unless every case of the files was run and passed, since they would mislead.
    pub unused: Vec<Unused>,
    pub coverage: Vec<Coverage>,
    /// The scripts that have errors.
    #[serde(skip)]
    pub refused: Vec<(Source, Vec<Diagnostic>)>,
    /// Test files with their new text, which the caller is to save. Their cases are reported as if the files were saved
    /// already.
    #[serde(skip)]
    pub rewritten: Vec<(PathBuf, String)>,
}

#[derive(Debug, Default, Serialize)]
pub struct CaseReport {
    pub file: String,
    pub line: u32,
    pub name: String,
    pub passed: bool,
    /// The case passes because its expectations were updated. The differences are those from the old ones.
    pub updated: bool,
    pub message: Option<String>,
    pub differences: Vec<Difference>,
    /// How the run failed, if the case did too.
    pub error: Option<RunError>,
    /// The notices that the run raised, if the case failed.
    pub notices: Vec<Notice>,
    /// The errors that kept the script from running.
    pub diagnostics: Vec<DiagnosticRecord>,
    pub seconds: f64,
    #[serde(skip)]
    pub script: Option<Source>,
}

#[derive(Debug, Serialize)]
pub struct UnreadableFile {
    pub file: String,
    #[serde(rename = "message", serialize_with = "as_text")]
    pub error: FileError,
}

/// The answers in one list that no run used.
#[derive(Debug, Serialize)]
pub struct Unused {
    pub file: String,
    /// The case that gives them, unless they are shared.
    pub case: Option<String>,
    /// Such as `model` or `connectors.QBO.objects.Bill`.
    pub list: String,
    /// Counted from 1. Empty for an object's rows, which go unused together.
    pub entries: Vec<usize>,
}

#[derive(Debug, Serialize)]
pub struct Coverage {
    pub script: String,
    pub steps: Count,
    pub branches: Count,
    /// Each step, and each branch that is not inside another such branch.
    pub unreached: Vec<Unreached>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Count {
    pub reached: usize,
    pub total: usize,
}

#[derive(Debug, Serialize)]
pub struct Unreached {
    pub line: u32,
    pub message: String,
}

fn as_text<S: Serializer>(error: &FileError, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}

impl Report {
    pub fn failed(&self) -> usize {
        self.cases.iter().filter(|case| !case.passed).count()
    }

    /// Lists with unused answers, and steps and branches that no case reached.
    pub fn warnings(&self) -> usize {
        self.unused.len() + self.coverage.iter().map(|script| script.unreached.len()).sum::<usize>()
    }
}

impl CaseReport {
    /// Its message and its first differences, a line each.
    pub fn findings(&self) -> impl Iterator<Item = String> {
        let more = self.differences.len().checked_sub(SHOWN_DIFFERENCES).filter(|more| *more > 0);
        (self.message.iter().cloned())
            .chain(self.differences.iter().take(SHOWN_DIFFERENCES).map(ToString::to_string))
            .chain(more.map(|more| format!("and {}", counted(more, "more difference"))))
    }
}
