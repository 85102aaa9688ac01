//! The parameters and presets of the comparison.

use crate::playground::{
    experiments::common::{
        dot_patches::{self, DotPatchParams},
        dot_strips::{self, DotStripParams},
        network_params::{NetworkParams, TrainingDefaults, TrainingParams, create_incoherent_preset},
    },
    params::{Choice, Param, Preset, define_parameters},
};

/// The dataset, which also determines the number of outputs.
#[derive(Clone, Copy, PartialEq)]
pub enum DatasetKind {
    Strips,
    Patches,
}

impl Choice for DatasetKind {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Strips, "1", "Depth: 1 output"), (Self::Patches, "2", "2 shifts: 2 outputs")];
}

define_parameters! {
    pub struct DescendantsParams {
        dataset_kind: DatasetKind = Param::choice("outputs", "To find", DatasetKind::Strips)
            .with_help("The dots of the stereogram experiment, or those of the features experiment.")
            .in_input_column(),
        /// The remaining settings of the strips are those of `patches`.
        strips: DotStripParams = DotStripParams::declare()
            .without(&["blur", "gap", "oneEye", "coherent"])
            .map_all(|param| param.shown_when("outputs", [DatasetKind::Strips])),
        patches: DotPatchParams = DotPatchParams::declare()
            .map_one("horizontal", restrict_to_patches)
            .map_one("vertical", restrict_to_patches)
            .map_one("density", |param| restrict_to_patches(Param { name: "fieldDensity", ..param }))
            .map_one("gap", |_| dot_strips::declare_gap()),
        variance_weight: f64 = Param::number("variance", "VICReg's μ", 1.0, 0.0..=4.0)
            .with_help("The weight of the penalty on a standard deviation below 1, against 1 for agreement."),
        candidate_count: usize = Param::integer("lineUp", "Contrastive group size", 16, 1..=128)
            .with_help("InfoNCE identifies the neighbour's output among this many: one positive, and the negatives.")
            .with_log_scale(),
        covariance_weight: f64 = restrict_to_patches(Param::number("covariance", "VICReg's ν", 1.0, 0.0..=4.0))
            .with_help("The weight of the penalty on covariance between two outputs, which applies to each of a pair of modules.")
            .mark_advanced(),
        redundancy_weight: f64 = restrict_to_patches(Param::number("lambda", "Barlow's λ", 1.0, 0.0..=4.0))
            .with_help("The weight of the penalty on off-diagonal correlations.")
            .mark_advanced(),
        /// Every method trains tied modules with Adam, so that a step means the same for each.
        network: NetworkParams = NetworkParams::declare(dot_patches::NETWORK_DEFAULTS)
            .without(&["tied", "shownModule"])
            .map_all(Param::mark_advanced),
        training: TrainingParams = TrainingParams::declare(TRAINING_DEFAULTS)
            .without(&["optimiser", "iterations"])
            .map_all(Param::mark_advanced),
    }
}

const TRAINING_DEFAULTS: TrainingDefaults =
    TrainingDefaults { step_count: 2000, learning_rate: 0.005, ..dot_patches::TRAINING_DEFAULTS };

fn restrict_to_patches(param: Param) -> Param {
    param.shown_when("outputs", [DatasetKind::Patches])
}

pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new("two", "Two outputs", "The dots shift across and down, so the outputs must also differ.")
            .with_value("outputs", "2"),
        Preset::new(
            "published",
            "Papers (reconstruction)",
            "Two outputs, with VICReg's ν and Barlow's λ as their papers set them for thousands.",
        )
        .with_value("outputs", "2")
        .with_value("covariance", 0.04)
        .with_value("lambda", 0.005),
        Preset::new(
            "unguarded",
            "Regularisers removed",
            "Without its variance term or its negatives, VICReg collapses and InfoNCE has nothing to learn from.",
        )
        .with_value("variance", 0.0)
        .with_value("lineUp", 1),
        Preset::new_control(
            "overlap",
            "Overlapping patches",
            "Preventing collapse does not prevent a shortcut: all agree on the pixels that neighbours share.",
        )
        .with_value("gap", -9),
        create_incoherent_preset(),
    ]
}
