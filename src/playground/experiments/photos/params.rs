//! The parameters and presets of the `photos` experiment.

use crate::{
    error::{Error, Result},
    playground::{
        experiments::common::network_params::{TrainingDefaults, TrainingParams},
        inputs::UserInputs,
        params::{Param, Preset, Values, define_parameters},
    },
    stereo::{AlignmentConfig, MatchingConfig},
};

define_parameters! {
    pub struct PhotosParams {
        adapts_rows: bool = Param::switch("align", "Align the rows", true)
            .with_help("Moves the images vertically, so that each point of the scene lies on the same row in both.")
            .in_input_column(),
        adapts_range: bool = Param::automatic("autoRange", "Automatic range", &["minDisparity", "maxDisparity"])
            .with_help("Searches the disparities that the pair has. Setting the minimum or maximum turns it off.")
            .in_input_column(),
        min_disparity: isize = Param::integer("minDisparity", "Minimum disparity", 0, -64..=128)
            .with_unit("px")
            .with_help("Without the automatic range: the farthest depth searched, in pixels of the scaled image.")
            .in_input_column()
            .mark_advanced(),
        max_disparity: isize = Param::integer("maxDisparity", "Maximum disparity", 64, -32..=192)
            .with_unit("px")
            .with_help("Without the automatic range: the nearest depth searched, in pixels of the scaled image.")
            .in_input_column()
            .mark_advanced(),
        adapts_order: bool = Param::automatic("autoOrder", "Automatic eye order", &["swapped"])
            .with_help("Swaps the images if their occlusions show that the right one is first.")
            .in_input_column()
            .mark_advanced(),
        is_swapped: bool = Param::switch("swapped", "Right image first", false)
            .with_help("As for cross-eyed viewing. Setting it turns off the automatic eye order.")
            .in_input_column()
            .mark_advanced(),
        added_offset: f32 = Param::number("misalign", "Camera misalignment", 0.0, 0.0..=15.0)
            .with_unit("px")
            .with_help("Moves the right photograph down, as if its camera had pointed higher.")
            .in_input_column()
            .mark_advanced(),
        noise_std: f32 = Param::number("noise", "Camera noise", 0.0, 0.0..=20.0)
            .with_help("The standard deviation of noise added to both photographs, in grey levels out of 255.")
            .in_input_column()
            .mark_advanced(),
        use_local_normalisation: bool = Param::switch("bandPass", "Local contrast normalisation", true)
            .with_help("Subtracts local brightness and divides by local contrast, which leaves only fine texture."),
        has_adjacent_patches: bool = Param::switch("neighbouring", "Adjacent patches", false)
            .with_help("The two modules train on adjacent patches, as in the thesis. If off, on unrelated ones."),
        hidden_size: usize = Param::integer("units", "Hidden units", 32, 1..=64)
            .with_help("ReLUs, in one hidden layer.")
            .mark_advanced(),
        coarse_cost_weight: f32 = Param::number("carry", "Coarse-level cost weight", 0.2, 0.0..=0.9)
            .with_help("The fraction of each level's matching cost that comes from the level of half its resolution.")
            .mark_advanced(),
        smoothness_penalty: f32 = Param::number("smoothing", "Smoothness penalty", 1.0, 0.0..=4.0)
            .with_help("Scales the cost of a disparity change between adjacent pixels. At 0, pixels are independent.")
            .mark_advanced(),
        has_calibrated_score: bool = Param::switch("calibrated", "Calibrated score", true)
            .with_help("Scores a pair with no ground truth by its expected accuracy. If off, by its confirmed pixels.")
            .mark_advanced(),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 20_000,
            step_count: 2000,
            batch_size: 512,
            learning_rate: 0.01,
        })
        .map_all(Param::mark_advanced),
    }
}

impl PhotosParams {
    /// Returns what may be adapted to a pair, or an error if `max_disparity <= min_disparity`.
    pub fn to_alignment_config(&self) -> Result<AlignmentConfig> {
        let Self { min_disparity, max_disparity, adapts_range, adapts_order, adapts_rows, .. } = *self;
        if max_disparity <= min_disparity {
            return Err(Error::InvalidParameter {
                name: "maxDisparity".into(),
                expected: format!("more than minDisparity, which is {min_disparity}"),
                actual: max_disparity.to_string(),
            });
        }
        Ok(AlignmentConfig { search_range: [min_disparity, max_disparity], adapts_range, adapts_order, adapts_rows })
    }

    /// Returns the settings of a search from `min_disparity` to `max_disparity`.
    pub fn to_matching_config(&self, [min_disparity, max_disparity]: [isize; 2]) -> MatchingConfig {
        let Self { coarse_cost_weight, smoothness_penalty, .. } = *self;
        MatchingConfig { min_disparity, max_disparity, coarse_cost_weight, smoothness_penalty }
    }
}

/// A run from version 0.2 had no alignment and no calibrated score. Its stored range and order turn off the automatic
/// ones.
pub fn migrate_saved_run(values: &mut Values, _user_inputs: &mut UserInputs) -> Result<()> {
    for key in ["align", "calibrated"] {
        values.entry(key.into()).or_insert(false.into());
    }
    Ok(())
}

pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new("noisy", "Noisy cameras", "Noise masks the finest texture, and the coarser levels compensate.")
            .with_value("noise", 8)
            .with_value("carry", 0.5),
        Preset::new("fineOnly", "Noisy, finest level only", "The same noise, without the coarser levels' costs.")
            .with_value("noise", 8)
            .with_value("carry", 0),
        Preset::new_control(
            "brightness",
            "Lower-order cues left in",
            "Adjacent patches are about equally bright, so the modules agree on that instead of the shift.",
        )
        .with_value("bandPass", false)
        .with_value("neighbouring", true),
    ]
}
