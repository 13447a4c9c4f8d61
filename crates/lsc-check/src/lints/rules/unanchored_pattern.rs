//! A `validate_pattern` that clears a whole text after checking only a part of it.

use lsc_stdlib::{Builtin, Flow};
use lsc_syntax::{Code, Diagnostic};

use crate::program::{Argument, ExprKind, Program};

pub(in crate::lints) fn check(program: &Program, builtin: &Builtin, arguments: &[Argument]) -> Option<Diagnostic> {
    if builtin.flow != Flow::Cleared {
        return None;
    }
    let (span, pattern) = arguments.iter().find_map(|Argument { value, .. }| match value.kind {
        ExprKind::Pattern(id) => Some((value.span, &program.patterns[id.0])),
        _ => None,
    })?;
    if pattern.is_anchored() {
        return None;
    }
    let message = "This pattern can match a part of the text, and then all the text around that part is cleared too.";
    let help = match pattern.as_str().contains('|') {
        true => "Put `^` and `$` around all the alternatives together: `^(first|second)$`.",
        false => "Start the pattern with `^` and end it with `$`.",
    };
    Some(Diagnostic::warning(Code::UnanchoredPattern, span, message).with_help(help))
}
