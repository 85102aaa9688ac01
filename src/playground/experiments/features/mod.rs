//! Imax between vectors finds a horizontal and a vertical shift at once (Becker eq. 7.1).

mod views;

use views::ViewCache;

use super::common::{
    dot_patches::{self, DotPatchParams},
    network_params::{NetworkParams, TrainingParams, create_incoherent_preset, create_monocular_preset},
};
use crate::{
    datasets::{SyntheticDataset, dot_field::DotPatchDataset},
    error::Result,
    evaluation::compute_canonical_correlation_range,
    model::TrainingConfig,
    objectives::Imax,
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, Metrics},
        network_task::{NetworkExperiment, NetworkTask},
        params::{Choice, Param, Parameters, Preset, define_parameters},
        spec::{ExperimentSpec, Paper},
        training_context::TrainingContext,
    },
};

#[derive(Clone, Copy, PartialEq)]
enum ObjectiveKind {
    LogDeterminant,
    /// Model II for each output separately.
    ModelTwo,
}

impl Choice for ObjectiveKind {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::LogDeterminant, "logDeterminant", "Eq. 7.1"), (Self::ModelTwo, "modelTwo", "Each alone")];
}

define_parameters! {
    struct FeaturesParams {
        dots: DotPatchParams = DotPatchParams::declare(),
        objective: ObjectiveKind = Param::choice("objective", "Objective", ObjectiveKind::LogDeterminant)
            .with_help("Eq. 7.1 evaluates the outputs jointly. The other gives each output a model II of its own."),
        output_size: usize = Param::integer("outputs", "Outputs", 2, 2..=4)
            .with_help("Of each module. There are two shifts to find.")
            .mark_advanced(),
        ridge: f64 = Param::number("ridge", "Ridge", 1e-4, 0.0..=0.1)
            .with_help("Added to each variance, to keep the determinants well conditioned.")
            .shown_when("objective", [ObjectiveKind::LogDeterminant])
            .mark_advanced(),
        network: NetworkParams = NetworkParams::declare(dot_patches::NETWORK_DEFAULTS),
        training: TrainingParams = TrainingParams::declare(dot_patches::TRAINING_DEFAULTS),
    }
}

pub fn create_spec() -> ExperimentSpec {
    let departures = [
        "The dataset is this project's: the thesis cites Zemel and Hinton's use of the equation on objects.",
        "A small ridge is added to both covariance matrices (`ridge`).",
        "ReLU units and Adam on mini-batches stand in for sigmoids and conjugate gradients (`activation`, `optimiser`).",
    ];
    ExperimentSpec {
        id: "features",
        title: "Features",
        chapter: "Space",
        summary: "The dots shift across and down. Two outputs must agree next door, yet differ.",
        params: FeaturesParams::declare().into_params(),
        presets: create_presets(),
        inputs: Vec::new(),
        paper: Paper::new("Becker 1992, eq. 7.1", &departures).with_figure(
            "Each output alone: largest canonical correlation",
            "separate",
            "largestCorrelation",
            None,
        ),
        create: NetworkExperiment::<FeaturesTask>::create,
    }
}

fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new(
            "paper",
            "Thesis (reconstruction)",
            "Eq. 7.1 with no ridge, sigmoids and conjugate gradients. The dataset and the sizes are our choice.",
        )
        .with_value("ridge", 0.0)
        .with_value("activation", "sigmoid")
        .with_value("units", 32)
        .with_value("cases", 2000)
        .with_value("optimiser", "conjugateGradients"),
        Preset::new_control(
            "separate",
            "Each output alone",
            "Nothing decorrelates the two outputs, so both learn the same feature.",
        )
        .with_value("objective", ObjectiveKind::ModelTwo),
        Preset::new_control(
            "overlap",
            "Overlapping patches",
            "Neighbours agree on the pixels that they share, and miss both shifts.",
        )
        .with_value("gap", -4),
        create_monocular_preset(),
        create_incoherent_preset(),
    ]
}

struct FeaturesTask {
    dataset: DotPatchDataset,
}

impl NetworkTask for FeaturesTask {
    type Params = FeaturesParams;
    type ViewCache = ViewCache;

    const SUBSET_PATCH_COUNT: Option<usize> = Some(2000);

    fn new(params: &FeaturesParams, _seed: u32) -> Result<Self> {
        Ok(Self { dataset: params.dots.to_dataset() })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        &self.dataset
    }

    fn create_training_config(&self, params: &FeaturesParams) -> TrainingConfig {
        let objective = match params.objective {
            ObjectiveKind::LogDeterminant => Imax::LogDeterminant { ridge: params.ridge, uses_contrasts: false },
            ObjectiveKind::ModelTwo => Imax::ModelTwo,
        };
        let architecture = params.network.to_architecture(self.dataset.input_size(), params.output_size);
        TrainingConfig::new(architecture, vec![params.training.to_stage("Continuous Imax", objective)])
    }

    fn fit_scorer(&self, _: &TrainingContext, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        |set| {
            let [smallest, _] =
                compute_canonical_correlation_range(evaluation.training.predictions(), set.predictions());
            smallest
        }
    }

    fn compute_extra_metrics(
        &self,
        _: &TrainingContext,
        Evaluation { training, held_out, .. }: &Evaluation,
    ) -> Metrics {
        let [_, largest] = compute_canonical_correlation_range(training.predictions(), held_out.predictions());
        Metrics::from([("largestCorrelation".into(), largest)])
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &FeaturesParams) -> ViewCache {
        ViewCache::new(context, &self.dataset, params)
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut ViewCache,
        params: &FeaturesParams,
    ) -> Dashboard {
        cache.build_dashboard(context, evaluation, params)
    }
}
