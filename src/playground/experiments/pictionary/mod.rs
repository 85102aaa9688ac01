//! Dean's hierarchy classifies moving line drawings (Dean, section 6).

mod extra_metrics;
mod params;
mod views;

use std::rc::Rc;

use self::{extra_metrics::PUBLISHED_ACCURACIES, params::PictionaryParams};
use super::common::hierarchy_params::MAX_CLASS_COUNT;
use crate::{
    data::sequences::{Frame, SequenceDataset},
    datasets::drawings::{BUILT_IN_DRAWINGS, Drawing, PictionaryDataset, flip_random_pixels},
    error::Result,
    evaluation::nearest_neighbour::FrameFeatures,
    hierarchy::HierarchyConfig,
    math::random::Rng,
    playground::{
        experiment::Dashboard,
        hierarchy_context::{EvaluationConfig, HierarchyContext},
        hierarchy_task::{HierarchyExperiment, HierarchyTask},
        inputs::{InputKind, InputSpec},
        params::Parameters,
        spec::{ExperimentSpec, Paper, RunOptions},
    },
};

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "pictionary",
        title: "Pictionary",
        chapter: "Time",
        summary: "From drawings that move, a hierarchy learns to recognise them at any position.",
        params: PictionaryParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: vec![InputSpec {
            name: "drawings",
            label: "Your drawings",
            help: "A text file: for each drawing a name, then 8 rows of 8 dots and hashes. It stays on this machine.",
            kind: InputKind::Text,
        }],
        paper: describe_paper(),
        create: HierarchyExperiment::<PictionaryTask>::create,
    }
}

fn describe_paper() -> Paper {
    let departures = [
        "The drawings are this project's own, since Dean's are not available. Compare with the `paper` preset.",
        "Both levels use a codebook of the patterns seen, in place of mixtures (`model1`, `model2`).",
        "Level two is first order, overlapping and fully tied (`order2`, `overlap2`, `tying2`).",
        "The classifier is tied over its positions (`tiedTop`), and messages are soft (`hard`).",
        "A class is either kept or resampled, where the paper has a dense transition matrix.",
        "Each labelled frame comes from a sequence of its own, and a sequence ends before it would leave the frame.",
    ];
    let mut paper = Paper::new("Dean 2006, section 6", &departures)
        .with_figure("Accuracy with 2% noise in the test", "noisy", "noisyScore", None)
        .with_figure("F1 on a hidden 4 x 4 square", "completion", "completion", None)
        .with_figure("Nearest neighbour, one label a class", "oneLabel", "nearestNeighbour", None);
    for (label_count, accuracy) in PUBLISHED_ACCURACIES {
        let label = format!("Table 1: {label_count} labelled frames");
        paper = paper.with_figure(&label, "paper", &format!("with{label_count}"), Some(accuracy));
    }
    paper
}

struct PictionaryTask {
    /// The built-in or loaded drawings, followed by those of the `own` parameter.
    dataset: Rc<PictionaryDataset>,
    /// The number of drawings from the `own` parameter.
    custom_drawing_count: usize,
    /// The number of drawings in the user's file beyond the `classes` parameter.
    omitted_drawing_count: usize,
}

impl PictionaryTask {
    /// Returns the drawings from the `own` parameter.
    fn get_custom_drawings(&self) -> &[Drawing] {
        let drawings = &self.dataset.drawings;
        &drawings[drawings.len() - self.custom_drawing_count..]
    }
}

impl HierarchyTask for PictionaryTask {
    type Params = PictionaryParams;
    type ViewCache = views::ViewCache;

    const EVALUATION: EvaluationConfig = EvaluationConfig {
        clip_count: 960,
        early_clip_count: 192,
        baselines: &[FrameFeatures::Pixels, FrameFeatures::PatchHistogram],
    };

    async fn new(params: &PictionaryParams, _seed: u32, options: &RunOptions) -> Result<Self> {
        let user_text = options.user_inputs.get_text("drawings");
        let mut drawings = Drawing::parse_all(user_text.unwrap_or(BUILT_IN_DRAWINGS))?;
        let omitted_drawing_count = user_text.map_or(0, |_| drawings.len().saturating_sub(params.max_drawing_count));
        drawings.truncate(params.max_drawing_count);
        let custom_drawings = params.parse_custom_drawings()?;
        let custom_drawing_count = custom_drawings.len();
        drawings.extend(custom_drawings);
        let dataset = PictionaryDataset::new(drawings, params.is_time_shuffled, params.training_flip_probability);
        Ok(Self { dataset: Rc::new(dataset), custom_drawing_count, omitted_drawing_count })
    }

    fn dataset(&self) -> Rc<dyn SequenceDataset> {
        self.dataset.clone()
    }

    fn create_hierarchy_config(&self, params: &PictionaryParams) -> Result<HierarchyConfig> {
        let drawing_count = self.dataset.drawings.len();
        // Each drawing needs at least one labelled frame, or it could never be predicted.
        let label_count = params.label_count.max(drawing_count);
        let mut config = params.hierarchy.to_hierarchy_config(self.dataset.frame_size(), label_count, drawing_count)?;
        config.levels[1].clustering.class_count = (params.classes_per_drawing * drawing_count).min(MAX_CLASS_COUNT);
        Ok(config)
    }

    fn apply_test_parameters(&self, frames: &mut [Frame], params: &PictionaryParams, rng: &mut Rng) {
        flip_random_pixels(frames, params.test_flip_probability, rng);
    }

    fn build_dashboard(
        &self,
        context: &mut HierarchyContext,
        cache: &mut views::ViewCache,
        params: &PictionaryParams,
    ) -> Dashboard {
        views::build_dashboard(self, context, cache, params)
    }
}
