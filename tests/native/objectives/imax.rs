//! Continuous and discrete Imax.

use coherence_playground::{
    math::{random::sample_normal, statistics::compute_mean_products},
    objectives::{Imax, discrete::compute_pooled_joint_distribution},
};
use ndarray::{Array1, Array2, Array3, Axis, Ix1, Ix2, s, stack};
use proptest::prelude::*;

use crate::support::{Golden, assert_close, compute_finite_differences, create_proptest_config, create_test_rng};

pub const IMAX_VARIANTS: [Imax; 6] = [
    Imax::ModelOne { kappa: 0.01 },
    Imax::ModelTwo,
    Imax::LogDeterminant { ridge: 1e-2, uses_contrasts: false },
    Imax::LogDeterminant { ridge: 1e-2, uses_contrasts: true },
    Imax::Discrete { is_pooled: false },
    Imax::Discrete { is_pooled: true },
];

/// Evaluates `imax` on the two modules' outputs named `input_names`, and compares the result with `golden`.
fn assert_matches_reference(
    golden: &Golden,
    imax: Imax,
    input_names: [&str; 2],
    read_input: impl Fn(&str) -> Array2<f64>,
) {
    let [a, b] = input_names.map(read_input);
    let (value, gradient) = imax.evaluate_outputs(stack![Axis(0), a, b].view());
    golden.assert_value(value);
    for (name, module_gradient) in input_names.into_iter().zip(gradient.outer_iter()) {
        golden.assert_gradient(name, module_gradient);
    }
}

#[test]
fn models_one_and_two_match_the_reference() {
    let (model_one, model_two) = (Golden::load("model_1"), Golden::load("model_2"));
    let kappa = model_one.get_constant("kappa");
    for (golden, imax) in [(&model_one, Imax::ModelOne { kappa }), (&model_two, Imax::ModelTwo)] {
        assert_matches_reference(golden, imax, ["ya", "yb"], |name| golden.get_input::<Ix1>(name).insert_axis(Axis(0)));
    }
}

#[test]
fn log_determinant_matches_the_reference() {
    let golden = Golden::load("log_determinant");
    let imax = Imax::LogDeterminant { ridge: 0.0, uses_contrasts: false };
    assert_matches_reference(&golden, imax, ["ya", "yb"], |name| golden.get_input(name));
}

#[test]
fn n_valued_information_matches_the_reference() {
    let golden = Golden::load("nvalued_mi");
    let imax = Imax::Discrete { is_pooled: false };
    assert_matches_reference(&golden, imax, ["xa", "xb"], |name| golden.get_input::<Ix2>(name));
}

#[test]
fn binary_information_matches_the_reference() {
    let golden = Golden::load("binary_mi");
    let [a, b]: [Array1<f64>; 2] = ["pa", "pb"].map(|name| golden.get_input(name));
    let probabilities = stack![Axis(0), a, b].insert_axis(Axis(1));
    let logits = probabilities.mapv(|p| (p / (1.0 - p)).ln());
    let (value, logit_gradient) = Imax::Discrete { is_pooled: false }.evaluate_outputs(logits.view());
    let probability_gradient = logit_gradient / probabilities.mapv(|p| p * (1.0 - p));
    golden.assert_value(value);
    golden.assert_gradient("pa", probability_gradient.slice(s![0, 0, ..]));
    golden.assert_gradient("pb", probability_gradient.slice(s![1, 0, ..]));
}

#[test]
fn constant_outputs_give_no_information_and_zero_gradient() {
    for imax in IMAX_VARIANTS {
        let (value, gradient) = imax.evaluate_outputs(Array3::from_elem((3, 2, 8), 900.0).view());
        assert!(value.is_finite() && value < 1e-9, "{imax:?} returned {value}");
        assert!(gradient.iter().all(|entry| entry.abs() < 1e-9));
    }
}

/// Generates standard normal outputs, `[module, output, example]`, of random shape.
fn generate_outputs() -> impl Strategy<Value = Array3<f64>> {
    ((2..5usize, 2..4usize, 8..20usize), any::<u32>()).prop_map(|(shape, seed)| {
        let mut rng = create_test_rng(seed);
        Array3::from_shape_simple_fn(shape, || sample_normal(&mut rng))
    })
}

proptest! {
    #![proptest_config(create_proptest_config(16))]

    #[test]
    fn gradients_over_many_modules_match_finite_differences(outputs in generate_outputs()) {
        for imax in IMAX_VARIANTS {
            let expected = compute_finite_differences(&outputs, |outputs| imax.evaluate_outputs(outputs.view()).0);
            assert_close(&imax.evaluate_outputs(outputs.view()).1, &expected, 1e-7);
        }
    }

    #[test]
    fn pooled_joint_distribution_is_the_mean_over_ordered_pairs(outputs in generate_outputs()) {
        let probabilities = Imax::compute_probabilities(outputs.view());
        let (module_count, class_count, _) = probabilities.dim();
        let mut expected = Array2::<f64>::zeros((class_count, class_count));
        for (a, b) in ndarray::indices((module_count, module_count)).into_iter().filter(|(a, b)| a != b) {
            expected += &compute_mean_products(probabilities.slice(s![a, .., ..]), probabilities.slice(s![b, .., ..]));
        }
        expected /= (module_count * (module_count - 1)) as f64;
        assert_close(&compute_pooled_joint_distribution(probabilities.view()), &expected, 1e-12);
    }

    #[test]
    fn discrete_information_is_between_zero_and_log_class_count(outputs in generate_outputs(), scale in 0.1..50f64) {
        let max_information = (outputs.dim().1 as f64).ln();
        for is_pooled in [false, true] {
            let (value, _) = Imax::Discrete { is_pooled }.evaluate_outputs((&outputs * scale).view());
            prop_assert!((-1e-9..max_information + 1e-9).contains(&value));
        }
    }

    #[test]
    fn continuous_imax_is_invariant_to_scale_and_offset(
        outputs in generate_outputs(), scale in 0.1..50f64, offset in -99.0..99f64,
    ) {
        let transformed = &outputs * -scale + offset;
        let log_determinant = Imax::LogDeterminant { ridge: 0.0, uses_contrasts: false };
        for imax in [Imax::ModelOne { kappa: 0.0 }, Imax::ModelTwo, log_determinant] {
            let (expected, _) = imax.evaluate_outputs(outputs.view());
            let (actual, _) = imax.evaluate_outputs(transformed.view());
            assert_close([&actual], [&expected], 1e-7);
        }
    }
}
