//! Warnings about scripts that are valid, but would give a quiet `None`, fail late, or hold code that does nothing.
//!
//! Invariant: a rule is silent unless it is sure. None of them decides whether a script may run.
//! `written` visits the code as it stands, `values` works out what each expression holds, and `rules` judge both.

mod rules;
mod values;
mod written;

use lsc_syntax::{Code, Diagnostic, Severity};

use crate::catalog::Catalog;
use crate::program::Program;

/// Every kind of diagnostic: those of the table, and those that the rules declare. The notices come last.
pub fn codes() -> impl Iterator<Item = Code> {
    let (checked, notices) =
        Code::TABLE.split_at(Code::TABLE.partition_point(|code| code.severity() != Severity::Notice));
    checked.iter().chain(rules::RULES.iter().flat_map(|rule| rule.codes)).chain(notices).copied()
}

pub fn code_named(name: &str) -> Option<Code> {
    codes().find(|code| code.name() == name)
}

pub(crate) fn check(program: &Program, catalog: &Catalog, diagnostics: &mut Vec<Diagnostic>) {
    let uses = written::check(program, catalog, diagnostics);
    // A script with errors is still being written, and much of it is not used yet.
    if !diagnostics.iter().any(Diagnostic::is_error) {
        uses.report(program, diagnostics);
    }
    diagnostics.extend(values::check(program, catalog));
}
