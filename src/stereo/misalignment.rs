//! The vertical misalignment of a pair: its model, a robust fit, and the warp that removes it.
//!
//! A scene point with disparity d, at `(u, v)` from the image centre, is lower in the right image than in the left by
//!
//! ```text
//! dy = offset + rotation u + zoom v + keystone u v + pitch v² - baseline_slope d
//! ```
//!
//! This is the first-order effect of a small rotation of either camera. The warp moves pixels only vertically, so a
//! disparity in the aligned pair is also the horizontal displacement between the original images.

use ndarray::{Array1, Array2};

use super::SparseMatch;
use crate::math::{interpolation::compute_cubic_weights, linalg::invert_positive_definite, vectors::RowMajorMatrix};

const TERM_COUNT: usize = 6;
/// The scale of the robust loss in each round of reweighting, in pixels. Annealing avoids poor local minima.
const LOSS_SCALES: [f32; 14] = [64.0, 32.0, 16.0, 8.0, 8.0, 4.0, 4.0, 2.0, 2.0, 1.0, 1.0, 1.0, 0.7, 0.7];
/// The terms are scaled to about 1 at this many pixels from the centre, or of disparity, before regularisation.
const TERM_SCALE: f64 = 400.0;
const RIDGE: f64 = 0.003;
/// `baseline_slope` is fitted only if it reduces the loss to below this fraction.
const MAX_BASELINE_LOSS_RATIO: f32 = 0.8;
/// In pixels. A pair whose fitted `dy` is smaller at every match counts as rectified, since resampling blurs.
const MIN_CORRECTED_DISPLACEMENT: f32 = 0.3;

/// The coefficients of `dy`, for coordinates in pixels. The default describes a rectified pair.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Misalignment {
    /// The `[x, y]` from which `u` and `v` are measured.
    pub centre: [f32; 2],
    pub offset: f32,
    /// In radians, clockwise.
    pub rotation: f32,
    /// The right image's magnification minus 1.
    pub zoom: f32,
    /// From cameras that converge.
    pub keystone: f32,
    /// From one camera pointing higher than the other.
    pub pitch: f32,
    /// From one camera being higher than the other, as in a hand-held pair.
    pub baseline_slope: f32,
}

impl Misalignment {
    /// Fits the model to `matches`, of which a minority may be wrong. `left_image` gives the centre.
    pub fn fit_matches(matches: &[SparseMatch], left_image: &RowMajorMatrix) -> Self {
        let centre = [left_image.column_count, left_image.row_count()].map(|length| length as f32 / 2.0);
        let [level, sloped] = [TERM_COUNT - 1, TERM_COUNT].map(|term_count| {
            let initial = Self { centre, ..Self::default() };
            LOSS_SCALES.iter().fold(initial, |model, &scale| model.refit_weighted(matches, scale, term_count))
        });
        let sum_losses =
            |model: &Self| matches.iter().map(|pair| 1.0 - model.compute_weight(pair, 1.0).sqrt()).sum::<f32>();
        let model = if sum_losses(&sloped) < MAX_BASELINE_LOSS_RATIO * sum_losses(&level) { sloped } else { level };
        let is_negligible = |pair| model.predict_vertical_disparity(pair).abs() < MIN_CORRECTED_DISPLACEMENT;
        if matches.iter().all(is_negligible) { Self::default() } else { model }
    }

    /// Returns the vertical disparity of `pair`, in pixels, that remains after alignment.
    pub fn compute_residual(&self, pair: &SparseMatch) -> f32 {
        pair.vertical_disparity() - self.predict_vertical_disparity(pair)
    }

    /// Resamples the left and right `images` so that corresponding points share a row. Both results have the size of
    /// the left image.
    pub fn warp_images(&self, [left, right]: &[RowMajorMatrix; 2]) -> [RowMajorMatrix; 2] {
        let (width, height) = (left.column_count, left.row_count());
        [
            RowMajorMatrix::from_fn(height, width, |y, x| sample_column(left, x, self.to_left_y(x as f32, y as f32))),
            RowMajorMatrix::from_fn(height, width, |y, x| sample_column(right, x, self.to_right_y(x as f32, y as f32))),
        ]
    }

    /// Returns the row of the original left image that the aligned one shows at `(x, y)`.
    pub fn to_left_y(&self, x: f32, y: f32) -> f32 {
        y + self.baseline_slope * (x - self.centre[0])
    }

    /// Returns the row of the original right image that the aligned one shows at `(x, y)`.
    pub fn to_right_y(&self, x: f32, y: f32) -> f32 {
        let sheared_y = self.to_left_y(x, y);
        let (u, v) = (x - self.centre[0], sheared_y - self.centre[1]);
        sheared_y + self.offset + self.rotation * u + (self.zoom + self.keystone * u + self.pitch * v) * v
    }

    /// The inverse of [`Self::to_left_y`].
    pub fn to_aligned_y(&self, x: f32, left_y: f32) -> f32 {
        left_y - self.baseline_slope * (x - self.centre[0])
    }

    /// Returns the `disparity` of the left pixel at `[x, y]` without the plane that the rotation and zoom add to it.
    pub fn remove_tilt(&self, [x, y]: [f32; 2], disparity: f32) -> f32 {
        let (u, v) = (x - self.centre[0], y - self.centre[1]);
        u - (u - disparity) * (1.0 + self.rotation.powi(2)) / (1.0 + self.zoom) - self.rotation * v
    }

    fn predict_vertical_disparity(&self, pair: &SparseMatch) -> f32 {
        self.to_right_y(pair.right[0], self.to_aligned_y(pair.left[0], pair.left[1])) - pair.left[1]
    }

    /// Returns the weight, from 0 to 1, of `pair` under the Geman-McClure loss of `scale` pixels.
    fn compute_weight(&self, pair: &SparseMatch, scale: f32) -> f32 {
        (1.0 + (self.compute_residual(pair) / scale).powi(2)).powi(-2)
    }

    /// Performs one round of iteratively reweighted least squares on the first `term_count` terms.
    fn refit_weighted(self, matches: &[SparseMatch], loss_scale: f32, term_count: usize) -> Self {
        let mut gram_matrix = Array2::eye(TERM_COUNT) * RIDGE;
        let mut moments = Array1::zeros(TERM_COUNT);
        for pair in matches {
            let sheared_y = pair.left[1] - self.baseline_slope * pair.disparity();
            let [u, v, disparity] = [pair.right[0] - self.centre[0], sheared_y - self.centre[1], pair.disparity()]
                .map(|length| f64::from(length) / TERM_SCALE);
            let terms = [1.0, u, v, u * v, v * v, -disparity];
            let weight = f64::from(self.compute_weight(pair, loss_scale));
            for row in 0..term_count {
                moments[row] += weight * terms[row] * f64::from(pair.vertical_disparity());
                (0..term_count).for_each(|column| gram_matrix[[row, column]] += weight * terms[row] * terms[column]);
            }
        }
        let solution: Array1<f64> = invert_positive_definite(gram_matrix.view()).0.dot(&moments);
        let get_coefficient = |term: usize, degree| (solution[term] / TERM_SCALE.powi(degree)) as f32;
        Self {
            centre: self.centre,
            offset: get_coefficient(0, 0),
            rotation: get_coefficient(1, 1),
            zoom: get_coefficient(2, 1),
            keystone: get_coefficient(3, 2),
            pitch: get_coefficient(4, 2),
            baseline_slope: get_coefficient(5, 1),
        }
    }
}

/// Interpolates column `x` of `image` at row `y`. Edge pixels extend the image.
fn sample_column(image: &RowMajorMatrix, x: usize, y: f32) -> f32 {
    let (x, last_y) = (x.min(image.column_count - 1), image.row_count() - 1);
    let y = y.clamp(0.0, last_y as f32);
    if y == (y as usize) as f32 {
        return image.row(y as usize)[x];
    }
    let rows = (y as usize..).map(|row| row.saturating_sub(1).min(last_y));
    let weights = compute_cubic_weights(y - (y as usize) as f32);
    weights.iter().zip(rows).map(|(weight, row)| weight * image.values[row * image.column_count + x]).sum()
}
