//! An observation model with one state per distinct training pattern. It is not in the paper, and needs no EM.
//!
//! ```text
//! P(child = v | state) = (1 - ε) [v is the state's value for that child] + ε P(v)
//! ```

use super::{ObservationModel, PatternCounts, StatePosterior};
use crate::{
    error::Result,
    hierarchy::{Belief, ClassEntry, StateDict, belief::normalise_and_sort},
    math::vectors::{RowMajorMatrix, normalise_sum},
};

/// ε for binary children such as pixels, which flips one in a hundred.
const PIXEL_NOISE_PROBABILITY: f32 = 0.02;
/// ε for all other children.
const UNIT_NOISE_PROBABILITY: f32 = 0.001;

/// A table of patterns, each of which is a state.
pub struct Codebook {
    /// `[state][child]`, in lexicographic order, so blank is state 0.
    pub patterns: Vec<Vec<u16>>,
    /// ε in the module's formula.
    pub noise_probability: f32,
    prior: Vec<f32>,
    child_class_count: usize,
    /// The trie of `patterns` in depth-first order, without its root.
    trie: Vec<TrieNode>,
}

/// The patterns that share their values for the children `0..=child_index`.
struct TrieNode {
    child_index: u16,
    /// The value of that child.
    value: u16,
    /// The last state in the subtree. For a leaf it is the only one.
    last_state: u32,
    /// The index in the trie of the first node after the subtree.
    subtree_end: u32,
    /// The largest log prior of a state in the subtree.
    max_log_prior: f32,
}

impl Codebook {
    /// Keeps blank and the `max_state_count` most frequent other patterns.
    pub fn new(patterns: &PatternCounts, max_state_count: usize) -> Self {
        let counts = patterns.counts();
        let mut indices: Vec<_> = (1..counts.len()).filter(|&index| counts[index] > 0.0).collect();
        indices.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
        indices.truncate(max_state_count);
        indices.push(0);
        indices.sort_by(|&a, &b| patterns.get_pattern(a).cmp(patterns.get_pattern(b)));
        let mut prior: Vec<_> = indices.iter().map(|&index| counts[index]).collect();
        normalise_sum(&mut prior);
        let sorted_patterns = indices.iter().map(|&index| patterns.get_pattern(index).to_vec()).collect();
        Self::from_parameters(sorted_patterns, prior, patterns.alphabet_size())
    }

    /// Loads a codebook that [`ObservationModel::save_state`] wrote under `prefix`.
    pub fn from_state(
        prefix: &str,
        state_dict: &StateDict,
        child_count: usize,
        child_class_count: usize,
    ) -> Result<Self> {
        let tensor = state_dict.get_validated(prefix, "fields", &|tensor| {
            tensor.column_count == child_count && tensor.values.iter().all(|&value| value < child_class_count as f32)
        })?;
        let prior = state_dict.get_with_shape(prefix, "prior", 1, tensor.row_count())?.values;
        let patterns = tensor.iter_rows().map(|row| row.iter().map(|&value| value as u16).collect()).collect();
        Ok(Self::from_parameters(patterns, prior, child_class_count))
    }

    fn from_parameters(patterns: Vec<Vec<u16>>, prior: Vec<f32>, child_class_count: usize) -> Self {
        let noise_probability = if child_class_count == 2 { PIXEL_NOISE_PROBABILITY } else { UNIT_NOISE_PROBABILITY };
        let trie = build_trie(&patterns, &prior);
        Self { patterns, noise_probability, prior, child_class_count, trie }
    }

    /// Returns the log joint probability of the state that a greedy descent of the trie reaches.
    ///
    /// It is a lower bound on the best state's. `log_likelihoods` is `[child, value]`.
    fn compute_greedy_score(&self, log_likelihoods: &RowMajorMatrix) -> f32 {
        let mut score = 0.0;
        let mut descendants = 0..self.trie.len();
        for child_log_likelihoods in log_likelihoods.iter_rows() {
            let get_log_likelihood = |node_index: usize| child_log_likelihoods[self.trie[node_index].value as usize];
            let mut best_index = descendants.start;
            let mut node_index = descendants.start;
            while node_index < descendants.end {
                if get_log_likelihood(node_index) > get_log_likelihood(best_index) {
                    best_index = node_index;
                }
                node_index = self.trie[node_index].subtree_end as usize;
            }
            score += get_log_likelihood(best_index);
            descendants = best_index + 1..self.trie[best_index].subtree_end as usize;
        }
        score + self.trie[descendants.start - 1].max_log_prior
    }
}

/// Returns the trie of `patterns`, which must be in lexicographic order.
fn build_trie(patterns: &[Vec<u16>], prior: &[f32]) -> Vec<TrieNode> {
    let mut trie: Vec<TrieNode> = Vec::new();
    // The node indices from the root to the leaf of the current pattern.
    let mut path: Vec<usize> = Vec::new();
    for (state, pattern) in patterns.iter().enumerate() {
        let shared_length = path.iter().zip(pattern).take_while(|&(&index, &value)| trie[index].value == value).count();
        path.truncate(shared_length);
        for (child_index, &value) in pattern.iter().enumerate().skip(shared_length) {
            path.push(trie.len());
            trie.push(TrieNode {
                child_index: child_index as u16,
                value,
                last_state: 0,
                subtree_end: 0,
                max_log_prior: f32::NEG_INFINITY,
            });
        }
        let subtree_end = trie.len() as u32;
        let log_prior = prior[state].max(f32::MIN_POSITIVE).ln();
        for &node_index in &path {
            let node = &mut trie[node_index];
            node.last_state = state as u32;
            node.subtree_end = subtree_end;
            node.max_log_prior = node.max_log_prior.max(log_prior);
        }
    }
    trie
}

impl ObservationModel for Codebook {
    fn prior(&self) -> &[f32] {
        &self.prior
    }

    /// Searches the trie by branch and bound, skipping each subtree whose upper bound is outside the beam.
    fn infer_states(&self, children: &[&Belief], beam_width: f32) -> StatePosterior {
        let noise = self.noise_probability;
        // `[child, value]`. A value that is absent from the child's belief can only be noise.
        let mut log_likelihoods = RowMajorMatrix {
            column_count: self.child_class_count,
            values: vec![noise.ln(); children.len() * self.child_class_count],
        };
        // Element i bounds the total log likelihood of the children from i on.
        let mut suffix_bounds = vec![0.0; children.len() + 1];
        for (child_index, child) in children.iter().enumerate().rev() {
            let mut max_log_likelihood = noise.ln();
            for entry in &child.entries {
                let log_likelihood = ((1.0 - noise) * entry.likelihood_ratio + noise).ln();
                log_likelihoods.row_mut(child_index)[entry.class as usize] = log_likelihood;
                max_log_likelihood = max_log_likelihood.max(log_likelihood);
            }
            suffix_bounds[child_index] = suffix_bounds[child_index + 1] + max_log_likelihood;
        }

        let mut best_score = self.compute_greedy_score(&log_likelihoods);
        let mut candidates = Vec::new();
        // Element i is the total log likelihood of the first i children on the current path.
        let mut prefix_scores = vec![0.0; children.len() + 1];
        let mut node_index = 0;
        while let Some(node) = self.trie.get(node_index) {
            let depth = node.child_index as usize + 1;
            prefix_scores[depth] = prefix_scores[depth - 1] + log_likelihoods.row(depth - 1)[node.value as usize];
            let bound = prefix_scores[depth] + suffix_bounds[depth] + node.max_log_prior;
            node_index = if bound < best_score - beam_width { node.subtree_end as usize } else { node_index + 1 };
            if depth == children.len() && bound >= best_score - beam_width {
                best_score = best_score.max(bound);
                candidates.push((node.last_state, bound));
            }
        }
        candidates.retain(|(_, score)| *score >= best_score - beam_width);
        candidates.iter_mut().for_each(|(_, score)| *score = (*score - best_score).exp());
        StatePosterior { states: normalise_and_sort(candidates), log_likelihood: 0.0 }
    }

    fn compute_child_weight(&self, state: u32, _: &[&Belief], child_index: usize, entry: &ClassEntry) -> f32 {
        let noise = self.noise_probability;
        let is_match = self.patterns[state as usize][child_index] == entry.class;
        noise * entry.probability + if is_match { (1.0 - noise) * entry.likelihood_ratio } else { 0.0 }
    }

    fn find_exact_state(&self, pattern: &[u16]) -> Option<u32> {
        self.patterns.binary_search_by(|candidate| candidate[..].cmp(pattern)).ok().map(|state| state as u32)
    }

    fn save_state(&self, prefix: &str, state_dict: &mut StateDict) {
        let values = self.patterns.iter().flatten().map(|&value| value.into()).collect();
        state_dict.insert_tensor(prefix, "fields", RowMajorMatrix { column_count: self.patterns[0].len(), values });
        state_dict.insert_tensor(prefix, "prior", RowMajorMatrix::from_row(self.prior.clone()));
    }
}
