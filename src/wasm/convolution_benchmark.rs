//! Exposes the convolutional workload to the benchmarks.

use std::rc::Rc;

use js_sys::Float64Array;
use wasm_bindgen::prelude::*;

use crate::{
    backend::{
        gpu::GpuContext,
        workload::{Evaluation, Workload},
    },
    error::{BoxedFuture, Error},
    lazy_load::load_on_demand,
    playground::benchmark::Benchmark,
};

type EvaluateFn = for<'a> fn(&'a mut Benchmark) -> BoxedFuture<'a, Evaluation>;

/// A convolutional network with fixed weights and one batch.
#[wasm_bindgen]
pub struct ConvolutionBenchmark {
    benchmark: Benchmark,
    /// A pointer keeps the function's code out of the main wasm module.
    evaluate_fn: EvaluateFn,
}

#[wasm_bindgen]
impl ConvolutionBenchmark {
    /// See [`Workload`].
    pub async fn create(
        batch_shape: Vec<usize>,
        kernel_sizes: Vec<usize>,
        layer_sizes: Vec<usize>,
        images: Vec<f32>,
        weights: Vec<f32>,
        use_gpu: bool,
    ) -> Result<ConvolutionBenchmark, JsError> {
        type CreateFn = for<'a> fn(Workload<'a>, Vec<f32>, bool) -> BoxedFuture<'a, ConvolutionBenchmark>;
        let create_fn = load_on_demand!(
            gpu,
            |workload, state, use_gpu| Box::pin(create_benchmark(workload, state, use_gpu)),
            CreateFn
        );
        let workload =
            Workload { name: "", batch_shape: &batch_shape, kernel_sizes: &kernel_sizes, layer_sizes: &layer_sizes };
        Ok(create_fn.await?(workload, [images, weights].concat(), use_gpu).await?)
    }

    /// Returns the objective, and fills `gradient` with the start of its first layer's gradient.
    #[wasm_bindgen(js_name = evaluate)]
    pub async fn evaluate_objective(&mut self, gradient: &Float64Array) -> Result<f64, JsError> {
        let evaluation = (self.evaluate_fn)(&mut self.benchmark).await?;
        let values = evaluation.gradient.get(..gradient.length() as usize);
        gradient.copy_from(values.ok_or_else(|| JsError::new("gradient is longer than the first layer."))?);
        Ok(evaluation.objective)
    }
}

async fn create_benchmark(
    workload: Workload<'_>,
    state: Vec<f32>,
    use_gpu: bool,
) -> Result<ConvolutionBenchmark, Error> {
    let gpu = if use_gpu { Some(Rc::new(GpuContext::open().await?)) } else { None };
    let benchmark = Benchmark::create(workload, &state, gpu.as_ref()).await?;
    Ok(ConvolutionBenchmark { benchmark, evaluate_fn: |benchmark| Box::pin(benchmark.evaluate_objective(1)) })
}
