//! Weight decay: any objective I, minus an L2 penalty on the network's weights and biases w.
//!
//! ```text
//! I - coefficient Σ w²
//! ```

use ndarray::ArrayView3;

use super::{BatchContext, Objective, ObjectiveOutput, Weights};

/// Wraps `objective` with an L2 penalty. The head is not penalised.
pub struct WeightDecay<O> {
    pub objective: O,
    pub coefficient: f64,
}

impl<O: Objective> Objective for WeightDecay<O> {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, context: &BatchContext) -> ObjectiveOutput {
        let mut result = self.objective.evaluate_batch(outputs, weights, context);
        result.weight_gradient.resize(weights.network.len(), 0.0);
        for (gradient, weight) in result.weight_gradient.iter_mut().zip(weights.network) {
            result.value -= self.coefficient * weight * weight;
            *gradient -= 2.0 * self.coefficient * weight;
        }
        result
    }
}
