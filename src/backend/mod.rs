//! The back ends that run a network's forward and backward passes: SIMD on the CPU, an f64 reference, and WebGPU.

pub mod calibration;
pub mod cpu;
pub mod dense_inference;
mod device;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod graph;
mod reference;
mod selection;
pub mod workload;

use async_trait::async_trait;
use dense_inference::DenseInferenceRequest;
pub use device::{Device, RunResults, ScheduleId};
use ndarray::{ArcArray, Array1, Array2, Array3, ArrayView3, Ix3};
pub use reference::ReferenceBackend;
pub use selection::{
    BackendChoice, BackendKind, BackendReport, GpuModel, SelectedBackend, create_gpu_backend, create_reference_backend,
    select_backend, select_faster_backend, select_graph_backend,
};

use crate::{
    error::Result,
    math::random::Rng,
    network::optimisers::{
        ValueAndGradient,
        adam::{AdamState, AdamStep},
    },
};

/// The scaled inputs of all training examples, `[example, module, input]` in standard layout.
pub type TrainingSet = ArcArray<f32, Ix3>;

/// Runs one architecture on batches of one [`TrainingSet`], both of which it receives when it is created.
///
/// The passes are async because reading from a GPU is.
#[async_trait(?Send)]
pub trait Backend {
    /// Makes these examples of the training set the batch of the passes that follow.
    fn load_batch(&mut self, example_indices: &[u32]);

    /// Computes the batch's outputs, `[module, output, example]`, with the network weights `weights`.
    async fn run_forward_pass(&mut self, weights: &[f64]) -> Result<Array3<f64>>;

    /// Backpropagates `output_gradient[module, output, example]` through the last forward pass, and returns the
    /// gradient with respect to its weights.
    async fn run_backward_pass(&mut self, output_gradient: ArrayView3<'_, f64>) -> Result<Array1<f64>>;

    /// Why the CPU has replaced this back end's GPU, if it has.
    fn fallback_reason(&self) -> Option<&str> {
        None
    }

    /// Returns the operations of a back end that compiles graphs, or `None` for one that has only the two passes.
    fn as_compiled(&mut self) -> Option<&mut dyn CompiledBackend> {
        None
    }
}

/// Operations that run from start to finish on a [`Device`], since each round trip to a GPU costs up to 100 ms.
///
/// `formula` is a loss. Arguments that hold state are uploaded only if they differ from the device's copy.
#[async_trait(?Send)]
pub trait CompiledBackend {
    /// Takes one step on each of `batches`, which are equally large, and updates the last three arguments.
    /// Elements beyond the network's weights (the head) are left unchanged.
    async fn run_adam_steps(
        &mut self,
        formula: String,
        batches: Vec<AdamBatch>,
        weights: &mut [f64],
        adam: &mut AdamState,
        buffers: &mut [f32],
    ) -> Result<LossValues>;

    /// Computes minus the loss on the loaded batch, and its gradient with respect to the network weights `weights`.
    async fn evaluate_formula(&mut self, formula: String, weights: &[f64]) -> Result<ValueAndGradient>;

    /// Computes the loss on random views of each of `batches`, which are equally large lists of example indices.
    async fn compute_losses(
        &mut self,
        formula: String,
        batches: &[&[u32]],
        rng: &mut Rng,
        parameters: Parameters<'_>,
    ) -> Result<LossValues>;

    /// Returns `[example, activation]` for one view of some examples.
    async fn compute_activations(
        &mut self,
        request: InferenceRequest<'_>,
        parameters: Parameters<'_>,
    ) -> Result<Array2<f32>>;

    /// Computes the map that `request` describes. Returns `None` if the device is the CPU, or if the GPU fails.
    async fn try_compute_map_on_gpu(&mut self, request: &DenseInferenceRequest<'_>) -> Option<Vec<f32>>;
}

/// The inputs of one step of Adam.
pub struct AdamBatch {
    /// Indices into the dataset.
    pub example_indices: Vec<u32>,
    /// For sampling the views.
    pub rng: Rng,
    pub step: AdamStep,
}

/// Everything that determines a network's outputs.
#[derive(Clone, Copy)]
pub struct Parameters<'a> {
    pub weights: &'a [f64],
    /// The state that no gradient trains: running statistics, then any target network's weights, then the loss's
    /// moving averages.
    pub buffers: &'a [f32],
}

/// Which activations to compute.
#[derive(Clone, Copy)]
pub struct InferenceRequest<'a> {
    /// Indices into the dataset.
    pub example_indices: &'a [u32],
    pub view: usize,
    /// The number of the encoder's layers to apply. `None` applies all.
    pub layer_count: Option<usize>,
    /// If set, the views are random, as in training. Requests that differ only in `view` give the views of one pair.
    pub view_seed: Option<u32>,
}

impl<'a> InferenceRequest<'a> {
    /// A request for the outputs of plain views.
    pub fn new(example_indices: &'a [u32], view: usize) -> Self {
        Self { example_indices, view, layer_count: None, view_seed: None }
    }
}

/// A loss and its named terms, on several batches.
#[derive(Clone, Debug, Default)]
pub struct LossValues {
    pub term_names: Vec<String>,
    /// One row for each batch: the loss, then each term.
    pub values: Array2<f32>,
}
