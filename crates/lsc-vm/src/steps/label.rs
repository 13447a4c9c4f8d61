//! The label that a person sees for each option of a choice.

use lsc_stdlib::{Heap, NumberFormat, Result, Value};

/// Without `label=`, the first of these that an item has, in any letter case.
const USUAL_FIELDS: [&str; 9] =
    ["name", "displayname", "companyname", "title", "label", "number", "docnumber", "invoicenumber", "id"];

pub(super) fn of_each(heap: &mut Heap, items: &[Value], template: Option<&str>) -> Result<Vec<String>> {
    let mut label = |item: &Value| {
        let filled = template.map(|template| fill(heap, *item, template)).transpose()?.flatten();
        let label = filled.map_or_else(|| usual(heap, *item), Ok)?;
        heap.reserve(label.len())?;
        heap.hold(label.len());
        Ok(label)
    };
    items.iter().map(&mut label).collect()
}

fn usual(heap: &Heap, item: Value) -> Result<String> {
    const LONGEST_FIELD: usize = 32;
    if item.is_dict() {
        heap.meter.charge_items(heap.items(item).len())?;
    }
    let named = |wanted: &str| {
        let is_wanted = |key: &Value| {
            let name = if key.is_text() { heap.bytes(key) } else { &[] };
            let letters = name.iter().filter(|byte| **byte != b'_').map(u8::to_ascii_lowercase);
            name.len() <= LONGEST_FIELD && letters.eq(wanted.bytes())
        };
        heap.read_entries(item).find(|(key, value)| is_wanted(key) && !value.is_none()).map(|(_, value)| value)
    };
    heap.to_string(item.is_dict().then(|| USUAL_FIELDS.into_iter().find_map(named)).flatten().unwrap_or(item))
}

/// A field is `{name}`, `{name.inner}` or `{item}`, perhaps with a number format. A missing field is left blank. When
/// all are missing there is no label, since it would not tell this item from the next.
fn fill(heap: &Heap, item: Value, template: &str) -> Result<Option<String>> {
    let (mut label, mut rest, mut any_found) = (String::new(), template, None);
    while let Some((text, after)) = rest.split_once('{') {
        label.push_str(&text.replace("}}", "}"));
        let Some((field, after)) = after.split_once('}').filter(|_| !after.starts_with('{')) else {
            label.push('{');
            rest = after.strip_prefix('{').unwrap_or(after);
            continue;
        };
        let formatted = field.rsplit_once(':').and_then(|(path, spec)| Some((path, NumberFormat::parse(spec).ok()?)));
        let value = read(heap, item, formatted.map_or(field, |(path, _)| path).trim()).filter(|value| !value.is_none());
        any_found = any_found.max(Some(value.is_some()));
        match (value, formatted.zip(value.and_then(Value::as_number))) {
            (_, Some(((_, format), number))) => label.push_str(&format.show(number)),
            (Some(value), None) => label.push_str(&heap.to_string(value)?),
            (None, None) => {}
        }
        heap.reserve(label.len())?;
        rest = after;
    }
    Ok((any_found != Some(false)).then(|| label + &rest.replace("}}", "}")))
}

fn read(heap: &Heap, item: Value, path: &str) -> Option<Value> {
    let field = |record: Value, name: &str| record.is_dict().then(|| heap.lookup_name(record, name))?;
    if path == "item" {
        return Some(item);
    }
    field(item, path).or_else(|| path.strip_prefix("item.").unwrap_or(path).split('.').try_fold(item, field))
}
