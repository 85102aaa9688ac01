//! Reverse-mode differentiation. The backward pass is more nodes of the same graph, so it needs no back end of its own.

use super::{BinaryOperator, Operation, Reduction, Tensor, UnaryOperator};

impl Tensor<'_> {
    /// Returns the gradient of the sum of `self` with respect to each of `variables`.
    pub fn compute_gradients(self, variables: &[Self]) -> Vec<Self> {
        let graph = self.graph;
        let mut needs_gradient = vec![false; self.id + 1];
        for id in 0..=self.id {
            let node = graph.get_node(id);
            let has_variable_input = node.inputs.iter().any(|&input| needs_gradient[input]);
            needs_gradient[id] = variables.iter().any(|variable| variable.id == id) || has_variable_input;
        }

        let mut gradients: Vec<Option<Self>> = vec![None; self.id + 1];
        gradients[self.id] = Some(graph.add_constant(1.0).broadcast_to(&self.shape()));
        for id in (0..=self.id).rev() {
            let Some(output_gradient) = gradients[id] else { continue };
            let output = graph.get_tensor(id);
            for (input_index, input) in output.inputs().into_iter().enumerate() {
                if needs_gradient[input.id]
                    && let Some(gradient) = backpropagate(output, output_gradient, input_index)
                {
                    let gradient = undo_broadcast(gradient, &input.shape());
                    gradients[input.id] = Some(gradients[input.id].map_or(gradient, |sum| sum + gradient));
                }
            }
        }

        let get_gradient = |variable: &Self| gradients.get(variable.id).copied().flatten();
        Vec::from_iter(variables.iter().map(|v| get_gradient(v).unwrap_or_else(|| create_zeros(*v, &v.shape()))))
    }
}

/// The chain rule for one node `y`: maps the gradient `g` of its output to that of its input `input_index`.
/// Returns `None` where that is zero.
fn backpropagate<'a>(y: Tensor<'a>, g: Tensor<'a>, input_index: usize) -> Option<Tensor<'a>> {
    let inputs = y.inputs();
    let x = inputs[input_index];
    let zero = y.graph.add_constant(0.0);
    Some(match y.node().operation {
        Operation::Unary(operator) => match operator {
            UnaryOperator::Negate => -g,
            UnaryOperator::Abs => g * (x.greater(zero) - zero.greater(x)),
            UnaryOperator::Sqrt => g * 0.5 / y,
            UnaryOperator::Exp => g * y,
            UnaryOperator::Log => g / x,
            UnaryOperator::Tanh => g * (-y.square() + 1.0),
            UnaryOperator::Sigmoid => g * (y - y.square()),
            UnaryOperator::Relu => backpropagate_relu(y, g),
        },
        Operation::Binary(operator) => match (operator, input_index) {
            (BinaryOperator::Add, _) | (BinaryOperator::Subtract, 0) => g,
            (BinaryOperator::Subtract, _) => -g,
            (BinaryOperator::Multiply, _) => g * inputs[1 - input_index],
            (BinaryOperator::Divide, 0) => g / inputs[1],
            (BinaryOperator::Divide, _) => -g * y / x,
            (BinaryOperator::Power, 0) => g * inputs[1] * x.apply_binary(operator, inputs[1] - 1.0),
            (BinaryOperator::Power, _) => g * y * inputs[0].log(),
            (BinaryOperator::Maximum, 0) => g * x.greater(inputs[1]),
            (BinaryOperator::Maximum, _) => g * x.equal(y),
            (BinaryOperator::Greater | BinaryOperator::Equal, _) => return None,
        },
        Operation::Broadcast => g,
        Operation::Reshape => g.reshape(&x.shape()),
        Operation::Reduce { reduction: Reduction::Sum, .. } => g.broadcast_to(&x.shape()),
        // Tied maxima share the gradient.
        Operation::Reduce { reduction: Reduction::Max, axis } => g / x.equal(y).sum(axis) * x.equal(y),
        Operation::Slice { axis, start } => {
            let create_padding = |length: usize| {
                let mut shape = x.shape();
                *shape.get_mut(axis)? = length;
                (length > 0).then(|| create_zeros(x, &shape))
            };
            let parts =
                [create_padding(start), Some(g), create_padding(x.get_length(axis) - start - y.get_length(axis))];
            Tensor::concatenate(&Vec::from_iter(parts.into_iter().flatten()), axis)
        }
        Operation::Concatenate { axis } => {
            let start = inputs[..input_index].iter().map(|part| part.get_length(axis)).sum();
            g.slice(axis, start..start + x.get_length(axis))
        }
        Operation::Transpose => g.transpose(),
        Operation::MatrixProduct { is_transposed } => {
            let orient =
                |tensor: Tensor<'a>, index: usize| if is_transposed[index] { tensor.transpose() } else { tensor };
            let other_transposed = orient(inputs[1 - input_index], 1 - input_index).transpose();
            let [left, right] = if input_index == 0 { [g, other_transposed] } else { [other_transposed, g] };
            if is_transposed[input_index] { right.transpose().matmul(left.transpose()) } else { left.matmul(right) }
        }
        Operation::Inverse => -y.transpose().matmul(g).matmul(y.transpose()),
        Operation::LogDeterminant => g * x.inverse().transpose(),
        Operation::Convolution { geometry, has_relu } => {
            let delta = if has_relu { backpropagate_relu(y, g) } else { g };
            let operation = match input_index {
                0 => Operation::ConvolutionInputGradient(geometry),
                _ => Operation::ConvolutionWeightGradient(geometry),
            };
            y.graph.add_node(operation, &[delta, inputs[1 - input_index]], x.shape())
        }
        Operation::StopGradient => return None,
        operation => y.graph.record_error(format!("{operation:?} has no gradient")),
    })
}

/// Zeroes `gradient` wherever a ReLU's `output` is zero. If the next layer computes `gradient`, it does this too.
fn backpropagate_relu<'a>(output: Tensor<'a>, gradient: Tensor<'a>) -> Tensor<'a> {
    match (gradient.node().operation, &gradient.inputs()[..]) {
        (operation @ Operation::ConvolutionInputGradient(_), &[delta, weights]) => {
            output.graph.add_node(operation, &[delta, weights, output], output.shape())
        }
        _ => gradient * output.greater(output.graph.add_constant(0.0)),
    }
}

/// Sums `gradient` over the axes along which a tensor of `shape` was broadcast.
fn undo_broadcast<'a>(gradient: Tensor<'a>, shape: &[usize]) -> Tensor<'a> {
    let rank = gradient.shape().len();
    let new_axis_count = rank.saturating_sub(shape.len());
    let broadcast_axes = (0..rank).filter(|&axis| axis < new_axis_count || shape[axis - new_axis_count] == 1);
    broadcast_axes.fold(gradient, Tensor::sum).reshape(shape)
}

fn create_zeros<'a>(tensor_in_graph: Tensor<'a>, shape: &[usize]) -> Tensor<'a> {
    tensor_in_graph.graph.add_constant(0.0).broadcast_to(shape)
}
