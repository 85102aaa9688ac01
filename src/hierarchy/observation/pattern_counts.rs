//! The training set of an observation model: the distinct patterns of a subnet, and their counts.

use rustc_hash::FxHashMap;

use crate::{
    hierarchy::Belief,
    math::random::{Rng, sample_weighted_index},
};

/// A mixture is initialised from, and fitted to, at most this many distinct patterns.
const MAX_TRAINING_PATTERN_COUNT: usize = 60_000;

/// A multiset of patterns, indexed in order of first occurrence. Pattern 0 is blank.
///
/// A pattern holds one value per child: its class or, for a Gaussian mixture, its grey value.
pub struct PatternCounts {
    /// The length of a pattern.
    pub child_count: usize,
    /// `[pattern, child]`, flattened.
    values: Vec<u16>,
    counts: Vec<f32>,
    /// The index of each non-blank pattern.
    indices: FxHashMap<Vec<u16>, u32>,
    /// The child belief that each value stands for.
    alphabet: Vec<Belief>,
    max_pattern_count: usize,
}

impl PatternCounts {
    /// Creates a multiset that holds the blank pattern once. `alphabet` maps each value to a child's belief.
    pub fn new(child_count: usize, alphabet: Vec<Belief>, max_pattern_count: usize) -> Self {
        Self {
            child_count,
            values: vec![0; child_count],
            counts: vec![1.0],
            indices: FxHashMap::default(),
            alphabet,
            max_pattern_count,
        }
    }

    /// Returns the alphabet in which value c is a child that is certain of class c, under a uniform prior.
    pub fn create_one_hot_alphabet(class_count: usize) -> Vec<Belief> {
        (0..class_count).map(|class| Belief::from_class(class as u16, class_count as f32)).collect()
    }

    /// Adds `weight` to the count of `pattern` and returns its index. A held-out pattern has weight 0.
    ///
    /// Once `max_pattern_count` patterns are stored, a new one is not counted and gets the index of blank.
    pub fn add_pattern(&mut self, pattern: &[u16], weight: f32) -> u32 {
        let index = if pattern.iter().all(|&value| value == 0) {
            0
        } else if let Some(&index) = self.indices.get(pattern) {
            index
        } else if self.counts.len() >= self.max_pattern_count {
            return 0;
        } else {
            let index = self.counts.len() as u32;
            self.indices.insert(pattern.to_vec(), index);
            self.values.extend(pattern);
            self.counts.push(0.0);
            index
        };
        self.counts[index as usize] += weight;
        index
    }

    /// The total weight of each pattern.
    pub fn counts(&self) -> &[f32] {
        &self.counts
    }

    /// The number of values that a child can take.
    pub fn alphabet_size(&self) -> usize {
        self.alphabet.len()
    }

    /// Returns each child's value in pattern number `index`.
    pub fn get_pattern(&self, index: usize) -> &[u16] {
        &self.values[index * self.child_count..][..self.child_count]
    }

    /// Returns each child's belief in pattern number `index`.
    pub fn get_child_beliefs(&self, index: usize) -> Vec<&Belief> {
        self.get_pattern(index).iter().map(|&value| &self.alphabet[value as usize]).collect()
    }

    /// Returns the smoothed relative frequency of the blank pattern, which is strictly between 0 and 1.
    pub fn compute_blank_fraction(&self) -> f32 {
        self.counts[0] / (self.counts.iter().sum::<f32>() + 1.0)
    }

    /// Iterates over the `(index, count)` of the non-blank patterns that a mixture is fitted to.
    pub fn iter_training_patterns(&self) -> impl Iterator<Item = (usize, f32)> {
        let non_blank_counts = self.counts.iter().copied().enumerate().skip(1);
        non_blank_counts.filter(|(_, count)| *count > 0.0).take(MAX_TRAINING_PATTERN_COUNT)
    }

    /// Samples `sample_count` non-blank patterns by frequency, without replacement. Returns blank once none remain.
    pub fn sample_initial_patterns(&self, sample_count: usize, rng: &mut Rng) -> Vec<&[u16]> {
        let mut weights = self.counts[..self.counts.len().min(MAX_TRAINING_PATTERN_COUNT)].to_vec();
        weights[0] = 0.0;
        let sample_pattern = |_| {
            let index = sample_weighted_index(rng, &weights);
            weights[index] = 0.0;
            self.get_pattern(index)
        };
        (0..sample_count).map(sample_pattern).collect()
    }
}
