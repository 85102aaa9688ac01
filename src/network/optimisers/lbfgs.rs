//! Limited-memory BFGS (Nocedal 1980).

use ndarray::Array1;

use super::{
    EvaluatedPoint,
    line_search::{ObjectiveFn, compute_steepest_ascent_step, run_line_search},
};
use crate::error::Result;

/// `m` in the paper.
const MAX_PAIR_COUNT: usize = 10;
const CURVATURE_TOLERANCE: f64 = 0.9;

/// What L-BFGS keeps between steps.
#[derive(Clone, Debug, Default)]
pub struct LbfgsState {
    /// The most recent steps, oldest first.
    pub(super) pairs: Vec<CorrectionPair>,
}

#[derive(Clone, Debug)]
pub(super) struct CorrectionPair {
    /// The change in the weights over one step.
    pub s: Array1<f64>,
    /// The decrease in the gradient over that step: the paper's `y` with its sign changed, since this maximises.
    pub y: Array1<f64>,
}

impl LbfgsState {
    /// Runs one line search from `start` along the quasi-Newton direction, and returns the new point.
    /// If the search does not increase the objective, returns `None` and restarts from steepest ascent.
    pub async fn run_step(
        &mut self,
        objective_fn: &mut impl ObjectiveFn,
        start: &EvaluatedPoint,
    ) -> Result<Option<EvaluatedPoint>> {
        let initial_step = self.compute_quasi_newton_step(&start.objective.gradient);
        let Some(next) = run_line_search(objective_fn, start, &initial_step, CURVATURE_TOLERANCE).await? else {
            self.pairs.clear();
            return Ok(None);
        };
        let s = &next.weights - &start.weights;
        let y = &start.objective.gradient - &next.objective.gradient;
        // A pair that fails the curvature condition could make the next direction one of descent.
        if s.dot(&y) > 0.0 {
            self.pairs.push(CorrectionPair { s, y });
            self.pairs.drain(..self.pairs.len().saturating_sub(MAX_PAIR_COUNT));
        }
        Ok(Some(next))
    }

    /// The two-loop recursion: multiplies `gradient` by the estimated inverse of the negated Hessian.
    fn compute_quasi_newton_step(&self, gradient: &Array1<f64>) -> Array1<f64> {
        let Some(newest) = self.pairs.last() else { return compute_steepest_ascent_step(gradient) };
        let mut step = gradient.clone();
        let mut alphas = Vec::with_capacity(self.pairs.len());
        for CorrectionPair { s, y } in self.pairs.iter().rev() {
            let alpha = s.dot(&step) / s.dot(y);
            step.scaled_add(-alpha, y);
            alphas.push(alpha);
        }
        step *= newest.s.dot(&newest.y) / newest.y.dot(&newest.y);
        for (CorrectionPair { s, y }, alpha) in self.pairs.iter().zip(alphas.iter().rev()) {
            let beta = y.dot(&step) / s.dot(y);
            step.scaled_add(alpha - beta, s);
        }
        step
    }
}
