//! The paper's top subnet: naive Bayes from the last level's classes to a label. No other part uses labels.
//!
//! ```text
//! P(x | label) = (n(label, x) + a P(x)) / (n(label) + a)
//! ```
//!
//! n sums the beliefs of the units that share a table, and `a` is the smoothing. A tied table omits blank, because
//! the number of empty positions carries no information about the label.

use std::rc::Rc;

use super::{Belief, ClassEntry, HierarchyConfig, Level, LevelBeliefs};
use crate::math::vectors::{RowMajorMatrix, add_scaled, compute_dot_product, multiply_elementwise, normalise_sum};

/// The lower bound on a likelihood that a posterior is divided by.
const MIN_LIKELIHOOD: f32 = 1e-30;

/// Predicts the label of a clip from the beliefs of the last level, filtering it over time.
#[derive(Clone)]
pub struct NaiveBayesClassifier {
    /// One table of soft counts `[class, label]` per unit, or per subnet if tied. An extra last row holds the sums.
    pub counts: Vec<RowMajorMatrix>,
    /// The number of labelled frames in `counts`.
    pub example_count: usize,
    units: Vec<UnitTable>,
    is_tied: bool,
    smoothing: f32,
    label_self_transition_probability: f32,
}

/// How one unit of the last level maps to a table.
#[derive(Clone, Copy)]
struct UnitTable {
    table_index: usize,
    /// The total prior probability of the classes that the table models: all but blank if it is tied.
    modelled_prior_mass: f32,
}

impl NaiveBayesClassifier {
    /// Creates a classifier with no examples. `last_level` must have its subnets.
    pub fn new(config: &HierarchyConfig, last_level: &Level, label_count: usize) -> Self {
        let is_tied = config.is_classifier_tied;
        let create_unit_table = |(unit_index, &subnet_index): (usize, &usize)| {
            if is_tied {
                let blank_prior = last_level.subnets[subnet_index].prior()[0];
                UnitTable { table_index: subnet_index, modelled_prior_mass: 1.0 - blank_prior }
            } else {
                UnitTable { table_index: unit_index, modelled_prior_mass: 1.0 }
            }
        };
        let table_count = if is_tied { last_level.subnets.len() } else { last_level.unit_count() };
        Self {
            counts: vec![RowMajorMatrix::zeros(last_level.count_classes() + 1, label_count); table_count],
            example_count: 0,
            units: last_level.subnet_indices.iter().enumerate().map(create_unit_table).collect(),
            is_tied,
            smoothing: config.classifier_smoothing,
            label_self_transition_probability: config.label_self_transition_probability as f32,
        }
    }

    fn label_count(&self) -> usize {
        self.counts[0].column_count
    }

    /// Adds the last level's `beliefs` at one frame to the counts of `label`.
    pub fn add_example(&mut self, beliefs: &LevelBeliefs, label: usize) {
        for (belief, unit) in beliefs.iter().zip(&self.units) {
            let counts = &mut self.counts[unit.table_index];
            for entry in belief.entries.iter().filter(|entry| entry.class != 0 || !self.is_tied) {
                counts.row_mut(entry.class as usize)[label] += entry.probability;
                counts.row_mut(counts.row_count() - 1)[label] += entry.probability;
            }
        }
        self.example_count += 1;
    }

    /// Writes, for each label, the likelihood of one unit's evidence, summed over the classes in `entries`.
    fn write_likelihoods(&self, unit_index: usize, entries: &[ClassEntry], likelihoods: &mut [f32]) {
        let UnitTable { table_index, modelled_prior_mass } = self.units[unit_index];
        let counts = &self.counts[table_index];
        let mut blank_probability = 0.0;
        let mut modelled_probability = 0.0;
        likelihoods.fill(0.0);
        for entry in entries {
            if entry.class == 0 && self.is_tied {
                blank_probability = entry.probability;
            } else {
                modelled_probability += entry.probability;
                add_scaled(likelihoods, entry.likelihood_ratio * modelled_prior_mass, counts.row(entry.class as usize));
            }
        }
        for (likelihood, total_count) in likelihoods.iter_mut().zip(counts.row(counts.row_count() - 1)) {
            *likelihood = blank_probability
                + (*likelihood + self.smoothing * modelled_probability) / (total_count + self.smoothing);
        }
    }

    /// Returns true if `belief` has the same likelihood under every label.
    fn is_uninformative(&self, belief: &Belief) -> bool {
        self.is_tied && matches!(belief.entries[..], [entry] if entry.class == 0)
    }

    /// Returns `P(label | frames so far)` as `[frame][label]`, from the last level's beliefs at each frame.
    pub fn filter_clip(&self, frame_beliefs: &[LevelBeliefs]) -> Vec<Vec<f32>> {
        let uniform_probability = 1.0 / self.label_count() as f32;
        let stay_probability = self.label_self_transition_probability;
        let mut probabilities = vec![uniform_probability; self.label_count()];
        let mut likelihoods = vec![0.0; self.label_count()];
        let filter_frame = |beliefs: &LevelBeliefs| {
            // The product of many units' likelihoods can leave the range of an f32, so it is rescaled and kept as f64.
            let mut weights: Vec<f64> = probabilities
                .iter()
                .map(|previous| (stay_probability * previous + (1.0 - stay_probability) * uniform_probability).into())
                .collect();
            for (unit_index, belief) in beliefs.iter().enumerate().filter(|(_, belief)| !self.is_uninformative(belief))
            {
                self.write_likelihoods(unit_index, &belief.entries, &mut likelihoods);
                let scale = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE).recip();
                for (weight, &likelihood) in weights.iter_mut().zip(&likelihoods) {
                    *weight *= scale * f64::from(likelihood);
                }
            }
            let total_weight = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            probabilities = weights.iter().map(|weight| (weight / total_weight) as f32).collect();
            probabilities.clone()
        };
        frame_beliefs.iter().map(filter_frame).collect()
    }

    /// Returns `P(label | all frames)` at the last frame. Panics if `frame_beliefs` is empty.
    pub fn predict_probabilities(&self, frame_beliefs: &[LevelBeliefs]) -> Vec<f32> {
        self.filter_clip(frame_beliefs).pop().expect("frame_beliefs must hold at least one frame")
    }

    /// Returns the top-down messages `[unit][entry]`: the posterior of each entry of `beliefs`, given all units.
    pub fn compute_unit_posteriors(&self, beliefs: &LevelBeliefs) -> Vec<Vec<f32>> {
        let label_posterior = self.predict_probabilities(std::slice::from_ref(beliefs));
        let mut likelihoods = vec![0.0; self.label_count()];
        let compute_unit_posterior = |(unit_index, belief): (usize, &Rc<Belief>)| {
            // Dividing out this unit's likelihood leaves the label distribution given the other units.
            self.write_likelihoods(unit_index, &belief.entries, &mut likelihoods);
            let mut label_weights: Vec<_> =
                likelihoods.iter().map(|likelihood| likelihood.max(MIN_LIKELIHOOD).recip()).collect();
            multiply_elementwise(&mut label_weights, &label_posterior);
            let compute_entry_weight = |entry: &ClassEntry| {
                self.write_likelihoods(unit_index, std::slice::from_ref(entry), &mut likelihoods);
                compute_dot_product(&label_weights, &likelihoods)
            };
            let mut posterior: Vec<_> = belief.entries.iter().map(compute_entry_weight).collect();
            normalise_sum(&mut posterior);
            posterior
        };
        beliefs.iter().enumerate().map(compute_unit_posterior).collect()
    }
}
