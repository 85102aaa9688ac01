//! The parameters and presets of the moving corner and the broken bar.

use crate::{
    hierarchy::{ClusteringInitialisation, MarkovOrder},
    playground::params::{Choice, Column, Param, Preset, define_parameters},
};

const ORDER_OPTIONS: &[(MarkovOrder, &str, &str)] =
    &[(MarkovOrder::First, "first", "1"), (MarkovOrder::Variable, "variable", "Variable")];

/// The differences between the defaults and the paper.
pub const DEPARTURES: &[&str] = &[
    "The paper argues both cases without running them, so all sizes are this project's choices.",
    "The corner re-enters elsewhere in the same direction, since parallel trajectories would otherwise never follow \
     one another (`reentry`).",
    "The score is grouping by direction. The paper expects only that overlapping parts of one trajectory are grouped.",
    "The corner never stands still, and the bar is vertical, where the paper's is tilted.",
    "Each observed pattern is a state of its own, where the paper fits a mixture.",
    "A class either persists or is resampled, where the paper learns a dense transition matrix (`dense`).",
];

/// The options of the `scene` parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum DatasetKind {
    Corner,
    Bar,
}

impl Choice for DatasetKind {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Corner, "corner", "Moving corner"), (Self::Bar, "bar", "Broken bar")];
}

/// An index into [`crate::data::sequences::DIRECTIONS`].
#[derive(Clone, Copy, PartialEq)]
pub struct DirectionIndex(pub usize);

impl Choice for DirectionIndex {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self(0), "0", "Right"),
        (Self(1), "1", "Down and right"),
        (Self(2), "2", "Down"),
        (Self(3), "3", "Down and left"),
        (Self(4), "4", "Left"),
        (Self(5), "5", "Up and left"),
        (Self(6), "6", "Up"),
        (Self(7), "7", "Up and right"),
    ];
}

define_parameters! {
    /// The dataset, and the settings that all subnets share.
    pub struct ContextsParams {
        test_direction: DirectionIndex = Param::choice("direction", "Direction", DirectionIndex(0))
            .with_help("Which way the corner moves in the clip shown.")
            .test_only(Column::Input)
            .shown_when("scene", [DatasetKind::Corner]),
        test_break_offset: usize = Param::integer("offset", "Break", 4, 0..=11)
            .with_unit("px")
            .with_help("How far the lower half is displaced in the clip shown. Training has 0, and 3 to 9.")
            .test_only(Column::Input)
            .shown_when("scene", [DatasetKind::Bar]),
        /// Counted from 1, through all levels.
        shown_unit: usize = Param::integer("unit", "Unit shown", 2, 1..=4)
            .with_help("The unit whose class is shown, counted through the levels.")
            .test_only(Column::Model)
            .shown_when("scene", [DatasetKind::Bar]),
        dataset_kind: DatasetKind = Param::choice("scene", "Scene", DatasetKind::Corner)
            .with_help("The corner asks which way a thing moves, and the bar whether two parts belong together.")
            .in_input_column(),
        has_reentry: bool = Param::switch("reentry", "Re-entry after a blank frame", true)
            .with_help("The corner reappears at another position, moving in the same direction.")
            .in_input_column()
            .shown_when("scene", [DatasetKind::Corner]),
        clip_count: usize = Param::integer("sequences", "Sequences", 600, 20..=10_000)
            .with_help("Unlabelled clips on which each level is trained.")
            .in_input_column()
            .with_log_scale()
            .mark_advanced(),
        order: MarkovOrder = Param::choice_among("order", "Order", MarkovOrder::Variable, ORDER_OPTIONS)
            .with_help(
                "At order 1 a state is one frame. A suffix tree adds strings of up to three, if they help to predict.",
            )
            .shown_when("scene", [DatasetKind::Corner]),
        has_overlap: bool = Param::switch("overlap", "Overlap", true)
            .with_help("A third subnet covers the seam between the other two.")
            .shown_when("scene", [DatasetKind::Bar]),
        class_count: usize = Param::integer("classes", "Classes", 8, 1..=64)
            .with_help("The number of clusters of states.")
            .with_log_scale(),
        context_gain_threshold: f64 = Param::number("threshold", "Threshold", 5.0, 0.1..=500.0)
            .with_unit("nats")
            .with_help("The log-likelihood that a context must gain over its suffix, on all data, to join the tree.")
            .shown_when("scene", [DatasetKind::Corner])
            .shown_when("order", [MarkovOrder::Variable])
            .with_log_scale(),
        kappa: f64 = Param::number("kappa", "Inertia κ", 10.0, 0.0..=100.0)
            .with_help("The weight of the prior that classes persist, relative to the data.")
            .with_log_scale()
            .mark_advanced(),
        initialisation: ClusteringInitialisation =
            Param::choice("start", "EM initialisation", ClusteringInitialisation::Spectral)
                .with_help("The spectral one clusters states that follow one another. A random one needs more EM.")
                .mark_advanced(),
        has_dense_transitions: bool = Param::switch("dense", "Dense transition matrix", false)
            .with_help("Learns a probability for each pair of classes, as the paper does, not only for staying.")
            .mark_advanced(),
        em_iteration_count: usize = Param::integer("iterations", "EM iterations", 6, 1..=100)
            .with_help("They refine the clusters.")
            .mark_advanced(),
    }
}

/// Returns the presets, with the control conditions last.
pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new("bar", "Broken bar", "Three overlapping subnets tell a whole bar from a broken one.")
            .with_value("scene", DatasetKind::Bar),
        Preset::new_control(
            "firstOrder",
            "Corner, order 1",
            "One frame shows where the corner is, but not where it is going.",
        )
        .with_value("order", MarkovOrder::First),
        Preset::new_control(
            "noReentry",
            "Corner, no re-entry",
            "Parallel trajectories never follow one another, so nothing says that they belong together.",
        )
        .with_value("reentry", false)
        .with_value("sequences", 2400),
        Preset::new_control(
            "noOverlap",
            "Broken bar, no overlap",
            "Each half reports a straight piece and discards its position, so a broken bar looks whole.",
        )
        .with_value("scene", DatasetKind::Bar)
        .with_value("overlap", false),
    ]
}
