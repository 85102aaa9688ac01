//! Multivariate continuous Imax (Becker eq. 7.1), which learns several features at once.
//!
//! ```text
//! I = 0.5 log det Q(a + b) / det Q(a - b)
//! ```
//!
//! Q is a covariance matrix, with `ridge` added to its diagonal to keep it well conditioned.

use ndarray::{Array2, ArrayView2};

use super::PairOutput;
use crate::math::{
    linalg::{invert_positive_definite, multiply_matrices},
    statistics::{centre_rows, compute_covariance},
};

/// A ridge below this fraction of the total variance would be lost in rounding, and leave a singular matrix singular.
const MIN_RELATIVE_RIDGE: f64 = 1e-14;

/// Computes I and its gradients for `a` and `b`, each `[output, example]`.
pub fn evaluate_pair(a: ArrayView2<f64>, b: ArrayView2<f64>, ridge: f64) -> PairOutput<Array2<f64>> {
    let (signal_term, signal_gradient) = compute_half_log_determinant(&a + &b, ridge);
    let (noise_term, noise_gradient) = compute_half_log_determinant(&a - &b, ridge);
    PairOutput {
        value: signal_term - noise_term,
        gradient_a: &signal_gradient - &noise_gradient,
        gradient_b: signal_gradient + noise_gradient,
    }
}

/// Returns `0.5 log det Q(z)` and its gradient with respect to `z`, which is `Q⁻¹ (z - <z>) / N`.
fn compute_half_log_determinant(z: Array2<f64>, ridge: f64) -> (f64, Array2<f64>) {
    let centred = centre_rows(z);
    let mut covariance = compute_covariance(centred.view(), ridge);
    let min_ridge = MIN_RELATIVE_RIDGE * covariance.diag().sum();
    if ridge > 0.0 && ridge < min_ridge {
        covariance.diag_mut().mapv_inplace(|variance| variance + min_ridge);
    }
    let (precision, log_determinant) = invert_positive_definite(covariance.view());
    (0.5 * log_determinant, multiply_matrices((precision / centred.ncols() as f64).view(), centred.view()))
}
