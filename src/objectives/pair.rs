//! Extends an objective for two modules to a row of M modules, by averaging over neighbouring pairs.
//!
//! ```text
//! Σ_m f(y_m, y_m+1) / (M - 1)
//! ```

use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis};

/// The value of an objective of two outputs a and b, and its gradient with respect to each.
pub struct PairOutput<Gradient> {
    pub value: f64,
    /// Same shape as a.
    pub gradient_a: Gradient,
    /// Same shape as b.
    pub gradient_b: Gradient,
}

/// Returns `(value, gradient)` of the mean of `evaluate_pair` over neighbouring modules.
/// `outputs` and the gradient are `[module, output, example]`.
pub(super) fn average_over_neighbours(
    outputs: ArrayView3<f64>,
    evaluate_pair: impl Fn(ArrayView2<f64>, ArrayView2<f64>) -> PairOutput<Array2<f64>>,
) -> (f64, Array3<f64>) {
    let pair_count = outputs.len_of(Axis(0)) - 1;
    let pair_weight = 1.0 / pair_count as f64;
    let mut value = 0.0;
    let mut gradient = Array3::zeros(outputs.dim());
    for left_module in 0..pair_count {
        let right_module = left_module + 1;
        let pair = evaluate_pair(outputs.index_axis(Axis(0), left_module), outputs.index_axis(Axis(0), right_module));
        value += pair_weight * pair.value;
        gradient.index_axis_mut(Axis(0), left_module).scaled_add(pair_weight, &pair.gradient_a);
        gradient.index_axis_mut(Axis(0), right_module).scaled_add(pair_weight, &pair.gradient_b);
    }
    (value, gradient)
}
