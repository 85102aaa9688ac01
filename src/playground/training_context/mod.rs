//! A network's trainer together with its input scaling and evaluation sets.

mod limits;
mod state;

use std::{cell::RefCell, rc::Rc};

pub use limits::check_memory_limits;
use ndarray::{Array3, Axis};

use super::{
    evaluation_set::{EvaluatedSet, Evaluation, EvaluationSet},
    experiment::{EvaluationSize, MetricChart, MetricLine, Metrics, ScheduleStage},
    views::{self, ColourRole},
};
use crate::{
    backend::{BackendChoice, TrainingSet, cpu::BatchWorkspace},
    data::{Inputs, StandardScaler},
    datasets::{LabelledBatch, SyntheticDataset},
    error::Result,
    math::random::{Purpose, Rng, create_rng},
    model::{Trainer, TrainingConfig},
    network::Architecture,
    objectives::{BatchContext, Objective},
};

/// The number of examples whose activations `predict_batch` holds at once.
const PREDICTION_CHUNK_SIZE: usize = 4096;

/// Patches (examples times modules) in an evaluation set: enough to measure an accuracy near 0.99 to about 0.001.
const EVALUATION_PATCH_COUNT: usize = 6000;
const MIN_SUBSET_EXAMPLE_COUNT: usize = 200;

/// What every network experiment trains and evaluates.
pub struct TrainingContext {
    pub trainer: Trainer,
    /// Fitted on the training set, and applied to every raw input.
    pub scaler: StandardScaler,
    architecture: Architecture,
    training_set: TrainingSet,
    seed: u32,
    full_sets: RefCell<EvaluationSets>,
    subsets: Option<RefCell<EvaluationSets>>,
}

/// The training and held-out sets of one [`EvaluationSize`].
struct EvaluationSets {
    training: EvaluationSet,
    held_out: EvaluationSet,
    /// The latest result, keyed by [`Trainer::weight_revision`].
    cache: Option<(u64, Rc<Evaluation>)>,
}

impl EvaluationSets {
    fn new(training: EvaluationSet, held_out: EvaluationSet) -> RefCell<Self> {
        RefCell::new(Self { training, held_out, cache: None })
    }
}

impl TrainingContext {
    /// Samples the training and held-out examples from `dataset`, fits the scaler and creates the trainer.
    ///
    /// The first stage's example range gives the size of the training set. If there is a `pretraining_dataset`, as
    /// many examples of it are appended.
    pub async fn from_dataset(
        config: TrainingConfig,
        dataset: &dyn SyntheticDataset,
        pretraining_dataset: Option<&dyn SyntheticDataset>,
        seed: u32,
        backend: BackendChoice,
    ) -> Result<Self> {
        check_memory_limits(&config)?;
        let module_count = config.architecture.module_count;
        let example_count = config.stages[0].example_range.len();

        let mut training =
            dataset.sample_batch(example_count, module_count, &mut create_rng(seed, Purpose::Training, 0));
        let scaler = match config.standardise_inputs {
            true => StandardScaler::fit(&training.inputs),
            false => StandardScaler::identity(config.architecture.input_size()),
        };
        training.inputs = scaler.transform(training.inputs);
        if let Some(dataset) = pretraining_dataset {
            let batch = dataset.sample_batch(example_count, module_count, &mut create_rng(seed, Purpose::Training, 1));
            let inputs = scaler.transform(batch.inputs);
            training.inputs.append(Axis(0), inputs.view()).expect("both datasets have the same input size");
        }

        let held_out_count = EVALUATION_PATCH_COUNT / module_count;
        let mut held_out =
            dataset.sample_batch(held_out_count, module_count, &mut create_rng(seed, Purpose::HeldOut, 0));
        held_out.inputs = scaler.transform(held_out.inputs);
        Ok(Self { scaler, ..Self::from_batches(config, training, held_out, seed, backend).await })
    }

    /// Creates the trainer on examples that are already standardised. Call [`check_memory_limits`] before
    /// allocating them.
    pub async fn from_batches(
        config: TrainingConfig,
        training: LabelledBatch,
        held_out: LabelledBatch,
        seed: u32,
        backend: BackendChoice,
    ) -> Self {
        let architecture = &config.architecture;
        let example_count = EVALUATION_PATCH_COUNT / architecture.module_count;
        let full_sets = EvaluationSets::new(
            EvaluationSet::from_prefix(architecture, &training.inputs, &training.ground_truth, example_count),
            EvaluationSet::new(architecture, held_out),
        );
        let scaler = StandardScaler::identity(architecture.input_size());
        let (architecture, training_set) = (architecture.clone(), training.inputs.into_shared());
        let trainer = Trainer::new(config, training_set.clone(), seed, backend).await;
        Self { trainer, scaler, architecture, training_set, seed, full_sets, subsets: None }
    }

    /// Creates a context for another `config` of the same architecture, with the same examples, initial weights,
    /// batches and kind of back end.
    pub async fn clone_with_config(&self, config: TrainingConfig) -> Self {
        let backend = self.trainer.get_backend_report().kind.into();
        let (architecture, training_set) = (self.architecture.clone(), self.training_set.clone());
        let trainer = Trainer::new(config, training_set.clone(), self.seed, backend).await;
        let sets = self.full_sets.borrow();
        let [training, held_out] = [&sets.training, &sets.held_out].map(|set| set.share_examples(self.architecture()));
        let full_sets = EvaluationSets::new(training, held_out);
        Self {
            trainer,
            scaler: self.scaler.clone(),
            architecture,
            training_set,
            seed: self.seed,
            full_sets,
            subsets: None,
        }
    }

    /// Makes [`EvaluationSize::Subset`] use about `patch_count` patches. Without this it uses the full sets.
    pub fn with_subset_size(mut self, patch_count: usize) -> Self {
        let architecture = &self.architecture;
        let example_count = (patch_count / architecture.module_count).max(MIN_SUBSET_EXAMPLE_COUNT);
        let sets = self.full_sets.get_mut();
        let [training, held_out] =
            [&sets.training, &sets.held_out].map(|set| set.take_prefix(architecture, example_count));
        Self { subsets: Some(EvaluationSets::new(training, held_out)), ..self }
    }

    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Lets `update` change the network's weights and the head's, in that order, then resets the optimiser state.
    pub fn update_weights(&mut self, update: impl FnOnce(&Architecture, &mut [f64], &mut [f64])) {
        self.trainer.update_weights(|network, head| update(&self.architecture, network, head));
    }

    /// The weights above the modules, which only the objective uses.
    pub fn head(&self) -> &[f64] {
        self.trainer.weights().head
    }

    /// Returns the weights that the module at `module_index` uses.
    pub fn get_module_weights(&self, module_index: usize) -> &[f64] {
        &self.trainer.weights().network[self.architecture().get_weight_range(module_index)]
    }

    /// Returns the name and length of each of the trainer's stages.
    pub fn get_schedule(&self) -> Vec<ScheduleStage> {
        self.trainer
            .stages()
            .iter()
            .map(|stage| ScheduleStage { name: stage.name, step_count: stage.step_count })
            .collect()
    }

    /// Returns the current weights' outputs for the training and held-out sets. The result is cached until the
    /// weights change.
    pub fn evaluate_network(&self, size: EvaluationSize) -> Rc<Evaluation> {
        let (size, mut sets) = match (size, &self.subsets) {
            (EvaluationSize::Subset, Some(subsets)) => (size, subsets.borrow_mut()),
            _ => (EvaluationSize::Full, self.full_sets.borrow_mut()),
        };
        let revision = self.trainer.weight_revision();
        if let Some((cached_revision, evaluation)) = &sets.cache
            && *cached_revision == revision
        {
            return evaluation.clone();
        }
        let training = sets.training.compute_outputs(&self.trainer);
        let held_out = sets.held_out.compute_outputs(&self.trainer);
        sets.cache.insert((revision, Rc::new(Evaluation { size, training, held_out }))).1.clone()
    }

    /// Returns the value of `objective` for the outputs in `set`.
    pub fn compute_objective(&self, objective: &dyn Objective, set: &EvaluatedSet) -> f64 {
        self.compute_terms(objective, set).0
    }

    fn compute_terms(&self, objective: &dyn Objective, set: &EvaluatedSet) -> (f64, Vec<(String, f64)>) {
        let example_indices = Vec::from_iter(0..set.outputs.dim().2 as u32);
        let batch_context = BatchContext::for_evaluation(&example_indices);
        objective.compute_terms(set.outputs.view(), self.trainer.weights(), &batch_context)
    }

    /// Returns the metrics `objective` and `trainingObjective` for the last stage's objective, and `stageObjective`
    /// while the current stage has a different one. A formula adds `term.NAME` for each of its terms.
    pub fn compute_objective_metrics(&self, evaluation: &Evaluation) -> Metrics {
        let stages = self.trainer.stages();
        let stage_index = self.trainer.get_stage_progress().stage_index;
        let current_objective = &stages[stage_index].objective;
        let last_objective = &stages[stages.len() - 1].objective;
        let (value, terms) = self.compute_terms(last_objective.as_ref(), &evaluation.held_out);
        let mut metrics = Metrics::from([
            ("objective".into(), value),
            ("trainingObjective".into(), self.compute_objective(last_objective.as_ref(), &evaluation.training)),
        ]);
        if !Rc::ptr_eq(current_objective, last_objective) {
            let value = self.compute_objective(current_objective.as_ref(), &evaluation.held_out);
            metrics.insert("stageObjective".into(), value);
        }
        for (name, value) in terms {
            metrics.insert(format_term_key(&name), value);
        }
        metrics
    }

    /// Returns the chart of the current objective's terms, if it has any.
    pub fn create_term_chart(&self) -> Option<MetricChart> {
        let stage = &self.trainer.stages()[self.trainer.get_stage_progress().stage_index];
        let lines = Vec::from_iter(stage.objective.list_term_names().into_iter().enumerate().map(|(index, label)| {
            MetricLine { metric_key: format_term_key(&label), label, colour: ColourRole::Category(index) }
        }));
        let y_axis = views::Axis::new("Value, held out");
        let chart = MetricChart { id: "terms", title: "Terms of the loss", y_axis, transform: |value| value, lines };
        (!chart.lines.is_empty()).then_some(chart)
    }

    /// Standardises `raw_batch` and packs it for repeated evaluation.
    pub fn create_evaluation_set(&self, raw_batch: LabelledBatch) -> EvaluationSet {
        let inputs = self.scaler.transform(raw_batch.inputs);
        EvaluationSet::new(self.architecture(), LabelledBatch { inputs, ..raw_batch })
    }

    /// Standardises `raw_inputs[example, module, input]` and packs them for repeated forward passes. They may be for
    /// fewer modules than the network has.
    pub fn create_workspace(&self, raw_inputs: Inputs) -> BatchWorkspace {
        let architecture = Architecture { module_count: raw_inputs.dim().1, ..self.architecture().clone() };
        BatchWorkspace::from_inputs(&architecture, self.scaler.transform(raw_inputs).view())
    }

    /// Returns `outputs[module, output, example]` of the first modules for `raw_inputs[example, module, input]`.
    pub fn predict_batch(&self, raw_inputs: Inputs) -> Array3<f64> {
        let weight_count = self.architecture().get_weight_range(raw_inputs.dim().1 - 1).end;
        let weights = &self.trainer.weights().network[..weight_count];
        let (example_count, module_count, _) = raw_inputs.dim();
        let mut outputs = Array3::zeros((module_count, self.architecture().output_size(), example_count));
        let input_chunks = raw_inputs.axis_chunks_iter(Axis(0), PREDICTION_CHUNK_SIZE);
        for (inputs, mut chunk) in input_chunks.zip(outputs.axis_chunks_iter_mut(Axis(2), PREDICTION_CHUNK_SIZE)) {
            chunk.assign(&self.create_workspace(inputs.to_owned()).compute_outputs(weights));
        }
        outputs
    }

    /// Creates the generator for the view data numbered `stream_index`. It is the same at every step.
    pub fn create_display_rng(&self, stream_index: usize) -> Rng {
        create_rng(self.seed, Purpose::Display, stream_index)
    }

    /// Creates the generator for the initialisation of a stage that begins at the current step.
    pub fn create_transition_rng(&self) -> Rng {
        create_rng(self.seed, Purpose::Transition, self.trainer.step())
    }
}

/// The prefix keeps a term from replacing another metric, such as `score`.
fn format_term_key(name: &str) -> String {
    format!("term.{name}")
}
