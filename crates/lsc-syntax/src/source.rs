//! A named text, and places in it.
//!
//! Invariant: the text has no byte-order mark and every line ends in `\n`, so a script means the same however it
//! was saved. A span that does not fit the text is clamped to it.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Self { start: narrow(start), end: narrow(end) }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Self {
        Self { start: self.start, end: last.end }
    }

    /// The first `length` bytes.
    pub fn first(self, length: usize) -> Self {
        Self::new(self.start as usize, self.start as usize + length)
    }

    /// The last `length` bytes.
    pub fn last(self, length: usize) -> Self {
        Self::new((self.end as usize).saturating_sub(length), self.end as usize)
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A script, or any other file that an error may quote. Clones share the text.
#[derive(Clone, Debug, Default)]
pub struct Source(Arc<Contents>);

#[derive(Debug, Default)]
struct Contents {
    name: String,
    text: String,
    /// Most scripts are checked without one line number being asked for.
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text: String = text.into();
        let marks = text.len() - text.trim_start_matches('\u{feff}').len();
        text.drain(..marks);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self(Arc::new(Contents { name: name.into(), text, line_starts: OnceLock::new() }))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub fn slice(&self, span: Span) -> &str {
        let start = self.clamp(span.start);
        &self.text()[start..self.clamp(span.end).max(start)]
    }

    pub fn position(&self, offset: u32) -> Position {
        let span = Span { start: offset, end: offset };
        let line = self.line_of(span);
        let before = self.slice(self.line_span(line).to(span));
        Position { line, column: before.chars().count() as u32 + 1 }
    }

    /// The line, from 1, on which the span starts.
    pub fn line_of(&self, span: Span) -> u32 {
        self.line_starts().partition_point(|&start| start <= span.start as usize) as u32
    }

    /// The line with this number, without its line break.
    pub fn line_span(&self, line: u32) -> Span {
        let (starts, length) = (self.line_starts(), self.text().len());
        let start = starts.get(line.saturating_sub(1) as usize).map_or(length, |&start| start);
        Span::new(start, starts.get(line.max(1) as usize).map_or(length, |next| next - 1))
    }

    pub(crate) fn clamp(&self, offset: u32) -> usize {
        self.text().floor_char_boundary(offset as usize)
    }

    fn line_starts(&self) -> &[usize] {
        self.0.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text().as_bytes());
            std::iter::once(0).chain(breaks.map(|offset| offset + 1)).collect()
        })
    }
}

impl miette::SourceCode for Source {
    fn read_span<'a>(
        &'a self,
        span: &miette::SourceSpan,
        lines_before: usize,
        lines_after: usize,
    ) -> Result<Box<dyn miette::SpanContents<'a> + 'a>, miette::MietteError> {
        let part = self.text().read_span(span, lines_before, lines_after)?;
        let name = self.name().to_owned();
        let (line, column, lines) = (part.line(), part.column(), part.line_count());
        Ok(Box::new(miette::MietteSpanContents::new_named(name, part.data(), *part.span(), line, column, lines)))
    }
}
