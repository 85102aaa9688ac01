//! The dashboard of the moving corner: a clip, the learned suffix tree, and its pairs as arrows between positions.

use std::f32::consts::TAU;

use super::params::ContextsParams;
use crate::{
    datasets::corners::{FRAME_SIZE, PIXEL_COUNT, render_corner, sample_trajectory},
    hierarchy::{BeliefPropagation, Subnet},
    math::{random::Rng, vectors::find_max_index},
    playground::{
        experiment::{Dashboard, Metrics},
        experiments::common::hierarchy_views::{OBJECTIVE_LABEL, build_animation, compute_reference_metrics},
        hierarchy_context::HierarchyContext,
        params::Column,
        views::{Chip, Graph, Link, Node, Palette, Panel, RasterView, Ribbons, View},
    },
};

/// A composite state of the subnet, which is a node of its suffix tree.
struct SuffixState {
    /// The corner's recent positions, newest first. Empty at the root.
    positions: Vec<usize>,
    /// The most probable class, or `None` if the state has not been clustered.
    class_index: Option<usize>,
    class_probability: f32,
}

impl SuffixState {
    /// Returns true if this state is `other` or one of its ancestors in the tree.
    fn is_suffix_of(&self, other: &Self) -> bool {
        other.positions.starts_with(&self.positions)
    }

    /// Returns a chip with `text`, in the colour of this state's class.
    fn build_chip(&self, text: impl Into<String>) -> Chip {
        Chip::new(text, self.class_index, self.class_probability)
    }
}

/// Describes each state of `subnet`, by index. Before there is a subnet, lists the root and each single position.
fn list_states(subnet: Option<&Subnet>) -> Vec<SuffixState> {
    let Some(subnet) = subnet else {
        let histories = [Vec::new()].into_iter().chain((0..PIXEL_COUNT).map(|position| vec![position]));
        return histories
            .map(|positions| SuffixState { positions, class_index: None, class_probability: 0.0 })
            .collect();
    };
    let symbols_by_position = Vec::from_iter((0..PIXEL_COUNT).map(|position| {
        let pattern = Vec::from_iter(render_corner(position).iter().map(|&pixel| u16::from(pixel > 0)));
        subnet.observation_model.find_exact_state(&pattern)
    }));
    let find_position = |symbol: u32| symbols_by_position.iter().position(|&other| other == Some(symbol));
    // Includes class 0, the blank.
    let class_count = if subnet.is_clustered() { subnet.prior().len() as u16 } else { 0 };
    let describe_state = |state: u32| {
        let probabilities = Vec::from_iter((1..class_count).map(|class| subnet.get_class_probability(state, class)));
        let best_index = find_max_index(&probabilities);
        let class_probability = probabilities.get(best_index).copied().unwrap_or(0.0);
        // A state that never occurred during clustering has a uniform distribution.
        let is_clustered = class_probability * probabilities.len() as f32 > 1.2 || class_probability > 0.99;
        SuffixState {
            positions: subnet.automaton.get_symbols(state).into_iter().rev().filter_map(find_position).collect(),
            class_index: is_clustered.then_some(best_index),
            class_probability,
        }
    };
    (0..subnet.automaton.state_count() as u32).map(describe_state).collect()
}

/// Builds the dashboard for a corner that moves in the test direction.
pub fn build_dashboard(context: &mut HierarchyContext, params: &ContextsParams) -> Dashboard {
    let positions = sample_shown_positions(params, &mut context.create_display_rng(1));
    let frames = Vec::from_iter(positions.iter().map(|position| position.map_or(vec![0; PIXEL_COUNT], render_corner)));
    let states = list_states(context.hierarchy.levels[0].subnets.first());
    let beliefs = BeliefPropagation::new(context.hierarchy.get_initialised_levels()).infer_last_level(&frames);
    let active_states = Vec::from_iter((0..frames.len()).map(|time| {
        let state_index = beliefs.get(time).map_or(0, |units| units[0].states[0].0 as usize);
        &states[state_index]
    }));

    let frame_views =
        frames.into_iter().map(|frame| View::Raster(RasterView::new("The corner", Palette::Ink, FRAME_SIZE, frame)));
    let tree = build_tree_graph(&states);
    let tree_views = active_states.iter().map(|active| View::Graph(highlight_path(tree.clone(), &states, active)));
    let [pair_count, triple_count] =
        [2, 3].map(|length| states.iter().filter(|state| state.positions.len() == length).count());
    let tree_title = format!("Suffix tree: {pair_count} pairs, {triple_count} triples");
    let tree_caption = match context.hierarchy.describe_next_step() {
        Some(description) => format!("The subnet is {description}."),
        None if pair_count == 0 => "One ring: where the corner is. Colour: class.".into(),
        None => "Inner ring: where the corner is. Outer ring: where it was. Colour: class.".into(),
    };
    let pairs_title =
        if pair_count == 0 { "No pairs have been learned" } else { "Each learned pair, coloured by its class" };
    Dashboard {
        objective_label: OBJECTIVE_LABEL,
        score_label: "Purity by direction",
        supervision_note: "Labels only name the classes. Tests last 2 frames or more.",
        reference_metrics: compute_reference_metrics(context),
        formula_values: Metrics::from([("pairs".into(), pair_count as f64), ("triples".into(), triple_count as f64)]),
        warning: None,
        panels: vec![
            Panel::new("field", Column::Input, "A corner crosses the field", build_animation(frame_views, true))
                .with_caption("Its 16 positions are the symbols A to P, row by row."),
            build_sequence_panel(&positions, &active_states),
            Panel::new("tree", Column::Model, tree_title, build_animation(tree_views, false))
                .with_caption(tree_caption),
            Panel::new("arrows", Column::Results, pairs_title, View::Graph(build_pair_graph(&states))),
        ],
    }
}

/// Samples the corner's position in each frame shown, or `None` for a blank frame: one trajectory across the whole
/// frame and, with re-entry, a second one that starts off the first.
fn sample_shown_positions(params: &ContextsParams, rng: &mut Rng) -> Vec<Option<usize>> {
    let direction_index = params.test_direction.0;
    let mut trajectories = vec![sample_trajectory(direction_index, FRAME_SIZE, rng)];
    while params.has_reentry && trajectories.len() == 1 {
        let candidate = sample_trajectory(direction_index, FRAME_SIZE - 1, rng);
        if !trajectories[0].contains(&candidate[0]) {
            trajectories.push(candidate);
        }
    }
    trajectories.into_iter().flat_map(|trajectory| trajectory.into_iter().map(Some).chain([None])).collect()
}

fn convert_position_to_letter(position: usize) -> char {
    char::from(b'A' + position as u8)
}

/// Shows each frame's symbol, from `positions`, above its state and class, from `active_states`.
fn build_sequence_panel(positions: &[Option<usize>], active_states: &[&SuffixState]) -> Panel {
    let symbol_chips =
        positions.iter().map(|position| Chip::from_text(position.map_or('·', convert_position_to_letter)));
    let state_chips = active_states.iter().map(|state| {
        Chip::from_text(String::from_iter(state.positions.iter().rev().copied().map(convert_position_to_letter)))
    });
    let class_chips = (active_states.iter())
        .map(|state| state.build_chip(state.class_index.map_or(String::new(), |index| (index + 1).to_string())));
    let rows = vec![
        ("Symbol".into(), symbol_chips.collect()),
        ("State".into(), state_chips.collect()),
        ("Class".into(), class_chips.collect()),
    ];
    let view = View::Ribbons(Ribbons { rows, column_count: positions.len() });
    Panel::new("stream", Column::Input, "The clip's states and classes", view)
}

/// Lays the suffix tree out radially, with one node for each of `states`. The leaves are evenly spaced in angle, and
/// every other node lies at the mean angle of the leaves below it.
fn build_tree_graph(states: &[SuffixState]) -> Graph {
    const CENTRE: f32 = 1.05;
    let is_leaf = |state: &&SuffixState| states.iter().filter(|other| state.is_suffix_of(other)).count() == 1;
    let leaves = Vec::from_iter(states.iter().filter(is_leaf));
    let ring_count = states.iter().map(|state| state.positions.len()).fold(2, usize::max);
    let build_node = |state: &SuffixState| {
        let depth = state.positions.len();
        let preceding_leaf_count = leaves.iter().filter(|leaf| leaf.positions < state.positions).count() as f32;
        let own_leaf_count = leaves.iter().filter(|leaf| state.is_suffix_of(leaf)).count() as f32;
        let angle = TAU * (preceding_leaf_count + own_leaf_count / 2.0) / leaves.len() as f32;
        let distance = (depth as f32 / ring_count as f32).powf(0.7);
        let radius = [0.03, 0.055, 0.036][depth.min(2)];
        let text = String::from_iter(state.positions.last().copied().map(convert_position_to_letter));
        Node::new([CENTRE + distance * angle.sin(), CENTRE - distance * angle.cos()], radius, state.build_chip(text))
    };
    let build_parent_link = |(state_index, state): (usize, &SuffixState)| {
        let (_, parent_positions) = state.positions.split_last()?;
        let parent_index = states.iter().position(|other| other.positions == parent_positions)?;
        Some(Link { node_indices: [parent_index, state_index], ..Link::default() })
    };
    Graph {
        label: format!("A suffix tree with {} contexts", states.len() - 1),
        size: [2.0 * CENTRE; 2],
        nodes: states.iter().map(build_node).collect(),
        links: states.iter().enumerate().filter_map(build_parent_link).collect(),
    }
}

/// Highlights the nodes and links of `tree`, the graph of `states`, from the root to `active_state`.
fn highlight_path(mut tree: Graph, states: &[SuffixState], active_state: &SuffixState) -> Graph {
    for (node, state) in tree.nodes.iter_mut().zip(states) {
        node.is_highlighted = state.is_suffix_of(active_state);
    }
    for link in &mut tree.links {
        link.is_highlighted = states[link.node_indices[1]].is_suffix_of(active_state);
    }
    tree
}

/// Draws the grid of positions, with an arrow for each of `states` that is a pair of positions.
fn build_pair_graph(states: &[SuffixState]) -> Graph {
    let build_node = |position: usize| {
        let letter = convert_position_to_letter(position);
        let state = states.iter().find(|state| state.positions == [position]);
        let chip = state.map_or(Chip::from_text(letter), |state| state.build_chip(letter));
        Node::new([0.16 + (position % FRAME_SIZE) as f32, 0.16 + (position / FRAME_SIZE) as f32], 0.13, chip)
    };
    let build_arrow = |state: &SuffixState| {
        let [current, previous] = state.positions[..] else { return None };
        let node_indices = [previous, current];
        Some(Link { node_indices, curvature: 0.07, has_arrow: true, class: state.class_index, ..Link::default() })
    };
    Graph {
        label: "The corner's positions, with an arrow for each move that the suffix tree holds".into(),
        size: [FRAME_SIZE as f32 - 0.68; 2],
        nodes: (0..PIXEL_COUNT).map(build_node).collect(),
        links: states.iter().filter_map(build_arrow).collect(),
    }
}
