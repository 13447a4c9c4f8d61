//! Counts the findings, for the exit code and the closing lines.

use lsc_stdlib::wording::{counted, grouped};
use lsc_syntax::Code;

use super::{Findings, Fixing, fixes};

#[derive(Debug)]
pub(crate) struct Tally {
    scripts: usize,
    errors: usize,
    warnings: usize,
    /// The errors that `--fix` can correct.
    fixable: usize,
    fixes: usize,
    fixed_scripts: usize,
    /// Files with no `run`, which may not be meant as scripts.
    without_run: usize,
    first_code: Option<Code>,
}

impl Tally {
    pub(crate) fn of(findings: &Findings) -> Self {
        let all = || findings.diagnostics().map(|(_, diagnostic)| diagnostic);
        let fixed = || findings.scripts.iter().filter_map(|script| script.fixed.as_ref());
        let errors = all().filter(|diagnostic| diagnostic.is_error()).count();
        Self {
            scripts: findings.checked,
            errors,
            warnings: all().count() - errors,
            fixable: findings.scripts.iter().map(|script| fixes::safe(&script.diagnostics).count()).sum(),
            fixes: fixed().map(|fixed| fixed.count).sum(),
            fixed_scripts: fixed().count(),
            without_run: all().filter(|diagnostic| diagnostic.code == Code::MissingRun).count(),
            first_code: all().min_by_key(|diagnostic| diagnostic.severity).map(|diagnostic| diagnostic.code),
        }
    }

    pub(crate) fn fails(&self, deny_warnings: bool) -> bool {
        self.errors > 0 || deny_warnings && self.warnings > 0
    }

    pub(crate) fn summary(&self, fixing: Fixing, deny_warnings: bool) -> String {
        let mut lines = Vec::new();
        let fixes = format!("{} in {}", counted(self.fixes, "error"), counted(self.fixed_scripts, "script"));
        match fixing {
            Fixing::Off => {}
            _ if self.fixes == 0 => lines.push("No error has a safe fix.".to_owned()),
            Fixing::Show => lines.push(format!("`lsc check --fix` would fix {fixes}.")),
            Fixing::Apply => lines.push(format!("Fixed {fixes}.")),
        }
        if self.scripts > 0 && fixing != Fixing::Show {
            let (errors, warnings) = (counted(self.errors, "error"), counted(self.warnings, "warning"));
            lines.push(format!("Checked {}: {errors}, {warnings}.", counted(self.scripts, "script")));
        }
        if self.errors == 0 && self.fails(deny_warnings) {
            lines.push("With --deny-warnings, a warning fails the check.".to_owned());
        }
        let may_fix_more = fixing == Fixing::Off || fixing == Fixing::Apply && self.fixes > 0;
        if may_fix_more && self.fixable > 0 {
            lines.push(format!("`lsc check --fix` can fix {} of the errors.", grouped(self.fixable)));
        }
        if self.without_run > 0 && self.scripts > 1 {
            lines.push(
                "To leave out files that are not LogicScript, list them in lsc.toml: [check] exclude = […].".to_owned(),
            );
        }
        if let Some(code) = self.first_code.filter(|_| fixing != Fixing::Show) {
            lines.push(format!("For the reason behind a code, run `lsc explain {code}`."));
        }
        lines.iter().map(|line| format!("{line}\n")).collect()
    }
}
