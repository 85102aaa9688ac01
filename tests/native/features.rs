//! Two shifts at once: the dots, canonical correlation, and what is learned.

use coherence_playground::{
    datasets::{
        SyntheticDataset,
        dot_field::{DotField, DotPatchDataset},
    },
    evaluation::{Cca, baselines::estimate_lucas_kanade_shifts},
    math::{random::sample_normal, statistics::compute_correlation},
    playground::experiment::TrueValue,
};
use ndarray::{Array2, array, s};
use proptest::prelude::*;

use crate::support::{
    assert_close, assert_resumes_exactly, create_proptest_config, create_test_rng, generate_test_matrix, train_run,
};

const FIELD: DotField = DotField { density: 0.2, blur_std: 1.0 };

#[test]
fn mean_brightness_matches_density_at_every_pixel() {
    let mut rng = create_test_rng(1);
    let mut means = vec![0.0; 2 * 12];
    for _ in 0..4000 {
        let views = FIELD.render_stereo_pair([4, 3], |_, _| [1.0, -1.0], &mut rng).concat();
        means.iter_mut().zip(views).for_each(|(mean, pixel)| *mean += f64::from(pixel) / 4000.0);
    }
    assert_close(&means, &[FIELD.compute_mean_brightness(); 24], 0.05);
}

#[test]
fn each_image_region_has_its_own_shift() {
    let views = FIELD.render_stereo_pair(
        [40, 12],
        |x, _| if x < 20.0 { [1.0, 0.0] } else { [0.0, -1.0] },
        &mut create_test_rng(2),
    );
    let [left, right] = views.map(|view| Array2::from_shape_vec((12, 40), view).unwrap().mapv(f64::from));
    assert!(left.std(0.0) > 0.4);
    assert_close(left.slice(s![.., ..13]), right.slice(s![.., 1..14]), 1e-3);
    assert_close(left.slice(s![1.., 26..]), right.slice(s![..-1, 26..]), 1e-3);
}

#[test]
fn lucas_kanade_recovers_independent_patch_shifts() {
    let dataset = DotPatchDataset { field: FIELD, patch_size: 6, gap: 4, is_coherent: false, is_monocular: false };
    let batch = dataset.sample_batch(300, 3, &mut create_test_rng(3));
    let actual = estimate_lucas_kanade_shifts(batch.inputs.view(), 6);
    for (actual, ground_truth) in actual.rows().into_iter().zip(batch.ground_truth.rows()) {
        assert!(compute_correlation(actual, ground_truth) > 0.97);
    }
    assert!(
        compute_correlation(batch.ground_truth.slice(s![0, 0, ..]), batch.ground_truth.slice(s![1, 0, ..])).abs() < 0.2
    );
}

/// The expected values are the singular values of Qa' Qb, from NumPy's QR factorisations of the centred sets.
#[test]
fn canonical_correlations_match_numpy() {
    let (a, b) = (generate_test_matrix(3, 0.7), generate_test_matrix(2, 1.3));
    let expected = [0.7685112778, 0.4730509313];
    assert_close(&Cca::fit(a.view(), b.view(), 0.0).compute_correlations(a.view(), b.view()), &expected, 1e-8);
    assert_close(&Cca::fit(b.view(), a.view(), 0.0).compute_correlations(b.view(), a.view()), &expected, 1e-8);
}

proptest! {
    #![proptest_config(create_proptest_config(16))]

    #[test]
    fn cca_inverts_a_full_rank_map_but_not_a_rank_one_map(seed in any::<u32>(), skew in -3.0..3f64) {
        let mut rng = create_test_rng(seed);
        let [ground_truth, noise] = [(); 2].map(|_| Array2::from_shape_simple_fn((2, 500), || sample_normal(&mut rng)));
        let mixed = array![[1.0, skew], [0.0, -2.0]].dot(&ground_truth) + 7.0;
        let cca = Cca::fit(mixed.view(), ground_truth.view(), 0.0);
        assert_close(&cca.compute_correlations(mixed.view(), ground_truth.view()), &[1.0, 1.0], 1e-8);
        assert_close(&cca.predict_targets(mixed.view()), &ground_truth, 1e-8);

        let copies = array![[1.0, skew], [1.0, skew]].dot(&ground_truth) + noise * 0.01;
        let actual = Cca::fit(copies.view(), ground_truth.view(), 0.0).compute_correlations(copies.view(), ground_truth.view());
        prop_assert!(actual[0] > 0.99 && actual[1].abs() < 0.2);
    }
}

#[test]
fn default_finds_both_shifts_and_predictions_reproduce_the_score() {
    for seed in 1..=3 {
        let mut run = train_run("features", &format!("seed={seed}"));
        let snapshot = run.build_snapshot();
        assert!(snapshot.metrics["score"] > 0.9 && snapshot.warning.is_none(), "{:?}", snapshot.metrics);
        let ratio = snapshot.formula_values["sumDeterminant"] / snapshot.formula_values["differenceDeterminant"];
        assert_close([&(0.5 * ratio.ln())], [&snapshot.metrics["objective"]], 0.05);

        let sample = run.sample_examples(2000);
        let predictions = run.predict_batch(&sample.inputs).unwrap();
        let outputs = Array2::from_shape_fn((2, 2000), |(output, example_index)| predictions[example_index][output]);
        let ground_truth = Array2::from_shape_fn((2, 2000), |(latent_index, example_index)| {
            match &sample.ground_truth[example_index] {
                TrueValue::Vector(shifts) => shifts[latent_index],
                TrueValue::Scalar(_) => panic!("there are two shifts"),
            }
        });
        let actual = Cca::fit(outputs.view(), ground_truth.view(), 0.0)
            .compute_correlations(outputs.view(), ground_truth.view());
        assert_close([&actual[1]], [&snapshot.metrics["score"]], 0.02);
    }
}

#[test]
fn separate_objectives_learn_redundant_outputs() {
    let snapshot = train_run("features", "preset=separate").build_snapshot();
    assert!(snapshot.metrics["score"] < 0.5 && snapshot.metrics["largestCorrelation"] > 0.9, "{:?}", snapshot.metrics);
    assert!(snapshot.warning.unwrap().contains("near copies"));
}

#[test]
fn other_controls_find_neither_shift() {
    for (preset, objective_range) in [("oneEye", -0.1..0.1), ("nothingShared", -0.1..0.1), ("overlap", 1.5..9.0)] {
        let metrics = train_run("features", &format!("preset={preset}&steps=800")).compute_metrics();
        assert!(metrics["score"] < 0.15 && objective_range.contains(&metrics["objective"]), "{preset}: {metrics:?}");
    }
}

#[test]
fn resumes_to_the_same_bits() {
    assert_resumes_exactly("features", "cases=100&steps=30&units=6&tied=false");
}
