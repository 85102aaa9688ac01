//! Views of a hierarchy: its beliefs on a clip, the patches in one class, and its confusion matrix.

use ndarray::Array2;

use super::plots::{build_matrix_view, create_chance_accuracy};
use crate::{
    data::sequences::{Frame, Split, paste_image},
    hierarchy::{BeliefPropagation, Level, LevelBeliefs},
    math::vectors::find_max_index,
    playground::{
        experiment::Metrics,
        hierarchy_context::HierarchyContext,
        hierarchy_task::LEVEL_NAMES,
        params::{Column, Values},
        views::{
            Animation, Axis, Chip, Gallery, Palette, Panel, Pyramid, RasterView, ReferenceMetric, Region, Tier, Tile,
            View,
        },
    },
};

/// The label of the `objective` metric of every hierarchy.
pub const OBJECTIVE_LABEL: &str = "Log-likelihood gain over a one-class model (nats)";
/// The reference clips hold at least this many frames in total.
const REFERENCE_FRAME_COUNT: usize = 400;
const GALLERY_COLUMN_COUNT: usize = 10;
const GALLERY_ROW_COUNT: usize = 2;
const MAX_SHOWN_LABEL_COUNT: usize = 5;

/// Unlabelled held-out clips and their beliefs, from which example patches and class stability are taken.
#[derive(Default)]
pub struct ReferenceClips {
    clips: Vec<Vec<Frame>>,
    /// `[clip][frame][level][unit]`.
    beliefs: Vec<Vec<Vec<LevelBeliefs>>>,
    /// The hierarchy's revision when `beliefs` were inferred.
    revision: Option<usize>,
}

/// The result of [`build_inference_views`].
pub struct InferenceViews {
    /// The panels of the model column.
    pub panels: [Panel; 2],
    /// The pixels that the selected unit depends on.
    pub receptive_field: Region,
    /// The name of the most probable label at the first frame, where animations rest, once there is a classifier.
    /// Experiments repeat it beside the input, because on a phone `panels` are far below it.
    pub predicted_label: Option<String>,
    /// Each level's measured and learned probability of keeping its class.
    pub formula_values: Metrics,
}

/// One unit of a hierarchy.
#[derive(Clone, Copy)]
struct UnitId {
    level_index: usize,
    unit_index: usize,
}

impl ReferenceClips {
    /// Generates the clips on the first call, and infers their beliefs again if the hierarchy has changed.
    fn update_beliefs(&mut self, context: &HierarchyContext) {
        let mut rng = context.create_display_rng(0);
        while self.clips.iter().map(Vec::len).sum::<usize>() < REFERENCE_FRAME_COUNT {
            self.clips.push(context.dataset.generate_clip(Split::HeldOut, self.clips.len(), &mut rng));
        }
        if self.revision != Some(context.hierarchy.revision) {
            self.revision = Some(context.hierarchy.revision);
            let inference = BeliefPropagation::new(context.hierarchy.get_initialised_levels());
            self.beliefs = self.clips.iter().map(|clip| inference.infer_clip(clip)).collect();
        }
    }

    /// Returns how often a unit of the level keeps its class between two consecutive frames where it is not blank.
    ///
    /// Returns `None` if there is no such pair of frames.
    fn compute_class_stability(&self, level_index: usize) -> Option<f64> {
        let mut pair_count = 0_u32;
        let mut unchanged_count = 0_u32;
        for frame_pair in self.beliefs.iter().flat_map(|clip| clip.windows(2)) {
            for (previous, current) in frame_pair[0].get(level_index)?.iter().zip(&frame_pair[1][level_index]) {
                let classes = [previous.get_best_class(), current.get_best_class()];
                if !classes.contains(&0) {
                    pair_count += 1;
                    unchanged_count += u32::from(classes[0] == classes[1]);
                }
            }
        }
        (pair_count > 0).then(|| f64::from(unchanged_count) / f64::from(pair_count))
    }

    /// Shows the patch of `frame` under `unit`, then other patches that its subnet assigns to the same `class`.
    fn build_patch_gallery(&self, context: &HierarchyContext, unit: UnitId, frame: &Frame, class: Option<u16>) -> View {
        let max_patch_count = GALLERY_COLUMN_COUNT * GALLERY_ROW_COUNT;
        let subnet_indices = &context.hierarchy.levels[unit.level_index].subnet_indices;
        let mut patches = vec![crop_receptive_field(context, unit, frame)];
        if let Some(class @ 1..) = class {
            for (frame, beliefs) in self.clips.iter().flatten().zip(self.beliefs.iter().flatten()) {
                for (unit_index, belief) in beliefs[unit.level_index].iter().enumerate() {
                    if belief.get_best_class() == class && subnet_indices[unit_index] == subnet_indices[unit.unit_index]
                    {
                        let patch = crop_receptive_field(context, UnitId { unit_index, ..unit }, frame);
                        if !patches.contains(&patch) {
                            patches.push(patch);
                        }
                    }
                }
                if patches.len() >= max_patch_count {
                    break;
                }
            }
        }
        let [patch_width, _] = get_receptive_field(&context.hierarchy.levels, unit).size;
        let build_tile = |(index, pixels)| {
            let label = if index == 0 { "The unit's own patch" } else { "A patch of the same class" };
            let raster = RasterView::new(label, Palette::Ink, patch_width, pixels);
            Tile { raster, is_selected: index == 0, values: Values::new() }
        };
        View::Gallery(Gallery {
            tiles: patches.into_iter().take(max_patch_count).enumerate().map(build_tile).collect(),
            column_count: GALLERY_COLUMN_COUNT,
            row_count: GALLERY_ROW_COUNT,
        })
    }
}

/// Runs inference on `frames` and builds animations of the result.
///
/// `masked_pixels` are unobserved in the first frame. `unit_number` is the value of the `unit` parameter: it counts
/// from 1 through all levels, and 0 selects the unit with the most foreground in its receptive field.
pub fn build_inference_views(
    context: &mut HierarchyContext,
    reference_clips: &mut ReferenceClips,
    frames: &[Frame],
    masked_pixels: &[usize],
    unit_number: usize,
) -> InferenceViews {
    reference_clips.update_beliefs(context);
    let evaluation = context.evaluate_classifier();
    let levels = &context.hierarchy.levels;
    let class_names = context.dataset.class_names();

    let inference = BeliefPropagation::new(context.hierarchy.get_initialised_levels());
    let mut beliefs: Vec<Vec<LevelBeliefs>> = Vec::new();
    for (frame_index, frame) in frames.iter().enumerate() {
        let masked_pixels = if frame_index == 0 { masked_pixels } else { &[] };
        beliefs.push(inference.infer_frame(frame, masked_pixels, beliefs.last().map(Vec::as_slice)));
    }
    let label_probabilities = evaluation.classifier.as_ref().map(|classifier| {
        classifier.filter_clip(&Vec::from_iter(beliefs.iter().filter_map(|levels| levels.last().cloned())))
    });
    let stabilities = Vec::from_iter((0..levels.len()).map(|index| reference_clips.compute_class_stability(index)));
    let unit = select_unit(context, &frames[0], unit_number);

    let build_pyramid = |(frame_index, frame_beliefs): (usize, &Vec<LevelBeliefs>)| {
        let tiers = levels
            .iter()
            .enumerate()
            .map(|(index, level)| build_tier(LEVEL_NAMES[index], level, frame_beliefs.get(index), stabilities[index]));
        View::Pyramid(Pyramid {
            tiers: tiers.collect(),
            predictions: match &label_probabilities {
                Some(probabilities) => list_top_labels(class_names, &probabilities[frame_index]),
                None => Vec::new(),
            },
            prediction_note: describe_classifier(context, evaluation.classifier.is_some()),
            selection_param: "unit",
            selected_unit: 1
                + unit.unit_index
                + levels[..unit.level_index].iter().map(Level::unit_count).sum::<usize>(),
        })
    };
    let build_gallery = |(frame, frame_beliefs): (&Frame, &Vec<LevelBeliefs>)| {
        let class = frame_beliefs.get(unit.level_index).map(|units| units[unit.unit_index].get_best_class());
        reference_clips.build_patch_gallery(context, unit, frame, class)
    };
    let pyramids = build_animation(beliefs.iter().enumerate().map(build_pyramid), false);
    let galleries = build_animation(frames.iter().zip(&beliefs).map(build_gallery), false);
    let caption = match context.hierarchy.describe_next_step() {
        Some(description) => {
            let level_name = LEVEL_NAMES[context.hierarchy.get_stage_progress().stage_index];
            format!("Each cell is a subnet. {level_name} is {description}.")
        }
        None if stabilities.iter().all(Option::is_none) => "Each cell is a subnet showing its class.".into(),
        None => "Each cell is a subnet showing its class. Stable: the same in the next frame.".into(),
    };

    let mut formula_values = Metrics::new();
    for ((level_number, level), stability) in (1..).zip(levels).zip(&stabilities) {
        let stay_probability = level.subnets.first().map_or(0.0, |subnet| subnet.self_transition_probability());
        formula_values.insert(format!("steadiness{level_number}"), stability.unwrap_or(0.0));
        formula_values.insert(format!("stay{level_number}"), stay_probability.into());
    }
    InferenceViews {
        panels: [
            Panel::new("beliefs", Column::Model, "Beliefs at each level", pyramids).with_caption(caption),
            Panel::new("pooled", Column::Model, "Patches in the outlined unit's class", galleries)
                .with_caption("Its own patch, then others of the same class. Click a cell to change unit."),
        ],
        receptive_field: get_receptive_field(levels, unit),
        predicted_label: label_probabilities
            .and_then(|probabilities| Some(class_names[find_max_index(probabilities.first()?)].clone())),
        formula_values,
    }
}

/// Returns an animation of `frames`, or the only frame as a static view.
pub fn build_animation(frames: impl Iterator<Item = View>, has_controls: bool) -> View {
    let mut frames: Vec<_> = frames.collect();
    if frames.len() == 1 { frames.remove(0) } else { View::Animation(Animation { frames, has_controls }) }
}

/// Returns chance level, followed by the accuracy of each baseline.
pub fn compute_reference_metrics(context: &mut HierarchyContext) -> Vec<ReferenceMetric> {
    let mut metrics = vec![create_chance_accuracy(context.dataset.class_names().len())];
    metrics.extend(context.evaluate_baselines());
    metrics
}

/// Shows `P(prediction | label)` on the held-out clips. `class_noun`, such as "digit", labels the ground-truth axis.
pub fn build_confusion_panel(context: &mut HierarchyContext, class_noun: &str) -> Panel {
    let evaluation = context.evaluate_classifier();
    let class_names = context.dataset.class_names();
    let mut matrix = Array2::zeros((class_names.len(), class_names.len()));
    if evaluation.classifier.is_some() {
        // The clips are class-balanced, so each row sums to 1.
        let clip_weight = class_names.len() as f64 / evaluation.predictions.len() as f64;
        for (&prediction, clip) in evaluation.predictions.iter().zip(&context.held_out_clips) {
            matrix[[clip.label, prediction]] += clip_weight;
        }
    }
    let rows = Axis::with_categories(format!("True {class_noun}"), class_names);
    let columns = Axis::with_categories("Prediction", class_names);
    Panel::new("confusion", Column::Results, "Confusion matrix", build_matrix_view(rows, columns, &matrix, 1.0))
}

/// Returns the rectangle of pixels that `unit` depends on.
fn get_receptive_field(levels: &[Level], unit: UnitId) -> Region {
    let mut corner = [0; 2];
    let mut size = [1; 2];
    // The distance in pixels between neighbouring inputs of the current level.
    let mut spacing = [1; 2];
    for layout in levels[..=unit.level_index].iter().map(|level| level.config.layout) {
        for axis in 0..2 {
            corner[axis] = layout.get_first_child_position(unit.unit_index)[axis] * spacing[axis];
            size[axis] += (layout.field_size[axis] - 1) * spacing[axis];
            spacing[axis] *= layout.stride[axis];
        }
    }
    Region { corner, size, is_covered: false }
}

fn crop_receptive_field(context: &HierarchyContext, unit: UnitId, frame: &Frame) -> Frame {
    let Region { corner, size, .. } = get_receptive_field(&context.hierarchy.levels, unit);
    let [frame_width, _] = context.dataset.frame_size();
    paste_image(frame, frame_width, size, corner.map(|offset| -(offset as isize)))
}

/// Resolves `unit_number`, as [`build_inference_views`] defines it. A number past the last unit selects the last.
fn select_unit(context: &HierarchyContext, frame: &Frame, unit_number: usize) -> UnitId {
    let levels = &context.hierarchy.levels;
    let list_units = |level_index: usize| {
        (0..levels[level_index].unit_count()).map(move |unit_index| UnitId { level_index, unit_index })
    };
    if unit_number > 0 {
        return (0..levels.len()).flat_map(list_units).take(unit_number).last().expect("a level has at least one unit");
    }
    let level_index = context.hierarchy.get_initialised_levels().len().saturating_sub(1);
    let sum_pixels = |unit| crop_receptive_field(context, unit, frame).into_iter().map(f32::from).sum();
    UnitId { level_index, unit_index: find_max_index(&Vec::from_iter(list_units(level_index).map(sum_pixels))) }
}

/// Shows the most probable class of each unit of `level`. `beliefs` is `None` until the level is initialised.
fn build_tier(label: &str, level: &Level, beliefs: Option<&LevelBeliefs>, stability: Option<f64>) -> Tier {
    let build_chip = |unit_index: usize| match beliefs.map(|beliefs| beliefs[unit_index].entries[0]) {
        Some(entry) if entry.class != 0 => {
            Chip::new(entry.class.to_string(), Some(entry.class as usize - 1), entry.probability)
        }
        _ => Chip::from_text(""),
    };
    let class_count = level.count_classes() - 1;
    let noun = if level.subnets.iter().any(|subnet| subnet.is_clustered()) { "classes" } else { "states" };
    Tier {
        label: label.into(),
        note: match (beliefs, stability) {
            (None, _) => "not started".into(),
            (_, None) => format!("{class_count} {noun}"),
            (_, Some(stability)) => format!("{class_count} {noun}\n{:.0}% stable", 100.0 * stability),
        },
        column_count: level.config.layout.get_grid_size()[0],
        units: (0..level.unit_count()).map(build_chip).collect(),
    }
}

/// Returns the note beside the predictions. `has_classifier` is also true for a provisional classifier.
fn describe_classifier(context: &HierarchyContext, has_classifier: bool) -> String {
    let label_count = context.count_used_labels();
    match (has_classifier, &context.hierarchy.classifier) {
        (false, _) => "waits for the levels below".into(),
        (true, None) => format!("provisional,\n{label_count} labels"),
        (true, Some(_)) => format!("{label_count} labelled\nframes"),
    }
}

/// Returns the names and probabilities of the most probable labels, in descending order.
fn list_top_labels(class_names: &[String], probabilities: &[f32]) -> Vec<(String, f32)> {
    let mut remaining = probabilities.to_vec();
    let take_best_label = |_| {
        let label = find_max_index(&remaining);
        remaining[label] = -1.0;
        (class_names[label].clone(), probabilities[label])
    };
    (0..MAX_SHOWN_LABEL_COUNT.min(probabilities.len())).map(take_best_label).collect()
}
