//! Natural logarithms of many values at once, which equal [`f32::ln`]'s to the last bit.
//!
//! A series that the compiler can vectorise is summed in 64 bits. That settles the 32-bit answer
//! unless it lies very near halfway between two floats, where the caller must ask `ln`.

use std::f64::consts::LN_2;

/// More than the error of the series, and that of `ln` before it rounds.
const DOUBT: f64 = 3e-9;

/// The logarithm, or NaN where the series does not settle it.
#[inline(always)]
pub fn estimate(value: f32) -> f32 {
    // The value is `rest` times two to the `power`, with `rest` from √½ to √2.
    let bits = value.to_bits() as i32;
    let power = bits.wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let rest = f32::from_bits(bits.wrapping_sub(power << 23) as u32);
    let ratio = f64::from(rest - 1.0) / (f64::from(rest) + 1.0);
    let (square, fourth) = (ratio * ratio, (ratio * ratio) * (ratio * ratio));
    let tail = (2.0 / 5.0 + 2.0 / 7.0 * square) + 2.0 / 9.0 * fourth;
    let sum = f64::from(power) * LN_2 + ratio * ((2.0 + 2.0 / 3.0 * square) + fourth * tail);
    let (low, high) = ((sum - DOUBT) as f32, (sum + DOUBT) as f32);
    let is_settled = (low == high) & (value >= f32::MIN_POSITIVE) & value.is_finite();
    if is_settled { low } else { f32::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_equals_the_standard_logarithm_and_seldom_needs_it() {
        let odd = [0.0, -0.0, 1.0, f32::INFINITY, f32::MAX];
        for value in (0..=u32::MAX).step_by(997).map(f32::from_bits).chain(odd) {
            let ours = estimate(value);
            assert!(ours.is_nan() || ours == value.ln(), "{value}");
        }
        let unsettled = (15..200_000).filter(|&metres| estimate(metres as f32).is_nan());
        assert!(unsettled.count() < 2000);
    }
}
