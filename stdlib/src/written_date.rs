//! The one reader of dates as people and their programs write them, for `date`, inputs and files.
//!
//! A text is first split into three parts. Which part is the day is a separate question, which the form settles or the
//! caller answers.

use jiff::civil::Date;
use smallvec::SmallVec;

use crate::dates::{MONTHS, parse_iso, real_day};
use crate::locales;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Clone, Copy, Debug)]
pub struct WrittenDate {
    parts: [Part; 3],
    /// It is three parts with separators between them, in English, and nothing else.
    is_plain: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DateError {
    Unreadable,
    /// The month's name is that of different months in these two languages.
    AmbiguousMonth([&'static str; 2]),
}

/// Why the built-in `date` refuses a text.
pub(crate) enum Refusal {
    DayOrMonthFirst,
    NoSeparators,
    NoSuchDay,
    OtherForm,
}

#[derive(Clone, Copy, Debug)]
enum Part {
    Digits { value: i16, length: usize },
    Month(i8),
}

const SEPARATORS: [char; 6] = [' ', '\u{a0}', ',', '/', '-', '.'];
/// Words that may stand between the parts, as in `4th of March`, `4 de marzo de 2027` and `2027年3月4日`.
const FILLERS: [&str; 21] = [
    "st", "nd", "rd", "th", "of", "at", "er", "à", "um", "de", "del", "d", "º", "r", "г", "年", "月", "日", "년", "월",
    "일",
];
const LONGEST: usize = 128;

impl WrittenDate {
    /// A day of the week before the date and a time of day after it are dropped. `language` is a code such as `pl`.
    pub fn read(text: &str, language: Option<&str>) -> Result<Self, DateError> {
        let date = without_time(text).filter(|_| text.len() <= LONGEST).ok_or(DateError::Unreadable)?;
        let mut is_plain = date.len() == text.len();
        let mut words = words(date, &mut is_plain).ok_or(DateError::Unreadable)?;
        let count = words.len();
        if count > 3 {
            words.retain(|word| !FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(word)));
        }
        if words.len() == 4 && locales::is_weekday(words[0]) {
            words.remove(0);
        }
        let [first, second, third] = match words[..] {
            [digits] | [digits, "T", _] => split_digits(digits).ok_or(DateError::Unreadable)?,
            [first, second, third] => [first, second, third],
            _ => return Err(DateError::Unreadable),
        };
        let mut part = |word: &str| match (word.parse(), english_month(word)) {
            (Ok(value), _) => Ok(Part::Digits { value, length: word.len() }),
            (_, Some(month)) => Ok(Part::Month(month)),
            _ => {
                is_plain = false;
                foreign_month(word, language).map(Part::Month)
            }
        };
        let parts = [part(first)?, part(second)?, part(third)?];
        Ok(Self { parts, is_plain: is_plain && count == 3 })
    }

    /// The order that the form settles, by a whole year first or a month's name, or else the one given.
    pub fn order(&self, given: Option<DateOrder>) -> Option<DateOrder> {
        match self.parts {
            [Part::Month(_), ..] => Some(DateOrder::Mdy),
            [Part::Digits { length: 4, .. }, ..] => Some(DateOrder::Ymd),
            [_, Part::Month(_), Part::Digits { length: 2, .. }] if given == Some(DateOrder::Ymd) => given,
            [_, Part::Month(_), _] => Some(DateOrder::Dmy),
            _ => given,
        }
    }

    /// Years `00` to `68` are from 2000, as in POSIX.
    pub fn in_order(&self, order: DateOrder) -> Option<Date> {
        let (year, month, day) = self.year_month_day(order);
        let year = match year {
            Part::Digits { value, length: 4 } => value,
            Part::Digits { value: value @ ..69, length: 2 } => 2_000 + value,
            Part::Digits { value, length: 2 } => 1_900 + value,
            _ => return None,
        };
        let month = match month {
            Part::Month(month) => month.into(),
            digits => digits.small()?,
        };
        real_day(year.into(), month, day.small()?)
    }

    fn year_month_day(&self, order: DateOrder) -> (Part, Part, Part) {
        let [first, second, third] = self.parts;
        match order {
            DateOrder::Dmy => (third, second, first),
            DateOrder::Mdy => (third, first, second),
            DateOrder::Ymd => (first, second, third),
        }
    }
}

impl Part {
    fn small(self) -> Option<i64> {
        if let Self::Digits { value, length: 1 | 2 } = self { Some(value.into()) } else { None }
    }
}

/// Reads what the built-in `date` accepts: ISO, or a plain date with a four-digit year and an unambiguous order.
pub(crate) fn read_strict(text: &str) -> Result<Date, Refusal> {
    let text = text.trim();
    if let Some(date) = parse_iso(text.as_bytes()) {
        return Ok(date);
    }
    if text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Refusal::NoSeparators);
    }
    let written = WrittenDate::read(text, Some("en")).ok().filter(|date| date.is_plain).ok_or(Refusal::OtherForm)?;
    match written.order(None).map(|order| (order, written.year_month_day(order).0)) {
        Some((order, Part::Digits { length: 4, .. })) => written.in_order(order).ok_or(Refusal::NoSuchDay),
        None if [DateOrder::Dmy, DateOrder::Mdy].iter().any(|order| written.in_order(*order).is_some()) => {
            Err(Refusal::DayOrMonthFirst)
        }
        _ => Err(Refusal::OtherForm),
    }
}

fn without_time(text: &str) -> Option<&str> {
    let Some((before, _)) = text.split_once(':') else { return Some(text) };
    let before_hour = before.trim_end_matches(|c: char| c.is_ascii_digit());
    match before_hour.strip_suffix([' ', 'T']) {
        Some(date) if before.len() - before_hour.len() <= 2 => Some(date),
        // SAS writes `04MAR2027:10:30`, and OFX `20270304103000[-5:EST]`.
        _ => before.split('[').next(),
    }
}

/// Its runs of digits and its runs of letters. `None` if it has anything else but separators.
fn words<'a>(mut text: &'a str, is_plain: &mut bool) -> Option<SmallVec<[&'a str; 8]>> {
    let mut words = SmallVec::new();
    loop {
        let separated = text.trim_start_matches(SEPARATORS);
        let rest = separated.trim_start_matches(['\'', '\u{2019}']);
        let Some(first) = rest.chars().next() else { return Some(words) };
        *is_plain &= rest.len() == separated.len() && (words.is_empty() || separated.len() < text.len());
        text = match first {
            '0'..='9' => rest.trim_start_matches(|c: char| c.is_ascii_digit()),
            _ if first.is_alphabetic() => rest.trim_start_matches(char::is_alphabetic),
            _ => return None,
        };
        words.push(&rest[..rest.len() - text.len()]);
    }
}

/// A date with no separators: six digits, eight, or fourteen with the time.
fn split_digits(digits: &str) -> Option<[&str; 3]> {
    let (first, second, end) = match digits.len() {
        _ if !digits.bytes().all(|byte| byte.is_ascii_digit()) => return None,
        6 => (2, 4, 6),
        // The fifth and sixth digits are the month in YYYYMMDD, and the century in DDMMYYYY. A century is above 12.
        8 | 14 if &digits[4..6] <= "12" => (4, 6, 8),
        8 => (2, 4, 8),
        _ => return None,
    };
    Some([&digits[..first], &digits[first..second], &digits[second..end]])
}

fn english_month(word: &str) -> Option<i8> {
    let abbreviates = |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    (1..).zip(MONTHS).find(|(_, name)| word.len() >= 3 && abbreviates(name)).map(|(number, _)| number)
}

fn foreign_month(word: &str, language: Option<&str>) -> Result<i8, DateError> {
    let months = locales::months_named(word, language);
    let &(language, month) = months.first().ok_or(DateError::Unreadable)?;
    match months.iter().find(|(_, other)| *other != month) {
        None => Ok(month),
        Some((other, _)) if *other != language => Err(DateError::AmbiguousMonth([language, other])),
        Some(_) => Err(DateError::Unreadable),
    }
}
