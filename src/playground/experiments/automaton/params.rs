//! The parameters and presets of the automaton experiment.

use crate::{
    datasets::automata::{AutomatonKind, StochasticAutomaton},
    hierarchy::{ClusteringConfig, ClusteringInitialisation, MarkovOrder},
    playground::params::{Choice, Column, Param, Preset, define_parameters},
};

const ONE_LEVEL_KINDS: [AutomatonKind; 2] = [AutomatonKind::Figure8, AutomatonKind::SecondOrder];
const TWO_LEVEL_KINDS: [AutomatonKind; 1] = [AutomatonKind::TwoLevel];
const ORDER_OPTIONS: &[(MarkovOrder, &str, &str)] =
    &[(MarkovOrder::First, "first", "Symbols"), (MarkovOrder::Variable, "variable", "Suffix tree")];
const INITIALISATION_OPTIONS: &[(ClusteringInitialisation, &str, &str)] = &[
    (ClusteringInitialisation::Random, "random", "Random"),
    (ClusteringInitialisation::Spectral, "spectral", "Spectral"),
];

/// The differences between the defaults and the paper.
pub const DEPARTURES: &[&str] = &[
    "Our copy lacks the drawing of Figure 8, so its outputs and probabilities are inferred from the text (`crossing`).",
    "The other two automata are this project's (`machine`).",
    "The states are single symbols, with no suffix tree, unless a preset needs one (`order`).",
    "EM is initialised at random, so that the prior alone supplies the inertia (`start`).",
    "The highest frequency of section 5.1 is taken to be the one below which 95% of the power lies (`sampling`).",
];

impl Choice for AutomatonKind {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Figure8, "figure8", "Figure 8"),
        (Self::SecondOrder, "secondOrder", "abc or acb"),
        (Self::TwoLevel, "twoLevel", "Two levels"),
    ];
}

define_parameters! {
    /// The automaton, and the one or two levels that learn from its symbols.
    pub struct AutomatonParams {
        /// Counted from 1.
        shown_segment: usize = Param::integer("stretch", "Segment shown", 1, 1..=15)
            .with_help("Which part of the held-out sequence is drawn.")
            .test_only(Column::Input),
        kind: AutomatonKind = Param::choice("machine", "Automaton", AutomatonKind::Figure8)
            .with_help("What emits the symbols.")
            .in_input_column(),
        switch_probability: f64 = Param::number("crossing", "Switch probability", 0.1, 0.01..=0.9)
            .with_help("The probability of switching to the other sub-automaton at the end of each cycle.")
            .in_input_column()
            .with_log_scale(),
        mean_dwell_time: usize = Param::integer("dwell", "Mean dwell time", 50, 4..=100)
            .with_unit("time steps")
            .with_help("How long a child alternates its two letters, on average.")
            .in_input_column()
            .shown_when("machine", TWO_LEVEL_KINDS),
        noise_probability: f32 = Param::number("noise", "Noise", 0.0, 0.0..=1.0)
            .with_help("The fraction of symbols that are replaced by random ones.")
            .in_input_column(),
        is_shuffled: bool = Param::switch("shuffleTime", "Shuffle time", false)
            .with_help("The model is trained on the same symbols in a random order.")
            .in_input_column()
            .mark_advanced(),
        one_level_length: usize = Param::integer("symbols", "Symbols", 2000, 50..=20_000)
            .with_help("The length of the training sequence.")
            .in_input_column()
            .shown_when("machine", ONE_LEVEL_KINDS)
            .with_log_scale()
            .mark_advanced(),
        two_level_length: usize = Param::integer("ticks", "Time steps", 30_000, 1000..=300_000)
            .with_help("The length of the sequence on which both levels are trained.")
            .in_input_column()
            .shown_when("machine", TWO_LEVEL_KINDS)
            .with_log_scale()
            .mark_advanced(),
        first_level_kappa: f64 = Param::number("kappa", "Inertia κ", 0.5, 0.0..=100.0)
            .with_help("The weight of the prior that a class follows itself, relative to the data. At 0 it is flat.")
            .with_log_scale(),
        order: MarkovOrder = Param::choice_among("order", "States", MarkovOrder::First, ORDER_OPTIONS)
            .with_help("What level one clusters: single symbols, or also the pairs that help to predict the next."),
        second_level_kappa: f64 = Param::number("upperKappa", "Level two's κ", 30.0, 0.0..=100.0)
            .with_help("The same for level two, whose causes last much longer.")
            .shown_when("machine", TWO_LEVEL_KINDS)
            .with_log_scale(),
        has_subsampling: bool = Param::switch("sampling", "Sampling", true)
            .with_help("Level two samples level one only as often as its beliefs' spectrum requires (section 5.1).")
            .shown_when("machine", TWO_LEVEL_KINDS),
        last_level_class_count: usize = Param::integer("classes", "Classes", 2, 2..=5)
            .with_help("The number of values of the highest level's output.")
            .mark_advanced(),
        child_class_count: usize = Param::integer("childClasses", "Level one's classes", 3, 2..=5)
            .with_help("There are three kinds of child to find.")
            .shown_when("machine", TWO_LEVEL_KINDS)
            .mark_advanced(),
        initialisation: ClusteringInitialisation =
            Param::choice_among("start", "EM initialisation", ClusteringInitialisation::Random, INITIALISATION_OPTIONS)
                .with_help("The spectral one clusters states that follow one another, so it already assumes inertia.")
                .mark_advanced(),
        em_iteration_count: usize = Param::integer("iterations", "EM iterations", 30, 1..=100)
            .with_help("For each level.")
            .mark_advanced(),
    }
}

impl AutomatonParams {
    /// Returns the number of levels to train: 1 or 2.
    pub fn count_levels(&self) -> usize {
        if self.kind == AutomatonKind::TwoLevel { 2 } else { 1 }
    }

    /// Returns the length of the training sequence, in time steps.
    pub fn get_training_length(&self) -> usize {
        if self.count_levels() == 1 { self.one_level_length } else { self.two_level_length }
    }

    /// Returns the automaton that generates the data.
    pub fn to_automaton(&self) -> StochasticAutomaton {
        let (switch_probability, mean_dwell_time) = (self.switch_probability as f32, self.mean_dwell_time as f32);
        StochasticAutomaton::new(self.kind, switch_probability, mean_dwell_time, self.noise_probability)
    }

    /// Returns the configuration of the level at `level_index`.
    pub fn to_clustering_config(&self, level_index: usize) -> ClusteringConfig {
        let is_last_level = level_index + 1 == self.count_levels();
        ClusteringConfig {
            class_count: if is_last_level { self.last_level_class_count } else { self.child_class_count },
            initialisation: self.initialisation,
            kappa: [self.first_level_kappa, self.second_level_kappa][level_index],
            has_dense_transitions: true,
            em_iteration_count: self.em_iteration_count,
        }
    }
}

/// Returns the presets, with the control conditions last.
pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new(
            "paper",
            "Figure 9 (reconstruction)",
            "The paper's stages: a suffix tree, spectral clustering, then EM.",
        )
        .with_value("order", MarkovOrder::Variable)
        .with_value("start", ClusteringInitialisation::Spectral),
        Preset::new("secondOrder", "abc against acb", "The same letters in two orders, told apart by pairs.")
            .with_value("machine", AutomatonKind::SecondOrder)
            .with_value("order", MarkovOrder::Variable),
        Preset::new("twoLevel", "Two levels", "A slow automaton calls fast ones, and level two samples.")
            .with_value("machine", AutomatonKind::TwoLevel),
        Preset::new_control("flat", "No inertia", "With a flat prior, EM stalls or learns which symbols alternate.")
            .with_value("kappa", 0),
        Preset::new_control(
            "noContexts",
            "abc against acb, no pairs",
            "Both cycles emit each letter equally often, so no clustering of single letters can separate them.",
        )
        .with_value("machine", AutomatonKind::SecondOrder),
        Preset::new_control(
            "everyTick",
            "Two levels, no sampling",
            "From one time step to the next the children already persist, so level two finds nothing slower.",
        )
        .with_value("machine", AutomatonKind::TwoLevel)
        .with_value("sampling", false),
    ]
}
