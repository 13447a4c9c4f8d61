//! A Shape as JSON Schema, which is how a model and a form are told what to give.

use super::{Constraints, Field, FieldType, ShapeId, Shapes};
use crate::{Data, Number, json_schema};

type Keywords = Vec<(&'static str, Data)>;

impl Shapes {
    /// Nested Shapes are written in place.
    pub fn json_schema(&self, shape: ShapeId) -> Data {
        self.schema_of(&FieldType::Shape(shape))
    }

    pub fn schema_of(&self, kind: &FieldType) -> Data {
        Data::record(self.keywords(kind))
    }

    fn keywords(&self, kind: &FieldType) -> Keywords {
        let typed = |name: &str, more: Keywords| [vec![("type", name.into())], more].concat();
        match kind {
            FieldType::Any => Vec::new(),
            FieldType::Text | FieldType::Role => typed("string", Vec::new()),
            FieldType::File => typed("string", vec![("format", "file".into())]),
            FieldType::Int => typed("integer", Vec::new()),
            FieldType::Float | FieldType::Money => typed("number", Vec::new()),
            FieldType::Bool => typed("boolean", Vec::new()),
            FieldType::Enum(members) => typed("string", vec![("enum", Data::texts(members))]),
            FieldType::Date => typed("string", vec![("format", "date".into())]),
            FieldType::DateTime => typed("string", vec![("format", "date-time".into())]),
            FieldType::List(item) => typed("array", vec![("items", Data::record(self.keywords(item)))]),
            FieldType::Dict(item) => typed("object", vec![("additionalProperties", Data::record(self.keywords(item)))]),
            FieldType::Shape(id) => {
                let fields = &self[*id].fields;
                let properties = Data::record(fields.iter().map(|field| (&field.name, self.field_schema(field))));
                let required = Data::texts(fields.iter().filter(|field| field.required).map(|field| &field.name));
                let title = self[*id].name.as_str().into();
                let closed = ("additionalProperties", Data::Bool(false));
                typed("object", vec![("title", title), ("properties", properties), ("required", required), closed])
            }
        }
    }

    fn field_schema(&self, field: &Field) -> Data {
        let Constraints { min_len, max_len, ge, le, pattern } = &field.constraints;
        let (shortest, longest) = match field.kind {
            FieldType::List(_) => ("minItems", "maxItems"),
            FieldType::Dict(_) => ("minProperties", "maxProperties"),
            _ => ("minLength", "maxLength"),
        };
        let optional = [
            (shortest, min_len.map(|length| Number::from(length).into())),
            (longest, max_len.map(|length| Number::from(length).into())),
            ("minimum", ge.map(Data::from)),
            ("maximum", le.map(Data::from)),
            ("pattern", pattern.as_ref().map(|pattern| pattern.as_str().into())),
            ("default", field.default.clone()),
            ("description", field.label.as_deref().map(Data::from)),
        ];
        let given = optional.into_iter().filter_map(|(keyword, value)| Some((keyword, value?)));
        Data::record(self.keywords(&field.kind).into_iter().chain(given))
    }
}

/// A value of the form that a JSON Schema describes. It may miss a constraint.
pub fn schema_sample(schema: &Data) -> Data {
    let first = |key| schema.get(key)?.as_items()?.first();
    if let Some(value) = first("enum").cloned().or_else(|| first("anyOf").map(schema_sample)) {
        return value;
    }
    match first("type").or(schema.get("type")).and_then(Data::as_text) {
        Some("object") => {
            Data::record(json_schema::properties(schema).map(|(name, schema)| (name, schema_sample(schema))))
        }
        Some("array") => Data::List(schema.get("items").map(schema_sample).into_iter().collect()),
        Some("string") if schema.get("format") == Some(&"date".into()) => "2027-01-31".into(),
        Some("string") => "…".into(),
        Some("number" | "integer") => schema.get("minimum").cloned().unwrap_or(Number::from(1_usize).into()),
        Some("boolean") => Data::Bool(true),
        _ => Data::None,
    }
}
