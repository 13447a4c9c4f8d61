//! What each model API has to supply, and what it is told about the model.

use serde_json::Value;

use super::cost::Tokens;
use super::prompt::Prompt;
use super::wire::Turn;
use crate::models::{ModelConfig, Provider};

/// Room for a long answer after long thinking.
pub(super) const DEFAULT_OUTPUT_TOKENS: u32 = 32_000;

pub(super) struct Api {
    pub(super) name: &'static str,
    /// After the base, which ends in `/v1`.
    pub(super) path: &'static [&'static str],
    pub(super) body: fn(&Profile, &Prompt<'_>) -> Value,
    /// Reads a reply's `usage`.
    pub(super) tokens: fn(&Value) -> Option<Tokens>,
    pub(super) turn: fn(&Value) -> Option<Turn>,
}

/// The facts about a model that decide the form of a request.
#[derive(Debug)]
pub(super) struct Profile {
    pub(super) name: String,
    pub(super) config: ModelConfig,
    /// Whether the server is the provider's own, and not a gateway or a compatible server.
    pub(super) is_official_api: bool,
}

impl Profile {
    pub(super) fn is_openai_model(&self) -> bool {
        self.is_official_api || self.is_gpt_from((5, 0))
    }

    /// Other servers enforce a schema on all that the model writes, which would leave it no way to call a tool.
    pub(super) fn openai_schema<'a>(&self, prompt: &'a Prompt<'_>) -> Option<&'a Value> {
        prompt.enforced_schema().filter(|_| !prompt.has_tools() || self.is_openai_model())
    }

    pub(super) fn is_gpt_from(&self, version: (u32, u32)) -> bool {
        let own = || {
            let written = self.name.strip_prefix("gpt-")?.split('-').next()?;
            let (major, minor) = written.split_once('.').unwrap_or((written, "0"));
            Some((major.parse().ok()?, minor.parse().ok()?))
        };
        own().is_some_and(|own| own >= version)
    }

    /// An older or smaller model would refuse the usual cap as more than it can write.
    pub(super) fn output_cap(&self) -> Option<u32> {
        let takes_usual = self.config.provider == Provider::Anthropic || self.is_gpt_from((5, 0));
        self.config.max_output_tokens.or(takes_usual.then_some(DEFAULT_OUTPUT_TOKENS))
    }
}
