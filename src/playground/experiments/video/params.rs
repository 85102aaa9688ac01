//! The parameters and presets, and their conversion to the options of the model API.

use super::{
    frames::{MAX_FRAME_COUNT, SIDE},
    training_set::TrainingSet,
};
use crate::{
    datasets::film::{FilmConfig, MAX_OBJECT_COUNT},
    fitting::{FrameDefaults, Layers, ModelConfig},
    model::BackendChoice,
    playground::{
        experiments::common::images::training_params::{LossChoice, TrainingParams},
        params::{Column, Param, Preset, define_parameters},
    },
};

pub const SELECTION_KEY: &str = "frame";
pub const NAMES_KEY: &str = "names";
pub const CLUSTERS_KEY: &str = "clusters";
pub const MAX_CLUSTER_COUNT: usize = 20;
const LAG_KEY: &str = "lag";
const MAX_LAG: i64 = 1000;
/// In characters. It is enough for 100 names of the greatest length.
const MAX_NAMES_LENGTH: usize = 6400;

define_parameters! {
    pub struct VideoParams {
        object_count: usize =
            Param::integer("objects", "Objects", FilmConfig::DEFAULT.object_count as i64, 2..=MAX_OBJECT_COUNT as i64)
                .with_help("How many objects take turns in the built-in film.")
                .in_input_column()
                .mark_advanced()
                .shown_when_file_loaded(false),
        dwell_frame_count: usize = Param::integer("dwell", "Dwell", FilmConfig::DEFAULT.dwell_frame_count as i64, 2..=120)
            .with_help("How long an object stays before the next one appears.")
            .with_unit("frames")
            .in_input_column()
            .with_log_scale()
            .shown_when_file_loaded(false),
        has_clip_labels: bool = Param::switch("clipLabels", "Score by clip", false)
            .with_help("For clips that each show a different object. The last 40% of each is then held out.")
            .in_input_column()
            .shown_when_file_loaded(true),
        is_lag_automatic: bool = Param::automatic("autoLag", "Auto lag", &[LAG_KEY])
            .with_help("Chooses from the frames how far apart the two of a pair may be.")
            .in_input_column(),
        max_lag: usize = Param::integer(LAG_KEY, "Longest lag", 8, 0..=MAX_LAG)
            .with_help("How far apart the frames of a pair may be. At 0, both views are of one frame.")
            .with_unit("frames")
            .in_input_column()
            .shown_when("autoLag", [false]),
        detects_cuts: bool = Param::switch("cuts", "Detect cuts", true)
            .with_help("Pairs no frames across a sudden change of the picture. Pairs never cross the end of a clip.")
            .in_input_column(),
        is_shuffled: bool = Param::switch("shuffle", "Shuffle time", false)
            .with_help("Puts the training frames in a random order.")
            .in_input_column(),
        is_augmented: bool = Param::switch("augment", "Augment", true)
            .with_help("Changes the position, size and lighting of each view at random.")
            .in_input_column()
            .mark_advanced(),
        loss: LossChoice = LossChoice::declare_param(FrameDefaults::OBJECTIVE),
        has_baseline_stage: bool = Param::switch("baseline", "Baseline", true)
            .with_help("Afterwards trains a second network on augmentation alone, for comparison."),
        is_cluster_count_automatic: bool = Param::automatic("autoClusters", "Auto clusters", &[CLUSTERS_KEY])
            .with_help("One for each labelled object, or else for each of several clips, or else three."),
        cluster_count: usize = Param::integer(CLUSTERS_KEY, "Clusters", 3, 2..=MAX_CLUSTER_COUNT as i64)
            .with_help("How many groups k-means finds. They colour the timeline, and do not affect the network.")
            .shown_when("autoClusters", [false]),
        training: TrainingParams = TrainingParams::declare()
            .with_default("steps", FrameDefaults::STEP_COUNT as f64)
            .with_default("width", FrameDefaults::WIDTH as f64)
            .with_default("batch", FrameDefaults::BATCH_SIZE as f64),
        /// Counted from 1.
        selected_number: usize = Param::integer(SELECTION_KEY, "Selected frame", 1, 1..=MAX_FRAME_COUNT as i64)
            .with_help("The frame that is marked, and whose feature maps are shown. Past the last frame, the last.")
            .test_only(Column::Results)
            .mark_edited_in_view(),
        frame_names: String = Param::text(NAMES_KEY, "Frame names", "", MAX_NAMES_LENGTH)
            .with_help(r#"Your names for frames, by number, as a JSON object such as {"12": "mug", "300": "key"}."#)
            .test_only(Column::Results)
            .mark_edited_in_view(),
    }
}

impl VideoParams {
    /// Returns the options for a fit to `training_set`.
    pub fn to_model_config(
        &self,
        training_set: &TrainingSet,
        cluster_count: usize,
        seed: u32,
        backend: BackendChoice,
    ) -> ModelConfig {
        ModelConfig {
            objective: Some(self.loss.0.into()),
            layers: Some(Layers::Specs(FrameDefaults::create_layers(self.training.width, SIDE))),
            augmentations: (!self.is_augmented).then(Vec::new),
            max_lag: training_set.max_lag,
            detect_cuts: Some(training_set.detects_cuts),
            cluster_count: Some(cluster_count),
            ..self.training.to_model_config(seed, backend)
        }
    }
}

pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new_control("shuffled", "Shuffled time", "The two frames of a pair no longer show the same object.")
            .with_value("shuffle", true)
            .with_value("baseline", false),
        Preset::new_control(
            "longLag",
            "Lag too long",
            "The lag is longer than an object stays, so most pairs show two.",
        )
        .with_value("cuts", false)
        .with_value("autoLag", false)
        .with_value(LAG_KEY, MAX_LAG as f64)
        .with_value("baseline", false),
    ]
}
