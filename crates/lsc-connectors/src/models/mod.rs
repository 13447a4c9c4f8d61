//! The AI models: Anthropic and OpenAI-compatible APIs.

#[cfg(feature = "live")]
pub(crate) mod live;

use std::time::Duration;

use lsc_vm::Number;
use serde::Deserialize;

/// The settings as they are written, with any `${NAME}` still in them.
#[derive(Clone, Debug, Default)]
pub struct ModelConfig {
    pub provider: Provider,
    pub model: String,
    pub url: Option<String>,
    pub api_key: Option<String>,
    pub price: Option<Price>,
    pub api: Option<OpenAiApi>,
    pub effort: Option<String>,
    pub max_output_tokens: Option<u32>,
    pub timeout: Option<Duration>,
    pub concurrency: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    #[default]
    Anthropic,
    OpenAi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OpenAiApi {
    Chat,
    Responses,
}

/// In US dollars for a million tokens. None is negative.
#[derive(Clone, Copy, Debug)]
pub struct Price {
    pub input: Number,
    pub output: Number,
    pub cache_read: Option<Number>,
    pub cache_write: Option<Number>,
}
