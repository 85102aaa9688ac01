//! The dashboard: a clip, the autocorrelation of its latent variables, and the network's and a linear model's features.

use ndarray::{Array3, s};

use super::{
    TemporalTask, compute_direction_correlation, fit_direction_probe,
    params::{CLIP_LENGTH, MAX_LAG},
};
use crate::{
    data::Inputs,
    datasets::{
        SyntheticDataset,
        drift::{DriftDataset, DriftState, PIXEL_COUNT},
        transpose_inputs,
    },
    evaluation::SlowFeatureClustering,
    math::{random::sample_index, statistics::find_argmax},
    model::BatchWorkspace,
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, EvaluationSize, Metrics},
        experiments::common::{
            network_diagram::{NetworkDiagram, TuningSweep},
            plots::create_chance_accuracy,
        },
        params::Column,
        training_context::TrainingContext,
        views::{
            Animation, Axis, ColourRole, Drag, Grid, Image, Outline, Panel, Plot, ReferenceMetric, SeriesStyle,
            Shading, View,
        },
    },
};

/// Frames for which the clip shows each of its three patterns.
const SEGMENT_LENGTH: usize = CLIP_LENGTH / 3;
const SCATTER_POINT_COUNT: usize = 400;
/// Plotted slow features are clamped to this many standard deviations.
const MAX_PLOTTED_FEATURE: f64 = 3.0;
/// Plotted directions are clamped to this many pixels per frame.
const MAX_PLOTTED_DIRECTION: f64 = 1.5;

/// The parts of the dashboard that do not depend on the weights.
pub struct ViewCache {
    diagram: NetworkDiagram,
    /// The ground truth of each frame of the clip, unshuffled.
    clip_states: Vec<DriftState>,
    /// The window that ends at each of those frames.
    clip_windows: BatchWorkspace,
    static_panels: Vec<Panel>,
    linear_accuracy: f64,
}

impl ViewCache {
    pub(super) fn new(task: &TemporalTask, context: &TrainingContext, shown_frame_index: usize) -> Self {
        let dataset = &task.dataset;
        let input_size = dataset.input_size();
        let mut rng = context.create_display_rng(1);
        let clip_states = create_scripted_clip(dataset.patterns.len());
        let mut clip_inputs = vec![0.0; CLIP_LENGTH * input_size];
        for (&state, window) in clip_states.iter().zip(clip_inputs.chunks_exact_mut(input_size)) {
            dataset.render_window(state, &mut rng, window);
        }

        let mut shown_windows = Vec::from_iter(clip_inputs.chunks_exact(input_size));
        if dataset.is_shuffled {
            (1..CLIP_LENGTH).for_each(|index| shown_windows.swap(index, sample_index(&mut rng, index + 1)));
        }
        let last_frames = shown_windows.iter().map(|window| &window[input_size - PIXEL_COUNT..]);
        let frames = Vec::from_iter(last_frames.map(convert_to_brightness));
        let pair = [shown_frame_index, (shown_frame_index + dataset.lag) % CLIP_LENGTH].map(|i| shown_windows[i]);
        let pair = Inputs::from_shape_vec((1, 2, input_size), pair.concat()).expect("there are two windows");

        let Evaluation { training, held_out, .. } = &*context.evaluate_network(EvaluationSize::Full);
        let linear_classifier = task.fit_classifier(context, training, &transpose_inputs(&training.inputs));
        let held_out_pixels = transpose_inputs(&held_out.inputs);
        let linear_view = build_feature_scatter(&linear_classifier.clustering, held_out, &held_out_pixels);

        let clip_inputs = Inputs::from_shape_vec((CLIP_LENGTH, 1, input_size), clip_inputs);
        Self {
            diagram: create_diagram(task, context, pair),
            clip_states,
            clip_windows: context.create_workspace(clip_inputs.expect("there is one window per frame")),
            static_panels: vec![
                build_animation_panel(&frames, shown_frame_index),
                build_space_time_panel(dataset, &frames, shown_frame_index),
                build_autocorrelation_panel(dataset),
                Panel::new("linear", Column::Results, "Linear slow features", linear_view).with_half_width(),
            ],
            linear_accuracy: linear_classifier.compute_accuracy(held_out, &held_out_pixels),
        }
    }
}

/// Creates the diagram for the two windows in `pair`, with tuning curves over the patterns as they move right.
fn create_diagram(task: &TemporalTask, context: &TrainingContext, pair: Inputs) -> NetworkDiagram {
    let latents = Vec::from_iter(task.list_pattern_numbers().into_iter().flat_map(|number| [number, 1.0, 0.0]));
    let tuning = TuningSweep::from_dataset(context, &task.dataset, Axis::new("Pattern, drifting right"), &latents);
    let draw_window = |window: &[f32]| {
        Image::from_rows(Shading::Light, window.chunks(PIXEL_COUNT).map(|frame| ("", convert_to_brightness(frame))))
    };
    NetworkDiagram::new(context, 0, pair, draw_window, tuning)
}

pub(super) fn build_dashboard(
    task: &TemporalTask,
    context: &TrainingContext,
    evaluation: &Evaluation,
    cache: &mut ViewCache,
    shown_frame_index: usize,
) -> Dashboard {
    let Evaluation { training, held_out, .. } = evaluation;
    let (mut network_panel, _) = cache.diagram.build_panel(context);
    network_panel.title = "One network at two times".into();
    if let View::Network(view) = &mut network_panel.view {
        view.input_noun = "window";
    }
    let classifier = task.fit_classifier(context, training, &training.outputs);
    let feature_view = build_feature_scatter(&classifier.clustering, held_out, &held_out.outputs);

    let clip_outputs = cache.clip_windows.compute_outputs(context.get_module_weights(0));
    let clip_outputs = clip_outputs.slice(s![0, .., ..]);
    let cluster_scores = classifier.clustering.compute_scores(clip_outputs);
    let pattern_view = build_trace_view(
        Axis::with_categories("Pattern", task.list_pattern_numbers()),
        (cluster_scores.columns().into_iter())
            .map(|scores| classifier.assignment.get_class_index(0, find_argmax(scores)) as f64),
        cache.clip_states.iter().map(|state| state.pattern as f64),
        shown_frame_index,
    );
    let directions = fit_direction_probe(training).predict_targets(clip_outputs);
    let direction_view = build_trace_view(
        Axis::with_range("Pixels per frame", -MAX_PLOTTED_DIRECTION, MAX_PLOTTED_DIRECTION),
        directions.iter().map(|direction| direction.clamp(-MAX_PLOTTED_DIRECTION, MAX_PLOTTED_DIRECTION)),
        cache.clip_states.iter().map(|state| state.direction as f64),
        shown_frame_index,
    );

    let build_result_panel = |id, title: &str, view| Panel::new(id, Column::Results, title, view).with_half_width();
    let mut panels = vec![network_panel, build_result_panel("slow", "Imax's slow features", feature_view)];
    panels.extend(cache.static_panels.iter().cloned());
    panels.push(build_result_panel("pattern", "Pattern, along the clip", pattern_view));
    panels.push(build_result_panel("direction", "Direction", direction_view));

    let autocorrelation = task.dataset.compute_autocorrelation(task.dataset.lag + task.dataset.max_jitter / 2);
    Dashboard {
        objective_label: "Information (nats)",
        score_label: "Accuracy on the pattern",
        supervision_note: "Given: the number of patterns. Labels only score the result.",
        reference_metrics: vec![
            create_chance_accuracy(task.dataset.patterns.len()),
            ReferenceMetric {
                label: "Linear slow features",
                value: cache.linear_accuracy,
                help: "Slow feature analysis of the same pairs' pixels, clustered in the same way.",
            },
            ReferenceMetric {
                label: "Direction probe",
                value: compute_direction_correlation(evaluation),
                help: "The correlation of the true direction with a linear probe of the network's outputs.",
            },
        ],
        formula_values: Metrics::from([
            ("slowest".into(), classifier.clustering.slow_features.autocorrelations[0]),
            ("patternCorrelation".into(), autocorrelation.pattern),
            ("directionCorrelation".into(), autocorrelation.direction),
        ]),
        warning: None,
        panels,
    }
}

/// Returns three segments of one pattern each, which reverses halfway through. The changes are scripted because
/// sampled ones are too rare for a short clip.
fn create_scripted_clip(pattern_count: usize) -> Vec<DriftState> {
    let segment_patterns = [0, pattern_count - 1, (pattern_count - 1) / 2];
    let mut position = 0;
    let create_state = |frame_index: usize| {
        let direction = [1, -1][(frame_index + SEGMENT_LENGTH / 2) / SEGMENT_LENGTH % 2];
        position += direction;
        DriftState { pattern: segment_patterns[frame_index / SEGMENT_LENGTH], direction, position }
    };
    (0..CLIP_LENGTH).map(create_state).collect()
}

/// Maps pixel values from -2..=2 to 0..=1, with clamping.
fn convert_to_brightness(pixels: &[f32]) -> Vec<f32> {
    pixels.iter().map(|pixel| (0.5 + pixel / 4.0).clamp(0.0, 1.0)).collect()
}

/// Plots the `predictions` and the `ground_truth` of each frame, with a draggable marker at `shown_frame_index`.
fn build_trace_view(
    y_axis: Axis,
    predictions: impl Iterator<Item = f64>,
    ground_truth: impl Iterator<Item = f64>,
    shown_frame_index: usize,
) -> View {
    let frame_indices = (0..).map(f64::from);
    let plot = Plot::new(Axis::with_range("Frame", 0.0, CLIP_LENGTH as f64), y_axis)
        .with_series("Prediction", SeriesStyle::Scatter, ColourRole::Accent, frame_indices.clone().zip(predictions))
        .with_series("Ground truth", SeriesStyle::Dashed, ColourRole::Reference, frame_indices.zip(ground_truth))
        .with_marker(shown_frame_index as f64, "")
        .with_drag_param("moment");
    View::Plot(plot)
}

/// Plays `frames` in a loop, from `first_frame_index`.
fn build_animation_panel(frames: &[Vec<f32>], first_frame_index: usize) -> Panel {
    let build_frame_view = |offset: usize| {
        let frame = frames[(first_frame_index + offset) % CLIP_LENGTH].clone();
        View::Image(Image::from_rows(Shading::Light, [("Ring", frame)]))
    };
    let animation = Animation { frames: (0..CLIP_LENGTH).map(build_frame_view).collect(), has_controls: true };
    Panel::new("film", Column::Input, "A pattern drifts round a ring of pixels", View::Animation(animation))
}

/// Shows `frames` as the columns of one image. It outlines the shown window, and those that it can be paired with.
fn build_space_time_panel(dataset: &DriftDataset, frames: &[Vec<f32>], shown_frame_index: usize) -> Panel {
    let outline_windows = |first_end: usize, last_end: usize| {
        let start = (first_end + 1).saturating_sub(dataset.frame_count);
        let end = (last_end + 1).min(CLIP_LENGTH);
        (start < CLIP_LENGTH).then(|| Outline { start, width: end - start, label: String::new() })
    };
    let first_paired_index = shown_frame_index + dataset.lag;
    let outlines = [
        outline_windows(shown_frame_index, shown_frame_index),
        outline_windows(first_paired_index, first_paired_index + dataset.max_jitter),
    ];
    let mut image = Image {
        outlines: outlines.into_iter().flatten().collect(),
        drag: Some(Drag { param: "moment", per_pixel: 1.0 }),
        ..Image::from_rows(Shading::Light, [("Ring", Vec::new())])
    };
    let values = (0..PIXEL_COUNT).flat_map(|pixel_index| frames.iter().map(move |frame| frame[pixel_index]));
    image.planes[0].grid = Grid { width: CLIP_LENGTH, values: values.collect() };
    Panel::new("clip", Column::Input, "The same clip, with time running across", View::Image(image))
        .with_caption("Boxed: a window and its possible pairs. Changes are scripted.")
}

fn build_autocorrelation_panel(dataset: &DriftDataset) -> Panel {
    let autocorrelations = (0..=MAX_LAG).map(|lag| (lag as f64, dataset.compute_autocorrelation(lag)));
    let pattern_curve = autocorrelations.clone().map(|(lag, values)| (lag, values.pattern));
    let direction_curve = autocorrelations.map(|(lag, values)| (lag, values.direction));
    let plot = Plot::new(Axis::new("Lag (frames)"), Axis::with_range("Correlation", 0.0, 1.0))
        .with_series("Pattern", SeriesStyle::Line, ColourRole::Reference, pattern_curve)
        .with_series("Direction", SeriesStyle::Dashed, ColourRole::Reference, direction_curve)
        .with_marker(dataset.lag as f64, "lag");
    Panel::new("lasting", Column::Input, "Autocorrelation of latent variables", View::Plot(plot))
}

/// Plots the two slowest features of `variables[time, variable, example]`, coloured by the true patterns in `set`.
fn build_feature_scatter(clustering: &SlowFeatureClustering, set: &EvaluatedSet, variables: &Array3<f64>) -> View {
    let features = clustering.slow_features.compute_features(variables.slice(s![0, .., ..SCATTER_POINT_COUNT]));
    // With two patterns there is only one feature.
    let get_coordinate = |feature_index, example_index| {
        let feature = features.get((feature_index, example_index));
        feature.map_or(0.0, |value| value.clamp(-MAX_PLOTTED_FEATURE, MAX_PLOTTED_FEATURE))
    };
    let [x_axis, y_axis] =
        ["Slowest feature", "Second"].map(|label| Axis::with_range(label, -MAX_PLOTTED_FEATURE, MAX_PLOTTED_FEATURE));
    let mut plot = Plot::new(x_axis, y_axis);
    for pattern_index in 0..clustering.cluster_count() {
        let pattern_number = pattern_index + 1;
        let points = (0..SCATTER_POINT_COUNT)
            .filter(|&index| set.ground_truth[[0, 0, index]] as usize == pattern_number)
            .map(|index| (get_coordinate(0, index), get_coordinate(1, index)));
        let label = if pattern_index == 0 { "Pattern 1".into() } else { pattern_number.to_string() };
        plot = plot.with_series(label, SeriesStyle::Scatter, ColourRole::Category(pattern_index), points);
    }
    View::Plot(plot)
}
