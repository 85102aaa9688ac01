//! Checks the back ends' forward and backward passes against a naive f64 network and its finite differences.

use coherence_playground::{
    backend::{
        Backend, ReferenceBackend,
        cpu::{BatchWorkspace, CpuBackend},
    },
    math::random::{sample_index, sample_normal},
    model::evaluate_objective,
    network::{Activation, Architecture},
    objectives::{BatchContext, Imax, Weights},
};
use ndarray::{Array1, Array3, ArrayView3, Axis, s};
use pollster::block_on;
use proptest::{collection::vec, prelude::*, sample::select};

use crate::{
    objectives::IMAX_VARIANTS,
    support::{assert_close, compute_finite_differences, create_proptest_config, create_test_rng},
};

/// Maps `inputs` (`[example, module, input]`) to `[module, output, example]` with plain matrix products in f64.
fn run_naive_forward_pass(architecture: &Architecture, weights: &Array1<f64>, inputs: ArrayView3<f32>) -> Array3<f64> {
    let weights = weights.as_slice().unwrap();
    let hidden_layer_count = architecture.layer_sizes.len() - 2;
    let mut outputs = Array3::zeros((architecture.module_count, architecture.output_size(), inputs.dim().0));
    for (module, mut module_outputs) in outputs.outer_iter_mut().enumerate() {
        let mut activations = inputs.index_axis(Axis(1), module).mapv(f64::from);
        for (layer_index, layer) in architecture.iter_layers().enumerate() {
            let matrix = layer.view_matrix(&weights[architecture.get_weight_range(module)]);
            activations = activations.dot(&matrix.slice(s![..-1, ..])) + matrix.row(layer.input_size);
            if layer_index < hidden_layer_count {
                activations.mapv_inplace(|x| match architecture.activation {
                    Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
                    Activation::Tanh => x.tanh(),
                    Activation::Relu => x.max(0.0),
                });
            }
        }
        module_outputs.assign(&activations.t());
    }
    outputs
}

/// Generates architectures whose input and hidden layers have fewer than `layer_size_limit` units.
fn generate_architectures(layer_size_limit: usize) -> impl Strategy<Value = Architecture> {
    let activations = select(vec![Activation::Sigmoid, Activation::Tanh, Activation::Relu]);
    (2..4usize, any::<bool>(), vec(3..layer_size_limit, 1..4), 1..4usize, activations).prop_map(
        |(module_count, has_shared_weights, mut layer_sizes, output_size, activation)| {
            layer_sizes.push(output_size);
            Architecture { module_count, has_shared_weights, layer_sizes, activation }
        },
    )
}

fn create_single_tanh_module(layer_sizes: Vec<usize>) -> Architecture {
    Architecture { module_count: 1, has_shared_weights: true, layer_sizes, activation: Activation::Tanh }
}

/// Returns perturbed initial weights, and standard normal inputs of shape `[example, module, input]`.
fn sample_weights_and_inputs(
    architecture: &Architecture,
    example_count: usize,
    seed: u32,
) -> (Array1<f64>, Array3<f32>) {
    let mut rng = create_test_rng(seed);
    let weights = architecture.sample_initial_weights(&mut rng).mapv(|weight| weight + 0.2 * sample_normal(&mut rng));
    let input_shape = (example_count, architecture.module_count, architecture.input_size());
    (weights, Array3::from_shape_simple_fn(input_shape, || sample_normal(&mut rng) as f32))
}

proptest! {
    #![proptest_config(create_proptest_config(48))]

    #[test]
    fn simd_outputs_match_the_naive_network(
        architecture in generate_architectures(40), example_count in 1..150usize, seed: u32,
    ) {
        let (weights, inputs) = sample_weights_and_inputs(&architecture, example_count, seed);
        let actual = BatchWorkspace::from_inputs(&architecture, inputs.view()).compute_outputs(&weights.to_vec());
        assert_close(&actual, &run_naive_forward_pass(&architecture, &weights, inputs.view()), 5e-5);
    }

    #[test]
    fn reference_backend_matches_the_naive_network_and_its_finite_differences(
        architecture in generate_architectures(8), seed: u32,
    ) {
        let (weights, inputs) = sample_weights_and_inputs(&architecture, 5, seed);
        let batch = inputs.select(Axis(0), &[4, 0, 4]);
        let compute_expected_outputs = |weights: &_| run_naive_forward_pass(&architecture, weights, batch.view());
        let mut backend = ReferenceBackend::new(&architecture, &inputs.into_shared());
        backend.load_batch(&[4, 0, 4]);
        let outputs = block_on(backend.run_forward_pass(&weights.to_vec())).unwrap();
        assert_close(&outputs, &compute_expected_outputs(&weights), 1e-13);

        // The gradient of 0.5 Σ y² with respect to the outputs y is y.
        let expected = compute_finite_differences(&weights, |weights| 0.5 * compute_expected_outputs(weights).pow2().sum());
        assert_close(&block_on(backend.run_backward_pass(outputs.view())).unwrap(), &expected, 1e-6);
    }

    #[test]
    fn end_to_end_gradients_match_finite_differences(
        mut architecture in generate_architectures(12),
        imax in select(IMAX_VARIANTS.to_vec()),
        batch_size in 20..90usize,
        seed: u32,
    ) {
        if matches!(imax, Imax::LogDeterminant { uses_contrasts: true, .. }) {
            *architecture.layer_sizes.last_mut().unwrap() += 1;
        }
        let (weights, inputs) = sample_weights_and_inputs(&architecture, 100, seed);
        let mut rng = create_test_rng(seed ^ 1);
        let example_indices = Vec::from_iter((0..batch_size).map(|_| sample_index(&mut rng, 100)));
        let batch = inputs.select(Axis(0), &example_indices);
        let context = BatchContext::for_evaluation(&[]);

        // Evaluate a larger batch first, so that stale buffer contents would change the result.
        let mut backend = CpuBackend::new(&architecture, &inputs.into_shared());
        let mut compute_gradient = |example_indices: Vec<u32>, weights: &Array1<f64>| {
            backend.load_batch(&example_indices);
            let weights = Weights { network: weights.as_slice().unwrap(), head: &[] };
            block_on(evaluate_objective(&mut backend, &imax, weights, &context)).unwrap().gradient
        };
        compute_gradient(Vec::from_iter(0..100), &(&weights * 3.0));
        let actual = compute_gradient(example_indices.iter().map(|&index| index as u32).collect(), &weights);

        let expected = compute_finite_differences(&weights, |weights| {
            imax.evaluate_outputs(run_naive_forward_pass(&architecture, weights, batch.view()).view()).0
        });
        let max_magnitude = expected.iter().fold(1e-3, |max, entry| entry.abs().max(max));
        assert_close(&actual, &expected, 1e-3 * max_magnitude);
    }
}

#[test]
fn tanh_is_accurate_and_bounded_for_all_inputs() {
    let architecture = create_single_tanh_module(vec![1, 1, 1]);
    let inputs: Vec<f32> = (-2000..2000).map(|x| x as f32 / 100.0).chain([-1e30, 1e30]).collect();
    let batch = Array3::from_shape_vec((inputs.len(), 1, 1), inputs.clone()).unwrap();
    let actual = BatchWorkspace::from_inputs(&architecture, batch.view()).compute_outputs(&[1.0, 0.0, 1.0, 0.0]);
    assert_close(&actual, &Vec::from_iter(inputs.iter().map(|&x| f64::from(x).tanh())), 2e-6);
    assert!(actual.iter().all(|output| output.abs() <= 1.0));
}

#[test]
fn backward_pass_flushes_tiny_gradients_to_zero_and_propagates_nan() {
    let architecture = create_single_tanh_module(vec![1, 1]);
    let mut backend = CpuBackend::new(&architecture, &Array3::ones((1, 1, 1)).into_shared());
    backend.load_batch(&[0]);
    block_on(backend.run_forward_pass(&[1.0, 0.0])).unwrap();
    let mut backpropagate = |output_gradient| {
        block_on(backend.run_backward_pass(Array3::from_elem((1, 1, 1), output_gradient).view())).unwrap()[0]
    };
    assert_eq!([1e-30, -1e-40].map(&mut backpropagate), [0.0; 2]);
    assert_eq!(backpropagate(-1e-20), f64::from(-1e-20_f32));
    assert!(backpropagate(f64::NAN).is_nan());
}

#[test]
fn prefetched_large_batch_gives_the_same_outputs_as_its_chunks() {
    let architecture = Architecture {
        module_count: 3,
        has_shared_weights: false,
        layer_sizes: vec![40, 9, 2],
        activation: Activation::Tanh,
    };
    let (weights, inputs) = sample_weights_and_inputs(&architecture, 2001, 1);
    let compute_outputs =
        |inputs| BatchWorkspace::from_inputs(&architecture, inputs).compute_outputs(&weights.to_vec());
    let outputs = compute_outputs(inputs.view());
    for (output_chunk, input_chunk) in outputs.axis_chunks_iter(Axis(2), 100).zip(inputs.axis_chunks_iter(Axis(0), 100))
    {
        assert_eq!(output_chunk, compute_outputs(input_chunk));
    }
}
