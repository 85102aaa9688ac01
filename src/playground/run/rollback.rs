//! Rolls a diverged run back to its last finite state.
//!
//! An experiment only has to detect divergence. Training is deterministic, so the run restores a checkpoint and finds
//! the last finite step by bisection.

use super::Run;
use crate::{
    error::{Error, Result},
    playground::experiment::{EvaluationSize, Metrics, Tensors},
};

/// The minimum number of steps between checkpoints. Dean's hierarchies, whose tensors are large, finish in fewer.
const MIN_CHECKPOINT_INTERVAL: usize = 200;

/// A state that is known to be finite.
#[derive(Default)]
pub struct RollbackCheckpoint {
    pub step: usize,
    /// `None` for the initial state, which the settings determine.
    pub tensors: Option<Tensors>,
}

impl Run {
    /// Returns the current metrics. If they are not finite, rolls back to the last step at which they were and returns
    /// [`Error::Diverged`]. [`Self::train_steps`] does this at each history point.
    pub async fn verify_finite(&mut self) -> Result<Metrics> {
        self.evaluate_or_roll_back(EvaluationSize::Full).await
    }

    pub(super) async fn evaluate_or_roll_back(&mut self, size: EvaluationSize) -> Result<Metrics> {
        let metrics = self.evaluate_model(size).await;
        let is_checkpoint_due = self.step() >= self.checkpoint.step + MIN_CHECKPOINT_INTERVAL;
        if are_all_finite(&metrics) && (!is_checkpoint_due || self.try_save_checkpoint().await) {
            return Ok(metrics);
        }
        self.replay_steps(self.step()).await?;
        Ok(self.evaluate_model(size).await)
    }

    /// Adopts the state of a saved run, unless it is not finite.
    pub(super) async fn restore_saved_state(&mut self, step: usize, tensors: Tensors) -> Result<()> {
        if let Some(name) = find_non_finite_tensor(&tensors) {
            return Err(Error::InvalidCheckpoint(format!(
                "its tensor \"{name:.40}\" holds a number that is not finite"
            )));
        }
        self.experiment_mut().restore_state(step, &tensors)?;
        if !are_all_finite(&self.evaluate_model(EvaluationSize::Full).await) {
            return Err(Error::InvalidCheckpoint("its tensors give metrics that are not finite".into()));
        }
        self.checkpoint = RollbackCheckpoint { step, tensors: Some(tensors) };
        Ok(())
    }

    /// Repeats the steps from the checkpoint to `target_step`, and stops at the last finite one.
    pub(super) async fn replay_steps(&mut self, target_step: usize) -> Result<()> {
        let mut first_diverged_step = target_step + 1;
        let mut non_finite_term = self.experiment.find_non_finite_term();
        self.restore_checkpoint().await?;
        while self.step() + 1 < first_diverged_step {
            let midpoint = self.step().midpoint(first_diverged_step);
            let is_finite = self.try_train_until(midpoint).await?
                && are_all_finite(&self.evaluate_model(EvaluationSize::Full).await)
                && self.try_save_checkpoint().await;
            if !is_finite {
                first_diverged_step = midpoint;
                non_finite_term = self.experiment.find_non_finite_term();
                self.restore_checkpoint().await?;
            }
        }
        // A divergence that does not recur was a transient device fault, and the run has lost nothing.
        if self.step() == target_step && are_all_finite(&self.evaluate_model(EvaluationSize::Full).await) {
            return Ok(());
        }
        if non_finite_term.is_none() {
            non_finite_term = self.experiment.find_term_with_non_finite_gradient().await;
        }
        Err(match non_finite_term {
            Some(term) => Error::TermDiverged { step: self.step(), term },
            None => Error::Diverged(self.step()),
        })
    }

    /// Returns false if training diverges before `target_step`.
    async fn try_train_until(&mut self, target_step: usize) -> Result<bool> {
        while self.step() < target_step {
            let step_count = target_step - self.step();
            match self.experiment_mut().train_steps(step_count).await {
                Err(Error::Diverged(_)) => return Ok(false),
                result => result?,
            }
        }
        Ok(true)
    }

    /// Replaces the checkpoint by the current state, unless that has a non-finite tensor.
    async fn try_save_checkpoint(&mut self) -> bool {
        let tensors = self.experiment.save_state().await;
        let is_finite = find_non_finite_tensor(&tensors).is_none();
        if is_finite {
            self.checkpoint = RollbackCheckpoint { step: self.step(), tensors: Some(tensors) };
        }
        is_finite
    }

    pub(super) async fn restore_checkpoint(&mut self) -> Result<()> {
        let mut experiment = (self.spec.create)(&self.settings, &self.options).await?;
        if let Some(tensors) = &self.checkpoint.tensors {
            experiment.restore_state(self.checkpoint.step, tensors)?;
        }
        *self.experiment_mut() = experiment;
        Ok(())
    }
}

fn are_all_finite(metrics: &Metrics) -> bool {
    metrics.values().all(|value| value.is_finite())
}

/// Returns the name of the first tensor that holds a NaN or an infinity.
fn find_non_finite_tensor(tensors: &Tensors) -> Option<&String> {
    tensors.iter().find(|(_, tensor)| tensor.iter().any(|value| !value.is_finite())).map(|(name, _)| name)
}
