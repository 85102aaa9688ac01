//! Parameters, views and baselines of the experiments on square patches of random dots.

use super::{
    dot_strips::{SHOWN_PATCH_COUNT, declare_monocular_switch, format_stereo_caption, outline_patches},
    network_params::{NetworkDefaults, TrainingDefaults, declare_coherence_switch},
};
use crate::{
    datasets::{
        dot_field::{DotField, DotPatchDataset},
        dot_strips::MAX_DISPARITY,
    },
    network::Activation,
    playground::{
        params::{Column, Param, define_parameters},
        training_context::TrainingContext,
        views::{Drag, Grid, Image, Panel, Plane, Shading, View},
    },
};

/// The side of a patch, in pixels.
const PATCH_SIZE: usize = 6;
/// Keeps the image from growing tall as the patches overlap.
const MIN_SHOWN_WIDTH: usize = 26;

/// A network that suits these patches.
pub const NETWORK_DEFAULTS: NetworkDefaults =
    NetworkDefaults { module_count: 4, hidden_size: 48, activation: Activation::Relu };

/// A schedule that suits these patches.
pub const TRAINING_DEFAULTS: TrainingDefaults =
    TrainingDefaults { example_count: 12_000, step_count: 2500, batch_size: 64, learning_rate: 0.003 };

define_parameters! {
    /// A [`DotPatchDataset`], and the shifts of the example shown.
    pub struct DotPatchParams {
        test_horizontal_shift: f64 = declare_test_shift("horizontal", "Horizontal shift", 0.6)
            .with_help("How far the right eye's dots lie to the right of the left eye's, in the example shown."),
        test_vertical_shift: f64 = declare_test_shift("vertical", "Vertical shift", -0.4)
            .with_help("How far they lie below the left eye's."),
        density: f64 = Param::number("density", "Dot density", 0.2, 0.005..=0.5)
            .with_unit("per px")
            .with_help("A patch without a dot carries no information about either shift.")
            .in_input_column()
            .with_log_scale(),
        blur_std: f64 = Param::number("blur", "Dot blur", 1.0, 0.4..=2.0)
            .with_unit("px")
            .with_help("The standard deviation of a dot.")
            .in_input_column()
            .mark_advanced(),
        gap: isize = Param::integer("gap", "Gap between patches", 4, -5..=8)
            .with_unit("px")
            .with_help("Patches that touch or overlap share dots, and modules can agree on those.")
            .in_input_column(),
        is_monocular: bool = declare_monocular_switch(),
        is_coherent: bool = declare_coherence_switch("Neighbours share shifts"),
    }
}

fn declare_test_shift(key: &'static str, label: &'static str, default: f64) -> Param {
    Param::number(key, label, default, -MAX_DISPARITY..=MAX_DISPARITY).with_unit("px").test_only(Column::Input)
}

impl DotPatchParams {
    pub fn to_dataset(&self) -> DotPatchDataset {
        DotPatchDataset {
            field: DotField { density: self.density, blur_std: self.blur_std },
            patch_size: PATCH_SIZE,
            gap: self.gap,
            is_coherent: self.is_coherent,
            is_monocular: self.is_monocular,
        }
    }

    /// Returns the horizontal and vertical shifts of the example shown, in pixels.
    pub fn get_test_shifts(&self) -> [f64; 2] {
        [self.test_horizontal_shift, self.test_vertical_shift]
    }
}

/// Shows the first patches of the example with the horizontal and vertical `shifts` (px).
pub fn build_stereo_panel(context: &TrainingContext, dataset: &DotPatchDataset, shifts: [f64; 2]) -> Panel {
    let width = dataset.get_total_width(SHOWN_PATCH_COUNT).max(MIN_SHOWN_WIDTH);
    let [left, right] = dataset.render_strips(width, &shifts, &mut context.create_display_rng(1));
    let patch_count = context.architecture().module_count.min(SHOWN_PATCH_COUNT);
    let image = Image {
        outlines: outline_patches(patch_count, dataset.get_stride(), PATCH_SIZE),
        drag: Some(Drag { param: "horizontal", per_pixel: 0.2 }),
        ..draw_stereo_pair(&dataset.field, width, &left, &right)
    };
    Panel::new("eyes", Column::Input, "Two eyes, two shifts", View::Image(image))
        .with_caption(format_stereo_caption(context.architecture().module_count, "horizontal shift"))
}

/// Draws one module's inputs: the left eye's patch, then the right eye's.
pub fn draw_patch(dataset: &DotPatchDataset, patch: &[f32]) -> Image {
    let (left, right) = patch.split_at(patch.len() / 2);
    draw_stereo_pair(&dataset.field, dataset.patch_size, left, right)
}

/// Returns the brightness that is drawn as white.
pub fn compute_white_level(field: &DotField) -> f32 {
    (2.0 * field.compute_mean_brightness() + 0.8) as f32
}

fn draw_stereo_pair(field: &DotField, width: usize, left: &[f32], right: &[f32]) -> Image {
    let white_level = compute_white_level(field);
    let build_plane = |label: &str, pixels: &[f32]| Plane {
        label: label.into(),
        grid: Grid { width, values: pixels.iter().map(|pixel| (pixel / white_level).min(1.0)).collect() },
        toggle_param: None,
    };
    let planes = vec![build_plane("Left eye", left), build_plane("Right eye", right)];
    Image { planes, ..Image::from_rows(Shading::Light, []) }
}
