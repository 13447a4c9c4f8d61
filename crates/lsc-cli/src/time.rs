//! Moments as a person reads and types them: in the project's time zone.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use lsc_project::Config;

use crate::error::UsageError;

#[derive(Debug)]
pub(crate) struct Zone(pub(crate) TimeZone);

impl Zone {
    pub(crate) fn of(config: &Config) -> Self {
        Self(config.zone())
    }

    pub(crate) fn minute(&self, moment: Timestamp) -> String {
        self.0.to_datetime(moment).strftime("%Y-%m-%d %H:%M").to_string()
    }

    pub(crate) fn second(&self, moment: Timestamp) -> String {
        lsc_report::facts::second(moment, &self.0)
    }

    /// The first moment of the day that is `days_later` days after `day`.
    pub(crate) fn start_of(&self, day: Date, days_later: i64) -> Result<Timestamp, UsageError> {
        let start = day.checked_add(Span::new().days(days_later)).and_then(|day| day.to_zoned_datetime(self.0.clone()));
        Ok(start.map_err(|_| UsageError::new(format!("{day} is out of range")))?.timestamp())
    }
}

pub(crate) fn day(typed: &str) -> Result<Date, &'static str> {
    typed.trim().parse().map_err(|_| "write the day as 2027-03-31")
}

/// The moment that was this long ago.
pub(crate) fn ago(typed: &str) -> Result<Timestamp, &'static str> {
    now_plus(-length(typed)?)
}

#[cfg(feature = "serve")]
pub(crate) fn from_now(typed: &str) -> Result<Timestamp, &'static str> {
    now_plus(length(typed)?)
}

const HOW_LONG: &str = "write how long as 90d, 6mo, 7y or 12h";

fn length(typed: &str) -> Result<Span, &'static str> {
    typed.trim().to_lowercase().parse::<Span>().ok().filter(|span| !span.is_negative()).ok_or(HOW_LONG)
}

fn now_plus(span: Span) -> Result<Timestamp, &'static str> {
    let moment = Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_add(span);
    moment.map(|moment| moment.timestamp()).map_err(|_| HOW_LONG)
}
