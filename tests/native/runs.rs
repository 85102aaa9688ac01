//! Guarantees of `Run` that hold for every experiment.

use coherence_playground::{
    backend::BackendChoice, error::Error, math::statistics::compute_correlation, playground::experiment::TrueValue,
};
use ndarray::Array1;

use crate::support::{BlockingRun, assert_resumes_exactly, create_run, parse_query, train_run};

const FAST_SETTINGS: &str = "cases=100&steps=30&iterations=15&units=6";

fn load_run(bytes: &[u8]) -> Result<BlockingRun, Error> {
    BlockingRun::load(bytes, BackendChoice::Cpu)
}

#[test]
fn snapshots_and_reloads_do_not_change_the_result() {
    for (id, query) in [("stereogram", "tied=false"), ("shift", "warmUp=14"), ("sinusoids", "warmUp=9&layers=2")] {
        for optimiser in ["adam", "conjugateGradients", "lbfgs"] {
            assert_resumes_exactly(id, &format!("{FAST_SETTINGS}&{query}&optimiser={optimiser}"));
        }
    }
}

#[test]
fn rejects_corrupt_file_with_the_reason() {
    let bytes = train_run("stereogram", FAST_SETTINGS).save();
    let replace_bytes = |from: &str, to: &str| {
        let offset = bytes.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
        [&bytes[..offset], to.as_bytes(), &bytes[offset + to.len()..]].concat()
    };
    let mut with_flipped_bit = bytes.clone();
    *with_flipped_bit.last_mut().unwrap() ^= 1;
    for (file, reason) in [
        (vec![], "truncated"),
        (bytes[..bytes.len() - 1].to_vec(), "truncated"),
        (with_flipped_bit, "altered"),
        (replace_bytes(r#"seed\":1"#, r#"seed\":2"#), "altered"),
        (replace_bytes(r#"format\":1"#, r#"format\":9"#), "newer version"),
        (replace_bytes(r#""run""#, r#""fun""#), "not saved by"),
    ] {
        let message = load_run(&file).err().unwrap().to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn predictions_on_new_samples_reproduce_the_score() {
    let mut run = train_run("stereogram", "steps=600");
    let sample = run.sample_examples(3000);
    let outputs = run.predict_batch(&sample.inputs).unwrap();
    let ground_truth = sample
        .ground_truth
        .iter()
        .map(|ground_truth| if let TrueValue::Scalar(depth) = ground_truth { *depth } else { f64::NAN });
    let correlation =
        compute_correlation(Array1::from(outputs.concat()).view(), Array1::from_iter(ground_truth).view());
    assert!((correlation.abs() - run.compute_metrics()["score"]).abs() < 0.01);
    assert_eq!(run.predict_batch(&sample.inputs[77..78]).unwrap()[0], outputs[77]);
    assert_ne!(run.sample_examples(1).inputs[0], sample.inputs[0]);
}

#[test]
fn predict_reports_the_invalid_row_and_accepts_an_empty_batch() {
    let run = create_run("shift", "");
    let get_error = |rows: &[Vec<f64>]| run.predict_batch(rows).unwrap_err().to_string();
    assert!(get_error(&[vec![0.0; 20], vec![0.0; 19]]).contains("row 1 has 19 values, and a row needs 20"));
    assert!(get_error(&[vec![f64::NAN; 20]]).contains("value 0 of row 0"));
    assert!(run.predict_batch(&[]).unwrap().is_empty());
}

#[test]
fn set_test_parameters_keeps_weights_and_rejects_training_parameters() {
    let mut run = train_run("stereogram", FAST_SETTINGS);
    let initial_metrics = run.compute_metrics();
    run.set_test_parameters(&parse_query("anticorrelated=true&disparity=-1")).unwrap();
    assert_eq!(run.build_snapshot().metrics, initial_metrics);
    assert_eq!(run.set_test_parameters(&parse_query("density=1")), Err(Error::RestartRequired("density".into())));
}

#[test]
fn history_size_is_bounded() {
    let mut run = create_run("sinusoids", "cases=10&steps=10&warmUp=0&layers=0&batch=8");
    run.train_steps(400).unwrap();
    let initial_size = run.save().len();
    run.train_steps(3000).unwrap();
    assert!(run.save().len() < 2 * initial_size + initial_size / 4);
}

#[test]
fn subset_metrics_approximate_full_metrics_without_replacing_them() {
    for id in ["sinusoids", "features", "boltzmann", "invariants", "painting", "senses"] {
        let mut run = train_run(id, "");
        let (step, full) = (run.step() as f64, run.compute_metrics());
        assert_eq!(run.compute_history().last(), Some(&full), "{id}");
        run.train_steps(1).unwrap();
        let subset = run.compute_history().into_iter().find(|point| point["step"] == step).unwrap();
        assert!(subset.keys().eq(full.keys()) && subset["objective"] != full["objective"], "{id}");
        assert!((subset["score"] - full["score"]).abs() < 0.02, "{id}: {subset:?} against {full:?}");
    }
}
