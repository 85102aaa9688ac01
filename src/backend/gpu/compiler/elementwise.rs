//! Stages in which each thread computes one value or one vector: expressions, and the operations that only move values.

use super::{
    Compiler, StageSize,
    shader::{AccessWidth, Region, ShaderBuilder, apply_strides, extract_coordinate},
};
use crate::autodiff::{
    BinaryOperator, UnaryOperator,
    schedule::{Expression, Operand, Term},
    split_at_axis,
};

impl Compiler {
    pub(super) fn add_expression(&mut self, expression: &Expression, inputs: &[Operand], output: &Operand) {
        let is_input_vectorisable =
            |input: &Operand| !varies_along_last_axis(input) || Region::from(input).is_aligned();
        let is_vectorisable = expression.shape.last().is_some_and(|length| length.is_multiple_of(4))
            && inputs.iter().all(is_input_vectorisable);
        self.add_map(output, inputs.len(), is_vectorisable, |shader| {
            generate_expression(shader, expression, inputs, "element_index")
        });
    }

    pub(super) fn add_gather(&mut self, feed_offset: usize, output: &Operand) {
        self.require_feed_length(feed_offset + output.shape[0]);
        let [_, row_count, row_length] = split_at_axis(&output.shape, 0);
        let [row, column] = [0, 1].map(|axis| extract_coordinate("element_index", &[row_count, row_length], axis));
        self.add_map(output, 2, row_length.is_multiple_of(4), |shader| {
            let row_start = shader.read_feed_integer(feed_offset, &row);
            let loads = (0..shader.get_value_width() as usize).map(|component| format!("data[start + {component}]"));
            format!(
                "let start = {row_start} + {column};\nlet value = bitcast<Value>(Bits({}));\n",
                Vec::from_iter(loads).join(", ")
            )
        });
    }

    pub(super) fn add_slice(&mut self, input: &Operand, axis: usize, start: usize, output: &Operand) {
        let [_, input_length, inner_size] = split_at_axis(&input.shape, axis);
        let strides = [input_length * inner_size, inner_size, 1];
        let index = apply_strides("element_index", &split_at_axis(&output.shape, axis), &strides);
        self.add_indexed_copy(Region::from(input).skip_values(start * inner_size), &index, output);
    }

    pub(super) fn add_transposition(&mut self, input: &Operand, output: &Operand) {
        let shape @ [_, row_count, column_count] = split_at_axis(&output.shape, output.shape.len() - 2);
        let index = apply_strides("element_index", &shape, &[row_count * column_count, 1, row_count]);
        self.add_indexed_copy(input.into(), &index, output);
    }

    pub(super) fn add_concatenation(&mut self, parts: &[Operand], axis: usize, output: &Operand) {
        let [row_count, length, inner_size] = split_at_axis(&output.shape, axis);
        let [row, column] =
            [0, 1].map(|axis| extract_coordinate("element_index", &[row_count, length * inner_size], axis));
        self.add_map(output, 1, false, |shader| {
            let mut statements = format!("let row = {row};\nlet column = {column};\nvar value = 0.0;\n");
            let mut start = 0;
            for part in parts {
                let part_length = part.shape[axis] * inner_size;
                let value = shader.read_scalar(part.into(), &format!("row * {part_length} + column - {start}"));
                let end = start + part_length;
                statements += &format!("if column >= {start} && column < {end} {{ value = {value}; }}\n");
                start = end;
            }
            statements
        });
    }

    fn add_indexed_copy(&mut self, input: Region, input_index: &str, output: &Operand) {
        self.add_map(output, 1, false, |shader| format!("let value = {};\n", shader.read_scalar(input, input_index)));
    }

    /// `generate_value` returns statements that make `load_count` loads and declare `value`, the `Value` at `element_index`.
    /// It is a vector if `is_vectorisable`, unless the stage is small enough to share a dispatch.
    fn add_map(
        &mut self,
        output: &Operand,
        load_count: usize,
        is_vectorisable: bool,
        generate_value: impl FnOnce(&mut ShaderBuilder) -> String,
    ) {
        // A store waits for the loads before it, and so costs as much as several loads that overlap.
        let size = StageSize { thread_count: output.range().len(), accesses_per_thread: load_count + 4 };
        let generate_thread = |shader: &mut ShaderBuilder| {
            let (width, statements) = (shader.get_value_width(), generate_value(shader));
            let store = shader.write_value(output.into(), "element_index", "value", width);
            format!("let element_index = index * {};\n{statements}{store}", width as usize)
        };
        if is_vectorisable && Region::from(output).is_aligned() && !size.is_small() {
            let size = StageSize { thread_count: size.thread_count / 4, ..size };
            return self.add_unfused_stage(ShaderBuilder::new_vectorised(), size, generate_thread);
        }
        self.add_stage(size, generate_thread);
    }
}

fn varies_along_last_axis(input: &Operand) -> bool {
    input.shape.last().is_some_and(|&length| length > 1)
}

/// Returns statements that declare `value`, the `Value` of `expression` at the row-major `index`.
pub fn generate_expression(
    shader: &mut ShaderBuilder,
    expression: &Expression,
    inputs: &[Operand],
    index: &str,
) -> String {
    let Expression { shape, terms } = expression;
    let (value_width, mut statements) = (shader.get_value_width(), String::new());
    for (term_index, &term) in terms.iter().enumerate() {
        let value = match term {
            Term::Input(input_index) => {
                let input = &inputs[input_index];
                let strides = compute_broadcast_strides(&input.shape, shape.len());
                let address = shader.add_address(input.into(), &apply_strides(index, shape, &strides));
                let width = if varies_along_last_axis(input) { value_width } else { AccessWidth::Scalar };
                shader.read_address(input.into(), &address, width)
            }
            Term::Constant(value) => shader.add_constant(value),
            Term::Coordinate(axis) if axis + 1 == shape.len() && value_width == AccessWidth::Vector => {
                format!("{} + vec4u(0, 1, 2, 3)", extract_coordinate(index, shape, axis))
            }
            Term::Coordinate(axis) => format!("f32({})", extract_coordinate(index, shape, axis)),
            Term::Unary(operator, x) => format_unary(operator, &format!("term{x}")),
            Term::Binary(operator, x, y) => format_binary(operator, &format!("term{x}"), &format!("term{y}")),
        };
        statements += &format!("let term{term_index} = Value({value});\n");
    }
    statements + &format!("let value = term{};\n", terms.len() - 1)
}

/// The strides of a tensor of `shape` that is broadcast to `rank` axes.
fn compute_broadcast_strides(shape: &[usize], rank: usize) -> Vec<usize> {
    let strides = (0..shape.len()).map(|axis| if shape[axis] == 1 { 0 } else { split_at_axis(shape, axis)[2] });
    std::iter::repeat_n(0, rank - shape.len()).chain(strides).collect()
}

fn format_unary(operator: UnaryOperator, x: &str) -> String {
    match operator {
        UnaryOperator::Negate => format!("-{x}"),
        UnaryOperator::Abs => format!("abs({x})"),
        UnaryOperator::Sqrt => format!("sqrt({x})"),
        UnaryOperator::Exp => format!("compute_exp({x})"),
        UnaryOperator::Log => format!("compute_log({x})"),
        UnaryOperator::Tanh => format!("compute_tanh({x})"),
        UnaryOperator::Sigmoid => format!("compute_sigmoid({x})"),
        UnaryOperator::Relu => format!("compute_maximum({x}, Value())"),
    }
}

fn format_binary(operator: BinaryOperator, x: &str, y: &str) -> String {
    match operator {
        BinaryOperator::Add => format!("{x} + {y}"),
        BinaryOperator::Subtract => format!("{x} - {y}"),
        BinaryOperator::Multiply => format!("{x} * {y}"),
        BinaryOperator::Divide => format!("{x} / {y}"),
        BinaryOperator::Power => format!("compute_power({x}, {y})"),
        BinaryOperator::Maximum => format!("compute_maximum({x}, {y})"),
        BinaryOperator::Greater => format!("{x} > {y}"),
        BinaryOperator::Equal => format!("{x} == {y}"),
    }
}
