//! JSON in blocks of text: bare, after a lead-in, or in code fences. It is passed on as written, with every digit.

use std::borrow::Cow;
use std::collections::BTreeMap;

use lsc_vm::fenced_json;
use serde_json::value::RawValue;

use super::context::ReplyContext;
use super::lead_in::{stem, words};
use super::python;

/// The fields under which an envelope holds its rows, besides one that is named for them.
const ROW_FIELDS: [&str; 5] = ["data", "records", "results", "rows", "value"];
/// An Id of one of these belongs to the call, and not to a record.
const CALL_NOUNS: [&str; 12] = [
    "company",
    "correlation",
    "cursor",
    "error",
    "last",
    "next",
    "organization",
    "query",
    "realm",
    "request",
    "tenant",
    "trace",
];

type Values<'a> = Vec<Cow<'a, str>>;

/// The JSON of all the blocks, without the prose around it. `None` if there is none, or if any of it is broken, so that
/// no row is lost.
pub(super) fn values<'a>(blocks: &[&'a str]) -> Option<Values<'a>> {
    if blocks.len() > 1 && blocks.iter().all(|block| is_json(block)) {
        return Some(blocks.iter().copied().map(Cow::from).collect());
    }
    let mut found = Vec::new();
    for block in blocks {
        if let Some(values) = bare_values(block).or_else(|| bare_values(after_lead_in(block)?)) {
            found.extend(values);
        } else if block.starts_with('{') || block.strip_prefix('[').is_some_and(starts_a_record) {
            return None;
        } else {
            for fenced in fenced_json(block) {
                found.push(Some(fenced.trim()).filter(|json| is_json(json))?.into());
            }
        }
    }
    (!found.is_empty()).then_some(found)
}

/// Reads a text that is only records or lists: one JSON value, one on each line, or a Python literal.
pub(super) fn bare_values(text: &str) -> Option<Values<'_>> {
    if !text.starts_with(['{', '[']) {
        return None;
    }
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let values = values.map(|value| Some(value.ok()?.get()).filter(|json| json.starts_with(['{', '['])).map(Cow::from));
    let as_python = || python::to_json(text).filter(|json| is_json(json)).map(|json| vec![json.into()]);
    values.collect::<Option<_>>().or_else(as_python)
}

/// What follows `Results:` on its line, or else the first line.
fn after_lead_in(block: &str) -> Option<&str> {
    let (line, rest) = block.split_once('\n').unwrap_or((block, ""));
    let same_line = line.find(['{', '[']).filter(|start| line[..*start].trim_end().ends_with(':'));
    let holds_records = |rest: &&str| starts_a_record(rest.trim_start_matches('[')) || *rest == "[]";
    match same_line {
        Some(start) => Some(&block[start..]).filter(holds_records),
        None => (!line.starts_with(['{', '['])).then_some(rest.trim_start()),
    }
}

fn starts_a_record(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok()
}

/// Whether a reply's only value is the one row of a list, and not the whole answer or an envelope around the rows.
pub(super) fn is_one_row(json: &str, lead_in: Option<&str>, count: Option<usize>, context: ReplyContext<'_>) -> bool {
    if count.is_none() && !context.gives_rows() {
        return false;
    }
    let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) else { return false };
    let subject = [words(lead_in.unwrap_or_default()), words(&context.call.tool)].concat();
    let is_subject = |noun: &String| subject.iter().any(|word| stem(word) == stem(noun));
    let has_own_id = fields.keys().any(|name| match &words(name)[..] {
        [id] => id == "id",
        [.., noun, id] => id == "id" && is_subject(noun),
        [] => false,
    });
    let holds_rows = |(name, value): (&String, &&RawValue)| {
        let is_named_for_rows = || name.eq_ignore_ascii_case("items") || words(name).last().is_some_and(is_subject);
        match value.get().as_bytes().first() {
            Some(b'[') => {
                fields.len() == 1 || ROW_FIELDS.contains(&name.as_str()) || !has_own_id && is_named_for_rows()
            }
            Some(b'{') => fields.len() == 1,
            _ => false,
        }
    };
    // Beside a list, an Id such as `account_id` may only say whose rows those are.
    let may_be_rows = |(name, value): (&String, &&RawValue)| {
        let is_list = value.get().strip_prefix('[').is_some_and(|rest| starts_a_record(rest) || rest.trim() == "]");
        is_list && !words(name).iter().any(|word| stem(word) == stem("line"))
    };
    let has_id = has_own_id || fields.keys().any(|name| is_record_id(name)) && !fields.iter().any(may_be_rows);
    context.is_declared_list || (has_id || count == Some(1)) && !fields.iter().any(holds_rows)
}

/// Such as `Id`, `BillID` or `bill_id`, but not `request_id`.
pub(super) fn is_record_id(name: &str) -> bool {
    let name = words(name);
    name.split_last().is_some_and(|(id, nouns)| id == "id" && !nouns.iter().any(|noun| CALL_NOUNS.contains(&&**noun)))
}

/// How many rows a list has. `None` for anything else, such as a list of pages.
pub(super) fn row_count(json: &str) -> Option<usize> {
    let rows: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    rows.iter().all(|row| !row.get().starts_with('[')).then_some(rows.len())
}
