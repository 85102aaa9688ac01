//! Scoring on two held-out sequences: classes are matched to labels on one, and accuracy is measured on the other.

use crate::{
    datasets::automata::{StateLabel, StochasticAutomaton},
    hierarchy::{Hmm, SymbolLevel, Transitions},
    math::{
        random::{Purpose, create_rng},
        vectors::{RowMajorMatrix, find_max_index},
    },
};

/// An upper bound on every symbol, class number and label.
const VALUE_LIMIT: usize = 6;

/// The part of the ground truth that is predicted.
#[derive(Clone, Copy)]
pub enum Target {
    SubAutomaton,
    Child,
}

impl Target {
    /// Returns this target's value in a hidden state with the given `label`.
    pub fn get_value(self, label: StateLabel) -> usize {
        match self {
            Self::SubAutomaton => label.cycle_index,
            Self::Child => label.child_index,
        }
    }
}

/// One value for each time step of both held-out sequences.
pub struct SequencePair<T> {
    /// The sequence on which classes are matched to labels.
    pub fitting: Vec<T>,
    /// The sequence that is scored and shown.
    pub scoring: Vec<T>,
}

/// A level's results on the held-out sequences.
pub struct LevelOutputs {
    /// `[time, class]`, on the scoring sequence.
    pub beliefs: RowMajorMatrix,
    /// The most probable class, counted from 1.
    pub symbols: SequencePair<u32>,
}

impl LevelOutputs {
    /// Runs `level` on the input symbols `inputs`.
    pub fn infer(level: &SymbolLevel, inputs: &SequencePair<u32>) -> Self {
        let fitting = SymbolLevel::convert_to_symbols(&level.infer_beliefs(&inputs.fitting));
        let beliefs = level.infer_beliefs(&inputs.scoring);
        Self { symbols: SequencePair { fitting, scoring: SymbolLevel::convert_to_symbols(&beliefs) }, beliefs }
    }
}

/// The automaton's held-out symbols, with their ground truth.
pub struct HeldOutSequences {
    pub symbols: SequencePair<u32>,
    pub labels: SequencePair<StateLabel>,
}

impl HeldOutSequences {
    /// Samples two sequences of `length` time steps each.
    pub fn sample(automaton: &StochasticAutomaton, length: usize, seed: u32) -> Self {
        let [fitting, scoring] =
            [0, 1].map(|index| automaton.sample_sequence(length, &mut create_rng(seed, Purpose::HeldOut, index)));
        Self {
            symbols: SequencePair { fitting: fitting.symbols, scoring: scoring.symbols },
            labels: SequencePair { fitting: fitting.labels, scoring: scoring.labels },
        }
    }

    /// Returns, for each value of `outputs`, the most frequent value of `target` in the fitting sequence.
    pub fn fit_assignment(&self, outputs: &SequencePair<u32>, target: Target) -> Vec<usize> {
        let mut counts = RowMajorMatrix::zeros(VALUE_LIMIT, VALUE_LIMIT);
        for (&output, &label) in outputs.fitting.iter().zip(&self.labels.fitting) {
            counts.row_mut(output as usize)[target.get_value(label)] += 1.0;
        }
        counts.iter_rows().map(find_max_index).collect()
    }

    /// Returns the accuracy with which `outputs`, after [`Self::fit_assignment`], predict `target`.
    pub fn compute_accuracy(&self, outputs: &SequencePair<u32>, target: Target) -> f64 {
        let assignment = self.fit_assignment(outputs, target);
        let correct_count = (outputs.scoring.iter().zip(&self.labels.scoring))
            .filter(|&(&output, &label)| assignment[output as usize] == target.get_value(label))
            .count();
        correct_count as f64 / outputs.scoring.len() as f64
    }

    /// Returns the accuracy on the sub-automaton of a forward filter with the true parameters of `automaton`.
    pub fn compute_bayes_accuracy(&self, automaton: &StochasticAutomaton) -> f64 {
        let hmm = Hmm {
            initial_probabilities: vec![1.0; automaton.state_labels.len()],
            transitions: Transitions::Dense(automaton.transitions.clone()),
            emission_probabilities: automaton.emissions.clone(),
        };
        let predict_cycle = |state_probabilities: &[f32]| {
            let states = state_probabilities.iter().zip(&automaton.state_labels);
            let second_cycle_probability: f32 = states.map(|(p, label)| p * label.cycle_index as f32).sum();
            u32::from(second_cycle_probability > 0.5)
        };
        let [fitting, scoring] = [&self.symbols.fitting, &self.symbols.scoring]
            .map(|symbols| hmm.filter_sequence(symbols).iter_rows().map(predict_cycle).collect());
        self.compute_accuracy(&SequencePair { fitting, scoring }, Target::SubAutomaton)
    }
}
