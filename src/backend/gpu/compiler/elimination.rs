//! Inverses and log-determinants, with one workgroup for each matrix.

use super::{Compiler, FUSED_WORKGROUP_SIZE, shader::ShaderBuilder};
use crate::autodiff::{schedule::Operand, split_at_axis};

/// The most updates of one matrix's elements in a dispatch. A larger matrix takes several, so that a submit stays short.
const MAX_UPDATES_PER_DISPATCH: usize = 1 << 21;

impl Compiler {
    /// Computes the inverses of the matrices in `input` if `is_inverse`, and otherwise their log-determinants.
    pub(super) fn add_elimination(&mut self, input: &Operand, output: &Operand, is_inverse: bool) {
        let [matrix_count, size, _] = split_at_axis(&input.shape, input.shape.len() - 2);
        let area = size * size;
        let workspace = self.allocate_workspace(matrix_count * (area + size));
        let steps_per_dispatch = MAX_UPDATES_PER_DISPATCH.div_ceil(area).min(size);
        for first_step in (0..size).step_by(steps_per_dispatch) {
            let mut shader = ShaderBuilder::default();
            let read_input = format!(
                "fn read_input(index: u32) -> f32 {{ return {}; }}\n",
                shader.read_scalar(input.into(), "index")
            );
            let constants = [("MATRIX_COUNT", matrix_count), ("SIZE", size), ("IS_INVERSE", is_inverse.into())];
            shader.add_declarations(&(read_input + include_str!("../shaders/elimination.wgsl")), &constants);
            let end_step = size.min(first_step + steps_per_dispatch);
            let arguments =
                [workspace.offset, output.offset, first_step, end_step].map(|value| shader.add_parameter(value));
            let body = format!("eliminate_columns(workgroup_index, lane, {});", arguments.join(", "));
            // A workgroup uses a small part of the GPU, so even one matrix takes as long as this many.
            let access_count = (2 * steps_per_dispatch * area) as f64 * matrix_count.max(16) as f64;
            self.add_dispatch(shader.build_dispatch(&body, area.min(FUSED_WORKGROUP_SIZE), matrix_count, access_count));
        }
    }
}
