//! What Excel stores for a value, and how it is told to show it.

use std::borrow::Cow;

use jiff::civil::{self, Date, Time};
use lsc_stdlib::{Data, Number, NumberFormat, parse_moment};
use rust_xlsxwriter::{Format, FormatAlign};
use unicode_width::UnicodeWidthStr;

use crate::table::Notation;

const EXCEL_DIGITS: usize = 15;

pub(super) enum Stored<'a> {
    Blank,
    Bool(bool),
    Text(Cow<'a, str>),
    Number(f64, Shown),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Shown {
    #[default]
    General,
    Number(Notation),
    Date,
    DateTime,
    Text,
    /// A number that is stored as text, and still lines up with the others.
    LongNumber,
}

impl<'a> Stored<'a> {
    /// `column` is how its column shows values.
    pub(super) fn of(value: &'a Data, notation: Notation, column: Shown) -> Self {
        match (value, column) {
            (Data::None, _) => Self::Blank,
            (Data::Bool(truth), _) => Self::Bool(*truth),
            (Data::Text(text), _) if text.is_empty() => Self::Blank,
            (Data::Text(text), Shown::Date | Shown::DateTime)
                if let Some(serial) = parse_moment(text).and_then(|(day, time)| serial(day, time)) =>
            {
                Self::Number(serial, column)
            }
            (Data::Text(text), _) => Self::Text(text.into()),
            (Data::Number(number), _) if column != Shown::Text => Self::number(*number, notation),
            _ => Self::Text(value.to_string().into()),
        }
    }

    /// Excel keeps 15 digits. A longer whole number is usually an id, so it is stored as text to keep every digit.
    pub(super) fn number(number: Number, notation: Notation) -> Self {
        let digits = NumberFormat::PLAIN.show(number);
        match digits.parse() {
            Ok(float) if !number.is_whole() || digits.trim_start_matches('-').len() <= EXCEL_DIGITS => {
                // Left to itself, Excel shows 11 characters, and beyond them rounds or turns to an exponent.
                let shown = match notation {
                    Notation::Plain(0) if digits.len() > 10 => {
                        Shown::Number(Notation::Plain(number.places().min(kept_places(&digits))))
                    }
                    Notation::Plain(0) => Shown::General,
                    _ => Shown::Number(notation),
                };
                Self::Number(float, shown)
            }
            _ => Self::Text(match notation {
                Notation::Money(currency) => currency.show_exactly(number).into(),
                _ => digits.into(),
            }),
        }
    }

    /// The width of the cell, measured in digits.
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Blank => 0,
            Self::Bool(_) => "FALSE".len() + 1,
            Self::Text(text) => text_width(text),
            Self::Number(_, shown @ (Shown::Date | Shown::DateTime)) => shown.pattern().len(),
            Self::Number(number, shown) => {
                let whole = |scale: f64| (number.abs() * scale + 0.5).max(1.0).log10() as usize + 1;
                let grouped = |whole: usize, places: u32| whole + (whole - 1) / 3 + 1 + places as usize;
                usize::from(*number < 0.0)
                    + match shown {
                        Shown::Number(Notation::Plain(places)) => whole(1.0) + 1 + *places as usize,
                        Shown::Number(Notation::Grouped(places)) => grouped(whole(1.0), *places),
                        Shown::Number(Notation::Percent) => grouped(whole(100.0), 1) + 2,
                        Shown::Number(Notation::Money(currency)) => {
                            let (symbol, places) = currency.notation();
                            grouped(whole(1.0), places) + text_width(&symbol)
                        }
                        _ if number.fract() == 0.0 => whole(1.0),
                        _ => 10,
                    }
            }
        }
    }
}

/// The decimal places that lie within the digits that Excel keeps.
fn kept_places(digits: &str) -> u32 {
    let (whole, fraction) = digits.trim_start_matches(['-', '0']).split_once('.').unwrap_or((digits, ""));
    let leading_zeros = if whole.is_empty() { fraction.bytes().take_while(|digit| *digit == b'0').count() } else { 0 };
    (EXCEL_DIGITS + leading_zeros).saturating_sub(whole.len()) as u32
}

/// The width of the longest line, measured in digits. Capitals are wider than digits.
pub(super) fn text_width(text: &str) -> usize {
    text.lines().map(|line| line.width() + line.bytes().filter(u8::is_ascii_uppercase).count() / 3).max().unwrap_or(0)
}

/// `None` before March 1900, where spreadsheets disagree on the count of days or have none.
pub(super) fn serial(day: Date, time: Option<Time>) -> Option<f64> {
    const SECONDS_PER_DAY: f64 = 86_400.0;
    let since = civil::datetime(1899, 12, 30, 0, 0, 0, 0).duration_until(day.to_datetime(time.unwrap_or_default()));
    (day >= civil::date(1900, 3, 1)).then(|| since.as_secs_f64() / SECONDS_PER_DAY)
}

impl Shown {
    /// `is_inset` keeps text clear of the numbers in the column before it.
    pub(super) fn format(self, is_inset: bool) -> Format {
        let format = Format::new().set_num_format(self.pattern()).set_align(FormatAlign::Top);
        match self {
            _ if is_inset => format.set_align(FormatAlign::Left).set_indent(1),
            Self::LongNumber => format.set_align(FormatAlign::Right),
            Self::Date | Self::DateTime => format.set_align(FormatAlign::Left),
            _ => format,
        }
    }

    pub(super) fn pattern(self) -> Cow<'static, str> {
        let fraction =
            |places: u32| if places == 0 { String::new() } else { format!(".{}", "0".repeat(places as usize)) };
        match self {
            Self::General => "General".into(),
            Self::Text | Self::LongNumber => "@".into(),
            Self::Date => "yyyy-mm-dd".into(),
            Self::DateTime => "yyyy-mm-dd hh:mm:ss".into(),
            Self::Number(Notation::Percent) => "0.0%".into(),
            Self::Number(Notation::Plain(places)) => format!("0{}", fraction(places)).into(),
            Self::Number(Notation::Grouped(places)) => format!("#,##0{}", fraction(places)).into(),
            Self::Number(Notation::Money(currency)) => {
                let (symbol, places) = currency.notation();
                format!("\"{symbol}\"#,##0{}", fraction(places)).into()
            }
        }
    }
}
