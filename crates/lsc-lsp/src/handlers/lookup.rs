//! What a name means, where it is declared, and all that a script declares.

use lsc_check::Taintedness;
use lsc_syntax::ast::Name;
use lsp_types::{self as lsp, CompletionItemKind as ItemKind, Position, SymbolKind};

use crate::analysis::{Entry, escaped, read};
use crate::document::Document;

pub(crate) fn hover(document: &Document, position: Position) -> Option<lsp::Hover> {
    read(document, Some(document.offset(position)), |analysis| {
        let at = analysis.tokens.at_cursor?;
        let (word, entry) = (analysis.tokens.all[at].span, analysis.meaning(at));
        let is_value = entry.as_ref().is_none_or(|entry| [ItemKind::VARIABLE, ItemKind::FIELD].contains(&entry.kind))
            && !analysis.tokens.names_an_argument(at)
            && word.start < word.end;
        let taint = is_value.then(|| lsc_check::taint_of(&document.source, document.catalog(), word)).flatten();
        let described = entry.map(|entry| entry.described()).filter(|text| !text.is_empty());
        let parts: Vec<String> = described.into_iter().chain(taint.map(|taint| in_words(document, taint))).collect();
        (!parts.is_empty()).then(|| lsp::Hover {
            contents: lsp::HoverContents::Markup(Entry::markdown(parts.join("\n\n"))),
            range: Some(document.range(word)),
        })
    })
}

fn in_words(document: &Document, taint: Taintedness) -> String {
    let Taintedness::Tainted(path) = taint else { return "**Clear** here, so it may be sent to a write.".into() };
    let hops = (1..).zip(path).map(|(number, hop)| {
        format!("\n{number}. Line {}: {}", document.source.line_of(hop.span), escaped(&hop.message))
    });
    format!("**Tainted** here, so it must be validated or approved before a write.\n{}", hops.collect::<String>())
}

pub(crate) fn definition(document: &Document, position: Position) -> Option<lsp::Location> {
    let cursor = Some(document.offset(position));
    let place = read(document, cursor, |analysis| analysis.meaning(analysis.tokens.at_cursor?)?.place)?;
    Some(lsp::Location::new(document.uri.clone(), document.range(place)))
}

pub(crate) fn symbols(document: &Document) -> Option<Vec<lsp::DocumentSymbol>> {
    read(document, None, |analysis| {
        #[expect(deprecated, reason = "the field must be given, even as None")]
        let symbol = |name: Name<'_>, kind, children| lsp::DocumentSymbol {
            name: name.text.into(),
            detail: None,
            kind,
            tags: None,
            deprecated: None,
            range: document.range(analysis.extent(name.span)),
            selection_range: document.range(name.span),
            children,
        };
        let script = &analysis.script;
        let constants = script.constants.iter().map(|constant| symbol(constant.name, SymbolKind::CONSTANT, None));
        let functions = script.functions.iter().map(|function| symbol(function.name, SymbolKind::FUNCTION, None));
        let classes = script.classes.iter().map(|class| {
            let fields = class.fields.iter().map(|field| symbol(field.name, SymbolKind::FIELD, None));
            symbol(class.name, SymbolKind::CLASS, Some(fields.collect()))
        });
        let mut symbols: Vec<_> = constants.chain(classes).chain(functions).collect();
        symbols.sort_by_key(|symbol| symbol.selection_range.start);
        Some(symbols)
    })
}
