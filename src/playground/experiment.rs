//! The interface between a run and an experiment.

use std::collections::BTreeMap;

use async_trait::async_trait;
use ndarray::{Array3, ArrayD, Axis as ArrayAxis};
use serde::Serialize;

use super::{
    params::{Settings, Values},
    views::{Axis, ColourRole, Panel, ReferenceMetric},
};
use crate::{
    backend::BackendReport,
    datasets::LabelledBatch,
    error::{Error, Result},
    math::random::Rng,
    playground::inputs::UserInputs,
};

/// Metric values by key. An experiment's metrics always include `objective` and `score`, on held-out examples.
pub type Metrics = BTreeMap<String, f64>;

/// Tensors by name, as a saved run stores them.
pub type Tensors = BTreeMap<String, ArrayD<f64>>;

/// A learner with its data, in training. The methods that may wait for a GPU are async.
#[async_trait(?Send)]
pub trait Experiment {
    /// Returns the stages of training, in order.
    fn get_schedule(&self) -> Vec<ScheduleStage>;

    /// The number of steps taken so far.
    fn step(&self) -> usize;

    /// The back end that currently runs the learner.
    fn backend_report(&self) -> BackendReport;

    /// Adopts `settings`, which differ from the initial ones only in test parameters.
    fn set_test_parameters(&mut self, settings: &Settings);

    /// Takes between 1 and `max_step_count` steps. After [`Error::Diverged`] the experiment must be discarded. After
    /// [`Error::Interrupted`], which only a single step returns, it must be as it was before.
    async fn train_steps(&mut self, max_step_count: usize) -> Result<()>;

    /// Evaluates the current state.
    async fn compute_metrics(&mut self, size: EvaluationSize) -> Metrics;

    /// Returns the metrics that depend on test parameters, which history points omit. A run calls this before each
    /// [`Self::build_dashboard`].
    async fn compute_test_metrics(&mut self) -> Metrics {
        Metrics::new()
    }

    /// Builds the views of the current state, whose full-size metrics are `metrics`.
    async fn build_dashboard(&mut self, metrics: &Metrics) -> Dashboard;

    /// Draws `example_count` held-out examples, as modified by the test parameters.
    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample;

    /// Returns one row of predictions for each row of raw inputs.
    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>>;

    /// Returns all state that the settings and the step do not determine.
    async fn save_state(&self) -> Tensors;

    /// Validates and adopts the tensors that [`Self::save_state`] returned at `step`.
    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()>;

    /// Returns the symptom if the run should have learned something by now and has not. The run appends the cause, and
    /// shows both unless the dashboard has a warning.
    fn describe_failure(&self, _metrics: &Metrics) -> Option<String> {
        None
    }

    /// After a divergence, returns the term of the loss that caused it, if that is known.
    fn find_non_finite_term(&self) -> Option<String> {
        None
    }

    /// At the last finite step of a divergence that [`Self::find_non_finite_term`] did not explain, returns the term whose
    /// gradient causes it.
    async fn find_term_with_non_finite_gradient(&mut self) -> Option<String> {
        None
    }

    /// Returns `user_inputs` without the data that the run does not use, and the changes of settings under which they
    /// give the same run. Returns `None` if there is nothing to remove.
    fn remove_unused_data(&self, _user_inputs: &UserInputs) -> Option<(UserInputs, Values)> {
        None
    }

    /// The number of history points in one schedule.
    fn history_point_count(&self) -> usize {
        50
    }

    /// Whether learning continues through much of the schedule, so that the page need not slow the first steps down.
    fn learns_gradually(&self) -> bool {
        false
    }

    /// Returns the charts that precede those of the objective and the score.
    fn list_metric_charts(&self) -> Vec<MetricChart> {
        Vec::new()
    }

    /// The number of values in a frame, if a row of [`Self::predict_batch`] is a concatenated sequence of frames.
    fn frame_length(&self) -> Option<usize> {
        None
    }

    /// Returns one value for each pixel, in row-major order, if the experiment predicts from whole images.
    async fn predict_images(&mut self, _images: &UserInputs) -> Result<Vec<f32>> {
        Err(Error::InvalidInput("this experiment's predict takes a list, not images".into()))
    }

    /// Returns the files that [`Self::export_file`] can generate.
    fn list_exports(&self) -> Vec<Export> {
        Vec::new()
    }

    /// Generates the file `name`, or returns `None` if there is no such export.
    fn export_file(&self, _name: &str, _user_inputs: &UserInputs) -> Option<Vec<u8>> {
        None
    }
}

/// How many examples the metrics are computed on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EvaluationSize {
    /// The whole evaluation sets.
    Full,
    /// For history points: fewer examples, in experiments where a full evaluation would take longer than training.
    Subset,
}

/// One stage of a training schedule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScheduleStage {
    /// Shown on the page.
    pub name: &'static str,
    pub step_count: usize,
}

/// Everything that an experiment displays for its current state.
#[derive(Default)]
pub struct Dashboard {
    /// The quantity that the `objective` metric measures, with its unit.
    pub objective_label: &'static str,
    /// The quantity that the `score` metric measures.
    pub score_label: &'static str,
    /// States what was supervised or fitted to obtain the score.
    pub supervision_note: &'static str,
    /// Chance level and baselines, shown beside the score.
    pub reference_metrics: Vec<ReferenceMetric>,
    /// Current values of the terms in the lesson's formula.
    pub formula_values: Metrics,
    /// A diagnosis such as overfitting or collapse.
    pub warning: Option<String>,
    pub panels: Vec<Panel>,
}

/// A chart of metrics against the training step.
pub struct MetricChart {
    /// The id of the chart's panel.
    pub id: &'static str,
    pub title: &'static str,
    pub y_axis: Axis,
    /// Maps a metric value to its coordinate on `y_axis`.
    pub transform: fn(f64) -> f64,
    pub lines: Vec<MetricLine>,
}

/// One line of a [`MetricChart`].
pub struct MetricLine {
    pub metric_key: String,
    pub label: String,
    pub colour: ColourRole,
}

/// A file that a run can generate from its current state.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Export {
    /// The file name.
    pub name: &'static str,
    /// The label of the download button.
    pub label: &'static str,
}

/// Examples in the form that `predict` takes, with the ground truth of each.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Sample {
    /// One row of raw inputs for each example.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "number[][] | number[][][]"))]
    pub inputs: Vec<Vec<f64>>,
    #[serde(rename = "truth")]
    pub ground_truth: Vec<TrueValue>,
}

/// The ground truth of one example.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(untagged)]
pub enum TrueValue {
    Scalar(f64),
    Vector(Vec<f64>),
}

impl From<LabelledBatch> for Sample {
    fn from(LabelledBatch { inputs, ground_truth }: LabelledBatch) -> Self {
        let to_true_value = |latents: Vec<f64>| match latents[..] {
            [latent] => TrueValue::Scalar(latent),
            _ => TrueValue::Vector(latents),
        };
        Self {
            inputs: inputs.outer_iter().map(|example| example.iter().copied().map(f64::from).collect()).collect(),
            ground_truth: split_into_rows(&ground_truth).into_iter().map(to_true_value).collect(),
        }
    }
}

/// Flattens `values[module, value, example]` into one row for each example.
pub fn split_into_rows(values: &Array3<f64>) -> Vec<Vec<f64>> {
    values.axis_iter(ArrayAxis(2)).map(|example| example.iter().copied().collect()).collect()
}

/// Validates the rows passed to `predict`, and stacks them into `[example, module, input]`.
pub fn stack_input_rows(rows: &[Vec<f64>], module_count: usize, input_size: usize) -> Result<Array3<f32>> {
    let row_length = module_count * input_size;
    for (row_index, row) in rows.iter().enumerate() {
        if row.len() != row_length {
            let reason = format!("row {row_index} has {} values, and a row needs {row_length}", row.len());
            return Err(Error::InvalidInput(reason));
        }
        if let Some(column_index) = row.iter().position(|&value| !(value as f32).is_finite()) {
            return Err(Error::InvalidInput(format!("value {column_index} of row {row_index} is not a finite number")));
        }
    }
    let values = rows.iter().flatten().map(|&value| value as f32).collect();
    Ok(Array3::from_shape_vec((rows.len(), module_count, input_size), values).expect("each row was validated"))
}
