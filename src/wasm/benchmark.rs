//! Exposes one evaluation of Imax and its gradient, on the code path that training uses, to the benchmarks.

use std::{
    pin::pin,
    task::{Context, Poll, Waker},
};

use js_sys::Float64Array;
use ndarray::ArrayView3;
use wasm_bindgen::prelude::*;

use crate::{
    backend::{Backend, GpuModel, cpu::CpuBackend, create_gpu_backend},
    model::evaluate_objective,
    network::{Activation, Architecture},
    objectives::{BatchContext, Imax, Weights},
    playground::params::Choice,
};

/// A network with fixed weights and one loaded batch.
#[wasm_bindgen]
pub struct Benchmark {
    backend: Box<dyn Backend>,
    weights: Vec<f64>,
    objective: Imax,
    pair_count: f64,
}

#[wasm_bindgen]
impl Benchmark {
    /// `inputs` is row-major `[module, example, input]`. The modules share weights if `weights` has the length of one
    /// module's.
    pub async fn create(
        module_count: usize,
        layer_sizes: Vec<usize>,
        inputs: Vec<f32>,
        weights: Vec<f64>,
        use_gpu: bool,
        activation: &str,
        objective: &str,
    ) -> Result<Benchmark, JsError> {
        let Some(&(activation, ..)) = Activation::OPTIONS.iter().find(|(_, key, _)| *key == activation) else {
            return Err(JsError::new(&format!("There is no activation function \"{activation}\".")));
        };
        let objective = match objective {
            "modelOne" => Imax::ModelOne { kappa: 0.0 },
            "modelTwo" => Imax::ModelTwo,
            "logDeterminant" => Imax::LogDeterminant { ridge: 0.0, uses_contrasts: false },
            "discrete" => Imax::Discrete { is_pooled: false },
            _ => return Err(JsError::new(&format!("There is no objective \"{objective}\"."))),
        };
        let mut architecture = Architecture { module_count, has_shared_weights: true, layer_sizes, activation };
        architecture.has_shared_weights = weights.len() == architecture.count_weights_per_module();
        let example_count = inputs.len() / (module_count * architecture.input_size());
        let inputs = ArrayView3::from_shape((module_count, example_count, architecture.input_size()), &inputs)?;
        let training_set = inputs.permuted_axes([1, 0, 2]).as_standard_layout().into_owned().into_shared();
        let mut backend = match use_gpu {
            true => create_gpu_backend(GpuModel::Modules(&architecture, &training_set)).await?,
            false => Box::new(CpuBackend::new(&architecture, &training_set)),
        };
        backend.load_batch(&Vec::from_iter(0..example_count as u32));
        Ok(Self { backend, weights, objective, pair_count: (module_count - 1) as f64 })
    }

    /// Returns the objective summed over neighbouring pairs, and writes its weight gradient to `gradient`.
    #[wasm_bindgen(js_name = evaluate)]
    pub async fn evaluate_objective(&mut self, gradient: &Float64Array) -> Result<f64, JsError> {
        let weights = Weights { network: &self.weights, head: &[] };
        let context = BatchContext::for_evaluation(&[]);
        let point = evaluate_objective(&mut *self.backend, &self.objective, weights, &context).await?;
        if let Some(reason) = self.backend.fallback_reason() {
            return Err(JsError::new(&format!("The GPU failed: {reason}.")));
        }
        gradient.copy_from(&(point.gradient * self.pair_count).into_raw_vec_and_offset().0);
        Ok(point.value * self.pair_count)
    }

    /// The same without a promise, for the CPU back end. Training creates one promise for many steps.
    #[wasm_bindgen(js_name = evaluateNow)]
    pub fn evaluate_objective_sync(&mut self, gradient: &Float64Array) -> Result<f64, JsError> {
        match pin!(self.evaluate_objective(gradient)).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result,
            Poll::Pending => Err(JsError::new("The GPU back end must be awaited.")),
        }
    }
}
