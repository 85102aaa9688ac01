//! Semi-global aggregation (Hirschmüller 2008): matching costs are summed along paths from above, the left and the
//! right, with a penalty on each change of disparity. Becker's section 7.4.5 proposes such smoothing.

use fearless_simd::{prelude::*, u16x8, u32x4, u32x8};

use super::{
    LANE_COUNT,
    matching_costs::{CostVector, INVALID_COST, to_fixed_point},
};
use crate::math::vectors::RowMajorMatrix;

/// Hirschmüller's P1: the cost, in pixels, of a disparity change of one pixel between neighbours.
const SMALL_CHANGE_PENALTY: f32 = 0.4;
/// Hirschmüller's P2: the cost of a larger change where the left image is uniform.
const LARGE_CHANGE_PENALTY: f32 = 4.0;
/// An intensity difference of this many grey levels in the left image halves P2 - P1.
const EDGE_CONTRAST: f32 = 4.0;

/// Aggregates the costs of one pyramid level, row by row from the top.
pub struct SemiGlobalAggregator {
    /// Multiplies both penalties.
    penalty_scale: f32,
    /// The costs of the paths from above, the left and the right that end in the latest row. Each is `[x, disparity]`.
    path_costs: [Vec<CostVector>; 3],
    /// For each `x`, the minimum over disparities of the path from above.
    min_vertical_costs: Vec<u16>,
}

/// The disparity of minimum aggregated cost for each pixel of one row.
pub struct RowMatches {
    /// For each left pixel: the cost in the high 16 bits, and the disparity index in the low 16. The minimum of such
    /// values carries its own argmin.
    left_minima: Vec<u32>,
    /// The same for each right pixel, from right to left.
    right_minima: Vec<u32>,
}

/// P1 and P2 for one step of a path, in fixed point.
#[derive(Clone, Copy)]
struct Penalties {
    small_change: u16,
    large_change: u16,
}

impl SemiGlobalAggregator {
    /// Creates an aggregator for rows of `width` pixels.
    pub fn new(width: usize, vectors_per_pixel: usize, penalty_scale: f32) -> Self {
        Self {
            penalty_scale,
            path_costs: std::array::from_fn(|_| vec![[0; LANE_COUNT]; width * vectors_per_pixel]),
            min_vertical_costs: vec![0; width],
        }
    }

    /// Extends all paths with `costs[x, disparity]`, the matching costs of row `y` of `left_image`.
    #[inline(always)]
    pub fn aggregate_row<S: Simd>(&mut self, simd: S, costs: &[CostVector], left_image: &RowMajorMatrix, y: usize) {
        let row = left_image.row(y);
        let vertical_penalties = self.compute_large_change_penalties(row, left_image.row(y.saturating_sub(1)));
        let horizontal_penalties = self.compute_large_change_penalties(row, &row[1..]);
        let small_change = to_fixed_point(self.penalty_scale * SMALL_CHANGE_PENALTY);
        let vectors_per_pixel = costs.len() / row.len();
        let last_x = row.len() - 1;
        let get_pixel_range = |x: usize| x * vectors_per_pixel..(x + 1) * vectors_per_pixel;

        let [from_above, from_left, from_right] = &mut self.path_costs;
        let [mut left_path, mut right_path] = std::array::from_fn(|_| vec![[0; LANE_COUNT]; vectors_per_pixel]);
        let (mut left_min, mut right_min) = (0, 0);
        // Each step of a horizontal path depends on the previous one. Interleaving the three paths hides that latency.
        for x in 0..=last_x {
            let pixel_costs = &costs[get_pixel_range(x)];
            let penalties = Penalties { small_change, large_change: vertical_penalties[x] };
            let vertical_path = &mut from_above[get_pixel_range(x)];
            extend_path(simd, vertical_path, &mut self.min_vertical_costs[x], penalties, pixel_costs, None);

            let penalties =
                Penalties { small_change, large_change: if x > 0 { horizontal_penalties[x - 1] } else { 0 } };
            let output = &mut from_left[get_pixel_range(x)];
            extend_path(simd, &mut left_path, &mut left_min, penalties, pixel_costs, Some(output));

            let mirrored_x = last_x - x;
            let pixel_costs = &costs[get_pixel_range(mirrored_x)];
            let penalties =
                Penalties { small_change, large_change: if x > 0 { horizontal_penalties[mirrored_x] } else { 0 } };
            let output = &mut from_right[get_pixel_range(mirrored_x)];
            extend_path(simd, &mut right_path, &mut right_min, penalties, pixel_costs, Some(output));
        }
    }

    /// Sums the three paths of the latest row, and finds the minimum for each left pixel and each right pixel.
    #[inline(always)]
    pub fn find_best_matches<S: Simd>(&self, simd: S) -> RowMatches {
        let width = self.min_vertical_costs.len();
        let vectors_per_pixel = self.path_costs[0].len() / width;
        let mut left_minima = vec![u32::MAX; width];
        let mut right_minima = vec![u32::MAX; width + vectors_per_pixel * LANE_COUNT];
        let [from_above, from_left, from_right] = &self.path_costs;
        for (x, left_minimum) in left_minima.iter_mut().enumerate() {
            let [from_above, from_left, from_right] =
                [from_above, from_left, from_right].map(|costs| &costs[x * vectors_per_pixel..][..vectors_per_pixel]);
            let mut lane_minima = u32x8::splat(simd, u32::MAX);
            let mut disparity_indices = u16x8::from_fn(simd, |lane| lane as u16);
            let right_vectors = &mut right_minima[width - 1 - x..].as_chunks_mut().0[..vectors_per_pixel];
            for (index, right_vector) in right_vectors.iter_mut().enumerate() {
                let total = u16x8::load_array_ref(simd, &from_above[index])
                    + u16x8::load_array_ref(simd, &from_left[index])
                    + u16x8::load_array_ref(simd, &from_right[index]);
                let low = disparity_indices.zip_low(total).bitcast::<u32x4<S>>();
                let packed = low.combine(disparity_indices.zip_high(total).bitcast::<u32x4<S>>());
                u32x8::load_array_ref(simd, right_vector).min(packed).store_array(right_vector);
                lane_minima = lane_minima.min(packed);
                disparity_indices += LANE_COUNT as u16;
            }
            *left_minimum = lane_minima.reduce_min();
        }
        RowMatches { left_minima, right_minima }
    }

    /// Returns P2, in fixed point, between each of `intensities` and the corresponding one of `neighbours`.
    fn compute_large_change_penalties(&self, intensities: &[f32], neighbours: &[f32]) -> Vec<u16> {
        let penalties = intensities.iter().zip(neighbours).map(|(a, b)| {
            SMALL_CHANGE_PENALTY + (LARGE_CHANGE_PENALTY - SMALL_CHANGE_PENALTY) / (1.0 + (a - b).abs() / EDGE_CONTRAST)
        });
        penalties.map(|penalty| to_fixed_point(self.penalty_scale * penalty)).collect()
    }
}

impl RowMatches {
    /// Returns the best disparity index of left pixel `x`.
    pub fn get_left_match(&self, x: usize) -> usize {
        usize::from(self.left_minima[x] as u16)
    }

    /// The left-right consistency check of left pixel `x`, whose best match is at `disparity`: true if that right pixel
    /// exists, and its own best match is within one pixel of `x`.
    pub fn is_consistent(&self, x: usize, disparity: isize) -> bool {
        let (width, index) = (self.left_minima.len(), self.get_left_match(x));
        let right_match = usize::from(self.right_minima[width - 1 - x + index] as u16);
        index.abs_diff(right_match) <= 1 && (0..width as isize).contains(&(x as isize - disparity))
    }
}

/// Extends `path` by one pixel. Each disparity gets its entry of `pixel_costs`, plus the cheapest transition to it,
/// minus the previous `min_path_cost`, which bounds the values. The result is also written to `output`, if given.
#[inline(always)]
fn extend_path<S: Simd>(
    simd: S,
    path: &mut [CostVector],
    min_path_cost: &mut u16,
    penalties: Penalties,
    pixel_costs: &[CostVector],
    mut output: Option<&mut [CostVector]>,
) {
    let invalid = u16x8::splat(simd, INVALID_COST);
    let previous_min = u16x8::splat(simd, *min_path_cost);
    let small_change_penalty = u16x8::splat(simd, penalties.small_change);
    let large_change_cost = previous_min + penalties.large_change;
    let (mut lower, mut current) = (invalid, u16x8::load_array_ref(simd, &path[0]));
    let mut lane_minima = invalid;
    for (index, matching_costs) in pixel_costs.iter().enumerate() {
        let higher = if index + 1 < path.len() { u16x8::load_array_ref(simd, &path[index + 1]) } else { invalid };
        let min_adjacent = lower.slide::<7>(current).min(current.slide::<1>(higher));
        let transition_cost = current.min(large_change_cost).min(min_adjacent + small_change_penalty);
        let cost = transition_cost - previous_min + u16x8::load_array_ref(simd, matching_costs);
        cost.store_array(&mut path[index]);
        if let Some(output) = &mut output {
            cost.store_array(&mut output[index]);
        }
        (lower, current) = (current, higher);
        lane_minima = lane_minima.min(cost);
    }
    *min_path_cost = lane_minima.reduce_min();
}
