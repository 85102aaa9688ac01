//! A single subnet whose input is one long sequence of discrete symbols (Dean, sections 5 and 5.1).

use super::{
    ClusteringConfig, ContextCounter, Hmm, StateClustering, StateDict, StateSequences, SuffixAutomaton, Transitions,
};
use crate::{
    error::Result,
    math::{
        random::Rng,
        vectors::{RowMajorMatrix, find_max_index},
    },
};

/// The suffix tree holds single symbols and pairs.
const MAX_CONTEXT_LENGTH: usize = 2;
/// The log-likelihood gain, in nats, that a pair needs to enter the suffix tree.
const CONTEXT_GAIN_THRESHOLD: f64 = 5.0;
/// The training sequence is split into this many, so that the initial probabilities have more than one observation.
const SEGMENT_COUNT: usize = 10;

/// An HMM with an inertial prior, which clusters the context states of a symbol sequence into classes.
///
/// Levels can be stacked: [`Self::convert_to_symbols`] turns one level's beliefs into the next one's input.
#[derive(Clone)]
pub struct SymbolLevel {
    /// Maps symbols to the context states that `hmm` observes.
    pub contexts: SuffixAutomaton,
    /// The level reads one symbol in this many time steps.
    pub sampling_interval: usize,
    /// The context states of the subsampled training sequence.
    pub training_sequences: StateSequences,
    /// Its `has_dense_transitions` is true.
    pub config: ClusteringConfig,
    /// Its hidden states are the classes.
    pub hmm: Hmm,
}

impl SymbolLevel {
    /// Initialises a level on the training sequence `symbols`, without running EM.
    ///
    /// # Panics
    ///
    /// If `config.has_dense_transitions` is false.
    pub fn new(
        symbols: &[u32],
        contexts: SuffixAutomaton,
        sampling_interval: usize,
        config: ClusteringConfig,
        rng: Rng,
    ) -> Self {
        assert!(config.has_dense_transitions, "a SymbolLevel needs has_dense_transitions");
        let states = compute_context_states(&contexts, sampling_interval, symbols);
        let mut training_sequences = StateSequences::default();
        for segment in states.chunks(states.len().div_ceil(SEGMENT_COUNT)) {
            training_sequences.push_sequence(segment);
        }
        let hmm = initialise_hmm(config, &training_sequences, &contexts, rng);
        Self { contexts, sampling_interval, training_sequences, config, hmm }
    }

    /// Learns a suffix tree from `symbols`, which are below `symbol_count`, for use as a level's `contexts`.
    pub fn learn_contexts(symbols: &[u32], symbol_count: usize) -> SuffixAutomaton {
        let one_hot_distributions = Vec::from_iter(symbols.iter().map(|&symbol| (symbol, 1.0)));
        let mut counter = ContextCounter::new(symbol_count, MAX_CONTEXT_LENGTH);
        counter.add_sequence(one_hot_distributions.chunks(1));
        counter.build_automaton(CONTEXT_GAIN_THRESHOLD, symbol_count * symbol_count)
    }

    /// Returns the most probable class at each time step of `beliefs`, `[time, class]`, as a symbol from 1.
    pub fn convert_to_symbols(beliefs: &RowMajorMatrix) -> Vec<u32> {
        beliefs.iter_rows().map(|belief| 1 + find_max_index(belief) as u32).collect()
    }

    /// Returns an untrained level with the same data, the prior strength `kappa`, and an HMM initialised from `rng`.
    pub fn reinitialise_with_kappa(&self, kappa: f64, rng: Rng) -> Self {
        let config = ClusteringConfig { kappa, ..self.config };
        Self { config, hmm: initialise_hmm(config, &self.training_sequences, &self.contexts, rng), ..self.clone() }
    }

    /// Runs one iteration of EM on the training sequence.
    pub fn run_em_iteration(&mut self) {
        self.hmm.run_em_iteration(&self.training_sequences, self.config.kappa);
    }

    /// Returns `P(class | symbols so far)`, `[time, class]`. A row is repeated until the next sampled symbol.
    pub fn infer_beliefs(&self, symbols: &[u32]) -> RowMajorMatrix {
        let states = compute_context_states(&self.contexts, self.sampling_interval, symbols);
        let sampled_beliefs = self.hmm.filter_sequence(&states);
        if self.sampling_interval == 1 {
            return sampled_beliefs;
        }
        RowMajorMatrix::from_fn(symbols.len(), sampled_beliefs.column_count, |time, class| {
            sampled_beliefs.row(time / self.sampling_interval)[class]
        })
    }

    /// Computes the log-likelihood gain on `symbols` over a one-class model, in nats per sampled state.
    pub fn compute_likelihood_gain(&self, symbols: &[u32]) -> f64 {
        let states = compute_context_states(&self.contexts, self.sampling_interval, symbols);
        self.hmm.compute_likelihood_gain(&self.training_sequences, &StateSequences::from_sequence(&states))
    }

    /// Returns the transition probabilities, `[class, next class]`.
    pub fn get_transition_matrix(&self) -> &RowMajorMatrix {
        match &self.hmm.transitions {
            Transitions::Dense(matrix) => matrix,
            Transitions::Sticky(_) => unreachable!("`new` requires dense transitions"),
        }
    }

    /// Adds the HMM's parameters to `state_dict`, under `prefix`.
    pub fn save_state(&self, prefix: &str, state_dict: &mut StateDict) {
        state_dict.insert_tensor(prefix, "start", RowMajorMatrix::from_row(self.hmm.initial_probabilities.clone()));
        state_dict.insert_tensor(prefix, "transitions", self.get_transition_matrix().clone());
        state_dict.insert_tensor(prefix, "emission", self.hmm.emission_probabilities.clone());
    }

    /// Loads what [`Self::save_state`] stored under `prefix`. Fails if a tensor is missing or invalid.
    pub fn restore_state(&mut self, prefix: &str, state_dict: &StateDict) -> Result<()> {
        let (class_count, state_count) = (self.hmm.class_count(), self.contexts.state_count());
        let get_tensor = |name, row_count| state_dict.get_with_shape(prefix, name, row_count, class_count);
        self.hmm = Hmm {
            initial_probabilities: get_tensor("start", 1)?.values,
            transitions: Transitions::Dense(get_tensor("transitions", class_count)?),
            emission_probabilities: get_tensor("emission", state_count)?,
        };
        Ok(())
    }
}

fn initialise_hmm(config: ClusteringConfig, sequences: &StateSequences, contexts: &SuffixAutomaton, rng: Rng) -> Hmm {
    StateClustering::new(config, sequences.clone(), contexts.state_count(), rng).into_initial_hmm()
}

/// Feeds every `sampling_interval`th of `symbols` to `contexts`, and returns its state after each.
fn compute_context_states(contexts: &SuffixAutomaton, sampling_interval: usize, symbols: &[u32]) -> Vec<u32> {
    let mut state = 0;
    let advance_state = |&symbol: &u32| {
        state = contexts.get_next_state(state, symbol);
        state
    };
    symbols.iter().step_by(sampling_interval).map(advance_state).collect()
}
