//! The reference evaluator and reverse mode, against finite differences and PyTorch.

use std::collections::HashSet;

use coherence_playground::{
    autodiff::{ConvolutionGeometry, Graph, Tensor, reference::ReferenceInputs},
    math::random::{Purpose, create_rng},
};
use serde::Deserialize;

use crate::support::{RandomProgram, assert_all_close, generate_program, sample_values};

#[test]
fn random_programs_contain_every_operation() {
    let nodes = (0..100).flat_map(|seed| generate_program(seed).program.nodes);
    let names = HashSet::<String>::from_iter(nodes.flat_map(|node| {
        let description = format!("{:?}", node.operation);
        Vec::from_iter(description.split(|c: char| !c.is_alphabetic()).map(String::from))
    }));
    let expected_names = "Constant Coordinate Feed State GatherRows ResampleImages Negate Abs Sqrt Exp Log Tanh \
        Sigmoid Relu Add Subtract Multiply Divide Power Maximum Greater Equal Broadcast Reshape StopGradient Sum Max \
        Slice Concatenate Transpose MatrixProduct Inverse LogDeterminant Convolution ConvolutionInputGradient \
        ConvolutionWeightGradient";
    for name in expected_names.split(' ') {
        assert!(names.contains(name), "no program has {name}");
    }
}

#[test]
fn gradients_of_random_programs_match_finite_differences() {
    const STEP: f64 = 1e-7;
    for seed in 0..200 {
        let RandomProgram { program, loss_program, inputs } = generate_program(seed);
        let mut updated_inputs = inputs.clone();
        let gradient = &updated_inputs.evaluate_outputs(&program)[1..][..inputs.state.len()];
        let expected_state = Vec::from_iter(inputs.state.iter().zip(gradient).map(|(x, slope)| x - 0.01 * slope));
        assert_all_close(&updated_inputs.state, &expected_state, 1e-12, &format!("the state of seed {seed}"));

        let direction = sample_values(&mut create_rng(seed, Purpose::Sample, 1), gradient.len());
        let [forward_loss, backward_loss] = [STEP, -STEP].map(|step| {
            let state = inputs.state.iter().zip(&direction).map(|(x, &slope)| x + step * f64::from(slope)).collect();
            ReferenceInputs { state, ..inputs.clone() }.evaluate_outputs(&loss_program)[0]
        });
        let derivative: f64 = gradient.iter().zip(&direction).map(|(x, &y)| x * f64::from(y)).sum();
        let expected_derivative = (forward_loss - backward_loss) / (2.0 * STEP);
        assert_all_close(&[derivative], &[expected_derivative], 1e-6, &format!("the derivative of seed {seed}"));
    }
}

#[test]
fn stop_gradient_makes_a_factor_constant() {
    let graph = Graph::default();
    let x = graph.read_feed(0, &[2]);
    let program = graph.build_program(&(x * x.stop_gradient()).compute_gradients(&[x]), &[]).unwrap();
    assert_eq!(ReferenceInputs::from_feed(&[2.0, 3.0]).evaluate_outputs(&program), [2.0, 3.0]);
}

/// One case of `layers.json`. The loss is the sum of `output * output_gradient`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LayerCase {
    layer: Layer,
    /// The first is the layer's input, and the others are its parameters.
    inputs: Vec<FixtureTensor>,
    output: FixtureTensor,
    output_gradient: Vec<f32>,
    /// With respect to each input, concatenated.
    input_gradients: Vec<f64>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Layer {
    Convolution { kernel_size: usize, stride: usize, padding: usize, has_relu: bool },
    BatchNorm { epsilon: f64 },
    MaxPool { size: usize },
    AveragePool { size: usize },
}

#[derive(Deserialize)]
struct FixtureTensor {
    shape: Vec<usize>,
    values: Vec<f64>,
}

fn apply_layer<'a>(layer: &Layer, inputs: &[Tensor<'a>]) -> Tensor<'a> {
    let x = inputs[0];
    match *layer {
        Layer::Convolution { kernel_size, stride, padding, has_relu } => {
            let input_shape = [1, 2, 3].map(|axis| x.get_length(axis));
            let output_channel_count = inputs[1].get_length(1);
            let geometry = ConvolutionGeometry { input_shape, kernel_size, stride, padding, output_channel_count };
            let output = x.convolve(inputs[1], geometry);
            if has_relu { output.relu() } else { output }
        }
        Layer::BatchNorm { epsilon } => {
            let rows = x.reshape(&[x.count_elements() / x.get_length(3), x.get_length(3)]);
            (rows.centre(0) / (rows.variance(0) + epsilon).sqrt() * inputs[1] + inputs[2]).reshape(&x.shape())
        }
        Layer::MaxPool { size } => x.pool(size, Tensor::max),
        Layer::AveragePool { size } => x.pool(size, Tensor::mean),
    }
}

#[test]
fn layers_match_pytorch() {
    let cases: Vec<LayerCase> = serde_json::from_str(include_str!("../fixtures/layers.json")).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let graph = Graph::default();
        let mut reference = ReferenceInputs::from_feed(&case.output_gradient);
        let inputs = Vec::from_iter(case.inputs.iter().map(|input| {
            let tensor = graph.read_state(reference.state.len(), &input.shape);
            reference.state.extend(&input.values);
            tensor
        }));
        let output = apply_layer(&case.layer, &inputs);
        assert_eq!(output.shape(), case.output.shape, "{:?}", case.layer);

        let gradients = (output * graph.read_feed(0, &output.shape())).compute_gradients(&inputs);
        let program = graph.build_program(&[&[output], &gradients[..]].concat(), &[]).unwrap();
        let expected = [case.output.values, case.input_gradients].concat();
        assert_all_close(&reference.evaluate_outputs(&program), &expected, 1e-6, &format!("{:?}", case.layer));
    }
}
