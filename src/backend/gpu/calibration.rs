//! Measures a [`Calibration`] on two standard workloads, and stores it with the host.

use std::rc::Rc;

use super::{GpuContext, GpuDevice, compiler::compile_dispatches};
use crate::{
    autodiff::ProgramData,
    backend::{
        calibration::{Calibration, CalibrationHost, get_calibration_host},
        cpu::CpuDevice,
        workload::{AGREEMENT_TOLERANCE, CompiledWorkload, WORKLOADS, WorkloadSchedule, measure_run_seconds},
    },
    error::{Error, Result},
};

/// The least duration of one timed call.
const MIN_TIMED_SECONDS: f64 = 0.03;
/// The fastest of this many measurements counts, since compilers warm up and other work interferes.
const CPU_ROUND_COUNT: usize = 4;
const READ_BACK_ROUND_COUNT: usize = 3;
/// A browser's clock may be too coarse to resolve one read-back.
const MIN_READ_BACK_SECONDS: f64 = 1e-4;

impl GpuContext {
    /// Adopts the calibration that the host has stored for this adapter, if there is a valid one.
    pub(super) fn load_calibration(&self) {
        let json = get_calibration_host().and_then(|host| host.load_calibration(&self.format_calibration_key()));
        if let Some(calibration) = json.and_then(|json| serde_json::from_str(&json).ok()).filter(Calibration::is_valid)
        {
            _ = self.calibration.set(calibration);
        }
    }

    /// Measures and stores a calibration, unless there is one. Does nothing without a host whose clock advances.
    ///
    /// # Errors
    ///
    /// [`Error::Gpu`] if the GPU fails, or if its results differ from the CPU's.
    pub async fn ensure_calibrated(self: &Rc<Self>) -> Result<()> {
        let (None, Some(host)) = (self.calibration(), get_calibration_host()) else { return Ok(()) };
        let calibration = measure_calibration(self, &*host).await?;
        if calibration.is_valid() {
            let json = serde_json::to_string(&calibration).expect("it has only a string and numbers");
            host.store_calibration(&self.format_calibration_key(), &json);
            _ = self.calibration.set(calibration);
        }
        Ok(())
    }

    /// Compiles `workload` for this GPU.
    pub async fn compile_workload(
        self: &Rc<Self>,
        workload: &WorkloadSchedule,
        state: &[f32],
    ) -> Result<CompiledWorkload> {
        let device = GpuDevice::new(self.clone(), &ProgramData::default(), state.len()).await?;
        workload.compile(Box::new(device), state).await
    }

    /// Another version has other kernels, and so other speeds.
    fn format_calibration_key(&self) -> String {
        format!("{} {}", env!("CARGO_PKG_VERSION"), self.get_adapter_name())
    }
}

async fn measure_calibration(gpu: &Rc<GpuContext>, host: &dyn CalibrationHost) -> Result<Calibration> {
    let read_clock = || host.read_clock();
    let [minibatch, _, _, conv_small, _] = WORKLOADS;
    let (tiny, large) = (minibatch.build_schedule()?, conv_small.build_schedule()?);
    let (tiny_state, large_state) = (tiny.generate_state(), large.generate_state());

    // A browser may compile a shader only when it is first dispatched.
    let start_time = read_clock();
    let mut tiny_on_gpu = gpu.compile_workload(&tiny, &tiny_state).await?;
    let mut large_on_gpu = gpu.compile_workload(&large, &large_state).await?;
    tiny_on_gpu.evaluate_objective(1).await?;
    let gpu_evaluation = large_on_gpu.evaluate_objective(1).await?;
    let gpu_start_up_seconds = read_clock() - start_time;

    let cpu = CpuDevice::new(ProgramData::default(), large_state.len());
    let mut large_on_cpu = large.compile(Box::new(cpu), &large_state).await?;
    let error = gpu_evaluation.compute_relative_error(&large_on_cpu.evaluate_objective(1).await?);
    if error.is_nan() || error > AGREEMENT_TOLERANCE {
        return Err(Error::Gpu("the GPU's results differ from the CPU's".into()));
    }

    let measure_workload = async |workload: &mut CompiledWorkload, round_count, min_seconds, overhead_seconds| {
        let mut fastest_seconds = f64::INFINITY;
        for _ in 0..round_count {
            let run = async |run_count| workload.evaluate_objective(run_count).await;
            let seconds = measure_run_seconds(&read_clock, min_seconds, overhead_seconds, run).await?;
            fastest_seconds = fastest_seconds.min(seconds);
        }
        Ok::<_, Error>(fastest_seconds)
    };
    let cpu_seconds = measure_workload(&mut large_on_cpu, CPU_ROUND_COUNT, MIN_TIMED_SECONDS, 0.0).await?;
    let read_back_seconds =
        measure_workload(&mut tiny_on_gpu, READ_BACK_ROUND_COUNT, 0.0, 0.0).await?.max(MIN_READ_BACK_SECONDS);
    // Firefox polls for results, so a duration is known only to within one read-back.
    let min_seconds = MIN_TIMED_SECONDS.max(2.0 * read_back_seconds);
    let tiny_seconds = measure_workload(&mut tiny_on_gpu, 1, min_seconds, read_back_seconds).await?;
    let large_seconds = measure_workload(&mut large_on_gpu, 1, min_seconds, read_back_seconds).await?;

    let [tiny_dispatches, large_dispatches] =
        [&tiny, &large].map(|workload| compile_dispatches(&workload.schedule, [0; 3]).dispatches);
    let access_count: f64 = large_dispatches.iter().map(|dispatch| dispatch.access_count).sum();
    let multiply_add_count = large.schedule.count_multiply_adds();
    Ok(Calibration {
        adapter: gpu.get_adapter_name(),
        cpu_seconds_per_multiply_add: cpu_seconds / multiply_add_count,
        gpu_seconds_per_multiply_add: large_seconds / multiply_add_count,
        gpu_seconds_per_access: large_seconds / access_count,
        gpu_seconds_per_instruction: tiny_seconds / tiny.schedule.instructions.len() as f64,
        gpu_seconds_per_dispatch: tiny_seconds / tiny_dispatches.len() as f64,
        gpu_read_back_seconds: read_back_seconds,
        gpu_start_up_seconds,
    })
}
