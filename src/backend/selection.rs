//! Chooses a back end, and records the reason for the user.

use serde::{Deserialize, Serialize};

use super::{
    Backend, ReferenceBackend, TrainingSet,
    calibration::{Calibration, StageCost, count_total_multiply_adds},
    cpu::{CpuBackend, CpuDevice},
    graph::{GraphBackend, GraphModel},
};
use crate::{
    error::{Error, Result},
    network::{Architecture, Stage},
};

/// A job with fewer multiply-adds takes a few seconds on one core at most, so no calibration could repay its cost.
const MIN_CALIBRATED_MULTIPLY_ADD_COUNT: f64 = 5e10;
/// A row of modules has about this many instructions for each weight set, and as many again for its loss and Adam.
const INSTRUCTIONS_PER_WEIGHT_SET: usize = 20;
const RESUMED_REASON: &str = "the run was saved on it";

/// The back end that the user asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum BackendChoice {
    /// A hardware GPU if its calibration predicts that it is faster, and otherwise the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// The GPU, with the CPU as a fallback.
    Gpu,
    /// What `Auto` becomes for a saved run: the back end that it was saved on, unless that is a software adapter.
    #[serde(skip)]
    Resume(BackendKind),
    /// What `Auto` becomes for this many equal jobs, which have a core each but would share the GPU.
    #[serde(skip)]
    AutoParallel(usize),
}

/// The back end that is in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum BackendKind {
    /// The SIMD kernel or the f64 reference.
    #[default]
    Cpu,
    /// WebGPU.
    Gpu,
}

impl From<BackendKind> for BackendChoice {
    fn from(kind: BackendKind) -> Self {
        match kind {
            BackendKind::Cpu => Self::Cpu,
            BackendKind::Gpu => Self::Gpu,
        }
    }
}

/// Which back end is in use, and why.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct BackendReport {
    /// The back end that is in use.
    pub kind: BackendKind,
    /// A clause that completes "Running on the CPU: ..." or "Running on the GPU: ...".
    pub reason: String,
    /// False if the learner runs on the CPU whatever the choice.
    pub supports_gpu: bool,
    /// The speeds from which the back end was selected, or its submits were sized.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Calibration>,
}

impl BackendReport {
    /// The report of a learner that supports both back ends, with no calibration.
    pub fn new(kind: BackendKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), supports_gpu: true, calibration: None }
    }

    /// The report of a learner that has no GPU path.
    pub fn cpu_only(reason: impl Into<String>) -> Self {
        Self { supports_gpu: false, ..Self::new(BackendKind::Cpu, reason) }
    }
}

/// A back end, with the report that describes it.
pub struct SelectedBackend {
    /// The back end, with no batch loaded.
    pub backend: Box<dyn Backend>,
    /// Its kind, and the reason for selecting it.
    pub report: BackendReport,
}

/// The outcome of considering the GPU.
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
enum Selection {
    Gpu(SelectedBackend),
    Cpu(BackendReport),
}

/// The work for which a GPU is considered.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
struct GpuRequest<'a> {
    choice: BackendChoice,
    model: GpuModel<'a>,
    /// Of the stages that update the network.
    costs: &'a [StageCost],
    /// Compiled at once, if it is given.
    first_stage: Option<&'a Stage>,
}

/// Creates the f32 back end that suits `choice` and the work in `stages`. If the GPU fails, falls back to the CPU.
pub async fn select_backend(
    choice: BackendChoice,
    architecture: &Architecture,
    training_set: &TrainingSet,
    stages: &[Stage],
) -> SelectedBackend {
    // Building the schedules would need code that a run on the CPU does not download.
    let weight_count = (architecture.module_count * architecture.count_weights_per_module()) as f64;
    let estimate_cost = |stage: &Stage| StageCost {
        step_count: stage.step_count,
        multiply_add_count: 3.0 * weight_count * stage.batch_size() as f64,
        instruction_count: INSTRUCTIONS_PER_WEIGHT_SET * (1 + architecture.count_weight_sets()),
    };
    let model = GpuModel::Modules(architecture, training_set);
    let report = match consider_gpu(choice, model, stages, &estimate_cost).await {
        Ok(Selection::Gpu(selected)) => return selected,
        Ok(Selection::Cpu(report)) => report,
        Err(error) => BackendReport::new(BackendKind::Cpu, error.to_string()),
    };
    SelectedBackend { backend: Box::new(CpuBackend::new(architecture, training_set)), report }
}

/// Creates the graph back end on the device that suits `choice` and the work in `stages`, and compiles the first stage.
pub async fn select_graph_backend(
    choice: BackendChoice,
    model: GraphModel,
    stages: &[Stage],
    buffer_count: usize,
) -> Result<SelectedBackend> {
    // A step that cannot be built is reported when it is compiled.
    let measure_cost = |stage: &Stage| {
        model.build_step_schedule(stage).map_or(StageCost::default(), |schedule| StageCost {
            step_count: stage.step_count,
            multiply_add_count: schedule.count_multiply_adds(),
            instruction_count: schedule.instructions.len(),
        })
    };
    let report = match consider_gpu(choice, GpuModel::Graph(&model, buffer_count), stages, &measure_cost).await {
        Ok(Selection::Gpu(selected)) => return Ok(selected),
        Ok(Selection::Cpu(report)) => report,
        Err(error @ (Error::Gpu(_) | Error::ModuleLoadFailed)) => {
            BackendReport::new(BackendKind::Cpu, error.to_string())
        }
        Err(error) => return Err(error),
    };
    let state_length = model.compute_state_length(buffer_count);
    let device = CpuDevice::new(model.source.data.clone(), state_length);
    let mut backend = GraphBackend::new(model, Box::new(device), state_length);
    backend.compile_stage(&stages[0]).await?;
    Ok(SelectedBackend { backend: Box::new(backend), report })
}

fn is_job_small(costs: &[StageCost]) -> bool {
    count_total_multiply_adds(costs) < MIN_CALIBRATED_MULTIPLY_ADD_COUNT
}

/// Selects the CPU where that needs no measurement. Only otherwise does it load the GPU's code.
async fn consider_gpu(
    choice: BackendChoice,
    model: GpuModel<'_>,
    stages: &[Stage],
    get_cost: &dyn Fn(&Stage) -> StageCost,
) -> Result<Selection> {
    let select_cpu = |reason| Ok(Selection::Cpu(BackendReport::new(BackendKind::Cpu, reason)));
    if choice == BackendChoice::Cpu {
        return select_cpu("you chose it");
    }
    let unfrozen_stages = || stages.iter().filter(|stage| !stage.is_network_frozen);
    let costs = Vec::from_iter(unfrozen_stages().map(get_cost));
    match choice {
        BackendChoice::Gpu | BackendChoice::Resume(BackendKind::Gpu) => {}
        _ if !unfrozen_stages().all(Stage::is_one_program) => {
            return select_cpu("this learner would wait for the GPU at every step");
        }
        _ if is_job_small(&costs) => return select_cpu("a job this small would end before a GPU was ready"),
        BackendChoice::Resume(BackendKind::Cpu) => return select_cpu(RESUMED_REASON),
        _ => {}
    }
    let first_stage = stages.first().filter(|_| matches!(model, GpuModel::Graph(..)));
    request_gpu(GpuRequest { choice, model, costs: &costs, first_stage }).await
}

/// Creates the f64 back end.
pub fn create_reference_backend(architecture: &Architecture, training_set: &TrainingSet) -> SelectedBackend {
    let report = BackendReport::cpu_only("this set-up computes in 64 bits, and WebGPU cannot");
    SelectedBackend { backend: Box::new(ReferenceBackend::new(architecture, training_set)), report }
}

/// What a GPU back end trains.
#[derive(Clone, Copy)]
pub enum GpuModel<'a> {
    /// A row of modules.
    Modules(&'a Architecture, &'a TrainingSet),
    /// Any architecture, and the number of its buffers.
    Graph(&'a GraphModel, usize),
}

/// Creates the graph back end on any adapter, with no calibration.
///
/// # Errors
///
/// [`Error::Gpu`] if there is no GPU or it cannot hold the data.
pub async fn create_gpu_backend(model: GpuModel<'_>) -> Result<Box<dyn Backend>> {
    match request_gpu(GpuRequest { choice: BackendChoice::Gpu, model, costs: &[], first_stage: None }).await? {
        Selection::Gpu(selected) => Ok(selected.backend),
        Selection::Cpu(report) => Err(Error::Gpu(report.reason)),
    }
}

/// Calls [`open_gpu`], after fetching its code if there is an adapter.
#[cfg(feature = "gpu")]
async fn request_gpu(request: GpuRequest<'_>) -> Result<Selection> {
    type OpenFn = for<'a> fn(GpuRequest<'a>) -> crate::error::BoxedFuture<'a, Selection>;
    #[cfg(target_arch = "wasm32")]
    super::gpu::check_adapter_exists().await?;
    crate::lazy_load::load_on_demand!(gpu, |request| Box::pin(open_gpu(request)), OpenFn).await?(request).await
}

#[cfg(not(feature = "gpu"))]
async fn request_gpu(_: GpuRequest<'_>) -> Result<Selection> {
    Err(Error::Gpu("this build has no GPU back end".into()))
}

/// Opens a GPU, calibrates it unless the job is small, and creates the graph back end on it if it is selected.
#[cfg(feature = "gpu")]
async fn open_gpu(GpuRequest { choice, model, costs, first_stage }: GpuRequest<'_>) -> Result<Selection> {
    use super::gpu::{GpuContext, GpuDenseInference, GpuDevice};

    let gpu = std::rc::Rc::new(GpuContext::open().await?);
    if gpu.is_software() && choice != BackendChoice::Gpu {
        return Err(Error::Gpu("the only GPU here is emulated in software".into()));
    }
    if !is_job_small(costs) {
        gpu.ensure_calibrated().await?;
    }
    let report = match choice {
        BackendChoice::Auto => select_faster_backend(gpu.calibration(), costs, 1),
        BackendChoice::AutoParallel(job_count) => select_faster_backend(gpu.calibration(), costs, job_count),
        BackendChoice::Resume(kind) => BackendReport::new(kind, RESUMED_REASON),
        _ if gpu.is_software() => {
            BackendReport::new(BackendKind::Gpu, "you chose it, though it is emulated in software here and slow")
        }
        _ => BackendReport::new(BackendKind::Gpu, "you chose it"),
    };
    let report = BackendReport { calibration: gpu.calibration().cloned(), ..report };
    if report.kind == BackendKind::Cpu {
        return Ok(Selection::Cpu(report));
    }

    let (model, buffer_count) = match model {
        GpuModel::Modules(architecture, training_set) => (GraphModel::from_modules(architecture, training_set)?, 0),
        GpuModel::Graph(model, buffer_count) => (model.clone(), buffer_count),
    };
    let state_length = model.compute_state_length(buffer_count);
    let device = GpuDevice::new(gpu.clone(), &model.source.data, state_length).await?;
    let mut backend = GraphBackend::new(model, Box::new(device), state_length);
    backend.set_dense_inference(Box::new(GpuDenseInference::new(gpu)));
    if let Some(stage) = first_stage {
        backend.compile_stage(stage).await?;
    }
    Ok(Selection::Gpu(SelectedBackend { backend: Box::new(backend), report }))
}

/// The rule of [`BackendChoice::Auto`] on a hardware adapter, for `job_count` parallel jobs that are not small.
pub fn select_faster_backend(
    calibration: Option<&Calibration>,
    costs: &[StageCost],
    job_count: usize,
) -> BackendReport {
    /// The estimates are rough, and the CPU's results are the same on more machines.
    const MIN_GPU_SPEED_UP: f64 = 1.25;

    let Some(calibration) = calibration else {
        return BackendReport::new(BackendKind::Cpu, "there is no clock here with which to time the GPU");
    };
    let cpu_seconds = calibration.estimate_cpu_seconds(costs);
    let gpu_seconds = job_count as f64 * calibration.estimate_gpu_seconds(costs);
    let kind = if cpu_seconds > MIN_GPU_SPEED_UP * gpu_seconds { BackendKind::Gpu } else { BackendKind::Cpu };
    let reason = format!(
        "timings of this machine predict {cpu_seconds:.1} s of training on the CPU and {gpu_seconds:.1} s on the GPU"
    );
    BackendReport::new(kind, reason)
}
