//! Continuous Imax, model I (Becker B.1): each output is modelled as the other output plus Gaussian noise.
//!
//! ```text
//! I = 0.5 (log V(a) / (V(a - b) + κ) + log V(b) / (V(a - b) + κ))
//! ```
//!
//! The gradient printed in the thesis is twice the gradient of this formula.

use super::continuous::Variances;

/// Returns I in nats, and its gradient with respect to `variances`. `kappa` is added to the noise variance.
pub fn compute_information(variances: Variances, kappa: f64) -> (f64, Variances) {
    let Variances { a, b, difference, .. } = variances;
    let noise_variance = difference + kappa;
    let value = 0.5 * ((a / noise_variance).ln() + (b / noise_variance).ln());
    (value, Variances { a: 0.5 / a, b: 0.5 / b, sum: 0.0, difference: -1.0 / noise_variance })
}
