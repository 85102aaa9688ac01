//! The pipelines and buffers of one schedule, and the submits that run it.

use ndarray::{Array2, ArrayView2, Axis, s};

use super::{
    GpuContext,
    buffer::Buffer,
    compiler::DispatchList,
    device::PersistentBuffers,
    pipelines::{OFFSET_ALIGNMENT, PipelineCache},
};
use crate::error::Result;

/// A longer submit would make the page unresponsive, since the GPU also draws it.
const MAX_SUBMIT_SECONDS: f64 = 0.05;
/// Seconds per dispatch and per memory access on a slow GPU, for small jobs and for calibration itself.
const UNCALIBRATED_COSTS: (f64, f64) = (2e-5, 2e-10);
/// Limits the feeds, and the outputs, of one submit to 16 MiB, unless it has only one run.
const MAX_VALUES_PER_SUBMIT: usize = 1 << 22;
const MAX_GRID_WIDTH: usize = wgpu::Limits::defaults().max_compute_workgroups_per_dimension as usize;

struct CompiledDispatch {
    pipeline: wgpu::ComputePipeline,
    parameter_byte_offset: u32,
    /// Workgroups along x and y.
    grid_shape: [u32; 2],
}

pub struct CompiledSchedule {
    /// The dispatches of a run, divided into submits. Unless a run is long, there is one group.
    dispatch_groups: Vec<Vec<CompiledDispatch>>,
    runs_per_submit: usize,
    /// `[run of the submit, value]`, with rows padded to the two strides.
    feeds: Buffer,
    outputs: Buffer,
    feed_stride: usize,
    output_stride: usize,
    pub feed_length: usize,
    output_length: usize,
    pub updates_state: bool,
    bind_groups: [wgpu::BindGroup; 2],
    /// Only the bind groups use them, but dropping them would destroy them.
    _scratch_and_parameters: [Buffer; 2],
}

impl CompiledSchedule {
    pub fn new(
        gpu: &GpuContext,
        pipelines: &mut PipelineCache,
        buffers: &PersistentBuffers,
        list: DispatchList,
    ) -> Result<Self> {
        let DispatchList { dispatches, scratch_length, feed_length, output_length, updates_state } = list;
        let scratch = Buffer::new_storage(gpu, "intermediate results", &[scratch_length])?;

        let (seconds_per_dispatch, seconds_per_access) = gpu.calibration().map_or(UNCALIBRATED_COSTS, |calibration| {
            (calibration.gpu_seconds_per_dispatch, calibration.gpu_seconds_per_access)
        });
        let mut dispatch_groups = vec![Vec::new()];
        let mut parameters = Vec::new();
        let (mut run_seconds, mut group_seconds, mut max_parameter_count) = (0.0, 0.0, OFFSET_ALIGNMENT);
        for dispatch in dispatches {
            let seconds = seconds_per_dispatch + seconds_per_access * dispatch.access_count;
            if group_seconds > 0.0 && group_seconds + seconds > MAX_SUBMIT_SECONDS {
                dispatch_groups.push(Vec::new());
                group_seconds = 0.0;
            }
            group_seconds += seconds;
            run_seconds += seconds;
            let grid_height = dispatch.workgroup_count.div_ceil(MAX_GRID_WIDTH);
            let group_index = dispatch_groups.len() - 1;
            dispatch_groups[group_index].push(CompiledDispatch {
                pipeline: pipelines.get_or_compile_pipeline(dispatch.source),
                parameter_byte_offset: 4 * parameters.len() as u32,
                grid_shape: [dispatch.workgroup_count.div_ceil(grid_height) as u32, grid_height as u32],
            });
            max_parameter_count = max_parameter_count.max(dispatch.parameters.len().next_multiple_of(4));
            parameters.extend(dispatch.parameters);
            parameters.resize(parameters.len().next_multiple_of(OFFSET_ALIGNMENT), 0);
        }
        let parameter_buffer = Buffer::new_uniform(gpu, "parameters", 4 * (parameters.len() + max_parameter_count))?;
        parameter_buffer.write(gpu, &parameters);

        let [feed_stride, output_stride] =
            [feed_length, output_length].map(|length| length.max(1).next_multiple_of(OFFSET_ALIGNMENT));
        let max_run_count = MAX_VALUES_PER_SUBMIT / feed_stride.max(output_stride);
        let runs_per_submit = ((MAX_SUBMIT_SECONDS / run_seconds) as usize).min(max_run_count).max(1);
        let feeds = Buffer::new_storage(gpu, "inputs", &[runs_per_submit, feed_stride])?;
        let outputs = Buffer::new_storage(gpu, "outputs", &[runs_per_submit, output_stride])?;
        let storage_bindings =
            [(&feeds, feed_stride), (&outputs, output_stride), (&buffers.data, 0), (&buffers.state, 0), (&scratch, 0)];
        let bind_groups = [
            pipelines.create_bind_group(0, &storage_bindings),
            pipelines.create_bind_group(1, &[(&parameter_buffer, max_parameter_count)]),
        ];
        Ok(Self {
            dispatch_groups,
            runs_per_submit,
            feeds,
            outputs,
            feed_stride,
            output_stride,
            feed_length,
            output_length,
            updates_state,
            bind_groups,
            _scratch_and_parameters: [scratch, parameter_buffer],
        })
    }

    /// The size of the padded outputs of `run_count` runs.
    pub fn count_output_bytes(&self, run_count: usize) -> u64 {
        4 * self.output_stride as u64 * run_count as u64
    }

    /// Submits a run for each row of `feeds`, and copies their padded outputs to the start of `staging`.
    pub fn submit_runs(&self, gpu: &GpuContext, feeds: ArrayView2<f32>, staging: &Buffer) {
        let mut staging_offset = 0;
        for feeds in feeds.axis_chunks_iter(Axis(0), self.runs_per_submit) {
            let run_count = feeds.nrows();
            let mut padded_feeds = Array2::zeros((run_count, self.feed_stride));
            padded_feeds.slice_mut(s![.., ..self.feed_length]).assign(&feeds.slice(s![.., ..self.feed_length]));
            self.feeds.write(gpu, padded_feeds.as_slice().expect("the layout is standard"));

            let byte_count = self.count_output_bytes(run_count);
            for (group_index, dispatches) in self.dispatch_groups.iter().enumerate() {
                let mut encoder = gpu.device.create_command_encoder(&Default::default());
                self.record_dispatches(&mut encoder, dispatches, run_count);
                if group_index + 1 == self.dispatch_groups.len() {
                    encoder.copy_buffer_to_buffer(&self.outputs, 0, staging, staging_offset, byte_count);
                }
                gpu.queue.submit([encoder.finish()]);
            }
            staging_offset += byte_count;
        }
    }

    fn record_dispatches(&self, encoder: &mut wgpu::CommandEncoder, dispatches: &[CompiledDispatch], run_count: usize) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for run_index in 0..run_count {
            let row_offsets = [self.feed_stride, self.output_stride].map(|stride| (4 * stride * run_index) as u32);
            pass.set_bind_group(0, &self.bind_groups[0], &row_offsets);
            for CompiledDispatch { pipeline, parameter_byte_offset, grid_shape } in dispatches {
                pass.set_pipeline(pipeline);
                pass.set_bind_group(1, &self.bind_groups[1], &[*parameter_byte_offset]);
                pass.dispatch_workgroups(grid_shape[0], grid_shape[1], 1);
            }
        }
    }

    /// Divides what was read from the staging buffer into the outputs, `[run, value]`, and the values after them.
    pub fn split_results<'a>(&self, results: &'a [f32], run_count: usize) -> (Array2<f32>, &'a [f32]) {
        let (padded_outputs, remainder) = results.split_at(run_count * self.output_stride);
        let get_output = |(run_index, index)| padded_outputs[run_index * self.output_stride + index];
        (Array2::from_shape_fn((run_count, self.output_length), get_output), remainder)
    }
}
