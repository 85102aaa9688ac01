//! The leading principal axes of a wide matrix, by randomised subspace iteration (Halko, Martinsson and Tropp 2011).

use ndarray::{Array2, ArrayView2};

use super::{
    linalg::compute_eigendecomposition,
    random::{Rng, sample_normal},
};

/// An axis with less than this fraction of the first one's variance is f32 rounding error.
const MIN_VARIANCE_FRACTION: f64 = 1e-6;

/// Returns `[feature, axis]`: orthonormal directions of high variance of the centred `rows[row, feature]`, in about
/// decreasing order. Axes beyond the rank of `rows` are 0. The time is linear in each size.
pub fn compute_principal_axes(
    rows: ArrayView2<f32>,
    axis_count: usize,
    iteration_count: usize,
    rng: &mut Rng,
) -> Array2<f32> {
    let mut axes = Array2::from_shape_simple_fn((rows.ncols(), axis_count), || sample_normal(rng) as f32);
    for _ in 0..iteration_count {
        let directions = rows.t().dot(&rows.dot(&axes)).mapv(f64::from);
        let (eigenvalues, eigenvectors) = compute_eigendecomposition(directions.t().dot(&directions).view());
        let min_norm = MIN_VARIANCE_FRACTION * eigenvalues[0].sqrt();
        let scales = eigenvalues.sqrt().mapv(|norm| if norm > min_norm { norm.recip() } else { 0.0 });
        let orthonormal = directions.dot(&(eigenvectors * scales));
        axes = Array2::from_shape_fn(orthonormal.dim(), |index| orthonormal[index] as f32);
    }
    axes
}
