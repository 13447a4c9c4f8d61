//! Dates are text. This module reads and writes their ISO form, and leaves the calendar to `jiff`.

use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;

use crate::Value;

pub(crate) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const SECONDS_PER_DAY: i64 = 24 * 60 * 60;

#[inline(always)]
pub(crate) fn real_day(year: i64, month: i64, day: i64) -> Option<Date> {
    let year = i16::try_from(year).ok().filter(|year| *year >= 1)?;
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// Exactly `YYYY-MM-DD`.
#[inline(always)]
pub(crate) fn parse_date(text: &[u8]) -> Option<Date> {
    let (&start, &[d1, d2]) = text.split_first_chunk()? else { return None };
    // Eight bytes at once: each becomes its digit, or 0 for a dash. Adding then sets the top bit of any that is more.
    let digits = u64::from_le_bytes(start) ^ u64::from_le_bytes(*b"0000-00-");
    let is_wrong = (digits.wrapping_add(0x7F76_767F_7676_7676) | digits) & 0x8080_8080_8080_8080 != 0;
    let (d1, d2) = (d1 ^ b'0', d2 ^ b'0');
    if is_wrong || d1 > 9 || d2 > 9 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)).to_le_bytes().map(i64::from);
    real_day(pairs[0] * 100 + pairs[2], pairs[5], (d1 * 10 + d2).into())
}

/// The date, as it is written, of an ISO date-time.
pub(crate) fn parse_date_time(text: &[u8]) -> Option<Date> {
    /// Room for a time zone's name. The standard allows any number of further notes, which would take time to read.
    const LONGEST: usize = 128;
    let date = parse_date(text.get(..10).filter(|_| text.len() <= LONGEST)?)?;
    Pieces::parse(text).ok()?.time().map(|_| date)
}

#[inline(always)]
pub(crate) fn parse_iso(text: &[u8]) -> Option<Date> {
    parse_date(text).or_else(|| parse_date_time(text))
}

/// An ISO date, or the date and time of day of an ISO date-time as they are written, whatever its offset.
pub fn parse_moment(text: &str) -> Option<(Date, Option<Time>)> {
    let text = text.as_bytes();
    let with_time = || Some((parse_date_time(text)?, Pieces::parse(text).ok()?.time()));
    parse_date(text).map(|date| (date, None)).or_else(with_time)
}

#[inline]
pub(crate) fn two_digits(number: i16) -> [u8; 2] {
    let number = number.unsigned_abs();
    [b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8]
}

#[inline]
pub(crate) fn to_value(date: Date) -> Value {
    let pair = |number: i16| u128::from(u16::from_le_bytes(two_digits(number)));
    let dashes = u128::from(b'-') << 32 | u128::from(b'-') << 56;
    let year = pair(date.year() / 100) | pair(date.year()) << 16;
    Value::from_packed_text(year | dashes | pair(date.month().into()) << 40 | pair(date.day().into()) << 64, 10)
}

#[inline]
pub(crate) fn month_number(date: Date) -> i64 {
    i64::from(date.year()) * 12 + i64::from(date.month()) - 1
}

#[inline]
pub(crate) fn days_between(start: Date, end: Date) -> i64 {
    start.duration_until(end).as_secs() / SECONDS_PER_DAY
}

/// Months first, kept within the month they reach, then days.
#[inline]
pub(crate) fn add(mut date: Date, months: i64, days: i64) -> Option<Date> {
    if months != 0 {
        let month = month_number(date).checked_add(months)?;
        let first = real_day(month.div_euclid(12), month.rem_euclid(12) + 1, 1)?;
        date = Date::new(first.year(), first.month(), date.day().min(first.days_in_month())).ok()?;
    }
    if days != 0 {
        date = date.checked_add(SignedDuration::from_secs(days.checked_mul(SECONDS_PER_DAY)?)).ok()?;
    }
    (date.year() >= 1).then_some(date)
}
