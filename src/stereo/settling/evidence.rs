//! The likelihood of each disparity, given a module's output and the contrast of its patch.
//!
//! A module gives some output even for an empty patch, and a faint dot moves that output less than a bright one. So
//! within each bin of contrast the output is modelled as `offset + slope · disparity + Gaussian noise`. The mean output
//! of the module's neighbours stands in for the disparity, and no label is needed.

use crate::math::{blur::apply_gaussian_blur, vectors::RowMajorMatrix};

const CONTRAST_BIN_COUNT: usize = 16;
/// Added to the variances in a bin. The output for empty patches is constant, and must have a precision of 0.
const VARIANCE_FLOOR: f64 = 1e-4;
/// The precision of a prior at zero disparity, which decides where no evidence is within reach of a blur.
const PRIOR_PRECISION: f32 = 0.01;

/// What a module makes of one stereo patch.
#[derive(Clone, Copy, Debug)]
pub struct PatchResponse {
    /// The standardised output.
    pub output: f64,
    /// The patch's [`compute_patch_contrast`].
    pub contrast: f32,
}

/// Returns the sum of squared horizontal differences in the sum of the two eyes' patches. `stereo_patch` is
/// `[eye, row, column]`, with as many rows as columns.
pub fn compute_patch_contrast(stereo_patch: &[f32]) -> f32 {
    let (left, right) = stereo_patch.split_at(stereo_patch.len() / 2);
    let patch_size = left.len().isqrt();
    let mut contrast = 0.0;
    for (left_row, right_row) in left.chunks_exact(patch_size).zip(right.chunks_exact(patch_size)) {
        for ([left_0, left_1], [right_0, right_1]) in left_row.array_windows().zip(right_row.array_windows()) {
            contrast += (left_1 - left_0 + right_1 - right_0).powi(2);
        }
    }
    contrast
}

/// The least-squares fit of the output to the disparity, for the patches in one bin of contrast.
struct ContrastBin {
    max_contrast: f32,
    offset: f64,
    slope: f64,
    noise_variance: f64,
}

impl ContrastBin {
    /// `examples` are not empty, and are sorted by contrast.
    fn fit(examples: &[(PatchResponse, f64)]) -> Self {
        let compute_mean = |get_term: &dyn Fn(f64, f64) -> f64| {
            let terms = examples.iter().map(|(response, disparity)| get_term(*disparity, response.output));
            terms.sum::<f64>() / examples.len() as f64
        };
        let (mean_x, mean_y) = (compute_mean(&|x, _| x), compute_mean(&|_, y| y));
        let variance_x = compute_mean(&|x, _| (x - mean_x).powi(2)) + VARIANCE_FLOOR;
        let slope = compute_mean(&|x, y| (x - mean_x) * (y - mean_y)) / variance_x;
        let offset = mean_y - slope * mean_x;
        let noise_variance = compute_mean(&|x, y| (y - offset - slope * x).powi(2)) + VARIANCE_FLOOR;
        Self { max_contrast: examples[examples.len() - 1].0.contrast, offset, slope, noise_variance }
    }
}

/// Converts a module's responses to [`Evidence`].
pub struct EvidenceModel {
    /// In order of increasing contrast.
    bins: Vec<ContrastBin>,
}

impl EvidenceModel {
    /// Fits the model to `examples`: a module's response, and the mean standardised output of its neighbours. The bins
    /// hold equal numbers of examples.
    ///
    /// # Panics
    ///
    /// If `examples` is empty.
    pub fn fit(mut examples: Vec<(PatchResponse, f64)>) -> Self {
        examples.sort_by(|(a, _), (b, _)| a.contrast.total_cmp(&b.contrast));
        Self { bins: examples.chunks(examples.len().div_ceil(CONTRAST_BIN_COUNT)).map(ContrastBin::fit).collect() }
    }

    /// Returns the evidence of the row-major map `responses`, which is `width` pixels wide, averaged over square cells
    /// of `cell_size` pixels. `cell_size` must divide the map's width and height.
    pub fn compute_evidence(&self, responses: &[PatchResponse], width: usize, cell_size: usize) -> Evidence {
        let mut precisions = RowMajorMatrix::zeros(responses.len() / width / cell_size, width / cell_size);
        let mut weighted_estimates = precisions.clone();
        for (y, row) in responses.chunks_exact(width).enumerate() {
            for (x, response) in row.iter().enumerate() {
                let bin_index = self.bins.partition_point(|bin| bin.max_contrast < response.contrast);
                let bin = &self.bins[bin_index.min(self.bins.len() - 1)];
                let weight = bin.slope / (bin.noise_variance * cell_size.pow(2) as f64);
                let (row, column) = (y / cell_size, x / cell_size);
                precisions.row_mut(row)[column] += (weight * bin.slope) as f32;
                weighted_estimates.row_mut(row)[column] += (weight * (response.output - bin.offset)) as f32;
            }
        }
        Evidence { precisions, weighted_estimates }
    }
}

/// A Gaussian likelihood of the disparity in each cell of a lattice, in information form.
pub struct Evidence {
    /// The reciprocal of the variance: 0 where there is no evidence.
    pub precisions: RowMajorMatrix,
    /// The most likely disparity times the precision.
    pub weighted_estimates: RowMajorMatrix,
}

impl Evidence {
    /// Iterates over the log-likelihood of `disparity` in each cell, up to a constant of the cell.
    pub(super) fn iter_log_likelihoods(&self, disparity: f64) -> impl Iterator<Item = f64> {
        let cells = self.weighted_estimates.values.iter().zip(&self.precisions.values);
        cells.map(move |(&estimate, &precision)| {
            disparity * (f64::from(estimate) - 0.5 * f64::from(precision) * disparity)
        })
    }

    /// Returns the precision-weighted mean of the estimates, under a Gaussian of `blur_std` cells. This normalised
    /// convolution is the linear baseline for settling.
    pub fn compute_weighted_blur(&self, blur_std: f32) -> RowMajorMatrix {
        let column_count = self.precisions.column_count;
        let mut values = apply_gaussian_blur(&self.weighted_estimates.values, column_count, blur_std);
        let precisions = apply_gaussian_blur(&self.precisions.values, column_count, blur_std);
        values.iter_mut().zip(precisions).for_each(|(value, precision)| *value /= precision + PRIOR_PRECISION);
        RowMajorMatrix { column_count, values }
    }
}
