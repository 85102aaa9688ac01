//! Views of the input data, and the network diagram.

use ndarray::s;

use super::{
    experiment::SensesExperiment,
    params::VIEW_KEYS,
    recording_views::{build_spike_raster, describe_windows},
    source::{DataSource, TableSource},
};
use crate::{
    datasets::{
        paired::RowPair,
        table::{ColumnKind, Trials},
        two_views::{HALF_WIDTH, SignalGenerator},
    },
    evaluation::Cca,
    math::sorting::IndirectSort,
    playground::{
        evaluation_set::Evaluation,
        experiments::common::network_diagram::{NetworkDiagram, TuningSweep},
        params::Column,
        training_context::TrainingContext,
        views::{
            Axis, ColourRole, ColumnSelector, Gallery, Grid, Image, Palette, Panel, Plane, Plot, RasterView,
            SelectorColumn, SelectorGroup, SeriesStyle, Shading, Tile, View,
        },
    },
};

/// A tuning curve is a unit's mean activation in each of this many equally large bins of held-out examples.
const TUNING_BIN_COUNT: usize = 10;
const MAX_EXAMPLES_PER_BIN: usize = 100;
/// A view with more features than this is wrapped into several rows of a tile, if its size has a suitable divisor.
const MAX_TILE_WIDTH: usize = 25;
const SWEEP_INTERVAL_COUNT: usize = 40;
/// Predictions of the latent variable are clamped to this, so that outliers do not stretch the axis.
pub const MAX_PLOTTED_LATENT: f64 = 1.5;
/// The legend of each view's series.
pub const VIEW_LABELS: [&str; 2] = ["From A", "From B"];

/// Builds the panels of the input column.
pub fn build_input_panels(experiment: &SensesExperiment, evaluation: &Evaluation) -> Vec<Panel> {
    match &experiment.source {
        DataSource::Signals(generator) => {
            let [bump, sinusoid] = get_shown_example(experiment);
            let bump_position = SignalGenerator::compute_bump_position(experiment.params.test_latent);
            let bump_plot = plot_signal(&bump, 0).with_marker(bump_position + 1.0, "bump");
            vec![
                build_view_panel("senseA", "A: bump position", View::Plot(bump_plot)),
                build_view_panel("senseB", "B: wave frequency", View::Plot(plot_signal(&sinusoid, 1))),
                build_latent_sweep_panel(experiment, generator, evaluation),
            ]
        }
        DataSource::Digits => {
            let [left, right] = get_shown_example(experiment);
            let build_half_panel = |id, title, pixels: &[f64]| {
                build_view_panel(id, title, View::Raster(draw_pixels(title, HALF_WIDTH, pixels)))
            };
            vec![
                build_half_panel("senseA", "A: the left half", &left),
                build_half_panel("senseB", "B: the right half", &right),
                build_digit_gallery(experiment),
            ]
        }
        DataSource::Table(table) => vec![match &table.recording {
            Some(recording) if table.built_in_text.is_some() => build_spike_raster(experiment, recording),
            _ => build_column_selector(table, experiment),
        }],
    }
}

/// Packs the inputs of the network panel, for the example and the view that the test parameters select.
pub fn create_diagram(experiment: &SensesExperiment) -> NetworkDiagram {
    let view_index = experiment.params.shown_view as usize;
    let example = get_shown_example(experiment);
    let raw_values = &example[view_index];
    let draw_inputs = |standardised: &[f32]| {
        let grid = match experiment.source {
            DataSource::Digits => {
                Grid { width: HALF_WIDTH, values: raw_values.iter().map(|&pixel| 1.0 - pixel as f32).collect() }
            }
            _ => build_feature_grid(&standardised[..raw_values.len()]),
        };
        Image {
            planes: vec![Plane { label: String::new(), grid, toggle_param: None }],
            ..Image::from_rows(Shading::Light, [])
        }
    };
    let inputs = experiment.dataset.build_inputs(1, |_, view_index| example[view_index].iter().copied());
    NetworkDiagram::new(
        &experiment.context,
        view_index,
        inputs,
        draw_inputs,
        build_tuning_sweep(experiment, view_index),
    )
}

/// Draws `diagram` with the current weights.
pub fn build_network_panel(diagram: &mut NetworkDiagram, context: &TrainingContext) -> Panel {
    let (mut panel, _) = diagram.build_panel(context);
    panel.title = "Two modules, one for each view".into();
    if let View::Network(network) = &mut panel.view {
        network.input_noun = "view";
    }
    panel.with_caption("A tile is a unit's weights (blue +, orange −). Blank ones have decayed to zero.")
}

/// Draws both halves of the held-out example at `example_index`, side by side.
pub fn draw_digit(experiment: &SensesExperiment, example_index: usize) -> RasterView {
    draw_halves(experiment, [example_index; 2])
}

/// Draws the left half of one held-out example beside the right half of another, and names the digit of the latter.
pub fn draw_halves(experiment: &SensesExperiment, [left_index, right_index]: [usize; 2]) -> RasterView {
    let ([left, _], [_, right]) =
        (get_held_out_example(experiment, left_index), get_held_out_example(experiment, right_index));
    let rows = left.chunks(HALF_WIDTH).zip(right.chunks(HALF_WIDTH));
    let pixels = Vec::from_iter(rows.flat_map(|(left, right)| [left, right].concat()));
    let digit = experiment.dataset.ground_truth[experiment.evaluated_examples[right_index][1]];
    draw_pixels(&format!("A {digit}"), 2 * HALF_WIDTH, &pixels)
}

fn get_held_out_example(experiment: &SensesExperiment, example_index: usize) -> [Vec<f64>; 2] {
    let row_indices = experiment.evaluated_examples[example_index];
    [0, 1].map(|view_index| experiment.dataset.views[view_index].get_row(row_indices[view_index]).collect())
}

/// Returns the index of the held-out example that the test parameters select.
pub fn get_shown_index(experiment: &SensesExperiment) -> usize {
    (experiment.params.shown_example - 1) % experiment.evaluated_examples.len()
}

/// Returns the raw views of the example that the test parameters select.
fn get_shown_example(experiment: &SensesExperiment) -> [Vec<f64>; 2] {
    let params = &experiment.params;
    match &experiment.source {
        DataSource::Signals(generator) => render_shown_signals(experiment, generator, params.test_latent),
        _ => get_held_out_example(experiment, get_shown_index(experiment)),
    }
}

/// Renders `latent` with the nuisance variables and the noise of the shown example.
fn render_shown_signals(experiment: &SensesExperiment, generator: &SignalGenerator, latent: f64) -> [Vec<f64>; 2] {
    generator.render_views(latent, &mut experiment.context.create_display_rng(1 + experiment.params.shown_example))
}

fn build_feature_grid(standardised: &[f32]) -> Grid {
    let feature_count = standardised.len();
    let width = (1..=MAX_TILE_WIDTH)
        .rfind(|&width| feature_count.is_multiple_of(width))
        .filter(|width| width * width >= feature_count)
        .unwrap_or(feature_count);
    Grid { width, values: standardised.iter().map(|value| (0.5 + 0.2 * value).clamp(0.0, 1.0)).collect() }
}

/// Bins the held-out rows of the built-in data by their label.
fn build_tuning_sweep(experiment: &SensesExperiment, view_index: usize) -> TuningSweep {
    let dataset = &experiment.dataset;
    let get_position = |row_index: usize| dataset.ground_truth[row_index];
    let mut row_indices = Vec::from_iter(experiment.evaluated_examples.iter().map(|example| example[view_index]));
    row_indices.indirect_sort_by(|&a, &b| get_position(a).total_cmp(&get_position(b)));
    let bins: Vec<&[usize]> = match experiment.source {
        DataSource::Digits => row_indices.chunk_by(|&a, &b| get_position(a) == get_position(b)).collect(),
        _ => row_indices.chunks_exact(row_indices.len() / TUNING_BIN_COUNT).collect(),
    };
    let bin_size = bins.iter().map(|bin| bin.len()).fold(MAX_EXAMPLES_PER_BIN, usize::min);
    let examples =
        Vec::from_iter(bins.iter().flat_map(|bin| (0..bin_size).map(|index| [bin[index * bin.len() / bin_size]; 2])));
    let compute_mean_position =
        |bin: &[RowPair]| bin.iter().map(|&[row_index, _]| get_position(row_index)).sum::<f64>() / bin_size as f64;
    TuningSweep {
        axis: match experiment.source {
            DataSource::Digits => Axis::with_categories("Digit", 0..10),
            _ => Axis::new("Latent cause"),
        },
        positions: examples.chunks(bin_size).map(compute_mean_position).collect(),
        inputs: dataset.build_batch(&examples).inputs.slice(s![.., view_index..=view_index, ..]).to_owned(),
    }
}

/// Plots each module's prediction as the latent variable of the shown example goes from -1 to 1.
fn build_latent_sweep_panel(
    experiment: &SensesExperiment,
    generator: &SignalGenerator,
    evaluation: &Evaluation,
) -> Panel {
    let latents =
        Vec::from_iter((0..=SWEEP_INTERVAL_COUNT).map(|index| 2.0 * index as f64 / SWEEP_INTERVAL_COUNT as f64 - 1.0));
    let examples = Vec::from_iter(latents.iter().map(|&latent| render_shown_signals(experiment, generator, latent)));
    let outputs = experiment.compute_outputs(&examples);
    let y_axis = Axis::with_range("Prediction", -MAX_PLOTTED_LATENT, MAX_PLOTTED_LATENT);
    let mut plot = Plot::new(Axis::with_range("Latent cause", -1.0, 1.0), y_axis).with_series(
        "Ground truth",
        SeriesStyle::Dashed,
        ColourRole::Reference,
        [(-1.0, -1.0), (1.0, 1.0)],
    );
    for (view_index, cca) in Cca::fit_per_module(evaluation.training.predictions()).iter().enumerate() {
        let predictions = cca.predict_targets(outputs.slice(s![view_index, .., ..]));
        let points = latents.iter().copied().zip(predictions.clamp(-MAX_PLOTTED_LATENT, MAX_PLOTTED_LATENT));
        plot = plot.with_series(VIEW_LABELS[view_index], SeriesStyle::Line, ColourRole::Category(view_index), points);
    }
    let plot = plot.with_marker(experiment.params.test_latent, "shown").with_drag_param("cause");
    Panel::new("answers", Column::Input, "Each module's prediction for this example", View::Plot(plot))
        .with_caption("Drag sideways to change the cause.")
}

fn build_digit_gallery(experiment: &SensesExperiment) -> Panel {
    let (column_count, row_count) = (10, 3);
    let build_tile = |example_index: usize| Tile {
        raster: draw_digit(experiment, example_index),
        is_selected: example_index + 1 == experiment.params.shown_example,
        values: [("example".into(), (example_index as i32 + 1).into())].into(),
    };
    let gallery = Gallery { tiles: (0..column_count * row_count).map(build_tile).collect(), column_count, row_count };
    Panel::new("examples", Column::Input, "Held-out digits", View::Gallery(gallery)).with_caption("Choose one to show.")
}

fn build_view_panel(id: &'static str, title: &str, view: View) -> Panel {
    Panel::new(id, Column::Input, title, view).with_half_width()
}

/// Draws row-major `pixels` from 0 (background) to 1.
fn draw_pixels(label: &str, width: usize, pixels: &[f64]) -> RasterView {
    RasterView::new(label, Palette::Ink, width, pixels.iter().map(|pixel| (255.0 * pixel) as u8).collect())
}

fn plot_signal(samples: &[f64], view_index: usize) -> Plot {
    let points = samples.iter().enumerate().map(|(index, &sample)| ((index + 1) as f64, sample));
    let plot = Plot::new(Axis::new("Sample"), Axis::with_range("Signal", -4.0, 4.0));
    plot.with_series("", SeriesStyle::Line, ColourRole::Category(view_index), points)
}

fn build_column_selector(source: &TableSource, experiment: &SensesExperiment) -> Panel {
    let (TableSource { selection, is_sorted, recording, .. }, outlier_count) = (source, experiment.outlier_count);
    let labels: &[&str] = match recording {
        Some(_) => &["Inputs"],
        None if selection.is_time_lagged => &["This row", "Next row"],
        None => &["View A", "View B"],
    };
    let groups = labels.iter().enumerate().map(|(view_index, label)| SelectorGroup {
        label,
        param: VIEW_KEYS[view_index],
        column_indices: selection.column_indices[view_index].clone(),
    });
    let columns = selection.table.columns.iter().map(|column| SelectorColumn {
        name: column.name.clone(),
        cells: column.preview.clone(),
        remark: column.format_remark(),
        is_usable: !matches!(column.kind, ColumnKind::Text | ColumnKind::Empty),
    });
    let selector = ColumnSelector {
        groups: groups.collect(),
        columns: columns.collect(),
        is_exclusive: !selection.is_time_lagged,
        cleared_param: recording.as_ref().map(|_| VIEW_KEYS[1]),
    };
    let mut caption = selection.format_summary();
    if outlier_count > 0 {
        caption += &format!(" Held-out outliers not scored: {outlier_count}.");
    }
    if *is_sorted {
        caption += " The rows are sorted, so they are held out at random.";
    }
    match recording.as_ref().map(|recording| &recording.trials) {
        Some(Trials { column_indices, lengths }) if !column_indices.is_empty() => {
            let names = Vec::from_iter(column_indices.iter().map(|&index| &*selection.table.columns[index].name));
            caption += &format!(" Trials, by {:.80}: {}.", names.join(" and "), lengths.len());
        }
        None if selection.is_time_lagged && experiment.params.uses_windows => {
            caption +=
                " The views have different columns, so adjacent rows are paired. Equal views get windows and a gap.";
        }
        _ => {}
    }
    caption.extend(recording.as_ref().map(|recording| format!(" {}", describe_windows(recording))));
    let title = if recording.is_some() { "Pick the recorded columns" } else { "Pick each view's columns" };
    Panel::new("columns", Column::Input, title, View::ColumnSelector(selector)).with_caption(caption)
}
