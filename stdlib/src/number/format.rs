//! The one writer of numbers, and the formats of f-strings: `[0][width][,][.places][d|f|%]`.

use super::Number;
use super::digits::drop_digits;
use crate::limits;

/// The places of `f` and `%` when the format names none, as in Python.
const DEFAULT_PLACES: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberFormat {
    zero_padded: bool,
    width: u32,
    grouped: bool,
    style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    /// As many places as the number has.
    Plain,
    Whole,
    Fixed(u32),
    Percent(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("A format takes only a width, a comma, decimal places and one of d, f and %.")]
    Unsupported,
    #[error("Decimal places need f or % after them, as in .2f.")]
    PlacesWithoutStyle,
    #[error("This format is wider than a text can be.")]
    TooWide,
}

impl NumberFormat {
    pub const PLAIN: Self = Self { zero_padded: false, width: 0, grouped: false, style: Style::Plain };
    pub const GROUPED: Self = Self { grouped: true, ..Self::PLAIN };

    /// `,.Nf`
    pub const fn amount(places: u32) -> Self {
        Self { style: Style::Fixed(places), ..Self::GROUPED }
    }

    /// `,.N%`
    pub const fn percent(places: u32) -> Self {
        Self { style: Style::Percent(places), ..Self::GROUPED }
    }

    /// Reads what follows the colon of an f-string's field.
    pub fn parse(spec: &str) -> Result<Self, FormatError> {
        let (width, rest) = leading_count(spec)?;
        let (grouped, rest) = rest.strip_prefix(',').map_or((false, rest), |rest| (true, rest));
        let (places, rest) = match rest.strip_prefix('.').map(leading_count).transpose()? {
            Some((None, _)) => return Err(FormatError::Unsupported),
            Some(found) => found,
            None => (None, rest),
        };
        let style = match (rest, places) {
            ("", None) => Style::Plain,
            ("d", None) => Style::Whole,
            ("" | "d", Some(_)) => return Err(FormatError::PlacesWithoutStyle),
            ("f", _) => Style::Fixed(places.unwrap_or(DEFAULT_PLACES)),
            ("%", _) => Style::Percent(places.unwrap_or(DEFAULT_PLACES)),
            _ => return Err(FormatError::Unsupported),
        };
        Ok(Self { zero_padded: spec.starts_with('0'), width: width.unwrap_or(0), grouped, style })
    }

    pub(crate) fn needs_whole_number(self) -> bool {
        self.style == Style::Whole
    }

    pub fn show(self, number: Number) -> String {
        let mut out = Vec::new();
        self.write(number, b"", &mut out);
        out.into_iter().map(char::from).collect()
    }

    /// `symbol` goes between the sign and the digits.
    pub(crate) fn write(self, number: Number, symbol: &[u8], out: &mut Vec<u8>) {
        let (mut magnitude, mut scale) = (number.mantissa.unsigned_abs(), number.scale);
        if matches!(self.style, Style::Percent(_)) {
            magnitude *= 100;
        }
        let places = match self.style {
            Style::Fixed(places) | Style::Percent(places) => Some(places),
            Style::Plain | Style::Whole => None,
        };
        if let Some(places) = places.filter(|places| *places < scale) {
            (magnitude, scale) = (drop_digits(magnitude, scale - places), places);
        }

        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(magnitude) {
            Ok(small) => buffer.format(small),
            Err(_) => buffer.format(magnitude),
        };
        let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale as usize));
        let leading_zeros = scale as usize - fraction.len();
        let significant = fraction.iter().rposition(|digit| *digit != b'0').map_or(0, |last| leading_zeros + last + 1);
        let places = places.map_or(significant, |places| places as usize);

        let negative = number.is_negative() && magnitude != 0;
        let percent = matches!(self.style, Style::Percent(_));
        let around = usize::from(negative) + usize::from(places > 0) + places + usize::from(percent);
        let room = (self.width as usize).saturating_sub(around);
        let mut whole_digits = whole.len().max(1);
        if self.zero_padded {
            whole_digits = whole_digits.max(if self.grouped { room - room.saturating_sub(1) / 4 } else { room });
        }
        let commas = if self.grouped { (whole_digits - 1) / 3 } else { 0 };

        pad(out, b' ', room.saturating_sub(whole_digits + commas));
        if negative {
            out.push(b'-');
        }
        out.extend_from_slice(symbol);
        for left in (0..whole_digits).rev() {
            out.push(whole.len().checked_sub(left + 1).map_or(b'0', |position| whole[position]));
            if self.grouped && left > 0 && left % 3 == 0 {
                out.push(b',');
            }
        }
        if places > 0 {
            out.push(b'.');
            let digit_at = |place: usize| place.checked_sub(leading_zeros).and_then(|position| fraction.get(position));
            out.extend((0..places).map(|place| digit_at(place).copied().unwrap_or(b'0')));
        }
        if percent {
            out.push(b'%');
        }
    }
}

#[inline]
fn pad(out: &mut Vec<u8>, byte: u8, count: usize) {
    if count > 0 {
        out.resize(out.len() + count, byte);
    }
}

fn leading_count(text: &str) -> Result<(Option<u32>, &str), FormatError> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    if digits.is_empty() {
        return Ok((None, rest));
    }
    match digits.parse::<u32>() {
        Ok(count) if count as usize <= limits::Sizes::DEFAULT.text_chars => Ok((Some(count), rest)),
        _ => Err(FormatError::TooWide),
    }
}
