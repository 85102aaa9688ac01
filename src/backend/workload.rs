//! The workloads that calibration and the benchmarks time: Becker's model II, and its gradient for every weight.

use ndarray::{Array2, s};
use rand::RngExt;

use super::{Device, ScheduleId};
use crate::{
    autodiff::{ConvolutionGeometry, Graph, Schedule, Tensor, UnaryOperator},
    error::{Error, Result},
    math::random::{Purpose, create_rng},
};

/// Two evaluations agree if [`Evaluation::compute_relative_error`] is below this.
pub const AGREEMENT_TOLERANCE: f64 = 1e-2;
/// Ends a measurement even if the clock does not advance.
const MAX_TIMED_RUN_COUNT: usize = 1 << 12;

/// The sizes of a network and of its batch. Without `kernel_sizes` it is a row of modules that share dense tanh layers.
/// With them it has convolutions of stride 2 and then dense layers, with ReLUs.
#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub name: &'a str,
    /// `[module, example, input]`, or `[image, row, column, channel]`. Adjacent modules are paired, and so are the two
    /// halves of the images.
    pub batch_shape: &'a [usize],
    /// One for each convolution, whose padding is half of it.
    pub kernel_sizes: &'a [usize],
    /// The channels of each convolution, and then the units of each dense layer.
    pub layer_sizes: &'a [usize],
}

/// The standard workloads. `benches/peers/workload.ts` describes the same sizes to other frameworks.
#[rustfmt::skip]
pub const WORKLOADS: [Workload; 5] = [
    Workload { name: "minibatch", batch_shape: &[10, 64, 20], kernel_sizes: &[], layer_sizes: &[16, 1] },
    Workload { name: "thesis", batch_shape: &[10, 1000, 20], kernel_sizes: &[], layer_sizes: &[16, 1] },
    Workload { name: "image", batch_shape: &[16, 2048, 128], kernel_sizes: &[], layer_sizes: &[64, 1] },
    Workload { name: "conv-small", batch_shape: &[256, 28, 28, 1], kernel_sizes: &[5, 3, 3], layer_sizes: &[8, 16, 32, 128, 16] },
    Workload { name: "conv-large", batch_shape: &[128, 64, 64, 3], kernel_sizes: &[5, 3, 3], layer_sizes: &[32, 64, 128, 256, 32] },
];

/// The schedule of a [`Workload`]. Its state is the inputs, and then each layer's weights and biases.
pub struct WorkloadSchedule {
    /// Outputs the objective, the first layer's gradient, and then the squared norm of each other layer's gradient.
    pub schedule: Schedule,
    input_length: usize,
    /// `[inputs + 1, outputs]` for each layer. The last row holds the biases.
    weight_shapes: Vec<[usize; 2]>,
}

/// The result of a workload.
pub struct Evaluation {
    /// Summed over the pairs of views and the outputs.
    pub objective: f64,
    /// For the first layer's weights and biases, which depends on the backward pass of every other layer.
    pub gradient: Vec<f64>,
}

/// A [`WorkloadSchedule`] that is compiled for a device.
pub struct CompiledWorkload {
    device: Box<dyn Device>,
    schedule_id: ScheduleId,
    gradient_length: usize,
}

impl Workload<'_> {
    /// Whether the network is a row of modules.
    pub fn is_dense(&self) -> bool {
        self.kernel_sizes.is_empty()
    }

    /// Builds the schedule of one evaluation.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`] if the sizes do not fit each other.
    pub fn build_schedule(&self) -> Result<WorkloadSchedule> {
        let (view_count, input_shape) = match *self.batch_shape {
            [module_count, example_count, input_size] if self.is_dense() => {
                (module_count, vec![module_count * example_count, input_size])
            }
            [_, _, _, _] if !self.is_dense() => (2, self.batch_shape.to_vec()),
            _ => return Err(Error::InvalidShape("batch_shape needs 3 lengths, or 4 with kernel_sizes".into())),
        };
        let graph = Graph::default();
        let inputs = graph.read_state(0, &input_shape);
        let (outputs, weights) = self.apply_layers(&graph, inputs);
        let outputs = outputs.reshape(&[view_count, input_shape[0] / view_count, outputs.get_length(1)]);
        let [a, b] = [0, 1].map(|start| outputs.slice(0, start..start + view_count - 1));
        let objective = ((a + b).variance(1) / (a - b).variance(1)).log().sum_all() * 0.5;
        let gradients = objective.compute_gradients(&weights);
        let norms = gradients[1..].iter().map(|gradient| gradient.square().sum_all());
        let program = graph.build_program(&Vec::from_iter([objective, gradients[0]].into_iter().chain(norms)), &[])?;
        Ok(WorkloadSchedule {
            schedule: Schedule::new(&program),
            input_length: inputs.count_elements(),
            weight_shapes: weights.iter().map(|matrix| [0, 1].map(|axis| matrix.get_length(axis))).collect(),
        })
    }

    /// Returns the last layer's outputs and each layer's weights, which follow `inputs` in the state.
    fn apply_layers<'g>(&self, graph: &'g Graph, inputs: Tensor<'g>) -> (Tensor<'g>, Vec<Tensor<'g>>) {
        let (mut activations, mut offset, mut weights) = (inputs, inputs.count_elements(), Vec::new());
        let mut add_weights = |shape: [usize; 2]| {
            let matrix = graph.read_state(offset, &shape);
            offset += matrix.count_elements();
            weights.push(matrix);
            matrix
        };
        for (index, &size) in self.layer_sizes.iter().enumerate() {
            let input = match index {
                0 => activations,
                _ if self.is_dense() => activations.apply_unary(UnaryOperator::Tanh),
                _ => activations.relu(),
            };
            activations = match self.kernel_sizes.get(index) {
                Some(&kernel_size) => {
                    let geometry = ConvolutionGeometry {
                        input_shape: [1, 2, 3].map(|axis| input.get_length(axis)),
                        kernel_size,
                        stride: 2,
                        padding: kernel_size / 2,
                        output_channel_count: size,
                    };
                    input.convolve(add_weights(geometry.weight_shape()), geometry)
                }
                None => input.apply_dense(add_weights([input.count_elements() / input.get_length(0) + 1, size])),
            };
        }
        (activations, weights)
    }
}

impl WorkloadSchedule {
    /// Returns a pseudo-random state, the same on every call.
    pub fn generate_state(&self) -> Vec<f32> {
        let mut rng = create_rng(1, Purpose::Sample, 0);
        let layers = self.weight_shapes.iter().map(|&[rows, columns]| (rows * columns, (3.0 / rows as f32).sqrt()));
        let mut state = Vec::new();
        for (length, scale) in [(self.input_length, 1.0)].into_iter().chain(layers) {
            state.extend((0..length).map(|_| scale * (2.0 * rng.random::<f32>() - 1.0)));
        }
        state
    }

    /// Compiles the schedule for `device`, whose state has the length of `state`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`] if `state` has the wrong length, or [`Error::Gpu`].
    pub async fn compile(&self, mut device: Box<dyn Device>, state: &[f32]) -> Result<CompiledWorkload> {
        let weight_counts = Vec::from_iter(self.weight_shapes.iter().map(|[rows, columns]| rows * columns));
        let expected_length = self.input_length + weight_counts.iter().sum::<usize>();
        if state.len() != expected_length {
            let reason = format!("the workload has {} values, and its sizes need {expected_length}", state.len());
            return Err(Error::InvalidShape(reason));
        }
        device.write_state(state);
        let schedule_id = device.compile_schedule(&self.schedule).await?;
        Ok(CompiledWorkload { device, schedule_id, gradient_length: weight_counts[0] })
    }
}

impl CompiledWorkload {
    /// Evaluates the workload `run_count` times, at least once, with a single read-back.
    ///
    /// # Errors
    ///
    /// [`Error::Gpu`] if the GPU fails.
    pub async fn evaluate_objective(&mut self, run_count: usize) -> Result<Evaluation> {
        let outputs = self.device.run_schedule(self.schedule_id, Array2::zeros((run_count, 0)).view()).await?.outputs;
        let gradient = outputs.slice(s![0, 1..=self.gradient_length]).iter().map(|&value| value.into()).collect();
        Ok(Evaluation { objective: outputs[[0, 0]].into(), gradient })
    }
}

impl Evaluation {
    /// Returns the objective's error plus the gradient's, each relative to `expected`. It is NaN if a value is.
    pub fn compute_relative_error(&self, expected: &Self) -> f64 {
        let pairs = self.gradient.iter().zip(&expected.gradient);
        let squared_error: f64 = pairs.map(|(actual, expected)| (actual - expected).powi(2)).sum();
        let squared_norm: f64 = expected.gradient.iter().map(|value| value * value).sum();
        (self.objective - expected.objective).abs() / (1.0 + expected.objective.abs())
            + (squared_error / squared_norm).sqrt()
    }
}

/// Calls `run` with growing run counts until a call lasts `min_seconds` by `read_clock`, which is in seconds. Returns
/// that call's duration for each run, less `call_overhead_seconds` for the call.
pub async fn measure_run_seconds<T>(
    read_clock: &dyn Fn() -> f64,
    min_seconds: f64,
    call_overhead_seconds: f64,
    mut run: impl AsyncFnMut(usize) -> Result<T>,
) -> Result<f64> {
    let mut run_count = 1;
    loop {
        let start_time = read_clock();
        run(run_count).await?;
        let seconds = read_clock() - start_time - call_overhead_seconds;
        if seconds >= min_seconds || run_count == MAX_TIMED_RUN_COUNT {
            return Ok(seconds / run_count as f64);
        }
        let growth = if seconds < min_seconds / 3.0 { 4 } else { 2 };
        run_count = (run_count * growth).min(MAX_TIMED_RUN_COUNT);
    }
}
