//! Linear units that minimise their output variance become tuned to disparity (Becker 7.5.1 and appendix E).

mod params;
mod views;

use ndarray::Array3;
use params::{InvariantParams, ObjectiveKind};
use views::ViewCache;

use crate::{
    datasets::{
        SyntheticDataset,
        planes::{DISPARITIES, DepthPlaneDataset},
    },
    error::Result,
    evaluation::ClusterAssignment,
    model::{
        TrainingConfig,
        gmax_initialisation::{GmaxSolution, select_initial_gmax_weights},
    },
    network::{Activation, Architecture},
    objectives::gmax::Gmax,
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, EvaluationSize, Metrics},
        network_task::{NetworkExperiment, NetworkTask},
        params::Parameters,
        spec::ExperimentSpec,
        training_context::TrainingContext,
    },
};

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "invariants",
        title: "Invariants",
        chapter: "Space",
        summary: "Linear filters compete for the smallest output, and each learns to cancel one depth.",
        params: InvariantParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: Vec::new(),
        paper: params::describe_paper(),
        create: NetworkExperiment::<InvariantTask>::create,
    }
}

struct InvariantTask {
    dataset: DepthPlaneDataset,
    gmax: Gmax,
    initial_solution: GmaxSolution,
}

impl NetworkTask for InvariantTask {
    type Params = InvariantParams;
    type ViewCache = ViewCache;

    const SUBSET_PATCH_COUNT: Option<usize> = Some(1000);

    fn new(params: &InvariantParams, _seed: u32) -> Result<Self> {
        let dataset = DepthPlaneDataset { dots: params.dots.to_dataset(), noise_std: params.noise_std };
        let gmax = Gmax {
            temperature: params.temperature,
            is_normalised: params.is_normalised,
            uses_divergence: params.objective == ObjectiveKind::Divergence,
            // Every pixel has some noise, so standardisation gives each a variance of 1.
            input_variances: vec![1.0; dataset.input_size()],
        };
        Ok(Self { dataset, gmax, initial_solution: params.initial_solution })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        &self.dataset
    }

    fn create_training_config(&self, params: &InvariantParams) -> TrainingConfig {
        let unit_count = if self.gmax.uses_divergence { 1 } else { params.mixture_unit_count };
        let architecture = Architecture {
            module_count: 1,
            has_shared_weights: true,
            layer_sizes: vec![self.dataset.input_size(), unit_count],
            // With no hidden layer this only sets the scale of the initial weights, to a norm near 1.
            activation: Activation::Tanh,
        };
        TrainingConfig::new(architecture, vec![params.training.to_stage("Gmax", self.gmax.clone())])
    }

    fn begin_stage(&self, _: &str, context: &mut TrainingContext) {
        if self.gmax.uses_divergence {
            let initial_weights = select_initial_gmax_weights(
                &self.gmax,
                self.initial_solution,
                context.architecture(),
                context.evaluate_network(EvaluationSize::Full).training.inputs.view(),
                &mut context.create_transition_rng(),
            );
            context.update_weights(|_, weights, _| weights.copy_from_slice(&initial_weights));
        }
    }

    fn fit_scorer(&self, context: &TrainingContext, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        let weights = context.get_module_weights(0);
        let training = &evaluation.training;
        let responsibilities = self.gmax.compute_responsibilities(training.outputs.view(), weights);
        let assignment = ClusterAssignment::fit(training.pair_with_ground_truth(&responsibilities), &DISPARITIES);
        move |set| {
            let responsibilities = self.gmax.compute_responsibilities(set.outputs.view(), weights);
            assignment.compute_accuracy(set.pair_with_ground_truth(&responsibilities))
        }
    }

    fn compute_extra_metrics(&self, context: &TrainingContext, evaluation: &Evaluation) -> Metrics {
        let outputs = evaluation.held_out.outputs.clone();
        Metrics::from([(
            "varianceRatio".into(),
            self.gmax.compute_variance_ratio(outputs, context.get_module_weights(0)),
        )])
    }

    /// Disables the warning: every configuration has some invariant, although not always a useful one.
    fn get_convergence_threshold(&self) -> f64 {
        f64::NEG_INFINITY
    }

    /// Returns a single unit's output divided by √Vq, or several units' responsibilities.
    fn postprocess_outputs(&self, context: &TrainingContext, outputs: Array3<f64>) -> Array3<f64> {
        let weights = context.get_module_weights(0);
        match context.architecture().output_size() {
            1 => self.gmax.normalise_outputs(outputs, weights),
            _ => self.gmax.compute_responsibilities(outputs.view(), weights),
        }
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &InvariantParams) -> ViewCache {
        ViewCache::new(context, &self.dataset, params.dots.test_disparity)
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut ViewCache,
        _: &InvariantParams,
    ) -> Dashboard {
        cache.build_dashboard(context, &self.gmax, &evaluation.held_out)
    }
}
