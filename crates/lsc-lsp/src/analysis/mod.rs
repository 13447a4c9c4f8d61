//! A script as it stands in the editor, however broken, and what each name in it may mean.

mod entry;
mod infer;
mod locals;
mod names;
mod tokens;

use std::cell::Cell;

use lsc_check::Catalog;
use lsc_syntax::{Source, ast, limits};

pub(crate) use self::entry::{Entry, escaped};
use self::locals::Binding;
pub(crate) use self::tokens::{Kind, Tokens};
use crate::document::Document;

pub(crate) struct Analysis<'s> {
    pub(crate) source: &'s Source,
    pub(crate) tokens: Tokens<'s>,
    /// The declarations. Its functions have no bodies.
    pub(crate) script: ast::Script<'s>,
    catalog: &'s Catalog,
    /// The bindings of the function that the cursor is in.
    bindings: Vec<Binding>,
    /// How many more expressions the current guess at a type may look at.
    fuel: Cell<u32>,
}

/// Gives nothing for a text that is far too long to be a script.
pub(crate) fn read<T>(
    document: &Document,
    cursor: Option<usize>,
    answer: impl FnOnce(&Analysis<'_>) -> Option<T>,
) -> Option<T> {
    let source = &document.source;
    if source.text().len() > limits::SCRIPT_CHARS * char::MAX_LEN_UTF8 {
        return None;
    }
    let tokens = Tokens::of(source.text(), cursor);
    let declarations = Source::new("", without_bodies(source.text(), &tokens));
    answer(&Analysis {
        source,
        script: lsc_syntax::parse(&declarations).script.unwrap_or_default(),
        catalog: document.catalog(),
        bindings: tokens.at_cursor.map(|cursor| locals::bindings(&tokens, cursor)).unwrap_or_default(),
        tokens,
        fuel: Cell::new(0),
    })
}

/// Replaces each function's body with a `0` and keeps all offsets, so that a broken or missing body hides no
/// declaration from the parser.
fn without_bodies(text: &str, tokens: &Tokens<'_>) -> String {
    let mut kept = String::with_capacity(text.len() + 2);
    let mut headers = tokens.declarations().map(|statements| statements[0].tokens.clone()).peekable();
    while let Some(header) = headers.next() {
        if tokens.text(header.start) == "def" && tokens.text(header.end - 1) == ":" {
            let start = tokens.span(header).end as usize;
            let end = headers.peek().map_or(text.len() + 2, |next| tokens.all[next.start].span.start as usize);
            if let Some(blanks) = end.checked_sub(start + 2) {
                kept.push_str(&text[kept.len()..start]);
                kept.push_str(&format!("0{}\n", " ".repeat(blanks)));
            }
        }
    }
    let rest = text.get(kept.len()..).unwrap_or_default();
    kept + rest
}
