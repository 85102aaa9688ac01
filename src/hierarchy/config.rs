//! The hyperparameters of a hierarchy, and the memory limits that they must satisfy.

use super::{ClusteringConfig, LevelLayout, observation::ObservationModelKind};
use crate::error::{Error, Result};

/// Limit on the child values that one level reads from its unlabelled clips.
const MAX_CHILD_READ_COUNT: f64 = 100e6;
/// Limit on the pattern indices that one level records from its unlabelled clips.
const MAX_RECORDED_PATTERN_COUNT: f64 = 60e6;
/// Limit on the entries in the tables of one level, or of the classifier.
const MAX_TABLE_ENTRY_COUNT: f64 = 32e6;

/// How much history a level's composite states hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkovOrder {
    /// No temporal model and no clustering: each atomic state is a class.
    Zero,
    /// Composite states are atomic states.
    First,
    /// Composite states are the contexts of a probabilistic suffix tree.
    Variable,
}

/// Thresholds below which inference drops hypotheses.
#[derive(Clone, Copy, Debug)]
pub struct PruningConfig {
    /// Drops states whose log posterior is more than this many nats below the best.
    pub beam_width: f32,
    /// Drops classes whose posterior divided by their prior is below this.
    pub min_likelihood_ratio: f32,
}

/// The hyperparameters of one unsupervised level.
#[derive(Clone, Debug)]
pub struct LevelConfig {
    pub layout: LevelLayout,
    /// Number of unlabelled training clips.
    pub clip_count: usize,
    pub observation_model: ObservationModelKind,
    /// Maximum number of atomic states, excluding blank.
    pub max_state_count: usize,
    pub order: MarkovOrder,
    /// For [`MarkovOrder::Variable`]: the maximum number of atomic states in a context.
    pub max_context_length: usize,
    /// For [`MarkovOrder::Variable`]: the total log-likelihood gain, in nats, that a context needs to be kept.
    pub context_gain_threshold: f64,
    /// If true, a state sequence continues across blank frames and omits the first frame after them. If false, a blank
    /// frame ends the sequence.
    pub should_bridge_gaps: bool,
    pub clustering: ClusteringConfig,
    /// If true, a unit's belief at the previous frame is the prior for its belief at the current frame.
    pub has_temporal_filtering: bool,
    /// If true, a unit sends only its most probable class.
    pub has_hard_messages: bool,
    pub pruning: PruningConfig,
}

/// The hyperparameters of a [`Hierarchy`](super::Hierarchy).
#[derive(Clone, Debug)]
pub struct HierarchyConfig {
    /// The unsupervised levels, lowest first. There must be at least one.
    pub levels: Vec<LevelConfig>,
    /// Number of labelled frames that train the classifier.
    pub labelled_frame_count: usize,
    /// Number of labelled frames that train a provisional classifier while the last level is still training.
    pub early_label_count: usize,
    /// If true, the classifier has one table per subnet of the last level. If false, it has one per unit.
    pub is_classifier_tied: bool,
    /// The probability that the classifier assigns to the label being kept, not resampled, at the next frame.
    pub label_self_transition_probability: f64,
    /// The pseudo-count with which the classifier shrinks `P(class | label)` towards `P(class)`.
    pub classifier_smoothing: f32,
}

impl LevelConfig {
    /// Returns true if a unit's belief depends on earlier frames.
    pub fn is_stateful(&self) -> bool {
        self.order == MarkovOrder::Variable || (self.has_temporal_filtering && self.order == MarkovOrder::First)
    }

    /// Returns the maximum number of contexts that are longer than one atomic state.
    pub fn get_max_context_count(&self) -> usize {
        if self.order == MarkovOrder::Variable { self.max_state_count.clamp(2000, 20_000) } else { 0 }
    }
}

impl HierarchyConfig {
    /// Returns [`Error::TooLarge`] if training could exceed a memory limit, by bounds that hold for any data.
    pub fn check_memory_limits(&self, max_clip_length: usize, label_count: usize) -> Result<()> {
        // The number of classes, including blank, that the level below can output. Pixels have two.
        let mut class_count = 2.0_f64;
        for (level_number, level) in (1..).zip(&self.levels) {
            let field_area = level.layout.count_children_per_unit() as f64;
            let pattern_count = (level.clip_count * max_clip_length) as f64 * level.layout.count_units() as f64;
            check_limit(
                &format!("level {level_number} would read"),
                pattern_count * field_area,
                MAX_CHILD_READ_COUNT,
                "Lower sequences, field or overlap",
            )?;
            check_limit(
                &format!("level {level_number} would record"),
                pattern_count,
                MAX_RECORDED_PATTERN_COUNT,
                "Lower sequences or overlap",
            )?;

            let state_count = match level.observation_model {
                ObservationModelKind::Codebook => class_count.powf(field_area).min(level.max_state_count as f64 + 1.0),
                _ => level.max_state_count as f64 + 1.0,
            };
            let mut entry_count =
                state_count * field_area * level.observation_model.count_entries_per_child(class_count);
            if level.order == MarkovOrder::Zero {
                class_count = state_count;
            } else {
                class_count = level.clustering.class_count as f64 + 1.0;
                entry_count += (state_count + level.get_max_context_count() as f64) * class_count;
            }
            check_limit(
                &format!("level {level_number}'s tables could hold"),
                level.layout.count_subnets() as f64 * entry_count,
                MAX_TABLE_ENTRY_COUNT,
                "Lower its states or classes, or tie its subnets",
            )?;
        }
        let last_layout = &self.levels[self.levels.len() - 1].layout;
        let table_count = if self.is_classifier_tied { last_layout.count_subnets() } else { last_layout.count_units() };
        check_limit(
            "the classifier's tables could hold",
            table_count as f64 * class_count * label_count as f64,
            MAX_TABLE_ENTRY_COUNT,
            "Tie the classifier, or raise the order of the level below it",
        )
    }
}

/// Returns [`Error::TooLarge`] if `value_count` exceeds `limit`. The message starts with `subject` and ends with `hint`.
fn check_limit(subject: &str, value_count: f64, limit: f64, hint: &str) -> Result<()> {
    if value_count > limit {
        let (millions, limit_millions) = ((value_count / 1e6).ceil(), limit / 1e6);
        let message = format!("{subject} {millions:.0} million values, and the limit is {limit_millions}. {hint}");
        return Err(Error::TooLarge(message));
    }
    Ok(())
}
