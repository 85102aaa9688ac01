//! Canonical correlation analysis (Hotelling 1936): the correlation between two sets of variables, invariant to any
//! invertible linear map of either.

use ndarray::{Array2, ArrayView2, Axis, s};

use super::Predictions;
use crate::math::{
    linalg::{compute_eigendecomposition, compute_whitening_matrix, multiply_matrices},
    statistics::{centre_rows, compute_correlation, compute_covariance, compute_mean_products},
};

/// The canonical directions of two sets of variables, `a` and `b`, and the linear regression of `b` on `a`.
pub struct Cca {
    /// For `a` and for `b`, shape `[pair, variable]`, in decreasing order of correlation. There are as many pairs as
    /// the smaller set has variables, and each is uncorrelated with the others.
    pub directions: [Array2<f64>; 2],
    /// Shape `[b variable, a variable]`.
    regression_weights: Array2<f64>,
    /// Shape `[b variable, 1]`.
    regression_bias: Array2<f64>,
}

impl Cca {
    /// Fits to `a` and `b`, each with shape `[variable, example]`. `ridge` is added to each variance.
    pub fn fit(a: ArrayView2<f64>, b: ArrayView2<f64>, ridge: f64) -> Self {
        let [mean_a, mean_b] =
            [a.view(), b.view()].map(|values| values.sum_axis(Axis(1)).insert_axis(Axis(1)) / values.ncols() as f64);
        let (a, b) = (centre_rows(a.to_owned()), centre_rows(b.to_owned()));
        let [whitening_a, whitening_b] =
            [&a, &b].map(|values| compute_whitening_matrix(compute_covariance(values.view(), ridge).view()));
        let cross_covariance = compute_mean_products(b.view(), a.view());
        let regression_weights = cross_covariance.dot(&whitening_a).dot(&whitening_a);
        Self {
            directions: compute_canonical_directions(&whitening_a, &whitening_b, &cross_covariance, usize::MAX),
            regression_bias: mean_b - regression_weights.dot(&mean_a),
            regression_weights,
        }
    }

    /// Fits one CCA to each module, with its outputs as `a` and its ground truth as `b`.
    pub fn fit_per_module(predictions: Predictions) -> Vec<Self> {
        predictions.iter_modules().map(|(outputs, ground_truth)| Self::fit(outputs, ground_truth, 0.0)).collect()
    }

    /// Returns the correlation of `a` and `b` along each pair of directions. On the examples given to [`Self::fit`] it
    /// is biased upwards, so pass held-out ones.
    pub fn compute_correlations(&self, a: ArrayView2<f64>, b: ArrayView2<f64>) -> Vec<f64> {
        let variates_a = multiply_matrices(self.directions[0].view(), a);
        let variates_b = multiply_matrices(self.directions[1].view(), b);
        variates_a.outer_iter().zip(variates_b.outer_iter()).map(|(a, b)| compute_correlation(a, b)).collect()
    }

    /// Returns the least-squares prediction of `b` from `a`. Both have shape `[variable, example]`.
    pub fn predict_targets(&self, a: ArrayView2<f64>) -> Array2<f64> {
        multiply_matrices(self.regression_weights.view(), a) + &self.regression_bias
    }
}

/// Returns at most `max_pair_count` directions for `a` and for `b`. `cross_covariance` has shape
/// `[b variable, a variable]`.
pub(super) fn compute_canonical_directions(
    whitening_a: &Array2<f64>,
    whitening_b: &Array2<f64>,
    cross_covariance: &Array2<f64>,
    max_pair_count: usize,
) -> [Array2<f64>; 2] {
    let pair_count = max_pair_count.min(cross_covariance.nrows()).min(cross_covariance.ncols());
    // In whitened coordinates, the directions are the singular vectors of the cross-covariance.
    let whitened = whitening_b.dot(&cross_covariance.dot(whitening_a));
    let (_, eigenvectors) = compute_eigendecomposition(whitened.dot(&whitened.t()).view());
    let directions_b = eigenvectors.slice(s![.., ..pair_count]).reversed_axes();
    let mut directions_a = directions_b.dot(&whitened);
    for mut direction in directions_a.rows_mut() {
        direction /= direction.dot(&direction).sqrt().max(f64::MIN_POSITIVE);
    }
    [directions_a.dot(whitening_a), directions_b.dot(whitening_b)]
}

/// Returns `[min, max]` of the absolute canonical correlations between the outputs and the ground truth of `scored`,
/// each averaged over modules. The directions are fitted to `training`.
pub fn compute_canonical_correlation_range(training: Predictions, scored: Predictions) -> [f64; 2] {
    let module_ccas = Cca::fit_per_module(training);
    let module_count = module_ccas.len() as f64;
    let (mut mean_min, mut mean_max) = (0.0, 0.0);
    for (cca, (outputs, ground_truth)) in module_ccas.iter().zip(scored.iter_modules()) {
        let correlations = cca.compute_correlations(outputs, ground_truth);
        mean_min += correlations.iter().fold(1.0, |min, correlation| correlation.abs().min(min)) / module_count;
        mean_max += correlations.iter().fold(0.0, |max, correlation| correlation.abs().max(max)) / module_count;
    }
    [mean_min, mean_max]
}
