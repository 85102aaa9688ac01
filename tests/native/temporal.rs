//! Imax across time: the drift dataset, slow feature analysis, and what is learned at each lag.

use coherence_playground::{
    datasets::{
        SyntheticDataset,
        drift::{DriftDataset, PIXEL_COUNT},
    },
    evaluation::SlowFeatureAnalysis,
    math::statistics::{centre_rows, compute_correlation, compute_covariance, find_argmax},
    playground::{experiment::TrueValue, run::Snapshot},
};
use ndarray::{Array2, array, aview1, s};

use crate::support::{assert_close, assert_resumes_exactly, create_test_rng, generate_test_matrix, train_run};

fn create_dataset(lag: usize, is_shuffled: bool) -> DriftDataset {
    DriftDataset {
        patterns: DriftDataset::sample_patterns(4, &mut create_test_rng(1)),
        frame_count: 2,
        noise_std: 0.0,
        mean_pattern_duration: 50.0,
        mean_direction_duration: 30.0,
        lag,
        max_jitter: 0,
        is_shuffled,
    }
}

#[test]
fn frames_match_ground_truth_pattern_and_displacement() {
    let dataset = create_dataset(5, false);
    let batch = dataset.sample_batch(50, 2, &mut create_test_rng(2));
    for (example_index, inputs) in batch.inputs.outer_iter().enumerate() {
        let matches_from = |start_position: usize| {
            inputs.indexed_iter().all(|((window_index, input_index), pixel)| {
                let [pattern_number, direction, displacement] =
                    [0, 1, 2].map(|latent_index| batch.ground_truth[[window_index, latent_index, example_index]]);
                let is_earlier_frame = input_index < PIXEL_COUNT;
                let position = start_position as f64 + displacement - if is_earlier_frame { direction } else { 0.0 };
                let source_index = (input_index as f64 - position).rem_euclid(PIXEL_COUNT as f64);
                *pixel == dataset.patterns[pattern_number as usize - 1][source_index as usize]
            })
        };
        assert!((0..PIXEL_COUNT).any(matches_from), "example {example_index}");
    }
}

#[test]
fn patterns_have_zero_mean_and_unit_variance() {
    for pattern in create_dataset(5, false).patterns {
        let pixels = aview1(&pattern).mapv(f64::from);
        assert_close(&[pixels.sum(), pixels.std(0.0)], &[0.0, 1.0], 1e-5);
    }
}

#[test]
fn sampled_latents_match_analytic_autocorrelation() {
    for dataset in [create_dataset(3, false), create_dataset(25, false), create_dataset(3, true)] {
        let latents = dataset.sample_batch(80_000, 2, &mut create_test_rng(3)).ground_truth;
        let actual =
            [0, 1].map(|index| compute_correlation(latents.slice(s![0, index, ..]), latents.slice(s![1, index, ..])));
        let expected = dataset.compute_autocorrelation(dataset.lag);
        assert_close(&actual, &[expected.pattern, expected.direction], 0.015);
    }
}

/// The expected values are 1 minus the eigenvalues of (Cov(earlier) + Cov(later))⁻¹ Cov(earlier - later), from NumPy.
#[test]
fn slow_features_match_numpy_and_are_whitened() {
    let earlier = generate_test_matrix(3, 0.7);
    let later = &earlier * &array![[0.9], [0.2], [-0.5]] + generate_test_matrix(3, 1.3);
    let analysis = SlowFeatureAnalysis::fit(earlier.view(), later.view(), 3);
    assert_close(&analysis.autocorrelations, &[0.70134192, 0.45458112, -0.60598206], 1e-7);

    let [a, b] = [earlier, later].map(|inputs| centre_rows(analysis.compute_features(inputs.view())));
    let covariance_sum = compute_covariance(a.view(), 0.0) + compute_covariance(b.view(), 0.0);
    assert_close(&covariance_sum, &(Array2::eye(3) * 2.0), 1e-7);
    let cross_covariances = Vec::from_iter((0..3).map(|feature| a.row(feature).dot(&b.row(feature)) / 12.0));
    assert_close(&cross_covariances, &analysis.autocorrelations, 1e-7);
}

#[test]
fn default_settings_learn_pattern_and_direction() {
    for seed in 1..=2 {
        let mut run = train_run("temporal", &format!("seed={seed}"));
        let sample = run.sample_examples(1000);
        let mut counts = Array2::<f64>::zeros((6, 6));
        for (cluster_scores, truth) in run.predict_batch(&sample.inputs).unwrap().iter().zip(&sample.ground_truth) {
            let TrueValue::Vector(latents) = truth else { panic!("expected several latent variables") };
            counts[[find_argmax(aview1(cluster_scores)), latents[0] as usize - 1]] += 1.0;
        }
        let correct_count: f64 = counts.outer_iter().map(|cluster| cluster[find_argmax(cluster)]).sum();
        assert!(correct_count > 980.0, "{counts}");
        assert!(run.predict_batch(&[]).unwrap().is_empty());

        let Snapshot { metrics, reference_metrics, warning, .. } = run.build_snapshot();
        assert!(metrics["score"] > 0.98 && metrics["direction"] > 0.9, "{metrics:?}");
        let linear_accuracy = reference_metrics[1].value;
        assert!(linear_accuracy < 0.3 && warning.is_none(), "{reference_metrics:?}");
    }
}

#[test]
fn long_lag_learns_pattern_but_not_direction() {
    let metrics = train_run("temporal", "preset=longLag").compute_metrics();
    assert!(metrics["score"] > 0.98 && metrics["direction"] < 0.4, "{metrics:?}");
}

#[test]
fn shuffled_control_has_low_score_and_objective() {
    let Snapshot { metrics, warning, .. } = train_run("temporal", "preset=shuffled").build_snapshot();
    assert!(metrics["score"] < 0.3 && metrics["objective"] < 0.2, "{metrics:?}");
    assert!(warning.unwrap().contains("the control “Time shuffled”"));
}

#[test]
fn fixed_lag_control_has_low_score_despite_high_objective() {
    let metrics = train_run("temporal", "preset=fixedLag").compute_metrics();
    assert!(metrics["score"] < 0.8 && metrics["objective"] > 15.0, "{metrics:?}");
}

#[test]
fn resumed_run_is_bit_identical() {
    assert_resumes_exactly("temporal", "cases=100&steps=300&units=6&outputs=3");
}
