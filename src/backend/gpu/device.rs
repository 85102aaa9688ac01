//! Executes schedules on a GPU, which keeps the data and the state.

use std::rc::Rc;

use async_trait::async_trait;
use ndarray::ArrayView2;

use super::{
    GpuContext,
    buffer::Buffer,
    compiled_schedule::CompiledSchedule,
    compiler::{DispatchList, compile_dispatches},
    pipelines::PipelineCache,
};
use crate::{
    autodiff::{ProgramData, Schedule},
    backend::{Device, RunResults, ScheduleId},
    error::{Error, Result},
};

/// The buffers that all schedules of a device share.
pub(super) struct PersistentBuffers {
    pub data: Buffer,
    pub state: Buffer,
}

/// The [`Device`] that runs on a GPU. Every failure is an [`Error::Gpu`], after which its state is undefined.
pub struct GpuDevice {
    schedules: Vec<CompiledSchedule>,
    pipelines: PipelineCache,
    buffers: PersistentBuffers,
    /// `[height, width, channels]` of one image of the data, or zeros if it has no images.
    image_shape: [usize; 3],
    state_length: usize,
    /// Uploaded by the next run, which can report a failure.
    pending_state: Option<Vec<f32>>,
    gpu: Rc<GpuContext>,
}

impl GpuDevice {
    /// Uploads `data`, and allocates a state of `state_length` zeros. Several devices may share `gpu`.
    ///
    /// # Errors
    ///
    /// [`Error::Gpu`] if either exceeds the GPU's limits or its memory.
    pub async fn new(gpu: Rc<GpuContext>, data: &ProgramData, state_length: usize) -> Result<Self> {
        let (bytes, image_shape) = match data {
            ProgramData::Values(values) => (values.as_slice().map(bytemuck::cast_slice), [0; 3]),
            ProgramData::Images(images) => (images.as_slice(), [1, 2, 3].map(|axis| images.shape()[axis])),
        };
        let bytes = bytes.expect("the data is in standard layout");
        let create_buffers = || {
            let data = Buffer::from_bytes(&gpu, "training examples", bytes)?;
            let state = Buffer::new_storage(&gpu, "weights and their optimiser", &[state_length])?;
            Ok((PersistentBuffers { data, state }, PipelineCache::new(&gpu.device)))
        };
        let (buffers, pipelines) = gpu.run_checked(create_buffers).await?;
        Ok(Self { schedules: Vec::new(), pipelines, buffers, image_shape, state_length, pending_state: None, gpu })
    }

    /// Creates the pipelines and the buffers of `list`.
    pub(super) async fn compile_dispatch_list(&mut self, list: DispatchList) -> Result<ScheduleId> {
        let Self { schedules, pipelines, buffers, gpu, .. } = self;
        schedules.push(gpu.run_checked(|| CompiledSchedule::new(gpu, pipelines, buffers, list)).await?);
        Ok(ScheduleId(schedules.len() - 1))
    }
}

#[async_trait(?Send)]
impl Device for GpuDevice {
    fn write_state(&mut self, state: &[f32]) {
        self.pending_state = Some(state.to_vec());
    }

    async fn compile_schedule(&mut self, schedule: &Schedule) -> Result<ScheduleId> {
        // Checked first, so that no offset in the compiler can overflow.
        self.gpu.check_buffer_size("intermediate results", (schedule.scratch_length as u64).saturating_mul(4))?;
        self.compile_dispatch_list(compile_dispatches(schedule, self.image_shape)).await
    }

    async fn run_schedule(&mut self, id: ScheduleId, feeds: ArrayView2<'_, f32>) -> Result<RunResults> {
        let Self { schedules, buffers, state_length, pending_state, gpu, .. } = self;
        let schedule = &schedules[id.0];
        let (run_count, feed_length) = feeds.dim();
        if feed_length < schedule.feed_length {
            let expected = schedule.feed_length;
            return Err(Error::InvalidShape(format!(
                "a feed has {feed_length} values, and the schedule reads {expected}"
            )));
        }

        let output_byte_count = schedule.count_output_bytes(run_count);
        let state_byte_count = if schedule.updates_state { 4 * *state_length as u64 } else { 0 };
        let submit_and_start_reading = || {
            let staging = Buffer::new_staging(gpu, output_byte_count + state_byte_count)?;
            if let Some(state) = pending_state.take() {
                buffers.state.write(gpu, &state);
            }
            schedule.submit_runs(gpu, feeds, &staging);
            if schedule.updates_state {
                let mut encoder = gpu.device.create_command_encoder(&Default::default());
                encoder.copy_buffer_to_buffer(&buffers.state, 0, &staging, output_byte_count, state_byte_count);
                gpu.queue.submit([encoder.finish()]);
            }
            Ok(staging.read(gpu))
        };
        let results = gpu.run_checked(submit_and_start_reading).await?.await?;
        let (outputs, state) = schedule.split_results(&results, run_count);
        Ok(RunResults { outputs, state: schedule.updates_state.then(|| state[..*state_length].to_vec()) })
    }
}
