//! Linear slow feature analysis (Wiskott and Sejnowski 2002): the uncorrelated, unit-variance linear features that
//! change least between two time steps.

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::math::{
    linalg::{compute_eigendecomposition, compute_whitening_matrix, multiply_matrices},
    statistics::{centre_rows, compute_covariance},
};

/// A fitted linear map from inputs to slow features, the slowest first.
pub struct SlowFeatureAnalysis {
    /// Shape `[input, 1]`.
    mean: Array2<f64>,
    /// Shape `[feature, input]`.
    directions: Array2<f64>,
    /// Each feature's correlation between the two time steps.
    pub autocorrelations: Vec<f64>,
}

impl SlowFeatureAnalysis {
    /// Fits `min(feature_count, input_size)` features. `earlier` and `later` have shape `[input, example]`.
    pub fn fit(earlier: ArrayView2<f64>, later: ArrayView2<f64>, feature_count: usize) -> Self {
        let feature_count = feature_count.min(earlier.nrows());
        let sum = &earlier + &later;
        let mean = sum.sum_axis(Axis(1)).insert_axis(Axis(1)) / (2 * earlier.ncols()) as f64;
        let [sum_covariance, difference_covariance] =
            [sum, &earlier - &later].map(|values| compute_covariance(centre_rows(values).view(), 0.0));
        let whitening = compute_whitening_matrix(((&sum_covariance + difference_covariance) / 4.0).view());
        let (eigenvalues, eigenvectors) =
            compute_eigendecomposition(whitening.dot(&sum_covariance).dot(&whitening).view());
        let mut directions = eigenvectors.slice(s![.., ..feature_count]).t().dot(&whitening);
        // An eigenvector's sign is arbitrary. Fixing it stops a plot from flipping between refits.
        for mut direction in directions.rows_mut() {
            direction /= direction.sum().signum();
        }
        let autocorrelations =
            eigenvalues.iter().take(feature_count).map(|eigenvalue| eigenvalue / 2.0 - 1.0).collect();
        Self { mean, directions, autocorrelations }
    }

    /// Maps `inputs[input, example]` to features with shape `[feature, example]`.
    pub fn compute_features(&self, inputs: ArrayView2<f64>) -> Array2<f64> {
        multiply_matrices(self.directions.view(), (&inputs - &self.mean).view())
    }
}
