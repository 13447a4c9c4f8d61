//! Checks many scripts at once, for `lsc check`.
//!
//! Invariants: the findings are in the order of the paths however the work was shared out, and a file that cannot be
//! read or written never hides what the others hold.

mod diff;
mod fixes;
mod formats;
mod github;
mod sarif;
mod tally;

use std::path::{Path, PathBuf};

use lsc_check::{Catalog, Gates};
use lsc_project::{Config, Discovery, FileError, FileKind, read_file};
use lsc_stdlib::wording::listed;
use lsc_syntax::{Code, Diagnostic, DiagnosticRecord, Source, Span};
use rayon::prelude::*;

pub(crate) use self::diff::print_diffs;
use self::fixes::Fixed;
pub(crate) use self::formats::Format;
pub(crate) use self::tally::Tally;
use crate::error::UsageError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fixing {
    Off,
    /// Work out the fixes, and leave the files as they are.
    Show,
    Apply,
}

#[derive(Debug)]
pub(crate) struct Checker<'a> {
    pub(crate) config: &'a Config,
    pub(crate) catalog: Catalog,
    pub(crate) allow_updates: bool,
    pub(crate) fixing: Fixing,
}

#[derive(Debug, Default)]
pub(crate) struct Findings {
    /// How many scripts were read.
    checked: usize,
    /// The scripts that have a diagnostic or a fix.
    scripts: Vec<Script>,
    /// Why a path could not be listed, read or written.
    pub(crate) troubles: Vec<String>,
}

#[derive(Debug)]
struct Script {
    /// As the file is now.
    source: Source,
    diagnostics: Vec<Diagnostic>,
    fixed: Option<Fixed>,
    /// Why its fixes were not made.
    trouble: Option<String>,
}

impl Checker<'_> {
    pub(crate) fn check(&self, paths: &[PathBuf]) -> Result<Findings, UsageError> {
        let found = Discovery::of(self.config)?.find(paths, ".py");
        if found.files.is_empty() && found.troubles.is_empty() {
            let message = format!("no script was found in {}", listed(paths.iter().map(|path| path.display())));
            return Err(UsageError::new(message).with_help(
                "A script's name ends in .py. Hidden folders, virtual environments and the `exclude` list of lsc.toml \
                 are left out.",
            ));
        }
        let check = |path: &PathBuf| Ok(Some(self.script(path)?).filter(Script::has_findings));
        // Starting threads takes longer than checking one script.
        let outcomes: Vec<Result<_, String>> = match &found.files[..] {
            [only] => vec![check(only)],
            scripts => scripts.par_iter().map(check).collect(),
        };
        let mut findings = Findings { troubles: found.troubles, ..Findings::default() };
        for outcome in outcomes {
            match outcome {
                Ok(mut script) => {
                    findings.checked += 1;
                    findings.troubles.extend(script.as_mut().and_then(|script| script.trouble.take()));
                    findings.scripts.extend(script);
                }
                Err(trouble) => findings.troubles.push(trouble),
            }
        }
        Ok(findings)
    }

    fn script(&self, path: &Path) -> Result<Script, String> {
        let name = path.to_string_lossy();
        let source = match read_file(path, FileKind::Script) {
            Ok(text) => Source::new(&*name, text),
            Err(error) => return Ok(Script::new(Source::new(name, ""), vec![refusal(error)?])),
        };
        let allow_updates = self.allow_updates || self.config.allows_updates(path);
        let check =
            |source: &Source| self.config.check_script(Some(path), source, &self.catalog, Gates::App { allow_updates });
        let diagnostics = check(&source);
        let script = Script::new(source, diagnostics);
        if self.fixing == Fixing::Off || fixes::safe(&script.diagnostics).next().is_none() {
            return Ok(script);
        }

        let fixed = fixes::fix(path, check).and_then(|fixed| match self.fixing {
            Fixing::Apply => fixed.save(path).map(|()| fixed),
            _ => Ok(fixed),
        });
        Ok(match fixed {
            Ok(fixed) if self.fixing == Fixing::Apply => {
                let source = Source::new(name, &fixed.after);
                Script { diagnostics: check(&source), source, fixed: Some(fixed), trouble: None }
            }
            Ok(fixed) => Script { fixed: Some(fixed), ..script },
            Err(cause) => Script { trouble: Some(format!("cannot fix the script {name}: {cause}")), ..script },
        })
    }
}

impl Script {
    fn new(source: Source, diagnostics: Vec<Diagnostic>) -> Self {
        Self { source, diagnostics, fixed: None, trouble: None }
    }

    fn has_findings(&self) -> bool {
        !self.diagnostics.is_empty() || self.fixed.is_some()
    }
}

impl Findings {
    fn diagnostics(&self) -> impl Iterator<Item = (&Source, &Diagnostic)> {
        self.scripts.iter().flat_map(|script| script.diagnostics.iter().map(|diagnostic| (&script.source, diagnostic)))
    }

    fn records(&self) -> impl Iterator<Item = DiagnosticRecord> {
        self.diagnostics().map(|(source, diagnostic)| diagnostic.to_record(source))
    }
}

/// The error of a file whose contents cannot be a script. One that cannot be opened is no fault of its author.
fn refusal(error: FileError) -> Result<Diagnostic, String> {
    let (code, message, help) = match error {
        FileError::NotText { .. } => {
            (Code::InvalidCharacter, "This file is not UTF-8 text.", "Save it again as UTF-8.")
        }
        FileError::TooLarge { .. } => (
            Code::SizeLimit,
            "This file is far longer than the 200,000 characters that a script may have.",
            "If it is not a script, add it to `exclude` under `[check]` in lsc.toml.",
        ),
        FileError::Unreadable { .. } | FileError::Invalid { .. } => return Err(error.to_string()),
    };
    Ok(Diagnostic::error(code, Span::default(), message).with_help(help))
}
