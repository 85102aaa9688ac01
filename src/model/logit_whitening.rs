//! Initialises discrete Imax from a continuous warm-up.
//!
//! Eq. 7.1 is invariant to linear maps of the outputs, so it can separate the classes and still leave the softmax
//! saturated or uniform. Whitening spreads the logits evenly. That leaves a free rotation, which is chosen by the
//! discrete objective.

use ndarray::{Array2, Array3, ArrayView3, Axis, s};

use super::Trainer;
use crate::{
    math::{
        linalg::{compute_whitening_matrix, multiply_matrices},
        random::{Rng, sample_normal},
        statistics::{centre_rows, compute_covariance},
    },
    network::Architecture,
    objectives::Imax,
};

const CANDIDATE_ROTATION_COUNT: usize = 12;
const MAX_EXAMPLE_COUNT: usize = 256;
/// The logits' standard deviation afterwards: confident, but far from saturation.
const TARGET_STD: f64 = 2.0;

/// Rewrites the output layer of `trainer` so that `logits[module, output, example]`, its current outputs for some
/// training examples, become centred and white. No labels are used.
pub fn whiten_logits(
    trainer: &mut Trainer,
    architecture: &Architecture,
    logits: ArrayView3<f64>,
    imax: Imax,
    rng: &mut Rng,
) {
    let (module_count, unit_count, example_count) = logits.dim();
    let logits = logits.slice(s![.., .., ..example_count.min(MAX_EXAMPLE_COUNT)]);
    let centred_logits = centre_rows(logits.to_owned());

    // A softmax depends only on differences between logits, so the contrasts with the last unit are whitened.
    let contrast_count = (unit_count - 1).max(1);
    let contrasts = Array2::from_shape_fn((contrast_count, unit_count), |(row, unit)| {
        f64::from(unit == row) - f64::from(unit == contrast_count)
    });
    let covariance =
        centred_logits.outer_iter().fold(Array2::zeros((contrast_count, contrast_count)), |sum, module| {
            sum + compute_covariance(multiply_matrices(contrasts.view(), module).view(), 0.0) / module_count as f64
        });
    let whitening = compute_whitening_matrix(covariance.view()).dot(&contrasts) * TARGET_STD;

    let compute_information = |transform: &Array2<f64>| {
        let mut transformed = Array3::zeros(logits.dim());
        for (mut transformed, module) in transformed.outer_iter_mut().zip(centred_logits.outer_iter()) {
            transformed.assign(&multiply_matrices(transform.view(), module));
        }
        imax.evaluate_outputs(transformed.view()).0
    };
    let (_, transform) = (0..CANDIDATE_ROTATION_COUNT)
        .map(|_| sample_orthonormal_basis(unit_count, contrast_count, rng).dot(&whitening))
        .map(|transform| (compute_information(&transform), transform))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there is at least one candidate");

    let module_means = logits.mean_axis(Axis(2)).expect("there is at least one example");
    trainer.update_weights(|weights, _| {
        let layer = architecture.iter_layers().last().expect("there is an output layer");
        let modules_per_weight_set = module_count / architecture.count_weight_sets();
        for (index, means) in module_means.axis_chunks_iter(Axis(0), modules_per_weight_set).enumerate() {
            let mut matrix = layer.view_matrix_mut(&mut weights[architecture.get_weight_range(index)]);
            let mean = means.mean_axis(Axis(0)).expect("a weight set has at least one module");
            matrix.row_mut(layer.input_size).scaled_add(-1.0, &mean);
            let transformed = matrix.dot(&transform.t());
            matrix.assign(&transformed);
        }
    });
}

/// Returns a random `[unit_count, column_count]` matrix with orthonormal columns, each of which sums to zero unless
/// `unit_count` is 1.
fn sample_orthonormal_basis(unit_count: usize, column_count: usize, rng: &mut Rng) -> Array2<f64> {
    if unit_count == 1 {
        return Array2::ones((1, 1));
    }
    let rows = centre_rows(Array2::from_shape_simple_fn((column_count, unit_count), || sample_normal(rng)));
    rows.t().dot(&compute_whitening_matrix(rows.dot(&rows.t()).view()))
}
