//! Discrete Imax (Becker A.1 and A.2): the mutual information between two modules' categorical outputs.
//!
//! ```text
//! P(i, j) = <a_i b_j>        I = Σ P(i, j) log P(i, j) / (P(i) P(j))
//! ```
//!
//! a and b are the modules' class probabilities: a sigmoid and its complement for one output unit (binary), and a
//! softmax for several (n-valued). Erratum: in the last lines of A.1, the second p_j should be 1 - p_j.

use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis, s};

use super::PairOutput;
use crate::math::{
    linalg::{build_matrix, get_contiguous_slice, multiply_matrices},
    softmax::{apply_softmax, backpropagate_softmax},
    statistics::compute_mean_products,
};

/// Added to each entry of a distribution, so that an unused class has a finite logarithm.
pub const PROBABILITY_FLOOR: f64 = 1e-12;

/// Converts one module's `logits` (`[output, example]`) to probabilities (`[class, example]`).
/// A single output gives two classes.
pub fn compute_probabilities(logits: ArrayView2<f64>) -> Array2<f64> {
    let class_count = logits.nrows().max(2);
    let example_count = logits.ncols();
    // A sigmoid is a softmax over two classes, of which the second has a logit of 0.
    let mut probabilities = get_contiguous_slice(logits).into_owned();
    probabilities.resize(class_count * example_count, 0.0);
    apply_softmax(&mut probabilities, example_count);
    build_matrix((class_count, example_count), probabilities)
}

/// The backward pass of [`compute_probabilities`]. Returns the gradient with respect to the logits, which is
/// `[output_size, example]`.
pub fn backpropagate_probabilities(
    probabilities: ArrayView2<f64>,
    probability_gradient: ArrayView2<f64>,
    output_size: usize,
) -> Array2<f64> {
    backpropagate_softmax(probabilities, probability_gradient).slice_move(s![..output_size, ..])
}

/// Computes I and its gradients for the probabilities `a` and `b`, each `[class, example]`.
pub fn evaluate_pair(a: ArrayView2<f64>, b: ArrayView2<f64>) -> PairOutput<Array2<f64>> {
    let (value, joint_gradient) = compute_mutual_information(compute_mean_products(a, b));
    let coefficients = joint_gradient / a.ncols() as f64;
    PairOutput {
        value,
        gradient_a: multiply_matrices(coefficients.view(), b),
        gradient_b: multiply_matrices(coefficients.t(), a),
    }
}

/// Returns `(value, gradient)` of I for one joint distribution pooled over all pairs of modules.
/// `probabilities` and the gradient are `[module, class, example]`.
pub fn evaluate_pooled(probabilities: ArrayView3<f64>) -> (f64, Array3<f64>) {
    let (module_count, _, example_count) = probabilities.dim();
    let (value, joint_gradient) = compute_mutual_information(compute_pooled_joint_distribution(probabilities));
    // Each module is the first of `module_count - 1` ordered pairs and the second of as many, hence the factor of 2.
    let coefficients = joint_gradient * (2.0 / (module_count * (module_count - 1) * example_count) as f64);
    // Each module's entry starts as the summed probabilities of the other modules.
    let mut gradient = &probabilities.sum_axis(Axis(0)).insert_axis(Axis(0)) - &probabilities;
    for mut module_gradient in gradient.outer_iter_mut() {
        let product = multiply_matrices(coefficients.view(), module_gradient.view());
        module_gradient.assign(&product);
    }
    (value, gradient)
}

/// Returns the mean joint distribution (`[class, class]`) over all ordered pairs of distinct modules, in time linear
/// in the module count. `probabilities` is `[module, class, example]`.
pub fn compute_pooled_joint_distribution(probabilities: ArrayView3<f64>) -> Array2<f64> {
    let module_count = probabilities.len_of(Axis(0));
    let probability_sums = probabilities.sum_axis(Axis(0));
    let all_pairs = compute_mean_products(probability_sums.view(), probability_sums.view());
    let distinct_pairs =
        probabilities.outer_iter().fold(all_pairs, |joint, module| joint - compute_mean_products(module, module));
    distinct_pairs.mapv_into(|entry| entry.max(0.0) / (module_count * (module_count - 1)) as f64)
}

/// Returns the mutual information of the distribution `joint`, and the pointwise mutual information of each entry.
/// The latter is the gradient with respect to `joint`, up to an additive constant that the softmax cancels.
fn compute_mutual_information(joint: Array2<f64>) -> (f64, Array2<f64>) {
    let joint = joint + PROBABILITY_FLOOR;
    let (marginal_a, marginal_b) = (joint.sum_axis(Axis(1)), joint.sum_axis(Axis(0)));
    let pointwise = Array2::from_shape_fn(joint.dim(), |(i, j)| (joint[[i, j]] / (marginal_a[i] * marginal_b[j])).ln());
    ((joint * &pointwise).sum(), pointwise)
}
