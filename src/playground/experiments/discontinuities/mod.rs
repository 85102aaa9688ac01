//! Three models interpolate a surface that has depth discontinuities (Becker C.2 to C.4).

mod metrics;
mod params;
mod views;

use metrics::Evaluator;
use ndarray::{Array3, Axis};
use params::{DepthSource, DiscontinuityParams};
use views::ViewCache;

use crate::{
    datasets::{
        SyntheticDataset,
        discontinuous_surfaces::{DiscontinuousSurfaceDataset, FlatSurfaceDataset},
    },
    error::Result,
    math::random::Rng,
    model::{TrainingConfig, output_layer::standardise_outputs},
    network::{Optimiser, Stage},
    objectives::{
        Imax,
        discontinuity_model::{DiscontinuityModel, GatedPrediction},
        expert_initialisation::initialise_gates_by_clustering,
        interpolator::{WINDOW_SIZE, get_window},
    },
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, EvaluationSize, Metrics},
        network_task::{NetworkExperiment, NetworkTask},
        params::Parameters,
        spec::ExperimentSpec,
        training_context::TrainingContext,
    },
};

const SECOND_STAGE_NAME: &str = "Interpolation";
/// Each expert's variances are estimated from its own part of a batch, so batches are large.
const SECOND_STAGE_BATCH_SIZE: usize = 256;
/// The standard deviation of the modules' outputs in the second stage, and so the unit of the models' constants.
/// It is about that of the true disparities in pixels.
const DEPTH_STD: f64 = 0.6;

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "discontinuities",
        title: "Depth discontinuities",
        chapter: "Space",
        summary: "Averaging across an edge goes wrong. Gates learn where it is, and pick an expert.",
        params: DiscontinuityParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: Vec::new(),
        paper: params::describe_paper(),
        create: NetworkExperiment::<DiscontinuityTask>::create,
    }
}

struct DiscontinuityTask {
    dataset: DiscontinuousSurfaceDataset,
    pretraining_dataset: Option<FlatSurfaceDataset>,
    model: DiscontinuityModel,
    expert_count: usize,
    uses_gate_clustering: bool,
}

impl DiscontinuityTask {
    fn create_evaluator<'a>(&self, context: &TrainingContext, evaluation: &'a Evaluation) -> Evaluator<'a> {
        Evaluator::new(self.model, context.head(), &evaluation.training)
    }
}

impl NetworkTask for DiscontinuityTask {
    type Params = DiscontinuityParams;
    type ViewCache = ViewCache;

    fn new(params: &DiscontinuityParams, _seed: u32) -> Result<Self> {
        let dots = params.dots.to_dataset();
        let uses_ground_truth = params.depth_source == DepthSource::GroundTruth;
        let model = params.to_model();
        Ok(Self {
            pretraining_dataset: (params.pretrains_on_flat_surfaces && !uses_ground_truth)
                .then(|| FlatSurfaceDataset(dots.clone())),
            dataset: DiscontinuousSurfaceDataset {
                dots,
                knot_spacing: params.knot_spacing,
                break_probability: params.discontinuity_probability,
                true_depth_noise_std: uses_ground_truth.then_some(params.true_depth_noise_std),
            },
            model,
            expert_count: params.expert_count,
            uses_gate_clustering: params.uses_gate_clustering && model.is_mixture(),
        })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        &self.dataset
    }

    fn get_pretraining_dataset(&self) -> Option<&dyn SyntheticDataset> {
        self.pretraining_dataset.as_ref().map(|dataset| dataset as &dyn SyntheticDataset)
    }

    fn create_training_config(&self, params: &DiscontinuityParams) -> TrainingConfig {
        let mut first_stage = params.training.to_stage("Depth", Imax::ModelTwo);
        if self.pretraining_dataset.is_some() {
            first_stage.example_range = params.training.example_count..2 * params.training.example_count;
        }
        let mut second_stage =
            Stage { is_network_frozen: true, ..params.training.to_stage(SECOND_STAGE_NAME, self.model) };
        if let Optimiser::Adam { learning_rate, batch_size } = &mut second_stage.optimiser {
            *learning_rate = params.expert_learning_rate;
            *batch_size = SECOND_STAGE_BATCH_SIZE;
            second_stage.step_count = params.expert_step_count;
        }

        let mut architecture = params.network.to_architecture(self.dataset.input_size(), 1);
        let stages = match params.depth_source {
            DepthSource::Learned => vec![first_stage, second_stage],
            DepthSource::GroundTruth => {
                // A module is one linear unit, which only rescales its true depth.
                architecture.layer_sizes = vec![self.dataset.input_size(), 1];
                vec![second_stage]
            }
        };
        TrainingConfig::new(architecture, stages)
    }

    fn sample_initial_head(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        Some(self.model.sample_initial_head(self.expert_count, rng))
    }

    fn begin_stage(&self, stage_name: &str, context: &mut TrainingContext) {
        if stage_name != SECOND_STAGE_NAME {
            return;
        }
        // Imax is invariant to the outputs' offset and scale, but the gates and the Gaussians are not.
        let evaluation = context.evaluate_network(EvaluationSize::Full);
        context.update_weights(|architecture, weights, _| {
            standardise_outputs(architecture, weights, evaluation.training.outputs.view(), DEPTH_STD);
        });
        if self.uses_gate_clustering {
            let evaluation = context.evaluate_network(EvaluationSize::Full);
            let window = get_window(evaluation.training.outputs.view(), 0);
            let mut rng = context.create_transition_rng();
            context.update_weights(|_, _, head| initialise_gates_by_clustering(head, window, &mut rng));
        }
    }

    fn fit_scorer(&self, context: &TrainingContext, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        let evaluator = self.create_evaluator(context, evaluation);
        move |set| evaluator.compute_relative_rmse_reduction(set)
    }

    fn compute_extra_metrics(&self, context: &TrainingContext, evaluation: &Evaluation) -> Metrics {
        self.create_evaluator(context, evaluation).compute_metrics(&evaluation.held_out)
    }

    fn get_convergence_threshold(&self) -> f64 {
        match self.model {
            // The gates see the centre, and gain about 1 nat by selecting whichever expert is closest to it by chance.
            DiscontinuityModel::Gated(_) if self.expert_count > 1 => 1.2,
            DiscontinuityModel::Competing(_) if self.expert_count > 1 => -0.5,
            DiscontinuityModel::Competing(_) => -2.0,
            _ => 0.3,
        }
    }

    fn count_modules_per_row(&self) -> usize {
        WINDOW_SIZE
    }

    /// Returns the depth interpolated for the centre, followed by each gate's probability.
    fn postprocess_outputs(&self, context: &TrainingContext, outputs: Array3<f64>) -> Array3<f64> {
        let GatedPrediction { centre, gate_probabilities } = self.model.predict_centre(outputs.view(), context.head());
        let mut predictions = centre.insert_axis(Axis(0));
        predictions.append(Axis(0), gate_probabilities.view()).expect("both arrays have one column per example");
        predictions.insert_axis(Axis(0))
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &DiscontinuityParams) -> ViewCache {
        ViewCache::new(context, &self.dataset, params)
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut ViewCache,
        params: &DiscontinuityParams,
    ) -> Dashboard {
        let evaluator = self.create_evaluator(context, evaluation);
        Dashboard {
            objective_label: match self.model {
                DiscontinuityModel::Competing(_) => "Log density of the centre (nats)",
                _ => "Information on the common signal (nats)",
            },
            score_label: "Relative RMSE reduction",
            supervision_note: match params.depth_source {
                DepthSource::GroundTruth => "A control that uses ground truth: the experts are fed true depths.",
                DepthSource::Learned => "Ground truth only scores, scales the depths and labels the gates.",
            },
            reference_metrics: views::list_reference_metrics(&evaluator.compute_metrics(&evaluation.held_out)),
            panels: cache.build_panels(context, &evaluator, &evaluation.held_out),
            ..Dashboard::default()
        }
    }
}
