//! The parameters and presets.

use crate::{
    datasets::drawings::{DRAWING_SIZE, Drawing, MAX_DRAWING_COUNT, MAX_OFFSET},
    error::{Error, Result},
    hierarchy::{ClusteringInitialisation, MarkovOrder, WeightTying, observation::ObservationModelKind},
    playground::{
        experiments::common::hierarchy_params::{
            CLUSTERED_ORDERS, HierarchyDefaults, HierarchyParams, LevelDefaults, declare_time_shuffling,
        },
        params::{Column, Param, ParamGroup, Preset, Value, define_parameters},
    },
};

/// The largest number of drawings in the `own` parameter.
pub const MAX_CUSTOM_DRAWING_COUNT: usize = 12;
/// The length of one drawing in the `own` parameter, without its separator.
const HEX_DIGIT_COUNT: usize = 16;

const FIRST_LEVEL_DEFAULTS: LevelDefaults = LevelDefaults {
    order: MarkovOrder::First,
    observation_model: ObservationModelKind::Codebook,
    max_state_count: 1000,
    field_size: 3,
    overlap: 0,
    class_count: 64,
};

const HIERARCHY_DEFAULTS: HierarchyDefaults = HierarchyDefaults {
    levels: [FIRST_LEVEL_DEFAULTS, LevelDefaults { max_state_count: 12_000, overlap: 1, ..FIRST_LEVEL_DEFAULTS }],
    is_classifier_tied: true,
    clip_count: 10_000,
    classifier_smoothing: 1.0,
};

define_parameters! {
    pub struct PictionaryParams {
        /// Counted from 1.
        shown_drawing: usize =
            Param::integer("shown", "Drawing shown", 4, 1..=(MAX_DRAWING_COUNT + MAX_CUSTOM_DRAWING_COUNT) as i64)
                .with_help("Which drawing moves over the frame. A number past the last drawing selects the last.")
                .test_only(Column::Input)
                .mark_edited_in_view(),
        /// One binary digit for each pixel.
        sketch: String = Param::bits("sketch", "Sketch", &"0".repeat(DRAWING_SIZE * DRAWING_SIZE))
            .with_help("A drawing to show instead, row by row, unless it is blank.")
            .test_only(Column::Input),
        is_sketch_shown: bool = Param::switch("showSketch", "Show the sketch", true)
            .with_help("If off, the sketch stays on the pad, and the selected drawing moves over the frame.")
            .test_only(Column::Input)
            .mark_edited_in_view(),
        /// `[x, y]` of the shown drawing in its first frame.
        drawing_offset: [usize; 2] = [
            declare_offset("x", "Drawing x", 7, MAX_OFFSET, "The column where the drawing shown starts."),
            declare_offset("y", "Drawing y", 7, MAX_OFFSET, "The row where the drawing shown starts."),
        ],
        /// `[x, y]` of the masked square, relative to the drawing.
        mask_offset: [usize; 2] = [
            declare_offset("holeX", "Mask x", 2, DRAWING_SIZE - 1, "The mask's first column, within the drawing."),
            declare_offset("holeY", "Mask y", 2, DRAWING_SIZE - 1, "The mask's first row, within the drawing."),
        ],
        mask_size: usize = Param::integer("hole", "Mask size", 0, 0..=6)
            .with_unit("px")
            .with_help("Masks a square of the drawing, for the top-down pass to inpaint.")
            .test_only(Column::Input),
        test_flip_probability: f64 = Param::number("testNoise", "Test noise", 0.0, 0.0..=0.1)
            .with_help("The probability that each pixel of a test frame is flipped.")
            .test_only(Column::Input),
        is_table_shown: bool = Param::switch("tableOne", "Show Table 1", false)
            .with_help("Accuracy with each of the paper's numbers of labelled frames. The paper had 8 drawings.")
            .test_only(Column::Model)
            .mark_advanced(),
        max_drawing_count: usize = Param::integer("classes", "Drawings", 48, 2..=MAX_DRAWING_COUNT as i64)
            .with_help("The number of drawings to use, from the first. If there are fewer, all are used.")
            .in_input_column()
            .mark_advanced(),
        label_count: usize = Param::integer("labelledFrames", "Labelled frames", 2750, 2..=30_000)
            .with_help("Spread evenly over the drawings, and at least one for each. Only the classifier sees them.")
            .in_input_column()
            .with_log_scale(),
        is_time_shuffled: bool = declare_time_shuffling(),
        training_flip_probability: f64 = Param::number("noise", "Training noise", 0.0, 0.0..=0.05)
            .with_help("The probability that each pixel of a training frame is flipped.")
            .in_input_column()
            .mark_advanced(),
        /// As [`Self::parse_custom_drawings`] reads it.
        custom_drawings: String =
            Param::text("own", "Own drawings", "", (HEX_DIGIT_COUNT + 1) * MAX_CUSTOM_DRAWING_COUNT)
                .with_help("More drawings to learn: 16 hexadecimal digits each, two per row, separated by full stops.")
                .in_input_column()
                .mark_edited_in_view(),
        /// Replaces level two's `class_count`.
        classes_per_drawing: usize = Param::integer("classesPerDrawing", "Level 2 classes", 3, 1..=8)
            .with_unit("each")
            .with_help("Level two's classes for each drawing, up to 400 in all. A drawing's parts need several.")
            .shown_when("order2", CLUSTERED_ORDERS)
            .mark_advanced(),
        hierarchy: HierarchyParams = HierarchyParams::declare(HIERARCHY_DEFAULTS).without(&["classes2"]),
    }
}

/// Declares one coordinate, in pixels, that dragging in a view changes.
fn declare_offset(
    key: &'static str,
    label: &'static str,
    default: i64,
    max: usize,
    help: &'static str,
) -> ParamGroup<usize> {
    Param::integer(key, label, default, 0..=max as i64)
        .with_help(help)
        .test_only(Column::Input)
        .mark_edited_in_view()
        .into()
}

impl PictionaryParams {
    /// Parses the `own` parameter: non-zero [`Drawing::bits`] in hexadecimal, separated by full stops.
    pub fn parse_custom_drawings(&self) -> Result<Vec<Drawing>> {
        let parse_drawing = |(number, digits): (usize, &str)| match u64::from_str_radix(digits, 16) {
            Ok(bits @ 1..) if digits.len() == HEX_DIGIT_COUNT => Ok(Drawing { name: format!("Yours {number}"), bits }),
            _ => Err(Error::InvalidParameter {
                name: "own".into(),
                expected: "drawings of 16 hexadecimal digits, not blank, with full stops between".into(),
                actual: format!("\"{digits:.40}\""),
            }),
        };
        (1..).zip(self.custom_drawings.split_terminator('.')).map(parse_drawing).collect()
    }

    /// Parses the `sketch` parameter. Returns `None` if it is blank.
    pub fn parse_sketch(&self) -> Option<Drawing> {
        let bits = u64::from_str_radix(&self.sketch, 2).expect("the value was validated as 64 bits");
        (bits != 0).then(|| Drawing { name: "Your sketch".into(), bits })
    }
}

/// Returns the value of the `own` parameter that holds `drawings`.
pub fn encode_custom_drawings<'a>(drawings: impl Iterator<Item = &'a Drawing>) -> Value {
    Value::Text(Vec::from_iter(drawings.map(|drawing| format!("{:0HEX_DIGIT_COUNT$x}", drawing.bits))).join("."))
}

pub fn create_presets() -> Vec<Preset> {
    let with_one_label = |preset: Preset| preset.with_value("labelledFrames", 2);
    vec![
        with_one_label(Preset::new(
            "oneLabel",
            "One label a drawing",
            "With Labelled frames at its minimum, the classifier sees each drawing once, at one position. The \
             invariance comes from time.",
        )),
        Preset::new(
            "completion",
            "Inpainting",
            "Level one does not cluster, so the top-down pass can restore masked pixels. Drag the mask.",
        )
        .with_value("order1", MarkovOrder::Zero)
        .with_value("hole", 4),
        Preset::new("noisy", "Noisy test", "It trains on clean frames, and is tested with 2% of the pixels flipped.")
            .with_value("testNoise", 0.02),
        Preset::new(
            "paper",
            "Dean's set-up (reconstruction)",
            "Eight drawings, no overlap, and no time at level two. The mixtures' sizes are inferred.",
        )
        .with_value("classes", 8)
        .with_value("model1", ObservationModelKind::Gaussians)
        .with_value("states1", 25)
        .with_value("classes1", 10)
        .with_value("model2", ObservationModelKind::LearnedEdges)
        .with_value("states2", 100)
        .with_value("order2", MarkovOrder::Zero)
        .with_value("overlap2", 0)
        .with_value("tying2", WeightTying::Regions)
        .with_value("tiedTop", false)
        .with_value("hard", true)
        .with_value("tableOne", true),
        with_one_label(Preset::new_control(
            "shuffled",
            "Time shuffled",
            "One label a drawing, and frames in random order: nothing links the views of a shape.",
        ))
        .with_value("shuffleTime", true),
        with_one_label(Preset::new_control(
            "noPrior",
            "No inertial prior",
            "One label a drawing, and EM starts at random with no prior that classes persist.",
        ))
        .with_value("kappa", 0)
        .with_value("start", ClusteringInitialisation::Random),
    ]
}
