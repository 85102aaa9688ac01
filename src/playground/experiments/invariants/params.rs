//! Parameters, presets and the comparison with the paper.

use crate::{
    model::gmax_initialisation::GmaxSolution,
    playground::{
        experiments::common::{
            dot_strips::DotStripParams,
            network_params::{OptimiserKind, TrainingDefaults, TrainingParams, create_monocular_preset},
        },
        params::{Choice, Param, Preset, define_parameters},
        spec::Paper,
    },
};

/// The two forms of Gmax.
#[derive(Clone, Copy, PartialEq)]
pub enum ObjectiveKind {
    Mixture,
    Divergence,
}

impl Choice for ObjectiveKind {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Mixture, "mixture", "Mixture"), (Self::Divergence, "single", "One unit")];
}

impl Choice for GmaxSolution {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::MinVariance, "quiet", "Low variance"), (Self::MaxVariance, "loud", "High variance")];
}

define_parameters! {
    pub struct InvariantParams {
        dots: DotStripParams = DotStripParams::declare()
            .with_default("disparity", 1.0)
            .with_default("density", 1.0)
            .with_default("blur", 0.5)
            .with_default("gap", 0)
            .without(&["gap", "coherent"])
            .map_one("density", Param::mark_advanced)
            .map_one("blur", |param| Param { is_advanced: false, ..param }),
        noise_std: f64 = Param::number("noise", "Noise", 0.02, 0.001..=1.0)
            .with_help("Its standard deviation on each pixel. A dot's height is 1.")
            .in_input_column()
            .with_log_scale(),
        objective: ObjectiveKind = Param::choice("objective", "Objective", ObjectiveKind::Mixture)
            .with_help("Several units compete for examples, or one maximises the divergence G, which has two maxima."),
        initial_solution: GmaxSolution = Param::choice("start", "Initial filter", GmaxSolution::MinVariance)
            .with_help("A random filter whose output varies less, or more, than independent pixels would make it.")
            .shown_when("objective", [ObjectiveKind::Divergence]),
        mixture_unit_count: usize = Param::integer("filters", "Units", 4, 1..=8)
            .with_help("Each is one linear filter on both eyes.")
            .shown_when("objective", [ObjectiveKind::Mixture]),
        temperature: f64 = Param::number("temperature", "Temperature", 0.03, 0.001..=10.0)
            .with_help("At a low temperature, the unit with the smallest output takes all of the responsibility.")
            .with_log_scale()
            .shown_when("objective", [ObjectiveKind::Mixture]),
        is_normalised: bool = Param::switch("normalised", "Unit norm", true)
            .with_help("Not in the thesis. If off, a unit can win more examples just by shrinking its weights.")
            .shown_when("objective", [ObjectiveKind::Mixture]),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 8000,
            step_count: 2000,
            batch_size: 256,
            learning_rate: 0.05,
        }),
    }
}

pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new(
            "invariant",
            "One unit: least variance",
            "From a low-variance start, G finds a weighted sum that is nearly constant.",
        )
        .with_value("objective", ObjectiveKind::Divergence),
        Preset::new(
            "principal",
            "One unit: most variance",
            "From a high-variance start, G finds the first principal component.",
        )
        .with_value("objective", ObjectiveKind::Divergence)
        .with_value("start", GmaxSolution::MaxVariance),
        Preset::new(
            "paper",
            "Thesis (reconstruction)",
            "The mixture as printed, with filters of any norm, and conjugate gradients. The rest is our choice.",
        )
        .with_value("normalised", false)
        .with_value("cases", 2000)
        .with_value("optimiser", OptimiserKind::ConjugateGradients),
        Preset::new_control(
            "blurred",
            "Blurred dots",
            "Smoothness is an invariant at every depth, so a filter can output zero without comparing the eyes.",
        )
        .with_value("blur", 1.5),
        create_monocular_preset(),
    ]
}

pub fn describe_paper() -> Paper {
    let departures = [
        "Units compete as if their filters had unit norm (`normalised`).",
        "Adam on mini-batches stands in for conjugate gradients (`optimiser`).",
        "The thesis gives no dataset or sizes. Here dots are sharp and dense, lie at three disparities, and are \
         standardised.",
    ];
    Paper::new("Becker 1992, section 7.5.1 and appendix E", &departures)
        .with_figure("One unit, low-variance start: Vp / Vq", "invariant", "varianceRatio", None)
        .with_figure("One unit, high-variance start: Vp / Vq", "principal", "varianceRatio", None)
}
