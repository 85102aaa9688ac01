//! The last stage of dense inference over a range of disparities.

use super::{Compiler, DispatchList, StageSize, shader::ShaderBuilder};

/// The sizes in `disparities.wgsl`. The last two are multiples of 4.
pub struct DisparitySizes {
    pub map_height: usize,
    pub map_width: usize,
    pub hidden_size: usize,
    pub disparity_count: usize,
}

/// Appends `disparities.wgsl` to `list`, which writes that kernel's inputs to the state and has no outputs. The state is
/// then not read back.
pub fn append_disparity_stage(list: &mut DispatchList, sizes: DisparitySizes) {
    let DisparitySizes { map_height, map_width, hidden_size, disparity_count } = sizes;
    let constants = [
        ("MAP_HEIGHT", map_height),
        ("MAP_WIDTH", map_width),
        ("HIDDEN_VECTOR_COUNT", hidden_size / 4),
        ("DISPARITY_VECTOR_COUNT", disparity_count / 4),
    ];
    let mut shader = ShaderBuilder::new_vectorised();
    shader.add_declarations(include_str!("../shaders/disparities.wgsl"), &constants);
    list.output_length = map_height * (map_width + 1 - disparity_count) * disparity_count;
    list.updates_state = false;

    let mut compiler = Compiler::default();
    let size = StageSize { thread_count: list.output_length / 4, accesses_per_thread: 6 * hidden_size / 4 };
    compiler.add_unfused_stage(shader, size, |_| "evaluate_disparities(index);".into());
    list.dispatches.append(&mut compiler.list.dispatches);
}
