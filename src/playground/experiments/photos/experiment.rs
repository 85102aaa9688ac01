//! Trains the network, then matches the pair. The disparity map follows from the weights and the step, so it is not
//! saved.

use std::rc::Rc;

use async_trait::async_trait;
use ndarray::{aview1, s};

use super::{
    exports,
    inputs::{declare_inputs, load_built_in_pair, read_user_pair},
    params::PhotosParams,
    views::{self, ViewCache},
};
use crate::{
    datasets::{SyntheticDataset, shifted_patches::ShiftedPatchDataset},
    error::{BoxedFuture, Result},
    evaluation::{Calibration, DisparityGroundTruth},
    math::{
        profiler::{Phase, enter_phase},
        random::{Purpose, Rng, create_rng},
        statistics::compute_correlation,
    },
    model::TrainingConfig,
    model::{BackendKind, BackendReport},
    network::{Activation, Architecture},
    objectives::Imax,
    playground::{
        evaluation_set::{EvaluatedSet, EvaluationSet},
        experiment::{
            Dashboard, EvaluationSize, Experiment, Export, Metrics, Sample, ScheduleStage, Tensors, stack_input_rows,
        },
        inputs::UserInputs,
        params::Settings,
        spec::RunOptions,
        training_context::TrainingContext,
    },
    stereo::{
        AlignedPair, ConfidenceMap, DisparityMap, Misalignment, PatchMatcher, PyramidLevel, PyramidMatcher,
        build_pyramid,
    },
};

const MODULE_COUNT: usize = 2;
/// The number of steps over which the two finest pyramid levels are matched.
const INFERENCE_STEP_COUNT: usize = 1000;
const SUBSET_PATCH_COUNT: usize = 2400;
const PROBE_EXAMPLE_COUNT: usize = 2000;

pub struct PhotosExperiment {
    pub(super) params: PhotosParams,
    pub(super) pair: AlignedPair,
    pub(super) context: TrainingContext,
    dataset: ShiftedPatchDataset,
    /// Only the built-in pair has ground truth, and only for its left image.
    pub(super) ground_truth: Option<DisparityGroundTruth>,
    /// Held-out patches, on which the output is correlated with the shift and with `probe_brightness`.
    probe_set: EvaluationSet,
    pub(super) probe_brightness: Vec<f64>,
    /// The number of steps taken since training ended.
    inference_step: usize,
    /// For the current weights. It may lag behind `inference_step`.
    matcher: Option<PyramidMatcher>,
    /// For the current weights and step.
    cached_result: Option<Rc<InferenceResult>>,
    pub(super) view_cache: ViewCache,
}

/// What the metrics and the views of one step are computed from.
pub struct InferenceResult {
    /// In the frame of the original left image.
    pub disparity_map: DisparityMap,
    pub confidence: ConfidenceMap,
    /// The finest pyramid level that contributes to `disparity_map`.
    pub level_index: usize,
    pub probes: EvaluatedSet,
}

impl PhotosExperiment {
    /// Loads and aligns the pair, samples the training patches and initialises the network.
    pub fn create<'a>(settings: &'a Settings, options: &'a RunOptions) -> BoxedFuture<'a, Box<dyn Experiment>> {
        Box::pin(async move {
            let params: PhotosParams = settings.to_params();
            let alignment_config = params.to_alignment_config()?;
            let seed = settings.seed();
            let (mut pair, ground_truth) = if options.user_inputs.0.is_empty() {
                let (pair, ground_truth) = load_built_in_pair(&options.load_asset).await?;
                (pair, (!params.is_swapped).then_some(ground_truth))
            } else {
                (read_user_pair(&options.user_inputs)?, None)
            };
            if params.is_swapped {
                pair.swap_images();
            }
            if params.added_offset > 0.0 {
                pair.images =
                    Misalignment { offset: -params.added_offset, ..Default::default() }.warp_images(&pair.images);
            }
            pair.add_noise(params.noise_std, &mut create_rng(seed, Purpose::Training, 1));
            let pair = AlignedPair::new(pair, alignment_config);
            let ground_truth = ground_truth.filter(|_| !pair.is_swapped);
            let dataset = ShiftedPatchDataset {
                levels: build_pyramid(&pair.images, params.use_local_normalisation).into(),
                has_adjacent_patches: params.has_adjacent_patches,
            };

            let config = create_training_config(&params, dataset.input_size());
            let context = TrainingContext::from_dataset(config, &dataset, None, seed, options.backend)
                .await?
                .with_subset_size(SUBSET_PATCH_COUNT);
            let (probe_batch, probe_brightness) = dataset.sample_with_brightness(
                PROBE_EXAMPLE_COUNT,
                MODULE_COUNT,
                &mut create_rng(seed, Purpose::HeldOut, 1),
            );
            Ok(Box::new(Self {
                probe_set: context.create_evaluation_set(probe_batch),
                view_cache: ViewCache::new(&context, &dataset, &pair, ground_truth.as_ref(), &params),
                params,
                pair,
                context,
                dataset,
                ground_truth,
                probe_brightness,
                inference_step: 0,
                matcher: None,
                cached_result: None,
            }) as Box<dyn Experiment>)
        })
    }

    /// Returns true once the finest level has been matched.
    pub(super) fn is_inference_complete(&self) -> bool {
        self.inference_step >= INFERENCE_STEP_COUNT
    }

    /// Fits the output's sign and scale to the synthetic shifts of the training patches. No true depth is used: an
    /// animal likewise knows its own eye movements.
    pub(super) fn fit_calibration(&self, size: EvaluationSize) -> Calibration {
        Calibration::fit(self.context.evaluate_network(size).training.predictions())
    }

    fn count_training_steps(&self) -> usize {
        self.context.trainer.stages()[0].step_count
    }

    /// Creates a matcher of `levels` over `search_range` from the current weights, calibrated on the training set of
    /// `calibration_size`.
    fn create_matcher(
        &self,
        levels: Rc<[PyramidLevel]>,
        search_range: [isize; 2],
        calibration_size: EvaluationSize,
    ) -> PyramidMatcher {
        let calibration = self.fit_calibration(calibration_size);
        let offset = calibration.calibrate_output(0, 0.0);
        let scale = calibration.calibrate_output(0, 1.0) - offset;
        let context = &self.context;
        let patch_matcher =
            PatchMatcher::new(context.architecture(), &context.scaler, context.get_module_weights(0), scale, offset);
        PyramidMatcher::new(levels, patch_matcher, self.params.to_matching_config(search_range))
    }

    /// As [`Self::create_matcher`], for the run's own pair.
    fn create_own_matcher(&self, calibration_size: EvaluationSize) -> PyramidMatcher {
        self.create_matcher(self.dataset.levels.clone(), self.pair.search_range, calibration_size)
    }

    /// Takes the matcher of the current weights, after advancing it to `inference_step`.
    async fn take_updated_matcher(&mut self) -> PyramidMatcher {
        let _phase = enter_phase(Phase::Evaluation);
        let mut matcher = self.matcher.take().unwrap_or_else(|| self.create_own_matcher(EvaluationSize::Full));
        matcher.match_rows(&mut self.context.trainer, self.inference_step, INFERENCE_STEP_COUNT).await;
        matcher
    }

    /// Returns the result for the current step, computing it if it is not cached.
    async fn run_inference(&mut self) -> Rc<InferenceResult> {
        if let Some(result) = &self.cached_result {
            return result.clone();
        }
        let matcher = self.take_updated_matcher().await;
        let result = self.build_result(&matcher);
        self.matcher = Some(matcher);
        self.cached_result.insert(result).clone()
    }

    /// Returns a cheaper approximation of the result, for a history point during training.
    fn run_subsampled_inference(&mut self) -> Rc<InferenceResult> {
        let mut matcher = self.create_own_matcher(EvaluationSize::Subset).with_row_subsampling();
        matcher.match_rows_on_cpu(0, INFERENCE_STEP_COUNT);
        self.build_result(&matcher)
    }

    fn build_result(&mut self, matcher: &PyramidMatcher) -> Rc<InferenceResult> {
        let disparity_map = self.pair.restore_left_frame(matcher.build_disparity_map());
        Rc::new(InferenceResult {
            confidence: ConfidenceMap::new(&self.pair, &disparity_map),
            disparity_map,
            level_index: matcher.get_finest_level_index(),
            probes: self.probe_set.compute_outputs(&self.context.trainer),
        })
    }
}

/// Returns the metrics that describe the alignment. `is_swapped` is true if `pair` is not in the order of the inputs.
fn describe_alignment(pair: &AlignedPair, is_swapped: bool) -> Metrics {
    let metrics = [
        ("searchMin", pair.search_range[0] as f32),
        ("searchMax", pair.search_range[1] as f32),
        ("verticalOffset", pair.correction.offset),
        ("rotation", pair.correction.rotation.to_degrees()),
        ("zoom", pair.correction.zoom),
        ("keystone", pair.correction.keystone),
        ("reversed", is_swapped.into()),
    ];
    metrics.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

fn create_training_config(params: &PhotosParams, input_size: usize) -> TrainingConfig {
    let architecture = Architecture {
        module_count: MODULE_COUNT,
        has_shared_weights: true,
        layer_sizes: vec![input_size, params.hidden_size, 1],
        activation: Activation::Relu,
    };
    let stages = vec![params.training.to_stage("Training", Imax::ModelTwo)];
    TrainingConfig { standardise_inputs: false, ..TrainingConfig::new(architecture, stages) }
}

#[async_trait(?Send)]
impl Experiment for PhotosExperiment {
    fn get_schedule(&self) -> Vec<ScheduleStage> {
        let mut schedule = self.context.get_schedule();
        schedule.push(ScheduleStage { name: "Inference", step_count: INFERENCE_STEP_COUNT });
        schedule
    }

    fn step(&self) -> usize {
        self.context.trainer.step() + self.inference_step
    }

    fn backend_report(&self) -> BackendReport {
        self.context.trainer.get_backend_report()
    }

    /// This experiment has no test parameters.
    fn set_test_parameters(&mut self, _settings: &Settings) {}

    async fn train_steps(&mut self, max_step_count: usize) -> Result<()> {
        self.cached_result = None;
        let remaining_step_count = self.count_training_steps() - self.context.trainer.step();
        if remaining_step_count > 0 {
            self.matcher = None;
            return self.context.trainer.train_steps(max_step_count.min(remaining_step_count)).await;
        }
        self.inference_step += max_step_count;
        self.matcher = Some(self.take_updated_matcher().await);
        Ok(())
    }

    async fn compute_metrics(&mut self, size: EvaluationSize) -> Metrics {
        // A subset saves time only where each history point needs a new matcher, and only on the CPU.
        let is_training_on_cpu = self.inference_step == 0 && self.backend_report().kind == BackendKind::Cpu;
        let size = if is_training_on_cpu { size } else { EvaluationSize::Full };
        let result = match size {
            EvaluationSize::Full => self.run_inference().await,
            EvaluationSize::Subset => self.run_subsampled_inference(),
        };
        let InferenceResult { disparity_map, confidence, probes, .. } = &*result;
        let confirmed_fraction = disparity_map.compute_confirmed_fraction();
        let estimated_score =
            if self.params.has_calibrated_score { confidence.expected_accuracy } else { confirmed_fraction };
        let accuracy =
            self.ground_truth.as_ref().map(|ground_truth| ground_truth.compute_accuracy(&disparity_map.disparities));
        let brightness_correlation =
            compute_correlation(probes.outputs.slice(s![0, 0, ..]), aview1(&self.probe_brightness));
        let mut metrics = self.context.compute_objective_metrics(&self.context.evaluate_network(size));
        metrics.extend([
            ("score".into(), accuracy.unwrap_or(estimated_score)),
            ("confidence".into(), confidence.expected_accuracy),
            ("confirmed".into(), confirmed_fraction),
            ("shiftCorrelation".into(), probes.predictions().compute_absolute_correlation()),
            ("brightnessCorrelation".into(), brightness_correlation.abs()),
        ]);
        metrics.extend(describe_alignment(&self.pair, self.params.is_swapped || self.pair.is_swapped));
        metrics
    }

    async fn build_dashboard(&mut self, metrics: &Metrics) -> Dashboard {
        let result = self.run_inference().await;
        views::build_dashboard(self, &result, metrics)
    }

    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample {
        self.dataset.sample_batch(example_count, 1, rng).into()
    }

    /// Predicts the shift, in pixels, between the two patches of each row.
    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let outputs = self.context.predict_batch(stack_input_rows(rows, 1, self.dataset.input_size())?);
        let calibration = self.fit_calibration(EvaluationSize::Full);
        Ok(outputs.iter().map(|&output| vec![calibration.calibrate_output(0, output)]).collect())
    }

    /// Aligns `images`, and predicts the disparity of each pixel of the left one, at its original size.
    async fn predict_images(&mut self, images: &UserInputs) -> Result<Vec<f32>> {
        images.validate_against_specs(&declare_inputs())?;
        let mut pair = read_user_pair(images)?;
        if self.params.is_swapped {
            pair.swap_images();
        }
        let pair = AlignedPair::new(pair, self.params.to_alignment_config()?);
        let levels = build_pyramid(&pair.images, self.params.use_local_normalisation);
        let mut matcher = self.create_matcher(levels.into(), pair.search_range, EvaluationSize::Full);
        matcher.match_rows(&mut self.context.trainer, INFERENCE_STEP_COUNT, INFERENCE_STEP_COUNT).await;
        let disparity_map = pair.restore_left_frame(matcher.build_disparity_map());
        Ok(disparity_map.resize_disparities(pair.original.original_sizes[0]).values)
    }

    fn list_exports(&self) -> Vec<Export> {
        exports::list_exports()
    }

    fn export_file(&self, name: &str, _user_inputs: &UserInputs) -> Option<Vec<u8>> {
        if let Some(result) = &self.cached_result {
            return exports::export_file(name, &self.pair, &result.disparity_map);
        }
        let mut matcher = self.create_own_matcher(EvaluationSize::Full);
        matcher.match_rows_on_cpu(self.inference_step, INFERENCE_STEP_COUNT);
        exports::export_file(name, &self.pair, &self.pair.restore_left_frame(matcher.build_disparity_map()))
    }

    async fn save_state(&self) -> Tensors {
        self.context.save_state()
    }

    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        let training_step = step.min(self.count_training_steps());
        self.inference_step = step - training_step;
        self.matcher = None;
        self.cached_result = None;
        self.context.restore_state(training_step, tensors)
    }

    /// Each point matches the preview levels again, so the default 50 would take longer than training.
    fn history_point_count(&self) -> usize {
        25
    }
}
