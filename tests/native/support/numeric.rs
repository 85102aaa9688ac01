//! Test data and numerical comparisons.

use coherence_playground::math::random::{Purpose, Rng, create_rng};
use ndarray::{Array, Array2, Dimension};

pub fn create_test_rng(seed: u32) -> Rng {
    create_rng(seed, Purpose::Sample, 0)
}

/// Returns a pseudo-random `[row_count, 12]` matrix from a closed formula, which NumPy can reproduce.
pub fn generate_test_matrix(row_count: usize, frequency: f64) -> Array2<f64> {
    Array2::from_shape_fn((row_count, 12), |(row, column)| {
        (frequency * ((row + 1) * (column * column + 1)) as f64).sin()
    })
}

/// Asserts equal lengths, and an absolute difference of at most `tolerance` in each element.
#[track_caller]
pub fn assert_close<'a>(
    actual: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (actual, expected) = (Vec::from_iter(actual), Vec::from_iter(expected));
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.into_iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "element {index} is {actual}, expected {expected}");
    }
}

/// Returns the gradient of `objective` at `point` by central differences, in row-major order.
pub fn compute_finite_differences<D: Dimension>(
    point: &Array<f64, D>,
    objective: impl Fn(&Array<f64, D>) -> f64,
) -> Vec<f64> {
    const EPSILON: f64 = 1e-6;
    let evaluate_perturbed = |index: usize, offset: f64| {
        let mut perturbed = point.clone();
        *perturbed.iter_mut().nth(index).unwrap() += offset;
        objective(&perturbed)
    };
    (0..point.len())
        .map(|index| (evaluate_perturbed(index, EPSILON) - evaluate_perturbed(index, -EPSILON)) / (2.0 * EPSILON))
        .collect()
}
