//! Seeded random number generators. Each `(seed, purpose, index)` has its own generator, so draws for one purpose
//! never change the draws for another.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::StandardNormal;

/// The crate's random number generator. It gives the same sequence on every platform.
pub type Rng = Xoshiro256PlusPlus;

/// What a generator is used for. The discriminants are part of the seed and must never change, because saved runs
/// regenerate their datasets and batches from them.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// Weight initialisation.
    Weights = 0,
    /// Generation of the training set.
    Training = 1,
    /// Mini-batch sampling, and sampling inside an objective.
    Batch = 2,
    /// Generation of the held-out set.
    HeldOut = 3,
    /// Examples that are only visualised.
    Display = 4,
    /// Examples that a caller requests from a run.
    Sample = 5,
    /// Reinitialisation of weights at the start of a training stage.
    Transition = 6,
}

/// Creates generator number `index` (modulo 2²⁸) for `purpose` under `seed`.
///
/// ```
/// use coherence_playground::math::random::{Purpose, create_rng, sample_normal};
///
/// let sample = |purpose| sample_normal(&mut create_rng(7, purpose, 0));
/// assert_eq!(sample(Purpose::Weights), sample(Purpose::Weights));
/// assert_ne!(sample(Purpose::Weights), sample(Purpose::Batch));
/// ```
pub fn create_rng(seed: u32, purpose: Purpose, index: usize) -> Rng {
    Rng::seed_from_u64(u64::from(seed) << 32 | (purpose as u64) << 28 | index as u64 & 0x0fff_ffff)
}

/// Samples from the standard normal distribution.
pub fn sample_normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// Samples uniformly from `0..count`. Draws a `u32`, so that 64-bit native builds and wasm32 builds agree.
pub fn sample_index(rng: &mut Rng, count: usize) -> usize {
    rng.random_range(0..count as u32) as usize
}

/// Samples an index with probability proportional to `weights[index]`. Returns 0 if all weights are 0.
pub fn sample_weighted_index(rng: &mut Rng, weights: &[f32]) -> usize {
    let mut remaining_weight = rng.random::<f64>() * weights.iter().copied().map(f64::from).sum::<f64>();
    let sampled_index = weights.iter().position(|&weight| {
        remaining_weight -= f64::from(weight);
        remaining_weight < 0.0
    });
    sampled_index.unwrap_or(0)
}
