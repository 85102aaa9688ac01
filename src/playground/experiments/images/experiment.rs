//! Trains on the training images, and evaluates its model.

use std::cell::OnceCell;

use async_trait::async_trait;

use super::{
    exports,
    input_views::{Query, build_input_panels},
    params::ImagesParams,
    result_views::build_results_dashboard,
};
use crate::{
    error::{BoxedFuture, Error, Result},
    fitting::Dataset,
    math::random::{Purpose, Rng, create_rng},
    model::BackendReport,
    playground::{
        experiment::{Dashboard, EvaluationSize, Experiment, Export, Metrics, Sample, ScheduleStage, Tensors},
        experiments::common::images::{
            evaluation::{Evaluation, PREVIEW_IMAGE_COUNT},
            examples::{encode_rows, sample_images},
            image_set::ImageSet,
            learner::{HISTORY_POINT_COUNT, Learner},
            model_views::build_model_panels,
            scores::{Scores, compute_chance_accuracy},
        },
        inputs::UserInputs,
        params::Settings,
        spec::RunOptions,
    },
};

/// The objective is evaluated on one batch of at most this many held-out images.
const OBJECTIVE_BATCH_SIZE: usize = 128;
/// A run with this accuracy has not failed, even if raw pixels do as well.
const SUFFICIENT_ACCURACY: f64 = 0.9;

pub struct ImagesExperiment {
    pub(super) params: ImagesParams,
    pub(super) images: ImageSet,
    pub(super) learner: Learner,
    pub(super) untrained_scores: Scores,
    seed: u32,
    pixel_scores: OnceCell<Scores>,
}

impl ImagesExperiment {
    /// Loads the images and initialises the network. The trainer gets neither labels nor held-out images.
    pub fn create<'a>(settings: &'a Settings, options: &'a RunOptions) -> BoxedFuture<'a, Box<dyn Experiment>> {
        Box::pin(async move {
            let (params, seed): (ImagesParams, _) = (settings.to_params(), settings.seed());
            let images = ImageSet::load(&params.image_set, seed, options).await?;
            let (training, _) = images.split_positions(usize::MAX);
            let config = params.to_model_config(&images, training.len(), seed, options.backend)?;
            let trainer = config.create_trainer(Dataset::from_images(images.gather_images(&training))).await?;
            let learner = Learner::new(trainer, &images, params.cluster_count);
            let untrained_scores = learner.evaluate_model(&images)?.scores.clone();
            let pixel_scores = OnceCell::new();
            Ok(Box::new(Self { params, images, learner, untrained_scores, seed, pixel_scores }) as Box<dyn Experiment>)
        })
    }

    pub(super) fn evaluate_model(&self) -> Result<&Evaluation> {
        self.learner.evaluate_model(&self.images)
    }

    /// Returns the scores of raw pixels, which only a labelled set has.
    pub(super) fn score_pixels(&self) -> Option<&Scores> {
        let rng = &mut create_rng(self.seed, Purpose::Transition, 1);
        let compute_scores = || Scores::from_pixels(&self.images, PREVIEW_IMAGE_COUNT, self.params.cluster_count, rng);
        (!self.images.class_names.is_empty()).then(|| self.pixel_scores.get_or_init(compute_scores))
    }

    fn try_compute_metrics(&self) -> Result<Metrics> {
        let scores = &self.evaluate_model()?.scores;
        let batch = self.images.gather_images(&self.images.split_positions(2 * OBJECTIVE_BATCH_SIZE).1);
        let loss =
            self.learner.trainer.compute_batch_loss(batch.view(), &mut create_rng(self.seed, Purpose::HeldOut, 0))?;
        let mut metrics = Metrics::from([("objective".into(), -loss), ("score".into(), scores.score)]);
        if !self.images.class_names.is_empty() {
            metrics.insert("trainingScore".into(), scores.training_accuracy);
            metrics.insert("probe".into(), scores.probe_accuracy);
        }
        Ok(metrics)
    }

    fn try_build_dashboard(&self) -> Result<Dashboard> {
        let evaluation = self.evaluate_model()?;
        let query = Query::new(self, evaluation)?;
        let mut dashboard = build_results_dashboard(self, evaluation, &query)?;
        dashboard.panels.extend(build_input_panels(self, evaluation, &query)?);
        dashboard.panels.extend(build_model_panels(&evaluation.model, query.image.view())?);
        Ok(dashboard)
    }
}

#[async_trait(?Send)]
impl Experiment for ImagesExperiment {
    fn get_schedule(&self) -> Vec<ScheduleStage> {
        vec![ScheduleStage { name: "Training", step_count: self.learner.total_steps() }]
    }

    fn step(&self) -> usize {
        self.learner.step()
    }

    fn backend_report(&self) -> BackendReport {
        self.learner.trainer.get_backend_report()
    }

    fn set_test_parameters(&mut self, settings: &Settings) {
        self.params = settings.to_params();
    }

    async fn train_steps(&mut self, max_step_count: usize) -> Result<()> {
        self.learner.train_steps(&self.images, max_step_count).await
    }

    async fn compute_metrics(&mut self, _size: EvaluationSize) -> Metrics {
        let not_finite = || ["objective", "score"].map(|key| (key.into(), f64::NAN)).into();
        self.try_compute_metrics().unwrap_or_else(|_| not_finite())
    }

    /// The baselines, which are constant, and so need no history.
    async fn compute_test_metrics(&mut self) -> Metrics {
        let mut metrics = Metrics::from([("untrained".into(), self.untrained_scores.score)]);
        if let Some(pixel_scores) = self.score_pixels() {
            metrics.insert("untrainedProbe".into(), self.untrained_scores.probe_accuracy);
            metrics.insert("pixels".into(), pixel_scores.score);
            metrics.insert("pixelsProbe".into(), pixel_scores.probe_accuracy);
            metrics.insert("chance".into(), compute_chance_accuracy(&self.images));
        }
        metrics
    }

    async fn build_dashboard(&mut self, _metrics: &Metrics) -> Dashboard {
        let describe_error = |error: Error| Dashboard { warning: Some(error.to_string()), ..Dashboard::default() };
        self.try_build_dashboard().unwrap_or_else(describe_error)
    }

    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample {
        sample_images(&self.images, example_count, rng)
    }

    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        encode_rows(&self.evaluate_model()?.model, &self.images, rows)
    }

    async fn save_state(&self) -> Tensors {
        self.learner.save_state()
    }

    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        self.learner.restore_state(step, tensors)
    }

    fn describe_failure(&self, metrics: &Metrics) -> Option<String> {
        let (score, pixel_score) = (metrics["score"], *metrics.get("pixels")?);
        let has_failed =
            self.step() >= self.learner.total_steps() && score <= pixel_score && score < SUFFICIENT_ACCURACY;
        has_failed.then(|| "The clusters match the labels no better than clusters of raw pixels do.".into())
    }

    fn learns_gradually(&self) -> bool {
        true
    }

    fn history_point_count(&self) -> usize {
        HISTORY_POINT_COUNT
    }

    fn list_exports(&self) -> Vec<Export> {
        exports::list_exports()
    }

    fn export_file(&self, name: &str, _user_inputs: &UserInputs) -> Option<Vec<u8>> {
        exports::export_file(name, self)
    }
}
