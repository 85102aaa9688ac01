//! Experiments that train Dean's hierarchy on clips. Each supplies a [`HierarchyTask`].

use std::rc::Rc;

use async_trait::async_trait;
use ndarray::ArrayD;

use super::{
    experiment::{Dashboard, EvaluationSize, Experiment, Metrics, Sample, ScheduleStage, Tensors, TrueValue},
    hierarchy_context::{EvaluationConfig, HierarchyContext},
    params::{Parameters, Settings},
    spec::RunOptions,
};
use crate::{
    backend::BackendReport,
    data::sequences::{Frame, SequenceDataset, Split},
    error::{BoxedFuture, Error, Result},
    hierarchy::{BeliefPropagation, HierarchyConfig, StateDict},
    math::{
        random::{Rng, sample_index},
        vectors::RowMajorMatrix,
    },
};

/// The on-screen name of each level. A task has at most this many levels.
pub const LEVEL_NAMES: [&str; 2] = ["Level one", "Level two"];

/// The dataset, hierarchy configuration and views of one hierarchy experiment.
pub trait HierarchyTask: Sized + 'static {
    type Params: Parameters;

    /// Results that are reused between dashboards. The task invalidates them itself.
    type ViewCache: Default;

    /// The held-out clips and baselines of the score.
    const EVALUATION: EvaluationConfig;

    /// True if a row of `sample` and `predict` is a concatenated sequence of frames, and false if it is one frame.
    const HAS_SEQUENCE_ROWS: bool = true;

    /// Loads or parses the data. Returns an error for invalid parameter values or user inputs.
    async fn new(params: &Self::Params, seed: u32, options: &RunOptions) -> Result<Self>;

    /// The source of the training and held-out clips.
    fn dataset(&self) -> Rc<dyn SequenceDataset>;

    /// Returns the levels and the classifier's settings, or an error for an invalid combination of parameters.
    fn create_hierarchy_config(&self, params: &Self::Params) -> Result<HierarchyConfig>;

    /// Modifies the `frames` of a sampled clip according to the test parameters.
    fn apply_test_parameters(&self, _frames: &mut [Frame], _params: &Self::Params, _rng: &mut Rng) {}

    /// Builds the views of the current hierarchy.
    fn build_dashboard(
        &self,
        context: &mut HierarchyContext,
        cache: &mut Self::ViewCache,
        params: &Self::Params,
    ) -> Dashboard;
}

/// Implements [`Experiment`] for any [`HierarchyTask`].
pub struct HierarchyExperiment<T: HierarchyTask> {
    task: T,
    params: T::Params,
    context: HierarchyContext,
    view_cache: T::ViewCache,
}

impl<T: HierarchyTask> HierarchyExperiment<T> {
    /// Generates the held-out clips and an untrained hierarchy. This is the task's `ExperimentSpec::create`.
    pub fn create<'a>(settings: &'a Settings, options: &'a RunOptions) -> BoxedFuture<'a, Box<dyn Experiment>> {
        Box::pin(async move {
            let params = settings.to_params();
            let task = T::new(&params, settings.seed(), options).await?;
            let config = task.create_hierarchy_config(&params)?;
            let context = HierarchyContext::new(config, task.dataset(), &T::EVALUATION, settings.seed())?;
            Ok(Box::new(Self { task, params, context, view_cache: Default::default() }) as Box<dyn Experiment>)
        })
    }

    fn count_frame_pixels(&self) -> usize {
        self.context.dataset.frame_size().iter().product()
    }
}

#[async_trait(?Send)]
impl<T: HierarchyTask> Experiment for HierarchyExperiment<T> {
    fn get_schedule(&self) -> Vec<ScheduleStage> {
        let hierarchy = &self.context.hierarchy;
        let names = LEVEL_NAMES[..hierarchy.levels.len()].iter().copied().chain(["Labels"]);
        names.zip(hierarchy.count_stage_steps()).map(|(name, step_count)| ScheduleStage { name, step_count }).collect()
    }

    fn step(&self) -> usize {
        self.context.hierarchy.step()
    }

    fn backend_report(&self) -> BackendReport {
        create_cpu_backend_report()
    }

    fn set_test_parameters(&mut self, settings: &Settings) {
        self.params = settings.to_params();
    }

    async fn train_steps(&mut self, _max_step_count: usize) -> Result<()> {
        self.context.hierarchy.train_step();
        Ok(())
    }

    async fn compute_metrics(&mut self, _size: EvaluationSize) -> Metrics {
        self.context.compute_metrics()
    }

    async fn build_dashboard(&mut self, _metrics: &Metrics) -> Dashboard {
        let mut dashboard = self.task.build_dashboard(&mut self.context, &mut self.view_cache, &self.params);
        if self.context.hierarchy.classifier.is_none() && self.context.evaluate_classifier().classifier.is_some() {
            dashboard.supervision_note = "The score uses a provisional classifier, given a few labels.";
        }
        if dashboard.warning.is_none() && self.step() > self.context.hierarchy.count_stage_steps().iter().sum() {
            dashboard.warning = Some("Every frame has been counted, so further steps change nothing.".into());
        }
        dashboard
    }

    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample {
        let dataset = &self.context.dataset;
        let sample_example = |_| {
            let label = sample_index(rng, dataset.class_names().len());
            let clip_index = sample_index(rng, 1 << 20);
            let mut frames = dataset.generate_labelled_frames(Split::HeldOut, label, clip_index, rng);
            self.task.apply_test_parameters(&mut frames, &self.params, rng);
            let row = frames.iter().flatten().map(|&pixel| f64::from(f32::from(pixel) / 255.0)).collect();
            (row, TrueValue::Scalar(label as f64))
        };
        let (inputs, ground_truth) = (0..example_count).map(sample_example).unzip();
        Sample { inputs, ground_truth }
    }

    /// Each prediction is a probability for each label. It is uniform until the last level is initialised.
    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let classifier = self.context.get_or_fit_classifier();
        let class_count = self.context.dataset.class_names().len();
        let inference = BeliefPropagation::new(self.context.hierarchy.get_initialised_levels());
        let predict_row = |(row_index, row): (usize, &Vec<f64>)| {
            let frames = parse_frames(row, row_index, self.count_frame_pixels(), T::HAS_SEQUENCE_ROWS)?;
            let Some(classifier) = &classifier else { return Ok(vec![1.0 / class_count as f64; class_count]) };
            let probabilities = classifier.predict_probabilities(&inference.infer_last_level(&frames));
            Ok(probabilities.into_iter().map(f64::from).collect())
        };
        rows.iter().enumerate().map(predict_row).collect()
    }

    async fn save_state(&self) -> Tensors {
        convert_to_tensors(self.context.hierarchy.save_state())
    }

    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        self.context.hierarchy.restore_state(step, &convert_to_state_dict(tensors))
    }

    fn frame_length(&self) -> Option<usize> {
        T::HAS_SEQUENCE_ROWS.then(|| self.count_frame_pixels())
    }
}

/// Validates a `row` of intensities in `[0, 1]` and splits it into frames of `pixel_count` bytes.
///
/// Unless `is_sequence`, it must hold exactly one frame. `row_index` is for error messages.
fn parse_frames(row: &[f64], row_index: usize, pixel_count: usize, is_sequence: bool) -> Result<Vec<Frame>> {
    let noun = if is_sequence { "sequence" } else { "row" };
    let has_valid_length =
        if is_sequence { !row.is_empty() && row.len().is_multiple_of(pixel_count) } else { row.len() == pixel_count };
    if !has_valid_length {
        let reason = format!("{noun} {row_index} has {} values, and a frame needs {pixel_count}", row.len());
        return Err(Error::InvalidInput(reason));
    }
    if let Some(value) = row.iter().find(|value| !(0.0..=1.0).contains(*value)) {
        return Err(Error::InvalidInput(format!("{noun} {row_index} holds {value}, and a pixel must be from 0 to 1")));
    }
    let quantise_frame =
        |frame: &[f64]| frame.iter().map(|&intensity| (255.0 * intensity as f32).round() as u8).collect();
    Ok(row.chunks(pixel_count).map(quantise_frame).collect())
}

/// Returns the report of the learners in [`crate::hierarchy`], which run only on the CPU.
pub fn create_cpu_backend_report() -> BackendReport {
    BackendReport::cpu_only("this model uses sparse counts and lookups, which do not suit a GPU")
}

/// Converts each matrix of `state_dict` to a tensor of a saved run.
pub fn convert_to_tensors(state_dict: StateDict) -> Tensors {
    let convert_entry = |(name, matrix): (String, RowMajorMatrix)| {
        let shape = vec![matrix.row_count(), matrix.column_count];
        let values = matrix.values.into_iter().map(f64::from).collect();
        (name, ArrayD::from_shape_vec(shape, values).expect("the shape is the matrix's own"))
    };
    state_dict.0.into_iter().map(convert_entry).collect()
}

/// The inverse of [`convert_to_tensors`]. Skips tensors that are empty or do not have two dimensions.
pub fn convert_to_state_dict(tensors: &Tensors) -> StateDict {
    let convert_entry = |(name, tensor): (&String, &ArrayD<f64>)| match *tensor.shape() {
        [_, column_count] if !tensor.is_empty() => {
            let values = tensor.iter().map(|&value| value as f32).collect();
            Some((name.clone(), RowMajorMatrix { column_count, values }))
        }
        _ => None,
    };
    StateDict(tensors.iter().filter_map(convert_entry).collect())
}
