//! Views of the pair, its pyramid, the module's output, and the disparity map with its errors and its scene.

use ndarray::Array1;

use super::{
    alignment_views::build_alignment_panels,
    diagnosis::{diagnose_pair, diagnose_result},
    experiment::{InferenceResult, PhotosExperiment},
    params::PhotosParams,
};
use crate::{
    datasets::{
        SyntheticDataset,
        shifted_patches::{MAX_SHIFT, ShiftedPatchDataset},
    },
    evaluation::DisparityGroundTruth,
    math::{statistics::compute_quantiles, vectors::RowMajorMatrix},
    playground::{
        evaluation_set::EvaluatedSet,
        experiment::{Dashboard, EvaluationSize, Metrics},
        experiments::common::network_diagram::{NetworkDiagram, TuningSweep},
        params::Column,
        training_context::TrainingContext,
        views::{
            Axis, ColourRole, Grid, Image, Palette, Panel, Plane, Plot, PointsView, RasterView, ReferenceMetric,
            Region, SeriesStyle, Shading, View,
        },
    },
    stereo::{AlignedPair, PATCH_SIZE, PointCloud, PyramidLevel, StereoPair},
};

const SCATTER_POINT_COUNT: usize = 400;
/// In pixels. Predictions are clamped to this, so that outliers do not stretch the axis.
const MAX_PLOTTED_SHIFT: f64 = 1.5 * MAX_SHIFT;
/// The 3-D view samples rows and columns to have at most this many points.
const MAX_SCENE_POINT_COUNT: f32 = 200_000.0;

/// The parts of the dashboard that do not change during a run.
pub struct ViewCache {
    diagram: NetworkDiagram,
    /// The pair and its alignment.
    input_panels: Vec<Panel>,
    /// The disparities at the two ends of the colour map, in pixels.
    colour_range: [f32; 2],
    pyramid: RasterView,
    /// The rectangle of each level in `pyramid`.
    level_regions: Vec<Region>,
    ground_truth_panel: Option<Panel>,
    baseline: Option<ReferenceMetric>,
}

impl ViewCache {
    pub fn new(
        context: &TrainingContext,
        dataset: &ShiftedPatchDataset,
        pair: &AlignedPair,
        ground_truth: Option<&DisparityGroundTruth>,
        params: &PhotosParams,
    ) -> Self {
        let module_count = context.architecture().module_count;
        let test_example = dataset.render_latent_sweep(&[1.0], 1, module_count, &context.create_display_rng(1));
        let shifts = Array1::linspace(-MAX_SHIFT, MAX_SHIFT, 7).to_vec();
        let tuning = TuningSweep::from_dataset(context, dataset, Axis::new("Shift (px)"), &shifts);
        let level_regions = compute_level_regions(&dataset.levels);
        let alignment_panels = build_alignment_panels(pair, params.is_swapped || pair.is_swapped);
        let colour_range = match &pair.geometry {
            Some(geometry) if params.adapts_range && ground_truth.is_none() => {
                [geometry.disparity_bounds[0].floor() - 1.0, geometry.disparity_bounds[1].ceil() + 1.0]
            }
            _ => pair.search_range.map(|disparity| disparity as f32),
        };
        Self {
            diagram: NetworkDiagram::new(context, 0, test_example, draw_patch_pair, tuning),
            input_panels: build_image_panels(&pair.original).into_iter().chain(alignment_panels).collect(),
            colour_range,
            pyramid: draw_pyramid(&dataset.levels, &level_regions),
            level_regions,
            ground_truth_panel: ground_truth.map(|ground_truth| {
                let raster = draw_disparities("The measured depth", &ground_truth.disparities, colour_range);
                Panel::new("truth", Column::Results, "Ground truth", View::Raster(raster)).with_half_width()
            }),
            baseline: ground_truth.map(|ground_truth| ReferenceMetric {
                label: "Best constant",
                value: ground_truth.compute_constant_baseline(),
                help: "One integer disparity for all pixels, chosen with the ground truth.",
            }),
        }
    }
}

/// Builds all panels for the current step, whose inference result is `result`.
pub fn build_dashboard(experiment: &mut PhotosExperiment, result: &InferenceResult, metrics: &Metrics) -> Dashboard {
    let (network_panel, _) = experiment.view_cache.diagram.build_panel(&experiment.context);
    let cache = &experiment.view_cache;
    let pyramid = RasterView { regions: vec![cache.level_regions[result.level_index]], ..cache.pyramid.clone() };
    let pyramid_panel =
        Panel::new("pyramid", Column::Model, "Image pyramid, matched coarse to fine", View::Raster(pyramid))
            .with_caption("The right half of each level is drawn as the module's input.");

    let mut panels = cache.input_panels.clone();
    panels.extend([pyramid_panel, network_panel]);
    panels.extend(build_scatter_panels(experiment, &result.probes));
    panels.push(build_depth_panel(experiment, result));
    panels.extend(cache.ground_truth_panel.clone());
    panels.push(build_error_panel(experiment.ground_truth.as_ref(), result));
    panels.push(build_scene_panel(&experiment.pair, result));
    let (score_label, supervision_note) = match experiment.ground_truth {
        Some(_) => {
            ("Fraction of pixels within 2 px", "Ground truth only scores. Synthetic shifts give sign and scale.")
        }
        None if experiment.params.has_calibrated_score => {
            ("Expected fraction within 2 px", "An estimate, where both images overlap. There is no ground truth.")
        }
        None => ("Fraction of pixels confirmed", "With no ground truth, this is a left-right consistency check."),
    };
    let result_warning = diagnose_result(&experiment.pair, metrics).filter(|_| experiment.is_inference_complete());
    Dashboard {
        objective_label: "Information (nats)",
        score_label,
        supervision_note,
        reference_metrics: Vec::from_iter(cache.baseline.clone()),
        formula_values: Metrics::new(),
        warning: diagnose_pair(&experiment.pair).or(result_warning),
        panels,
    }
}

fn build_image_panels(pair: &StereoPair) -> [Panel; 2] {
    let [left, right] = &pair.images;
    let (width, height) = (left.column_count, left.row_count());
    let build_panel = |id, title: &str, image: &RowMajorMatrix| {
        let pixels = image.values.iter().map(|pixel| (pixel + 0.5) as u8).collect();
        let raster = RasterView::new(format!("{title} of the stereo pair"), Palette::Grey, image.column_count, pixels);
        Panel::new(id, Column::Input, title, View::Raster(raster)).with_half_width()
    };
    let prefix = if pair.original_sizes[0] == [width, height] { "" } else { "Scaled to " };
    [
        build_panel("left", "Left image", left).with_caption(format!("{prefix}{width} × {height} px")),
        build_panel("right", "Right image", right).with_caption("Never used in training"),
    ]
}

/// Places level 0 on the left, and stacks the other levels to its right.
fn compute_level_regions(levels: &[PyramidLevel]) -> Vec<Region> {
    let gap = levels[0].height() / 50 + 1;
    let mut corner = [0, 0];
    let place_level = |level: &PyramidLevel| {
        let region = Region { corner, size: [level.width(), level.height()], is_covered: false };
        let [x, y] = corner;
        corner = if x == 0 { [level.width() + gap, 0] } else { [x, y + level.height() + gap] };
        region
    };
    levels.iter().map(place_level).collect()
}

/// Draws each level in its region: the left half as intensities, and the right half normalised.
fn draw_pyramid(levels: &[PyramidLevel], regions: &[Region]) -> RasterView {
    let [width, height] =
        [0, 1].map(|axis| regions.iter().fold(0, |end, region| end.max(region.corner[axis] + region.size[axis])));
    let mut pixels = vec![128; width * height];
    for (level, &Region { corner: [left, top], .. }) in levels.iter().zip(regions) {
        let rows = level.left_image.iter_rows().zip(level.normalised_images[0].iter_rows());
        for (y, (intensities, normalised)) in rows.enumerate() {
            for (x, pixel) in pixels[(top + y) * width + left..][..level.width()].iter_mut().enumerate() {
                *pixel = if 2 * x < level.width() { intensities[x] } else { 128.0 + 64.0 * normalised[x] } as u8;
            }
        }
    }
    RasterView::new("The left photograph at four sizes, each half as wide as the last", Palette::Grey, width, pixels)
}

fn draw_patch_pair(inputs: &[f32]) -> Image {
    let build_plane = |(label, patch): (&str, &[f32])| Plane {
        label: label.into(),
        grid: Grid { width: PATCH_SIZE, values: patch.iter().map(|pixel| 0.5 + pixel / 4.0).collect() },
        toggle_param: None,
    };
    let planes =
        ["Left eye", "Right eye"].into_iter().zip(inputs.chunks(PATCH_SIZE * PATCH_SIZE)).map(build_plane).collect();
    Image { planes, ..Image::from_rows(Shading::Light, []) }
}

/// Plots the calibrated output against the shift, and against the brightness.
fn build_scatter_panels(experiment: &PhotosExperiment, probes: &EvaluatedSet) -> [Panel; 2] {
    let calibration = experiment.fit_calibration(EvaluationSize::Full);
    let build_panel = |id, title, x_axis, get_x: &dyn Fn(usize) -> f64| {
        let points = (0..SCATTER_POINT_COUNT).map(|index| {
            let prediction = calibration.calibrate_output(0, probes.outputs[[0, 0, index]]);
            (get_x(index), prediction.clamp(-MAX_PLOTTED_SHIFT, MAX_PLOTTED_SHIFT))
        });
        let plot = Plot::new(x_axis, Axis::with_range("Output (px)", -MAX_PLOTTED_SHIFT, MAX_PLOTTED_SHIFT))
            .with_series("", SeriesStyle::Scatter, ColourRole::Accent, points);
        Panel::new(id, Column::Model, title, View::Plot(plot)).with_half_width()
    };
    let shift_axis = Axis::with_range("Synthetic shift (px)", -MAX_SHIFT, MAX_SHIFT);
    let brightness_axis = Axis::with_range("Brightness", 0.0, 1.0);
    [
        build_panel("shift", "Output against shift", shift_axis, &|index| probes.ground_truth[[0, 0, index]]),
        build_panel("brightness", "Against brightness", brightness_axis, &|index| experiment.probe_brightness[index]),
    ]
}

fn draw_disparities(label: &str, disparities: &RowMajorMatrix, [far, near]: [f32; 2]) -> RasterView {
    let pixels = disparities.values.iter().map(|disparity| Palette::encode_depth((disparity - far) / (near - far)));
    RasterView::new(label, Palette::Depth, disparities.column_count, pixels.collect())
}

/// With automatic alignment, leaves blank the pixels of a user's left image that the right one does not contain.
fn build_depth_panel(experiment: &PhotosExperiment, result: &InferenceResult) -> Panel {
    let [far, near] = experiment.view_cache.colour_range;
    let mut disparities = result.disparity_map.disparities.clone();
    if experiment.params.adapts_rows && experiment.ground_truth.is_none() {
        for (y, row) in disparities.iter_rows_mut().enumerate() {
            for (x, disparity) in row.iter_mut().enumerate() {
                if !experiment.pair.is_visible_in_right([x, y], *disparity) {
                    *disparity = f32::NAN;
                }
            }
        }
    }
    let label = "The predicted depth of each pixel of the left image";
    let raster = draw_disparities(label, &disparities, [far, near])
        .with_legend(format!("far, {far} px"), format!("near, {near} px"))
        .with_download_name("depth");
    let title = format!("Depth at {} resolution", ["full", "half", "quarter", "eighth"][result.level_index]);
    let is_half_width = experiment.ground_truth.is_some();
    Panel { is_half_width, ..Panel::new("depth", Column::Results, title, View::Raster(raster)) }
}

/// Marks the wrong pixels or, without `ground_truth`, shades each by its probability of being wrong.
fn build_error_panel(ground_truth: Option<&DisparityGroundTruth>, result: &InferenceResult) -> Panel {
    let disparities = &result.disparity_map.disparities;
    let (title, pixels) = match ground_truth {
        Some(ground_truth) => (
            "Error above 2 px",
            ground_truth.iter_error_mask(disparities).map(|is_wrong| 255 * u8::from(is_wrong)).collect(),
        ),
        None => {
            let probabilities = result.confidence.probabilities.values.iter();
            ("Likely error", probabilities.map(|probability| (255.0 * (1.0 - probability)) as u8).collect())
        }
    };
    let raster = RasterView::new(format!("{title}, marked"), Palette::Ink, disparities.column_count, pixels);
    Panel::new("error", Column::Results, title, View::Raster(raster)).with_half_width()
}

fn build_scene_panel(pair: &AlignedPair, result: &InferenceResult) -> Panel {
    let size = [pair.images[0].column_count, pair.images[0].row_count()].map(|length| length as f32);
    let stride = (size[0] * size[1] / MAX_SCENE_POINT_COUNT).sqrt().ceil();
    let cloud = PointCloud::reconstruct_scene(pair, &result.disparity_map, &result.confidence, stride as usize);
    let [median_depth] = compute_quantiles(cloud.positions.iter().map(|[.., z]| -z), [0.5]).unwrap_or([1.0]);
    let pixel_size = median_depth / size[0].max(size[1]);
    let view = PointsView {
        label: "The reliable pixels of the left image, each at its depth".into(),
        positions: cloud.positions.into_flattened(),
        colours: cloud.colours.into_flattened(),
        target: [0.0, 0.0, -median_depth],
        camera_distance: median_depth,
        extent: size.map(|length| length * pixel_size),
        point_size: stride * pixel_size,
        placeholder: "No pixel has a reliable depth yet",
    };
    Panel::new("scene", Column::Results, "In 3-D: drag to turn", View::Points(view)).with_half_width()
}
