//! Calibrates the GPU, times the standard workloads on it and on the CPU, and fails if their results differ.
//!
//! `cargo run --release --example time_devices -- [--kernels] [WORKLOAD...]`
//!
//! With `--kernels` it also times each layer's kernels alone.

use std::{rc::Rc, time::Instant};

use coherence_playground::{
    autodiff::{ProgramData, Schedule, schedule::Kernel},
    backend::{
        Device,
        cpu::CpuDevice,
        gpu::{GpuContext, GpuDevice},
        workload::{WORKLOADS, Workload, measure_run_seconds},
    },
    error::{Error, Result},
    playground::benchmark::compare_backends,
};
use ndarray::Array2;

const MIN_TIMED_SECONDS: f64 = 0.2;

/// Times each matrix product of `workload` on the CPU and on `gpu`, on inputs that may be zero.
async fn print_kernel_times(gpu: &Rc<GpuContext>, workload: &Workload<'_>) -> Result<()> {
    let workload = workload.build_schedule()?;
    let (state, start_time) = (workload.generate_state(), Instant::now());
    let mut devices: [Box<dyn Device>; 2] = [
        Box::new(CpuDevice::new(ProgramData::default(), state.len())),
        Box::new(GpuDevice::new(gpu.clone(), &ProgramData::default(), state.len()).await?),
    ];
    devices.iter_mut().for_each(|device| device.write_state(&state));
    for instruction in &workload.schedule.instructions {
        let Kernel::Other(operation) = instruction.kernel else { continue };
        let schedule = Schedule { instructions: vec![instruction.clone()], ..workload.schedule };
        for device in &mut devices {
            let id = device.compile_schedule(&schedule).await?;
            let mut run = async |run_count| device.run_schedule(id, Array2::zeros((run_count, 0)).view()).await;
            run(1).await?;
            let seconds =
                measure_run_seconds(&|| start_time.elapsed().as_secs_f64(), MIN_TIMED_SECONDS, 0.0, run).await?;
            print!("{:9.3} ms {:7.1} GFLOP/s", 1e3 * seconds, 2e-9 * schedule.count_multiply_adds() / seconds);
        }
        println!("  {operation:?}");
    }
    Ok(())
}

async fn run_benchmark() -> Result<()> {
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|name| name.starts_with("--"));
    let gpu = Rc::new(GpuContext::open().await?);
    gpu.ensure_calibrated().await?;
    println!("Software adapter: {}\n{:#?}", gpu.is_software(), gpu.calibration());
    println!("Workload     CPU (ms)   GPU (ms)  Relative error");
    for workload in WORKLOADS.iter().filter(|workload| names.is_empty() || names.contains(&workload.name.into())) {
        let comparison = compare_backends(workload.name).await?;
        let measurement = comparison.gpu.ok_or(Error::Gpu(comparison.gpu_error.unwrap_or_default()))?;
        let (cpu_ms, gpu_ms) = (1e3 * comparison.cpu_seconds, 1e3 * measurement.seconds);
        println!("{:10} {cpu_ms:10.3} {gpu_ms:10.3} {:15.1e}", workload.name, measurement.relative_error);
        assert!(measurement.agrees_with_cpu, "the back ends disagree on {}", workload.name);
        if flags.iter().any(|flag| flag == "--kernels") {
            print_kernel_times(&gpu, workload).await?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    pollster::block_on(run_benchmark())
}
