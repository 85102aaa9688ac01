//! Whether a fit reports a shared signal.

use coherence_playground::{Verdict, evaluation::HeldOutOutputs, math::random::Rng};
use ndarray::{Array2, Axis};

use super::support::*;

/// Returns series of unit variance, `[row, column]`, in which each row is `memory` times the last plus noise.
fn sample_series(row_count: usize, width: usize, memory: f64, rng: &mut Rng) -> Array2<f64> {
    let mut series = sample_noise(row_count, width, rng);
    series.accumulate_axis_inplace(Axis(0), |&last, value| *value += memory * last);
    &series / series.std(0.0)
}

fn get_verdict(views: &Views) -> Verdict {
    fit_views(views, r#"{ "layers": [32], "steps": 150 }"#).metrics().verdict
}

#[test]
fn unrelated_views_share_no_signal() {
    let rng = &mut create_test_rng(1);
    for (row_count, width) in [(50, 4), (50, 600), (200, 100), (3000, 10)] {
        let views = [(); 2].map(|()| sample_noise(row_count, width, rng));
        assert_eq!(get_verdict(&views), Verdict::NoSharedSignal, "{row_count} x {width}");
    }
}

#[test]
fn unrelated_series_share_no_signal() {
    let rng = &mut create_test_rng(2);
    for (row_count, memory) in [(50, 1.0), (400, 1.0), (5000, 1.0), (5000, 0.98)] {
        let views = [(); 2].map(|()| sample_series(row_count, 8, memory, rng));
        assert_ne!(get_verdict(&views), Verdict::SharedSignal, "{row_count} rows with memory {memory}");
    }
}

#[test]
fn related_series_and_sorted_rows_share_a_signal() {
    let rng = &mut create_test_rng(3);
    let series = sample_series(5000, 1, 0.98, rng);
    let mut sorted = sample_noise(500, 1, rng);
    sorted.as_slice_mut().unwrap().sort_by(f64::total_cmp);
    assert_eq!(get_verdict(&[6, 8].map(|width| mix_sources(&series, width, 0.2, rng))), Verdict::SharedSignal);
    let mut smooth = sample_series(6000, 1, 0.85, rng);
    (0..2).for_each(|_| smooth.accumulate_axis_inplace(Axis(0), |&last, value| *value += 0.85 * last));
    smooth /= smooth.std(0.0);
    assert_eq!(get_verdict(&[6, 8].map(|width| mix_sources(&smooth, width, 0.2, rng))), Verdict::SharedSignal);
    let periodic = Array2::from_shape_fn((2000, 1), |(row, _)| (row % 5) as f64);
    assert_eq!(get_verdict(&[6, 8].map(|width| mix_sources(&periodic, width, 0.2, rng))), Verdict::SharedSignal);
    assert_eq!(get_verdict(&[mix_sources(&sorted, 6, 0.2, rng), sorted]), Verdict::SharedSignal);
}

#[test]
fn too_few_test_rows_give_no_verdict() {
    assert_eq!(get_verdict(&sample_linear_views(20, 4)), Verdict::Untested);
    let model = fit_views(&sample_linear_views(100, 4), r#"{ "heldOutFraction": 0, "steps": 5 }"#);
    assert_eq!((model.metrics().verdict, model.metrics().training_count), (Verdict::Untested, 100));
}

/// At the nominal rate of 1 in 500 for each time scale, more than 4 in 150 has a probability under 0.001.
#[test]
fn the_significance_test_is_calibrated() {
    let rng = &mut create_test_rng(5);
    type Generator = fn(&mut Rng) -> Array2<f64>;
    let generators: [Generator; 4] = [
        |rng| sample_noise(10, 4, rng),
        |rng| sample_noise(100, 4, rng).mapv(|value| f64::from(value > 2.0)),
        |rng| sample_series(200, 2, 1.0, rng),
        // A smooth series, whose innovations are autocorrelated too.
        |rng| {
            let mut series = sample_noise(200, 2, rng);
            (0..4).for_each(|_| series.accumulate_axis_inplace(Axis(0), |&last, value| *value += 0.9 * last));
            series
        },
    ];
    for (index, generate) in generators.into_iter().enumerate() {
        let is_false_positive = |_: &usize| {
            let (a, b) = (generate(rng), generate(rng));
            let held_out = HeldOutOutputs { outputs: [a.t(), b.t()], block_length: a.nrows() / 5, is_series: false };
            held_out.count_shared_outputs(rng) > Some(0)
        };
        let count = (0..150).filter(is_false_positive).count();
        assert!(count <= 4, "generator {index}: {count} false positives");
    }
}
