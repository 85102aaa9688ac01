//! The dashboard: the moving drawing, the sketch pad, inpainting and the paper's Table 1.

use super::{
    PictionaryTask,
    extra_metrics::{ExtraMetrics, PUBLISHED_ACCURACIES, list_square_pixels},
    params::{MAX_CUSTOM_DRAWING_COUNT, PictionaryParams, encode_custom_drawings},
};
use crate::{
    data::sequences::{Frame, paste_image},
    datasets::drawings::{DRAWING_SIZE, Drawing, FRAME_SIZE, MAX_OFFSET},
    hierarchy::BeliefPropagation,
    playground::{
        experiment::Dashboard,
        experiments::common::hierarchy_views::{
            InferenceViews, OBJECTIVE_LABEL, ReferenceClips, build_animation, build_confusion_panel,
            build_inference_views, compute_reference_metrics,
        },
        hierarchy_context::HierarchyContext,
        hierarchy_task::HierarchyTask,
        params::{Column, Value},
        views::{Cell, Gallery, Palette, Panel, PointerTool, RasterView, ReferenceMetric, Region, Table, Tile, View},
    },
};

/// The shown drawing moves along a square path with sides of this many pixels, one pixel per frame.
const PATH_SIDE: usize = 4;
/// The characters of a name that fit in a half-width title.
const MAX_TITLE_NAME_LENGTH: usize = 11;

/// Results that are reused between dashboards.
#[derive(Default)]
pub struct ViewCache {
    reference_clips: ReferenceClips,
    extra_metrics: ExtraMetrics,
}

/// The clip that the test parameters select.
struct ShownClip {
    drawing: Drawing,
    /// The drawing's index in the dataset, or `None` for the user's sketch.
    drawing_index: Option<usize>,
    /// A single frame if there is a mask.
    frames: Vec<Frame>,
    /// The masked square, in frame coordinates.
    mask: Option<Region>,
    masked_pixels: Vec<usize>,
}

impl ShownClip {
    fn new(task: &PictionaryTask, context: &HierarchyContext, params: &PictionaryParams) -> Self {
        let drawings = &task.dataset.drawings;
        let selected_index = params.shown_drawing.min(drawings.len()) - 1;
        let sketch = params.parse_sketch().filter(|_| params.is_sketch_shown);
        let drawing_index = sketch.is_none().then_some(selected_index);
        let drawing = sketch.unwrap_or_else(|| drawings[selected_index].clone());

        let mask_corner = [0, 1]
            .map(|axis| params.drawing_offset[axis] + params.mask_offset[axis].min(DRAWING_SIZE - params.mask_size));
        let mask = (params.mask_size > 0).then_some(Region {
            corner: mask_corner,
            size: [params.mask_size; 2],
            is_covered: true,
        });
        let masked_pixels = list_square_pixels(mask_corner, params.mask_size);

        let frame_count = if mask.is_some() { 1 } else { 4 * PATH_SIDE };
        let mut frames: Vec<_> = (0..frame_count)
            .map(|frame_index| drawing.render_at(compute_path_position(params.drawing_offset, frame_index)))
            .collect();
        task.apply_test_parameters(&mut frames, params, &mut context.create_display_rng(1));
        masked_pixels.iter().for_each(|&pixel_index| frames[0][pixel_index] = 0);
        Self { drawing, drawing_index, frames, mask, masked_pixels }
    }
}

/// Returns the `[x, y]` offset at `frame_index` on the square path from `start`, which is mirrored to fit the frame.
fn compute_path_position(start: [usize; 2], frame_index: usize) -> [usize; 2] {
    // Each coordinate rises for one side, holds for one, falls for one and holds for one. y lags x by one side.
    let compute_displacement = |time: usize| time.min(PATH_SIDE).saturating_sub(time.saturating_sub(2 * PATH_SIDE));
    let displacement = [frame_index, frame_index.saturating_sub(PATH_SIDE)].map(compute_displacement);
    [0, 1].map(|axis| match start[axis] + PATH_SIDE <= MAX_OFFSET {
        true => start[axis] + displacement[axis],
        false => start[axis] - displacement[axis],
    })
}

pub fn build_dashboard(
    task: &PictionaryTask,
    context: &mut HierarchyContext,
    ViewCache { reference_clips, extra_metrics }: &mut ViewCache,
    params: &PictionaryParams,
) -> Dashboard {
    let drawings = &task.dataset.drawings;
    let clip = ShownClip::new(task, context, params);
    let InferenceViews { panels: model_panels, receptive_field, predicted_label, mut formula_values } =
        build_inference_views(context, reference_clips, &clip.frames, &clip.masked_pixels, params.hierarchy.shown_unit);

    let mut reference_metrics = compute_reference_metrics(context);
    if params.test_flip_probability > 0.0
        && let Some(value) = extra_metrics.compute_noisy_accuracy(context, params.test_flip_probability)
    {
        formula_values.insert("noisyScore".into(), value);
        let help = "The accuracy with the test noise.";
        reference_metrics.push(ReferenceMetric { label: "On noisy frames", value, help });
    }
    if params.mask_size > 0
        && let Some(value) = extra_metrics.compute_inpainting_f1(context, drawings, params.mask_size)
    {
        formula_values.insert("completion".into(), value);
        let help = "How well the top-down pass restores the ink in masked squares of the training drawings.";
        reference_metrics.push(ReferenceMetric { label: "Inpainting (F1)", value, help });
    }
    let result_panel = if params.is_table_shown {
        let accuracies = extra_metrics.compute_table_accuracies(context);
        for ((label_count, _), &accuracy) in PUBLISHED_ACCURACIES.iter().zip(accuracies) {
            formula_values.insert(format!("with{label_count}"), accuracy);
        }
        build_table_panel(accuracies)
    } else {
        build_confusion_panel(context, "drawing")
    };

    let mut panels = vec![
        build_clip_panel(&clip, receptive_field, predicted_label.as_deref()),
        match clip.mask {
            Some(mask) => build_inpainting_panel(context, &clip, mask, params.drawing_offset),
            None => build_sketch_panel(task, params, predicted_label.is_some()),
        },
        build_gallery_panel(task, params, &clip),
        result_panel,
    ];
    panels.extend(model_panels);
    let omitted_count = task.omitted_drawing_count;
    Dashboard {
        objective_label: OBJECTIVE_LABEL,
        score_label: "Accuracy on held-out sequences",
        supervision_note: "Only the classifier sees labels. Tying builds in some invariance.",
        reference_metrics,
        formula_values,
        warning: (omitted_count > 0)
            .then(|| format!("{omitted_count} of the file's drawings are left out. Raise “Drawings” to use them.")),
        panels,
    }
}

/// Shows the moving drawing. Its title repeats `predicted_label`, which on a phone is otherwise a screen away.
fn build_clip_panel(clip: &ShownClip, receptive_field: Region, predicted_label: Option<&str>) -> Panel {
    let build_frame_view = |frame: &Frame| {
        let label = format!("{} in the frame", clip.drawing.name);
        let raster = RasterView::new(label, Palette::Ink, FRAME_SIZE, frame.clone())
            .with_pointer_tool(PointerTool::Move { x: "x", y: "y" });
        View::Raster(RasterView { regions: [receptive_field].into_iter().chain(clip.mask).collect(), ..raster })
    };
    let title = match predicted_label {
        Some(name) if name.chars().count() > MAX_TITLE_NAME_LENGTH => {
            format!("Predicted: {name:.MAX_TITLE_NAME_LENGTH$}…")
        }
        Some(name) => format!("Predicted: {name}"),
        None => "Input".into(),
    };
    Panel::new("field", Column::Input, title, build_animation(clip.frames.iter().map(build_frame_view), true))
        .with_caption("Drag the drawing.")
        .with_half_width()
}

/// Shows the sketch pad, with buttons to clear it and to add the sketch to the training drawings. Its caption says why
/// a sketch cannot be added.
fn build_sketch_panel(task: &PictionaryTask, params: &PictionaryParams, has_classifier: bool) -> Panel {
    let sketch = params.parse_sketch();
    let pixels = sketch.as_ref().map_or(vec![0; DRAWING_SIZE * DRAWING_SIZE], Drawing::to_pixels);
    let raster = RasterView::new("Your sketch", Palette::Ink, DRAWING_SIZE, pixels)
        .with_pointer_tool(PointerTool::Toggle { param: "sketch", switch: "showSketch" });
    let drawings = &task.dataset.drawings;
    let custom_drawings = task.get_custom_drawings();
    // A button that sets no values is disabled.
    let mut values = Vec::new();
    let caption = match &sketch {
        None if !custom_drawings.is_empty() && !has_classifier => "Train to learn yours.".into(),
        None => "Draw a shape.".into(),
        Some(sketch) if drawings.iter().any(|other| other.bits == sketch.bits) => "Already in the set.".into(),
        Some(_) if custom_drawings.len() >= MAX_CUSTOM_DRAWING_COUNT => {
            format!("{MAX_CUSTOM_DRAWING_COUNT} is the limit: remove one.")
        }
        Some(sketch) => {
            values = vec![
                ("own", encode_custom_drawings(custom_drawings.iter().chain([sketch]))),
                ("sketch", encode_sketch(0)),
                ("shown", Value::Number(drawings.len() as f64 + 1.0)),
            ];
            "Add it, then train.".into()
        }
    };
    Panel::new("pad", Column::Input, "Your own", View::Raster(raster))
        .with_caption(caption)
        .with_half_width()
        .with_action("Clear", &[("sketch", encode_sketch(0))])
        .with_action("Add to set", &values)
}

/// Shows the top-down posterior of the pixels of the drawing at `drawing_offset`, or the input without a classifier.
fn build_inpainting_panel(
    context: &mut HierarchyContext,
    clip: &ShownClip,
    mask: Region,
    drawing_offset: [usize; 2],
) -> Panel {
    let frame = match &context.evaluate_classifier().classifier {
        Some(classifier) => {
            let inference = BeliefPropagation::new(&context.hierarchy.levels);
            let probabilities = inference.inpaint_frame(classifier, &clip.frames[0], &clip.masked_pixels);
            probabilities.into_iter().map(|probability| (255.0 * probability) as u8).collect()
        }
        None => clip.frames[0].clone(),
    };
    let pixels = paste_image(&frame, FRAME_SIZE, [DRAWING_SIZE; 2], drawing_offset.map(|offset| -(offset as isize)));
    let raster = RasterView::new("The drawing, with the mask inpainted", Palette::Ink, DRAWING_SIZE, pixels)
        .with_pointer_tool(PointerTool::Move { x: "holeX", y: "holeY" });
    let regions = vec![Region { corner: [0, 1].map(|axis| mask.corner[axis] - drawing_offset[axis]), ..mask }];
    Panel::new("completed", Column::Input, "Top-down inpainting", View::Raster(RasterView { regions, ..raster }))
        .with_caption("Drag the mask.")
        .with_half_width()
}

/// Shows the training drawings. A click on one shows it in place of the sketch, which stays on the pad.
fn build_gallery_panel(task: &PictionaryTask, params: &PictionaryParams, clip: &ShownClip) -> Panel {
    let drawings = &task.dataset.drawings;
    let has_sketch = params.parse_sketch().is_some();
    let build_tile = |(index, drawing): (usize, &Drawing)| Tile {
        raster: RasterView::new(&drawing.name, Palette::Ink, DRAWING_SIZE, drawing.to_pixels()),
        is_selected: clip.drawing_index == Some(index),
        values: [("shown".into(), Value::Number(index as f64 + 1.0)), ("showSketch".into(), (!has_sketch).into())]
            .into(),
    };
    let gallery = Gallery {
        tiles: drawings.iter().enumerate().map(build_tile).collect(),
        column_count: drawings.len().div_ceil(4).max(16),
        row_count: 0,
    };
    let panel = Panel::new("drawings", Column::Input, "Pick a drawing", View::Gallery(gallery));
    let show_sketch = ("showSketch", Value::Switch(true));
    let panel = match (has_sketch, clip.mask) {
        (true, _) => panel.with_action("Show your sketch", &[show_sketch]),
        (false, None) => panel.with_action("Copy to pad", &[("sketch", encode_sketch(clip.drawing.bits)), show_sketch]),
        (false, Some(_)) => panel,
    };
    match task.get_custom_drawings() {
        [] => panel,
        custom_drawings => add_removal_actions(panel, custom_drawings, &clip.drawing),
    }
}

/// Adds a button that removes `shown_drawing`, if it is one of `custom_drawings`, and one that removes them all.
fn add_removal_actions(panel: Panel, custom_drawings: &[Drawing], shown_drawing: &Drawing) -> Panel {
    let remaining_drawings = custom_drawings.iter().filter(|&drawing| drawing != shown_drawing);
    // Selecting the first drawing keeps a second click from removing another.
    let values = [("own", encode_custom_drawings(remaining_drawings)), ("shown", 1.into())];
    panel
        .with_action("Remove", if custom_drawings.contains(shown_drawing) { &values } else { &[] })
        .with_action("Forget all", &[("own", "".into())])
}

/// Shows `accuracies`, which cover the first rows of Table 1, beside the published ones.
fn build_table_panel(accuracies: &[f64]) -> Panel {
    let format_percentage = |fraction: f64| format!("{:.1}", 100.0 * fraction);
    let build_row = |(index, (label_count, published)): (usize, (usize, f64))| {
        let text = accuracies.get(index).map_or("–".into(), |&accuracy| format_percentage(accuracy));
        vec![Cell::new(label_count), Cell::new(text).with_published(format_percentage(published))]
    };
    let table = Table {
        header: vec!["Labelled frames".into(), "Accuracy (%)".into()],
        rows: PUBLISHED_ACCURACIES.into_iter().enumerate().map(build_row).collect(),
    };
    Panel::new("table", Column::Results, "Dean's Table 1", View::Table(table))
}

/// Converts [`Drawing::bits`] to a value of the `sketch` parameter.
fn encode_sketch(bits: u64) -> Value {
    Value::Text(format!("{bits:064b}"))
}
