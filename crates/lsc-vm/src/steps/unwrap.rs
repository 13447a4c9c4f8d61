//! Finds the data in a reply that is text: JSON, else the JSON in its code fences, else the rows of its pipe tables.
//! Any other text stays text.

use lsc_stdlib::{Heap, JsonError, Value};

use super::pipe_tables;
use crate::call::ToolReply;

pub(super) fn reply(heap: &mut Heap, reply: &ToolReply) -> Result<Value, JsonError> {
    let text = match reply {
        ToolReply::Data(json) | ToolReply::Versioned(json, _) => return heap.read_json(json.as_str()),
        ToolReply::Rows { rows, .. } => return rows.read_into(heap),
        ToolReply::Text(text) => text,
        ToolReply::Withheld(_) => return Ok(Value::NONE),
    };
    match json_in(heap, text) {
        Err(JsonError::Invalid { .. }) => {}
        found => return found,
    }
    Ok(pipe_tables::read(heap, text)?.map_or_else(|| heap.text(text), Ok)?)
}

/// The whole text as JSON, or else its fenced JSON: one block as it is, several as a list.
pub(super) fn json_in(heap: &mut Heap, text: &str) -> Result<Value, JsonError> {
    let whole = heap.read_json(text);
    if !matches!(whole, Err(JsonError::Invalid { .. })) {
        return whole;
    }
    // One block that cannot be read makes the whole unreadable, so that no row is lost in silence.
    let blocks = fenced_json(text).map(|json| heap.read_json(json)).collect::<Result<Vec<_>, _>>()?;
    match blocks[..] {
        [] => whole,
        [only] => Ok(only),
        _ => Ok(heap.list_from(blocks)?),
    }
}

/// The contents of the code fences that are marked as JSON, or not marked.
pub fn fenced_json(text: &str) -> impl Iterator<Item = &str> {
    text.split("```").skip(1).step_by(2).filter_map(|block| {
        let (language, json) = block.split_once('\n')?;
        matches!(language.trim(), "" | "json" | "JSON").then_some(json)
    })
}
