//! Fits to time series.

use coherence_playground::{
    Dataset, Model, ModelConfig,
    fitting::Verdict,
    math::{
        random::{Purpose, create_rng, sample_normal},
        smoothing::smooth_series,
        statistics::compute_correlation,
    },
};
use ndarray::{Array1, Array2, ArrayView1, Axis, concatenate, s};

use super::support::assert_error_contains;

fn fit_series(series: &Array2<f32>, sequence_lengths: &[usize], json: &str) -> coherence_playground::Result<Model> {
    ModelConfig::from_json(json)?.fit_model(Dataset::from_series(series, sequence_lengths.into()))
}

fn create_drive(step_count: usize, phase: f64) -> Array1<f64> {
    Array1::from_shape_fn(step_count, |step| (step as f64 / 90.0 + phase).sin())
}

fn iterate_logistic_map(rates: Array1<f64>) -> Array2<f32> {
    let mut state = 0.3;
    let states = rates.mapv(|rate| {
        state = rate * state * (1.0 - state);
        state as f32
    });
    states.insert_axis(Axis(1))
}

/// Each column is `drive` with a random weight, in noise of unit variance.
fn sample_noisy_sensors(drive: &Array1<f64>, width: usize, gain: f64, seed: u32) -> Array2<f32> {
    let rng = &mut create_rng(seed, Purpose::Training, 0);
    let weights = Array1::from_shape_simple_fn(width, || gain * sample_normal(rng));
    Array2::from_shape_fn((drive.len(), width), |(step, column)| {
        (drive[step] * weights[column] + sample_normal(rng)) as f32
    })
}

fn correlate_first_output(embeddings: &Array2<f32>, drive: ArrayView1<f64>) -> f64 {
    compute_correlation(embeddings.column(0).mapv(f64::from).view(), drive).abs()
}

#[test]
fn defaults_find_the_drive_of_a_logistic_map() {
    let [drive, new_drive] = [0.0, 2.0].map(|phase| create_drive(8000, phase));
    let [series, new_series] = [&drive, &new_drive].map(|drive| iterate_logistic_map(3.6 + 0.13 * drive));
    let model = fit_series(&series, &[], "{}").unwrap();
    assert!(correlate_first_output(&model.encode_batch(&new_series, 0).unwrap(), new_drive.view()) > 0.95);
    let metrics = model.metrics();
    assert_eq!(metrics.verdict, Verdict::SharedSignal, "{}", metrics.summary);
    assert_eq!(Vec::from_iter(metrics.baselines.iter().map(|each| &each.name)), ["smoothing + PCA", "linear SFA"]);
    assert!(metrics.baselines.iter().all(|baseline| baseline.correlations[0] < metrics.correlations[0] - 0.2));
}

#[test]
fn weak_signals_get_longer_windows_and_are_recovered() {
    let drive = create_drive(6000, 0.0);
    let [strong, weak] = [1.0, 0.1].map(|gain| {
        let series = sample_noisy_sensors(&drive, 30, gain, 1);
        let model = fit_series(&series, &[], r#"{ "outputSize": 2, "steps": 100 }"#).unwrap();
        assert!(correlate_first_output(&model.encode_batch(&series, 0).unwrap(), drive.view()) > 0.9);
        model.config().window_size.unwrap()
    });
    assert!(strong < weak, "{strong} and {weak}");
}

#[test]
fn chaos_without_a_drive_and_white_noise_are_not_called_slow() {
    let chaos = iterate_logistic_map(Array1::from_elem(6000, 3.8));
    let get_verdict = |series, json| fit_series(series, &[], json).unwrap().metrics().verdict;
    assert_eq!(get_verdict(&chaos, r#"{ "windowSize": 1, "maxLag": 2, "steps": 300 }"#), Verdict::FastDynamics);
    assert_ne!(get_verdict(&chaos, r#"{ "steps": 300 }"#), Verdict::SharedSignal);
    let noise = sample_noisy_sensors(&Array1::zeros(3000), 3, 0.0, 1);
    assert_eq!(get_verdict(&noise, r#"{ "steps": 100 }"#), Verdict::NoSharedSignal);
}

#[test]
fn sequences_are_encoded_independently_with_one_row_for_each_step() {
    let series = sample_noisy_sensors(&create_drive(900, 0.0), 3, 0.5, 1);
    let json = r#"{ "windowSize": 25, "smoothOutputs": true, "clusterCount": 2, "steps": 20 }"#;
    let model = fit_series(&series, &[400, 500], json).unwrap();
    let parts = [0..1, 1..20, 20..900].map(|steps| model.encode_batch(series.slice(s![steps, ..]), 0).unwrap());
    let expected = concatenate![Axis(0), parts[0], parts[1], parts[2]];
    let joined = model.encode_sequences(&series, &[1, 19, 880], 0).unwrap();
    assert!(joined.dim() == (900, 4) && (&joined - &expected).iter().all(|error| error.abs() < 1e-4));
    assert_eq!(model.assign_sequence_clusters(&series, &[1, 19, 880], 0).unwrap().len(), 900);
    assert_eq!(model.encode_batch(series.slice(s![..0, ..]), 0).unwrap().dim(), (0, 4));
    assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model);
}

#[test]
fn a_given_window_is_all_that_an_embedding_depends_on() {
    let series = sample_noisy_sensors(&create_drive(600, 0.0), 4, 0.5, 1);
    for window_size in [1, 4, 19] {
        let model = fit_series(&series, &[], &format!(r#"{{ "windowSize": {window_size}, "steps": 5 }}"#)).unwrap();
        let mut changed = series.clone();
        changed.row_mut(300).map_inplace(|value| *value += 1.0);
        let errors = model.encode_batch(&changed, 0).unwrap() - model.encode_batch(&series, 0).unwrap();
        let changed_steps = (0..600).filter(|&step| errors.row(step).iter().any(|error| error.abs() > 1e-4));
        let last_step = 300 + window_size / 2;
        assert_eq!(Vec::from_iter(changed_steps), Vec::from_iter(last_step + 1 - window_size..=last_step));
    }
}

#[test]
fn the_reported_config_reproduces_the_fit() {
    let series = sample_noisy_sensors(&create_drive(1500, 0.0), 20, 0.3, 1);
    let model = fit_series(&series, &[], r#"{ "steps": 10 }"#).unwrap();
    assert_eq!(model.config().fit_model(Dataset::from_series(&series, Vec::new())).unwrap(), model);
}

#[test]
fn invalid_series_and_options_are_refused_with_their_cause() {
    let series = sample_noisy_sensors(&create_drive(200, 0.0), 2, 1.0, 1);
    for (lengths, json, expected) in [
        (&[150][..], "{}", "add up to 150, but the data has 200"),
        (&[2; 100], "{}", "too few pairs of windows"),
        (&[], r#"{ "windowSize": 8, "maxLag": 8 }"#, "\"maxLag\" must be at least 9"),
        (&[], r#"{ "windowSize": 500 }"#, "too few pairs of windows"),
        (&[], r#"{ "sharedEncoder": false }"#, "one encoder"),
        (&[], r#"{ "patchSize": 2 }"#, "not to series"),
    ] {
        assert_error_contains(fit_series(&series, lengths, json), expected);
    }
    assert_error_contains(fit_series(&Array2::ones((200, 2)), &[], "{}"), "constant");
    assert_error_contains(fit_series(&Array2::from_elem((200, 2), f32::NAN), &[], "{}"), "the series has NaN in row 0");
    let model = fit_series(&series, &[], r#"{ "steps": 1 }"#).unwrap();
    assert_error_contains(model.encode_batch(series.slice(s![.., ..1]), 0), "the model takes 2");
}

#[test]
fn any_small_series_gives_finite_embeddings_or_an_error() {
    for seed in 0..40_u32 {
        let [step_count, width] = [[20, 23, 60, 300], [1, 2, 17, 40]];
        let (step_count, width) = (step_count[seed as usize % 4], width[seed as usize / 4 % 4]);
        let mut series = sample_noisy_sensors(&create_drive(step_count, 0.0), width, 1.0, seed);
        match seed % 3 {
            0 => series.mapv_inplace(|value| f32::from(value > 1.0)),
            1 => series.indexed_iter_mut().for_each(|((step, _), value)| *value = (step % 2) as f32),
            _ => {}
        }
        let json = format!(r#"{{ "steps": 2, "heldOutFraction": {} }}"#, [0.0, 0.2, 0.9, 0.2, 0.5][seed as usize % 5]);
        if let Ok(model) = fit_series(&series, &[], &json) {
            assert!(model.encode_batch(&series, 0).unwrap().iter().all(|value| value.is_finite()), "seed {seed}");
            assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model, "seed {seed}");
        }
    }
}

#[test]
fn smoothing_is_the_mean_weighted_by_the_kernel() {
    let values = sample_noisy_sensors(&Array1::zeros(30), 1, 0.0, 1).remove_axis(Axis(1));
    for gap in [0, 1, 4] {
        let smoothed = smooth_series(values.view(), &[0..12, 12..30], 2.5, gap);
        for (step, actual) in smoothed.into_iter().enumerate() {
            let weights = Array1::from_shape_fn(30, |other| {
                let distance = other.abs_diff(step) as f32 / 2.5;
                let is_used = other.abs_diff(step) >= gap && (other < 12) == (step < 12);
                f32::from(is_used) * (1.0 + distance) * (-distance).exp()
            });
            assert!((actual - weights.dot(&values) / weights.sum()).abs() < 1e-5, "step {step}, gap {gap}");
        }
    }
}
