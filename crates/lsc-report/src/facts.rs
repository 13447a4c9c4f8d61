//! The time, the cost and the answer of a step, in words.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use lsc_stdlib::Number;
use lsc_stdlib::wording::shortened;
use lsc_vm::{LeftOut, StepDetail, StepRecord};

pub fn second(moment: Timestamp, zone: &TimeZone) -> String {
    moment.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
}

/// A duration in its largest unit: `35 ms`, `2.4 s`, `12 min`, `3 days`.
pub fn length(duration: SignedDuration) -> String {
    match duration.as_secs() {
        ..1 => format!("{} ms", duration.as_millis().max(0)),
        1..120 => format!("{:.1} s", duration.as_secs_f64()),
        120..7_200 => format!("{} min", duration.as_mins()),
        7_200..172_800 => format!("{} hours", duration.as_hours()),
        _ => format!("{} days", duration.as_hours() / 24),
    }
}

/// Empty for a step that has not ended.
pub fn took(detail: &StepDetail) -> String {
    detail.began_at.zip(detail.ended_at).map(|(began, ended)| length(began.duration_until(ended))).unwrap_or_default()
}

/// Empty for no cost.
pub fn dollars(cost: Number) -> String {
    if cost.is_zero() { String::new() } else { format!("${cost}") }
}

/// One row of a file that a step left out. It is not yet [`lsc_vm::printable`].
pub fn left_out(LeftOut { place, text, why }: &LeftOut) -> String {
    if text.is_empty() { format!("{place} ({why})") } else { format!("{place} ({why}): {text}") }
}

/// The answer and the error, each cut to `most` characters. It is not yet [`lsc_vm::printable`].
pub fn said(StepRecord { error, detail, .. }: &StepRecord, most: usize) -> String {
    let answer = detail.answer.as_ref().map(|answer| match &detail.answered_by {
        Some(by) => format!("{by}: {answer}"),
        None => answer.to_string(),
    });
    [answer.as_ref(), error.as_ref()]
        .into_iter()
        .flatten()
        .map(|text| shortened(text, most))
        .collect::<Vec<_>>()
        .join("  ")
}

/// The heading of each kind of effect, in the order in which an approver reads them.
pub const EFFECTS: [(lsc_vm::EffectKind, &str); 5] = {
    use lsc_vm::EffectKind::{Ai, Person, Read, Trust, Write};
    [
        (Read, "Reads"),
        (Write, "Can change data with"),
        (Ai, "Asks the AI"),
        (Person, "Asks people"),
        (Trust, "Trusts without a check"),
    ]
};

/// Such as `12 KB`, rounded up.
pub fn file_size(bytes: usize) -> String {
    format!("{} KB", lsc_stdlib::wording::grouped(bytes.div_ceil(1 << 10)))
}
