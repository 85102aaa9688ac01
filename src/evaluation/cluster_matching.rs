//! Matches clusters to classes, or to the clusters of another clustering.

use pathfinding::prelude::{Matrix, kuhn_munkres};

/// Returns a class for each cluster, such that the most `(cluster, class)` of `pairs` are matched.
///
/// No two clusters get the same class (the Hungarian algorithm), unless there are more clusters than classes. Each then
/// gets its most frequent class.
pub fn match_clusters_to_classes(
    pairs: impl Iterator<Item = (usize, usize)>,
    cluster_count: usize,
    class_count: usize,
) -> Vec<usize> {
    let mut counts = Matrix::new(cluster_count, class_count, 0_i32);
    pairs.for_each(|pair| counts[pair] += 1);
    if cluster_count <= class_count {
        return kuhn_munkres(&counts).1;
    }
    counts.iter().map(|row| (0..class_count).max_by_key(|&class| row[class]).unwrap_or(0)).collect()
}
