//! A second stage of Imax learns to interpolate curved surfaces (Becker 7.3 and C.2).

mod params;
mod views;

use ndarray::{Array3, Axis, s};
use params::{SurfaceParams, WEIGHT_METRIC_KEYS};
use views::ViewCache;

use crate::{
    datasets::{SyntheticDataset, curved_surfaces::CurvedSurfaceDataset},
    error::Result,
    evaluation::Predictions,
    model::TrainingConfig,
    network::Stage,
    objectives::{
        Imax,
        interpolator::{CENTRE_INDEX, Interpolator, UNIFORM_WEIGHTS, WINDOW_SIZE, predict_all_centres},
    },
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, Metrics},
        network_task::{NetworkExperiment, NetworkTask},
        params::Parameters,
        spec::ExperimentSpec,
        training_context::TrainingContext,
    },
};

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "surfaces",
        title: "Curved surfaces",
        chapter: "Space",
        summary: "On a curved surface neighbours differ. A second stage learns to interpolate between them.",
        params: SurfaceParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: Vec::new(),
        paper: params::describe_paper(),
        create: NetworkExperiment::<SurfaceTask>::create,
    }
}

struct SurfaceTask {
    dataset: CurvedSurfaceDataset,
}

impl SurfaceTask {
    fn apply_test_parameters(&self, params: &SurfaceParams) -> CurvedSurfaceDataset {
        CurvedSurfaceDataset { knot_spacing: params.test_knot_spacing, ..self.dataset.clone() }
    }
}

impl NetworkTask for SurfaceTask {
    type Params = SurfaceParams;
    type ViewCache = ViewCache;

    fn new(params: &SurfaceParams, _seed: u32) -> Result<Self> {
        Ok(Self { dataset: CurvedSurfaceDataset { dots: params.dots.to_dataset(), knot_spacing: params.knot_spacing } })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        &self.dataset
    }

    fn create_test_dataset(&self, params: &SurfaceParams) -> Option<Box<dyn SyntheticDataset>> {
        Some(Box::new(self.apply_test_parameters(params)))
    }

    fn create_training_config(&self, params: &SurfaceParams) -> TrainingConfig {
        let mut stages = Vec::new();
        if params.has_pretraining_stage {
            stages.push(params.training.to_stage("Depth", Imax::ModelTwo));
        }
        let joint_stage = params.training.to_stage("Joint", Interpolator);
        stages.push(Stage { name: "Interpolator", is_network_frozen: true, ..joint_stage.clone() });
        if params.has_joint_stage {
            stages.push(joint_stage);
        }
        let architecture = params.network.to_architecture(self.dataset.input_size(), 1);
        TrainingConfig { initial_head: UNIFORM_WEIGHTS.to_vec(), ..TrainingConfig::new(architecture, stages) }
    }

    fn fit_scorer(&self, context: &TrainingContext, _: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        |set| score_interpolator(context.head(), set)
    }

    fn compute_extra_metrics(&self, context: &TrainingContext, evaluation: &Evaluation) -> Metrics {
        let mut metrics = Metrics::from([
            ("localScore".into(), evaluation.held_out.predictions().compute_absolute_correlation()),
            ("localObjective".into(), context.compute_objective(&Imax::ModelTwo, &evaluation.held_out)),
        ]);
        metrics.extend(WEIGHT_METRIC_KEYS.into_iter().zip(context.head()).map(|(key, &weight)| (key.into(), weight)));
        metrics
    }

    fn get_convergence_threshold(&self) -> f64 {
        0.3
    }

    fn count_modules_per_row(&self) -> usize {
        WINDOW_SIZE
    }

    /// Returns the five local depths, followed by the depth interpolated for their centre.
    fn postprocess_outputs(&self, context: &TrainingContext, mut outputs: Array3<f64>) -> Array3<f64> {
        let interpolated = predict_all_centres(outputs.view(), context.head());
        outputs.append(Axis(0), interpolated.view()).expect("both arrays have one value per example");
        outputs
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &SurfaceParams) -> ViewCache {
        ViewCache::new(context, &self.apply_test_parameters(params), params)
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut ViewCache,
        _: &SurfaceParams,
    ) -> Dashboard {
        cache.build_dashboard(context, evaluation)
    }
}

/// Pairs `interpolated[window, 0, example]` with the true depth at each window's centre.
fn pair_with_centre_depths<'a>(interpolated: &'a Array3<f64>, set: &'a EvaluatedSet) -> Predictions<'a> {
    let centres = CENTRE_INDEX..CENTRE_INDEX + interpolated.dim().0;
    Predictions { outputs: interpolated.view(), ground_truth: set.ground_truth.slice(s![centres, .., ..]) }
}

/// Returns the absolute correlation with true depth of an interpolator with these four `weights`.
fn score_interpolator(weights: &[f64], set: &EvaluatedSet) -> f64 {
    pair_with_centre_depths(&predict_all_centres(set.outputs.view(), weights), set).compute_absolute_correlation()
}
