//! Lateral settling of a disparity map, which Becker proposes in section 7.4.5 of her thesis.
//!
//! Each module of a lattice has a population code `q`: a distribution over [`UNIT_COUNT`] units, each of which prefers
//! one disparity. The codes are updated together, by mean-field iterations of a Markov random field:
//!
//! ```text
//! q ← softmax(log-likelihood + W q̄)
//! ```
//!
//! `q̄` is the Gaussian-weighted mean of the surrounding codes, and `W` holds the [`LateralWeights`]. The log-likelihood
//! is the module's own [`Evidence`]. Where that is flat, the neighbours fill in a disparity. Where the neighbours
//! conflict, the code keeps a high entropy.
//!
//! Nothing here is in pixels of disparity, which would need labels. A "disparity" is a module's output, standardised to
//! zero mean and unit variance on the training set.

mod evidence;
mod lateral_weights;

pub use evidence::{Evidence, EvidenceModel, PatchResponse, compute_patch_contrast};
pub use lateral_weights::LateralWeights;

use crate::math::{
    blur::apply_gaussian_blur,
    exp_log::apply_log,
    softmax::apply_softmax,
    vectors::{RowMajorMatrix, add_products, add_scaled},
};

/// The number of units in a population code.
pub const UNIT_COUNT: usize = 8;
/// The preferred disparities are evenly spaced within plus or minus this.
const MAX_PREFERRED_DISPARITY: f64 = 1.5;
/// The standard deviation of the Gaussian that weights a module's neighbours, in lattice cells.
const NEIGHBOURHOOD_STD: f32 = 1.5;
/// Tempers the log-likelihood. Nearby patches overlap, so the same dots would otherwise be counted several times.
const EVIDENCE_WEIGHT: f64 = 0.3;

/// Returns the disparity to which each unit is tuned, in increasing order.
pub fn list_preferred_disparities() -> [f64; UNIT_COUNT] {
    std::array::from_fn(|unit| MAX_PREFERRED_DISPARITY * (2.0 * unit as f64 / (UNIT_COUNT - 1) as f64 - 1.0))
}

/// The population codes of a lattice of modules. All maps are row-major.
pub struct SettlingLattice {
    width: usize,
    module_count: usize,
    /// `[unit, module]`.
    log_likelihoods: Vec<f64>,
    /// `[unit, module]`. Each module's activities sum to 1.
    activities: Vec<f64>,
}

impl SettlingLattice {
    /// Creates one module for each cell of `evidence`, whose code is given by that evidence alone.
    pub fn new(evidence: &Evidence) -> Self {
        let module_count = evidence.precisions.values.len();
        let mut log_likelihoods = Vec::with_capacity(UNIT_COUNT * module_count);
        for disparity in list_preferred_disparities() {
            log_likelihoods.extend(evidence.iter_log_likelihoods(disparity).map(|value| EVIDENCE_WEIGHT * value));
        }
        let mut activities = log_likelihoods.clone();
        apply_softmax(&mut activities, module_count);
        Self { width: evidence.precisions.column_count, module_count, log_likelihoods, activities }
    }

    /// Updates every code once.
    pub fn run_iteration(&mut self, weights: &LateralWeights) {
        let mut logits = self.log_likelihoods.clone();
        for (activities, outgoing_weights) in self.activities.chunks_exact(self.module_count).zip(&weights.values) {
            let activities = Vec::from_iter(activities.iter().map(|&activity| activity as f32));
            let neighbour_means = apply_gaussian_blur(&activities, self.width, NEIGHBOURHOOD_STD);
            let neighbour_means = Vec::from_iter(neighbour_means.into_iter().map(f64::from));
            for (unit_logits, &weight) in logits.chunks_exact_mut(self.module_count).zip(outgoing_weights) {
                add_scaled(unit_logits, weight, &neighbour_means);
            }
        }
        apply_softmax(&mut logits, self.module_count);
        self.activities = logits;
    }

    /// Returns the mean disparity of each code.
    pub fn decode_disparities(&self) -> RowMajorMatrix {
        let mut means = vec![0.0; self.module_count];
        for (activities, disparity) in self.activities.chunks_exact(self.module_count).zip(list_preferred_disparities())
        {
            add_scaled(&mut means, disparity, activities);
        }
        RowMajorMatrix { column_count: self.width, values: means.iter().map(|&mean| mean as f32).collect() }
    }

    /// Returns the entropy of each code, in nats: from 0 to `ln(UNIT_COUNT)`.
    pub fn compute_entropies(&self) -> RowMajorMatrix {
        let mut logs = self.activities.clone();
        apply_log(&mut logs);
        let mut sums = vec![0.0; self.module_count];
        for (activities, logs) in self.activities.chunks_exact(self.module_count).zip(logs.chunks(self.module_count)) {
            add_products(&mut sums, activities, logs);
        }
        RowMajorMatrix { column_count: self.width, values: sums.iter().map(|&sum| -sum as f32).collect() }
    }
}
