//! A file that is open in the editor: its text, whether it is LogicScript, and places in it.
//!
//! The editor counts lines from 0 and columns in UTF-16 units. A [`Source`] has the same lines, whatever their ends,
//! and lacks only a byte-order mark.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lsc_check::Catalog;
use lsc_syntax::{Diagnostic, Source, Span};
use lsp_types::{Position, Range, TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use crate::project::{Membership, Project, Projects};

pub(crate) struct Document {
    pub(crate) uri: Uri,
    pub(crate) version: i32,
    pub(crate) source: Source,
    pub(crate) project: Rc<Project>,
    /// Whether the editor has the diagnostics of this text in this project.
    pub(crate) is_published: bool,
    pub(crate) line_end: &'static str,
    path: Option<PathBuf>,
    /// How many byte-order marks were removed from the source. The editor counts each as one column.
    marks: u32,
    /// The editor calls its language LogicScript.
    is_declared: bool,
    is_script: bool,
    diagnostics: OnceCell<Vec<Diagnostic>>,
    catalog: OnceCell<Catalog>,
}

impl Document {
    pub(crate) fn open(item: TextDocumentItem, projects: &mut Projects) -> Self {
        let url = url::Url::parse(item.uri.as_str()).ok().filter(|url| url.scheme() == "file");
        let path = url.and_then(|url| url.to_file_path().ok());
        let mut document = Self {
            uri: item.uri,
            version: item.version,
            source: Source::new("", ""),
            project: projects.of(path.as_deref()),
            is_published: false,
            line_end: "\n",
            path,
            marks: 0,
            is_declared: item.language_id == "logicscript",
            is_script: false,
            diagnostics: OnceCell::new(),
            catalog: OnceCell::new(),
        };
        document.set_text(item.text);
        document.detect_language();
        document
    }

    pub(crate) fn change(&mut self, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        for change in changes {
            let Some(range) = change.range else {
                self.set_text(change.text);
                continue;
            };
            let (mut text, start) = (self.source.text().to_owned(), self.offset(range.start));
            text.replace_range(start..self.offset(range.end).max(start), &change.text);
            self.source = Source::new("", text);
        }
        self.version = version;
        self.detect_language();
    }

    pub(crate) fn move_to(&mut self, project: Rc<Project>) {
        if !Rc::ptr_eq(&self.project, &project) {
            self.project = project;
            self.detect_language();
        }
    }

    fn set_text(&mut self, text: String) {
        self.marks = text.chars().take_while(|character| *character == '\u{feff}').count() as u32;
        self.line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        self.source = Source::new("", text);
    }

    /// Decides whether the file is LogicScript. A file outside any project stays a script once it has been recognised,
    /// so that an `import` typed into it is reported.
    fn detect_language(&mut self) {
        let has = |starts: [&str; 2]| {
            self.source.text().lines().any(|line| starts.iter().any(|start| line.starts_with(start)))
        };
        let (runs, imports) = (|| has(["def run(", "def run ("]), || has(["import ", "from "]));
        self.is_script = match self.project.membership(self.path()) {
            _ if self.is_declared => true,
            Membership::App => true,
            Membership::Excluded => false,
            Membership::Member => runs() || !imports(),
            Membership::NoProject => self.is_script || runs() && !imports(),
        };
        (self.is_published, self.diagnostics, self.catalog) = Default::default();
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        self.catalog.get_or_init(|| self.project.catalog(self.path()))
    }

    pub(crate) fn is_script(&self) -> bool {
        self.is_script
    }

    /// There are no diagnostics while the project cannot be read, since they might all be wrong.
    pub(crate) fn diagnostics(&self) -> &[Diagnostic] {
        self.diagnostics.get_or_init(|| match self.project.load_error {
            Some(_) => Vec::new(),
            None => self.project.check(self.path(), &self.source),
        })
    }

    /// A column past the end of the line moves to the line's end. A column inside a character moves past that
    /// character.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let line = self.source.line_span(position.line.saturating_add(1));
        let mut column = if position.line == 0 { self.marks } else { 0 };
        let reached = self.source.slice(line).char_indices().find(|(_, character)| {
            let before = column;
            column += character.len_utf16() as u32;
            before >= position.character
        });
        reached.map_or(line.end as usize, |(offset, _)| line.start as usize + offset)
    }

    pub(crate) fn range(&self, span: Span) -> Range {
        let position = |offset: u32| {
            let place = Span { start: offset, end: offset };
            let line = self.source.line_of(place);
            let before = self.source.slice(self.source.line_span(line).to(place));
            Position::new(line - 1, before.encode_utf16().count() as u32 + if line == 1 { self.marks } else { 0 })
        };
        Range::new(position(span.start), position(span.end))
    }
}
