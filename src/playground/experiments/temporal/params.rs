//! The parameters and presets of Imax across time.

use std::ops::RangeInclusive;

use crate::{
    network::Activation,
    playground::{
        experiments::common::network_params::{NetworkDefaults, NetworkParams, TrainingDefaults, TrainingParams},
        params::{Column, Param, Preset, define_parameters},
    },
};

/// In frames.
pub const MAX_LAG: usize = 100;
/// Frames in the clip that the dashboard shows.
pub const CLIP_LENGTH: usize = 96;

/// The differences between the defaults and the thesis.
pub const DEPARTURES: &[&str] = &[
    "The thesis proposes this for shapes in a plane, and does not run it. The patterns on a ring, the sizes and the \
     clustering are this project's.",
    "The lag varies from pair to pair (`jitter`).",
    "A small ridge is added to both covariance matrices (`ridge`).",
    "ReLU units and Adam on mini-batches stand in for sigmoids and conjugate gradients (`activation`, `optimiser`).",
];

define_parameters! {
    /// The drifting patterns, and the network that sees two windows of them.
    pub struct TemporalParams {
        shown_frame_index: usize = Param::integer("moment", "Frame shown", 8, 0..=CLIP_LENGTH as i64 - 1)
            .with_help("The frame of the clip that the network diagram receives.")
            .test_only(Column::Input),
        lag: usize = declare_duration("lag", "Lag", 2, 2..=MAX_LAG as i64)
            .with_help("The minimum time between the two windows that are trained to agree.")
            .with_log_scale(),
        is_shuffled: bool = Param::switch("shuffleTime", "Shuffle time", false)
            .with_help("The same windows in a random order, so that the two of a pair are independent.")
            .in_input_column(),
        max_jitter: usize = declare_duration("jitter", "Jitter of the lag", 7, 0..=31)
            .with_help("Up to this many frames are added at random. With none, position is predictable too.")
            .mark_advanced(),
        frame_count: usize = Param::integer("frames", "Frames per window", 2, 1..=2)
            .with_help("What the network sees at once. One frame alone shows no direction.")
            .in_input_column()
            .mark_advanced(),
        pattern_count: usize = Param::integer("patterns", "Patterns", 6, 2..=7)
            .with_help("How many there are. They are random, and equal in brightness and contrast.")
            .in_input_column()
            .mark_advanced(),
        mean_pattern_duration: f64 = declare_duration("patternLasts", "Pattern duration", 500, 4..=2000)
            .with_help("The mean time before another pattern replaces it.")
            .with_log_scale()
            .mark_advanced(),
        mean_direction_duration: f64 = declare_duration("directionLasts", "Direction duration", 30, 4..=2000)
            .with_help("The mean time before the pattern reverses.")
            .with_log_scale()
            .mark_advanced(),
        noise_std: f64 = Param::number("noise", "Noise", 0.2, 0.0..=1.5)
            .with_help("Its standard deviation on each pixel. A pattern's is 1.")
            .in_input_column()
            .mark_advanced(),
        output_size: usize = Param::integer("outputs", "Outputs", 12, 2..=16)
            .with_help("Six patterns need five. Encoding each one's direction as well needs six more."),
        ridge: f64 = Param::number("ridge", "Ridge", 1e-4, 0.0..=0.1)
            .with_help("Added to each variance, to keep the determinants well conditioned.")
            .mark_advanced(),
        /// One network at two times is two modules with shared weights.
        network: NetworkParams =
            NetworkParams::declare(NetworkDefaults { module_count: 2, hidden_size: 96, activation: Activation::Relu })
                .without(&["modules", "tied", "shownModule"]),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 16_000,
            step_count: 3000,
            batch_size: 128,
            learning_rate: 0.01,
        }),
    }
}

/// Declares a dataset parameter that is a number of frames.
fn declare_duration(key: &'static str, label: &'static str, default: i64, range: RangeInclusive<i64>) -> Param {
    Param::integer(key, label, default, range).with_unit("frames").in_input_column()
}

/// Returns the presets, with the control conditions last.
pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new("longLag", "Long lag", "Direction does not persist for 60 frames, so only the pattern is found.")
            .with_value("lag", 60),
        Preset::new(
            "paper",
            "Thesis (reconstruction)",
            "The thesis's proposal with its own tools: sigmoids, conjugate gradients, no ridge. The rest is ours.",
        )
        .with_value("ridge", 0.0)
        .with_value("activation", Activation::Sigmoid)
        .with_value("units", 48)
        .with_value("cases", 3000)
        .with_value("optimiser", "conjugateGradients"),
        Preset::new_control("shuffled", "Time shuffled", "The same windows in a random order: nothing persists.")
            .with_value("shuffleTime", true),
        Preset::new_control(
            "fixedLag",
            "Fixed lag",
            "After exactly 16 frames the ring has often come full circle, so pixels agree whatever the pattern.",
        )
        .with_value("lag", 16)
        .with_value("jitter", 0),
    ]
}
