//! Evidence on which image of a pair is the left one.
//!
//! Beside each depth edge lies a band of pixels that only one camera sees. It is part of the farther surface, so it
//! resembles that one, and the object's outline lies at its other end. In a reversed pair the nearer surface appears
//! to be the farther one, and the band lies on the wrong side of the outline.

use std::collections::BTreeMap;

use crate::math::vectors::RowMajorMatrix;

/// The smallest step of disparity, in pixels, that counts as a depth edge.
const MIN_DISPARITY_STEP: f32 = 2.0;
/// The number of pixels on either side of a band that must have a steady disparity, and that represent the surface.
const SURFACE_WIDTH: usize = 6;
/// A band's width must equal its step of disparity, give or take this many pixels.
const MAX_WIDTH_ERROR: f32 = 7.0;
/// In grey levels. Differences of lower contrast give weak votes.
const CONTRAST_FLOOR: f32 = 3.0;
/// Votes within a square of this many pixels a side, at level 0, are not independent.
const CLUSTER_SIZE: usize = 24;

/// The votes of a pair's occlusions, summed by region. Positive votes are for the given order.
#[derive(Default)]
pub struct OcclusionVotes(BTreeMap<[usize; 2], f32>);

impl OcclusionVotes {
    /// Adds a vote for each depth edge in each row of `disparities`, which is NaN where a match is unreliable. The
    /// aligned `images` are at pyramid level `level_index`.
    pub fn add_level(&mut self, images: &[RowMajorMatrix; 2], disparities: &RowMajorMatrix, level_index: usize) {
        for (y, row) in disparities.iter_rows().enumerate() {
            let matched_columns = Vec::from_iter((0..row.len()).filter(|&x| !row[x].is_nan()));
            for columns in matched_columns.array_windows::<{ 2 * SURFACE_WIDTH }>() {
                let [start, before, after, end] =
                    [0, SURFACE_WIDTH - 1, SURFACE_WIDTH, 2 * SURFACE_WIDTH - 1].map(|index| columns[index]);
                let step = row[after] - row[before];
                let is_steady = |a: usize, b: usize| (row[a] - row[b]).abs() <= 1.0;
                if step.abs() < MIN_DISPARITY_STEP || !is_steady(start, before) || !is_steady(after, end) {
                    continue;
                }
                // A rising disparity leaves a band in the left image, and a falling one in the right.
                let (image, band_ends) = match step > 0.0 {
                    true => (&images[0], [before, after]),
                    false => (&images[1], [before, after].map(|x| (x as f32 - row[x]) as usize)),
                };
                if (band_ends[1] as f32 - band_ends[0] as f32 - step.abs()).abs() <= MAX_WIDTH_ERROR
                    && let Some(vote) = locate_outline(image.row(y), band_ends)
                {
                    let cluster = [before, y].map(|coordinate| (coordinate << level_index) / CLUSTER_SIZE);
                    *self.0.entry(cluster).or_default() += step.signum() * vote;
                }
            }
        }
    }

    /// Returns the total vote in standard errors, as expected if each region's sign were random.
    pub fn compute_z_score(&self) -> f32 {
        self.0.values().sum::<f32>() / (1.0 + self.0.values().map(|vote| vote * vote).sum::<f32>()).sqrt()
    }
}

/// Returns a vote from -1, if the outline in `row` is at the `start` of the band, to 1, if it is at the `end`. Both
/// indices are those of matched pixels. Returns `None` if the band is empty or too near the border.
fn locate_outline(row: &[f32], [start, end]: [usize; 2]) -> Option<f32> {
    let band = row.get(start + 1..end).filter(|band| !band.is_empty())?;
    let before = row.get(start.checked_sub(SURFACE_WIDTH + 1)?..start - 1)?;
    let after = row.get(end + 2..end + 2 + SURFACE_WIDTH)?;
    let compute_mean = |pixels: &[f32]| pixels.iter().sum::<f32>() / pixels.len() as f32;
    let mean_differences = [before, after].map(|surface| (compute_mean(surface) - compute_mean(band)).abs());

    let edge_width = (band.len() / 2).min(SURFACE_WIDTH / 2);
    let edge_strengths = [&row[start - 1..=start + edge_width.max(1)], &row[end - edge_width.max(1)..=end + 1]]
        .map(|pixels| pixels.array_windows().map(|[a, b]| (a - b).abs()).fold(0.0, f32::max));
    let compare_ends = |[at_start, at_end]: [f32; 2]| (at_end - at_start) / (at_end + at_start + CONTRAST_FLOOR);
    Some((compare_ends(mean_differences) + compare_ends(edge_strengths)) / 2.0)
}
