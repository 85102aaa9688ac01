//! The CPU executor against the f64 reference.

use coherence_playground::{
    autodiff::{
        BinaryOperator, ConvolutionGeometry, Graph, ImageTransform, Program, ProgramData, Schedule, Tensor,
        UnaryOperator, reference::ReferenceInputs,
    },
    backend::{RunResults, cpu::CpuDevice},
    math::random::{Purpose, create_rng},
};
use ndarray::{ArcArray, Array2, ArrayView1};
use rand::RngExt;

use crate::support::{assert_all_close, build_gradient_program, generate_program};

/// Runs `program` `run_count` times on a new device, in one call.
fn run_on_device(program: &Program, inputs: &ReferenceInputs, run_count: usize) -> RunResults {
    let mut device = CpuDevice::new(inputs.data.clone(), inputs.state.len());
    device.write_state(&Vec::from_iter(inputs.state.iter().map(|&value| value as f32)));
    let id = device.compile_schedule(&Schedule::new(program));
    device.run_schedule(id, ArrayView1::from(&inputs.feed).broadcast((run_count, inputs.feed.len())).unwrap())
}

#[track_caller]
fn assert_matches_reference(program: &Program, mut inputs: ReferenceInputs, tolerance: f64, context: &str) {
    let RunResults { outputs, state } = run_on_device(program, &inputs, 1);
    assert_all_close(outputs.as_slice().unwrap(), &inputs.evaluate_outputs(program), tolerance, context);
    assert_all_close(&state.unwrap_or_default(), &inputs.state, tolerance, context);
}

#[track_caller]
fn assert_gradients_match(shapes: &[&[usize]], function: impl for<'a> Fn(&[Tensor<'a>]) -> Tensor<'a>) {
    let (program, inputs) = build_gradient_program(shapes, function);
    assert_matches_reference(&program, inputs, 3e-4, &format!("shapes {shapes:?}"));
}

#[test]
fn random_programs_match_the_reference() {
    for seed in 0..500 {
        let random = generate_program(seed);
        assert_matches_reference(&random.program, random.inputs, 1e-4, &format!("seed {seed}"));
    }
}

#[test]
fn convolutions_of_several_chunks_and_panels_match_the_reference() {
    for (example_count, input_shape, [kernel_size, stride, padding], output_channel_count) in [
        (61, [28, 28, 1], [5, 2, 2], 8),
        (50, [14, 13, 8], [3, 2, 1], 19),
        (5, [6, 7, 37], [3, 1, 1], 35),
        (3, [90, 80, 3], [2, 3, 2], 5),
        (540, [1, 1, 264], [1, 1, 0], 33),
        (7, [1, 1, 1], [1, 1, 1], 2),
    ] {
        let geometry = ConvolutionGeometry { input_shape, kernel_size, stride, padding, output_channel_count };
        let batch_shape = [&[example_count], &input_shape[..]].concat();
        assert_gradients_match(&[&batch_shape, &geometry.weight_shape()], |x| x[0].relu().convolve(x[1], geometry));
    }
}

#[test]
fn large_matrix_products_match_the_reference() {
    for [row_count, tap_count, column_count] in [[601, 530, 21], [1, 700, 1], [130, 3, 270]] {
        let (left, right) = ([row_count, tap_count], [tap_count, column_count]);
        assert_gradients_match(&[&left, &right], |x| x[0].matmul(x[1]));
        assert_gradients_match(&[&left, &right], |x| x[1].transpose().matmul(x[0].transpose()).transpose());
    }
}

#[test]
fn broadcasts_and_reductions_of_several_blocks_match_the_reference() {
    for shape in [[1, 3000, 8], [700, 2, 3], [3, 1030, 1], [2, 5, 1100], [40, 33, 12], [300, 7, 1], [2, 3, 300]] {
        for axis in 0..3 {
            let mut reduced_shape = shape;
            reduced_shape[axis] = 1;
            assert_gradients_match(&[&shape, &reduced_shape, &[shape[1], 1]], |x| {
                let coordinates = x[0].graph().add_coordinates(&shape, axis) / shape[axis] as f64;
                (x[0] * x[1] + coordinates).centre(axis) * x[2] + x[0].max(axis)
            });
        }
    }
}

#[test]
fn unary_operators_are_accurate_over_the_whole_range() {
    use UnaryOperator::*;
    let magnitudes = (-3700..3800).map(|exponent| 10_f32.powf(exponent as f32 / 100.0)).chain([0.0, f32::INFINITY]);
    let feed = Vec::from_iter(magnitudes.flat_map(|x| [x, -x]).chain([f32::NAN, 88.7, 88.8]));
    for operator in [Negate, Abs, Sqrt, Exp, Log, Tanh, Sigmoid, Relu] {
        let graph = Graph::default();
        let program = graph.build_program(&[graph.read_feed(0, &[feed.len()]).apply_unary(operator)], &[]).unwrap();
        let outputs = run_on_device(&program, &ReferenceInputs::from_feed(&feed), 1).outputs;
        for (&x, &actual) in feed.iter().zip(&outputs) {
            let expected = operator.apply(x.into()) as f32;
            let is_close = expected.is_finite() && (actual - expected).abs() <= 5e-7 * expected.abs() + 1e-37;
            let is_same = actual == expected || actual.is_nan() && expected.is_nan();
            assert!(is_close || is_same, "{operator:?}({x}) is {actual}, expected {expected}");
        }
    }
}

#[test]
fn nan_and_singular_matrices_give_results_that_are_not_finite() {
    let graph = Graph::default();
    let (singular, nan) = (graph.read_feed(0, &[2, 2]), graph.read_feed(4, &[1, 1]));
    let layer = nan.apply_dense(singular).relu();
    let maximum = nan.apply_binary(BinaryOperator::Maximum, singular);
    let outputs = [singular.inverse(), singular.log_determinant(), nan.inverse(), layer, maximum];
    let program = graph.build_program(&outputs, &[]).unwrap();
    let outputs = run_on_device(&program, &ReferenceInputs::from_feed(&[1.0, 2.0, 2.0, 4.0, f32::NAN]), 1).outputs;
    assert!(outputs.iter().all(|value| !value.is_finite()), "{outputs}");
}

#[test]
fn resampled_views_match_the_reference() {
    let mut rng = create_rng(1, Purpose::Sample, 0);
    for (source_shape, [height, width]) in [([28, 28, 1], [28, 28]), ([40, 33, 3], [19, 35]), ([9, 1, 1], [2, 17])] {
        let [source_height, source_width, channel_count] = source_shape;
        let images = ArcArray::from_shape_simple_fn((2, source_height, source_width, channel_count), || rng.random());
        let identity = ImageTransform::new_identity(1);
        let mut warped = ImageTransform { affine: [[0.9, 0.3, -4.0], [-0.2, 1.2, 1.5]], tone: 1.7, ..identity };
        warped.warp.as_flattened_mut().as_flattened_mut().fill_with(|| rng.random_range(-3.0..3.0));
        let masked = ImageTransform { mask: [-2.0, 0.5, 7.5, 99.0], noise_scale: 0.3, noise_seed: !9, ..warped };
        let graph = Graph::default();
        let program = graph.build_program(&[graph.resample_images(0, [3, height, width, channel_count])], &[]).unwrap();
        let feed = bytemuck::cast_slice(&[identity, warped, masked]).to_vec();
        let inputs = ReferenceInputs { feed, state: Vec::new(), data: ProgramData::Images(images) };
        assert_matches_reference(&program, inputs, 1e-4, &format!("source shape {source_shape:?}"));
    }
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let geometry = ConvolutionGeometry {
        input_shape: [14, 14, 8],
        kernel_size: 3,
        stride: 1,
        padding: 1,
        output_channel_count: 9,
    };
    let shapes: [&[usize]; 3] = [&[301, 14, 14, 8], &geometry.weight_shape(), &[14 * 14 * 9 + 1, 21]];
    let (program, inputs) = build_gradient_program(&shapes, |x| {
        let features = x[0].convolve(x[1], geometry).relu();
        features.softmax(3).centre(0).apply_dense(x[2])
    });
    let [expected, results @ ..] = [1, 2, 7].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| run_on_device(&program, &inputs, 1).outputs)
    });
    assert!(results.iter().all(|actual| actual == expected));
}

#[test]
fn results_do_not_depend_on_how_runs_are_divided_into_calls() {
    for seed in 0..20 {
        let mut random = generate_program(seed);
        let expected = run_on_device(&random.program, &random.inputs, 3);
        for expected_output in expected.outputs.rows() {
            let RunResults { outputs, state } = run_on_device(&random.program, &random.inputs, 1);
            assert_eq!(outputs.row(0), expected_output, "seed {seed}");
            random.inputs.state = state.unwrap().into_iter().map(f64::from).collect();
        }
    }
}

#[test]
fn a_decaying_state_reaches_zero_instead_of_staying_subnormal() {
    let graph = Graph::default();
    let program = graph.build_program(&[], &[(0, graph.read_state(0, &[2]) * 0.9)]).unwrap();
    let mut device = CpuDevice::new(ProgramData::default(), 2);
    device.write_state(&[1.0, -1.0]);
    let id = device.compile_schedule(&Schedule::new(&program));
    device.run_schedule(id, Array2::zeros((1100, 0)).view());
    assert_eq!(device.state(), [0.0; 2]);
}
