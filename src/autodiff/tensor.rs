//! The handle through which a graph is built: one method for each primitive operation, with its shape inference.

use std::ops::{Add, Div, Mul, Neg, Range, Sub};

use super::{
    BinaryOperator, ConvolutionGeometry, Graph, Node, NodeId, Operation, Reduction, Shape, UnaryOperator,
    broadcast_shapes, shape::count_elements,
};

/// The result of a node of a [`Graph`]. The arithmetic operators take tensors or an f64 on the right, and broadcast.
#[derive(Clone, Copy)]
pub struct Tensor<'a> {
    pub(super) graph: &'a Graph,
    pub(super) id: NodeId,
}

impl<'a> Tensor<'a> {
    /// The graph that holds this tensor.
    pub fn graph(self) -> &'a Graph {
        self.graph
    }

    /// The length of each axis.
    pub fn shape(self) -> Shape {
        self.node().shape
    }

    /// The length of `axis`, or 1 if there is no such axis.
    pub fn get_length(self, axis: usize) -> usize {
        self.shape().get(axis).copied().unwrap_or(1)
    }

    /// The product of the lengths.
    pub fn count_elements(self) -> usize {
        count_elements(&self.shape())
    }

    /// The value of a scalar constant. Arithmetic on constants gives constants.
    pub fn as_constant(self) -> Option<f64> {
        match self.node().operation {
            Operation::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Applies `operator` to each element.
    pub fn apply_unary(self, operator: UnaryOperator) -> Self {
        let Node { operation, shape, .. } = self.node();
        match (operation, operator) {
            (Operation::Constant(bits), _) => self.graph.add_constant(operator.apply(f64::from_bits(bits))),
            (Operation::Convolution { geometry, .. }, UnaryOperator::Relu) => {
                self.graph.add_node(Operation::Convolution { geometry, has_relu: true }, &self.inputs(), shape)
            }
            _ => self.graph.add_node(Operation::Unary(operator), &[self], shape),
        }
    }

    /// Applies `operator` to each pair of elements, after broadcasting.
    pub fn apply_binary(self, operator: BinaryOperator, other: Self) -> Self {
        let (left, right) = (self.shape(), other.shape());
        let Some(shape) = broadcast_shapes(&left, &right) else {
            return self.graph.record_error(format!("the shapes {left:?} and {right:?} do not broadcast"));
        };
        match (self.as_constant(), operator, other.as_constant()) {
            (Some(x), _, Some(y)) => self.graph.add_constant(operator.apply(x, y)),
            (Some(1.0), BinaryOperator::Multiply, _) => other,
            (_, BinaryOperator::Multiply | BinaryOperator::Divide | BinaryOperator::Power, Some(1.0)) => self,
            (_, BinaryOperator::Power, Some(2.0)) => self * self,
            _ => self.graph.add_node(Operation::Binary(operator), &[self, other], shape),
        }
    }

    /// See [`Operation::Broadcast`].
    pub fn broadcast_to(self, shape: &[usize]) -> Self {
        match self.shape() {
            own_shape if own_shape == shape => self,
            own_shape if broadcast_shapes(&own_shape, shape).is_some_and(|result| result == shape) => {
                self.graph.add_node(Operation::Broadcast, &[self], shape.to_vec())
            }
            own_shape => self.graph.record_error(format!("the shape {own_shape:?} does not broadcast to {shape:?}")),
        }
    }

    /// See [`Operation::Reshape`].
    pub fn reshape(self, shape: &[usize]) -> Self {
        let node = self.node();
        if count_elements(shape) != count_elements(&node.shape) {
            return self.graph.record_error(format!("the shape {:?} cannot be reshaped to {shape:?}", node.shape));
        }
        match node.operation {
            _ if node.shape == shape => self,
            Operation::Constant(_) => self.broadcast_to(shape),
            Operation::Reshape => self.inputs()[0].reshape(shape),
            _ => self.graph.add_node(Operation::Reshape, &[self], shape.to_vec()),
        }
    }

    /// The same value, which the backward pass treats as a constant.
    pub fn stop_gradient(self) -> Self {
        self.graph.add_node(Operation::StopGradient, &[self], self.shape())
    }

    /// Reduces `axis` to length 1.
    pub fn reduce(self, reduction: Reduction, axis: usize) -> Self {
        let mut shape = self.shape();
        match shape.get(axis) {
            None => self.graph.record_error(format!("the shape {shape:?} has no axis {axis}")),
            Some(1) => self,
            Some(_) => {
                shape[axis] = 1;
                self.graph.add_node(Operation::Reduce { reduction, axis }, &[self], shape)
            }
        }
    }

    /// Keeps the indices `range` of `axis`.
    pub fn slice(self, axis: usize, range: Range<usize>) -> Self {
        let mut shape = self.shape();
        match shape.get(axis) {
            Some(&length) if range == (0..length) => self,
            Some(&length) if range.end <= length => {
                shape[axis] = range.len();
                self.graph.add_node(Operation::Slice { axis, start: range.start }, &[self], shape)
            }
            _ => self.graph.record_error(format!("axis {axis} of the shape {shape:?} has no indices {range:?}")),
        }
    }

    /// Joins `parts` along `axis`. Panics if there are none.
    pub fn concatenate(parts: &[Self], axis: usize) -> Self {
        let first = parts[0];
        let total_length = parts.iter().map(|part| part.get_length(axis)).sum();
        let compute_joined_shape = |part: &Self| {
            let mut shape = part.shape();
            *shape.get_mut(axis)? = total_length;
            Some(shape)
        };
        match compute_joined_shape(&first) {
            Some(_) if parts.len() == 1 => first,
            Some(shape) if parts.iter().all(|part| compute_joined_shape(part).as_ref() == Some(&shape)) => {
                first.graph.add_node(Operation::Concatenate { axis }, parts, shape)
            }
            _ => {
                let shapes = Vec::from_iter(parts.iter().map(|part| part.shape()));
                first.graph.record_error(format!("the shapes {shapes:?} cannot be joined along axis {axis}"))
            }
        }
    }

    /// Swaps the last two axes. A vector or a scalar is unchanged.
    pub fn transpose(self) -> Self {
        let Node { operation, mut shape, .. } = self.node();
        let [.., row_count, column_count] = &mut shape[..] else { return self };
        std::mem::swap(row_count, column_count);
        match operation {
            Operation::Transpose => self.inputs()[0],
            _ if *row_count == 1 || *column_count == 1 => self.reshape(&shape),
            _ => self.graph.add_node(Operation::Transpose, &[self], shape),
        }
    }

    /// The matrix product over the last two axes. Any earlier axes broadcast.
    pub fn matmul(self, other: Self) -> Self {
        let (left, right) = (self.shape(), other.shape());
        if let [left_batch @ .., row_count, inner_size] = &left[..]
            && let [right_batch @ .., right_row_count, column_count] = &right[..]
            && inner_size == right_row_count
            && let Some(batch) = broadcast_shapes(left_batch, right_batch)
        {
            // A dot product fuses with the operations around it.
            if (*row_count, *column_count) == (1, 1) {
                return (self.transpose() * other).sum(batch.len());
            }
            let add_batch = |matrix_shape: [usize; 2]| [&batch[..], &matrix_shape].concat();
            let factors = [
                self.broadcast_to(&add_batch([*row_count, *inner_size])),
                other.broadcast_to(&add_batch([*inner_size, *column_count])),
            ];
            let is_transposed = factors.map(|factor| factor.node().operation == Operation::Transpose);
            let inputs = [0, 1].map(|i| if is_transposed[i] { factors[i].inputs()[0] } else { factors[i] });
            let shape = add_batch([*row_count, *column_count]);
            return self.graph.add_node(Operation::MatrixProduct { is_transposed }, &inputs, shape);
        }
        self.graph.record_error(format!("matrices of the shapes {left:?} and {right:?} cannot be multiplied"))
    }

    /// See [`Operation::Inverse`].
    pub fn inverse(self) -> Self {
        self.apply_to_square_matrix(Operation::Inverse, |size| size)
    }

    /// See [`Operation::LogDeterminant`].
    pub fn log_determinant(self) -> Self {
        match self.shape()[..] {
            [.., 1, 1] => self.apply_unary(UnaryOperator::Abs).log(),
            _ => self.apply_to_square_matrix(Operation::LogDeterminant, |_| 1),
        }
    }

    fn apply_to_square_matrix(self, operation: Operation, get_result_size: fn(usize) -> usize) -> Self {
        match &self.shape()[..] {
            [batch @ .., size, column_count] if size == column_count => {
                self.graph.add_node(operation, &[self], [batch, &[get_result_size(*size); 2]].concat())
            }
            shape => self.graph.record_error(format!("the shape {shape:?} is not that of a square matrix")),
        }
    }

    /// Applies a convolutional layer to `[example, row, column, channel]`. See [`ConvolutionGeometry`] for `weights`.
    pub fn convolve(self, weights: Self, geometry: ConvolutionGeometry) -> Self {
        self.apply_layer(weights, geometry, &geometry.output_shape())
    }

    /// Applies a dense layer to `[example, ...]`. `weights` is `[input size + 1, output size]`, with the biases last.
    pub fn apply_dense(self, weights: Self) -> Self {
        let geometry = ConvolutionGeometry::new_dense(weights.get_length(0) - 1, weights.get_length(1));
        self.apply_layer(weights, geometry, &[geometry.output_channel_count])
    }

    fn apply_layer(self, weights: Self, geometry: ConvolutionGeometry, example_shape: &[usize]) -> Self {
        let example_count = self.get_length(0);
        if self.count_elements() / example_count != count_elements(&geometry.input_shape)
            || weights.shape() != geometry.weight_shape()
        {
            let (input_shape, weight_shape) = (self.shape(), weights.shape());
            return self.graph.record_error(format!("the weights {weight_shape:?} do not fit inputs {input_shape:?}"));
        }
        let shape = [&[example_count], example_shape].concat();
        self.graph.add_node(Operation::Convolution { geometry, has_relu: false }, &[self, weights], shape)
    }

    pub(super) fn node(self) -> Node {
        self.graph.get_node(self.id)
    }

    pub(super) fn inputs(self) -> Vec<Self> {
        self.node().inputs.into_iter().map(|id| self.graph.get_tensor(id)).collect()
    }
}

macro_rules! implement_arithmetic {
    ($($operator_trait:ident::$method:ident => $operator:ident),*) => {$(
        impl $operator_trait for Tensor<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.apply_binary(BinaryOperator::$operator, other)
            }
        }

        impl $operator_trait<f64> for Tensor<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.apply_binary(BinaryOperator::$operator, self.graph.add_constant(other))
            }
        }
    )*};
}

implement_arithmetic!(Add::add => Add, Sub::sub => Subtract, Mul::mul => Multiply, Div::div => Divide);

impl Neg for Tensor<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply_unary(UnaryOperator::Negate)
    }
}
