//! One stage of a training schedule.

use std::{ops::Range, rc::Rc};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::optimisers::adam::AdamStep;
use crate::{
    math::random::{Rng, sample_index},
    objectives::Objective,
};

/// The fraction of the learning rate that remains at the end of a stage, and in any steps beyond it.
const FINAL_LEARNING_RATE_FRACTION: f64 = 0.02;
const WARM_UP_FRACTION: f64 = 0.1;

/// An optimiser and its hyperparameters. All of them maximise the objective.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Optimiser {
    /// Adam on mini-batches.
    Adam {
        /// The learning rate of the first half of the stage. It then decays linearly.
        learning_rate: f64,
        /// The number of examples per step, sampled with replacement.
        batch_size: usize,
    },
    /// Adam with decoupled weight decay (Loshchilov and Hutter 2019), on the schedule of most modern methods.
    AdamW {
        /// The peak learning rate. It rises linearly over the first tenth of the stage, then follows a cosine.
        learning_rate: f64,
        /// Each step shrinks the weights by this times the learning rate.
        weight_decay: f64,
        /// The number of examples per step, sampled without replacement. It must not exceed the stage's examples.
        batch_size: usize,
    },
    /// Full-batch Polak-Ribière conjugate gradients. A step is one line search.
    ConjugateGradients,
    /// Full-batch L-BFGS. A step is one line search.
    Lbfgs,
}

/// Consecutive training steps with one objective and one optimiser.
#[derive(Clone)]
pub struct Stage {
    /// The name that is shown to the user.
    pub name: &'static str,
    /// The number of optimiser steps. The last stage of a schedule may be trained for longer.
    pub step_count: usize,
    /// The function that is maximised.
    pub objective: Rc<dyn Objective>,
    /// The optimiser, whose state is reset when the stage begins.
    pub optimiser: Optimiser,
    /// The indices of the training set's examples that this stage trains on.
    pub example_range: Range<usize>,
    /// Whether the network's weights are fixed, so that only the head is trained.
    pub is_network_frozen: bool,
}

impl Stage {
    /// The number of examples per step: all of `example_range` for a full-batch optimiser.
    pub fn batch_size(&self) -> usize {
        match self.optimiser {
            Optimiser::Adam { batch_size, .. } | Optimiser::AdamW { batch_size, .. } => batch_size,
            Optimiser::ConjugateGradients | Optimiser::Lbfgs => self.example_range.len(),
        }
    }

    /// Whether a whole step can be one program, which a GPU runs with no round trip to the CPU.
    pub fn is_one_program(&self) -> bool {
        !self.is_network_frozen && self.get_adam_step(0).is_some() && self.objective.to_formula().is_some()
    }

    /// Returns the scalars of the stage's step `step_index`, or `None` if its optimiser is not a form of Adam.
    pub fn get_adam_step(&self, step_index: usize) -> Option<AdamStep> {
        let progress = step_index as f64 / self.step_count as f64;
        match self.optimiser {
            Optimiser::Adam { learning_rate, .. } => {
                Some(AdamStep::new(learning_rate * compute_linear_decay(progress), 0.0, step_index))
            }
            Optimiser::AdamW { learning_rate, weight_decay, .. } => {
                let warm_up = ((step_index + 1) as f64 / (WARM_UP_FRACTION * self.step_count as f64)).min(1.0);
                Some(AdamStep::new(learning_rate * warm_up * compute_cosine_decay(progress), weight_decay, step_index))
            }
            Optimiser::ConjugateGradients | Optimiser::Lbfgs => None,
        }
    }

    /// Samples the example indices of one mini-batch. They are relative to `example_range`.
    pub fn sample_batch(&self, rng: &mut Rng) -> Vec<u32> {
        let (example_count, batch_size) = (self.example_range.len(), self.batch_size());
        if !matches!(self.optimiser, Optimiser::AdamW { .. }) {
            return (0..batch_size).map(|_| sample_index(rng, example_count) as u32).collect();
        }
        // Floyd's algorithm.
        let mut indices = Vec::with_capacity(batch_size);
        let mut sampled = FxHashSet::with_capacity_and_hasher(batch_size, FxBuildHasher);
        for max_index in example_count.saturating_sub(batch_size)..example_count {
            let index = sample_index(rng, max_index + 1) as u32;
            let index = if sampled.contains(&index) { max_index as u32 } else { index };
            sampled.insert(index);
            indices.push(index);
        }
        indices
    }

    /// Multiplies Adam's learning rate by `factor`. The other optimisers have none, and are unchanged.
    pub fn scale_learning_rate(mut self, factor: f64) -> Self {
        if let Optimiser::Adam { learning_rate, .. } | Optimiser::AdamW { learning_rate, .. } = &mut self.optimiser {
            *learning_rate *= factor;
        }
        self
    }

    /// Converts indices that are relative to `example_range` into indices of the training set.
    pub fn map_to_dataset_indices(&self, example_indices: &[u32]) -> Vec<u32> {
        example_indices.iter().map(|index| index + self.example_range.start as u32).collect()
    }
}

/// The factor on the learning rate at `progress` through a stage: 1 for the first half, then falling linearly.
fn compute_linear_decay(progress: f64) -> f64 {
    (2.0 * (1.0 - progress)).clamp(FINAL_LEARNING_RATE_FRACTION, 1.0)
}

fn compute_cosine_decay(progress: f64) -> f64 {
    (0.5 + 0.5 * (std::f64::consts::PI * progress.min(1.0)).cos()).max(FINAL_LEARNING_RATE_FRACTION)
}
