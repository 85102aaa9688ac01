//! Runs a [`Schedule`] on the CPU, one instruction at a time.
//!
//! Compiling a schedule builds each kernel's tables of offsets, so that a run allocates nothing. Natively, large
//! kernels run on all cores, with results that do not depend on the number of threads.

mod broadcast;
mod copy;
mod elementwise;
mod expression;
mod inverse;
mod kernel;
mod matrix_product;
mod memory;
mod parallel;
mod patches;
mod product_plan;
mod reduction;
mod resample;
mod tiles;

use std::ops::Range;

use async_trait::async_trait;
use kernel::CompiledInstruction;
use memory::{AlignedBuffer, Buffers};
use ndarray::{Array2, ArrayView2};

use crate::{
    autodiff::{ProgramData, Schedule},
    backend::{Device, RunResults, ScheduleId},
    error::Result,
    interruption::{check_interruption, is_interruptible},
};

/// The [`Device`] that runs on the CPU. Its inherent methods are the trait's, but synchronous.
pub struct CpuDevice {
    data: ProgramData,
    state: Vec<f32>,
    /// Shared by all schedules.
    scratch: AlignedBuffer,
    schedules: Vec<CompiledSchedule>,
}

struct CompiledSchedule {
    instructions: Vec<CompiledInstruction>,
    scratch_length: usize,
    output_length: usize,
    updates_state: bool,
    multiply_add_count: usize,
}

impl CpuDevice {
    /// Creates a device whose state is `state_length` zeros.
    pub fn new(data: ProgramData, state_length: usize) -> Self {
        Self { data, state: vec![0.0; state_length], scratch: AlignedBuffer::default(), schedules: Vec::new() }
    }

    /// Replaces the data. The state and the compiled schedules are kept.
    pub fn set_data(&mut self, data: ProgramData) {
        self.data = data;
    }

    /// The current state.
    pub fn state(&self) -> &[f32] {
        &self.state
    }

    /// See [`Device::write_state`]. Panics unless `state` has the length that [`Self::new`] was given.
    pub fn write_state(&mut self, state: &[f32]) {
        self.state.copy_from_slice(state);
    }

    /// See [`Device::compile_schedule`].
    pub fn compile_schedule(&mut self, schedule: &Schedule) -> ScheduleId {
        self.schedules.push(CompiledSchedule {
            instructions: schedule.instructions.iter().map(CompiledInstruction::new).collect(),
            scratch_length: schedule.scratch_length,
            output_length: schedule.output_length,
            updates_state: schedule.updates_state(),
            multiply_add_count: schedule.count_multiply_adds() as usize,
        });
        ScheduleId(self.schedules.len() - 1)
    }

    /// See [`Device::run_schedule`]. Panics if the schedule reads beyond the feed, the state or the data.
    pub fn run_schedule(&mut self, id: ScheduleId, feeds: ArrayView2<'_, f32>) -> RunResults {
        let CompiledSchedule { ref instructions, output_length, updates_state, .. } = self.schedules[id.0];
        let mut outputs = Array2::zeros((feeds.nrows(), output_length));
        self.run_instructions(id, 0..instructions.len(), feeds, &mut outputs);
        RunResults { outputs, state: updates_state.then(|| self.state.clone()) }
    }

    /// Runs the `range` of a schedule's instructions for each row of `feeds` and `outputs`.
    fn run_instructions(
        &mut self,
        id: ScheduleId,
        range: Range<usize>,
        feeds: ArrayView2<'_, f32>,
        outputs: &mut Array2<f32>,
    ) {
        let schedule = &self.schedules[id.0];
        let instructions = &schedule.instructions[range];
        let scratch = self.scratch.reserve_values(schedule.scratch_length);
        parallel::run_in_pool(schedule.multiply_add_count, &mut || {
            for (feed, output) in feeds.as_standard_layout().outer_iter().zip(outputs.outer_iter_mut()) {
                let mut buffers = Buffers {
                    feed: feed.to_slice().expect("the layout is standard"),
                    state: &mut self.state,
                    scratch,
                    output: output.into_slice().expect("the layout is standard"),
                };
                instructions.iter().for_each(|instruction| instruction.run(&mut buffers, &self.data));
            }
        });
    }
}

#[async_trait(?Send)]
impl Device for CpuDevice {
    fn write_state(&mut self, state: &[f32]) {
        self.write_state(state);
    }

    async fn compile_schedule(&mut self, schedule: &Schedule) -> Result<ScheduleId> {
        Ok(self.compile_schedule(schedule))
    }

    /// A single training step can be interrupted before any instruction. The state must then be written again.
    async fn run_schedule(&mut self, id: ScheduleId, feeds: ArrayView2<'_, f32>) -> Result<RunResults> {
        let CompiledSchedule { ref instructions, output_length, updates_state, .. } = self.schedules[id.0];
        if !(updates_state && feeds.nrows() == 1 && is_interruptible()) {
            return Ok(self.run_schedule(id, feeds));
        }
        let mut outputs = Array2::zeros((1, output_length));
        for index in 0..instructions.len() {
            check_interruption().await?;
            self.run_instructions(id, index..index + 1, feeds, &mut outputs);
        }
        Ok(RunResults { outputs, state: Some(self.state.clone()) })
    }
}
