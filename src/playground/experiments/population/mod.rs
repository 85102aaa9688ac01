//! Competing units divide the range of disparities between them (Becker C.1).

mod params;
mod views;

use ndarray::Array3;
use params::{PopulationParams, VarianceSource};
use views::ViewCache;

use crate::{
    datasets::{SyntheticDataset, dot_strips::DotStripDataset},
    error::Result,
    evaluation::PopulationDecoder,
    model::{TrainingConfig, output_layer::reinitialise_output_layer},
    network::Stage,
    objectives::{
        Imax,
        population::{PopulationImax, PopulationTerms, VarianceEstimator},
    },
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, EvaluationSize, Metrics},
        network_task::{NetworkExperiment, NetworkTask, compute_last_stage_progress},
        params::Parameters,
        spec::ExperimentSpec,
        training_context::TrainingContext,
    },
};

/// With a lower perplexity of the mean responsibilities, the code is reported as collapsed.
const MIN_EFFECTIVE_UNIT_COUNT: f64 = 1.5;
/// With a lower agreement term A, the run is reported as not converged.
const MIN_AGREEMENT: f64 = 0.1;

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "population",
        title: "Population code",
        chapter: "Space",
        summary: "A few units compete for each patch, and divide the depths between them.",
        params: PopulationParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: Vec::new(),
        paper: params::describe_paper(),
        create: NetworkExperiment::<PopulationTask>::create,
    }
}

struct PopulationTask {
    dataset: DotStripDataset,
    objective: PopulationImax,
}

/// Maps outputs to responsibilities, and those to disparities.
struct DisparityDecoder {
    /// The soft assignment's widths, `[module][unit]`.
    widths: Vec<Vec<f64>>,
    population_decoder: PopulationDecoder,
}

impl DisparityDecoder {
    /// Returns disparities (px) `[module, 0, example]` for `outputs[module, unit, example]`.
    fn decode_outputs(&self, outputs: &Array3<f64>) -> Array3<f64> {
        let responsibilities = PopulationImax::compute_responsibilities(outputs.view(), &self.widths);
        self.population_decoder.decode_responsibilities(responsibilities.view())
    }
}

impl PopulationTask {
    fn fit_decoder(&self, context: &TrainingContext, training: &EvaluatedSet) -> DisparityDecoder {
        let widths = self.objective.compute_widths(training.outputs.view(), context.trainer.weights().network);
        let responsibilities = PopulationImax::compute_responsibilities(training.outputs.view(), &widths);
        let population_decoder = PopulationDecoder::fit(training.pair_with_ground_truth(&responsibilities));
        DisparityDecoder { widths, population_decoder }
    }

    fn compute_terms(&self, context: &TrainingContext, set: &EvaluatedSet) -> PopulationTerms {
        let (terms, _) = self.objective.evaluate_terms(set.outputs.view(), context.trainer.weights().network);
        terms
    }
}

impl NetworkTask for PopulationTask {
    type Params = PopulationParams;
    type ViewCache = ViewCache;

    fn new(params: &PopulationParams, _seed: u32) -> Result<Self> {
        let dataset = params.dots.to_dataset();
        let layer_sizes = params.network.to_architecture(dataset.input_size(), params.output_size).layer_sizes;
        let objective = PopulationImax {
            temperature: params.temperature,
            balance_weight: params.balance_weight,
            variance_estimator: match params.variance_source {
                VarianceSource::Outputs => VarianceEstimator::Outputs,
                VarianceSource::Weights => VarianceEstimator::Weights { fan_in: layer_sizes[layer_sizes.len() - 2] },
            },
            has_shared_weights: params.network.has_shared_weights,
        };
        Ok(Self { dataset, objective })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        &self.dataset
    }

    fn create_training_config(&self, params: &PopulationParams) -> TrainingConfig {
        let stages = vec![
            Stage { step_count: params.warm_up_step_count, ..params.training.to_stage("Warm-up", Imax::ModelTwo) },
            params.training.to_stage("Competition", self.objective),
        ];
        TrainingConfig::new(params.network.to_architecture(self.dataset.input_size(), params.output_size), stages)
    }

    /// After the warm-up, each output encodes depth with an offset of its own, which could be mistaken for learned
    /// tuning. So only the hidden layers are kept.
    fn begin_stage(&self, _: &str, context: &mut TrainingContext) {
        if context.trainer.get_stage_progress().stage_index > 0 {
            let mut rng = context.create_transition_rng();
            context.update_weights(|architecture, weights, _| {
                reinitialise_output_layer(architecture, weights, &mut rng);
            });
        }
    }

    fn fit_scorer(&self, context: &TrainingContext, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        let decoder = self.fit_decoder(context, &evaluation.training);
        move |set| set.pair_with_ground_truth(&decoder.decode_outputs(&set.outputs)).compute_absolute_correlation()
    }

    fn compute_extra_metrics(&self, context: &TrainingContext, evaluation: &Evaluation) -> Metrics {
        let terms = self.compute_terms(context, &evaluation.held_out);
        Metrics::from([
            ("withinUnits".into(), terms.information),
            ("entropy".into(), terms.entropy),
            ("agreement".into(), terms.agreement),
            ("unitsInUse".into(), terms.entropy.exp()),
        ])
    }

    /// The entropy keeps the objective high even if nothing is learned, so the agreement is checked instead.
    fn describe_failure(&self, metrics: &Metrics) -> Option<String> {
        (metrics["agreement"] < MIN_AGREEMENT).then(|| "Stuck: neighbours choose the same unit only by chance.".into())
    }

    /// The balance weight also multiplies the sampling error of the regularisers.
    fn get_overfitting_threshold(&self) -> f64 {
        0.3 + 0.1 * self.objective.balance_weight
    }

    /// Returns responsibilities. Their widths come from the training examples, so rows do not affect each other.
    fn postprocess_outputs(&self, context: &TrainingContext, outputs: Array3<f64>) -> Array3<f64> {
        let training = &context.evaluate_network(EvaluationSize::Full).training;
        let widths = self.objective.compute_widths(training.outputs.view(), context.trainer.weights().network);
        PopulationImax::compute_responsibilities(outputs.view(), &widths)
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &PopulationParams) -> ViewCache {
        ViewCache::new(context, &self.dataset, params)
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut ViewCache,
        params: &PopulationParams,
    ) -> Dashboard {
        let decoder = self.fit_decoder(context, &evaluation.training);
        Dashboard {
            objective_label: if params.balance_weight > 0.0 { "I** + λ (H + A)" } else { "I** (nats)" },
            score_label: "Correlation of the decoded depth",
            supervision_note: "True depth only fits each unit's preferred disparity, on training examples.",
            reference_metrics: cache.baselines.clone(),
            formula_values: Metrics::from([("balance".into(), params.balance_weight)]),
            warning: diagnose_collapse(context, &self.compute_terms(context, &evaluation.held_out)),
            panels: cache.build_panels(context, &decoder, &evaluation.held_out, params.dots.test_disparity),
        }
    }
}

/// Returns a warning if the code has collapsed, in the second half of the last stage.
fn diagnose_collapse(context: &TrainingContext, terms: &PopulationTerms) -> Option<String> {
    let effective_unit_count = terms.entropy.exp();
    let unit_count = context.architecture().output_size();
    (compute_last_stage_progress(context) >= 0.5 && effective_unit_count < MIN_EFFECTIVE_UNIT_COUNT)
        .then(|| format!("Collapsed: in effect {effective_unit_count:.1} of the {unit_count} units are in use."))
}
