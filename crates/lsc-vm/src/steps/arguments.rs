//! Checks a call's arguments against the tool's JSON Schema: `type`, `enum`, `required`, `properties`,
//! `additionalProperties` and `items`. Every other keyword is left to the service.

use lsc_check::catalog::Tool;
use lsc_stdlib::json_schema;
use lsc_stdlib::wording::listed;
use lsc_stdlib::{Data, Heap, Kind, Result, Value};

/// Says what does not fit, or gives `None` when all does. `path` is how the script calls the tool.
pub(super) fn mismatch(heap: &Heap, path: &str, tool: &Tool, arguments: Value) -> Result<Option<String>> {
    let Some(schema) = &tool.schema else { return Ok(None) };
    if let Some(known) = tool.argument_names() {
        for key in heap.keys_of(arguments) {
            let name = heap.to_string(*key)?;
            if !known.clone().any(|known| known == name) {
                return Ok(Some(tool.no_such_argument(path, &name)));
            }
        }
    }
    let unfit = in_object(heap, schema, arguments)?;
    Ok(unfit
        .map(|Unfit { place, problem }| format!("{path}: the argument {} {problem}.", place.trim_start_matches('.'))))
}

struct Unfit {
    place: String,
    problem: String,
}

impl Unfit {
    fn within(self, outer: &str) -> Self {
        Self { place: format!("{outer}{}", self.place), ..self }
    }
}

/// The value has just been written as JSON, so its depth and size are bounded.
fn in_value(heap: &Heap, schema: &Data, value: Value) -> Result<Option<Unfit>> {
    let must_be = |expected: String| {
        Some(Unfit { place: String::new(), problem: format!("must be {expected}, not {}", heap.describe(value)) })
    };
    let types = || json_schema::types(schema).map(|name| json_type(name, value));
    if types().next().is_some() && !types().any(|(_, fits)| fits) {
        return Ok(must_be(types().map(|(noun, _)| noun).collect::<Vec<_>>().join(" or ")));
    }
    if let Some(members) = schema.get("enum").and_then(Data::as_items)
        && !members.contains(&heap.export(value)?)
    {
        return Ok(must_be(format!("one of {}", listed(members))));
    }
    if value.is_dict() {
        return in_object(heap, schema, value);
    }
    if let Some(schema) = schema.get("items").filter(|_| value.is_sequence()) {
        for (position, item) in heap.items(value).iter().enumerate() {
            if let Some(unfit) = in_value(heap, schema, *item)? {
                return Ok(Some(unfit.within(&format!("[{position}]"))));
            }
        }
    }
    Ok(None)
}

fn in_object(heap: &Heap, schema: &Data, dict: Value) -> Result<Option<Unfit>> {
    let at = |name: &str, problem: &str| Some(Unfit { place: format!(".{name}"), problem: problem.into() });
    let others = schema.get("additionalProperties").filter(|_| schema.get("patternProperties").is_none());
    for (key, value) in heap.read_entries(dict) {
        let name = heap.to_string(key)?;
        let unfit = match schema.get("properties").and_then(|properties| properties.get(&name)).or(others) {
            Some(Data::Bool(false)) => at(&name, "is not one that the tool takes"),
            Some(schema) => in_value(heap, schema, value)?.map(|unfit| unfit.within(&format!(".{name}"))),
            None => None,
        };
        if unfit.is_some() {
            return Ok(unfit);
        }
    }
    Ok(json_schema::required(schema)
        .find(|name| heap.lookup_name(dict, name).is_none())
        .and_then(|name| at(name, "is required")))
}

/// What a script's author would call the type, and whether the value has it.
fn json_type(name: &str, value: Value) -> (&str, bool) {
    let amount = value.as_amount().filter(|_| value.kind() != Kind::Bool);
    match name {
        "string" => ("text", value.is_text()),
        "number" => ("a number", amount.is_some()),
        "integer" => ("a whole number", amount.is_some_and(|(amount, _)| amount.is_whole())),
        "boolean" => ("True or False", value.kind() == Kind::Bool),
        "array" => ("a list", value.is_sequence()),
        "object" => ("a dict", value.is_dict()),
        "null" => ("None", value.is_none()),
        unknown => (unknown, true),
    }
}
