//! The one number type: a decimal of 28 significant digits and at most 28 places.
//!
//! Every operation finds its exact result and rounds it once, halves away from zero. `rust_decimal` rounds to even
//! and sometimes at a 29th digit, so rounding its results again would be wrong in the last place.
//! Trailing zeros are kept where that is cheaper, and nothing can observe them.

mod arithmetic;
mod digits;
mod format;
mod logarithm;
mod power;
mod text;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use ethnum::I256;
use rust_decimal::Decimal;

pub use format::{FormatError, NumberFormat};

use self::digits::{POWERS, digits, drop_digits, narrow, split_digits, with_zeros};
use crate::Fault;

const DIGITS: i32 = 28;
pub(crate) const MAX_SCALE: u32 = 28;
const SIZE_LIMIT: u128 = 79 * POWERS[27];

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
        let is_short = magnitude < POWERS[DIGITS as usize];
        let excess = (scale.saturating_sub(DIGITS)).max(if is_short { 0 } else { digits(magnitude) - DIGITS });
        let (mut magnitude, scale) = (drop_digits(magnitude, excess.unsigned_abs()), scale - excess);
        if scale < 0 && magnitude != 0 {
            let scaled = with_zeros(magnitude, scale.unsigned_abs());
            magnitude = scaled.filter(|size| *size < SIZE_LIMIT).ok_or(NumberError::TooLarge)?;
        }
        let number = Self::signed(negative, magnitude, scale.max(0).unsigned_abs());
        // A long result that ends in many zeros may fit a machine word without them, where later arithmetic is quicker.
        let may_shrink = magnitude as u8 == 0 && (magnitude > i64::MAX as u128 || magnitude == 0);
        Ok(if may_shrink { number.normalized() } else { number })
    }

    #[inline(always)]
    fn signed(negative: bool, magnitude: u128, scale: u32) -> Self {
        Self { mantissa: if negative { -(magnitude as i128) } else { magnitude as i128 }, scale }
    }

    fn fit_wide(exact: I256, scale: i32) -> Exact {
        let (magnitude, dropped) = narrow(exact.unsigned_abs());
        Self::fit(exact < 0, magnitude, scale - dropped)
    }

    /// The same number without trailing zeros.
    #[must_use]
    #[inline(always)]
    pub(crate) fn normalized(self) -> Self {
        let Ok(mut mantissa) = i64::try_from(self.mantissa) else { return self.long_without_zeros() };
        let mut scale = if mantissa == 0 { 0 } else { self.scale };
        while scale > 0 && mantissa % 10 == 0 {
            (mantissa, scale) = (mantissa / 10, scale - 1);
        }
        Self { mantissa: mantissa.into(), scale }
    }

    #[inline(never)]
    fn long_without_zeros(self) -> Self {
        let (mut magnitude, mut scale) = (self.mantissa.unsigned_abs(), self.scale);
        for zeros in [16, 8, 4, 2, 1] {
            // A multiple of 10^n is one of 2^n, which is far cheaper to test.
            if scale >= zeros
                && magnitude.trailing_zeros() >= zeros
                && let (shorter, 0) = split_digits(magnitude, zeros)
            {
                (magnitude, scale) = (shorter, scale - zeros);
            }
        }
        Self::signed(self.is_negative(), magnitude, scale)
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.mantissa == 0
    }

    #[inline]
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
    #[inline]
    pub fn trunc(self) -> Self {
        Self::signed(self.is_negative(), split_digits(self.mantissa.unsigned_abs(), self.scale).0, 0)
    }

    #[must_use]
    #[inline]
    pub fn floor(self) -> Self {
        Self { mantissa: self.floor_and_rest().0, scale: 0 }
    }

    #[must_use]
    #[inline]
    pub fn ceil(self) -> Self {
        -(-self).floor()
    }

    /// Halves go away from zero. Negative places round to tens, hundreds and so on.
    #[inline]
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
    #[inline]
    pub(crate) fn whole_and_fraction(self) -> (i128, u128) {
        let (whole, rest) = self.floor_and_rest();
        (whole, rest * POWERS[(MAX_SCALE - self.scale) as usize])
    }

    /// The floor, and what is left of the mantissa.
    #[inline(always)]
    fn floor_and_rest(self) -> (i128, u128) {
        match split_digits(self.mantissa.unsigned_abs(), self.scale) {
            (whole, rest) if !self.is_negative() => (whole as i128, rest),
            (whole, 0) => (-(whole as i128), 0),
            (whole, rest) => (-(whole as i128) - 1, POWERS[self.scale as usize] - rest),
        }
    }

    /// Both mantissas at the finer of the two scales, if they and their sum fit 128 bits.
    #[inline(always)]
    fn aligned(self, other: Self) -> Option<(i128, i128, u32)> {
        let at_scale = |number: Self, scale: u32| {
            let magnitude = with_zeros(number.mantissa.unsigned_abs(), scale - number.scale)?;
            (magnitude >> 126 == 0).then(|| Self::signed(number.is_negative(), magnitude, scale).mantissa)
        };
        Some(match self.scale.cmp(&other.scale) {
            Ordering::Equal => (self.mantissa, other.mantissa, self.scale),
            Ordering::Less => (at_scale(self, other.scale)?, other.mantissa, other.scale),
            Ordering::Greater => (self.mantissa, at_scale(other, self.scale)?, self.scale),
        })
    }

    /// The same for any two numbers.
    fn aligned_wide(self, other: Self) -> (I256, I256, i32) {
        let scale = self.scale.max(other.scale);
        let at_scale = |number: Self| I256::from(number.mantissa) * I256::from(POWERS[(scale - number.scale) as usize]);
        (at_scale(self), at_scale(other), scale as i32)
    }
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

    #[inline]
    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match self.aligned(*other) {
            Some((left, right, _)) => left.cmp(&right),
            // The number that could not take more places is far the larger in size.
            None if self.scale < other.scale => self.mantissa.cmp(&0),
            None => 0.cmp(&other.mantissa),
        }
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
