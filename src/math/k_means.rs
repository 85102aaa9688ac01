//! Euclidean k-means: greedy k-means++ seeding, Lloyd's algorithm, and the best of several starts.

use super::{
    random::{Rng, sample_index, sample_weighted_index},
    vectors::{RowMajorMatrix, add_scaled, compute_squared_distance, compute_sum, find_max_index},
};

const START_COUNT: usize = 10;
const MAX_ITERATION_COUNT: usize = 50;

/// Returns `[cluster, dimension]` for the finite, non-empty `points[point, dimension]`.
pub fn fit_k_means(points: &RowMajorMatrix, cluster_count: usize, rng: &mut Rng) -> RowMajorMatrix {
    let runs = (0..START_COUNT).map(|_| run_lloyd(points, seed_centroids(points, cluster_count, rng)));
    runs.min_by(|(_, a), (_, b)| a.total_cmp(b)).expect("START_COUNT is positive").0
}

/// Returns the index of the row of `centroids` that is nearest to `point`, and its squared distance.
pub fn find_nearest_centroid(point: &[f32], centroids: &RowMajorMatrix) -> (usize, f32) {
    let distances = centroids.iter_rows().map(|centroid| compute_squared_distance(point, centroid));
    distances.enumerate().fold((0, f32::INFINITY), |nearest, next| if next.1 < nearest.1 { next } else { nearest })
}

/// Each centroid is the best of several points that are sampled by their squared distance, as in scikit-learn.
fn seed_centroids(points: &RowMajorMatrix, cluster_count: usize, rng: &mut Rng) -> RowMajorMatrix {
    let mut centroids = RowMajorMatrix::zeros(cluster_count, points.column_count);
    let mut distances = vec![f32::MAX; points.row_count()];
    for (cluster, centroid) in centroids.iter_rows_mut().enumerate() {
        let indices = match cluster {
            0 => vec![sample_index(rng, points.row_count())],
            _ => (0..2 + cluster_count.ilog2()).map(|_| sample_weighted_index(rng, &distances)).collect(),
        };
        let mut new_distances = Vec::from_iter(indices.iter().map(|&index| {
            let to_candidate = points.iter_rows().map(|point| compute_squared_distance(point, points.row(index)));
            Vec::from_iter(to_candidate.zip(&distances).map(|(new, &old)| new.min(old)))
        }));
        let best = find_max_index(&Vec::from_iter(new_distances.iter().map(|distances| -compute_sum(distances))));
        centroid.copy_from_slice(points.row(indices[best]));
        distances = new_distances.swap_remove(best);
    }
    centroids
}

/// Iterates until the inertia stops falling, and returns it with the centroids. An empty cluster keeps its centroid.
fn run_lloyd(points: &RowMajorMatrix, mut centroids: RowMajorMatrix) -> (RowMajorMatrix, f64) {
    let mut inertia = f64::INFINITY;
    for _ in 0..MAX_ITERATION_COUNT {
        let previous_inertia = std::mem::take(&mut inertia);
        let mut sums = RowMajorMatrix::zeros(centroids.row_count(), points.column_count);
        let mut counts = vec![0_u32; centroids.row_count()];
        for point in points.iter_rows() {
            let (cluster, squared_distance) = find_nearest_centroid(point, &centroids);
            add_scaled(sums.row_mut(cluster), 1.0, point);
            counts[cluster] += 1;
            inertia += f64::from(squared_distance);
        }
        if inertia >= previous_inertia {
            break;
        }
        for ((centroid, sum), count) in centroids.iter_rows_mut().zip(sums.iter_rows()).zip(counts) {
            if count > 0 {
                centroid.iter_mut().zip(sum).for_each(|(mean, sum)| *mean = sum / count as f32);
            }
        }
    }
    (centroids, inertia)
}
