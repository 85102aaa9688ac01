//! Unsupervised initialisation of the mixture of experts in Becker C.3 and C.4, whose gate inputs are
//!
//! ```text
//! x_i = Σ_j v_ij y_j + c_i
//! ```
//!
//! [`experts`](super::experts) gives the layout of the head. Initialisation by clustering is not in the thesis.

use std::array;

use ndarray::{ArrayView2, aview1};

use super::{
    experts::{BIAS_OFFSET, GATE_OFFSET, WEIGHTS_PER_EXPERT},
    interpolator::{UNIFORM_WEIGHTS, WINDOW_SIZE},
};
use crate::math::{
    axial_k_means::fit_axial_k_means,
    linalg::compute_eigendecomposition,
    random::{Rng, sample_normal},
    sorting::IndirectSort,
    statistics::{centre_rows, compute_covariance, find_argmax, subtract_mean},
};

/// k-means runs this many times, and the result with the lowest inertia is used.
const RESTART_COUNT: usize = 8;
/// The first gate's bias, as a fraction of the centroids' mean norm. That gate is selected when no other gate's input
/// exceeds its bias in magnitude.
const RELATIVE_BIAS: f64 = 0.28;

/// Returns a head of `expert_count` experts with uniform weights and random unit-norm gates. Each gate's weights sum
/// to zero, so that it is invariant to a constant depth.
pub fn sample_initial_head(expert_count: usize, rng: &mut Rng) -> Vec<f64> {
    let mut experts = vec![[0.0; WEIGHTS_PER_EXPERT]; expert_count];
    for expert in &mut experts {
        expert[..GATE_OFFSET].copy_from_slice(&UNIFORM_WEIGHTS);
        let mut direction = array::from_fn(|_| sample_normal(rng));
        subtract_mean(&mut direction);
        set_gate_direction(expert, direction);
    }
    experts.into_flattened()
}

/// Initialises the gates in `head` from the depths in `window`, which is `[patch, example]`.
///
/// The differences between adjacent depths are clustered, and each gate after the first is aligned with one cluster,
/// in order of the position of its largest difference. The first gate is for continuous surfaces: it has a bias, and
/// is aligned with the direction of least variance.
pub fn initialise_gates_by_clustering(head: &mut [f64], window: ArrayView2<f64>, rng: &mut Rng) {
    let (experts, _) = head.as_chunks_mut::<WEIGHTS_PER_EXPERT>();
    let (first_expert, other_experts) = experts.split_first_mut().expect("head holds at least one expert");
    let cluster_count = other_experts.len();

    let differences: Vec<[f64; WINDOW_SIZE - 1]> = (0..window.ncols())
        .map(|example| array::from_fn(|patch| window[[patch + 1, example]] - window[[patch, example]]))
        .collect();
    let mut centroids = (0..RESTART_COUNT)
        .map(|_| fit_axial_k_means(&differences, cluster_count, rng))
        .min_by(|a, b| a.inertia.total_cmp(&b.inertia))
        .expect("RESTART_COUNT is positive")
        .centroids;
    centroids.indirect_sort_by_key(|centroid| find_argmax(aview1(&centroid.map(f64::abs))));
    for (expert, &[a, b, c, d]) in other_experts.iter_mut().zip(&centroids) {
        // The transpose of the difference operator maps weights on differences to weights on depths.
        set_gate_direction(expert, [-a, a - b, b - c, c - d, d]);
    }

    let covariance = compute_covariance(centre_rows(window.to_owned()).view(), 0.0);
    let (_, eigenvectors) = compute_eigendecomposition(covariance.view());
    set_gate_direction(first_expert, array::from_fn(|patch| eigenvectors[[patch, WINDOW_SIZE - 1]]));
    let mean_norm = centroids.iter().map(|centroid| compute_norm(centroid)).sum::<f64>() / cluster_count.max(1) as f64;
    first_expert[BIAS_OFFSET] = RELATIVE_BIAS * mean_norm;
}

/// Sets the gate weights of `expert` to `direction`, scaled to unit norm. Does nothing if `direction` is zero.
fn set_gate_direction(expert: &mut [f64; WEIGHTS_PER_EXPERT], direction: [f64; WINDOW_SIZE]) {
    let norm = compute_norm(&direction);
    if norm > 0.0 {
        expert[GATE_OFFSET..BIAS_OFFSET].copy_from_slice(&direction.map(|component| component / norm));
    }
}

fn compute_norm(vector: &[f64]) -> f64 {
    vector.iter().map(|component| component * component).sum::<f64>().sqrt()
}
