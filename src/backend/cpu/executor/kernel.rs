//! Selects the kernel of each instruction, and passes it its operands.

use super::{
    copy::{copy_rows, copy_without_subnormals, gather_rows, transpose_matrix},
    expression::CompiledExpression,
    inverse::{compute_log_determinants, invert_matrices},
    matrix_product::Initial,
    memory::{Buffers, Inputs, Location},
    product_plan::ProductPlan,
    reduction::ReductionPlan,
    resample::resample_images,
};
use crate::autodiff::{
    ConvolutionGeometry, ImageTransform, Operation, ProgramData,
    schedule::{Buffer, Instruction, Kernel, Operand, Term},
    split_at_axis,
};

/// Computes an instruction's output from its inputs and the data.
type KernelFunction = Box<dyn Fn(&Inputs, &ProgramData, &mut [f32]) + Send + Sync>;

/// An [`Instruction`] with everything that can be computed before it runs.
pub struct CompiledInstruction {
    kernel: KernelFunction,
    inputs: Vec<Location>,
    output: Location,
}

impl CompiledInstruction {
    pub fn new(Instruction { kernel, inputs, output }: &Instruction) -> Self {
        let kernel: KernelFunction = match *kernel {
            Kernel::Map(ref expression)
                if output.buffer == Buffer::State
                    && expression.terms == [Term::Input(0)]
                    && inputs[0].shape == output.shape =>
            {
                Box::new(|inputs, _, output| copy_without_subnormals(inputs.get_values(0), output))
            }
            Kernel::Map(ref expression) => {
                let expression = CompiledExpression::new(expression, inputs);
                Box::new(move |inputs, _, output| expression.map_elements(inputs, output))
            }
            Kernel::Reduce { ref expression, reduction, axis } => {
                let [_, row_count, column_count] = split_at_axis(&expression.shape, axis);
                let expression = CompiledExpression::new(expression, inputs);
                let plan = ReductionPlan { expression, reduction, row_count, column_count };
                Box::new(move |inputs, _, output| plan.reduce_elements(inputs, output))
            }
            Kernel::Other(operation) => compile_operation(operation, inputs, &output.shape),
        };
        Self { kernel, inputs: inputs.iter().map(Location::new).collect(), output: Location::new(output) }
    }

    pub fn run(&self, buffers: &mut Buffers, data: &ProgramData) {
        let (inputs, output) = buffers.borrow_operands(&self.inputs, &self.output);
        (self.kernel)(&inputs, data, output);
    }
}

/// `shape` is that of the result.
fn compile_operation(operation: Operation, operands: &[Operand], shape: &[usize]) -> KernelFunction {
    match operation {
        Operation::GatherRows { feed_offset } => {
            let row_count = shape[0];
            Box::new(move |inputs, data, output| {
                let ProgramData::Values(values) = data else { panic!("GatherRows needs ProgramData::Values") };
                let values = values.as_slice().expect("the layout is standard");
                gather_rows(values, &inputs.feed[feed_offset..][..row_count], output);
            })
        }
        Operation::ResampleImages { feed_offset } => {
            let (feed_length, view_shape) = (shape[0] * ImageTransform::FEED_LENGTH, [shape[1], shape[2]]);
            Box::new(move |inputs, data, output| {
                let ProgramData::Images(images) = data else { panic!("ResampleImages needs ProgramData::Images") };
                let transforms = bytemuck::cast_slice(&inputs.feed[feed_offset..][..feed_length]);
                resample_images(images.view(), transforms, view_shape, output);
            })
        }
        Operation::Slice { axis, start } => {
            let [_, source_length, inner_size] = split_at_axis(&operands[0].shape, axis);
            let strides = [source_length * inner_size, shape[axis] * inner_size];
            Box::new(move |inputs, _, output| {
                copy_rows(&inputs.get_values(0)[start * inner_size..], output, strides[1], strides);
            })
        }
        Operation::Concatenate { axis } => {
            let [row_count, ..] = split_at_axis(shape, axis);
            Box::new(move |inputs, _, output| {
                let (mut start, output_stride) = (0, output.len() / row_count);
                for part in (0..inputs.count()).map(|index| inputs.get_values(index)) {
                    let row_length = part.len() / row_count;
                    copy_rows(part, &mut output[start..], row_length, [row_length, output_stride]);
                    start += row_length;
                }
            })
        }
        Operation::Transpose => {
            let [row_count, column_count] = get_matrix_shape(&operands[0].shape);
            Box::new(move |inputs, _, output| {
                let length = row_count * column_count;
                for (matrix, output) in inputs.get_values(0).chunks_exact(length).zip(output.chunks_exact_mut(length)) {
                    transpose_matrix(matrix, output, [row_count, column_count], [column_count, row_count]);
                }
            })
        }
        Operation::MatrixProduct { is_transposed } => {
            let [row_count, column_count] = get_matrix_shape(shape);
            let tap_count = get_matrix_shape(&operands[0].shape)[usize::from(!is_transposed[0])];
            let plan = ProductPlan::for_matrices([row_count, tap_count, column_count], is_transposed);
            Box::new(move |inputs, _, output| {
                let lefts = inputs.get_values(0).chunks_exact(row_count * tap_count);
                let rights = inputs.get_values(1).chunks_exact(tap_count * column_count);
                for (factors, output) in lefts.zip(rights).zip(output.chunks_exact_mut(row_count * column_count)) {
                    plan.multiply(factors.into(), Initial::Zero, false, None, output);
                }
            })
        }
        Operation::Inverse | Operation::LogDeterminant => {
            let [size, _] = get_matrix_shape(&operands[0].shape);
            let compute = if operation == Operation::Inverse { invert_matrices } else { compute_log_determinants };
            Box::new(move |inputs, _, output| compute(inputs.get_values(0), size, output))
        }
        Operation::Convolution { geometry, has_relu } => {
            let plan = ProductPlan::for_layer(geometry, shape[0], false);
            Box::new(move |inputs, _, output| {
                let (weights, biases) =
                    inputs.get_values(1).split_at(geometry.fan_in() * geometry.output_channel_count);
                plan.multiply([inputs.get_values(0), weights], Initial::Biases(biases), has_relu, None, output);
            })
        }
        Operation::ConvolutionInputGradient(geometry) => {
            let plan = ProductPlan::for_layer(geometry, shape[0], true);
            Box::new(move |inputs, _, output| {
                let mask = (inputs.count() > 2).then(|| inputs.get_values(2));
                plan.multiply([inputs.get_values(0), inputs.get_values(1)], Initial::Zero, false, mask, output);
            })
        }
        Operation::ConvolutionWeightGradient(geometry) => compile_weight_gradient(geometry, operands[0].shape[0]),
        _ => unreachable!("lowering turns every other operation into an expression or an alias"),
    }
}

/// Threads share the weights of a dense layer, which can be many, but the examples of a convolution.
fn compile_weight_gradient(geometry: ConvolutionGeometry, example_count: usize) -> KernelFunction {
    let (input_size, output_size) = (geometry.fan_in(), geometry.output_channel_count);
    if geometry == ConvolutionGeometry::new_dense(input_size, output_size) {
        let plan = ProductPlan::for_matrices([input_size, example_count, output_size], [true, false]);
        return Box::new(move |inputs, _, output| {
            plan.multiply([inputs.get_values(1), inputs.get_values(0)], Initial::Zero, false, None, output);
        });
    }
    let plan = ProductPlan::for_layer(geometry, example_count, false);
    Box::new(move |inputs, _, output| plan.compute_weight_gradient(inputs.get_values(1), inputs.get_values(0), output))
}

/// Returns the lengths of the last two axes.
fn get_matrix_shape(shape: &[usize]) -> [usize; 2] {
    *shape.last_chunk().expect("a matrix has two axes")
}
