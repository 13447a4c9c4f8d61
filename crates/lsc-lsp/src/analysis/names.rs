//! What may be written at one place. Completion lists it, and the other answers look the written word up in it.

use std::collections::HashSet;

use lsc_check::step::Failure;
use lsc_stdlib::settings::ModelTier;
use lsc_stdlib::wording::one_line;
use lsc_stdlib::{FIELD, Group, OutputFormat, Passing, reference};
use lsc_syntax::Span;
use lsc_syntax::ast::{self, ClassKind, Name};
use lsp_types::CompletionItemKind as ItemKind;
use strum::VariantArray;

use super::entry::{Entry, escaped};
use super::infer::Inferred;
use super::{Analysis, Kind};

const STATEMENTS: [&str; 11] =
    ["assert", "break", "continue", "elif", "else", "except", "for", "if", "pass", "return", "try"];
const IN_EXPRESSIONS: [&str; 9] = ["and", "else", "for", "if", "in", "is", "lambda", "not", "or"];
const LITERALS: [&str; 3] = ["True", "False", "None"];

fn plain<T: ToString>(kind: ItemKind, names: impl IntoIterator<Item = T>) -> impl Iterator<Item = Entry> {
    names.into_iter().map(move |name| Entry::new(&name.to_string(), kind))
}

impl<'r> Analysis<'r> {
    /// What the word `at` means.
    pub(crate) fn meaning(&'r self, at: usize) -> Option<Entry> {
        let word = self.tokens.all.get(at).filter(|token| token.kind == Kind::Word)?;
        let mut entries = match word.parent.filter(|_| self.tokens.names_an_argument(at)) {
            Some(open) => self.callee(open)?.parameters?.into_iter().map(|(parameter, _)| parameter).collect(),
            None => self.names(at),
        };
        let found = entries.iter().position(|entry| entry.name == word.text).map(|found| entries.swap_remove(found));
        // A connector also answers to its type.
        found.or_else(|| self.catalog.connector(word.text).ok().map(|known| Entry::connector(word.text, known)))
    }

    /// What the bracket `open` calls.
    pub(crate) fn callee(&'r self, open: usize) -> Option<Entry> {
        let is_call = self.tokens.text(open) == "(" && self.tokens.is_applied(open);
        let is_declaration = || self.tokens.follows(open - 1, "def") || self.tokens.follows(open - 1, "class");
        if is_call && !is_declaration() { self.meaning(open - 1).filter(|it| it.parameters.is_some()) } else { None }
    }

    /// The names that may be written at the token `at`, each once, with the likeliest first.
    pub(crate) fn names(&'r self, at: usize) -> Vec<Entry> {
        let (tokens, statement) = (&self.tokens, self.tokens.statement(at));
        let start = statement.tokens.start;
        let declaration = tokens.declaration(at).first().map_or(start, |header| header.tokens.start);
        let latest_mark = || (start..at).rev().map(|index| tokens.text(index)).find(|text| [":", "="].contains(text));
        let in_header = start == declaration && tokens.all[at].parent.is_some();
        let mut entries: Vec<Entry> = match (tokens.text(declaration), tokens.text(start)) {
            _ if tokens.follows(at, ".") => self.members(self.infer_before(at - 1)),
            _ if statement.indent == 0 && at == start => {
                let words = plain(ItemKind::KEYWORD, ["def", "class"]);
                self.constants().chain(words).chain(plain(ItemKind::CONSTANT, ["OUTPUT"])).collect()
            }
            ("class", _) if in_header => plain(ItemKind::CLASS, ["Shape", "Parameters"]).collect(),
            ("class", _) if at == start => self.members(self.class(tokens.text(declaration + 1)).map(Inferred::Class)),
            ("class", _) if latest_mark() == Some(":") => self.types().collect(),
            ("class", _) if start != declaration => {
                let field = Entry::builtin((&FIELD, None));
                [field].into_iter().chain(self.constants()).chain(plain(ItemKind::KEYWORD, LITERALS)).collect()
            }
            ("def", _) if in_header && !tokens.follows(at, "(") && !tokens.follows(at, ",") => self.types().collect(),
            (_, "except") if at > start && !tokens.follows(at, "as") => {
                plain(ItemKind::CLASS, Failure::VARIANTS).collect()
            }
            ("def" | "class", _) => {
                let keywords = if at == start { &STATEMENTS[..] } else { &IN_EXPRESSIONS };
                self.in_scope(at).chain(plain(ItemKind::KEYWORD, keywords.iter().chain(&LITERALS))).collect()
            }
            _ => plain(ItemKind::KEYWORD, LITERALS).collect(),
        };
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert(entry.name.clone()));
        entries
    }

    /// The texts that suit the place of the text `at`: keys, an Enum's values, formats or tiers.
    pub(crate) fn texts(&'r self, at: usize) -> Vec<Entry> {
        let tokens = &self.tokens;
        let Some(before) = tokens.before(at) else { return Vec::new() };
        let assigned = (before.text == "=" && tokens.before(at - 1).is_some()).then(|| tokens.text(at - 2));
        let compared = match (before.text, assigned, before.parent) {
            ("[", ..) if tokens.is_applied(at - 1) => return self.fields(self.infer_before(at - 1).as_ref()),
            ("==" | "!=", ..) => self.infer_before(at - 1),
            (_, Some("OUTPUT"), None) => return plain(ItemKind::ENUM_MEMBER, OutputFormat::VARIANTS).collect(),
            (_, Some(name), Some(open)) => match self.class(tokens.text(open.saturating_sub(1))) {
                Some(class) => {
                    let field = class.fields.iter().find(|field| field.name.text == name);
                    field.and_then(|field| self.annotated(&field.annotation))
                }
                None if name == "model" => return plain(ItemKind::ENUM_MEMBER, ModelTier::VARIANTS).collect(),
                None => None,
            },
            ("[" | "(" | ",", ..) => {
                let list = tokens.all[at].parent.filter(|list| tokens.follows(*list, "in"));
                list.and_then(|list| self.infer_before(list - 1 - usize::from(tokens.follows(list - 1, "not"))))
            }
            _ => None,
        };
        if let Some(Inferred::Enum(members)) = compared {
            plain(ItemKind::ENUM_MEMBER, members).collect()
        } else {
            Vec::new()
        }
    }

    fn fields(&self, of: Option<&Inferred<'_>>) -> Vec<Entry> {
        match of {
            Some(Inferred::Class(class)) => class.fields.iter().map(|field| Entry::field(field, self.source)).collect(),
            Some(Inferred::Keyed(keys)) => {
                let entry = |key: &usize| {
                    let key = &self.tokens.all[*key];
                    Some(Entry { place: Some(key.span), ..Entry::new(key.unquoted()?, ItemKind::FIELD) })
                };
                keys.iter().filter_map(entry).collect()
            }
            _ => Vec::new(),
        }
    }

    /// What may follow the dot.
    fn members(&self, of: Option<Inferred<'_>>) -> Vec<Entry> {
        let groups = match &of {
            Some(Inferred::Connector(connector)) => {
                return connector.known_tools().iter().map(|it| Entry::tool(connector, it)).collect();
            }
            Some(Inferred::Object) => return Vec::new(),
            Some(Inferred::Money) => return plain(ItemKind::FIELD, ["amount", "currency"]).collect(),
            Some(Inferred::Text | Inferred::Enum(_)) => &[Group::TextMethods][..],
            Some(Inferred::List(_) | Inferred::Pair(_)) => &[Group::ListMethods],
            Some(Inferred::Dict(_) | Inferred::Class(_) | Inferred::Keyed(_)) => &[Group::DictMethods],
            None => &[Group::TextMethods, Group::ListMethods, Group::DictMethods],
        };
        // `Owner.Name` in a `select=` gives the row a field `Owner`, and a key with a space cannot follow a dot.
        let dotted = |field: Entry| {
            let name = field.name.split('.').next()?.to_owned();
            name.chars().all(|part| part.is_alphanumeric() || part == '_').then_some(Entry { name, ..field })
        };
        let methods = reference::entries().filter(|(signature, _)| groups.contains(&signature.group));
        self.fields(of.as_ref()).into_iter().filter_map(dotted).chain(methods.map(Entry::builtin)).collect()
    }

    /// The names in scope. A name comes before any name that it shadows.
    fn in_scope(&'r self, at: usize) -> impl Iterator<Item = Entry> {
        let tokens = &self.tokens;
        let local = move |name: usize| {
            let token = &tokens.all[name];
            let line = self.source.line_span(self.source.line_of(token.span));
            let code = tokens.all[tokens.statement(name).tokens.start].span.start.max(line.start);
            let name = Name { span: token.span, text: token.text };
            Entry::declared(name, ItemKind::VARIABLE, self.source, Span { start: code, end: line.end })
        };
        let inner = self.inner_binding(tokens.text(at), at).map(|binding| local(binding.name));
        let parameters = self.function(at).into_iter().flat_map(|function| &function.parameters);
        let mut seen = HashSet::new();
        let assigned = self.visible(at).map(|binding| binding.name).filter(move |name| seen.insert(tokens.text(*name)));
        (inner.into_iter())
            .chain(parameters.map(|parameter| Entry::parameter(parameter, self.source).0))
            .chain(assigned.filter(move |name| !tokens.text(*name).is_empty()).map(local))
            .chain(self.constants())
            .chain(self.script.functions.iter().map(|function| self.helper(function)))
            .chain(self.classes())
            .chain(self.catalog.names().map(|(name, connector)| Entry::connector(&name, connector)))
            .chain(reference::entries().filter(|(signature, _)| !signature.is_method()).map(Entry::builtin))
    }

    fn constants(&self) -> impl Iterator<Item = Entry> {
        let entry = |it: &ast::Constant<'_>| {
            Entry::declared(it.name, ItemKind::CONSTANT, self.source, it.name.span.to(it.value.span))
        };
        self.script.constants.iter().map(entry)
    }

    fn types(&self) -> impl Iterator<Item = Entry> {
        self.classes().chain(plain(ItemKind::CLASS, lsc_check::type_names()))
    }

    fn classes(&self) -> impl Iterator<Item = Entry> {
        self.script.classes.iter().map(|class| {
            let fields = class.fields.iter().map(|field| {
                let head = self.source.slice(field.name.span.to(field.annotation.span)).into();
                (Entry { head, ..Entry::field(field, self.source) }, Passing::Named)
            });
            Entry {
                parameters: (class.kind == ClassKind::Shape).then(|| fields.collect()),
                ..Entry::declared(class.name, ItemKind::CLASS, self.source, self.extent(class.name.span))
            }
        })
    }

    fn helper(&self, function: &ast::Function<'_>) -> Entry {
        let header = self.tokens.statement(self.token_at(function.name.span)).tokens.clone();
        let docstring = self.tokens.all.get(header.end).and_then(|first| first.unquoted()).unwrap_or_default();
        Entry {
            doc: escaped(&one_line(docstring)),
            parameters: Some(function.parameters.iter().map(|it| Entry::parameter(it, self.source)).collect()),
            ..Entry::declared(function.name, ItemKind::FUNCTION, self.source, self.tokens.span(header))
        }
    }

    /// The first token that starts at `name` or later, or else the last.
    pub(super) fn token_at(&self, name: Span) -> usize {
        self.tokens.all.partition_point(|token| token.span.start < name.start).min(self.tokens.all.len() - 1)
    }

    /// The statement that declares `name`, with the block under it.
    pub(crate) fn extent(&self, name: Span) -> Span {
        let statements = &self.tokens.statements[self.tokens.all[self.token_at(name)].statement..];
        let block = statements[1..].iter().take_while(|inner| inner.indent > statements[0].indent);
        self.tokens.span(statements[0].tokens.start..block.last().unwrap_or(&statements[0]).tokens.end)
    }
}
