//! A trainer, and the evaluation of its current model.

use std::cell::OnceCell;

use super::{
    evaluation::{Evaluation, ReferenceClustering},
    image_set::ImageSet,
};
use crate::{error::Result, fitting::ModelTrainer, playground::experiment::Tensors};

/// In one schedule. The reference clustering is replaced at each history point, whose evaluation it reuses.
pub const HISTORY_POINT_COUNT: usize = 10;

/// Trains a model whose clusters keep their indices. Every call must be given the same [`ImageSet`].
pub struct Learner {
    pub trainer: ModelTrainer,
    reference: ReferenceClustering,
    /// Of the current step.
    evaluation: OnceCell<Result<Evaluation>>,
}

impl Learner {
    /// `trainer` must be configured to fit `cluster_count` clusters.
    pub fn new(trainer: ModelTrainer, images: &ImageSet, cluster_count: usize) -> Self {
        Self { trainer, reference: ReferenceClustering::new(images, cluster_count), evaluation: OnceCell::new() }
    }

    pub fn step(&self) -> usize {
        self.trainer.get_progress().step
    }

    pub fn total_steps(&self) -> usize {
        self.trainer.get_progress().max_step_count
    }

    /// Evaluates all images at the end of a schedule, and a preview at other steps. Fails if training has diverged.
    pub fn evaluate_model(&self, images: &ImageSet) -> Result<&Evaluation> {
        let is_preview = self.step() == 0 || !self.step().is_multiple_of(self.total_steps());
        let evaluate = || Evaluation::new(&self.trainer, images, &self.reference, is_preview);
        self.evaluation.get_or_init(evaluate).as_ref().map_err(Clone::clone)
    }

    /// Takes between 1 and `max_step_count` steps, even beyond the schedule.
    pub async fn train_steps(&mut self, images: &ImageSet, max_step_count: usize) -> Result<()> {
        let interval = self.total_steps().div_ceil(HISTORY_POINT_COUNT);
        let phase = self.step() % interval;
        let new_reference = if phase == 0 { Some(self.evaluate_model(images)?.to_reference()) } else { None };
        self.trainer.train_steps_without_stopping(max_step_count.min(interval - phase)).await?;
        if let Some(reference) = new_reference {
            self.reference = reference;
        }
        self.evaluation.take();
        Ok(())
    }

    pub fn save_state(&self) -> Tensors {
        let mut tensors = self.trainer.save_state();
        self.reference.write_tensors(&mut tensors);
        tensors
    }

    /// Validates and adopts the tensors that [`Self::save_state`] returned at `step`.
    pub fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        self.reference = self.reference.read_tensors(tensors)?;
        self.evaluation.take();
        self.trainer.restore_state(step, tensors)
    }
}
