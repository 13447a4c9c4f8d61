//! Builds the catalog entry of a built-in tool, with the JSON Schema of its arguments.

use lsc_vm::Data;
use lsc_vm::catalog::{EXTENSION, Tool};
use lsc_vm::json_schema;

/// A name and its JSON Schema.
type Argument = (&'static str, Data);

pub(crate) fn text(name: &'static str) -> Argument {
    (name, json_schema::of_type("string"))
}

pub(crate) fn number(name: &'static str) -> Argument {
    (name, json_schema::of_type("number"))
}

pub(crate) fn object(name: &'static str) -> Argument {
    (name, json_schema::of_type("object"))
}

pub(crate) fn extension((name, schema): Argument) -> Argument {
    (name, schema.with(EXTENSION, Data::Bool(true)))
}

pub(crate) fn record<const R: usize, const O: usize>(required: [Argument; R], optional: [Argument; O]) -> Data {
    let names = required.each_ref().map(|(name, _)| *name);
    json_schema::object(required.into_iter().chain(optional), names)
}

pub(crate) fn read<const R: usize, const O: usize>(
    name: &str,
    description: &str,
    required: [Argument; R],
    optional: [Argument; O],
) -> Tool {
    Tool { name: name.into(), description: description.into(), read: true, schema: Some(record(required, optional)) }
}

pub(crate) fn write<const R: usize, const O: usize>(
    name: &str,
    description: &str,
    required: [Argument; R],
    optional: [Argument; O],
) -> Tool {
    Tool { read: false, ..read(name, description, required, optional) }
}
