//! Runs a workload on the code path that training uses, and compares the two back ends on it.

use std::rc::Rc;

use ndarray::ArrayView3;
use serde::Serialize;

use crate::{
    autodiff::ProgramData,
    backend::{
        Backend,
        calibration::get_calibration_host,
        cpu::{CpuBackend, CpuDevice},
        gpu::GpuContext,
        workload::{AGREEMENT_TOLERANCE, CompiledWorkload, Evaluation, WORKLOADS, Workload, measure_run_seconds},
    },
    error::{Error, Result},
    model::evaluate_objective,
    network::{Activation, Architecture},
    objectives::{BatchContext, Imax, Weights},
};

/// The least duration of a timed call on each back end. The GPU's includes one read-back, as in training.
const MIN_TIMED_SECONDS: f64 = 0.25;

/// A workload that is ready to be evaluated.
pub enum Benchmark {
    /// A row of modules on the CPU.
    Fused { backend: Box<dyn Backend>, weights: Vec<f64>, pair_count: f64, gradient_length: usize },
    /// Any other workload.
    Graph(CompiledWorkload),
}

impl Benchmark {
    /// Loads `workload` onto `gpu`, or else the CPU. `state` is its inputs, and then each layer's weights and biases.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`] if the sizes do not fit each other or `state`, or [`Error::Gpu`].
    pub async fn create(workload: Workload<'_>, state: &[f32], gpu: Option<&Rc<GpuContext>>) -> Result<Self> {
        let schedule = workload.build_schedule()?;
        if let Some(gpu) = gpu {
            return Ok(Self::Graph(gpu.compile_workload(&schedule, state).await?));
        }
        // This also validates `state`.
        let compiled = schedule.compile(Box::new(CpuDevice::new(ProgramData::default(), state.len())), state).await?;
        let &[module_count, example_count, input_size] = workload.batch_shape else { return Ok(Self::Graph(compiled)) };

        let layer_sizes = [&[input_size], workload.layer_sizes].concat();
        let architecture =
            Architecture { module_count, has_shared_weights: true, layer_sizes, activation: Activation::Tanh };
        let (inputs, weights) = state.split_at(module_count * example_count * input_size);
        let inputs = ArrayView3::from_shape((module_count, example_count, input_size), inputs).expect("the split fits");
        let training_set = inputs.permuted_axes([1, 0, 2]).as_standard_layout().into_owned().into();
        let mut backend = Box::new(CpuBackend::new(&architecture, &training_set));
        backend.load_batch(&Vec::from_iter(0..example_count as u32));
        Ok(Self::Fused {
            backend,
            weights: weights.iter().map(|&weight| weight.into()).collect(),
            pair_count: (module_count - 1) as f64,
            gradient_length: (input_size + 1) * workload.layer_sizes[0],
        })
    }

    /// Evaluates the workload `run_count` times, at least once.
    ///
    /// # Errors
    ///
    /// [`Error::Gpu`] if the GPU fails.
    pub async fn evaluate_objective(&mut self, run_count: usize) -> Result<Evaluation> {
        match self {
            Self::Graph(workload) => workload.evaluate_objective(run_count).await,
            Self::Fused { backend, weights, pair_count, gradient_length } => {
                let (weights, context) = (Weights { network: weights, head: &[] }, BatchContext::for_evaluation(&[]));
                let mut point = evaluate_objective(&mut **backend, &Imax::ModelTwo, weights, &context).await?;
                for _ in 1..run_count {
                    point = evaluate_objective(&mut **backend, &Imax::ModelTwo, weights, &context).await?;
                }
                let gradient = point.gradient.iter().take(*gradient_length).map(|value| value * *pair_count).collect();
                Ok(Evaluation { objective: point.value * *pair_count, gradient })
            }
        }
    }

    /// Returns the result, and the seconds for one evaluation in the fastest of `round_count` rounds.
    async fn measure_speed(&mut self, round_count: usize) -> Result<(Evaluation, f64)> {
        let host = get_calibration_host().ok_or(Error::InvalidInput("the host has provided no clock".into()))?;
        let (evaluation, mut fastest_seconds) = (self.evaluate_objective(1).await?, f64::INFINITY);
        for _ in 0..round_count {
            let run = async |run_count| self.evaluate_objective(run_count).await;
            let seconds = measure_run_seconds(&|| host.read_clock(), MIN_TIMED_SECONDS, 0.0, run).await?;
            fastest_seconds = fastest_seconds.min(seconds);
        }
        Ok((evaluation, fastest_seconds))
    }
}

/// The workloads, and the GPU on which they would run.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct BenchmarkPlan {
    pub workloads: Vec<WorkloadSummary>,
    /// The adapter's name, if a GPU can be opened.
    pub adapter: Option<String>,
    /// Whether the adapter emulates a GPU on the CPU.
    pub is_software: bool,
    /// Why no GPU can be opened.
    pub gpu_error: Option<String>,
}

/// One of [`WORKLOADS`], for the user.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct WorkloadSummary {
    pub name: String,
    pub description: String,
    /// In one evaluation.
    pub multiply_add_count: f64,
}

/// The duration of one evaluation of a workload on each back end.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct BackendComparison {
    pub cpu_seconds: f64,
    pub gpu: Option<GpuMeasurement>,
    /// Why there is no `gpu`.
    pub gpu_error: Option<String>,
}

/// The GPU's part of a [`BackendComparison`].
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct GpuMeasurement {
    pub seconds: f64,
    /// Of the objective and the first layer's gradient, against the CPU's.
    pub relative_error: f64,
    pub agrees_with_cpu: bool,
}

/// Describes [`WORKLOADS`], and opens a GPU to describe it.
pub async fn plan_benchmark() -> Result<BenchmarkPlan> {
    let summarise_workload = |workload: &Workload| {
        let description = match *workload.batch_shape {
            [module_count, example_count, input_size] => {
                format!("{module_count} dense modules, {example_count} examples of {input_size} inputs")
            }
            ref shape => format!("Convolutions on {} images of {} × {} pixels", shape[0], shape[1], shape[2]),
        };
        let multiply_add_count = workload.build_schedule()?.schedule.count_multiply_adds();
        Ok(WorkloadSummary { name: workload.name.into(), description, multiply_add_count })
    };
    let gpu = GpuContext::open().await;
    Ok(BenchmarkPlan {
        workloads: WORKLOADS.iter().map(summarise_workload).collect::<Result<_>>()?,
        adapter: gpu.as_ref().ok().map(GpuContext::get_adapter_name),
        is_software: gpu.as_ref().is_ok_and(GpuContext::is_software),
        gpu_error: gpu.err().map(|error| error.to_string()),
    })
}

/// Times the standard workload `name` on both back ends. A failure of the GPU is a part of the result.
pub async fn compare_backends(name: &str) -> Result<BackendComparison> {
    let workload = WORKLOADS.into_iter().find(|workload| workload.name == name);
    let workload = workload.ok_or_else(|| Error::InvalidInput(format!("there is no workload \"{name:.40}\"")))?;
    let state = workload.build_schedule()?.generate_state();
    let (expected, cpu_seconds) = Benchmark::create(workload, &state, None).await?.measure_speed(2).await?;
    let measure_gpu = async {
        let gpu = Rc::new(GpuContext::open().await?);
        let round_count = if gpu.is_software() { 1 } else { 2 };
        let (actual, seconds) =
            Benchmark::create(workload, &state, Some(&gpu)).await?.measure_speed(round_count).await?;
        let relative_error = actual.compute_relative_error(&expected);
        Ok::<_, Error>(GpuMeasurement {
            seconds,
            relative_error,
            agrees_with_cpu: relative_error <= AGREEMENT_TOLERANCE,
        })
    };
    Ok(match measure_gpu.await {
        Ok(measurement) => BackendComparison { cpu_seconds, gpu: Some(measurement), gpu_error: None },
        Err(error) => BackendComparison { cpu_seconds, gpu: None, gpu_error: Some(error.to_string()) },
    })
}
