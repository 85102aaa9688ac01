//! Fitting step by step, with early stopping.

use ndarray::Array2;
use serde::Serialize;

use super::{
    Dataset, Metrics, Model, ModelConfig,
    clusters::Clusters,
    dataset::{Evaluator, PreparedDataset, Preprocessing},
    metrics::{Scores, compute_output_correlations},
    model::Encoders,
    output_transform::OutputTransform,
    plan::TrainingPlan,
    split::{Split, take_indices},
};
use crate::{
    backend::{BackendChoice, BackendReport, InferenceRequest, Parameters, graph::GraphModel},
    data::ViewSource,
    error::{Error, Result},
    math::random::{Purpose, create_rng},
    model::Trainer,
};

/// The validation loss is computed on at most this many examples, or on one batch.
const MAX_VALIDATION_EXAMPLE_COUNT: usize = 2048;
/// Between two validations, training sees at least this many times as many examples as one of them does.
const TRAINING_TO_VALIDATION_RATIO: usize = 8;
/// Between two validations lie at least this many steps, and this fraction of the schedule.
const MIN_VALIDATION_INTERVAL: usize = 5;
const MAX_VALIDATION_COUNT: usize = 200;
/// Training stops early once the validation loss has not improved for one in this many steps of the schedule.
const EARLY_STOPPING_DIVISOR: usize = 3;
/// The output transforms are fitted to at most this many training examples, and as many validation examples.
const MAX_TRANSFORM_EXAMPLE_COUNT: usize = 20_000;
const MAX_CLUSTERED_EXAMPLE_COUNT: usize = 2500;

/// The state of a fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(rename = "FitProgress"))]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub step: usize,
    /// Early stopping may finish before it.
    pub max_step_count: usize,
    /// The loss on the last training batch.
    pub loss: Option<f64>,
    /// The latest value of the criterion for early stopping.
    pub validation_loss: Option<f64>,
    pub is_finished: bool,
}

/// Fits a [`Model`] in as many calls as the caller likes, with the same result. Dropping it aborts the fit.
pub struct ModelTrainer {
    /// With its defaults filled in.
    pub(super) config: ModelConfig,
    pub(super) output_size: usize,
    pub(super) trainer: Trainer,
    pub(super) split: Split,
    pub(super) preprocessing: Preprocessing,
    pub(super) evaluator: Box<dyn Evaluator>,
    pub(super) progress: Progress,
    best: Option<Checkpoint>,
    /// A step that diverged has overwritten the weights, so training cannot continue.
    failure: Option<Error>,
}

/// The parameters at one step, and their validation loss.
#[derive(Clone)]
struct Checkpoint {
    step: usize,
    validation_loss: Option<f64>,
    weights: Vec<f64>,
    buffers: Vec<f32>,
}

/// A network with fixed parameters, on the back end that has the data set.
pub(super) struct TrainedNetwork<'a> {
    trainer: &'a mut Trainer,
    parameters: Parameters<'a>,
}

impl ModelConfig {
    /// Validates the options and the data, and initialises a network. The trainer has its own copy of the data.
    pub async fn create_trainer(&self, dataset: Dataset<'_>) -> Result<ModelTrainer> {
        self.validate()?;
        let mut config = self.clone();
        let PreparedDataset { source, split, preprocessing, defaults, evaluator } =
            dataset.prepare(&mut config).await?;
        let TrainingPlan { mut config, output_size, architecture, stage, max_step_count } =
            TrainingPlan::new(config, defaults, preprocessing.get_input_shapes(), split.training.len())?;
        let augmentations = config.augmentations.clone().unwrap_or_default();
        let model = GraphModel::new(architecture, ViewSource { augmentations, ..source })?;
        let backend = config.backend.unwrap_or_default();
        if let BackendChoice::Resume(_) | BackendChoice::AutoParallel(_) = backend {
            // The model's file stores what the user chose.
            config.backend = Some(BackendChoice::Auto);
        }
        let trainer = Trainer::from_graph_model(model, vec![stage], config.get_seed(), backend).await?;
        let progress = Progress { max_step_count, is_finished: max_step_count == 0, ..Progress::default() };
        let (best, failure) = (None, None);
        Ok(ModelTrainer { config, output_size, trainer, split, preprocessing, evaluator, progress, best, failure })
    }

    /// Trains to the end, and returns the model. It blocks the thread.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn fit_model(&self, dataset: Dataset) -> Result<Model> {
        pollster::block_on(async {
            let mut trainer = self.create_trainer(dataset).await?;
            trainer.train_steps(usize::MAX).await?;
            trainer.read_model().await
        })
    }
}

impl ModelTrainer {
    /// Takes `max_step_count` steps, or fewer if the fit finishes.
    ///
    /// # Errors
    ///
    /// [`Error::Diverged`] if the loss or a weight is not finite. Every later call then fails too.
    pub async fn train_steps(&mut self, max_step_count: usize) -> Result<Progress> {
        let end_step = self.progress.step.saturating_add(max_step_count);
        while self.failure.is_none() && self.progress.step < end_step && !self.progress.is_finished {
            self.failure = self.train_until_validation(end_step).await.err();
        }
        self.failure.clone().map_or(Ok(self.progress), Err)
    }

    pub fn get_progress(&self) -> Progress {
        self.progress
    }

    /// Which back end is in use, and why.
    pub fn get_backend_report(&self) -> BackendReport {
        self.trainer.get_backend_report()
    }

    /// Returns the model with the best weights so far, and computes its metrics. It has no effect on training.
    pub async fn read_model(&mut self) -> Result<Model> {
        let checkpoint = match (&self.best, &self.failure) {
            (Some(best), _) => best.clone(),
            (None, None) => self.create_checkpoint(),
            (None, Some(error)) => return Err(error.clone()),
        };
        let Split { training, validation, test } = &self.split;
        let network = &mut TrainedNetwork { trainer: &mut self.trainer, parameters: checkpoint.get_parameters() };
        let encoders = network.copy_encoders()?;
        let indices = [training, validation].map(|range| take_indices(range, MAX_TRANSFORM_EXAMPLE_COUNT)).concat();
        let output_transforms = self.evaluator.fit_output_transforms(network, &indices, self.output_size).await?;

        let mut clusters = None;
        if let Some(cluster_count) = self.config.cluster_count {
            let rng = &mut create_rng(self.config.get_seed(), Purpose::Transition, 0);
            clusters = Some(if self.preprocessing.has_spherical_clusters() {
                let outputs =
                    network.compute_outputs(&take_indices(training, 2 * MAX_CLUSTERED_EXAMPLE_COUNT), 0).await?;
                Clusters::fit_spherical(
                    output_transforms[0].transform_outputs(outputs.view()).view(),
                    cluster_count,
                    rng,
                )
            } else {
                let [scored, clustered] = [if validation.is_empty() { training } else { validation }, training]
                    .map(|range| take_indices(range, MAX_CLUSTERED_EXAMPLE_COUNT));
                let correlations =
                    compute_output_correlations(&network.encode_views(&scored, &output_transforms).await?);
                Clusters::fit(
                    &network.encode_views(&clustered, &output_transforms).await?,
                    &correlations,
                    cluster_count,
                    rng,
                )
            });
        }

        let Scores { correlations, baselines, verdict, shared_output_count, summary } =
            self.evaluator.compute_scores(network, &output_transforms).await?;
        let metrics = Metrics {
            training_count: training.len(),
            validation_count: validation.len(),
            test_count: test.len(),
            step_count: self.progress.step,
            best_step: checkpoint.step,
            correlations,
            baselines,
            verdict,
            shared_output_count,
            summary,
        };
        let (config, preprocessing) = (self.config.clone(), self.preprocessing.clone());
        Ok(Model {
            metadata: Default::default(),
            config,
            metrics,
            preprocessing,
            encoders,
            output_transforms,
            clusters,
            recogniser: None,
        })
    }

    /// Trains until `end_step` or the next validation, whichever is first. Validations are at fixed steps.
    async fn train_until_validation(&mut self, end_step: usize) -> Result<()> {
        let Progress { step, max_step_count, .. } = self.progress;
        let interval = self.compute_validation_interval();
        let validation_step = (step + 1).next_multiple_of(interval).min(max_step_count);
        self.trainer.train_steps(validation_step.min(end_step) - step).await?;

        let step = self.trainer.step();
        let loss = self.trainer.recent_losses().values.column(0).last().map(|&loss| loss.into());
        self.progress = Progress { step, loss, is_finished: step == max_step_count, ..self.progress };
        if step < validation_step || self.split.validation.is_empty() {
            return Ok(());
        }
        let validation_loss = Some(self.compute_validation_loss().await?).filter(|loss| loss.is_finite());
        self.progress.validation_loss = validation_loss;
        match &self.best {
            Some(Checkpoint { step: best_step, validation_loss: Some(best_loss), .. })
                if validation_loss.is_none_or(|loss| loss >= *best_loss) =>
            {
                let has_stalled = step - best_step >= max_step_count / EARLY_STOPPING_DIVISOR;
                self.progress.is_finished |= has_stalled && self.config.steps.is_none();
            }
            _ => self.best = Some(self.create_checkpoint()),
        }
        Ok(())
    }

    fn compute_validation_interval(&self) -> usize {
        let example_count = self.split.validation.len().min(MAX_VALIDATION_EXAMPLE_COUNT);
        (TRAINING_TO_VALIDATION_RATIO * example_count / self.trainer.stages()[0].batch_size())
            .max(self.progress.max_step_count / MAX_VALIDATION_COUNT)
            .max(MIN_VALIDATION_INTERVAL)
    }

    /// Returns the mean loss on the validation examples. A loss with fixed targets is lowest for collapsed outputs, so
    /// in its place this returns minus the mean correlation between the views' embeddings.
    async fn compute_validation_loss(&mut self) -> Result<f64> {
        let batch_size = self.trainer.stages()[0].batch_size();
        let indices = take_indices(&self.split.validation, MAX_VALIDATION_EXAMPLE_COUNT.max(batch_size));
        let architecture = self.trainer.architecture();
        if architecture.stops_gradient || architecture.target_momentum.is_some() {
            let checkpoint = self.create_checkpoint();
            let network = &mut TrainedNetwork { trainer: &mut self.trainer, parameters: checkpoint.get_parameters() };
            let training_indices = take_indices(&self.split.training, MAX_VALIDATION_EXAMPLE_COUNT);
            let transforms = self.evaluator.fit_output_transforms(network, &training_indices, self.output_size).await?;
            let correlations = compute_output_correlations(&network.encode_views(&indices, &transforms).await?);
            return Ok(-correlations.iter().sum::<f64>() / correlations.len() as f64);
        }
        // A formula may hold for one batch size only, so examples are repeated to fill the last batch.
        let indices = Vec::from_iter(indices.iter().copied().cycle().take(indices.len().next_multiple_of(batch_size)));
        let rng = &mut create_rng(self.config.get_seed(), Purpose::HeldOut, 0);
        let losses = self.trainer.compute_losses(&Vec::from_iter(indices.chunks(batch_size)), rng).await?.values;
        Ok(f64::from(losses.column(0).sum()) / losses.nrows() as f64)
    }

    fn create_checkpoint(&self) -> Checkpoint {
        let Progress { step, validation_loss, .. } = self.progress;
        let (weights, buffers) = (self.trainer.weights().network.to_vec(), self.trainer.buffers().to_vec());
        Checkpoint { step, validation_loss, weights, buffers }
    }
}

impl Checkpoint {
    fn get_parameters(&self) -> Parameters<'_> {
        Parameters { weights: &self.weights, buffers: &self.buffers }
    }
}

impl TrainedNetwork<'_> {
    pub fn copy_encoders(&self) -> Result<Encoders> {
        Encoders::from_parameters(self.trainer.architecture(), self.parameters)
    }

    /// The number of steps that the trainer has taken.
    pub fn get_step(&self) -> usize {
        self.trainer.step()
    }

    /// Returns the finite `[example, output]` for the plain `view` of these examples.
    pub async fn compute_outputs(&mut self, example_indices: &[u32], view: usize) -> Result<Array2<f32>> {
        self.compute_activations(InferenceRequest::new(example_indices, view)).await
    }

    /// Returns each view's activations after `layer_count` layers, for random views that `seed` determines.
    pub async fn compute_random_views(
        &mut self,
        example_indices: &[u32],
        layer_count: Option<usize>,
        seed: u32,
    ) -> Result<[Array2<f32>; 2]> {
        let [a, b] = [0, 1].map(|view| InferenceRequest { example_indices, view, layer_count, view_seed: Some(seed) });
        Ok([self.compute_activations(a).await?, self.compute_activations(b).await?])
    }

    async fn compute_activations(&mut self, request: InferenceRequest<'_>) -> Result<Array2<f32>> {
        let outputs = self.trainer.compute_activations_with(request, self.parameters).await?;
        match outputs.iter().all(|output| output.is_finite()) {
            true => Ok(outputs),
            false => Err(Error::Diverged(self.trainer.step())),
        }
    }

    /// Returns each view's embeddings of these examples.
    pub async fn encode_views(
        &mut self,
        indices: &[u32],
        transforms: &[OutputTransform; 2],
    ) -> Result<[Array2<f32>; 2]> {
        let mut outputs = [self.compute_outputs(indices, 0).await?, self.compute_outputs(indices, 1).await?];
        for (view, outputs) in outputs.iter_mut().enumerate() {
            if transforms[view].reads_inputs(outputs.ncols()) {
                let request = InferenceRequest { layer_count: Some(0), ..InferenceRequest::new(indices, view) };
                let inputs = self.compute_activations(request).await?;
                *outputs = ndarray::concatenate![ndarray::Axis(1), *outputs, inputs];
            }
        }
        Ok([0, 1].map(|view| transforms[view].transform_outputs(outputs[view].view())))
    }
}
