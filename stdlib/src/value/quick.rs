//! Arithmetic and comparison of values that are held inline, in machine words.
//!
//! Each function gives what the general path in `ops` gives, or `None` to hand over to it.

use std::cmp::Ordering;

use super::{SHORT_TEXT_BYTES, TAINT, Value, tag};
use crate::CompareOp;
use crate::number::{MAX_SCALE, Number};

const TAINT_BIT: u64 = TAINT as u64;
const TAG: u64 = 0x7F;
const SCALE: u64 = 0xFF << 8;
const CURRENCY: u64 = 0xFFFF << 16;

const POWERS: [i64; 19] = {
    let mut powers = [1; 19];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

#[inline(always)]
fn shifted(mantissa: i64, zeros: u32) -> Option<i64> {
    mantissa.checked_mul(*POWERS.get(zeros as usize)?)
}

/// Halves go away from zero. The divisor is not zero.
#[inline(always)]
fn rounded_quotient(dividend: i64, divisor: i64) -> Option<i64> {
    let (top, bottom) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    let size = i64::try_from((top + bottom / 2).checked_div(bottom)?).ok()?;
    Some(if (dividend < 0) == (divisor < 0) { size } else { -size })
}

impl Value {
    #[inline(always)]
    fn with_head(head: u64, mantissa: i64) -> Self {
        Self { head, body: mantissa as u64 }
    }

    /// The plain number of money.
    #[inline(always)]
    pub(crate) fn without_currency(self) -> Self {
        Self { head: self.head & !CURRENCY, ..self }
    }

    /// The mantissas of two amounts of one currency at one scale, and the head of a result at that scale.
    #[inline(always)]
    fn aligned(self, other: Self) -> Option<(i64, i64, u64)> {
        let (left, right) = (self.body as i64, other.body as i64);
        if self.head == other.head && self.head & TAG == 0 {
            return Some((left, right, self.head));
        }
        if (self.head ^ other.head | self.head & TAG) & !(TAINT_BIT | SCALE) != 0 {
            None
        } else if self.scale() > other.scale() {
            Some((left, shifted(right, self.scale() - other.scale())?, self.head | other.head & TAINT_BIT))
        } else {
            Some((shifted(left, other.scale() - self.scale())?, right, other.head | self.head & TAINT_BIT))
        }
    }

    #[inline(always)]
    pub fn quick_add(self, other: Self) -> Option<Self> {
        let (left, right, head) = self.aligned(other)?;
        Some(Self::with_head(head, left.checked_add(right)?))
    }

    #[inline(always)]
    pub fn quick_subtract(self, other: Self) -> Option<Self> {
        let (left, right, head) = self.aligned(other)?;
        Some(Self::with_head(head, left.checked_sub(right)?))
    }

    #[inline(always)]
    pub fn quick_multiply(self, other: Self) -> Option<Self> {
        let either = self.head | other.head;
        let scale = (self.head & SCALE) + (other.head & SCALE);
        let both_money = self.head & CURRENCY != 0 && other.head & CURRENCY != 0;
        if either & TAG != 0 || both_money || scale > u64::from(MAX_SCALE) << 8 {
            return None;
        }
        Some(Self::with_head(either & !SCALE | scale, (self.body as i64).checked_mul(other.body as i64)?))
    }

    /// A quotient that ends within a few places, such as a half or a percentage.
    #[inline(always)]
    pub fn quick_divide(self, divisor: Self) -> Option<Self> {
        const MORE_PLACES: u32 = 4;
        if (self.head | divisor.head) & TAG != 0 || divisor.head & CURRENCY != 0 {
            return None;
        }
        let (top, bottom) = (shifted(self.body as i64, MORE_PLACES)?, divisor.body as i64);
        let (mut quotient, mut scale) =
            (top.checked_div(bottom)?, (self.scale() + MORE_PLACES).checked_sub(divisor.scale())?);
        if quotient * bottom != top {
            return None;
        }
        if scale >= MORE_PLACES && quotient % POWERS[MORE_PLACES as usize] == 0 {
            (quotient, scale) = (quotient / POWERS[MORE_PLACES as usize], scale - MORE_PLACES);
        }
        (scale <= MAX_SCALE)
            .then(|| Self::with_head((self.head | divisor.head) & !SCALE | u64::from(scale) << 8, quotient))
    }

    /// A small whole power whose result is exact in a machine word.
    #[inline(always)]
    pub fn quick_power(self, exponent: Self) -> Option<Self> {
        let times = u8::try_from(exponent.as_int()?).ok().map(u32::from)?;
        if self.head & (TAG | CURRENCY) != 0 {
            return None;
        }
        let (base, scale) = Number::from_parts((self.body as i64).into(), self.scale()).normalized().parts();
        let head = (self.head | exponent.head) & TAINT_BIT | u64::from(scale * times) << 8;
        (scale * times <= MAX_SCALE).then_some(Self::with_head(head, (base as i64).checked_pow(times)?))
    }

    #[inline(always)]
    pub fn quick_negate(self) -> Option<Self> {
        (self.head & TAG == 0).then_some(Self::with_head(self.head, (self.body as i64).checked_neg()?))
    }

    #[inline(always)]
    pub fn quick_abs(self) -> Option<Self> {
        (self.head & TAG == 0).then_some(Self::with_head(self.head, (self.body as i64).checked_abs()?))
    }

    /// One more than a whole number.
    #[inline(always)]
    pub fn quick_successor(self) -> Option<Self> {
        Some(Self::with_head(self.head, self.as_int()?.checked_add(1)?))
    }

    #[inline(always)]
    pub fn quick_floor_divide(self, other: Self) -> Option<Self> {
        let (left, right, head) = self.aligned(other)?;
        (right > 0 && head & CURRENCY == 0).then(|| Self::with_head(head & TAINT_BIT, left.div_euclid(right)))
    }

    #[inline(always)]
    pub fn quick_remainder(self, other: Self) -> Option<Self> {
        let (left, right, head) = self.aligned(other)?;
        (right > 0 && head & CURRENCY == 0).then(|| Self::with_head(head, left.rem_euclid(right)))
    }

    /// `round(self, places)`.
    #[inline(always)]
    pub fn quick_round(self, places: u32) -> Option<Self> {
        if self.tag() != tag::NUMBER {
            return None;
        }
        let Some(excess @ 1..) = self.scale().checked_sub(places) else { return Some(self) };
        let mantissa = rounded_quotient(self.body as i64, *POWERS.get(excess as usize)?)?;
        Some(Self::with_head(self.head & !SCALE | u64::from(places) << 8, mantissa))
    }

    /// `round(self / divisor, places)` in one division.
    ///
    /// Rounding the quotient to 28 digits first changes the result only if a 4 and then nothing but 9s follow the
    /// last place kept. A run of 9s is never longer than the divisor, and the bounds here leave room for a longer one.
    #[inline(always)]
    pub fn quick_round_quotient(self, divisor: Self, places: u32) -> Option<Self> {
        if (self.head | divisor.head) & TAG != 0 || divisor.head & CURRENCY != 0 || places > 7 {
            return None;
        }
        let (top, bottom) = (self.body as i64, divisor.body as i64);
        let mantissa = match (places + divisor.scale()).checked_sub(self.scale()) {
            Some(zeros) => rounded_quotient(shifted(top, zeros)?, bottom)?,
            None => rounded_quotient(top, shifted(bottom, self.scale() - places - divisor.scale())?)?,
        };
        Some(Self::with_head((self.head | divisor.head) & !SCALE | u64::from(places) << 8, mantissa))
    }

    /// `min` of two amounts if `wanted` is `Less`, and `max` if it is `Greater`.
    #[inline(always)]
    pub fn quick_pick(self, other: Self, wanted: Ordering) -> Option<Self> {
        let (left, right, _) = self.aligned(other)?;
        Some(if right.cmp(&left) == wanted { other.tainted_by(self) } else { self.tainted_by(other) })
    }

    #[inline(always)]
    pub fn quick_order(self, other: Self) -> Option<Ordering> {
        if let Some((left, right, _)) = self.aligned(other) {
            Some(left.cmp(&right))
        } else if self.is_short_text() && other.is_short_text() {
            Some(self.short_text_rank().cmp(&other.short_text_rank()))
        } else {
            None
        }
    }

    /// Whether it is less than `other`, or greater.
    #[inline(always)]
    pub fn quick_is(self, wanted: Ordering, other: Self) -> Option<bool> {
        if let Some((left, right, _)) = self.aligned(other) {
            return Some(left.cmp(&right) == wanted);
        }
        self.quick_order(other).map(|order| order == wanted)
    }

    /// A comparison as a value.
    #[inline(always)]
    pub fn quick_compare(self, op: CompareOp, other: Self) -> Option<Self> {
        let is_ordering = !matches!(op, CompareOp::In | CompareOp::NotIn | CompareOp::Is | CompareOp::IsNot);
        let order = if is_ordering { self.quick_order(other)? } else { return None };
        Some(Self::bool(op.holds_for(order)).tainted_by(self).tainted_by(other))
    }

    #[inline(always)]
    pub fn quick_equals(self, other: Self) -> Option<bool> {
        if (self.head | other.head) as u8 & tag::SHORT_TEXT != 0 {
            // Only a short text can equal a short text. Comparing it with most other values may be an error or raise a
            // notice, which the general path decides.
            let is_usual = (self.head & other.head) as u8 & tag::SHORT_TEXT != 0 || self.is_none() || other.is_none();
            is_usual.then(|| self.is_identical(other))
        } else {
            self.aligned(other).map(|(left, right, _)| left == right)
        }
    }

    /// A number that orders short texts as their characters do: the bytes, first one highest, then the length.
    #[inline(always)]
    pub(crate) fn short_text_rank(self) -> u128 {
        self.packed_text().swap_bytes() | (self.head & SHORT_TEXT_BYTES as u64) as u128
    }

    /// The mantissa at `scale`, which is at least the value's own.
    #[inline]
    pub(crate) fn quick_mantissa_at(self, scale: u32) -> Option<i64> {
        if self.tag() == tag::NUMBER { shifted(self.body as i64, scale - self.scale()) } else { None }
    }
}
