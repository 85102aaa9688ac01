//! A run of an experiment: training, history, snapshots and saving.

mod failure_cause;
mod history;
mod limits;
mod restore_point;
mod rollback;
pub mod saved_run;

use std::{borrow::Cow, collections::BTreeMap};

pub use history::History;
use restore_point::RestorePoint;
use rollback::RollbackCheckpoint;
use saved_run::{BackendRecord, RunMetadata, SavedRun};
use serde::Serialize;

use super::{
    experiment::{EvaluationSize, Experiment, Export, Metrics, Sample, ScheduleStage},
    experiments::{load_spec, migrate_saved_run},
    formula_editing::resolve_with_constants,
    params::{Effect, Settings, Values},
    spec::{ExperimentSpec, RunOptions},
    views::{Panel, ReferenceMetric},
};
use crate::{
    backend::{BackendChoice, BackendReport, calibration::Calibration},
    error::{Error, Result},
    interruption::{InterruptionCheck, run_with_check},
    lazy_load::load_on_demand,
    math::{
        profiler::{Phase, enter_phase},
        random::{Purpose, create_rng},
    },
    playground::inputs::{InputData, UserInputs},
};

/// The number of examples from which the size of a larger result is estimated. Sequences may differ in length.
const SIZE_PROBE_EXAMPLE_COUNT: usize = 4;

/// One experiment in training, with its settings and history.
///
/// ```
/// use coherence_playground::{backend::BackendChoice, playground::{params::Values, run::Run}};
///
/// pollster::block_on(async {
///     let values = Values::from([("steps".into(), 300.into())]);
///     let mut run = Run::create("stereogram", &values, BackendChoice::Cpu).await.unwrap();
///     run.train_steps(run.total_steps()).await.unwrap();
///     assert!(run.compute_metrics().await["score"] > 0.8);
/// });
/// ```
pub struct Run {
    spec: ExperimentSpec,
    settings: Settings,
    options: RunOptions,
    experiment: Box<dyn Experiment>,
    /// The full-size metrics of the current state. [`Self::experiment_mut`] clears them.
    cached_metrics: Option<Metrics>,
    history: History,
    checkpoint: RollbackCheckpoint,
    /// Oldest first.
    restore_points: Vec<RestorePoint>,
    /// The calibration that selected the back end of a resumed run, before it was saved.
    saved_calibration: Option<Calibration>,
    /// Calls of [`Self::sample_examples`] so far. Each uses a random stream of its own.
    sample_call_count: usize,
}

/// Everything that the page draws for one step.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub step: usize,
    /// The number of steps in the schedule.
    #[serde(rename = "total")]
    pub total_steps: usize,
    /// The name of the current stage; empty if the schedule has only one.
    pub stage: &'static str,
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Metrics"))]
    pub metrics: Metrics,
    /// The quantity that the `score` metric measures.
    pub score_label: &'static str,
    /// States what was supervised or fitted to obtain the score.
    #[serde(rename = "given")]
    pub supervision_note: &'static str,
    /// Chance level and baselines.
    #[serde(rename = "readouts")]
    pub reference_metrics: Vec<ReferenceMetric>,
    /// Current values of the terms in the lesson's formula.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, number>"))]
    #[serde(rename = "terms")]
    pub formula_values: Metrics,
    /// A diagnosis such as overfitting or collapse.
    #[serde(rename = "notice")]
    pub warning: Option<String>,
    pub panels: Vec<Panel>,
    pub exports: Vec<Export>,
    pub backend: BackendReport,
    /// False if most of the learning happens in the first few steps.
    pub learns_gradually: bool,
}

impl Run {
    /// Creates a run of the experiment `id` at step 0. Parameters missing from `requested_values` take their defaults.
    ///
    /// Returns [`Error::MissingInput`] if a value describes a user's file and `options` has none.
    pub async fn create(id: &str, requested_values: &Values, options: impl Into<RunOptions>) -> Result<Self> {
        let options = options.into();
        let spec = load_spec(id).await?;
        let settings = resolve_with_constants(&spec, requested_values).await?;
        if options.user_inputs.0.is_empty() {
            spec.reject_file_settings(&settings)?;
        }
        Self::from_settings(spec, settings, options).await
    }

    async fn from_settings(spec: ExperimentSpec, settings: Settings, options: RunOptions) -> Result<Self> {
        let _phase = enter_phase(Phase::DataGeneration);
        options.user_inputs.validate_against_specs(&spec.inputs)?;
        let experiment = (spec.create)(&settings, &options).await?;
        let total_steps = history::count_total_steps(&experiment.get_schedule());
        let mut run = Self {
            history: History::new(total_steps, experiment.history_point_count()),
            spec,
            settings,
            options,
            experiment,
            cached_metrics: None,
            checkpoint: RollbackCheckpoint::default(),
            restore_points: Vec::new(),
            saved_calibration: None,
            sample_call_count: 0,
        };
        let metrics = run.evaluate_model(EvaluationSize::Full).await;
        run.history.record_point(metrics);
        Ok(run)
    }

    /// Resumes a run from the bytes of [`Self::save`]. The file's user inputs replace those of `options`, which must
    /// hold only the collections of images that [`Self::save_checkpoint`] omits. [`BackendChoice::Auto`] keeps the
    /// back end on which the run was saved.
    pub async fn load(bytes: &[u8], options: impl Into<RunOptions>) -> Result<Self> {
        type ParseFn = fn(&[u8]) -> Result<SavedRun<'static>>;
        let parse_saved_run = load_on_demand!(saved, SavedRun::from_bytes, ParseFn).await?;
        let SavedRun { mut metadata, tensors, mut user_inputs } = parse_saved_run(bytes)?;
        migrate_saved_run(&metadata.experiment, &mut metadata.settings, user_inputs.to_mut()).await?;
        let mut options = options.into();
        if options.backend == BackendChoice::Auto {
            options.backend = BackendChoice::Resume(metadata.backend.kind);
        }
        let given_inputs = std::mem::replace(&mut options.user_inputs, user_inputs.into_owned());
        for (name, checksum) in metadata.omitted_inputs {
            let collection = given_inputs.get_image_collection(&name).filter(|given| given.checksum() == checksum);
            let collection = collection.ok_or_else(|| {
                Error::InvalidCheckpoint(format!("it needs the \"{name:.40}\" that it was trained on, as data"))
            })?;
            options.user_inputs.0.insert(name, InputData::ImageCollection(collection.clone()));
        }
        let spec = load_spec(&metadata.experiment).await?;
        // Unlike `create`, this accepts settings for a file that the run does not have, as earlier versions saved them.
        let settings = spec.resolve_settings(&metadata.settings)?;
        let mut run = Self::from_settings(spec, settings, options).await?;
        run.restore_saved_state(metadata.step, tensors).await?;
        run.history = metadata.history;
        if run.backend_report().kind == metadata.backend.kind {
            run.saved_calibration = metadata.backend.calibration;
        }
        Ok(run)
    }

    /// Serialises the run as a safetensors file, from which it continues to the same bits. Of the user's inputs, the
    /// file holds only what the run uses.
    pub async fn save(&self) -> Vec<u8> {
        match self.experiment.remove_unused_data(&self.options.user_inputs) {
            Some((user_inputs, changes)) => self.save_with_inputs(&user_inputs, changes, BTreeMap::new()).await,
            None => self.save_with_inputs(&self.options.user_inputs, Values::new(), BTreeMap::new()).await,
        }
    }

    /// As [`Self::save`], but with the user's inputs whole, so that a restored run also has the same exports.
    /// Collections of images are too large to repeat in each checkpoint, so [`Self::load`] must be given them again.
    pub async fn save_checkpoint(&self) -> Vec<u8> {
        let mut user_inputs = self.options.user_inputs.clone();
        let mut omitted_inputs = BTreeMap::new();
        for (name, input) in &self.options.user_inputs.0 {
            if let InputData::ImageCollection(collection) = input {
                omitted_inputs.insert(name.clone(), collection.checksum());
                user_inputs.0.remove(name);
            }
        }
        self.save_with_inputs(&user_inputs, Values::new(), omitted_inputs).await
    }

    async fn save_with_inputs(
        &self,
        user_inputs: &UserInputs,
        changes: Values,
        omitted_inputs: BTreeMap<String, u32>,
    ) -> Vec<u8> {
        let mut settings = self.settings.values().clone();
        settings.extend(changes);
        let BackendReport { kind, calibration, .. } = self.backend_report();
        let metadata = RunMetadata {
            experiment: self.spec.id.into(),
            settings,
            step: self.step(),
            history: self.history.clone(),
            omitted_inputs,
            backend: BackendRecord { kind, calibration },
        };
        let tensors = self.experiment.save_state().await;
        SavedRun { metadata, tensors, user_inputs: Cow::Borrowed(user_inputs) }.to_bytes()
    }

    /// Generates the file `name`, one of [`Snapshot::exports`].
    pub fn export_file(&self, name: &str) -> Result<Vec<u8>> {
        self.experiment.export_file(name, &self.options.user_inputs).ok_or_else(|| {
            let names = Vec::from_iter(self.experiment.list_exports().iter().map(|export| export.name));
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            Error::UnknownExport { name: format!("{name:.40}"), known }
        })
    }

    pub fn experiment_id(&self) -> &'static str {
        self.spec.id
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn user_inputs(&self) -> &UserInputs {
        &self.options.user_inputs
    }

    /// The number of steps taken so far.
    pub fn step(&self) -> usize {
        self.experiment.step()
    }

    /// The number of steps in the schedule. Training may continue beyond it.
    pub fn total_steps(&self) -> usize {
        history::count_total_steps(&self.get_schedule())
    }

    /// Returns the stages of training, in order.
    pub fn get_schedule(&self) -> Vec<ScheduleStage> {
        self.experiment.get_schedule()
    }

    /// The back end in use, and the reason for it.
    pub fn backend_report(&self) -> BackendReport {
        let report = self.experiment.backend_report();
        BackendReport { calibration: self.saved_calibration.clone().or(report.calibration), ..report }
    }

    /// Gives access to the experiment for a change of its state, which invalidates the cached metrics.
    fn experiment_mut(&mut self) -> &mut Box<dyn Experiment> {
        self.cached_metrics = None;
        &mut self.experiment
    }

    /// Takes `step_count` steps. The result does not depend on how steps are divided between calls. After
    /// [`Error::Diverged`], the run is at its last finite state.
    pub async fn train_steps(&mut self, step_count: usize) -> Result<()> {
        self.train_steps_with_check(step_count, None).await
    }

    /// Takes one step, and calls `check` between its parts. After [`Error::Interrupted`], the run is as it was before.
    pub async fn train_interruptible_step(&mut self, check: InterruptionCheck) -> Result<()> {
        let metrics = self.cached_metrics.clone();
        let result = self.train_steps_with_check(1, Some(check)).await;
        if result == Err(Error::Interrupted) {
            self.cached_metrics = metrics;
        }
        result
    }

    async fn train_steps_with_check(&mut self, step_count: usize, check: Option<InterruptionCheck>) -> Result<()> {
        let _phase = enter_phase(Phase::Training);
        let end_step = self.step().saturating_add(step_count);
        while self.step() < end_step {
            let record_step = self.history.get_next_record_step(self.step());
            let target_step = record_step.min(end_step);
            let max_step_count = target_step - self.step();
            match run_with_check(check.clone(), self.experiment_mut().train_steps(max_step_count)).await {
                Err(Error::Diverged(_)) => self.replay_steps(target_step).await?,
                result => result?,
            }
            if self.step() == record_step {
                let metrics = self.evaluate_or_roll_back(EvaluationSize::Subset).await?;
                self.history.record_point(metrics);
            }
        }
        Ok(())
    }

    /// Returns the current metrics on the full evaluation sets, with the key `step`, and those of the test input.
    pub async fn compute_metrics(&mut self) -> Metrics {
        let mut metrics = self.evaluate_model(EvaluationSize::Full).await;
        metrics.extend(self.experiment.compute_test_metrics().await);
        metrics
    }

    async fn evaluate_model(&mut self, size: EvaluationSize) -> Metrics {
        if let (EvaluationSize::Full, Some(metrics)) = (size, &self.cached_metrics) {
            return metrics.clone();
        }
        let _phase = enter_phase(Phase::Evaluation);
        let mut metrics = self.experiment.compute_metrics(size).await;
        metrics.insert("step".into(), self.step() as f64);
        if size == EvaluationSize::Full {
            self.cached_metrics = Some(metrics.clone());
        }
        metrics
    }

    /// Returns the metrics at evenly spaced steps, followed by the current ones.
    pub async fn compute_history(&mut self) -> Vec<Metrics> {
        let current = self.compute_metrics().await;
        self.history.iter_points(&current).cloned().collect()
    }

    /// Applies `changes` and keeps the weights. Returns [`Error::RestartRequired`] for a training parameter.
    pub fn set_test_parameters(&mut self, changes: &Values) -> Result<()> {
        for key in changes.keys() {
            if Settings::find_param(&self.spec.params, key)?.effect != Effect::Test {
                return Err(Error::RestartRequired(key.clone()));
            }
        }
        let requested_values = self.settings.overrides().clone().into_iter().chain(changes.clone()).collect();
        self.settings = self.spec.resolve_settings(&requested_values)?;
        self.experiment.set_test_parameters(&self.settings);
        Ok(())
    }

    /// Returns the [`Snapshot::warning`] of the current step.
    pub async fn compute_warning(&mut self) -> Option<String> {
        let _phase = enter_phase(Phase::Visualisation);
        let metrics = self.compute_metrics().await;
        self.experiment.build_dashboard(&metrics).await.warning
    }

    /// Builds the metrics and all panels of the current step.
    pub async fn build_snapshot(&mut self) -> Snapshot {
        let _phase = enter_phase(Phase::Visualisation);
        let metrics = self.compute_metrics().await;
        let schedule = self.get_schedule();
        let dashboard = self.experiment.build_dashboard(&metrics).await;
        let warning = dashboard.warning.or_else(|| {
            let symptom = self.experiment.describe_failure(&metrics)?;
            Some(format!("{symptom} {}", failure_cause::describe_failure_cause(&self.spec, &self.settings)))
        });
        let mut panels = dashboard.panels;
        let charts = self.experiment.list_metric_charts();
        // A single chart would otherwise share a row, and so a legend, with the objective.
        let is_half_width = charts.len() > 1;
        for chart in charts {
            panels.push(Panel { is_half_width, ..self.history.build_metric_panel(&metrics, &schedule, chart) });
        }
        panels.extend(self.history.build_learning_curve_panels(&metrics, &schedule, dashboard.objective_label));
        let current_stage =
            history::iter_stage_ranges(&schedule).filter(|(_, steps)| steps.start <= self.step()).last();
        Snapshot {
            step: self.step(),
            total_steps: self.total_steps(),
            stage: current_stage.filter(|_| schedule.len() > 1).map_or("", |(name, _)| name),
            metrics,
            score_label: dashboard.score_label,
            supervision_note: dashboard.supervision_note,
            reference_metrics: dashboard.reference_metrics,
            formula_values: dashboard.formula_values,
            warning,
            panels,
            exports: self.experiment.list_exports(),
            backend: self.backend_report(),
            learns_gradually: self.experiment.learns_gradually(),
        }
    }

    /// Draws `example_count` held-out examples, as modified by the test parameters. Each call gives new ones.
    ///
    /// Returns [`Error::BatchTooLarge`], and changes nothing, if they would exceed the memory limit.
    pub fn sample_examples(&mut self, example_count: usize) -> Result<Sample> {
        let create_stream = |stream_index| create_rng(self.settings.seed(), Purpose::Sample, stream_index);
        let probe = self.experiment.sample_examples(SIZE_PROBE_EXAMPLE_COUNT, &mut create_stream(0));
        limits::check_result_size(example_count, probe.inputs.iter().map(Vec::len).max().unwrap_or(0))?;
        self.sample_call_count += 1;
        Ok(self.experiment.sample_examples(example_count, &mut create_stream(self.sample_call_count)))
    }

    /// The number of values in a frame, if a row of [`Self::predict_batch`] is a concatenated sequence of frames.
    pub fn frame_length(&self) -> Option<usize> {
        self.experiment.frame_length()
    }

    /// Returns one row of predictions for each row of raw inputs, in the form of [`Sample::inputs`].
    pub async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        limits::check_example_lengths(rows)?;
        if rows.len() > SIZE_PROBE_EXAMPLE_COUNT {
            let probe = self.experiment.predict_batch(&rows[..1]).await?;
            limits::check_result_size(rows.len(), probe[0].len())?;
        }
        self.experiment.predict_batch(rows).await
    }

    /// Returns one value for each pixel, in row-major order, if the experiment predicts from whole images.
    pub async fn predict_images(&mut self, images: &UserInputs) -> Result<Vec<f32>> {
        self.experiment.predict_images(images).await
    }
}
