//! The elementwise operators.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{Level, dispatch, f32x4, f32x16, prelude::*};

use crate::{
    autodiff::{BinaryOperator, UnaryOperator},
    math::simd::{clamp_max, clamp_min, evaluate_polynomial, splat_constant},
};

/// The number of values in each iteration. Narrower instruction sets use several vectors, which unrolls the loops.
/// [`apply_unary`] and [`apply_binary`] ignore any remainder.
pub const VECTOR_LENGTH: usize = 16;

const MANTISSA_BIT_COUNT: u32 = 23;
/// 2²³. Adding it to a small non-negative number rounds that to an integer, stored in the lowest mantissa bits.
pub const ROUNDING_OFFSET: f32 = (1 << MANTISSA_BIT_COUNT) as f32;
const EXPONENT_BIAS: f32 = 127.0;
/// `exp(x)` is flushed to 0 for `x` below this, so it is never subnormal.
const MIN_EXP_ARGUMENT: f32 = -86.5;

/// Sets each element of `output` to `operator` of the same element of `input`.
pub fn apply_unary(operator: UnaryOperator, input: &[f32], output: &mut [f32]) {
    dispatch!(Level::new(), simd => {
        macro_rules! map_vectors {
            (|$x:ident| $result:expr) => {
                for (input, output) in input.as_chunks().0.iter().zip(output.as_chunks_mut().0) {
                    let $x = f32x16::load_array_ref(simd, input);
                    $result.store_array(output);
                }
            };
        }
        let [zero, one] = [splat(simd, 0.0), splat(simd, 1.0)];
        match operator {
            UnaryOperator::Negate => map_vectors!(|x| -x),
            UnaryOperator::Abs => map_vectors!(|x| x.abs()),
            UnaryOperator::Sqrt => map_vectors!(|x| x.sqrt()),
            UnaryOperator::Exp => map_vectors!(|x| compute_exp(x)),
            UnaryOperator::Log => map_vectors!(|x| compute_log(x)),
            UnaryOperator::Tanh => map_vectors!(|x| compute_tanh(x)),
            UnaryOperator::Sigmoid => map_vectors!(|x| one / (one + compute_exp(-x))),
            UnaryOperator::Relu => map_vectors!(|x| clamp_min(x, zero)),
        }
    });
}

/// Sets each element of `output` to `operator` of the same elements of `left` and `right`.
pub fn apply_binary(operator: BinaryOperator, left: &[f32], right: &[f32], output: &mut [f32]) {
    dispatch!(Level::new(), simd => {
        macro_rules! map_vectors {
            (|$x:ident, $y:ident| $result:expr) => {{
                let inputs = left.as_chunks().0.iter().zip(right.as_chunks().0);
                for ((left, right), output) in inputs.zip(output.as_chunks_mut().0) {
                    let ($x, $y) = (f32x16::load_array_ref(simd, left), f32x16::load_array_ref(simd, right));
                    $result.store_array(output);
                }
            }};
        }
        let [zero, one] = [f32x16::splat(simd, 0.0), splat(simd, 1.0)];
        match operator {
            BinaryOperator::Add => map_vectors!(|x, y| x + y),
            BinaryOperator::Subtract => map_vectors!(|x, y| x - y),
            BinaryOperator::Multiply => map_vectors!(|x, y| x * y),
            BinaryOperator::Divide => map_vectors!(|x, y| x / y),
            BinaryOperator::Maximum => map_vectors!(|x, y| clamp_min(x, y)),
            BinaryOperator::Greater => map_vectors!(|x, y| x.simd_gt(y).select(one, zero)),
            BinaryOperator::Equal => map_vectors!(|x, y| x.simd_eq(y).select(one, zero)),
            BinaryOperator::Power => output.iter_mut().zip(left).zip(right).for_each(|((z, x), y)| *z = x.powf(*y)),
        }
    });
}

/// How [`update_values`] combines a value with an operand.
#[derive(Clone, Copy)]
pub enum Update {
    Add,
    /// Ignores an operand that is NaN.
    Maximum,
    /// Zeroes the value unless the operand is positive.
    Mask,
}

/// Combines each of `values` with the same element of `operands`, which may be longer.
pub fn update_values(update: Update, operands: &[f32], values: &mut [f32]) {
    let (operand_chunks, remaining_operands) = operands[..values.len()].as_chunks::<VECTOR_LENGTH>();
    let (chunks, remainder) = values.as_chunks_mut();
    dispatch!(Level::new(), simd => {
        for (chunk, operands) in chunks.iter_mut().zip(operand_chunks) {
            let (values, operands) = (f32x16::load_array_ref(simd, chunk), f32x16::load_array_ref(simd, operands));
            update_vector(update, values, operands).store_array(chunk);
        }
        for (value, &operand) in remainder.iter_mut().zip(remaining_operands) {
            *value = update_vector(update, f32x4::splat(simd, *value), f32x4::splat(simd, operand))[0];
        }
    });
}

#[inline(always)]
fn update_vector<S: Simd, V: SimdFloat<S, Element = f32>>(update: Update, values: V, operands: V) -> V {
    let zero = V::splat(values.token(), 0.0);
    match update {
        Update::Add => values + operands,
        Update::Maximum => clamp_min(values, operands),
        Update::Mask => operands.simd_le(zero).select(zero, values),
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, value: f32) -> f32x16<S> {
    splat_constant(simd, value)
}

/// Returns `(2ⁿ⁻¹, 2 exp(r) - 2)`, where `x = n ln 2 + r` and `|r| <= ln 2 / 2`. Requires `-86.5 <= x <= 89`.
#[inline(always)]
fn split_exponential<S: Simd>(x: f32x16<S>) -> (f32x16<S>, f32x16<S>) {
    const TAYLOR_COEFFICIENTS: [f32; 7] = [2.0, 1.0, 1.0 / 3.0, 1.0 / 12.0, 1.0 / 60.0, 1.0 / 360.0, 1.0 / 2520.0];
    /// The leading bits of ln 2, whose product with `n` is exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let simd = x.token();
    let offset = splat(simd, ROUNDING_OFFSET + EXPONENT_BIAS - 1.0);
    let biased_exponent = x.mul_add(splat(simd, LOG2_E), offset);
    let n = biased_exponent - offset;
    let remainder = n.mul_add(splat(simd, -LN_2_LOW), n.mul_add(splat(simd, -LN_2_HIGH), x));
    let scale = f32x16::from_bits(biased_exponent.to_bits() << MANTISSA_BIT_COUNT);
    (scale, remainder * evaluate_polynomial(&TAYLOR_COEFFICIENTS, remainder))
}

#[inline(always)]
fn compute_exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let simd = x.token();
    let min_argument = splat(simd, MIN_EXP_ARGUMENT);
    let (scale, excess) = split_exponential(clamp_max(clamp_min(x, min_argument), splat(simd, 89.0)));
    x.simd_lt(min_argument).select(f32x16::splat(simd, 0.0), scale * (excess + splat(simd, 2.0)))
}

/// Computes `tanh(x) = m / (m + 2)`, where `m = exp(2x) - 1`, without cancellation near 0.
#[inline(always)]
fn compute_tanh<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let simd = x.token();
    let (scale, excess) = split_exponential(clamp_max(clamp_min(x + x, splat(simd, -20.0)), splat(simd, 20.0)));
    let two = splat(simd, 2.0);
    let m = scale.mul_add(excess, scale.mul_add(two, splat(simd, -1.0)));
    m / (m + two)
}

/// Computes `ln(x) = n ln 2 + 2 artanh((m - 1) / (m + 1))`, where `x = 2ⁿ m` and `√½ <= m < √2`.
#[inline(always)]
fn compute_log<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    const ARTANH_COEFFICIENTS: [f32; 5] = [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0];
    let simd = x.token();
    let bits = x.to_bits() + (1.0_f32.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent =
        f32x16::from_bits((bits >> MANTISSA_BIT_COUNT) | ROUNDING_OFFSET.to_bits()) - (ROUNDING_OFFSET + EXPONENT_BIAS);
    let mantissa = f32x16::from_bits((bits & ((1 << MANTISSA_BIT_COUNT) - 1)) + FRAC_1_SQRT_2.to_bits());
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let result = exponent.mul_add(LN_2, ratio * evaluate_polynomial(&ARTANH_COEFFICIENTS, ratio * ratio));
    // The square root has the right value for infinity, NaN and negative numbers.
    let special_result = x.simd_eq(0.0).select(f32x16::splat(simd, f32::NEG_INFINITY), x.sqrt());
    (x.simd_gt(0.0) & x.simd_lt(f32::INFINITY)).select(result, special_result)
}
