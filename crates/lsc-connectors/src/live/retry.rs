//! How long to wait before a request that changed nothing is sent again.

use std::time::Duration;

use jiff::Timestamp;

const ATTEMPTS: u32 = 4;
/// Without `Retry-After`, these take two minutes, which outlasts a limit that is counted by the minute.
const THROTTLED_ATTEMPTS: u32 = 9;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// The limit on the sum of one request's waits. A service that asks for more has run out of its hourly or daily quota.
pub(crate) const MAX_WAIT: Duration = Duration::from_secs(600);

/// The attempts of one request.
#[derive(Clone, Debug, Default)]
pub(crate) struct Retries {
    attempts: u32,
    waited: Duration,
    /// How often its service had been given up on when it was first throttled.
    pub(super) outages: Option<usize>,
}

impl Retries {
    /// Counts a failed attempt, and gives the wait before the next. `None` if there is to be no retry.
    pub(crate) fn next_wait(&mut self, is_throttled: bool, asked: Option<Duration>) -> Option<Duration> {
        let wait = asked.unwrap_or((FIRST_WAIT * (1 << self.attempts)).min(MAX_BACKOFF));
        self.attempts += 1;
        self.waited = self.waited.saturating_add(wait);
        let most = if is_throttled { THROTTLED_ATTEMPTS } else { ATTEMPTS };
        (self.attempts < most && self.waited <= MAX_WAIT).then_some(wait)
    }
}

/// The header holds seconds or a date.
pub(crate) fn retry_after(header: &str) -> Option<Duration> {
    duration(header, 1.0).or_else(|| {
        let moment = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok()?;
        Some(Timestamp::now().duration_until(moment).try_into().unwrap_or_default())
    })
}

pub(crate) fn duration(count: &str, unit: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(count.parse::<f64>().ok()? * unit).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_throttle_is_waited_out_as_it_asks() {
        for (is_throttled, asked, expected) in [
            (false, None, &[0.5, 1.0, 2.0][..]),
            (true, None, &[0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 60.0]),
            (true, Some(240), &[240.0, 240.0]),
            (false, Some(90), &[90.0, 90.0, 90.0]),
            (true, Some(601), &[]),
        ] {
            let mut retries = Retries::default();
            let waits = std::iter::from_fn(|| retries.next_wait(is_throttled, asked.map(Duration::from_secs)));
            assert_eq!(waits.map(|wait| wait.as_secs_f64()).collect::<Vec<_>>(), expected);
        }
    }
}
