//! The four operations and floor division, exact before they are rounded.

use ethnum::{I256, U256};

use super::digits::{POWERS, digits, long_division, narrow_product, wide_product, with_zeros};
use super::{DIGITS, Exact, Number, NumberError};

impl Number {
    #[inline(always)]
    pub fn plus(self, other: Self) -> Exact {
        match self.aligned(other) {
            Some((left, right, scale)) => Self::fit(left + right < 0, (left + right).unsigned_abs(), scale as i32),
            None => self.plus_wide(other),
        }
    }

    #[cold]
    fn plus_wide(self, other: Self) -> Exact {
        let (left, right, scale) = self.aligned_wide(other);
        Self::fit_wide(left + right, scale)
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Exact {
        self.plus(-other)
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Exact {
        let (magnitude, dropped) = narrow_product(self.mantissa.unsigned_abs(), other.mantissa.unsigned_abs());
        Self::fit(self.is_negative() != other.is_negative(), magnitude, (self.scale + other.scale) as i32 - dropped)
    }

    #[inline(always)]
    pub fn divided_by(self, other: Self) -> Exact {
        if other.is_zero() {
            return Err(NumberError::DivisionByZero);
        }
        let (dividend, divisor) = (self.mantissa.unsigned_abs(), other.mantissa.unsigned_abs());
        // As many zeros as give the quotient just the digits and places that are kept, so that one division is enough.
        let longer_by = digits(divisor) - digits(dividend);
        let power = POWERS[longer_by.unsigned_abs() as usize];
        let starts_lower = if longer_by < 0 { dividend < divisor * power } else { dividend * power < divisor };
        let scale = self.scale as i32 - other.scale as i32;
        let zeros = (DIGITS - 1 + longer_by + i32::from(starts_lower)).min(DIGITS - scale);
        let (scaled, divisor) = match u32::try_from(zeros) {
            Ok(zeros) => {
                (with_zeros(dividend, zeros).map_or_else(|| with_many_zeros(dividend, zeros), U256::new), divisor)
            }
            // The dividend has 29 digits.
            Err(_) => (U256::new(dividend), divisor * 10),
        };
        let quotient = long_division(scaled + divisor / 2, divisor);
        Self::fit(self.is_negative() != other.is_negative(), quotient, scale + zeros)
    }

    pub fn floor_divided_by(self, other: Self) -> Exact {
        let (quotient, _, _) = self.floor_division(other)?;
        Self::fit_wide(quotient, 0)
    }

    /// Has the sign of the divisor.
    pub fn remainder(self, other: Self) -> Exact {
        let (_, remainder, scale) = self.floor_division(other)?;
        Self::fit_wide(remainder, scale)
    }

    fn floor_division(self, other: Self) -> Result<(I256, I256, i32), NumberError> {
        if other.is_zero() {
            return Err(NumberError::DivisionByZero);
        }
        let (dividend, divisor, scale) = self.aligned_wide(other);
        let (quotient, remainder) = (dividend / divisor, dividend % divisor);
        let truncated_upward = remainder != 0 && (remainder < 0) != (divisor < 0);
        Ok(if truncated_upward { (quotient - 1, remainder + divisor, scale) } else { (quotient, remainder, scale) })
    }
}

#[inline(always)]
fn with_many_zeros(magnitude: u128, zeros: u32) -> U256 {
    // The result has at most 57 digits, so the magnitude has room for the zeros that no power in the table has.
    let last = zeros.min(38);
    wide_product(magnitude * POWERS[(zeros - last) as usize], POWERS[last as usize])
}
