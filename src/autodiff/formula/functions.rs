//! The functions of the language, in one table.

use super::{
    Function,
    array::{Array, Built, Object},
    signature::{BuildFunction, Call},
    syntax::Operator,
};
use crate::{
    autodiff::{BinaryOperator, Tensor, UnaryOperator},
    math::statistics::VARIANCE_FLOOR,
};

/// The limit on the rows of a matrix in `inv`, `solve` and `logdet`.
pub const MAX_INVERSE_SIZE: usize = 256;
/// The limit on the arrays in one `concatenate`.
const MAX_PART_COUNT: usize = 8;

const REDUCTION: &str = "x, axis=None, keepdims=False";
const DEVIATION: &str = "x, axis=None, ddof=0, keepdims=False";

const fn define(
    name: &'static str,
    parameters: &'static str,
    description: &'static str,
    build: BuildFunction,
) -> Function {
    Function { name, parameters, description, build }
}

/// `(title, name of the first function)` of each section of [`FUNCTIONS`].
pub const FUNCTION_GROUPS: [(&str, &str); 6] = [
    ("Reductions", "sum"),
    ("Elementwise", "abs"),
    ("Rows, columns", "softmax"),
    ("Matrices", "matmul"),
    ("Training", "stop_gradient"),
    ("Several pairs", "sum_pairs"),
];

/// Every function, in the order of the reference.
pub static FUNCTIONS: &[Function] = &[
    define("sum", REDUCTION, "The sum of all elements, or along an axis.", |call| reduce(call, &Tensor::sum)),
    define("mean", REDUCTION, "The mean.", |call| reduce(call, &Tensor::mean)),
    define("var", DEVIATION, "The variance. It divides by the count minus ddof.", build_variance),
    define("std", DEVIATION, "The standard deviation.", |call| {
        Ok(build_variance(call)?.map(|variance| (variance + VARIANCE_FLOOR).sqrt()))
    }),
    define("max", REDUCTION, "The largest element.", |call| {
        reduce(call, &Tensor::max).map_err(|reason| reason + "; to compare two values, use `maximum`")
    }),
    define("min", REDUCTION, "The smallest element.", |call| {
        reduce(call, &|x, axis| -(-x).max(axis)).map_err(|reason| reason + "; to compare two values, use `minimum`")
    }),
    define("logsumexp", REDUCTION, "log(sum(exp(x))), without overflow.", |call| reduce(call, &Tensor::log_sum_exp)),
    define("norm", REDUCTION, "The Euclidean length.", |call| reduce(call, &Tensor::norm)),
    define("abs", "x", "The absolute value of each element.", |call| apply_unary(call, UnaryOperator::Abs)),
    define("sqrt", "x", "The square root.", |call| apply_unary(call, UnaryOperator::Sqrt)),
    define("square", "x", "x ** 2.", |call| Ok(call.get_array("x")?.map(Tensor::square))),
    define("power", "x, y", "x ** y.", |call| apply_operator(call, Operator::Power)),
    define("exp", "x", "The exponential.", |call| apply_unary(call, UnaryOperator::Exp)),
    define("log", "x", "The natural logarithm.", |call| apply_unary(call, UnaryOperator::Log)),
    define("tanh", "x", "The hyperbolic tangent.", |call| apply_unary(call, UnaryOperator::Tanh)),
    define("sigmoid", "x", "1 / (1 + exp(-x)).", |call| apply_unary(call, UnaryOperator::Sigmoid)),
    define("relu", "x", "maximum(x, 0).", |call| apply_unary(call, UnaryOperator::Relu)),
    define("softplus", "x", "log(1 + exp(x)), without overflow.", |call| {
        Ok(call.get_array("x")?.map(|x| {
            let shift = x.relu().stop_gradient();
            ((x - shift).exp() + (-shift).exp()).log() + shift
        }))
    }),
    define("maximum", "x, y", "The larger of each two elements.", |call| {
        call.get_array("x")?.zip(call.get_array("y")?, compute_maximum)
    }),
    define("minimum", "x, y", "The smaller of each two elements.", |call| {
        call.get_array("x")?.zip(call.get_array("y")?, compute_minimum)
    }),
    define("clip", "x, min=None, max=None", "Limits each element to a range.", |call| {
        let x = call.get_array("x")?;
        let x = call.get_optional_array("min")?.map_or(Ok(x), |min| x.zip(min, compute_maximum))?;
        call.get_optional_array("max")?.map_or(Ok(x), |max| x.zip(max, compute_minimum))
    }),
    define("where", "condition, x, y", "x where the condition holds, and otherwise y. Both must be finite.", |call| {
        let is_false = call.get_array("condition")?.map(|condition| condition.equal(call.graph.add_constant(0.0)));
        let x = call.get_array("x")?.zip(is_false, |x, is_false| x * (-is_false + 1.0))?;
        x.zip(call.get_array("y")?.apply_operator(Operator::Multiply, is_false)?, |x, y| x + y)
    }),
    define("softmax", "x, axis=-1", "exp(x), scaled to sum to 1.", |call| map_along_axis(call, &Tensor::softmax)),
    define("log_softmax", "x, axis=-1", "log(softmax(x)), without underflow.", |call| {
        map_along_axis(call, &|x, axis| x - x.log_sum_exp(axis))
    }),
    define(
        "probabilities",
        "x",
        "The softmax of each row. A single column gives sigmoid(x) and its complement.",
        |call| {
            let logits = get_matrix(call, "x")?;
            let zeros = call.graph.add_constant(0.0).broadcast_to(&logits.shape());
            let logits = if logits.get_length(2) == 1 { Tensor::concatenate(&[logits, zeros], 2) } else { logits };
            Ok(Array::new_matrix(logits.softmax(2)))
        },
    ),
    define("normalize", "x, axis=-1", "Scales each row to unit length.", |call| {
        map_along_axis(call, &Tensor::normalise)
    }),
    define("standardize", "x, axis=0, eps=1e-5", "Gives each column mean 0 and variance 1.", |call| {
        let epsilon = call.get_number("eps")?;
        map_along_axis(call, &|x, axis| standardise(x, axis, epsilon))
    }),
    define("cosine_similarity", "x, y, axis=-1", "The cosine between each row of x and the same row of y.", |call| {
        let (x, y, axis) = (call.get_array("x")?, call.get_array("y")?, call.get_integer("axis")?);
        let products = x.apply_operator(Operator::Multiply, y)?;
        let tensor_axis = products.resolve_axis(axis)?;
        let [x, y] = [x, y].map(|array| array.tensor.broadcast_to(&products.tensor.shape()).normalise(tensor_axis));
        products.map(|_| x * y).reduce(Some(axis), false, &Tensor::sum)
    }),
    define("squared_distances", "x, y", "The squared distance from each row of x to each row of y.", |call| {
        let (x, y) = (get_matrix(call, "x")?, get_matrix(call, "y")?);
        let products = Array::new_matrix(x).matmul(Array::new_matrix(y.transpose()))?;
        Ok(products.map(|products| x.square().sum(2) + y.square().sum(2).transpose() - products * 2.0))
    }),
    define("cov", "x, y=None, ddof=0", "The covariance of each column of x with each of y, or of x.", |call| {
        let ddof = call.get_number("ddof")?;
        compare_columns(call, &|x, y| {
            let products = centre_for_moment(x, 1).transpose().matmul(centre_for_moment(y, 1));
            products * (1.0 / (x.get_length(1) as f64 - ddof))
        })
    }),
    define("corr", "x, y=None, eps=1e-5", "The same for the correlation. eps is added to each variance.", |call| {
        let epsilon = call.get_number("eps")?;
        compare_columns(call, &|x, y| {
            let [x, y] = [x, y].map(|columns| standardise(columns, 1, epsilon));
            x.transpose().matmul(y) / x.get_length(1) as f64
        })
    }),
    define("matmul", "x, y", "x @ y.", |call| apply_operator(call, Operator::MatrixProduct)),
    define("logdet", "x", "The logarithm of the absolute determinant.", |call| {
        Ok(Array::new_scalar(get_invertible_matrix(call)?.log_determinant()))
    }),
    define("inv", "x", "The inverse matrix.", |call| Ok(Array::new_matrix(get_invertible_matrix(call)?.inverse()))),
    define("solve", "x, y", "inv(x) @ y.", |call| {
        Array::new_matrix(get_invertible_matrix(call)?.inverse()).matmul(call.get_array("y")?)
    }),
    define("diag", "x", "The diagonal of a square matrix, or the diagonal matrix of a vector.", |call| {
        Ok(match call.get_array("x")? {
            Array { tensor, rank: 1 } => Array::new_matrix(tensor * create_identity(call, tensor.get_length(2))),
            _ => Array { tensor: get_square_matrix(call)?.diagonal(), rank: 1 },
        })
    }),
    define("trace", "x", "The sum of the diagonal.", |call| {
        Ok(Array::new_scalar(get_square_matrix(call)?.diagonal().sum(2)))
    }),
    define("off_diagonal", "x", "A square matrix with its diagonal set to 0.", |call| {
        let matrix = get_square_matrix(call)?;
        Ok(Array::new_matrix(matrix * (-create_identity(call, matrix.get_length(2)) + 1.0)))
    }),
    define("eye", "size", "The identity matrix.", |call| {
        Ok(Array::new_matrix(create_identity(call, call.get_size("size")?)))
    }),
    define("ones", "shape", "A vector or a matrix of ones.", |call| {
        let shape = match call.get_object("shape") {
            Object::List(sizes) if sizes.len() == 2 => vec![sizes[0].to_size()?, sizes[1].to_size()?],
            _ => vec![call.get_size("shape")?],
        };
        let tensor_shape = [&[1, 1][shape.len() - 1..], &shape[..]].concat();
        Ok(Array { tensor: call.graph.add_constant(1.0).broadcast_to(&tensor_shape), rank: shape.len() })
    }),
    define("ones_like", "x", "Ones in the shape of x.", |call| {
        Ok(call.get_array("x")?.map(|x| call.graph.add_constant(1.0).broadcast_to(&x.shape())))
    }),
    define("len", "x", "The length of the first axis.", |call| {
        let x = call.get_array("x")?;
        Ok(Array::new_scalar(call.graph.add_constant(x.tensor.get_length(x.resolve_axis(0)?) as f64)))
    }),
    define("concatenate", "arrays, axis=0", "Joins a list of arrays, such as [a, b].", build_concatenation),
    define("roll", "x, shift, axis", "Shifts along an axis, with wrap-around.", |call| {
        let shift = call.get_integer("shift")?;
        map_along_axis(call, &|x, axis| {
            let length = x.get_length(axis);
            match (-shift).rem_euclid(length as isize) as usize {
                0 => x,
                start => Tensor::concatenate(&[x.slice(axis, start..length), x.slice(axis, 0..start)], axis),
            }
        })
    }),
    define("stop_gradient", "x", "x, which the backward pass treats as a constant.", |call| {
        Ok(call.get_array("x")?.map(Tensor::stop_gradient))
    }),
    define(
        "moving_average",
        "x, momentum",
        "The average of x over earlier steps. It starts at 0.",
        build_moving_average,
    ),
    define("sum_pairs", "x", "The sum of x over all pairs of neighbouring views.", |call| {
        let x = call.get_array("x")?;
        Ok(x.map(|_| x.to_batch().sum(0)))
    }),
    define("each_view", "x, y", "Evaluates what follows once for each view, given a and b.", |call| {
        let (x, y) = (get_matrix(call, "x")?, get_matrix(call, "y")?);
        let pair_count = y.get_length(0);
        Ok(Array::new_matrix(Tensor::concatenate(&[x, y.slice(0, pair_count - 1..pair_count)], 0)))
    }),
    define("each_group", "x, size", "Evaluates what follows once for each group of rows, padded with zeros.", |call| {
        let x = get_matrix(call, "x")?;
        let [pair_count, row_count, column_count] = [0, 1, 2].map(|axis| x.get_length(axis));
        let size = call.get_size("size")?.min(row_count);
        let padded = match row_count.next_multiple_of(size) - row_count {
            0 => x,
            padding => {
                let zeros = call.graph.add_constant(0.0).broadcast_to(&[pair_count, padding, column_count]);
                Tensor::concatenate(&[x, zeros], 1)
            }
        };
        Ok(Array::new_matrix(padded.reshape(&[pair_count * row_count.div_ceil(size), size, column_count])))
    }),
];

/// A function of a tensor and one of its axes.
type AxisFunction<'a, 'b> = &'b dyn Fn(Tensor<'a>, usize) -> Tensor<'a>;

fn apply_unary<'a>(call: &Call<'a, '_>, operator: UnaryOperator) -> Built<Array<'a>> {
    Ok(call.get_array("x")?.map(|x| x.apply_unary(operator)))
}

fn apply_operator<'a>(call: &Call<'a, '_>, operator: Operator) -> Built<Array<'a>> {
    call.get_array("x")?.apply_operator(operator, call.get_array("y")?)
}

fn reduce<'a>(call: &Call<'a, '_>, reduce_axis: AxisFunction<'a, '_>) -> Built<Array<'a>> {
    let axis = call.get_optional_array("axis")?.map(|_| call.get_integer("axis")).transpose()?;
    call.get_array("x")?.reduce(axis, call.get_number("keepdims")? != 0.0, reduce_axis)
}

fn map_along_axis<'a>(call: &Call<'a, '_>, function: AxisFunction<'a, '_>) -> Built<Array<'a>> {
    let x = call.get_array("x")?;
    let axis = x.resolve_axis(call.get_integer("axis")?)?;
    Ok(x.map(|x| function(x, axis)))
}

fn build_variance<'a>(call: &mut Call<'a, '_>) -> Built<Array<'a>> {
    let ddof = call.get_number("ddof")?;
    reduce(call, &|x, axis| centre_for_moment(x, axis).square().sum(axis) * (1.0 / (x.get_length(axis) as f64 - ddof)))
}

/// Subtracts the mean. The gradient of a variance or a covariance with respect to that mean is 0, so it is not computed.
fn centre_for_moment(x: Tensor, axis: usize) -> Tensor {
    x - x.mean(axis).stop_gradient()
}

fn standardise(x: Tensor, axis: usize, epsilon: f64) -> Tensor {
    x.centre(axis) / (x.variance(axis) + epsilon).sqrt()
}

/// A constant goes second, since only the first operand's NaN propagates.
fn compute_maximum<'a>(x: Tensor<'a>, y: Tensor<'a>) -> Tensor<'a> {
    let (x, y) = if x.as_constant().is_some() { (y, x) } else { (x, y) };
    x.apply_binary(BinaryOperator::Maximum, y)
}

fn compute_minimum<'a>(x: Tensor<'a>, y: Tensor<'a>) -> Tensor<'a> {
    -compute_maximum(-x, -y)
}

/// Returns `[1, size, size]`, which is the shape that lets it fuse with its consumer.
fn create_identity<'a>(call: &Call<'a, '_>, size: usize) -> Tensor<'a> {
    call.graph.add_coordinates(&[1, size, 1], 1).equal(call.graph.add_coordinates(&[size], 0))
}

fn get_matrix<'a>(call: &Call<'a, '_>, name: &str) -> Built<Tensor<'a>> {
    match call.get_array(name)? {
        Array { tensor, rank: 2 } => Ok(tensor),
        array => Err(format!("for `{name}`, expected a matrix, not the shape {:?}", array.shape())),
    }
}

fn get_square_matrix<'a>(call: &Call<'a, '_>) -> Built<Tensor<'a>> {
    let x = call.get_array("x")?;
    match x.shape()[..] {
        [row_count, column_count] if row_count == column_count => Ok(x.tensor),
        ref shape => Err(format!("expected a square matrix, not the shape {shape:?}")),
    }
}

fn get_invertible_matrix<'a>(call: &Call<'a, '_>) -> Built<Tensor<'a>> {
    let matrix = get_square_matrix(call)?;
    match matrix.get_length(1) {
        ..=MAX_INVERSE_SIZE => Ok(matrix),
        size => Err(format!("the matrix has {size} rows, and the limit is {MAX_INVERSE_SIZE}")),
    }
}

/// Applies `compare` to the arguments `x` and `y`. A vector is one column, and its axis is dropped from the result.
fn compare_columns<'a>(
    call: &Call<'a, '_>,
    compare: &dyn Fn(Tensor<'a>, Tensor<'a>) -> Tensor<'a>,
) -> Built<Array<'a>> {
    let x = call.get_array("x")?;
    let y = call.get_optional_array("y")?.unwrap_or(x);
    match (&x.shape()[..], &y.shape()[..]) {
        ([x_row_count, x_columns @ ..], [y_row_count, y_columns @ ..]) if x_row_count == y_row_count => {
            Ok(Array::new_matrix(compare(x.to_columns(), y.to_columns())).reshape(&[x_columns, y_columns].concat()))
        }
        (left, right) => Err(format!("expected equal numbers of rows, not the shapes {left:?} and {right:?}")),
    }
}

fn build_concatenation<'a>(call: &mut Call<'a, '_>) -> Built<Array<'a>> {
    let parts = match call.get_object("arrays") {
        Object::List(parts) if (1..=MAX_PART_COUNT).contains(&parts.len()) => parts,
        _ => return Err(format!("expected a list of 1 to {MAX_PART_COUNT} arrays, as in `concatenate([a, b])`")),
    };
    let first = parts[0];
    let axis = first.resolve_axis(call.get_integer("axis")?)?;
    let other_axis = 3 - axis;
    let other_length = first.tensor.get_length(other_axis);
    if parts.iter().any(|part| part.rank != first.rank || part.tensor.get_length(other_axis) != other_length) {
        let shapes = Vec::from_iter(parts.iter().map(|part| part.shape()));
        return Err(format!("the shapes {shapes:?} cannot be joined along axis {}", axis + first.rank - 3));
    }
    let pair_count = parts.iter().fold(1, |count, part| part.tensor.get_length(0).max(count));
    let tensors =
        Vec::from_iter(parts.iter().map(|Array { tensor, .. }| {
            tensor.broadcast_to(&[pair_count, tensor.get_length(1), tensor.get_length(2)])
        }));
    Ok(first.map(|_| Tensor::concatenate(&tensors, axis)))
}

/// All pairs of views share one average.
fn build_moving_average<'a>(call: &mut Call<'a, '_>) -> Built<Array<'a>> {
    let (x, momentum) = (call.get_array("x")?, call.get_number("momentum")?);
    if !(0.0..=1.0).contains(&momentum) {
        return Err(format!("for `momentum`, expected a number from 0 to 1, not {momentum}"));
    }
    let value = x.to_batch().mean(0);
    let offset = call.state.next_offset;
    let average = call.graph.read_state(offset, &value.shape());
    call.state.updates.push((offset, average.lerp(value, 1.0 - momentum)));
    call.state.next_offset += value.count_elements();
    Ok(x.map(|_| average))
}
