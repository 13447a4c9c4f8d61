//! The four operations and floor division, exact before they are rounded.

use ethnum::I256;

use super::{DIGITS, Exact, Number, NumberError, POWERS, digits, product};

impl Number {
    #[inline(always)]
    pub fn plus(self, other: Self) -> Exact {
        let (left, right, scale) = self.aligned(other);
        Self::fit_wide(left + right, scale)
    }

    pub fn minus(self, other: Self) -> Exact {
        self.plus(-other)
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Exact {
        Self::fit_wide(product(self.mantissa, other.mantissa), (self.scale + other.scale) as i32)
    }

    #[inline]
    pub fn divided_by(self, other: Self) -> Exact {
        if other.is_zero() {
            return Err(NumberError::DivisionByZero);
        }
        let (dividend, divisor) = (self.mantissa.unsigned_abs(), other.mantissa.unsigned_abs());
        // Enough zeros for a quotient with one digit more than is kept.
        let zeros = DIGITS + 1 + digits(divisor) - digits(dividend);
        let quotient = match POWERS.get(zeros as usize).and_then(|power| dividend.checked_mul(*power)) {
            Some(scaled) => scaled / divisor,
            None => (I256::from(dividend)
                * product(POWERS[zeros as usize / 2] as i128, POWERS[(zeros as usize).div_ceil(2)] as i128)
                / I256::from(divisor))
            .as_u128(),
        };
        let scale = self.scale as i32 - other.scale as i32 + zeros;
        Ok(Self::fit(self.is_negative() != other.is_negative(), quotient, scale)?.normalized())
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
        let (dividend, divisor, scale) = self.aligned(other);
        let (quotient, remainder) = (dividend / divisor, dividend % divisor);
        let truncated_upward = remainder != 0 && (remainder < 0) != (divisor < 0);
        Ok(if truncated_upward { (quotient - 1, remainder + divisor, scale) } else { (quotient, remainder, scale) })
    }
}
