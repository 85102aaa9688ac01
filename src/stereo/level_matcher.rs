//! Estimates the disparities of one pyramid level, row by row.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::{
    LANE_COUNT, PyramidLevel,
    aggregation::{RowMatches, SemiGlobalAggregator},
    matching_costs::{
        CostVector, DisparityRange, blend_coarse_costs, compute_cost, compute_row_costs, mask_padding_lanes,
    },
};
use crate::math::vectors::RowMajorMatrix;

/// A match is confirmed only if its own matching cost, in pixels and before aggregation, is below this.
const MAX_CONFIRMED_COST: f32 = 0.5;

/// The settings of the disparity search.
#[derive(Clone, Copy)]
pub struct MatchingConfig {
    /// The smallest disparity searched, in pixels of level 0.
    pub min_disparity: isize,
    /// The largest disparity searched, in pixels of level 0. It must exceed `min_disparity`.
    pub max_disparity: isize,
    /// The weight, from 0 to 1, of the next coarser level in each level's matching cost.
    pub coarse_cost_weight: f32,
    /// Multiplies the penalties on disparity changes. At 0, pixels are matched independently.
    pub smoothness_penalty: f32,
}

/// The state of the search at one pyramid level.
pub struct LevelMatcher {
    /// 0 is the finest level.
    pub level_index: usize,
    pub disparity_range: DisparityRange,
    /// The rows matched so far, in pixels of this level. NaN where the left-right consistency check failed.
    pub disparities: RowMajorMatrix,
    /// For the same pixels: true if the match is consistent and its cost is below [`MAX_CONFIRMED_COST`].
    pub is_confirmed: Vec<bool>,
    coarse_cost_weight: f32,
    /// The cost volume `[y, x, disparity]`, kept for the next finer level. Level 0 keeps only its latest row.
    costs: Vec<CostVector>,
    aggregator: SemiGlobalAggregator,
}

impl LevelMatcher {
    /// Creates the matcher of `levels[level_index]`, with no rows matched.
    pub fn new(levels: &[PyramidLevel], level_index: usize, config: MatchingConfig) -> Self {
        let disparity_range = DisparityRange::from_bounds(config.min_disparity, config.max_disparity, level_index);
        let vectors_per_pixel = disparity_range.vectors_per_pixel();
        let level = &levels[level_index];
        let stored_row_count = if level_index > 0 { level.height() } else { 1 };
        Self {
            level_index,
            disparity_range,
            disparities: RowMajorMatrix::zeros(0, level.width()),
            is_confirmed: Vec::new(),
            coarse_cost_weight: config.coarse_cost_weight,
            costs: Vec::with_capacity(stored_row_count * level.width() * vectors_per_pixel),
            aggregator: SemiGlobalAggregator::new(level.width(), vectors_per_pixel, config.smoothness_penalty),
        }
    }

    /// Returns the number of rows matched so far, which is the index of the next one.
    pub fn matched_row_count(&self) -> usize {
        self.disparities.row_count()
    }

    /// Matches the next row. `shifts[x, i]` is the network's prediction at disparity `disparity_range.min - 1 + i`.
    /// `coarser` is the finished matcher of the next coarser level, if there is one.
    pub fn match_next_row(&mut self, shifts: &[f32], left_image: &RowMajorMatrix, coarser: Option<&Self>) {
        let y = self.matched_row_count();
        let range = self.disparity_range;
        let cost_indices = self.get_cost_row_range(y);
        self.costs.resize(cost_indices.end, [0; LANE_COUNT]);
        let costs = &mut self.costs[cost_indices];

        dispatch!(Level::new(), simd => compute_row_costs(simd, range, shifts, costs));
        if let Some(coarser) = coarser {
            let coarse_range = coarser.disparity_range;
            let coarse_costs = &coarser.costs[coarser.get_cost_row_range(y / 2)];
            let weight = self.coarse_cost_weight;
            dispatch!(Level::new(), simd => blend_coarse_costs(simd, range, costs, coarse_range, coarse_costs, weight));
        }
        dispatch!(Level::new(), simd => mask_padding_lanes(simd, range, costs));
        dispatch!(Level::new(), simd => self.aggregator.aggregate_row(simd, costs, left_image, y));
        let matches = dispatch!(Level::new(), simd => self.aggregator.find_best_matches(simd));
        self.append_disparities(&matches, shifts);
    }

    /// Returns the indices of row `y` in `costs`.
    fn get_cost_row_range(&self, y: usize) -> Range<usize> {
        let row_length = self.disparities.column_count * self.disparity_range.vectors_per_pixel();
        let start = if self.level_index > 0 { y * row_length } else { 0 };
        start..start + row_length
    }

    /// Applies the left-right consistency check to `matches`, and refines each to sub-pixel precision with `shifts`.
    fn append_disparities(&mut self, matches: &RowMatches, shifts: &[f32]) {
        let width = self.disparities.column_count;
        for (x, pixel_shifts) in shifts.chunks_exact(self.disparity_range.padded_count()).take(width).enumerate() {
            let index = matches.get_left_match(x);
            let disparity = self.disparity_range.min + index as isize;
            let is_consistent = matches.is_consistent(x, disparity);
            let refined_disparity = disparity as f32 + pixel_shifts[index + 1].clamp(-0.5, 0.5);
            let cost = compute_cost(pixel_shifts[index], pixel_shifts[index + 2]);
            self.disparities.values.push(if is_consistent { refined_disparity } else { f32::NAN });
            self.is_confirmed.push(is_consistent & (cost < MAX_CONFIRMED_COST));
        }
    }
}
