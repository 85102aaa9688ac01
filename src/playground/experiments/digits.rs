//! Dean's hierarchy classifies handwritten digits (Dean, section 6).

use std::rc::Rc;

use super::common::{
    digit_pad::{PAD_KEY, build_pad_panel, declare_pad},
    hierarchy_params::{HierarchyDefaults, HierarchyParams, LevelDefaults, declare_time_shuffling},
    hierarchy_views::{
        OBJECTIVE_LABEL, ReferenceClips, build_animation, build_confusion_panel, build_inference_views,
        compute_reference_metrics,
    },
};
use crate::{
    data::{
        PenStroke,
        sequences::{Frame, SequenceDataset, Split, paste_image},
    },
    datasets::{
        handwriting::{HandwritingDataset, TRAINING_IMAGES_PER_CLASS},
        mnist::{ASSET_NAME, CLASS_COUNT, IMAGE_SIZE, MnistImages, render_as_mnist},
    },
    error::Result,
    evaluation::nearest_neighbour::FrameFeatures,
    hierarchy::{HierarchyConfig, MarkovOrder, observation::ObservationModelKind},
    math::random::{Purpose, create_rng},
    playground::{
        experiment::Dashboard,
        hierarchy_context::{EvaluationConfig, HierarchyContext},
        hierarchy_task::{HierarchyExperiment, HierarchyTask},
        params::{Column, Param, Parameters, Preset, Value, define_parameters},
        spec::{ExperimentSpec, Paper, RunOptions},
        views::{Gallery, Palette, Panel, RasterView, Tile, View},
    },
};

const MAX_LABEL_COUNT: usize = CLASS_COUNT * TRAINING_IMAGES_PER_CLASS;
/// The labelled digits of the provisional classifier.
const EARLY_LABEL_COUNT: usize = 100;
const GALLERY_DIGIT_COUNT: usize = 50;
/// The `[x, y]` offset of the shown digit in each frame, if digits drift.
const DRIFT_OFFSETS: [[isize; 2]; 8] = [[0, 0], [1, 0], [2, 0], [1, 1], [0, 2], [-1, 1], [-2, 0], [-1, 0]];

const HIERARCHY_DEFAULTS: HierarchyDefaults = HierarchyDefaults {
    levels: [
        LevelDefaults {
            order: MarkovOrder::Zero,
            observation_model: ObservationModelKind::Gaussians,
            max_state_count: 16,
            field_size: 4,
            overlap: 1,
            class_count: 12,
        },
        LevelDefaults {
            order: MarkovOrder::Zero,
            observation_model: ObservationModelKind::NaiveBayes,
            max_state_count: 400,
            field_size: 3,
            overlap: 1,
            class_count: 60,
        },
    ],
    is_classifier_tied: false,
    clip_count: 4000,
    classifier_smoothing: 10.0,
};

define_parameters! {
    struct DigitsParams {
        /// Counted from 1.
        shown_digit: usize = Param::integer("shown", "Digit shown", 4, 1..=GALLERY_DIGIT_COUNT as i64)
            .with_help("Which held-out digit is shown while the pad is blank.")
            .test_only(Column::Input)
            .mark_edited_in_view(),
        pad_strokes: Vec<PenStroke> = declare_pad(),
        label_count: usize = Param::integer("labelledFrames", "Labelled digits", 4000, 10..=MAX_LABEL_COUNT as i64)
            .with_help("Spread evenly over the ten digits. Only the classifier sees them.")
            .in_input_column()
            .with_log_scale(),
        is_drifting: bool = Param::switch("drift", "Digits drift", false)
            .with_help("Each unlabelled digit moves one pixel per frame. This affects only levels of order 1 or more.")
            .in_input_column(),
        is_time_shuffled: bool = declare_time_shuffling().shown_when("drift", [true]),
        hierarchy: HierarchyParams = HierarchyParams::declare(HIERARCHY_DEFAULTS),
    }
}

pub fn create_spec() -> ExperimentSpec {
    let departures = [
        "The paper gives no sizes for this model, so all are this project's choices.",
        "It trains on 4,000 digits and tests on 1,000, where the paper trained on a third of the database.",
        "Level two's children have no edges between them (`model2`).",
    ];
    ExperimentSpec {
        id: "digits",
        title: "Digits",
        chapter: "Time",
        summary: "The hierarchy finds strokes in handwriting. Only its classifier is told the digit.",
        params: DigitsParams::declare().into_params(),
        presets: create_presets(),
        inputs: Vec::new(),
        paper: Paper::new("Dean 2006, section 6", &departures)
            .with_figure("Accuracy (the paper's is “better than”)", "paper", "score", Some(0.8))
            .with_figure("Nearest neighbour, 10 labels a digit", "drifting", "nearestNeighbour", None),
        create: HierarchyExperiment::<DigitsTask>::create,
    }
}

fn create_presets() -> Vec<Preset> {
    let with_drift = |preset: Preset| {
        preset
            .with_value("labelledFrames", 100)
            .with_value("drift", true)
            .with_value("sequences", 2000)
            .with_value("states1", 32)
            .with_value("order1", MarkovOrder::First)
            .with_value("order2", MarkovOrder::First)
    };
    vec![
        with_drift(Preset::new(
            "drifting",
            "Drifting, 10 labels a digit",
            "Both levels cluster by time, so a few labels generalise better.",
        )),
        Preset::new("fewLabels", "Still, 10 labels a digit", "The same few labels, with no motion to learn from.")
            .with_value("labelledFrames", 100),
        Preset::new(
            "paper",
            "Dean's set-up (reconstruction)",
            "No time, no overlap, learned edges and hard messages. The sizes are our choice.",
        )
        .with_value("overlap1", 0)
        .with_value("overlap2", 0)
        .with_value("model2", ObservationModelKind::LearnedEdges)
        .with_value("states2", 50)
        .with_value("hard", true),
        with_drift(Preset::new_control(
            "shuffled",
            "Drifting, time shuffled",
            "Frames come in random order, so the levels cluster unrelated strokes together.",
        ))
        .with_value("shuffleTime", true),
    ]
}

struct DigitsTask {
    dataset: Rc<HandwritingDataset>,
}

impl HierarchyTask for DigitsTask {
    type Params = DigitsParams;
    type ViewCache = ReferenceClips;

    const EVALUATION: EvaluationConfig =
        EvaluationConfig { clip_count: 1000, early_clip_count: 200, baselines: &[FrameFeatures::Pixels] };
    const HAS_SEQUENCE_ROWS: bool = false;

    async fn new(params: &DigitsParams, seed: u32, options: &RunOptions) -> Result<Self> {
        let png_bytes = (options.load_asset)(ASSET_NAME).await?;
        let images = MnistImages::from_png(&png_bytes)?.shuffle_classes(&mut create_rng(seed, Purpose::Transition, 0));
        Ok(Self { dataset: Rc::new(HandwritingDataset::new(images, params.is_drifting, params.is_time_shuffled)) })
    }

    fn dataset(&self) -> Rc<dyn SequenceDataset> {
        self.dataset.clone()
    }

    fn create_hierarchy_config(&self, params: &DigitsParams) -> Result<HierarchyConfig> {
        params.hierarchy.to_hierarchy_config(self.dataset.frame_size(), params.label_count, EARLY_LABEL_COUNT)
    }

    fn build_dashboard(
        &self,
        context: &mut HierarchyContext,
        reference_clips: &mut ReferenceClips,
        params: &DigitsParams,
    ) -> Dashboard {
        let shown_index = params.pad_strokes.is_empty().then(|| params.shown_digit - 1);
        let image = match shown_index {
            Some(index) => self.dataset.get_image(Split::HeldOut, index).to_vec(),
            None => render_as_mnist(&params.pad_strokes),
        };
        let offsets = if params.is_drifting { &DRIFT_OFFSETS } else { &DRIFT_OFFSETS[..1] };
        let frames: Vec<_> =
            offsets.iter().map(|&offset| paste_image(&image, IMAGE_SIZE, [IMAGE_SIZE; 2], offset)).collect();
        let views = build_inference_views(context, reference_clips, &frames, &[], params.hierarchy.shown_unit);

        let build_frame_view = |frame: &Frame| {
            let raster = RasterView::new("The input digit", Palette::Ink, IMAGE_SIZE, frame.clone());
            View::Raster(RasterView { regions: vec![views.receptive_field], ..raster })
        };
        let input_title = match &views.predicted_label {
            Some(digit) => format!("Input, predicted as {digit}"),
            None => "Input".into(),
        };
        let mut panels = vec![
            build_pad_panel(&params.pad_strokes),
            Panel::new("field", Column::Input, input_title, build_animation(frames.iter().map(build_frame_view), true))
                .with_half_width(),
            build_gallery_panel(&self.dataset, shown_index),
            build_confusion_panel(context, "digit"),
        ];
        panels.extend(views.panels);
        Dashboard {
            objective_label: OBJECTIVE_LABEL,
            score_label: "Accuracy on held-out digits",
            supervision_note: "Only the classifier sees labels. Digits are centred and scaled.",
            reference_metrics: compute_reference_metrics(context),
            formula_values: views.formula_values,
            warning: None,
            panels,
        }
    }
}

/// Shows the first held-out digits. A click on one selects it and clears the pad.
fn build_gallery_panel(dataset: &HandwritingDataset, selected_index: Option<usize>) -> Panel {
    let build_tile = |index: usize| {
        let pixels = dataset.get_image(Split::HeldOut, index).to_vec();
        Tile {
            raster: RasterView::new(format!("A {}", index % CLASS_COUNT), Palette::Ink, IMAGE_SIZE, pixels),
            is_selected: selected_index == Some(index),
            values: [("shown".into(), Value::Number(index as f64 + 1.0)), (PAD_KEY.into(), "".into())].into(),
        }
    };
    let tiles = (0..GALLERY_DIGIT_COUNT).map(build_tile).collect();
    let gallery = Gallery { tiles, column_count: CLASS_COUNT, row_count: 0 };
    Panel::new("digits", Column::Input, "Or pick a held-out digit", View::Gallery(gallery))
}
