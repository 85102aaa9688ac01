//! The `surfaces` experiment: its splines, and what each training stage learns.

use coherence_playground::{
    datasets::curved_surfaces::Spline, math::statistics::compute_correlation, playground::experiment::TrueValue,
};
use ndarray::Array1;
use proptest::prelude::*;

use crate::support::{
    assert_close, assert_resumes_exactly, create_proptest_config, create_run, create_test_rng, parse_query, train_run,
};

const ID: &str = "surfaces";
const WEIGHT_METRICS: [&str; 4] = ["weightFarLeft", "weightLeft", "weightRight", "weightFarRight"];

#[test]
fn spline_matches_scipy_natural_cubic_spline() {
    // scipy.interpolate.CubicSpline(range(6), knots, bc_type="natural")([1, 1.25, 2.5, 3.9])
    let spline = Spline::from_knots(&[0.3, -0.8, 0.5, 0.9, -0.2, 0.1], 4.0, 1.0);
    assert_close(
        &[0.0, 1.0, 6.0, 11.6].map(|position| spline.evaluate_at(position)),
        &[-0.800000000, -0.627848385, 0.964473684, -0.126434928],
        1e-7,
    );
}

proptest! {
    #![proptest_config(create_proptest_config(8))]

    #[test]
    fn sampled_spline_is_bounded_at_both_ends(patch_count in 5..=32usize, knot_spacing in 1.0..32f64, seed: u32) {
        let spline = Spline::sample(patch_count, knot_spacing, 1.0, &mut create_test_rng(seed));
        prop_assert!([-0.5, patch_count as f64 - 0.5].iter().all(|&position| spline.evaluate_at(position).abs() < 2.0));
    }
}

#[test]
fn learned_interpolator_outperforms_both_mean_baselines() {
    for seed in 1..=6 {
        let snapshot = train_run(ID, &format!("seed={seed}")).build_snapshot();
        let metrics = &snapshot.metrics;
        assert!(metrics["score"] >= 0.96 && metrics["objective"] > metrics["localObjective"] + 0.4, "{metrics:?}");
        let baselines =
            Vec::from_iter(snapshot.reference_metrics.iter().filter(|metric| metric.label.starts_with("Mean of")));
        assert_eq!(baselines.len(), 2);
        assert!(baselines.iter().all(|baseline| baseline.value < metrics["score"]));
        assert_eq!(snapshot.warning, None);
    }
}

#[test]
fn paper_preset_reproduces_the_published_weights() {
    let metrics = train_run(ID, "preset=paper").compute_metrics();
    assert_close(WEIGHT_METRICS.map(|key| &metrics[key]), &[-0.147, 0.675, 0.656, -0.131], 0.05);
}

#[test]
fn modules_are_frozen_in_the_second_stage_and_improve_in_the_third() {
    let mut run = create_run(ID, "");
    let [first, second, third] = [1200; 3].map(|step_count| {
        run.train_steps(step_count).unwrap();
        run.compute_metrics()
    });
    assert_eq!(WEIGHT_METRICS.map(|key| first[key]), [0.25; 4]);
    assert_eq!(second["localScore"], first["localScore"]);
    assert!(second["score"] > first["score"] + 0.05 && third["objective"] > second["objective"]);
}

#[test]
fn controls_score_low_and_show_a_warning() {
    for preset in ["rough", "oneEye", "nothingShared"] {
        let snapshot = train_run(ID, &format!("preset={preset}")).build_snapshot();
        assert!(snapshot.metrics["score"] < 0.35, "{preset}: {:?}", snapshot.metrics);
        assert!(snapshot.warning.unwrap().starts_with("Stuck"), "{preset}");
    }
}

#[test]
fn predictions_reproduce_the_score_and_degrade_on_rougher_surfaces() {
    let mut run = train_run(ID, "steps=600");
    let score = run.compute_metrics()["score"];
    let mut compute_sample_score = |test_query| {
        run.set_test_parameters(&parse_query(test_query)).unwrap();
        let sample = run.sample_examples(2000);
        let predictions = Array1::from_iter(run.predict_batch(&sample.inputs).unwrap().iter().map(|row| row[5]));
        let true_depths = Array1::from_iter(sample.ground_truth.iter().map(|ground_truth| match ground_truth {
            TrueValue::Vector(depths) => depths[2],
            _ => panic!("expected one depth per patch"),
        }));
        compute_correlation(predictions.view(), true_depths.view()).abs()
    };
    assert!((compute_sample_score("") - score).abs() < 0.01);
    assert!(compute_sample_score("testSpacing=1.5") < score - 0.1);
}

#[test]
fn resumed_run_is_bit_identical() {
    for variant in ["tied=false", "optimiser=conjugateGradients"] {
        assert_resumes_exactly(ID, &format!("cases=100&steps=28&iterations=20&units=6&{variant}"));
    }
}
