//! Observation models (Dean, section 5), which infer a unit's atomic state from the beliefs of its children.

mod codebook;
mod component_weights;
mod gaussian_mixture;
mod pattern_counts;
mod tree_augmented;

pub use codebook::Codebook;
pub use gaussian_mixture::GaussianMixture;
pub use pattern_counts::PatternCounts;
pub use tree_augmented::{EdgeStructure, TreeAugmentedMixture};

use super::{Belief, ClassEntry, LevelConfig, StateDict, StateDistribution};
use crate::{error::Result, math::random::Rng};

const MIXTURE_ITERATION_COUNT: usize = 15;
const MAX_COMPONENT_COUNT: usize = 400;
/// A mixture's E step drops components whose log posterior is more than this many nats below the best.
const TRAINING_BEAM_WIDTH: f32 = 8.0;

/// Selects an [`ObservationModel`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ObservationModelKind {
    /// A [`Codebook`].
    Codebook,
    /// A [`GaussianMixture`]. Only for the first level, whose children are pixels.
    Gaussians,
    /// A [`TreeAugmentedMixture`] with [`EdgeStructure::None`].
    NaiveBayes,
    /// A [`TreeAugmentedMixture`] with [`EdgeStructure::Learned`].
    LearnedEdges,
    /// A [`TreeAugmentedMixture`] with [`EdgeStructure::Grid`].
    GridEdges,
}

/// The result of [`ObservationModel::infer_states`].
pub struct StatePosterior {
    /// `P(atomic state | evidence)`.
    pub states: StateDistribution,
    /// `log P(evidence)` up to a term that does not depend on the model. It is 0 for a codebook and for blank input.
    pub log_likelihood: f32,
}

/// A generative model of a unit's children given its atomic state. State 0 is blank.
pub trait ObservationModel {
    /// `P(state)`, including blank.
    fn prior(&self) -> &[f32];

    /// Returns the posterior over states, without those more than `beam_width` nats below the best.
    fn infer_states(&self, children: &[&Belief], beam_width: f32) -> StatePosterior;

    /// Returns the unnormalised posterior of `entry`, one of the entries of `children[child_index]`, given `state`.
    fn compute_child_weight(&self, state: u32, children: &[&Belief], child_index: usize, entry: &ClassEntry) -> f32;

    /// Returns the state that represents exactly `pattern`, if the model has one.
    fn find_exact_state(&self, _pattern: &[u16]) -> Option<u32> {
        None
    }

    /// Runs EM iteration number `iteration_index`, counted from 0.
    fn run_em_iteration(&mut self, _patterns: &PatternCounts, _iteration_index: usize) {}

    /// Writes the model's parameters to `state_dict` under `prefix`.
    fn save_state(&self, prefix: &str, state_dict: &mut StateDict);
}

impl ObservationModelKind {
    fn get_edge_structure(self) -> EdgeStructure {
        match self {
            Self::LearnedEdges => EdgeStructure::Learned,
            Self::GridEdges => EdgeStructure::Grid,
            _ => EdgeStructure::None,
        }
    }

    /// Returns the largest supported number of states, excluding blank.
    pub fn get_max_state_count(self) -> usize {
        if self == Self::Codebook { usize::MAX } else { MAX_COMPONENT_COUNT }
    }

    /// Returns the number of EM iterations that fit the model.
    pub fn count_em_iterations(self) -> usize {
        if self == Self::Codebook { 0 } else { MIXTURE_ITERATION_COUNT }
    }

    /// Returns an upper bound on the parameters per state and child, if a child has `child_class_count` classes.
    pub fn count_entries_per_child(self, child_class_count: f64) -> f64 {
        match self {
            Self::Codebook | Self::Gaussians => 1.0,
            _ => child_class_count.powi(1 + self.get_edge_structure().get_max_parent_count() as i32),
        }
    }

    /// Returns a model with up to `state_count` non-blank states, initialised from `patterns` and ready for EM.
    pub fn create_model(
        self,
        config: &LevelConfig,
        state_count: usize,
        patterns: &PatternCounts,
        rng: &mut Rng,
    ) -> Box<dyn ObservationModel> {
        match self {
            Self::Codebook => Box::new(Codebook::new(patterns, state_count)),
            Self::Gaussians => Box::new(GaussianMixture::new(patterns, state_count, rng)),
            _ => {
                let [field_width, _] = config.layout.field_size;
                Box::new(TreeAugmentedMixture::new(patterns, state_count, self.get_edge_structure(), field_width, rng))
            }
        }
    }

    /// Loads a model that [`ObservationModel::save_state`] wrote under `prefix`.
    pub fn load_model(
        self,
        prefix: &str,
        state_dict: &StateDict,
        child_count: usize,
        child_class_count: usize,
    ) -> Result<Box<dyn ObservationModel>> {
        Ok(match self {
            Self::Codebook => Box::new(Codebook::from_state(prefix, state_dict, child_count, child_class_count)?),
            Self::Gaussians => Box::new(GaussianMixture::from_state(prefix, state_dict, child_count)?),
            _ => Box::new(TreeAugmentedMixture::from_state(prefix, state_dict, child_count, child_class_count)?),
        })
    }
}

/// Returns the blank posterior if all `children` are blank. A mixture models only the other inputs.
fn infer_blank_state(children: &[&Belief]) -> Option<StatePosterior> {
    let is_blank = |child: &&Belief| match child.pixel_value {
        Some(value) => value == 0,
        None => child.get_best_class() == 0 && child.entries[0].probability > 0.5,
    };
    children.iter().all(is_blank).then(|| StatePosterior { states: vec![(0, 1.0)], log_likelihood: 0.0 })
}

/// Returns `P(state)` for blank and then each component, with add-one smoothing of `component_counts`.
fn compute_mixture_prior(patterns: &PatternCounts, component_counts: &[f32]) -> Vec<f32> {
    let blank_fraction = patterns.compute_blank_fraction();
    let total_count = component_counts.iter().sum::<f32>() + component_counts.len() as f32;
    let component_priors = component_counts.iter().map(|count| (1.0 - blank_fraction) * (count + 1.0) / total_count);
    [blank_fraction].into_iter().chain(component_priors).collect()
}
