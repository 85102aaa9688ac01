//! Lateral settling: its learning rules, its dynamics, the edge score, and its use in the painting experiment.

use coherence_playground::{
    evaluation::{DepthEdges, compute_squared_gradients},
    math::{random::sample_normal, vectors::RowMajorMatrix},
    playground::views::View,
    stereo::settling::{
        Evidence, EvidenceModel, LateralWeights, PatchResponse, SettlingLattice, UNIT_COUNT, compute_patch_contrast,
    },
};
use ndarray::Array2;
use proptest::prelude::*;

use crate::support::{assert_close, create_proptest_config, create_run, create_test_rng, parse_query, train_run};

/// Fits weights to two modules whose standard normal outputs have the given `correlation`.
fn fit_weights(correlation: f64) -> LateralWeights {
    let mut rng = create_test_rng(1);
    let mut outputs = Array2::from_shape_fn((2, 100_000), |_| sample_normal(&mut rng));
    for mut pair in outputs.columns_mut() {
        pair[1] = correlation * pair[0] + (1.0 - correlation * correlation).sqrt() * pair[1];
    }
    LateralWeights::fit(outputs.view())
}

#[test]
fn weights_excite_like_disparities_and_inhibit_unlike_ones() {
    let weights = fit_weights(0.95).values;
    for (i, row) in weights.iter().enumerate() {
        for (j, &weight) in row.iter().enumerate() {
            assert_eq!(weight, weights[j][i]);
            assert!(i.abs_diff(j) > 1 || weight > 0.5, "{i}, {j}: {weight}");
            assert!(i.abs_diff(j) < 3 || weight < -0.5, "{i}, {j}: {weight}");
        }
    }
}

#[test]
fn independent_neighbours_give_weights_near_zero() {
    assert_close(fit_weights(0.0).values.as_flattened(), &[0.0; UNIT_COUNT * UNIT_COUNT], 0.5);
}

#[test]
fn evidence_model_recovers_the_gain_and_noise_of_each_contrast() {
    let mut rng = create_test_rng(1);
    let examples = (0..32_000).map(|index| {
        let disparity = sample_normal(&mut rng);
        let response = match index % 2 {
            0 => PatchResponse { output: 0.3, contrast: 0.0 },
            _ => PatchResponse { output: 0.1 + 0.5 * disparity + 0.25 * sample_normal(&mut rng), contrast: 1.0 },
        };
        (response, disparity)
    });
    // The last contrast is higher than any in the examples.
    let responses = [(0.3, 0.0), (0.6, 1.0), (-0.4, 9.0)].map(|(output, contrast)| PatchResponse { output, contrast });
    let Evidence { precisions, weighted_estimates } =
        EvidenceModel::fit(examples.collect()).compute_evidence(&responses, 3, 1);
    // The precision is (0.5 / 0.25)², and the estimates are 1 and -1.
    assert_close(&Vec::from_iter(precisions.values.into_iter().map(f64::from)), &[0.0, 4.0, 4.0], 0.4);
    assert_close(&Vec::from_iter(weighted_estimates.values.into_iter().map(f64::from)), &[0.0, 4.0, -4.0], 0.4);
}

#[test]
fn contrast_sums_squared_horizontal_differences_of_both_eyes() {
    assert_eq!(compute_patch_contrast(&[0.0, 1.0, 5.0, 5.0, 0.0, 2.0, 7.0, 5.0]), 9.0 + 4.0);
}

#[test]
fn settling_fills_gaps_converges_and_has_its_highest_entropy_at_a_step() {
    // One cell in 16 has evidence: for -1 in the left half, and for 1 in the right half.
    let precisions = RowMajorMatrix::from_fn(9, 37, |y, x| if y % 4 == 0 && x % 4 == 0 { 20.0 } else { 0.0 });
    let get_true_disparity = |x: usize| if x < 18 { -1.0 } else { 1.0 };
    let weighted_estimates = RowMajorMatrix::from_fn(9, 37, |y, x| precisions.row(y)[x] * get_true_disparity(x));
    let mut lattice = SettlingLattice::new(&Evidence { precisions, weighted_estimates });
    assert!(lattice.decode_disparities().row(2).iter().all(|disparity| disparity.abs() < 1e-6));
    assert!((lattice.compute_entropies().row(2)[0] - (UNIT_COUNT as f32).ln()).abs() < 1e-6);

    let weights = fit_weights(0.95);
    (0..200).for_each(|_| lattice.run_iteration(&weights));
    let (disparities, entropies) = (lattice.decode_disparities(), lattice.compute_entropies());
    let max_step_entropy = entropies.row(2)[17..20].iter().copied().fold(0.0, f32::max);
    for x in (0..13).chain(24..37) {
        // Evidence this sparse is shrunk towards the mean disparity.
        assert!(disparities.row(2)[x] * get_true_disparity(x) > 0.5, "{:?}", disparities.row(2));
        assert!(entropies.row(2)[x] + 0.3 < max_step_entropy, "{:?}", entropies.row(2));
    }
    lattice.run_iteration(&weights);
    assert!(lattice.decode_disparities().values.iter().zip(&disparities.values).all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
fn edges_lie_within_two_pixels_of_a_step_and_not_on_a_ramp() {
    let depths = [0.0, 0.1, 0.2, 0.3, 1.3, 1.4, 1.5, 1.6];
    let expected = [false, false, true, true, true, true, false, false];
    for width in [1, depths.len()] {
        let edges = DepthEdges::find(&depths, width, 0.8);
        assert_eq!(edges.is_edge, expected);
        assert!((compute_squared_gradients(&depths, width)[3] - 0.55 * 0.55).abs() < 1e-6);
    }
}

#[test]
fn settling_beats_the_best_blur_and_entropy_finds_edges_in_sparse_dots() {
    let mut run = train_run("painting", "preset=settling");
    for (query, has_edges) in [
        ("word=DEPTH&ground=ripples", true),
        ("word=HI&ground=flat", true),
        ("word=&ground=square", true),
        ("word=&ground=dome", false),
        ("word=&ground=ripples", false),
    ] {
        run.set_test_parameters(&parse_query(query)).unwrap();
        let metrics = run.compute_metrics();
        assert!(metrics["settledCorrelation"] > metrics["blurCorrelation"], "{query}: {metrics:?}");
        assert!(metrics["blurCorrelation"] > metrics["unsettledCorrelation"], "{query}: {metrics:?}");
        assert_eq!(metrics.get("settledEdgeAuc").map(|&auc| auc > 0.85), has_edges.then_some(true), "{query}");
    }
}

#[test]
fn switching_settling_on_adds_metrics_and_animations_and_changes_no_others() {
    let mut run = train_run("painting", "steps=300&cases=500");
    let (original, history) = (run.build_snapshot(), run.compute_history());
    run.set_test_parameters(&parse_query("settling=true")).unwrap();
    let snapshot = run.build_snapshot();
    assert_eq!(snapshot.metrics.len(), original.metrics.len() + 8);
    assert!(original.metrics.iter().all(|(key, value)| snapshot.metrics[key] == *value));
    assert_close([&snapshot.metrics["unsettledCorrelation"]], [&original.reference_metrics[2].value], 1e-5);
    let animations = snapshot.panels.iter().filter(|panel| matches!(panel.view, View::Animation(_)));
    assert_eq!(Vec::from_iter(animations.map(|panel| panel.id)), ["entropy", "settled"]);

    run.train_steps(1).unwrap();
    assert_ne!(run.compute_metrics()["settledCorrelation"], snapshot.metrics["settledCorrelation"]);
    let mut settled_run = train_run("painting", "steps=300&cases=500&settling=true");
    settled_run.set_test_parameters(&parse_query("settling=false")).unwrap();
    assert_eq!(settled_run.compute_history(), history);
}

#[test]
fn flat_painting_has_no_settling_metrics() {
    let metrics = create_run("painting", "preset=blank&settling=true&cases=100").compute_metrics();
    assert!(!metrics.keys().any(|key| key.starts_with("settled")), "{metrics:?}");
}

proptest! {
    #![proptest_config(create_proptest_config(64))]

    #[test]
    fn auc_matches_a_count_over_all_pairs(pixels in prop::collection::vec((0..5u8, any::<bool>()), 0..30)) {
        let (mut win_count, mut pair_count) = (0.0, 0.0);
        for (positive, _) in pixels.iter().filter(|(_, is_edge)| *is_edge) {
            for (negative, _) in pixels.iter().filter(|(_, is_edge)| !is_edge) {
                win_count += if positive == negative { 0.5 } else { f64::from(positive > negative) };
                pair_count += 1.0;
            }
        }
        let (strengths, is_edge): (Vec<_>, _) =
            pixels.iter().map(|&(strength, is_edge)| (f32::from(strength), is_edge)).unzip();
        let expected = (pair_count > 0.0).then(|| win_count / pair_count);
        prop_assert_eq!(DepthEdges { is_edge }.compute_auc(&strengths), expected);
    }
}
