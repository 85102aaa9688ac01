//! Detection of unfamiliar inputs, by the Mahalanobis distance of their features from a class's mean, with one
//! covariance for all classes (Lee, Lee, Lee and Shin 2018).

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::math::{
    linalg::invert_positive_definite,
    statistics::{VARIANCE_FLOOR, compute_quantiles},
};

/// Added to each within-class variance, as a fraction of that feature's total variance.
const RELATIVE_RIDGE: f64 = 0.05;
/// For cross-validation, the examples form this many blocks of consecutive rows, which alternate between two folds.
const BLOCK_COUNT: usize = 16;
/// This fraction of the cross-validated examples counts as familiar.
const FAMILIAR_FRACTION: f32 = 0.98;

/// A Gaussian model of the features of familiar examples.
#[derive(Clone, Debug, PartialEq)]
pub struct NoveltyDetector {
    /// `[class, feature]`.
    pub means: Array2<f64>,
    /// The inverse covariance, `[feature, feature]`, scaled so that a distance of 1 is the threshold.
    pub precision: Array2<f64>,
}

impl NoveltyDetector {
    /// Fits the finite `features[example, feature]`, of which there must be at least two, in time order. `labels` has
    /// each example's class, below `class_count`.
    pub fn fit(features: ArrayView2<f64>, labels: &[usize], class_count: usize) -> Self {
        let mut means = Array2::zeros((class_count, features.ncols()));
        let mut counts = vec![0.0; class_count];
        for (row, &label) in features.rows().into_iter().zip(labels) {
            counts[label] += 1.0;
            let difference = &row - &means.row(label);
            means.row_mut(label).scaled_add(1.0 / counts[label], &difference);
        }
        let residuals = &features - &means.select(Axis(0), labels);

        let variances = features.var_axis(Axis(0), 0.0);
        // A unit that is constant on these examples may be far from constant on others.
        let min_variance = RELATIVE_RIDGE * variances.mean().unwrap_or(0.0) + VARIANCE_FLOOR;
        let ridge = Array2::from_diag(&(RELATIVE_RIDGE * (variances + min_variance)));
        let fit_precision =
            |rows: &Array2<f64>| invert_positive_definite((rows.t().dot(rows) / rows.nrows() as f64 + &ridge).view()).0;

        // Neighbouring frames are alike, so distances within the fitted sample would understate those of later frames.
        let block_length = labels.len().div_ceil(BLOCK_COUNT);
        let folds = [0, 1].map(|fold| {
            let indices = Vec::from_iter((0..labels.len()).filter(|index| index / block_length % 2 == fold));
            residuals.select(Axis(0), &indices)
        });
        let distances = [0, 1].map(|fold| compute_quadratic_forms(&folds[fold], &fit_precision(&folds[1 - fold])));
        let quantile = compute_quantiles(distances.iter().flatten().map(|&each| each as f32), [FAMILIAR_FRACTION]);
        let threshold = quantile.map_or(1.0, |[threshold]| f64::from(threshold).max(1.0));
        Self { means, precision: fit_precision(&residuals) / threshold }
    }

    /// Returns the squared distance of each row of `features` from its class in `labels`. Above 1, it is unfamiliar.
    pub fn compute_squared_distances(&self, features: ArrayView2<f64>, labels: &[usize]) -> Array1<f64> {
        compute_quadratic_forms(&(&features - &self.means.select(Axis(0), labels)), &self.precision)
    }
}

fn compute_quadratic_forms(rows: &Array2<f64>, matrix: &Array2<f64>) -> Array1<f64> {
    (rows.dot(matrix) * rows).sum_axis(Axis(1))
}
