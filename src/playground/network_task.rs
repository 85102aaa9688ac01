//! Experiments that train one network on a synthetic dataset. Each supplies a [`NetworkTask`].

use async_trait::async_trait;
use ndarray::Array3;

use super::{
    evaluation_set::{EvaluatedSet, Evaluation},
    experiment::{
        Dashboard, EvaluationSize, Experiment, MetricChart, Metrics, Sample, ScheduleStage, Tensors, split_into_rows,
        stack_input_rows,
    },
    params::{Parameters, Settings},
    spec::RunOptions,
    training_context::TrainingContext,
};
use crate::{
    backend::{BackendKind, BackendReport},
    datasets::SyntheticDataset,
    error::{BoxedFuture, Result},
    math::{
        profiler::{Phase, enter_phase},
        random::{Purpose, Rng, create_rng},
    },
    model::{StageProgress, TrainingConfig},
};

/// The default of [`NetworkTask::get_overfitting_threshold`].
pub const OVERFITTING_THRESHOLD: f64 = 0.3;

/// The dataset, training configuration, score and views of one network experiment.
pub trait NetworkTask: Sized + 'static {
    type Params: Parameters;

    /// Test inputs and baselines, which are reused between dashboards until a test parameter changes.
    type ViewCache;

    /// False if the scorer ignores its argument, so that there is no `trainingScore` metric.
    const HAS_TRAINING_SCORE: bool = true;

    /// The number of patches for [`EvaluationSize::Subset`], if full evaluations would take longer than training.
    const SUBSET_PATCH_COUNT: Option<usize> = None;

    /// `seed` is the run's. Returns an error for parameter values that are valid individually but not in combination.
    fn new(params: &Self::Params, seed: u32) -> Result<Self>;

    /// The source of the training and held-out examples.
    fn dataset(&self) -> &dyn SyntheticDataset;

    /// Returns a simpler dataset for an early stage. Its examples follow the main ones in the training set.
    fn get_pretraining_dataset(&self) -> Option<&dyn SyntheticDataset> {
        None
    }

    /// Returns the dataset as modified by the test parameters, if any of them affects it.
    fn create_test_dataset(&self, _params: &Self::Params) -> Option<Box<dyn SyntheticDataset>> {
        None
    }

    /// Returns the architecture and the stages of training.
    fn create_training_config(&self, params: &Self::Params) -> TrainingConfig;

    /// Returns the text of a formula that replaces the objective of the last stage.
    fn get_formula<'a>(&self, _params: &'a Self::Params) -> Option<&'a str> {
        None
    }

    /// Returns a random head that replaces [`TrainingConfig::initial_head`], if the task needs one.
    fn sample_initial_head(&self, _rng: &mut Rng) -> Option<Vec<f64>> {
        None
    }

    /// Called before the first step of each stage, to initialise weights.
    fn begin_stage(&self, _stage_name: &str, _context: &mut TrainingContext) {}

    /// Returns the function that scores a set of outputs. Anything that it needs is fitted on `evaluation.training`.
    fn fit_scorer(&self, context: &TrainingContext, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64;

    /// Returns held-out metrics other than the objective and the score.
    fn compute_extra_metrics(&self, _context: &TrainingContext, _evaluation: &Evaluation) -> Metrics {
        Metrics::new()
    }

    /// See [`Experiment::compute_test_metrics`].
    async fn compute_test_metrics(&mut self, _context: &TrainingContext, _params: &Self::Params) -> Metrics {
        Metrics::new()
    }

    /// Returns the held-out objective, in nats, below which a run in its last third is reported as not converged.
    fn get_convergence_threshold(&self) -> f64 {
        0.1
    }

    /// Returns the symptom if the held-out `metrics`, in the last third of training, show that nothing was learned.
    fn describe_failure(&self, metrics: &Metrics) -> Option<String> {
        describe_low_objective(metrics, self.get_convergence_threshold())
    }

    /// Returns the gap between training and held-out objective, in nats, above which overfitting is reported.
    fn get_overfitting_threshold(&self) -> f64 {
        OVERFITTING_THRESHOLD
    }

    /// Returns the number of modules whose inputs form one row of `sample` and `predict`.
    fn count_modules_per_row(&self) -> usize {
        1
    }

    /// Converts those modules' `outputs[module, output, example]` to predictions `[module, value, example]`.
    fn postprocess_outputs(&self, _context: &TrainingContext, outputs: Array3<f64>) -> Array3<f64> {
        outputs
    }

    /// Builds the parts of the dashboard that do not depend on the weights.
    fn create_view_cache(&self, context: &TrainingContext, params: &Self::Params) -> Self::ViewCache;

    /// Rebuilds `cache` after a test parameter has changed. Override it to reuse unaffected parts.
    fn update_view_cache(
        &self,
        _cache: Self::ViewCache,
        context: &TrainingContext,
        params: &Self::Params,
    ) -> Self::ViewCache {
        self.create_view_cache(context, params)
    }

    /// Called on the GPU back end, to run there the dense inference that the next score (`cache` is `None`) or
    /// dashboard needs.
    async fn run_dense_inference_on_gpu(
        &mut self,
        _context: &mut TrainingContext,
        _cache: Option<&mut Self::ViewCache>,
    ) {
    }

    /// Builds the views of the current weights, whose full-size outputs are `evaluation`.
    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut Self::ViewCache,
        params: &Self::Params,
    ) -> Dashboard;
}

/// Implements [`Experiment`] for any [`NetworkTask`].
pub struct NetworkExperiment<T: NetworkTask> {
    task: T,
    params: T::Params,
    context: TrainingContext,
    /// Created for the first dashboard, and stored with the parameters that it was built for.
    view_cache: Option<(T::Params, T::ViewCache)>,
}

impl<T: NetworkTask> NetworkExperiment<T> {
    /// Generates the data and initialises the network. This is the task's `ExperimentSpec::create`.
    pub fn create<'a>(settings: &'a Settings, options: &'a RunOptions) -> BoxedFuture<'a, Box<dyn Experiment>> {
        Box::pin(async move {
            let params = settings.to_params();
            let task = T::new(&params, settings.seed())?;
            let mut config = task.create_training_config(&params);
            if let Some(head) = task.sample_initial_head(&mut create_rng(settings.seed(), Purpose::Weights, 1)) {
                config.initial_head = head;
            }
            if let Some(text) = task.get_formula(&params) {
                config.set_last_objective_to_formula(text).await?;
            }
            let mut context = TrainingContext::from_dataset(
                config,
                task.dataset(),
                task.get_pretraining_dataset(),
                settings.seed(),
                options.backend,
            )
            .await?;
            if let Some(patch_count) = T::SUBSET_PATCH_COUNT {
                context = context.with_subset_size(patch_count);
            }
            let mut experiment = Self { task, params, context, view_cache: None };
            experiment.begin_stage_if_due();
            Ok(Box::new(experiment) as Box<dyn Experiment>)
        })
    }

    fn begin_stage_if_due(&mut self) {
        if let StageProgress { stage_index, completed_step_count: 0 } = self.context.trainer.get_stage_progress() {
            self.task.begin_stage(self.context.trainer.stages()[stage_index].name, &mut self.context);
        }
    }

    fn is_on_gpu(&self) -> bool {
        self.context.trainer.get_backend_report().kind == BackendKind::Gpu
    }

    /// Takes the view cache, after creating or updating it for the current parameters.
    fn take_view_cache(&mut self) -> T::ViewCache {
        match self.view_cache.take() {
            Some((params, cache)) if params == self.params => cache,
            Some((_, cache)) => self.task.update_view_cache(cache, &self.context, &self.params),
            None => {
                let _phase = enter_phase(Phase::Evaluation);
                self.task.create_view_cache(&self.context, &self.params)
            }
        }
    }
}

#[async_trait(?Send)]
impl<T: NetworkTask> Experiment for NetworkExperiment<T> {
    fn get_schedule(&self) -> Vec<ScheduleStage> {
        self.context.get_schedule()
    }

    fn step(&self) -> usize {
        self.context.trainer.step()
    }

    fn backend_report(&self) -> BackendReport {
        self.context.trainer.get_backend_report()
    }

    fn set_test_parameters(&mut self, settings: &Settings) {
        self.params = settings.to_params();
    }

    async fn train_steps(&mut self, max_step_count: usize) -> Result<()> {
        self.context.trainer.train_steps(max_step_count).await?;
        self.begin_stage_if_due();
        Ok(())
    }

    async fn compute_metrics(&mut self, size: EvaluationSize) -> Metrics {
        if self.is_on_gpu() {
            self.task.run_dense_inference_on_gpu(&mut self.context, None).await;
        }
        let evaluation = self.context.evaluate_network(size);
        let compute_score = self.task.fit_scorer(&self.context, &evaluation);
        let mut metrics = self.context.compute_objective_metrics(&evaluation);
        metrics.insert("score".into(), compute_score(&evaluation.held_out));
        if T::HAS_TRAINING_SCORE {
            metrics.insert("trainingScore".into(), compute_score(&evaluation.training));
        }
        metrics.extend(self.task.compute_extra_metrics(&self.context, &evaluation));
        metrics
    }

    async fn compute_test_metrics(&mut self) -> Metrics {
        self.task.compute_test_metrics(&self.context, &self.params).await
    }

    async fn build_dashboard(&mut self, metrics: &Metrics) -> Dashboard {
        let mut cache = self.take_view_cache();
        if self.is_on_gpu() {
            self.task.run_dense_inference_on_gpu(&mut self.context, Some(&mut cache)).await;
        }
        let evaluation = self.context.evaluate_network(EvaluationSize::Full);
        let mut dashboard = self.task.build_dashboard(&self.context, &evaluation, &mut cache, &self.params);
        self.view_cache = Some((self.params.clone(), cache));
        if dashboard.warning.is_none() {
            dashboard.warning = diagnose_overfitting(&self.context, metrics, self.task.get_overfitting_threshold());
        }
        dashboard
    }

    fn describe_failure(&self, metrics: &Metrics) -> Option<String> {
        self.task.describe_failure(metrics).filter(|_| is_in_last_third(&self.context))
    }

    fn find_non_finite_term(&self) -> Option<String> {
        self.context.trainer.find_non_finite_term()
    }

    fn list_metric_charts(&self) -> Vec<MetricChart> {
        Vec::from_iter(self.context.create_term_chart())
    }

    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample {
        let test_dataset = self.task.create_test_dataset(&self.params);
        let dataset = test_dataset.as_deref().unwrap_or(self.task.dataset());
        dataset.sample_batch(example_count, self.task.count_modules_per_row(), rng).into()
    }

    /// If the modules do not share weights, the first ones are used.
    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let inputs =
            stack_input_rows(rows, self.task.count_modules_per_row(), self.context.architecture().input_size())?;
        Ok(split_into_rows(&self.task.postprocess_outputs(&self.context, self.context.predict_batch(inputs))))
    }

    async fn save_state(&self) -> Tensors {
        self.context.save_state()
    }

    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        self.context.restore_state(step, tensors)
    }
}

/// Returns the fraction of the last stage that is complete, which is 0 during earlier stages.
pub fn compute_last_stage_progress(context: &TrainingContext) -> f64 {
    let stages = context.trainer.stages();
    let StageProgress { stage_index, completed_step_count } = context.trainer.get_stage_progress();
    match stage_index + 1 == stages.len() {
        true => completed_step_count as f64 / stages[stage_index].step_count as f64,
        false => 0.0,
    }
}

/// Returns true from two thirds of the last stage on, when a run is expected to have converged.
pub fn is_in_last_third(context: &TrainingContext) -> bool {
    compute_last_stage_progress(context) >= 2.0 / 3.0
}

/// Returns the symptom if the held-out objective is below `threshold`, in nats.
pub fn describe_low_objective(metrics: &Metrics, threshold: f64) -> Option<String> {
    let objective = metrics["objective"];
    (objective < threshold).then(|| format!("Stuck at {objective:.2} nats."))
}

/// Returns a warning if, in the last stage, the training objective exceeds the held-out one by `threshold` nats.
fn diagnose_overfitting(context: &TrainingContext, metrics: &Metrics, threshold: f64) -> Option<String> {
    let (training, held_out) = (metrics["trainingObjective"], metrics["objective"]);
    (compute_last_stage_progress(context) > 0.0 && training - held_out > threshold)
        .then(|| format!("Overfitting: {training:.2} nats on training examples, but {held_out:.2} on held-out ones."))
}
