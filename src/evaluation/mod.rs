//! Scores, probes and baselines. Apart from the playground's views, this is the only code that reads ground truth.
//!
//! Outputs have shape `[module, output, example]`, and ground truth has shape `[module, latent, example]`.

mod agreement;
pub mod baselines;
mod calibration;
mod cca;
pub mod class_means;
mod cluster_assignment;
pub mod cluster_matching;
mod cluster_scores;
mod decoding;
mod depth_edges;
mod disparity;
pub mod frame_baselines;
mod input_sensitivity;
pub mod linear_probe;
mod linear_projection;
pub mod named_frames;
pub mod nearest_neighbour;
mod neighbour_cca;
mod novelty;
mod population_decoder;
mod recogniser;
pub mod regression;
mod retrieval;
mod shared_signal;
pub mod silhouette;
mod slow_feature_clustering;
mod slow_features;
mod temporal_coherence;

pub use agreement::{CanonicalTransform, ViewAgreement};
pub use calibration::Calibration;
pub use cca::{Cca, compute_canonical_correlation_range};
pub use cluster_assignment::{ClusterAssignment, compute_confusion_matrices};
pub use cluster_scores::ClusterScores;
pub use decoding::{DecodingExamples, DecodingScores};
pub use depth_edges::{DepthEdges, compute_squared_gradients};
pub use disparity::DisparityGroundTruth;
pub use input_sensitivity::compute_input_sensitivities;
pub use linear_projection::LinearProjection;
use ndarray::{ArrayView2, ArrayView3};
pub use neighbour_cca::NeighbourCca;
pub use novelty::NoveltyDetector;
pub use population_decoder::PopulationDecoder;
pub use recogniser::{EncodedFrames, Recogniser, Recognition};
pub use retrieval::Retrieval;
pub use shared_signal::HeldOutOutputs;
pub use slow_feature_clustering::SlowFeatureClustering;
pub use slow_features::SlowFeatureAnalysis;
pub use temporal_coherence::score_temporal_coherence;

use crate::math::statistics::compute_correlation;

/// A model's outputs and the ground truth of the same examples.
///
/// ```
/// use coherence_playground::evaluation::Predictions;
/// use ndarray::array;
///
/// // One module, one output, three examples.
/// let outputs = array![[[30.0, 20.0, 10.0]]];
/// let ground_truth = array![[[1.0, 2.0, 3.0]]];
/// let predictions = Predictions { outputs: outputs.view(), ground_truth: ground_truth.view() };
/// assert!((predictions.compute_absolute_correlation() - 1.0).abs() < 1e-6);
/// ```
#[derive(Clone, Copy)]
pub struct Predictions<'a> {
    /// Shape `[module, output, example]`.
    pub outputs: ArrayView3<'a, f64>,
    /// Shape `[module, latent, example]`.
    pub ground_truth: ArrayView3<'a, f64>,
}

impl Predictions<'_> {
    /// Returns, for each module, the Pearson correlation between its first output and its first latent variable.
    pub fn compute_correlations(&self) -> impl Iterator<Item = f64> {
        self.iter_modules().map(|(outputs, ground_truth)| compute_correlation(outputs.row(0), ground_truth.row(0)))
    }

    /// Returns the mean over modules of the absolute correlation. The sign is dropped because no objective fixes it.
    pub fn compute_absolute_correlation(&self) -> f64 {
        let module_count = self.outputs.dim().0;
        self.compute_correlations().map(f64::abs).sum::<f64>() / module_count as f64
    }

    /// Iterates over each module's outputs `[output, example]` and ground truth `[latent, example]`.
    fn iter_modules(&self) -> impl Iterator<Item = (ArrayView2<'_, f64>, ArrayView2<'_, f64>)> {
        self.outputs.outer_iter().zip(self.ground_truth.outer_iter())
    }
}
