//! Numbers from and to their digits. Nothing here passes through binary floating point.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::digits::POWERS;
use super::{Exact, Number, NumberError, NumberFormat};
use crate::JsonText;

impl Number {
    /// Reads a sign, digits, a point and an exponent. A long fraction is rounded; the whole part never changes.
    #[inline]
    pub fn parse(text: impl AsRef<[u8]>) -> Exact {
        let (negative, text) = split_sign(text.as_ref());
        let number = parse_short(text).map_or_else(|| parse_unsigned(text), Ok)?;
        Ok(if negative { -number } else { number })
    }

    /// The usual case alone: perhaps a sign, and then a few digits with at most one point.
    #[inline]
    pub(crate) fn parse_plain(text: impl AsRef<[u8]>) -> Option<Self> {
        let (negative, digits) = split_sign(text.as_ref());
        parse_short(digits).map(|number| if negative { -number } else { number })
    }

    /// Reads a number as a script writes it, so also `1_000`, `0x10`, `0o17` and `0b1`.
    pub fn parse_literal(source: &str) -> Exact {
        if let Some(number) = parse_short(source.as_bytes()) {
            return Ok(number.normalized());
        }
        let text = source.replace('_', "").to_ascii_lowercase();
        let radix = match text.get(..2) {
            Some("0x") => 16,
            Some("0o") => 8,
            Some("0b") => 2,
            _ => return Ok(Self::parse(text)?.normalized()),
        };
        Self::parse(u128::from_str_radix(&text[2..], radix).map_err(|_| NumberError::TooLarge)?.to_string())
    }
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// Digits and at most one point, too few to overflow or to need rounding.
#[inline]
fn parse_short(text: &[u8]) -> Option<Number> {
    if text.len() > 18 || matches!(text, b"" | b".") {
        return None;
    }
    let (mut mantissa, mut scale) = (0, None);
    for (position, byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => mantissa = mantissa * 10 + i64::from(byte - b'0'),
            b'.' if scale.is_none() => scale = Some(text.len() - position - 1),
            _ => return None,
        }
    }
    Some(Number { mantissa: mantissa.into(), scale: scale.unwrap_or(0) as u32 })
}

fn parse_unsigned(text: &[u8]) -> Exact {
    let (digits, exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&text[..at], parse_exponent(&text[at + 1..])?),
        None => (text, 0),
    };
    let (whole, fraction) = match memchr::memchr(b'.', digits) {
        Some(at) => (&digits[..at], &digits[at + 1..]),
        None => (digits, &[][..]),
    };
    if whole.len() + fraction.len() == 0 || !whole.iter().chain(fraction).all(u8::is_ascii_digit) {
        return Err(NumberError::Unreadable);
    }
    let mut magnitude = 0;
    let mut scale = fraction.len() as i64 - exponent;
    for digit in whole.iter().chain(fraction) {
        if magnitude < POWERS[37] {
            magnitude = magnitude * 10 + u128::from(digit - b'0');
        } else {
            scale -= 1;
        }
    }
    let scale = scale.clamp(-1_000, 1_000);
    let number = Number::fit(false, magnitude, scale as i32)?;
    let whole_part = usize::try_from(scale).ok().and_then(|scale| POWERS.get(scale)).map(|unit| magnitude / unit);
    match whole_part {
        Some(exact) if exact >= POWERS[28] && exact != number.mantissa.unsigned_abs() => Err(NumberError::TooLarge),
        _ => Ok(number),
    }
}

fn parse_exponent(text: &[u8]) -> Result<i64, NumberError> {
    let (negative, digits) = split_sign(text);
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return Err(NumberError::Unreadable);
    }
    let size = digits.iter().fold(0, |size, digit| (size * 10 + i64::from(digit - b'0')).min(1 << 48));
    Ok(if negative { -size } else { size })
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&NumberFormat::PLAIN.show(*self))
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        JsonText::written(self.to_string()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = JsonText::deserialize(deserializer)?;
        Self::parse(json.as_str()).map_err(|_| de::Error::custom(format!("expected a number, found {json}")))
    }
}
