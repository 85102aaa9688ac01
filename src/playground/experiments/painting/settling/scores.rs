//! Scores the settled map, and the blurs that are its baselines, against the painting.

use super::SettlingFrame;
use crate::{
    datasets::painting::{DepthMap, WIDTH},
    evaluation::{DepthEdges, compute_squared_gradients},
    math::blur::apply_gaussian_blur,
    playground::{
        experiment::Metrics,
        experiments::painting::stereo_pair::{MAP_BLUR_STD, compute_disparity_correlation},
    },
};

/// The standard deviations among which the best blur is chosen, in pixels.
const BLUR_STDS: [f32; 14] = [1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0, 7.0, 9.0, 12.0, 16.0, 24.0];
/// The smallest difference in surface height that is a depth edge: 40% of the range from far to near.
const MIN_EDGE_STEP: f32 = 0.8;

/// How well one method recovers the painting.
pub struct MethodScores {
    /// With the true disparity; `None` if the painting is flat.
    pub correlation: Option<f64>,
    /// `None` if the painting has no depth edge.
    pub edge_auc: Option<f64>,
}

/// A blurred map, whose edge strength is its gradient.
pub struct BlurBaseline {
    /// In pixels.
    pub blur_std: f32,
    /// Row-major, in pixels.
    pub disparities: Vec<f32>,
    pub scores: MethodScores,
}

/// The scores of settling and of its baselines.
pub struct SettlingScores {
    /// The map that is shown without settling.
    pub unsettled: BlurBaseline,
    /// The Gaussian blur of the module's outputs that correlates best with the painting.
    pub best_blur: BlurBaseline,
    /// The same for the blur of the evidence, in which each patch is weighted by its precision.
    pub best_weighted_blur: BlurBaseline,
    /// Its edge strength is the entropy.
    pub settled: MethodScores,
}

impl SettlingScores {
    /// `unsettled_disparities` are not blurred. `compute_weighted_blur` takes a standard deviation in pixels.
    pub fn compute(
        depth_map: &DepthMap,
        unsettled_disparities: &[f32],
        compute_weighted_blur: &dyn Fn(f32) -> Vec<f32>,
        settled_frame: &SettlingFrame,
    ) -> Self {
        let edges = DepthEdges::find(&depth_map.heights, WIDTH, MIN_EDGE_STEP);
        let compute_correlation = |disparities: &[f32]| compute_disparity_correlation(disparities, &depth_map.heights);
        let score_method = |disparities: &[f32], edge_strengths: &[f32]| MethodScores {
            correlation: (!depth_map.is_flat()).then(|| compute_correlation(disparities)),
            edge_auc: edges.compute_auc(edge_strengths),
        };
        let select_best_blur = |compute_blur: &dyn Fn(f32) -> Vec<f32>, blur_stds: &[f32]| {
            let candidates = blur_stds.iter().map(|&blur_std| {
                let disparities = compute_blur(blur_std);
                (compute_correlation(&disparities), blur_std, disparities)
            });
            let (_, blur_std, disparities) =
                candidates.max_by(|a, b| a.0.total_cmp(&b.0)).expect("blur_stds is not empty");
            let scores = score_method(&disparities, &compute_squared_gradients(&disparities, WIDTH));
            BlurBaseline { blur_std, disparities, scores }
        };
        let compute_blur = |blur_std| apply_gaussian_blur(unsettled_disparities, WIDTH, blur_std);
        Self {
            unsettled: select_best_blur(&compute_blur, &[MAP_BLUR_STD]),
            best_blur: select_best_blur(&compute_blur, &BLUR_STDS),
            best_weighted_blur: select_best_blur(compute_weighted_blur, &BLUR_STDS),
            settled: score_method(&settled_frame.disparities, &settled_frame.entropies),
        }
    }

    /// Returns the scores that are defined for this painting.
    pub fn to_metrics(&self) -> Metrics {
        let mut metrics = Metrics::new();
        for (prefix, scores) in [
            ("unsettled", &self.unsettled.scores),
            ("blur", &self.best_blur.scores),
            ("weightedBlur", &self.best_weighted_blur.scores),
            ("settled", &self.settled),
        ] {
            for (suffix, score) in [("Correlation", scores.correlation), ("EdgeAuc", scores.edge_auc)] {
                if let Some(score) = score {
                    metrics.insert(format!("{prefix}{suffix}"), score);
                }
            }
        }
        metrics
    }
}
