//! Scores the features of a video that has no labels.

use std::cmp::Ordering;

use crate::math::vectors::{RowMajorMatrix, compute_squared_distance};

/// Returns how often the first frame of a pair is nearer to its partner than to a frame of another pair. Ties count as
/// half, so features that ignore time score 0.5. `features` has the two rows of each pair in turn.
///
/// ```
/// use coherence_playground::{evaluation::score_temporal_coherence, math::vectors::RowMajorMatrix};
///
/// let score = |values: [f32; 4]| score_temporal_coherence(&RowMajorMatrix { column_count: 1, values: values.into() });
/// assert_eq!(score([0.0, 1.0, 5.0, 6.0]), 1.0);
/// assert_eq!(score([0.0, 5.0, 1.0, 6.0]), 0.25);
/// assert_eq!(score([3.0; 4]), 0.5);
/// ```
pub fn score_temporal_coherence(features: &RowMajorMatrix) -> f64 {
    let row_count = features.row_count();
    let mut win_count = 0.0;
    for anchor in (0..row_count).step_by(2) {
        let compute_distance = |row| compute_squared_distance(features.row(anchor), features.row(row));
        let partner_distance = compute_distance(anchor + 1);
        for other in (0..row_count).filter(|other| other / 2 != anchor / 2) {
            win_count += match partner_distance.total_cmp(&compute_distance(other)) {
                Ordering::Less => 1.0,
                Ordering::Equal => 0.5,
                Ordering::Greater => 0.0,
            };
        }
    }
    win_count / (row_count / 2 * row_count.saturating_sub(2)).max(1) as f64
}
