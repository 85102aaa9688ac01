//! Translates a [`Schedule`] into dispatches of WGSL shaders, with no use of a device.
//!
//! An instruction becomes one or more stages, each a range of independent threads. A large stage is one dispatch.
//! Consecutive small stages share a dispatch of a single workgroup, with barriers between them. There are no atomics,
//! and the order of every sum depends only on sizes.

mod disparities;
mod elementwise;
mod elimination;
mod layouts;
mod product;
mod reduction;
mod resampling;
mod shader;

pub use disparities::{DisparitySizes, append_disparity_stage};

use self::{
    layouts::Epilogue,
    reduction::ReductionInput,
    shader::{Region, ShaderBuilder},
};
use crate::autodiff::{
    Operation, Schedule,
    schedule::{Buffer, Instruction, Kernel},
    split_at_axis,
};

const WORKGROUP_SIZE: usize = 64;
/// The size of the workgroup that runs consecutive small stages.
const FUSED_WORKGROUP_SIZE: usize = 256;
/// A stage is small if no thread of that workgroup makes more memory accesses, which take about as long as a dispatch.
const MAX_FUSED_ACCESS_COUNT: usize = 64;
/// Limits the length of a shader, because compilation time grows faster than linearly.
const MAX_FUSED_STAGE_COUNT: usize = 16;

/// One launch of a shader.
pub struct Dispatch {
    pub source: String,
    /// The contents of `parameters` in the shader.
    pub parameters: Vec<u32>,
    pub workgroup_count: usize,
    /// The number of loads and stores of all threads, as an estimate of its duration.
    pub access_count: f64,
}

/// The dispatches of one run.
#[derive(Default)]
pub struct DispatchList {
    pub dispatches: Vec<Dispatch>,
    /// The schedule's scratch length, plus the largest workspace of an instruction.
    pub scratch_length: usize,
    /// The number of feed values that a run reads.
    pub feed_length: usize,
    pub output_length: usize,
    /// Whether the state is read back after the last run.
    pub updates_state: bool,
}

/// `image_shape` is `[height, width, channels]` of the stored images, if there are any.
pub fn compile_dispatches(schedule: &Schedule, image_shape: [usize; 3]) -> DispatchList {
    let mut compiler = Compiler::default();
    compiler.list.scratch_length = schedule.scratch_length;
    for instruction in &schedule.instructions {
        compiler.workspace_end = schedule.scratch_length;
        for input in instruction.inputs.iter().filter(|input| input.buffer == Buffer::Feed) {
            compiler.require_feed_length(input.range().end);
        }
        compiler.add_instruction(instruction, image_shape);
    }
    compiler.finish_fused_stages();
    DispatchList { output_length: schedule.output_length, updates_state: schedule.updates_state(), ..compiler.list }
}

/// The size of a stage.
#[derive(Clone, Copy)]
struct StageSize {
    thread_count: usize,
    accesses_per_thread: usize,
}

impl StageSize {
    fn is_small(self) -> bool {
        let iteration_count = self.thread_count.div_ceil(FUSED_WORKGROUP_SIZE);
        iteration_count.saturating_mul(self.accesses_per_thread) <= MAX_FUSED_ACCESS_COUNT
    }

    fn count_accesses(self) -> f64 {
        self.thread_count as f64 * self.accesses_per_thread as f64
    }
}

#[derive(Default)]
struct Compiler {
    list: DispatchList,
    /// The end of the current instruction's workspace in the scratch buffer.
    workspace_end: usize,
    /// The small stages since the last dispatch.
    fused_shader: ShaderBuilder,
    fused_stages: Vec<String>,
}

impl Compiler {
    fn add_instruction(&mut self, instruction: &Instruction, image_shape: [usize; 3]) {
        let Instruction { kernel, inputs, output } = instruction;
        let operation = match kernel {
            Kernel::Map(expression) => return self.add_expression(expression, inputs, output),
            Kernel::Reduce { expression, reduction, axis } => {
                let shape = split_at_axis(&expression.shape, *axis);
                let input = ReductionInput::Expression(expression, inputs);
                return self.add_reduction(&input, *reduction, shape, Epilogue::None, output.into());
            }
            Kernel::Other(operation) => *operation,
        };
        match operation {
            Operation::GatherRows { feed_offset } => self.add_gather(feed_offset, output),
            Operation::ResampleImages { feed_offset } => self.add_resampling(feed_offset, image_shape, output),
            Operation::Slice { axis, start } => self.add_slice(&inputs[0], axis, start, output),
            Operation::Concatenate { axis } => self.add_concatenation(inputs, axis, output),
            Operation::Transpose => self.add_transposition(&inputs[0], output),
            Operation::Inverse => self.add_elimination(&inputs[0], output, true),
            Operation::LogDeterminant => self.add_elimination(&inputs[0], output, false),
            _ => self.add_product(&layouts::describe_product(operation, inputs, output)),
        }
    }

    /// Appends a stage. `generate_thread` returns the statements of the thread `index`.
    fn add_stage(&mut self, size: StageSize, generate_thread: impl FnOnce(&mut ShaderBuilder) -> String) {
        let thread_count = size.thread_count;
        if !size.is_small() {
            return self.add_unfused_stage(ShaderBuilder::default(), size, generate_thread);
        }
        let header = match thread_count {
            ..=FUSED_WORKGROUP_SIZE => format!("if lane < {thread_count} {{ let index = lane;"),
            _ => format!("for (var index = lane; index < {thread_count}; index += {FUSED_WORKGROUP_SIZE}) {{"),
        };
        let statements = generate_thread(&mut self.fused_shader);
        self.fused_stages.push(format!("{header}\n{statements}\n}}\n"));
        if self.fused_stages.len() == MAX_FUSED_STAGE_COUNT {
            self.finish_fused_stages();
        }
    }

    /// Like [`Self::add_stage`], for a stage that needs a `shader` of its own.
    fn add_unfused_stage(
        &mut self,
        mut shader: ShaderBuilder,
        size: StageSize,
        generate_thread: impl FnOnce(&mut ShaderBuilder) -> String,
    ) {
        let (thread_count, statements) = (size.thread_count, generate_thread(&mut shader));
        let body = format!(
            "let index = workgroup_index * {WORKGROUP_SIZE} + lane;\nif index >= {thread_count} {{ return; }}\n{statements}"
        );
        let workgroup_count = thread_count.div_ceil(WORKGROUP_SIZE);
        self.add_dispatch(shader.build_dispatch(&body, WORKGROUP_SIZE, workgroup_count, size.count_accesses()));
    }

    fn add_dispatch(&mut self, dispatch: Dispatch) {
        self.finish_fused_stages();
        self.list.dispatches.push(dispatch);
    }

    fn finish_fused_stages(&mut self) {
        let stages = std::mem::take(&mut self.fused_stages);
        if !stages.is_empty() {
            let shader = std::mem::take(&mut self.fused_shader);
            let access_count = (stages.len() * FUSED_WORKGROUP_SIZE * MAX_FUSED_ACCESS_COUNT) as f64;
            let body = stages.join("storageBarrier();\n");
            self.list.dispatches.push(shader.build_dispatch(&body, FUSED_WORKGROUP_SIZE, 1, access_count));
        }
    }

    /// Reserves `length` values of scratch memory until the end of the current instruction.
    fn allocate_workspace(&mut self, length: usize) -> Region {
        let offset = self.workspace_end.next_multiple_of(4);
        self.workspace_end = offset + length;
        self.list.scratch_length = self.list.scratch_length.max(self.workspace_end);
        Region { buffer: Buffer::Scratch, offset }
    }

    fn require_feed_length(&mut self, length: usize) {
        self.list.feed_length = self.list.feed_length.max(length);
    }
}
