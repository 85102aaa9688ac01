//! The parameters and presets of the painting experiment.

use crate::{
    datasets::painting::Background,
    playground::{
        experiments::common::{
            dot_patches::{DotPatchParams, NETWORK_DEFAULTS, TRAINING_DEFAULTS},
            network_params::{
                NetworkParams, TrainingDefaults, TrainingParams, create_incoherent_preset, create_monocular_preset,
            },
        },
        params::{Choice, Column, Param, Preset, define_parameters},
    },
};

// Small patches keep the map's edges sharp, and need small, dense dots.
const DEFAULT_DENSITY: f64 = 0.3;
const DEFAULT_BLUR_STD: f64 = 0.7;

impl Choice for Background {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Ripples, "ripples", "Ripples"),
        (Self::Flat, "flat", "Flat"),
        (Self::Square, "square", "Raised square"),
        (Self::Dome, "dome", "Dome"),
    ];
}

/// How the stereogram is shown to the user.
#[derive(Clone, Copy, PartialEq)]
pub enum ViewingMode {
    Anaglyph,
    SideBySide,
    /// An animation that alternates between the two images.
    Wiggle,
}

impl Choice for ViewingMode {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Anaglyph, "redCyan", "Red and cyan"),
        (Self::SideBySide, "sideBySide", "Side by side"),
        (Self::Wiggle, "wiggle", "Wiggling"),
    ];
}

define_parameters! {
    pub struct PaintingParams {
        patch_size: usize = Param::integer("side", "Patch size", 4, 3..=9)
            .with_unit("px")
            .with_help("A larger patch holds more dots, and blurs the edges of the map."),
        length_scale: f64 = Param::number("breadth", "Length scale", 32.0, 2.0..=64.0)
            .with_unit("px")
            .with_help("The smoothness of the training surfaces. If it is short, neighbours have unrelated depths.")
            .with_log_scale(),
        /// The painting determines the shifts.
        dots: DotPatchParams = DotPatchParams::declare()
            .without(&["horizontal", "vertical"])
            .with_default("density", DEFAULT_DENSITY)
            .with_default("blur", DEFAULT_BLUR_STD)
            .map_all(move_to_model_column),
        /// One module computes the map, so the weights are always shared.
        network: NetworkParams =
            NetworkParams::declare(NETWORK_DEFAULTS).without(&["tied", "shownModule"]).map_all(move_to_model_column),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            step_count: 3000,
            batch_size: 128,
            learning_rate: 0.0015,
            ..TRAINING_DEFAULTS
        })
        .map_all(move_to_model_column),
        word: String = Param::text("word", "Word", "DEPTH", 14)
            .with_help("Text in any script, raised above the background. A long line wraps at a space.")
            .test_only(Column::Input),
        encoded_strokes: String = Param::strokes("strokes", "Painting")
            .with_help("Pen strokes, drawn over the background and the word.")
            .test_only(Column::Input),
        /// Only the page reads it, when it records a stroke.
        pen_height: f64 = Param::number("pen", "Pen: far to near", 1.0, -1.0..=1.0)
            .with_unit("px")
            .with_help("The depth that the next stroke paints, as pixels of disparity towards you.")
            .test_only(Column::Input),
        viewing_mode: ViewingMode = Param::choice("viewing", "Stereogram", ViewingMode::Anaglyph)
            .with_help("Three ways for you to see the depth. The network always gets the two greyscale images.")
            .test_only(Column::Input),
        is_settling_enabled: bool = Param::switch("settling", "Lateral settling", false)
            .with_help("Neighbouring modules excite like depths and inhibit unlike ones. Try it on sparse dots.")
            .test_only(Column::Input),
        background: Background = Param::choice("ground", "Background", Background::Ripples)
            .with_help("The surface under the word and the strokes.")
            .test_only(Column::Input)
            .mark_advanced(),
        test_density: f64 = Param::number("testDensity", "Test density", DEFAULT_DENSITY, 0.005..=0.5)
            .with_unit("per px")
            .with_help("Renders the painting with denser or sparser dots than the network was trained on.")
            .test_only(Column::Input)
            .with_default_from("density")
            .with_log_scale()
            .mark_advanced(),
    }
}

/// Leaves the input column to the painting, and makes all shared parameters but the hidden layers' sizes advanced.
fn move_to_model_column(param: Param) -> Param {
    Param { column: Column::Model, is_advanced: !["units", "layers"].contains(&param.name), ..param }
}

pub fn create_presets() -> Vec<Preset> {
    let clear_canvas = |preset: Preset, background: Background| {
        preset.with_value("word", "").with_value("strokes", "").with_value("ground", background)
    };
    vec![
        clear_canvas(
            Preset::new("blank", "Blank canvas", "A flat, empty background for a painting of your own."),
            Background::Flat,
        ),
        clear_canvas(
            Preset::new("square", "Raised square", "Julesz's classic figure. The score is always measured on it."),
            Background::Square,
        ),
        Preset::new("settling", "Sparse dots, settling", "Lateral connections fill in the depth between sparse dots.")
            .with_value("testDensity", 0.03)
            .with_value("settling", true),
        create_incoherent_preset(),
        Preset::new_control("linear", "No hidden layer", "A weighted sum of pixels cannot compare the two eyes.")
            .with_value("layers", 0),
        create_monocular_preset(),
    ]
}
