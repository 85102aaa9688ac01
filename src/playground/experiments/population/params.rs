//! Parameters, presets and the comparison with the paper.

use crate::{
    network::Activation,
    playground::{
        experiments::common::{
            dot_strips::DotStripParams,
            network_params::{
                NetworkDefaults, NetworkParams, OptimiserKind, TrainingDefaults, TrainingParams,
                create_incoherent_preset, create_monocular_preset,
            },
        },
        params::{Choice, Param, Preset, define_parameters},
        spec::Paper,
    },
};

/// The variants of `VarianceEstimator`.
#[derive(Clone, Copy, PartialEq)]
pub enum VarianceSource {
    Outputs,
    Weights,
}

impl Choice for VarianceSource {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Outputs, "outputs", "The outputs"), (Self::Weights, "weights", "The weights")];
}

define_parameters! {
    pub struct PopulationParams {
        dots: DotStripParams = DotStripParams::declare(),
        output_size: usize =
            Param::integer("outputs", "Output units", 5, 2..=8).with_help("They compete for each patch."),
        balance_weight: f64 = Param::number("balance", "Balance λ", 8.0, 0.0..=12.0).with_help(
            "The weight of two regularisers that keep every unit in use and are not in the thesis. At 0, the \
             objective is C.1 alone.",
        ),
        temperature: f64 = Param::number("temperature", "Temperature T", 0.1, 0.01..=1.0)
            .with_help("The fraction of an output's variance that sets the width of its unit's tuning.")
            .with_log_scale()
            .mark_advanced(),
        variance_source: VarianceSource = Param::choice("estimate", "Variance from", VarianceSource::Outputs)
            .with_help("An output's variance is measured or, as in the thesis, estimated by its squared weight norm.")
            .mark_advanced(),
        warm_up_step_count: usize = Param::integer("warmUp", "Warm-up steps", 600, 0..=5000)
            .with_help(
                "Not in the thesis. Model II first trains the hidden layer, without labels. The output weights are \
                 then reinitialised, so the tuning is still to be learned.",
            )
            .mark_advanced(),
        network: NetworkParams =
            NetworkParams::declare(NetworkDefaults { module_count: 6, hidden_size: 32, activation: Activation::Relu }),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 6000,
            step_count: 2200,
            batch_size: 96,
            learning_rate: 0.02,
        }),
    }
}

pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new("noWarmUp", "No warm-up", "The hidden layer and the units' tuning are learned together.")
            .with_value("warmUp", 0)
            .with_value("steps", 2800),
        Preset::new(
            "paper",
            "Thesis (reconstruction)",
            "C.1 alone, with variances from the weights, sigmoids and conjugate gradients. The sizes are our choice.",
        )
        .with_value("balance", 0.0)
        .with_value("estimate", VarianceSource::Weights)
        .with_value("warmUp", 0)
        .with_value("outputs", 4)
        .with_value("activation", Activation::Sigmoid)
        .with_value("units", 16)
        .with_value("cases", 1000)
        .with_value("iterations", 150)
        .with_value("optimiser", OptimiserKind::ConjugateGradients),
        Preset::new_control(
            "printed",
            "C.1 alone",
            "Without the two regularisers, I** is highest when one unit is responsible for every example, so the code collapses.",
        )
        .with_value("balance", 0.0),
        create_monocular_preset(),
        create_incoherent_preset(),
    ]
}

pub fn describe_paper() -> Paper {
    let departures = [
        "The entropy of the mean responsibilities and the agreement of neighbours' selections are added (`balance`).",
        "A warm-up on model II trains the hidden layer; the output weights are then reinitialised (`warmUp`).",
        "An output's variance is measured, not estimated from its weights (`estimate`).",
        "ReLU units and Adam on mini-batches stand in for sigmoids and conjugate gradients (`activation`, \
         `optimiser`).",
        "In every preset, I** differs from the printed one: weighted variances are divided by the mean weight, and only \
         neighbours are paired.",
    ];
    Paper::new("Becker 1992, appendix C.1", &departures)
        .with_figure("Units in use", "default", "unitsInUse", None)
        .with_figure("C.1 alone: units in use", "printed", "unitsInUse", None)
}
