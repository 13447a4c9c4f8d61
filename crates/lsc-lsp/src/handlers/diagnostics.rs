//! The checker's errors and warnings, and the fixes for them.

use lsc_syntax::{Applicability, Diagnostic, Fix, Label, Severity, Span};
use lsp_types::{self as lsp, CodeActionKind, DiagnosticSeverity};

use crate::analysis::Tokens;
use crate::document::Document;

const SOURCE: &str = "lsc";

pub(crate) fn diagnostics(document: &Document) -> Vec<lsp::Diagnostic> {
    match &document.project.load_error {
        _ if !document.is_script() => Vec::new(),
        Some(load_error) => vec![lsp::Diagnostic {
            range: document.range(document.source.line_span(1)),
            severity: Some(DiagnosticSeverity::ERROR),
            source: Some(SOURCE.into()),
            message: format!("This script is not checked: {load_error}\n`lsc check` shows the place."),
            ..<_>::default()
        }],
        None => document.diagnostics().iter().map(|diagnostic| converted(document, diagnostic)).collect(),
    }
}

fn converted(document: &Document, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let lines = [&diagnostic.message].into_iter().chain(&diagnostic.notes).chain(&diagnostic.help);
    let related = |label: &Label| lsp::DiagnosticRelatedInformation {
        location: lsp::Location::new(document.uri.clone(), document.range(label.span)),
        message: label.message.clone(),
    };
    let is_needless = matches!(diagnostic.code.name(), "unused-name" | "unreachable-code");
    lsp::Diagnostic {
        range: document.range(diagnostic.span),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning | Severity::Notice => DiagnosticSeverity::WARNING,
        }),
        code: Some(lsp::NumberOrString::String(diagnostic.code.name().into())),
        source: Some(SOURCE.into()),
        message: lines.map(String::as_str).collect::<Vec<_>>().join("\n"),
        related_information: (!diagnostic.labels.is_empty()).then(|| diagnostic.labels.iter().map(related).collect()),
        tags: is_needless.then(|| vec![lsp::DiagnosticTag::UNNECESSARY]),
        ..<_>::default()
    }
}

/// The fixes for every diagnostic on the lines of the range, so that the cursor need not be on the exact word.
pub(crate) fn quick_fixes(document: &Document, asked: &lsp::CodeActionParams) -> lsp::CodeActionResponse {
    let is_wanted = asked.context.only.as_ref().is_none_or(|kinds| kinds.contains(&CodeActionKind::QUICKFIX));
    let here = document.diagnostics().iter().filter(|diagnostic| {
        let range = document.range(diagnostic.span);
        is_wanted && range.start.line <= asked.range.end.line && asked.range.start.line <= range.end.line
    });
    let tokens = std::cell::LazyCell::new(|| Tokens::of(document.source.text(), None));
    let mut actions = Vec::new();
    for diagnostic in here {
        if let Some(fix) = &diagnostic.fix {
            actions.push(action(document, diagnostic, title(document, fix), fix));
        }
        if diagnostic.code.can_be_accepted()
            && let Some(comment) = acceptance(document, &tokens, diagnostic)
        {
            actions.push(action(document, diagnostic, format!("Accept {} on this line", diagnostic.code), &comment));
        }
    }
    actions
}

/// The fixed code, with a little of the line on each side.
fn title(document: &Document, fix: &Fix) -> String {
    const AROUND: u32 = 30;
    let (source, Span { start, end }) = (&document.source, fix.span);
    let [first, last] = [start, end].map(|at| source.line_span(source.line_of(Span { start: at, end: at })));
    let before = source.slice(Span { start: first.start.max(start.saturating_sub(AROUND)), end: start });
    let after = source.slice(Span { start: end, end: last.end.min(end + AROUND) });
    let (opening, closing) = (start - first.start > AROUND, last.end - end > AROUND);
    let [opening, closing] = [opening, closing].map(|is_cut| if is_cut { "…" } else { "" });
    let code = format!("{opening}{before}{}{after}{closing}", fix.replacement);
    format!("Change to `{}`", code.lines().map(str::trim).collect::<Vec<_>>().join("; "))
}

/// A comment above the warning's line, unless that line begins inside a text or continues after a backslash.
fn acceptance(document: &Document, tokens: &Tokens<'_>, warning: &Diagnostic) -> Option<Fix> {
    let source = &document.source;
    let line = source.line_span(source.line_of(warning.span));
    let earlier = tokens.all[..tokens.all.partition_point(|token| token.span.start < line.start)].last();
    let mut brackets = std::iter::successors(earlier, |token| tokens.all.get(token.parent?));
    let in_text = earlier.is_some_and(|token| token.span.end >= line.start)
        || earlier.is_some_and(|token| !token.text.ends_with(['"', '\'']))
            && brackets.any(|open| open.text.ends_with(['"', '\'']));
    if in_text || source.slice(Span { start: 0, end: line.start }).ends_with("\\\n") {
        return None;
    }
    let indent = source.slice(line).split(|character: char| !character.is_whitespace()).next()?;
    Some(Fix::needs_review(line.first(0), format!("{indent}# lsc: allow({})\n", warning.code)))
}

fn action(document: &Document, diagnostic: &Diagnostic, title: String, fix: &Fix) -> lsp::CodeActionOrCommand {
    let edit = lsp::TextEdit::new(document.range(fix.span), fix.replacement.replace('\n', document.line_end));
    lsp::CodeActionOrCommand::CodeAction(lsp::CodeAction {
        title,
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![converted(document, diagnostic)]),
        edit: Some(lsp::WorkspaceEdit::new([(document.uri.clone(), vec![edit])].into())),
        // An editor may apply a preferred fix without showing it, so a guess is never preferred.
        is_preferred: Some(fix.applicability == Applicability::Safe),
        ..<_>::default()
    })
}
