//! The values of the language: NumPy's scalars, vectors and matrices, with a hidden leading axis for the pairs of views.

use super::syntax::{Operator, Subscript};
use crate::autodiff::{BinaryOperator, Shape, Tensor, broadcast_shapes};

/// The error is a reason, to which the caller adds the position.
pub type Built<T> = Result<T, String>;

/// The limit on an index or a size. An f32 holds every integer up to it.
const MAX_INTEGER: f64 = (1 << 24) as f64;

/// The value of an expression.
#[derive(Clone)]
pub enum Object<'a> {
    Array(Array<'a>),
    List(Vec<Array<'a>>),
    None,
}

impl<'a> Object<'a> {
    pub fn to_array(&self) -> Built<Array<'a>> {
        match self {
            Self::Array(array) => Ok(*array),
            Self::List(_) => Err("expected a number or an array, not a list".into()),
            Self::None => Err("expected a number or an array, not None".into()),
        }
    }
}

/// An array of `rank` axes, from 0 to 2.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    /// `[pair, row, column]`, where a vector is one row and `pair` may have length 1. A constant has no axes.
    pub tensor: Tensor<'a>,
    pub rank: usize,
}

impl<'a> Array<'a> {
    pub fn new_scalar(tensor: Tensor<'a>) -> Self {
        Self { tensor, rank: 0 }
    }

    pub fn new_matrix(tensor: Tensor<'a>) -> Self {
        Self { tensor, rank: 2 }
    }

    /// The shape that the formula sees.
    pub fn shape(self) -> Shape {
        (3 - self.rank..3).map(|axis| self.tensor.get_length(axis)).collect()
    }

    /// The tensor, with three axes even if it is a constant.
    pub fn to_batch(self) -> Tensor<'a> {
        self.tensor.reshape(&[0, 1, 2].map(|axis| self.tensor.get_length(axis)))
    }

    pub fn to_constant(self) -> Built<f64> {
        self.tensor
            .as_constant()
            .ok_or_else(|| format!("expected a constant, not an array of shape {:?}", self.shape()))
    }

    pub fn to_integer(self) -> Built<isize> {
        match self.to_constant()? {
            number if number.fract() == 0.0 && number.abs() <= MAX_INTEGER => Ok(number as isize),
            number => Err(format!("expected an integer of at most {MAX_INTEGER}, not {number}")),
        }
    }

    pub fn to_size(self) -> Built<usize> {
        match self.to_integer()? {
            size @ 1.. => Ok(size as usize),
            size => Err(format!("expected a size of at least 1, not {size}")),
        }
    }

    /// Applies a function that keeps the rank.
    pub fn map(self, function: impl FnOnce(Tensor<'a>) -> Tensor<'a>) -> Self {
        Self { tensor: function(self.tensor), ..self }
    }

    /// Applies an elementwise function of two arrays, which must broadcast.
    pub fn zip(self, other: Self, function: impl FnOnce(Tensor<'a>, Tensor<'a>) -> Tensor<'a>) -> Built<Self> {
        let (left, right) = (self.shape(), other.shape());
        match broadcast_shapes(&left, &right) {
            Some(shape) => Ok(Self { tensor: function(self.tensor, other.tensor), rank: shape.len() }),
            None => Err(format!("the shapes {left:?} and {right:?} do not broadcast")),
        }
    }

    /// Gives the same elements `shape`, which has at most two axes.
    pub fn reshape(self, shape: &[usize]) -> Self {
        let mut tensor_shape = [self.tensor.get_length(0), 1, 1];
        tensor_shape[3 - shape.len()..].copy_from_slice(shape);
        Self { tensor: self.tensor.reshape(&tensor_shape), rank: shape.len() }
    }

    pub fn transpose(self) -> Self {
        if self.rank == 2 { self.map(Tensor::transpose) } else { self }
    }

    /// Converts NumPy's `axis`, which may be negative, to an axis of the tensor.
    pub fn resolve_axis(self, axis: isize) -> Built<usize> {
        match resolve_index(axis, self.rank) {
            Some(axis) => Ok(3 - self.rank + axis),
            None => Err(format!("an array of shape {:?} has no axis {axis}", self.shape())),
        }
    }

    /// Reduces `axis`, or all axes, with `reduce_axis`, which keeps its axis with length 1.
    pub fn reduce(
        self,
        axis: Option<isize>,
        keeps_axes: bool,
        reduce_axis: &dyn Fn(Tensor<'a>, usize) -> Tensor<'a>,
    ) -> Built<Self> {
        let (tensor, remaining_shape) = match axis {
            None => (reduce_axis(self.reshape(&[self.shape().iter().product()]).tensor, 2), Vec::new()),
            Some(axis) => {
                let axis = self.resolve_axis(axis)?;
                let mut shape = self.shape();
                shape.remove(axis + self.rank - 3);
                (reduce_axis(self.tensor, axis), shape)
            }
        };
        let result = Self { tensor, ..self };
        Ok(if keeps_axes { result } else { result.reshape(&remaining_shape) })
    }

    pub fn apply_operator(self, operator: Operator, other: Self) -> Built<Self> {
        let graph = self.tensor.graph();
        let negate = |condition: Tensor<'a>| graph.add_constant(1.0) - condition;
        let has_zero = [self, other].iter().any(|array| array.tensor.as_constant() == Some(0.0));
        match operator {
            // A weight of 0 removes its term from the graph, even if the term is not finite.
            Operator::Multiply if has_zero && self.rank + other.rank == 0 => Ok(self.map(|_| graph.add_constant(0.0))),
            Operator::Add => self.zip(other, |x, y| x + y),
            Operator::Subtract => self.zip(other, |x, y| x - y),
            Operator::Multiply => self.zip(other, |x, y| x * y),
            Operator::Divide => self.zip(other, |x, y| x / y),
            Operator::FloorDivide => {
                let quotient = (self.to_constant()? / other.to_constant()?).floor();
                Ok(Self::new_scalar(graph.add_constant(quotient)))
            }
            Operator::MatrixProduct => self.matmul(other),
            Operator::Power => self.zip(other, |x, y| x.apply_binary(BinaryOperator::Power, y)),
            Operator::Less => self.zip(other, |x, y| y.greater(x)),
            Operator::LessOrEqual => self.zip(other, |x, y| negate(x.greater(y))),
            Operator::Greater => self.zip(other, Tensor::greater),
            Operator::GreaterOrEqual => self.zip(other, |x, y| negate(y.greater(x))),
            Operator::Equal => self.zip(other, Tensor::equal),
            Operator::NotEqual => self.zip(other, |x, y| negate(x.equal(y))),
        }
    }

    /// NumPy's `@`: a vector is a row on the left, and a column on the right.
    pub fn matmul(self, other: Self) -> Built<Self> {
        let (left, right) = (self.shape(), other.shape());
        match (&left[..], &right[..]) {
            ([rows @ .., inner_size], [right_size, columns @ ..]) if inner_size == right_size => {
                let product = self.tensor.matmul(other.to_columns());
                Ok(Self::new_matrix(product).reshape(&[rows, columns].concat()))
            }
            _ => {
                let hint = if left.len() == 2 && left == right { "; transpose one with `.T`" } else { "" };
                Err(format!("the shapes {left:?} and {right:?} have no matrix product{hint}"))
            }
        }
    }

    /// The tensor, with a vector as one column.
    pub fn to_columns(self) -> Tensor<'a> {
        if self.rank == 1 { self.tensor.transpose() } else { self.to_batch() }
    }

    /// NumPy's basic indexing.
    pub fn select(self, subscripts: &[Subscript<isize>]) -> Built<Self> {
        let shape = self.shape();
        let mut tensor = self.tensor;
        let mut axes = (3 - self.rank..3).zip(shape.iter().copied());
        let mut result_shape = Vec::new();
        for &subscript in subscripts {
            let mut take_axis = || axes.next().ok_or_else(|| format!("too many indices for the shape {shape:?}"));
            match subscript {
                Subscript::NewAxis => result_shape.push(1),
                Subscript::Item(index) => {
                    let (axis, length) = take_axis()?;
                    let Some(index) = resolve_index(index, length) else {
                        return Err(format!("index {index} is out of range for the shape {shape:?}"));
                    };
                    tensor = tensor.slice(axis, index..index + 1);
                }
                Subscript::Range(start, end) => {
                    let (axis, length) = take_axis()?;
                    let clamp = |bound: isize| match bound {
                        ..0 => length.saturating_add_signed(bound),
                        _ => length.min(bound as usize),
                    };
                    let range = start.map_or(0, clamp)..end.map_or(length, clamp);
                    if range.is_empty() {
                        return Err(format!("this slice of the shape {shape:?} is empty"));
                    }
                    result_shape.push(range.len());
                    tensor = tensor.slice(axis, range);
                }
            }
        }
        result_shape.extend(axes.map(|(_, length)| length));
        if result_shape.len() > 2 {
            return Err(format!(
                "the shape {result_shape:?} has more than 2 axes; to compare all rows, use `@` or `squared_distances`"
            ));
        }
        Ok(Self { tensor, ..self }.reshape(&result_shape))
    }
}

/// Converts `index`, which counts from the end if it is negative, to one in `0..length`.
pub fn resolve_index(index: isize, length: usize) -> Option<usize> {
    if index < 0 { length.checked_add_signed(index) } else { Some(index as usize).filter(|&index| index < length) }
}
