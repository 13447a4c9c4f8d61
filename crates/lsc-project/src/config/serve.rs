//! `[serve]` and `[schedules.NAME]`: the settings of the web server.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use jiff::tz::TimeZone;
use lsc_vm::Given;
use serde::Deserialize;
use toml::Spanned;

use super::RelativeDate;
use super::values::{SpannedError, SpannedValue, arguments, zone};

const DEFAULT_RUNS_AT_ONCE: NonZeroU32 = NonZeroU32::MIN.saturating_add(255);

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of settings for lsc serve")]
pub struct ServeConfig {
    /// The server's public address.
    pub url: Option<String>,
    /// Whether the last address in `X-Forwarded-For` is the client's.
    pub behind_proxy: bool,
    pub runs_at_once: NonZeroU32,
    pub mail: Option<MailConfig>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with url and from")]
pub struct MailConfig {
    pub url: String,
    pub from: String,
}

#[derive(Clone, Debug, Default)]
pub struct ScheduleConfig {
    pub app: String,
    pub cron: String,
    pub timezone: Option<TimeZone>,
    /// The user who counts as the runner.
    pub owner: String,
    pub inputs: Vec<(String, Given)>,
    /// The inputs that depend on the day of the slot.
    pub dates: Vec<(String, RelativeDate)>,
    /// Replaces the confirmation that a person would give before a run that can write.
    pub confirmed: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of a schedule's settings")]
pub(super) struct ScheduleFile {
    app: String,
    cron: String,
    timezone: Option<Spanned<String>>,
    owner: String,
    #[serde(default)]
    inputs: BTreeMap<String, SpannedValue>,
    #[serde(default)]
    confirmed: bool,
}

impl Default for ServeConfig {
    fn default() -> Self {
        Self { url: None, behind_proxy: false, runs_at_once: DEFAULT_RUNS_AT_ONCE, mail: None }
    }
}

impl ScheduleFile {
    pub(super) fn read(self, text: &str) -> Result<ScheduleConfig, SpannedError> {
        let Self { app, cron, timezone, owner, inputs, confirmed } = self;
        let (dates, fixed): (BTreeMap<_, _>, _) = inputs.into_iter().partition(|(_, value)| value.as_ref().is_table());
        let dates =
            dates.into_iter().map(|(name, value)| Ok((name, relative_date(&value)?))).collect::<Result<_, _>>()?;
        let (timezone, inputs) = (timezone.map(zone).transpose()?, arguments(fixed, text)?);
        Ok(ScheduleConfig { app, cron, timezone, owner, inputs, dates, confirmed })
    }
}

fn relative_date(written: &SpannedValue) -> Result<RelativeDate, SpannedError> {
    let table = written.as_ref().as_table().filter(|table| table.len() == 1);
    let words = table.and_then(|table| table.get("date")?.as_str());
    words.and_then(RelativeDate::parse).ok_or_else(|| {
        let expected = "write a date that depends on the slot as { date = \"end of last month\" }. It may be today, \
            yesterday, tomorrow, or the start or end of this, last or next week, month, quarter or year, and then \
            + or - a number of days";
        (written.span(), expected.into())
    })
}
