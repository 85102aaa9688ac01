//! The `discontinuities` experiment: what each of the three models learns.

use coherence_playground::{
    math::statistics::{compute_correlation, find_argmax},
    playground::experiment::TrueValue,
};
use ndarray::{Array1, aview1};

use crate::support::{
    BlockingRun, assert_close, assert_resumes_exactly, create_run, parse_query, read_series, train_run,
};

const ID: &str = "discontinuities";

#[test]
fn gated_interpolators_reduce_the_error_and_locate_discontinuities() {
    for seed in 1..=2 {
        let mut run = train_run(ID, &format!("seed={seed}"));
        let metrics = run.compute_metrics();
        assert!(
            metrics["score"] > 0.7 && metrics["breaksPlaced"] > 0.9 && metrics["positionRight"] > 0.85,
            "{metrics:?}"
        );
        assert_eq!(run.build_snapshot().warning, None);
        assert_one_gate_per_position(&mut run);
        assert_experts_ignore_patches_across_the_discontinuity(&mut run);
        assert_predictions_have_rmse(&mut run, metrics["error"]);
    }
}

fn assert_one_gate_per_position(run: &mut BlockingRun) {
    let selected_gates = [1.5, 2.5, 3.5, 4.5].map(|position| {
        // About one discontinuity in ten is mislocated, so sum over several examples.
        let mut probability_sums = Array1::zeros(5);
        for example in 1..=8 {
            run.set_test_parameters(&parse_query(&format!("breakAt={position}&example={example}"))).unwrap();
            probability_sums += &aview1(&read_series(run, "answer")[0]);
        }
        find_argmax(probability_sums.view())
    });
    assert_eq!(selected_gates, [1, 2, 3, 4]);
}

/// Experts 2 and 3 handle a discontinuity just left and just right of the centre.
fn assert_experts_ignore_patches_across_the_discontinuity(run: &mut BlockingRun) {
    // `[neighbour][expert]`.
    let weights = read_series(run, "weights");
    let sum_left_weights = |expert: usize| weights[0][expert] + weights[1][expert];
    let sum_right_weights = |expert: usize| weights[2][expert] + weights[3][expert];
    assert!(sum_left_weights(2).abs() < 0.2 && sum_right_weights(2) > 0.8, "{weights:?}");
    assert!(sum_left_weights(3) > 0.8 && sum_right_weights(3).abs() < 0.2, "{weights:?}");
}

/// Recomputes the RMSE after linear calibration, from `sample_examples` and `predict_batch`.
fn assert_predictions_have_rmse(run: &mut BlockingRun, expected_rmse: f64) {
    let sample = run.sample_examples(4000);
    // Each row holds the predicted depth, then the gate probabilities.
    let predictions = run.predict_batch(&sample.inputs).unwrap();
    assert!(predictions.iter().all(|row| (row[1..].iter().sum::<f64>() - 1.0).abs() < 1e-9));
    let true_depths = Array1::from_iter(sample.ground_truth.iter().map(|ground_truth| match ground_truth {
        TrueValue::Vector(latents) => latents[4],
        _ => panic!("expected two latents per patch"),
    }));
    let predicted_depths = Array1::from_iter(predictions.iter().map(|row| row[0]));
    let correlation = compute_correlation(predicted_depths.view(), true_depths.view());
    let rmse = true_depths.std(0.0) * (1.0 - correlation * correlation).sqrt();
    assert_close([&rmse], [&expected_rmse], 0.015);
}

#[test]
fn competing_experts_reduce_the_error_and_locate_discontinuities() {
    let metrics = train_run(ID, "preset=competing&steps=1500").compute_metrics();
    assert!(metrics["score"] > 0.6 && metrics["breaksPlaced"] > 0.55, "{metrics:?}");
}

#[test]
fn outlier_model_rejects_discontinuities_without_reducing_the_error() {
    let metrics = train_run(ID, "preset=outliers&steps=1500").compute_metrics();
    assert!(metrics["breaksRejected"] > 0.85 && metrics["unbrokenRejected"] < 0.12, "{metrics:?}");
    assert!(metrics["score"].abs() < 0.1, "{metrics:?}");
}

#[test]
fn true_depths_score_higher_and_are_marked_as_using_ground_truth() {
    const MARKER: &str = "uses ground truth";
    let snapshot = train_run(ID, "preset=clean").build_snapshot();
    assert!(snapshot.metrics["score"] > 0.85 && snapshot.metrics["breaksPlaced"] > 0.95, "{:?}", snapshot.metrics);
    assert!(snapshot.supervision_note.contains(MARKER));
    assert!(!create_run(ID, "cases=10").build_snapshot().supervision_note.contains(MARKER));
}

#[test]
fn controls_do_not_reduce_the_error() {
    for preset in ["oneExpert", "oneEye"] {
        let metrics = train_run(ID, &format!("preset={preset}&steps=600&cases=4000")).compute_metrics();
        assert!(metrics["score"].abs() < 0.05 && metrics["breaksPlaced"] < 0.35, "{preset}: {metrics:?}");
    }
}

#[test]
fn resumed_run_is_bit_identical() {
    for variant in ["model=gated", "model=outliers", "model=competing&optimiser=lbfgs", "depths=clean"] {
        assert_resumes_exactly(ID, &format!("cases=100&steps=28&iterations=20&expertSteps=30&units=6&{variant}"));
    }
}
