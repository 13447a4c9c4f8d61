//! Reads the arguments of a built-in tool, and the records that a service gives.

use lsc_vm::wording::quoted;
use lsc_vm::{CallError, Data, ToolCall};

pub(crate) fn refused<T>(problem: impl Into<String>) -> Result<T, CallError> {
    Err(CallError::Refused(problem.into()))
}

/// A "did you mean" for an unknown name, or an empty text if no known name is close.
#[cfg(feature = "live")]
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let guess = lsc_vm::wording::closest(name, known);
    guess.map(|guess| format!(" (did you mean {}?)", quoted(guess))).unwrap_or_default()
}

pub(crate) fn arguments(call: &ToolCall) -> Result<Data, CallError> {
    call.arguments.to_data().or_else(|error| refused(error.to_string()))
}

/// Refuses a name or an Id that could change the meaning of a path or a query.
pub(crate) fn word<'a>(text: &'a str, what: &str) -> Result<&'a str, CallError> {
    let is_plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_plain { Ok(text) } else { refused(format!("{} is not {what}", quoted(text))) }
}

pub(crate) fn text<'a>(record: &'a Data, name: &str) -> Option<&'a str> {
    record.get(name)?.as_text()
}

pub(crate) fn required_text<'a>(arguments: &'a Data, name: &str) -> Result<&'a str, CallError> {
    text(arguments, name).map_or_else(|| refused(format!("the argument {name} must be text")), Ok)
}

pub(crate) fn required_dict<'a>(arguments: &'a Data, name: &str) -> Result<&'a Data, CallError> {
    let dict = arguments.get(name).filter(|given| matches!(given, Data::Dict(_)));
    dict.map_or_else(|| refused(format!("the argument {name} must be a dict")), Ok)
}

pub(crate) fn items<'a>(record: &'a Data, name: &str) -> &'a [Data] {
    record.get(name).and_then(Data::as_items).unwrap_or_default()
}

/// The value of a field, unless that is `None`.
pub(crate) fn given<'a>(record: &'a Data, name: &str) -> Option<&'a Data> {
    record.get(name).filter(|value| **value != Data::None)
}

/// A value as text, without quotes.
pub(crate) fn plain(value: &Data) -> String {
    value.to_plain()
}

/// Calls `visit` with the path, the name and the value of each field at any depth. `path` is that of `data` itself.
pub(crate) fn visit_fields<'a>(data: &'a Data, path: &str, visit: &mut impl FnMut(&str, &'a str, &'a Data)) {
    for (position, item) in data.as_items().unwrap_or_default().iter().enumerate() {
        visit_fields(item, &format!("{path}[{position}]"), visit);
    }
    for (name, value) in data.fields() {
        let path = if path.is_empty() { name.into() } else { format!("{path}.{name}") };
        visit(&path, name, value);
        visit_fields(value, &path, visit);
    }
}

/// The currency of each amount of money in the part of a write's arguments at `place`, by its JSON Pointer from there.
#[cfg(feature = "live")]
pub(crate) fn money_within<'a>(
    write: &'a lsc_vm::Preparation,
    place: &str,
) -> std::collections::HashMap<&'a str, lsc_vm::Currency> {
    write.currencies.iter().filter_map(|(pointer, currency)| Some((pointer.strip_prefix(place)?, *currency))).collect()
}
