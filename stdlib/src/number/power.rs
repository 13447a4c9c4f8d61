//! Powers. They are worked out with ten spare digits and a free exponent, and rounded once at the end.

use ethnum::U256;

use super::digits::{POWERS, digits, drop_digits, long_division, narrow, narrow_product, wide_product};
use super::logarithm::{self, LN_TEN};
use super::{Exact, Number, NumberError};

/// What a fractional power is right to.
const FRACTIONAL_DIGITS: i32 = 15;

impl Number {
    pub fn power(self, exponent: Self) -> Exact {
        if self.is_zero() && !exponent.is_zero() {
            return if exponent.is_negative() { Err(NumberError::DivisionByZero) } else { Ok(Self::ZERO) };
        }
        let whole = exponent.trunc();
        let fraction = exponent.minus(whole)?;
        if self.is_negative() && !fraction.is_zero() {
            return Err(NumberError::NegativeBase);
        }
        let mut result = Floating::from(self).raised_to(whole.mantissa.unsigned_abs());
        if whole.is_negative() {
            result = result.reciprocal();
        }
        if !fraction.is_zero() {
            result = result.times(self.root(fraction)).rounded(FRACTIONAL_DIGITS);
        }
        let negative = self.is_negative() && whole.mantissa % 2 != 0;
        Ok(Self::fit(negative, result.magnitude, result.scale)?.normalized())
    }

    /// A positive number to a power between -1 and 1.
    fn root(self, fraction: Self) -> Floating {
        const PLACES: usize = 30;
        let log = logarithm::ln(self.mantissa.unsigned_abs()) - i128::from(self.scale) * LN_TEN;
        let product = wide_product(log.unsigned_abs(), fraction.mantissa.unsigned_abs());
        let size = long_division(product, POWERS[fraction.scale as usize]) as i128;
        let log = if (log < 0) == fraction.is_negative() { size } else { -size };
        let tens = log.div_euclid(LN_TEN);
        let magnitude = logarithm::times_exp(POWERS[PLACES], log - tens * LN_TEN);
        Floating { magnitude, scale: PLACES as i32 - tens as i32 }
    }
}

/// A positive number of up to 38 digits, with no bound on its size but one that keeps the scale from overflowing.
#[derive(Clone, Copy)]
struct Floating {
    magnitude: u128,
    scale: i32,
}

impl Floating {
    const ONE: Self = Self { magnitude: 1, scale: 0 };
    const FAR_OUT_OF_RANGE: i32 = 10_000;

    fn times(self, other: Self) -> Self {
        let (magnitude, dropped) = narrow_product(self.magnitude, other.magnitude);
        let scale = (self.scale + other.scale - dropped).clamp(-Self::FAR_OUT_OF_RANGE, Self::FAR_OUT_OF_RANGE);
        Self { magnitude, scale }
    }

    fn raised_to(self, exponent: u128) -> Self {
        let Some(highest) = exponent.checked_ilog2() else { return Self::ONE };
        (0..highest).rev().fold(self, |result, bit| {
            let squared = result.times(result);
            if exponent >> bit & 1 == 1 { squared.times(self) } else { squared }
        })
    }

    fn reciprocal(self) -> Self {
        let (magnitude, dropped) = narrow(U256::from(POWERS[38]) * U256::from(POWERS[38]) / U256::from(self.magnitude));
        Self { magnitude, scale: 76 - self.scale - dropped }
    }

    fn rounded(self, kept: i32) -> Self {
        let excess = (digits(self.magnitude) - kept).max(0);
        Self { magnitude: drop_digits(self.magnitude, excess.unsigned_abs()), scale: self.scale - excess }
    }
}

impl From<Number> for Floating {
    fn from(number: Number) -> Self {
        let Number { mantissa, scale } = number.normalized();
        Self { magnitude: mantissa.unsigned_abs(), scale: scale as i32 }
    }
}
