//! Polak-Ribière conjugate gradients, the optimiser of Becker's thesis.

use ndarray::Array1;

use super::{
    EvaluatedPoint,
    line_search::{ObjectiveFn, compute_steepest_ascent_step, run_line_search},
};
use crate::error::Result;

/// Directions stay conjugate only if each line search ends close to its maximum.
const CURVATURE_TOLERANCE: f64 = 0.2;

/// What conjugate gradients keeps between steps.
#[derive(Clone, Debug, Default)]
pub struct ConjugateGradientsState {
    /// `None` before the first step and after a restart.
    pub(super) previous_step: Option<PreviousStep>,
}

#[derive(Clone, Debug)]
pub(super) struct PreviousStep {
    /// The gradient at the point where the step began.
    pub gradient: Array1<f64>,
    /// The search direction.
    pub direction: Array1<f64>,
    /// The change in the weights.
    pub displacement: Array1<f64>,
}

impl ConjugateGradientsState {
    /// Runs one line search from `start` along the next conjugate direction, and returns the new point.
    /// If the search does not increase the objective, returns `None` and restarts from steepest ascent.
    pub async fn run_step(
        &mut self,
        objective_fn: &mut impl ObjectiveFn,
        start: &EvaluatedPoint,
    ) -> Result<Option<EvaluatedPoint>> {
        let gradient = &start.objective.gradient;
        let (direction, initial_step) = match &self.previous_step {
            Some(previous) => {
                let beta = gradient.dot(&(gradient - &previous.gradient)) / previous.gradient.dot(&previous.gradient);
                let direction = &previous.direction * beta.max(0.0) + gradient;
                // The initial step predicts the same first-order increase as the previous step did.
                let step_size = previous.gradient.dot(&previous.displacement) / gradient.dot(&direction).abs();
                let initial_step = &direction * step_size;
                (direction, initial_step)
            }
            None => (gradient.clone(), compute_steepest_ascent_step(gradient)),
        };
        let next = run_line_search(objective_fn, start, &initial_step, CURVATURE_TOLERANCE).await?;
        self.previous_step = next.as_ref().map(|next| PreviousStep {
            gradient: gradient.clone(),
            direction,
            displacement: &next.weights - &start.weights,
        });
        Ok(next)
    }
}
