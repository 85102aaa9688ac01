//! Fixed labelled examples on which a network is evaluated, and its outputs for them.

use std::rc::Rc;

use ndarray::{Array3, s};

use super::experiment::EvaluationSize;
use crate::{
    backend::cpu::BatchWorkspace,
    data::Inputs,
    datasets::{GroundTruth, LabelledBatch},
    evaluation::Predictions,
    model::Trainer,
    network::Architecture,
};

/// Labelled examples, packed for repeated forward passes on the CPU.
pub struct EvaluationSet {
    inputs: Rc<Inputs>,
    ground_truth: Rc<GroundTruth>,
    workspace: BatchWorkspace,
}

/// The outputs of one set of weights for an [`EvaluationSet`].
pub struct EvaluatedSet {
    /// Standardised inputs, `[example, module, input]`.
    pub inputs: Rc<Inputs>,
    /// `[module, latent, example]`.
    pub ground_truth: Rc<GroundTruth>,
    /// `[module, output, example]`.
    pub outputs: Array3<f64>,
}

/// The outputs of one set of weights for training and held-out examples.
pub struct Evaluation {
    pub size: EvaluationSize,
    /// The first training examples. Whatever a score needs to fit is fitted on these.
    pub training: EvaluatedSet,
    pub held_out: EvaluatedSet,
}

impl EvaluationSet {
    /// Packs `batch`, whose inputs must already be standardised.
    pub fn new(architecture: &Architecture, batch: LabelledBatch) -> Self {
        Self::from_shared(architecture, Rc::new(batch.inputs), Rc::new(batch.ground_truth))
    }

    /// Packs a copy of at most the first `max_example_count` examples.
    pub fn from_prefix(
        architecture: &Architecture,
        inputs: &Inputs,
        ground_truth: &GroundTruth,
        max_example_count: usize,
    ) -> Self {
        let example_count = max_example_count.min(ground_truth.dim().2);
        let inputs = inputs.slice(s![..example_count, .., ..]).to_owned();
        let ground_truth = ground_truth.slice(s![.., .., ..example_count]).to_owned();
        Self::new(architecture, LabelledBatch { inputs, ground_truth })
    }

    fn from_shared(architecture: &Architecture, inputs: Rc<Inputs>, ground_truth: Rc<GroundTruth>) -> Self {
        Self { workspace: BatchWorkspace::from_inputs(architecture, inputs.view()), inputs, ground_truth }
    }

    /// Returns a set of at most the first `max_example_count` examples.
    pub fn take_prefix(&self, architecture: &Architecture, max_example_count: usize) -> Self {
        Self::from_prefix(architecture, &self.inputs, &self.ground_truth, max_example_count)
    }

    /// Returns a set that shares these examples and has a workspace of its own.
    pub fn share_examples(&self, architecture: &Architecture) -> Self {
        Self::from_shared(architecture, self.inputs.clone(), self.ground_truth.clone())
    }

    /// Runs a forward pass with the current weights of `trainer`.
    pub fn compute_outputs(&mut self, trainer: &Trainer) -> EvaluatedSet {
        let outputs = self.workspace.compute_outputs(trainer.weights().network);
        EvaluatedSet { inputs: self.inputs.clone(), ground_truth: self.ground_truth.clone(), outputs }
    }
}

impl EvaluatedSet {
    /// The network's outputs beside the ground truth.
    pub fn predictions(&self) -> Predictions<'_> {
        self.pair_with_ground_truth(&self.outputs)
    }

    /// Pairs another method's `outputs[module, output, example]` for these examples with their ground truth.
    pub fn pair_with_ground_truth<'a>(&'a self, outputs: &'a Array3<f64>) -> Predictions<'a> {
        Predictions { outputs: outputs.view(), ground_truth: self.ground_truth.view() }
    }
}
