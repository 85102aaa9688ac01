//! A dense matcher that needs no training: semi-global matching of census transforms (Zabih and Woodfill 1994).
//!
//! It only measures a pair's disparity range and eye order. Its disparities are not part of the result.

use fearless_simd::{Level, dispatch};

use super::{
    LANE_COUNT,
    aggregation::SemiGlobalAggregator,
    matching_costs::{DisparityRange, mask_padding_lanes},
    postprocessing::remove_speckles,
};
use crate::math::vectors::RowMajorMatrix;

/// The census window is a square of `2 * WINDOW_RADIUS + 1` pixels a side.
const WINDOW_RADIUS: usize = 2;
/// The fixed-point cost of one differing bit.
const BIT_COST: u16 = 16;
/// The cost, in bits, of a disparity whose right pixel lies outside the image.
const OUT_OF_BOUNDS_BIT_COUNT: u16 = 9;
const SMOOTHNESS_PENALTY: f32 = 1.5;
/// Smaller regions are removed as speckles.
const MIN_REGION_SIZE: usize = 100;

/// Returns the integer disparity in `range` of each left pixel of the aligned `images`, or NaN if it is unreliable.
pub fn match_by_census([left, right]: &[RowMajorMatrix; 2], range: DisparityRange) -> RowMajorMatrix {
    let width = left.column_count;
    let mut aggregator = SemiGlobalAggregator::new(width, range.vectors_per_pixel(), SMOOTHNESS_PENALTY);
    let mut costs = vec![[0; LANE_COUNT]; width * range.vectors_per_pixel()];
    let mut disparities = RowMajorMatrix::zeros(left.row_count(), width);
    for (y, row) in disparities.iter_rows_mut().enumerate() {
        let [left_codes, mut right_codes] = [left, right].map(|image| compute_census_row(image, y));
        // Makes increasing disparities contiguous.
        right_codes.reverse();
        let pixels = costs.as_flattened_mut().chunks_exact_mut(range.padded_count()).zip(left_codes);
        for (x, (pixel_costs, left_code)) in (0..).zip(pixels) {
            let first_right_index = width as isize - 1 - x + range.min;
            pixel_costs.fill(OUT_OF_BOUNDS_BIT_COUNT * BIT_COST);
            let first_cost_index = (-first_right_index).clamp(0, range.count as isize) as usize;
            let right_codes = &right_codes[first_right_index.clamp(0, width as isize) as usize..];
            for (cost, right_code) in pixel_costs[first_cost_index..].iter_mut().zip(right_codes) {
                *cost = ((left_code ^ right_code).count_ones() as u16).wrapping_mul(BIT_COST);
            }
        }
        dispatch!(Level::new(), simd => mask_padding_lanes(simd, range, &mut costs));
        dispatch!(Level::new(), simd => aggregator.aggregate_row(simd, &costs, left, y));
        let matches = dispatch!(Level::new(), simd => aggregator.find_best_matches(simd));
        for (x, pixel) in row.iter_mut().enumerate() {
            let disparity = range.min + matches.get_left_match(x) as isize;
            // Clipped windows match each other.
            let is_inside = (WINDOW_RADIUS..width.saturating_sub(WINDOW_RADIUS)).contains(&x);
            *pixel = if is_inside && matches.is_consistent(x, disparity) { disparity as f32 } else { f32::NAN };
        }
    }
    remove_speckles(&mut disparities, MIN_REGION_SIZE);
    disparities
}

/// Returns, for each pixel of row `y`, one bit per pixel of its window: 1 if that is darker than the centre.
fn compute_census_row(image: &RowMajorMatrix, y: usize) -> Vec<u32> {
    let mut codes = vec![0; image.column_count];
    for window_y in y..=y + 2 * WINDOW_RADIUS {
        let neighbours = image.row(window_y.saturating_sub(WINDOW_RADIUS).min(image.row_count() - 1));
        for window_x in 0..=2 * WINDOW_RADIUS {
            let pixels = codes.iter_mut().zip(image.row(y)).skip(WINDOW_RADIUS);
            for ((code, centre), neighbour) in pixels.zip(neighbours.iter().skip(window_x)) {
                *code = *code << 1 | u32::from(neighbour < centre);
            }
        }
    }
    codes
}
