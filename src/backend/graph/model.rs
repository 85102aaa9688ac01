//! What the graph back end trains, and the layout of its state on a device.

use super::{
    programs::{ProgramBuilder, ProgramKind},
    runner::{ProgramKey, build_schedule},
};
use crate::{
    autodiff::{Graph, Schedule},
    backend::TrainingSet,
    data::ViewSource,
    error::Result,
    network::{Architecture, JointEmbedding, NetworkLayout, Stage},
};

/// A valid architecture, with the source of its inputs.
#[derive(Clone)]
pub struct GraphModel {
    pub architecture: JointEmbedding,
    pub layout: NetworkLayout,
    pub source: ViewSource,
}

/// Where each part of the state begins. The weights are first. The parts from `statistics` on are not trained by
/// gradient, and are together called the buffers.
pub(super) struct StateOffsets {
    pub first_moment: usize,
    pub second_moment: usize,
    pub statistics: usize,
    pub target_weights: usize,
    /// The moving averages of the loss's formula.
    pub loss_state: usize,
}

impl GraphModel {
    /// Fails if the layers of `architecture` do not fit together. Its inputs must be the views of `source`.
    pub fn new(architecture: JointEmbedding, source: ViewSource) -> Result<Self> {
        Ok(Self { layout: architecture.compute_layout()?, architecture, source })
    }

    /// The model of a row of modules, which shares the memory of `training_set`.
    pub fn from_modules(architecture: &Architecture, training_set: &TrainingSet) -> Result<Self> {
        let (example_count, module_count, input_size) = training_set.dim();
        let rows = training_set.clone().into_shape_with_order((example_count, module_count * input_size));
        let source = ViewSource::from_rows(rows.expect("the layout is standard"), vec![input_size; module_count]);
        Self::new(architecture.to_joint_embedding(), source)
    }

    /// Returns the buffers before training, for the initial `weights`: the running statistics, any target network's
    /// weights, and the moving averages of the formulas of `stages`. Fails if one of those is invalid.
    pub fn create_initial_buffers(&self, weights: &[f64], stages: &[Stage]) -> Result<Vec<f32>> {
        let mut loss_state_length = 0;
        for stage in stages {
            let Some(formula) = stage.objective.to_formula() else { continue };
            let graph = Graph::default();
            let loss = ProgramBuilder::new(&graph, self, stage.batch_size()).build_loss(&formula)?;
            loss_state_length = loss_state_length.max(loss.state_length);
        }
        let mut buffers = self.layout.create_initial_statistics();
        buffers.extend(weights[..self.count_target_weights()].iter().map(|&weight| weight as f32));
        buffers.resize(buffers.len() + loss_state_length, 0.0);
        Ok(buffers)
    }

    /// Returns the length of a device's state, with `buffer_count` buffers.
    pub fn compute_state_length(&self, buffer_count: usize) -> usize {
        self.get_state_offsets().statistics + buffer_count
    }

    /// Returns the schedule that a step of `stage` runs, or its costliest one.
    pub fn build_step_schedule(&self, stage: &Stage) -> Result<Schedule> {
        Ok(build_schedule(self, &get_step_key(stage))?.0)
    }

    pub(super) fn get_state_offsets(&self) -> StateOffsets {
        let [first_moment, second_moment, statistics] = [1, 2, 3].map(|count| count * self.layout.weight_count);
        let target_weights = statistics + self.layout.statistics_count;
        let loss_state = target_weights + self.count_target_weights();
        StateOffsets { first_moment, second_moment, statistics, target_weights, loss_state }
    }

    fn count_target_weights(&self) -> usize {
        self.architecture.target_momentum.map_or(0, |_| self.layout.encoder_weight_count)
    }
}

/// The program that a step of `stage` runs, or its costliest one.
pub(super) fn get_step_key(stage: &Stage) -> ProgramKey {
    let kind = match stage.objective.to_formula() {
        _ if stage.is_network_frozen => ProgramKind::ForwardPass,
        Some(formula) if stage.is_one_program() => ProgramKind::AdamStep { formula },
        Some(formula) => ProgramKind::LossGradient { formula },
        None => ProgramKind::BackwardPass,
    };
    (kind, stage.batch_size())
}
