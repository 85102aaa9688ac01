//! The training step of the full-batch optimisers.

use ndarray::Array1;

use super::{Trainer, evaluate_head_objective, evaluate_objective, split_weights};
use crate::{
    error::{Error, Result},
    interruption::check_interruption,
    network::{
        Stage,
        optimisers::{EvaluatedPoint, OptimiserState},
    },
    objectives::BatchContext,
};

pub(super) struct CachedEvaluation {
    /// The full-batch objective at the current weights.
    point: EvaluatedPoint,
    /// True if a line search along the gradient did not increase the objective. Later steps skip the search.
    has_converged: bool,
}

impl Trainer {
    /// One full-batch step of conjugate gradients or L-BFGS. Its line search evaluates the objective several times.
    pub(super) async fn run_line_search_step(&mut self, stage: &Stage) -> Result<()> {
        if self.cached_evaluation.as_ref().is_some_and(|cached| cached.has_converged) {
            self.step += 1;
            return Ok(());
        }

        // The batch is all of the stage's examples.
        let example_indices = Vec::from_iter(0..stage.example_range.len() as u32);
        let context = BatchContext::for_evaluation(&example_indices);
        if stage.is_network_frozen {
            self.get_or_compute_frozen_outputs(stage).await?;
        } else if self.cached_evaluation.is_none() {
            self.backend.load_batch(&stage.map_to_dataset_indices(&example_indices));
        }

        // Forward pass, objective and backward pass, as a function of the weights.
        let mut objective_fn = async |trial_weights: Array1<f64>| {
            check_interruption().await?;
            let weights = split_weights(&trial_weights, self.network_weight_count);
            let objective = match &self.frozen_outputs {
                Some(outputs) => evaluate_head_objective(outputs.view(), &*stage.objective, weights, &context),
                None => evaluate_objective(&mut *self.backend, &*stage.objective, weights, &context).await?,
            };
            Ok(EvaluatedPoint { weights: trial_weights, objective })
        };
        let start = match self.cached_evaluation.take() {
            Some(cached) => cached.point,
            None => objective_fn(self.weights.clone()).await?,
        };
        if !start.objective.is_finite() {
            return Err(Error::Diverged(self.step));
        }

        // Optimiser update.
        let is_steepest_ascent = self.optimiser_state.is_initial();
        let next = match &mut self.optimiser_state {
            OptimiserState::ConjugateGradients(state) => state.run_step(&mut objective_fn, &start).await?,
            OptimiserState::Lbfgs(state) => state.run_step(&mut objective_fn, &start).await?,
            OptimiserState::Adam(_) => unreachable!("Adam does not use a line search"),
        };
        if let Some(next) = &next {
            self.weights.assign(&next.weights);
            self.weight_revision += 1;
        }
        let has_converged = is_steepest_ascent && next.is_none();
        self.cached_evaluation = Some(CachedEvaluation { point: next.unwrap_or(start), has_converged });
        self.step += 1;
        Ok(())
    }
}
