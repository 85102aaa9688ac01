//! Fixtures and assertions that the browser tests share.

use std::{future::ready, rc::Rc};

use coherence_playground::{
    backend::{Backend, BackendChoice, BackendKind, GpuModel, TrainingSet, create_gpu_backend},
    error::Result,
    math::random::{Purpose, Rng, create_rng, sample_normal},
    model::evaluate_objective,
    network::{Activation, Architecture, optimisers::ValueAndGradient},
    objectives::{BatchContext, Imax, Weights},
    playground::{run::Run, spec::RunOptions},
};
use js_sys::Function;
use ndarray::{Array2, Array3};
use wasm_bindgen::JsValue;

/// The size of the training set of [`NetworkFixture::sample`].
pub const FIXTURE_EXAMPLE_COUNT: usize = 97;

pub fn create_architecture(
    module_count: usize,
    has_shared_weights: bool,
    layer_sizes: &[usize],
    activation: Activation,
) -> Architecture {
    Architecture { module_count, has_shared_weights, layer_sizes: layer_sizes.to_vec(), activation }
}

pub fn create_test_rng(seed: u32) -> Rng {
    create_rng(seed, Purpose::Sample, 0)
}

/// A network with its weights and a training set.
pub struct NetworkFixture {
    pub architecture: Architecture,
    pub training_set: TrainingSet,
    pub weights: Vec<f64>,
}

impl NetworkFixture {
    /// Samples weights, and examples whose views are noisy copies of one pattern.
    pub fn sample(architecture: Architecture, rng: &mut Rng) -> Self {
        let input_size = architecture.input_size();
        let patterns = Array2::from_shape_simple_fn((FIXTURE_EXAMPLE_COUNT, input_size), || sample_normal(rng));
        let shape = (FIXTURE_EXAMPLE_COUNT, architecture.module_count, input_size);
        let training_set = Array3::from_shape_fn(shape, |(example, _, input)| {
            (patterns[[example, input]] + 0.5 * sample_normal(rng)) as f32
        });
        // The perturbation makes all biases distinct.
        let weights = architecture.sample_initial_weights(rng).mapv(|weight| weight + 0.1 * sample_normal(rng));
        Self { architecture, training_set: training_set.into(), weights: weights.to_vec() }
    }

    /// Opens a new device for each call.
    pub async fn create_gpu_backend(&self) -> Result<Box<dyn Backend>> {
        let model = GpuModel::Modules(&self.architecture, &self.training_set);
        create_gpu_backend(model).await
    }

    /// Evaluates `imax` on the whole training set, and fails if `backend` falls back to the CPU.
    pub async fn evaluate_imax(&self, backend: &mut dyn Backend, imax: Imax) -> ValueAndGradient {
        backend.load_batch(&Vec::from_iter(0..self.training_set.dim().0 as u32));
        let (weights, context) = (Weights { network: &self.weights, head: &[] }, BatchContext::for_evaluation(&[]));
        let result = evaluate_objective(backend, &imax, weights, &context).await.unwrap();
        assert_eq!(backend.fallback_reason(), None);
        result
    }
}

/// Options whose asset loader reads files that are embedded in the test binary.
pub fn create_run_options(backend: BackendChoice) -> RunOptions {
    let get_asset = |name| -> &[u8] {
        match name {
            "digits.png" => include_bytes!("../../data/digits.png"),
            "motorcycle-left.png" => include_bytes!("../../data/motorcycle-left.png"),
            "motorcycle-right.png" => include_bytes!("../../data/motorcycle-right.png"),
            "motorcycle-disparity.png" => include_bytes!("../../data/motorcycle-disparity.png"),
            _ => panic!("the asset {name} is not embedded in the tests"),
        }
    };
    RunOptions { load_asset: Rc::new(move |name| Box::pin(ready(Ok(get_asset(name).to_vec())))), ..backend.into() }
}

/// Fails if `run` has fallen back to the CPU.
#[track_caller]
pub fn assert_runs_on_gpu(run: &Run) {
    assert_eq!(run.backend_report().kind, BackendKind::Gpu, "{}", run.backend_report().reason);
}

/// Trains `run`, and fails if it falls back to the CPU.
pub async fn train_run_on_gpu(run: &mut Run, step_count: usize) {
    run.train_steps(step_count).await.unwrap();
    assert_runs_on_gpu(run);
}

/// Overrides a JavaScript property, and restores it when dropped.
pub struct PropertyStub {
    restore: Function,
}

impl PropertyStub {
    /// `owner` and `replacement` are JavaScript expressions. In `replacement`, `original` is the property's old value.
    pub fn new(owner: &str, name: &str, replacement: &str) -> Self {
        let script = format!(
            "const descriptor = Object.getOwnPropertyDescriptor({owner}, '{name}'), original = descriptor.value;
             Object.defineProperty({owner}, '{name}', {{ value: {replacement}, configurable: true, writable: true }});
             return () => Object.defineProperty({owner}, '{name}', descriptor);"
        );
        Self { restore: Function::new_no_args(&script).call0(&JsValue::NULL).unwrap().into() }
    }
}

impl Drop for PropertyStub {
    fn drop(&mut self) {
        self.restore.call0(&JsValue::NULL).unwrap();
    }
}

/// Stores each newly opened device in the JavaScript global `device`.
pub fn capture_devices() -> PropertyStub {
    let replacement = "async function (...args) { return globalThis.device = await original.apply(this, args); }";
    PropertyStub::new("GPUAdapter.prototype", "requestDevice", replacement)
}

/// Asserts that no element differs by more than `relative_tolerance` times the largest expected magnitude.
#[track_caller]
pub fn assert_close<'a>(
    actual: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    relative_tolerance: f64,
    label: &str,
) {
    let (actual, expected) = (Vec::from_iter(actual), Vec::from_iter(expected));
    assert_eq!(actual.len(), expected.len(), "{label}");
    let max_magnitude = expected.iter().fold(0.0, |max: f64, value| max.max(value.abs()));
    assert!(max_magnitude > 0.0, "{label}: no expected value is nonzero");
    for (index, (actual, expected)) in actual.into_iter().zip(expected).enumerate() {
        assert!(
            (actual - expected).abs() <= relative_tolerance * max_magnitude,
            "{label}: element {index} is {actual}, expected {expected}"
        );
    }
}
