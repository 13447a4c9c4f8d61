//! Drops the warnings that the author has accepted with a comment: `# lsc: allow(code, …) and any reason`.
//!
//! A comment after code applies to its own line, and one on a line of its own to the next line of code.
//! Invariant: no error is ever dropped.

use foldhash::{HashMap, HashSet};
use lsc_syntax::ast::Name;
use lsc_syntax::{Code, Diagnostic, Source, Span};

use crate::guess::with_guess;
use crate::{code_named, codes, limits};

const MARK: &str = "lsc:";

/// Each line and code that a comment accepts, for the notices of a run.
pub fn accepted_codes(source: &Source) -> HashSet<(u32, Code)> {
    let comments = if source.text().contains(MARK) { lsc_syntax::comments(source) } else { Vec::new() };
    let accepted_by = |comment: lsc_syntax::Comment| {
        let codes = names(source, comment.span).into_iter().flatten().filter_map(|name| code_named(name.text));
        codes.map(move |code| (source.line_of(comment.about), code))
    };
    comments.into_iter().flat_map(accepted_by).collect()
}

pub(crate) fn apply(source: &Source, diagnostics: &mut Vec<Diagnostic>) {
    if !source.text().contains(MARK) {
        return;
    }
    // Each accepted line and code, with the place of the code and whether a warning matched it.
    let mut accepted: HashMap<(u32, Code), (Span, bool)> = HashMap::default();
    let mut problems = Vec::new();
    for comment in lsc_syntax::comments(source) {
        for name in names(source, comment.span) {
            match name.and_then(|name| warning_code(name, problems.len() < limits::GUESSES).map(|it| (name, it))) {
                Ok((name, code)) => _ = accepted.insert((source.line_of(comment.about), code), (name.span, false)),
                Err(problem) => problems.push(*problem),
            }
        }
    }
    diagnostics.retain(|diagnostic| match accepted.get_mut(&(source.line_of(diagnostic.span), diagnostic.code)) {
        Some((_, is_used)) if !diagnostic.is_error() => {
            *is_used = true;
            false
        }
        _ => true,
    });
    // Some warnings are not looked for until the errors are mended.
    if !diagnostics.iter().any(Diagnostic::is_error) {
        // Only a run can tell whether a notice is raised.
        accepted.retain(|(_, code), (_, is_used)| !*is_used && !code.can_be_notice());
        problems.extend(accepted.into_iter().map(|((line, code), (span, _))| {
            let help = "Remove it, or move it to the line that the warning points at.";
            *problem(span, format!("Line {line} has no {code} warning to accept."), help)
        }));
    }
    diagnostics.append(&mut problems);
}

/// The codes that a comment lists.
fn names(source: &Source, comment: Span) -> Vec<Result<Name<'_>, Box<Diagnostic>>> {
    let text = source.slice(comment);
    let Some(directive) = text.split('#').find_map(|part| part.trim_start().strip_prefix(MARK)) else {
        return Vec::new();
    };
    let list = directive.trim_start().strip_prefix("allow").and_then(|rest| rest.trim_start().strip_prefix('('));
    let Some((list, _)) = list.and_then(|list| list.split_once(')')).filter(|(list, _)| !list.trim().is_empty()) else {
        let help = "Write `# lsc: allow(code)`, with the code that the warning shows in brackets.";
        return vec![Err(problem(comment, "This comment accepts no warning.".to_owned(), help))];
    };
    let name = |text| {
        let start = comment.start as usize + (str::as_ptr(text).addr() - source.slice(comment).as_ptr().addr());
        Ok(Name { span: Span::new(start, start + str::len(text)), text })
    };
    list.split(',').map(str::trim).filter(|text| !text.is_empty()).map(name).collect()
}

fn warning_code(name: Name<'_>, suggests: bool) -> Result<Code, Box<Diagnostic>> {
    match code_named(name.text) {
        Some(code) if code.can_be_accepted() => Ok(code),
        Some(code) => {
            let help = format!("Remove this, and correct the line. `lsc explain {code}` shows how.");
            Err(problem(name.span, format!("A comment cannot accept {code}."), &help))
        }
        None => {
            let warning =
                Diagnostic::warning(Code::InvalidAllow, name.span, format!("No warning is called {}.", name.text));
            let known = codes().filter(|code| suggests && code.can_be_accepted()).map(Code::name);
            Err(Box::new(with_guess(warning, name, known, "`lsc explain` lists the codes.")))
        }
    }
}

fn problem(span: Span, message: String, help: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::warning(Code::InvalidAllow, span, message).with_help(help))
}
