//! A subnet needs temporal context to detect motion, and overlapping receptive fields to bind parts (Dean, sections 5
//! and 5.2).

mod bar_views;
mod corner_views;
mod params;

use std::rc::Rc;

use params::{ContextsParams, DatasetKind};

use super::common::hierarchy_views::ReferenceClips;
use crate::{
    data::sequences::SequenceDataset,
    datasets::{
        bars::{self, BarDataset},
        corners::{self, CornerDataset},
    },
    error::Result,
    evaluation::nearest_neighbour::FrameFeatures,
    hierarchy::{
        ClusteringConfig, HierarchyConfig, LevelConfig, LevelLayout, MarkovOrder, PruningConfig, WeightTying,
        observation::ObservationModelKind,
    },
    playground::{
        experiment::Dashboard,
        hierarchy_context::{EvaluationConfig, HierarchyContext},
        hierarchy_task::{HierarchyExperiment, HierarchyTask},
        params::Parameters,
        spec::{ExperimentSpec, Paper, RunOptions},
    },
};

const LABELLED_FRAME_COUNT: usize = 500;
const HELD_OUT_CLIP_COUNT: usize = 800;

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "contexts",
        title: "Contexts",
        chapter: "Time",
        summary: "Seeing motion takes a memory. Seeing a break takes fields that overlap.",
        params: ContextsParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: Vec::new(),
        paper: Paper::new("Dean 2006, sections 5 and 5.2", params::DEPARTURES),
        create: HierarchyExperiment::<ContextsTask>::create,
    }
}

struct ContextsTask {
    dataset: Rc<dyn SequenceDataset>,
}

impl HierarchyTask for ContextsTask {
    type Params = ContextsParams;
    type ViewCache = ReferenceClips;

    const EVALUATION: EvaluationConfig = EvaluationConfig {
        clip_count: HELD_OUT_CLIP_COUNT,
        early_clip_count: HELD_OUT_CLIP_COUNT,
        baselines: &[FrameFeatures::Pixels],
    };

    async fn new(params: &ContextsParams, _seed: u32, _options: &RunOptions) -> Result<Self> {
        Ok(match params.dataset_kind {
            DatasetKind::Corner => Self { dataset: Rc::new(CornerDataset::new(params.has_reentry)) },
            DatasetKind::Bar => Self { dataset: Rc::new(BarDataset::default()) },
        })
    }

    fn dataset(&self) -> Rc<dyn SequenceDataset> {
        self.dataset.clone()
    }

    fn create_hierarchy_config(&self, params: &ContextsParams) -> Result<HierarchyConfig> {
        let levels = match params.dataset_kind {
            DatasetKind::Corner => {
                let level =
                    create_level_config(params, create_single_unit_layout([corners::FRAME_SIZE; 2]), params.order);
                vec![LevelConfig { should_bridge_gaps: true, ..level }]
            }
            DatasetKind::Bar => {
                // Each unit covers half of the rows.
                let layout = LevelLayout {
                    input_size: [bars::FRAME_SIZE; 2],
                    field_size: [bars::FRAME_SIZE, bars::SEAM_ROW],
                    stride: [1, if params.has_overlap { bars::SEAM_ROW / 2 } else { bars::SEAM_ROW }],
                    tying: WeightTying::Tied,
                };
                // At order zero, level two has a state for each combination of level one's classes.
                vec![
                    create_level_config(params, layout, MarkovOrder::First),
                    create_level_config(params, create_single_unit_layout(layout.get_grid_size()), MarkovOrder::Zero),
                ]
            }
        };
        Ok(HierarchyConfig {
            levels,
            labelled_frame_count: LABELLED_FRAME_COUNT,
            early_label_count: LABELLED_FRAME_COUNT,
            is_classifier_tied: false,
            // The classifier then depends only on the last frame's class.
            label_self_transition_probability: 0.0,
            classifier_smoothing: 1.0,
        })
    }

    fn build_dashboard(
        &self,
        context: &mut HierarchyContext,
        reference_clips: &mut ReferenceClips,
        params: &ContextsParams,
    ) -> Dashboard {
        match params.dataset_kind {
            DatasetKind::Corner => corner_views::build_dashboard(context, params),
            DatasetKind::Bar => bar_views::build_dashboard(context, reference_clips, params),
        }
    }
}

/// Returns a layout with one unit, whose receptive field is the whole `input_size`.
fn create_single_unit_layout(input_size: [usize; 2]) -> LevelLayout {
    LevelLayout { input_size, field_size: input_size, stride: [1, 1], tying: WeightTying::Tied }
}

fn create_level_config(params: &ContextsParams, layout: LevelLayout, order: MarkovOrder) -> LevelConfig {
    LevelConfig {
        layout,
        clip_count: params.clip_count,
        observation_model: ObservationModelKind::Codebook,
        max_state_count: 1000,
        order,
        max_context_length: 3,
        context_gain_threshold: params.context_gain_threshold,
        should_bridge_gaps: false,
        clustering: ClusteringConfig {
            class_count: params.class_count,
            initialisation: params.initialisation,
            kappa: params.kappa,
            has_dense_transitions: params.has_dense_transitions,
            em_iteration_count: params.em_iteration_count,
        },
        has_temporal_filtering: false,
        has_hard_messages: false,
        // The frames have no noise, so a narrow beam keeps only the exact match.
        pruning: PruningConfig { beam_width: 1.0, min_likelihood_ratio: 1e-3 },
    }
}
