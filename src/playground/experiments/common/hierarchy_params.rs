//! Parameters of a hierarchy with two unsupervised levels and a classifier.

use crate::{
    error::{Error, Result},
    hierarchy::{
        ClusteringConfig, ClusteringInitialisation, HierarchyConfig, LevelConfig, LevelLayout, MarkovOrder,
        PruningConfig, WeightTying, observation::ObservationModelKind,
    },
    playground::params::{Choice, Column, Param, define_parameters},
};

/// The largest number of classes that a level may have.
pub const MAX_CLASS_COUNT: usize = 400;
/// The orders at which a level clusters its states into classes.
pub const CLUSTERED_ORDERS: [MarkovOrder; 2] = [MarkovOrder::First, MarkovOrder::Variable];
/// Each level trains on the `sequences` parameter divided by this. Level one gets more patterns from each clip.
const CLIP_COUNT_DIVISORS: [usize; 2] = [4, 1];
/// In nats. Level one has few states, and inpainting needs even its rarest ones.
const BEAM_WIDTHS: [f32; 2] = [14.0, 8.0];
const LABEL_SELF_TRANSITION_PROBABILITY: f64 = 0.99;

impl Choice for MarkovOrder {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Zero, "zero", "0 (no time)"),
        (Self::First, "first", "First"),
        (Self::Variable, "variable", "Variable"),
    ];
}

impl Choice for ObservationModelKind {
    /// The first option is only for level one.
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Gaussians, "gaussians", "Gaussian mixture"),
        (Self::Codebook, "codebook", "Codebook"),
        (Self::NaiveBayes, "naiveBayes", "Naive Bayes"),
        (Self::LearnedEdges, "learnedEdges", "Learned edges"),
        (Self::GridEdges, "gridEdges", "Grid of edges"),
    ];
}

impl Choice for WeightTying {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Tied, "tied", "Tied"), (Self::Regions, "regions", "By region"), (Self::Untied, "untied", "Untied")];
}

impl Choice for ClusteringInitialisation {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Spectral, "spectral", "Spectral"), (Self::Random, "random", "Random")];
}

/// Expands to the key of a level's parameter, such as "order1" for `(0, "order")`.
macro_rules! level_key {
    ($level_index:expr, $stem:literal) => {
        [concat!($stem, "1"), concat!($stem, "2")][$level_index]
    };
}

/// Declares a level's parameter with the constructor `Param::$constructor`, after filling in its key and label.
macro_rules! level_param {
    ($constructor:ident, $level_index:expr, $stem:literal, $($argument:expr),+) => {
        Param::$constructor(
            level_key!($level_index, $stem),
            [concat!("Level 1 ", $stem), concat!("Level 2 ", $stem)][$level_index],
            $($argument),+
        )
    };
}

/// The defaults of [`LevelParams`] that differ between experiments.
#[derive(Clone, Copy)]
pub struct LevelDefaults {
    pub order: MarkovOrder,
    pub observation_model: ObservationModelKind,
    pub max_state_count: i64,
    pub field_size: i64,
    pub overlap: i64,
    pub class_count: i64,
}

define_parameters! {
    /// The parameters of level number `index`, counted from 0.
    pub struct LevelParams(index: usize, defaults: LevelDefaults) {
        order: MarkovOrder = level_param!(choice, index, "order", defaults.order)
            .with_help("How much history this level's states hold when it clusters them. At order 0 it does not."),
        observation_model: ObservationModelKind = level_param!(
            choice_among, index, "model", defaults.observation_model, &ObservationModelKind::OPTIONS[index..]
        )
            .with_help(
                "How a state is inferred from a receptive field. The codebook has a state for each pattern seen. The \
                 paper's models are mixtures: of Gaussians, or of naive Bayes networks with edges between the children.",
            )
            .mark_advanced(),
        max_state_count: usize = level_param!(integer, index, "states", defaults.max_state_count, 1..=20_000)
            .with_help("A mixture's components, at most 400, or the most patterns that a codebook keeps.")
            .with_log_scale()
            .mark_advanced(),
        field_size: usize = level_param!(integer, index, "field", defaults.field_size, 1..=6)
            .with_help("The width and height of a unit's receptive field, in children.")
            .mark_advanced(),
        overlap: usize = level_param!(integer, index, "overlap", defaults.overlap, 0..=5)
            .with_help("Rows or columns of children that neighbouring units share. It must be less than the field.")
            .mark_advanced(),
        tying: WeightTying = level_param!(choice, index, "tying", WeightTying::Tied)
            .with_help("Which of this level's units share a subnet. By region there are five subnets, as in the paper.")
            .mark_advanced(),
        class_count: usize = level_param!(integer, index, "classes", defaults.class_count, 1..=MAX_CLASS_COUNT as i64)
            .with_help("The number of classes that this level clusters its states into, besides blank.")
            .shown_when(level_key!(index, "order"), CLUSTERED_ORDERS)
            .with_log_scale()
            .mark_advanced(),
    }
}

/// The defaults of [`HierarchyParams`] that differ between experiments.
pub struct HierarchyDefaults {
    pub levels: [LevelDefaults; 2],
    pub is_classifier_tied: bool,
    pub clip_count: i64,
    pub classifier_smoothing: f64,
}

define_parameters! {
    /// The parameters of both levels and of the classifier.
    pub struct HierarchyParams(defaults: HierarchyDefaults) {
        levels: [LevelParams; 2] = [0, 1].map(|index| LevelParams::declare(index, defaults.levels[index])),
        is_classifier_tied: bool = Param::switch("tiedTop", "Tied classifier", defaults.is_classifier_tied)
            .with_help("The classifier uses one table for all positions, so some invariance is built in."),
        clip_count: usize = Param::integer("sequences", "Sequences", defaults.clip_count, 100..=100_000)
            .with_help("Unlabelled clips that train level two. Level one has more units, and uses a quarter as many.")
            .in_input_column()
            .with_log_scale()
            .mark_advanced(),
        kappa: f64 = Param::number("kappa", "Inertia κ", 10.0, 0.0..=100.0)
            .with_help("The weight of the prior that classes persist, relative to that of the data.")
            .with_log_scale()
            .mark_advanced(),
        initialisation: ClusteringInitialisation =
            Param::choice("start", "EM initialisation", ClusteringInitialisation::Spectral)
                .with_help(
                    "Spectral clustering already assumes that causes persist. For no such prior, use Random and κ = 0.",
                )
                .mark_advanced(),
        em_iteration_count: usize = Param::integer("iterations", "EM iterations", 6, 1..=100)
            .with_help("For each level that clusters its states.")
            .with_log_scale()
            .mark_advanced(),
        has_temporal_filtering: bool = Param::switch("filter", "Temporal filtering", false)
            .with_help("First- and variable-order levels filter their beliefs over time, as the classifier does.")
            .mark_advanced(),
        has_hard_messages: bool = Param::switch("hard", "Hard messages", false)
            .with_help("Each unit sends only its most probable class.")
            .mark_advanced(),
        classifier_smoothing: f32 =
            Param::number("smoothing", "Classifier smoothing", defaults.classifier_smoothing, 0.01..=100.0)
                .with_help("The pseudo-count with which the classifier shrinks towards each class's overall frequency.")
                .with_log_scale()
                .mark_advanced(),
        /// Counted from 1 through all levels, or 0 to select one automatically.
        shown_unit: usize = Param::integer("unit", "Unit shown", 0, 0..=2000)
            .with_help("Whose class is shown, counted row by row through the levels. At 0, the one with most ink.")
            .test_only(Column::Model)
            .mark_advanced(),
    }
}

impl HierarchyParams {
    /// Returns the configuration for frames of `frame_size`, or an error if an overlap is not less than its field.
    ///
    /// The two label counts are the fields of [`HierarchyConfig`] with the same names.
    pub fn to_hierarchy_config(
        &self,
        frame_size: [usize; 2],
        labelled_frame_count: usize,
        early_label_count: usize,
    ) -> Result<HierarchyConfig> {
        let first_level = self.create_level_config(0, frame_size)?;
        let second_level = self.create_level_config(1, first_level.layout.get_grid_size())?;
        Ok(HierarchyConfig {
            levels: vec![first_level, second_level],
            labelled_frame_count,
            early_label_count,
            is_classifier_tied: self.is_classifier_tied,
            label_self_transition_probability: LABEL_SELF_TRANSITION_PROBABILITY,
            classifier_smoothing: self.classifier_smoothing,
        })
    }

    fn create_level_config(&self, level_index: usize, input_size: [usize; 2]) -> Result<LevelConfig> {
        let level = &self.levels[level_index];
        if level.overlap >= level.field_size {
            return Err(Error::InvalidParameter {
                name: level_key!(level_index, "overlap").into(),
                expected: format!("at most {} with this field", level.field_size - 1),
                actual: level.overlap.to_string(),
            });
        }
        Ok(LevelConfig {
            layout: LevelLayout {
                input_size,
                field_size: [level.field_size; 2],
                stride: [level.field_size - level.overlap; 2],
                tying: level.tying,
            },
            clip_count: self.clip_count / CLIP_COUNT_DIVISORS[level_index],
            observation_model: level.observation_model,
            max_state_count: level.max_state_count.min(level.observation_model.get_max_state_count()),
            order: level.order,
            max_context_length: 2,
            context_gain_threshold: 5.0,
            should_bridge_gaps: false,
            clustering: ClusteringConfig {
                class_count: level.class_count,
                initialisation: self.initialisation,
                kappa: self.kappa,
                has_dense_transitions: false,
                em_iteration_count: self.em_iteration_count,
            },
            has_temporal_filtering: self.has_temporal_filtering,
            has_hard_messages: self.has_hard_messages,
            pruning: PruningConfig { beam_width: BEAM_WIDTHS[level_index], min_likelihood_ratio: 1e-3 },
        })
    }
}

/// Declares `shuffleTime`, the control that removes temporal coherence from the unlabelled clips.
pub fn declare_time_shuffling() -> Param {
    Param::switch("shuffleTime", "Shuffle time", false)
        .with_help("The levels train on the same kind of frames, but in random order, so time carries no information.")
        .in_input_column()
}
