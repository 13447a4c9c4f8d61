//! A `validate_pattern` that clears more than it checks, and a `re_sub` whose replacement seems to name a group.

use lsc_stdlib::{Data, Flow, Pattern};
use lsc_syntax::{Code, Diagnostic, Lint, Span};

use super::{Context, Rule};
use crate::program::{Argument, Expr, ExprKind};

pub(super) const RULE: Rule =
    Rule { codes: &[CATCH_ALL_PATTERN, GROUP_REFERENCE], expression: Some(check), ..Rule::NONE };

const CATCH_ALL_PATTERN: Code = Code::Lint(&Lint {
    name: "catch-all-pattern",
    text: "A pattern that accepts any characters checks at most a length, so `validate_pattern` clears whatever the \
           AI wrote. Each use is logged and audited, as a `trust` is.",
    wrong: r#"
def run(text):
    order = validate_pattern(text, r"^.{1,20}$")
    return order"#,
    right: r#"
def run(text):
    order = validate_pattern(text, r"^[A-Z0-9-]{1,20}$")
    return order"#,
});

const GROUP_REFERENCE: Code = Code::Lint(&Lint {
    name: "group-reference",
    text: "The replacement of `re_sub` is plain text, so `\\1` stays as it is written. Take each part with \
           `re_search`.",
    wrong: r#"
def run(code: str):
    return re_sub(r"^(\d+)-EU$", r"EU-\1", code)"#,
    right: r#"
def run(code: str):
    number = re_search(r"^(\d+)-EU$", code)
    return f"EU-{number}" if number else code"#,
});

fn check(&Context { program, .. }: &Context<'_>, expr: &Expr) -> Option<Diagnostic> {
    let ExprKind::Builtin { builtin, arguments, .. } = &expr.kind else { return None };
    let (span, pattern) = arguments.iter().find_map(|Argument { value, .. }| match value.kind {
        ExprKind::Pattern(id) => Some((value.span, &program.patterns[id.0])),
        _ => None,
    })?;
    match (builtin.flow, builtin.name()) {
        (Flow::Cleared, _) => check_clearing(span, pattern),
        (_, "re_sub") => check_replacement(pattern, arguments.iter().find(|argument| argument.slot == 1)?),
        _ => None,
    }
}

fn check_clearing(span: Span, pattern: &Pattern) -> Option<Diagnostic> {
    if pattern.accepts_any_text() {
        let message = "This pattern accepts any characters, so it clears the text without checking what it says.";
        let help = "List the characters that may occur, between `^` and `$`. Free text needs a person: `text = approve(text)`.";
        return Some(Diagnostic::warning(CATCH_ALL_PATTERN, span, message).with_help(help));
    }
    let message = "This pattern can match a part of the text, and then all the text around that part is cleared too.";
    let help = match pattern.as_str().contains('|') {
        true => "Put `^` and `$` around all the alternatives together: `^(first|second)$`.",
        false => "Start the pattern with `^` and end it with `$`.",
    };
    (!pattern.is_anchored()).then(|| Diagnostic::warning(Code::UnanchoredPattern, span, message).with_help(help))
}

fn check_replacement(pattern: &Pattern, Argument { value, .. }: &Argument) -> Option<Diagnostic> {
    let ExprKind::Literal(Data::Text(text)) = &value.kind else { return None };
    // Without `r` before the quote, Python has made `\1` a control character. `$1` may be a dollar.
    let names_group = |pair: &[u8; 2]| match pair {
        [b'\\', b'1'..=b'9' | b'g'] => true,
        [b'$', b'1'..=b'9'] => pattern.has_group(),
        _ => false,
    };
    let is_reference =
        text.as_bytes().array_windows().any(names_group) || text.contains(|it| ('\x01'..='\x08').contains(&it));
    is_reference.then(|| {
        Diagnostic::warning(GROUP_REFERENCE, value.span, "A replacement is plain text, and names no group.")
            .with_help("Take each part with a `re_search` of its own, and put the parts together in an f-string.")
    })
}
