//! k-means for axial data, in which a point and its negation are equivalent. One extra centroid is fixed at the origin.

use rand::RngExt;

use super::random::Rng;

/// The number of Lloyd iterations after k-means++ seeding.
const ITERATION_COUNT: usize = 6;

/// The result of [`fit_axial_k_means`], for points of `N` dimensions.
pub struct AxialClustering<const N: usize> {
    /// The centroids other than the origin. The sign of each is arbitrary.
    pub centroids: Vec<[f64; N]>,
    /// The sum over points of the squared distance to the nearest centroid.
    pub inertia: f64,
}

/// Fits `cluster_count` centroids to the non-empty `points`, with k-means++ seeding.
pub fn fit_axial_k_means<const N: usize>(
    points: &[[f64; N]],
    cluster_count: usize,
    rng: &mut Rng,
) -> AxialClustering<N> {
    let mut centroids = Vec::new();
    for _ in 0..cluster_count {
        let squared_distances = compute_squared_distances(points, &centroids);
        let mut remaining_weight = rng.random::<f64>() * squared_distances.iter().sum::<f64>();
        let sampled_index = squared_distances.iter().position(|squared_distance| {
            remaining_weight -= squared_distance;
            remaining_weight <= 0.0
        });
        centroids.push(points[sampled_index.unwrap_or(0)]);
    }
    for _ in 0..ITERATION_COUNT {
        centroids = run_lloyd_iteration(points, &centroids);
    }
    AxialClustering { inertia: compute_squared_distances(points, &centroids).iter().sum(), centroids }
}

/// Returns the mean of each centroid's points, with their signs aligned to it. An empty cluster keeps its centroid.
fn run_lloyd_iteration<const N: usize>(points: &[[f64; N]], centroids: &[[f64; N]]) -> Vec<[f64; N]> {
    let mut means = centroids.to_vec();
    let mut point_counts = vec![0.0; centroids.len()];
    for point in points {
        let Some(index) = find_nearest_centroid(point, centroids).index else { continue };
        let sign = compute_inner_product(point, &centroids[index]).signum();
        point_counts[index] += 1.0;
        for (mean, coordinate) in means[index].iter_mut().zip(point) {
            *mean += (sign * coordinate - *mean) / point_counts[index];
        }
    }
    means
}

fn compute_squared_distances<const N: usize>(points: &[[f64; N]], centroids: &[[f64; N]]) -> Vec<f64> {
    points.iter().map(|point| find_nearest_centroid(point, centroids).squared_distance).collect()
}

struct NearestCentroid {
    /// `None` for the origin.
    index: Option<usize>,
    squared_distance: f64,
}

fn find_nearest_centroid<const N: usize>(point: &[f64; N], centroids: &[[f64; N]]) -> NearestCentroid {
    let squared_norm = compute_inner_product(point, point);
    let mut nearest = NearestCentroid { index: None, squared_distance: squared_norm };
    for (index, centroid) in centroids.iter().enumerate() {
        let squared_distance = squared_norm - 2.0 * compute_inner_product(point, centroid).abs()
            + compute_inner_product(centroid, centroid);
        if squared_distance < nearest.squared_distance {
            nearest = NearestCentroid { index: Some(index), squared_distance };
        }
    }
    nearest
}

/// A dot product with one accumulator, which suits a small `N`.
fn compute_inner_product<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
