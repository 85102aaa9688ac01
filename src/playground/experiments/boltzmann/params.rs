//! The parameters, and presets that include reconstructions of the thesis's experiments.

use crate::{
    network::Activation,
    objectives::boltzmann::MeanFieldConfig,
    playground::{
        experiments::common::network_params::{
            NetworkDefaults, NetworkParams, TrainingDefaults, TrainingParams, create_incoherent_preset,
            declare_coherence_switch,
        },
        params::{Choice, Column, Param, ParamKind, Preset, define_parameters},
    },
};

const MAX_MODULE_COUNT: i64 = 8;

/// The differences between the defaults and the thesis.
pub const DEPARTURES: &[&str] = &[
    "Negatives are made by shuffling the modules between examples, where the thesis crosses patterns over \
     (`negatives`).",
    "Each output's mean input is subtracted (`centred`).",
    "The lateral weights between corresponding units start 3 higher than the others (`headStart`).",
    "There are more modules, tied, with more hidden units and more patterns (`modules`, `tied`, `units`, `cases`).",
    "ReLU units and Adam on mini-batches stand in for sigmoids and conjugate gradients (`activation`, `optimiser`).",
    "Inputs are standardised, initial weights are Gaussian, and networks use 32 bits (`standardised`, `uniformStart`, \
     `precise`).",
    "The start of chapter 6 is missing from our copy, so even the reconstructions infer the one-dot patterns from the \
     tables, and assume a temperature of 1 (`patterns`, `temperature`).",
];

/// The source of negative examples.
#[derive(Clone, Copy, PartialEq)]
pub enum NegativeKind {
    Sampled,
    CrossOver,
    None,
}

impl Choice for NegativeKind {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Sampled, "sampled", "Sampled"),
        (Self::CrossOver, "crossOver", "Cross-over (6.5)"),
        (Self::None, "none", "None"),
    ];
}

/// The input patterns that are shifted.
#[derive(Clone, Copy, PartialEq)]
pub enum PatternKind {
    RandomBits,
    SingleDot,
}

impl Choice for PatternKind {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::RandomBits, "random", "Random bits"), (Self::SingleDot, "oneDot", "One dot")];
}

define_parameters! {
    /// The dataset, the Boltzmann machine and the modules below it.
    pub struct BoltzmannParams {
        /// Counted from 1; 0 for none.
        blank_module: usize = Param::integer("blank", "Blank module", 3, 0..=MAX_MODULE_COUNT)
            .with_help("Its output units get no feed-forward input. 0 blanks none; past the last module, the last.")
            .test_only(Column::Input),
        test_shift: f64 = Param::integer("shift", "Shift", 1, -1..=1)
            .with_unit("px")
            .with_help("How far to the right the copies lie, in the example shown.")
            .test_only(Column::Input),
        negative_kind: NegativeKind = Param::choice("negatives", "Negative examples", NegativeKind::Sampled)
            .with_help(
                "Sampled ones take each module from a different example. Cross-over ones are built to give \
                 neighbours different shifts, and are part of the training set.",
            )
            .in_input_column(),
        pattern_kind: PatternKind = Param::choice("patterns", "Patterns", PatternKind::RandomBits)
            .with_help("One dot, in one of four positions, needs no hidden layer.")
            .in_input_column(),
        negatives_per_positive: usize = Param::integer("negativesEach", "Negatives per positive", 2, 1..=4)
            .with_help("How many negative examples are sampled for each positive one.")
            .in_input_column()
            .shown_when("negatives", [NegativeKind::Sampled])
            .mark_advanced(),
        shift_count: usize = Param::integer("shifts", "Possible shifts", 3, 2..=3)
            .with_help("Left and right, or also none. A module has an output unit for each.")
            .in_input_column()
            .mark_advanced(),
        is_coherent: bool = declare_coherence_switch("Neighbours share a shift"),
        is_standardised: bool = Param::switch("standardised", "Standardised inputs", true)
            .with_help("If off, the network sees the bits as 0 and 1.")
            .in_input_column()
            .mark_advanced(),
        is_settling_in_training: bool = Param::switch("settling", "Settling", false).with_help(
            "If on, every training example settles to mean-field equilibrium and the outputs' learning rule is \
             Hebbian. If off, the lateral weights count in the free energy but do not change the states, which is \
             faster. A blank module always settles.",
        ),
        /// Counted from 1.
        published_run: usize = Param::integer("printedRun", "Published run", 1, 1..=2)
            .with_help("Tables 6.3 to 6.6 each report two runs. This one is shown in brackets.")
            .test_only(Column::Results)
            .shown_when("negatives", [NegativeKind::CrossOver])
            .shown_when("shifts", [3])
            .shown_when("modules", [2]),
        settling_iteration_count: usize = Param::integer("rounds", "Settling iterations", 20, 1..=100)
            .with_help("Each mean-field iteration updates all output units at once.")
            .mark_advanced(),
        damping: f64 = Param::number("damping", "Damping", 0.5, 0.0..=0.95)
            .with_help("The fraction of its state that a unit keeps in each iteration. At 0, states can oscillate.")
            .mark_advanced(),
        temperature: f64 = Param::number("temperature", "Temperature", 1.0, 0.2..=5.0)
            .with_help("The weight of entropy in the free energy. A higher one makes the states more uniform.")
            .with_log_scale()
            .mark_advanced(),
        is_centred: bool = Param::switch("centred", "Centred outputs", true)
            .with_help("Not in the thesis. Each unit's mean input is subtracted, so that no unit is always off.")
            .mark_advanced(),
        /// Added to the initial lateral weights between units with the same index.
        lateral_diagonal_offset: f64 = Param::number("headStart", "Initial lateral weight", 3.0, 0.0..=10.0)
            .with_help("Not in the thesis. Lateral weights start at 0.1, plus this between units with the same number.")
            .mark_advanced(),
        has_uniform_initial_weights: bool = Param::switch("uniformStart", "Uniform initial weights", false)
            .with_help("Between -0.5 and 0.5, as in the thesis. If off, they are Gaussian and scaled to their layer.")
            .mark_advanced(),
        use_f64: bool = Param::switch("precise", "64-bit arithmetic", false)
            .with_help("Slower, and on the CPU only. It keeps rounding errors from ending the line searches early.")
            .mark_advanced(),
        network: NetworkParams =
            NetworkParams::declare(NetworkDefaults { module_count: 4, hidden_size: 48, activation: Activation::Relu })
                .map_one("modules", |param| limit_to_module_count(param, 2))
                .map_one("shownModule", |param| limit_to_module_count(param, 1).test_only(Column::Input).mark_advanced())
                .map_one("units", Param::mark_advanced),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 8000,
            step_count: 1000,
            batch_size: 256,
            learning_rate: 0.01,
        })
        .map_one("optimiser", Param::mark_advanced),
    }
}

/// Sets the range of the integer `param` to `min..=MAX_MODULE_COUNT`.
fn limit_to_module_count(param: Param, min: u8) -> Param {
    Param { kind: ParamKind::Integer { min: min.into(), max: MAX_MODULE_COUNT as f64 }, ..param }
}

impl BoltzmannParams {
    /// Returns the settings of mean-field settling.
    pub fn to_mean_field_config(&self) -> MeanFieldConfig {
        MeanFieldConfig { iteration_count: self.settling_iteration_count, damping: self.damping }
    }

    /// Returns the index of the module that is blank in the example shown, if any.
    pub fn get_blank_module_index(&self) -> Option<usize> {
        self.blank_module.min(self.network.module_count).checked_sub(1)
    }
}

/// Returns the presets, with the control conditions last.
pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new(
            "settling",
            "Settling",
            "Two modules settle on each example before they learn from it, so the outputs' rule is Hebbian.",
        )
        .with_value("settling", true)
        .with_value("modules", 2)
        .with_value("blank", 2),
        create_single_dot_preset(
            "twoWay",
            "Tables 6.1, 6.2 (reconstruction)",
            "One layer tells left from right, on all 64 pairings of one-dot patterns.",
        )
        .with_value("shifts", 2)
        .with_value("cases", 64)
        .with_value("iterations", 100),
        create_single_dot_preset(
            "threeWay",
            "Tables 6.3, 6.4 (reconstruction)",
            "One layer, three shifts and all 144 pairings of one-dot patterns. Most runs mix the shifts.",
        )
        .with_value("cases", 144)
        .with_value("iterations", 1500),
        create_thesis_preset(
            "paper",
            "Tables 6.5, 6.6 (reconstruction)",
            "The hybrid: ten sigmoid units feed each module's outputs, on 2,400 random patterns. Tuning stays mixed.",
        )
        .with_value("units", 10)
        .with_value("activation", Activation::Sigmoid)
        .with_value("cases", 2400)
        .with_value("iterations", 500),
        Preset::new_control(
            "noNegatives",
            "No negatives",
            "With nothing to contrast them with, it is enough to give all positive examples the same free energy.",
        )
        .with_value("negatives", NegativeKind::None),
        create_incoherent_preset(),
    ]
}

/// Returns a preset with the settings that all of the thesis's experiments share.
fn create_thesis_preset(name: &'static str, label: &'static str, help: &'static str) -> Preset {
    Preset::new(name, label, help)
        .with_value("negatives", NegativeKind::CrossOver)
        .with_value("modules", 2)
        .with_value("blank", 2)
        .with_value("tied", false)
        .with_value("centred", false)
        .with_value("headStart", 0)
        .with_value("standardised", false)
        .with_value("uniformStart", true)
        .with_value("precise", true)
        .with_value("optimiser", "conjugateGradients")
}

/// Returns a preset of the thesis with single-dot patterns and no hidden layer.
fn create_single_dot_preset(name: &'static str, label: &'static str, help: &'static str) -> Preset {
    create_thesis_preset(name, label, help).with_value("patterns", PatternKind::SingleDot).with_value("layers", 0)
}
