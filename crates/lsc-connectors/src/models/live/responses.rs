//! OpenAI's Responses API. It is told to store nothing, so each round sends the earlier items back.

use serde_json::{Value, json};

use super::api::{Api, Profile};
use super::attachments::{Attachment, data_content};
use super::cost::Tokens;
use super::endpoint::message_in;
use super::prompt::{Entry, Prompt};
use super::wire::{Call, StopReason, Turn, of_type, outcome_text, text, without_nulls};

pub(super) static API: Api = Api { name: "OpenAI's Responses API", path: &["responses"], body, tokens, turn };

fn body(model: &Profile, prompt: &Prompt<'_>) -> Value {
    let mut input = Vec::new();
    for entry in &prompt.entries {
        match entry {
            Entry::Data(data, attachments) => {
                input.push(json!({"role": "user", "content": data_content(data, attachments, "input_text", document)}));
            }
            Entry::User(text) => input.push(json!({"role": "user", "content": text})),
            Entry::Model(turn) => input.extend_from_slice(turn),
            Entry::Outcome { id, text, failed } => {
                input.push(
                    json!({"type": "function_call_output", "call_id": id, "output": outcome_text(text, *failed)}),
                );
            }
        }
    }
    // Here a tool is strict unless it says otherwise, and few tools' schemas meet those rules.
    let tools = prompt.tools(|tool| {
        json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema,
            "strict": false,
        })
    });
    let format =
        |schema| json!({"format": {"type": "json_schema", "name": "answer", "strict": true, "schema": schema}});
    without_nulls(json!({
        "model": model.name,
        "instructions": prompt.system,
        "input": input,
        "store": false,
        "max_output_tokens": model.output_cap(),
        "reasoning": model.config.effort.as_ref().map(|effort| json!({"effort": effort})),
        "text": model.openai_schema(prompt).map(format),
        "tools": tools,
    }))
}

fn document(attachment: &Attachment) -> Value {
    let (name, url) = (attachment.document.name_with_ending(), attachment.data_url());
    match attachment.is_pdf() {
        true => json!({"type": "input_file", "filename": name, "file_data": url}),
        false => json!({"type": "input_image", "image_url": url, "detail": "auto"}),
    }
}

fn tokens(usage: &Value) -> Option<Tokens> {
    Tokens::of_openai(usage, "input_tokens", "output_tokens")
}

fn turn(reply: &Value) -> Option<Turn> {
    let output = &reply["output"];
    let answer = of_type(output, "message").filter(|message| message["phase"] != "commentary").last();
    let parts = |kind| answer.into_iter().flat_map(move |message| of_type(&message["content"], kind));
    let stop = match (text(&reply["status"]), text(&reply["incomplete_details"]["reason"])) {
        ("incomplete", "max_output_tokens") => StopReason::OutOfTokens,
        ("incomplete", "content_filter") => StopReason::Refused("A content filter stopped it.".into()),
        ("incomplete", reason) => StopReason::Failed(format!("it stopped early ({reason})")),
        (status @ ("failed" | "cancelled"), _) => StopReason::Failed(message_in(reply).unwrap_or(status.into())),
        _ => parts("refusal")
            .next()
            .map_or(StopReason::Finished, |part| StopReason::Refused(text(&part["refusal"]).into())),
    };
    let call = |call: &Value| Call::new(&call["call_id"], &call["name"], &call["arguments"]);
    Some(Turn {
        stop,
        text: parts("output_text").map(|part| text(&part["text"])).collect(),
        calls: of_type(output, "function_call").map(call).collect(),
        raw: output.as_array()?.clone(),
    })
}
