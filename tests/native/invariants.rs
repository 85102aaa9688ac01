//! The `invariants` experiment: a single unit finds an eigenvector, and competing units become tuned to disparity.

use coherence_playground::{
    math::{
        linalg::compute_eigendecomposition,
        statistics::{centre_rows, compute_covariance, find_argmax},
    },
    playground::{experiment::TrueValue, views::View},
};
use ndarray::{Array2, Axis, aview1};

use crate::support::{assert_close, assert_resumes_exactly, read_series, train_run};

const ID: &str = "invariants";

#[test]
fn single_unit_converges_to_an_extreme_eigenvalue_of_the_pixel_correlation_matrix() {
    for seed in 1..=5 {
        for (preset, eigenvalue_index) in [("principal", 0), ("invariant", 19)] {
            let mut run = train_run(ID, &format!("preset={preset}&seed={seed}"));
            let rows = run.sample_examples(8000).inputs;
            let pixels = Array2::from_shape_fn((20, rows.len()), |(pixel, example)| rows[example][pixel]);
            let centred = centre_rows(pixels);
            let standardised = &centred / &centred.std_axis(Axis(1), 0.0).insert_axis(Axis(1));
            let (eigenvalues, _) = compute_eigendecomposition(compute_covariance(standardised.view(), 0.0).view());
            assert_close([&(run.compute_metrics()["varianceRatio"] / eigenvalues[eigenvalue_index])], [&1.0], 0.12);
        }
    }
}

#[test]
fn competing_units_cover_all_three_disparities() {
    let mut scores = Vec::new();
    for seed in 1..=10 {
        let mut run = train_run(ID, &format!("seed={seed}"));
        let peak_indices =
            Vec::from_iter(read_series(&mut run, "tuning").iter().map(|curve| find_argmax(aview1(curve))));
        // These points of the tuning curves are the disparities -1, 0 and 1 px.
        assert!([0, 10, 20].iter().all(|index| peak_indices.contains(index)), "seed {seed}: {peak_indices:?}");
        scores.push(run.compute_metrics()["score"]);
    }
    scores.sort_by(f64::total_cmp);
    assert!(scores[0] > 0.92 && scores[4] > 0.95, "{scores:?}");
}

#[test]
fn predictions_reproduce_the_purity_score() {
    let mut run = train_run(ID, "");
    let sample = run.sample_examples(4000);
    // `[unit][disparity]`.
    let mut counts = [[0; 3]; 4];
    for (responsibilities, ground_truth) in run.predict_batch(&sample.inputs).unwrap().iter().zip(&sample.ground_truth)
    {
        let TrueValue::Scalar(disparity) = ground_truth else { panic!("expected one disparity per example") };
        counts[find_argmax(aview1(responsibilities))][(disparity + 1.0) as usize] += 1;
    }
    let purity = counts.iter().map(|unit_counts| f64::from(*unit_counts.iter().max().unwrap()) / 4000.0).sum();
    assert_close([&purity], [&run.compute_metrics()["score"]], 0.015);
}

#[test]
fn blurred_dots_give_a_higher_objective_and_no_tuning() {
    let [sharp, blurred, monocular] =
        ["", "preset=blurred", "preset=oneEye"].map(|query| train_run(ID, query).compute_metrics());
    assert!(blurred["objective"] > sharp["objective"] && blurred["score"] < 0.45, "{blurred:?} against {sharp:?}");
    assert!(monocular["score"] < 0.37, "{monocular:?}");
}

#[test]
fn resumed_run_is_bit_identical() {
    for variant in ["objective=mixture", "objective=single&optimiser=conjugateGradients"] {
        assert_resumes_exactly(ID, &format!("cases=100&steps=30&iterations=30&{variant}"));
    }
}

#[test]
fn single_unit_shows_the_same_output_in_the_plot_and_the_diagram() {
    let mut run = train_run(ID, "preset=principal");
    let panel = run.build_snapshot().panels.into_iter().find(|panel| panel.id == "network").unwrap();
    let View::Network(network) = panel.view else { panic!("the view is not a network") };
    assert_close(&read_series(&mut run, "outputs")[1], &[network.layers[0].units[0].activation], 1e-9);
}
