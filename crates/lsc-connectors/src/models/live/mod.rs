//! Carries an `ask` or an agent's round to a model, and prices what comes back.
//!
//! A request is built from the run's own record alone, so a round after a pause repeats every earlier turn exactly.
//! Whether an answer fits its Shape is decided by the run, not here.

mod address;
mod anthropic;
mod api;
mod attachments;
mod chat;
mod cost;
mod endpoint;
mod prompt;
mod responses;
mod schema;
mod stream;
mod truncation;
mod wire;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use lsc_vm::{CallError, JsonText, Message, ModelReply, ModelRequest, ModelTier, Number, Said};
use parking_lot::Mutex;
use serde_json::Value;

use self::api::{Api, Profile};
use self::attachments::Attachment;
use self::cost::{Rates, Tokens};
use self::endpoint::{Endpoint, PostError};
use self::prompt::Prompt;
use self::wire::{StopReason, StoredTurn, Turn};
use crate::live::documents::Documents;
use crate::live::error::SetupError;
use crate::live::secrets::{self, Secrets};
use crate::models::{ModelConfig, OpenAiApi, Provider};
use crate::settings::Settings;

/// For an estimate. A page costs a few thousand tokens, however many bytes its scan has.
const BASE64_PER_TOKEN: usize = 20;
const DEFAULT_CONCURRENCY: usize = 8;

/// Each tier is set up when it is first needed.
#[derive(Debug, Default)]
pub(crate) struct Models([Option<Arc<Model>>; 3]);

#[derive(Debug)]
pub(crate) struct Model {
    tier: ModelTier,
    profile: Profile,
    endpoint: Endpoint,
    rates: Rates,
    /// The schemas that its server has refused to enforce.
    refused_schemas: Mutex<BTreeSet<String>>,
    /// Whether its server has said that Chat Completions takes no tools for it.
    chat_refuses_tools: AtomicBool,
}

impl Models {
    pub(crate) fn get(
        &mut self,
        tier: ModelTier,
        config: &Settings,
        secrets: &Secrets,
    ) -> Result<Arc<Model>, SetupError> {
        if let Some(model) = &self.0[tier as usize] {
            return Ok(model.clone());
        }
        let model = Model::new(tier, config, secrets)?;
        Ok(self.0[tier as usize].insert(Arc::new(model)).clone())
    }
}

impl Model {
    fn new(tier: ModelTier, config: &Settings, secrets: &Secrets) -> Result<Self, SetupError> {
        let usual = || ModelConfig { model: usual_model(tier).into(), ..ModelConfig::default() };
        let config = config.models.get(&tier.to_string()).cloned().unwrap_or_else(usual);
        let name = secrets::expand(&config.model).map_err(|unset| SetupError::model(tier, unset))?;
        let endpoint = Endpoint::new(tier, &config, secrets)?;
        let rates = Rates::of(&name, &config).ok_or_else(|| {
            SetupError::model(tier, format!("the price of {name} is not known, so no cost limit could hold")).with_help(
                format!(
                    "Under [models.{tier}] in lsc.toml, write price = {{ input = 2, output = 10 }} with its US dollars \
                     for a million tokens. For a model that is free, write 0 for both."
                ),
            )
        })?;
        let profile = Profile { name, config, is_official_api: endpoint.is_official_api() };
        Ok(Self { tier, profile, endpoint, rates, refused_schemas: Mutex::default(), chat_refuses_tools: false.into() })
    }

    /// How many calls it takes at once just now.
    pub(crate) fn concurrency(&self) -> usize {
        self.endpoint.concurrency(self.profile.config.concurrency.unwrap_or(DEFAULT_CONCURRENCY))
    }

    /// With a token for each byte of the request, and as many in the answer as the model may write.
    pub(crate) fn most_cost(&self, request: &ModelRequest) -> Number {
        let output = self.profile.output_cap().unwrap_or(api::DEFAULT_OUTPUT_TOKENS).into();
        self.rates.cost(Tokens { input: request.size() as u64, output, ..Tokens::default() })
    }

    pub(crate) fn ask(&self, request: &ModelRequest, documents: &Documents) -> Result<ModelReply, CallError> {
        let attachments =
            Attachment::all_of(request, documents, self.profile.config.provider).map_err(CallError::Refused)?;
        let api = self.api(request);
        let mut prompt = Prompt::new(request, &attachments, api.name).map_err(CallError::Refused)?;
        prompt.may_enforce = !self.refused_schemas.lock().contains(request.schema.as_str());
        let body = (api.body)(&self.profile, &prompt).to_string();
        // With no usage to go by, a byte counts as a token, which is more than a text can hold.
        let encoded: usize = attachments.iter().map(|attachment| attachment.base64.len()).sum();
        let input = (body.len() - encoded + encoded / BASE64_PER_TOKEN) as u64;
        let estimate = |reply: &str| Tokens { input, output: reply.len() as u64, ..Tokens::default() };
        let text = match self.endpoint.post(api.path, &body) {
            Ok(text) => text,
            Err(PostError::BadRequest(objection)) if self.learn_from(&objection, api, request, &prompt) => {
                return self.ask(request, documents);
            }
            Err(PostError::BadRequest(objection)) if !attachments.is_empty() => {
                return Err(CallError::Refused(format!(
                    "{} did not take {}: {}. The model must be one that reads PDFs or images, and a PDF must have \
                     no password.",
                    self.profile.name,
                    attachments::names(&attachments),
                    objection.trim_end_matches('.')
                )));
            }
            // The model may have done its work, and be paid for it.
            Err(PostError::Other(CallError::Interrupted(cause))) => {
                return Ok(self.failed(format!("{}: {cause}", self.profile.name), estimate("")));
            }
            Err(error) => return Err(error.into()),
        };
        // A gateway may answer in one piece though it was asked for a stream.
        let reply: Value = serde_json::from_str(&text).ok().or_else(|| stream::message(&text)).unwrap_or_default();
        let counted = (api.tokens)(&reply["usage"]).filter(|tokens| tokens.prompt() > 0);
        let tokens = counted.unwrap_or_else(|| estimate(&if reply.is_null() { text } else { reply.to_string() }));
        let may_cut_prompts = self.profile.config.provider == Provider::OpenAi && !self.endpoint.is_official_api();
        if may_cut_prompts && counted.is_some() && truncation::was_cut(&prompt, tokens.prompt(), &reply) {
            let cause = format!(
                "{} read only {} tokens of a longer prompt, so its answer was not used. Pass less data, or give the \
                 server a larger context, as OLLAMA_CONTEXT_LENGTH does for Ollama.",
                self.profile.name,
                tokens.prompt()
            );
            return Ok(self.failed(cause, tokens));
        }
        let Some(Turn { stop, text, calls, raw }) = (api.turn)(&reply) else {
            let cause = endpoint::message_in(&reply).unwrap_or(format!("it is not in the form of {}", api.name));
            return Ok(self.failed(format!("the reply of {} holds no answer: {cause}", self.endpoint), tokens));
        };
        let (said, raw) = match stop {
            StopReason::Finished if calls.is_empty() => (Said::Answer(schema::restore(&prompt.shape, text)), Some(raw)),
            StopReason::Finished => {
                (Said::Actions(calls.into_iter().map(|call| prompt.action(call)).collect()), Some(raw))
            }
            // The run takes a turn with no action for a wrong answer, and asks again.
            StopReason::Discarded => (Said::Actions(Vec::new()), None),
            StopReason::Refused(why) => {
                (Said::Error(format!("{} declined to answer. {why}", self.profile.name).trim().into()), None)
            }
            StopReason::OutOfTokens => (Said::Error(self.cut_off()), None),
            StopReason::Failed(why) => {
                (Said::Error(format!("{} did not finish its answer: {why}", self.profile.name)), None)
            }
        };
        let keep = |turn| JsonText::parse(serde_json::to_string(&StoredTurn { api: api.name.into(), turn }).ok()?).ok();
        Ok(ModelReply { said, cost: self.rates.cost(tokens), raw: raw.and_then(keep) })
    }

    fn failed(&self, cause: String, tokens: Tokens) -> ModelReply {
        ModelReply { said: Said::Error(cause), cost: self.rates.cost(tokens), raw: None }
    }

    /// Whether the error names a feature that the next request can leave out. Other requests that are in flight may
    /// have learnt the same.
    fn learn_from(&self, objection: &str, api: &Api, request: &ModelRequest, prompt: &Prompt<'_>) -> bool {
        let objection = objection.to_lowercase();
        if prompt.has_tools() && objection.contains("/responses") {
            self.chat_refuses_tools.store(true, Ordering::Relaxed);
            return self.api(request).name != api.name;
        }
        // Servers do not all publish how large a schema they enforce.
        let is_about_schema = ["schema", "grammar", "response_format"].iter().any(|word| objection.contains(word));
        let is_dropped = is_about_schema && prompt.enforced_schema().is_some();
        self.refused_schemas.lock().extend(is_dropped.then(|| request.schema.as_str().into()));
        is_dropped
    }

    /// Looks the model up, which shows that the address and the key work, and costs nothing.
    pub(crate) fn probe(&self) -> Result<String, CallError> {
        let found = format!("{} at {}", self.profile.name, self.endpoint);
        if self.endpoint.is_official_api() {
            return self.endpoint.get(&["models", &self.profile.name]).map(|_| found);
        }
        // Other servers may only list their models, and some answer to any name.
        let list: Value = serde_json::from_str(&self.endpoint.get(&["models"])?).unwrap_or_default();
        match list["data"].as_array() {
            Some(models) if models.iter().any(|model| model["id"] == *self.profile.name) => Ok(found),
            Some(_) => Ok(format!("{found}, which answers but does not list that model")),
            None => Err(CallError::Refused(format!("{} did not answer with a list of models", self.endpoint))),
        }
    }

    fn api(&self, request: &ModelRequest) -> &'static Api {
        match (self.profile.config.provider, self.profile.config.api) {
            (Provider::Anthropic, _) => &anthropic::API,
            (Provider::OpenAi, Some(OpenAiApi::Responses)) => &responses::API,
            (Provider::OpenAi, None) if request.tools.is_some() && self.agent_needs_responses(request) => {
                &responses::API
            }
            (Provider::OpenAi, _) => &chat::API,
        }
    }

    /// A compatible server may lack the Responses API, so that API is used there only when nothing else works.
    fn agent_needs_responses(&self, request: &ModelRequest) -> bool {
        let first_turn = request.transcript.iter().find_map(|message| match message {
            Message::Model(reply) => serde_json::from_str::<StoredTurn>(reply.raw.as_ref()?.as_str()).ok(),
            _ => None,
        });
        if let Some(turn) = first_turn {
            return turn.api == responses::API.name;
        }
        // From GPT-5.4 on, Chat Completions takes tools only with reasoning off, and from GPT-6 on seldom at all.
        let must_reason = self.profile.config.effort.as_deref().is_some_and(|effort| effort != "none");
        self.endpoint.is_official_api()
            || self.chat_refuses_tools.load(Ordering::Relaxed)
            || must_reason && self.profile.is_gpt_from((5, 4))
            || self.profile.is_gpt_from((6, 0)) && !chat::TOOLS_WITHOUT_REASONING.contains(&self.profile.name.as_str())
    }

    fn cut_off(&self) -> String {
        let (name, tier) = (&self.profile.name, self.tier);
        match self.profile.output_cap() {
            Some(cap) => format!(
                "the answer of {name} was cut off at {cap} tokens. Ask for less, or raise max_output_tokens under \
                 [models.{tier}] in lsc.toml."
            ),
            None => format!("the answer of {name} was cut off at its server's limit. Pass less data, or ask for less."),
        }
    }
}

fn usual_model(tier: ModelTier) -> &'static str {
    match tier {
        ModelTier::Fast => "claude-haiku-5-5",
        ModelTier::Standard => "claude-sonnet-5-6",
        // Its successor requires that the provider retain the data, which is for a user to choose.
        ModelTier::Deep => "claude-opus-5-5",
    }
}
