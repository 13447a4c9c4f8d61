//! `[models.TIER]`: which model answers for a tier.

use std::collections::BTreeMap;

use lsc_connectors::{Concurrency, ModelConfig, OpenAiApi, Price, Provider, Seconds};
use lsc_vm::Number;
use serde::Deserialize;
use toml::Spanned;

use super::values::{SpannedError, SpannedValue, number, positive};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of a model's settings")]
pub(super) struct ModelFile {
    provider: Provider,
    model: String,
    url: Option<String>,
    api_key: Option<String>,
    price: Option<PriceFile>,
    api: Option<Spanned<OpenAiApi>>,
    effort: Option<String>,
    max_output_tokens: Option<SpannedValue>,
    timeout: Option<Seconds>,
    concurrency: Option<Concurrency>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with input and output")]
struct PriceFile {
    input: SpannedValue,
    output: SpannedValue,
    cache_read: Option<SpannedValue>,
    cache_write: Option<SpannedValue>,
}

pub(super) fn read(
    models: BTreeMap<Spanned<String>, ModelFile>,
    text: &str,
) -> Result<BTreeMap<String, ModelConfig>, SpannedError> {
    if let Some(tier) = models.keys().find(|tier| !["fast", "standard", "deep"].contains(&tier.as_ref().as_str())) {
        return Err((tier.span(), format!("there is no model tier {tier}; the tiers are fast, standard and deep")));
    }
    models.into_iter().map(|(tier, model)| Ok((tier.into_inner(), model.read(text)?))).collect()
}

impl ModelFile {
    fn read(self, text: &str) -> Result<ModelConfig, SpannedError> {
        if let Some(api) = self.api.as_ref().filter(|_| self.provider != Provider::OpenAi) {
            return Err((api.span(), "api is only for provider = \"openai\"".into()));
        }
        Ok(ModelConfig {
            provider: self.provider,
            model: self.model,
            url: self.url,
            api_key: self.api_key,
            price: self.price.map(|price| price.read(text)).transpose()?,
            api: self.api.map(Spanned::into_inner),
            effort: self.effort,
            max_output_tokens: self.max_output_tokens.map(positive).transpose()?,
            timeout: self.timeout.map(|seconds| seconds.0),
            concurrency: self.concurrency.map(|concurrency| concurrency.0),
        })
    }
}

impl PriceFile {
    fn read(self, text: &str) -> Result<Price, SpannedError> {
        let dollars = |written: SpannedValue| {
            let amount = number(&written, text).ok();
            let amount = amount.filter(|amount| (Number::ZERO..=Number::whole(1_000_000)).contains(amount));
            amount.ok_or((
                written.span(),
                "a price is a number of US dollars for a million tokens, such as 2.5".to_owned(),
            ))
        };
        Ok(Price {
            input: dollars(self.input)?,
            output: dollars(self.output)?,
            cache_read: self.cache_read.map(dollars).transpose()?,
            cache_write: self.cache_write.map(dollars).transpose()?,
        })
    }
}
