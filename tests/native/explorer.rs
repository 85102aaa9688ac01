//! What the embedding explorer computes: projections, decoders, input sensitivities and retrieval.

use coherence_playground::{
    backend::cpu::BatchWorkspace,
    data::VariableScale,
    evaluation::{DecodingExamples, DecodingScores, Retrieval, compute_input_sensitivities},
    math::{random::sample_normal, vectors::RowMajorMatrix},
    network::{Activation, Architecture},
    playground::views::Projection,
};
use ndarray::{Array2, Array3, Axis, array, s};
use proptest::prelude::*;

use crate::support::{assert_close, create_proptest_config, create_test_rng};

/// Returns 300 examples of three features, and a noisy nonlinear function of them.
fn generate_examples() -> (Array2<f64>, Vec<f64>) {
    let features = Array2::from_shape_fn((3, 300), |(feature, example)| {
        let phase = [0.7, 1.3, 2.9][feature] * example as f64 * example as f64;
        if feature == 1 { phase.cos() } else { phase.sin() }
    });
    let compute_value = |example: usize| {
        features[[0, example]] + features[[1, example]].powi(2) + 0.3 * (5.1 * example as f64 * example as f64).sin()
    };
    let values = (0..300).map(compute_value).collect();
    (features, values)
}

/// Trains on the first 200 examples, and returns the linear, nearest-neighbour and chance scores on the rest.
fn decode_values(features: &Array2<f64>, values: &[f64], scale: &VariableScale) -> Option<[f64; 3]> {
    let training = DecodingExamples { features: features.slice(s![.., ..200]), values: &values[..200] };
    let held_out = DecodingExamples { features: features.slice(s![.., 200..]), values: &values[200..] };
    DecodingScores::compute(training, held_out, scale)
        .map(|scores| [scores.linear, scores.nearest_neighbours, scores.chance])
}

/// The expected values are from scikit-learn's linear regression or discriminant analysis, its 7 nearest neighbours, and
/// its dummy estimators.
#[test]
fn decoders_match_scikit_learn() {
    let (features, values) = generate_examples();
    let names = ["low", "middle", "high", "absent"].map(String::from).into();
    type ConvertFn = fn(f64) -> f64;
    let cases: [(_, ConvertFn, _); 3] = [
        (VariableScale::Linear, |value| value, [0.68902, 0.88314, -0.03319]),
        (VariableScale::Circular { period: 360.0 }, |value| 120.0 * value, [0.25987, 0.68085, -0.01245]),
        (VariableScale::Categorical { names }, |value| (value + 0.5).clamp(0.0, 2.0).floor(), [0.71, 0.85, 0.43]),
    ];
    for (scale, convert_value, expected) in cases {
        let values = Vec::from_iter(values.iter().copied().map(convert_value));
        assert_close(&decode_values(&features, &values, &scale).unwrap(), &expected, 1e-4);
    }
}

#[test]
fn decoding_skips_missing_values_and_rejects_a_column_without_information() {
    let (features, values) = generate_examples();
    let decode_numbers = |values: &[f64]| decode_values(&features, values, &VariableScale::Linear);
    let keep_every = |stride: usize| {
        Vec::from_iter((0..300).map(|index| if index % stride == 0 { values[index] } else { f64::NAN }))
    };
    assert!(decode_numbers(&keep_every(2)).unwrap()[0] > 0.5);
    assert_eq!(decode_numbers(&keep_every(20)), None);
    assert_eq!(decode_numbers(&[0.1; 300]), None);
    assert_eq!(decode_numbers(&Vec::from_iter(values.iter().map(|value| 1e300 * value))), None);

    let [linear, _, chance] = decode_values(&Array2::zeros((3, 300)), &values, &VariableScale::Linear).unwrap();
    assert_close(&[linear], &[chance], 1e-9);
}

#[test]
fn retrieval_ranks_by_cosine_and_loses_ties() {
    let queries = array![[1.0, 0.0, 1.0], [0.0, 1.0, 0.2]];
    let candidates = array![[9.0, 0.0, -1.0], [1.0, 0.1, 0.0]];
    let retrieval = Retrieval::new(ndarray::stack![Axis(0), queries, candidates].view());
    assert_eq!([0, 1, 2].map(|query| retrieval.compute_rank(query)), [1, 1, 3]);
    assert_eq!(retrieval.find_matches(2, 2), [0, 1]);
    assert_eq!(retrieval.compute_recalls([1, 3]), [2.0 / 3.0, 1.0]);
    assert_eq!(Retrieval::new(Array3::ones((2, 2, 20)).view()).compute_recalls([1, 10]), [0.0; 2]);
}

proptest! {
    #![proptest_config(create_proptest_config(16))]

    #[test]
    fn sensitivities_match_finite_differences(seed: u32, hidden_layer_count in 0_usize..3, is_tanh: bool) {
        const STEP: f32 = 0.02;
        let rng = &mut create_test_rng(seed);
        let architecture = Architecture {
            module_count: 1,
            has_shared_weights: true,
            layer_sizes: [&[5], &[6, 4][..hidden_layer_count], &[3]].concat(),
            activation: if is_tanh { Activation::Tanh } else { Activation::Sigmoid },
        };
        let weights = Vec::from_iter((0..architecture.count_weights()).map(|_| 0.7 * sample_normal(rng)));
        let inputs = Array2::from_shape_fn((20, 5), |_| sample_normal(rng) as f32);
        let readout = Array2::from_shape_fn((2, 3), |_| sample_normal(rng));
        let compute_features = |input: usize, offset: f32| {
            let mut shifted = inputs.clone();
            shifted.column_mut(input).mapv_inplace(|value| value + offset);
            let mut workspace = BatchWorkspace::from_inputs(&architecture, shifted.view().insert_axis(Axis(1)));
            readout.dot(&workspace.compute_outputs(&weights).remove_axis(Axis(0)))
        };
        let actual = compute_input_sensitivities(&architecture, &weights, inputs.view(), readout.view());
        for (input, sensitivity) in actual.iter().enumerate() {
            let derivatives = (compute_features(input, STEP) - compute_features(input, -STEP)) / f64::from(2.0 * STEP);
            assert_close(&[sensitivity / (derivatives.pow2().sum() / 20.0)], &[1.0], 0.02);
        }
    }

    #[test]
    fn principal_axes_keep_distances_and_order_variances(seed: u32, output_count in 1_usize..4) {
        let rng = &mut create_test_rng(seed);
        let embeddings = RowMajorMatrix::from_fn(30, output_count, |_, _| 5.0 + sample_normal(rng) as f32);
        let projection = Projection::from_principal_components(&embeddings, embeddings.row(7));
        let to_array = |values: &[f32]| Array2::from_shape_vec((30, output_count), values.into()).unwrap().mapv(f64::from);
        let (original, projected) = (to_array(&embeddings.values), to_array(&projection.positions));
        let measure_distances = |points: &Array2<f64>| (points - &points.row(0)).pow2().sum_axis(Axis(1));
        assert_close(&measure_distances(&projected), &measure_distances(&original), 1e-4);
        prop_assert!(projected.pow2().sum_axis(Axis(0)).iter().rev().is_sorted());
        assert_close(&Vec::from_iter(projection.query_position.into_iter().map(f64::from)), projected.row(7), 1e-6);
    }
}
