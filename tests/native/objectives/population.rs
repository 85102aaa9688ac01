//! Imax for a population code (Becker C.1).

use coherence_playground::{
    math::random::sample_normal,
    objectives::population::{PopulationImax, VarianceEstimator},
};
use ndarray::{Array1, Array2, Array3, Axis, Ix1, Ix2, s, stack};
use proptest::prelude::*;

use crate::support::{Golden, assert_close, compute_finite_differences, create_proptest_config, create_test_rng};

/// Creates the objective as the thesis prints it, without the regularisers.
fn create_thesis_objective(golden: &Golden, variance_estimator: VarianceEstimator) -> PopulationImax {
    let temperature = golden.get_constant("T");
    PopulationImax { temperature, balance_weight: 0.0, variance_estimator, has_shared_weights: true }
}

#[test]
fn matches_the_reference_with_variances_from_outputs() {
    let golden = Golden::load("c1_population_code_batch_variance");
    let outputs = stack![Axis(0), golden.get_input::<Ix2>("ya"), golden.get_input::<Ix2>("yb")];
    let (_, actual) = create_thesis_objective(&golden, VarianceEstimator::Outputs).evaluate_terms(outputs.view(), &[]);
    golden.assert_value(actual.value);
    golden.assert_gradient("ya", actual.output_gradient.slice(s![0, .., ..]));
    golden.assert_gradient("yb", actual.output_gradient.slice(s![1, .., ..]));
}

#[test]
fn matches_the_reference_with_variances_from_weights() {
    let golden = Golden::load("c1_population_code");
    let [hidden_a, hidden_b, w] = ["ha", "hb", "w"].map(|name| golden.get_input::<Ix2>(name));
    let bias = golden.get_input::<Ix1>("bias");
    let network_weights = Vec::from_iter(w.t().iter().chain(&bias).copied());
    let outputs = stack![Axis(0), w.dot(&hidden_a), w.dot(&hidden_b)] + bias.insert_axis(Axis(1));
    let objective = create_thesis_objective(&golden, VarianceEstimator::Weights { fan_in: 4 });
    let (_, actual) = objective.evaluate_terms(outputs.view(), &network_weights);

    // The reference includes the output layer, so backpropagate through it.
    let [gradient_a, gradient_b] = [0, 1].map(|module| actual.output_gradient.index_axis(Axis(0), module));
    let direct_gradient = Array2::from_shape_vec((5, 3), actual.weight_gradient.clone()).unwrap();
    let indirect_gradient = gradient_a.dot(&hidden_a.t()) + gradient_b.dot(&hidden_b.t());
    golden.assert_value(actual.value);
    golden.assert_gradient("ha", &w.t().dot(&gradient_a));
    golden.assert_gradient("hb", &w.t().dot(&gradient_b));
    golden.assert_gradient("w", &(indirect_gradient + direct_gradient.slice(s![..4, ..]).t()));
    golden.assert_gradient("bias", &((&gradient_a + &gradient_b).sum_axis(Axis(1)) + direct_gradient.row(4)));
}

#[test]
fn entropy_is_maximal_for_balanced_codes_and_agreement_only_for_one_hot_codes() {
    let objective = PopulationImax {
        temperature: 0.01,
        balance_weight: 1.0,
        variance_estimator: VarianceEstimator::Outputs,
        has_shared_weights: true,
    };
    let compute_regularisers = |compute_output: fn(usize, usize) -> f64| {
        let outputs = Array3::from_shape_fn((3, 4, 40), |(_, unit, example)| compute_output(unit, example % 4));
        let (terms, _) = objective.evaluate_terms(outputs.view(), &[]);
        [terms.entropy, terms.agreement]
    };
    let log_unit_count = 4f64.ln();
    assert_close(&compute_regularisers(|unit, depth| depth as f64 - unit as f64), &[log_unit_count; 2], 1e-6);
    assert_close(&compute_regularisers(|_, depth| depth as f64), &[log_unit_count, 0.0], 1e-6);
}

proptest! {
    #![proptest_config(create_proptest_config(12))]

    #[test]
    fn gradients_match_finite_differences(
        module_count in 2..5usize, has_shared_weights: bool, uses_output_variance: bool, seed: u32,
    ) {
        let mut rng = create_test_rng(seed);
        let outputs = Array3::from_shape_simple_fn((module_count, 3, 9), || sample_normal(&mut rng));
        // Each weight set has 5 weights in earlier layers, then an output layer with 2 x 3 weights and 3 biases.
        let weight_count = 14 * if has_shared_weights { 1 } else { module_count };
        let weights = Array1::from_shape_simple_fn(weight_count, || 1.0 + sample_normal(&mut rng).abs());
        let variance_estimator =
            if uses_output_variance { VarianceEstimator::Outputs } else { VarianceEstimator::Weights { fan_in: 2 } };
        let objective =
            PopulationImax { temperature: 0.5, balance_weight: 2.0, variance_estimator, has_shared_weights };
        let evaluate = |outputs: &Array3<f64>, weights: &Array1<f64>| {
            objective.evaluate_terms(outputs.view(), &weights.to_vec()).1
        };

        let mut actual = evaluate(&outputs, &weights);
        actual.weight_gradient.resize(weight_count, 0.0);
        let expected_output_gradient = compute_finite_differences(&outputs, |outputs| evaluate(outputs, &weights).value);
        let expected_weight_gradient = compute_finite_differences(&weights, |weights| evaluate(&outputs, weights).value);
        assert_close(&actual.output_gradient, &expected_output_gradient, 1e-6);
        assert_close(&actual.weight_gradient, &expected_weight_gradient, 1e-6);
    }
}
