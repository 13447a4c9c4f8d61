//! The one number type: a decimal of 28 significant digits and at most 28 places.
//!
//! Every operation finds its exact result and rounds it once, halves away from zero. `rust_decimal` rounds to even
//! and sometimes at a 29th digit, so rounding its results again would be wrong in the last place.
//! Trailing zeros are kept where that is cheaper, and nothing can observe them.

mod arithmetic;
mod format;
mod power;
mod text;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use ethnum::{I256, U256};
use rust_decimal::Decimal;

pub use format::{FormatError, NumberFormat};

use crate::Fault;

const DIGITS: i32 = 28;
pub(crate) const MAX_SCALE: u32 = 28;
const SIZE_LIMIT: u128 = 79 * POWERS[27];

const POWERS: [u128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// `mantissa / 10^scale`.
#[derive(Clone, Copy, Default)]
pub struct Number {
    mantissa: i128,
    scale: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("This is not a number.")]
    Unreadable,
    #[error("The number is too large: numbers have 28 digits and stay below 7.9e28.")]
    TooLarge,
    #[error("Division by zero.")]
    DivisionByZero,
    #[error("A negative number has no fractional power.")]
    NegativeBase,
}

impl From<NumberError> for Fault {
    #[cold]
    fn from(error: NumberError) -> Self {
        Fault::mistake(error.to_string())
    }
}

type Exact = Result<Number, NumberError>;

impl Number {
    pub const ZERO: Self = Self::whole(0);
    pub const ONE: Self = Self::whole(1);

    pub const fn whole(value: i64) -> Self {
        Self { mantissa: value as i128, scale: 0 }
    }

    /// `mantissa / 10^scale`, rounded to fit.
    #[inline]
    pub fn new(mantissa: i128, scale: i32) -> Exact {
        Self::fit(mantissa < 0, mantissa.unsigned_abs(), scale)
    }

    /// The parts must come from [`Number::parts`].
    #[inline]
    pub(crate) const fn from_parts(mantissa: i128, scale: u32) -> Self {
        Self { mantissa, scale }
    }

    #[inline]
    pub(crate) const fn parts(self) -> (i128, u32) {
        (self.mantissa, self.scale)
    }

    /// The one place that rounds a result. The caller may have truncated the magnitude, as long as it still has a digit
    /// more than is kept.
    #[inline(always)]
    fn fit(negative: bool, magnitude: u128, scale: i32) -> Exact {
        if magnitude == 0 {
            return Ok(Self::ZERO);
        }
        let excess = (digits(magnitude) - DIGITS).max(scale.saturating_sub(DIGITS)).max(0);
        let mut magnitude = drop_digits(magnitude, excess.unsigned_abs());
        let scale = scale - excess;
        if scale < 0 {
            let scaled = POWERS.get(scale.unsigned_abs() as usize).and_then(|power| magnitude.checked_mul(*power));
            magnitude = scaled.filter(|size| *size < SIZE_LIMIT).ok_or(NumberError::TooLarge)?;
        }
        let mantissa = if negative { -(magnitude as i128) } else { magnitude as i128 };
        let number = Self { mantissa, scale: scale.max(0).unsigned_abs() };
        Ok(if magnitude > i64::MAX as u128 { number.normalized() } else { number })
    }

    #[inline(always)]
    fn fit_wide(exact: I256, scale: i32) -> Exact {
        let (magnitude, dropped) = narrow(exact.unsigned_abs());
        Self::fit(exact < 0, magnitude, scale - dropped)
    }

    /// The same number without trailing zeros.
    #[must_use]
    #[inline(always)]
    pub(crate) fn normalized(self) -> Self {
        // 2^64 leaves 1 when divided by 5, so the two words tell whether it is a multiple without a long division.
        let size = self.mantissa.unsigned_abs();
        let remainders = size as u64 % 2 + ((size >> 64) as u64 % 5 + size as u64 % 5) % 5;
        if remainders == 0 && self.scale > 0 { self.without_zeros() } else { self }
    }

    #[inline(never)]
    fn without_zeros(mut self) -> Self {
        for zeros in [16, 8, 4, 2, 1] {
            // A multiple of 10^n is one of 2^n, which is far cheaper to test.
            if self.scale >= zeros && self.mantissa.trailing_zeros() >= zeros {
                let power = POWERS[zeros as usize] as i128;
                let shorter = self.mantissa / power;
                if shorter * power == self.mantissa {
                    self = Self { mantissa: shorter, scale: self.scale - zeros };
                }
            }
        }
        self
    }

    pub fn is_zero(self) -> bool {
        self.mantissa == 0
    }

    pub fn is_negative(self) -> bool {
        self.mantissa < 0
    }

    pub fn is_whole(self) -> bool {
        self.places() == 0
    }

    /// How many digits it needs after its point.
    pub fn places(self) -> u32 {
        self.normalized().scale
    }

    /// The value of a whole number, held to the range of `i64`.
    pub fn to_clamped_whole(self) -> Option<i64> {
        let Self { mantissa, scale } = self.normalized();
        (scale == 0).then(|| mantissa.clamp((-i64::MAX).into(), i64::MAX.into()) as i64)
    }

    #[must_use]
    pub fn abs(self) -> Self {
        Self { mantissa: self.mantissa.abs(), ..self }
    }

    #[must_use]
    pub fn trunc(self) -> Self {
        Self { mantissa: self.mantissa / self.unit(), scale: 0 }
    }

    #[must_use]
    pub fn floor(self) -> Self {
        Self { mantissa: self.mantissa.div_euclid(self.unit()), scale: 0 }
    }

    #[must_use]
    pub fn ceil(self) -> Self {
        -(-self).floor()
    }

    /// Halves go away from zero. Negative places round to tens, hundreds and so on.
    pub fn round(self, places: i64) -> Exact {
        let places = places.clamp(-64, 64) as i32;
        match u32::try_from(self.scale as i32 - places) {
            Ok(excess @ 1..) => {
                Self::fit(self.is_negative(), drop_digits(self.mantissa.unsigned_abs(), excess), places)
            }
            _ => Ok(self),
        }
    }

    /// The floor, and what is left of the number in units of its smallest possible place.
    pub(crate) fn whole_and_fraction(self) -> (i128, u128) {
        let fraction = self.mantissa.rem_euclid(self.unit()).unsigned_abs();
        (self.floor().mantissa, fraction * POWERS[(MAX_SCALE - self.scale) as usize])
    }

    /// The mantissa of 1 at this scale.
    fn unit(self) -> i128 {
        POWERS[self.scale as usize] as i128
    }

    /// Both mantissas at the finer of the two scales.
    #[inline(always)]
    fn aligned(self, other: Self) -> (I256, I256, i32) {
        let scale = self.scale.max(other.scale);
        (self.shifted(scale - self.scale), other.shifted(scale - other.scale), scale as i32)
    }

    #[inline(always)]
    fn shifted(self, zeros: u32) -> I256 {
        if zeros == 0 { self.mantissa.into() } else { product(self.mantissa, POWERS[zeros as usize] as i128) }
    }
}

#[inline(always)]
fn product(left: i128, right: i128) -> I256 {
    let fits = left.unsigned_abs().leading_zeros() + right.unsigned_abs().leading_zeros() > 128;
    if fits { (left * right).into() } else { I256::from(left) * I256::from(right) }
}

#[inline]
fn digits(magnitude: u128) -> i32 {
    // 1233 / 4096 is just under log10(2), so the guess is right or one short.
    let guess = ((128 - magnitude.leading_zeros()) * 1233) >> 12;
    guess as i32 + i32::from(magnitude >= POWERS[guess as usize])
}

/// Drops the last `count` digits, rounding half up.
#[inline(always)]
fn drop_digits(magnitude: u128, count: u32) -> u128 {
    match POWERS.get(count as usize) {
        Some(1) => magnitude,
        Some(&power) => {
            let kept = magnitude / power;
            kept + u128::from(magnitude - kept * power >= power / 2)
        }
        None => 0,
    }
}

/// The leading 37 or more digits, and how many were cut off.
#[inline(always)]
fn narrow(magnitude: U256) -> (u128, i32) {
    let (high, low) = magnitude.into_words();
    if high == 0 {
        return (low, 0);
    }
    let dropped = digits(high);
    let power = POWERS.get(dropped as usize).map_or_else(|| U256::from(POWERS[38]) * 10, |power| U256::from(*power));
    ((magnitude / power).as_u128(), dropped)
}

impl From<usize> for Number {
    fn from(count: usize) -> Self {
        Self { mantissa: count as i128, scale: 0 }
    }
}

impl From<Number> for Decimal {
    fn from(number: Number) -> Self {
        let Number { mantissa, scale } = number.normalized();
        let size = mantissa.unsigned_abs();
        Decimal::from_parts(size as u32, (size >> 32) as u32, (size >> 64) as u32, mantissa < 0, scale)
    }
}

impl TryFrom<Decimal> for Number {
    type Error = NumberError;

    fn try_from(decimal: Decimal) -> Exact {
        Self::new(decimal.mantissa(), decimal.scale() as i32)
    }
}

impl std::ops::Neg for Number {
    type Output = Self;

    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.scale == other.scale {
            return self.mantissa.cmp(&other.mantissa);
        }
        let (left, right, _) = self.aligned(*other);
        left.cmp(&right)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        if self.scale == other.scale || self.is_zero() || other.is_zero() {
            return self.mantissa == other.mantissa;
        }
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.normalized().parts().hash(state);
    }
}
