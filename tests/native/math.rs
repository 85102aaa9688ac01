//! Checks the SIMD elementary functions against the standard library's, and k-means on separable data.

use coherence_playground::math::{
    axial_k_means::fit_axial_k_means,
    exp_log::{apply_exp, apply_log},
    softmax::apply_softmax,
};

use crate::support::{assert_close, create_test_rng};

fn apply_to_copy(apply: fn(&mut [f64]), values: &[f64]) -> Vec<f64> {
    let mut results = values.to_vec();
    apply(&mut results);
    results
}

#[test]
fn exp_and_log_are_accurate_to_twelve_digits() {
    let arguments = Vec::from_iter((-9999..=9999).map(|index| f64::from(index) * 0.07));
    let exponentials = Vec::from_iter(arguments.iter().map(|argument| argument.exp()));
    for (actual, expected) in apply_to_copy(apply_exp, &arguments).iter().zip(&exponentials) {
        assert!((actual / expected - 1.0).abs() < 1e-12, "exp returned {actual}, expected {expected}");
    }
    for (actual, expected) in apply_to_copy(apply_log, &exponentials).iter().zip(&arguments) {
        assert!((actual - expected).abs() < 1e-12, "log returned {actual}, expected {expected}");
    }
}

#[test]
fn exp_underflows_to_zero_and_log_of_zero_is_finite() {
    assert_eq!(apply_to_copy(apply_exp, &[0.0, -800.0, -1e300, f64::NEG_INFINITY]), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(apply_to_copy(apply_log, &[0.0])[0].round(), -709.0);
}

#[test]
fn exp_and_log_propagate_nan() {
    assert!(apply_to_copy(apply_exp, &[f64::NAN])[0].is_nan());
    assert!(apply_to_copy(apply_log, &[f64::NAN])[0].is_nan());
}

#[test]
fn softmax_and_log_sum_exp_do_not_overflow_on_large_logits() {
    let mut values = [5000.0, -5000.0, 5000.0 + 3.0_f64.ln(), -9000.0];
    let log_sum_exp = apply_softmax(&mut values, 2).into_log_sum_exp();
    assert_close(&values, &[0.25, 1.0, 0.75, 0.0], 1e-11);
    assert_close(&log_sum_exp, &[5000.0 + 4.0_f64.ln(), -5000.0], 1e-11);
}

#[test]
fn axial_k_means_merges_opposite_points_and_assigns_small_ones_to_the_origin() {
    let points = [[2.0, 0.0], [-2.0, 0.0], [0.0, 3.0], [0.0, -3.0], [0.01, 0.0]];
    let clustering = fit_axial_k_means(&points, 2, &mut create_test_rng(1));
    let mut magnitudes = Vec::from_iter(clustering.centroids.iter().map(|centroid| centroid.map(f64::abs)));
    magnitudes.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert_eq!(magnitudes, [[0.0, 3.0], [2.0, 0.0]]);
    assert_close([&clustering.inertia], [&1e-4], 1e-12);
}
