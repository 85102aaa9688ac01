//! Linear baselines for two views: canonical correlation analysis (CCA) and principal component analysis (PCA).

use ndarray::{Array1, Array2, Array3, ArrayView2, Axis, s};

use super::cca::compute_canonical_directions;
use crate::{
    datasets::paired::PairedDataset,
    math::{
        linalg::{build_whitening_from_eigenpairs, compute_eigendecomposition, multiply_matrices},
        principal_axes::compute_principal_axes,
        random::{Purpose, create_rng},
        statistics::{centre_rows, compute_covariance, compute_mean_products},
    },
};

/// Limit on `example_count * input_size²`, the cost of one covariance matrix.
const MAX_MULTIPLICATION_COUNT: usize = 500_000_000;
const MAX_EXAMPLE_COUNT: usize = 20_000;
/// The cost is cubic in a view's width, so a view wider than the first is reduced to the second number of principal axes.
const MAX_UNREDUCED_WIDTH: usize = 500;
const REDUCED_WIDTH: usize = 200;
/// A direction of a standardised view with less variance than this is rounding error.
const MIN_EIGENVALUE: f64 = 1e-9;

/// A linear map from each of two views to its features.
pub struct LinearProjection {
    /// For each view, shape `[feature, input]`, in decreasing order of correlation (CCA) or variance (PCA).
    weights: [Array2<f64>; 2],
    /// The lower of the two views' ranks, and at least 1. Further pairs of features have no correlation.
    pub max_pair_count: usize,
}

impl LinearProjection {
    /// Returns `[cca, pca]`: the first `feature_count` canonical directions, and each view's principal components.
    ///
    /// `views` are standardised, each with shape `[input, example]`. CCA's ridge is `input_size / example_count`.
    pub fn fit_cca_and_pca(views: [Array2<f64>; 2], feature_count: usize) -> [Self; 2] {
        let [a, b] = views.map(centre_rows);
        let ridge = a.nrows().max(b.nrows()) as f64 / a.ncols() as f64;
        let decompositions =
            [&a, &b].map(|view| compute_eigendecomposition(compute_covariance(view.view(), 0.0).view()));
        let [whitening_a, whitening_b] = decompositions
            .each_ref()
            .map(|(eigenvalues, eigenvectors)| build_whitening_from_eigenpairs(&(eigenvalues + ridge), eigenvectors));
        let count_rank =
            |(eigenvalues, _): &(Array1<f64>, _)| eigenvalues.iter().filter(|&&value| value > MIN_EIGENVALUE).count();
        let max_pair_count = count_rank(&decompositions[0]).min(count_rank(&decompositions[1])).max(1);
        let cross_covariance = compute_mean_products(b.view(), a.view());
        [
            Self {
                weights: compute_canonical_directions(&whitening_a, &whitening_b, &cross_covariance, feature_count),
                max_pair_count,
            },
            Self { weights: decompositions.map(|(_, eigenvectors)| eigenvectors.reversed_axes()), max_pair_count },
        ]
    }

    /// Returns how many examples are worth fitting to: 20,000, and fewer for views of more than 158 inputs.
    pub fn get_max_example_count(input_size: usize) -> usize {
        MAX_EXAMPLE_COUNT.min(MAX_MULTIPLICATION_COUNT / input_size.pow(2))
    }

    /// Calls [`Self::fit_cca_and_pca`] on the first training examples of `dataset`.
    pub fn fit_to_training_split(dataset: &PairedDataset, feature_count: usize) -> [Self; 2] {
        let training = &dataset.split.training;
        let max_example_count = Self::get_max_example_count(dataset.input_size().min(MAX_UNREDUCED_WIDTH));
        let row_pairs = &training[..training.len().min(max_example_count)];
        let mut views = dataset.separate_views(&dataset.build_batch(row_pairs).inputs);
        let bases = views.each_mut().map(|view| {
            (view.nrows() > MAX_UNREDUCED_WIDTH).then(|| {
                let (rows, rng) = (view.t().mapv(|value| value as f32), &mut create_rng(0, Purpose::Training, 0));
                let axes = compute_principal_axes(rows.view(), REDUCED_WIDTH, 2, rng).reversed_axes();
                *view = axes.dot(&rows.t()).mapv(f64::from);
                axes.mapv(f64::from)
            })
        });
        Self::fit_cca_and_pca(views, feature_count).map(|mut projection| {
            for (weights, basis) in projection.weights.iter_mut().zip(&bases) {
                if let Some(basis) = basis {
                    *weights = weights.dot(basis);
                }
            }
            projection
        })
    }

    /// Maps `views`, each with shape `[input, example]`, to features with shape `[view, feature, example]`. A view with
    /// fewer than `feature_count` directions is padded with zero features.
    pub fn project_views(&self, views: [ArrayView2<f64>; 2], feature_count: usize) -> Array3<f64> {
        let mut features = Array3::zeros((2, feature_count, views[0].ncols()));
        for ((mut view_features, weights), view) in features.axis_iter_mut(Axis(0)).zip(&self.weights).zip(views) {
            let available_rows = s![..feature_count.min(weights.nrows()), ..];
            view_features.slice_mut(available_rows).assign(&multiply_matrices(weights.slice(available_rows), view));
        }
        features
    }
}
