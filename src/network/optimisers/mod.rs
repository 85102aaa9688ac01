//! Gradient ascent methods: every optimiser here maximises its objective.

pub mod adam;
pub mod conjugate_gradients;
pub mod lbfgs;
pub mod line_search;
mod state;

use ndarray::Array1;
pub use state::OptimiserState;

/// An objective's value, and its gradient with respect to the weights.
#[derive(Clone, Debug)]
pub struct ValueAndGradient {
    /// The value of the objective.
    pub value: f64,
    /// One partial derivative per weight.
    pub gradient: Array1<f64>,
}

impl ValueAndGradient {
    /// Whether the value and the squared norm of the gradient are both finite.
    pub fn is_finite(&self) -> bool {
        self.value.is_finite() && self.gradient.dot(&self.gradient).is_finite()
    }
}

/// A weight vector, with the objective evaluated there.
#[derive(Clone, Debug)]
pub struct EvaluatedPoint {
    /// The point in weight space.
    pub weights: Array1<f64>,
    /// The value and gradient at `weights`.
    pub objective: ValueAndGradient,
}
