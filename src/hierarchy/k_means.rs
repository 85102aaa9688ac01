//! Soft k-means on the unit sphere: a centroid's responsibility for a point is proportional to `exp(β cos angle)`.

use crate::math::{
    random::{Rng, sample_weighted_index},
    vectors::{RowMajorMatrix, add_scaled, compute_dot_product, find_max_index, normalise_l2, normalise_sum},
};

/// β in the formula above.
const INVERSE_TEMPERATURE: f32 = 30.0;
/// A responsibility is set to 0 if its logit is at least this far below that of the nearest centroid.
const MAX_LOGIT_GAP: f32 = 12.0;

/// The state of soft k-means on one set of points.
pub struct SoftKMeans {
    /// `[point, dimension]`.
    points: RowMajorMatrix,
    /// `[centroid, dimension]`, with rows of unit length.
    pub centroids: RowMajorMatrix,
    /// `[point, centroid]`, with rows that sum to 1.
    pub responsibilities: RowMajorMatrix,
}

impl SoftKMeans {
    /// Initialises `centroid_count` centroids as k-means++ does.
    ///
    /// `points` is `[point, dimension]`, with rows of length 1 or 0. A zero row keeps uniform responsibilities.
    pub fn new(points: RowMajorMatrix, centroid_count: usize, rng: &mut Rng) -> Self {
        let mut centroids = RowMajorMatrix::zeros(centroid_count, points.column_count);
        let mut distances: Vec<f32> = points.iter_rows().map(|point| compute_dot_product(point, point)).collect();
        for centroid in centroids.iter_rows_mut() {
            centroid.copy_from_slice(points.row(sample_weighted_index(rng, &distances)));
            for (distance, point) in distances.iter_mut().zip(points.iter_rows()) {
                *distance = distance.min(1.0 - compute_dot_product(point, centroid)).max(0.0);
            }
        }
        let responsibilities =
            RowMajorMatrix::from_fn(points.row_count(), centroid_count, |_, _| 1.0 / centroid_count as f32);
        Self { points, centroids, responsibilities }
    }

    /// Updates the responsibilities, then moves each centroid to the weighted mean direction of the points.
    pub fn run_iteration(&mut self) {
        let mut new_centroids = RowMajorMatrix::zeros(self.centroids.row_count(), self.centroids.column_count);
        for (weights, point) in self.responsibilities.iter_rows_mut().zip(self.points.iter_rows()) {
            // `weights` holds the cosines first, and then the responsibilities.
            for (cosine, centroid) in weights.iter_mut().zip(self.centroids.iter_rows()) {
                *cosine = compute_dot_product(point, centroid);
            }
            let max_cosine = weights[find_max_index(weights)];
            for weight in weights.iter_mut() {
                let logit_gap = INVERSE_TEMPERATURE * (max_cosine - *weight);
                *weight = if logit_gap < MAX_LOGIT_GAP { (-logit_gap).exp() } else { 0.0 };
            }
            normalise_sum(weights);
            for (centroid, &weight) in new_centroids.iter_rows_mut().zip(weights.iter()) {
                if weight > 0.0 {
                    add_scaled(centroid, weight, point);
                }
            }
        }
        new_centroids.iter_rows_mut().for_each(normalise_l2);
        self.centroids = new_centroids;
    }
}
