//! Guesses what an expression gives, so as to offer its fields and methods. A wrong guess only changes a suggestion.

use std::ops::Range;

use lsc_check::catalog::Connector;
use lsc_stdlib::{Builtin, Flow, STEPS, Type};
use lsc_syntax::ast::{self, Annotation, AnnotationKind, ClassKind};

use super::Analysis;
use super::locals::{Binding, Origin};
use super::tokens::{Kind, Tokens};

/// How many expressions one guess may look at. This also bounds the depth of the stack.
const FUEL: u32 = 100;

/// Words after which a bracket is not a call or an index.
const BEFORE_OPERANDS: [&str; 11] =
    ["and", "assert", "elif", "else", "except", "for", "if", "in", "not", "or", "return"];

#[derive(Clone)]
pub(super) enum Inferred<'r> {
    Text,
    Money,
    Enum(Vec<&'r str>),
    Class(&'r ast::Class<'r>),
    /// A record with these keys, which are the tokens of a dict or of `select=`.
    Keyed(Vec<usize>),
    /// Holds the type of the items, or of a dict's values, if that is known.
    List(Option<Box<Self>>),
    Dict(Option<Box<Self>>),
    /// A tuple of a key or a position, and a value of this type.
    Pair(Box<Self>),
    Connector(&'r Connector),
    /// An object that `query` reads, or a field of such an object. No catalog lists these.
    Object,
}

impl<'r> Inferred<'r> {
    fn list(item: Option<Self>) -> Self {
        Self::List(item.map(Box::new))
    }

    fn dict(value: Option<Self>) -> Self {
        Self::Dict(value.map(Box::new))
    }

    /// The type of the variable of a `for` over this value.
    fn item(self) -> Option<Self> {
        if let Self::List(item) = self { item.map(|item| *item) } else { None }
    }

    /// The type of `value[index]`.
    fn value(self) -> Option<Self> {
        if let Self::List(value) | Self::Dict(value) = self { value.map(|value| *value) } else { None }
    }
}

impl Tokens<'_> {
    /// The name, literal or bracket that ends just before the token `end`, with all its fields, indexes and calls.
    pub(super) fn operand_before(&self, end: usize) -> Range<usize> {
        let (mut start, first) = (end, self.statement(end.min(self.all.len() - 1)).tokens.start);
        while start > first && self.ends_operand(start - 1) {
            let last = &self.all[start - 1];
            start = if last.kind == Kind::Close { last.parent.unwrap_or(first) } else { start - 1 };
            match last.kind {
                Kind::Word if self.follows(start, ".") => start -= 1,
                Kind::Close if self.is_applied(start) => {}
                _ => break,
            }
        }
        start..end
    }

    fn ends_operand(&self, index: usize) -> bool {
        let token = &self.all[index];
        !matches!(token.kind, Kind::Open | Kind::Punctuation) && !BEFORE_OPERANDS.contains(&token.text)
    }

    /// Whether the bracket is a call or an index.
    pub(crate) fn is_applied(&self, open: usize) -> bool {
        matches!(self.text(open), "(" | "[") && self.before(open).is_some() && self.ends_operand(open - 1)
    }
}

impl<'r> Analysis<'r> {
    /// The operand that ends just before the token `end`.
    pub(super) fn infer_before(&'r self, end: usize) -> Option<Inferred<'r>> {
        self.infer(self.tokens.operand_before(end))
    }

    pub(super) fn infer(&'r self, tokens: Range<usize>) -> Option<Inferred<'r>> {
        self.fuel.set(FUEL);
        self.guess(tokens)
    }

    fn guess(&'r self, range: Range<usize>) -> Option<Inferred<'r>> {
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        let last = range.clone().next_back()?;
        let (tokens, token) = (&self.tokens, &self.tokens.all[last]);
        let own_level = |index: &usize| tokens.all[*index].parent == tokens.all[range.start].parent;
        if range
            .clone()
            .filter(own_level)
            .any(|index| !tokens.ends_operand(index) && !".([{".contains(tokens.text(index)))
        {
            return tokens.all[range.start].text.ends_with(['"', '\'']).then_some(Inferred::Text);
        }
        match (token.kind, token.parent) {
            (Kind::Text, _) => Some(Inferred::Text),
            (Kind::Word, _) if range.len() == 1 => self.variable(last),
            (Kind::Word, _) if tokens.follows(last, ".") => self.field(self.guess(range.start..last - 1)?, token.text),
            (Kind::Close, Some(open)) if open <= range.start => self.display(open),
            (Kind::Close, Some(open)) if tokens.text(open) == "(" => self.call(range.start..open),
            (Kind::Close, Some(open)) => {
                let object = self.guess(range.start..open)?;
                match (object, tokens.all[open + 1].unquoted()) {
                    (whole, _) if tokens.until(open + 1, Some(open), &[":"]).end < last => Some(whole),
                    (record @ Inferred::Class(_), Some(key)) => self.field(record, key),
                    (object, _) => object.value(),
                }
            }
            _ => None,
        }
    }

    fn display(&'r self, open: usize) -> Option<Inferred<'r>> {
        let tokens = &self.tokens;
        let first = tokens.until(open + 1, Some(open), &[",", "for"]);
        match tokens.text(open) {
            "(" if tokens.text(first.end) == ")" => self.guess(first),
            "(" | "[" => Some(Inferred::list(self.guess(first))),
            "{" => Some(self.keys(open).unwrap_or(Inferred::Dict(None))),
            _ => Some(Inferred::Text),
        }
    }

    /// The texts with which the items of a bracket begin.
    fn keys(&self, open: usize) -> Option<Inferred<'r>> {
        let is_key = |index: &usize| self.tokens.all.get(*index).is_some_and(|token| token.unquoted().is_some());
        let keys: Vec<usize> = self.tokens.items(open).filter_map(|mut item| item.next()).filter(is_key).collect();
        (!keys.is_empty()).then_some(Inferred::Keyed(keys))
    }

    /// `callee` ends at the call's bracket.
    fn call(&'r self, callee: Range<usize>) -> Option<Inferred<'r>> {
        let (tokens, open, name) = (&self.tokens, callee.end, self.tokens.text(callee.end - 1));
        let argument = tokens.until(open + 1, Some(open), &[","]);
        let first = || match (callee.len(), tokens.until(open + 1, Some(open), &[",", "for"]) == argument) {
            (1, true) => self.guess(argument.clone()),
            (1, false) => self.display(open),
            _ => self.guess(callee.start..open - 2),
        };
        let builtin = match callee.len() {
            1 if let Some(class) = self.class(name) => return Some(Inferred::Class(class)),
            1 if let Some(step) = STEPS.iter().find(|step| step.name == name) => {
                return match (step.params[0].name, step.returns) {
                    ("shape", _) => self.class(tokens.text(open + 1)).map(Inferred::Class),
                    ("object", _) => {
                        let select = tokens.items(open).find(|item| tokens.text(item.start) == "select");
                        let list = select.map(|item| item.start + 2).filter(|list| tokens.text(*list) == "[");
                        Some(Inferred::list(list.and_then(|list| self.keys(list))))
                    }
                    ("items", Type::Any) => first()?.item(),
                    ("items" | "value", _) => first(),
                    _ => None,
                };
            }
            1 => Builtin::function(name)?,
            _ => Builtin::method(name)?,
        };
        let item = || first().and_then(Inferred::item);
        let value = || first().and_then(Inferred::value);
        let pairs =
            |second: Option<Inferred<'r>>| Inferred::list(second.map(|second| Inferred::Pair(Box::new(second))));
        Some(match (builtin.flow, builtin.signature.returns) {
            (Flow::Items | Flow::Sorted, _) => Inferred::list(item()),
            (Flow::Pick, _) => item()?,
            (Flow::ClearedCopy | Flow::Member | Flow::Merge, _) => first()?,
            (Flow::Get | Flow::SetDefault, _) => value()?,
            (Flow::Values, _) => Inferred::list(value()),
            (Flow::Entries, _) => pairs(value()),
            (Flow::Enumerate, _) => pairs(item()),
            (Flow::GroupBy, _) => Inferred::dict(Some(Inferred::list(item()))),
            (Flow::IndexBy, _) => Inferred::dict(item()),
            (_, Type::Amount) => first().filter(|amount| matches!(amount, Inferred::Money))?,
            (_, Type::Text | Type::Date) => Inferred::Text,
            (_, Type::Money) => Inferred::Money,
            (_, Type::List) => Inferred::List(None),
            (_, Type::Dict) => Inferred::Dict(None),
            _ => return None,
        })
    }

    fn variable(&'r self, at: usize) -> Option<Inferred<'r>> {
        let name = self.tokens.text(at);
        if let Some(inner) = self.inner_binding(name, at) {
            return self.bound(inner);
        }
        match self.assignments(at).find_map(|binding| self.bound(binding)) {
            Some(Inferred::List(None)) => return Some(Inferred::list(self.appended(at))),
            Some(known) => return Some(known),
            None => {}
        }
        let parameters = self.function(at).map_or(&[][..], |function| &function.parameters);
        if let Some(parameter) = parameters.iter().find(|parameter| parameter.name.text == name) {
            let params = || self.script.classes.iter().find(|class| class.kind == ClassKind::Parameters);
            return match &parameter.annotation {
                Some(annotation) => self.annotated(annotation),
                None => params().filter(|_| name == "params").map(Inferred::Class),
            };
        }
        match self.script.constants.iter().find(|constant| constant.name.text == name) {
            Some(constant) => {
                let name = self.token_at(constant.name.span);
                self.guess(name + 2..self.tokens.statement(name).tokens.end)
            }
            None => self.catalog.connector(name).ok().map(Inferred::Connector),
        }
    }

    /// The type of the first item that the function appends to the list named by the token `at`.
    fn appended(&'r self, at: usize) -> Option<Inferred<'r>> {
        let call = [self.tokens.text(at), ".", "append", "("];
        let mut starts = self.tokens.declaration(at).iter().map(|statement| statement.tokens.start);
        let start = starts.find(|start| (*start..).zip(call).all(|(index, text)| self.tokens.text(index) == text))?;
        self.guess(self.tokens.until(start + 4, Some(start + 3), &[","]))
    }

    fn bound(&'r self, binding: &Binding) -> Option<Inferred<'r>> {
        let whole = match &binding.origin {
            Origin::Value(value) => self.guess(value.clone())?,
            Origin::ItemOf(items) => self.guess(items.clone())?.item()?,
            Origin::Message => Inferred::Text,
        };
        match (binding.place, whole) {
            (None, whole) => Some(whole),
            (Some(1), Inferred::Pair(second)) => Some(*second),
            _ => None,
        }
    }

    fn field(&'r self, record: Inferred<'r>, name: &str) -> Option<Inferred<'r>> {
        match record {
            Inferred::Class(class) => self.annotated(&class.fields.iter().find(|it| it.name.text == name)?.annotation),
            Inferred::Connector(_) | Inferred::Object => Some(Inferred::Object),
            _ => None,
        }
    }

    pub(super) fn annotated(&'r self, annotation: &'r Annotation<'r>) -> Option<Inferred<'r>> {
        let (name, inside) = match &annotation.kind {
            AnnotationKind::Named(name, inside) => (name.text, &inside[..]),
            AnnotationKind::Text(name) => (name.as_str(), &[][..]),
            AnnotationKind::OrNone(inner) => return self.annotated(inner),
            AnnotationKind::Other => return None,
        };
        let held = || inside.last().and_then(|held| self.annotated(held));
        let member = |member: &'r Annotation<'r>| match &member.kind {
            AnnotationKind::Text(text) => Some(text.as_str()),
            _ => None,
        };
        Some(match name {
            "str" | "Date" | "DateTime" | "Role" | "File" => Inferred::Text,
            "Money" => Inferred::Money,
            "Enum" => Inferred::Enum(inside.iter().filter_map(member).collect()),
            "list" => Inferred::list(held()),
            "dict" => Inferred::dict(held()),
            _ => Inferred::Class(self.class(name)?),
        })
    }

    pub(super) fn class(&'r self, name: &str) -> Option<&'r ast::Class<'r>> {
        self.script.classes.iter().find(|class| class.name.text == name)
    }

    /// The function that holds the token `at`.
    pub(super) fn function(&'r self, at: usize) -> Option<&'r ast::Function<'r>> {
        let name = self.tokens.all.get(self.tokens.declaration(at).first()?.tokens.start + 1)?;
        self.script.functions.iter().find(|function| function.name.span == name.span)
    }
}
