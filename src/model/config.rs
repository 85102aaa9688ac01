//! The description of a training run.

use crate::{
    backend::graph::FormulaObjective,
    error::Result,
    network::{Architecture, Stage},
};

/// A network and the schedule that trains it.
pub struct TrainingConfig {
    /// The network.
    pub architecture: Architecture,
    /// The schedule. At least one stage must have a `step_count` above 0.
    pub stages: Vec<Stage>,
    /// The initial weights of the head: trainable parameters that belong to the objectives, not to the network.
    pub initial_head: Vec<f64>,
    /// Whether the network computes in f64 instead of f32. Only the CPU can.
    pub use_f64: bool,
    /// Whether the code that builds the training set should scale each input to zero mean and unit variance.
    /// The trainer itself uses the training set as it is given.
    pub standardise_inputs: bool,
}

impl TrainingConfig {
    /// A configuration with no head, f32 arithmetic and standardised inputs.
    pub fn new(architecture: Architecture, stages: Vec<Stage>) -> Self {
        Self { architecture, stages, initial_head: Vec::new(), use_f64: false, standardise_inputs: true }
    }

    /// Makes the last stage minimise the formula `text`.
    ///
    /// # Errors
    ///
    /// As for [`FormulaObjective::load_for_modules`].
    pub async fn set_last_objective_to_formula(&mut self, text: &str) -> Result<()> {
        let stage = self.stages.last_mut().expect("a schedule has a stage");
        let batch_shape = [self.architecture.module_count, stage.batch_size(), self.architecture.output_size()];
        stage.objective = FormulaObjective::load_for_modules(text, batch_shape).await?;
        Ok(())
    }
}
