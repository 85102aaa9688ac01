//! Gated interpolators (Becker C.3): each expert maximises Imax on the examples that its gate assigns to it.
//!
//! ```text
//! I** = Σ_i 0.5 <p_i> log Vw(ŷ_i + y_c; p_i) / Vw(ŷ_i - y_c; p_i),    with s_i = k Σ_j v_ij²
//! ```
//!
//! [`experts`](super::experts) defines ŷ, p, v and s, and [`weighted`] defines Vw. The thesis omits the factor 0.5
//! from the objective, but not from its derivatives.

use ndarray::{Array1, Array2, ArrayView3};

use super::{
    BatchContext, Objective, ObjectiveOutput, Weights,
    experts::{ExpertActivations, ExpertGradients, GateWidth},
    interpolator::CENTRE_INDEX,
    weighted,
};
use crate::math::softmax::backpropagate_softmax;

/// The objective I**, for five modules with one output each. Its head holds the experts.
#[derive(Clone, Copy)]
pub struct GatedInterpolators {
    /// k, the temperature of the gates' softmax. Lower values give harder assignments.
    pub temperature: f64,
}

impl GatedInterpolators {
    /// Returns `s_i = k Σ_j v_ij²`.
    pub fn get_gate_width(&self) -> GateWidth {
        GateWidth { constant: 0.0, norm_coefficient: self.temperature }
    }
}

impl Objective for GatedInterpolators {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, _: &BatchContext) -> ObjectiveOutput {
        let experts = ExpertActivations::new(outputs, weights.head, self.get_gate_width());
        let shape @ (_, example_count) = experts.gates.dim();
        let centre = experts.window.row(CENTRE_INDEX);
        let mut value = 0.0;
        let mut prediction_gradient = Array2::zeros(shape);
        let mut centre_gradient = Array1::zeros(example_count);
        let mut gate_gradient = Array2::zeros(shape);
        for (expert_index, gate) in experts.gates.outer_iter().enumerate() {
            let information = weighted::compute_information(experts.predictions.row(expert_index), centre, gate);
            value += information.value;
            prediction_gradient.row_mut(expert_index).assign(&information.gradient_a);
            centre_gradient += &information.gradient_b;
            gate_gradient.row_mut(expert_index).assign(&information.gradient_p);
        }
        let gradients = ExpertGradients {
            predictions: prediction_gradient,
            centre: centre_gradient,
            logits: backpropagate_softmax(experts.gates.view(), gate_gradient.view()),
        };
        experts.backpropagate_gradients(value, gradients)
    }
}
