//! Competing experts (Becker C.4): the log density of the centre's depth under a mixture of Gaussians.
//!
//! ```text
//! L = <log Σ_i p_i N(y_c - ŷ_i; σ²)>,    with s_i = 2 σ²
//! ```
//!
//! [`experts`](super::experts) defines the predictions ŷ, the gates p and their widths s. Constant depths maximise L,
//! so the modules must be frozen.

use std::f64::consts::TAU;

use ndarray::{Array1, Array2, ArrayView3};

use super::{
    BatchContext, Objective, ObjectiveOutput, Weights,
    experts::{ExpertActivations, ExpertGradients, GateWidth},
    interpolator::CENTRE_INDEX,
};
use crate::math::{linalg::get_contiguous_slice_mut, softmax::apply_softmax, vectors::compute_sum};

/// The objective L, for five modules with one output each. Its head holds the experts.
#[derive(Clone, Copy)]
pub struct CompetingExperts {
    /// σ², the variance of each expert's Gaussian.
    pub variance: f64,
}

impl CompetingExperts {
    /// Returns `s_i = 2 σ²`.
    pub fn get_gate_width(&self) -> GateWidth {
        GateWidth { constant: 2.0 * self.variance, norm_coefficient: 0.0 }
    }
}

impl Objective for CompetingExperts {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, _: &BatchContext) -> ObjectiveOutput {
        let experts = ExpertActivations::new(outputs, weights.head, self.get_gate_width());
        let shape @ (_, example_count) = experts.gates.dim();
        let example_weight = 1.0 / example_count as f64;
        let compute_error =
            |(expert, example)| experts.window[[CENTRE_INDEX, example]] - experts.predictions[[expert, example]];

        let mut posterior = Array2::from_shape_fn(shape, |index| {
            experts.logits[index] - 0.5 * compute_error(index).powi(2) / self.variance
        });
        let joint_denominators = apply_softmax(get_contiguous_slice_mut(&mut posterior), example_count);
        let gate_denominators = apply_softmax(get_contiguous_slice_mut(&mut experts.logits.clone()), example_count);
        let log_ratio_sum =
            compute_sum(&joint_denominators.into_log_sum_exp()) - compute_sum(&gate_denominators.into_log_sum_exp());
        let value = example_weight * log_ratio_sum - 0.5 * (TAU * self.variance).ln();

        let mut gradients = ExpertGradients {
            predictions: Array2::zeros(shape),
            centre: Array1::zeros(example_count),
            logits: Array2::zeros(shape),
        };
        for (index @ (_, example), responsibility) in posterior.indexed_iter() {
            gradients.predictions[index] = example_weight * responsibility * compute_error(index) / self.variance;
            gradients.logits[index] = example_weight * (responsibility - experts.gates[index]);
            gradients.centre[example] -= gradients.predictions[index];
        }
        experts.backpropagate_gradients(value, gradients)
    }
}
