//! The interpolator and the three models of discontinuities (Becker C.2 to C.4).

use coherence_playground::{
    math::random::sample_normal,
    objectives::{
        BatchContext, Objective, ObjectiveOutput, Weights,
        competing_experts::CompetingExperts,
        experts::{BIAS_OFFSET, GATE_OFFSET, WEIGHTS_PER_EXPERT},
        gated_interpolators::GatedInterpolators,
        interpolator::Interpolator,
        robust_interpolator::RobustInterpolator,
    },
};
use ndarray::{Array1, Array2, Array3, Axis, Ix1, Ix2, concatenate, s};
use proptest::prelude::*;

use crate::support::{Golden, assert_close, compute_finite_differences, create_proptest_config, create_test_rng};

fn evaluate_with_head(objective: &dyn Objective, outputs: &Array3<f64>, head: &[f64]) -> ObjectiveOutput {
    objective.evaluate_batch(outputs.view(), Weights { network: &[], head }, &BatchContext::for_evaluation(&[]))
}

/// Checks the output gradient and the head gradient of `objective`, at random outputs and a random head.
fn assert_matches_finite_differences(objective: &dyn Objective, module_count: usize, head_size: usize, seed: u32) {
    let mut rng = create_test_rng(seed);
    let outputs = Array3::from_shape_simple_fn((module_count, 1, 12), || 0.5 * sample_normal(&mut rng));
    let head = Array1::from_shape_simple_fn(head_size, || 0.5 * sample_normal(&mut rng));
    let evaluate = |outputs: &Array3<f64>, head: &Array1<f64>| evaluate_with_head(objective, outputs, &head.to_vec());
    let actual = evaluate(&outputs, &head);
    let expected_output_gradient = compute_finite_differences(&outputs, |outputs| evaluate(outputs, &head).value);
    let expected_head_gradient = compute_finite_differences(&head, |head| evaluate(&outputs, head).value);
    assert_close(&actual.output_gradient, &expected_output_gradient, 1e-6);
    assert_close(&actual.head_gradient, &expected_head_gradient, 1e-6);
}

#[test]
fn robust_interpolator_matches_the_reference() {
    let golden = Golden::load("c2_discontinuity");
    let objective = RobustInterpolator {
        outlier_density: golden.get_constant("k_discont"),
        variance_schedule: [1.0, golden.get_constant("v_cont")],
    };
    let [prediction, centre] = ["yhat", "yc"].map(|name| golden.get_input::<Ix1>(name));
    let actual = objective.evaluate_pair(prediction.view(), centre.view(), objective.compute_annealed_variance(1.0));
    golden.assert_value(actual.value);
    golden.assert_gradient("yhat", &actual.gradient_a);
    golden.assert_gradient("yc", &actual.gradient_b);
    assert_close(&[0.0, 0.5].map(|progress| objective.compute_annealed_variance(progress)), &[1.0, 0.5], 1e-12);
}

#[test]
fn gated_interpolators_and_competing_experts_match_the_reference() {
    let (gated_golden, competing_golden) =
        (Golden::load("c3_gated_interpolators"), Golden::load("c4_competing_experts"));
    let gated = GatedInterpolators { temperature: gated_golden.get_constant("k") };
    let competing = CompetingExperts { variance: competing_golden.get_constant("sigma2") };
    for (golden, objective) in [(gated_golden, &gated as &dyn Objective), (competing_golden, &competing)] {
        let [y, w, v] = ["y", "w", "v"].map(|name| golden.get_input::<Ix2>(name));
        let head = concatenate![Axis(1), w, v, golden.get_input::<Ix1>("c").insert_axis(Axis(1))];
        let actual = evaluate_with_head(objective, &y.insert_axis(Axis(1)), &Vec::from_iter(head.iter().copied()));
        let head_gradient = Array2::from_shape_vec(head.dim(), actual.head_gradient).unwrap();
        golden.assert_value(actual.value);
        golden.assert_gradient("y", &actual.output_gradient);
        golden.assert_gradient("w", head_gradient.slice(s![.., ..GATE_OFFSET]));
        golden.assert_gradient("v", head_gradient.slice(s![.., GATE_OFFSET..BIAS_OFFSET]));
        golden.assert_gradient("c", head_gradient.column(BIAS_OFFSET));
    }
}

proptest! {
    #![proptest_config(create_proptest_config(8))]

    #[test]
    fn interpolator_gradients_match_finite_differences(module_count in 5..9usize, seed: u32) {
        assert_matches_finite_differences(&Interpolator, module_count, 4, seed);
    }

    #[test]
    fn robust_interpolator_gradients_match_finite_differences(module_count in 5..10usize, seed: u32) {
        let objective = RobustInterpolator { outlier_density: 0.3, variance_schedule: [1.0, 0.2] };
        assert_matches_finite_differences(&objective, module_count, 4, seed);
    }

    #[test]
    fn expert_gradients_match_finite_differences(expert_count in 1..6usize, seed: u32) {
        let head_size = expert_count * WEIGHTS_PER_EXPERT;
        assert_matches_finite_differences(&GatedInterpolators { temperature: 0.7 }, 5, head_size, seed);
        assert_matches_finite_differences(&CompetingExperts { variance: 0.2 }, 5, head_size, seed);
    }
}
