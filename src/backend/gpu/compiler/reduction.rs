//! Reduces an axis in a tree of stages, in each of which a thread loops over a few values.

use super::{
    Compiler, StageSize,
    elementwise::generate_expression,
    layouts::Epilogue,
    shader::{AccessWidth, Region, ShaderBuilder, extract_coordinate},
};
use crate::autodiff::{
    Reduction,
    schedule::{Expression, Operand},
};

/// The most values that one thread reduces.
const MAX_LOOP_LENGTH: usize = 64;

/// The values that a stage reduces.
pub enum ReductionInput<'a> {
    Expression(&'a Expression, &'a [Operand]),
    Stored(Region),
}

impl ReductionInput<'_> {
    /// Returns statements that declare `value`, the element `element_index`.
    fn generate_value(&self, shader: &mut ShaderBuilder) -> String {
        match *self {
            Self::Expression(expression, inputs) => generate_expression(shader, expression, inputs, "element_index"),
            Self::Stored(region) => format!("let value = {};\n", shader.read_scalar(region, "element_index")),
        }
    }

    fn count_loads(&self) -> usize {
        match self {
            Self::Expression(_, inputs) => inputs.len().max(1),
            Self::Stored(_) => 1,
        }
    }
}

impl Compiler {
    /// Reduces the middle axis of `input`, which has `shape`, and stores the result of `epilogue` in `output`.
    pub(super) fn add_reduction(
        &mut self,
        input: &ReductionInput,
        reduction: Reduction,
        shape: [usize; 3],
        epilogue: Epilogue,
        output: Region,
    ) {
        let [outer_size, length, inner_size] = shape;
        if length <= MAX_LOOP_LENGTH {
            return self.add_partial_reduction(input, reduction, shape, 1, epilogue, output);
        }
        let part_count = length.div_ceil(length.isqrt().min(MAX_LOOP_LENGTH));
        let parts = self.allocate_workspace(outer_size * part_count * inner_size);
        self.add_partial_reduction(input, reduction, shape, part_count, Epilogue::None, parts);
        let parts_shape = [outer_size, part_count, inner_size];
        self.add_reduction(&ReductionInput::Stored(parts), reduction, parts_shape, epilogue, output);
    }

    /// Reduces the middle axis to `part_count` values. The parts interleave, so adjacent threads read adjacent values.
    fn add_partial_reduction(
        &mut self,
        input: &ReductionInput,
        reduction: Reduction,
        [outer_size, length, inner_size]: [usize; 3],
        part_count: usize,
        epilogue: Epilogue,
        output: Region,
    ) {
        let (row_length, step) = (length * inner_size, part_count * inner_size);
        let [row, column] = [0, 1].map(|axis| extract_coordinate("index", &[outer_size, step], axis));
        let accesses_per_thread = length.div_ceil(part_count) * input.count_loads();
        self.add_stage(StageSize { thread_count: outer_size * step, accesses_per_thread }, |shader| {
            let (initial_value, update) = match reduction {
                Reduction::Sum => ("0.0".into(), "result + value"),
                Reduction::Max => (shader.add_constant(f32::NEG_INFINITY), "max(result, value)"),
            };
            let statements = input.generate_value(shader);
            let result = epilogue.apply(shader, "result", "index", AccessWidth::Scalar);
            let store = shader.write_value(output, "index", &result, AccessWidth::Scalar);
            format!(
                "let start = {row} * {row_length};
var result = {initial_value};
for (var element_index = start + {column}; element_index < start + {row_length}; element_index += {step}) {{
{statements}result = {update};
}}
{store}"
            )
        });
    }
}
