//! The panels of the painting experiment: the canvas, its stereogram, the training surfaces and the predicted map.

use ndarray::{Array1, s};

use super::{
    PaintingTask,
    params::{PaintingParams, ViewingMode},
    stereo_pair::{StereoPair, compute_disparity_correlation},
};
use crate::{
    datasets::{
        dot_field::DotField,
        dot_strips::MAX_DISPARITY,
        painting::{DepthMap, HEIGHT, WIDTH, font::SUPPORTED_CHARACTERS, wave_surfaces::WaveSurface},
    },
    evaluation::Calibration,
    playground::{
        evaluation_set::Evaluation,
        experiment::Dashboard,
        experiments::common::{
            dot_patches::{compute_white_level, draw_patch},
            dot_strips::compute_variance_terms,
            network_diagram::{NetworkDiagram, TuningSweep},
        },
        params::{Column, Values},
        training_context::TrainingContext,
        views::{Animation, Axis, Gallery, Palette, Panel, PointerTool, RasterView, ReferenceMetric, Tile, View},
    },
};

pub const PEN: PointerTool = PointerTool::Pen { param: "strokes", ink: Some("pen") };
const TUNING_POINT_COUNT: usize = 5;
const SHOWN_SURFACE_COUNT: usize = 8;
/// The side of a training surface's thumbnail, in samples.
const THUMBNAIL_SIZE: usize = 48;
/// The distance between those samples, in pixels.
const THUMBNAIL_STRIDE: usize = 3;
/// The white pixels between the rows of two images that are shown side by side.
const SEPARATOR: [u8; 12] = [255; 12];

/// The parts of the dashboard that do not depend on the weights.
pub struct ViewCache {
    pub canvas: Canvas,
    diagram: NetworkDiagram,
    surface_panel: Panel,
    baselines: Vec<ReferenceMetric>,
}

/// The user's painting: the part of the [`ViewCache`] that depends on the test parameters.
pub struct Canvas {
    pub stereo_pair: StereoPair,
    painting_panel: Panel,
    stereogram_panel: Panel,
    warning: Option<String>,
}

impl ViewCache {
    pub fn new(task: &PaintingTask, context: &TrainingContext, params: &PaintingParams) -> Self {
        let dataset = &task.dataset;
        let raised_square = task.get_raised_square(context);
        let module_count = params.network.module_count;
        let centre_index = HEIGHT / 2 * WIDTH + WIDTH / 2;
        let test_example = raised_square.extract_patches(&vec![centre_index; module_count], module_count);
        let disparities = Array1::linspace(-MAX_DISPARITY, MAX_DISPARITY, TUNING_POINT_COUNT).to_vec();
        let diagram = NetworkDiagram::new(
            context,
            params.network.get_shown_module_index(),
            test_example,
            |patch| draw_patch(&dataset.patches, patch),
            TuningSweep::from_dataset(context, dataset, Axis::new("Disparity (px)"), &disparities),
        );
        let baselines = vec![
            ReferenceMetric { label: "Chance", value: 0.0, help: "A map that is independent of depth." },
            ReferenceMetric {
                label: "Lucas-Kanade",
                value: raised_square.compute_baseline_score(),
                help: "A classical baseline on the same square, with the same patches and blur. The definition of \
                       disparity is built into it.",
            },
        ];
        let surface_panel = build_surface_panel(context, dataset.length_scale);
        Self { canvas: Canvas::new(task, context, params), diagram, surface_panel, baselines }
    }

    pub fn build_dashboard(&mut self, context: &TrainingContext, evaluation: &Evaluation) -> Dashboard {
        let Canvas { stereo_pair, painting_panel, stereogram_panel, warning } = &self.canvas;
        let calibration = Calibration::fit(evaluation.training.predictions());
        let mut disparities = stereo_pair.compute_output_map(context, [WIDTH, HEIGHT]);
        for value in &mut disparities {
            *value = calibration.calibrate_output(0, f64::from(*value)) as f32;
        }

        let mut reference_metrics = self.baselines.clone();
        if !stereo_pair.depth_map.is_flat() {
            reference_metrics.push(ReferenceMetric {
                label: "On your painting",
                value: compute_disparity_correlation(&disparities, &stereo_pair.depth_map.heights),
                help: "The correlation of the map, before any settling, with the depth that you painted.",
            });
        }
        let (network_panel, _) = self.diagram.build_panel(context);
        Dashboard {
            objective_label: "Common signal (nats)",
            score_label: "Correlation on a raised square",
            supervision_note: "True depth only scores, and sets the map's sign and scale. The map is blurred by 1.5 px.",
            reference_metrics,
            formula_values: compute_variance_terms(evaluation.held_out.outputs.slice(s![.., 0, ..])),
            warning: warning.clone(),
            panels: vec![
                painting_panel.clone(),
                stereogram_panel.clone(),
                self.surface_panel.clone(),
                network_panel,
                build_prediction_panel(&disparities),
            ],
        }
    }
}

impl Canvas {
    pub fn new(task: &PaintingTask, context: &TrainingContext, params: &PaintingParams) -> Self {
        let (stereo_pair, unsupported) = task.render_painting(context, params);
        let field = task.apply_test_parameters(params).patches.field;
        Self {
            painting_panel: build_painting_panel(&stereo_pair.depth_map, &params.encoded_strokes),
            stereogram_panel: build_stereogram_panel(&stereo_pair, &field, params.viewing_mode),
            warning: (!unsupported.is_empty()).then(|| {
                format!("The word is drawn without “{unsupported}”: outside a browser the font has only {SUPPORTED_CHARACTERS}")
            }),
            stereo_pair,
        }
    }
}

/// Converts pixels of disparity to a surface height, from -1 (far) to 1 (near).
fn convert_disparity_to_height(disparity: f64) -> f32 {
    (-disparity / MAX_DISPARITY) as f32
}

fn create_depth_raster(label: &str, width: usize, heights: impl Iterator<Item = f32>) -> RasterView {
    let pixels = heights.map(|height| Palette::encode_depth(0.5 + 0.5 * height)).collect();
    RasterView::new(label, Palette::Depth, width, pixels)
}

fn build_painting_panel(depth_map: &DepthMap, encoded_strokes: &str) -> Panel {
    let raster = create_depth_raster("Your depth map", WIDTH, depth_map.heights.iter().copied()).with_pointer_tool(PEN);
    let (all_but_last_stroke, _) = encoded_strokes.rsplit_once('.').unwrap_or_default();
    Panel::new("painting", Column::Input, "Paint here. The network never sees this", View::Raster(raster))
        .with_action("Undo", &[("strokes", all_but_last_stroke.into())])
        .with_action("Clear", &[("strokes", "".into()), ("word", "".into())])
}

fn build_stereogram_panel(stereo_pair: &StereoPair, field: &DotField, viewing_mode: ViewingMode) -> Panel {
    let white_level = compute_white_level(field);
    let [left, right] = [0, 1].map(|image_index| {
        Vec::from_iter(stereo_pair.iter_central_pixels(image_index).map(|pixel| (255.0 * pixel / white_level) as u8))
    });
    let create_view = |label, palette, width, pixels| View::Raster(RasterView::new(label, palette, width, pixels));
    let create_panel = |title, view| Panel::new("stereogram", Column::Input, title, view);
    match viewing_mode {
        ViewingMode::Anaglyph => {
            let pixels = left.iter().zip(&right).map(|(&left, &right)| Palette::encode_red_cyan(left, right)).collect();
            let view = create_view("Random dots in red and cyan", Palette::RedCyan, WIDTH, pixels);
            create_panel("Its dots: left eye red, right eye cyan", view)
        }
        ViewingMode::SideBySide => {
            let row_pairs = left.chunks(WIDTH).zip(right.chunks(WIDTH));
            let pixels = Vec::from_iter(row_pairs.flat_map(|(left, right)| [left, &SEPARATOR, right])).concat();
            let view = create_view("Two views of random dots", Palette::Grey, 2 * WIDTH + SEPARATOR.len(), pixels);
            create_panel("Its dots: left eye, right eye. Gaze through them", view)
        }
        ViewingMode::Wiggle => {
            let frames = vec![
                create_view("The left eye's dots", Palette::Grey, WIDTH, left),
                create_view("The right eye's dots", Palette::Grey, WIDTH, right),
            ];
            create_panel("Its dots: each eye in turn", View::Animation(Animation { frames, has_controls: true }))
        }
    }
}

/// Shows surfaces from the training distribution, whose `length_scale` is in pixels.
fn build_surface_panel(context: &TrainingContext, length_scale: f64) -> Panel {
    let mut rng = context.create_display_rng(2);
    let sample_tile = |_| {
        let surface = WaveSurface::sample(length_scale, &mut rng);
        let heights = (0..THUMBNAIL_SIZE.pow(2)).map(|index| {
            let [x, y] = [index % THUMBNAIL_SIZE, index / THUMBNAIL_SIZE].map(|i| (i * THUMBNAIL_STRIDE) as f64);
            convert_disparity_to_height(surface.compute_disparity(x, y))
        });
        let raster = create_depth_raster("A random surface", THUMBNAIL_SIZE, heights);
        Tile { raster, is_selected: false, values: Values::new() }
    };
    let tiles = (0..SHOWN_SURFACE_COUNT).map(sample_tile).collect();
    let gallery = Gallery { tiles, column_count: SHOWN_SURFACE_COUNT, row_count: 1 };
    Panel::new("surfaces", Column::Model, "It trains on the dots of random surfaces", View::Gallery(gallery))
}

/// Draws a map of estimated `disparities`, in pixels. The user can paint on it too.
pub fn create_disparity_raster(label: &str, disparities: &[f32]) -> RasterView {
    let heights = disparities.iter().map(|&disparity| convert_disparity_to_height(disparity.into()));
    create_depth_raster(label, WIDTH, heights).with_pointer_tool(PEN)
}

fn build_prediction_panel(disparities: &[f32]) -> Panel {
    let raster = create_disparity_raster("The network's depth map", disparities)
        .with_legend("far", "near")
        .with_download_name("depth-map");
    Panel::new("map", Column::Results, "Depth, from the dots alone", View::Raster(raster))
}
