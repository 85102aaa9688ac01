//! The parameters and presets of the `senses` experiment.

use super::{
    explorer::ExplorerParams,
    retrieval::{OBJECTIVE_KEY, PairingObjective, PairingParams},
    table_params::ReadParams,
};
use crate::{
    datasets::table::SelectionRequest,
    fitting::Recording,
    model::TrainingConfig,
    network::{Activation, Stage},
    objectives::{Imax, weight_decay::WeightDecay},
    playground::{
        experiments::common::network_params::{
            NetworkDefaults, NetworkParams, TrainingDefaults, TrainingParams, declare_coherence_switch,
        },
        params::{Choice, Column, Param, Preset, define_parameters},
        views::parse_column_names,
    },
};

/// The keys of the parameters that list each view's columns.
pub const VIEW_KEYS: [&str; 2] = ["viewA", "viewB"];
/// The key of the parameter that makes the rows time steps.
pub const TIME_LAG_KEY: &str = "pairNext";
/// The key of the parameter that pairs windows of a time series, and not adjacent rows.
pub const WINDOWS_KEY: &str = "windows";
/// The key of the parameter that lists the columns that label trials.
pub const TRIAL_KEY: &str = "trial";
/// The key of the parameter that holds out blocks of rows.
pub const BLOCK_SPLIT_KEY: &str = "blocks";
/// The key of the parameter that holds out single rows of a sorted table.
pub const DETECT_SORTING_KEY: &str = "detectSorting";
/// The key of the parameter that clips outliers.
pub const CLIP_KEY: &str = "clip";
/// The key of the parameter that converts outputs to canonical variates.
pub const DECORRELATE_KEY: &str = "decorrelate";
/// In characters.
const MAX_COLUMN_LIST_LENGTH: usize = 200_000;

/// The data that is used when no table is loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum BuiltInSource {
    Signals,
    Digits,
    HeadDirection,
}

impl Choice for BuiltInSource {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Signals, "signals", "Bump and wave"),
        (Self::Digits, "digits", "Halves of digits"),
        (Self::HeadDirection, "headDirection", "Head-direction cells"),
    ];
}

/// One of the two views. The discriminant is the index of the view and of its module.
#[derive(Clone, Copy, PartialEq)]
pub enum ViewId {
    A = 0,
    B = 1,
}

impl Choice for ViewId {
    const OPTIONS: &[(Self, &str, &str)] = &[(Self::A, "a", "1: view A"), (Self::B, "b", "2: view B")];
}

define_parameters! {
    pub struct SensesParams {
        test_latent: f64 = restrict_to_signals(Param::number("cause", "Latent cause", 0.5, -1.0..=1.0))
            .with_help("It sets the bump's position and the wave's frequency.")
            .test_only(Column::Input),
        /// Counted from 1.
        shown_example: usize = Param::integer("example", "Example", 1, 1..=100)
            .with_help("Which held-out example is shown.")
            .test_only(Column::Input)
            .shown_when_file_loaded(false),
        source: BuiltInSource = Param::choice("source", "Senses", BuiltInSource::Signals)
            .with_help("The two modules' inputs, unless you load a table.")
            .in_input_column()
            .shown_when_file_loaded(false),
        noise_std: f64 = restrict_to_signals(Param::number("noise", "Noise", 0.3, 0.0..=2.0))
            .with_help("The standard deviation of the noise added to each sample.")
            .in_input_column()
            .mark_advanced(),
        has_crosstalk: bool = restrict_to_signals(Param::switch("crosstalk", "Crosstalk", false))
            .with_help("The bump's slope equals the wave's offset, so the views also share a nuisance variable.")
            .in_input_column()
            .mark_advanced(),

        view_a_columns: String = declare_column_list(VIEW_KEYS[0], "View A")
            .with_help("Column names, in any letter case. If empty, the first half of the numeric columns."),
        view_b_columns: String = declare_column_list(VIEW_KEYS[1], "View B")
            .with_help("The same for the second module. If empty, the rest."),
        /// Shown before a file is loaded, since a table of one column loads only if this is on.
        is_time_lagged: bool = Param::switch(TIME_LAG_KEY, "Table is a recording", false)
            .with_help("For a recording: the two views are nearby moments of the same columns, so slow features are found.")
            .in_input_column(),
        /// 0 selects it from the data, here and in `max_lag`.
        window_size: usize = restrict_to_recordings(Param::integer("windowSize", "Window (0: auto)", 0, 0..=256))
            .with_help("The rows in one input. With 0, a pilot study of the recording selects it."),
        max_lag: usize = restrict_to_recordings(Param::integer("maxLag", "Lag (0: auto)", 0, 0..=2000))
            .with_help("Two windows start from half this many rows apart, up to this many. It must exceed the window."),
        trial_columns: String = restrict_to_recordings(Param::text(TRIAL_KEY, "Trial column", "auto", 1000))
            .with_help("No pair crosses a change in these columns. Or none, or auto for a name such as trial or session.")
            .shown_when_file_loaded(true),
        smooths_features: bool = restrict_to_recordings(Param::switch("smooth", "Smooth features over time", true))
            .with_help("Each as much as cross-validation selects, without labels. The score is always unsmoothed.")
            .mark_advanced(),
        uses_windows: bool = Param::switch(WINDOWS_KEY, "Windows and a gap", true)
            .with_help("If off, each row is paired with the next, and agreement may only reflect fast dynamics.")
            .in_input_column()
            .mark_advanced()
            .shown_when(TIME_LAG_KEY, [true])
            .shown_when_file_loaded(true),
        use_block_split: bool = Param::switch(BLOCK_SPLIT_KEY, "Hold out blocks", true)
            .with_help("Holds out blocks of rows, since adjacent rows of a series are correlated. If off, single rows.")
            .in_input_column()
            .mark_advanced()
            .shown_when(TIME_LAG_KEY, [false])
            .shown_when_file_loaded(true),
        detects_sorting: bool = declare_table_switch(DETECT_SORTING_KEY, "Detect sorted rows")
            .with_help("Holds out single rows if the table is sorted by a column or by class, and is not a series.")
            .shown_when(TIME_LAG_KEY, [false])
            .shown_when(BLOCK_SPLIT_KEY, [true]),
        clips_outliers: bool = declare_table_switch(CLIP_KEY, "Clip outliers")
            .with_help("Limits values far outside their column's range, and does not score the most extreme rows."),
        reading: ReadParams = ReadParams::declare(),
        is_coherent: bool = declare_coherence_switch("Views matched")
            .with_help("If off, each view A is paired with the view B of another example."),

        explorer: ExplorerParams = ExplorerParams::declare(),

        pairing: PairingParams = PairingParams::declare(),
        feature_count: usize = Param::integer("outputs", "Features", 1, 1..=10)
            .with_help("The number of outputs of each module."),
        decorrelates_features: bool = Param::switch(DECORRELATE_KEY, "Decorrelate exported features", true)
            .with_help("Exports the ordered, uncorrelated features of the chart. If off, the raw outputs.")
            .test_only(Column::Model)
            .mark_advanced(),
        shown_view: ViewId = Param::choice("shownView", "Module shown", ViewId::A)
            .with_help("Each has weights of its own.")
            .test_only(Column::Model),
        ridge: f64 = Param::number("ridge", "Ridge", 0.01, 0.0001..=1.0)
            .with_help("Added to each variance, so that outputs, and hence weights, must be large to count. Not for CLIP.")
            .with_log_scale()
            .mark_advanced(),
        weight_decay: f64 = Param::number("decay", "Weight decay", 8.0, 0.0..=100.0)
            .with_help(
                "Nats for each squared weight, divided by the number of training examples. It reduces overfitting, \
                 but too much drives the outputs to zero. Not for CLIP.",
            )
            .mark_advanced(),
        network: NetworkParams =
            NetworkParams::declare(NetworkDefaults { module_count: 2, hidden_size: 32, activation: Activation::Relu })
                .with_default("tied", false)
                .without(&["modules", "tied", "shownModule"]),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 12_000,
            step_count: 2000,
            batch_size: 128,
            learning_rate: 0.01,
        })
        .map_one("cases", restrict_to_signals),
    }
}

fn restrict_to_signals(param: Param) -> Param {
    param.shown_when("source", [BuiltInSource::Signals]).shown_when_file_loaded(false)
}

fn restrict_to_recordings(param: Param) -> Param {
    param.in_input_column().shown_when(TIME_LAG_KEY, [true]).shown_when(WINDOWS_KEY, [true])
}

fn declare_table_switch(key: &'static str, label: &'static str) -> Param {
    Param::switch(key, label, true).in_input_column().mark_advanced().shown_when_file_loaded(true)
}

fn declare_column_list(key: &'static str, label: &'static str) -> Param {
    Param::text(key, label, "", MAX_COLUMN_LIST_LENGTH)
        .in_input_column()
        .mark_edited_in_view()
        .shown_when_file_loaded(true)
}

impl SensesParams {
    /// Returns the columns of the user's table that the parameters name.
    pub fn to_selection_request(&self) -> SelectionRequest<'static> {
        SelectionRequest {
            column_names: [&self.view_a_columns, &self.view_b_columns].map(|list| parse_column_names(list)),
            is_time_lagged: self.is_time_lagged,
            view_option_names: VIEW_KEYS,
            time_lag_option_name: Some(TIME_LAG_KEY),
        }
    }

    /// Returns the configuration for a recording, whose views go through one module. The network may have more outputs
    /// than there are features, and its fixed set of `pair_count` pairs may use a window several times.
    pub fn to_recording_config(&self, recording: &Recording, pair_count: usize) -> TrainingConfig {
        let (input_size, window_count) = (recording.count_inputs(), recording.examples.training.len());
        let mut config = self.to_training_config(input_size, window_count.min(pair_count));
        config.stages[0].example_range = 0..pair_count;
        let output_size = recording.get_min_network_output_size().max(self.feature_count);
        config.architecture = self.network.to_architecture(input_size, output_size);
        config.architecture.has_shared_weights = true;
        config
    }

    /// Returns the objective without weight decay, which is the one that the metrics report.
    pub fn to_objective(&self) -> Imax {
        Imax::LogDeterminant { ridge: self.ridge, uses_contrasts: false }
    }

    /// Returns the configuration for `example_count` training examples with `input_size` inputs in each view.
    pub fn to_training_config(&self, input_size: usize, example_count: usize) -> TrainingConfig {
        let objective =
            WeightDecay { objective: self.to_objective(), coefficient: self.weight_decay / example_count as f64 };
        let stage = Stage { example_range: 0..example_count, ..self.training.to_stage("Continuous Imax", objective) };
        TrainingConfig::new(self.network.to_architecture(input_size, self.feature_count), vec![stage])
    }
}

pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new(
            "digits",
            "Halves of digits",
            "One module sees the left half of an MNIST digit, and one the right.",
        )
        .with_value("source", BuiltInSource::Digits)
        .with_value("outputs", 10)
        .with_value("units", 64)
        .with_value("steps", 600)
        .with_value("batch", 256),
        Preset::new(
            "headDirection",
            "Head-direction cells",
            "A synthetic recording of 48 noisy neurons. Nearby moments agree on the heading, which is a ring.",
        )
        .with_value("source", BuiltInSource::HeadDirection)
        .with_value(TIME_LAG_KEY, true)
        .with_value("outputs", 3)
        .with_value("steps", 500),
        Preset::new("clip", "CLIP on the halves", "Each left half must pick its own right half from the batch.")
            .with_value("source", BuiltInSource::Digits)
            .with_value(OBJECTIVE_KEY, PairingObjective::Clip)
            .with_value("outputs", 10)
            .with_value("units", 128)
            .with_value("steps", 600)
            .with_value("batch", 256),
        Preset::new_control(
            "crosstalk",
            "Crosstalk",
            "The views also share a nuisance variable, which is easier to agree on.",
        )
        .with_value("crosstalk", true),
        Preset::new_control(
            "nothingShared",
            "Nothing shared",
            "The views come from different examples, so they are independent.",
        )
        .with_value("coherent", false),
    ]
}
