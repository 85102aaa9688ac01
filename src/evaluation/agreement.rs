//! A label-free score: the correlation between two views' features, with a permutation test of its significance.

use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView3, Axis, aview1, s};
use rand::seq::SliceRandom;

use super::Cca;
use crate::math::{
    linalg::multiply_matrices,
    random::Rng,
    statistics::{centre_rows, compute_centred_variance, compute_correlation},
};

/// Independent views exceed the maximum score of this many permutations with probability 1/20.
const PERMUTATION_COUNT: usize = 19;
/// In standard errors. A normal statistic exceeds it 2% of the time.
const CRITICAL_VALUE: f64 = 2.05;

/// The affine map from each view's features to its canonical variates.
pub struct CanonicalTransform {
    /// For each view, shape `[variate, feature]`.
    directions: [Array2<f64>; 2],
    /// Shape `[view, feature]`.
    means: Array2<f64>,
}

impl CanonicalTransform {
    /// Fits to `features[view, feature, example]`. On those examples, a view's variates are standardised,
    /// are uncorrelated, and are in decreasing order of correlation with the other view's.
    pub fn fit(features: ArrayView3<f64>) -> Self {
        let cca = Cca::fit(features.slice(s![0, .., ..]), features.slice(s![1, .., ..]), 0.0);
        Self { directions: cca.directions, means: features.sum_axis(Axis(2)) / features.dim().2 as f64 }
    }

    /// Replaces `features[view, feature, example]` by the variates.
    pub fn transform_features(&self, features: &mut Array3<f64>) {
        for ((mut view, directions), mean) in features.outer_iter_mut().zip(&self.directions).zip(self.means.rows()) {
            view -= &mean.insert_axis(Axis(1));
            let variates = multiply_matrices(directions.view(), view.view());
            view.assign(&variates);
        }
    }
}

/// Two views' features, projected onto their canonical directions.
pub struct ViewAgreement {
    /// Each view's standardised canonical variates, with shape `[variate, example]`.
    pub variates: [Array2<f64>; 2],
}

impl ViewAgreement {
    /// Fits CCA to `training_features` and projects `scored_features`. Both have shape `[view, feature, example]`.
    pub fn new(training_features: ArrayView3<f64>, scored_features: ArrayView3<f64>) -> Self {
        let cca = Cca::fit(training_features.slice(s![0, .., ..]), training_features.slice(s![1, .., ..]), 0.0);
        let project_view = |view_index: usize| {
            let features = scored_features.slice(s![view_index, .., ..]);
            standardise_rows(multiply_matrices(cca.directions[view_index].view(), features))
        };
        Self { variates: [0, 1].map(project_view) }
    }

    /// Returns the absolute correlation of each pair of variates.
    pub fn compute_correlations(&self) -> Vec<f64> {
        self.compute_permuted_correlations(&Vec::from_iter(0..self.example_count()))
    }

    /// Returns the mean absolute correlation over pairs of variates.
    pub fn compute_score(&self) -> f64 {
        compute_mean(&self.compute_correlations())
    }

    /// Returns the maximum score over 19 random permutations of the second view's examples: the threshold of a
    /// permutation test at the 5% level.
    pub fn compute_permutation_threshold(&self, rng: &mut Rng) -> f64 {
        let mut permutation = Vec::from_iter(0..self.example_count());
        let scores = (0..PERMUTATION_COUNT).map(|_| {
            permutation.shuffle(rng);
            compute_mean(&self.compute_permuted_correlations(&permutation))
        });
        scores.fold(0.0, f64::max)
    }

    /// Returns the score of the first differences, from each example in `start_indices` to the next example.
    ///
    /// Independent autocorrelated series often pass the permutation test, but their first differences do not.
    pub fn compute_differenced_score(&self, start_indices: &[usize]) -> f64 {
        let compute_differences = |variates: &Array2<f64>| {
            standardise_rows(Array2::from_shape_fn((variates.nrows(), start_indices.len()), |(row, column)| {
                let start_index = start_indices[column];
                variates[[row, start_index + 1]] - variates[[row, start_index]]
            }))
        };
        Self { variates: self.variates.each_ref().map(compute_differences) }.compute_score()
    }

    /// Returns true if both variates of the first pair are autocorrelated, which invalidates the permutation test, and
    /// their innovations are not significantly correlated. `start_indices` are as in
    /// [`Self::compute_differenced_score`].
    pub fn may_be_spurious(&self, start_indices: &[usize]) -> bool {
        let mut sorted_indices = start_indices.to_vec();
        sorted_indices.sort_unstable();
        let centres =
            Vec::from_iter(sorted_indices.array_windows().filter(|[a, b]| a + 1 == *b).map(|&[_, centre]| centre));
        let [a, b] = self.variates.each_ref().map(|variates| variates.row(0));
        let is_autocorrelated = [a, b].iter().all(|series| {
            let [current, next] =
                [0, 1].map(|lag| Vec::from_iter(start_indices.iter().map(|&index| series[index + lag])));
            compute_correlation(aview1(&current), aview1(&next)) * (start_indices.len() as f64).sqrt() > 1.5
        });
        let [innovations_a, innovations_b] = [a, b].map(|series| compute_innovations(series, &centres));
        // Normalising by the products' own spread keeps the test valid if the variance changes along the series.
        let products = innovations_a * innovations_b * a.dot(&b).signum();
        is_autocorrelated && products.sum() <= CRITICAL_VALUE * products.dot(&products).sqrt()
    }

    fn example_count(&self) -> usize {
        self.variates[0].ncols()
    }

    /// Pairs example `i` of the first view with example `permutation[i]` of the second.
    fn compute_permuted_correlations(&self, permutation: &[usize]) -> Vec<f64> {
        let variate_pairs = self.variates[0].rows().into_iter().zip(self.variates[1].rows());
        variate_pairs
            .map(|(a, b)| a.iter().zip(permutation).map(|(a, &index)| a * b[index]).sum::<f64>())
            .map(|product_sum| product_sum.abs() / permutation.len() as f64)
            .collect()
    }
}

/// Returns the innovation of `series` that follows each index of `centres`: the part of a first difference that the
/// previous difference does not predict. Those of independent series are uncorrelated, however smooth the series are.
pub(super) fn compute_innovations(series: ArrayView1<f64>, centres: &[usize]) -> Array1<f64> {
    let differences = standardise_rows(Array2::from_shape_fn((2, centres.len()), |(offset, column)| {
        series[centres[column] + offset] - series[centres[column] + offset - 1]
    }));
    let (previous, current) = (differences.row(0), differences.row(1));
    &current - &(&previous * compute_correlation(previous, current))
}

pub(super) fn standardise_rows(matrix: Array2<f64>) -> Array2<f64> {
    let mut matrix = centre_rows(matrix);
    for mut row in matrix.rows_mut() {
        row /= compute_centred_variance(row.view()).sqrt();
    }
    matrix
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
