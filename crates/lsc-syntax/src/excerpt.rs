//! The one renderer of source excerpts, for check errors, run failures and errors in other files alike.
//!
//! Invariants: the output stays small however long a line is, and nothing that a file or a message holds can act
//! on a terminal.

use std::io::{self, Write};
use std::ops::Range;

use codespan_reporting::diagnostic::{self as codespan, LabelStyle};
use codespan_reporting::files::{Error as FilesError, Files};
use codespan_reporting::term::{self, WriteStyle};
use lsc_stdlib::hidden;

use crate::{Diagnostic, Label, Severity, Source, Span};

/// A line longer than this, in bytes, is shown only around its labels.
const ROW_BYTES: usize = 160;
/// How much of such a line is shown before a label.
const LEAD_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Plain,
    Ansi,
}

/// A message about some places in one file.
#[derive(Clone, Debug)]
pub struct Excerpt<'a> {
    pub severity: Severity,
    /// Shown in brackets after the severity.
    pub code: Option<&'a str>,
    pub title: &'a str,
    pub source: &'a Source,
    /// The first is the place of the fault. One that spans several lines is marked on its first.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
}

impl Diagnostic {
    pub fn render(&self, source: &Source, colour: Colour) -> String {
        let help = self.help.iter().map(|help| format!("help: {help}"));
        Excerpt {
            severity: self.severity,
            code: Some(self.code.name()),
            title: &self.message,
            source,
            labels: std::iter::once(Label::new(self.span, "")).chain(self.labels.iter().cloned()).collect(),
            notes: self.notes.iter().cloned().chain(help).collect(),
        }
        .render(colour)
    }
}

impl Excerpt<'_> {
    /// The text ends with a blank line.
    pub fn render(&self, colour: Colour) -> String {
        let mut rows = Rows { name: printable(self.source.name()), text: String::new(), rows: Vec::new() };
        let mut in_order: Vec<_> = self.labels.iter().enumerate().collect();
        in_order.sort_by_key(|(_, label)| label.span.start);
        let labels = in_order.into_iter().map(|(index, label)| {
            let style = if index == 0 { LabelStyle::Primary } else { LabelStyle::Secondary };
            codespan::Label::new(style, (), rows.show(self.source, label.span)).with_message(printable(&label.message))
        });
        let note = |note: &String| note.lines().map(printable).collect::<Vec<_>>().join("\n");
        let diagnostic = codespan::Diagnostic {
            severity: match self.severity {
                Severity::Error => codespan::Severity::Error,
                Severity::Warning => codespan::Severity::Warning,
                Severity::Notice => codespan::Severity::Note,
            },
            code: self.code.map(printable),
            message: printable(self.title),
            labels: labels.collect(),
            notes: self.notes.iter().map(note).collect(),
        };
        let mut painter = Painter { colour, bytes: Vec::new() };
        match term::emit_to_write_style(&mut painter, &term::Config::default(), &rows, &diagnostic) {
            // The library has its own word for this severity.
            Ok(()) if self.severity == Severity::Notice => {
                String::from_utf8_lossy(&painter.bytes).replacen("note", "notice", 1)
            }
            Ok(()) => String::from_utf8_lossy(&painter.bytes).into_owned(),
            Err(_) => format!("{}: {}\n\n", self.severity, diagnostic.message),
        }
    }
}

/// The text with a visible stand-in for each character that is hidden, or could move the cursor or reorder a line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for (character, needs_mark) in hidden::classified(text) {
        match character {
            '\0'..='\x1f' => shown.push(visible(character)),
            _ if needs_mark => shown += &hidden::mark(character),
            _ => shown.push(character),
        }
    }
    shown
}

/// A stand-in of one character, so that the columns of a line of source stay right.
fn visible(character: char) -> char {
    match character {
        '\t' | '\u{fe0f}' => character,
        '\0'..='\x1f' => char::from_u32(0x2400 + character as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if hidden::is_hidden(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

/// The parts of a file that will be shown, as a small file of their own that keeps the real lines and columns.
struct Rows {
    name: String,
    text: String,
    rows: Vec<Row>,
}

struct Row {
    line: u32,
    /// The part of the source that the row shows.
    shows: Span,
    /// The offset of the row in [`Rows::text`], and the offset there of its source text, which follows any `…`.
    start: usize,
    content: usize,
    first_column: usize,
}

impl Rows {
    /// Makes sure that the start of `span` is shown, and gives its place among the rows. Spans come in order.
    fn show(&mut self, source: &Source, span: Span) -> Range<usize> {
        let span = Span::new(source.clamp(span.start), source.clamp(span.end));
        let line = source.line_of(span);
        match self.rows.last().map(|row| (row.line, row.shows)) {
            Some((last, shows)) if last == line && (span.start < shows.end || shows == source.line_span(line)) => {}
            last => {
                // One line between two labels is shown, and two or more become a gap.
                for between in (last.map_or(line, |(last, _)| last + 1)..line).take(2) {
                    self.add(source, between, 0);
                }
                self.add(source, line, span.start as usize);
            }
        }
        let Some(row) = self.rows.last() else { return 0..0 };
        let place = |offset: u32| {
            let before = source.slice(Span { start: row.shows.start, end: offset.min(row.shows.end) });
            row.content + before.chars().map(|character| visible(character).len_utf8()).sum::<usize>()
        };
        place(span.start)..place(span.end.max(span.start))
    }

    fn add(&mut self, source: &Source, line: u32, focus: usize) {
        let whole = source.line_span(line).range();
        let from = if whole.len() <= ROW_BYTES { whole.start } else { focus.saturating_sub(LEAD_BYTES) };
        let from = source.text().floor_char_boundary(from.max(whole.start));
        let shows = Span::new(from, source.text().floor_char_boundary(whole.end.min(from + ROW_BYTES)));
        let start = self.text.len();
        if from > whole.start {
            self.text.push('…');
        }
        let first_column = source.position(shows.start).column as usize;
        self.rows.push(Row { line, shows, start, content: self.text.len(), first_column });
        self.text.extend(source.slice(shows).chars().map(visible));
        self.text.push_str(if shows.range().end < whole.end { "…\n" } else { "\n" });
    }

    fn row(&self, index: usize) -> Result<&Row, FilesError> {
        self.rows.get(index).ok_or(FilesError::LineTooLarge { given: index, max: self.rows.len() })
    }
}

impl<'a> Files<'a> for Rows {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, FilesError> {
        Ok(&self.name)
    }

    fn source(&'a self, (): ()) -> Result<&'a str, FilesError> {
        Ok(&self.text)
    }

    fn line_index(&'a self, (): (), offset: usize) -> Result<usize, FilesError> {
        Ok(self.rows.partition_point(|row| row.start <= offset).saturating_sub(1))
    }

    fn line_number(&'a self, (): (), index: usize) -> Result<usize, FilesError> {
        Ok(self.row(index)?.line as usize)
    }

    fn column_number(&'a self, (): (), index: usize, offset: usize) -> Result<usize, FilesError> {
        let row = self.row(index)?;
        Ok(row.first_column + self.text.get(row.content..offset).map_or(0, |before| before.chars().count()))
    }

    fn line_range(&'a self, (): (), index: usize) -> Result<Range<usize>, FilesError> {
        Ok(self.row(index)?.start..self.rows.get(index + 1).map_or(self.text.len(), |next| next.start))
    }
}

struct Painter {
    colour: Colour,
    bytes: Vec<u8>,
}

impl Painter {
    fn paint(&mut self, attributes: &str) -> io::Result<()> {
        if self.colour == Colour::Ansi { write!(self.bytes, "\x1b[{attributes}m") } else { Ok(()) }
    }
}

impl Write for Painter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

const BOLD: &str = "0;1";
const CYAN: &str = "0;36";

impl WriteStyle for Painter {
    fn set_header(&mut self, severity: codespan::Severity) -> io::Result<()> {
        self.paint(if severity == codespan::Severity::Error { "0;1;31" } else { "0;1;33" })
    }

    fn set_header_message(&mut self) -> io::Result<()> {
        self.paint(BOLD)
    }

    fn set_line_number(&mut self) -> io::Result<()> {
        self.paint(CYAN)
    }

    fn set_note_bullet(&mut self) -> io::Result<()> {
        self.paint(CYAN)
    }

    fn set_source_border(&mut self) -> io::Result<()> {
        self.paint(CYAN)
    }

    fn set_label(&mut self, severity: codespan::Severity, style: LabelStyle) -> io::Result<()> {
        if style == LabelStyle::Primary { self.set_header(severity) } else { self.paint(CYAN) }
    }

    fn reset(&mut self) -> io::Result<()> {
        self.paint("0")
    }
}
