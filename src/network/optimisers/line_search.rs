//! A line search for a step that satisfies the strong Wolfe conditions.

use ndarray::Array1;

use super::EvaluatedPoint;
use crate::error::Result;

const MAX_EVALUATION_COUNT: usize = 12;
/// `c1` of the Wolfe conditions: the fraction of the first-order predicted increase that a step must achieve.
const SUFFICIENT_INCREASE: f64 = 1e-4;
/// The factor by which the step size grows until a maximum is bracketed.
const EXPANSION_FACTOR: f64 = 3.0;

/// An async function that evaluates the objective and its gradient at a weight vector.
pub trait ObjectiveFn: AsyncFnMut(Array1<f64>) -> Result<EvaluatedPoint> {}
impl<F: AsyncFnMut(Array1<f64>) -> Result<EvaluatedPoint>> ObjectiveFn for F {}

/// The objective at `start + step_size * initial_step`.
#[derive(Clone, Copy)]
struct TrialStep {
    step_size: f64,
    value: f64,
    /// The derivative of `value` with respect to `step_size`.
    derivative: f64,
}

/// Maximises the objective along `start + step_size * initial_step`, beginning with a step size of 1.
///
/// Stops once the magnitude of the directional derivative is at most `curvature_tolerance` (`c2` of the Wolfe
/// conditions) times its value at `start`. Returns the best point evaluated, or `None` if none improves on `start`.
pub async fn run_line_search(
    objective_fn: &mut impl ObjectiveFn,
    start: &EvaluatedPoint,
    initial_step: &Array1<f64>,
    curvature_tolerance: f64,
) -> Result<Option<EvaluatedPoint>> {
    let initial_derivative = start.objective.gradient.dot(initial_step);
    if !(initial_derivative > 0.0 && initial_derivative.is_finite()) {
        return Ok(None);
    }
    let mut best_trial = TrialStep { step_size: 0.0, value: start.objective.value, derivative: initial_derivative };
    let mut best_point = None;
    // Once this is set, a maximum lies between it and `best_trial`.
    let mut bracket_end = None;
    let mut step_size = 1.0;
    for _ in 0..MAX_EVALUATION_COUNT {
        let point = objective_fn(&start.weights + &(initial_step * step_size)).await?;
        let derivative = point.objective.gradient.dot(initial_step);
        let trial = TrialStep { step_size, value: point.objective.value, derivative };
        let sufficient_value = start.objective.value + SUFFICIENT_INCREASE * step_size * initial_derivative;
        if point.objective.is_finite() && trial.value > best_trial.value.max(sufficient_value) {
            best_point = Some(point);
            if derivative.abs() <= curvature_tolerance * initial_derivative {
                break;
            }
            if derivative * (step_size - best_trial.step_size) < 0.0 {
                bracket_end = Some(best_trial);
            }
            best_trial = trial;
        } else {
            bracket_end = Some(trial);
        }
        step_size = match bracket_end {
            Some(bracket_end) => interpolate_step_size(best_trial, bracket_end),
            None => EXPANSION_FACTOR * step_size,
        };
    }
    Ok(best_point)
}

/// Returns the step size that maximises the parabola through `best`'s value and derivative and `bracket_end`'s value,
/// clamped to the middle 80% of the bracket.
fn interpolate_step_size(best: TrialStep, bracket_end: TrialStep) -> f64 {
    let width = bracket_end.step_size - best.step_size;
    let predicted_increase = best.derivative * width;
    let fraction = 0.5 * predicted_increase / (predicted_increase - (bracket_end.value - best.value));
    best.step_size + width * if fraction.is_nan() { 0.1 } else { fraction.clamp(0.1, 0.9) }
}

/// Returns `gradient` scaled to unit length: the initial step when there is no estimate of the curvature.
pub fn compute_steepest_ascent_step(gradient: &Array1<f64>) -> Array1<f64> {
    gradient / gradient.dot(gradient).sqrt()
}
