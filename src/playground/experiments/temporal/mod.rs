//! Imax between two windows of a sequence finds its slowly varying latent variables: the pattern's identity and, at
//! short lags, its direction (Becker, section 7.5.3).

mod params;
mod views;

use ndarray::{Array3, s};
use params::TemporalParams;

use crate::{
    datasets::{SyntheticDataset, drift::DriftDataset},
    error::Result,
    evaluation::{Cca, ClusterAssignment, SlowFeatureClustering},
    math::{
        random::{Purpose, create_rng},
        statistics::compute_correlation,
    },
    model::TrainingConfig,
    objectives::Imax,
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, EvaluationSize, Metrics},
        network_task::{NetworkExperiment, NetworkTask},
        params::Parameters,
        spec::{ExperimentSpec, Paper},
        training_context::TrainingContext,
    },
};

/// The index of the direction among the latent variables of [`DriftDataset`].
const DIRECTION_LATENT: usize = 1;

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "temporal",
        title: "Imax across time",
        chapter: "Time",
        summary: "Told to agree with itself a moment later, a network finds what lasts.",
        params: TemporalParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: Vec::new(),
        paper: Paper::new("Becker 1992, section 7.5.3", params::DEPARTURES)
            .with_figure("Short lag: correlation with direction", "default", "direction", None)
            .with_figure("Long lag: correlation with direction", "longLag", "direction", None),
        create: NetworkExperiment::<TemporalTask>::create,
    }
}

struct TemporalTask {
    dataset: DriftDataset,
}

/// Unsupervised clusters of a representation, each matched to a pattern with the training labels.
struct PatternClassifier {
    clustering: SlowFeatureClustering,
    assignment: ClusterAssignment,
}

impl PatternClassifier {
    /// Returns the accuracy on `set`, whose representation is `variables[time, variable, example]`.
    fn compute_accuracy(&self, set: &EvaluatedSet, variables: &Array3<f64>) -> f64 {
        let scores = self.clustering.compute_scores_per_time(variables.view());
        self.assignment.compute_accuracy(set.pair_with_ground_truth(&scores))
    }
}

impl TemporalTask {
    /// Returns the ground-truth value of each pattern: 1, 2 and so on.
    fn list_pattern_numbers(&self) -> Vec<f64> {
        (1..=self.dataset.patterns.len()).map(|number| number as f64).collect()
    }

    /// Fits one cluster per pattern to `variables[time, variable, example]`, without labels.
    fn fit_clustering(&self, context: &TrainingContext, variables: &Array3<f64>) -> SlowFeatureClustering {
        SlowFeatureClustering::fit(variables.view(), self.dataset.patterns.len(), context.create_display_rng(2))
    }

    /// Fits a classifier to `variables[time, variable, example]`, a representation of the examples in `training`.
    fn fit_classifier(
        &self,
        context: &TrainingContext,
        training: &EvaluatedSet,
        variables: &Array3<f64>,
    ) -> PatternClassifier {
        let clustering = self.fit_clustering(context, variables);
        let scores = clustering.compute_scores_per_time(variables.view());
        let assignment = ClusterAssignment::fit(training.pair_with_ground_truth(&scores), &self.list_pattern_numbers());
        PatternClassifier { clustering, assignment }
    }
}

/// Fits a supervised linear probe from the outputs to the direction.
fn fit_direction_probe(training: &EvaluatedSet) -> Cca {
    let directions = training.ground_truth.slice(s![0, DIRECTION_LATENT..=DIRECTION_LATENT, ..]);
    Cca::fit(training.outputs.slice(s![0, .., ..]), directions, 0.0)
}

/// Returns the held-out correlation between the probe's prediction and the true direction.
fn compute_direction_correlation(Evaluation { training, held_out, .. }: &Evaluation) -> f64 {
    let predictions = fit_direction_probe(training).predict_targets(held_out.outputs.slice(s![0, .., ..]));
    compute_correlation(predictions.row(0), held_out.ground_truth.slice(s![0, DIRECTION_LATENT, ..]))
}

impl NetworkTask for TemporalTask {
    type Params = TemporalParams;
    type ViewCache = views::ViewCache;

    fn new(params: &TemporalParams, seed: u32) -> Result<Self> {
        let mut rng = create_rng(seed, Purpose::Training, 2);
        let dataset = DriftDataset {
            patterns: DriftDataset::sample_patterns(params.pattern_count, &mut rng),
            frame_count: params.frame_count,
            noise_std: params.noise_std,
            mean_pattern_duration: params.mean_pattern_duration,
            mean_direction_duration: params.mean_direction_duration,
            lag: params.lag,
            max_jitter: params.max_jitter,
            is_shuffled: params.is_shuffled,
        };
        Ok(Self { dataset })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        &self.dataset
    }

    fn create_training_config(&self, params: &TemporalParams) -> TrainingConfig {
        let architecture = params.network.to_architecture(self.dataset.input_size(), params.output_size);
        let objective = Imax::LogDeterminant { ridge: params.ridge, uses_contrasts: false };
        TrainingConfig::new(architecture, vec![params.training.to_stage("Continuous Imax", objective)])
    }

    fn fit_scorer(&self, context: &TrainingContext, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        let classifier = self.fit_classifier(context, &evaluation.training, &evaluation.training.outputs);
        move |set| classifier.compute_accuracy(set, &set.outputs)
    }

    fn compute_extra_metrics(&self, _: &TrainingContext, evaluation: &Evaluation) -> Metrics {
        Metrics::from([("direction".into(), compute_direction_correlation(evaluation))])
    }

    fn get_convergence_threshold(&self) -> f64 {
        0.3
    }

    /// Each of about a dozen outputs adds its own small gap between training and held-out information.
    fn get_overfitting_threshold(&self) -> f64 {
        2.5
    }

    fn postprocess_outputs(&self, context: &TrainingContext, outputs: Array3<f64>) -> Array3<f64> {
        let evaluation = context.evaluate_network(EvaluationSize::Full);
        self.fit_clustering(context, &evaluation.training.outputs).compute_scores_per_time(outputs.view())
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &TemporalParams) -> views::ViewCache {
        views::ViewCache::new(self, context, params.shown_frame_index)
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut views::ViewCache,
        params: &TemporalParams,
    ) -> Dashboard {
        views::build_dashboard(self, context, evaluation, cache, params.shown_frame_index)
    }
}
