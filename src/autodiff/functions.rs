//! Functions that are composed of the primitive operations, and so need no kernel and no gradient of their own.
//!
//! They are named as in NumPy. A reduction keeps its axis, with length 1.

use super::{BinaryOperator, Reduction, Tensor, UnaryOperator};

/// Added to a squared norm, so that the gradient at the origin is finite.
const NORM_EPSILON: f64 = 1e-12;

impl Tensor<'_> {
    pub fn square(self) -> Self {
        self * self
    }

    pub fn sqrt(self) -> Self {
        self.apply_unary(UnaryOperator::Sqrt)
    }

    pub fn exp(self) -> Self {
        self.apply_unary(UnaryOperator::Exp)
    }

    pub fn log(self) -> Self {
        self.apply_unary(UnaryOperator::Log)
    }

    pub fn relu(self) -> Self {
        self.apply_unary(UnaryOperator::Relu)
    }

    /// 1 where `self > other`, and otherwise 0.
    pub fn greater(self, other: Self) -> Self {
        self.apply_binary(BinaryOperator::Greater, other)
    }

    /// 1 where `self == other`, and otherwise 0.
    pub fn equal(self, other: Self) -> Self {
        self.apply_binary(BinaryOperator::Equal, other)
    }

    /// `self * (1 - weight) + other * weight`: one step of an exponential moving average.
    pub fn lerp(self, other: Self, weight: f64) -> Self {
        self + (other - self) * weight
    }

    pub fn sum(self, axis: usize) -> Self {
        self.reduce(Reduction::Sum, axis)
    }

    pub fn max(self, axis: usize) -> Self {
        self.reduce(Reduction::Max, axis)
    }

    pub fn mean(self, axis: usize) -> Self {
        self.sum(axis) * (1.0 / self.get_length(axis) as f64)
    }

    /// The sum of all elements, as a scalar.
    pub fn sum_all(self) -> Self {
        self.reshape(&[self.count_elements()]).sum(0).reshape(&[])
    }

    /// Subtracts the mean along `axis`.
    pub fn centre(self, axis: usize) -> Self {
        self - self.mean(axis)
    }

    /// The mean squared deviation from the mean.
    pub fn variance(self, axis: usize) -> Self {
        self.centre(axis).square().mean(axis)
    }

    /// The Euclidean length along `axis`.
    pub fn norm(self, axis: usize) -> Self {
        (self.square().sum(axis) + NORM_EPSILON).sqrt()
    }

    /// Scales to unit length along `axis`.
    pub fn normalise(self, axis: usize) -> Self {
        self / self.norm(axis)
    }

    /// `log(sum(exp(self)))`, without overflow.
    pub fn log_sum_exp(self, axis: usize) -> Self {
        let max = self.max(axis).stop_gradient();
        (self - max).exp().sum(axis).log() + max
    }

    pub fn softmax(self, axis: usize) -> Self {
        let exponentials = (self - self.max(axis).stop_gradient()).exp();
        exponentials / exponentials.sum(axis)
    }

    /// The diagonal of the square matrix in the last two axes, as a matrix of one row.
    pub fn diagonal(self) -> Self {
        let row_axis = self.shape().len().saturating_sub(2);
        (self * self.graph.add_identity(self.get_length(row_axis))).sum(row_axis)
    }

    /// The `x` for which `self.matmul(x)` is `right_side`.
    pub fn solve(self, right_side: Self) -> Self {
        self.inverse().matmul(right_side)
    }

    /// Reduces each `size` x `size` block of `[example, row, column, channel]` with `reduce_axis`, such as
    /// [`Self::max`] or [`Self::mean`]. Incomplete blocks are dropped.
    pub fn pool(self, size: usize, reduce_axis: fn(Self, usize) -> Self) -> Self {
        let [example_count, height, width, channel_count] = [0, 1, 2, 3].map(|axis| self.get_length(axis));
        let (height, width) = (height / size, width / size);
        let blocks = self.slice(1, 0..height * size).slice(2, 0..width * size);
        let rows = reduce_axis(blocks.reshape(&[example_count * height, size, width * size * channel_count]), 1);
        let pooled = reduce_axis(rows.reshape(&[example_count * height * width, size, channel_count]), 1);
        pooled.reshape(&[example_count, height, width, channel_count])
    }
}
