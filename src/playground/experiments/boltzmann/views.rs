//! The dashboard: a row of modules with one blank, its settling, and the learned energies and lateral weights.

use ndarray::{Array3, s};

use super::{
    BoltzmannTask,
    params::{BoltzmannParams, NegativeKind},
    tables::build_comparison_panels,
};
use crate::{
    data::Inputs,
    datasets::{SyntheticDataset, shifts::BIT_COUNT},
    math::linalg::{build_matrix, get_contiguous_slice},
    objectives::{BatchContext, boltzmann::MeanFieldConfig},
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, Metrics},
        experiments::common::{
            binary_shifts::{compute_bayes_baseline, draw_bit_rows},
            network_diagram::{NetworkDiagram, TuningSweep},
            plots::build_matrix_view,
        },
        params::Column,
        training_context::TrainingContext,
        views::{Axis, ColourRole, Drag, Image, Outline, Panel, Plot, ReferenceMetric, SeriesStyle, Shading, View},
    },
};

/// Pixels from the start of one module's patch to the next, in the input panel.
const PATCH_STRIDE: usize = BIT_COUNT + 2;
/// The brightness of gaps and of the blank module: midway between 0 and 1.
const BLANK_BRIGHTNESS: f32 = 0.5;
const HISTOGRAM_BIN_COUNT: usize = 24;

/// The parts of the dashboard that do not depend on the weights.
pub struct ViewCache {
    diagram: NetworkDiagram,
    /// Raw inputs `[1, module, input]`, with no module blank.
    test_example: Inputs,
    baselines: Vec<ReferenceMetric>,
}

impl ViewCache {
    pub(super) fn new(task: &BoltzmannTask, context: &TrainingContext, params: &BoltzmannParams) -> Self {
        let dataset = &task.positive_dataset;
        let test_example =
            dataset.render_latent_sweep(&[params.test_shift], 1, task.module_count, &context.create_display_rng(2));
        let tuning = TuningSweep::from_dataset(context, dataset, Axis::new("Shift (px)"), &[-1.0, 0.0, 1.0]);
        let module_index = params.network.get_shown_module_index();
        let bayes_baseline = (!dataset.is_single_dot).then(|| compute_bayes_baseline(&dataset.shift_dataset));
        Self {
            diagram: NetworkDiagram::new(context, module_index, test_example.clone(), draw_bit_rows, tuning),
            test_example,
            baselines: task.classes.compute_baselines(context, bayes_baseline),
        }
    }
}

pub(super) fn build_dashboard(
    task: &BoltzmannTask,
    context: &TrainingContext,
    evaluation: &Evaluation,
    cache: &mut ViewCache,
    params: &BoltzmannParams,
) -> Dashboard {
    let module_index = cache.diagram.module_index;
    let blank_index = params.get_blank_module_index();
    let mut logits = task.centre_outputs(context.predict_batch(cache.test_example.clone()), 0, evaluation);
    if let Some(blank_index) = blank_index {
        logits.slice_mut(s![blank_index, .., ..]).fill(0.0);
    }
    let trace = trace_settling(task, context, &logits);

    let mut network_panel = build_network_panel(task, context, evaluation, &mut cache.diagram);
    if blank_index == Some(module_index) {
        blank_shown_module(&mut network_panel, &trace[trace.len() - 1].states);
    }
    let mut panels = vec![
        build_input_panel(&cache.test_example, blank_index),
        network_panel,
        build_state_panel(task, evaluation, &trace, blank_index, module_index),
        build_free_energy_panel(&trace),
    ];
    if let Some(table_panels) = build_comparison_panels(task, evaluation, params) {
        panels.extend(table_panels);
    } else {
        let held_out_logits = task.compute_logits(&evaluation.held_out, evaluation);
        let predictions = evaluation.held_out.pair_with_ground_truth(&held_out_logits);
        panels.extend([
            build_energy_histogram_panel(task, context, &evaluation.held_out),
            build_lateral_weight_panel(task, context, module_index),
            task.classes.build_confusion_panel(context, predictions, module_index),
        ]);
    }

    let fill_in_accuracy = ReferenceMetric {
        label: "Blank filled in",
        value: task.compute_fill_in_accuracy(context, evaluation),
        help: "How often a blank module settles on the true shift, from its neighbours alone.",
    };
    let [feed_forward_term, lateral_term, entropy_term] = trace[trace.len() - 1].free_energy_terms;
    Dashboard {
        objective_label: "Log likelihood ratio (nats)",
        score_label: "Accuracy of one module",
        supervision_note: match (task.positive_dataset.is_single_dot, params.negative_kind) {
            (true, NegativeKind::CrossOver) => "Told which examples are negative. No dot is left to hold out.",
            (true, _) => "Labels only name the units. No dot is left to hold out.",
            (false, NegativeKind::CrossOver) => "Told which examples are negative. Labels only name the units.",
            (false, NegativeKind::None) => "Labels only name the units.",
            (false, NegativeKind::Sampled) => "It samples its own negatives. Labels only name the units.",
        },
        reference_metrics: cache.baselines.iter().cloned().chain([fill_in_accuracy]).collect(),
        formula_values: Metrics::from([
            ("fromBelow".into(), -feed_forward_term),
            ("fromNeighbours".into(), -lateral_term),
            ("fromEntropy".into(), -entropy_term),
        ]),
        warning: (params.negative_kind == NegativeKind::None)
            .then(|| "With no negative examples, nothing rewards finding the shift.".into()),
        panels,
    }
}

/// Shows every module's bits above their shifted copy. The module at `blank_index` is grey.
fn build_input_panel(example: &Inputs, blank_index: Option<usize>) -> Panel {
    let module_count = example.dim().1;
    let render_row = |first_input_index: usize| {
        let render_pixel = |x: usize| {
            let (module_index, bit_index) = (x / PATCH_STRIDE, x % PATCH_STRIDE);
            let is_visible = bit_index < BIT_COUNT && Some(module_index) != blank_index;
            if is_visible { example[[0, module_index, first_input_index + bit_index]] } else { BLANK_BRIGHTNESS }
        };
        (0..(module_count - 1) * PATCH_STRIDE + BIT_COUNT).map(render_pixel).collect()
    };
    let build_outline = |module_index: usize| {
        let label = match module_count {
            _ if Some(module_index) == blank_index => "Blank".into(),
            ..=5 => format!("Module {}", module_index + 1),
            _ => (module_index + 1).to_string(),
        };
        Outline { start: module_index * PATCH_STRIDE, width: BIT_COUNT, label }
    };
    let image = Image {
        outlines: (0..module_count).map(build_outline).collect(),
        drag: Some(Drag { param: "blank", per_pixel: 1.0 / PATCH_STRIDE as f64 }),
        ..Image::from_rows(Shading::Light, [("Bits", render_row(0)), ("Copy", render_row(BIT_COUNT))])
    };
    Panel::new("bits", Column::Input, "Different bits, the same shift", View::Image(image))
        .with_caption("Drag sideways to blank another module.")
}

/// Shows one module, with its outputs converted to feed-forward states.
fn build_network_panel(
    task: &BoltzmannTask,
    context: &TrainingContext,
    evaluation: &Evaluation,
    diagram: &mut NetworkDiagram,
) -> Panel {
    let module_index = diagram.module_index;
    let (mut panel, _) = diagram.build_panel_with(context, |outputs| {
        // The tuning sweep's outputs are those of the shown module alone.
        let first_module_index = if outputs.dim().0 == 1 { module_index } else { 0 };
        task.compute_feed_forward_states(&task.centre_outputs(outputs, first_module_index, evaluation))
    });
    if let View::Network(view) = &mut panel.view {
        view.coupling = "lateral weights".into();
    }
    panel.with_caption("A tile is a unit's weights (blue +, orange −). Point at one for its tuning.")
}

/// Removes the input and the hidden activations from `network_panel`, and takes its outputs from
/// `settled_states[module, unit]`.
fn blank_shown_module(network_panel: &mut Panel, settled_states: &[f64]) {
    let View::Network(view) = &mut network_panel.view else { panic!("panel {} has no network view", network_panel.id) };
    view.input = draw_bit_rows(&[BLANK_BRIGHTNESS; 2 * BIT_COUNT]);
    let (output_layer, hidden_layers) = view.layers.split_last_mut().expect("a network has an output layer");
    for unit in hidden_layers.iter_mut().flat_map(|layer| &mut layer.units) {
        unit.activation = 0.0;
    }
    let module_states = &settled_states[view.shown_module * output_layer.units.len()..];
    for (unit, &state) in output_layer.units.iter_mut().zip(module_states) {
        unit.activation = state;
    }
    network_panel.caption = "This module is blank, so its outputs come from its neighbours alone.".into();
}

/// The machine's state for one example, after some number of mean-field iterations.
struct SettlingStep {
    /// `[module, unit]`.
    states: Vec<f64>,
    /// Feed-forward, lateral and entropy.
    free_energy_terms: [f64; 3],
}

/// Settles the machine on `logits[module, unit, 0]`. Entry `i` of the result is the state after `i` iterations.
fn trace_settling(task: &BoltzmannTask, context: &TrainingContext, logits: &Array3<f64>) -> Vec<SettlingStep> {
    let machine = task.create_machine(context, 1);
    let logits = &get_contiguous_slice(logits.view());
    let run_iterations = |iteration_count| {
        let states = machine.compute_states(logits, Some(MeanFieldConfig { iteration_count, ..task.mean_field }));
        let free_energy_terms = machine.compute_free_energy_terms(logits, &states).map(|values| values[0]);
        SettlingStep { states, free_energy_terms }
    };
    (0..=task.mean_field.iteration_count).map(run_iterations).collect()
}

fn create_iteration_axis(trace: &[SettlingStep]) -> Axis {
    Axis::with_range("Settling iteration", 0.0, (trace.len() - 1) as f64)
}

/// Plots the states of the blank module during settling or, if none is blank, those of the shown module.
fn build_state_panel(
    task: &BoltzmannTask,
    evaluation: &Evaluation,
    trace: &[SettlingStep],
    blank_index: Option<usize>,
    shown_module_index: usize,
) -> Panel {
    let module_index = blank_index.unwrap_or(shown_module_index);
    let unit_count = task.classes.output_size;
    let assignment = task.fit_assignment(evaluation);
    let mut plot = Plot::new(create_iteration_axis(trace), Axis::with_range("State of each output unit", 0.0, 1.0));
    for unit_index in 0..unit_count {
        let class_name = &task.classes.names[assignment.get_class_index(module_index, unit_index)];
        let label = format!("Unit {} → {class_name}", unit_index + 1);
        let states = trace.iter().map(|step| step.states[module_index * unit_count + unit_index]);
        let points = (0..).map(f64::from).zip(states);
        plot = plot.with_series(label, SeriesStyle::Line, ColourRole::Category(unit_index), points);
    }
    let title = match blank_index {
        Some(_) => "The blank fills in".into(),
        None => format!("Module {} settles", module_index + 1),
    };
    Panel::new("filling", Column::Input, title, View::Plot(plot)).with_half_width()
}

/// Plots the total free energy during settling.
fn build_free_energy_panel(trace: &[SettlingStep]) -> Panel {
    let energies = Vec::from_iter(trace.iter().map(|step| step.free_energy_terms.iter().sum::<f64>()));
    let axis_max = energies[0].ceil();
    let plot =
        Plot::new(create_iteration_axis(trace), Axis::with_range("Free energy of the row", axis_max - 1.0, axis_max))
            .with_series("", SeriesStyle::Line, ColourRole::Reference, (0..).map(f64::from).zip(energies));
    Panel::new("freeEnergy", Column::Input, "Free energy", View::Plot(plot)).with_half_width()
}

/// Shows histograms of the free energies of the positive and the negative examples of `set`.
fn build_energy_histogram_panel(task: &BoltzmannTask, context: &TrainingContext, set: &EvaluatedSet) -> Panel {
    let example_indices = Vec::from_iter(0..set.outputs.dim().2 as u32);
    let batch_context = BatchContext::for_evaluation(&example_indices);
    let batch = task.objective.clamp_batch(set.outputs.view(), context.head(), &batch_context);
    let min = batch.free_energies.iter().copied().fold(f64::INFINITY, f64::min);
    let max = batch.free_energies.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let bin_width = (max - min).max(1.0) / HISTOGRAM_BIN_COUNT as f64;

    let axis_max = min + (HISTOGRAM_BIN_COUNT + 1) as f64 * bin_width;
    let energy_axis = Axis::with_range("Free energy (lower is likelier)", min - bin_width, axis_max);
    let mut plot = Plot::new(energy_axis, Axis::with_range("Fraction", 0.0, 0.2));
    for (label, is_positive_series, colour) in
        [("Positive examples", true, ColourRole::Accent), ("Negative examples", false, ColourRole::Muted)]
    {
        let mut counts = [0.0; HISTOGRAM_BIN_COUNT];
        for (energy, &is_positive) in batch.free_energies.iter().zip(&batch.is_positive) {
            if is_positive == is_positive_series {
                counts[(((energy - min) / bin_width) as usize).min(HISTOGRAM_BIN_COUNT - 1)] += 1.0;
            }
        }
        let total: f64 = counts.iter().sum();
        if total > 0.0 {
            let bars = (0..HISTOGRAM_BIN_COUNT).map(|bin| (min + (bin as f64 + 0.5) * bin_width, counts[bin] / total));
            plot = plot.with_series(label, SeriesStyle::Bars, colour, bars);
        }
    }
    Panel::new("energies", Column::Results, "Positive examples should lie lowest", View::Plot(plot))
}

/// Shows the lateral weights between the module at `module_index` and a neighbour.
fn build_lateral_weight_panel(task: &BoltzmannTask, context: &TrainingContext, module_index: usize) -> Panel {
    let machine = task.create_machine(context, 1);
    let left_index = module_index.min(task.module_count - 2);
    let weights = machine.lateral_weights[machine.get_link_range(left_index)].to_vec();
    let max_weight = weights.iter().copied().fold(1.0, f64::max);
    let weights = build_matrix((machine.unit_count, machine.unit_count), weights);
    let [rows, columns] = [left_index, left_index + 1]
        .map(|index| Axis::with_categories(format!("Module {}", index + 1), 1..=machine.unit_count));
    let view = build_matrix_view(rows, columns, &weights, max_weight);
    Panel::new("lateral", Column::Results, "Lateral weights", view).with_half_width()
}
