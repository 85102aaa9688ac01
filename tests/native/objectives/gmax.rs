//! Continuous Gmax (Becker, appendix E).

use coherence_playground::{
    math::{random::sample_normal, statistics::centre_rows},
    objectives::{BatchContext, Objective, ObjectiveOutput, Weights, gmax::Gmax},
};
use ndarray::{Array1, Array2, Array3, Axis, Ix1, Ix2, aview1, s};
use proptest::prelude::*;

use crate::support::{Golden, assert_close, compute_finite_differences, create_proptest_config, create_test_rng};

fn evaluate_gmax(gmax: &Gmax, outputs: &Array3<f64>, network: &[f64]) -> ObjectiveOutput {
    gmax.evaluate_batch(outputs.view(), Weights { network, head: &[] }, &BatchContext::for_evaluation(&[]))
}

/// Compares Gmax for the linear layer `w` (`[unit, input]`) on the inputs `u` of `golden` with its reference values.
fn assert_matches_reference(golden: &Golden, w: Array2<f64>, temperature: f64, uses_divergence: bool) {
    let u = golden.get_input::<Ix2>("u");
    let input_variances = u.var_axis(Axis(1), 0.0).to_vec();
    let gmax = Gmax { temperature, is_normalised: false, uses_divergence, input_variances };
    let network_weights = Vec::from_iter(w.t().iter().copied().chain(vec![0.0; w.nrows()]));
    let actual = evaluate_gmax(&gmax, &w.dot(&u).insert_axis(Axis(0)), &network_weights);
    let output_gradient = actual.output_gradient.index_axis(Axis(0), 0);
    let direct_gradient = Array2::from_shape_vec((w.ncols() + 1, w.nrows()), actual.weight_gradient.clone()).unwrap();
    golden.assert_value(actual.value);
    golden.assert_gradient("w", &(output_gradient.dot(&u.t()) + direct_gradient.slice(s![..-1, ..]).t()));

    // The inputs affect the value through the outputs and through their own variances.
    let independent_variances = gmax.compute_independent_variances(&network_weights);
    let vq_gradient = gmax.evaluate_outputs(w.dot(&u).view(), &independent_variances).independent_variance_gradient;
    let input_variance_gradient = (&w * &w).t().dot(&aview1(&vq_gradient)).insert_axis(Axis(1));
    let variance_term = centre_rows(u.clone()) * input_variance_gradient * (2.0 / u.ncols() as f64);
    golden.assert_gradient("u", &(w.t().dot(&output_gradient) + variance_term));
}

#[test]
fn log_ratio_divergence_and_mixture_match_the_reference() {
    for (name, uses_divergence) in [("gmax_single", false), ("gmax_single_divergence", true)] {
        let golden = Golden::load(name);
        assert_matches_reference(&golden, golden.get_input::<Ix1>("w").insert_axis(Axis(0)), 1.0, uses_divergence);
    }
    let golden = Golden::load("gmax_mixture");
    assert_matches_reference(&golden, golden.get_input("w"), golden.get_constant("T"), false);
}

proptest! {
    #![proptest_config(create_proptest_config(12))]

    #[test]
    fn normalised_mixture_matches_finite_differences_and_is_scale_invariant(seed: u32, scale in 0.1..10f64) {
        let mut rng = create_test_rng(seed);
        let outputs = Array3::from_shape_simple_fn((1, 3, 9), || sample_normal(&mut rng));
        let weights = Array1::from_shape_simple_fn(15, || sample_normal(&mut rng));
        let input_variances = vec![1.0, 2.0, 0.5, 1.0];
        let gmax = Gmax { temperature: 0.7, is_normalised: true, uses_divergence: false, input_variances };
        let evaluate = |outputs: &Array3<f64>, weights: &Array1<f64>| evaluate_gmax(&gmax, outputs, &weights.to_vec());

        let actual = evaluate(&outputs, &weights);
        let expected_output_gradient = compute_finite_differences(&outputs, |outputs| evaluate(outputs, &weights).value);
        let expected_weight_gradient = compute_finite_differences(&weights, |weights| evaluate(&outputs, weights).value);
        assert_close(&actual.output_gradient, &expected_output_gradient, 1e-6);
        assert_close(&actual.weight_gradient, &expected_weight_gradient, 1e-6);
        assert_close([&evaluate(&(&outputs * scale), &(&weights * scale)).value], [&actual.value], 1e-7);
    }
}
