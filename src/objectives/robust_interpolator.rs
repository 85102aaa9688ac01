//! An interpolator with an outlier model (Becker C.2): examples with a large prediction error are down-weighted.
//!
//! ```text
//! p = N(ŷ - y_c; v) / (N(ŷ - y_c; v) + k)
//! I = 0.5 <p> log Vw(ŷ + y_c; p) / Vw(ŷ - y_c; p)
//! ```
//!
//! p is the probability that the example is an inlier, meaning that its surface is continuous. The variance v is
//! annealed during training. [`interpolator`](super::interpolator) defines ŷ, and [`weighted`] defines Vw.

use std::f64::consts::TAU;

use ndarray::{Array1, ArrayView1, ArrayView3};

use super::{
    BatchContext, Objective, ObjectiveOutput, PairOutput, Weights,
    interpolator::evaluate_windows,
    weighted::{self, WeightedInformation},
};

/// The objective I, averaged over all windows. Its head holds the interpolator's four weights.
#[derive(Clone, Copy)]
pub struct RobustInterpolator {
    /// k: the uniform density of prediction errors at a discontinuity.
    pub outlier_density: f64,
    /// v at the start and at the end of the training stage.
    pub variance_schedule: [f64; 2],
}

impl RobustInterpolator {
    /// Returns v at `stage_progress` (0 to 1), by geometric interpolation of `variance_schedule`.
    pub fn compute_annealed_variance(&self, stage_progress: f64) -> f64 {
        let [initial_variance, final_variance] = self.variance_schedule;
        initial_variance * (final_variance / initial_variance).powf(stage_progress)
    }

    /// Returns p for each of the prediction `errors`, with v = `variance`.
    pub fn compute_inlier_probabilities(&self, errors: &Array1<f64>, variance: f64) -> Array1<f64> {
        let peak_density = 1.0 / (TAU * variance).sqrt();
        errors.mapv(|error| {
            let inlier_density = peak_density * (-0.5 * error * error / variance).exp();
            inlier_density / (inlier_density + self.outlier_density)
        })
    }

    /// Computes I and its gradients for `prediction` (as a) and `centre` (as b), each `[example]`, with v = `variance`.
    pub fn evaluate_pair(
        &self,
        prediction: ArrayView1<f64>,
        centre: ArrayView1<f64>,
        variance: f64,
    ) -> PairOutput<Array1<f64>> {
        let errors = &prediction - &centre;
        let p = self.compute_inlier_probabilities(&errors, variance);
        let WeightedInformation { value, mut gradient_a, mut gradient_b, gradient_p } =
            weighted::compute_information(prediction, centre, p.view());
        for example in 0..p.len() {
            let error_gradient = -gradient_p[example] * p[example] * (1.0 - p[example]) * errors[example] / variance;
            gradient_a[example] += error_gradient;
            gradient_b[example] -= error_gradient;
        }
        PairOutput { value, gradient_a, gradient_b }
    }
}

impl Objective for RobustInterpolator {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, context: &BatchContext) -> ObjectiveOutput {
        let variance = self.compute_annealed_variance(context.stage_progress);
        evaluate_windows(outputs, weights.head, &|prediction, centre| self.evaluate_pair(prediction, centre, variance))
    }
}
