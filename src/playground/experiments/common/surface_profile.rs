//! Parameters and views of the experiments on surfaces whose depth varies along the row of patches.

use std::ops::RangeInclusive;

use ndarray::Array3;

use super::dot_strips::DotStripParams;
use crate::{
    data::Inputs,
    datasets::SyntheticDataset,
    evaluation::Calibration,
    math::random::Rng,
    playground::{
        params::{Column, Param, ParamGroup, Parameters},
        training_context::TrainingContext,
        views::{Axis, ColourRole, Plot, SeriesStyle},
    },
};

/// In patches.
pub const KNOT_SPACING_RANGE: RangeInclusive<f64> = 1.0..=32.0;
/// The differences from the paper that these experiments have in common.
pub const DEPARTURES: [&str; 3] = [
    "The dot density, image count and gap exceed the paper's 0.22 per pixel, 1,000 and 2 px \
     (`density`, `cases`, `gap`).",
    "tanh units and Adam on mini-batches stand in for sigmoids and conjugate gradients (`activation`, `optimiser`).",
    "Inputs are standardised, and hidden biases start where the activation function is most curved.",
];
/// Predictions are clamped to this many pixels, so that outliers of an untrained network do not stretch the axis.
const MAX_PLOTTED_DISPARITY: f64 = 1.5;
const PROFILE_SEGMENT_COUNT: usize = 200;

/// Declares the dots' parameters, without the disparity, which the surface determines.
pub fn declare_dot_params() -> ParamGroup<DotStripParams> {
    DotStripParams::declare().without(&["disparity"]).map_all(Param::mark_advanced)
}

/// Declares the distance between spline knots. `default` is in patches.
pub fn declare_knot_spacing(default: f64) -> Param {
    Param::number("spacing", "Knot spacing", default, KNOT_SPACING_RANGE)
        .with_unit("patches")
        .with_help("A surface is a cubic spline through random depths that lie this far apart.")
        .in_input_column()
        .with_log_scale()
}

/// Declares the number, counted from 1, of the example shown.
pub fn declare_example_number() -> Param {
    Param::integer("example", "Surface shown", 1, 1..=20)
        .with_help("Each number selects another held-out surface, with other dots.")
        .test_only(Column::Input)
}

/// Creates the generator from which example `example_number` draws its surface, and then its dots.
pub fn create_example_rng(context: &TrainingContext, example_number: usize) -> Rng {
    // Display streams 0 and 1 belong to the tuning curves and the stereo panel.
    context.create_display_rng(2 + example_number)
}

/// Renders the raw inputs `[1, module, input]` of one example from its row-major `latents[module, latent]`.
pub fn render_example(dataset: &dyn SyntheticDataset, latents: &[f64], rng: &Rng) -> Inputs {
    let mut inputs = Inputs::zeros((1, latents.len() / dataset.latent_count(), dataset.input_size()));
    dataset.render_inputs(latents, &mut rng.clone(), inputs.as_slice_mut().expect("a new array is contiguous"));
    inputs
}

/// Plots the true disparity (px) over `patch_count` patches and half a patch more at each end. `compute_disparity`
/// takes a position in patches, counted from 0; the axis counts from 1.
pub fn build_profile_plot(patch_count: usize, compute_disparity: &dyn Fn(f64) -> f64) -> Plot {
    let points = (0..=PROFILE_SEGMENT_COUNT).map(|index| {
        let position = (index * patch_count) as f64 / PROFILE_SEGMENT_COUNT as f64 - 0.5;
        (position + 1.0, compute_disparity(position))
    });
    let patch_axis = Axis::with_range("Patch", 0.5, patch_count as f64 + 0.5);
    let disparity_axis = Axis::with_range("Disparity (px)", -MAX_PLOTTED_DISPARITY, MAX_PLOTTED_DISPARITY);
    Plot::new(patch_axis, disparity_axis).with_series(
        "Ground truth",
        SeriesStyle::Dashed,
        ColourRole::Reference,
        points,
    )
}

/// Converts a `disparity` (px) at a `position` (patches, counted from 0) to a point of [`build_profile_plot`].
pub fn to_profile_point(position: f64, disparity: f64) -> (f64, f64) {
    (position + 1.0, disparity.clamp(-MAX_PLOTTED_DISPARITY, MAX_PLOTTED_DISPARITY))
}

/// Calibrates one example's `outputs[module, 0, 0]`, and returns them as points of [`build_profile_plot`] for
/// consecutive patches from `first_patch`.
pub fn calibrate_profile_points(
    outputs: &Array3<f64>,
    calibration: &Calibration,
    first_patch: usize,
) -> Vec<(f64, f64)> {
    let to_point = |(index, &output): (usize, &f64)| {
        to_profile_point((first_patch + index) as f64, calibration.calibrate_output(index, output))
    };
    outputs.iter().enumerate().map(to_point).collect()
}
