//! A padded band of image rows: the unit of work for dense inference.

use std::ops::Range;

use super::{LANE_COUNT, PATCH_SIZE};
use crate::math::vectors::RowMajorMatrix;

/// These two limits keep a band's GPU output buffer to 16 MB, and its other buffers to a few times that.
const MAX_OUTPUT_COUNT: usize = 1 << 22;
const MAX_PIXEL_COUNT: usize = 1 << 16;

/// Consecutive rows of both images, padded so that every pixel has a pair of patches at every disparity.
pub struct RowBand {
    /// The rows of the pyramid level. The last band's range can extend past the image.
    pub row_range: Range<usize>,
    /// The left and right images, padded with their edge pixels. With patches indexed by their first column, pixel `x`
    /// at disparity index `i` pairs left patch `p = x + disparity_count - 1` with right patch `p - i`.
    pub images: [RowMajorMatrix; 2],
    /// A multiple of [`LANE_COUNT`].
    pub disparity_count: usize,
    /// The predicted shifts, with shape `[row, x, disparity]`, if the GPU has computed them.
    pub gpu_shifts: Option<Vec<f32>>,
}

impl RowBand {
    /// Extracts the band that starts at `first_row`, for `disparity_count` disparities from `min_disparity` up. All
    /// bands of the same `images` have the same size.
    pub fn new(images: &[RowMajorMatrix; 2], first_row: usize, min_disparity: isize, disparity_count: usize) -> Self {
        let [left, right] = images;
        let height = left.row_count();
        let patches_per_row = left.column_count.next_multiple_of(LANE_COUNT) + disparity_count;
        let band_count = (height * patches_per_row).div_ceil(MAX_PIXEL_COUNT.min(MAX_OUTPUT_COUNT / disparity_count));
        let row_range = first_row..first_row + height.div_ceil(band_count);
        let extract_padded_rows = |image: &RowMajorMatrix, shift: isize| {
            let mut padded = RowMajorMatrix::zeros(row_range.len() + PATCH_SIZE - 1, patches_per_row + PATCH_SIZE - 1);
            let left_padding = (disparity_count - 1 + PATCH_SIZE / 2) as isize + shift;
            for (y, padded_row) in (first_row..).zip(padded.iter_rows_mut()) {
                let source_y = y.saturating_sub(PATCH_SIZE / 2).min(height - 1);
                copy_with_edge_padding(image.row(source_y), left_padding, padded_row);
            }
            padded
        };
        let images = [extract_padded_rows(left, 0), extract_padded_rows(right, min_disparity)];
        Self { row_range, images, disparity_count, gpu_shifts: None }
    }

    /// Returns the number of patch positions in one padded row.
    pub fn patches_per_row(&self) -> usize {
        self.images[0].column_count + 1 - PATCH_SIZE
    }

    /// Returns the number of predicted shifts in one row. They cover at least one pixel more than the level's width.
    pub fn shifts_per_row(&self) -> usize {
        (self.patches_per_row() + 1 - self.disparity_count) * self.disparity_count
    }
}

/// Copies `source` into `target` at `offset`, clipped to `target`, and fills the rest with the edge values of `source`.
fn copy_with_edge_padding(source: &[f32], offset: isize, target: &mut [f32]) {
    let [start, end] =
        [offset, offset + source.len() as isize].map(|index| index.clamp(0, target.len() as isize) as usize);
    let source_start = (start as isize - offset).clamp(0, source.len() as isize) as usize;
    target[..start].fill(source[0]);
    target[start..end].copy_from_slice(&source[source_start..][..end - start]);
    target[end..].fill(source[source.len() - 1]);
}
