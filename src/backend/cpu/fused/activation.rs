//! The activation functions and their derivatives, on SIMD vectors.

use fearless_simd::prelude::*;

use super::block::Row;
use crate::{
    math::simd::{TANH_SCALE, Tanh, clamp_min, splat_constant},
    network::Activation,
};

/// Returns the factor by which [`apply_activation`] expects pre-activations to be multiplied.
/// It is folded into the packed weights, so it costs nothing per example.
pub fn get_preactivation_scale(activation: Activation) -> f64 {
    match activation {
        Activation::Sigmoid => 0.5 * TANH_SCALE,
        Activation::Tanh => TANH_SCALE,
        Activation::Relu => 1.0,
    }
}

/// Replaces the scaled pre-activations in the first `vector_count` vectors of each row by activations.
#[inline(always)]
pub fn apply_activation<S: Simd>(simd: S, activation: Activation, rows: &mut [Row], vector_count: usize) {
    let tanh = Tanh::new(simd);
    let half: S::f32s = splat_constant(simd, 0.5);
    let zero = splat_constant(simd, 0.0);
    match activation {
        Activation::Sigmoid => map_vectors(simd, rows, vector_count, |x| tanh.evaluate_scaled(x).mul_add(half, half)),
        Activation::Tanh => map_vectors(simd, rows, vector_count, |x| tanh.evaluate_scaled(x)),
        Activation::Relu => map_vectors(simd, rows, vector_count, |x| clamp_min(x, zero)),
    }
}

#[inline(always)]
fn map_vectors<S: Simd>(simd: S, rows: &mut [Row], vector_count: usize, function: impl Fn(S::f32s) -> S::f32s) {
    for row in rows {
        for vector in row.0[..(4 * vector_count).next_multiple_of(S::f32s::LEN)].chunks_exact_mut(S::f32s::LEN) {
            function(S::f32s::from_slice(simd, vector)).store_slice(vector);
        }
    }
}

/// Evaluates `$body` with `$compute_delta` bound to a closure `(y, negated_gradient) -> delta`, which backpropagates
/// through the activation function. `y` is the activation, and `negated_gradient` is minus the gradient with respect to
/// it: the sign saves a subtraction. As a macro, it compiles `$body` once for each activation function.
macro_rules! with_activation_derivative {
    ($simd:expr, $activation:expr, $compute_delta:ident => $body:expr) => {{
        let [minus_one, zero]: [f32x4<S>; 2] = [-1.0, 0.0].map(|value| crate::math::simd::splat_constant($simd, value));
        match $activation {
            Activation::Sigmoid => {
                let $compute_delta = |y: f32x4<S>, negated_gradient: f32x4<S>| (y + minus_one) * y * negated_gradient;
                $body
            }
            Activation::Tanh => {
                let $compute_delta =
                    |y: f32x4<S>, negated_gradient: f32x4<S>| y.mul_add(y, minus_one) * negated_gradient;
                $body
            }
            Activation::Relu => {
                let $compute_delta =
                    |y: f32x4<S>, negated_gradient: f32x4<S>| y.simd_gt(zero).select(zero - negated_gradient, zero);
                $body
            }
        }
    }};
}

pub(super) use with_activation_derivative;
