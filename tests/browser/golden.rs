//! Compares the gradients of the objectives' formulas on the GPU with reference values from JAX.

use coherence_playground::{network::Activation, objectives::Imax};
use ndarray::{Array3, Axis, concatenate, s};
use serde_json::Value;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{NetworkFixture, assert_close, create_architecture};

fn load_reference(objective_name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../fixtures/golden.json")).unwrap()["objectives"][objective_name].take()
}

/// Stacks the arrays at two `keys` of `arrays`, one per module, as `[module, example, output]`.
fn parse_module_pair(arrays: &Value, keys: [&str; 2]) -> Array3<f64> {
    let first_array = arrays[keys[0]].as_array().unwrap();
    let output_size = first_array[0].as_array().map_or(1, Vec::len);
    Array3::from_shape_fn((2, first_array.len(), output_size), |(module, example, output)| {
        let row = &arrays[keys[module]][example];
        row.get(output).unwrap_or(row).as_f64().unwrap()
    })
}

/// Returns the gradient of `imax` with respect to `outputs[module, example, output]`.
///
/// It evaluates a linear module on one-hot inputs, whose weights are its outputs, so that the two gradients are equal.
async fn compute_output_gradient_on_gpu(imax: Imax, outputs: &Array3<f64>) -> Array3<f64> {
    let (module_count, example_count, output_size) = outputs.dim();
    let weights = concatenate![Axis(1), *outputs, Array3::zeros((module_count, 1, output_size))];
    let input_shape = (example_count, module_count, example_count);
    let fixture = NetworkFixture {
        architecture: create_architecture(module_count, false, &[example_count, output_size], Activation::Tanh),
        training_set: Array3::from_shape_fn(input_shape, |(example, _, input)| f32::from(example == input)).into(),
        weights: weights.iter().copied().collect(),
    };
    let gradient = fixture.evaluate_imax(&mut *fixture.create_gpu_backend().await.unwrap(), imax).await.gradient;
    gradient.into_shape_with_order(weights.dim()).unwrap().slice_move(s![.., ..example_count, ..])
}

#[wasm_bindgen_test]
async fn output_gradients_match_the_reference() {
    let kappa = load_reference("model_1")["constants"]["kappa"].as_f64().unwrap();
    for (name, imax, keys) in [
        ("model_1", Imax::ModelOne { kappa }, ["ya", "yb"]),
        ("model_2", Imax::ModelTwo, ["ya", "yb"]),
        ("log_determinant", Imax::LogDeterminant { ridge: 0.0, uses_contrasts: false }, ["ya", "yb"]),
        ("nvalued_mi", Imax::Discrete { is_pooled: false }, ["xa", "xb"]),
    ] {
        let reference = load_reference(name);
        let actual = compute_output_gradient_on_gpu(imax, &parse_module_pair(&reference["inputs"], keys)).await;
        assert_close(&actual, &parse_module_pair(&reference["gradient"], keys), 2e-5, name);
    }
}

#[wasm_bindgen_test]
async fn binary_mutual_information_gradient_matches_the_reference() {
    let reference = load_reference("binary_mi");
    let probabilities = parse_module_pair(&reference["inputs"], ["pa", "pb"]);
    let logits = probabilities.mapv(|p| (p / (1.0 - p)).ln());
    let actual = compute_output_gradient_on_gpu(Imax::Discrete { is_pooled: false }, &logits).await;
    // The reference gradient is with respect to the probabilities.
    let expected = parse_module_pair(&reference["gradient"], ["pa", "pb"]) * probabilities.mapv(|p| p * (1.0 - p));
    assert_close(&actual, &expected, 2e-5, "binary_mi");
}

#[wasm_bindgen_test]
async fn gradient_stays_accurate_for_outputs_with_a_large_mean() {
    let reference = load_reference("model_2");
    let outputs = parse_module_pair(&reference["inputs"], ["ya", "yb"]) + 1000.0;
    let actual = compute_output_gradient_on_gpu(Imax::ModelTwo, &outputs).await;
    assert_close(&actual, &parse_module_pair(&reference["gradient"], ["ya", "yb"]), 2e-3, "model_2 with mean 1000");
}

#[wasm_bindgen_test]
async fn gradient_is_finite_for_constant_and_saturated_outputs() {
    let saturated =
        Array3::from_shape_fn((3, 9, 3), |(_, example, output)| if example % 2 == output { 1e4 } else { -1e4 });
    for outputs in [Array3::ones((3, 9, 3)), saturated] {
        for imax in [Imax::ModelTwo, Imax::Discrete { is_pooled: true }] {
            let gradient = compute_output_gradient_on_gpu(imax, &outputs).await;
            assert!(gradient.iter().all(|element| element.is_finite()), "{imax:?}");
        }
    }
}
