//! "Did you mean", for every kind of name.

use lsc_stdlib::closest;
use lsc_syntax::ast::Name;
use lsc_syntax::{Diagnostic, Fix};

/// Offers the nearest of `known` as the help and as a fix, or else gives the help `otherwise`.
pub(crate) fn with_guess<'a>(
    error: Diagnostic,
    name: Name<'_>,
    known: impl IntoIterator<Item = &'a str>,
    otherwise: &str,
) -> Diagnostic {
    match closest(name.text, known) {
        // A wrong guess could post to the wrong account, so a person confirms it.
        Some(guess) => {
            error.with_help(format!("Did you mean `{guess}`?")).with_fix(Fix::needs_review(name.span, guess))
        }
        None => error.with_help(otherwise),
    }
}
