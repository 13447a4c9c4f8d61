//! Currencies, and how an amount of one is written.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroU16;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use crate::{Number, NumberFormat, locales};

/// The currencies that lsc writes with a sign, and the places that it shows.
const SIGNS: [(Currency, &str, u32); 4] = [
    (Currency::USD, "$", 2),
    (Currency::pack(*b"EUR"), "€", 2),
    (Currency::pack(*b"GBP"), "£", 2),
    (Currency::pack(*b"JPY"), "¥", 0),
];

/// Any three capital letters, five bits each.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Debug)]
#[serde(into = "String", try_from = "String")]
#[debug("{self}")]
pub struct Currency(NonZeroU16);

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("A currency is three capital letters, such as \"EUR\".")]
pub struct CurrencyError;

impl Currency {
    pub const USD: Self = Self::pack(*b"USD");

    const fn pack([first, second, third]: [u8; 3]) -> Self {
        let letters = ((first - b'A') as u16) << 10 | ((second - b'A') as u16) << 5 | (third - b'A') as u16;
        Self(NonZeroU16::MIN.saturating_add(letters))
    }

    pub fn parse(code: impl AsRef<[u8]>) -> Result<Self, CurrencyError> {
        match <[u8; 3]>::try_from(code.as_ref()) {
            Ok(letters) if letters.iter().all(u8::is_ascii_uppercase) => Ok(Self::pack(letters)),
            _ => Err(CurrencyError),
        }
    }

    pub(crate) fn code(self) -> [u8; 3] {
        [10, 5, 0].map(|shift| b'A' + ((self.0.get() - 1) >> shift & 31) as u8)
    }

    /// Zero stands for no currency.
    #[inline]
    pub(crate) fn to_bits(currency: Option<Self>) -> u16 {
        currency.map_or(0, |currency| currency.0.get())
    }

    #[inline]
    pub(crate) fn from_bits(bits: u16) -> Option<Self> {
        NonZeroU16::new(bits).map(Self)
    }

    /// `$1,234.50`, or `CHF 1,234.50`.
    pub fn show(self, amount: Number) -> String {
        let mut out = Vec::new();
        self.write(amount, &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// As [`Currency::show`], but an amount that would be rounded keeps every digit.
    pub fn show_exactly(self, amount: Number) -> String {
        let places = self.minor_places().unwrap_or(2);
        if amount.places() <= places.into() {
            self.show(amount)
        } else {
            format!("{self} {}", NumberFormat::GROUPED.show(amount))
        }
    }

    /// What stands before an amount, and the places that it is shown with.
    pub fn notation(self) -> (Cow<'static, str>, u32) {
        match SIGNS.iter().find(|(currency, ..)| *currency == self) {
            Some((_, sign, places)) => ((*sign).into(), *places),
            None => (format!("{self} ").into(), self.minor_places().unwrap_or(2).into()),
        }
    }

    /// The currency that lsc writes with this sign.
    pub(crate) fn with_sign(wanted: &str) -> Option<Self> {
        SIGNS.iter().find(|(_, sign, _)| *sign == wanted).map(|(currency, ..)| *currency)
    }

    pub(crate) fn write(self, amount: Number, out: &mut Vec<u8>) {
        let (symbol, places) = self.notation();
        NumberFormat::amount(places).write(amount, symbol.as_bytes(), out);
    }

    fn minor_places(self) -> Option<u16> {
        iso_currency::Currency::from_code(&self.to_string())?.exponent()
    }
}

/// Such as `€`, `US$`, `CHF` or `kr`, with no final dot.
pub(crate) fn is_sign_or_code(word: &str) -> bool {
    /// In common use, but in neither source of data.
    const MORE: [&str; 9] = ["Fr", "SFr", "Rs", "TL", "Euro", "руб", "円", "元", "원"];
    static NAMES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let currencies = (0..1_000).filter_map(iso_currency::Currency::from_numeric);
        let signs = currencies.map(|currency| currency.symbol().symbol);
        let signs = signs.chain(locales::currency_signs().chain(MORE).map(String::from));
        signs.map(|sign| sign.trim_end_matches('.').to_lowercase()).collect()
    });
    let mut sign = word.trim_matches(|c: char| c.is_ascii_uppercase()).chars();
    let is_sign = sign.next().is_some_and(|sign| sign.general_category() == GeneralCategory::CurrencySymbol);
    is_sign && sign.next().is_none() && word.chars().count() <= 4
        || iso_currency::Currency::from_code(word).is_some()
        || NAMES.contains(&word.to_lowercase())
}

impl fmt::Display for Currency {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.code().into_iter().try_for_each(|letter| fmt::Write::write_char(out, letter.into()))
    }
}

impl From<Currency> for String {
    fn from(currency: Currency) -> Self {
        currency.to_string()
    }
}

impl TryFrom<String> for Currency {
    type Error = CurrencyError;

    fn try_from(code: String) -> Result<Self, CurrencyError> {
        Self::parse(code)
    }
}
