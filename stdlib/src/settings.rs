//! What the settings of a step may be. The checker applies these rules to literals, and the VM to parameters.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Data, Number};

const DAY: u64 = 24 * 60 * 60;
pub const DEFAULT_RETRIES: u32 = 2;
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(7 * DAY);
pub const DEFAULT_BY: &str = "runner";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{setting}= must be {expected}, not {found}.")]
pub struct SettingError {
    pub setting: &'static str,
    pub expected: &'static str,
    found: String,
}

/// How capable a model the script asks for.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ModelTier {
    /// Quick and cheap.
    Fast,
    /// The default.
    #[default]
    Standard,
    /// For hard reasoning.
    Deep,
}

/// Applies the rule of the setting with this name. Other names have none.
pub fn check(name: &str, value: &Data) -> Result<(), SettingError> {
    match name {
        "model" => model(value).map(drop),
        "min_confidence" => min_confidence(value).map(drop),
        "limit" => limit(value).map(drop),
        "retries" => retries(value).map(drop),
        "steps" => steps(value).map(drop),
        "by" => by(value).map(drop),
        "timeout" => timeout(value).map(drop),
        _ => Ok(()),
    }
}

fn require<T>(read: Option<T>, setting: &'static str, expected: &'static str, found: &Data) -> Result<T, SettingError> {
    read.ok_or_else(|| SettingError { setting, expected, found: found.to_string() })
}

fn whole(value: &Data, range: RangeInclusive<u32>) -> Option<u32> {
    u32::try_from(value.as_number()?.to_clamped_whole()?).ok().filter(|whole| range.contains(whole))
}

pub fn model(value: &Data) -> Result<ModelTier, SettingError> {
    let tier = value.as_text().and_then(|name| name.parse().ok());
    require(tier, "model", "one of the tiers \"fast\", \"standard\" and \"deep\"", value)
}

pub fn min_confidence(value: &Data) -> Result<Number, SettingError> {
    let least = value.as_number().filter(|least| (Number::ZERO..=Number::ONE).contains(least));
    require(least, "min_confidence", "a number from 0 to 1", value)
}

pub fn limit(value: &Data) -> Result<Number, SettingError> {
    require(value.as_number().filter(|dollars| !dollars.is_negative()), "limit", "a number of US dollars", value)
}

pub fn retries(value: &Data) -> Result<u32, SettingError> {
    require(whole(value, 0..=5), "retries", "a whole number from 0 to 5", value)
}

pub fn steps(value: &Data) -> Result<u32, SettingError> {
    require(whole(value, 1..=40), "steps", "a whole number from 1 to 40", value)
}

pub fn by(value: &Data) -> Result<String, SettingError> {
    let role = value.as_text().filter(|role| !role.trim().is_empty());
    require(role.map(String::from), "by", "\"runner\", \"admin\" or the name of a role", value)
}

pub fn timeout(value: &Data) -> Result<Duration, SettingError> {
    let seconds = value.as_text().and_then(|text| {
        let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
        let (_, seconds) =
            [("s", 1), ("m", 60), ("h", 60 * 60), ("d", DAY)].into_iter().find(|(name, _)| *name == unit)?;
        count.parse::<u64>().ok()?.checked_mul(seconds).filter(|total| (1..=30 * DAY).contains(total))
    });
    let expected = "a time of at most 30 days, such as \"45s\", \"15m\", \"24h\" or \"3d\"";
    require(seconds.map(Duration::from_secs), "timeout", expected, value)
}

/// Whether a number is in the range of `min_confidence=`.
pub fn is_confidence(number: Number) -> bool {
    (Number::ZERO..=Number::ONE).contains(&number)
}
