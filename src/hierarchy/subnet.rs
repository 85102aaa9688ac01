//! The parameters of one subnet, and its bottom-up and top-down messages.

use super::{
    Belief, ClassEntry, LevelConfig, MarkovOrder, StateDict, StateDistribution, SuffixAutomaton,
    belief::{merge_duplicate_states, normalise_and_sort},
    observation::ObservationModel,
};
use crate::{
    error::Result,
    math::vectors::{RowMajorMatrix, add_scaled, compute_sum, normalise_sum},
};

/// The lower bound on a class's prior when a posterior is divided by it.
const MIN_CLASS_PRIOR: f32 = 1e-12;

/// Maps the beliefs of a unit's children to atomic states, composite states and finally classes.
pub struct Subnet {
    /// From children to atomic states.
    pub observation_model: Box<dyn ObservationModel>,
    /// From atomic states to composite states.
    pub automaton: SuffixAutomaton,
    /// From composite states to classes. While it is `None`, each atomic state is a class.
    class_model: Option<ClassModel>,
}

/// The result of clustering.
struct ClassModel {
    /// Expected counts `[composite state, class - 1]`. Blank has no column.
    joint_counts: RowMajorMatrix,
    /// The row sums of `joint_counts`.
    state_counts: Vec<f32>,
    /// `P(class)`, including blank.
    prior: Vec<f32>,
    self_transition_probability: f32,
}

impl Subnet {
    /// Creates a first-order, unclustered subnet.
    pub fn new(observation_model: Box<dyn ObservationModel>) -> Self {
        let automaton = SuffixAutomaton::new_first_order(observation_model.prior().len());
        Self { observation_model, automaton, class_model: None }
    }

    /// Defines the classes by the expected counts `[composite state, class - 1]` from clustering.
    pub fn set_classes(&mut self, joint_counts: RowMajorMatrix, self_transition_probability: f32) {
        let atomic_prior = self.observation_model.prior();
        let state_counts = Vec::from_iter(joint_counts.iter_rows().map(compute_sum));
        let get_atomic_state = |state: usize| self.automaton.get_last_symbol(state as u32) as usize;
        let mut atomic_counts = vec![0.0; atomic_prior.len()];
        for (state, count) in state_counts.iter().enumerate() {
            atomic_counts[get_atomic_state(state)] += count;
        }
        // P(class) = Σ P(atomic state) P(class | atomic state).
        let mut prior = vec![0.0; joint_counts.column_count + 1];
        prior[0] = atomic_prior[0];
        for (state, class_counts) in joint_counts.iter_rows().enumerate().skip(1) {
            let atomic_state = get_atomic_state(state);
            add_scaled(&mut prior[1..], atomic_prior[atomic_state] / atomic_counts[atomic_state], class_counts);
        }
        self.class_model = Some(ClassModel { joint_counts, state_counts, prior, self_transition_probability });
    }

    /// Returns true once [`Self::set_classes`] has been called.
    pub fn is_clustered(&self) -> bool {
        self.class_model.is_some()
    }

    /// `P(class)`, including blank.
    pub fn prior(&self) -> &[f32] {
        self.class_model.as_ref().map_or(self.observation_model.prior(), |model| &model.prior)
    }

    /// The learned probability that a class is kept from one frame to the next, or 0 before clustering.
    pub fn self_transition_probability(&self) -> f32 {
        self.class_model.as_ref().map_or(0.0, |model| model.self_transition_probability)
    }

    /// Returns `P(class | state)` for a composite state.
    pub fn get_class_probability(&self, state: u32, class: u16) -> f32 {
        match &self.class_model {
            Some(model) if state != 0 && class != 0 => {
                model.joint_counts.row(state as usize)[class as usize - 1] / model.state_counts[state as usize]
            }
            Some(_) => (state == 0 && class == 0).into(),
            None => (self.automaton.get_last_symbol(state) == u32::from(class)).into(),
        }
    }

    /// Returns the bottom-up message for the current frame's `atomic_states`.
    ///
    /// `previous_belief` is the unit's belief at the previous frame, if the level is stateful.
    pub fn infer_belief(
        &self,
        config: &LevelConfig,
        atomic_states: StateDistribution,
        previous_belief: Option<&Belief>,
    ) -> Belief {
        let states = match previous_belief {
            Some(previous) if config.order == MarkovOrder::Variable => {
                self.automaton.propagate_distribution(&previous.states, &atomic_states)
            }
            _ => atomic_states,
        };
        let prior = self.prior();
        let get_prior = |class: u32| prior[class as usize].clamp(MIN_CLASS_PRIOR, f32::INFINITY);
        let mut classes = self.marginalise_states(&states, |class, probability| {
            probability >= config.pruning.min_likelihood_ratio * get_prior(class)
        });
        if let Some(previous) = previous_belief
            && config.has_temporal_filtering
            && previous.get_best_class() != 0
        {
            // Replaces the static prior by the prediction of a sticky transition from the previous frame.
            let stay_probability = self.self_transition_probability();
            for (class, weight) in &mut classes {
                let previous_probability = previous.get_probability(*class as u16);
                *weight *= stay_probability * previous_probability / get_prior(*class) + 1.0 - stay_probability;
            }
        }
        let mut classes = normalise_and_sort(classes);
        if config.has_hard_messages {
            let (best_class, _) = classes[0];
            classes = vec![(best_class, 1.0)];
        }
        let entries = classes.into_iter().map(|(class, probability)| ClassEntry {
            class: class as u16,
            probability,
            likelihood_ratio: probability / get_prior(class),
        });
        Belief { entries: entries.collect(), states, ..Belief::default() }
    }

    /// Converts a distribution over composite states to `(class, probability)` pairs.
    ///
    /// A clustered subnet drops the pairs that fail `should_keep`.
    fn marginalise_states(
        &self,
        states: &StateDistribution,
        should_keep: impl Fn(u32, f32) -> bool,
    ) -> StateDistribution {
        let Some(ClassModel { joint_counts, state_counts, .. }) = &self.class_model else {
            let is_first_order = self.automaton.state_count() == self.observation_model.prior().len();
            if is_first_order {
                return states.clone();
            }
            let atomic_states =
                states.iter().map(|&(state, probability)| (self.automaton.get_last_symbol(state), probability));
            return merge_duplicate_states(atomic_states.collect());
        };
        let mut probabilities = vec![0.0; joint_counts.column_count + 1];
        for &(state, probability) in states {
            match state as usize {
                0 => probabilities[0] += probability,
                state => {
                    add_scaled(&mut probabilities[1..], probability / state_counts[state], joint_counts.row(state))
                }
            }
        }
        (0..)
            .zip(probabilities)
            .filter(|&(class, probability)| probability > 0.0 && should_keep(class, probability))
            .collect()
    }

    /// Returns the top-down messages `[child][entry]`: the posterior of each entry of each child's belief.
    ///
    /// `posterior` holds the probability of each of `belief.entries` given the evidence of the whole hierarchy.
    pub fn compute_child_posteriors(&self, belief: &Belief, posterior: &[f32], children: &[&Belief]) -> Vec<Vec<f32>> {
        let mut state_posterior = vec![0.0; belief.states.len()];
        for (entry, &class_probability) in belief.entries.iter().zip(posterior) {
            let mut states_given_class: Vec<_> = belief
                .states
                .iter()
                .map(|&(state, probability)| probability * self.get_class_probability(state, entry.class))
                .collect();
            normalise_sum(&mut states_given_class);
            add_scaled(&mut state_posterior, class_probability, &states_given_class);
        }
        let compute_child_posterior = |(child_index, child): (usize, &&Belief)| {
            let mut child_posterior = vec![0.0; child.entries.len()];
            for (&(state, _), &state_probability) in belief.states.iter().zip(&state_posterior) {
                let atomic_state = self.automaton.get_last_symbol(state);
                let mut entries_given_state: Vec<_> = child
                    .entries
                    .iter()
                    .map(|entry| {
                        self.observation_model.compute_child_weight(atomic_state, children, child_index, entry)
                    })
                    .collect();
                normalise_sum(&mut entries_given_state);
                add_scaled(&mut child_posterior, state_probability, &entries_given_state);
            }
            child_posterior
        };
        children.iter().enumerate().map(compute_child_posterior).collect()
    }

    /// Writes the subnet's parameters to `state_dict` under `prefix`.
    pub fn save_state(&self, prefix: &str, state_dict: &mut StateDict) {
        self.observation_model.save_state(prefix, state_dict);
        let Some(model) = &self.class_model else { return };
        // Each row of "contexts" is a composite state's prefix and last symbol.
        let contexts = RowMajorMatrix::from_fn(self.automaton.state_count(), 2, |state, column| {
            [self.automaton.get_prefix(state as u32), self.automaton.get_last_symbol(state as u32)][column] as f32
        });
        state_dict.insert_tensor(prefix, "contexts", contexts);
        state_dict.insert_tensor(prefix, "joint", model.joint_counts.clone());
        state_dict.insert_tensor(prefix, "stay", RowMajorMatrix::from_row(vec![model.self_transition_probability]));
    }

    /// Loads a trained subnet that [`Self::save_state`] wrote. Each of its children has `child_class_count` classes.
    pub fn from_state(
        prefix: &str,
        state_dict: &StateDict,
        config: &LevelConfig,
        child_class_count: usize,
    ) -> Result<Self> {
        let child_count = config.layout.count_children_per_unit();
        let mut subnet =
            Self::new(config.observation_model.load_model(prefix, state_dict, child_count, child_class_count)?);
        if config.order == MarkovOrder::Zero {
            return Ok(subnet);
        }
        let symbol_count = subnet.automaton.state_count();
        let is_extension_of_earlier_context =
            |(state, context): (usize, &[f32])| context[0] < state as f32 && context[1] < symbol_count as f32;
        let contexts = state_dict.get_validated(prefix, "contexts", &|contexts| {
            contexts.column_count == 2 && contexts.iter_rows().enumerate().skip(1).all(is_extension_of_earlier_context)
        })?;
        for context in contexts.iter_rows().skip(symbol_count) {
            subnet.automaton.insert_context(context[0] as u32, context[1] as u32);
        }
        let state_count = subnet.automaton.state_count();
        let joint_counts = state_dict.get_validated(prefix, "joint", &|joint| joint.row_count() == state_count)?;
        subnet.set_classes(joint_counts, state_dict.get_with_shape(prefix, "stay", 1, 1)?.values[0]);
        Ok(subnet)
    }
}
