//! Checks of the GPU executor against the f64 reference, which the native and the browser tests share.

use std::rc::Rc;

use coherence_playground::{
    autodiff::{
        BinaryOperator, ConvolutionGeometry, Graph, Program, ProgramData, Schedule, Tensor, UnaryOperator,
        reference::ReferenceInputs,
    },
    backend::{
        Device, RunResults,
        gpu::{GpuContext, GpuDevice},
    },
};
use ndarray::{Array2, ArrayView1, Axis, aview1, s};

use super::support::{assert_all_close, build_gradient_program, generate_program};

/// `(examples, input shape, [kernel size, stride, padding], output channels)`.
pub type ConvolutionCase = (usize, [usize; 3], [usize; 3], usize);

/// An open GPU, on which each check creates its own devices.
pub struct GpuChecker(Rc<GpuContext>);

impl GpuChecker {
    pub async fn open() -> Self {
        match GpuContext::open().await {
            Ok(gpu) => Self(gpu.into()),
            Err(error) => panic!("these tests need a GPU or a software adapter (mesa-vulkan-drivers), but {error}"),
        }
    }

    pub async fn create_device(&self, inputs: &ReferenceInputs) -> GpuDevice {
        let mut device = GpuDevice::new(self.0.clone(), &inputs.data, inputs.state.len()).await.unwrap();
        device.write_state(&Vec::from_iter(inputs.state.iter().map(|&value| value as f32)));
        device
    }

    pub async fn run_program(&self, program: &Program, inputs: &ReferenceInputs) -> RunResults {
        let mut device = self.create_device(inputs).await;
        let id = device.compile_schedule(&Schedule::new(program)).await.unwrap();
        device.run_schedule(id, ArrayView1::from(&inputs.feed).insert_axis(Axis(0))).await.unwrap()
    }

    pub async fn check_program(&self, program: &Program, mut inputs: ReferenceInputs, tolerance: f64, context: &str) {
        let RunResults { outputs, state } = self.run_program(program, &inputs).await;
        assert_all_close(outputs.as_slice().unwrap(), &inputs.evaluate_outputs(program), tolerance, context);
        assert_all_close(&state.unwrap_or_default(), &inputs.state, tolerance, context);
    }

    /// Checks `function` of random tensors of `shapes`, and its gradients.
    pub async fn check_gradients(&self, shapes: &[&[usize]], function: impl for<'a> Fn(&[Tensor<'a>]) -> Tensor<'a>) {
        let (program, inputs) = build_gradient_program(shapes, function);
        self.check_program(&program, inputs, 3e-4, &format!("shapes {shapes:?}")).await;
    }

    pub async fn check_random_program(&self, seed: u32) {
        let random = generate_program(seed);
        self.check_program(&random.program, random.inputs, 2e-4, &format!("seed {seed}")).await;
    }

    pub async fn check_convolution(&self, (example_count, input_shape, sizes, output_channel_count): ConvolutionCase) {
        let [kernel_size, stride, padding] = sizes;
        let geometry = ConvolutionGeometry { input_shape, kernel_size, stride, padding, output_channel_count };
        let batch_shape = [&[example_count], &input_shape[..]].concat();
        self.check_gradients(&[&batch_shape, &geometry.weight_shape()], |x| x[0].relu().convolve(x[1], geometry)).await;
    }

    /// The matrices are far from singular, and their largest elements are on the antidiagonal.
    pub async fn check_elimination(&self, matrix_count: usize, size: usize) {
        self.check_gradients(&[&[matrix_count, size, size]], |x| {
            let graph = x[0].graph();
            let index_sums = graph.add_coordinates(&[size, 1], 0) + graph.add_coordinates(&[size], 0);
            let matrix = x[0] / size as f64 + index_sums.equal(graph.add_constant(size as f64 - 1.0)) * -1.1;
            matrix.inverse().stop_gradient() + matrix.log_determinant() / size as f64
        })
        .await;
    }

    /// The expressions are large enough for vectors, and broadcast along each axis.
    pub async fn check_vectorised_expressions(&self) {
        self.check_gradients(&[&[37, 4, 96], &[4, 1], &[96]], |x| {
            let [rows, columns] = [0, 2].map(|axis| x[0].graph().add_coordinates(&[37, 4, 96], axis));
            ((x[0] * x[1]).square() + 1.0).log() * x[2] + rows.equal(columns) + columns * 0.01
        })
        .await;
    }

    /// The rows are long enough for vectors, and start at any offset.
    pub async fn check_vectorised_gather(&self) {
        let graph = Graph::default();
        let program = graph.build_program(&[graph.gather_rows(1, &[50, 200])], &[]).unwrap();
        let inputs = ReferenceInputs {
            data: ProgramData::Values((0..600).map(|index| index as f32).collect()),
            feed: (0..51).map(|row| f32::from_bits(7 * row)).collect(),
            ..ReferenceInputs::default()
        };
        self.check_program(&program, inputs, 0.0, "gather").await;
    }

    /// Large arguments give no NaN, and a value that is not finite stays so. Each is repeated in `column_count` columns.
    pub async fn check_extreme_arguments(&self, column_count: usize) {
        use UnaryOperator::{Exp, Relu, Sigmoid, Tanh};
        let feed = [0.0, 0.5, -3.0, 20.0, -20.0, 88.0, 100.0, -100.0, 3e38, -3e38, f32::INFINITY, f32::NAN, -f32::NAN];
        let graph = Graph::default();
        let x = graph.read_feed(0, &[feed.len()]);
        let ones =
            graph.add_coordinates(&[column_count], 0).apply_binary(BinaryOperator::Greater, graph.add_constant(-1.0));
        let rows = x.reshape(&[feed.len(), 1]) * ones;
        let mut outputs = Vec::from([Exp, Tanh, Sigmoid, Relu].map(|operator| rows.apply_unary(operator)));
        let compute_power =
            |exponent| rows.slice(0, 0..8).apply_binary(BinaryOperator::Power, graph.add_constant(exponent));
        outputs.extend([0.0, 3.0, 4.0, -1.0, 0.5].map(compute_power));
        outputs.push(x.slice(0, 0..3) + f64::NEG_INFINITY);
        outputs.push(x.slice(0, 11..13).apply_dense(graph.read_feed(1, &[2, 1])).relu());
        outputs.push(x.slice(0, 0..1).reshape(&[1, 1]).log_determinant());

        let program = graph.build_program(&outputs, &[]).unwrap();
        let mut inputs = ReferenceInputs::from_feed(&feed);
        let outputs = self.run_program(&program, &inputs).await.outputs;
        for (index, (&actual, expected)) in outputs.iter().zip(inputs.evaluate_outputs(&program)).enumerate() {
            let expected = expected as f32;
            let is_close = expected.is_finite() && (actual - expected).abs() <= 1e-4 * expected.abs() + 1e-30;
            let is_same = actual == expected || actual.is_nan() && expected.is_nan();
            assert!(is_close || is_same, "value {index} is {actual}, expected {expected}");
        }
    }

    /// Each run has its own feed, and the runs do not fit in one submit.
    pub async fn check_division_into_calls(&self) {
        const RUN_COUNT: usize = 1500;
        let graph = Graph::default();
        let weights = graph.read_state(1, &[4, 4]);
        let loss = (graph.read_feed(0, &[4, 4]).matmul(weights) + graph.add_identity(4)).log_determinant().square();
        let new_weights = weights - loss.compute_gradients(&[weights])[0] * 0.01;
        let program = graph.build_program(&[loss], &[(1, new_weights)]).unwrap();
        let feeds = Array2::from_shape_fn((RUN_COUNT, 17), |(run, index)| ((run * index) as f32).sin());
        let mut inputs = ReferenceInputs { state: vec![0.05; 18], ..ReferenceInputs::default() };

        let mut device = self.create_device(&inputs).await;
        let id = device.compile_schedule(&Schedule::new(&program)).await.unwrap();
        let expected = device.run_schedule(id, feeds.view()).await.unwrap();
        let mut state = vec![0.05; 18];
        device.write_state(&state);
        for range in [0..1, 1..1, 1..8, 8..RUN_COUNT] {
            let actual = device.run_schedule(id, feeds.slice(s![range.clone(), ..])).await.unwrap();
            assert_eq!(actual.outputs, expected.outputs.slice(s![range, ..]));
            state = actual.state.unwrap();
        }
        assert_eq!(aview1(&state), aview1(&expected.state.unwrap()));

        for (feed, outputs) in feeds.rows().into_iter().zip(expected.outputs.rows()) {
            inputs.feed = feed.to_vec();
            assert_all_close(&outputs.to_vec(), &inputs.evaluate_outputs(&program), 1e-4, "the loss of a run");
        }
        assert_all_close(&state, &inputs.state, 1e-4, "the last state");
    }
}
