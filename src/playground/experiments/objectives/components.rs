//! Each method's components that prevent collapse, and how to remove them.

use super::{
    keys::{SlotKeys, list_slot_keys},
    trial_setup::TrialSetup,
};
use crate::objectives::LossName::{self, BarlowTwins, Byol, Clip, Dino, Imax, InfoNce, Jepa, SimSiam, Vicreg};

/// A part of a method that a switch removes.
#[derive(Clone, Copy)]
pub struct Component {
    pub keys: SlotKeys,
    pub label: &'static str,
    pub help: &'static str,
    /// The methods that have it.
    pub methods: &'static [LossName],
    pub remove_from: fn(&mut TrialSetup, LossName),
}

pub const COMPONENT_COUNT: usize = 11;
pub const COMPONENTS: [Component; COMPONENT_COUNT] = [
    Component {
        keys: list_slot_keys!("signal"),
        label: "Signal term",
        help: "Rewards the variance that the views share. Without it, only their difference is penalised.",
        methods: &[Imax],
        remove_from: |setup, _| setup.replace_loss("noise_entropy"),
    },
    Component {
        keys: list_slot_keys!("determinant"),
        label: "Determinant",
        help: "Counts only what the other outputs do not already say. Without it, each output is scored alone.",
        methods: &[Imax],
        remove_from: |setup, _| {
            setup.formula = setup.formula.replace("logdet(", "sum(log(diag(").replace("+ ridge)", "+ ridge)))")
        },
    },
    Component {
        keys: list_slot_keys!("negatives"),
        label: "Negatives",
        help: "The other images of the batch repel each image. Without them, its two views only attract each other.",
        methods: &[InfoNce, Clip],
        remove_from: |setup, method| setup.replace_loss(if method == Clip { "-mean(positives)" } else { "alignment" }),
    },
    Component {
        keys: list_slot_keys!("variance"),
        label: "Variance term",
        help: "Penalises an output whose standard deviation over the batch is below 1.",
        methods: &[Vicreg],
        remove_from: |setup, _| setup.set_constant("variance_weight", 0.0),
    },
    Component {
        keys: list_slot_keys!("covariance"),
        label: "Covariance term",
        help: "Penalises the covariance between different outputs.",
        methods: &[Vicreg],
        remove_from: |setup, _| setup.set_constant("covariance_weight", 0.0),
    },
    Component {
        keys: list_slot_keys!("redundancy"),
        label: "Redundancy term",
        help: "Penalises the correlation between different outputs of the two views.",
        methods: &[BarlowTwins],
        remove_from: |setup, _| setup.set_constant("redundancy_weight", 0.0),
    },
    Component {
        keys: list_slot_keys!("stopGradient"),
        label: "Stop-gradient",
        help: "The target is a constant to the backward pass. Without it, the trained network computes the target too.",
        methods: &[SimSiam, Byol, Jepa],
        remove_from: |setup, _| (setup.stops_gradient, setup.target_momentum) = (false, 0.0),
    },
    Component {
        keys: list_slot_keys!("predictor"),
        label: "Predictor",
        help: "A small network maps one view's output to the other's target. Without it, the outputs must be equal.",
        methods: &[SimSiam, Byol, Jepa],
        remove_from: |setup, _| setup.has_predictor = false,
    },
    Component {
        keys: list_slot_keys!("movingAverage"),
        label: "Moving average",
        help: "The target network's weights follow the trained ones slowly. Without it, they are the same weights.",
        methods: &[Byol],
        remove_from: |setup, _| setup.target_momentum = 0.0,
    },
    Component {
        keys: list_slot_keys!("centring"),
        label: "Centring",
        help: "Subtracts the teacher's mean output, so that no one class can win for every image.",
        methods: &[Dino],
        remove_from: |setup, _| setup.set_constant("centring", 0.0),
    },
    Component {
        keys: list_slot_keys!("sharpening"),
        label: "Sharpening",
        help: "The teacher's low temperature makes its targets decisive. Without it, it has the student's.",
        methods: &[Dino],
        remove_from: |setup, _| setup.set_constant("teacher_temperature", 0.1),
    },
];
