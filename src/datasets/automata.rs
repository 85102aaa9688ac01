//! Stochastic automata that cycle within one of two sub-automata and occasionally switch (Dean, Figure 8).

use crate::math::{
    random::{Rng, sample_weighted_index},
    vectors::RowMajorMatrix,
};

/// The topology of an automaton.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AutomatonKind {
    /// Dean's Figure 8: the sub-automata share one of their two letters.
    Figure8,
    /// The sub-automata emit the same letters in different orders.
    SecondOrder,
    /// Each node of a sub-automaton is a child automaton, which alternates two letters.
    TwoLevel,
}

impl AutomatonKind {
    /// Returns the cycle of nodes of each sub-automaton. A node of several letters is itself a cycle, called a child.
    pub fn get_cycles(self) -> [&'static [&'static str]; 2] {
        match self {
            Self::Figure8 => [&["a", "b"], &["b", "c"]],
            Self::SecondOrder => [&["a", "b", "c"], &["a", "c", "b"]],
            Self::TwoLevel => [&["ab", "bc"], &["bc", "cd"]],
        }
    }
}

/// Maps symbol 1 to `a`, 2 to `b`, and so on. Symbol 0 is the blank, which has no letter.
pub fn convert_symbol_to_letter(symbol: u32) -> char {
    char::from(b'a' - 1 + symbol as u8)
}

/// A hidden Markov model with one state for each letter of each node.
pub struct StochasticAutomaton {
    /// Transition probabilities, `[state, next state]`.
    pub transitions: RowMajorMatrix,
    /// Emission probabilities, `[symbol, state]`.
    pub emissions: RowMajorMatrix,
    /// The ground truth of each state.
    pub state_labels: Vec<StateLabel>,
}

/// The parts of the automaton to which a hidden state belongs.
#[derive(Clone, Copy)]
pub struct StateLabel {
    /// The sub-automaton: 0 or 1.
    pub cycle_index: usize,
    /// The child, identified by the first letter of the state's node (0 for `a`).
    pub child_index: usize,
}

/// Emitted symbols, with the ground truth of each.
pub struct LabelledSequence {
    /// One symbol per time step, from 1.
    pub symbols: Vec<u32>,
    /// The label of the state that emitted each symbol.
    pub labels: Vec<StateLabel>,
}

impl StochasticAutomaton {
    /// At the end of each cycle the automaton switches sub-automaton with `switch_probability`. A child is active for
    /// `mean_dwell_time` time steps on average. A symbol is replaced by a uniform one with `noise_probability`.
    pub fn new(kind: AutomatonKind, switch_probability: f32, mean_dwell_time: f32, noise_probability: f32) -> Self {
        let cycles = kind.get_cycles();
        let letters = cycles.concat().concat().into_bytes();
        let state_count = letters.len();
        let states_per_cycle = state_count / 2;
        let states_per_node = cycles[0][0].len();
        let get_node_start = |state: usize| state / states_per_node * states_per_node;
        let get_letter_index = |state: usize| usize::from(letters[state] - b'a');

        let node_exit_probability = if states_per_node == 1 { 1.0 } else { states_per_node as f32 / mean_dwell_time };
        let mut transitions = RowMajorMatrix::zeros(state_count, state_count);
        for (state, row) in transitions.iter_rows_mut().enumerate() {
            let next_state = state + 1;
            let advance_probability = if next_state % states_per_node == 0 { node_exit_probability } else { 1.0 };
            row[get_node_start(state)] += 1.0 - advance_probability;
            if next_state % states_per_cycle == 0 {
                row[next_state - states_per_cycle] += advance_probability * (1.0 - switch_probability);
                row[next_state % state_count] += advance_probability * switch_probability;
            } else {
                row[next_state] += advance_probability;
            }
        }

        let alphabet_size = 1 + (0..state_count).map(get_letter_index).max().unwrap_or(0);
        let emissions = RowMajorMatrix::from_fn(alphabet_size + 1, state_count, |symbol, state| {
            if symbol == 0 {
                return 0.0;
            }
            let is_state_letter = symbol == get_letter_index(state) + 1;
            noise_probability / alphabet_size as f32 + (1.0 - noise_probability) * f32::from(is_state_letter)
        });

        let get_label = |state: usize| StateLabel {
            cycle_index: state / states_per_cycle,
            child_index: get_letter_index(get_node_start(state)),
        };
        Self { transitions, emissions, state_labels: (0..state_count).map(get_label).collect() }
    }

    /// Returns the number of symbols, including the blank, which is never emitted.
    pub fn get_symbol_count(&self) -> usize {
        self.emissions.row_count()
    }

    /// Samples `length` time steps, after a uniformly random initial state.
    pub fn sample_sequence(&self, length: usize, rng: &mut Rng) -> LabelledSequence {
        let emissions_by_state = self.emissions.to_transposed();
        let mut state = sample_weighted_index(rng, &vec![1.0; self.state_labels.len()]);
        let sample_step = |_| {
            state = sample_weighted_index(rng, self.transitions.row(state));
            (sample_weighted_index(rng, emissions_by_state.row(state)) as u32, self.state_labels[state])
        };
        let (symbols, labels) = (0..length).map(sample_step).unzip();
        LabelledSequence { symbols, labels }
    }
}
