//! The reference page and the editor's stub file, written from the declarations.

use std::fmt::{self, Write};

use super::{Builtin, FIELD, Group, LOG, Param, Passing, STEPS, Signature, Type};

const SECTIONS: [(Group, &str); 12] = [
    (Group::General, "General"),
    (Group::Numbers, "Numbers"),
    (Group::Money, "Money"),
    (Group::Dates, "Dates"),
    (Group::Text, "Text"),
    (Group::Collections, "Lists and dicts"),
    (Group::TextMethods, "Methods of a text"),
    (Group::ListMethods, "Methods of a list"),
    (Group::DictMethods, "Methods of a dict"),
    (Group::Results, "Workbooks"),
    (Group::Clearing, "Clearing taint"),
    (Group::Steps, "Steps"),
];

const PAGE_HEAD: &str = "\
# Built-in functions and methods

<!-- Generated from stdlib/src/builtins. To refresh it: UPDATE_GENERATED=1 cargo test -p lsc-stdlib -->

Brackets mark what may be left out, and `name=` what is given only by name. Every example is true, and runs as a test.
";

const STUB_HEAD: &str = r#"# Generated from stdlib/src/builtins. To refresh it: UPDATE_GENERATED=1 cargo test -p lsc-stdlib
"""The names that a LogicScript has without importing them, for editors and type checkers."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

Date: TypeAlias = str
DateTime: TypeAlias = str
Role: TypeAlias = str
File: TypeAlias = str
Enum = Literal
# Python has no type that is both an exact decimal and an index, nor one with the arithmetic of money.
Number: TypeAlias = Any
Money: TypeAlias = Any

class Shape:
    def __init__(self, **fields: Any) -> None: ...

class Parameters: ...

class Sheet: ...
class Workbook: ...
class SchemaError(Exception): ...
class LimitExceeded(Exception): ...
class ModelError(Exception): ...
class Abstain(Exception): ...
class LowConfidence(Exception): ...
class ConnectorError(Exception): ...
class TimedOut(Exception): ...
class Rejected(Exception): ...
"#;

/// Names that a stub must not declare, because it needs them as Python's types.
const PYTHON_TYPES: [&str; 5] = ["str", "bool", "int", "float", "list"];

/// Every function, method and step, with its example if it has one.
pub fn entries() -> impl Iterator<Item = (&'static Signature, Option<&'static str>)> {
    let builtins = Builtin::all().map(|builtin| (&builtin.signature, Some(builtin.example)));
    builtins.chain(STEPS.iter().chain([&LOG]).map(|signature| (signature, None)))
}

impl Signature {
    /// Positional parameters, then a repeated one, then the named ones.
    pub fn in_call_order(&self) -> Vec<&Param> {
        let mut params: Vec<&Param> = self.params.iter().filter(|param| param.passing != Passing::Receiver).collect();
        params.sort_by_key(|param| param.passing == Passing::Named);
        params
    }
}

/// As in `[key=]`.
impl fmt::Display for Param {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, mark) = match self.passing {
            Passing::Named => (self.name, "="),
            Passing::Repeated => (self.name, ", …"),
            _ => (self.name, ""),
        };
        if self.required { write!(out, "{name}{mark}") } else { write!(out, "[{name}{mark}]") }
    }
}

/// As in `sorted(items, [key=], [reverse=])`.
impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written: Vec<String> = self.in_call_order().iter().map(ToString::to_string).collect();
        let dot = if self.is_method() { "." } else { "" };
        write!(out, "{dot}{}({})", self.name, written.join(", "))
    }
}

pub fn page() -> String {
    let mut page = String::from(PAGE_HEAD);
    for (group, title) in SECTIONS {
        let _ = write!(page, "\n## {title}\n");
        for (signature, example) in entries().filter(|(signature, _)| signature.group == group) {
            let _ = write!(page, "\n### `{signature}`\n\n{}\n", signature.doc);
            if let Some(example) = example {
                let _ = write!(page, "\n```python\n{example}\n```\n");
            }
        }
    }
    page
}

pub fn stub() -> String {
    let mut stub = String::from(STUB_HEAD);
    let signatures = [&FIELD].into_iter().chain(entries().map(|(signature, _)| signature));
    for signature in signatures.filter(|signature| !signature.is_method() && !PYTHON_TYPES.contains(&signature.name)) {
        let mut written = Vec::new();
        let params = signature.in_call_order();
        for (position, param) in params.iter().enumerate() {
            let before = position.checked_sub(1).map(|before| params[before].passing);
            if param.passing == Passing::Named && !matches!(before, Some(Passing::Named | Passing::Repeated)) {
                written.push("*".into());
            }
            let (star, default) = match param.passing {
                Passing::Repeated => ("*", ""),
                _ => ("", if param.required { "" } else { " = ..." }),
            };
            written.push(format!("{star}{}: {}{default}", param.name, python_type(param.takes)));
            if param.passing == Passing::Positional
                && params.get(position + 1).is_none_or(|next| next.passing != param.passing)
            {
                written.push("/".into());
            }
        }
        if signature.name == LOG.name {
            written.push("**values: Any".into());
        }
        let (name, returns, doc) = (signature.name, python_type(signature.returns), signature.doc);
        let _ = write!(stub, "\ndef {name}({}) -> {returns}:\n    \"\"\"{doc}\"\"\"\n", written.join(", "));
    }
    stub
}

fn python_type(kind: Type) -> &'static str {
    match kind {
        Type::Any | Type::Amount | Type::Types => "Any",
        Type::None => "None",
        Type::Bool => "bool",
        Type::Number => "Number",
        Type::Money => "Money",
        Type::Text | Type::Pattern => "str",
        Type::Date => "Date",
        Type::Items => "Iterable[Any]",
        Type::List => "list[Any]",
        Type::Dict => "Any",
        Type::Sheet => "Sheet",
        Type::Workbook => "Workbook",
        Type::Key => "Callable[[Any], Any]",
    }
}
