//! A model server that plays its replies in order, and answers 400 to whatever its API's documents forbid.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::common::Project;
use crate::common::server::{Request, Response, Server};

pub(crate) const KEY: &str = "sk-test-4f9d02c7a1b3";
pub(crate) const ASK: &str = r#"
class Verdict(Shape):
    kind: Enum["usage", "credit"]

def run():
    verdict = ask(Verdict, "Classify it.")
    return verdict
"#;
pub(crate) const ANSWER: &str = r#"{"kind": "usage"}"#;
pub(crate) const AGENT: &str = r#"
class Verdict(Shape):
    kind: Enum["usage", "credit"]

def run():
    verdict = agent(Verdict, "Look into it.", tools=[Files.read_rows, Files.list_files], steps=5)
    return verdict
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Api {
    Anthropic,
    Chat,
    Responses,
}

pub(crate) const APIS: [Api; 3] = [Api::Anthropic, Api::Chat, Api::Responses];

impl Api {
    pub(crate) fn serve(self, replies: impl IntoIterator<Item = Response>) -> Server {
        let mut replies: VecDeque<Response> = replies.into_iter().collect();
        let (mut last, mut given) = (None::<Value>, Vec::new());
        Server::start(move |request| {
            let body = request.json();
            let checked = self.check(request, &body).and_then(|()| self.check_history(last.as_ref(), &given, &body));
            if let Err(broken) = checked {
                return Response::json(400, json!({"error": {"message": format!("strict server: {broken}")}}));
            }
            let reply = replies.pop_front().unwrap_or(Response::text(418, "no more replies"));
            given = match &reply {
                Response::Whole { status: 200, body, .. } => {
                    self.turn_in(&serde_json::from_str(body).unwrap_or_default())
                }
                _ => Vec::new(),
            };
            last = Some(body);
            if self == Self::Anthropic { streamed(reply) } else { reply }
        })
    }

    /// The standard tier, at $2 and $10 for a million tokens.
    pub(crate) fn config(self, server: &Server) -> String {
        let own = match self {
            Self::Anthropic => format!("provider = 'anthropic'\nmodel = 'claude-sonnet-5-6'\nurl = '{}'", server.url),
            Self::Chat => format!("provider = 'openai'\nmodel = 'gpt-6-sol'\nurl = '{}/v1'\napi = 'chat'", server.url),
            Self::Responses => {
                format!("provider = 'openai'\nmodel = 'gpt-6-sol'\nurl = '{}/v1/'\napi = 'responses'", server.url)
            }
        };
        format!(
            "[connectors.Files]\ntype = 'files'\nfolder = 'data'\n[models.standard]\napi_key = '${{MODEL_KEY}}'\n{own}\n"
        )
    }

    /// A turn that thinks first, and uses 1,000 tokens in and 100 out. A call is an id, a name and arguments.
    pub(crate) fn turn(self, text: &str, calls: &[(&str, &str, Value)]) -> Value {
        let each =
            |form: fn(&str, &str, &Value) -> Value| calls.iter().map(move |(id, name, input)| form(id, name, input));
        let signature = format!("signed {text} {}", calls.len());
        match self {
            Self::Anthropic => {
                let mut content = vec![json!({"type": "thinking", "thinking": "Hmm.", "signature": signature})];
                content.extend((!text.is_empty()).then(|| json!({"type": "text", "text": text})));
                content.extend(each(
                    |id, name, input| json!({"type": "tool_use", "id": id, "name": name, "input": input}),
                ));
                let stop = if calls.is_empty() { "end_turn" } else { "tool_use" };
                let usage = json!({"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": null});
                json!({"role": "assistant", "content": content, "stop_reason": stop, "usage": usage})
            }
            Self::Chat => {
                let mut message =
                    json!({"role": "assistant", "content": text, "refusal": null, "reasoning_content": signature});
                if !calls.is_empty() {
                    message["content"] = Value::Null;
                    message["tool_calls"] = each(|id, name, input| {
                        json!({"id": id, "type": "function", "function": {"name": name, "arguments": input.to_string()}})
                    })
                    .collect();
                }
                let stop = if calls.is_empty() { "stop" } else { "tool_calls" };
                let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100});
                json!({"choices": [{"message": message, "finish_reason": stop}], "usage": usage})
            }
            Self::Responses => {
                let message = |phase, text| {
                    let content = json!([{"type": "output_text", "text": text}]);
                    json!({"type": "message", "role": "assistant", "phase": phase, "content": content})
                };
                let mut output = vec![json!({"type": "reasoning", "summary": [], "encrypted_content": signature})];
                output.push(message("commentary", "Let me see."));
                output.extend((!text.is_empty()).then(|| message("final_answer", text)));
                output.extend(each(|id, name, input| {
                    json!({"type": "function_call", "id": "fc", "call_id": id, "name": name, "arguments": input.to_string()})
                }));
                json!({"status": "completed", "output": output, "usage": {"input_tokens": 1000, "output_tokens": 100}})
            }
        }
    }

    pub(crate) fn says(self, text: &str) -> Response {
        Response::json(200, self.turn(text, &[]))
    }

    pub(crate) fn messages(self, body: &Value) -> &[Value] {
        body[if self == Self::Responses { "input" } else { "messages" }].as_array().unwrap()
    }

    pub(crate) fn system(self, body: &Value) -> &str {
        [&body["system"], &body["messages"][0]["content"], &body["instructions"]][self as usize].as_str().unwrap()
    }

    pub(crate) fn schema(self, body: &Value) -> &Value {
        let (output, format, text) = (&body["output_config"], &body["response_format"], &body["text"]);
        &[&output["format"], &format["json_schema"], &text["format"]][self as usize]["schema"]
    }

    /// The id and the text of each tool's outcome. One that failed starts with `Error: `.
    pub(crate) fn outcomes(self, body: &Value) -> Vec<(String, String)> {
        let blocks = |message: &Value| message["content"].as_array().cloned().unwrap_or(vec![message.clone()]);
        let outcome = |block: Value| {
            let (id, text) =
                [("tool_use_id", "content"), ("tool_call_id", "content"), ("call_id", "output")][self as usize];
            let flag = if block["is_error"] == true { "Error: " } else { "" };
            Some((block[id].as_str()?.to_owned(), format!("{flag}{}", block[text].as_str()?)))
        };
        self.messages(body).iter().flat_map(blocks).filter_map(outcome).collect()
    }

    /// What must come back in the next request.
    fn turn_in(self, reply: &Value) -> Vec<Value> {
        match self {
            _ if reply["stop_reason"] == "schema_enforcement_failed" || reply["content"] == json!([]) => Vec::new(),
            Self::Anthropic => vec![json!({"role": "assistant", "content": reply["content"]})],
            Self::Chat => vec![reply["choices"][0]["message"].clone()],
            Self::Responses => reply["output"].as_array().cloned().unwrap_or_default(),
        }
    }

    fn check(self, request: &Request, body: &Value) -> Result<(), String> {
        let (path, keys) = match self {
            Self::Anthropic => {
                ("/v1/messages", "model max_tokens stream system messages tools output_config cache_control")
            }
            Self::Chat => {
                ("/v1/chat/completions", "model messages max_completion_tokens reasoning_effort response_format tools")
            }
            Self::Responses => {
                ("/v1/responses", "model instructions input store max_output_tokens reasoning text tools")
            }
        };
        require(request.path == path && request.header("content-type") == "application/json", "the path")?;
        for (key, value) in body.as_object().unwrap() {
            require(keys.split(' ').any(|known| known == key) && !value.is_null(), key)?;
        }
        let tools = body["tools"].as_array().cloned().unwrap_or_default();
        match self {
            Self::Anthropic => {
                require(request.header("x-api-key") == KEY && request.header("authorization").is_empty(), "the key")?;
                require(
                    request.header("anthropic-version") == "2023-06-01" && body["max_tokens"].is_u64(),
                    "the version",
                )?;
                require(body["stream"] == true || body["max_tokens"].as_u64() <= Some(21_333), "it must stream")?;
                let mut arguments =
                    tools.iter().flat_map(|tool| tool["input_schema"]["properties"].as_object().unwrap());
                let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
                require(arguments.all(|(name, _)| name.len() <= 64 && name.bytes().all(is_plain)), "a property key")?;
                require(self.schema(body).to_string().matches("anyOf").count() <= 16, "too many unions")?;
                require(self.messages(body).iter().all(|message| message["content"] != json!([])), "empty content")?;
            }
            _ => require(request.header("authorization") == format!("Bearer {KEY}"), "the key")?,
        }
        require(self != Self::Chat || tools.is_empty() || body["reasoning_effort"] == "none", "tools with reasoning")?;
        require(self != Self::Responses || body["store"] == false, "it would be stored")?;
        let mut names = Vec::new();
        for tool in &tools {
            let tool = if self == Self::Chat { &tool["function"] } else { tool };
            let name = tool["name"].as_str().unwrap();
            let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
            require(is_plain && name.len() <= 64 && !names.contains(&name), name)?;
            require(
                tool[if self == Self::Anthropic { "input_schema" } else { "parameters" }]["type"] == "object",
                name,
            )?;
            require(
                tool["strict"] == if self == Self::Responses { json!(false) } else { Value::Null },
                "a strict tool",
            )?;
            names.push(name);
        }
        if self.schema(body).is_null() { Ok(()) } else { check_schema(self.schema(body)) }
    }

    /// A conversation only grows: by the model's last turn, whole, and then by an outcome for each of its calls.
    fn check_history(self, last: Option<&Value>, given: &[Value], body: &Value) -> Result<(), String> {
        let (Some(last), messages) = (last, self.messages(body)) else { return Ok(()) };
        if messages.iter().filter(|message| message["role"] != "system").count() == 1 {
            return Ok(());
        }
        require(self.system(last) == self.system(body) && last["tools"] == body["tools"], "the system text changed")?;
        let added = messages.strip_prefix(self.messages(last)).and_then(|rest| rest.strip_prefix(given));
        let added = added.ok_or("an earlier turn was edited")?;
        let given = json!(given).to_string();
        let calls = given.matches("\"arguments\"").count() + given.matches("\"tool_use\"").count();
        require(self.outcomes(body).len() == self.outcomes(last).len() + calls, "a call has no outcome")?;
        require(self != Self::Anthropic || added.len() <= 1, "the outcomes are not in one message")
    }
}

/// A message with its usage as Anthropic's events. Any other reply stays in one piece, as a gateway may send it.
fn streamed(reply: Response) -> Response {
    let Response::Whole { status: 200, body, .. } = &reply else { return reply };
    let message: Value = serde_json::from_str(body).unwrap_or_default();
    if message["usage"].is_object() { event_stream(&events(&message)) } else { reply }
}

pub(crate) fn events(message: &Value) -> Vec<Value> {
    let mut usage = message["usage"].clone();
    let written = std::mem::replace(&mut usage["output_tokens"], json!(1));
    let start = json!({"role": "assistant", "content": [], "stop_reason": null, "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": start}), json!({"type": "ping"})];
    for (index, block) in message["content"].as_array().unwrap().iter().enumerate() {
        let (mut empty, mut deltas) = (block.clone(), Vec::new());
        for field in ["text", "thinking", "signature", "input"].into_iter().filter(|field| block.get(field).is_some()) {
            let (kind, name, whole, blank) = match block[field].as_str() {
                Some(text) => (format!("{field}_delta"), field, text.to_owned(), json!("")),
                None => ("input_json_delta".into(), "partial_json", block[field].to_string(), json!({})),
            };
            empty[field] = blank;
            let halves: [&str; 2] = whole.split_at(whole.floor_char_boundary(whole.len() / 2)).into();
            deltas.extend(halves.map(|half| json!({"type": kind, name: half})));
        }
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let (delta, usage) =
        (json!({"stop_reason": message["stop_reason"]}), json!({"input_tokens": null, "output_tokens": written}));
    events.extend([json!({"type": "message_delta", "delta": delta, "usage": usage}), json!({"type": "message_stop"})]);
    events
}

pub(crate) fn event_stream(events: &[Value]) -> Response {
    let event = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    Response::text(200, events.iter().map(event).collect::<String>()).with_header("Content-Type", "text/event-stream")
}

/// What both strict modes take.
fn check_schema(schema: &Value) -> Result<(), String> {
    for keyword in schema.as_object().unwrap().keys() {
        let known = ["type", "enum", "description", "properties", "required", "additionalProperties", "items", "anyOf"];
        require(known.contains(&keyword.as_str()), keyword)?;
    }
    require(schema["type"].is_string() != schema["anyOf"].is_array(), "a type beside anyOf, or neither")?;
    let properties = schema["properties"].as_object().cloned().unwrap_or_default();
    if schema["type"] == "object" {
        require(schema["additionalProperties"] == false, "an open object")?;
        require(schema["required"] == json!(properties.keys().collect::<Vec<_>>()), "an optional property")?;
    }
    properties
        .values()
        .chain(schema.get("items"))
        .chain(schema["anyOf"].as_array().into_iter().flatten())
        .try_for_each(check_schema)
}

fn require(holds: bool, broken: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(broken.into()) }
}

pub(crate) fn project(config: &str, script: &str) -> Project {
    Project::with(&[("lsc.toml", config), ("app.py", script), ("data/rates.csv", "Currency,Rate\nEUR,1.08\n")])
}

#[track_caller]
pub(crate) fn assert_failed(report: &Value, kind: &str, words: &str) {
    assert!(
        report["error"]["kind"] == kind && report["error"]["message"].as_str().unwrap().contains(words),
        "{report}"
    );
}
