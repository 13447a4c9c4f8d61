//! Makes the fixes that keep a script's meaning.
//!
//! Invariant: every byte outside a fix stays as it was, line ends and byte-order mark included.

use std::io;
use std::path::Path;

use lsc_syntax::{Applicability, Code, Diagnostic, Fix, Source};

use crate::save;

/// One fix can uncover the next, so a script is checked round after round, up to this many bytes in all. The longest
/// script gets ten rounds, and a real one needs a few. What is left after them is reported.
const CHECKED_BYTES: usize = 2_000_000;

/// A file's text, just as it is stored, before and after its fixes.
#[derive(Debug)]
pub(super) struct Fixed {
    pub(super) before: String,
    pub(super) after: String,
    pub(super) count: usize,
}

/// None for a file with no `run`, which may well be ordinary Python that `log` in the place of `print` would break.
pub(super) fn safe(diagnostics: &[Diagnostic]) -> impl Iterator<Item = &Fix> {
    let is_script = diagnostics.iter().all(|diagnostic| diagnostic.code != Code::MissingRun);
    let fixes = diagnostics.iter().filter_map(|diagnostic| diagnostic.fix.as_ref());
    fixes.filter(move |fix| is_script && fix.applicability == Applicability::Safe)
}

pub(super) fn fix(path: &Path, check: impl Fn(&Source) -> Vec<Diagnostic>) -> io::Result<Fixed> {
    if !path.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let before = std::fs::read_to_string(path)?;
    let mut fixed = Fixed { after: before.clone(), before, count: 0 };
    for _ in 0..=CHECKED_BYTES / fixed.before.len().max(1) {
        let diagnostics = check(&Source::new("", &fixed.after));
        let mut fixes: Vec<&Fix> = safe(&diagnostics).collect();
        fixes.sort_by_key(|fix| fix.span);
        // Of two that overlap, the second waits for the next round.
        fixes.dedup_by(|second, first| second.span.start < first.span.end);
        if fixes.is_empty() {
            break;
        }
        fixed.after = apply(&fixed.after, &fixes);
        fixed.count += fixes.len();
    }
    Ok(fixed)
}

impl Fixed {
    pub(super) fn save(&self, path: &Path) -> io::Result<()> {
        save::over(path, self.after.as_bytes())
    }
}

/// The places of `fixes` are those of a [`Source`], which has no byte-order mark and one byte for each line end.
fn apply(stored: &str, fixes: &[&Fix]) -> String {
    let bytes = stored.as_bytes();
    let (mut stored_at, mut source_at) = (stored.len() - stored.trim_start_matches('\u{feff}').len(), 0);
    let mut advance_to = |offset: u32| {
        while source_at < offset && stored_at < bytes.len() {
            stored_at += if bytes[stored_at..].starts_with(b"\r\n") { 2 } else { 1 };
            source_at += 1;
        }
        stored_at
    };
    let (mut text, mut copied) = (String::with_capacity(stored.len()), 0);
    for fix in fixes {
        let (start, end) = (advance_to(fix.span.start), advance_to(fix.span.end));
        let line_end = line_end(&stored[end..]).or_else(|| line_end(stored)).unwrap_or("\n");
        text += &stored[copied..start];
        text += &fix.replacement.replace('\n', line_end);
        copied = end;
    }
    text + &stored[copied..]
}

/// How the first line of `text` ends.
fn line_end(text: &str) -> Option<&'static str> {
    let rest = &text[text.find(['\r', '\n'])?..];
    ["\r\n", "\r", "\n"].into_iter().find(|end| rest.starts_with(end))
}
