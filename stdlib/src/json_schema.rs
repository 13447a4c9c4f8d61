//! Builds and reads the JSON Schemas that describe tools, inputs and forms.

use crate::Data;

/// The schema of any value of this type, such as `string`.
pub fn of_type(name: &str) -> Data {
    Data::record([("type", name.into())])
}

pub fn object<K: Into<String>>(
    properties: impl IntoIterator<Item = (K, Data)>,
    required: impl IntoIterator<Item = impl Into<String>>,
) -> Data {
    of_type("object").with("properties", Data::record(properties)).with("required", Data::texts(required))
}

/// The name and the schema of each property of an object.
pub fn properties(schema: &Data) -> impl Iterator<Item = (&str, &Data)> {
    schema.get("properties").into_iter().flat_map(Data::fields)
}

pub fn required(schema: &Data) -> impl Iterator<Item = &str> {
    schema.get("required").and_then(Data::as_items).unwrap_or_default().iter().filter_map(Data::as_text)
}

/// `type` is one name, or a list of them.
pub fn types(schema: &Data) -> impl Iterator<Item = &str> {
    let types = schema.get("type").map(|types| types.as_items().unwrap_or(std::slice::from_ref(types)));
    types.unwrap_or_default().iter().filter_map(Data::as_text)
}
