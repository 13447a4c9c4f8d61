//! Binds a run's inputs and parameters to the parameters of `run`.

use std::collections::BTreeMap;

use lsc_check::Program;
use lsc_check::program::Input;
use lsc_stdlib::json_schema;
use lsc_stdlib::settings::{self, SettingError};
use lsc_stdlib::wording::{closest, counted, listed};
use lsc_stdlib::{
    ConformError, Currency, Data, Fault, Field, FieldType, Heap, JsonError, Kind, Mismatch, Origin, Value,
};
use serde::{Deserialize, Serialize};

/// Where a name is given twice, the later one counts, and `values` come after `json`.
#[derive(Clone, Debug, Default)]
pub struct Inputs<'a> {
    /// The text of an object. It goes straight into the run's heap.
    pub json: Option<&'a str>,
    pub values: Vec<(String, Given)>,
    pub params: Vec<(String, Given)>,
    /// The inputs that may not be blank.
    pub required: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Given {
    /// As a person typed it. It is parsed as the declared type, and an empty text is `None`.
    Typed(String),
    Data(Data),
}

impl Given {
    /// As it was given, without conversion to a declared type.
    pub fn to_data(&self) -> Data {
        match self {
            Self::Typed(text) => text.as_str().into(),
            Self::Data(data) => data.clone(),
        }
    }
}

/// A run's inputs and parameters as its script gets them: converted to their types, and with the defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoundInputs {
    /// A record. An input that is too large for a report is replaced by a text that gives its size.
    pub inputs: Data,
    pub params: Data,
    /// Of those that are money, under such keys as `/inputs/fee` and `/params/floor`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub currencies: BTreeMap<String, Currency>,
}

#[derive(Clone, Debug, thiserror::Error, miette::Diagnostic)]
pub enum InputError {
    #[error(transparent)]
    Json(#[from] JsonError),
    #[error("the inputs must be one JSON object, with a key for each input")]
    NotAnObject,
    #[error("run needs {}: {}", if .0.len() == 1 { "an input that was not given" } else { "inputs that were not given" }, listed(.0))]
    Missing(Vec<String>),
    #[error("run takes no input {name}; {}", hint(name, known))]
    UnknownInput { name: String, known: Vec<String> },
    #[error("the script has no parameter {name}; {}", hint(name, known))]
    UnknownParam { name: String, known: Vec<String> },
    #[error("the input {0}")]
    UnfitInput(Mismatch),
    #[error("the parameter {0}")]
    UnfitParam(Mismatch),
    #[error("the parameter {name} does not fit the step that reads it: {error}")]
    UnfitSetting { name: String, error: SettingError },
    #[error(transparent)]
    Limit(#[from] Fault),
}

fn hint(name: &str, known: &[String]) -> String {
    match closest(name, known.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean {meant}?"),
        None if known.is_empty() => "it has none".into(),
        None => format!("it has {}", listed(known)),
    }
}

impl Given {
    fn to_value(&self, heap: &mut Heap, kind: Option<&FieldType>) -> Result<Value, Fault> {
        match self {
            Self::Typed(text) => heap.import(&kind.unwrap_or(&FieldType::Any).read_typed(text)),
            Self::Data(data) => heap.import(data),
        }
    }
}

fn declared(program: &Program) -> impl Iterator<Item = (&str, &Input)> {
    program.inputs.iter().zip(&program.run.locals).map(|(input, local)| (local.name.as_str(), input))
}

pub(crate) fn named(program: &Program) -> impl Iterator<Item = (&str, Option<&FieldType>)> {
    declared(program)
        .filter_map(|(name, input)| if let Input::Named(kind) = input { Some((name, kind.as_ref())) } else { None })
}

fn takes_all(program: &Program) -> bool {
    program.inputs.iter().any(|input| matches!(input, Input::All))
}

/// The JSON Schema of the inputs that `run` takes.
pub fn schema(program: &Program) -> Data {
    let property = |(name, kind): (_, Option<_>)| (name, program.shapes.schema_of(kind.unwrap_or(&FieldType::Any)));
    let schema = json_schema::object(named(program).map(property), named(program).map(|(name, _)| name));
    schema.with("additionalProperties", Data::Bool(takes_all(program)))
}

/// A value for each parameter of `run`, and the record of `Params`.
pub(crate) fn bind(program: &Program, heap: &mut Heap, inputs: &Inputs<'_>) -> Result<(Vec<Value>, Value), InputError> {
    let named = || named(program);

    let all = inputs.json.map(|json| heap.read_json(json)).transpose()?.unwrap_or_else(|| heap.dict());
    if !all.is_dict() {
        return Err(InputError::NotAnObject);
    }
    for (name, given) in &inputs.values {
        let kind = named().find(|(known, _)| known == name).and_then(|(_, kind)| kind);
        let (key, value) = (heap.text(name)?, given.to_value(heap, kind)?);
        heap.set_item(all, key, value)?;
    }
    let mut given_names = heap.keys_of(all).iter().filter_map(|key| heap.as_str(key));
    if !takes_all(program)
        && let Some(name) = given_names.find(|name| !named().any(|(known, _)| known == *name))
    {
        return Err(InputError::UnknownInput {
            name: name.into(),
            known: named().map(|(name, _)| name.into()).collect(),
        });
    }

    let (mut missing, mut problems) = (Vec::new(), Vec::new());
    for (name, kind) in named() {
        let is_blank = |value: Value| value.is_none() || heap.as_str(&value).is_some_and(|text| text.trim().is_empty());
        match (heap.lookup_name(all, name), kind) {
            (None, _) => missing.push(name.into()),
            (Some(value), _) if is_blank(value) && inputs.required.iter().any(|required| required == name) => {
                problems.push(format!("{name} is required"));
            }
            (Some(value), Some(kind)) => match convert(program, heap, name, kind, value) {
                Ok(value) => {
                    let key = heap.text(name)?;
                    heap.set_item(all, key, value)?;
                }
                Err(ConformError::Mismatch(mismatch)) => problems.extend(mismatch.problems),
                Err(ConformError::Limit(fault)) => return Err(fault.into()),
            },
            (Some(_), None) => {}
        }
    }
    if !problems.is_empty() {
        return Err(InputError::UnfitInput(Mismatch { problems }));
    }
    if !missing.is_empty() {
        return Err(InputError::Missing(missing));
    }
    let params = params(program, heap, &inputs.params)?;
    let argument = |(name, input): (&str, &Input)| match input {
        Input::Named(_) => heap.lookup_name(all, name).unwrap_or(Value::NONE),
        Input::All => all,
        Input::Params => params,
    };
    Ok((declared(program).map(argument).collect(), params))
}

/// `arguments` and `params` are what [`bind`] gave.
pub(crate) fn bound(
    program: &Program,
    heap: &Heap,
    arguments: impl Iterator<Item = Value>,
    params: Value,
) -> BoundInputs {
    /// For all the inputs together. A report must not take as long to print as a large file took to read.
    const MOST_BYTES: usize = 256 << 10;
    let mut given: Vec<(String, Value)> = Vec::new();
    for ((name, input), value) in declared(program).zip(arguments) {
        match input {
            Input::Named(_) if !takes_all(program) => given.push((name.into(), value)),
            Input::All => given.extend(
                heap.read_entries(value).map(|(key, value)| (heap.as_str(&key).unwrap_or_default().into(), value)),
            ),
            Input::Named(_) | Input::Params => {}
        }
    }
    let of_inputs = given.iter().map(|(name, value)| ("inputs", &**name, *value));
    let of_params = param_fields(program).iter().map(|it| &*it.name);
    let of_params = of_params.filter_map(|name| Some(("params", name, heap.lookup_name(params, name)?)));
    let currency = |(record, name, value): (&str, &str, Value)| {
        Some((format!("/{record}{}", lsc_stdlib::pointer::segment(name)), value.as_amount()?.1?))
    };
    let currencies = of_inputs.chain(of_params).filter_map(currency).collect();
    let mut room = MOST_BYTES;
    let shown = |(name, value)| match room_after(heap, value, room) {
        Some(left) => {
            room = left;
            (name, heap.export(value).unwrap_or_default())
        }
        None => (name, summary(heap, value)),
    };
    BoundInputs {
        inputs: Data::record(given.into_iter().map(shown)),
        params: heap.export(params).unwrap_or_default(),
        currencies,
    }
}

/// About how many bytes of `room` are left after the value's JSON. It looks no further than the room reaches.
fn room_after(heap: &Heap, value: Value, room: usize) -> Option<usize> {
    const ANY_VALUE: usize = 4;
    let room = room.checked_sub(ANY_VALUE + heap.as_str(&value).map_or(0, str::len))?;
    let (keys, items): (&[Value], &[Value]) = match value.kind() {
        Kind::Dict => (heap.keys_of(value), heap.items(value)),
        Kind::List | Kind::Tuple => (&[], heap.items(value)),
        _ => return Some(room),
    };
    keys.iter().chain(items).try_fold(room, |room, part| room_after(heap, *part, room))
}

fn summary(heap: &Heap, value: Value) -> Data {
    const SHORT_TEXT: usize = 100;
    let size = match (value.kind(), heap.as_str(&value)) {
        (Kind::Dict, _) => format!("a record of {}", counted(heap.items(value).len(), "field")),
        (Kind::List | Kind::Tuple, _) => format!("a list of {}", counted(heap.items(value).len(), "item")),
        (_, Some(text)) if text.len() > SHORT_TEXT => format!("a text of {}", counted(text.len(), "byte")),
        _ => return heap.export(value).unwrap_or_default(),
    };
    Data::Text(format!("({size}, too large to show)"))
}

/// A text is read as it would be if it had been typed, since forms and spreadsheets send everything as text.
fn convert(
    program: &Program,
    heap: &mut Heap,
    name: &str,
    kind: &FieldType,
    mut value: Value,
) -> Result<Value, ConformError> {
    if let Some(text) = heap.as_str(&value).filter(|_| *kind != FieldType::Text) {
        value = heap.import(&kind.read_typed(text))?;
    }
    if value.is_none() {
        return Ok(value);
    }
    program.shapes.conform_named(heap, name, kind, value, Origin::Script)
}

pub(crate) fn param_fields(program: &Program) -> &[Field] {
    program.params.map_or(&[], |shape| &program.shapes[shape].fields)
}

pub(crate) fn param_field<'a>(program: &'a Program, name: &str) -> Result<&'a Field, InputError> {
    let fields = param_fields(program);
    let unknown = || InputError::UnknownParam {
        name: name.into(),
        known: fields.iter().map(|field| field.name.clone()).collect(),
    };
    fields.iter().find(|field| field.name == name).ok_or_else(unknown)
}

pub(crate) fn params(program: &Program, heap: &mut Heap, given: &[(String, Given)]) -> Result<Value, InputError> {
    let mut record = heap.dict();
    for (name, value) in given {
        let field = param_field(program, name)?;
        let (key, value) = (heap.text(name)?, value.to_value(heap, Some(&field.kind))?);
        heap.set_item(record, key, value)?;
    }
    if let Some(shape) = program.params {
        let conformed = program.shapes.conform(heap, &FieldType::Shape(shape), record, Origin::Script);
        record = conformed.map_err(|error| error.into_error(InputError::UnfitParam))?;
    }
    // A parameter that is not a valid setting is refused now, rather than at its step, perhaps after earlier writes.
    for (name, setting) in &program.param_settings {
        let value = heap.export(heap.lookup_name(record, name).unwrap_or(Value::NONE))?;
        settings::check(setting, &value).map_err(|error| InputError::UnfitSetting { name: name.clone(), error })?;
    }
    heap.freeze(record);
    Ok(record)
}
