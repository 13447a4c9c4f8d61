//! Natural logarithms and their inverse, right to 24 digits, in binary fixed point.
//!
//! Both use Briggs' method: a number is a product of factors `1 + 2^-k`, whose logarithms are in a table, and
//! multiplying by one takes only a shift and an addition. Whole numbers alone give the same result on every machine.

use super::digits::wide_product;

const FRACTION_BITS: u32 = 112;
const ONE: i128 = 1 << FRACTION_BITS;

/// `ln(1 + 2^-k)` for each `k`.
const LOGS: [i128; 29] = {
    let mut logs = [0; 29];
    let mut term = 1;
    while term <= FRACTION_BITS {
        // The series for `k = 0` would converge too slowly, so that one is `-ln(1 - 1/2)`.
        logs[0] += (ONE >> term) / term as i128;
        let mut k = 1;
        while k < logs.len() && k as u32 * term <= FRACTION_BITS {
            let size = (ONE >> (k as u32 * term)) / term as i128;
            logs[k] += if term % 2 == 1 { size } else { -size };
            k += 1;
        }
        term += 1;
    }
    logs
};
const LN_TWO: i128 = LOGS[0];
pub(super) const LN_TEN: i128 = 3 * LN_TWO + LOGS[2];

/// Of a whole number from 1 to 2^112.
pub(super) fn ln(whole: u128) -> i128 {
    let bits = u128::BITS - whole.leading_zeros();
    let (mut near_one, mut log) = ((whole << (FRACTION_BITS - bits)) as i128, i128::from(bits) * LN_TWO);
    for (k, factor) in LOGS.iter().enumerate().skip(1) {
        let larger = near_one + (near_one >> k);
        let fits = (larger - ONE - 1) >> 127;
        (near_one, log) = (near_one + (near_one >> k & fits), log - (factor & fits));
    }
    let gap = ONE - near_one;
    log - gap - times(gap, gap) / 2
}

/// `whole * e^log`, for a `log` from 0 to `ln 10`.
pub(super) fn times_exp(whole: u128, mut log: i128) -> u128 {
    let mut power = ONE;
    while log >= LN_TWO {
        (power, log) = (power * 2, log - LN_TWO);
    }
    for (k, factor) in LOGS.iter().enumerate().skip(1) {
        let fits = (factor - log - 1) >> 127;
        (power, log) = (power + (power >> k & fits), log - (factor & fits));
    }
    times(whole as i128, times(power, ONE + log + times(log, log) / 2)) as u128
}

/// Neither is negative.
fn times(left: i128, right: i128) -> i128 {
    (wide_product(left as u128, right as u128) >> FRACTION_BITS).as_i128()
}
