//! Continuous Imax, model II (Becker B.2): the information that the mean of two noisy outputs carries about their
//! common signal.
//!
//! ```text
//! I* = 0.5 log V(a + b) / V(a - b)
//! ```
//!
//! Erratum: in the last line of B.2, the first denominator should be V(a + b).

use ndarray::{Array1, Array3, ArrayView1};

use super::{
    PairOutput,
    continuous::{Variances, evaluate_neighbours},
};

/// Returns I* in nats, and its gradient with respect to `variances`.
pub fn compute_information(variances: Variances) -> (f64, Variances) {
    let Variances { sum, difference, .. } = variances;
    (0.5 * (sum / difference).ln(), Variances { a: 0.0, b: 0.0, sum: 0.5 / sum, difference: -0.5 / difference })
}

/// Computes I* and its gradients for the scalar signals `a` and `b`, each `[example]`.
pub fn evaluate_pair(a: ArrayView1<f64>, b: ArrayView1<f64>) -> PairOutput<Array1<f64>> {
    let stacked = Array3::from_shape_vec((2, 1, a.len()), [a.to_vec(), b.to_vec()].concat())
        .expect("a and b must have the same length");
    let (value, gradient) = evaluate_neighbours(stacked.view(), &compute_information);
    let (mut gradient_a, _) = gradient.into_raw_vec_and_offset();
    let gradient_b = gradient_a.split_off(a.len());
    PairOutput { value, gradient_a: gradient_a.into(), gradient_b: gradient_b.into() }
}
