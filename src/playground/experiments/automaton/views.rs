//! The dashboard: the automaton, a held-out sequence with the inferred classes, and the learned HMM.

use std::f32::consts::PI;

use ndarray::Array2;

use super::{AutomatonExperiment, scoring::Target};
use crate::{
    datasets::automata::{AutomatonKind, convert_symbol_to_letter},
    hierarchy::{
        SymbolLevel,
        sampling::{RETAINED_POWER_FRACTION, compute_sampling_interval},
    },
    playground::{
        experiment::{Dashboard, Metrics},
        experiments::common::{
            hierarchy_views::OBJECTIVE_LABEL,
            plots::{build_matrix_view, create_chance_accuracy},
        },
        hierarchy_task::LEVEL_NAMES,
        params::Column,
        views::{Axis, Chip, ColourRole, Graph, Link, Node, Panel, Plot, ReferenceMetric, Ribbons, SeriesStyle, View},
    },
};

const MAX_SHOWN_STATE_COUNT: usize = 8;
/// A finished run whose self-transition probability is below this gets a warning.
const MIN_SELF_TRANSITION_PROBABILITY: f32 = 0.6;

/// Builds the dashboard. The experiment's cached outputs and κ sweep must be up to date.
pub(super) fn build_dashboard(experiment: &AutomatonExperiment) -> Dashboard {
    let AutomatonExperiment { params, held_out, bayes_accuracy, .. } = experiment;
    let level_index = experiment.get_active_level_index();
    let level = &experiment.levels[level_index];
    let has_one_level = params.count_levels() == 1;
    let transitions_title =
        if has_one_level { "Transitions".into() } else { format!("{}'s transitions", LEVEL_NAMES[level_index]) };
    let (sequence_panel, result_panel) = match has_one_level {
        true => (
            build_one_level_sequence_panel(experiment),
            experiment.kappa_sweep.build_panel(level.config.kappa, *bayes_accuracy),
        ),
        false => (
            build_two_level_sequence_panel(experiment),
            build_spectrum_panel(&experiment.belief_spectrum, experiment.levels.get(1)),
        ),
    };
    let pseudo_count =
        level.config.kappa * level.training_sequences.count_transitions() as f64 / level.hmm.class_count() as f64;
    Dashboard {
        objective_label: OBJECTIVE_LABEL,
        score_label: "Accuracy on sub-automata",
        supervision_note: "Told how many classes to find. Labels only name them.",
        reference_metrics: vec![
            create_chance_accuracy(2),
            ReferenceMetric {
                label: "Symbol alone",
                value: held_out.compute_accuracy(&held_out.symbols, Target::SubAutomaton),
                help: "The best prediction from the current symbol, fitted with labels.",
            },
            ReferenceMetric {
                label: "True automaton",
                value: *bayes_accuracy,
                help: "A filter with the automaton's true parameters: Bayes-optimal, given only past symbols.",
            },
        ],
        formula_values: Metrics::from([("pseudoCounts".into(), pseudo_count)]),
        warning: diagnose_level(level).filter(|_| experiment.is_finished()).map(String::from),
        panels: vec![
            build_automaton_panel(params.kind, params.switch_probability),
            sequence_panel,
            build_transition_panel(level, transitions_title),
            build_emission_panel(level, level_index),
            result_panel,
        ],
    }
}

/// Returns a warning if the classes of a trained `level` do not persist.
fn diagnose_level(level: &SymbolLevel) -> Option<&'static str> {
    (level.hmm.get_self_transition_probability() < MIN_SELF_TRANSITION_PROBABILITY)
        .then_some("These classes do not persist, so they cannot be the sub-automata.")
}

/// Returns the colour index of a `value` of `target`. The children's colours follow the two sub-automata's.
fn get_colour_index(target: Target, value: usize) -> usize {
    match target {
        Target::SubAutomaton => value,
        Target::Child => 2 + value,
    }
}

/// Returns a chip in the colour of the true `target` at each of `times`.
fn build_ground_truth_chips(experiment: &AutomatonExperiment, times: &[usize], target: Target) -> Vec<Chip> {
    let build_chip = |&time: &usize| {
        let value = target.get_value(experiment.held_out.labels.scoring[time]);
        Chip::new("", Some(get_colour_index(target, value)), 1.0)
    };
    times.iter().map(build_chip).collect()
}

/// Returns a chip for the most probable class of the level at `level_index`, at each of `times`. It has the colour of
/// the class's matched `target` value, and is transparent if the belief is uniform.
fn build_class_chips(
    experiment: &AutomatonExperiment,
    level_index: usize,
    times: &[usize],
    target: Target,
) -> Vec<Chip> {
    let Some(outputs) = experiment.cached_outputs.get(level_index) else {
        return vec![Chip::from_text(""); times.len()];
    };
    let assignment = experiment.held_out.fit_assignment(&outputs.symbols, target);
    let uniform_probability = 1.0 / outputs.beliefs.column_count as f32;
    let build_chip = |&time: &usize| {
        let class_number = outputs.symbols.scoring[time] as usize;
        let probability = outputs.beliefs.row(time)[class_number - 1];
        let opacity = (probability - uniform_probability) / (1.0 - uniform_probability).max(uniform_probability);
        let text = if experiment.params.count_levels() == 1 { class_number.to_string() } else { String::new() };
        Chip::new(text, Some(get_colour_index(target, assignment[class_number])), opacity)
    };
    times.iter().map(build_chip).collect()
}

fn build_sequence_panel(rows: Vec<(String, Vec<Chip>)>, column_count: usize) -> Panel {
    let view = View::Ribbons(Ribbons { rows, column_count });
    Panel::new("stream", Column::Model, "Filtering a held-out sequence", view)
}

/// Shows consecutive time steps: the symbol, the inferred class and the true sub-automaton.
fn build_one_level_sequence_panel(experiment: &AutomatonExperiment) -> Panel {
    const COLUMN_COUNT: usize = 30;
    const SHOWN_COUNT: usize = 4 * COLUMN_COUNT;
    let times = Vec::from_iter(((experiment.params.shown_segment - 1) * SHOWN_COUNT..).take(SHOWN_COUNT));
    let letters = times.iter().map(|&time| convert_symbol_to_letter(experiment.held_out.symbols.scoring[time]));
    let rows = vec![
        ("Symbol".into(), letters.map(Chip::from_text).collect()),
        ("Class".into(), build_class_chips(experiment, 0, &times, Target::SubAutomaton)),
        ("Truth".into(), build_ground_truth_chips(experiment, &times, Target::SubAutomaton)),
    ];
    build_sequence_panel(rows, COLUMN_COUNT)
        .with_caption("The model sees only the symbols. Its classes should change colour when the truth does.")
}

/// Shows about three time steps per dwell time: each level's class below the ground truth that it should find.
fn build_two_level_sequence_panel(experiment: &AutomatonExperiment) -> Panel {
    const COLUMN_COUNT: usize = 50;
    const SHOWN_COUNT: usize = 3 * COLUMN_COUNT;
    let stride = experiment.params.mean_dwell_time.div_ceil(3);
    let length = experiment.held_out.symbols.scoring.len();
    let indices = ((experiment.params.shown_segment - 1) * SHOWN_COUNT..).take(SHOWN_COUNT);
    let times = Vec::from_iter(indices.map(|index| index * stride % length));
    let rows = vec![
        ("True child".into(), build_ground_truth_chips(experiment, &times, Target::Child)),
        (LEVEL_NAMES[0].into(), build_class_chips(experiment, 0, &times, Target::Child)),
        ("True cycle".into(), build_ground_truth_chips(experiment, &times, Target::SubAutomaton)),
        (LEVEL_NAMES[1].into(), build_class_chips(experiment, 1, &times, Target::SubAutomaton)),
    ];
    build_sequence_panel(rows, COLUMN_COUNT).with_caption(format!(
        "A line is {} time steps. Each level should match the row above it.",
        COLUMN_COUNT * stride
    ))
}

fn build_transition_panel(level: &SymbolLevel, title: String) -> Panel {
    let class_count = level.hmm.class_count();
    let transitions = level.get_transition_matrix();
    let values = Array2::from_shape_fn((class_count, class_count), |(from, to)| transitions.row(from)[to].into());
    let [rows, columns] = ["Class", "Next class"].map(|label| Axis::with_categories(label, 1..=class_count));
    Panel::new("transitions", Column::Model, title, build_matrix_view(rows, columns, &values, 1.0))
        .with_caption("The prior increases the diagonal.")
        .with_half_width()
}

/// Shows `P(state | class)` for the most frequent states of `level`, which is at `level_index`.
fn build_emission_panel(level: &SymbolLevel, level_index: usize) -> Panel {
    let counts = level.training_sequences.count_occurrences(level.contexts.state_count());
    let is_frequent = |&state: &usize| {
        let rank = counts.iter().filter(|&&count| count > counts[state]).count();
        counts[state] > 1.0 && rank < MAX_SHOWN_STATE_COUNT
    };
    let states = Vec::from_iter((1..counts.len()).filter(is_frequent));
    let state_axis = if level_index == 0 {
        let format_state = |&state: &usize| {
            String::from_iter(level.contexts.get_symbols(state as u32).into_iter().map(convert_symbol_to_letter))
        };
        Axis::with_categories("State", states.iter().map(format_state))
    } else {
        Axis::with_categories("Level one's class", &states)
    };
    let class_count = level.hmm.class_count();
    let values = Array2::from_shape_fn((class_count, states.len()), |(class, column)| {
        level.hmm.emission_probabilities.row(states[column])[class].into()
    });
    let view = build_matrix_view(Axis::with_categories("Class", 1..=class_count), state_axis, &values, 0.6);
    Panel::new("emissions", Column::Model, "Emissions", view).with_caption("What each class pools.").with_half_width()
}

/// Plots the cumulative power `spectrum` of level one's beliefs, and the bandwidth once there is a `second_level`.
fn build_spectrum_panel(spectrum: &[(f64, f64)], second_level: Option<&SymbolLevel>) -> Panel {
    let threshold_line = [(0.0, RETAINED_POWER_FRACTION), (0.5, RETAINED_POWER_FRACTION)];
    let mut plot =
        Plot::new(Axis::with_range("Cycles per time step", 0.0, 0.5), Axis::with_range("Cumulative power", 0.0, 1.0))
            .with_series("", SeriesStyle::Dashed, ColourRole::Muted, threshold_line)
            .with_series("", SeriesStyle::Line, ColourRole::Accent, spectrum.iter().copied());
    if second_level.is_some() {
        plot = plot.with_marker(0.5 / compute_sampling_interval(spectrum) as f64, "95% below");
    }
    let caption = match second_level.map(|level| level.sampling_interval) {
        None => "It is measured when level one has finished.".into(),
        Some(1) => "Level two samples every time step.".into(),
        Some(interval) => format!("Level two samples at the Nyquist rate: every {interval} time steps."),
    };
    Panel::new("spectrum", Column::Results, "Spectrum of level one's beliefs", View::Plot(plot)).with_caption(caption)
}

/// Draws the automaton as two rings. The last node of each faces the first node of the other.
fn build_automaton_panel(kind: AutomatonKind, switch_probability: f64) -> Panel {
    const RING_RADIUS: f32 = 0.9;
    let cycles = kind.get_cycles();
    let cycle_length = cycles[0].len();
    let (ring_centres, curvature) = if cycle_length == 2 { ([1.1, 3.5], 0.4) } else { ([1.2, 3.4], 0.17) };
    let create_arrow = |node_indices, curvature, label: String| Link {
        node_indices,
        curvature,
        has_arrow: true,
        label,
        ..Link::default()
    };

    let mut nodes = Vec::new();
    let mut links = Vec::new();
    for (cycle_index, cycle) in cycles.into_iter().enumerate() {
        for (index_in_cycle, &letters) in cycle.iter().enumerate() {
            let node_index = nodes.len();
            let angle = PI * (cycle_index as f32 - (2 * index_in_cycle + 1) as f32 / cycle_length as f32);
            let position = [ring_centres[cycle_index] + RING_RADIUS * angle.cos(), 1.35 + RING_RADIUS * angle.sin()];
            nodes.push(Node::new(position, 0.27, Chip::new(letters, Some(cycle_index), 1.0)));
            if index_in_cycle + 1 < cycle_length {
                links.push(create_arrow([node_index, node_index + 1], curvature, "1".into()));
            } else {
                let [own_start, other_start] = [cycle_index, 1 - cycle_index].map(|index| index * cycle_length);
                links.push(create_arrow(
                    [node_index, own_start],
                    curvature,
                    format!("{:.2}", 1.0 - switch_probability),
                ));
                links.push(create_arrow([node_index, other_start], 0.1, format!("{switch_probability:.2}")));
            }
        }
    }
    for (centre, name) in ring_centres.into_iter().zip(["Sub-automaton A", "Sub-automaton B"]) {
        nodes.push(Node::new([centre, 2.85], 0.0, Chip::from_text(name)));
    }

    let [first, second] = cycles.map(|cycle| cycle.join(", "));
    let label = format!("An automaton that cycles through {first} or through {second}, and sometimes switches");
    let caption = match kind {
        AutomatonKind::Figure8 => "Each state emits its letter. A b could come from either side.",
        AutomatonKind::SecondOrder => "Both sides emit the same letters. Only their order differs.",
        AutomatonKind::TwoLevel => "Each node is a child, which alternates two letters.",
    };
    let graph = Graph { label, size: [4.6, 3.0], nodes, links };
    Panel::new("automaton", Column::Input, "The hidden automaton", View::Graph(graph)).with_caption(caption)
}
