//! Chat Completions, as OpenAI, Ollama, llama.cpp and many others serve it.

use serde_json::{Value, json};

use super::api::{Api, Profile};
use super::attachments::{Attachment, data_content};
use super::cost::Tokens;
use super::prompt::{Entry, Prompt};
use super::wire::{Call, StopReason, Turn, of_type, outcome_text, text, without_nulls};

pub(super) static API: Api = Api { name: "Chat Completions", path: &["chat", "completions"], body, tokens, turn };

/// In Chat Completions, these models take tools only with reasoning off.
pub(super) const TOOLS_WITHOUT_REASONING: [&str; 2] = ["gpt-6-sol", "gpt-6-luna"];

fn body(model: &Profile, prompt: &Prompt<'_>) -> Value {
    let mut messages = vec![json!({"role": "system", "content": prompt.system})];
    for entry in &prompt.entries {
        match entry {
            Entry::Data(data, attachments) => {
                messages.push(json!({"role": "user", "content": data_content(data, attachments, "text", document)}));
            }
            Entry::User(text) => messages.push(json!({"role": "user", "content": text})),
            Entry::Model(turn) => messages.extend_from_slice(turn),
            Entry::Outcome { id, text, failed } => {
                messages.push(json!({"role": "tool", "tool_call_id": id, "content": outcome_text(text, *failed)}));
            }
        }
    }
    let tools = prompt.tools(|tool| {
        let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
        json!({"type": "function", "function": function})
    });
    let format = model.openai_schema(prompt).map(
        |schema| json!({"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": schema}}),
    );
    let must_not_reason = tools.is_some() && TOOLS_WITHOUT_REASONING.contains(&model.name.as_str());
    // OpenAI's reasoning models refuse the older name, which is the only one that some servers know.
    let cap = if model.is_openai_model() { "max_completion_tokens" } else { "max_tokens" };
    without_nulls(json!({
        "model": model.name,
        "messages": messages,
        cap: model.output_cap(),
        "reasoning_effort": model.config.effort.as_deref().or(must_not_reason.then_some("none")),
        "response_format": format,
        "tools": tools,
    }))
}

fn document(attachment: &Attachment) -> Value {
    let (name, url) = (attachment.document.name_with_ending(), attachment.data_url());
    match attachment.is_pdf() {
        true => json!({"type": "file", "file": {"filename": name, "file_data": url}}),
        false => json!({"type": "image_url", "image_url": {"url": url}}),
    }
}

fn tokens(usage: &Value) -> Option<Tokens> {
    Tokens::of_openai(usage, "prompt_tokens", "completion_tokens")
}

fn turn(reply: &Value) -> Option<Turn> {
    let choice = &reply["choices"][0];
    let mut message = choice["message"].as_object()?.clone();
    let mut calls = Vec::new();
    let listed = message.get_mut("tool_calls").and_then(Value::as_array_mut);
    for (position, call) in listed.into_iter().flatten().filter(|call| call.is_object()).enumerate() {
        if text(&call["id"]).is_empty() {
            call["id"] = format!("call_{position}").into();
        }
        calls.push(Call::new(&call["id"], &call["function"]["name"], &call["function"]["arguments"]));
    }
    let content = &choice["message"]["content"];
    let answer: String = of_type(content, "text").map(|part| text(&part["text"])).chain([text(content)]).collect();
    if calls.is_empty() {
        // The API refuses an earlier message that has an empty list of calls, or no content.
        message.shift_remove("tool_calls");
        message.insert("content".into(), answer.clone().into());
    }
    let stop = match (text(&choice["finish_reason"]), text(&choice["message"]["refusal"])) {
        ("length", _) => StopReason::OutOfTokens,
        ("content_filter", _) => StopReason::Refused("A content filter stopped it.".into()),
        (_, "") => StopReason::Finished,
        (_, refusal) => StopReason::Refused(refusal.into()),
    };
    Some(Turn { stop, text: answer, calls, raw: vec![message.into()] })
}
