//! Parameters, views and baselines of the experiments on one row of random dots.

use ndarray::{Array1, Array2, Array3, ArrayView2, s};

use super::{
    network_diagram::{NetworkDiagram, TuningSweep},
    network_params::declare_coherence_switch,
};
use crate::{
    data::Inputs,
    datasets::{
        SyntheticDataset,
        dot_strips::{DotStripDataset, MAX_DISPARITY},
    },
    evaluation::baselines,
    math::{
        random::Rng,
        statistics::{centre_rows, compute_centred_variance},
    },
    playground::{
        evaluation_set::Evaluation,
        experiment::{EvaluationSize, Metrics},
        params::{Column, Param, Preset, define_parameters},
        training_context::TrainingContext,
        views::{Axis, Drag, Image, Outline, Panel, ReferenceMetric, Shading, View},
    },
};

/// Pixels that a module sees of each eye.
pub const PATCH_WIDTH: usize = 10;
/// Points on a tuning curve, unless an experiment needs more.
pub const TUNING_POINT_COUNT: usize = 9;
/// The stereo panel draws at most this many modules.
pub const SHOWN_PATCH_COUNT: usize = 4;

define_parameters! {
    /// A [`DotStripDataset`], and the disparity of the example shown.
    pub struct DotStripParams {
        test_disparity: f64 = Param::number("disparity", "Disparity", 0.6, -MAX_DISPARITY..=MAX_DISPARITY)
            .with_unit("px")
            .with_help("How far the right eye's dots lie to the right of the left eye's, in the example shown.")
            .test_only(Column::Input),
        density: f64 = Param::number("density", "Dot density", 0.5, 0.01..=2.0)
            .with_unit("per px")
            .with_help("A patch without a dot carries no information about depth.")
            .in_input_column()
            .with_log_scale(),
        blur_std: f64 = Param::number("blur", "Dot blur", 1.0, 0.4..=3.0)
            .with_unit("px")
            .with_help("The standard deviation of a dot.")
            .in_input_column()
            .mark_advanced(),
        gap: isize = declare_gap(),
        is_monocular: bool = declare_monocular_switch(),
        is_coherent: bool = declare_coherence_switch("Neighbours share a depth"),
    }
}

impl DotStripParams {
    pub fn to_dataset(&self) -> DotStripDataset {
        DotStripDataset {
            patch_width: PATCH_WIDTH,
            gap: self.gap,
            density: self.density,
            blur_std: self.blur_std,
            is_coherent: self.is_coherent,
            is_monocular: self.is_monocular,
            is_anticorrelated: false,
        }
    }
}

/// Declares the distance between neighbouring patches.
pub fn declare_gap() -> Param {
    Param::integer("gap", "Gap between patches", 4, -9..=10)
        .with_unit("px")
        .with_help("Below zero the patches overlap, and modules can agree on the pixels that they share.")
        .in_input_column()
}

/// Declares the switch that blanks the right eye.
pub fn declare_monocular_switch() -> Param {
    Param::switch("oneEye", "One eye closed", false)
        .with_help("The right eye sees nothing.")
        .in_input_column()
        .mark_advanced()
}

/// Returns the reconstruction of Becker and Hinton's configuration.
pub fn create_paper_preset() -> Preset {
    Preset::new(
        "paper",
        "Becker and Hinton (reconstruction)",
        "Their dot density, 2 px gaps, 1,000 images, sigmoids and conjugate gradients. The rest is our choice.",
    )
    .with_value("density", 0.22)
    .with_value("gap", 2)
    .with_value("cases", 1000)
    .with_value("activation", "sigmoid")
    .with_value("units", 16)
    .with_value("optimiser", "conjugateGradients")
}

/// Renders the example shown, `[1, module, input]`, with the same `disparity` (px) in every patch.
pub fn render_test_example(context: &TrainingContext, dataset: &DotStripDataset, disparity: f64) -> Inputs {
    dataset.render_latent_sweep(&[disparity], 1, context.architecture().module_count, &context.create_display_rng(1))
}

/// Shows the first patches of the example of [`render_test_example`].
pub fn build_stereo_panel(context: &TrainingContext, dataset: &DotStripDataset, disparity: f64) -> Panel {
    let disparities = vec![disparity; context.architecture().module_count];
    let image = Image {
        drag: Some(Drag { param: "disparity", per_pixel: 0.2 }),
        ..draw_outlined_patches(dataset, &disparities, SHOWN_PATCH_COUNT, &context.create_display_rng(1))
    };
    Panel::new("eyes", Column::Input, "Two eyes, one row of dots", View::Image(image))
        .with_caption(format_stereo_caption(disparities.len(), "disparity"))
}

/// Says that dragging changes `quantity`, and if a stereo panel omits some of the `module_count` modules.
pub fn format_stereo_caption(module_count: usize, quantity: &str) -> String {
    match module_count > SHOWN_PATCH_COUNT {
        true => format!("{SHOWN_PATCH_COUNT} of {module_count} modules. Drag to change the {quantity}."),
        false => format!("Drag sideways to change the {quantity}."),
    }
}

/// Draws at most the first `max_patch_count` patches of a stereo pair with one disparity (px) for each patch.
pub fn draw_outlined_patches(
    dataset: &DotStripDataset,
    disparities: &[f64],
    max_patch_count: usize,
    rng: &Rng,
) -> Image {
    let [left, right] = dataset.render_strips(disparities, &mut rng.clone());
    let patch_count = max_patch_count.min(disparities.len());
    let width = (patch_count - 1) * dataset.get_stride() + PATCH_WIDTH;
    Image {
        pixel_aspect: width as f64 / 10.0,
        outlines: outline_patches(patch_count, dataset.get_stride(), PATCH_WIDTH),
        ..draw_stereo_pair(dataset, &left[..width], &right[..width])
    }
}

/// Returns a labelled outline for each of the first `patch_count` modules. `stride` and `width` are in pixels.
pub fn outline_patches(patch_count: usize, stride: usize, width: usize) -> Vec<Outline> {
    (0..patch_count)
        .map(|index| Outline { start: index * stride, width, label: format!("Module {}", index + 1) })
        .collect()
}

/// Draws one row of pixels for each eye.
pub fn draw_stereo_pair(dataset: &DotStripDataset, left: &[f32], right: &[f32]) -> Image {
    let white_level = (2.0 * dataset.compute_mean_brightness() + 0.8) as f32;
    let normalise = |pixels: &[f32]| pixels.iter().map(|pixel| (pixel / white_level).clamp(0.0, 1.0)).collect();
    Image::from_rows(Shading::Light, [("Left eye", normalise(left)), ("Right eye", normalise(right))])
}

/// Creates the diagram of one module on `test_example`, with its tuning measured at `tuning_point_count` disparities.
pub fn create_diagram(
    context: &TrainingContext,
    module_index: usize,
    dataset: &DotStripDataset,
    test_example: Inputs,
    tuning_point_count: usize,
) -> NetworkDiagram {
    let disparities = Array1::linspace(-MAX_DISPARITY, MAX_DISPARITY, tuning_point_count).to_vec();
    let tuning = TuningSweep::from_dataset(context, dataset, Axis::new("Disparity (px)"), &disparities);
    let draw_patch = |patch: &[f32]| draw_stereo_pair(dataset, &patch[..PATCH_WIDTH], &patch[PATCH_WIDTH..]);
    NetworkDiagram::new(context, module_index, test_example, draw_patch, tuning)
}

/// Returns the held-out correlation with disparity of chance, a supervised linear model and Lucas-Kanade.
pub fn compute_baselines(context: &TrainingContext) -> Vec<ReferenceMetric> {
    let Evaluation { training, held_out, .. } = &*context.evaluate_network(EvaluationSize::Full);
    let compute_score = |outputs: Array3<f64>| held_out.pair_with_ground_truth(&outputs).compute_absolute_correlation();
    let predict_linear = baselines::fit_linear_baseline(training.inputs.view(), training.ground_truth.view());
    vec![
        ReferenceMetric { label: "Chance", value: 0.0, help: "An output that is independent of depth." },
        ReferenceMetric {
            label: "Supervised linear",
            value: compute_score(predict_linear(held_out.inputs.view())),
            help: "A linear map of the pixels, fitted to the true depth.",
        },
        ReferenceMetric {
            label: "Lucas-Kanade",
            value: compute_score(baselines::estimate_lucas_kanade_disparity(held_out.inputs.view())),
            help: "A classical baseline on the same patches. The definition of disparity is built into it.",
        },
    ]
}

/// Returns model II's `sumVariance` and `differenceVariance` for `outputs[module, example]`. They are geometric means
/// over neighbouring pairs, so that they reproduce the objective.
pub fn compute_variance_terms(outputs: ArrayView2<f64>) -> Metrics {
    let (a, b) = (outputs.slice(s![..-1, ..]), outputs.slice(s![1.., ..]));
    let compute_mean_variance = |pairs: Array2<f64>| {
        let log_variances: Array1<f64> =
            centre_rows(pairs).outer_iter().map(|pair| compute_centred_variance(pair).ln()).collect();
        (log_variances.sum() / log_variances.len() as f64).exp()
    };
    Metrics::from([
        ("sumVariance".into(), compute_mean_variance(&a + &b)),
        ("differenceVariance".into(), compute_mean_variance(&a - &b)),
    ])
}
