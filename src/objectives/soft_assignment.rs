//! Soft assignment of each example to the unit whose output x is closest to zero (Becker C.1 and appendix E).
//!
//! ```text
//! p_i = exp(-x_i² / width_i) / Σ_j exp(-x_j² / width_j)
//! ```
//!
//! p_i is unit i's responsibility for the example.

use ndarray::{Array2, ArrayView2};

use crate::math::{
    linalg::{build_matrix, get_contiguous_slice, get_contiguous_slice_mut},
    softmax::{apply_softmax, backpropagate_softmax},
    vectors::{compute_dot_product, multiply_elementwise, scale_values},
};

/// The gradients with respect to the arguments of [`compute_responsibilities`].
pub struct AssignmentGradients {
    /// `[unit, example]`.
    pub outputs: Array2<f64>,
    /// `[unit]`.
    pub widths: Vec<f64>,
}

/// Returns p, given one entry of `widths` per unit. `outputs` and p are `[unit, example]`.
pub fn compute_responsibilities(outputs: ArrayView2<f64>, widths: &[f64]) -> Array2<f64> {
    let example_count = outputs.ncols();
    let mut values = get_contiguous_slice(outputs).into_owned();
    for (row, width) in values.chunks_exact_mut(example_count.max(1)).zip(widths) {
        let factor = -width.recip();
        row.iter_mut().for_each(|x| *x = factor * x.powi(2));
    }
    apply_softmax(&mut values, example_count);
    build_matrix(outputs.dim(), values)
}

/// The backward pass of [`compute_responsibilities`]. The three arrays are `[unit, example]`.
pub fn backpropagate_responsibilities(
    outputs: ArrayView2<f64>,
    widths: &[f64],
    responsibilities: ArrayView2<f64>,
    responsibility_gradient: ArrayView2<f64>,
) -> AssignmentGradients {
    let example_count = outputs.ncols();
    let outputs = get_contiguous_slice(outputs);
    // Starts as the gradient with respect to the logits -x² / width, and is converted in place.
    let mut gradient = backpropagate_softmax(responsibilities, responsibility_gradient);
    let mut width_gradient = Vec::new();
    let gradient_rows = get_contiguous_slice_mut(&mut gradient).chunks_exact_mut(example_count);
    for ((gradient_row, x), width) in gradient_rows.zip(outputs.chunks_exact(example_count)).zip(widths) {
        multiply_elementwise(gradient_row, x);
        width_gradient.push(compute_dot_product(gradient_row, x) / (width * width));
        scale_values(gradient_row, -2.0 / width);
    }
    AssignmentGradients { outputs: gradient, widths: width_gradient }
}
