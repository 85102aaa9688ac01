//! The primitive operations, which every back end implements.

use super::ConvolutionGeometry;

/// What a [`Node`](super::Node) computes from its inputs. The node has the shape of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// A scalar, as the bits of an f64.
    Constant(u64),
    /// Each element's index along `axis`.
    Coordinate { axis: usize },
    /// Consecutive values of the feed, which differs from run to run.
    Feed { offset: usize },
    /// Consecutive values of the state, which persists between runs.
    State { offset: usize },
    /// `[row, ...]`: row `i` is the consecutive values of the data from the index `feed[feed_offset + i]`, a `u32`.
    GatherRows { feed_offset: usize },
    /// `[view, height, width, channel]`: view `i` is made by the `i`th [`ImageTransform`](super::ImageTransform) from
    /// `feed_offset`.
    ResampleImages { feed_offset: usize },

    /// An elementwise function.
    Unary(UnaryOperator),
    /// An elementwise function of two inputs, which broadcast.
    Binary(BinaryOperator),
    /// The input, repeated along new leading axes and along its axes of length 1.
    Broadcast,
    /// The input's elements, in the same order.
    Reshape,
    /// The input, with no gradient.
    StopGradient,
    /// Reduces `axis` to length 1.
    Reduce { reduction: Reduction, axis: usize },
    /// Part of the input, from index `start` of `axis`.
    Slice { axis: usize, start: usize },
    /// Any number of inputs, joined along `axis`.
    Concatenate { axis: usize },

    /// Swaps the last two axes.
    Transpose,
    /// The product of two matrices, each transposed first if `is_transposed` says so. Like the next two operations, it
    /// treats any axes before the last two as a batch.
    MatrixProduct { is_transposed: [bool; 2] },
    /// The inverse of a square matrix. It is not finite if the matrix is singular.
    Inverse,
    /// `log |det|` of a square matrix, as a 1 x 1 matrix.
    LogDeterminant,

    /// A convolutional or dense layer with biases, and a ReLU if `has_relu`. Inputs: the layer's input and its weights.
    Convolution { geometry: ConvolutionGeometry, has_relu: bool },
    /// The gradient with respect to a layer's input. Inputs: the gradient with respect to the pre-activations, the
    /// weights, and optionally a mask of the result's shape. The result is 0 wherever the mask is not positive.
    ConvolutionInputGradient(ConvolutionGeometry),
    /// The gradient with respect to a layer's weights and biases. Inputs: the gradient with respect to the
    /// pre-activations, and the layer's input.
    ConvolutionWeightGradient(ConvolutionGeometry),
}

/// An elementwise function of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOperator {
    Negate,
    Abs,
    Sqrt,
    Exp,
    Log,
    Tanh,
    Sigmoid,
    Relu,
}

impl UnaryOperator {
    /// Evaluates the function.
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Negate => -x,
            Self::Abs => x.abs(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Tanh => x.tanh(),
            Self::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            Self::Relu => BinaryOperator::Maximum.apply(x, 0.0),
        }
    }
}

/// An elementwise function of two values. Comparisons give 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    /// Propagates a NaN in the first value.
    Maximum,
    Greater,
    Equal,
}

impl BinaryOperator {
    /// Evaluates the function.
    pub fn apply(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Add => x + y,
            Self::Subtract => x - y,
            Self::Multiply => x * y,
            Self::Divide => x / y,
            Self::Power => x.powf(y),
            Self::Maximum if x < y => y,
            Self::Maximum => x,
            Self::Greater => f64::from(x > y),
            Self::Equal => f64::from(x == y),
        }
    }
}

/// How the values along an axis are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Max,
}
