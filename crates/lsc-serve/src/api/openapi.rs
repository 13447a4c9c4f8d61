//! The API's description, from its table of operations.

use serde_json::{Map, Value, json};

use super::{OPERATIONS, Operation};

pub(super) fn description() -> serde_json::Result<Value> {
    let mut paths = Map::new();
    for operation in OPERATIONS {
        paths.entry(operation.path).or_insert(json!({}))[operation.method.as_str().to_lowercase()] =
            describe(operation);
    }
    Ok(json!({
        "openapi": "3.1.0",
        "info": {"title": "lsc", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"token": []}],
        "paths": paths,
        "components": serde_json::from_str::<Value>(include_str!("components.json"))?,
    }))
}

fn describe(Operation { path, id, summary, query, takes, gives, .. }: &Operation) -> Value {
    let in_path = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_path =
        in_path.map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}));
    let in_query = query.iter().map(|name| json!({"$ref": format!("#/components/parameters/{name}")}));
    let mut described = json!({
        "operationId": id,
        "summary": summary,
        "parameters": in_path.chain(in_query).collect::<Vec<_>>(),
        "responses": {
            "200": {"description": "It was done", "content": content(gives)},
            "default": {"description": "It was refused", "content": content("Error")},
        },
    });
    if let Some(takes) = takes {
        described["requestBody"] = json!({"required": true, "content": content(takes)});
    }
    if *takes == Some("Start") {
        described["requestBody"]["content"]["multipart/form-data"] =
            json!({"schema": {"$ref": "#/components/schemas/StartWithFiles"}});
    }
    described
}

fn content(name: &str) -> Value {
    let schema = json!({"$ref": format!("#/components/schemas/{}", name.trim_matches(['[', ']']))});
    let schema = if name.starts_with('[') { json!({"type": "array", "items": schema}) } else { schema };
    json!({if name == "File" { "*/*" } else { "application/json" }: {"schema": schema}})
}
