//! Batched softmax and its backward pass. Arrays and slices are `[unit, example]`, row-major, and the softmax
//! normalises over units.

use ndarray::{Array2, ArrayView2};

use super::{
    exp_log::{apply_exp, apply_log},
    linalg::{build_matrix, get_contiguous_slice},
    vectors::{add_products, add_scaled, multiply_elementwise},
};

/// Each example's `Σ exp(logit)`, stored as two factors so that it cannot overflow.
pub struct SoftmaxDenominators {
    max_logits: Vec<f64>,
    /// `1 / Σ exp(logit - max_logit)`.
    reciprocal_sums: Vec<f64>,
}

impl SoftmaxDenominators {
    /// Returns `ln Σ exp(logit)` for each example.
    pub fn into_log_sum_exp(mut self) -> Vec<f64> {
        apply_log(&mut self.reciprocal_sums);
        add_scaled(&mut self.max_logits, -1.0, &self.reciprocal_sums);
        self.max_logits
    }
}

/// Replaces the logits in `values` by probabilities.
pub fn apply_softmax(values: &mut [f64], example_count: usize) -> SoftmaxDenominators {
    let row_length = example_count.max(1);
    let mut max_logits = vec![f64::NEG_INFINITY; example_count];
    for row in values.chunks_exact(row_length) {
        for (max_logit, &logit) in max_logits.iter_mut().zip(row) {
            *max_logit = if *max_logit < logit { logit } else { *max_logit };
        }
    }
    values.chunks_exact_mut(row_length).for_each(|row| add_scaled(row, -1.0, &max_logits));
    apply_exp(values);

    let mut reciprocal_sums = vec![0.0; example_count];
    values.chunks_exact(row_length).for_each(|row| add_scaled(&mut reciprocal_sums, 1.0, row));
    reciprocal_sums.iter_mut().for_each(|sum| *sum = sum.recip());
    values.chunks_exact_mut(row_length).for_each(|row| multiply_elementwise(row, &reciprocal_sums));
    SoftmaxDenominators { max_logits, reciprocal_sums }
}

/// Replaces `gradient`, taken with respect to the softmax's `probabilities`, by the gradient with respect to its
/// logits.
pub fn backpropagate_softmax_in_place(probabilities: &[f64], gradient: &mut [f64], example_count: usize) {
    let row_length = example_count.max(1);
    let mut expected_gradient = vec![0.0; example_count];
    for (probability_row, gradient_row) in probabilities.chunks_exact(row_length).zip(gradient.chunks_exact(row_length))
    {
        add_products(&mut expected_gradient, probability_row, gradient_row);
    }
    gradient.chunks_exact_mut(row_length).for_each(|row| add_scaled(row, -1.0, &expected_gradient));
    multiply_elementwise(gradient, probabilities);
}

/// Returns the softmax of each column of `logits`.
///
/// ```
/// use coherence_playground::math::softmax::compute_softmax;
/// use ndarray::array;
///
/// // Two units and one example.
/// let probabilities = compute_softmax(array![[0.0], [3.0_f64.ln()]].view());
/// assert!((probabilities[[1, 0]] - 0.75).abs() < 1e-12);
/// ```
pub fn compute_softmax(logits: ArrayView2<f64>) -> Array2<f64> {
    let mut probabilities = get_contiguous_slice(logits).into_owned();
    apply_softmax(&mut probabilities, logits.ncols());
    build_matrix(logits.dim(), probabilities)
}

/// Returns the gradient with respect to the logits, given the softmax's `probabilities` and `probability_gradient`.
pub fn backpropagate_softmax(probabilities: ArrayView2<f64>, probability_gradient: ArrayView2<f64>) -> Array2<f64> {
    let mut gradient = get_contiguous_slice(probability_gradient).into_owned();
    backpropagate_softmax_in_place(&get_contiguous_slice(probabilities), &mut gradient, probability_gradient.ncols());
    build_matrix(probability_gradient.dim(), gradient)
}
