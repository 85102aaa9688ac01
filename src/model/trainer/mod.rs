//! The training loop.
//!
//! [`Trainer::run_adam_step`] is one training step: sample a batch, run the forward pass, evaluate the objective, run
//! the backward pass and update the weights. The middle three are [`evaluate_objective`], which line searches call too.
//! A back end that compiles graphs runs the same step as one program, which `backend/graph/programs.rs` builds.

mod checkpoint;
mod inference;
mod line_search;
mod objective;

use ndarray::Array1;
pub use objective::evaluate_objective;

use self::{
    line_search::CachedEvaluation,
    objective::{evaluate_head_objective, select_examples},
};
use super::TrainingConfig;
use crate::{
    backend::{
        AdamBatch, Backend, BackendChoice, BackendKind, BackendReport, LossValues, SelectedBackend, TrainingSet,
        create_reference_backend, graph::GraphModel, select_backend, select_graph_backend,
    },
    error::{Error, Result},
    math::{
        linalg::get_contiguous_slice_mut,
        random::{Purpose, create_rng},
    },
    network::{
        JointEmbedding, Stage,
        optimisers::{OptimiserState, adam::AdamStep},
    },
    objectives::{BatchContext, Weights},
};

/// Limits the memory of the batches that are sampled in advance for one call of a device.
const MAX_EXAMPLES_PER_DEVICE_CALL: usize = 1 << 17;

/// Trains a network through a list of stages.
///
/// The methods are async because a GPU is. On the CPU they complete when first polled.
///
/// # Examples
///
/// Two modules learn, without labels, to extract the one input that their views have in common:
///
/// ```
/// # #[cfg(not(target_arch = "wasm32"))]
/// # pollster::block_on(async {
/// use std::rc::Rc;
///
/// use coherence_playground::{
///     backend::BackendChoice,
///     math::random::{Purpose, create_rng, sample_normal},
///     model::{Trainer, TrainingConfig},
///     network::{Activation, Architecture, Optimiser, Stage},
///     objectives::Imax,
/// };
/// use ndarray::Array3;
///
/// // `[example, module, input]`. Input 0 is a shared signal plus a little noise, and input 1 is independent noise.
/// let mut rng = create_rng(1, Purpose::Training, 0);
/// let mut inputs = Array3::from_shape_simple_fn((500, 2, 2), || sample_normal(&mut rng) as f32);
/// for mut example in inputs.outer_iter_mut() {
///     example[[1, 0]] = example[[0, 0]] + 0.1 * example[[1, 0]];
/// }
///
/// let architecture = Architecture {
///     module_count: 2,
///     has_shared_weights: true,
///     layer_sizes: vec![2, 1],
///     activation: Activation::Tanh,
/// };
/// let stage = Stage {
///     name: "Imax",
///     step_count: 300,
///     objective: Rc::new(Imax::ModelTwo),
///     optimiser: Optimiser::Adam { learning_rate: 0.03, batch_size: 64 },
///     example_range: 0..500,
///     is_network_frozen: false,
/// };
/// let config = TrainingConfig::new(architecture, vec![stage]);
/// let mut trainer = Trainer::new(config, inputs.into(), 1, BackendChoice::Cpu).await;
/// trainer.train_steps(300).await.unwrap();
///
/// let [signal_weight, noise_weight, _bias] = trainer.weights().network else { unreachable!() };
/// assert!(signal_weight.abs() > 20.0 * noise_weight.abs());
/// # });
/// ```
pub struct Trainer {
    architecture: JointEmbedding,
    stages: Vec<Stage>,
    seed: u32,
    backend: Box<dyn Backend>,
    backend_report: BackendReport,
    step: usize,
    /// The network's weights, followed by the head's.
    weights: Array1<f64>,
    network_weight_count: usize,
    /// See [`crate::backend::Parameters::buffers`].
    buffers: Vec<f32>,
    weight_revision: u64,
    /// Those of the last call of a device.
    recent_losses: LossValues,
    /// Always of the current stage's optimiser.
    optimiser_state: OptimiserState,
    /// The result of the last line search. While it is present, the back end holds the stage's full batch.
    cached_evaluation: Option<CachedEvaluation>,
    /// In a frozen stage, the network's outputs for all of its examples, `[module, output, example]`, once computed.
    frozen_outputs: Option<ndarray::Array3<f64>>,
}

/// A position in a training schedule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StageProgress {
    /// The index in [`Trainer::stages`] of the stage that takes the next step.
    pub stage_index: usize,
    /// The number of steps that this stage has taken. In the last stage it may exceed the stage's `step_count`.
    pub completed_step_count: usize,
}

impl Trainer {
    /// Creates a trainer for a row of modules. `seed` determines the initial weights and every batch.
    /// Stages with a `step_count` of 0 are dropped, unless all are such.
    pub async fn new(
        config: TrainingConfig,
        training_set: TrainingSet,
        seed: u32,
        backend_choice: BackendChoice,
    ) -> Self {
        let TrainingConfig { architecture, mut stages, initial_head, use_f64, .. } = config;
        if stages.iter().any(|stage| stage.step_count > 0) {
            stages.retain(|stage| stage.step_count > 0);
        }
        let backend = if use_f64 {
            create_reference_backend(&architecture, &training_set)
        } else {
            select_backend(backend_choice, &architecture, &training_set, &stages).await
        };
        let weights = architecture.sample_initial_weights(&mut create_rng(seed, Purpose::Weights, 0)).to_vec();
        let mut trainer = Self::from_parts(architecture.to_joint_embedding(), backend, stages, seed, weights);
        trainer.weights = trainer.weights.into_iter().chain(initial_head).collect();
        trainer
    }

    /// Creates a trainer for any architecture. There must be a stage, and each must have steps and valid examples.
    ///
    /// # Errors
    ///
    /// If a stage's formula does not apply to the outputs, or a step needs too much memory.
    pub async fn from_graph_model(
        model: GraphModel,
        stages: Vec<Stage>,
        seed: u32,
        backend_choice: BackendChoice,
    ) -> Result<Self> {
        let architecture = model.architecture.clone();
        let weights = model.layout.sample_initial_weights(&mut create_rng(seed, Purpose::Weights, 0));
        let buffers = model.create_initial_buffers(&weights, &stages)?;
        let backend = select_graph_backend(backend_choice, model, &stages, buffers.len()).await?;
        Ok(Self { buffers, ..Self::from_parts(architecture, backend, stages, seed, weights) })
    }

    fn from_parts(
        architecture: JointEmbedding,
        SelectedBackend { backend, report }: SelectedBackend,
        stages: Vec<Stage>,
        seed: u32,
        weights: Vec<f64>,
    ) -> Self {
        Self {
            optimiser_state: OptimiserState::new(stages[0].optimiser),
            architecture,
            stages,
            seed,
            backend,
            backend_report: report,
            step: 0,
            network_weight_count: weights.len(),
            weights: weights.into(),
            buffers: Vec::new(),
            weight_revision: 0,
            recent_losses: LossValues::default(),
            cached_evaluation: None,
            frozen_outputs: None,
        }
    }

    /// Takes `max_step_count` optimiser steps, or fewer if the current stage ends first. The last stage never ends.
    /// If the GPU fails, training continues on the CPU.
    ///
    /// # Errors
    ///
    /// [`Error::Diverged`] if the objective, its gradient, a weight or the optimiser state is not finite.
    pub async fn train_steps(&mut self, max_step_count: usize) -> Result<()> {
        let StageProgress { stage_index, completed_step_count } = self.get_stage_progress();
        let stage = self.stages[stage_index].clone();
        let is_last_stage = stage_index + 1 == self.stages.len();
        let remaining_step_count = if is_last_stage { usize::MAX } else { stage.step_count - completed_step_count };
        let end_step = self.step.saturating_add(max_step_count.min(remaining_step_count));

        let is_compiled = self.backend.as_compiled().is_some() && stage.is_one_program();
        while self.step < end_step {
            match stage.get_adam_step(self.get_stage_progress().completed_step_count) {
                Some(_) if is_compiled => self.run_compiled_adam_steps(&stage, end_step - self.step).await?,
                Some(adam_step) => self.run_adam_step(&stage, adam_step).await?,
                None => self.run_line_search_step(&stage).await?,
            }
        }

        if !(are_finite_as_f32(&self.weights) && self.optimiser_state.is_finite()) {
            return Err(Error::Diverged(self.step));
        }
        if max_step_count >= remaining_step_count {
            self.reset_optimiser();
        }
        Ok(())
    }

    /// One step of Adam on a mini-batch.
    async fn run_adam_step(&mut self, stage: &Stage, adam_step: AdamStep) -> Result<()> {
        let step_index = self.get_stage_progress().completed_step_count;

        // Sample a batch.
        let mut rng = create_rng(self.seed, Purpose::Batch, self.step);
        let example_indices = stage.sample_batch(&mut rng);
        let stage_progress = (step_index as f64 / stage.step_count as f64).min(1.0);
        let context = BatchContext { example_indices: &example_indices, stage_progress, rng };

        // Forward pass, objective and backward pass.
        let objective = if stage.is_network_frozen {
            let outputs = select_examples(self.get_or_compute_frozen_outputs(stage).await?, &example_indices);
            evaluate_head_objective(outputs.view(), &*stage.objective, self.weights(), &context)
        } else {
            self.backend.load_batch(&stage.map_to_dataset_indices(&example_indices));
            let weights = split_weights(&self.weights, self.network_weight_count);
            evaluate_objective(&mut *self.backend, &*stage.objective, weights, &context).await?
        };
        if !objective.is_finite() {
            return Err(Error::Diverged(self.step));
        }

        // Optimiser update.
        let adam = self.optimiser_state.get_or_init_adam(self.weights.len());
        adam.update_weights(&mut self.weights, &objective.gradient, adam_step);
        self.weight_revision += 1;
        self.step += 1;
        Ok(())
    }

    /// The equivalent of up to `max_step_count` calls of [`Self::run_adam_step`], in one call of a device.
    async fn run_compiled_adam_steps(&mut self, stage: &Stage, max_step_count: usize) -> Result<()> {
        let step_count = max_step_count.min(MAX_EXAMPLES_PER_DEVICE_CALL.div_ceil(stage.batch_size()));
        let first_step_index = self.get_stage_progress().completed_step_count;
        let batches = Vec::from_iter((0..step_count).map(|offset| {
            let mut rng = create_rng(self.seed, Purpose::Batch, self.step + offset);
            let example_indices = stage.map_to_dataset_indices(&stage.sample_batch(&mut rng));
            let step = stage.get_adam_step(first_step_index + offset).expect("the stage is one program");
            AdamBatch { example_indices, rng, step }
        }));

        let formula = stage.objective.to_formula().expect("the stage is one program");
        let backend = self.backend.as_compiled().expect("train_steps checked the back end");
        let adam = self.optimiser_state.get_or_init_adam(self.weights.len());
        let weights = get_contiguous_slice_mut(&mut self.weights);
        self.recent_losses = backend.run_adam_steps(formula, batches, weights, adam, &mut self.buffers).await?;
        self.weight_revision += 1;
        if let Some(offset) = self.recent_losses.values.column(0).iter().position(|loss| !loss.is_finite()) {
            return Err(Error::Diverged(self.step + offset));
        }
        self.step += step_count;
        Ok(())
    }

    /// The network's architecture.
    pub fn architecture(&self) -> &JointEmbedding {
        &self.architecture
    }

    /// The schedule, without its empty stages.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// Which back end is in use, and why.
    pub fn get_backend_report(&self) -> BackendReport {
        match self.backend.fallback_reason() {
            Some(reason) => {
                BackendReport { kind: BackendKind::Cpu, reason: reason.into(), ..self.backend_report.clone() }
            }
            None => self.backend_report.clone(),
        }
    }

    /// The loss and its terms at each step of the last call of a device. After [`Error::Diverged`], they show which
    /// term was the first not to be finite. Empty for a back end that does not compile graphs.
    pub fn recent_losses(&self) -> &LossValues {
        &self.recent_losses
    }

    /// After [`Error::Diverged`], returns the first term of the stage's formula that was not finite.
    pub fn find_non_finite_term(&self) -> Option<String> {
        let LossValues { term_names, values } = &self.recent_losses;
        let mut terms = values.outer_iter().flat_map(|row| row.into_iter().skip(1).zip(term_names));
        match terms.find(|(value, _)| !value.is_finite()) {
            Some((_, name)) => Some(name.clone()),
            None => self.stages[self.get_stage_progress().stage_index].objective.find_non_finite_term(),
        }
    }

    /// The number of steps taken, over all stages.
    pub fn step(&self) -> usize {
        self.step
    }

    /// The current weights of the network and of the head.
    pub fn weights(&self) -> Weights<'_> {
        split_weights(&self.weights, self.network_weight_count)
    }

    /// The state that no gradient trains. See [`crate::backend::Parameters::buffers`].
    pub fn buffers(&self) -> &[f32] {
        &self.buffers
    }

    /// A counter that changes whenever [`Self::weights`] does: a cache key for values computed from the weights.
    pub fn weight_revision(&self) -> u64 {
        self.weight_revision
    }

    /// Returns the stage that takes the next step, and the number of steps that it has taken.
    pub fn get_stage_progress(&self) -> StageProgress {
        locate_step(&self.stages, self.step)
    }

    fn reset_optimiser(&mut self) {
        self.optimiser_state = OptimiserState::new(self.stages[self.get_stage_progress().stage_index].optimiser);
        self.clear_caches();
    }

    fn clear_caches(&mut self) {
        self.cached_evaluation = None;
        self.frozen_outputs = None;
    }
}

fn split_weights(weights: &Array1<f64>, network_weight_count: usize) -> Weights<'_> {
    let weights = weights.as_slice().expect("the weights are contiguous");
    let (network, head) = weights.split_at(network_weight_count);
    Weights { network, head }
}

fn locate_step(stages: &[Stage], step: usize) -> StageProgress {
    let mut stage_index = 0;
    let mut completed_step_count = step;
    while stage_index + 1 < stages.len() && completed_step_count >= stages[stage_index].step_count {
        completed_step_count -= stages[stage_index].step_count;
        stage_index += 1;
    }
    StageProgress { stage_index, completed_step_count }
}

/// A weight that overflows f32 can leave the objective finite, if it only saturates its unit.
fn are_finite_as_f32(weights: &Array1<f64>) -> bool {
    weights.iter().all(|&weight| (weight as f32).is_finite())
}
