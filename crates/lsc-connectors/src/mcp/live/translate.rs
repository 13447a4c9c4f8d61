//! MCP's tools and results, as the catalog and the run take them.

use std::collections::BTreeMap;

use lsc_vm::catalog::Tool;
use lsc_vm::{CallError, Data, ToolReply, has_pipe_table};
use rmcp::model::{CallToolResponse, ContentBlock, ResourceContents};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::packing::unpack;
use crate::replies::{self, ReplyContext};

/// In the order of their names. A tool is a write unless every listing of it says that it only reads.
pub(super) fn tools(listed: &[rmcp::model::Tool]) -> Vec<Tool> {
    let mut tools = BTreeMap::new();
    for tool in listed {
        let known = tools.entry(&tool.name).or_insert_with(|| Tool {
            name: tool.name.to_string(),
            description: tool.description.as_deref().unwrap_or_default().into(),
            read: true,
            schema: Some(schema(&Value::Object((*tool.input_schema).clone()))),
        });
        known.read &= tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true));
    }
    tools.into_values().collect()
}

/// A name with a star is left out, since it would stand for other tools too.
pub(super) fn idempotent_tools(listed: &[rmcp::model::Tool]) -> Vec<String> {
    let mut tools = BTreeMap::new();
    for tool in listed.iter().filter(|tool| !tool.name.contains('*')) {
        *tools.entry(&tool.name).or_insert(true) &=
            tool.annotations.as_ref().is_some_and(|hints| hints.idempotent_hint == Some(true));
    }
    tools.into_iter().filter(|(_, is_idempotent)| *is_idempotent).map(|(name, _)| name.to_string()).collect()
}

/// Schemas often give the largest float as a bound. No number of a script comes near it, so such a key is left out.
fn schema(value: &Value) -> Data {
    let part = |value: &Value| match value {
        Value::Object(_) | Value::Array(_) => Some(schema(value)),
        plain => Data::from_json(&plain.to_string()).ok(),
    };
    match value {
        Value::Object(fields) => Data::record(fields.iter().filter_map(|(key, value)| Some((key, part(value)?)))),
        list => Data::List(list.as_array().into_iter().flatten().filter_map(part).collect()),
    }
}

pub(super) fn reply(response: CallToolResponse, context: ReplyContext<'_>) -> Result<ToolReply, CallError> {
    let CallToolResponse::Complete(result) = response else {
        return Err(CallError::Interrupted("the server wants more input or more time, which lsc cannot give".into()));
    };
    let texts: Vec<&str> = result.content.iter().filter_map(text).collect();
    let structured = result.structured_content.filter(|value| !value.is_null());
    if result.is_error == Some(true) {
        return Err(replies::failure(match structured {
            Some(value) if texts.is_empty() => value.to_string(),
            None if texts.is_empty() => "it gave no reason".into(),
            _ => texts.join("\n"),
        }));
    }
    let json = match structured.map(unpack) {
        Some(json) => return wrapped_text(&json, context)?.map_or_else(|| replies::data_reply(json, context), Ok),
        None if !texts.is_empty() => return replies::read(&texts, context),
        None if !result.content.is_empty() => serde_json::json!(result.content).to_string(),
        None => if context.gives_rows() { "[]" } else { "null" }.into(),
    };
    replies::data_reply(json, context)
}

/// Structured content that is only a wrapper around a tool's text.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Wrapper<'a> {
    /// The Python SDK's, for whatever a tool returns.
    Result(#[serde(borrow)] &'a RawValue),
    /// The filesystem server's, for the text of a file.
    Content(#[serde(borrow)] &'a RawValue),
}

/// The data in a wrapper's text. Any other text keeps its wrapper, and so does a document that only quotes some data.
fn wrapped_text(json: &str, context: ReplyContext<'_>) -> Result<Option<ToolReply>, CallError> {
    let (inner, is_file) = match serde_json::from_str(json) {
        Ok(Wrapper::Result(inner)) => (inner.get(), false),
        Ok(Wrapper::Content(inner)) => (inner.get(), !context.call.write),
        Err(_) => return Ok(None),
    };
    let in_blocks = || {
        let blocks: Vec<ContentBlock> = serde_json::from_str(inner).ok()?;
        blocks.iter().map(|block| text(block).map(String::from)).collect()
    };
    let texts: Vec<String> =
        serde_json::from_str(inner).ok().map(|text| vec![text]).or_else(in_blocks).unwrap_or_default();
    let texts: Vec<&str> = texts.iter().map(|text| text.trim_start_matches('\u{FEFF}')).collect();
    if texts.is_empty() || is_file && !texts.iter().all(|text| replies::is_only_data(text)) {
        return Ok(None);
    }
    let reply = replies::read(&texts, context)?;
    Ok(Some(reply).filter(|reply| !matches!(reply, ToolReply::Text(text) if !has_pipe_table(text))))
}

fn text(block: &ContentBlock) -> Option<&str> {
    match block {
        ContentBlock::Text(block) => Some(&block.text),
        ContentBlock::Resource(block) => match &block.resource {
            ResourceContents::TextResourceContents { text, .. } => Some(text),
            _ => None,
        },
        _ => None,
    }
}
