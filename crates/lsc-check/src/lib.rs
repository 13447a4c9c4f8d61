//! The LogicScript checker: names, steps, tools, taint and write gates.
//!
//! [`check`] gives a [`Program`] only for a script with no error, and reports all the errors of one that has some.
//! [`resolve`] is for a run that was checked when it started.

mod accepted;
pub mod answers;
pub mod blanks;
pub mod catalog;
mod children;
pub mod effects;
pub mod flow;
mod guess;
pub mod limits;
mod lints;
pub mod program;
mod resolve;
pub mod step;
mod taint;
mod tools;

pub use lsc_syntax::{Code, Diagnostic, DiagnosticRecord, Severity, Source, Span, printable};

pub use accepted::accepted_codes;
pub use catalog::{Catalog, Gates};
pub use lints::{code_named, codes};
pub use program::Program;
pub use resolve::type_names;
pub use taint::Taintedness;

#[derive(Debug)]
pub struct Checked {
    /// After [`check`], `None` when any diagnostic is an error. After [`resolve`], present whenever the script has one
    /// meaning, even if it breaks a rule that an error reports.
    pub program: Option<Program>,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
}

pub fn check(source: Source, catalog: &Catalog, gates: Gates) -> Checked {
    let resolve::Resolution { program, sound, mut diagnostics } = resolve::script(&source, Some(catalog));
    if let Some(program) = &program {
        tools::check(program, catalog, gates, &mut diagnostics);
        if sound {
            diagnostics.extend(taint::check(program, &|name| catalog.is_write(&name.connector, &name.tool)));
            lints::check(program, catalog, &mut diagnostics);
        }
        accepted::apply(&source, &mut diagnostics);
    }
    let program = program.filter(|_| sound && !diagnostics.iter().any(Diagnostic::is_error));
    Checked { program, diagnostics: in_order(diagnostics) }
}

/// Resolves names without a catalog, and without the verdict of [`check`].
pub fn resolve(source: Source) -> Checked {
    let resolve::Resolution { program, sound, diagnostics } = resolve::script(&source, None);
    Checked { program: program.filter(|_| sound), diagnostics: in_order(diagnostics) }
}

/// Whether the variable or the field whose name is at `word` is tainted, and why.
///
/// `None` when that cannot be said: the script has no one meaning, nothing in it taints, or no run gets there.
pub fn taint_of(source: &Source, catalog: &Catalog, word: Span) -> Option<Taintedness> {
    let resolve::Resolution { program, sound, .. } = resolve::script(source, Some(catalog));
    taint::probe(&program.filter(|_| sound)?, &|name| catalog.is_write(&name.connector, &name.tool), word)
}

fn in_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let place = |diagnostic: &Diagnostic| diagnostic.span.start;
    if diagnostics.len() > limits::DIAGNOSTICS {
        diagnostics.sort_by_key(|diagnostic| (diagnostic.severity, place(diagnostic)));
        let first_left_out = diagnostics.swap_remove(limits::DIAGNOSTICS);
        diagnostics.truncate(limits::DIAGNOSTICS);
        let more = Diagnostic::error(Code::SizeLimit, first_left_out.span, "There are too many problems to list.")
            .with_help("Correct the ones that are listed, and check again.");
        diagnostics.push(Diagnostic { severity: first_left_out.severity, ..more });
    }
    diagnostics.sort_by_key(place);
    diagnostics
}
