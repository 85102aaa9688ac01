//! The modern objectives, and their comparison with Imax.

use coherence_playground::{
    backend::graph::FormulaObjective,
    math::statistics::compute_correlation,
    objectives::{BatchContext, EmbeddingObjective, Objective, ObjectiveOutput, PenaltyWeights, Weights},
    playground::experiment::TrueValue,
};
use ndarray::{Array1, Array3, Axis, array, stack};

use crate::support::{assert_close, assert_resumes_exactly, create_run, generate_test_matrix, read_series, train_run};

const OBJECTIVES: [EmbeddingObjective; 4] = [
    EmbeddingObjective::Agreement,
    EmbeddingObjective::VicReg(PenaltyWeights { variance: 1.5, covariance: 0.7 }),
    EmbeddingObjective::BarlowTwins { lambda: 0.3 },
    EmbeddingObjective::InfoNce { candidate_count: 5 },
];
const REGULARISED_SCORE_KEYS: [&str; 4] = ["imaxScore", "vicregScore", "barlowScore", "infoNceScore"];

fn evaluate_objective(objective: EmbeddingObjective, outputs: &Array3<f64>) -> ObjectiveOutput {
    let objective = FormulaObjective::parse(&objective.format_formula()).unwrap();
    objective.evaluate_batch(outputs.view(), Weights { network: &[], head: &[] }, &BatchContext::for_evaluation(&[]))
}

/// The expected values are each formula in NumPy. Standard deviations lie on both sides of 1,
/// and the last contrastive group is incomplete.
#[test]
fn values_match_numpy() {
    let a = generate_test_matrix(2, 0.7) * array![[2.0], [0.5]];
    let b = &a * 0.5 + generate_test_matrix(2, 1.3);
    let outputs = stack![Axis(0), a, b];
    let expected = [-1.5397494244, -2.4384758820, -0.3266203403, 0.4291135034];
    assert_close(&OBJECTIVES.map(|objective| evaluate_objective(objective, &outputs).value), &expected, 1e-5);
}

/// The authors' code, with weights 25, 25 and 1, written out for two outputs.
#[test]
fn vicreg_with_covariance_weight_0_08_is_proportional_to_the_loss_of_its_authors_code() {
    let a = generate_test_matrix(2, 0.7) * array![[2.0], [0.5]];
    let b = &a * 0.5 + generate_test_matrix(2, 1.3);
    let mut loss = 25.0 * (&a - &b).pow2().mean().unwrap();
    for z in [&a, &b] {
        let hinges = z.var_axis(Axis(1), 0.0).mapv(|variance| (1.0 - (variance + 1e-4).sqrt()).max(0.0));
        let covariance = (&z.row(0) * &z.row(1)).mean().unwrap() - z.mean_axis(Axis(1)).unwrap().product();
        loss += 25.0 * hinges.mean().unwrap() / 2.0 + covariance.powi(2);
    }
    let objective = EmbeddingObjective::VicReg(PenaltyWeights { variance: 1.0, covariance: 0.08 });
    assert_close(&[evaluate_objective(objective, &stack![Axis(0), a, b]).value], &[-2.0 / 25.0 * loss], 1e-5);
}

#[test]
fn only_plain_agreement_is_maximised_by_constant_outputs() {
    let varied = generate_test_matrix(2, 0.7) * 1.5;
    let (varied, constant) = (stack![Axis(0), varied, varied], Array3::ones((2, 2, 12)));
    let gains = OBJECTIVES
        .map(|objective| evaluate_objective(objective, &varied).value - evaluate_objective(objective, &constant).value);
    assert!(gains[0] == 0.0 && gains[1..].iter().all(|gain| *gain > 0.5), "{gains:?}");
}

#[test]
fn all_networks_have_the_same_initial_outputs() {
    let mut run = create_run("descendants", "cases=200");
    let expected = read_series(&mut run, "agreement");
    assert!(["imax", "vicreg", "barlow", "infoNce"].iter().all(|id| read_series(&mut run, id) == expected));
}

#[test]
fn regularised_methods_find_depth_while_agreement_collapses_and_cca_fails() {
    for seed in 1..=2 {
        let mut run = train_run("descendants", &format!("seed={seed}"));
        let metrics = run.compute_metrics();
        assert!(REGULARISED_SCORE_KEYS.iter().all(|key| metrics[*key] > 0.94), "{metrics:?}");
        assert!(metrics["agreementSpread"] < 0.005 && metrics["ccaScore"] < 0.1, "{metrics:?}");
        assert!(read_series(&mut run, "agreement")[0].iter().all(|output| output.abs() < 0.03));
        assert_eq!(read_series(&mut run, "race")[2].last(), Some(&metrics["vicregScore"]));

        let sample = run.sample_examples(3000);
        let outputs = Array1::from(run.predict_batch(&sample.inputs).unwrap().concat());
        let ground_truth = sample
            .ground_truth
            .iter()
            .map(|ground_truth| if let TrueValue::Scalar(depth) = ground_truth { *depth } else { f64::NAN });
        assert_eq!(metrics["score"], metrics["imaxScore"]);
        assert_close(
            [&compute_correlation(outputs.view(), Array1::from_iter(ground_truth).view()).abs()],
            [&metrics["score"]],
            0.01,
        );
    }
}

#[test]
fn regularised_methods_find_both_shifts() {
    let metrics = train_run("descendants", "preset=two").compute_metrics();
    assert!(REGULARISED_SCORE_KEYS.iter().all(|key| metrics[*key] > 0.85), "{metrics:?}");
    assert!(metrics["agreementSpread"] < 0.005 && metrics["ccaScore"] < 0.1, "{metrics:?}");
}

#[test]
fn all_methods_fail_on_overlapping_or_independent_patches() {
    for (preset, objective_range) in [("overlap", 1.5..9.0), ("nothingShared", -0.1..0.1)] {
        let metrics = train_run("descendants", &format!("preset={preset}&steps=600")).compute_metrics();
        assert!(REGULARISED_SCORE_KEYS.iter().all(|key| metrics[*key] < 0.3), "{preset}: {metrics:?}");
        assert!(objective_range.contains(&metrics["objective"]), "{preset}: {metrics:?}");
    }
}

#[test]
fn resumes_to_the_same_bits() {
    assert_resumes_exactly("descendants", "cases=100&steps=500&units=6&modules=2");
}
