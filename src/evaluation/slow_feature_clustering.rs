//! Unsupervised clustering of a representation: slow feature analysis, then spherical k-means.

use ndarray::{Array2, Array3, ArrayView2, ArrayView3, s};

use super::SlowFeatureAnalysis;
use crate::{
    hierarchy::SoftKMeans,
    math::{
        linalg::multiply_matrices,
        random::Rng,
        vectors::{RowMajorMatrix, compute_dot_product, normalise_l2},
    },
};

/// k-means is fitted to at most this many examples.
const MAX_POINT_COUNT: usize = 300;
const RESTART_COUNT: usize = 6;
const ITERATION_COUNT: usize = 6;

/// Clusters in the space of the slowest features. `k` clusters span `k - 1` dimensions, so that many features are kept.
pub struct SlowFeatureClustering {
    /// The projection onto the slow features.
    pub slow_features: SlowFeatureAnalysis,
    /// Unit vectors, `[cluster, slow feature]`.
    centroids: Array2<f64>,
}

impl SlowFeatureClustering {
    /// Fits `cluster_count` clusters to `variables`, `[time, variable, example]` with two times per example. It keeps
    /// the best of several k-means runs, which `rng` initialises.
    pub fn fit(variables: ArrayView3<f64>, cluster_count: usize, mut rng: Rng) -> Self {
        let [earlier, later] = [0, 1].map(|time| variables.slice(s![time, .., ..]));
        let slow_features = SlowFeatureAnalysis::fit(earlier, later, cluster_count - 1);

        let point_count = earlier.ncols().min(MAX_POINT_COUNT);
        let features = slow_features.compute_features(earlier.slice(s![.., ..point_count]));
        let mut points =
            RowMajorMatrix::from_fn(point_count, features.nrows(), |point, feature| features[[feature, point]] as f32);
        points.iter_rows_mut().for_each(normalise_l2);

        let (_, centroids) = (0..RESTART_COUNT)
            .map(|_| run_k_means(&points, cluster_count, &mut rng))
            .map(|centroids| (sum_nearest_similarities(&points, &centroids), centroids))
            .max_by(|(a, _), (b, _)| a.total_cmp(b))
            .expect("RESTART_COUNT is positive");
        let centroids = Array2::from_shape_fn((cluster_count, centroids.column_count), |(cluster, feature)| {
            centroids.row(cluster)[feature].into()
        });
        Self { slow_features, centroids }
    }

    /// The number of clusters.
    pub fn cluster_count(&self) -> usize {
        self.centroids.nrows()
    }

    /// Maps `variables`, `[variable, example]`, to the dot product of each example's slow features with each centroid,
    /// `[cluster, example]`. An example belongs to the cluster with the highest score.
    pub fn compute_scores(&self, variables: ArrayView2<f64>) -> Array2<f64> {
        multiply_matrices(self.centroids.view(), self.slow_features.compute_features(variables).view())
    }

    /// Applies [`Self::compute_scores`] at each time: `[time, variable, example]` to `[time, cluster, example]`.
    pub fn compute_scores_per_time(&self, variables: ArrayView3<f64>) -> Array3<f64> {
        let (time_count, _, example_count) = variables.dim();
        let mut scores = Array3::zeros((time_count, self.cluster_count(), example_count));
        for (mut time_scores, time_variables) in scores.outer_iter_mut().zip(variables.outer_iter()) {
            time_scores.assign(&self.compute_scores(time_variables));
        }
        scores
    }
}

/// Returns the centroids of one k-means run on `points`, `[point, feature]`.
fn run_k_means(points: &RowMajorMatrix, cluster_count: usize, rng: &mut Rng) -> RowMajorMatrix {
    let mut k_means = SoftKMeans::new(points.clone(), cluster_count, rng);
    for _ in 0..ITERATION_COUNT {
        k_means.run_iteration();
    }
    k_means.centroids
}

/// Sums, over `points`, the cosine similarity to the nearest of `centroids`.
fn sum_nearest_similarities(points: &RowMajorMatrix, centroids: &RowMajorMatrix) -> f32 {
    let find_max_similarity =
        |point| centroids.iter_rows().map(|centroid| compute_dot_product(point, centroid)).fold(-1.0, f32::max);
    points.iter_rows().map(find_max_similarity).sum()
}
