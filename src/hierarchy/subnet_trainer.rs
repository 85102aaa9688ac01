//! Trains one subnet on recorded patterns: first its observation model, then its contexts, then its classes.

use super::{
    ContextCounter, LevelConfig, MarkovOrder, StateClustering, StateDistribution, StateSequences, Subnet,
    belief::normalise_and_sort,
    observation::{ObservationModel, ObservationModelKind, PatternCounts},
};
use crate::{data::sequences::Split, math::random::Rng};

/// The suffix tree counts the training sequences in this many steps.
const SUFFIX_TREE_STEP_COUNT: usize = 10;
/// The suffix tree's soft input keeps at most this many atomic states per pattern.
const MAX_SOFT_STATE_COUNT: usize = 3;
/// The beam width of that soft input, in nats.
const SOFT_STATE_BEAM_WIDTH: f32 = 3.0;
/// The beam width, in nats, with which a mixture's held-out log likelihood is computed.
const EVALUATION_BEAM_WIDTH: f32 = 8.0;
/// A mixture is evaluated on at most this many non-blank held-out patterns.
const MAX_EVALUATED_PATTERN_COUNT: usize = 2000;

/// The training data and intermediate state of one [`Subnet`].
pub struct SubnetTrainer {
    patterns: PatternCounts,
    /// Sequences of indices into `patterns`: one per clip and unit.
    training_sequences: StateSequences,
    held_out_sequences: StateSequences,
    rng: Rng,
    step_count: usize,
    /// The posterior over atomic states of each pattern, while contexts are being learned.
    pattern_posteriors: Vec<StateDistribution>,
    context_counter: Option<ContextCounter>,
    /// Present once the contexts are final.
    clustering: Option<StateClustering>,
    /// The held-out sequences of composite states, for evaluating `clustering`.
    held_out_composite_states: StateSequences,
    /// The observation model with one component. `None` for a codebook.
    baseline_model: Option<Box<dyn ObservationModel>>,
}

impl SubnetTrainer {
    /// Creates a trainer that records its data in `patterns`.
    pub fn new(patterns: PatternCounts, rng: Rng) -> Self {
        Self {
            patterns,
            training_sequences: StateSequences::default(),
            held_out_sequences: StateSequences::default(),
            rng,
            step_count: 0,
            pattern_posteriors: Vec::new(),
            context_counter: None,
            clustering: None,
            held_out_composite_states: StateSequences::default(),
            baseline_model: None,
        }
    }

    /// Returns the number of calls to [`Self::train_step`] that complete a subnet.
    pub fn count_steps(config: &LevelConfig) -> usize {
        let clustering_step_count = if config.order == MarkovOrder::Zero { 0 } else { config.clustering.count_steps() };
        config.observation_model.count_em_iterations() + count_context_steps(config) + clustering_step_count
    }

    /// Records one occurrence of `pattern` and returns its index. Held-out occurrences are not counted.
    pub fn record_pattern(&mut self, split: Split, pattern: &[u16]) -> u32 {
        self.patterns.add_pattern(pattern, (split == Split::Training).into())
    }

    /// Records one unit's pattern index at each frame of a clip, unless all are blank.
    pub fn record_sequence(&mut self, split: Split, pattern_indices: &[u32]) {
        if pattern_indices.iter().any(|&pattern_index| pattern_index != 0) {
            match split {
                Split::Training => self.training_sequences.push_sequence(pattern_indices),
                Split::HeldOut => self.held_out_sequences.push_sequence(pattern_indices),
            }
        }
    }

    /// Returns the initial subnet. Call it once, after all data has been recorded.
    pub fn create_subnet(&mut self, config: &LevelConfig) -> Subnet {
        let kind = config.observation_model;
        if kind != ObservationModelKind::Codebook {
            let mut baseline_model = kind.create_model(config, 1, &self.patterns, &mut self.rng);
            baseline_model.run_em_iteration(&self.patterns, 0);
            self.baseline_model = Some(baseline_model);
        }
        Subnet::new(kind.create_model(config, config.max_state_count, &self.patterns, &mut self.rng))
    }

    /// Runs the next training step. Returns false if `subnet` was left unchanged.
    pub fn train_step(&mut self, config: &LevelConfig, subnet: &mut Subnet) -> bool {
        let step_index = self.step_count;
        self.step_count += 1;
        if let Some(clustering) = &mut self.clustering {
            let Some(joint_counts) = clustering.run_step() else { return false };
            subnet.set_classes(joint_counts, clustering.hmm().map_or(0.0, |hmm| hmm.get_self_transition_probability()));
        } else if let Some(context_step) = step_index.checked_sub(config.observation_model.count_em_iterations()) {
            self.run_context_step(config, subnet, context_step);
        } else {
            subnet.observation_model.run_em_iteration(&self.patterns, step_index);
        }
        true
    }

    /// Grows the suffix tree from one part of the data. The last such step also starts the clustering.
    fn run_context_step(&mut self, config: &LevelConfig, subnet: &mut Subnet, step_index: usize) {
        if step_index == 0 {
            self.pattern_posteriors = (0..self.patterns.counts().len())
                .map(|pattern_index| self.infer_atomic_states(subnet, pattern_index))
                .collect();
        }
        if config.order == MarkovOrder::Variable {
            let counter = self.context_counter.get_or_insert_with(|| {
                ContextCounter::new(subnet.observation_model.prior().len(), config.max_context_length)
            });
            for sequence in self.training_sequences.iter().skip(step_index).step_by(SUFFIX_TREE_STEP_COUNT) {
                counter.add_sequence(sequence.iter().map(|&index| &self.pattern_posteriors[index as usize][..]));
            }
            subnet.automaton = counter.build_automaton(config.context_gain_threshold, config.get_max_context_count());
        }
        if step_index + 1 == count_context_steps(config) {
            let training_states = self.decode_composite_states(config, subnet, &self.training_sequences);
            self.held_out_composite_states = self.decode_composite_states(config, subnet, &self.held_out_sequences);
            let state_count = subnet.automaton.state_count();
            self.clustering =
                Some(StateClustering::new(config.clustering, training_states, state_count, self.rng.clone()));
            self.context_counter = None;
            self.pattern_posteriors = Vec::new();
        }
    }

    /// Returns the few most probable atomic states of a recorded pattern.
    fn infer_atomic_states(&self, subnet: &Subnet, pattern_index: usize) -> StateDistribution {
        let model = &subnet.observation_model;
        if let Some(state) = model.find_exact_state(self.patterns.get_pattern(pattern_index)) {
            return vec![(state, 1.0)];
        }
        let states = model.infer_states(&self.patterns.get_child_beliefs(pattern_index), SOFT_STATE_BEAM_WIDTH).states;
        normalise_and_sort(states[..states.len().min(MAX_SOFT_STATE_COUNT)].to_vec())
    }

    /// Maps sequences of pattern indices to sequences of the most probable composite state, omitting blank frames.
    fn decode_composite_states(
        &self,
        config: &LevelConfig,
        subnet: &Subnet,
        pattern_sequences: &StateSequences,
    ) -> StateSequences {
        let mut state_sequences = StateSequences::default();
        for pattern_indices in pattern_sequences.iter() {
            let mut composite_states = vec![(0, 1.0)];
            let mut previous_state = 0;
            for &pattern_index in pattern_indices {
                let atomic_states = &self.pattern_posteriors[pattern_index as usize];
                let (state, _) = if config.order == MarkovOrder::Variable {
                    composite_states = subnet.automaton.propagate_distribution(&composite_states, atomic_states);
                    composite_states[0]
                } else {
                    atomic_states[0]
                };
                match (previous_state, state) {
                    (_, 0) | (0, _) if config.should_bridge_gaps => {}
                    (_, 0) => state_sequences.end_sequence(),
                    _ => state_sequences.push_state(state),
                }
                previous_state = state;
            }
            state_sequences.end_sequence();
        }
        state_sequences
    }

    /// Returns the held-out log-likelihood gain of the model in training over a one-class model, in nats per pattern.
    pub fn compute_likelihood_gain(&self, subnet: &Subnet) -> f64 {
        if let Some(clustering) = &self.clustering {
            return clustering.hmm().map_or(0.0, |hmm| {
                hmm.compute_likelihood_gain(clustering.sequences(), &self.held_out_composite_states)
            });
        }
        let Some(baseline_model) = &self.baseline_model else { return 0.0 };
        let compute_pattern_gain = |&pattern_index: &u32| {
            let children = self.patterns.get_child_beliefs(pattern_index as usize);
            let [log_likelihood, baseline_log_likelihood] = [&subnet.observation_model, baseline_model]
                .map(|model| model.infer_states(&children, EVALUATION_BEAM_WIDTH).log_likelihood);
            f64::from(log_likelihood - baseline_log_likelihood)
        };
        let pattern_indices =
            self.held_out_sequences.states().iter().filter(|&&index| index != 0).take(MAX_EVALUATED_PATTERN_COUNT);
        pattern_indices.clone().map(compute_pattern_gain).sum::<f64>() / pattern_indices.count().max(1) as f64
    }

    /// Returns a phrase for display that completes "The subnet is …".
    pub fn describe_next_step(&self, config: &LevelConfig) -> &'static str {
        match &self.clustering {
            Some(clustering) => clustering.describe_next_step(),
            None if self.step_count < config.observation_model.count_em_iterations() => "fitting its mixture by EM",
            None if config.order == MarkovOrder::Variable => "growing its suffix tree",
            None => "counting transitions",
        }
    }
}

/// Returns the number of steps between fitting the observation model and clustering.
fn count_context_steps(config: &LevelConfig) -> usize {
    match config.order {
        MarkovOrder::Zero => 0,
        MarkovOrder::First => 1,
        MarkovOrder::Variable => SUFFIX_TREE_STEP_COUNT,
    }
}
