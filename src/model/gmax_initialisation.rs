//! Initialisation of a single Gmax unit. The divergence has a maximum on each side of Vp = Vq, and training converges
//! to the one on the side where it starts.

use ndarray::ArrayView3;

use crate::{backend::cpu::BatchWorkspace, math::random::Rng, network::Architecture, objectives::gmax::Gmax};

const CANDIDATE_COUNT: usize = 20;

/// The maximum of the divergence to start near.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GmaxSolution {
    /// Vp < Vq: an invariant of the inputs, their minor component.
    MinVariance,
    /// Vp > Vq: the first principal component.
    MaxVariance,
}

/// Samples several initial weight vectors, and returns the one with the lowest or highest Vp / Vq, as `solution`
/// requires. `inputs` is `[example, 1, input]`.
pub fn select_initial_gmax_weights(
    gmax: &Gmax,
    solution: GmaxSolution,
    architecture: &Architecture,
    inputs: ArrayView3<f32>,
    rng: &mut Rng,
) -> Vec<f64> {
    let mut workspace = BatchWorkspace::from_inputs(architecture, inputs);
    let candidates = (0..CANDIDATE_COUNT).map(|_| {
        let weights = architecture.sample_initial_weights(rng).to_vec();
        let ratio = gmax.compute_variance_ratio(workspace.compute_outputs(&weights), &weights);
        let score = if solution == GmaxSolution::MaxVariance { ratio } else { -ratio };
        (score, weights)
    });
    let (_, weights) = candidates.max_by(|(a, _), (b, _)| a.total_cmp(b)).expect("CANDIDATE_COUNT is positive");
    weights
}
