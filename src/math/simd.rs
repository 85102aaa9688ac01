//! Clamping, transposition, polynomials and `tanh` on SIMD vectors.

use fearless_simd::{f32x4, prelude::*};

/// Broadcasts `value` to all lanes and hides it from the optimiser, so that it stays in a register.
/// V8 rebuilds a visible vector constant at each use.
#[inline(always)]
pub fn splat_constant<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, value: f32) -> V {
    V::splat(simd, std::hint::black_box(value))
}

/// Returns the lane-wise maximum of `value` and `min`, propagating NaN in `value`.
/// Compiles to one machine instruction, whereas wasm's `f32x4.max` takes eight.
#[inline(always)]
pub fn clamp_min<S: Simd, V: SimdFloat<S, Element = f32>>(value: V, min: V) -> V {
    combine_lanes(value, min, |value, min| if value < min { min } else { value })
}

/// The counterpart of [`clamp_min`].
#[inline(always)]
pub fn clamp_max<S: Simd, V: SimdFloat<S, Element = f32>>(value: V, max: V) -> V {
    combine_lanes(value, max, |value, max| if max < value { max } else { value })
}

#[inline(always)]
fn combine_lanes<S: Simd, V: SimdFloat<S, Element = f32>>(a: V, b: V, combine: impl Fn(f32, f32) -> f32) -> V {
    V::from_fn(a.token(), |lane| combine(a[lane], b[lane]))
}

/// Transposes a 4 x 4 matrix.
#[inline(always)]
pub fn transpose_vectors<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let (ac_low, ac_high) = a.interleave(c);
    let (bd_low, bd_high) = b.interleave(d);
    let (first, second) = ac_low.interleave(bd_low);
    let (third, fourth) = ac_high.interleave(bd_high);
    [first, second, third, fourth]
}

/// Evaluates a polynomial at `x` by Horner's method. `coefficients` are in order of increasing degree.
#[inline(always)]
pub fn evaluate_polynomial<S: Simd, V: SimdFloat<S>, const TERM_COUNT: usize>(
    coefficients: &[V::Element; TERM_COUNT],
    x: V,
) -> V {
    // Prevents constant folding: V8 loads a number from memory faster than it builds a vector constant.
    let coefficients = std::hint::black_box(coefficients);
    let mut result = V::splat(x.token(), coefficients[TERM_COUNT - 1]);
    for &coefficient in coefficients[..TERM_COUNT - 1].iter().rev() {
        result = result.mul_add(x, coefficient);
    }
    result
}

/// The factor by which callers multiply the argument of [`Tanh::evaluate_scaled`]. It makes the leading coefficient
/// of both polynomials 1, which saves two multiplications.
pub const TANH_SCALE: f64 = 0.027_746_381_47;

/// A rational minimax approximation of `tanh`, with a maximum error of 2e-6 on [-7, 7] and constant outside it.
#[derive(Clone, Copy)]
pub struct Tanh<V> {
    min_input: V,
    max_input: V,
    /// Coefficients of a monic cubic in x², in order of decreasing degree. `denominator` has the same form.
    numerator: [V; 3],
    denominator: [V; 3],
}

impl<V: Copy> Tanh<V> {
    /// Loads the coefficients into vectors. Call it outside the inner loop.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S) -> Self
    where
        V: SimdFloat<S, Element = f32>,
    {
        let splat = |value| splat_constant(simd, value);
        let limit = (7.0 * TANH_SCALE) as f32;
        Self {
            min_input: splat(-limit),
            max_input: splat(limit),
            numerator: [splat(0.441_955_74), splat(1.828_611_3e-2), splat(1.142_519_8e-4)],
            denominator: [splat(0.113_123_16), splat(1.879_921e-3), splat(3.170_079e-6)],
        }
    }

    /// Returns `tanh(scaled_input / TANH_SCALE)`.
    #[inline(always)]
    pub fn evaluate_scaled<S: Simd>(&self, scaled_input: V) -> V
    where
        V: SimdFloat<S, Element = f32>,
    {
        let x = clamp_max(clamp_min(scaled_input, self.min_input), self.max_input);
        let x_squared = x * x;
        let evaluate_cubic = |[a, b, c]: [V; 3]| (x_squared + a).mul_add(x_squared, b).mul_add(x_squared, c);
        x * evaluate_cubic(self.numerator) / evaluate_cubic(self.denominator)
    }
}
