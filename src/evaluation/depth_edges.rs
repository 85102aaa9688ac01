//! Scores a map of edge strengths against the depth edges of a true surface.

/// Half the side of the square window in which an edge is sought, in pixels.
const WINDOW_RADIUS: usize = 2;

/// The pixels of a surface that lie at a depth edge.
pub struct DepthEdges {
    /// Row-major.
    pub is_edge: Vec<bool>,
}

impl DepthEdges {
    /// Marks the pixels of the row-major map `depths`, `width` pixels wide, whose 5 × 5 window spans more than
    /// `min_step`.
    pub fn find(depths: &[f32], width: usize, min_step: f32) -> Self {
        let get_window =
            |centre: usize, size: usize| centre.saturating_sub(WINDOW_RADIUS)..(centre + WINDOW_RADIUS + 1).min(size);
        let is_at_edge = |pixel_index: usize| {
            let (mut min, mut max) = (f32::INFINITY, f32::NEG_INFINITY);
            for y in get_window(pixel_index / width, depths.len() / width) {
                for &depth in &depths[y * width..][get_window(pixel_index % width, width)] {
                    (min, max) = (min.min(depth), max.max(depth));
                }
            }
            max - min > min_step
        };
        Self { is_edge: (0..depths.len()).map(is_at_edge).collect() }
    }

    /// Returns the area under the ROC curve: the probability that an edge pixel has a higher value in `strengths` than
    /// another pixel, where a tie counts half. Returns `None` unless there are pixels of both kinds.
    ///
    /// ```
    /// use coherence_playground::evaluation::DepthEdges;
    ///
    /// // The example in the documentation of scikit-learn's `roc_curve`.
    /// let edges = DepthEdges { is_edge: vec![false, false, true, true] };
    /// assert_eq!(edges.compute_auc(&[0.1, 0.4, 0.35, 0.8]), Some(0.75));
    /// ```
    pub fn compute_auc(&self, strengths: &[f32]) -> Option<f64> {
        let [positives, mut negatives] = [true, false].map(|label| {
            let pixels = strengths.iter().zip(&self.is_edge);
            Vec::from_iter(pixels.filter(|&(_, &is_edge)| is_edge == label).map(|(&strength, _)| strength))
        });
        negatives.sort_unstable_by(f32::total_cmp);
        let count_wins = |strength: &f32| {
            let lower_count = negatives.partition_point(|negative| negative < strength);
            0.5 * (lower_count + negatives.partition_point(|negative| negative <= strength)) as f64
        };
        let pair_count = positives.len() as f64 * negatives.len() as f64;
        (pair_count > 0.0).then(|| positives.iter().map(count_wins).sum::<f64>() / pair_count)
    }
}

/// Returns the squared gradient magnitude of the row-major map `depths`, `width` pixels wide, by central differences.
/// It is the baseline for an edge strength.
pub fn compute_squared_gradients(depths: &[f32], width: usize) -> Vec<f32> {
    let height = depths.len() / width;
    let compute_squared_gradient = |pixel_index: usize| {
        let (x, y) = (pixel_index % width, pixel_index / width);
        let dx = depths[y * width + (x + 1).min(width - 1)] - depths[y * width + x.saturating_sub(1)];
        let dy = depths[(y + 1).min(height - 1) * width + x] - depths[y.saturating_sub(1) * width + x];
        0.25 * (dx * dx + dy * dy)
    };
    (0..depths.len()).map(compute_squared_gradient).collect()
}
