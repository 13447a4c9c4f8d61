//! A script's number, for an embedder.

use std::str::FromStr;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::ValueError;

/// A script's number: a decimal of 28 significant digits, below 7.9e28. For arithmetic, make it a [`Decimal`].
///
/// With `serde_json` it is a JSON number that keeps its digits. It works with no other format, and cannot be read
/// inside `#[serde(flatten)]` or `#[serde(untagged)]`; a `Decimal` can.
#[derive(
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    derive_more::Display,
    derive_more::Debug,
)]
#[serde(transparent)]
#[debug("{_0}")]
pub struct Number(pub(crate) lsc_vm::Number);

impl Number {
    /// Nothing.
    pub const ZERO: Self = Self(lsc_vm::Number::ZERO);
}

macro_rules! from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Number {
            fn from(whole: $integer) -> Self {
                Self(lsc_vm::Number::whole(whole.into()))
            }
        }
    )*};
}

from_integers!(i8 i16 i32 i64 u8 u16 u32);

impl From<Number> for Decimal {
    fn from(number: Number) -> Self {
        number.0.into()
    }
}

impl TryFrom<Decimal> for Number {
    type Error = ValueError;

    fn try_from(decimal: Decimal) -> Result<Self, ValueError> {
        Self::from_str(&decimal.to_string())
    }
}

impl FromStr for Number {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        lsc_vm::Number::parse(text).map(Self).map_err(ValueError::new)
    }
}
