//! Element-wise `exp` and `ln` of `f64` slices, in SIMD. Both are accurate to about 1e-13 and propagate NaN.

#![expect(clippy::redundant_closure, reason = "only a closure can be forced inline, which enables SIMD instructions")]

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{Level, dispatch, f64x4, prelude::*};

use super::simd::evaluate_polynomial;

const MANTISSA_BIT_COUNT: u32 = 52;
const MANTISSA_MASK: u64 = (1 << MANTISSA_BIT_COUNT) - 1;
/// 2⁵². Adding it to a small non-negative number rounds that to an integer, stored in the lowest mantissa bits.
const ROUNDING_OFFSET: f64 = (1_u64 << MANTISSA_BIT_COUNT) as f64;
const EXPONENT_BIAS: f64 = 1023.0;
/// `exp(x)` is flushed to 0 for `x` below this.
const MIN_EXP_ARGUMENT: f64 = -700.0;

/// Replaces each element `x` of `values` by `exp(x)`. Requires `x <= 700`.
pub fn apply_exp(values: &mut [f64]) {
    dispatch!(Level::new(), simd => map_in_place(simd, values, #[inline(always)] |x| compute_exp(x)));
}

/// Replaces each element `x` of `values` by `ln(x)`. `ln(0)` is about -709, so that `0 * ln(0)` evaluates to 0.
pub fn apply_log(values: &mut [f64]) {
    dispatch!(Level::new(), simd => map_in_place(simd, values, #[inline(always)] |x| compute_log(x)));
}

/// Computes `exp(x) = 2ⁿ exp(r)`, where `x = n ln 2 + r` and `|r| <= ln 2 / 2`, with a Taylor series for `exp(r)`.
#[inline(always)]
fn compute_exp<S: Simd>(x: f64x4<S>) -> f64x4<S> {
    const TAYLOR_COEFFICIENTS: [f64; 12] = {
        let mut coefficients = [1.0; 12];
        let mut degree = 1;
        while degree < coefficients.len() {
            coefficients[degree] = coefficients[degree - 1] / degree as f64;
            degree += 1;
        }
        coefficients
    };
    let biased_exponent = x * LOG2_E + (ROUNDING_OFFSET + EXPONENT_BIAS);
    let remainder = x - (biased_exponent - (ROUNDING_OFFSET + EXPONENT_BIAS)) * LN_2;
    let result = evaluate_polynomial(&TAYLOR_COEFFICIENTS, remainder)
        * f64x4::from_bits(biased_exponent.to_bits() << MANTISSA_BIT_COUNT);
    x.simd_lt(MIN_EXP_ARGUMENT).select(f64x4::splat(x.token(), 0.0), result)
}

/// Computes `ln(x) = n ln 2 + 2 artanh((m - 1) / (m + 1))`, where `x = 2ⁿ m` and `√½ <= m < √2`.
#[inline(always)]
fn compute_log<S: Simd>(x: f64x4<S>) -> f64x4<S> {
    const ARTANH_COEFFICIENTS: [f64; 8] =
        [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0];
    let bits = x.to_bits() + (1.0_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent =
        f64x4::from_bits((bits >> MANTISSA_BIT_COUNT) | ROUNDING_OFFSET.to_bits()) - (ROUNDING_OFFSET + EXPONENT_BIAS);
    let mantissa = f64x4::from_bits((bits & MANTISSA_MASK) + FRAC_1_SQRT_2.to_bits());
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    x.is_nan().select(x, exponent * LN_2 + ratio * evaluate_polynomial(&ARTANH_COEFFICIENTS, ratio * ratio))
}

/// Applies `function` to `values`, four elements at a time.
#[inline(always)]
fn map_in_place<S: Simd>(simd: S, values: &mut [f64], function: impl Fn(f64x4<S>) -> f64x4<S>) {
    let (chunks, remainder) = values.as_chunks_mut::<4>();
    for chunk in chunks {
        function(f64x4::load_array_ref(simd, chunk)).store_array(chunk);
    }
    for value in remainder {
        *value = function(f64x4::splat(simd, *value))[0];
    }
}
