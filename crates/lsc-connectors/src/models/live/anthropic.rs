//! Anthropic's Messages API. No sampling or thinking setting is sent, since current models refuse them.

use serde_json::{Value, json};

use super::api::{Api, Profile};
use super::attachments::{Attachment, data_content};
use super::cost::Tokens;
use super::prompt::{Entry, Prompt};
use super::wire::{Call, StopReason, Turn, of_type, text, without_nulls};

pub(super) static API: Api = Api { name: "Anthropic's Messages API", path: &["messages"], body, tokens, turn };

/// The most fields that may be null in a schema that is enforced.
const MAX_UNIONS: usize = 16;

fn body(model: &Profile, prompt: &Prompt<'_>) -> Value {
    let mut messages = Vec::new();
    for entries in prompt.entries.chunk_by(|a, b| matches!((a, b), (Entry::Outcome { .. }, Entry::Outcome { .. }))) {
        // The outcomes of one turn's calls go back in one message.
        let mut results = Vec::new();
        for entry in entries {
            match entry {
                Entry::Data(data, attachments) => {
                    messages
                        .push(json!({"role": "user", "content": data_content(data, attachments, "text", document)}));
                }
                Entry::User(text) => messages.push(json!({"role": "user", "content": text})),
                Entry::Model(turn) => messages.extend_from_slice(turn),
                Entry::Outcome { id, text, failed } => {
                    results
                        .push(json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}));
                }
            }
        }
        if !results.is_empty() {
            messages.push(json!({"role": "user", "content": results}));
        }
    }
    let tools =
        prompt.tools(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema}));
    let schema = prompt.enforced_schema().filter(|_| prompt.answer.unions <= MAX_UNIONS);
    let format = schema.map(|schema| json!({"type": "json_schema", "schema": schema}));
    let output = without_nulls(json!({"format": format, "effort": model.config.effort}));
    without_nulls(json!({
        "model": model.name,
        "max_tokens": model.output_cap(),
        // A connection that is silent for a long answer is dropped on the way.
        "stream": true,
        "system": prompt.system,
        "messages": messages,
        // Each round of an agent repeats the last. An ask would pay for a cache that nothing reads.
        "cache_control": tools.is_some().then(|| json!({"type": "ephemeral"})),
        "tools": tools,
        "output_config": (output != json!({})).then_some(output),
    }))
}

fn document(attachment: &Attachment) -> Value {
    let source = json!({"type": "base64", "media_type": attachment.document.media_type, "data": attachment.base64});
    json!({"type": if attachment.is_pdf() { "document" } else { "image" }, "source": source})
}

/// `input_tokens` leaves out those of the cache.
fn tokens(usage: &Value) -> Option<Tokens> {
    let written = usage["cache_creation_input_tokens"].as_u64().unwrap_or(0);
    let for_an_hour = usage["cache_creation"]["ephemeral_1h_input_tokens"].as_u64().unwrap_or(0);
    Some(Tokens {
        input: usage["input_tokens"].as_u64()?,
        output: usage["output_tokens"].as_u64()?,
        cache_read: usage["cache_read_input_tokens"].as_u64().unwrap_or(0),
        cache_write: written.saturating_sub(for_an_hour),
        cache_write_hour: for_an_hour,
    })
}

fn turn(reply: &Value) -> Option<Turn> {
    let content = &reply["content"];
    // The API writes empty texts that it refuses to take back.
    let is_blank = |block: &&Value| block["type"] == "text" && text(&block["text"]).trim().is_empty();
    let blocks: Vec<&Value> = content.as_array()?.iter().filter(|block| !is_blank(block)).collect();
    let stop = match text(&reply["stop_reason"]) {
        "max_tokens" => StopReason::OutOfTokens,
        "model_context_window_exceeded" => {
            StopReason::Failed("the data and the answer are more than it can hold".into())
        }
        "refusal" => StopReason::Refused(text(&reply["stop_details"]["explanation"]).into()),
        "schema_enforcement_failed" | "pause_turn" => StopReason::Discarded,
        _ => StopReason::Finished,
    };
    Some(Turn {
        stop,
        text: of_type(content, "text").map(|block| text(&block["text"])).collect(),
        calls: of_type(content, "tool_use").map(|call| Call::new(&call["id"], &call["name"], &call["input"])).collect(),
        raw: Vec::from_iter((!blocks.is_empty()).then(|| json!({"role": "assistant", "content": blocks}))),
    })
}
