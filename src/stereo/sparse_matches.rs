//! Finds corresponding points in a pair that need not be rectified, by normalised cross-correlation (NCC).
//!
//! Each corner of the left image is searched for over a large window of a coarse pyramid level, and then refined level
//! by level. NCC is invariant to differences of exposure.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::pyramid::downsample_by_two;
use crate::math::{
    blur::apply_gaussian_blur,
    vectors::{RowMajorMatrix, compute_dot_product, find_max, find_max_index, multiply_elementwise},
};

/// For a pair as the cameras took it.
pub const UNALIGNED_SEARCH: SearchConfig =
    SearchConfig { max_level_size: 240, cell_size: 6, max_displacement: [0.4, 0.12] };
/// For a pair whose rows correspond to within a few pixels.
pub const ALIGNED_SEARCH: SearchConfig =
    SearchConfig { max_level_size: 480, cell_size: 10, max_displacement: [0.4, 0.0] };

/// A template is a square of `2 * TEMPLATE_RADIUS + 1` pixels a side.
const TEMPLATE_RADIUS: usize = 4;
const TEMPLATE_SIZE: usize = 2 * TEMPLATE_RADIUS + 1;
/// The number of positions that are correlated together, in one SIMD vector.
const CHUNK_LENGTH: usize = 16;
/// In squared grey levels per pixel. Weaker corners are not matched.
const MIN_CORNER_STRENGTH: f32 = 0.05;
const MIN_CORRELATION: f32 = 0.6;
/// Lowe's ratio test: `1 - NCC` must be below this fraction of its value at any other peak.
const MAX_DISTANCE_RATIO: f32 = 0.75;
/// In pixels: the extent of the search at each finer level.
const SEARCH_RADIUS: usize = 3;
/// In pixels: the extent of a peak of the NCC.
const PEAK_RADIUS: usize = 2;
/// A match is kept if this many nearby matches have a similar displacement.
const MIN_SUPPORT_COUNT: usize = 2;

/// The extent of the exhaustive search.
#[derive(Clone, Copy)]
pub struct SearchConfig {
    /// The search uses the finest level whose longer side is at most this many pixels.
    max_level_size: usize,
    /// One corner is taken from each square cell of this many pixels a side, at that level.
    cell_size: usize,
    /// Horizontal and vertical, as fractions of the longer side. A few pixels are searched in any case.
    max_displacement: [f32; 2],
}

/// The `[x, y]` positions of one scene point in the two images, in pixels.
#[derive(Clone, Copy, Debug)]
pub struct SparseMatch {
    pub left: [f32; 2],
    pub right: [f32; 2],
}

impl SparseMatch {
    /// Returns `left x - right x`.
    pub fn disparity(&self) -> f32 {
        self.left[0] - self.right[0]
    }

    /// Returns `right y - left y`, which is 0 in a rectified pair.
    pub fn vertical_disparity(&self) -> f32 {
        self.right[1] - self.left[1]
    }
}

/// Returns up to about 2,000 matches between the left and right `images`, which may differ in size.
pub fn find_sparse_matches(images: &[RowMajorMatrix; 2], config: SearchConfig) -> Vec<SparseMatch> {
    let get_longer_side = |image: &RowMajorMatrix| image.column_count.max(image.row_count());
    let halve_images = |images: &[RowMajorMatrix; 2]| {
        (get_longer_side(&images[0]) > config.max_level_size).then(|| images.each_ref().map(downsample_by_two))
    };
    let levels = std::iter::successors(Some(images.clone()), halve_images);
    let levels = Vec::from_iter(levels.map(|[left, right]| CorrelationLevel::new(left, right)));
    let (search_level, finer_levels) = levels.split_last().expect("level 0 exists");
    let search_radii = config
        .max_displacement
        .map(|fraction| (fraction * get_longer_side(&search_level.left) as f32) as usize + SEARCH_RADIUS);

    let match_corner = |corner: [usize; 2]| {
        let mut left = corner;
        let mut peak = search_level.find_peak(left, left, search_radii).filter(|peak| peak.is_unique)?;
        for level in finer_levels.iter().rev() {
            left = left.map(|coordinate| 2 * coordinate);
            let centre = peak.position.map(|coordinate| (2.0 * coordinate).round() as usize);
            peak = level.find_peak(left, centre, [SEARCH_RADIUS; 2])?;
        }
        Some(SparseMatch { left: left.map(|coordinate| coordinate as f32), right: peak.position })
    };
    let matches =
        Vec::from_iter(detect_corners(&search_level.left, config.cell_size).into_iter().filter_map(match_corner));
    remove_unsupported_matches(&matches, (config.cell_size << finer_levels.len()) as f32)
}

/// Returns the `[x, y]` of the strongest corner in each cell of `image`, by Shi and Tomasi's criterion.
fn detect_corners(image: &RowMajorMatrix, cell_size: usize) -> Vec<[usize; 2]> {
    let (width, height) = (image.column_count, image.row_count());
    let compute_gradient = |y: usize, x: usize| {
        let horizontal = image.row(y)[(x + 1).min(width - 1)] - image.row(y)[x.saturating_sub(1)];
        let vertical = image.row((y + 1).min(height - 1))[x] - image.row(y.saturating_sub(1))[x];
        [horizontal / 2.0, vertical / 2.0]
    };
    let [xx, xy, yy] = [[0, 0], [0, 1], [1, 1]].map(|[a, b]| {
        let products = RowMajorMatrix::from_fn(height, width, |y, x| {
            let gradient = compute_gradient(y, x);
            gradient[a] * gradient[b]
        });
        apply_gaussian_blur(&products.values, width, 1.0)
    });
    // The smaller eigenvalue of the structure tensor.
    let compute_strength = |[x, y]: [usize; 2]| {
        let index = y * width + x;
        (xx[index] + yy[index] - ((xx[index] - yy[index]).powi(2) + 4.0 * xy[index].powi(2)).sqrt()) / 2.0
    };
    let list_cells = |length: usize| {
        let end = length.saturating_sub(TEMPLATE_RADIUS);
        (TEMPLATE_RADIUS..end).step_by(cell_size).map(move |start| start..end.min(start + cell_size))
    };
    let cells = list_cells(height).flat_map(|rows| list_cells(width).map(move |columns| (rows.clone(), columns)));
    let corners = cells.filter_map(|(rows, columns)| {
        let pixels = rows.flat_map(|y| columns.clone().map(move |x| [x, y]));
        pixels.max_by(|&a, &b| compute_strength(a).total_cmp(&compute_strength(b)))
    });
    corners.filter(|&corner| compute_strength(corner) > MIN_CORNER_STRENGTH).collect()
}

/// Keeps the matches whose displacement is shared by others within a few cells of `cell_size` pixels.
fn remove_unsupported_matches(matches: &[SparseMatch], cell_size: f32) -> Vec<SparseMatch> {
    let supports = |a: &SparseMatch, b: &SparseMatch| {
        let distance = (a.left[0] - b.left[0]).abs() + (a.left[1] - b.left[1]).abs();
        // Slant and rotation change the displacement in proportion to the distance.
        (cell_size / 2.0..4.0 * cell_size).contains(&distance)
            && (a.disparity() - b.disparity()).abs() < 1.0 + 0.15 * distance
            && (a.vertical_disparity() - b.vertical_disparity()).abs() < 1.0 + 0.08 * distance
    };
    let is_supported = |a: &&SparseMatch| matches.iter().filter(|b| supports(a, b)).count() >= MIN_SUPPORT_COUNT;
    matches.iter().filter(is_supported).copied().collect()
}

/// A pair at one resolution, prepared for NCC.
struct CorrelationLevel {
    left: RowMajorMatrix,
    /// Row-major, followed by padding that lets the last row be read in whole chunks.
    right_pixels: Vec<f32>,
    /// `[width, height]`.
    right_size: [usize; 2],
    /// 1 / the norm of the zero-mean right patch whose top left pixel is at each position.
    inverse_norms: RowMajorMatrix,
}

/// A maximum of the NCC.
struct Peak {
    /// `[x, y]` in the right image, with sub-pixel precision.
    position: [f32; 2],
    /// True if it passes the ratio test.
    is_unique: bool,
}

impl CorrelationLevel {
    fn new(left: RowMajorMatrix, right: RowMajorMatrix) -> Self {
        let right_size = [right.column_count, right.row_count()];
        let [width, height] = right_size.map(count_patches);
        let mut inverse_norms = RowMajorMatrix { column_count: width.max(1), values: Vec::new() };
        for top in 0..height {
            // In f64, because the variance is a small difference of large sums.
            let mut column_sums = vec![[0.0_f64; 2]; right.column_count];
            for y in top..top + TEMPLATE_SIZE {
                for ([sum, square_sum], &pixel) in column_sums.iter_mut().zip(right.row(y)) {
                    *sum += f64::from(pixel);
                    *square_sum += f64::from(pixel * pixel);
                }
            }
            inverse_norms.values.extend(column_sums.windows(TEMPLATE_SIZE).map(|columns| {
                let [sum, square_sum] = [0, 1].map(|moment| columns.iter().map(|sums| sums[moment]).sum::<f64>());
                // Adding 1 keeps the NCC of a uniform patch near 0.
                (1.0 + square_sum - sum * sum / TEMPLATE_SIZE.pow(2) as f64).sqrt().recip() as f32
            }));
        }
        Self { left, right_pixels: [&right.values[..], &[0.0; CHUNK_LENGTH]].concat(), right_size, inverse_norms }
    }

    /// Finds the best match of the left patch centred on `left`, within `radii` pixels of `centre` in the right image.
    /// Returns `None` if its correlation is low, or if it lies on the border of the search window.
    fn find_peak(&self, left: [usize; 2], centre: [usize; 2], radii: [usize; 2]) -> Option<Peak> {
        let [columns, rows] = [0, 1].map(|axis| {
            let end = (centre[axis] + radii[axis] + 1).saturating_sub(TEMPLATE_RADIUS);
            centre[axis].saturating_sub(radii[axis] + TEMPLATE_RADIUS)..end.min(count_patches(self.right_size[axis]))
        });
        if columns.len() < 3 || rows.len() < 3 {
            return None;
        }
        let template = self.extract_template(left);
        let mut scores =
            dispatch!(Level::new(), simd => self.correlate_template(simd, &template, columns.clone(), rows.clone()));
        let best_index = find_max_index(&scores.values);
        let (x, y, best_score) = (best_index % columns.len(), best_index / columns.len(), scores.values[best_index]);
        if best_score < MIN_CORRELATION || !(1..columns.len() - 1).contains(&x) || !(1..rows.len() - 1).contains(&y) {
            return None;
        }
        let [offset_x, offset_y] = locate_quadratic_maximum([y - 1, y, y + 1].map(|y| &scores.row(y)[x - 1..]))?;
        for y in y.saturating_sub(PEAK_RADIUS)..rows.len().min(y + PEAK_RADIUS + 1) {
            scores.row_mut(y)[x.saturating_sub(PEAK_RADIUS)..columns.len().min(x + PEAK_RADIUS + 1)].fill(-1.0);
        }
        Some(Peak {
            position: [(columns.start + x, offset_x), (rows.start + y, offset_y)]
                .map(|(start, offset)| (start + TEMPLATE_RADIUS) as f32 + offset),
            is_unique: 1.0 - best_score < MAX_DISTANCE_RATIO * (1.0 - find_max(&scores.values)),
        })
    }

    /// Returns the row-major left patch centred on `[x, y]`, with zero mean and unit norm.
    fn extract_template(&self, [x, y]: [usize; 2]) -> Vec<f32> {
        let rows = (y - TEMPLATE_RADIUS..=y + TEMPLATE_RADIUS).map(|y| self.left.row(y));
        let mut template = Vec::from_iter(rows.flat_map(|row| &row[x - TEMPLATE_RADIUS..][..TEMPLATE_SIZE]).copied());
        let mean = template.iter().sum::<f32>() / template.len() as f32;
        template.iter_mut().for_each(|pixel| *pixel -= mean);
        let norm = (1.0 + compute_dot_product(&template, &template)).sqrt();
        template.iter_mut().for_each(|pixel| *pixel /= norm);
        template
    }

    /// Returns the NCC of `template` with each right patch whose top left pixel is in `columns` and `rows`.
    #[inline(always)]
    fn correlate_template<S: Simd>(
        &self,
        simd: S,
        template: &[f32],
        columns: Range<usize>,
        rows: Range<usize>,
    ) -> RowMajorMatrix {
        let mut scores = RowMajorMatrix::zeros(rows.len(), columns.len());
        for (top, row_scores) in rows.zip(scores.iter_rows_mut()) {
            for (left, chunk) in columns.clone().step_by(CHUNK_LENGTH).zip(row_scores.chunks_mut(CHUNK_LENGTH)) {
                let mut sums = f32x16::splat(simd, 0.0);
                for (y, weights) in (top..).zip(template.as_chunks::<TEMPLATE_SIZE>().0) {
                    let pixels =
                        &self.right_pixels[y * self.right_size[0] + left..][..CHUNK_LENGTH + TEMPLATE_SIZE - 1];
                    for (tap, &weight) in weights.iter().enumerate() {
                        sums += f32x16::from_slice(simd, &pixels[tap..][..CHUNK_LENGTH]) * weight;
                    }
                }
                let mut lanes = [0.0; CHUNK_LENGTH];
                sums.store_array(&mut lanes);
                chunk.copy_from_slice(&lanes[..chunk.len()]);
            }
            multiply_elementwise(row_scores, &self.inverse_norms.row(top)[columns.clone()]);
        }
        scores
    }
}

/// Returns the number of positions of a patch along a side of `length` pixels.
fn count_patches(length: usize) -> usize {
    length.saturating_sub(TEMPLATE_SIZE - 1)
}

/// Returns the `[x, y]` offset from the centre of 3 x 3 `scores` to the maximum of their quadratic approximation.
/// Returns `None` if there is no maximum within a pixel, as along an edge.
fn locate_quadratic_maximum([above, middle, below]: [&[f32]; 3]) -> Option<[f32; 2]> {
    let (slope_x, slope_y) = ((middle[2] - middle[0]) / 2.0, (below[1] - above[1]) / 2.0);
    let (xx, yy) = (middle[0] - 2.0 * middle[1] + middle[2], above[1] - 2.0 * middle[1] + below[1]);
    let xy = (above[0] - above[2] - below[0] + below[2]) / 4.0;
    let determinant = xx * yy - xy * xy;
    let offset = [xy * slope_y - yy * slope_x, xy * slope_x - xx * slope_y].map(|value| value / determinant);
    (determinant > 0.0 && offset.iter().all(|value| value.abs() < 1.0)).then_some(offset)
}
