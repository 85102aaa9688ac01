//! The silhouette: how distinct clusters are, without labels.

use crate::math::vectors::compute_squared_distance;

/// Returns the mean silhouette coefficient of `(point, cluster)` pairs under Euclidean distance, from -1 to 1. A point
/// counts as 0 if it is alone in its cluster, or if there is no other cluster. The time is quadratic in the points.
///
/// ```
/// use coherence_playground::evaluation::silhouette::compute_silhouette;
///
/// let points: [(&[f32], usize); 4] = [(&[0.0], 0), (&[1.0], 0), (&[4.0], 1), (&[6.0], 1)];
/// let expected = (4.0 / 5.0 + 3.0 / 4.0 + 1.5 / 3.5 + 3.5 / 5.5) / 4.0;
/// assert!((compute_silhouette(&points, 2) - expected).abs() < 1e-6);
/// ```
pub fn compute_silhouette(points: &[(&[f32], usize)], cluster_count: usize) -> f64 {
    let mut sizes = vec![0.0; cluster_count];
    points.iter().for_each(|&(_, cluster)| sizes[cluster] += 1.0);
    let compute_coefficient = |&(point, own_cluster): &(&[f32], usize)| {
        let mut distance_sums = vec![0.0; cluster_count];
        for &(other, cluster) in points {
            distance_sums[cluster] += f64::from(compute_squared_distance(point, other).sqrt());
        }
        let other_clusters = (0..cluster_count).filter(|&cluster| cluster != own_cluster && sizes[cluster] > 0.0);
        let between = other_clusters.map(|cluster| distance_sums[cluster] / sizes[cluster]).reduce(f64::min);
        match between.filter(|&between| between > 0.0 && sizes[own_cluster] > 1.0) {
            Some(between) => {
                let within = distance_sums[own_cluster] / (sizes[own_cluster] - 1.0);
                (between - within) / between.max(within)
            }
            None => 0.0,
        }
    };
    points.iter().map(compute_coefficient).sum::<f64>() / points.len().max(1) as f64
}
