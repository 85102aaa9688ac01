//! Runs a model's programs on a device: compiles each once, keeps the device's state current, and replaces a GPU that
//! fails by the CPU.

use ndarray::{Array2, ArrayView2};

use super::{
    GraphModel,
    programs::{ProgramBuilder, ProgramKind},
};
use crate::{
    autodiff::{Graph, Schedule},
    backend::{Device, ScheduleId, cpu::CpuDevice, dense_inference::DenseInferenceDevice},
    error::{Error, Result},
};

/// The limit on the intermediate values of one run: 1 GiB.
const MAX_SCRATCH_LENGTH: usize = 1 << 28;

/// A program and its batch size.
pub type ProgramKey = (ProgramKind, usize);

/// A device, with a copy of its state.
pub struct ProgramRunner {
    pub model: GraphModel,
    device: Box<dyn Device>,
    /// Present while the device is a GPU.
    pub dense_inference: Option<Box<dyn DenseInferenceDevice>>,
    /// Why the CPU has replaced the first device.
    pub fallback_reason: Option<String>,
    /// The last state that was read from the device, with any changes since.
    state: Vec<f32>,
    is_device_state_stale: bool,
    programs: Vec<CompiledProgram>,
}

struct CompiledProgram {
    key: ProgramKey,
    id: ScheduleId,
    term_names: Vec<String>,
}

impl ProgramRunner {
    /// `device` must hold the model's data, and a state of `state_length` zeros.
    pub fn new(model: GraphModel, device: Box<dyn Device>, state_length: usize) -> Self {
        let state = vec![0.0; state_length];
        Self {
            model,
            device,
            dense_inference: None,
            fallback_reason: None,
            state,
            is_device_state_stale: false,
            programs: Vec::new(),
        }
    }

    /// The state, as of the last run or write.
    pub fn state(&self) -> &[f32] {
        &self.state
    }

    /// Overwrites the state from `offset`. The next run uploads it only if that changed it.
    pub fn write_state<T: Copy>(&mut self, offset: usize, values: &[T], convert: impl Fn(T) -> f32) {
        let mut changed_bits = 0;
        for (old, new) in self.state[offset..].iter_mut().zip(values.iter().copied().map(convert)) {
            changed_bits |= old.to_bits() ^ new.to_bits();
            *old = new;
        }
        self.is_device_state_stale |= changed_bits != 0;
    }

    /// Runs a program once for each of the `run_count` equal parts of `feeds`. Returns `[run, output value]`.
    pub async fn run_program(&mut self, key: &ProgramKey, feeds: &[f32], run_count: usize) -> Result<Array2<f32>> {
        let feeds =
            ArrayView2::from_shape((run_count, feeds.len() / run_count), feeds).expect("feeds are equally long");
        loop {
            match self.try_run_program(key, feeds).await {
                Err(Error::Gpu(reason)) => self.fall_back_to_cpu(reason),
                result => return result,
            }
        }
    }

    /// Returns the names of the terms that follow the loss in the outputs of a program that has run.
    pub fn get_term_names(&self, key: &ProgramKey) -> &[String] {
        self.programs.iter().find(|program| program.key == *key).map_or(&[], |program| &program.term_names)
    }

    /// Compiles a program, unless that has been done.
    pub async fn compile_program(&mut self, key: &ProgramKey) -> Result<ScheduleId> {
        if let Some(program) = self.programs.iter().find(|program| program.key == *key) {
            return Ok(program.id);
        }
        let (schedule, term_names) = build_schedule(&self.model, key)?;
        let id = self.device.compile_schedule(&schedule).await?;
        self.programs.push(CompiledProgram { key: key.clone(), id, term_names });
        Ok(id)
    }

    /// Continues on the CPU, from the last state that was read back.
    pub fn fall_back_to_cpu(&mut self, reason: String) {
        self.device = Box::new(CpuDevice::new(self.model.source.data.clone(), self.state.len()));
        self.dense_inference = None;
        self.fallback_reason = Some(reason);
        self.is_device_state_stale = true;
        self.programs.clear();
    }

    async fn try_run_program(&mut self, key: &ProgramKey, feeds: ArrayView2<'_, f32>) -> Result<Array2<f32>> {
        let id = self.compile_program(key).await?;
        if std::mem::take(&mut self.is_device_state_stale) {
            self.device.write_state(&self.state);
        }
        let results = self.device.run_schedule(id, feeds).await.inspect_err(|_| self.is_device_state_stale = true)?;
        if let Some(state) = results.state {
            self.state = state;
        }
        Ok(results.outputs)
    }
}

/// Returns the schedule of a program, and the names of its loss's terms.
pub fn build_schedule(model: &GraphModel, (kind, batch_size): &ProgramKey) -> Result<(Schedule, Vec<String>)> {
    let (program, term_names) = ProgramBuilder::new(&Graph::default(), model, *batch_size).build_program(kind)?;
    let schedule = Schedule::new(&program);
    if schedule.scratch_length > MAX_SCRATCH_LENGTH {
        let reason = format!("a batch of {batch_size} needs over 1 GiB. Reduce the batch size or the layers");
        return Err(Error::TooLarge(reason));
    }
    Ok((schedule, term_names))
}
