//! Parameters, presets and the comparison with the paper.

use crate::{
    network::Activation,
    objectives::interpolator::WINDOW_SIZE,
    playground::{
        experiments::common::{
            dot_strips::{DotStripParams, create_paper_preset},
            network_params::{
                NetworkDefaults, NetworkParams, TrainingDefaults, TrainingParams, create_incoherent_preset,
                create_monocular_preset,
            },
            surface_profile::{self, KNOT_SPACING_RANGE},
        },
        params::{Column, Param, ParamKind, Preset, define_parameters},
        spec::Paper,
    },
};

/// The metric key of each interpolator weight.
pub const WEIGHT_METRIC_KEYS: [&str; 4] = ["weightFarLeft", "weightLeft", "weightRight", "weightFarRight"];
/// The label of each interpolator weight.
pub const NEIGHBOUR_LABELS: [&str; 4] = ["Far left", "Left", "Right", "Far right"];
/// The interpolator weights that Becker and Hinton published in NIPS 4.
pub const PUBLISHED_WEIGHTS: [f64; 4] = [-0.147, 0.675, 0.656, -0.131];

const STAGE_LENGTH_HELP: &str = "The length of each stage.";

define_parameters! {
    pub struct SurfaceParams {
        example_number: usize = surface_profile::declare_example_number(),
        knot_spacing: f64 = surface_profile::declare_knot_spacing(3.0),
        test_knot_spacing: f64 = Param::number("testSpacing", "Test spacing", 3.0, KNOT_SPACING_RANGE)
            .with_unit("patches")
            .with_help("Tests the network on rougher or smoother surfaces than it was trained on.")
            .test_only(Column::Input)
            .with_default_from("spacing")
            .with_log_scale(),
        has_pretraining_stage: bool = Param::switch("depthFirst", "Pretrain modules", true)
            .with_help("The modules first learn to agree with their neighbours, with no interpolator."),
        has_joint_stage: bool = Param::switch("together", "Joint stage", true)
            .with_help("In a last stage, the interpolator's objective also fine-tunes the modules."),
        dots: DotStripParams = surface_profile::declare_dot_params(),
        network: NetworkParams =
            NetworkParams::declare(NetworkDefaults { module_count: 10, hidden_size: 32, activation: Activation::Tanh })
                .map_one("modules", require_full_window)
                .map_one("tied", Param::mark_advanced)
                .map_one("layers", Param::mark_advanced),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 4000,
            step_count: 1200,
            batch_size: 64,
            learning_rate: 0.01,
        })
        .map_one("steps", |param| param.with_help(STAGE_LENGTH_HELP))
        .map_one("iterations", |param| param.with_help(STAGE_LENGTH_HELP)),
    }
}

/// Raises the minimum of the module count to the size of the interpolator's window.
fn require_full_window(mut module_count: Param) -> Param {
    if let ParamKind::Integer { min, .. } = &mut module_count.kind {
        *min = WINDOW_SIZE as f64;
    }
    module_count
}

pub fn create_presets() -> Vec<Preset> {
    vec![
        create_paper_preset(),
        Preset::new("gentle", "Smooth surfaces", "With knots far apart, noise matters more than curvature.")
            .with_value("spacing", 16),
        Preset::new_control(
            "rough",
            "Rough surfaces",
            "With a knot at every patch, neighbours are nearly independent.",
        )
        .with_value("spacing", 1),
        create_monocular_preset(),
        create_incoherent_preset(),
    ]
}

pub fn describe_paper() -> Paper {
    let mut paper = Paper::new("Becker 1992, 7.3 and C.2; Becker and Hinton, NIPS 4", &surface_profile::DEPARTURES);
    paper
        .departures
        .push("The knots lie 3 patches apart, which is our choice (`spacing`). A patch has one disparity throughout.");
    for (index, metric_key) in WEIGHT_METRIC_KEYS.into_iter().enumerate() {
        let label = format!("Weight: {}", NEIGHBOUR_LABELS[index].to_lowercase());
        paper = paper.with_figure(&label, "paper", metric_key, Some(PUBLISHED_WEIGHTS[index]));
    }
    paper
}
