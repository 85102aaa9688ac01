//! The matching cost of each disparity at each pixel of a row, in 16-bit fixed point.
//!
//! Let r(d) be the shift that the network predicts when the right patch is offset by d. If d is the true disparity, the
//! residual shift is 1 at d - 1 and -1 at d + 1. So, in pixels,
//!
//! ```text
//! cost(d) = (|r(d - 1) - 1| + |r(d + 1) + 1|) / 2
//! ```

use fearless_simd::{f32x8, prelude::*, u16x8, u16x16, u32x8};

use super::LANE_COUNT;

/// The fixed-point value of a cost of one pixel.
const FIXED_POINT_SCALE: f32 = 256.0;
/// In pixels.
const MAX_COST: f32 = 1.5;
/// In pixels: the cost of a disparity whose right patch lies outside the image.
const OUT_OF_BOUNDS_COST: f32 = 0.8;
/// In fixed point: the cost in padding lanes. It exceeds the cost of any aggregated path.
pub const INVALID_COST: u16 = 1 << 13;
/// Adding this to a float leaves its rounded value in the low mantissa bits. Unlike a cast, it vectorises.
const ROUNDING_OFFSET: f32 = (1 << 23) as f32;

/// The fixed-point costs of consecutive disparities.
pub type CostVector = [u16; LANE_COUNT];

/// The consecutive disparities that are searched at one pyramid level, in pixels of that level.
#[derive(Clone, Copy)]
pub struct DisparityRange {
    pub min: isize,
    pub count: usize,
}

impl DisparityRange {
    /// Converts the disparities from `min` to `max` at level 0 to those of level `level_index`, rounding outwards.
    pub fn from_bounds(min: isize, max: isize, level_index: usize) -> Self {
        let (min, max) = (min >> level_index, -(-max >> level_index));
        Self { min, count: (max - min) as usize + 1 }
    }

    /// Returns the number of shifts, and of costs, stored for each pixel: the range plus one disparity on either side,
    /// rounded up to whole vectors.
    pub fn padded_count(&self) -> usize {
        (self.count + 2).next_multiple_of(LANE_COUNT)
    }

    /// Returns the number of [`CostVector`]s stored for each pixel.
    pub fn vectors_per_pixel(&self) -> usize {
        self.padded_count() / LANE_COUNT
    }
}

/// Fills one row of `costs[x, disparity]` from `shifts[x, disparity]`, which starts at disparity `range.min - 1` and
/// covers at least one more pixel.
#[inline(always)]
pub fn compute_row_costs<S: Simd>(simd: S, range: DisparityRange, shifts: &[f32], costs: &mut [CostVector]) {
    let (shifts_below, shifts_above) = (shifts.as_chunks().0, shifts[2..].as_chunks().0);
    for ((vector, below), above) in costs.iter_mut().zip(shifts_below).zip(shifts_above) {
        let doubled =
            (f32x8::load_array_ref(simd, below) - 1.0).abs() + (f32x8::load_array_ref(simd, above) + 1.0).abs();
        // Non-negative floats order like their bits, with NaN last, so an integer minimum also replaces NaN.
        let doubled: f32x8<S> = doubled.bitcast::<u32x8<S>>().min((2.0 * MAX_COST).to_bits()).bitcast();
        let (low, high) = (doubled * (FIXED_POINT_SCALE / 2.0) + ROUNDING_OFFSET).bitcast::<u16x16<S>>().split();
        low.unzip_low(high).store_array(vector);
    }
    let width = (costs.len() / range.vectors_per_pixel()) as isize;
    for (x, pixel_costs) in (0..).zip(costs.as_flattened_mut().chunks_exact_mut(range.padded_count())) {
        let to_disparity_index = |right_x: isize| (x - right_x - range.min).clamp(0, range.count as isize) as usize;
        pixel_costs[..to_disparity_index(width - 1)].fill(to_fixed_point(OUT_OF_BOUNDS_COST));
        pixel_costs[to_disparity_index(-1)..range.count].fill(to_fixed_point(OUT_OF_BOUNDS_COST));
    }
}

/// Replaces one row of `costs` by `(1 - coarse_weight) * costs + coarse_weight * coarse_costs`. `coarse_costs` is a row
/// of the level of half the resolution, so an odd disparity takes the mean of two of its entries.
#[inline(always)]
pub fn blend_coarse_costs<S: Simd>(
    simd: S,
    range: DisparityRange,
    costs: &mut [CostVector],
    coarse_range: DisparityRange,
    coarse_costs: &[CostVector],
    coarse_weight: f32,
) {
    // Twice the coarse cost, at each disparity of this level.
    let mut upsampled = vec![[[0; LANE_COUNT]; 2]; coarse_costs.len() + 1];
    for (index, [low, high]) in upsampled[..coarse_costs.len()].iter_mut().enumerate() {
        let current = u16x8::load_array_ref(simd, &coarse_costs[index]);
        let next = u16x8::load_array_ref(simd, &coarse_costs[(index + 1).min(coarse_costs.len() - 1)]);
        let (even, odd) = (current + current, current + current.slide::<1>(next));
        even.zip_low(odd).store_array(low);
        even.zip_high(odd).store_array(high);
    }
    let upsampled = upsampled.as_flattened().as_flattened();
    let disparity_offset = (range.min - 2 * coarse_range.min) as usize;
    // The two weights, in 128ths. The coarse one is halved because `upsampled` is doubled.
    let upsampled_weight = (64.0 * coarse_weight) as u16;
    let fine_weight = 128 - 2 * upsampled_weight;
    for (x, pixel_costs) in costs.chunks_exact_mut(range.vectors_per_pixel()).enumerate() {
        let coarse_vectors = upsampled[x / 2 * 2 * coarse_range.padded_count() + disparity_offset..].as_chunks().0;
        for (vector, coarse_vector) in pixel_costs.iter_mut().zip(coarse_vectors) {
            let fine_term = u16x8::load_array_ref(simd, vector) * fine_weight;
            ((fine_term + u16x8::load_array_ref(simd, coarse_vector) * upsampled_weight) >> 7).store_array(vector);
        }
    }
}

/// Sets the lanes after each pixel's last disparity to [`INVALID_COST`]. They lie in the pixel's last two vectors.
#[inline(always)]
pub fn mask_padding_lanes<S: Simd>(simd: S, range: DisparityRange, costs: &mut [CostVector]) {
    for vector_index in range.count / LANE_COUNT..range.vectors_per_pixel() {
        let mask =
            u16x8::from_fn(simd, |lane| if vector_index * LANE_COUNT + lane < range.count { 0 } else { INVALID_COST });
        for vector in costs[vector_index..].iter_mut().step_by(range.vectors_per_pixel()) {
            u16x8::load_array_ref(simd, vector).max(mask).store_array(vector);
        }
    }
}

/// Returns the unclamped cost of a disparity d, in pixels, from the shifts predicted at d - 1 and at d + 1.
pub fn compute_cost(shift_below: f32, shift_above: f32) -> f32 {
    ((shift_below - 1.0).abs() + (shift_above + 1.0).abs()) / 2.0
}

/// Converts a `cost` in pixels to fixed point, rounding to nearest.
#[inline(always)]
pub fn to_fixed_point(cost: f32) -> u16 {
    (cost * FIXED_POINT_SCALE + ROUNDING_OFFSET).to_bits() as u16
}
