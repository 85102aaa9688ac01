//! The defaults learn, and the controls fail for the reasons given.

use coherence_playground::playground::experiment::Metrics;

use crate::support::{parse_query, train_run};

fn compute_final_metrics(id: &str, query: &str) -> Metrics {
    train_run(id, query).compute_metrics()
}

#[test]
fn defaults_reach_their_targets_in_19_of_20_seeds() {
    for (id, target) in [("stereogram", 0.97), ("shift", 0.985), ("sinusoids", 0.99)] {
        let scores: Vec<_> = (1..=20).map(|seed| compute_final_metrics(id, &format!("seed={seed}"))["score"]).collect();
        assert!(scores.iter().filter(|&&score| score >= target).count() >= 19, "{id}: {scores:?}");
    }
}

#[test]
fn every_objective_activation_and_optimiser_learns() {
    for (id, query, min_score) in [
        ("stereogram", "objective=modelOne", 0.95),
        ("stereogram", "objective=logDeterminant&activation=sigmoid", 0.95),
        ("stereogram", "activation=relu&layers=2&units=21&modules=5", 0.9),
        ("stereogram", "optimiser=lbfgs&cases=1000", 0.93),
        ("stereogram", "preset=paper", 0.9),
        ("stereogram", "preset=untied", 0.9),
        ("shift", "preset=binary", 0.985),
    ] {
        let score = compute_final_metrics(id, query)["score"];
        assert!(score >= min_score, "{id}?{query}: {score}");
    }
}

#[test]
fn controls_fail_with_a_convergence_warning() {
    for (id, query, max_score) in [
        ("stereogram", "preset=oneEye", 0.1),
        ("stereogram", "preset=nothingShared", 0.3),
        ("stereogram", "layers=0", 0.1),
        ("shift", "preset=oneEye", 0.37),
        ("shift", "preset=nothingShared", 0.45),
        ("sinusoids", "preset=nothingShared", 0.7),
    ] {
        let snapshot = train_run(id, query).build_snapshot();
        assert!(snapshot.metrics["score"] <= max_score, "{id}?{query}: {:?}", snapshot.metrics);
        assert!(snapshot.warning.unwrap().starts_with("Stuck"), "{id}?{query}");
    }
    assert!(compute_final_metrics("stereogram", "preset=sparse")["score"] < 0.5);
}

#[test]
fn overlapping_patches_give_information_without_depth() {
    let metrics = compute_final_metrics("stereogram", "preset=overlap");
    assert!(metrics["objective"] > 2.0 && metrics["score"] < 0.2, "{metrics:?}");
}

#[test]
fn small_training_set_overfits() {
    let snapshot = train_run("stereogram", "preset=overfit").build_snapshot();
    assert!(snapshot.metrics["trainingObjective"] > snapshot.metrics["objective"] + 1.0);
    assert!(snapshot.warning.unwrap().starts_with("Overfitting"));
}

#[test]
fn generalises_to_other_densities_and_reverses_for_anticorrelated_dots() {
    let mut run = train_run("stereogram", "");
    assert_eq!(run.build_snapshot().warning, None);
    let mut compute_test_score = |query| {
        run.set_test_parameters(&parse_query(query)).unwrap();
        run.build_snapshot().reference_metrics.last().unwrap().value
    };
    assert!(compute_test_score("testDensity=0.25") > 0.85);
    assert!(compute_test_score("testDensity=0.5&anticorrelated=true") < -0.15);
}

#[test]
fn convergence_warning_names_the_cause() {
    for (id, query, expected) in [
        ("stereogram", "rate=1", "too high: “Learning rate” is 1, and the preset has 0.01."),
        ("stereogram", "rate=1&units=30", "the preset has 0.01. Also changed: “Hidden units”."),
        ("stereogram", "layers=0&rate=1", "no hidden layer"),
        ("stereogram", "steps=20", "too few steps"),
        ("stereogram", "oneEye=true&steps=20", "the control “One eye”"),
        ("stereogram", "optimiser=lbfgs&iterations=10&units=1&rate=1", "too few iterations"),
        ("stereogram", "density=0.01&blur=0.4", "the change to"),
        ("painting", "preset=linear", "the control “No hidden layer”"),
        ("population", "preset=oneEye", "the control “One eye”"),
        ("descendants", "layers=0&steps=100", "no hidden layer"),
        ("automaton", "preset=noContexts", "the control “abc against acb, no pairs”"),
    ] {
        let warning = train_run(id, query).build_snapshot().warning.unwrap_or_default();
        assert!(warning.contains(expected) && !warning.contains("seed"), "{id}?{query}: {warning}");
    }
}
