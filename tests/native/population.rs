//! The `population` experiment: the units tile the disparity range with the regularisers, and collapse without them.

use coherence_playground::math::statistics::find_argmax;
use ndarray::aview1;

use crate::support::{BlockingRun, assert_close, assert_resumes_exactly, create_run, read_series, train_run};

const ID: &str = "population";

/// Counts the units whose responsibility exceeds 0.5 on exactly one contiguous range of disparities.
fn count_tuned_units(run: &mut BlockingRun) -> usize {
    let is_tuned = |curve: &&Vec<f64>| {
        let indices = Vec::from_iter((0..curve.len()).filter(|&index| curve[index] > 0.5));
        indices.last().is_some_and(|last_index| last_index - indices[0] + 1 == indices.len())
    };
    read_series(run, "tuning").iter().filter(is_tuned).count()
}

#[test]
fn tuning_is_absent_after_the_warm_up_and_learned_by_competition() {
    let mut fully_tuned_run_count = 0;
    for seed in 1..=4 {
        let mut run = create_run(ID, &format!("seed={seed}"));
        run.train_steps(600).unwrap();
        let tuned_count = count_tuned_units(&mut run);
        let metrics = run.compute_metrics();
        assert!(tuned_count <= 2 && metrics["agreement"] < 0.4, "seed {seed}: {tuned_count} tuned, {metrics:?}");

        run.train_steps(run.total_steps() - run.step()).unwrap();
        let tuned_count = count_tuned_units(&mut run);
        let snapshot = run.build_snapshot();
        let metrics = &snapshot.metrics;
        assert!(tuned_count >= 3 && metrics["score"] > 0.92, "seed {seed}: {tuned_count} tuned, {metrics:?}");
        assert_eq!(snapshot.warning, None);
        fully_tuned_run_count += usize::from(tuned_count == 5);
    }
    assert!(fully_tuned_run_count >= 3, "all 5 units were tuned for only {fully_tuned_run_count} of 4 seeds");
}

#[test]
fn unregularised_objective_increases_by_collapsing_to_one_unit() {
    let regularised_information = train_run(ID, "").compute_metrics()["withinUnits"];
    let snapshot = train_run(ID, "preset=printed").build_snapshot();
    let metrics = snapshot.metrics;
    assert!(metrics["unitsInUse"] < 1.05 && metrics["score"] < 0.3, "{metrics:?}");
    assert!(metrics["objective"] > regularised_information + 0.3, "{metrics:?} against {regularised_information}");
    assert!(snapshot.warning.unwrap().starts_with("Collapsed"));
    assert!(train_run(ID, "preset=paper").compute_metrics()["unitsInUse"] < 1.5);
}

#[test]
fn monocular_input_uses_every_unit_and_tunes_none() {
    let snapshot = train_run(ID, "preset=oneEye&steps=500").build_snapshot();
    assert!(snapshot.metrics["score"] < 0.1 && snapshot.metrics["unitsInUse"] > 4.5, "{:?}", snapshot.metrics);
    assert!(snapshot.warning.unwrap().starts_with("Stuck"));
}

#[test]
fn prediction_is_independent_of_other_rows_and_of_snapshots() {
    let mut run = create_run(ID, "warmUp=100&steps=1000");
    run.train_steps(215).unwrap();
    let rows = run.sample_examples(50).inputs;
    let predictions = run.predict_batch(&rows).unwrap();
    run.build_snapshot();
    assert_eq!(run.predict_batch(&rows[7..8]).unwrap()[0], predictions[7]);
    assert_close([&predictions[7].iter().sum()], [&1.0], 1e-12);
    assert!(predictions.iter().any(|row| find_argmax(aview1(row)) != find_argmax(aview1(&predictions[0]))));
}

#[test]
fn resumed_run_is_bit_identical() {
    for variant in ["warmUp=14", "warmUp=10&tied=false&estimate=weights&optimiser=lbfgs"] {
        assert_resumes_exactly(ID, &format!("cases=100&steps=30&iterations=30&units=6&{variant}"));
    }
}
