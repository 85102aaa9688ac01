//! Trains on pairs of nearby frames, and then a second network without time, as a baseline.

use std::{cell::OnceCell, ops::RangeInclusive};

use async_trait::async_trait;
use ndarray::Array2;

use super::{
    baselines::Baseline,
    frame_names::parse_frame_names,
    frames::{FRAMES_EXPORT, Frames},
    input_views::build_input_panels,
    params::{CLUSTERS_KEY, MAX_CLUSTER_COUNT, VideoParams},
    result_views::build_results_dashboard,
    scoring::take_evenly,
    training_set::TrainingSet,
};
use crate::{
    datasets::npy::write_npy,
    error::{BoxedFuture, Error, Result},
    fitting::{Model, ModelConfig, ModelTrainer, NamedFrame},
    math::{
        random::{Purpose, Rng, create_rng},
        vectors::RowMajorMatrix,
    },
    model::BackendReport,
    playground::{
        experiment::{Dashboard, EvaluationSize, Experiment, Export, Metrics, Sample, ScheduleStage, Tensors},
        experiments::common::images::{
            evaluation::{Evaluation, ReferenceClustering},
            examples::{convert_rows, sample_images},
            learner::{HISTORY_POINT_COUNT, Learner},
            model_views::build_model_panels,
        },
        inputs::UserInputs,
        params::Settings,
        spec::RunOptions,
        views::FrameName,
    },
};

const MODEL_EXPORT: &str = "model.safetensors";
/// Prefixes the names of the second network's tensors.
const BASELINE_PREFIX: &str = "baseline.";
/// For a single clip without labels.
const DEFAULT_CLUSTER_COUNT: usize = 3;
const OBJECTIVE_PAIR_COUNT: usize = 64;
/// The recogniser learns what is familiar from this many training frames. A video with fewer adds its held-out frames.
const FAMILIAR_COUNTS: RangeInclusive<usize> = 16..=1000;
/// A run with this score has not failed, even if raw pixels do as well.
const SUFFICIENT_SCORE: f64 = 0.9;
/// A run that leads raw pixels by less than this has failed.
const MIN_SCORE_MARGIN: f64 = 0.05;

pub struct VideoExperiment {
    pub(super) params: VideoParams,
    pub(super) frames: Frames,
    pub(super) training_set: TrainingSet,
    pub(super) learner: Learner,
    pub(super) cluster_count: usize,
    pub(super) seed: u32,
    /// The second network, which trains for one schedule after the first has finished its own.
    baseline_trainer: Option<ModelTrainer>,
    baseline_score: OnceCell<Option<f64>>,
    other_baselines: OnceCell<Vec<Baseline>>,
    /// The current model, with the current names.
    named_model: OnceCell<Result<Model>>,
}

impl VideoExperiment {
    /// Loads the frames and initialises the networks. The trainers get neither labels nor held-out frames.
    pub fn create<'a>(settings: &'a Settings, options: &'a RunOptions) -> BoxedFuture<'a, Box<dyn Experiment>> {
        Box::pin(async move {
            let (params, seed): (VideoParams, _) = (settings.to_params(), settings.seed());
            let frames = Frames::load(&params, seed, &options.user_inputs)?;
            let training_set = TrainingSet::new(&frames, &params, seed)?;
            let cluster_count = choose_cluster_count(&params, &frames, training_set.indices.len())?;
            let config = params.to_model_config(&training_set, cluster_count, seed, options.backend);
            let trainer = config.create_trainer(training_set.to_dataset(&frames)).await?;
            let mut baseline_trainer = None;
            if params.has_baseline_stage {
                let config = ModelConfig { max_lag: Some(0), augmentations: None, ..config };
                baseline_trainer = Some(config.create_trainer(training_set.to_dataset(&frames)).await?);
            }
            Ok(Box::new(Self {
                learner: Learner::new(trainer, &frames.images, cluster_count),
                params,
                frames,
                training_set,
                cluster_count,
                seed,
                baseline_trainer,
                baseline_score: OnceCell::new(),
                other_baselines: OnceCell::new(),
                named_model: OnceCell::new(),
            }) as Box<dyn Experiment>)
        })
    }

    pub(super) fn evaluate_model(&self) -> Result<&Evaluation> {
        self.learner.evaluate_model(&self.frames.images)
    }

    pub(super) fn get_selected_index(&self) -> usize {
        self.params.selected_number.min(self.frames.frame_count()) - 1
    }

    /// Returns no names if their text is invalid. The dashboard warns of that.
    pub(super) fn list_frame_names(&self) -> Vec<FrameName> {
        parse_frame_names(&self.params.frame_names, &self.frames).unwrap_or_default()
    }

    /// Calls `convert` on each baseline. The second network is among them once it has finished.
    pub(super) fn map_baselines<T>(&self, convert: impl Fn(&Baseline) -> T) -> Vec<T> {
        let compute_baselines =
            || Baseline::compute_all(&self.frames, &self.training_set, self.cluster_count, self.seed);
        let second_network = self.score_second_network().map(Baseline::from_augmentation_score);
        second_network.iter().chain(self.other_baselines.get_or_init(compute_baselines)).map(convert).collect()
    }

    fn score_second_network(&self) -> Option<f64> {
        let trainer = self.baseline_trainer.as_ref().filter(|_| self.count_remaining_baseline_steps() == 0)?;
        *self.baseline_score.get_or_init(|| {
            let reference = ReferenceClustering::new(&self.frames.images, self.cluster_count);
            let evaluation = Evaluation::new(trainer, &self.frames.images, &reference, false).ok()?;
            Some(self.score_embeddings(&evaluation.embeddings))
        })
    }

    /// `embeddings` are those of the first positions.
    fn score_embeddings(&self, embeddings: &RowMajorMatrix) -> f64 {
        let Frames { protocol, .. } = &self.frames;
        let indices =
            protocol.select_scored_indices(|count| self.frames.list_indices(count.min(embeddings.row_count())));
        let positions = self.frames.to_positions(&indices);
        let shape = (positions.len(), embeddings.column_count);
        protocol.score_features(
            Array2::from_shape_fn(shape, |(row, output)| embeddings.row(positions[row])[output]),
            &indices,
        )
    }

    fn get_baseline_step(&self) -> usize {
        self.baseline_trainer.as_ref().map_or(0, |trainer| trainer.get_progress().step)
    }

    fn count_remaining_baseline_steps(&self) -> usize {
        self.baseline_trainer.as_ref().map_or(0, |_| self.learner.total_steps() - self.get_baseline_step())
    }

    /// Returns the current model, which has a recogniser if any frame is named.
    fn get_named_model(&self) -> Result<&Model> {
        let name_frames = || {
            let mut model = self.evaluate_model()?.model.clone();
            let names = self.list_frame_names();
            if !names.is_empty() {
                let mut indices = take_evenly(&self.training_set.indices, *FAMILIAR_COUNTS.end());
                if !FAMILIAR_COUNTS.contains(&indices.len()) {
                    indices.extend(self.frames.protocol.list_held_out_indices());
                }
                indices.extend(names.iter().map(|frame| frame.index));
                indices.sort_unstable();
                indices.dedup();
                let named_frames = Vec::from_iter(names.into_iter().map(|FrameName { index, name, .. }| NamedFrame {
                    index: indices.partition_point(|&other| other < index),
                    name,
                }));
                model.name_frames(self.frames.gather_frames(&indices).view(), &named_frames)?;
            }
            Ok(model)
        };
        self.named_model.get_or_init(name_frames).as_ref().map_err(Clone::clone)
    }

    /// Returns the loss on one batch of consecutive held-out frames.
    fn compute_held_out_loss(&self) -> Result<f64> {
        let held_out = self.frames.protocol.list_held_out_indices();
        let is_consecutive = |&[a, b]: &[usize; 2]| b == a + 1;
        let mut pairs = Vec::from_iter(held_out.array_windows().copied().filter(is_consecutive));
        if pairs.len() < 2 {
            pairs = held_out.array_windows().copied().collect();
        }
        let frames = self.frames.gather_frames(take_evenly(&pairs, OBJECTIVE_PAIR_COUNT).as_flattened());
        self.learner.trainer.compute_pair_loss(frames.view(), &mut create_rng(self.seed, Purpose::HeldOut, 0))
    }

    fn try_compute_metrics(&self) -> Result<Metrics> {
        let evaluation = self.evaluate_model()?;
        let score = self.score_embeddings(&evaluation.embeddings);
        let mut metrics =
            Metrics::from([("objective".into(), -self.compute_held_out_loss()?), ("score".into(), score)]);
        if !self.frames.images.class_names.is_empty() {
            metrics.insert("clusterAccuracy".into(), evaluation.scores.score);
        }
        Ok(metrics)
    }

    fn try_build_dashboard(&self) -> Result<Dashboard> {
        let evaluation = self.evaluate_model()?;
        let mut dashboard = build_results_dashboard(self, evaluation);
        dashboard.warning = parse_frame_names(&self.params.frame_names, &self.frames).err();
        dashboard.panels.extend(build_input_panels(self)?);
        let selected_frame = self.frames.gather_frames(&[self.get_selected_index()]);
        dashboard.panels.extend(build_model_panels(&evaluation.model, selected_frame.view())?);
        Ok(dashboard)
    }
}

fn choose_cluster_count(params: &VideoParams, frames: &Frames, training_count: usize) -> Result<usize> {
    if params.is_cluster_count_automatic {
        let count = [frames.images.class_names.len(), frames.clips.len()].into_iter().find(|&count| count > 1);
        return Ok(count.unwrap_or(DEFAULT_CLUSTER_COUNT).min(MAX_CLUSTER_COUNT).min(training_count));
    }
    if params.cluster_count > training_count {
        let (expected, actual) =
            (format!("at most the {training_count} training frames"), params.cluster_count.to_string());
        return Err(Error::InvalidParameter { name: CLUSTERS_KEY.into(), expected, actual });
    }
    Ok(params.cluster_count)
}

#[async_trait(?Send)]
impl Experiment for VideoExperiment {
    fn get_schedule(&self) -> Vec<ScheduleStage> {
        let names = ["Training"].into_iter().chain(self.baseline_trainer.as_ref().map(|_| "Baseline"));
        names.map(|name| ScheduleStage { name, step_count: self.learner.total_steps() }).collect()
    }

    fn step(&self) -> usize {
        self.learner.step() + self.get_baseline_step()
    }

    fn backend_report(&self) -> BackendReport {
        self.learner.trainer.get_backend_report()
    }

    fn set_test_parameters(&mut self, settings: &Settings) {
        let old_params = std::mem::replace(&mut self.params, settings.to_params());
        if old_params.frame_names != self.params.frame_names {
            self.named_model.take();
        }
    }

    /// Beyond the schedule, the first network trains on.
    async fn train_steps(&mut self, max_step_count: usize) -> Result<()> {
        let baseline_step_count = self.count_remaining_baseline_steps().min(max_step_count);
        let first_step_count = self.learner.total_steps().saturating_sub(self.learner.step());
        match &mut self.baseline_trainer {
            Some(trainer) if first_step_count == 0 && baseline_step_count > 0 => {
                trainer.train_steps_without_stopping(baseline_step_count).await
            }
            _ => {
                self.named_model.take();
                let step_count =
                    if first_step_count > 0 { first_step_count.min(max_step_count) } else { max_step_count };
                self.learner.train_steps(&self.frames.images, step_count).await
            }
        }
    }

    async fn compute_metrics(&mut self, _size: EvaluationSize) -> Metrics {
        let not_finite = || ["objective", "score"].map(|key| (key.into(), f64::NAN)).into();
        self.try_compute_metrics().unwrap_or_else(|_| not_finite())
    }

    /// The baselines, which are constant, and so need no history.
    async fn compute_test_metrics(&mut self) -> Metrics {
        self.map_baselines(|baseline| (baseline.key.into(), baseline.metric.value)).into_iter().collect()
    }

    async fn build_dashboard(&mut self, _metrics: &Metrics) -> Dashboard {
        let describe_error = |error: Error| Dashboard { warning: Some(error.to_string()), ..Dashboard::default() };
        self.try_build_dashboard().unwrap_or_else(describe_error)
    }

    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample {
        sample_images(&self.frames.images, example_count, rng)
    }

    /// Returns `[name, confidence, nearest name]` for each frame. A name is an index into the distinct names in time
    /// order, or -1 for none.
    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let frames = convert_rows(&self.frames.images, rows)?;
        let model = self.get_named_model()?;
        if model.frame_names().is_empty() || rows.is_empty() {
            return Ok(vec![vec![-1.0, 0.0, -1.0]; rows.len()]);
        }
        let predictions = model.recognise_frames(frames.view())?.into_iter().map(|recognition| {
            let label = recognition.label.map_or(-1.0, |label| label as f64);
            vec![label, recognition.confidence.into(), recognition.nearest_label as f64]
        });
        Ok(predictions.collect())
    }

    /// The second network is saved only once it differs from its initial state, which the seed determines.
    async fn save_state(&self) -> Tensors {
        let mut tensors = self.learner.save_state();
        if let Some(trainer) = self.baseline_trainer.as_ref().filter(|_| self.get_baseline_step() > 0) {
            tensors.extend(
                trainer.save_state().into_iter().map(|(name, tensor)| (format!("{BASELINE_PREFIX}{name}"), tensor)),
            );
        }
        tensors
    }

    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        let stage_length = self.learner.total_steps();
        let mut baseline_step = 0;
        if let Some(trainer) = self.baseline_trainer.as_mut().filter(|_| step > stage_length) {
            baseline_step = stage_length.min(step - stage_length);
            let own_tensors = tensors
                .iter()
                .filter_map(|(name, tensor)| Some((name.strip_prefix(BASELINE_PREFIX)?.into(), tensor.clone())));
            trainer.restore_state(baseline_step, &own_tensors.collect())?;
        }
        self.learner.restore_state(step - baseline_step, tensors)
    }

    fn describe_failure(&self, metrics: &Metrics) -> Option<String> {
        let score = metrics["score"];
        let has_failed = score < metrics["pixels"] + MIN_SCORE_MARGIN && score < SUFFICIENT_SCORE;
        let is_accuracy = !self.frames.images.class_names.is_empty();
        (has_failed && is_accuracy && self.learner.step() >= self.learner.total_steps())
            .then(|| "The network recognises the objects hardly better than raw pixels do.".into())
    }

    fn learns_gradually(&self) -> bool {
        true
    }

    fn history_point_count(&self) -> usize {
        HISTORY_POINT_COUNT * self.get_schedule().len()
    }

    fn list_exports(&self) -> Vec<Export> {
        vec![Export { name: MODEL_EXPORT, label: "Model" }, Export { name: FRAMES_EXPORT, label: "Frames" }]
    }

    fn export_file(&self, name: &str, _user_inputs: &UserInputs) -> Option<Vec<u8>> {
        match name {
            MODEL_EXPORT => self.get_named_model().ok().map(Model::to_bytes),
            FRAMES_EXPORT => Some(write_npy(self.frames.view_all().into_dyn())),
            _ => None,
        }
    }
}
