//! One interface to the three models of depth discontinuities (Becker C.2 to C.4). Each predicts the centre's depth as
//!
//! ```text
//! ŷ = Σ_i p_i ŷ_i
//! ```
//!
//! over its experts' predictions ŷ_i and gate probabilities p_i. The outlier model has one expert, and ŷ is its ŷ_i.

use ndarray::{Array1, Array2, ArrayView3, Axis};

use super::{
    BatchContext, Objective, ObjectiveOutput, Weights,
    competing_experts::CompetingExperts,
    expert_initialisation,
    experts::ExpertActivations,
    gated_interpolators::GatedInterpolators,
    interpolator::{CENTRE_INDEX, UNIFORM_WEIGHTS, get_window, predict_centre},
    robust_interpolator::RobustInterpolator,
};
use crate::math::random::Rng;

/// The index of the outlier model's gate for a rejected example. Gate 0 is for an inlier.
pub const OUTLIER_GATE_INDEX: usize = 1;

/// An objective for interpolation across discontinuities, with its inference rule.
#[derive(Clone, Copy)]
pub enum DiscontinuityModel {
    Robust(RobustInterpolator),
    Gated(GatedInterpolators),
    Competing(CompetingExperts),
}

/// The result of [`DiscontinuityModel::predict_centre`].
pub struct GatedPrediction {
    /// ŷ: `[example]`.
    pub centre: Array1<f64>,
    /// `[gate, example]`, summing to 1 over gates. The outlier model has two gates: inlier and outlier.
    pub gate_probabilities: Array2<f64>,
}

impl DiscontinuityModel {
    /// Returns true if the model is a mixture of experts, and false for the outlier model.
    pub fn is_mixture(&self) -> bool {
        !matches!(self, Self::Robust(_))
    }

    /// Returns the initial head. The outlier model ignores `expert_count` and `rng`.
    pub fn sample_initial_head(&self, expert_count: usize, rng: &mut Rng) -> Vec<f64> {
        if self.is_mixture() {
            expert_initialisation::sample_initial_head(expert_count, rng)
        } else {
            UNIFORM_WEIGHTS.to_vec()
        }
    }

    /// Runs the model with the weights `head` on the first five modules of `outputs` (`[module, 1, example]`).
    pub fn predict_centre(&self, outputs: ArrayView3<f64>, head: &[f64]) -> GatedPrediction {
        let gate_width = match self {
            Self::Robust(interpolator) => return predict_with_outlier_model(interpolator, outputs, head),
            Self::Gated(objective) => objective.get_gate_width(),
            Self::Competing(objective) => objective.get_gate_width(),
        };
        let ExpertActivations { predictions, gates, .. } = ExpertActivations::new(outputs.view(), head, gate_width);
        GatedPrediction { centre: (predictions * &gates).sum_axis(Axis(0)), gate_probabilities: gates }
    }
}

impl Objective for DiscontinuityModel {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, context: &BatchContext) -> ObjectiveOutput {
        match self {
            Self::Robust(objective) => objective.evaluate_batch(outputs, weights, context),
            Self::Gated(objective) => objective.evaluate_batch(outputs, weights, context),
            Self::Competing(objective) => objective.evaluate_batch(outputs, weights, context),
        }
    }
}

/// Uses the variance at the end of annealing.
fn predict_with_outlier_model(
    interpolator: &RobustInterpolator,
    outputs: ArrayView3<f64>,
    head: &[f64],
) -> GatedPrediction {
    let window = get_window(outputs, 0);
    let centre = predict_centre(window, head);
    let errors = &centre - &window.row(CENTRE_INDEX);
    let p = interpolator.compute_inlier_probabilities(&errors, interpolator.compute_annealed_variance(1.0));
    let gate_probabilities = Array2::from_shape_fn((2, p.len()), |(gate, example)| match gate {
        OUTLIER_GATE_INDEX => 1.0 - p[example],
        _ => p[example],
    });
    GatedPrediction { centre, gate_probabilities }
}
