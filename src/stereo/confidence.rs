//! Estimates, without ground truth, the probability that a disparity is within 2 pixels of the true one.
//!
//! The estimate is a logistic regression on local statistics of the map. `benches/stereo.rs` fits its weights to the
//! ground truth of perturbed pairs, and measures its error on other ones.

use super::{AlignedPair, DisparityMap};
use crate::math::{
    blur::apply_gaussian_blur,
    vectors::{RowMajorMatrix, compute_dot_product},
};

/// Statistics are computed for square blocks of this many pixels a side.
pub const BLOCK_SIZE: usize = 8;
pub const FEATURE_COUNT: usize = 9;
/// For the features of [`compute_block_features`], in order.
const WEIGHTS: [f32; FEATURE_COUNT] = [-2.83, 0.31, 4.40, -4.65, -0.94, -2.93, 2.27, 5.41, -0.65];
/// The standard deviations, in blocks, of the two windows over which the statistics are averaged.
const WINDOW_STDS: [f32; 2] = [0.8, 4.0];
/// In pixels: the largest difference from a sparse match that counts as agreement with it.
const MAX_AGREEING_DIFFERENCE: f32 = 2.0;
/// In matches per block. Where they are sparser, the local agreement tends to that of the whole image.
const PRIOR_MATCH_DENSITY: f32 = 0.02;

/// The probability that each pixel of a [`DisparityMap`] is correct.
pub struct ConfidenceMap {
    /// For each pixel of the left image, from 0 to 1. It is 0 where the right image does not contain the pixel.
    pub probabilities: RowMajorMatrix,
    /// The mean over the pixels that both images contain: the expected fraction of them that is correct.
    pub expected_accuracy: f64,
}

impl ConfidenceMap {
    /// Rates `map`, which is in the frame of the original left image of `pair`. A pair that has no parallax, or too few
    /// sparse matches, gets 0.
    pub fn new(pair: &AlignedPair, map: &DisparityMap) -> Self {
        let (width, height) = (map.disparities.column_count, map.disparities.row_count());
        let mut probabilities = RowMajorMatrix::zeros(height, width);
        if !pair.geometry.as_ref().is_some_and(|geometry| geometry.has_parallax) {
            return Self { probabilities, expected_accuracy: 0.0 };
        }
        let (mut total, mut pixel_count) = (0.0, 0);
        let block_columns = width.div_ceil(BLOCK_SIZE);
        for (block, features) in compute_block_features(pair, map).iter().enumerate() {
            let [left, top] = [block % block_columns, block / block_columns].map(|index| index * BLOCK_SIZE);
            let probability = 1.0 / (1.0 + (-compute_dot_product(&WEIGHTS, features)).exp());
            for y in top..height.min(top + BLOCK_SIZE) {
                let pixels = &mut probabilities.row_mut(y)[left..width.min(left + BLOCK_SIZE)];
                let centre_x = left + pixels.len() / 2;
                if pair.is_visible_in_right([centre_x, y], map.disparities.row(y)[centre_x]) {
                    pixels.fill(probability);
                    total += f64::from(probability) * pixels.len() as f64;
                    pixel_count += pixels.len();
                }
            }
        }
        Self { probabilities, expected_accuracy: total / pixel_count.max(1) as f64 }
    }
}

/// Returns the regression's inputs for each block of `map`, in row-major order:
///
/// - the constant 1;
/// - in each of two windows, the fractions of pixels that are confirmed, consistent, and on a vertical step;
/// - the fraction of sparse matches with which the map agrees, in the larger window and in the whole image.
pub fn compute_block_features(pair: &AlignedPair, map: &DisparityMap) -> Vec<[f32; FEATURE_COUNT]> {
    let disparities = &map.disparities;
    let width = disparities.column_count;
    let [column_count, row_count] = [width, disparities.row_count()].map(|length| length.div_ceil(BLOCK_SIZE));
    let count_by_block = |flags: &[bool]| {
        let mut counts = RowMajorMatrix::zeros(row_count, column_count);
        for (y, row) in flags.chunks_exact(width).enumerate() {
            for (count, block) in counts.row_mut(y / BLOCK_SIZE).iter_mut().zip(row.chunks(BLOCK_SIZE)) {
                *count += f32::from(block.iter().map(|&flag| u8::from(flag)).sum::<u8>());
            }
        }
        counts.values
    };
    let vertical_neighbours = disparities.values.iter().zip(&disparities.values[width..]);
    let is_step = Vec::from_iter(vertical_neighbours.map(|(above, below)| (above - below).abs() > 1.0));
    let pixel_counts = count_by_block(&vec![true; disparities.values.len()]);
    let fractions = [&map.is_confirmed, &map.is_consistent, &is_step].map(|flags| {
        Vec::from_iter(count_by_block(flags).iter().zip(&pixel_counts).map(|(count, total)| count / total))
    });
    let [narrow, wide] =
        WINDOW_STDS.map(|std| fractions.each_ref().map(|values| apply_gaussian_blur(values, column_count, std)));

    let [mut match_counts, mut agreeing_counts] = [0; 2].map(|_| vec![0.0; row_count * column_count]);
    for sparse_match in pair.geometry.iter().flat_map(|geometry| &geometry.matches) {
        let [x, y] = sparse_match.left.map(|coordinate| coordinate.round() as usize);
        if x < width && y < disparities.row_count() {
            let block = y / BLOCK_SIZE * column_count + x / BLOCK_SIZE;
            let difference = (disparities.row(y)[x] - sparse_match.disparity()).abs();
            match_counts[block] += 1.0;
            agreeing_counts[block] += f32::from(difference <= MAX_AGREEING_DIFFERENCE);
        }
    }
    let agreement = agreeing_counts.iter().sum::<f32>() / match_counts.iter().sum::<f32>().max(1.0);
    let [match_density, agreeing_density] =
        [match_counts, agreeing_counts].map(|counts| apply_gaussian_blur(&counts, column_count, WINDOW_STDS[1]));

    let collect_features = |block: usize| {
        let [[a, b, c], [d, e, f]] = [&narrow, &wide].map(|window| window.each_ref().map(|values| values[block]));
        let local_agreement =
            (agreeing_density[block] + PRIOR_MATCH_DENSITY * agreement) / (match_density[block] + PRIOR_MATCH_DENSITY);
        // The square root spreads out the small fractions of steps.
        [1.0, a, b, c.sqrt(), d, e, f.sqrt(), local_agreement, agreement]
    };
    (0..row_count * column_count).map(collect_features).collect()
}
