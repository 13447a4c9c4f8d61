//! Counting, adding and dropping the decimal digits of a magnitude.

use ethnum::U256;

pub(crate) const POWERS: [u128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// How many times each power goes into the largest `u128`.
const RECIPROCALS: [u128; 39] = {
    let mut reciprocals = [0; 39];
    let mut exponent = 0;
    while exponent < reciprocals.len() {
        reciprocals[exponent] = u128::MAX / POWERS[exponent];
        exponent += 1;
    }
    reciprocals
};

#[inline(always)]
pub(super) fn digits(magnitude: u128) -> i32 {
    // 1233 / 4096 is just under log10(2), so the guess is right or one short.
    let guess = ((128 - magnitude.leading_zeros()) * 1233) >> 12;
    guess as i32 + i32::from(magnitude >= POWERS[guess as usize])
}

/// `magnitude * 10^zeros`, if that fits.
#[inline(always)]
pub(super) fn with_zeros(magnitude: u128, zeros: u32) -> Option<u128> {
    (magnitude <= *RECIPROCALS.get(zeros as usize)?).then(|| magnitude * POWERS[zeros as usize])
}

/// The digits before the last `count`, and those last ones. `count` is at most 38.
#[inline(always)]
pub(super) fn split_digits(magnitude: u128, count: u32) -> (u128, u128) {
    let power = POWERS[count as usize];
    if let (Ok(magnitude), Ok(power)) = (u64::try_from(magnitude), u64::try_from(power)) {
        return if count == 0 {
            (magnitude.into(), 0)
        } else {
            ((magnitude / power).into(), (magnitude % power).into())
        };
    }
    // Multiplying is quicker than a long division. The quotient is right or one short.
    let (_, quotient) = magnitude.carrying_mul(RECIPROCALS[count as usize], 0);
    let rest = magnitude - quotient * power;
    if rest < power { (quotient, rest) } else { (quotient + 1, rest - power) }
}

/// Drops the last `count` digits, rounding half up.
#[inline(always)]
pub(super) fn drop_digits(magnitude: u128, count: u32) -> u128 {
    match POWERS.get(count as usize) {
        Some(_) if count == 0 => magnitude,
        Some(power) => {
            let (kept, dropped) = split_digits(magnitude, count);
            kept + u128::from(dropped >= power / 2)
        }
        None => 0,
    }
}

/// The exact product, as its leading 37 or more digits and how many were cut off.
#[inline(always)]
pub(super) fn narrow_product(left: u128, right: u128) -> (u128, i32) {
    narrow(wide_product(left, right))
}

#[inline(always)]
pub(super) fn wide_product(left: u128, right: u128) -> U256 {
    let (low, high) = left.carrying_mul(right, 0);
    U256::from_words(high, low)
}

/// The leading 37 or more digits, and how many were cut off.
#[inline(always)]
pub(super) fn narrow(magnitude: U256) -> (u128, i32) {
    let (high, low) = magnitude.into_words();
    if high == 0 {
        return (low, 0);
    }
    let dropped = digits(high);
    match POWERS.get(dropped as usize) {
        Some(power) => (long_division(magnitude, *power), dropped),
        None => ((magnitude / POWERS[38] / 10).as_u128(), dropped),
    }
}

/// A quotient that is known to fit 128 bits.
#[inline(always)]
pub(super) fn long_division(dividend: U256, divisor: u128) -> u128 {
    match dividend.into_words() {
        (0, low) => low / divisor,
        (high, low) if divisor >> 64 == 0 => {
            let upper = high << 64 | low >> 64;
            let first = upper / divisor;
            let lower = (upper - first * divisor) << 64 | u128::from(low as u64);
            (first << 64) | (lower / divisor)
        }
        _ => (dividend / divisor).as_u128(),
    }
}
