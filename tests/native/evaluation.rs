//! Scores and baselines, on examples whose expected values follow from the definitions.

use coherence_playground::{
    evaluation::{Calibration, ClusterAssignment, LinearProjection, Predictions, baselines::fit_linear_baseline},
    math::random::sample_normal,
};
use ndarray::{Array2, Array3, array, s};

use crate::support::{assert_close, create_test_rng};

#[test]
fn absolute_correlation_ignores_sign_and_calibrated_correlation_detects_reversal() {
    let ground_truth = array![[[1.0, 2.0, 3.0]], [[1.0, 2.0, 3.0]]];
    let outputs = array![[[1.0, 3.0, 2.0]], [[30.0, 20.0, 10.0]]];
    let negated_outputs = -&outputs;
    let [predictions, negated_predictions] = [&outputs, &negated_outputs]
        .map(|outputs| Predictions { outputs: outputs.view(), ground_truth: ground_truth.view() });
    let calibration = Calibration::fit(predictions);
    let actual = [
        predictions.compute_absolute_correlation(),
        calibration.compute_signed_correlation(negated_predictions),
        calibration.calibrate_output(1, 10.0),
    ];
    assert_close(&actual, &[0.75, -0.75, 3.0], 1e-9);
}

#[test]
fn cluster_assignment_is_not_refitted_on_scored_examples() {
    let outputs = array![[[0.0, 0.0, 1.0, 1.0], [1.0, 1.0, 0.0, 0.0]]];
    let training_labels = array![[[5.0, 5.0, 7.0, 7.0]]];
    let held_out_labels = array![[[5.0, 7.0, 5.0, 5.0]]];
    let [training, held_out] = [&training_labels, &held_out_labels]
        .map(|labels| Predictions { outputs: outputs.view(), ground_truth: labels.view() });
    assert_eq!(ClusterAssignment::fit(training, &[5.0, 7.0]).compute_accuracy(held_out), 0.25);
}

#[test]
fn linear_baseline_recovers_linear_map() {
    let mut rng = create_test_rng(1);
    let inputs = Array3::from_shape_simple_fn((200, 3, 2), || sample_normal(&mut rng) as f32);
    let targets = Array3::from_shape_fn((3, 1, 200), |(module_index, _, example_index)| {
        f64::from(2.0 * inputs[[example_index, module_index, 0]] - inputs[[example_index, module_index, 1]])
    });
    let predict_targets = fit_linear_baseline(inputs.view(), targets.view());
    assert_close(&predict_targets(inputs.view()), &targets, 2e-3);
}

#[test]
fn pca_orders_components_by_variance_and_pads_with_zeros() {
    let view: Array2<f64> = array![[3.0, -3.0, -0.4, 0.4], [4.0, -4.0, 0.3, -0.3]];
    let [_, pca] = LinearProjection::fit_cca_and_pca([view.clone(), view.clone()], 3);
    let features = pca.project_views([view.view(); 2], 3).mapv(f64::abs);
    assert_close(features.slice(s![1, .., ..]), &[5.0, 5.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.5, 0.0, 0.0, 0.0, 0.0], 1e-9);
}
