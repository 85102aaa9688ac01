//! The views of a race, in which several models are shown side by side.

use serde::Serialize;

use super::{ReferenceMetric, Thumbnails};

/// The header of one model. The page shows the panels that it lists under it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct LaneView {
    /// The index of its colour in the charts that compare the lanes.
    pub category: usize,
    /// The keys of the parameters whose controls it shows.
    pub control_keys: Vec<&'static str>,
    pub panel_ids: Vec<&'static str>,
    /// From 0 to 1, drawn as a bar. It is absent if the data has no labels.
    pub accuracy: Option<ReferenceMetric>,
    /// Marked on that bar.
    pub baselines: Vec<ReferenceMetric>,
    pub effective_rank: ReferenceMetric,
    pub grade: Option<Grade>,
}

/// The result of a graded exercise.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Grade {
    pub task: &'static str,
    pub criteria: Vec<Criterion>,
}

/// One condition of a [`Grade`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Criterion {
    pub text: String,
    pub is_met: bool,
}

/// Images in a plane of their embeddings, at a scale that does not depend on how far apart they are.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ProjectionView {
    /// `[point, axis]`, for x and y from -1 to 1.
    pub positions: Vec<f32>,
    /// Each point's index in `class_names`, or an index beyond them if it has no label.
    pub classes: Vec<usize>,
    pub class_names: Vec<String>,
    /// Drawn at the first points, if there are no labels to colour them by.
    pub thumbnails: Option<Thumbnails>,
    /// Names a collapse; may be empty.
    pub diagnosis: &'static str,
}

impl Grade {
    /// Returns true if every criterion is met.
    pub fn is_passed(&self) -> bool {
        self.criteria.iter().all(|criterion| criterion.is_met)
    }
}
