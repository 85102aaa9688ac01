//! A seeded generator of random programs, and the comparison of results.

use coherence_playground::{
    autodiff::{
        BinaryOperator, ConvolutionGeometry, Graph, ImageTransform, Program, ProgramData, Tensor, UnaryOperator,
        reference::ReferenceInputs,
    },
    math::random::{Purpose, Rng, create_rng, sample_index},
};
use ndarray::{ArcArray, ArcArray1};
use rand::RngExt;

/// Axis lengths on both sides of the SIMD widths.
const AXIS_LENGTHS: [usize; 9] = [1, 1, 2, 3, 4, 5, 8, 9, 17];
/// A larger tensor is reduced before it is used again.
const MAX_OPERAND_LENGTH: usize = 2000;
const DATA_LENGTH: usize = 400;

/// A random differentiable function of the state, and inputs for it. All values are of order 1 and exact in f32.
pub struct RandomProgram {
    /// Outputs the loss, its gradient with respect to the whole state, and some intermediate values. Updates the state
    /// by a step of gradient descent.
    pub program: Program,
    /// Outputs only the loss, and has no updates.
    pub loss_program: Program,
    pub inputs: ReferenceInputs,
}

/// Generates the program of `seed`. The seeds `0..100` together contain every operation.
pub fn generate_program(seed: u32) -> RandomProgram {
    let graph = Graph::default();
    let rng = create_rng(seed, Purpose::Sample, 0);
    let mut generator = Generator { graph: &graph, rng, inputs: ReferenceInputs::default(), variables: Vec::new() };
    let mut tensors = vec![generator.read_data(seed.is_multiple_of(4))];
    for _ in 0..generator.sample_length(8) + 2 {
        // Mostly chains, with some branches.
        let index = (tensors.len() - 1).min(generator.sample_index(2 * tensors.len()));
        let mut tensor = generator.apply_operation(tensors[index], &tensors);
        while tensor.count_elements() > MAX_OPERAND_LENGTH {
            tensor = tensor.mean(generator.sample_axis(tensor));
        }
        tensors.push(tensor);
    }
    let mut loss = graph.add_constant(0.0);
    for &tensor in &tensors {
        let scale = 1.0 / (tensor.count_elements() as f64).sqrt();
        loss = loss + (tensor * generator.add_feed(&tensor.shape())).sum_all() * scale;
    }
    let loss_program = graph.build_program(&[loss], &[]).unwrap();

    let (offsets, variables): (Vec<usize>, Vec<Tensor>) = generator.variables.iter().copied().unzip();
    let gradients = loss.compute_gradients(&variables);
    let updates = Vec::from_iter((0..variables.len()).map(|i| (offsets[i], variables[i] - gradients[i] * 0.01)));
    let outputs = Vec::from_iter([loss].into_iter().chain(gradients).chain(tensors.into_iter().step_by(3)));
    RandomProgram { program: graph.build_program(&outputs, &updates).unwrap(), loss_program, inputs: generator.inputs }
}

/// Returns a program that outputs `function` of random tensors of `shapes`, and the gradients of its weighted sum.
pub fn build_gradient_program(
    shapes: &[&[usize]],
    function: impl for<'a> Fn(&[Tensor<'a>]) -> Tensor<'a>,
) -> (Program, ReferenceInputs) {
    let (graph, mut rng, mut feed) = (Graph::default(), create_rng(1, Purpose::Sample, 0), Vec::new());
    let mut add_feed = |shape: &[usize]| {
        let offset = feed.len();
        feed.extend(sample_values(&mut rng, shape.iter().product()));
        graph.read_feed(offset, shape)
    };
    let variables = Vec::from_iter(shapes.iter().map(|shape| add_feed(shape)));
    let result = function(&variables);
    let gradients = (result * add_feed(&result.shape())).compute_gradients(&variables);
    (graph.build_program(&[&[result], &gradients[..]].concat(), &[]).unwrap(), ReferenceInputs::from_feed(&feed))
}

/// Asserts that each value is within `tolerance * (1 + |expected|)` of the expected one.
#[track_caller]
pub fn assert_all_close<T: Copy + Into<f64>>(actual: &[T], expected: &[f64], tolerance: f64, context: &str) {
    assert_eq!(actual.len(), expected.len(), "{context}: the lengths differ");
    for (index, (&actual, &expected)) in actual.iter().zip(expected).enumerate() {
        let actual: f64 = actual.into();
        let is_close = (actual - expected).abs() <= tolerance * (1.0 + expected.abs());
        assert!(is_close, "{context}: value {index} is {actual}, expected {expected}");
    }
}

/// Returns `count` values that are uniform in [-1, 1).
pub fn sample_values(rng: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| rng.random_range(-1.0..1.0)).collect()
}

struct Generator<'a> {
    graph: &'a Graph,
    rng: Rng,
    inputs: ReferenceInputs,
    /// `(state offset, tensor)`, in the order of the state.
    variables: Vec<(usize, Tensor<'a>)>,
}

impl<'a> Generator<'a> {
    fn sample_index(&mut self, count: usize) -> usize {
        sample_index(&mut self.rng, count)
    }

    fn sample_length(&mut self, max_length: usize) -> usize {
        1 + self.sample_index(max_length)
    }

    fn sample_axis(&mut self, tensor: Tensor) -> usize {
        self.sample_index(tensor.shape().len())
    }

    fn sample_axis_length(&mut self) -> usize {
        AXIS_LENGTHS[self.sample_index(AXIS_LENGTHS.len())]
    }

    /// Returns a shape that broadcasts with `shape`: it lacks leading axes, and differs where either length is 1.
    fn sample_compatible_shape(&mut self, shape: &[usize]) -> Vec<usize> {
        let first_axis = self.sample_index(2 * shape.len() + 1).saturating_sub(shape.len());
        Vec::from_iter(shape[first_axis..].iter().map(|&length| match (length, self.sample_index(3)) {
            (1, 0) => 3,
            (_, 0) => 1,
            _ => length,
        }))
    }

    fn add_variable(&mut self, shape: &[usize]) -> Tensor<'a> {
        let offset = self.inputs.state.len();
        self.inputs.state.extend(sample_values(&mut self.rng, shape.iter().product()).into_iter().map(f64::from));
        let variable = self.graph.read_state(offset, shape);
        self.variables.push((offset, variable));
        variable
    }

    fn add_feed(&mut self, shape: &[usize]) -> Tensor<'a> {
        let offset = self.inputs.feed.len();
        self.inputs.feed.extend(sample_values(&mut self.rng, shape.iter().product()));
        self.graph.read_feed(offset, shape)
    }

    /// Fills the data and the start of the feed. Returns the batch plus a variable.
    fn read_data(&mut self, uses_images: bool) -> Tensor<'a> {
        let example_count = self.sample_length(5);
        let batch = if uses_images {
            let channel_count = [1, 3][self.sample_index(2)];
            let shape = (3, self.sample_length(9), self.sample_length(9), channel_count);
            self.inputs.data = ProgramData::Images(ArcArray::from_shape_simple_fn(shape, || self.rng.random()));
            for _ in 0..example_count {
                let transform = self.sample_transform(channel_count);
                self.inputs.feed.extend(bytemuck::cast_slice::<_, f32>(&[transform]));
            }
            self.graph.resample_images(0, [example_count, self.sample_length(9), self.sample_length(9), channel_count])
        } else {
            self.inputs.data = ProgramData::Values(ArcArray1::from(sample_values(&mut self.rng, DATA_LENGTH)));
            let mut shape = vec![example_count];
            shape.extend((0..self.sample_index(3)).map(|_| self.sample_axis_length()));
            let start_count = DATA_LENGTH - shape[1..].iter().product::<usize>();
            self.inputs.feed =
                (0..example_count).map(|_| f32::from_bits(self.sample_index(start_count) as u32)).collect();
            self.graph.gather_rows(0, &shape)
        };
        batch + self.add_variable(&batch.shape())
    }

    fn sample_transform(&mut self, channel_count: usize) -> ImageTransform {
        let mut transform = ImageTransform::new_identity(self.sample_index(3) as u32);
        let ImageTransform { affine, warp, colour, tone, .. } = &mut transform;
        let coefficients = affine.as_flattened_mut().iter_mut().chain(warp.as_flattened_mut().as_flattened_mut());
        for coefficient in coefficients.chain(colour[..channel_count].as_flattened_mut()).chain([tone]) {
            *coefficient += self.rng.random_range(-0.4..0.4);
        }
        if channel_count == 1 {
            colour[0][1..3].fill(0.0);
        }
        let mask = [1.0, 2.0, self.sample_index(6) as f32, 5.0];
        ImageTransform { noise_scale: 0.2, noise_seed: self.rng.random(), mask, ..transform }
    }

    /// Applies a random operation to `x`, which has at least one axis, as has the result.
    fn apply_operation(&mut self, x: Tensor<'a>, earlier_tensors: &[Tensor<'a>]) -> Tensor<'a> {
        let axis = self.sample_axis(x);
        let mut shape = x.shape();
        match self.sample_index(18) {
            0..3 => self.apply_unary(x),
            3..6 => {
                let other_shape = self.sample_compatible_shape(&shape);
                let other = self.add_variable(&other_shape);
                let (left, right) = if self.rng.random() { (x, other) } else { (other, x) };
                self.apply_binary(left, right)
            }
            6 => {
                let other = earlier_tensors.iter().find(|other| other.shape() == shape).unwrap_or(&x);
                x * other.apply_unary(UnaryOperator::Tanh) + self.add_feed(&shape).stop_gradient()
            }
            7 => x.mean(axis),
            8 => x.max(axis),
            9 => {
                let start = self.sample_index(shape[axis]);
                x.slice(axis, start..start + self.sample_length(shape[axis] - start))
            }
            10 => {
                shape[axis] = self.sample_length(3);
                Tensor::concatenate(&[x, self.add_variable(&shape), -x], axis)
            }
            11 => x.transpose() + self.graph.add_coordinates(&x.transpose().shape(), axis) / shape[axis] as f64,
            12 if shape.len() < 4 => x.broadcast_to(&[&[self.sample_length(3)], &shape[..]].concat()),
            12 | 13 => x.reshape(&[shape[axis], x.count_elements() / shape[axis]]).softmax(0),
            14 => self.multiply_matrices(x),
            15 => {
                let size = self.sample_axis_length();
                let columns = self.project_to(x, &[2, size, size]).apply_unary(UnaryOperator::Tanh);
                // Diagonally dominant, and asymmetric. With reversed rows, it needs pivoting.
                let reversal = self.graph.add_coordinates(&[size, 1], 0) + self.graph.add_coordinates(&[size], 0);
                let matrix = columns / size as f64 + reversal.equal(self.graph.add_constant(size as f64 - 1.0)) * 2.0;
                if self.rng.random() { matrix.inverse() } else { matrix.log_determinant() / size as f64 }
            }
            _ => self.apply_layers(x),
        }
    }

    fn apply_unary(&mut self, x: Tensor<'a>) -> Tensor<'a> {
        use UnaryOperator::*;
        match [Negate, Abs, Sqrt, Exp, Log, Tanh, Sigmoid, Relu][self.sample_index(8)] {
            operator @ (Sqrt | Log) => (x.square() + 0.5).apply_unary(operator),
            Exp => x.apply_unary(Tanh).exp(),
            operator => x.apply_unary(operator),
        }
    }

    fn apply_binary(&mut self, x: Tensor<'a>, y: Tensor<'a>) -> Tensor<'a> {
        use BinaryOperator::*;
        match [Add, Subtract, Multiply, Divide, Power, Maximum, Greater][self.sample_index(7)] {
            Divide => x / (y.square() + 0.5),
            Power => {
                let base = x.apply_unary(UnaryOperator::Tanh);
                let cube = base.apply_binary(Power, self.graph.add_constant(3.0));
                (cube + 1.5).apply_binary(Power, y.apply_unary(UnaryOperator::Tanh))
            }
            operator => x.apply_binary(operator, y),
        }
    }

    /// Multiplies `x` by a variable on either side, with either factor transposed.
    fn multiply_matrices(&mut self, x: Tensor<'a>) -> Tensor<'a> {
        let x = if x.shape().len() == 1 { x.reshape(&[1, x.count_elements()]) } else { x };
        let x = if self.rng.random() { x.transpose() } else { x };
        let shape = x.shape();
        let (batch_shape, inner_size) = (&shape[..shape.len() - 2], shape[shape.len() - 1]);
        let batch_shape = self.sample_compatible_shape(batch_shape);
        let column_count = self.sample_axis_length();
        let other = match self.rng.random() {
            true => self.add_variable(&[&batch_shape[..], &[inner_size, column_count]].concat()),
            false => self.add_variable(&[&batch_shape[..], &[column_count, inner_size]].concat()).transpose(),
        };
        let product = if self.rng.random() { x.matmul(other) } else { other.transpose().matmul(x.transpose()) };
        product / (inner_size as f64).sqrt()
    }

    /// Returns a tensor of `shape` that depends on `x`.
    fn project_to(&mut self, x: Tensor<'a>, shape: &[usize]) -> Tensor<'a> {
        self.add_variable(shape) + x.sum_all() / x.count_elements() as f64
    }

    /// Applies up to three convolutional, pooling or dense layers to images that depend on `x`.
    fn apply_layers(&mut self, x: Tensor<'a>) -> Tensor<'a> {
        let shape = [self.sample_length(3), self.sample_length(9), self.sample_length(9), self.sample_axis_length()];
        let mut activations = if x.shape().len() == 4 { x } else { self.project_to(x, &shape) };
        for _ in 0..self.sample_length(3) {
            let output_channel_count = self.sample_axis_length();
            activations = match (&activations.shape()[..], self.sample_index(5)) {
                (&[_, height, width, _], 0) => {
                    let size = self.sample_length(height.min(width).min(3));
                    activations.pool(size, if self.rng.random() { Tensor::max } else { Tensor::mean })
                }
                (&[_, height, width, channel_count], 1..4) => {
                    let padding = self.sample_index(3);
                    let geometry = ConvolutionGeometry {
                        input_shape: [height, width, channel_count],
                        kernel_size: self.sample_length((height.min(width) + 2 * padding).min(5)),
                        stride: self.sample_length(3),
                        padding,
                        output_channel_count,
                    };
                    activations.convolve(self.add_weights(geometry.weight_shape()), geometry)
                }
                (shape, _) => {
                    let input_size: usize = shape[1..].iter().product();
                    activations.apply_dense(self.add_weights([input_size + 1, output_channel_count]))
                }
            };
            if self.sample_index(3) > 0 {
                activations = activations.relu();
            }
        }
        activations
    }

    fn add_weights(&mut self, shape: [usize; 2]) -> Tensor<'a> {
        self.add_variable(&shape) / (shape[0] as f64).sqrt()
    }
}
